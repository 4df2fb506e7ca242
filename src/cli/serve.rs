use crate::history::keeper::Keeper;
use crate::history::store::Store;
use crate::k8s::quantity::Quantity;
use crate::registry::disk::DiskCache;
use crate::resolve::warming;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, anyhow};
use axum::http::Uri;
use futures::future::OptionFuture;
use kube::Client;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};

use super::log;
use super::shared::{PolicyOption, block_on};
use crate::audit::background;
use crate::audit::lease::Election;
use crate::certs::certificate::Bundle;
use crate::certs::keeper::CertificateKeeper;
use crate::certs::trust::{SecretName, Trust};
use crate::cluster::canary::{Canary, send_canary};
use crate::cluster::client::connect;
use crate::cluster::client::describe;
use crate::cluster::connection::Connection;
use crate::evidence::facts::Facts;
use crate::k8s::kind::Kind;
use crate::policy::Policy;
use crate::policy::action::Mode;
use crate::registry::keychain::Keychain;
use crate::registry::registries::Registries;
use crate::storm::breaker::Breaker;
use crate::webhook::extension::Extension;
use crate::webhook::listener;
use crate::webhook::live_policy::LivePolicy;
use crate::webhook::registration::Registration;
use crate::webhook::server::Server;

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
    /// A directory with tls.crt, tls.key and, optionally, ca.crt [default: make a certificate]
    #[arg(long, value_name = "DIR")]
    cert_dir: Option<PathBuf>,
    /// Share a CA and certificate with the other replicas in this Secret, and renew them
    #[arg(long, value_name = "NAME", conflicts_with_all = ["cert_dir", "register"])]
    cert_secret: Option<String>,
    /// The Service that the certificate in --cert-secret is for
    #[arg(long, value_name = "NAME", default_value = "seaworthy")]
    service: String,
    /// Keep the caBundle right in the two webhook configurations of this name
    #[arg(long, value_name = "NAME", conflicts_with = "register")]
    configuration: Option<String>,
    /// Keep the rules of the webhook configurations NAME-discovered, for the kinds that those named NAME lack
    #[arg(long, value_name = "NAME", conflicts_with = "register")]
    extend: Option<String>,
    /// Keep the record of outcomes in this ConfigMap of our namespace [default with --register: seaworthy-history]
    #[arg(long, value_name = "NAME", conflicts_with = "no_cluster")]
    history: Option<String>,
    /// Run no background audit
    #[arg(long, conflicts_with = "audit_lease")]
    no_audit: bool,
    /// Run the background audit while holding this Lease [default: run it once a Report CRD is installed]
    #[arg(long, value_name = "NAME", conflicts_with = "no_cluster")]
    audit_lease: Option<String>,
    /// A namespace for the background audit and the warming of images to leave out; may be repeated
    #[arg(long, value_name = "NAMESPACE")]
    audit_exclude: Vec<String>,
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
    /// A directory for the indexes of image layers, which a restart then finds again [default: a temporary one]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// The size of the volume that --cache-dir is on. A tenth of it stays free
    #[arg(long, value_name = "QUANTITY", default_value = "1Gi", value_parser = bytes)]
    cache_dir_size: u64,
    /// After SIGTERM, keep serving for this long, while the Service stops sending us requests
    #[arg(long, value_name = "SECONDS", default_value_t = 0)]
    drain: u64,
}

fn socket_address(text: &str) -> Result<SocketAddr, String> {
    let full = if text.starts_with(':') { format!("[::]{text}") } else { text.to_owned() };
    let mut found = std::net::ToSocketAddrs::to_socket_addrs(&full).into_iter().flatten();
    found.next().ok_or_else(|| "write it as HOST:PORT, such as 127.0.0.1:8443".to_owned())
}

fn bytes(text: &str) -> Result<u64, &'static str> {
    Quantity::parse(text).and_then(|size| size.units().try_into().ok()).ok_or("write it as a size, such as 1Gi")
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
    let stop_signal = stop_signal()?;
    let listener = listen(options.listen).await?;
    let client = cluster_client(&options).await?;
    let temporary = options.cache_dir.is_none().then(tempfile::tempdir).and_then(Result::ok);
    let cache_dir = options.cache_dir.as_deref().or(temporary.as_ref().map(tempfile::TempDir::path));
    let server = Arc::new(build_server(&options, policy, client.clone(), cache_dir)?);
    let registration = options.register.as_ref().zip(client.clone());
    let registration = registration.map(|(url, client)| Registration {
        client,
        url: url.to_string(),
        own_namespace: options.namespace.clone(),
    });
    tracing::info!(address = listener.local_addr()?.to_string(), mode = server.policy.load().mode.name(), "listening");

    let (mut outcome, mut election) = (Ok(()), None);
    let life = async {
        outcome = tokio::select! {
            ended = work(&options, &server, client, registration.as_ref(), &mut election) => ended,
            () = stop_signal => Ok(()),
        };
        server.is_ready.store(false, Ordering::Relaxed);
        tracing::info!("stopping");
        if let Some(registration) = &registration {
            let removed = bounded(registration.remove()).await.context("cannot remove the webhook configurations");
            outcome = std::mem::replace(&mut outcome, Ok(())).and(removed);
        }
        // If this fails, the Lease runs out by itself.
        let resigning =
            OptionFuture::from(election.as_ref().map(|election| timeout(Duration::from_secs(2), election.resign())));
        tokio::join!(resigning, sleep(Duration::from_secs(options.drain)));
    };
    listener::serve(server.clone(), listener, life).await;
    // The last applies' notes. Another replica may be writing its own just now.
    if let Some(mut keeper) = history_keeper(&options, &server).filter(|_| server.history.has_notes()) {
        let _ = timeout(Duration::from_secs(2), async {
            while keeper.update(server.policy_in_words(), |_, _| ()).await.is_err() {
                sleep(Duration::from_millis(200)).await;
            }
        })
        .await;
    }
    outcome
}

/// `:PORT` means every address, on a machine without IPv6 too.
async fn listen(address: SocketAddr) -> anyhow::Result<TcpListener> {
    match TcpListener::bind(address).await {
        Err(_) if address.is_ipv6() && address.ip().is_unspecified() => {
            TcpListener::bind(("0.0.0.0", address.port())).await
        }
        bound => bound,
    }
    .with_context(|| format!("cannot listen on {address}"))
}

fn build_server(
    options: &Options,
    policy: Policy,
    client: Option<Client>,
    cache_dir: Option<&Path>,
) -> anyhow::Result<Server> {
    let breaker = Arc::<Breaker>::default();
    let cluster = client
        .filter(|_| !options.no_cluster)
        .map(|client| Connection::start(client, !options.no_secrets, breaker.clone()));
    let keychain = Keychain { live: cluster.as_ref().map(|cluster| cluster.live.clone()), ..Keychain::default() };
    let open = |directory: &Path| {
        DiskCache::open(directory, options.cache_dir_size / 10 * 9)
            .with_context(|| format!("cannot keep a cache in {}", directory.display()))
    };
    let disk = cache_dir.filter(|_| !options.no_images).map(open).transpose()?;
    let registries = (!options.no_images).then(|| Registries::new(&policy.settings, keychain, disk)).transpose()?;
    let server = Server { policy: Arc::new(policy).into(), cluster, registries, breaker, ..Server::default() };
    match &options.cert_dir {
        Some(directory) => server.serving.set(&Bundle::read(directory)?)?,
        None if options.cert_secret.is_none() => server.serving.set(&Bundle::generate(&own_names(options), 3650)?)?,
        None => {}
    }
    Ok(server)
}

/// Gets ready, and then keeps things current. It ends only on an error.
async fn work(
    options: &Options,
    server: &Arc<Server>,
    client: Option<Client>,
    registration: Option<&Registration>,
    election: &mut Option<Election>,
) -> anyhow::Result<()> {
    let namespace = &options.namespace;
    let secret = options.cert_secret.clone().map(|name| SecretName {
        namespace: namespace.clone(),
        name,
        service: format!("{}.{namespace}.svc", options.service),
    });
    let extension = options.extend.clone().zip(client.clone()).map(|(main, client)| Extension::of(client, main));
    let names =
        options.configuration.iter().flat_map(|main| [Some(main), extension.as_ref().map(|extension| &extension.name)]);
    let trust = client
        .filter(|_| secret.is_some() || options.configuration.is_some())
        .map(|client| Trust::new(client, secret, names.flatten().cloned().collect()));
    let mut certificates =
        CertificateKeeper { serving: server.serving.clone(), directory: options.cert_dir.clone(), trust };
    certificates.start().await;
    while server.cluster.as_ref().is_some_and(|cluster| !cluster.index.has_synced()) {
        sleep(Duration::from_millis(20)).await;
    }
    let mut policy = LivePolicy::new(options.policy.path.clone(), options.mode, Policy::clone(&server.policy.load()));
    policy.update(server);
    let registration = registration.map(|registration| (registration, registration.wanted(server)));
    if let Some((registration, wanted)) = &registration {
        bounded(registration.apply(wanted)).await.context("cannot register the webhooks")?;
        await_canary(registration).await;
    }
    server.is_ready.store(true, Ordering::Relaxed);
    tracing::info!("ready");
    let extension = OptionFuture::from(extension.as_ref().map(|extension| extension.follow(server)));
    let owners = OptionFuture::from(
        server.cluster.as_ref().map(|cluster| server.breaker.follow_owners(&cluster.live, &server.policy)),
    );
    let registration =
        OptionFuture::from(registration.map(|(registration, applied)| registration.follow(server, applied)));
    let excluded = [&options.audit_exclude[..], &["kube-system".to_owned(), options.namespace.clone()]].concat();
    let sources = server.cluster.as_ref().zip(server.registries.as_ref());
    let warming = OptionFuture::from(
        sources.map(|(cluster, registries)| warming::run(&server.policy, &cluster.index, registries, &excluded)),
    );
    tokio::join!(
        certificates.run(),
        policy.follow(server),
        registration,
        extension,
        owners,
        keep_history(options, server),
        warming,
        audit_in_background(options, server, &excluded, election)
    );
    Ok(())
}

/// It leaves its election in `election`, for the caller to resign from.
async fn audit_in_background(options: &Options, server: &Server, excluded: &[String], election: &mut Option<Election>) {
    let Some(cluster) = server.cluster.as_ref().filter(|_| !options.no_audit) else { return };
    while options.audit_lease.is_none() && !background::has_reports(&cluster.index) {
        sleep(Duration::from_secs(1)).await;
    }

    let name = options.audit_lease.clone().unwrap_or_else(|| "seaworthy-registered".to_owned());
    election
        .insert(Election::new(cluster.live.0.clone(), home(options, cluster), name))
        .lead(async || background::run(&server.policy, cluster, server.sources(), &server.metrics, excluded).await)
        .await;
}

/// Run from outside the cluster, we may have no namespace.
fn home<'a>(options: &'a Options, cluster: &Connection) -> &'a str {
    if cluster.index.get(&Kind::Namespace, "", &options.namespace).is_absent() {
        "kube-system"
    } else {
        &options.namespace
    }
}

fn history_keeper<'a>(options: &Options, server: &'a Server) -> Option<Keeper<'a>> {
    let cluster = server.cluster.as_ref()?;
    let name = options.history.clone().or(options.register.as_ref().map(|_| "seaworthy-history".to_owned()));
    let store = name.map(|name| Store::new(cluster.live.0.clone(), home(options, cluster), name));
    Some(Keeper { history: &server.history, facts: &*cluster.index, store, record: Default::default() })
}

async fn keep_history(options: &Options, server: &Server) {
    if let Some(mut keeper) = history_keeper(options, server) {
        keeper.run(|| server.policy_in_words(), |apply, outcome| server.metrics.count_outcome(apply, outcome)).await;
    }
}

fn own_names(options: &Options) -> Vec<String> {
    let registered = options.register.as_ref().and_then(Uri::host).map(|host| host.trim_matches(['[', ']']).to_owned());
    let listening = Some(options.listen.ip()).filter(|ip| !ip.is_unspecified()).map(|ip| ip.to_string());
    ["localhost", "127.0.0.1", "::1"].map(str::to_owned).into_iter().chain(registered).chain(listening).collect()
}

async fn cluster_client(options: &Options) -> anyhow::Result<Option<Client>> {
    let is_needed = options.register.is_some()
        || options.cert_secret.is_some()
        || options.configuration.is_some()
        || options.extend.is_some()
        || options.audit_lease.is_some();
    if options.no_cluster && !is_needed {
        return Ok(None);
    }
    match connect(None, None).await {
        Err(error) if !is_needed => {
            tracing::warn!(error = error.to_string(), "going on without cluster evidence");
            Ok(None)
        }
        connected => Ok(Some(connected?)),
    }
}

/// Installs the handlers at once, so that no signal finds us registered and unprepared.
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

async fn bounded(call: impl Future<Output = Result<(), kube::Error>>) -> anyhow::Result<()> {
    timeout(API_TIMEOUT, call)
        .await
        .map_err(|_| anyhow!("the API server did not answer"))?
        .map_err(|error| anyhow!(describe(&error)))
}

/// The API server takes up a new configuration a moment after it has stored it.
async fn await_canary(registration: &Registration) {
    let is_reached = timeout(Duration::from_secs(5), async {
        while matches!(send_canary(&registration.client, "default").await, Canary::Unanswered | Canary::OnlyValidated) {
            sleep(Duration::from_millis(50)).await;
        }
    });
    if is_reached.await.is_err() {
        tracing::warn!(url = registration.url, "registered, but the API server does not reach us at this URL");
    }
}
