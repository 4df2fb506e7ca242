use crate::cluster::definitions::installed_definitions;
use std::process::ExitCode;

use anyhow::bail;

use super::clients::Clients;
use super::reporting::Reporting;
use super::shared::{ClusterOptions, PolicyOption, block_on};
use crate::audit::scan::scan;
use crate::cluster::api_server::ApiServer;
use crate::k8s::kind::Kind;
use crate::output::report::Report;

#[derive(clap::Args)]
pub struct Options {
    /// The namespace to scan [default: the context's]
    #[arg(short, long)]
    namespace: Option<String>,
    /// Scan every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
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
    options.reporting.run(|| block_on(audit(&options)))
}

async fn audit(options: &Options) -> anyhow::Result<Report> {
    let (mut policy, live) = (options.policy.load()?, options.cluster.reach().await?);
    policy.discover(installed_definitions(&live).await);
    let namespace =
        if options.all_namespaces { "" } else { options.namespace.as_deref().unwrap_or(live.0.default_namespace()) };
    if !namespace.is_empty() && live.get(Kind::Namespace.resource(), "", namespace).await.is_absent() {
        bail!("there is no namespace {namespace:?}");
    }
    let clients = Clients::new(&policy, Some(live.clone()), (!options.no_images).then(Default::default))?;
    Ok(scan(&live, clients.sources(), namespace, &policy, &clients.progress(0)).await?)
}
