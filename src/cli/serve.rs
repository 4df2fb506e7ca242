use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, anyhow};
use axum::http::Uri;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};

use super::{PolicyOption, block_on, log};
use crate::cluster::{connect, describe};
use crate::policy::Mode;
use crate::registry::Registries;
use crate::registry::keychain::Keychain;
use crate::webhook::certificate::Bundle;
use crate::webhook::configuration::{Canary, Registration, send_canary};
use crate::webhook::reload::Reloader;
use crate::webhook::{self, ClusterAccess, Server};

const API_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
pub struct Options {
    /// The address to serve on
    #[arg(long, value_name = "ADDR", default_value = "0.0.0.0:8443", value_parser = socket_address)]
    listen: SocketAddr,
    #[command(flatten)]
    policy: PolicyOption,
    /// Overrides the policy's mode. A namespace's label seaworthy.dev/mode overrides both
    #[arg(long)]
    mode: Option<Mode>,
    /// A folder with tls.crt, tls.key and, optionally, ca.crt [default: make a certificate]
    #[arg(long, value_name = "DIR")]
    cert_dir: Option<PathBuf>,
    /// Create both webhook configurations for this https URL, and remove them on exit
    #[arg(long, value_name = "URL", value_parser = https_url)]
    register: Option<Uri>,
    /// Our own namespace, which the webhooks leave out
    #[arg(long, env = "POD_NAMESPACE", default_value = "seaworthy-system")]
    namespace: String,
    /// Read no evidence from the cluster
    #[arg(long)]
    no_cluster: bool,
    /// Do not try to read Secrets, which then count as unknown
    #[arg(long)]
    no_secrets: bool,
    /// Read no evidence from registries
    #[arg(long)]
    no_images: bool,
    /// After SIGTERM, keep serving for this long, while the Service stops sending us requests
    #[arg(long, value_name = "SECONDS", default_value_t = 0)]
    drain: u64,
}

fn socket_address(text: &str) -> Result<SocketAddr, String> {
    let full = if text.starts_with(':') { format!("0.0.0.0{text}") } else { text.to_owned() };
    let mut found = std::net::ToSocketAddrs::to_socket_addrs(&full).into_iter().flatten();
    found.next().ok_or_else(|| "write it as HOST:PORT, such as 127.0.0.1:8443".to_owned())
}

fn https_url(text: &str) -> Result<Uri, String> {
    let url = text.parse::<Uri>().ok().filter(|url| url.scheme_str() == Some("https") && url.query().is_none());
    url.ok_or_else(|| "the API server calls only https URLs, such as https://127.0.0.1:8443".to_owned())
}

pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    log::start();
    block_on(serve(options)).map(|()| ExitCode::SUCCESS)
}

async fn serve(options: Options) -> anyhow::Result<()> {
    let mut policy = options.policy.load()?;
    policy.mode = options.mode.unwrap_or(policy.mode);
    let bundle = match &options.cert_dir {
        Some(folder) => Bundle::read(folder)?,
        None => Bundle::generate(&own_names(&options), 3650)?,
    };
    let stop_signal = stop_signal()?;
    let listener =
        TcpListener::bind(options.listen).await.with_context(|| format!("cannot listen on {}", options.listen))?;
    let client = cluster_client(&options).await?;
    let cluster =
        client.clone().filter(|_| !options.no_cluster).map(|client| ClusterAccess::start(client, !options.no_secrets));
    let keychain = Keychain { live: cluster.as_ref().map(|cluster| cluster.live.clone()), ..Keychain::default() };
    let registries = (!options.no_images).then(|| Registries::new(&policy.settings, keychain, None)).transpose()?;
    let server = Arc::new(Server {
        policy: Arc::new(policy).into(),
        cluster,
        registries,
        metrics: Default::default(),
        is_ready: false.into(),
    });
    let registration = options.register.as_ref().zip(client).map(|(url, client)| Registration {
        client,
        url: url.to_string(),
        own_namespace: options.namespace.clone(),
    });
    let mut reloader =
        Reloader::new(server.clone(), bundle, options.cert_dir.clone(), options.policy.path.clone(), options.mode)?;
    tracing::info!(address = listener.local_addr()?.to_string(), mode = server.policy.load().mode.name(), "listening");

    let (acceptor, mut outcome) = (reloader.serving.acceptor(), Ok(()));
    let life = async {
        let work = async {
            if let Some(registration) = &registration {
                register(registration, &server, &reloader.bundle.ca).await?;
            }
            while server.cluster.as_ref().is_some_and(|cluster| !cluster.index.has_synced()) {
                sleep(Duration::from_millis(20)).await;
            }
            server.is_ready.store(true, Ordering::Relaxed);
            tracing::info!("ready");
            reloader.run(registration.as_ref()).await
        };
        outcome = tokio::select! {
            failure = work => failure,
            () = stop_signal => Ok(()),
        };
        server.is_ready.store(false, Ordering::Relaxed);
        tracing::info!("stopping");
        if let Some(registration) = &registration {
            let removed = bounded(registration.remove()).await.context("cannot remove the webhook configurations");
            outcome = std::mem::replace(&mut outcome, Ok(())).and(removed);
        }
        sleep(Duration::from_secs(options.drain)).await;
    };
    webhook::serve(server.clone(), listener, acceptor, life).await;
    outcome
}

fn own_names(options: &Options) -> Vec<String> {
    let registered = options.register.as_ref().and_then(Uri::host).map(|host| host.trim_matches(['[', ']']).to_owned());
    let listening = Some(options.listen.ip()).filter(|ip| !ip.is_unspecified()).map(|ip| ip.to_string());
    ["localhost", "127.0.0.1", "::1"].map(str::to_owned).into_iter().chain(registered).chain(listening).collect()
}

async fn cluster_client(options: &Options) -> anyhow::Result<Option<kube::Client>> {
    if options.no_cluster && options.register.is_none() {
        return Ok(None);
    }
    match connect(None).await {
        Err(error) if options.register.is_none() => {
            tracing::warn!(error = error.to_string(), "going on without cluster evidence");
            Ok(None)
        }
        connected => Ok(Some(connected?)),
    }
}

/// Installs the handlers at once, so that no signal finds us registered and unprepared.
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let [terminate, interrupt, hangup] =
        [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()].map(signal);
    let (mut terminate, mut interrupt, mut hangup) = (terminate?, interrupt?, hangup?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

async fn bounded(call: impl Future<Output = Result<(), kube::Error>>) -> anyhow::Result<()> {
    timeout(API_TIMEOUT, call)
        .await
        .map_err(|_| anyhow!("the API server did not answer"))?
        .map_err(|error| anyhow!(describe(&error)))
}

async fn register(registration: &Registration, server: &Server, ca: &str) -> anyhow::Result<()> {
    bounded(registration.apply(ca, &server.policy.load_full().settings.workloads))
        .await
        .context("cannot register the webhooks")?;
    // The API server takes up a new configuration a moment after it has stored it.
    let is_reached = timeout(Duration::from_secs(5), async {
        while matches!(send_canary(&registration.client, "default").await, Canary::Unanswered | Canary::OnlyValidated) {
            sleep(Duration::from_millis(50)).await;
        }
    });
    if is_reached.await.is_err() {
        tracing::warn!(url = registration.url, "registered, but the API server does not reach us at this URL");
    }
    Ok(())
}
