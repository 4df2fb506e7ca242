//! Workloads whose files a chart or a kustomization seems to own, and that no build has given.
//!
//! Another tool may apply them as they are. So under `--policy`, an added Chart.yaml must not hide them.

use std::collections::HashSet;
use std::path::PathBuf;

use super::files::Manifest;
use super::placeholders::{mark_certain, mark_possible, mark_template};
use super::plain::{add_found_files, is_patch};
use super::repository::{Repository, real};
use super::unit::Unit;
use crate::k8s::kind::CustomWorkload;
use crate::k8s::workload::Workload;

/// `used`: the files that the builds have read.
pub fn unbuilt_workloads(
    repository: &Repository,
    used: &HashSet<PathBuf>,
    units: &[Unit],
    custom: &[CustomWorkload],
) -> Unit {
    let plain: HashSet<_> = repository.plain.iter().collect();
    let mut files = repository.all.clone();
    files.retain(|file| !plain.contains(file) && !used.contains(&real(file)));
    let built: HashSet<_> = units
        .iter()
        .flat_map(|unit| &unit.loaded.manifests)
        .map(|manifest| manifest.json.as_str())
        .collect();
    let is_workload = |manifest: &Manifest| {
        let parsed = Workload::parse(&manifest.group, &manifest.kind, &manifest.json, custom);
        parsed.is_some_and(|parsed| parsed.is_ok()) && !is_patch(manifest)
    };

    let mut unit = Unit::default();
    add_found_files(&mut unit.loaded, &files, &mut Vec::new());
    // Most of these files are templates, which no tool would apply as they are.
    unit.loaded.problems.clear();
    unit.loaded.manifests.retain_mut(|manifest| {
        if built.contains(manifest.json.as_str()) || !is_workload(manifest) {
            return false;
        }
        if mark_template(manifest, custom).is_some() {
            return false;
        }
        mark_certain(manifest, &[], custom);
        mark_possible(manifest, custom);
        true
    });
    unit
}
