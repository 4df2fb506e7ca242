use std::path::PathBuf;
use std::process::ExitCode;

use super::reporting::Reporting;
use super::sources::Sources;
use super::{ClusterOptions, PolicyOption, block_on};
use crate::engine::patch::mend;
use crate::engine::{Evidence, Pass, Request, User};
use crate::inquiry::Outcome;
use crate::manifests::facts::FileFacts;
use crate::manifests::{Loaded, Manifest, Problem};
use crate::model::keyring::Logins;
use crate::model::text::{distance, unknown};
use crate::model::workload::{BUILT_IN, Workload};
use crate::output::{Report, Row};
use crate::policy::{Mode, Policy};

#[derive(clap::Args)]
pub struct Options {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    policy: PolicyOption,
    /// Also ask the cluster of your kubeconfig about objects that are not in the files
    #[arg(long)]
    cluster: bool,
    /// Also read the images, with the Pod's pull secrets or else your Docker logins
    #[arg(long)]
    images: bool,
    #[command(flatten)]
    connection: ClusterOptions,
    /// Judge in this mode, whatever the policy's
    #[arg(long)]
    mode: Option<Mode>,
    /// The namespace of objects that name none [default: the context's with --cluster, else default]
    #[arg(short, long)]
    namespace: Option<String>,
    #[command(flatten)]
    reporting: Reporting,
}

pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    options.reporting.run(|| block_on(check(&options)))
}

async fn check(options: &Options) -> anyhow::Result<Report> {
    let mut policy = options.policy.load()?;
    policy.mode = options.mode.unwrap_or(policy.mode);
    let live = if options.cluster { Some(options.connection.reach().await?) } else { None };
    let namespace =
        options.namespace.as_deref().or(live.as_ref().map(|live| live.0.default_namespace())).unwrap_or("default");
    let Loaded { manifests, problems } = Loaded::from_paths(&options.paths);
    let files = FileFacts::of(&manifests, namespace, &policy.settings.workloads);
    let secrets =
        manifests.iter().filter(|manifest| options.images && manifest.group.is_empty() && manifest.kind == "Secret");
    let logins = secrets.map(|secret| {
        (
            (secret.namespace.as_deref().unwrap_or(namespace).to_owned(), secret.name.clone()),
            Logins::of_secret(&secret.json),
        )
    });
    let sources = Sources::new(&policy, live.clone(), options.images.then(|| logins.collect()))?;
    let (mut inquiry, progress) = (sources.inquiry(&policy), sources.progress(manifests.len()));
    let mut report = Report { errors: problems, ..Report::default() };
    for manifest in progress.wrap_iter(manifests.iter()) {
        let Some(request) = read_request(manifest, namespace, &policy, &mut report) else { continue };
        let judge = |evidence: Evidence| {
            mend(
                &policy,
                &request,
                || serde_json::from_str(&manifest.json).ok(),
                Evidence { facts: &files.over(evidence.facts), ..evidence },
                Pass::All,
            )
        };
        let Outcome { mended, image_gaps, .. } = inquiry.settle(judge).await;
        report.note_once(image_gaps);
        report.workloads += 1;
        report.add(&request.workload, &request.namespace, &mended, mended.verdict.mode, |row| Row {
            file: Some(manifest.file.to_string()),
            line: Some(manifest.position().line_of(&row.field)),
            ..row
        });
    }
    report.notes.extend(inquiry.cluster_gaps());
    Ok(report)
}

/// `None`, with a word in the report where one is due, if it is no workload to judge.
fn read_request(manifest: &Manifest, default_namespace: &str, policy: &Policy, report: &mut Report) -> Option<Request> {
    let is_misspelt = |(group, kind, _): &(&str, &str, &str)| {
        *group == manifest.group
            && *kind != manifest.kind
            && kind.len().abs_diff(manifest.kind.len()) <= 1
            && distance(&kind.to_lowercase(), &manifest.kind.to_lowercase()) <= 1
    };
    if let Some((_, kind, _)) = BUILT_IN.into_iter().find(is_misspelt) {
        let line = Some(manifest.position().line_of("kind"));
        report.errors.push(Problem {
            file: manifest.file.to_string(),
            line,
            message: unknown("kind", &manifest.kind, &[kind]),
        });
    }
    // Only a group with a dot in its name can be a custom one.
    let is_misplaced = |(group, kind, _): &(&str, &str, &str)| {
        *kind == manifest.kind && *group != manifest.group && !manifest.group.contains('.')
    };
    if let Some((group, ..)) = BUILT_IN.into_iter().find(is_misplaced) {
        let version = format!("{group}/v{}", if group == "autoscaling" { 2 } else { 1 });
        let (label, version) = (manifest.label(), version.trim_start_matches('/'));
        report.notes.push(format!("{label}: not checked: the API server knows this kind as apiVersion: {version}."));
    }
    let workload = match Workload::parse(&manifest.group, &manifest.kind, &manifest.json, &policy.settings)? {
        Ok(workload) => workload,
        Err(error) => {
            let hint = if error.reason.ends_with("expected a string") { "; put it in quotes" } else { "" };
            let message = format!("{} {:?}: {error}{hint}", manifest.kind, manifest.name);
            report.errors.push(Problem {
                file: manifest.file.to_string(),
                line: Some(manifest.position().line_of(&error.field)),
                message,
            });
            return None;
        }
    };
    // A kustomize patch gives a part of a Pod spec, and what it leaves out is not absent.
    if let Some(container) = workload.imageless_container() {
        report.notes.push(format!(
            "{}: not checked: container {:?} has no image, so this is a patch or the API server refuses it.",
            manifest.label(),
            container
        ));
        return None;
    }
    if workload.pod_spec().containers.is_empty() && !workload.is_autoscaler() && !workload.pod_field.is_empty() {
        let (label, field) = (manifest.label(), &workload.pod_field);
        report.notes.push(format!("{label}: only its count is checked, since it has no {field}.containers."));
    }
    let namespace = manifest.namespace.as_deref().unwrap_or(default_namespace).to_owned();
    Some(Request::new(workload, namespace, User::default(), &policy.settings))
}
