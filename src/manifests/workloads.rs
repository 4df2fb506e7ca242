//! Reads a manifest as a workload, and says why if it looks like one but cannot be checked.

use std::collections::HashMap;

use super::files::{Manifest, Problem};
use crate::k8s::kind::CustomWorkload;
use crate::k8s::metadata::{Metadata, Owner};
use crate::k8s::workload::{BUILT_IN, Workload};
use crate::text::{UnknownName, distance};

/// `None`, with an error or a note where one is due, if it is no workload to check.
pub fn read_workload(
    manifest: &Manifest,
    custom: &[CustomWorkload],
    may_be_patch: bool,
    errors: &mut Vec<Problem>,
    notes: &mut Vec<String>,
) -> Option<Workload> {
    let is_misspelt = |(group, kind, _): &(&str, &str, &str)| {
        *group == manifest.group
            && *kind != manifest.kind
            && kind.len().abs_diff(manifest.kind.len()) <= 1
            && distance(&kind.to_lowercase(), &manifest.kind.to_lowercase()) <= 1
    };
    if let Some((_, kind, _)) = BUILT_IN.into_iter().find(is_misspelt) {
        let line = Some(manifest.position().line_of("kind"));
        errors.push(Problem {
            file: manifest.file.to_string(),
            line,
            message: UnknownName::new("kind", &manifest.kind, &[kind]).to_string(),
        });
    }
    // Only a group with a dot in its name can be a custom one. With a wrong group, it still gets the other rules.
    let meant = BUILT_IN
        .into_iter()
        .find(|(_, kind, _)| *kind == manifest.kind && !manifest.group.contains('.'));
    let group = meant.map_or(manifest.group.as_str(), |(group, ..)| group);
    let workload = match Workload::parse(group, &manifest.kind, &manifest.json, custom)? {
        Ok(workload) => workload,
        Err(error) => {
            let hint = if error.reason.ends_with("expected a string") {
                "; put it in quotes"
            } else {
                ""
            };
            let message = format!("{} {:?}: {error}{hint}", manifest.kind, manifest.name);
            errors.push(Problem {
                file: manifest.file.to_string(),
                line: Some(manifest.position().line_of(&error.field)),
                message,
            });
            return None;
        }
    };
    // A kustomize patch gives a part of a Pod spec, and what it leaves out is not absent.
    if let Some(container) = workload
        .imageless_container()
        .filter(|_| may_be_patch || meant.is_none())
    {
        notes.push(format!(
            "{}: not checked: container {:?} has no image, so this is taken for a patch.",
            manifest.label(),
            container
        ));
        return None;
    }
    let has_template =
        !workload.is_outline && !workload.is_autoscaler() && !workload.pod_field.is_empty();
    if has_template
        && workload.pod_spec().containers.is_empty()
        && (may_be_patch || meant.is_none())
    {
        let (label, field) = (manifest.label(), &workload.pod_field);
        notes.push(format!(
            "{label}: only its count is checked, since it has no {field}.containers."
        ));
    }
    Some(workload)
}

/// Whether an object's owner reference counts: its owner is among the files, or it is the export of a live object.
pub fn is_really_owned(
    workload: &Workload,
    manifest: &Manifest,
    by_name: &HashMap<&str, Vec<&Manifest>>,
) -> bool {
    let Metadata {
        uid,
        resource_version,
        ..
    } = &workload.metadata;
    let is_written = |owner: &Owner| {
        let is_it = |other: &Manifest| {
            (&*other.group, &other.kind, &other.name) == (owner.group(), &owner.kind, &owner.name)
        };
        by_name
            .get(owner.name.as_str())
            .into_iter()
            .flatten()
            .any(|other| {
                is_it(other) && (other.namespace == manifest.namespace || other.namespace.is_none())
            })
    };
    (!uid.is_empty() && !resource_version.is_empty())
        || workload.metadata.owner().is_some_and(is_written)
}
