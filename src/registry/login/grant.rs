//! What the clouds' token services have in common.

use std::time::Duration;

use reqwest::header::RETRY_AFTER;
use reqwest::{RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;

use crate::k8s::keyring::Password;
use crate::registry::failure::Failure;
use crate::registry::session::{parse_document, read_document};

pub struct Grant {
    pub password: Password,
    pub life: Duration,
}

/// It quotes no answer of a service, since that may hold a token.
#[derive(Clone, Debug, thiserror::Error)]
pub enum LoginError {
    #[error("{0} is not set")]
    Unset(&'static str),
    #[error("the file that {0} names cannot be read")]
    Unreadable(&'static str),
    #[error("{0} refuses us ({1})")]
    Refused(&'static str, StatusCode),
    #[error("{0} limits our rate")]
    Throttled(&'static str, Option<Duration>),
    #[error("{0} gave no token: {1}")]
    Failed(&'static str, String),
}

pub fn variable(name: &'static str) -> Result<String, LoginError> {
    std::env::var(name)
        .ok()
        .filter(|value| !value.is_empty())
        .ok_or(LoginError::Unset(name))
}

/// `service` is what an error calls it.
pub async fn ask<T: DeserializeOwned>(
    service: &'static str,
    request: RequestBuilder,
) -> Result<T, LoginError> {
    let failed = |failure: Failure| LoginError::Failed(service, failure.to_string());
    let response = request.send().await.map_err(|error| failed(error.into()))?;
    let status = response.status();
    let pause = response
        .headers()
        .get(RETRY_AFTER)
        .and_then(|value| value.to_str().ok()?.parse().ok());
    let body = read_document(response).await.map_err(failed)?.bytes;
    // AWS says so with a 400.
    if status == StatusCode::TOO_MANY_REQUESTS
        || (status.is_client_error() && memchr::memmem::find(&body, b"Throttling").is_some())
    {
        return Err(LoginError::Throttled(
            service,
            pause.map(Duration::from_secs),
        ));
    } else if status.is_client_error() {
        return Err(LoginError::Refused(service, status));
    } else if !status.is_success() {
        return Err(failed(Failure::Status(status)));
    }
    parse_document(&body).map_err(failed)
}
