//! ECR, by IRSA or EKS Pod Identity. It never asks the node's metadata service, and so never borrows the node's role.

use std::sync::LazyLock;
use std::time::Duration;

use axum::body::Bytes;
use axum::http;
use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use reqsign_aws_v4::{
    AssumeRoleWithWebIdentityCredentialProvider, Credential, ECSCredentialProvider,
    EnvCredentialProvider, RequestSigner,
};
use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{
    Context, Error, ErrorKind, FileRead, HttpSend, OsEnv, ProvideCredential, SignRequest,
};
use reqwest::StatusCode;
use ring::{digest, hmac};
use serde::Deserialize;

use super::grant::{Grant, LoginError, ask, variable};
use crate::hash::sha256_hex;
use crate::k8s::keyring::Password;
use crate::registry::transport::Transport;

const BODY: &str = "{}";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    name: String,
    /// Where its ECR API is.
    endpoint: String,
}

/// Tenants write image names, and other names under these domains are theirs to have, so the form is exact.
pub fn region_of(host: &str) -> Option<Region> {
    static HOST: LazyLock<Regex> = LazyLock::new(|| {
        let domains = r"amazonaws\.(?:com|com\.cn|eu)|on\.aws|on\.amazonwebservices\.com\.cn";
        Regex::new(&format!(
            r"^[0-9]{{12}}\.dkr([.-])ecr(-fips)?\.([a-z]{{2,4}}(?:-[a-z]+)+-[0-9]+)\.({domains})$"
        ))
        .expect("the pattern is fixed")
    });
    let parts = HOST.captures(host)?;
    let (name, domain, fips) = (
        &parts[3],
        &parts[4],
        parts.get(2).map_or("", |fips| fips.as_str()),
    );
    let endpoint = match domain.strip_prefix("on.") {
        Some("aws") => format!("https://ecr{fips}.{name}.api.aws"),
        Some(rest) => format!("https://ecr{fips}.{name}.api.{rest}"),
        None if fips.is_empty() => format!("https://api.ecr.{name}.{domain}"),
        None => format!("https://ecr-fips.{name}.{domain}"),
    };
    Some(Region {
        name: name.to_owned(),
        endpoint,
    })
}

pub async fn log_in(transport: &Transport, region: &Region) -> Result<Grant, LoginError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Reply {
        authorization_data: Vec<Authorization>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Authorization {
        authorization_token: String,
        expires_at: f64,
    }
    let context = Context::new()
        .with_env(OsEnv)
        .with_file_read(Files)
        .with_http_send(Http(transport.clone()))
        .with_crypto(Ring);
    let credential = credential(&context, region).await?;
    let url = variable("AWS_ENDPOINT_URL_ECR")
        .or_else(|_| variable("AWS_ENDPOINT_URL"))
        .unwrap_or_else(|_| region.endpoint.clone());
    let unusable = |why: &str| LoginError::Failed("ECR", why.to_owned());
    let request = http::Request::post(&url)
        .header("content-type", "application/x-amz-json-1.1")
        .header(
            "x-amz-target",
            "AmazonEC2ContainerRegistry_V20150921.GetAuthorizationToken",
        )
        .header("x-amz-content-sha256", sha256_hex(BODY.as_bytes()));
    let (mut parts, ()) = request
        .body(())
        .map_err(|_| unusable("its endpoint is no URL"))?
        .into_parts();
    let signer = RequestSigner::new("ecr", &region.name);
    signer
        .sign_request(&context, &mut parts, Some(&credential), None)
        .await
        .map_err(|_| unusable("the request could not be signed"))?;
    let reply: Reply = ask(
        "ECR",
        transport
            .for_login(&url)
            .post(&url)
            .headers(parts.headers)
            .body(BODY),
    )
    .await?;
    let granted = reply
        .authorization_data
        .first()
        .ok_or_else(|| unusable("its answer is empty"))?;
    let login = String::from_utf8_lossy(
        &BASE64_STANDARD
            .decode(&granted.authorization_token)
            .unwrap_or_default(),
    )
    .into_owned();
    let (user, password) = login
        .split_once(':')
        .ok_or_else(|| unusable("its answer holds no password"))?;
    let life =
        Duration::try_from_secs_f64(granted.expires_at - jiff::Timestamp::now().as_second() as f64)
            .unwrap_or_default();
    Ok(Grant {
        password: Password {
            user: user.to_owned(),
            password: password.to_owned(),
        },
        life,
    })
}

/// In the order of AWS's own SDKs.
async fn credential(context: &Context, region: &Region) -> Result<Credential, LoginError> {
    let failed = |service| {
        move |error: Error| match error.kind() {
            ErrorKind::PermissionDenied | ErrorKind::CredentialInvalid => {
                LoginError::Refused(service, StatusCode::FORBIDDEN)
            }
            ErrorKind::RateLimited => LoginError::Throttled(service, None),
            kind => LoginError::Failed(service, format!("{kind:?}")),
        }
    };
    if let Ok(Some(credential)) = EnvCredentialProvider::new()
        .provide_credential(context)
        .await
    {
        return Ok(credential);
    }
    let own_region = variable("AWS_REGION").unwrap_or_else(|_| region.name.clone());
    let irsa = AssumeRoleWithWebIdentityCredentialProvider::new()
        .with_region(own_region)
        .with_regional_sts_endpoint()
        .with_role_session_name("seaworthy".to_owned());
    if let Some(credential) = irsa
        .provide_credential(context)
        .await
        .map_err(failed("AWS STS"))?
    {
        return Ok(credential);
    }
    let of_agent = ECSCredentialProvider::new()
        .provide_credential(context)
        .await
        .map_err(failed("the EKS Pod Identity agent"))?;
    of_agent.ok_or(LoginError::Unset(
        "AWS_ROLE_ARN or AWS_CONTAINER_CREDENTIALS_FULL_URI",
    ))
}

#[derive(Debug)]
struct Files;

impl FileRead for Files {
    async fn file_read(&self, path: &str) -> Result<Vec<u8>, Error> {
        tokio::fs::read(path)
            .await
            .map_err(|error| Error::config_invalid(error.to_string()))
    }
}

#[derive(Debug)]
struct Http(Transport);

impl HttpSend for Http {
    async fn http_send(
        &self,
        request: http::Request<Bytes>,
    ) -> Result<http::Response<Bytes>, Error> {
        let failed = |error: reqwest::Error| Error::unexpected(error.without_url().to_string());
        let client = self.0.for_login(&request.uri().to_string());
        let response = client
            .execute(request.try_into().map_err(failed)?)
            .await
            .map_err(failed)?;
        let status = response.status();
        let mut answer = http::Response::new(response.bytes().await.map_err(failed)?);
        *answer.status_mut() = status;
        Ok(answer)
    }
}

/// Signature version 4 needs only SHA-256.
#[derive(Debug)]
struct Ring;

fn fixed<const N: usize>(bytes: impl AsRef<[u8]>) -> Result<[u8; N], Error> {
    bytes
        .as_ref()
        .try_into()
        .map_err(|_| Error::unexpected("a digest has the wrong length"))
}

impl CryptoProvider for Ring {
    fn sha256(&self, input: &[u8]) -> Result<[u8; 32], Error> {
        fixed(digest::digest(&digest::SHA256, input))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> Result<[u8; 32], Error> {
        fixed(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input))
    }

    fn sha1(&self, _: &[u8]) -> Result<[u8; 20], Error> {
        Err(Error::config_invalid("SHA-1 is not used"))
    }

    fn hmac_sha1(&self, _: &[u8], input: &[u8]) -> Result<[u8; 20], Error> {
        self.sha1(input)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_ecrs_own_hosts_have_a_region() {
        let endpoint =
            |rest: &str| region_of(&format!("123456789012.{rest}")).map(|region| region.endpoint);
        assert_eq!(
            endpoint("dkr.ecr.eu-west-1.amazonaws.com").unwrap(),
            "https://api.ecr.eu-west-1.amazonaws.com"
        );
        assert_eq!(
            endpoint("dkr.ecr-fips.us-gov-west-1.amazonaws.com").unwrap(),
            "https://ecr-fips.us-gov-west-1.amazonaws.com"
        );
        assert_eq!(
            endpoint("dkr-ecr.us-east-2.on.aws").unwrap(),
            "https://ecr.us-east-2.api.aws"
        );
        for other in [
            "dkr.ecr.s3.amazonaws.com",
            "dkr.ecr.s3-us-west-2.amazonaws.com",
            "dkr.ecr.eu-west-1.amazonaws.com.example.com",
            "dkr.ecr.eu-west-1.amazonaws.com:8443",
        ] {
            assert_eq!(endpoint(other), None, "{other}");
        }
    }
}
