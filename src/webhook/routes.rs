//! The HTTP routes.

use super::answers;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::extract::Path;
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};

use super::admission::Admission;
use super::body::Body;
use super::rehearsal_review;
use super::reporting::hook_name;
use super::review::review;
use super::server::Server;
use crate::certs::certificate::validity;
use crate::engine::clock::Clock;
use crate::engine::request::Purpose;

/// The most that the API server allows.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(30);

pub fn router(server: Arc<Server>) -> Router {
    Router::new()
        .route(
            "/mutate",
            post(|server, query, body| {
                admit(WebhookEntry::Usual(Purpose::Mutate), server, query, body)
            }),
        )
        .route(
            "/validate",
            post(|server, query, body| {
                admit(WebhookEntry::Usual(Purpose::Validate), server, query, body)
            }),
        )
        .route("/rehearse/{secret}", post(rehearse))
        .route("/answer/{secret}", post(answer))
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .route("/certificate", get(certificate))
        .route("/metrics", get(metrics))
        .with_state(server)
}

/// The webhook entry that the API server calls.
#[derive(Clone, Copy)]
enum WebhookEntry {
    Usual(Purpose),
    Rehearsal,
    Questions,
}

async fn rehearse(
    server: State<Arc<Server>>,
    Path(secret): Path<String>,
    query: Query<HashMap<String, String>>,
    body: Body,
) -> Response {
    match server.rehearsal_entry.is_secret(&secret) {
        true => admit(WebhookEntry::Rehearsal, server, query, body).await,
        false => StatusCode::NOT_FOUND.into_response(),
    }
}

async fn answer(
    server: State<Arc<Server>>,
    Path(secret): Path<String>,
    query: Query<HashMap<String, String>>,
    body: Body,
) -> Response {
    match server.questions_entry.is_secret(&secret) {
        true => admit(WebhookEntry::Questions, server, query, body).await,
        false => StatusCode::NOT_FOUND.into_response(),
    }
}

async fn admit(
    entry: WebhookEntry,
    State(server): State<Arc<Server>>,
    Query(query): Query<HashMap<String, String>>,
    body: Body,
) -> Response {
    let asked = query
        .get("timeout")
        .and_then(|text| Duration::try_from(text.parse::<jiff::SignedDuration>().ok()?).ok());
    let admission = match Admission::decode(&body.bytes) {
        Ok(admission) => admission,
        Err(error) => {
            return (
                StatusCode::BAD_REQUEST,
                format!("the body is no AdmissionReview: {error}\n"),
            )
                .into_response();
        }
    };
    let clock = Clock {
        arrived: body.arrived,
        timeout: asked.unwrap_or(Clock::DEFAULT_TIMEOUT).min(LONGEST_TIMEOUT),
    };
    let (hook, answer) = match entry {
        WebhookEntry::Usual(purpose) => (
            hook_name(purpose),
            review(&server, purpose, &admission, clock).await,
        ),
        WebhookEntry::Questions => ("answer", answers::review(&server, &admission, clock).await),
        WebhookEntry::Rehearsal => (
            "rehearse",
            rehearsal_review::review(&server, &admission, clock).await,
        ),
    };
    server
        .metrics
        .count_review(hook, answer.verdict_name(), clock.arrived.elapsed());
    // This moves the API server's kept connections to other replicas before we stop.
    let close =
        (!server.is_ready.load(Ordering::Relaxed)).then_some([(header::CONNECTION, "close")]);
    (close, Json(answer.into_review(&admission.uid))).into_response()
}

async fn ready(State(server): State<Arc<Server>>) -> (StatusCode, &'static str) {
    if server.is_ready.load(Ordering::Relaxed) {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "starting or stopping\n")
    }
}

/// For `doctor`, which reaches us through the API server's proxy and so does not see the handshake.
async fn certificate(State(server): State<Arc<Server>>) -> String {
    server.serving.public_chain()
}

async fn metrics(State(server): State<Arc<Server>>) -> impl IntoResponse {
    server
        .registries
        .iter()
        .for_each(|registries| server.metrics.measure_images(registries));
    server.metrics.measure_parsers();
    let served = server
        .serving
        .bundle()
        .and_then(|bundle| validity(&bundle.certificate));
    server
        .metrics
        .certificate_expiry
        .set(served.map_or(0, |valid| valid.end));
    server
        .cluster
        .iter()
        .for_each(|cluster| server.metrics.measure(&cluster.index));
    (
        [(
            header::CONTENT_TYPE,
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
        )],
        server.metrics.render(),
    )
}
