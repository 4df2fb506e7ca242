use std::net::IpAddr;
use std::process::ExitCode;

use anyhow::Context;

use super::check::{Input, check};
use super::reporting::Reporting;
use super::shared::block_on;
use crate::cluster::webhooks::server_image;
use crate::rehearsal::rehearser::Rehearser;
use crate::rehearsal::{guards, observer};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    input: Input,
    /// seaworthy's own image, which seals and observes each Pod [default: the installed server's]
    #[arg(long, value_name = "IMAGE")]
    image: Option<String>,
    /// How many workloads to rehearse at once
    #[arg(long, value_name = "COUNT", default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..=64))]
    slots: u16,
    #[command(flatten)]
    reporting: Reporting,
}

pub fn run(mut options: Options) -> anyhow::Result<ExitCode> {
    (options.input.cluster, options.input.images) = (true, true);
    options.reporting.run(|| {
        block_on(async {
            // A bad policy changes nothing in the cluster.
            options.input.policy.load()?;
            let (live, slots) = (
                options.input.connection.reach().await?,
                options.slots.into(),
            );
            let image = guards::ensure(
                &live.0,
                options.image.as_deref(),
                server_image(&live).await,
                slots,
            )
            .await?;
            let rehearser = Rehearser::new(live.0, image, slots, slots);
            let report = check(&options.input, Some((&rehearser, slots))).await;
            rehearser.clean_up().await;
            report
        })
    })
}

#[cfg(target_os = "linux")]
pub fn seal() -> anyhow::Result<ExitCode> {
    // Run by mistake with an administrator's rights, it would cut a machine off.
    anyhow::ensure!(
        std::env::var_os("KUBERNETES_SERVICE_HOST").is_some(),
        "this is only for the Pod of a rehearsal"
    );
    block_on(async { Ok(crate::rehearsal::seal::seal().await?) }).map(|()| ExitCode::SUCCESS)
}

#[derive(clap::Args)]
pub struct ObserverOptions {
    /// As JSON
    probes: String,
    #[arg(long, env = "POD_IP")]
    pod_ip: IpAddr,
}

pub fn observe(options: ObserverOptions) -> anyhow::Result<ExitCode> {
    let probes = serde_json::from_str(&options.probes).context("cannot read the probes")?;
    block_on(async {
        let mut stop = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
        tokio::select! {
            ended = observer::observe(options.pod_ip, probes) => ended?,
            _ = stop.recv() => {}
        }
        Ok(ExitCode::SUCCESS)
    })
}

/// For `doctor`: succeeds if the Pod can reach the API server.
pub fn dial() -> anyhow::Result<ExitCode> {
    let address = (
        std::env::var("KUBERNETES_SERVICE_HOST")?.parse::<IpAddr>()?,
        std::env::var("KUBERNETES_SERVICE_PORT")?.parse()?,
    );
    std::net::TcpStream::connect_timeout(&address.into(), std::time::Duration::from_millis(500))?;
    Ok(ExitCode::SUCCESS)
}
