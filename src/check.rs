//! Checks the objects of one set of files, for the `check` command.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use indicatif::ProgressBar;

use crate::engine::request::{Author, Purpose, Request};
use crate::k8s::keyring::Credentials;
use crate::manifests::build::Unit;
use crate::manifests::facts::FileFacts;
use crate::manifests::files::{Manifest, STDIN, by_name, name_of};
use crate::manifests::origins::{Origin, Origins};
use crate::manifests::workloads::{is_really_owned, read_workload};
use crate::output::report::{Report, Row};
use crate::policy::Policy;
use crate::resolve::resolver::{Resolver, Sources};
use crate::text::printable;

/// By namespace and name.
pub fn pull_secrets_among(manifests: &[Manifest], default_namespace: &str) -> HashMap<(String, String), Credentials> {
    let secrets = manifests.iter().filter(|manifest| manifest.group.is_empty() && manifest.kind == "Secret");
    let key =
        |secret: &Manifest| (secret.namespace.as_deref().unwrap_or(default_namespace).to_owned(), secret.name.clone());
    secrets.map(|secret| (key(secret), Credentials::of_secret(&secret.json))).collect()
}

pub async fn check_unit(
    unit: &Unit,
    default_namespace: &str,
    policy: &Policy,
    sources: Sources<'_>,
    progress: &ProgressBar,
    report: &mut Report,
) {
    let (manifests, custom) = (&unit.loaded.manifests, &policy.settings.workloads);
    let (files, origins) = (FileFacts::of(manifests, default_namespace, custom), Origins::of(unit.built.as_ref()));
    let unresolved: HashSet<_> = manifests.iter().flat_map(|manifest| manifest.unresolved.clone()).collect();
    let unresolved: Arc<[String]> = unresolved.into_iter().collect();
    let by_name = by_name(manifests);
    let mut resolver = Resolver::new(policy, Sources { files: Some(&files), ..sources });
    for manifest in progress.wrap_iter(manifests.iter()) {
        let errors_before = report.errors.len();
        let workload = read_workload(manifest, custom, &mut report.errors, &mut report.notes);
        // A line of a tool's output is no line of any file.
        report.errors[errors_before..]
            .iter_mut()
            .filter(|_| unit.built.is_some())
            .for_each(|problem| problem.line = None);
        let Some(workload) = workload else { continue };
        let namespace = manifest.namespace.as_deref().unwrap_or(default_namespace);
        let mut request = Request {
            unresolved: unresolved.clone(),
            ..Request::new(Purpose::Check, workload, namespace, &policy.settings)
        };
        if request.author != Author::Person && !is_really_owned(&request.workload, manifest, &by_name) {
            request.author = Author::Person;
        }
        let resolved = resolver.resolve(&request).await;
        report.note_once(resolved.image_notes().collect());
        report.workloads += 1;
        report.add(&request, &resolved.verdict, |mut row| {
            let Origin { file, line, excerpt } = origins.find(manifest, &row.field);
            let source = unit.built.as_ref().map(|_| manifest.file.to_string());
            row.details.extend(source.iter().map(|source| format!("As built from {}.", printable(source))));
            Row { file: Some(file), line, excerpt, source, ..row }
        });
    }
    report.note_once(Vec::from_iter(resolver.cluster_gaps()));
}

/// A fault in a base is told once, however many overlays share it.
pub fn finish(report: &mut Report, stdin_name: Option<&str>) {
    let (mut seen, stdin) = (HashSet::new(), name_of(Path::new(STDIN)));
    report
        .findings
        .retain(|row| row.source.is_none() || seen.insert((row.identity(), row.action, row.file.clone(), row.line)));
    let of_rows = report.findings.iter_mut().chain(&mut report.waived).filter_map(|row| row.file.as_mut());
    for file in of_rows.chain(report.errors.iter_mut().map(|problem| &mut problem.file)).filter(|file| **file == stdin)
    {
        stdin_name.unwrap_or(&stdin).clone_into(file);
    }
}
