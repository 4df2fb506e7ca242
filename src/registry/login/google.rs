//! Artifact Registry and gcr.io, by GKE's Workload Identity.

use std::time::Duration;

use serde::Deserialize;

use super::grant::{Grant, LoginError, ask, variable};
use crate::k8s::keyring::{Password, host_matches};
use crate::registry::transport::Transport;

pub fn serves(host: &str) -> bool {
    [
        "gcr.io",
        "*.gcr.io",
        "*-docker.pkg.dev",
        "docker.*.rep.pkg.dev",
    ]
    .iter()
    .any(|pattern| host_matches(pattern, host))
}

pub async fn log_in(transport: &Transport) -> Result<Grant, LoginError> {
    #[derive(Deserialize)]
    struct Token {
        access_token: String,
        expires_in: u64,
    }
    let host = variable("GCE_METADATA_HOST").unwrap_or_else(|_| "169.254.169.254".to_owned());
    let request = transport.direct.get(format!(
        "http://{host}/computeMetadata/v1/instance/service-accounts/default/token"
    ));
    let token: Token = ask(
        "Google's metadata server",
        request.header("Metadata-Flavor", "Google"),
    )
    .await?;
    Ok(Grant {
        password: Password {
            user: "oauth2accesstoken".to_owned(),
            password: token.access_token,
        },
        life: Duration::from_secs(token.expires_in),
    })
}
