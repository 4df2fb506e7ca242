//! YAML and JSON read as kubectl reads them, with the position of every value.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, ScanError, Span, StructureStyle};

use super::json::pointer;
use super::yaml_dialect::{
    self, APOSTROPHE_STAND_IN, DASH_STAND_IN, from_base64, make_numbers_whole, plain_scalar,
};

const MAX_DEPTH: usize = 100;
/// Aliases may add this many times its size to each document.
const ALIAS_FACTOR: usize = 32;
/// What they may add beyond that, in all documents together.
const SHARED_ALIAS_BYTES: usize = 16 << 20;
/// A document is read again after each rewrite for kubectl's dialect, up to this many bytes in all.
const MAX_REREAD_BYTES: usize = 4 << 20;

#[derive(Debug)]
pub struct SyntaxError {
    pub line: usize,
    pub reason: String,
}

/// How much of [`SHARED_ALIAS_BYTES`] the documents so far have used.
#[derive(Clone, Copy, Default)]
pub struct AliasBytes(usize);

/// One of a text's [`chunks`], and how to read it.
#[derive(Clone, Copy)]
struct Chunk {
    offset: usize,
    first_line: usize,
    keeps_positions: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Position {
    /// Of its key, if it has one.
    pub line: usize,
    pub key: Option<Range<usize>>,
    pub is_root: bool,
    /// The bytes of the value in the file.
    pub bytes: Range<usize>,
    pub form: Form,
    pub children: Vec<Child>,
}

#[derive(Clone, Debug)]
pub struct Child {
    /// Its key, or its index in a list.
    pub name: String,
    /// The first byte of its key, or of the item.
    pub start: usize,
    pub position: Position,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Form {
    #[default]
    Scalar,
    Alias,
    Block,
    Flow,
}

impl Position {
    pub fn child(&self, name: &str) -> Option<&Position> {
        self.index_of(name)
            .map(|index| &self.children[index].position)
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        let in_list = name.parse::<usize>().ok().filter(|index| {
            self.children
                .get(*index)
                .is_some_and(|child| child.name == name)
        });
        in_list.or_else(|| self.children.iter().rposition(|child| child.name == name))
    }

    pub fn take(&mut self, name: &str) -> Position {
        self.index_of(name).map_or(
            Position {
                line: self.line,
                ..Position::default()
            },
            |index| std::mem::take(&mut self.children[index].position),
        )
    }

    /// The line of a field, or of the nearest thing around it that is written.
    pub fn line_of(&self, field: &str) -> usize {
        self.nearest(field).line
    }

    pub fn nearest(&self, field: &str) -> &Self {
        let path = pointer(field);
        let mut names = path.split('/').skip(1);
        std::iter::successors(Some(self), |position| position.child(names.next()?))
            .last()
            .unwrap_or(self)
    }
}

pub type Document = Result<(Value, Position), SyntaxError>;

/// What a program that reads one document gets.
pub fn first_document(text: &str) -> Option<Document> {
    let mut aliases = AliasBytes(SHARED_ALIAS_BYTES - (1 << 20));
    chunks(text)
        .into_iter()
        .flat_map(|(range, line)| read_chunk(text, range, line, false, &mut aliases))
        .find(|document| !matches!(document, Ok((Value::Null, _))))
}

pub fn documents(text: &str) -> Vec<Document> {
    chunks(text)
        .into_iter()
        .flat_map(|(range, line)| chunk(text, range, line))
        .collect()
}

/// The bytes and first line of each part between `---` lines, which kubectl reads by itself.
/// So one that is broken does not spoil the others.
pub fn chunks(text: &str) -> Vec<(Range<usize>, usize)> {
    let (mut found, mut start, mut start_line, mut offset) = (Vec::new(), 0, 1, 0);
    for (index, line) in text.split_inclusive('\n').enumerate() {
        // Files that were joined with `cat` can have a byte-order mark before any document.
        let bare = line.trim_start_matches('\u{feff}');
        let is_separator = bare
            .strip_prefix("---")
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace));
        if is_separator
            && !text[start..offset]
                .trim_start_matches('\u{feff}')
                .starts_with('%')
        {
            found.push((start..offset, start_line));
            (start, start_line) = (offset, index + 1);
        }
        offset += line.len();
    }
    found.push((start..text.len(), start_line));
    found
}

/// The documents of one of a text's [`chunks`].
pub fn chunk(text: &str, range: Range<usize>, line: usize) -> Vec<Document> {
    read_chunk(text, range, line, true, &mut AliasBytes::default())
}

/// Without `keeps_positions` it is quicker, since only each document's own position is kept.
pub fn read_chunk(
    text: &str,
    range: Range<usize>,
    first_line: usize,
    keeps_positions: bool,
    aliases: &mut AliasBytes,
) -> Vec<Document> {
    let body = text[range.clone()].trim_start_matches('\u{feff}');
    let chunk = Chunk {
        offset: range.end - body.len(),
        first_line,
        keeps_positions,
    };
    json_stream(body, chunk).unwrap_or_else(|| parse(body, chunk, aliases))
}

/// JSON allows what YAML does not: several objects in a row, and escaped surrogate pairs.
fn json_stream(text: &str, mut chunk: Chunk) -> Option<Vec<Document>> {
    text.trim_start().starts_with(['{', '[']).then_some(())?;
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let (mut found, mut start) = (Vec::new(), 0);
    while let Some(value) = stream.next() {
        let (source, line) = (&text[start..stream.byte_offset()], chunk.first_line);
        let mut value = match value {
            Ok(value) => value,
            Err(_) if found.is_empty() => return None,
            Err(error) => {
                found.push(Err(SyntaxError {
                    line,
                    reason: error.to_string(),
                }));
                break;
            }
        };
        make_numbers_whole(&mut value);
        let located = parse(source, chunk, &mut AliasBytes::default())
            .pop()
            .and_then(Result::ok);
        found.push(Ok((
            value,
            located.map_or(
                Position {
                    line,
                    ..Position::default()
                },
                |(_, position)| position,
            ),
        )));
        chunk.first_line += source.matches('\n').count();
        chunk.offset += source.len();
        start = stream.byte_offset();
    }
    Some(found)
}

fn parse(written: &str, chunk: Chunk, aliases: &mut AliasBytes) -> Vec<Document> {
    let (mut text, mut reread) = (Cow::Borrowed(written), 0);
    let mut options = serde_saphyr::granit_parser::Options::default();
    options.set_emit_comments(false);
    let own_share = ALIAS_FACTOR * written.len();
    loop {
        let mut reader = Reader {
            events: Parser::new_from_str_with_options(&text, options.clone()),
            written,
            scan_error: None,
            anchors: HashMap::new(),
            alias_bytes: 0,
            max_alias_bytes: own_share + SHARED_ALIAS_BYTES.saturating_sub(aliases.0),
            weight: 0,
            chunk,
        };
        let found = reader.documents();
        aliases.0 += reader.alias_bytes.saturating_sub(own_share);
        let error = { reader }.scan_error.filter(|_| reread < MAX_REREAD_BYTES);
        match error.and_then(|error| yaml_dialect::rewritten(&text, &error)) {
            Some(rewritten) => (text, reread) = (rewritten.into(), reread + written.len()),
            None => return found,
        }
    }
}

struct Reader<'w, Events> {
    events: Events,
    /// The text before any rewrite.
    written: &'w str,
    scan_error: Option<ScanError>,
    anchors: HashMap<usize, (Value, usize)>,
    alias_bytes: usize,
    max_alias_bytes: usize,
    /// Roughly the memory of all values so far.
    weight: usize,
    chunk: Chunk,
}

impl<'a, Events: Iterator<Item = Result<(Event<'a>, Span), ScanError>>> Reader<'_, Events> {
    /// All up to the first that is broken.
    fn documents(&mut self) -> Vec<Document> {
        let mut found = Vec::<Document>::new();
        while found.last().is_none_or(Result::is_ok) {
            found.push(match self.next() {
                Ok((Event::StreamEnd { .. }, _)) => break,
                Ok((
                    Event::StreamStart { .. }
                    | Event::DocumentStart { .. }
                    | Event::DocumentEnd { .. },
                    _,
                )) => {
                    continue;
                }
                Ok(event) => self.node(event, 0).map(|(value, position)| {
                    (
                        value,
                        Position {
                            is_root: true,
                            ..position
                        },
                    )
                }),
                Err(error) => Err(error),
            });
        }
        found
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), SyntaxError> {
        match self
            .events
            .find(|event| !matches!(event, Ok((Event::Anchor { .. }, _))))
        {
            Some(Ok(event)) => Ok(event),
            Some(Err(error)) => {
                let error = self.scan_error.insert(error);
                Err(SyntaxError {
                    line: self.chunk.first_line + error.marker().line().saturating_sub(1),
                    reason: error.info(),
                })
            }
            None => Err(SyntaxError {
                line: self.chunk.first_line,
                reason: "the document ends too early".to_owned(),
            }),
        }
    }

    fn bytes(&self, span: &Span) -> Range<usize> {
        span.byte_range().map_or(0..0, |range| {
            self.chunk.offset + range.start..self.chunk.offset + range.end
        })
    }

    fn node(&mut self, (event, span): (Event<'a>, Span), depth: usize) -> Document {
        let line = self.chunk.first_line + span.start.line().saturating_sub(1);
        let fail = |reason: &str| {
            Err(SyntaxError {
                line,
                reason: reason.to_owned(),
            })
        };
        let mut position = Position {
            line,
            bytes: self.bytes(&span),
            ..Position::default()
        };
        let form = |style| {
            if style == StructureStyle::Flow {
                Form::Flow
            } else {
                Form::Block
            }
        };
        let weight_before = self.weight;
        self.weight += size_of::<Value>();
        let (value, anchor) = match event {
            _ if depth > MAX_DEPTH => return fail("the document is nested more than 100 deep"),
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                self.weight += value.len();
                let is_dash = value == DASH_STAND_IN && span.slice(self.written) == Some("-");
                let has_apostrophe = value.contains(APOSTROPHE_STAND_IN)
                    && span
                        .slice(self.written)
                        .is_some_and(|text| text.contains("\\'"));
                let value = match (is_dash, has_apostrophe) {
                    (true, _) => "-".into(),
                    (_, true) => value.replace(APOSTROPHE_STAND_IN, "'").into(),
                    _ => value,
                };
                let scalar = match tag.as_ref().map(|tag| tag.suffix()) {
                    Some("binary") => from_base64(&value).unwrap_or_else(|| value.into()),
                    Some("int" | "bool" | "float" | "null") => plain_scalar(&value),
                    Some("str") => value.into(),
                    _ if matches!(style, ScalarStyle::Plain { .. }) => plain_scalar(&value),
                    _ => value.into(),
                };
                (scalar, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let Some((value, weight)) = self.anchors.get(&anchor_id) else {
                    return fail("an alias refers to the value that holds it");
                };
                (self.alias_bytes, self.weight) = (self.alias_bytes + weight, self.weight + weight);
                if self.alias_bytes > self.max_alias_bytes {
                    return fail("aliases expand the input by more than 16 MiB");
                } else if depth + nesting(value) > MAX_DEPTH {
                    return fail("the document is nested more than 100 deep");
                }
                position.form = Form::Alias;
                (value.clone(), 0)
            }
            Event::SequenceStart {
                style, anchor_id, ..
            } => {
                position.form = form(style);
                (self.sequence(&mut position, depth)?, anchor_id)
            }
            Event::MappingStart {
                style, anchor_id, ..
            } => {
                position.form = form(style);
                (self.mapping(&mut position, depth)?, anchor_id)
            }
            _ => return fail("a value is missing"),
        };
        if anchor != 0 {
            self.alias_bytes += self.weight - weight_before;
            if self.alias_bytes > self.max_alias_bytes {
                return fail("anchors and aliases expand the input by more than 16 MiB");
            }
            self.anchors
                .insert(anchor, (value.clone(), self.weight - weight_before));
        }
        Ok((value, position))
    }

    /// The next event of a collection, or `None` at its end.
    fn within(
        &mut self,
        position: &mut Position,
    ) -> Result<Option<(Event<'a>, Span)>, SyntaxError> {
        let event = self.next()?;
        if !matches!(
            event.0,
            Event::SequenceEnd { .. } | Event::MappingEnd { .. }
        ) {
            return Ok(Some(event));
        }
        let last_child = position
            .children
            .last()
            .map(|child| child.position.bytes.end);
        position.bytes.end = last_child
            .filter(|_| position.form == Form::Block)
            .unwrap_or(self.bytes(&event.1).start + 1);
        Ok(None)
    }

    fn sequence(&mut self, position: &mut Position, depth: usize) -> Result<Value, SyntaxError> {
        let mut items = Vec::new();
        while let Some(event) = self.within(position)? {
            let (item, at) = self.node(event, depth + 1)?;
            if self.chunk.keeps_positions {
                position.children.push(Child {
                    name: items.len().to_string(),
                    start: at.bytes.start,
                    position: at,
                });
            }
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn mapping(&mut self, position: &mut Position, depth: usize) -> Result<Value, SyntaxError> {
        let mut map = Map::new();
        while let Some(event) = self.within(position)? {
            let (key, key_at) = self.node(event, depth + 1)?;
            let name = match key {
                Value::String(name) => name,
                Value::Array(_) | Value::Object(_) => {
                    return Err(SyntaxError {
                        line: key_at.line,
                        reason: "a key must be text, not a list or map".to_owned(),
                    });
                }
                other => other.to_string(),
            };
            let event = self.next()?;
            let (value, at) = self.node(event, depth + 1)?;
            if self.chunk.keeps_positions {
                let at = Position {
                    line: key_at.line,
                    key: Some(key_at.bytes.clone()),
                    ..at
                };
                position.children.push(Child {
                    name: name.clone(),
                    start: key_at.bytes.start,
                    position: at,
                });
            }
            if name == "<<" && key_at.bytes.len() == 2 {
                // A merge replaces the keys above it, and of the maps in one merge the first wins.
                let sources = if let Value::Array(sources) = value {
                    sources
                } else {
                    vec![value]
                };
                for source in sources.into_iter().rev() {
                    if let Value::Object(merged) = source {
                        map.extend(merged);
                    }
                }
            } else {
                map.insert(name, value);
            }
        }
        Ok(Value::Object(map))
    }
}

fn nesting(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(nesting).max().unwrap_or(0),
        Value::Object(map) => 1 + map.values().map(nesting).max().unwrap_or(0),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn scalars_and_merges_read_as_in_kubectl() {
        let (value, _) = documents("a: &a {m: 0755, t: yes, q: '1', v: 1.2.3}\nb: {<<: *a, t: ~}")
            .remove(0)
            .unwrap();
        assert_eq!(
            value["b"],
            json!({"m": 493, "t": null, "q": "1", "v": "1.2.3"})
        );
    }

    #[test]
    fn what_only_kubectl_allows_is_read() {
        let text = "é: [-, _, -f, -]#é\nb:\n  c: [\n\td,\n\t'e'\n\t]\nf: {g: -}";
        let (value, position) = documents(text).remove(0).unwrap();
        assert_eq!(
            value,
            json!({"é": ["-", "_", "-f", "-"], "b": {"c": ["d", "e"]}, "f": {"g": "-"}})
        );
        assert_eq!(&text[position.child("f").unwrap().bytes.clone()], "{g: -}");
        assert!(documents("a:\n  b: 1\n\tc: 2")[0].is_err());
    }

    #[test]
    fn a_broken_document_does_not_spoil_the_next() {
        let found = documents("a: 1\n---\nb: [\n--- # c\nc:\n  - d: é\n    e: 2\n");
        assert!(found[0].is_ok() && found[1].is_err());
        assert_eq!(found[2].as_ref().unwrap().1.line_of("c[0].e.f"), 7);
    }

    #[test]
    fn json_objects_may_follow_each_other() {
        let found = documents("{\n\t\"a\": \"\\ud83d\\ude00\"\n}\n{\n\t\"b\": 1}");
        assert_eq!(found[0].as_ref().unwrap().0["a"], "😀");
        assert_eq!(found[1].as_ref().unwrap().1.line_of("b"), 5);
    }

    #[test]
    fn alias_bombs_are_refused() {
        let levels =
            (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1));
        let error = documents(&format!("a0: &a0 x\n{}", levels.collect::<String>()))
            .remove(0)
            .unwrap_err();
        assert!(error.reason.contains("aliases"), "{}", error.reason);
    }

    #[test]
    fn merges_tags_and_escapes_follow_kubectl() {
        let read = |text| documents(text).remove(0).unwrap().0;
        assert_eq!(
            read("{a: 0, b: 0, <<: [{a: 1}, {a: 2, c: 2}], <<: {c: 3}, '<<': 4}"),
            json!({"a": 1, "b": 0, "c": 3, "<<": 4})
        );
        assert_eq!(
            read(r#"[!!int "2", !!str 2, !!binary YQ==, "it\'s \\'"]"#),
            json!([2, "2", "a", r"it's \'"])
        );
        assert_eq!(read(r#"{"a": [2.0, 2.5]}"#), json!({"a": [2, 2.5]}));
    }

    #[test]
    fn any_number_of_comments_is_read() {
        let comments = "  # old: value\n".repeat(40_000);
        assert_eq!(
            documents(&format!("{comments}a:\n{comments}  b: c"))
                .remove(0)
                .unwrap()
                .0,
            json!({"a": {"b": "c"}})
        );
    }
}
