//! Answers the questions of [`crate::cluster::questions`].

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
        Some(POLICY) if request.dry_run => answer(&Ok(policy_in_force(server))),
        Some(HISTORY) if request.dry_run => answer(&history(server, &request).await),
        _ => return Answer::default(),
    };
    Answer {
        denial: Some(denial),
        ..Answer::default()
    }
}

fn policy_in_force(server: &Server) -> PolicyInForce {
    let text = server
        .file_policy
        .load()
        .file_text
        .as_deref()
        .map(str::to_owned);
    PolicyInForce {
        file: text.map(|text| ("the server's file".to_owned(), text)),
        objects: stored_objects(server)
            .into_iter()
            .map(|object| object.json)
            .collect(),
    }
}

async fn history(
    server: &Server,
    Request {
        user, namespace, ..
    }: &Request,
) -> Result<Record, String> {
    // Each read holds whole days of the record.
    static TURN: Semaphore = Semaphore::const_new(1);
    let client = &server
        .cluster
        .as_ref()
        .ok_or("the server keeps no history")?
        .live
        .0;
    if !may(client, user, "list", "pods", namespace, "").await {
        return Err(format!(
            "the history of namespace {namespace:?} is for those who may list its pods"
        ));
    }
    let _turn = TURN.acquire().await;
    store::find(
        client,
        &[server.own_namespace.clone(), "kube-system".to_owned()],
        Some(namespace),
    )
    .await
    .map_err(|error| error.to_string())
}
