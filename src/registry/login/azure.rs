//! ACR, by AKS's workload identity.

use std::time::Duration;

use serde::Deserialize;

use super::grant::{Grant, LoginError, ask, variable};
use crate::k8s::keyring::{Password, host_matches};
use crate::registry::transport::Transport;

/// ACR takes a refresh token as this user's password.
pub const TOKEN_USER: &str = "00000000-0000-0000-0000-000000000000";
const TOKEN_FILE: &str = "AZURE_FEDERATED_TOKEN_FILE";

pub fn serves(host: &str) -> bool {
    ["*.azurecr.io", "*.azurecr.cn", "*.azurecr.us"]
        .iter()
        .any(|pattern| host_matches(pattern, host))
}

/// One token of Entra's serves every registry.
pub async fn log_in_to_entra(transport: &Transport) -> Result<Grant, LoginError> {
    #[derive(Deserialize)]
    struct Token {
        access_token: String,
        expires_in: u64,
    }
    let (client, tenant) = (variable("AZURE_CLIENT_ID")?, variable("AZURE_TENANT_ID")?);
    let assertion = tokio::fs::read_to_string(variable(TOKEN_FILE)?)
        .await
        .map_err(|_| LoginError::Unreadable(TOKEN_FILE))?;
    let authority = variable("AZURE_AUTHORITY_HOST")
        .unwrap_or_else(|_| "https://login.microsoftonline.com".to_owned());
    let form = [
        ("grant_type", "client_credentials"),
        ("client_id", &client),
        ("scope", "https://containerregistry.azure.net/.default"),
        (
            "client_assertion_type",
            "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
        ),
        ("client_assertion", assertion.trim()),
    ];
    let url = format!(
        "{}/{tenant}/oauth2/v2.0/token",
        authority.trim_end_matches('/')
    );
    let token: Token = ask(
        "Microsoft Entra",
        transport.for_login(&url).post(&url).form(&form),
    )
    .await?;
    Ok(Grant {
        password: Password {
            user: tenant,
            password: token.access_token,
        },
        life: Duration::from_secs(token.expires_in),
    })
}

/// `entra` has the tenant for its user.
pub async fn exchange(
    transport: &Transport,
    origin: &str,
    host: &str,
    entra: &Password,
) -> Result<Grant, LoginError> {
    #[derive(Deserialize)]
    struct Token {
        refresh_token: String,
    }
    let form = [
        ("grant_type", "access_token"),
        ("service", host),
        ("tenant", &entra.user),
        ("access_token", &entra.password),
    ];
    let url = format!("{origin}/oauth2/exchange");
    let token: Token = ask("ACR", transport.for_login(&url).post(&url).form(&form)).await?;
    Ok(Grant {
        password: Password {
            user: TOKEN_USER.to_owned(),
            password: token.refresh_token,
        },
        life: Duration::from_secs(3 * 3600),
    })
}
