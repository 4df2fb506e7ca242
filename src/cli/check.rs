use crate::cluster::definitions::installed_definitions;
use std::cell::LazyCell;
use std::path::PathBuf;
use std::process::ExitCode;

use super::clients::Clients;
use super::reporting::Reporting;
use super::shared::{ClusterOptions, PolicyOption, block_on};
use crate::engine::request::{Author, Purpose, Request};
use crate::k8s::keyring::Credentials;
use crate::manifests::facts::{FileFacts, definitions_among};
use crate::manifests::files::Loaded;
use crate::manifests::workloads::{is_really_owned, read_workload};
use crate::output::report::{Report, Row};
use crate::policy::action::Mode;
use crate::resolve::resolver::{Resolver, Sources};

#[derive(clap::Args)]
pub struct Options {
    /// Files, directories, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    policy: PolicyOption,
    /// Also ask the cluster of your kubeconfig about objects that are not in the files
    #[arg(long)]
    cluster: bool,
    /// Also read the images, with the Pod's pull secrets or else your Docker credentials
    #[arg(long)]
    images: bool,
    #[command(flatten)]
    connection: ClusterOptions,
    /// Use this mode, whatever the policy's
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
    let Loaded { manifests, problems, .. } = Loaded::from_paths(&options.paths);
    let mut definitions = definitions_among(&manifests);
    if let Some(live) = &live {
        definitions.extend(installed_definitions(live).await);
    }
    policy.discover(definitions);
    let files = FileFacts::of(&manifests, namespace, &policy.settings.workloads);
    let secrets =
        manifests.iter().filter(|manifest| options.images && manifest.group.is_empty() && manifest.kind == "Secret");
    let credentials = secrets.map(|secret| {
        (
            (secret.namespace.as_deref().unwrap_or(namespace).to_owned(), secret.name.clone()),
            Credentials::of_secret(&secret.json),
        )
    });
    let clients = Clients::new(&policy, live.clone(), options.images.then(|| credentials.collect()))?;
    let mut resolver = Resolver::new(&policy, Sources { files: Some(&files), ..clients.sources() });
    let mut report = Report { errors: problems, ..Report::default() };
    for manifest in clients.progress(manifests.len()).wrap_iter(manifests.iter()) {
        let Some(workload) = read_workload(manifest, &policy.settings.workloads, &mut report.errors, &mut report.notes)
        else {
            continue;
        };
        let mut request = Request::new(
            Purpose::Check,
            workload,
            manifest.namespace.as_deref().unwrap_or(namespace),
            &policy.settings,
        );
        if !is_really_owned(&request.workload, manifest, &manifests) {
            request.author = Author::Person;
        }
        let resolved = resolver.resolve(&request).await;
        let verdict = &resolved.verdict;
        report.note_once(resolved.image_notes().collect());
        report.workloads += 1;
        let position = LazyCell::new(|| manifest.position());
        report.add(&request, verdict, |row| {
            let nearest = position.nearest(&row.field);
            Row {
                file: Some(manifest.file.to_string()),
                line: Some(nearest.line),
                excerpt: manifest.excerpt(&position, nearest),
                ..row
            }
        });
    }
    report.notes.extend(resolver.cluster_gaps());
    Ok(report)
}
