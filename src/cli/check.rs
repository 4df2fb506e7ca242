use super::policies::warn_of_gaps;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use super::clients::Clients;
use super::policies::ChosenPolicy;
use super::reporting::Reporting;
use super::shared::{ClusterOptions, PolicyOption, block_on};
use crate::check::{Checker, finish, pull_secrets_among};
use crate::manifests::gather::gather;
use crate::manifests::job::{self, DEFAULT_TIME_LIMIT};

use crate::output::report::Report;
use crate::policy::action::Mode;
use crate::rehearsal::rehearser::Rehearser;
use crate::resolve::resolver::Sources;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    reporting: Reporting,
}

/// What to check, and with which evidence.
#[derive(clap::Args)]
pub struct Input {
    /// Files, directories, charts, overlays, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub policy: PolicyOption,
    /// Also ask the cluster of your kubeconfig about objects that are not in the files
    #[arg(long)]
    pub cluster: bool,
    /// Also read the images, with the Pod's pull secrets or else your Docker credentials
    #[arg(long)]
    pub images: bool,
    #[command(flatten)]
    pub connection: ClusterOptions,
    /// Use this mode, whatever the policy and the namespaces' labels say
    #[arg(long)]
    mode: Option<Mode>,
    /// The namespace of objects that name none [default: the context's with --cluster, else default]
    #[arg(short, long)]
    pub namespace: Option<String>,
    /// A values file for helm; may be repeated
    #[arg(long, value_name = "FILE")]
    values: Vec<PathBuf>,
    /// A value for helm; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The name of the release, for helm
    #[arg(long, value_name = "NAME")]
    release_name: Option<String>,
    /// Leave out this path, in which * and ** may be used; may be repeated
    #[arg(long, value_name = "PATH")]
    exclude: Vec<String>,
    /// Download remote charts, bases and chart dependencies into a cache
    #[arg(long)]
    fetch: bool,
    /// Let a kustomization read any file of its repository, as Flux does
    #[arg(long)]
    no_load_restrictor: bool,
    /// How long helm or kustomize may take for one directory
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIME_LIMIT.as_secs())]
    build_timeout: u64,
    /// The file that findings in standard input are said to be in
    #[arg(long, value_name = "PATH")]
    stdin_filename: Option<String>,
    /// Pass over files that do not mention apiVersion, as a hook that is given every changed file must
    #[arg(long)]
    only_manifests: bool,
}

pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    options
        .reporting
        .run(|| block_on(check(&options.input, None)))
}

/// `rehearser` comes with the number of its slots.
pub async fn check(
    options: &Input,
    rehearser: Option<(&Arc<Rehearser>, usize)>,
) -> anyhow::Result<Report> {
    // A bad policy costs no build.
    let mut of_file = options.policy.load()?;
    let live = if options.cluster {
        Some(options.connection.reach().await?)
    } else {
        None
    };
    let namespace = options
        .namespace
        .as_deref()
        .or(live.as_ref().map(|live| live.0.default_namespace()))
        .unwrap_or("default");

    let building = job::Options {
        namespace,
        release_name: options.release_name.as_deref(),
        values: &options.values,
        set: &options.set,
        time_limit: Duration::from_secs(options.build_timeout),
        fetch: options.fetch,
        no_load_restrictor: options.no_load_restrictor,
        exclude: &options.exclude,
        is_under_policy: options.policy.path.is_some(),
        only_manifests: options.only_manifests,
    };
    let gathered = gather(&options.paths, &building, &of_file.settings.workloads)
        .map_err(anyhow::Error::msg)?;
    let units = gathered.units;
    let mut report = Report {
        errors: gathered.problems,
        notes: gathered.notes,
        excluded: Some(gathered.excluded),
        unused_patches: gathered.unused_patches,
        skips_images: !options.images,
        ..Report::default()
    };
    let all: Vec<_> = units
        .iter()
        .flat_map(|unit| &unit.loaded.manifests)
        .collect();
    // The user is sure to have rights where the files are to go.
    let home = options.namespace.as_deref().or(all
        .iter()
        .find_map(|manifest| manifest.namespace.as_deref()));
    let ChosenPolicy {
        mut policy,
        in_use,
        notes,
        problems,
        gaps,
    } = ChosenPolicy::of(
        &options.policy,
        live.as_ref(),
        home,
        &all,
        Some(Mode::Enforce),
    )
    .await?;
    for policy in [&mut policy, &mut of_file] {
        policy.force_mode(options.mode);
        policy.ignores_mode_labels = options.mode.is_some();
    }
    report.notes.splice(..0, in_use.into_iter().chain(notes));
    report.errors.extend(problems);
    warn_of_gaps(&gaps, &mut report);
    report.policy = policy.origin();

    let checker = Checker {
        default_namespace: namespace,
        policy: &policy,
        floor: options.policy.path.is_some().then_some(&of_file),
        at_once: rehearser.map_or(1, |(_, slots)| slots),
    };
    for unit in units
        .iter()
        .filter(|unit| !unit.loaded.manifests.is_empty())
    {
        let secrets = options
            .images
            .then(|| pull_secrets_among(&unit.loaded.manifests, namespace));
        let clients = Clients::new(&policy, live.clone(), secrets)?;
        let progress = clients.progress(unit.loaded.manifests.len());
        let sources = Sources {
            rehearser: rehearser.map(|(rehearser, _)| rehearser),
            ..clients.sources()
        };
        checker.check(unit, sources, &progress, &mut report).await;
    }
    report.leave_out(gathered.gaps);
    finish(&mut report, options.stdin_filename.as_deref());
    if report.workloads == 0
        && report.errors.is_empty()
        && report.left_out.is_empty()
        && !options.only_manifests
    {
        report
            .notes
            .push("These files hold no workload, so nothing was checked.".to_owned());
    }
    Ok(report)
}
