//! Changes one value in YAML or JSON text, in the style of what is around it.

use std::ops::Range;

use serde_json::{Value, json};

use crate::k8s::json::pointer;
use crate::k8s::yaml::{Form, Position};
use crate::k8s::yaml_dialect::plain_scalar;
use crate::rules::finding::Edit;

/// The text that one object is written in.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    text: &'a str,
    root: &'a Position,
    is_json: bool,
    newline: &'static str,
}

/// Bytes of the text, and what takes their place.
pub type Splice = (Range<usize>, String);

impl<'a> Text<'a> {
    pub fn new(text: &'a str, root: &'a Position, newline: &'static str) -> Self {
        let is_json = text
            .get(root.bytes.clone())
            .is_some_and(|own| serde_json::from_str::<serde::de::IgnoredAny>(own).is_ok());
        Self {
            text,
            root,
            is_json,
            newline,
        }
    }

    /// How many levels of a field's path are written.
    pub fn depth_of(&self, field: &str) -> usize {
        self.written_along(&pointer(field)).len()
    }

    /// The object itself, and then what is written of each step of a JSON pointer.
    fn written_along(&self, path: &str) -> Vec<&'a Position> {
        let mut written = vec![self.root];
        for name in path.split('/').skip(1) {
            match written[written.len() - 1].child(name) {
                Some(child) => written.push(child),
                None => break,
            }
        }
        written
    }

    /// How to write an edit. `old` is what its field holds now. The caller checks the result by reading it.
    pub fn splice(&self, edit: &Edit, old: &Value) -> Option<Splice> {
        let (text, path) = (self.text, pointer(edit.field()));
        let names: Vec<&str> = path.split('/').skip(1).collect();
        let written = self.written_along(&path);
        let (nearest, missing) = (*written.last()?, &names[written.len() - 1..]);
        let is_mode = names
            .last()
            .is_some_and(|name| name.to_lowercase().ends_with("mode"));
        let new = &match edit {
            _ if nearest.form == Form::Alias => return None,
            Edit::Split { index, items, .. } => {
                return self
                    .split_item(nearest, *index, items)
                    .filter(|_| missing.is_empty());
            }
            Edit::Append { value, .. } if old.is_array() => {
                return self.append(nearest, value).filter(|_| missing.is_empty());
            }
            Edit::Append { value, .. } => json!([value]),
            Edit::Set { value, .. } => value.clone(),
        };
        Some(match missing.split_first() {
            Some((key, inner)) => self.add_key(
                nearest,
                key,
                &inner
                    .iter()
                    .rfold(new.clone(), |value, name| json!({*name: value})),
                is_mode,
            )?,

            None if text[nearest.bytes.clone()]
                .trim_matches([':', ' '])
                .is_empty() =>
            {
                let key = written[written.len() - 2]
                    .children
                    .iter()
                    .rfind(|child| Some(&child.name.as_str()) == names.last())?
                    .start;
                let end = key + text[key..].find(':')? + 1;
                (end..end, format!(" {}", self.inline(new, "", is_mode)))
            }
            None => {
                // A block scalar's bytes run on to the next key.
                let written = text[nearest.bytes.clone()].trim_end();
                (
                    nearest.bytes.start..nearest.bytes.start + written.len(),
                    self.inline(new, written, is_mode),
                )
            }
        })
    }

    /// A value on one line, quoted as `like` is.
    fn inline(&self, value: &Value, like: &str, is_mode: bool) -> String {
        let is_bare = |text: &str| {
            plain_scalar(text).is_string()
                && text != "-"
                && !text.starts_with("---")
                && text
                    .chars()
                    .all(|c| c.is_alphanumeric() || "-_./=+".contains(c))
        };
        let each = |items: Vec<String>| items.join(", ");
        match value {
            _ if self.is_json => value.to_string(),
            Value::Number(number) if is_mode && (like.is_empty() || like.starts_with('0')) => {
                format!("0{:o}", number.as_u64().unwrap_or(0))
            }
            Value::String(text) if like.starts_with('\'') => {
                format!("'{}'", text.replace('\'', "''"))
            }
            Value::String(text) if is_bare(text) && !like.starts_with('"') => text.clone(),
            Value::Array(items) => {
                format!(
                    "[{}]",
                    each(
                        items
                            .iter()
                            .map(|item| self.inline(item, "", false))
                            .collect()
                    )
                )
            }
            Value::Object(_) => format!("{{{}}}", each(self.pairs(value))),
            other => other.to_string(),
        }
    }

    fn pairs(&self, object: &Value) -> Vec<String> {
        let mut pairs: Vec<_> = object.as_object().into_iter().flatten().collect();
        pairs.sort_by_key(|(key, _)| *key != "name");
        pairs
            .into_iter()
            .map(|(key, value)| format!("{key}: {}", self.inline(value, "", false)))
            .collect()
    }

    /// A line break, and spaces up to the column of `offset`.
    fn break_to(&self, offset: usize) -> String {
        let line = self.text[..offset].rsplit('\n').next().unwrap_or_default();
        format!(
            "{}{}",
            self.newline,
            " ".repeat(line.trim_start_matches('\u{feff}').chars().count())
        )
    }

    /// The end of the line on which a value ends, past any comment.
    fn line_end(&self, position: &Position) -> Range<usize> {
        let end = self.text[..position.bytes.end].trim_end().len();
        let end = self.text[end..]
            .find(['\r', '\n'])
            .map_or(self.text.len(), |length| end + length);
        end..end
    }

    fn add_in_flow(&self, collection: &Position, item: String) -> Splice {
        match collection.children.last() {
            Some(last) => (
                last.position.bytes.end..last.position.bytes.end,
                format!(", {item}"),
            ),
            None => (collection.bytes.end - 1..collection.bytes.end - 1, item),
        }
    }

    /// A block list's item, for a dash at the column of `indent`.
    fn block_item(&self, item: &Value, indent: &str) -> String {
        let body = if item.is_object() {
            self.pairs(item).join(&format!("{indent}  "))
        } else {
            self.inline(item, "", false)
        };
        format!("{indent}- {body}")
    }

    fn add_key(&self, map: &Position, key: &str, value: &Value, is_mode: bool) -> Option<Splice> {
        if map.form == Form::Flow {
            return Some(self.add_in_flow(
                map,
                format!(
                    "{}: {}",
                    self.inline(&key.into(), "", false),
                    self.inline(value, "", is_mode)
                ),
            ));
        }
        let indent = self.break_to(map.children.first()?.start);
        let body = match value.as_array() {
            Some(items) => items
                .iter()
                .map(|item| self.block_item(item, &format!("{indent}  ")))
                .collect(),
            None => format!(" {}", self.inline(value, "", is_mode)),
        };
        Some((self.line_end(map), format!("{indent}{key}:{body}")))
    }

    /// A line break, and spaces up to a block list's dashes.
    fn dash_indent(&self, list: &Position) -> Option<String> {
        Some(self.break_to(self.text[..list.children.first()?.start].rfind('-')?))
    }

    fn append(&self, list: &Position, item: &Value) -> Option<Splice> {
        match list.form {
            Form::Flow => Some(self.add_in_flow(list, self.inline(item, "", false))),
            _ => Some((
                self.line_end(list),
                self.block_item(item, &self.dash_indent(list)?),
            )),
        }
    }

    fn split_item(&self, list: &Position, index: usize, words: &[String]) -> Option<Splice> {
        let bytes = list.children.get(index)?.position.bytes.clone();
        let like = self.text.get(bytes.clone())?;
        let words: Vec<_> = words
            .iter()
            .map(|word| self.inline(&word.as_str().into(), like, false))
            .collect();
        Some((
            bytes,
            words.join(&if list.form == Form::Flow {
                ", ".to_owned()
            } else {
                self.dash_indent(list)? + "- "
            }),
        ))
    }
}
