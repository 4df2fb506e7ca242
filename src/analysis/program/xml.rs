//! Reads an XML configuration file into keys and values.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::pairs::{Pairs, nested_key};
use super::syntax_fault::{SyntaxFault, line_at};

/// A key is the path to an element or an attribute, with dots, and without the root element.
pub fn pairs(text: &str) -> Result<Pairs, SyntaxFault> {
    let fault = |position: u64, reason| {
        let line = line_at(text, position as usize);
        // Some programs recover from a fault, or leave out the file.
        SyntaxFault::new("XML", line, reason, false)
    };
    let (mut reader, mut pairs) = (Reader::from_str(text), Vec::new());
    // The key of each element that is open, and its text so far.
    let mut open = Vec::<(Option<String>, String)>::new();
    loop {
        match reader
            .read_event()
            .map_err(|_| fault(reader.error_position(), ""))?
        {
            Event::Start(element) => open.push((enter(&open, &element, &mut pairs), String::new())),
            Event::Empty(element) => drop(enter(&open, &element, &mut pairs)),
            Event::End(_) => {
                if let Some((Some(key), value)) = open.pop()
                    && !value.trim().is_empty()
                {
                    pairs.push((key, value.trim().to_owned()));
                }
            }
            Event::Eof if open.is_empty() => return Ok(pairs),
            Event::Eof => {
                return Err(fault(
                    reader.buffer_position(),
                    "an element is never closed",
                ));
            }
            event @ (Event::Text(_) | Event::CData(_)) => {
                if let Some((_, value)) = open.last_mut() {
                    *value += &event;
                }
            }
            // We do not expand entities, and `$` marks a value as not known.
            Event::GeneralRef(_) => {
                if let Some((_, value)) = open.last_mut() {
                    value.push('$');
                }
            }
            _ => {}
        }
    }
}

/// Adds an element's attributes, and returns its key.
fn enter(
    open: &[(Option<String>, String)],
    element: &BytesStart,
    pairs: &mut Pairs,
) -> Option<String> {
    let key = match open.last() {
        Some((parent, _)) => nested_key(parent.as_ref()?, element.name().as_ref())?,
        None => String::new(),
    };
    for attribute in element
        .attributes()
        .with_checks(false)
        .map_while(Result::ok)
    {
        pairs.extend(
            nested_key(&key, attribute.key.as_ref()).map(|key| (key, attribute.value.into_owned())),
        );
    }
    Some(key)
}

#[cfg(test)]
mod tests {
    use super::pairs;

    #[test]
    fn elements_and_attributes_become_keys() {
        let text = r#"<?xml version="1.0"?><a><!-- & --><b port="1"><c> /x </c></b><d e="f"/><g>h &amp; i</g></a>"#;
        let found = Vec::from_iter(
            pairs(text)
                .unwrap()
                .into_iter()
                .map(|(key, value)| format!("{key}={value}")),
        );
        assert_eq!(found, ["b.port=1", "b.c=/x", "d.e=f", "g=h $ i"]);
    }

    #[test]
    fn a_fault_has_its_line() {
        for (text, line) in [
            ("<a>\n<b>x & y</b></a>", 2),
            ("<a>\n\n<b></c></a>", 3),
            ("<a><b>\n</b>", 2),
        ] {
            assert_eq!(pairs(text).unwrap_err().line, line, "{text}");
        }
    }
}
