//! Why a registry did not give what was asked for.

use crate::evidence::image::Obstacle;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    #[error("it refuses us")]
    Refused,
    #[error("it has no such thing")]
    NotFound,
    #[error("it limits our rate")]
    RateLimited(Duration),
    #[error("{0}")]
    Unreachable(Arc<str>),
    #[error("{0}")]
    Outage(Arc<str>),
    #[error("it answered {0}")]
    Status(reqwest::StatusCode),
    #[error("it is not served as it is")]
    Obstacle(Obstacle),
    /// It may well work for a node, but not for us.
    #[error("{0}")]
    Unusable(Arc<str>),
}

impl Failure {
    pub fn unusable(reason: impl ToString) -> Self {
        Self::Unusable(reason.to_string().into())
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        // The outer error holds the URL, and that of a redirect may be signed.
        let error = error.without_url();
        let cause = std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
            error.source()
        })
        .last()
        .map(ToString::to_string)
        .unwrap_or_default();
        let is_our_own = cause.contains("certificate") || cause.contains("in the policy");
        match error.is_connect() {
            _ if is_our_own => Self::unusable(cause),
            true => Self::Unreachable(cause.into()),
            false => Self::Outage(cause.into()),
        }
    }
}
