//! Where a field of a built object is written: in which source file, and on which line if that can be known.

use super::repository::{read_text, shown};
use crate::k8s::yaml;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::files::{Excerpt, Loaded, Manifest};
use super::repository::tidy;
use super::unit::{Built, Deployer, Values};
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
    values_files: RefCell<HashMap<PathBuf, (Value, yaml::Position)>>,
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

    fn of_deployer(deployer: &Deployer) -> Self {
        Self {
            file: deployer.subject.file.clone(),
            line: deployer.subject.line,
            excerpt: None,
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

/// The path of the one value that is this text, or else of the longest that is a part of it. Among equals, its key decides.
fn source_of(values: &Value, wanted: &str, key: &str) -> Option<String> {
    const SHORTEST_PART: usize = 3;
    let (mut open, mut found) = (vec![(String::new(), values)], Vec::new());
    while let Some((path, value)) = open.pop() {
        match value {
            Value::Object(map) => open.extend(
                map.iter()
                    .map(|(name, inner)| (format!("{path}.{name}"), inner)),
            ),
            Value::Array(items) => open.extend(
                items
                    .iter()
                    .enumerate()
                    .map(|(index, inner)| (format!("{path}[{index}]"), inner)),
            ),
            scalar => {
                let text = scalar
                    .as_str()
                    .map_or_else(|| scalar.to_string(), str::to_owned);
                if text == wanted || (text.len() >= SHORTEST_PART && wanted.contains(&text)) {
                    found.push(((text.len(), path.ends_with(key)), path));
                }
            }
        }
    }
    found.sort();
    let (rank, path) = found.pop()?;
    found
        .last()
        .is_none_or(|(next, _)| *next < rank)
        .then(|| path.trim_start_matches('.').to_owned())
}

impl<'a> Origins<'a> {
    pub fn of(built: Option<&'a Built>) -> Self {
        Self {
            built,
            sources: OnceCell::new(),
            texts: RefCell::default(),
            values_files: RefCell::default(),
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
        let object = manifest.value();
        let in_source = match built.is_chart {
            _ if built.is_fetched => None,
            true => self.in_chart(built, manifest, &object, field),
            false => self.in_overlay(built, manifest, &object, field),
        };
        let in_values = || self.in_values(built, &object, field);
        let of_deployer = || built.deployer.as_deref().map(Origin::of_deployer);
        let mark = if built.is_chart {
            "Chart.yaml"
        } else {
            "kustomization.yaml"
        };
        in_source
            .or_else(in_values)
            .or_else(of_deployer)
            .unwrap_or_else(|| {
                Origin::whole(
                    built
                        .from
                        .files
                        .first()
                        .unwrap_or(&built.from.directory.join(mark)),
                )
            })
    }

    /// The line of the values that gave a field its value, or else a part of it.
    fn in_values(&self, built: &Built, object: &Value, field: &str) -> Option<Origin> {
        let (wanted, key) = (scalar_at(object, field)?, field.rsplit('.').next()?);
        for values in built.values.iter().rev() {
            match values {
                Values::File(file) => {
                    let mut documents = self.values_files.borrow_mut();
                    let read = || {
                        yaml::documents(&read_text(file).unwrap_or_default())
                            .into_iter()
                            .flatten()
                            .next()
                            .unwrap_or_default()
                    };
                    let (values, position) = documents.entry(file.clone()).or_insert_with(read);
                    if let Some(path) = source_of(values, &wanted, key) {
                        return Some(Origin {
                            line: Some(position.line_of(&path)),
                            ..Origin::whole(&shown(file))
                        });
                    }
                }
                Values::Inline { values, field } => {
                    let (Some(path), Some(deployer)) =
                        (source_of(values, &wanted, key), &built.deployer)
                    else {
                        continue;
                    };
                    let origins = Origins::of(deployer.built.as_deref());
                    if field.is_empty() {
                        let by_text = origins.only_line(
                            &[deployer.subject.file.clone().into()],
                            &scalar_at(values, &path)?,
                        );
                        return by_text.or(Some(Origin::of_deployer(deployer)));
                    }
                    return Some(origins.find(&deployer.manifest, &format!("{field}.{path}")));
                }
            }
        }
        None
    }

    /// Helm names each object's template. A line of that is known only if it alone has the value, or else the field's key.
    fn in_chart(
        &self,
        built: &Built,
        manifest: &Manifest,
        object: &Value,
        field: &str,
    ) -> Option<Origin> {
        let named = manifest
            .comment_above("# Source: ")
            .and_then(|path| path.split_once('/'))
            .map(|(_, path)| built.from.directory.join(path));
        let files = [named.filter(|file| file.is_file())?];
        let key = field
            .rsplit('.')
            .next()
            .and_then(|last| last.split('[').next())
            .unwrap_or_default();
        let by_value = scalar_at(object, field).and_then(|text| self.only_line(&files, &text));
        let found = by_value.or_else(|| self.in_values(built, object, field));
        found
            .or_else(|| self.only_line(&files, &format!("{key}:")))
            .or(Some(Origin::whole(&files[0])))
    }

    fn in_overlay(
        &self,
        built: &Built,
        manifest: &Manifest,
        object: &Value,
        field: &str,
    ) -> Option<Origin> {
        let sources = &self
            .sources
            .get_or_init(|| Loaded::from_paths(&built.from.files))
            .manifests;
        // An overlay may add a prefix and a suffix to a name.
        let is_named_so = |source: &Manifest| {
            source.name.contains("${")
                || (!source.name.is_empty() && manifest.name.contains(&source.name))
        };
        let alike = || {
            sources
                .iter()
                .filter(|source| source.kind == manifest.kind && is_named_so(source))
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
                Some(Origin::in_manifest(source, &field))
            }
            Some(((_, field), source)) => {
                by_text().or_else(|| Some(Origin::in_manifest(source, &field)))
            }
            None => by_text(),
        }
    }
}

/// Follows a field of the built object into a source object, whose lists may be in another order. Returns the field there.
fn follow(built: &Value, source: &Manifest, field: &str) -> (Likeness, String) {
    let written = source.value();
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
