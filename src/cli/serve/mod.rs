//! The server's life: it listens, works, and stops without dropping a request.

mod options;
mod tasks;

use crate::cluster::index::SecretAccess;
use crate::hash::random_hex;
use crate::registry::login::own::OwnLogins;
use std::net::SocketAddr;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::Context;
use axum::http::Uri;
use futures::future::OptionFuture;
use kube::Client;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};

pub use self::options::Options;
use self::tasks::{bounded, history_keeper, work};
use super::log;
use super::shared::block_on;
use crate::certs::certificate::Bundle;
use crate::cluster::client::connect;
use crate::cluster::connection::Connection;
use crate::policy::Policy;
use crate::registry::disk::DiskCache;
use crate::registry::keychain::Keychain;
use crate::registry::registries::Registries;
use crate::rehearsal::pod::OwnImage;
use crate::rehearsal::rehearser::Rehearser;
use crate::storm::breaker::Breaker;
use crate::webhook::listener;
use crate::webhook::registration::Registration;
use crate::webhook::server::Server;

pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    log::start();
    block_on(serve(options)).map(|()| ExitCode::SUCCESS)
}

async fn serve(options: Options) -> anyhow::Result<()> {
    let mut policy = options.policy.load()?;
    policy.force_mode(options.mode);
    let stop_signal = stop_signal()?;
    let listener = listen(options.listen).await?;
    let client = cluster_client(&options).await?;
    let temporary = options
        .cache_dir
        .is_none()
        .then(tempfile::tempdir)
        .and_then(Result::ok);
    let cache_dir = options
        .cache_dir
        .as_deref()
        .or(temporary.as_ref().map(tempfile::TempDir::path));
    let server = Arc::new(build_server(&options, policy, client.clone(), cache_dir)?);
    let registration = options.register.as_ref().zip(client.clone());
    let registration = registration.map(|(url, client)| Registration {
        client,
        url: url.to_string(),
        own_namespace: options.namespace.clone(),
        secret: random_hex(24),
    });
    if let Some(registration) = &registration {
        server
            .questions_entry
            .set(&registration.secret, Default::default());
    }
    tracing::info!(
        address = listener.local_addr()?.to_string(),
        mode = server.policy.load().mode.name(),
        "listening"
    );

    let (mut outcome, mut election) = (Ok(()), None);
    let life = async {
        outcome = tokio::select! {
            ended = work(&options, &server, client, registration.as_ref(), &mut election) => ended,
            () = stop_signal => Ok(()),
        };
        server.is_ready.store(false, Ordering::Relaxed);
        tracing::info!("stopping");
        if let Some(registration) = &registration {
            let removed = bounded(registration.remove())
                .await
                .context("cannot remove the webhook configurations");
            outcome = std::mem::replace(&mut outcome, Ok(())).and(removed);
        }
        // If this fails, the Lease runs out by itself.
        let resigning = OptionFuture::from(
            election
                .as_ref()
                .map(|election| timeout(Duration::from_secs(2), election.resign())),
        );
        tokio::join!(resigning, sleep(Duration::from_secs(options.drain)));
    };
    listener::serve(server.clone(), listener, life).await;
    // The last applies' notes. Another replica may be writing its own just now.
    if let Some(mut keeper) =
        history_keeper(&options, &server).filter(|_| server.history.has_notes())
    {
        let _ = timeout(Duration::from_secs(2), async {
            while keeper
                .update(server.policy_in_words(), |_, _| ())
                .await
                .is_err()
            {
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
    let secrets = match &options.secrets_in[..] {
        _ if options.no_secrets => SecretAccess::None,
        [] => SecretAccess::All,
        listed => SecretAccess::In(listed.to_vec()),
    };
    let own = OwnLogins::of_server(
        options.registry_auth.clone(),
        options.registry_login.clone(),
    )
    .context("cannot use --registry-auth")?;
    let cluster = client
        .filter(|_| !options.no_cluster)
        .map(|client| Connection::start(client, secrets, breaker.clone()));
    let keychain = Keychain {
        live: cluster.as_ref().map(|cluster| cluster.live.clone()),
        own,
        ..Keychain::default()
    };
    let open = |directory: &Path| {
        DiskCache::open(directory, options.cache_dir_size / 10 * 9)
            .with_context(|| format!("cannot keep a cache in {}", directory.display()))
    };
    let disk = cache_dir
        .filter(|_| !options.no_images)
        .map(open)
        .transpose()?;
    let registries = (!options.no_images)
        .then(|| Registries::new(&policy.settings, keychain, disk))
        .transpose()?;
    let rehearser = cluster
        .as_ref()
        .filter(|_| options.rehearse_for.is_some())
        .map(|cluster| {
            let image = OwnImage {
                name: options.rehearsal_image.clone().unwrap_or_default(),
                pull_secrets: options.rehearsal_pull_secret.clone(),
            };
            Rehearser::new(
                cluster.live.0.clone(),
                image,
                options.rehearsal_slots,
                options.rehearsal_slots.div_ceil(2),
            )
        });
    let mut server = Server {
        rehearser,
        own_namespace: options.namespace.clone(),
        file_policy: Arc::new(policy.clone()).into(),
        policy: Arc::new(policy).into(),
        cluster,
        registries,
        breaker,
        ..Server::default()
    };
    server.metrics.max_namespaces = options.metric_namespaces;
    match &options.cert_dir {
        Some(directory) => server.serving.set(&Bundle::read(directory)?)?,
        None if options.cert_secret.is_none() => server
            .serving
            .set(&Bundle::generate(&own_names(options), 3650)?)?,
        None => {}
    }
    Ok(server)
}

fn own_names(options: &Options) -> Vec<String> {
    let registered = options
        .register
        .as_ref()
        .and_then(Uri::host)
        .map(|host| host.trim_matches(['[', ']']).to_owned());
    let listening = Some(options.listen.ip())
        .filter(|ip| !ip.is_unspecified())
        .map(|ip| ip.to_string());
    ["localhost", "127.0.0.1", "::1"]
        .map(str::to_owned)
        .into_iter()
        .chain(registered)
        .chain(listening)
        .collect()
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
            tracing::warn!(
                error = error.to_string(),
                "going on without cluster evidence"
            );
            Ok(None)
        }
        connected => Ok(Some(connected?)),
    }
}

/// Installs the handlers at once, so that no signal finds us registered and unprepared.
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
