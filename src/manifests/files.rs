//! Reads objects from files, directories and standard input.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use crate::k8s::metadata::api_group;
use crate::k8s::yaml::{self, AliasBytes, Form, Position};
use crate::text::{masked, printable};

pub const STDIN: &str = "-";
const TEMPLATE_HINT: &str =
    ". If it is a template, check what it renders to: helm template … | seaworthy check -";

/// One Kubernetes object, and where it is written.
#[derive(Clone)]
pub struct Manifest {
    pub file: Arc<str>,
    pub group: String,
    pub kind: String,
    pub name: String,
    pub namespace: Option<String>,
    pub json: String,
    /// The text in it, such as `${NAME}`, that a tool will replace with we know not what.
    pub unresolved: Vec<String>,
    /// The Flux variables in it that nothing sets.
    pub unset: Vec<String>,
    /// A tool replaces text in it, so a string may become a number.
    pub is_rewritten: bool,
    pub line: usize,
    /// The whole file.
    text: Arc<str>,
    positions: Positions,
}

/// Positions take several times the memory of the text, and few objects have a finding that needs them.
#[derive(Clone)]
enum Positions {
    Kept(Position),
    /// The bytes and first line of the part of the file that holds just this object.
    InText(Range<usize>, usize),
}

/// One line of a file, and the bytes of it that a finding is about.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub line: usize,
    pub text: String,
    pub span: Range<usize>,
}

impl Manifest {
    /// The line with a field's value, or with the key of the nearest list or map around it that is written.
    /// `None` if that line is too long to read, or holds other objects too, which may be Secrets.
    pub fn excerpt(&self, root: &Position, nearest: &Position) -> Option<Excerpt> {
        const MAX_LINE_BYTES: usize = 400;
        let span = nearest
            .key
            .clone()
            .filter(|_| nearest.form == Form::Block || nearest.bytes.is_empty())
            .unwrap_or(nearest.bytes.clone());
        let (before, after) = self.text.split_at_checked(span.start)?;
        let start = before
            .bytes()
            .rev()
            .take(MAX_LINE_BYTES)
            .take_while(|byte| *byte != b'\n')
            .count();
        let end = after
            .bytes()
            .take(MAX_LINE_BYTES)
            .take_while(|byte| !matches!(byte, b'\r' | b'\n'))
            .count();
        let text = self
            .text
            .get(span.start - start..span.start + end)
            .filter(|text| text.len() < MAX_LINE_BYTES)?;
        if masked(text) != text {
            return None;
        }
        let outside = [
            self.text.get(span.start - start..root.bytes.start),
            self.text.get(root.bytes.end..span.start + end),
        ];
        if root.form == Form::Flow && outside.iter().flatten().any(|part| part.contains(':')) {
            return None;
        }
        let key_to_value = self
            .text
            .get(nearest.key.as_ref().map_or(span.start, |key| key.start)..span.start)?;
        let shown = |part: &str| printable(&part.replace('\t', " ")).into_owned();
        let [start, end] = [start, start + span.len().min(end)]
            .map(|at| text.get(..at).map_or(0, |part| shown(part).len()));
        Some(Excerpt {
            line: nearest.line + key_to_value.matches('\n').count(),
            text: shown(text),
            span: start..end,
        })
    }

    pub fn value(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    /// Whether `helm template` wrote its file, or its labels say that it is of a chart.
    pub fn is_from_helm(&self) -> bool {
        let labels = [
            r#""app.kubernetes.io/managed-by":"Helm""#,
            r#""heritage":"Helm""#,
            r#""helm.sh/chart":"#,
        ];
        self.text
            .get(..200)
            .unwrap_or(&self.text)
            .contains("---\n# Source: ")
            || labels.iter().any(|label| self.json.contains(label))
    }

    /// `app.yaml:12: Deployment "app"`
    pub fn label(&self) -> String {
        format!("{}:{}: {} {:?}", self.file, self.line, self.kind, self.name)
    }

    /// The rest of the nearest line above the object that starts so.
    pub fn comment_above(&self, start: &str) -> Option<&str> {
        self.text
            .get(..self.position().bytes.start)?
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix(start))
    }

    pub fn position(&self) -> Cow<'_, Position> {
        match &self.positions {
            Positions::Kept(position) => Cow::Borrowed(position),
            Positions::InText(range, line) => {
                let again = yaml::chunk(&self.text, range.clone(), *line)
                    .pop()
                    .and_then(Result::ok);
                Cow::Owned(again.map(|(_, position)| position).unwrap_or_default())
            }
        }
    }
}

pub fn by_name<'a>(
    manifests: impl IntoIterator<Item = &'a Manifest>,
) -> HashMap<&'a str, Vec<&'a Manifest>> {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for manifest in manifests {
        by_name
            .entry(manifest.name.as_str())
            .or_default()
            .push(manifest);
    }
    by_name
}

/// Input that could not be used.
#[derive(Debug, serde::Serialize)]
pub struct Problem {
    pub file: String,
    pub line: Option<usize>,
    #[serde(serialize_with = "serialize_masked")]
    pub message: String,
}

fn serialize_masked<S: serde::Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&masked(text))
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        f.write_str(&printable(&format!(
            "{}{line}: {}",
            self.file,
            masked(&self.message)
        )))
    }
}

#[derive(Default)]
pub struct Loaded {
    pub manifests: Vec<Manifest>,
    pub problems: Vec<Problem>,
    aliases: AliasBytes,
}

/// The files that the paths name, each once. Directories give their YAML and JSON files, but for hidden ones.
pub fn files(paths: &[PathBuf], problems: &mut Vec<Problem>) -> Vec<PathBuf> {
    let is_manifest = |path: &Path| {
        path.extension().is_some_and(|end| {
            ["yaml", "yml", "json"]
                .iter()
                .any(|known| end.eq_ignore_ascii_case(known))
        })
    };
    let mut problem = |path: &Path, message: String| {
        problems.push(Problem {
            file: path.display().to_string(),
            line: None,
            message,
        })
    };
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push(path.clone());
            continue;
        }
        let before = found.len();
        let walk = walkdir::WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        // Links can lead to one directory in ever so many ways.
        let mut entered = HashSet::new();
        let is_wanted = |entry: &walkdir::DirEntry| {
            let is_hidden =
                entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
            !is_hidden
                && (!entry.file_type().is_dir() || entered.insert(entry.path().canonicalize().ok()))
        };
        for entry in walk.filter_entry(is_wanted) {
            match entry {
                Ok(entry) if entry.file_type().is_file() && is_manifest(entry.path()) => {
                    found.push(entry.into_path())
                }
                Err(error)
                    if error.loop_ancestor().is_none()
                        && error
                            .path()
                            .is_none_or(|path| is_manifest(path) || path.is_dir()) =>
                {
                    problem(
                        error.path().unwrap_or(path),
                        error
                            .io_error()
                            .map_or_else(|| error.to_string(), ToString::to_string),
                    );
                }
                _ => {}
            }
        }
        if found.len() == before {
            problem(
                path,
                "the directory has no .yaml, .yml or .json file".to_owned(),
            );
        }
    }
    let mut seen = HashSet::new();
    found.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    found
}

pub fn name_of(path: &Path) -> String {
    if path == Path::new(STDIN) {
        "<stdin>".to_owned()
    } else {
        path.display().to_string()
    }
}

pub fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    if path != Path::new(STDIN) {
        return std::fs::read(path);
    }
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}

/// With no inner positions if it is one object, for which they can be read again.
fn documents_in(
    text: &str,
    range: Range<usize>,
    line: usize,
    aliases: &mut AliasBytes,
) -> Vec<yaml::Document> {
    let (may_be_list, mut before) = (text[range.clone()].contains("List"), *aliases);
    let documents = yaml::read_chunk(text, range.clone(), line, may_be_list, aliases);
    match documents[..] {
        _ if may_be_list => documents,
        [Ok((Value::Object(_), _)) | Err(_)] => documents,
        _ => yaml::read_chunk(text, range, line, true, &mut before),
    }
}

impl Loaded {
    pub fn from_paths(paths: &[PathBuf]) -> Self {
        let mut loaded = Self::default();
        for path in files(paths, &mut loaded.problems) {
            let file = name_of(&path);
            match read(&path) {
                Ok(bytes) if path == Path::new(STDIN) && bytes.trim_ascii().is_empty() => {
                    let message = "it is empty. Did the command before the pipe fail?".to_owned();
                    loaded.problems.push(Problem {
                        file,
                        line: None,
                        message,
                    });
                }
                Ok(bytes) => loaded.add_text(&file, &encoding_rs::UTF_8.decode(&bytes).0),
                Err(error) => loaded.problems.push(Problem {
                    file,
                    line: None,
                    message: error.to_string(),
                }),
            }
        }
        loaded
    }

    pub fn add_text(&mut self, file: &str, text: &str) {
        let (file, text): (Arc<str>, Arc<str>) = (file.into(), text.into());
        for (range, line) in yaml::chunks(&text) {
            let (documents, before) = (
                documents_in(&text, range.clone(), line, &mut self.aliases),
                self.manifests.len(),
            );
            let is_alone = documents.len() == 1;
            for document in documents {
                match document {
                    Ok((value, position)) => self.add((&file, &text), value, position, None),
                    Err(error) => {
                        let hint = if text[range.clone()].contains("{{") {
                            TEMPLATE_HINT
                        } else {
                            ""
                        };
                        self.problems.push(Problem {
                            file: file.to_string(),
                            line: Some(error.line),
                            message: format!("{}{hint}", error.reason),
                        });
                    }
                }
            }
            if let [only] = &mut self.manifests[before..]
                && is_alone
                && matches!(&only.positions, Positions::Kept(position) if position.is_root)
            {
                only.positions = Positions::InText(range, line);
            }
        }
    }

    /// `implied`: the apiVersion and kind of the items of a typed list, which need not repeat them.
    fn add(
        &mut self,
        source @ (file, whole): (&Arc<str>, &Arc<str>),
        mut value: Value,
        mut position: Position,
        implied: Option<(&str, &str)>,
    ) {
        let text = |pointer: &str| {
            value
                .pointer(pointer)
                .and_then(Value::as_str)
                .map(str::to_owned)
        };
        let (version, kind) = (
            text("/apiVersion").or(implied.map(|pair| pair.0.to_owned())),
            text("/kind").or(implied.map(|pair| pair.1.to_owned())),
        );
        let (name, namespace) = (
            text("/metadata/name").unwrap_or_default(),
            text("/metadata/namespace").filter(|name| !name.is_empty()),
        );
        let mut problem = |message: &str| {
            self.problems.push(Problem {
                file: file.to_string(),
                line: Some(position.line),
                message: message.to_owned(),
            })
        };
        match (version, kind) {
            (version, Some(kind)) if kind.ends_with("List") && value["items"].is_array() => {
                let implied = version
                    .as_deref()
                    .zip(kind.strip_suffix("List").filter(|kind| !kind.is_empty()));
                self.add_items(
                    source,
                    value["items"].take(),
                    position.take("items"),
                    implied,
                );
            }
            (Some(version), Some(kind)) => {
                let group = api_group(&version).to_owned();
                self.manifests.push(Manifest {
                    file: file.clone(),
                    text: whole.clone(),
                    group,
                    kind,
                    name,
                    namespace,
                    json: serde_json::to_string(&value).unwrap_or_default(),
                    unresolved: Vec::new(),
                    unset: Vec::new(),
                    is_rewritten: false,
                    line: position.line,
                    positions: Positions::Kept(position),
                });
            }
            (None, Some(_)) if value.get("spec").is_some() => {
                problem("the object has no apiVersion")
            }
            (Some(_), None) if value.get("spec").is_some() => problem("the object has no kind"),
            _ if value.is_array() => self.add_items(source, value, position, None),
            _ if value.is_string() && position.is_root => {
                problem("this is plain text, not a Kubernetes object")
            }
            // Such as a Helm values file.
            _ => {}
        }
    }

    fn add_items(
        &mut self,
        source: (&Arc<str>, &Arc<str>),
        items: Value,
        mut position: Position,
        implied: Option<(&str, &str)>,
    ) {
        let Value::Array(items) = items else { return };
        for (index, item) in items.into_iter().enumerate() {
            self.add(source, item, position.take(&index.to_string()), implied);
        }
    }
}
