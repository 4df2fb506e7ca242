//! Writes changed text back in the encoding that it was read from.

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

/// `text` is a changed copy of what `original` decodes to. `None` if a byte that is no valid text would be lost.
pub fn encode_like(original: &[u8], text: &str) -> Option<Vec<u8>> {
    let (encoding, mark_length) = Encoding::for_bom(original).unwrap_or((UTF_8, 0));
    let (mark, body) = original.split_at(mark_length);
    if encoding != UTF_8 {
        encoding.decode_without_bom_handling_and_without_replacement(body)?;
        let units = text.encode_utf16().flat_map(if encoding == UTF_16BE {
            u16::to_be_bytes
        } else {
            u16::to_le_bytes
        });
        return Some(mark.iter().copied().chain(units).collect());
    }
    // Each replacement character gets back the bytes that it stands for.
    let mut replaced = body.utf8_chunks().flat_map(|chunk| {
        chunk
            .valid()
            .matches('\u{fffd}')
            .map(str::as_bytes)
            .chain(Some(chunk.invalid()).filter(|bytes| !bytes.is_empty()))
    });
    let mut bytes = mark.to_vec();
    for (index, part) in text.split('\u{fffd}').enumerate() {
        bytes.extend(if index > 0 { replaced.next()? } else { &[] });
        bytes.extend(part.as_bytes());
    }
    replaced.next().is_none().then_some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_change_differs() {
        let wide = |text: &str, unit: fn(u16) -> [u8; 2]| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(unit)
                .collect::<Vec<_>>()
        };
        let forms: [&dyn Fn(&str) -> _; 4] = [
            &|text| wide(text, u16::to_le_bytes),
            &|text| wide(text, u16::to_be_bytes),
            &|text| format!("\u{feff}{text}").into(),
            &|text| [b"caf\xe9 \xef\xbf\xbd \x93", text.as_bytes()].concat(),
        ];
        for form in forms {
            let original = form("é 128m");
            assert_eq!(
                encode_like(
                    &original,
                    &UTF_8.decode(&original).0.replace("128m", "128Mi")
                ),
                Some(form("é 128Mi"))
            );
        }
    }
}
