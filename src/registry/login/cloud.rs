//! Keeps each cloud's token, and renews it before it ends.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use super::grant::{Grant, LoginError};
use super::{aws, azure, google};
use crate::k8s::keyring::Password;
use crate::registry::transport::Transport;

const TIMEOUT: Duration = Duration::from_secs(10);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(15);
/// A token may be revoked long before it ends.
const LONGEST_USE: Duration = Duration::from_secs(15 * 60);
const LONGEST_LIFE: Duration = Duration::from_secs(12 * 3600);

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Cloud {
    /// Amazon ECR
    Ecr,
    /// Google Artifact Registry and gcr.io
    Gar,
    /// Azure Container Registry
    Acr,
}

impl Cloud {
    pub fn of_host(host: &str) -> Option<Self> {
        let all = [
            (Self::Ecr, aws::region_of(host).is_some()),
            (Self::Gar, google::serves(host)),
            (Self::Acr, azure::serves(host)),
        ];
        all.into_iter()
            .find(|(_, serves)| *serves)
            .map(|(cloud, _)| cloud)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ecr => "ecr",
            Self::Gar => "gar",
            Self::Acr => "acr",
        }
    }
}

/// What one token is good for.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Audience {
    Ecr(aws::Region),
    Google,
    Entra,
    Acr(String),
}

struct Token {
    /// With when it ends.
    held: Option<(Password, Instant)>,
    last_error: Option<LoginError>,
    next_attempt: Instant,
}

pub struct CloudTokens(moka::sync::Cache<Audience, Arc<Mutex<Token>>>);

impl Default for CloudTokens {
    fn default() -> Self {
        Self(moka::sync::Cache::new(256))
    }
}

impl CloudTokens {
    /// For a host that [`Cloud::of_host`] knows.
    pub async fn password(
        &self,
        transport: &Transport,
        origin: &str,
        host: &str,
    ) -> Result<Password, LoginError> {
        if let Some(region) = aws::region_of(host) {
            self.current(
                Audience::Ecr(region.clone()),
                aws::log_in(transport, &region),
            )
            .await
        } else if google::serves(host) {
            self.current(Audience::Google, google::log_in(transport))
                .await
        } else {
            let entra = self
                .current(Audience::Entra, azure::log_in_to_entra(transport))
                .await?;
            self.current(
                Audience::Acr(host.to_owned()),
                azure::exchange(transport, origin, host, &entra),
            )
            .await
        }
    }

    /// It is renewed from half of its life on, so that a failed renewal costs nothing for a while.
    async fn current(
        &self,
        audience: Audience,
        log_in: impl Future<Output = Result<Grant, LoginError>>,
    ) -> Result<Password, LoginError> {
        let token = self.0.get_with(audience, || {
            Arc::new(Mutex::new(Token {
                held: None,
                last_error: None,
                next_attempt: Instant::now(),
            }))
        });
        let mut token = token.lock().await;
        if Instant::now() >= token.next_attempt {
            let late = LoginError::Failed("the cloud", "it did not answer in time".to_owned());
            match timeout(TIMEOUT, log_in).await.unwrap_or(Err(late)) {
                Ok(Grant { password, life }) => {
                    let (now, life) = (
                        Instant::now(),
                        life.clamp(Duration::from_secs(1), LONGEST_LIFE),
                    );
                    *token = Token {
                        held: Some((password, now + life)),
                        last_error: None,
                        next_attempt: now + LONGEST_USE.min(life / 2),
                    };
                }
                Err(error) => {
                    tracing::warn!(
                        error = error.to_string(),
                        "cannot log in to a cloud's registry"
                    );
                    let pause = match error {
                        LoginError::Throttled(_, Some(asked)) => asked.min(LONGEST_USE),
                        _ => PAUSE_AFTER_FAILURE,
                    };
                    (token.last_error, token.next_attempt) = (Some(error), Instant::now() + pause);
                }
            }
        }
        match (&token.held, &token.last_error) {
            (Some((password, end)), _) if Instant::now() < *end => Ok(password.clone()),
            (_, Some(error)) => Err(error.clone()),
            _ => Err(LoginError::Failed(
                "the cloud",
                "its token has ended".to_owned(),
            )),
        }
    }
}
