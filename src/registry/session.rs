//! Requests to one repository with one set of credentials: challenges, tokens and back-off.

use super::disk::DiskCache;
use super::transport::repository_in;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};
use reqwest::{Method, Response, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::{Semaphore, SemaphorePermit};
use url::Url;

use super::challenge::Challenge;
use super::failure::Failure;
use super::transport::{Call, Transport};
use crate::analysis::settings::Settings;
use crate::evidence::image::Identity;
use crate::json_size::JsonSize;
use crate::k8s::json::decode;
use crate::k8s::keyring::Password;
use crate::text::shorten;

const MAX_DOCUMENT_BYTES: usize = 4 << 20;
const SMALL_DOCUMENT_BYTES: usize = 64 << 10;
const MAX_DOCUMENT_VALUES: usize = 20_000;
const MAX_TOKEN_BYTES: usize = 32 << 10;
const UNREACHABLE_PAUSE: Duration = Duration::from_secs(5);
const RATE_LIMIT_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

/// What sessions remember between them.
pub struct Client {
    pub transport: Transport,
    /// For manifests and configs.
    pub disk: Option<DiskCache>,
    /// By repository URL and identity. One that has run out is simply challenged again.
    authorizations: moka::sync::Cache<(String, Identity), HeaderValue>,
    pauses: moka::sync::Cache<(String, Identity), (Instant, Failure)>,
    /// The share of a rate limit that is left, by repository URL, since some repositories have no limit.
    remaining: moka::sync::Cache<(String, Identity), f64>,
}

impl Client {
    pub fn new(transport: Transport, disk: Option<DiskCache>) -> Self {
        let authorizations = moka::sync::Cache::builder()
            .max_capacity(1024)
            .time_to_live(Duration::from_secs(240))
            .build();
        Self {
            transport,
            disk,
            authorizations,
            pauses: moka::sync::Cache::builder()
                .max_capacity(1024)
                .time_to_live(LONGEST_PAUSE)
                .build(),
            remaining: moka::sync::Cache::builder()
                .max_capacity(1024)
                .time_to_live(LONGEST_PAUSE)
                .build(),
        }
    }
}

#[derive(Clone)]
pub struct Session {
    pub client: Arc<Client>,
    pub settings: Arc<Settings>,
    /// Scheme, host and port.
    pub origin: String,
    pub repository: String,
    pub identity: Identity,
    pub passwords: Vec<Password>,
    /// If the origin is a mirror: the host that it stands in for.
    pub mirrored: Option<String>,
    /// Our own account, whose rate limit then pays for a public image's manifests.
    pub account: Option<Arc<Session>>,
    /// We run in a cluster, whose nodes may share our rate limit.
    pub is_beside_nodes: bool,
    /// No review waits for what it fetches.
    pub is_background: bool,
}

impl Session {
    fn url(&self, path: &str) -> Result<Url, Failure> {
        let mut url =
            Url::parse(&format!("{}/v2/{path}", self.origin)).map_err(Failure::unusable)?;
        if let Some(host) = &self.mirrored {
            url.query_pairs_mut().append_pair("ns", host);
        }
        Ok(url)
    }

    /// A successful response for `manifests/…` or `blobs/…`.
    pub async fn request(&self, method: Method, path: &str) -> Result<Response, Failure> {
        self.request_range(method, path, None).await
    }

    /// What a registry's policy has against an image. A HEAD has no body to say it in.
    pub async fn objection(&self, path: &str) -> Option<String> {
        let call = Call::get(self.url(&format!("{}/{path}", self.repository)).ok()?);
        let response = self
            .send(&call, self.client.authorizations.get(&self.key()).as_ref())
            .await
            .ok()?;
        let body: serde_json::Value =
            parse_document(&read_document(response).await.ok()?.bytes).ok()?;
        Some(shorten(body["errors"][0]["message"].as_str()?, 300).into_owned())
    }

    /// Some bytes of a blob, which nothing has verified.
    pub async fn blob_range(&self, digest: &str, range: Range<u64>) -> Result<Vec<u8>, Failure> {
        if range.is_empty() || range.end - range.start > MAX_DOCUMENT_BYTES as u64 {
            return Err(Failure::unusable("the range is empty or larger than 4 MiB"));
        }
        match self
            .request_range(Method::GET, &format!("blobs/{digest}"), Some(range))
            .await?
        {
            response if response.status() == StatusCode::PARTIAL_CONTENT => {
                Ok(read_document(response).await?.bytes)
            }
            _ => Err(Failure::unusable("it does not serve ranges")),
        }
    }

    async fn request_range(
        &self,
        method: Method,
        path: &str,
        range: Option<Range<u64>>,
    ) -> Result<Response, Failure> {
        let pause_key = (self.origin.clone(), self.identity.clone());
        if let Some((_, failure)) = self
            .client
            .pauses
            .get(&pause_key)
            .filter(|(until, _)| Instant::now() < *until)
        {
            return Err(failure);
        }
        let is_manifest = path.starts_with("manifests/");
        if is_manifest && method == Method::GET {
            self.leave_a_reserve()?;
        }
        let outcome = self
            .exchange(&Call {
                method,
                url: self.url(&format!("{}/{path}", self.repository))?,
                range,
            })
            .await;
        if let (true, Ok(response)) = (is_manifest, &outcome) {
            self.client
                .remaining
                .insert(self.key(), remaining_share(response).unwrap_or(1.0));
        }
        let pause = match &outcome {
            Err(Failure::Unreachable(_)) => Some(UNREACHABLE_PAUSE),
            Err(Failure::RateLimited(pause)) => Some(*pause),
            _ => None,
        };
        if let (Some(pause), Err(failure)) = (pause, &outcome) {
            self.client
                .pauses
                .insert(pause_key, (Instant::now() + pause, failure.clone()));
        }
        outcome
    }

    fn key(&self) -> (String, Identity) {
        (
            format!("{}/{}", self.origin, self.repository),
            self.identity.clone(),
        )
    }

    /// Nodes may share the rate limit of our address or of a Pod's secret, but not that of our own account.
    fn leave_a_reserve(&self) -> Result<(), Failure> {
        let for_nodes = if self.identity == Identity::Own {
            0.0
        } else {
            0.5
        };
        match self
            .client
            .remaining
            .get(&self.key())
            .filter(|_| self.is_beside_nodes)
        {
            Some(left) if left < for_nodes => Err(Failure::unusable(
                "half of its rate limit is spent, and the rest is left to the nodes",
            )),
            Some(left) if self.is_background && left < for_nodes + 0.25 => Err(Failure::unusable(
                "what remains of its rate limit is left to reviews",
            )),
            _ => Ok(()),
        }
    }

    async fn send(
        &self,
        call: &Call,
        authorization: Option<&HeaderValue>,
    ) -> Result<Response, Failure> {
        self.client
            .transport
            .send(call, authorization, &self.settings)
            .await
    }

    async fn exchange(&self, call: &Call) -> Result<Response, Failure> {
        let key = self.key();
        let mut response = self
            .send(call, self.client.authorizations.get(&key).as_ref())
            .await?;
        if response.status() == StatusCode::FORBIDDEN
            && self.client.authorizations.remove(&key).is_some()
        {
            response = self.send(call, None).await?;
        }
        if response.url().origin() != call.url.origin() {
            return self.after_redirect(call, response).await;
        } else if response.status() != StatusCode::UNAUTHORIZED {
            return self.believed(response).await;
        }
        let challenge = challenge_in(&response)?;
        let passwords = self
            .passwords
            .iter()
            .map(Some)
            .chain(self.passwords.is_empty().then_some(None));
        for password in passwords {
            let attempt = async {
                let authorization = self.authorize(&challenge, password).await?;
                let response = self.send(call, Some(&authorization)).await?;
                self.client
                    .authorizations
                    .insert(key.clone(), authorization);
                match response.url().origin() == call.url.origin() {
                    true => expect_success(response),
                    false => self.after_redirect(call, response).await,
                }
            };
            match attempt.await {
                Err(Failure::Refused) => self.client.authorizations.invalidate(&key),
                outcome => return outcome,
            }
        }
        Err(Failure::Refused)
    }

    async fn believed(&self, response: Response) -> Result<Response, Failure> {
        let is_registry = response
            .headers()
            .contains_key("docker-distribution-api-version");
        match expect_success(response) {
            Err(Failure::Refused | Failure::NotFound)
                if !is_registry && !self.speaks_as_registry().await =>
            {
                Err(Failure::unusable("what answers there is no registry"))
            }
            outcome => outcome,
        }
    }

    /// As containerd does, it answers the challenge of the registry that it ends at. That one is shown no password.
    async fn after_redirect(&self, call: &Call, response: Response) -> Result<Response, Failure> {
        let url = response.url().clone();
        let (origin, repository) = (
            url.origin().ascii_serialization(),
            repository_in(&url).unwrap_or_default().to_owned(),
        );
        let other = Session {
            origin,
            repository,
            identity: Identity::Anonymous,
            passwords: Vec::new(),
            mirrored: None,
            ..self.clone()
        };
        let outcome = async {
            if response.status() != StatusCode::UNAUTHORIZED {
                return other.believed(response).await;
            }
            let token = other.authorize(&challenge_in(&response)?, None).await?;
            expect_success(
                other
                    .send(
                        &Call {
                            method: call.method.clone(),
                            url,
                            range: call.range.clone(),
                        },
                        Some(&token),
                    )
                    .await?,
            )
        };
        match outcome.await {
            Err(Failure::Refused) => Err(Failure::unusable(format!(
                "it sends us on to {}, which refuses us",
                other.origin
            ))),
            outcome => outcome,
        }
    }

    /// A firewall's 403 or a load balancer's 404 says nothing about the image.
    async fn speaks_as_registry(&self) -> bool {
        let Ok(url) = self.url("") else { return false };
        self.send(&Call::get(url), None)
            .await
            .is_ok_and(|response| {
                matches!(response.status(), StatusCode::OK | StatusCode::UNAUTHORIZED)
            })
    }

    async fn authorize(
        &self,
        challenge: &Challenge,
        password: Option<&Password>,
    ) -> Result<HeaderValue, Failure> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct TokenReply {
            token: String,
            access_token: String,
        }
        let basic = password
            .map(|known| {
                secret_header(&format!(
                    "Basic {}",
                    BASE64_STANDARD.encode(format!("{}:{}", known.user, known.password))
                ))
            })
            .transpose()?;
        let Challenge::Bearer {
            realm,
            service,
            scope,
        } = challenge
        else {
            return basic.ok_or(Failure::Refused);
        };
        let mut url = Url::parse(realm)
            .map_err(|_| Failure::unusable("its token service has no valid URL"))?;
        if url.scheme() != "https"
            && self.origin.starts_with("https")
            && !super::guard::is_listed(&url, &self.settings)
        {
            return Err(Failure::unusable("its token service is not on https"));
        }
        // Behind a proxy that renames repositories, only the challenge has the right scope. Runtimes send both.
        let own_scope = format!("repository:{}:pull", self.repository);
        url.query_pairs_mut()
            .extend_pairs(service.iter().map(|service| ("service", service)))
            .extend_pairs(
                scope
                    .iter()
                    .filter(|scope| **scope != own_scope)
                    .map(|scope| ("scope", scope)),
            )
            .append_pair("scope", &own_scope);
        let response = self.send(&Call::get(url), basic.as_ref()).await?;
        // A proxy may block the token service for us and not for the nodes.
        if response.status() == StatusCode::FORBIDDEN
            && !response.headers().contains_key(WWW_AUTHENTICATE)
        {
            let body: serde_json::Value =
                parse_document(&read_document(response).await?.bytes).unwrap_or_default();
            let is_registrys = body["errors"].is_array() || body["details"].is_string();
            return Err(if is_registrys {
                Failure::Refused
            } else {
                Failure::unusable("what answers for its token service is no registry")
            });
        }
        let response = match expect_success(response) {
            Err(Failure::NotFound) => Err(Failure::unusable("its token service answered 404")),
            outcome => outcome,
        };
        let grant: TokenReply =
            parse_document(&read_document(response?).await?.bytes).unwrap_or_default();
        let token = [grant.token, grant.access_token]
            .into_iter()
            .find(|token| (1..=MAX_TOKEN_BYTES).contains(&token.len()));
        secret_header(&format!(
            "Bearer {}",
            token.ok_or_else(|| Failure::unusable("its token service gave no token"))?
        ))
    }
}

fn challenge_in(response: &Response) -> Result<Challenge, Failure> {
    let headers = response
        .headers()
        .get_all(WWW_AUTHENTICATE)
        .iter()
        .filter_map(|value| value.to_str().ok());
    Challenge::parse(headers).ok_or_else(|| {
        Failure::unusable("it asks for a kind of authentication that we do not know")
    })
}

/// From headers such as Docker Hub's `ratelimit-remaining: 76;w=21600`.
fn remaining_share(response: &Response) -> Option<f64> {
    let count = |name: &str| {
        response
            .headers()
            .get(name)?
            .to_str()
            .ok()?
            .split(';')
            .next()?
            .trim()
            .parse::<f64>()
            .ok()
    };
    Some(count("ratelimit-remaining")? / count("ratelimit-limit")?)
}

fn secret_header(text: &str) -> Result<HeaderValue, Failure> {
    let mut value = HeaderValue::from_str(text).map_err(Failure::unusable)?;
    value.set_sensitive(true);
    Ok(value)
}

fn expect_success(response: Response) -> Result<Response, Failure> {
    match response.status() {
        StatusCode::OK | StatusCode::PARTIAL_CONTENT => Ok(response),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(Failure::Refused),
        StatusCode::NOT_FOUND => Err(Failure::NotFound),
        StatusCode::TOO_MANY_REQUESTS => {
            let asked = response
                .headers()
                .get(RETRY_AFTER)
                .and_then(|value| value.to_str().ok()?.parse().ok());
            Err(Failure::RateLimited(
                asked
                    .map_or(RATE_LIMIT_PAUSE, Duration::from_secs)
                    .min(LONGEST_PAUSE),
            ))
        }
        status if status.is_server_error() => {
            Err(Failure::Outage(format!("it answered {status}").into()))
        }
        status => Err(Failure::Status(status)),
    }
}

/// A body in memory. A large one holds a share of what all may hold together.
pub struct Received {
    pub bytes: Vec<u8>,
    _share: Option<SemaphorePermit<'static>>,
}

pub async fn read_document(mut response: Response) -> Result<Received, Failure> {
    static LARGE_DOCUMENTS: Semaphore = Semaphore::const_new(8);
    let (mut bytes, mut share) = (Vec::new(), None);
    while let Some(chunk) = response.chunk().await? {
        if bytes.len() + chunk.len() > MAX_DOCUMENT_BYTES {
            return Err(Failure::unusable("it sent a document of more than 4 MiB"));
        } else if bytes.len() + chunk.len() > SMALL_DOCUMENT_BYTES && share.is_none() {
            share = LARGE_DOCUMENTS.acquire().await.ok();
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(Received {
        bytes,
        _share: share,
    })
}

pub fn parse_document<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Failure> {
    if JsonSize::of(bytes).values > MAX_DOCUMENT_VALUES {
        return Err(Failure::unusable(
            "it sent a document of more than 20,000 values",
        ));
    }
    decode(&String::from_utf8_lossy(bytes)).map_err(|error| {
        Failure::unusable(format!(
            "it sent a malformed document ({})",
            shorten(&error.field, 100)
        ))
    })
}
