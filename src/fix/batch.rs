//! Makes many changes to a text at once, and reads it again to make sure that it means just what they meant.

use std::cmp::Reverse;

use serde_json::Value;

use super::splice::{Splice, Text};
use crate::engine::patch::apply;
use crate::k8s::json::pointer;
use crate::manifests::files::{Loaded, Manifest};
use crate::rules::finding::Edit;

/// A text is read again at most this many times, or for this many bytes if that is more.
const MAX_READS: usize = 32;
const MAX_READ_BYTES: usize = 4 << 20;

/// One finding's patch.
pub struct Change {
    /// The index of its manifest.
    pub object: usize,
    pub line: usize,
    pub summary: String,
    pub edits: Vec<Edit>,
}

/// The text between two `---` lines, and the objects in it.
pub struct Chunk {
    pub text: String,
    pub manifests: Vec<Manifest>,
    reads_left: usize,
}

/// A key, and its value before and after a change.
type Replaced<'a> = (&'a str, Value, &'a Value);

impl Chunk {
    pub fn new(text: &str, manifests: Vec<Manifest>) -> Self {
        Self {
            text: text.to_owned(),
            manifests,
            reads_left: MAX_READS.max(MAX_READ_BYTES / text.len().max(1)),
        }
    }

    /// Returns whether each was made. If together they change too much, each half is tried by itself.
    pub fn make(&mut self, changes: &[Change]) -> Vec<bool> {
        if changes.is_empty() || self.reads_left == 0 {
            return vec![false; changes.len()];
        }
        self.reads_left -= 1;
        if let Some((text, manifests)) = self.changed(changes) {
            (self.text, self.manifests) = (text, manifests);
            return vec![true; changes.len()];
        } else if changes.len() == 1 {
            return vec![false];
        }
        // Later items first, since a split moves the items after it.
        let (earlier, later) = changes.split_at(changes.len() / 2);
        let later = self.make(later);
        [self.make(earlier), later].concat()
    }

    fn changed(&self, changes: &[Change]) -> Option<(String, Vec<Manifest>)> {
        let newline = if self.text.contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        };
        let (mut expected, mut splices, mut replaced) =
            (objects(&self.manifests)?, Vec::new(), Vec::new());
        for of_object in changes.chunk_by(|one, other| one.object == other.object) {
            let index = of_object[0].object;
            let (root, object) = (self.manifests.get(index)?.position(), &mut expected[index]);
            let text = Text::new(&self.text, &root, newline);
            for edit in of_object.iter().rev().flat_map(|change| &change.edits) {
                let old = object
                    .pointer(&pointer(edit.field()))
                    .unwrap_or(&Value::Null);
                if let Edit::Set { field, value } = edit {
                    replaced.push((
                        field.rsplit('.').next().unwrap_or(field),
                        old.clone(),
                        value,
                    ));
                }
                // An earlier change may have made this one too, through an alias.
                if !matches!(edit, Edit::Set { value, .. } if value == old) {
                    let depth = text.depth_of(edit.field());
                    splices.extend(text.splice(edit, old).map(|splice| (splice, depth)));
                }
                apply(object, edit)?;
            }
        }
        let text = spliced(&self.text, splices)?;
        let mut loaded = Loaded::default();
        loaded.add_text("", &text);
        agrees(
            &expected.into(),
            &objects(&loaded.manifests)?.into(),
            &replaced,
        )
        .then_some((text, loaded.manifests))
    }
}

fn objects(manifests: &[Manifest]) -> Option<Vec<Value>> {
    manifests
        .iter()
        .map(|manifest| serde_json::from_str(&manifest.json).ok())
        .collect()
}

/// `None` if two of them overlap. Each comes with its depth, since blocks that end on one line grow from the inside.
fn spliced(text: &str, mut splices: Vec<(Splice, usize)>) -> Option<String> {
    splices.sort_by_key(|((range, _), depth)| (range.start, Reverse(*depth)));
    let (mut result, mut copied) = (String::new(), 0);
    for ((range, replacement), _) in splices {
        result.extend([text.get(copied..range.start)?, &replacement]);
        copied = range.end;
    }
    Some(result + text.get(copied..)?)
}

/// Where an anchor holds a faulty value, its aliases under the same key have the same fault and fix, so they may change too.
fn agrees(expected: &Value, actual: &Value, replaced: &[Replaced]) -> bool {
    match (expected, actual) {
        _ if expected == actual => true,
        (Value::Array(expected), Value::Array(actual)) => {
            expected.len() == actual.len()
                && expected
                    .iter()
                    .zip(actual)
                    .all(|(one, other)| agrees(one, other, replaced))
        }
        (Value::Object(one), Value::Object(other)) => one
            .keys()
            .chain(other.keys().filter(|key| !one.contains_key(*key)))
            .all(|key| {
                agrees(&expected[key], &actual[key], replaced)
                    || replaced.iter().any(|(name, old, new)| {
                        name == key && *old == expected[key] && **new == actual[key]
                    })
            }),
        _ => false,
    }
}
