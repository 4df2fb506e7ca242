//! HTTP to registries: trust, proxies, the address guard and redirects.

use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderValue, LOCATION, RANGE};
use reqwest::{Client, Method, Response};
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use url::Url;

use super::failure::Failure;
use super::guard::{self, GuardedResolver};
use crate::analysis::settings::Settings;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// For each read, so a large layer may take long as long as it keeps coming.
const STALL_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REDIRECTS: usize = 8;

/// Without all four, some registries answer a false 404.
const MANIFEST_TYPES: &str = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json, */*";

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("cannot read a CA certificate from {0}")]
    Authority(PathBuf),
    #[error("cannot set up the registry client: {0}")]
    Client(#[from] reqwest::Error),
}

pub struct Call {
    pub method: Method,
    pub url: Url,
    /// Not empty.
    pub range: Option<std::ops::Range<u64>>,
}

impl Call {
    pub fn get(url: Url) -> Self {
        Self {
            method: Method::GET,
            url,
            range: None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Transport {
    guarded: Client,
    /// For hosts that the policy lists.
    unguarded: Client,
    /// For a cloud's token service on this node or its link, which no proxy can reach.
    pub direct: Client,
    has_proxy: bool,
}

fn trusted(extra: &[PathBuf]) -> Result<RootCertStore, SetupError> {
    let read = |path: &Path| {
        CertificateDer::pem_file_iter(path)
            .into_iter()
            .flatten()
            .flatten()
            .collect::<Vec<_>>()
    };
    let mut certificates = rustls_native_certs::load_native_certs().certs;
    // That takes SSL_CERT_FILE in place of the system's CAs, and we take it as well as them.
    if std::env::var_os("SSL_CERT_FILE").is_some() {
        certificates.extend(
            [
                "/etc/ssl/certs/ca-certificates.crt",
                "/etc/pki/tls/certs/ca-bundle.crt",
                "/etc/ssl/cert.pem",
            ]
            .iter()
            .flat_map(|path| read(path.as_ref())),
        );
    }
    for path in extra {
        certificates.extend(
            Some(read(path))
                .filter(|found| !found.is_empty())
                .ok_or_else(|| SetupError::Authority(path.clone()))?,
        );
    }
    certificates.sort_by(|a, b| a[..].cmp(b));
    certificates.dedup();
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(certificates);
    Ok(store)
}

/// Of a URL that asks a registry for a manifest or a blob.
pub fn repository_in(url: &Url) -> Option<&str> {
    let (rest, _reference) = url.path().strip_prefix("/v2/")?.rsplit_once('/')?;
    rest.strip_suffix("/manifests")
        .or(rest.strip_suffix("/blobs"))
}

fn proxy_hosts() -> Vec<String> {
    let values = [
        "HTTPS_PROXY",
        "https_proxy",
        "HTTP_PROXY",
        "http_proxy",
        "ALL_PROXY",
        "all_proxy",
    ]
    .iter()
    .filter_map(|name| std::env::var(name).ok());
    let host = |value: String| {
        Some(
            Url::parse(&format!("http://{}", value.rsplit("://").next()?))
                .ok()?
                .host_str()?
                .to_owned(),
        )
    };
    values.filter_map(host).collect()
}

impl Transport {
    pub fn new(extra_authorities: &[PathBuf]) -> Result<Self, SetupError> {
        let tls = crate::tls::client()
            .with_root_certificates(trusted(extra_authorities)?)
            .with_no_client_auth();
        let builder = || {
            let builder = Client::builder()
                .http1_only()
                .tls_backend_preconfigured(tls.clone())
                .redirect(reqwest::redirect::Policy::none());
            builder
                .user_agent(concat!("seaworthy/", env!("CARGO_PKG_VERSION")))
                .connect_timeout(CONNECT_TIMEOUT)
                .read_timeout(STALL_TIMEOUT)
                .pool_max_idle_per_host(4)
        };
        let proxies = proxy_hosts();
        Ok(Self {
            has_proxy: !proxies.is_empty(),
            guarded: builder()
                .dns_resolver(GuardedResolver { proxies })
                .build()?,
            unguarded: builder().build()?,
            direct: builder().no_proxy().build()?,
        })
    }

    /// For an address that the operator has chosen, and no tenant.
    pub fn for_login(&self, url: &str) -> &Client {
        let is_local = Url::parse(url).is_ok_and(|url| guard::check_literal(&url).is_err());
        if is_local {
            &self.direct
        } else {
            &self.unguarded
        }
    }

    /// Follows redirects, and sends the credentials only to the origin that they are for.
    pub async fn send(
        &self,
        Call { method, url, range }: &Call,
        authorization: Option<&HeaderValue>,
        settings: &Settings,
    ) -> Result<Response, Failure> {
        let (origin, is_to_registry, mut url) =
            (url.origin(), repository_in(url).is_some(), url.clone());
        for _ in 0..MAX_REDIRECTS {
            let mut request = self
                .client_for(&url, settings)
                .await?
                .request(method.clone(), url.clone())
                .header(ACCEPT, MANIFEST_TYPES);
            if let Some(authorization) = authorization.filter(|_| url.origin() == origin) {
                request = request.header(AUTHORIZATION, authorization);
            }
            if let Some(range) = range {
                request = request.header(RANGE, format!("bytes={}-{}", range.start, range.end - 1));
            }
            let response = request.send().await?;
            let location = response
                .headers()
                .get(LOCATION)
                .filter(|_| response.status().is_redirection());
            match location.and_then(|location| url.join(location.to_str().ok()?).ok()) {
                Some(next) if next.scheme() == "https" || next.scheme() == url.scheme() => {
                    url = next
                }
                Some(_) => return Err(Failure::unusable("it redirects away from https")),
                // One registry may send us on to another.
                None if is_to_registry
                    && repository_in(&url).is_some()
                    && matches!(response.status().as_u16(), 401 | 404 | 429) =>
                {
                    return Ok(response);
                }
                // Only a registry can say that an image is private or absent; the storage behind it cannot.
                None if url.origin() != origin && response.status().is_client_error() => {
                    return Err(Failure::unusable(format!(
                        "{} answered {}",
                        url.host_str().unwrap_or_default(),
                        response.status()
                    )));
                }
                None => return Ok(response),
            }
        }
        Err(Failure::unusable("it redirects in a loop"))
    }

    async fn client_for(&self, url: &Url, settings: &Settings) -> Result<&Client, Failure> {
        if guard::is_listed(url, settings) {
            return Ok(&self.unguarded);
        }
        guard::check_literal(url).map_err(Failure::unusable)?;
        // A proxy resolves the name by itself, so the best that we can do is to look first.
        if let Some(name) = url.domain().filter(|_| self.has_proxy) {
            let found = tokio::net::lookup_host((name, 0))
                .await
                .into_iter()
                .flatten();
            guard::check_all(name, found.map(|address| address.ip())).map_err(Failure::unusable)?;
        }
        Ok(&self.guarded)
    }
}
