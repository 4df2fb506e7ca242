//! Reads plain files, and passes over those in a directory that are not meant to be applied as they are.

use std::collections::BTreeSet;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::files::{Loaded, Manifest, STDIN, files};
use super::gap::{Cause, Gap, Subject};
use super::repository::{kustomization_in, read_text, tidy};
use crate::k8s::json::{items, pointer};
use crate::k8s::workload::Workload;
use crate::text::list;

const TEMPLATE_MARKS: [&str; 5] = ["{{", "{%", "<%", "${", "%{"];
/// How far above a patch its kustomization is looked for.
const PATCH_DEPTH: usize = 3;

/// For files that a walk has found. One that is named on the command line must be a manifest.
pub fn add_found_files(loaded: &mut Loaded, files: &[PathBuf], gaps: &mut Vec<Gap>) {
    for file in files {
        let text = read_text(file);
        if text.as_deref().is_ok_and(|text| !may_be_manifest(text)) {
            continue;
        }
        let mut own = Loaded::from_paths(std::slice::from_ref(file));
        let (subject, text) = (
            Subject::file(&file.display().to_string()),
            text.unwrap_or_default(),
        );
        if !own.problems.is_empty() && is_template(&text) {
            gaps.push(
                subject.lacks(Cause::Template.because("it is not YAML until it is rendered")),
            );
            own.problems.clear();
        }
        if own
            .manifests
            .extract_if(.., |manifest| is_encrypted_workload(manifest))
            .count()
            > 0
        {
            gaps.push(subject.lacks(Cause::Plugin.because("SOPS has encrypted it")));
        }
        loaded.manifests.append(&mut own.manifests);
        loaded.problems.append(&mut own.problems);
    }
}

/// The walk enters no hidden directory. Some repositories keep their manifests in one at the top, such as `.k8s`.
pub fn hidden_directories_note(paths: &[PathBuf]) -> Option<String> {
    let holds_workload = |directory: &PathBuf| {
        let all = files(std::slice::from_ref(directory), &mut Vec::new());
        let mut texts = all.iter().filter_map(|file| read_text(file).ok());
        texts.any(|text| may_be_manifest(&text) && text.contains("containers:"))
    };
    let is_hidden = |entry: &DirEntry| {
        let name = entry.file_name();
        name != ".git"
            && name.as_encoded_bytes().starts_with(b".")
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
    };
    let entries = paths
        .iter()
        .flat_map(|path| path.read_dir().into_iter().flatten().flatten());
    let names: BTreeSet<_> = entries
        .filter(is_hidden)
        .map(|entry| tidy(&entry.path()))
        .filter(|directory| !paths.contains(directory) && holds_workload(directory))
        .map(|directory| directory.display().to_string())
        .collect();
    (!names.is_empty()).then(|| {
        format!(
            "Hidden directories are left out. To check the workloads in {}, add that to the paths.",
            list(names)
        )
    })
}

fn may_be_manifest(text: &str) -> bool {
    let has_version = text.contains("apiVersion");
    let has_kind = text.lines().any(|line| line.starts_with("kind:"));
    // A manifest that lacks one of the two is broken, and that is worth saying.
    (has_version && text.contains("kind"))
        || ((has_version || has_kind) && text.contains("containers:"))
}

/// Of a text that is not valid YAML. A script in a manifest may hold a mark too, so the line of an error must have one.
pub fn is_template(text: &str) -> bool {
    let has_mark = |line: &str| TEMPLATE_MARKS.iter().any(|mark| line.contains(mark));
    let lines: Vec<_> = text.lines().collect();
    let has_action_line = lines.iter().any(|line| {
        ["{{", "{%", "<%", "%{"]
            .iter()
            .any(|mark| line.trim_start().starts_with(mark))
    });
    let is_at_mark = |line: usize| {
        lines
            .iter()
            .skip(line.saturating_sub(3))
            .take(4)
            .any(|line| has_mark(line))
    };
    let mut errors = crate::k8s::yaml::documents(text)
        .into_iter()
        .filter_map(Result::err);
    errors.any(|error| has_action_line || is_at_mark(error.line))
}

pub fn is_encrypted_workload(manifest: &Manifest) -> bool {
    let is_evidence = ["Secret", "ConfigMap"].contains(&manifest.kind.as_str());
    !is_evidence && manifest.json.contains("ENC[") && manifest.value()["sops"].is_object()
}

/// Whether it is only a part of a workload, and lies where kustomize's patches do.
pub fn is_patch(manifest: &Manifest) -> bool {
    let Some(parsed) = Workload::parse(&manifest.group, &manifest.kind, &manifest.json, &[]) else {
        return false;
    };
    let file = Path::new(&*manifest.file);
    let is_near_kustomization = || {
        file != Path::new(STDIN)
            && file
                .ancestors()
                .skip(1)
                .take(PATCH_DEPTH)
                .any(|directory| kustomization_in(directory).is_some())
    };
    let is_whole = parsed.is_ok_and(|workload| is_whole(&workload, &manifest.value()));
    // Such a file may be meant for `kubectl patch`.
    let is_bare = !["image", "selector", "scaleTargetRef"]
        .iter()
        .any(|field| manifest.json.contains(&format!("\"{field}\":")));
    let has_directive = manifest.json.contains("\"$patch\":");
    if is_whole {
        has_directive && is_near_kustomization()
    } else {
        has_directive || is_bare || is_near_kustomization()
    }
}

fn is_whole(workload: &Workload, object: &Value) -> bool {
    if workload.is_autoscaler() {
        return object["spec"]["scaleTargetRef"].is_object()
            && object["spec"]["maxReplicas"].is_number();
    }
    let pod = object
        .pointer(&pointer(&workload.pod_field))
        .unwrap_or(&Value::Null);
    let needs_selector = workload.group == "apps";
    !items(&pod["containers"]).is_empty()
        && workload.imageless_container().is_none()
        && (!needs_selector || object["spec"]["selector"].is_object())
}
