//! What the server does besides answering: it gets ready, and then keeps certificates, policy, webhooks and records current.

use crate::webhook::private_entry::{QUESTIONS, REHEARSALS};
use futures::future::join_all;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, anyhow};
use futures::future::OptionFuture;
use kube::Client;
use tokio::time::{sleep, timeout};

use super::options::Options;
use crate::audit::background;
use crate::audit::lease::Election;
use crate::certs::keeper::CertificateKeeper;
use crate::certs::trust::{SecretName, Trust};
use crate::cluster::canary::{Canary, send_canary};
use crate::cluster::client::describe;
use crate::cluster::connection::Connection;
use crate::evidence::facts::Facts;
use crate::evidence::rehearsal::REHEARSAL_NAMESPACE;
use crate::history::keeper::Keeper;
use crate::history::store::Store;
use crate::k8s::kind::Kind;
use crate::resolve::warming;
use crate::webhook::extension::Extension;
use crate::webhook::live_policy::LivePolicy;
use crate::webhook::policy_objects::stored_objects;
use crate::webhook::registration::Registration;
use crate::webhook::server::Server;

const API_TIMEOUT: Duration = Duration::from_secs(15);

/// Gets ready, and then keeps things current. It ends only on an error.
pub async fn work(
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
    let extension = options
        .extend
        .clone()
        .zip(client.clone())
        .map(|(main, client)| Extension::of(client, main));
    let names = options.configuration.iter().flat_map(|main| {
        [
            Some(main),
            extension.as_ref().map(|extension| &extension.name),
        ]
    });
    let trust = client
        .filter(|_| secret.is_some() || options.configuration.is_some())
        .map(|client| Trust::new(client, secret, names.flatten().cloned().collect()));
    let mut certificates = CertificateKeeper {
        serving: server.serving.clone(),
        directory: options.cert_dir.clone(),
        trust,
    };
    certificates.start().await;
    while server
        .cluster
        .as_ref()
        .is_some_and(|cluster| !cluster.index.has_synced())
    {
        sleep(Duration::from_millis(20)).await;
    }
    let mut policy = LivePolicy::new(options.policy.path.clone(), options.mode);
    policy.update(server, &stored_objects(server));
    let registration = registration.map(|registration| (registration, registration.wanted(server)));
    if let Some((registration, wanted)) = &registration {
        bounded(registration.apply(wanted))
            .await
            .context("cannot register the webhooks")?;
        await_canary(registration).await;
    }
    let mut private_entries = Vec::new();
    for (configuration, state, entry) in [
        (&options.rehearse_for, &server.rehearsal_entry, REHEARSALS),
        (&options.answer_for, &server.questions_entry, QUESTIONS),
    ] {
        if let (Some(configuration), Some(cluster)) = (configuration, &server.cluster) {
            // A failure is told, and tried again, once we serve.
            let _ = bounded(state.read(&cluster.live.0, configuration, entry)).await;
            private_entries.push(state.follow(&cluster.live.0, configuration, entry));
        }
    }
    server.is_ready.store(true, Ordering::Relaxed);
    tracing::info!("ready");
    let extension =
        OptionFuture::from(extension.as_ref().map(|extension| extension.follow(server)));
    let owners = OptionFuture::from(
        server
            .cluster
            .as_ref()
            .map(|cluster| server.breaker.follow_owners(&cluster.live, &server.policy)),
    );
    let registration = OptionFuture::from(
        registration.map(|(registration, applied)| registration.follow(server, applied)),
    );
    let excluded = [
        &options.audit_exclude[..],
        &[
            "kube-system".to_owned(),
            REHEARSAL_NAMESPACE.to_owned(),
            options.namespace.clone(),
        ],
    ]
    .concat();
    let sources = server.cluster.as_ref().zip(server.registries.as_ref());
    let warming = OptionFuture::from(sources.map(|(cluster, registries)| {
        warming::run(&server.policy, &cluster.index, registries, &excluded)
    }));
    tokio::join!(
        certificates.run(),
        policy.follow(server),
        registration,
        extension,
        owners,
        join_all(private_entries),
        keep_history(options, server),
        warming,
        audit_in_background(options, server, &excluded, election)
    );
    Ok(())
}

/// It leaves its election in `election`, for the caller to resign from.
async fn audit_in_background(
    options: &Options,
    server: &Server,
    excluded: &[String],
    election: &mut Option<Election>,
) {
    let Some(cluster) = server.cluster.as_ref().filter(|_| !options.no_audit) else {
        return;
    };
    while options.audit_lease.is_none() && !background::has_reports(&cluster.index) {
        sleep(Duration::from_secs(1)).await;
    }

    let name = options
        .audit_lease
        .clone()
        .unwrap_or_else(|| "seaworthy-registered".to_owned());
    election
        .insert(Election::new(
            cluster.live.0.clone(),
            home(options, cluster),
            name,
        ))
        .lead(async || {
            background::run(
                &server.policy,
                cluster,
                server.sources(),
                &server.metrics,
                excluded,
            )
            .await
        })
        .await;
}

/// Run from outside the cluster, we may have no namespace.
fn home<'a>(options: &'a Options, cluster: &Connection) -> &'a str {
    if cluster
        .index
        .get(&Kind::Namespace, "", &options.namespace)
        .is_absent()
    {
        "kube-system"
    } else {
        &options.namespace
    }
}

pub fn history_keeper<'a>(options: &Options, server: &'a Server) -> Option<Keeper<'a>> {
    let cluster = server.cluster.as_ref()?;
    let name = options.history.clone().or(options
        .register
        .as_ref()
        .map(|_| "seaworthy-history".to_owned()));
    let store = name.map(|name| Store::new(cluster.live.0.clone(), home(options, cluster), name));
    Some(Keeper {
        history: &server.history,
        facts: &*cluster.index,
        store,
        record: Default::default(),
    })
}

async fn keep_history(options: &Options, server: &Server) {
    if let Some(mut keeper) = history_keeper(options, server) {
        keeper
            .run(
                || server.policy_in_words(),
                |apply, outcome| server.metrics.count_outcome(apply, outcome),
            )
            .await;
    }
}

pub async fn bounded(call: impl Future<Output = Result<(), kube::Error>>) -> anyhow::Result<()> {
    timeout(API_TIMEOUT, call)
        .await
        .map_err(|_| anyhow!("the API server did not answer"))?
        .map_err(|error| anyhow!(describe(&error)))
}

/// The API server takes up a new configuration a moment after it has stored it.
async fn await_canary(registration: &Registration) {
    let is_reached = timeout(Duration::from_secs(5), async {
        while matches!(
            send_canary(&registration.client, "default").await,
            Canary::Unanswered | Canary::OnlyValidated
        ) {
            sleep(Duration::from_millis(50)).await;
        }
    });
    if is_reached.await.is_err() {
        tracing::warn!(
            url = registration.url,
            "registered, but the API server does not reach us at this URL"
        );
    }
}
