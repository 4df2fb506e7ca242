//! The few fields that are read of an object that is too large to decode: its name, its owners and its count.

use std::collections::HashMap;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::kind::CustomWorkload;
use crate::json_size::JsonSize;

/// An empty container is three bytes to send and hundreds to hold, so large objects are counted before they are read.
pub const MAX_VALUES: usize = 200_000;
/// serde_json gives up at 128 levels, and `managedFields` can be written with any number.
const MAX_DEPTH: usize = 100;
const MAX_VALUES_IN_A_FIELD: usize = 1000;
const BUILT_IN_FIELDS: [&str; 14] = [
    "metadata.name",
    "metadata.generateName",
    "metadata.namespace",
    "metadata.deletionTimestamp",
    "metadata.labels",
    "metadata.annotations",
    "metadata.ownerReferences",
    "spec.template.metadata.annotations",
    "spec.replicas",
    "spec.parallelism",
    "spec.completions",
    "spec.maxReplicas",
    "spec.scaleTargetRef",
    "spec.jobTemplate.spec.parallelism",
];

pub fn is_too_large(json: &str) -> bool {
    let size = JsonSize::of(json.as_bytes());
    size.values > MAX_VALUES || size.depth > MAX_DEPTH
}

pub fn outline(json: &str, entry: Option<&CustomWorkload>) -> String {
    let mut fields: Vec<&str> = BUILT_IN_FIELDS.into();
    fields.extend(
        entry
            .iter()
            .flat_map(|entry| [&entry.replicas, &entry.parallelism])
            .flatten()
            .map(String::as_str),
    );
    fields.extend(entry.and_then(|entry| Some(entry.target.as_ref()?.field.as_str())));
    let mut paths: Vec<Vec<&str>> = fields
        .into_iter()
        .map(|field| field.split('.').collect())
        .collect();
    if let Some(CustomWorkload {
        template: Some(template),
        replicas_annotations,
        min_replicas_annotations,
        ..
    }) = entry
    {
        for key in replicas_annotations.iter().chain(min_replicas_annotations) {
            paths.push(
                template
                    .split('.')
                    .chain(["metadata", "annotations", key])
                    .collect(),
            );
        }
    }
    let paths: Vec<&[&str]> = paths.iter().map(Vec::as_slice).collect();
    only(json, &paths).to_string()
}

/// What lies at these paths.
fn only(json: &str, paths: &[&[&str]]) -> Value {
    if paths.iter().any(|path| path.is_empty())
        && JsonSize::of(json.as_bytes()).values <= MAX_VALUES_IN_A_FIELD
    {
        return serde_json::from_str(json).unwrap_or_default();
    }
    let Ok(members) = serde_json::from_str::<HashMap<String, &RawValue>>(json) else {
        return Value::Null;
    };
    let mut kept = json!({});
    for (name, value) in members {
        let inner: Vec<_> = paths
            .iter()
            .filter_map(|path| path.strip_prefix(&[name.as_str()]))
            .collect();
        if !inner.is_empty() {
            kept[&name] = only(value.get(), &inner);
        }
    }
    kept
}
