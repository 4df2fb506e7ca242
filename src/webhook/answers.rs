//! Answers the questions of [`crate::cluster::questions`].

use kube::Client;
use tokio::sync::Semaphore;

use super::admission::{Admission, Detail};
use super::policy_objects::stored_objects;
use super::response::Answer;
use super::server::Server;
use crate::cluster::access::may;
use crate::cluster::questions::{HISTORY, POLICY, PolicyInForce, QUESTION_LABEL, answer};
use crate::engine::clock::Clock;
use crate::engine::request::{Purpose, Request};
use crate::history::record::Record;
use crate::history::store;

pub async fn review(server: &Server, admission: &Admission<'_>, clock: Clock) -> Answer {
    let Ok(Some(request)) = admission.request(
        Purpose::Validate,
        clock,
        Detail::Outline,
        &server.policy.load().settings,
    ) else {
        return Answer::default();
    };
    let denial = match request
        .workload
        .metadata
        .labels
        .get(QUESTION_LABEL)
        .map(String::as_str)
    {
        Some(POLICY) if request.dry_run => answer(&policy_in_force(server, &request).await),
        Some(HISTORY) if request.dry_run => answer(&history(server, &request).await),
        _ => return Answer::default(),
    };
    Answer {
        denial: Some(denial),
        ..Answer::default()
    }
}

/// A team is whoever may list the namespace's pods.
async fn client_for_team<'a>(
    server: &'a Server,
    request: &Request,
    subject: &str,
) -> Result<&'a Client, String> {
    let Request {
        user, namespace, ..
    } = request;
    let cluster = server
        .cluster
        .as_ref()
        .ok_or("the server reads no cluster")?;
    let client = &cluster.live.0;
    if !may(client, user, "list", "pods", namespace, "").await {
        return Err(format!(
            "the {subject} of namespace {namespace:?} is for those who may list its pods"
        ));
    }
    Ok(client)
}

async fn policy_in_force(server: &Server, request: &Request) -> Result<PolicyInForce, String> {
    client_for_team(server, request, POLICY).await?;
    let text = server
        .file_policy
        .load()
        .file_text
        .as_deref()
        .map(str::to_owned);
    Ok(PolicyInForce {
        file: text.map(|text| ("the server's file".to_owned(), text)),
        objects: stored_objects(server)
            .into_iter()
            .map(|object| object.json)
            .collect(),
    })
}

async fn history(server: &Server, request: &Request) -> Result<Record, String> {
    // Each read holds whole days of the record.
    static TURN: Semaphore = Semaphore::const_new(1);
    let client = client_for_team(server, request, HISTORY).await?;
    let _turn = TURN.acquire().await;
    store::find(
        client,
        &[server.own_namespace.clone(), "kube-system".to_owned()],
        Some(&request.namespace),
    )
    .await
    .map_err(|error| error.to_string())
}
