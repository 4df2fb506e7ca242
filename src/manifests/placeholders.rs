//! Text in a manifest that another tool replaces before it is applied.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::files::Manifest;
use crate::k8s::json::{pointer, text};
use crate::k8s::kind::CustomWorkload;
use crate::k8s::workload::Workload;

const MAX_RETYPED: usize = 32;

/// Those of ko, the Argo CD Vault plugin and SOPS. They can mean nothing else.
static CERTAIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"ko://[^"\s\\]+|<path:[^"<>\\]+>|ENC\[AES[^"\]\\]*\]"#)
        .expect("the pattern is fixed")
});

/// Those of envsubst, sed and template engines. A script may hold the same text.
static POSSIBLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\$\{\{?[^"{}\\]+\}\}?|\$[A-Z_][A-Z0-9_]+|\{\{[^{}]+\}\}|__[A-Z][A-Z0-9_]*__"#)
        .expect("the pattern is fixed")
});

fn all(pattern: &Regex, text: &str) -> Vec<String> {
    pattern
        .find_iter(text)
        .map(|found| found.as_str().to_owned())
        .collect()
}

pub fn has_placeholder(text: &str) -> bool {
    POSSIBLE.is_match(text)
}

/// `inherited`: what was unresolved in the object that deploys this one.
pub fn mark_certain(manifest: &mut Manifest, inherited: &[String], custom: &[CustomWorkload]) {
    let mut found = all(&CERTAIN, &manifest.json);
    found.extend(
        inherited
            .iter()
            .filter(|reference| manifest.json.contains(*reference))
            .cloned(),
    );
    if !found.is_empty() {
        let object = manifest.value();
        store_with_unresolved(manifest, object.clone(), &object, found, custom);
    }
}

/// For an object that may be a template.
pub fn mark_possible(manifest: &mut Manifest, custom: &[CustomWorkload]) {
    let found = all(&POSSIBLE, &manifest.json);
    if !found.is_empty() {
        let object = manifest.value();
        store_with_unresolved(manifest, object.clone(), &object, found, custom);
    }
}

/// If a workload has a placeholder where Kubernetes allows no such text, marks all that it has, and returns that one.
pub fn mark_template(manifest: &mut Manifest, custom: &[CustomWorkload]) -> Option<String> {
    if !has_placeholder(&manifest.json) {
        return None;
    }
    let object = manifest.value();
    let strict: Vec<String> =
        match Workload::parse(&manifest.group, &manifest.kind, &manifest.json, custom)? {
            Ok(workload) => {
                let (metadata, pod) = (&workload.metadata, workload.pod_spec());
                let labels = metadata
                    .labels
                    .values()
                    .chain(workload.pod_metadata().labels.values());
                let images = pod.all_containers().map(|container| &container.image);
                images
                    .chain([&metadata.name, &metadata.namespace])
                    .chain(labels)
                    .cloned()
                    .collect()
            }
            Err(error) => vec![object.pointer(&pointer(&error.field))?.to_string()],
        };
    let mut placeholders = strict.iter().flat_map(|text| all(&POSSIBLE, text));
    let first = placeholders.find(|found| !manifest.unresolved.contains(found))?;
    mark_possible(manifest, custom);
    manifest.unresolved.push(first.clone());
    Some(first)
}

/// Makes `object` the manifest's content. `written` is what it was before any text was replaced.
pub fn store_with_unresolved(
    manifest: &mut Manifest,
    mut object: Value,
    written: &Value,
    unresolved: Vec<String>,
    custom: &[CustomWorkload],
) {
    // These tools replace text, so `replicas: ${COUNT}` becomes a number. Where that is unknown, the field is left out.
    for _ in 0..MAX_RETYPED {
        let Some(Err(error)) =
            Workload::parse(&manifest.group, &manifest.kind, &object.to_string(), custom)
        else {
            break;
        };
        let path = pointer(&error.field);
        let before = written
            .pointer(&path)
            .map(Value::to_string)
            .unwrap_or_default();
        let had_placeholder = has_placeholder(&before) || CERTAIN.is_match(&before);
        match object.pointer_mut(&path) {
            Some(value) if had_placeholder && !value.is_null() => {
                *value = serde_json::from_str(text(value)).unwrap_or_default()
            }
            _ => break,
        }
    }
    manifest.name = text(&object["metadata"]["name"]).to_owned();
    if let Some(namespace) = object["metadata"]["namespace"]
        .as_str()
        .filter(|name| !name.is_empty())
    {
        manifest.namespace = Some(namespace.to_owned());
    }
    manifest.json = object.to_string();
    manifest.unresolved.extend(unresolved);
    manifest.is_rewritten = true;
}
