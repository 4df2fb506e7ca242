//! The body of a review, read within limits on size, time and memory.

use std::time::Duration;

use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use http_body_util::BodyExt;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

const MAX_BYTES: usize = 32 << 20;
/// Bodies up to this size need no share of [`LARGE_BODY_BYTES`], so large ones cannot crowd out ordinary reviews.
const SMALL_BYTES: usize = 128 << 10;
static LARGE_BODY_BYTES: Semaphore = Semaphore::const_new(96 << 20);
const TIMEOUT: Duration = Duration::from_secs(10);

type Refusal = (StatusCode, &'static str);

pub struct Body {
    pub bytes: Vec<u8>,
    /// When the head of its request came.
    pub arrived: Instant,
    share: Vec<SemaphorePermit<'static>>,
}

impl<S: Sync> FromRequest<S> for Body {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refusal> {
        let too_slow = (
            StatusCode::REQUEST_TIMEOUT,
            "the body took more than 10 s to arrive\n",
        );
        tokio::time::timeout(TIMEOUT, read(request.into_body()))
            .await
            .map_err(|_| too_slow)?
    }
}

async fn read(mut frames: axum::body::Body) -> Result<Body, Refusal> {
    let too_large = (
        StatusCode::PAYLOAD_TOO_LARGE,
        "the body is larger than 32 MiB\n",
    );
    if hyper::body::Body::size_hint(&frames).lower() > MAX_BYTES as u64 {
        return Err(too_large);
    }
    let mut body = Body {
        bytes: Vec::new(),
        arrived: Instant::now(),
        share: Vec::new(),
    };
    while let Some(frame) = frames.frame().await {
        let chunk = frame
            .map_err(|_| (StatusCode::BAD_REQUEST, "the body was cut short\n"))?
            .into_data()
            .unwrap_or_default();
        let length = body.bytes.len() + chunk.len();
        if length > MAX_BYTES {
            return Err(too_large);
        } else if length > SMALL_BYTES {
            let more = LARGE_BODY_BYTES.try_acquire_many(chunk.len() as u32);
            let more = more.map_err(|_| {
                (
                    StatusCode::TOO_MANY_REQUESTS,
                    "too many large bodies are in flight\n",
                )
            })?;
            match body.share.first_mut() {
                Some(held) => held.merge(more),
                None => body.share.push(more),
            }
        }
        body.bytes.extend_from_slice(&chunk);
    }
    Ok(body)
}
