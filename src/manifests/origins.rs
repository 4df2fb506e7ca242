//! Where a field of a built object is written: in which source file, and on which line if that can be known.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::build::Built;
use super::files::{Excerpt, Loaded, Manifest};
use super::repository::tidy;
use crate::k8s::json::pointer;

pub struct Origin {
    pub file: String,
    pub line: Option<usize>,
    pub excerpt: Option<Excerpt>,
}

/// For the objects of one unit. It reads their sources only once there is a finding.
pub struct Origins<'a> {
    built: Option<&'a Built>,
    sources: OnceCell<Loaded>,
    texts: RefCell<HashMap<PathBuf, String>>,
}

/// How well a source object accounts for a field. The later, the better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    has_the_value: bool,
    depth: usize,
}

impl Origin {
    fn in_manifest(manifest: &Manifest, field: &str) -> Self {
        let position = manifest.position();
        let nearest = position.nearest(field);
        Self {
            file: manifest.file.to_string(),
            line: Some(nearest.line),
            excerpt: manifest.excerpt(&position, nearest),
        }
    }

    fn whole(file: &Path) -> Self {
        Self {
            file: tidy(file).display().to_string(),
            line: None,
            excerpt: None,
        }
    }
}

/// The text of a field's value, if that is no list or map.
fn scalar_at(object: &Value, field: &str) -> Option<String> {
    match object.pointer(&pointer(field))? {
        Value::String(text) => Some(text.clone()),
        Value::Array(_) | Value::Object(_) => None,
        other => Some(other.to_string()),
    }
}

impl<'a> Origins<'a> {
    pub fn of(built: Option<&'a Built>) -> Self {
        Self {
            built,
            sources: OnceCell::new(),
            texts: RefCell::default(),
        }
    }

    /// The only line of these files that holds the text as a whole word.
    fn only_line(&self, files: &[PathBuf], text: &str) -> Option<Origin> {
        if text.is_empty() || text.contains('\n') {
            return None;
        }
        let is_edge = |neighbour: Option<char>| {
            neighbour.is_none_or(|c| !c.is_alphanumeric() && !"-_./".contains(c))
        };
        let (mut texts, mut found) = (self.texts.borrow_mut(), None);
        for file in files {
            let content = texts
                .entry(file.clone())
                .or_insert_with(|| std::fs::read_to_string(file).unwrap_or_default());
            for at in memchr::memmem::find_iter(content.as_bytes(), text) {
                let (before, after) = (&content[..at], &content[at + text.len()..]);
                let is_comment = before
                    .rsplit('\n')
                    .next()
                    .is_some_and(|line| line.trim_start().starts_with('#'));
                if is_comment
                    || !is_edge(before.chars().next_back())
                    || !is_edge(after.chars().next())
                {
                    continue;
                }
                let place = (
                    file,
                    memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1,
                );
                if *found.get_or_insert(place) != place {
                    return None;
                }
            }
        }
        found.map(|(file, line)| Origin {
            line: Some(line),
            ..Origin::whole(file)
        })
    }

    pub fn find(&self, manifest: &Manifest, field: &str) -> Origin {
        let Some(built) = self.built else {
            return Origin::in_manifest(manifest, field);
        };
        let object: Value = serde_json::from_str(&manifest.json).unwrap_or_default();
        if built.is_chart {
            self.in_chart(built, manifest, &object, field)
        } else {
            self.in_overlay(built, manifest, &object, field)
        }
    }

    /// Helm names each object's template. A line of that is known only if it alone has the value, or else the field's key.
    fn in_chart(&self, built: &Built, manifest: &Manifest, object: &Value, field: &str) -> Origin {
        let named = manifest
            .comment_above("# Source: ")
            .and_then(|path| path.split_once('/'))
            .map(|(_, path)| built.from.directory.join(path));
        let Some(template) = named.filter(|file| file.is_file()) else {
            return Origin::whole(&built.from.directory.join("Chart.yaml"));
        };
        let files = [template];
        let key = field
            .rsplit('.')
            .next()
            .and_then(|last| last.split('[').next())
            .unwrap_or_default();
        let by_value = scalar_at(object, field).and_then(|text| self.only_line(&files, &text));
        by_value
            .or_else(|| self.only_line(&files, &format!("{key}:")))
            .unwrap_or_else(|| Origin::whole(&files[0]))
    }

    fn in_overlay(
        &self,
        built: &Built,
        manifest: &Manifest,
        object: &Value,
        field: &str,
    ) -> Origin {
        let sources = &self
            .sources
            .get_or_init(|| Loaded::from_paths(&built.from.files))
            .manifests;
        // An overlay may add a prefix and a suffix to a name.
        let alike = || {
            sources.iter().filter(|source| {
                source.kind == manifest.kind
                    && !source.name.is_empty()
                    && manifest.name.contains(&source.name)
            })
        };
        let longest = alike().map(|source| source.name.len()).max();
        let compared = alike()
            .filter(|source| Some(source.name.len()) == longest)
            .map(|source| (follow(object, source, field), source));
        let best = compared
            .rev()
            .max_by(|((one, _), _), ((other, _), _)| one.cmp(other));
        let by_text = || self.only_line(&built.from.files, &scalar_at(object, field)?);
        match best {
            Some(((likeness, field), source)) if likeness.has_the_value => {
                Origin::in_manifest(source, &field)
            }
            Some(((_, field), source)) => {
                by_text().unwrap_or_else(|| Origin::in_manifest(source, &field))
            }
            None => by_text().unwrap_or_else(|| Origin::whole(&built.from.files[0])),
        }
    }
}

/// Follows a field of the built object into a source object, whose lists may be in another order. Returns the field there.
fn follow(built: &Value, source: &Manifest, field: &str) -> (Likeness, String) {
    let written: Value = serde_json::from_str(&source.json).unwrap_or_default();
    let (mut built, mut written, mut path, whole) = (built, &written, Vec::new(), pointer(field));
    for part in whole.split('/').skip(1) {
        let inner = part
            .parse::<usize>()
            .map_or(&built[part], |index| &built[index]);
        let is_same = |item: &Value| {
            item == inner
                || ["mountPath", "name"]
                    .iter()
                    .find(|key| !inner[key].is_null())
                    .is_some_and(|key| item[key] == inner[key])
        };
        let next = match written {
            Value::Array(items) => items
                .iter()
                .position(is_same)
                .map(|index| (index.to_string(), &items[index])),
            _ => written.get(part).map(|value| (part.to_owned(), value)),
        };
        let Some((name, value)) = next else {
            return (
                Likeness {
                    has_the_value: false,
                    depth: path.len(),
                },
                path.join("."),
            );
        };
        (built, written) = (inner, value);
        path.push(name);
    }
    (
        Likeness {
            has_the_value: built == written,
            depth: path.len(),
        },
        path.join("."),
    )
}
