//! The Applications that an ApplicationSet generates from lists and from the files of this repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use glob::{MatchOptions, Pattern};
use regex::{Captures, Regex};
use serde_json::Value;

use super::gap::{Cause, Lack};
use super::repository::{read_yaml, real};
use crate::k8s::json::{items, text};

const MAX_APPLICATIONS: usize = 2000;

/// By their flat names, such as `path.basename`.
type Parameters = BTreeMap<String, String>;

pub fn applications(set: &Value, tops: &[PathBuf]) -> Vec<Result<Value, Lack>> {
    let spec = &set["spec"];
    if spec["templatePatch"].is_string() {
        return vec![Err(Cause::Generator.because("it has a templatePatch"))];
    }
    let mut found = Vec::new();
    for generator in items(&spec["generators"]) {
        match parameters(generator, tops) {
            Ok(all) => found.extend(
                all.iter()
                    .map(|parameters| application(&spec["template"], parameters)),
            ),
            Err(lack) => found.push(Err(lack)),
        }
    }
    found
}

fn parameters(generator: &Value, tops: &[PathBuf]) -> Result<Vec<Parameters>, Lack> {
    let entry = generator
        .as_object()
        .into_iter()
        .flatten()
        .find(|(name, _)| *name != "selector");
    let (kind, body) = entry.map_or(("", &Value::Null), |(name, body)| (name.as_str(), body));
    let lack = || Cause::Generator.because(format!("its {kind} generator"));
    if !generator["selector"].is_null()
        || !body["template"].is_null()
        || !body["elementsYaml"].is_null()
    {
        return Err(lack());
    }
    let all = match kind {
        "list" => items(&body["elements"]).iter().map(flattened).collect(),
        // One stands for every cluster. A template that needs to know which cannot be filled in.
        "clusters" => vec![flattened(&serde_json::json!({"values": body["values"]}))],
        "git" => tops
            .iter()
            .map(|top| in_repository(body, top))
            .find(|all| !all.is_empty())
            .ok_or_else(lack)?,
        "matrix" => {
            let [one, other] = items(&body["generators"]) else {
                return Err(lack());
            };
            let mut all = Vec::new();
            for first in parameters(one, tops)?.into_iter().take(MAX_APPLICATIONS) {
                for second in parameters(&filled(other, &first), tops)? {
                    all.push(second.into_iter().chain(first.clone()).collect());
                }
                if all.len() > MAX_APPLICATIONS {
                    break;
                }
            }
            all
        }
        _ => return Err(lack()),
    };
    if all.len() > MAX_APPLICATIONS {
        Err(Cause::TooMany.because(format!("its {kind} generator")))
    } else {
        Ok(all)
    }
}

fn in_repository(git: &Value, top: &Path) -> Vec<Parameters> {
    let wants_files = git["directories"].is_null();
    // In a pattern for files, `*` also matches a slash.
    let options = MatchOptions {
        require_literal_separator: !wants_files,
        ..MatchOptions::new()
    };
    let matches = |path: &str, is_exclusion: bool| {
        let entries = items(&git[if wants_files { "files" } else { "directories" }])
            .iter()
            .filter(|entry| (entry["exclude"] == true) == is_exclusion);
        entries
            .filter_map(|entry| Pattern::new(text(&entry["path"])).ok())
            .any(|pattern| pattern.matches_with(path, options))
    };
    let walk = walkdir::WalkDir::new(top)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter();
    let mut all = Vec::new();
    for entry in walk
        .filter_entry(|entry| entry.file_name() != ".git")
        .flatten()
    {
        let path = entry.path().strip_prefix(top).unwrap_or(entry.path());
        let name = path.to_string_lossy();
        if entry.file_type().is_dir() == wants_files
            || !matches(&name, false)
            || matches(&name, true)
            || !real(entry.path()).starts_with(top)
        {
            continue;
        }
        let contents = match wants_files.then(|| read_yaml(entry.path())) {
            Some(Value::Array(several)) => several,
            one => vec![one.unwrap_or_default()],
        };
        all.extend(contents.iter().map(|content| {
            flattened(content)
                .into_iter()
                .chain(of_path(path, wants_files, text(&git["pathParamPrefix"])))
                .collect()
        }));
    }
    all
}

fn of_path(path: &Path, is_file: bool, prefix: &str) -> Parameters {
    let directory = if is_file {
        path.parent().unwrap_or(path)
    } else {
        path
    };
    let last = |path: &Path| {
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let normalized = |name: String| {
        name.to_lowercase()
            .replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-")
    };
    let whole = directory.display().to_string();
    let mut all = vec![
        ("path".to_owned(), whole.clone()),
        ("path.path".to_owned(), whole.clone()),
        ("path.basename".to_owned(), last(directory)),
        (
            "path.basenameNormalized".to_owned(),
            normalized(last(directory)),
        ),
        ("path.filename".to_owned(), last(path)),
        ("path.filenameNormalized".to_owned(), normalized(last(path))),
    ];
    for (index, segment) in whole.split('/').enumerate() {
        all.extend(
            [format!("path[{index}]"), format!("path.segments[{index}]")]
                .map(|name| (name, segment.to_owned())),
        );
    }
    all.into_iter()
        .map(|(name, value)| {
            (
                if prefix.is_empty() {
                    name
                } else {
                    format!("{prefix}.{name}")
                },
                value,
            )
        })
        .collect()
}

fn flattened(value: &Value) -> Parameters {
    let mut all = Parameters::new();
    for (key, inner) in value.as_object().into_iter().flatten() {
        match inner {
            Value::Object(_) => all.extend(
                flattened(inner)
                    .into_iter()
                    .map(|(name, value)| (format!("{key}.{name}"), value)),
            ),
            Value::String(text) => drop(all.insert(key.clone(), text.clone())),
            Value::Null | Value::Array(_) => {}
            other => drop(all.insert(key.clone(), other.to_string())),
        }
    }
    all
}

/// Fills in `{{name}}`, `{{ .name }}` and `{{ index .name 0 }}`. Any other action stays.
fn filled(template: &Value, parameters: &Parameters) -> Value {
    static ACTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\{\{\s*(?:index\s+)?\.?([\w.\[\]-]+)(?:\s+(\d+))?\s*\}\}")
            .expect("the pattern is fixed")
    });
    let fill = |found: &Captures| {
        let name = found.get(2).map_or(found[1].to_owned(), |index| {
            format!("{}[{}]", &found[1], index.as_str())
        });
        parameters
            .get(&name)
            .map_or(found[0].to_owned(), Clone::clone)
    };
    match template {
        Value::String(text) => ACTION.replace_all(text, fill).into(),
        Value::Array(items) => items.iter().map(|item| filled(item, parameters)).collect(),
        Value::Object(map) => Value::Object(
            map.iter()
                .map(|(key, inner)| (key.clone(), filled(inner, parameters)))
                .collect(),
        ),
        other => other.clone(),
    }
}

fn application(template: &Value, parameters: &Parameters) -> Result<Value, Lack> {
    let mut application = filled(template, parameters);
    if ["source", "sources"]
        .iter()
        .any(|field| application["spec"][field].to_string().contains("{{"))
    {
        return Err(Cause::Generator.because("its template has more than plain parameters"));
    }
    if let Some(namespace) = application
        .pointer_mut("/spec/destination/namespace")
        .filter(|name| text(name).contains("{{"))
    {
        *namespace = Value::Null;
    }
    Ok(application)
}
