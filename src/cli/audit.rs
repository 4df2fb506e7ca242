use super::policies::warn_of_gaps;
use crate::cluster::questions::{HISTORY, ask};
use crate::history::store::StoreError;
use anyhow::anyhow;
use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};

use super::clients::Clients;
use super::policies::ChosenPolicy;
use super::reporting::Reporting;
use super::shared::{ClusterOptions, PolicyOption, block_on};
use super::writing::print;
use crate::audit::scan::scan;
use crate::audit::target::Target;
use crate::cluster::api_server::ApiServer;
use crate::cluster::webhooks::server_namespaces;
use crate::history::record::KEPT_DAYS;
use crate::history::store;
use crate::history::summary::Summary;
use crate::k8s::kind::Kind;
use crate::output::report::Report;
use crate::output::{self, Format};
use crate::policy::action::Mode;

#[derive(clap::Args)]
pub struct Options {
    /// One workload, such as deploy/web, or one of its pods
    #[arg(value_name = "KIND/NAME", conflicts_with_all = ["all_namespaces", "history"])]
    target: Option<Target>,
    /// The namespace to scan [default: the context's]
    #[arg(short, long)]
    namespace: Option<String>,
    /// Scan every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// Show what became of the applies that the server has reviewed, in every namespace unless one is given
    #[arg(long, conflicts_with_all = ["baseline", "write_baseline", "path"])]
    history: bool,
    /// How many days --history covers
    #[arg(long, default_value_t = 14, requires = "history", value_parser = clap::value_parser!(i64).range(1..=KEPT_DAYS))]
    days: i64,
    /// Show the last lines of failing containers' logs, which may hold secrets [default: only for one workload, as text]
    #[arg(long, conflicts_with = "history")]
    logs: bool,
    /// Contact no registry
    #[arg(long)]
    no_images: bool,
    #[command(flatten)]
    cluster: ClusterOptions,
    #[command(flatten)]
    policy: PolicyOption,
    #[command(flatten)]
    reporting: Reporting,
}

pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    match options.history {
        true => block_on(history(&options)),
        false => options.reporting.run(|| block_on(audit(&options))),
    }
}

async fn history(options: &Options) -> anyhow::Result<ExitCode> {
    let format = options.reporting.output;
    ensure!(
        matches!(format, Format::Text | Format::Json | Format::Html),
        "--history is shown as text, json or html"
    );
    let live = options.cluster.reach().await?;
    let record = match (
        store::find(
            &live.0,
            &server_namespaces(&live).await,
            options.namespace.as_deref(),
        )
        .await,
        &options.namespace,
    ) {
        (Err(StoreError::Api(error)), Some(namespace)) => {
            match ask(&live.0, namespace, HISTORY).await {
                Some(answer) => answer.map_err(|why| anyhow!(why)),
                None => Err(error.into()),
            }
        }
        (Err(error @ StoreError::Api(_)), None) => Err(anyhow!(
            "{error}. With --namespace, a team may read its own"
        )),
        (found, _) => found.map_err(Into::into),
    };
    let record = record.context("cannot read the history")?;
    let summary = Summary::of(
        record,
        options.cluster.name(),
        options.namespace.as_deref(),
        options.days,
        jiff::Timestamp::now(),
    );
    print(|out| match format {
        Format::Json => writeln!(out, "{}", serde_json::to_string_pretty(&summary)?),
        Format::Html => output::history::html(&summary, out),
        _ => output::history::text(&summary, out),
    })?;
    Ok(ExitCode::SUCCESS)
}

async fn audit(options: &Options) -> anyhow::Result<Report> {
    // A bad file costs no connection.
    options.policy.load()?;
    let live = options.cluster.reach().await?;
    let ChosenPolicy {
        policy,
        in_use,
        notes,
        gaps,
        ..
    } = ChosenPolicy::of(
        &options.policy,
        Some(&live),
        options.namespace.as_deref(),
        &[],
        Some(Mode::Enforce),
    )
    .await?;
    let namespace = if options.all_namespaces {
        ""
    } else {
        options
            .namespace
            .as_deref()
            .unwrap_or(live.0.default_namespace())
    };
    if !namespace.is_empty()
        && live
            .get(Kind::Namespace.resource(), "", namespace)
            .await
            .is_absent()
    {
        bail!("there is no namespace {namespace:?}");
    }
    let is_for_own_eyes =
        options.target.is_some() && matches!(options.reporting.output, Format::Text);
    let clients = Clients::new(
        &policy,
        Some(live.clone()),
        (!options.no_images).then(Default::default),
    )?;
    let mut report = scan(
        &live,
        clients.sources(),
        namespace,
        options.target.as_ref(),
        options.logs || is_for_own_eyes,
        &policy,
        &clients.progress(0),
    )
    .await?;
    report.notes.splice(..0, in_use.into_iter().chain(notes));
    report.policy = policy.origin();
    warn_of_gaps(&gaps, &mut report);
    Ok(report)
}
