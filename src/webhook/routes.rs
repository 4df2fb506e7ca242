//! The HTTP routes, and the limits on what a request may send.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use futures::FutureExt;
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::Server;
use super::admission::{Admission, Unreadable};
use super::review::Hook;

const MAX_BODY_BYTES: usize = 32 << 20;
/// Bodies up to this size need no share of [`LARGE_BODY_BYTES`], so large ones cannot crowd out ordinary reviews.
const SMALL_BODY_BYTES: usize = 128 << 10;
static LARGE_BODY_BYTES: Semaphore = Semaphore::const_new(96 << 20);
/// The API server's own default; it allows three times that at most.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Routes {
    server: Arc<Server>,
    router: TowerToHyperService<Router>,
}

impl Routes {
    pub fn new(server: Arc<Server>) -> Self {
        Self { router: TowerToHyperService::new(router(server.clone())), server }
    }

    pub async fn answer(&self, request: Request<Incoming>) -> Response {
        let mut response = self.route(request).await;
        // This moves the API server's kept connections to other replicas before we stop.
        if !self.server.is_ready.load(Ordering::Relaxed) {
            response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }

    /// Reviews go past the router, whose layers would cost a twentieth of one.
    async fn route(&self, request: Request<Incoming>) -> Response {
        let hook = match request.uri().path() {
            "/validate" => Hook::Validate,
            "/mutate" => Hook::Mutate,
            _ => return Box::pin(self.router.call(request)).await.into_response(),
        };
        if request.method() != Method::POST {
            return (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "POST")]).into_response();
        }
        admit(&self.server, hook, request).await
    }
}

fn router(server: Arc<Server>) -> Router {
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .route("/certificate", get(certificate))
        .route("/metrics", get(metrics))
        .with_state(server)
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
    server.metrics.image_cache.set(server.registries.as_ref().map_or(0, |registries| registries.cached_bytes() as i64));
    server.cluster.iter().for_each(|cluster| server.metrics.measure(&cluster.index));
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], server.metrics.render())
}

async fn admit(server: &Arc<Server>, hook: Hook, request: Request<Incoming>) -> Response {
    let asked = request.uri().query().and_then(|query| {
        query.split('&').find_map(|pair| pair.strip_prefix("timeout="))?.parse::<jiff::SignedDuration>().ok()
    });
    let timeout =
        asked.and_then(|asked| Duration::try_from(asked).ok()).unwrap_or(DEFAULT_TIMEOUT).min(3 * DEFAULT_TIMEOUT);
    let (body, _share) = match tokio::time::timeout(BODY_TIMEOUT, read_body(request)).await {
        Ok(Ok(read)) => read,
        Ok(Err(refusal)) => return refusal.into_response(),
        Err(_) => return (StatusCode::REQUEST_TIMEOUT, "the body took more than 10 s to arrive\n").into_response(),
    };
    let started = Instant::now();
    let policy = server.policy.load_full();
    let (uid, response) = match Admission::read(&body, &|kind| hook.wants(kind, &policy)) {
        Err(Unreadable::NoReview(reason)) => {
            return (StatusCode::BAD_REQUEST, format!("the body is no AdmissionReview: {reason}\n")).into_response();
        }
        Err(Unreadable::Odd { uid, reason }) => (uid, server.unreadable(hook, &reason)),
        Ok(mut admission) => {
            let response = AssertUnwindSafe(server.review(hook, policy, &mut admission, timeout)).catch_unwind().await;
            (admission.uid, response.unwrap_or_else(|_| server.unreadable(hook, "it set off a fault in seaworthy")))
        }
    };
    server.metrics.count_review(hook, &response, started.elapsed());
    match response.to_json(&uid) {
        Ok(json) => {
            let mut response = Response::new(json.into());
            response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
            response
        }
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}

async fn read_body(
    request: Request<Incoming>,
) -> Result<(Bytes, Vec<SemaphorePermit<'static>>), (StatusCode, &'static str)> {
    let too_large = (StatusCode::PAYLOAD_TOO_LARGE, "the body is larger than 32 MiB\n");
    let mut frames = request.into_body();
    let declared = frames.size_hint().exact().map_or(0, |length| usize::try_from(length).unwrap_or(usize::MAX));
    if declared > MAX_BODY_BYTES {
        return Err(too_large);
    }
    let (mut body, mut shares) = (Vec::new(), Vec::<SemaphorePermit>::new());
    while let Some(frame) = frames.frame().await {
        let frame = frame.map_err(|_| (StatusCode::BAD_REQUEST, "the body was cut short\n"))?;
        let chunk = frame.into_data().unwrap_or_default();
        if body.is_empty() && chunk.len() == declared && declared <= SMALL_BODY_BYTES {
            return Ok((chunk, shares));
        } else if body.len() + chunk.len() > MAX_BODY_BYTES {
            return Err(too_large);
        } else if body.len() + chunk.len() > SMALL_BODY_BYTES {
            let share = LARGE_BODY_BYTES.try_acquire_many(chunk.len() as u32);
            let share = share.map_err(|_| (StatusCode::TOO_MANY_REQUESTS, "too many large bodies are in flight\n"))?;
            match shares.first_mut() {
                Some(held) => held.merge(share),
                None => shares.push(share),
            }
        }
        body.reserve(declared.min(SMALL_BODY_BYTES).saturating_sub(body.len()));
        body.extend_from_slice(&chunk);
    }
    Ok((body.into(), shares))
}
