//! Indexes, manifests and configs, each checked against its digest.

use crate::evidence::image::Obstacle;
use crate::hash::sha256_hex;
use futures::future::OptionFuture;
use std::collections::BTreeMap;

use reqwest::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::failure::Failure;
use super::session::{Session, parse_document, read_document};
use super::unpack::Hasher;
use crate::evidence::image::{ImageConfig, ImageManifest, Platform, Variant};
use crate::k8s::image_ref::is_valid_digest;

/// How many manifests may be read to resolve one name: nested indexes, and entries that give no platform.
const MAX_MANIFESTS: usize = 16;
const MAX_FIELD_BYTES: usize = 512;

fn is_sane(platform: &Platform) -> bool {
    format!("{platform:?}").len() <= MAX_FIELD_BYTES
}

/// A manifest or an index, in OCI's format or Docker's.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Document {
    manifests: Option<Vec<Descriptor>>,
    config: Descriptor,
    pub layers: Vec<Descriptor>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Descriptor {
    media_type: String,
    pub digest: String,
    pub size: u64,
    platform: Option<Platform>,
    pub annotations: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    #[serde(flatten)]
    platform: Platform,
    config: ImageConfig,
    history: Vec<Step>,
}

/// One instruction of an image's build.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    created_by: String,
    empty_layer: bool,
}

impl Config {
    pub fn into_image_config(self) -> ImageConfig {
        let is_expose = |step: &Step| step.empty_layer && step.created_by.contains("EXPOSE ");
        let last = self
            .history
            .iter()
            .rfind(|step| is_expose(step) || !step.empty_layer);
        ImageConfig {
            has_own_ports: last.is_none_or(is_expose),
            ..self.config
        }
    }
}

impl Descriptor {
    /// Drops what is not worth keeping while its layers are read. Returns whether the rest is of a sane size.
    fn trim(&mut self) -> bool {
        self.annotations
            .retain(|key, value| key.len() + value.len() <= MAX_FIELD_BYTES);
        self.media_type.len() + self.digest.len() <= MAX_FIELD_BYTES
            && self.platform.as_ref().is_none_or(is_sane)
    }

    fn is_attestation(&self) -> bool {
        self.platform
            .as_ref()
            .is_some_and(|platform| platform.os == "unknown")
            || self
                .annotations
                .get("vnd.docker.reference.type")
                .is_some_and(|kind| kind == "attestation-manifest")
    }

    fn is_index(&self) -> bool {
        self.media_type.contains(".index.") || self.media_type.contains(".list.")
    }

    pub fn is_archive(&self) -> bool {
        // OverlayBD wraps the blocks of a disk in the archive, and nix-snapshotter leaves only mount points in it.
        let is_for_snapshotter = self.annotations.keys().any(|key| {
            key.starts_with("containerd.io/snapshot/overlaybd/")
                || key == "containerd.io/snapshot/nix-layer"
        });
        self.media_type.contains(".tar")
            && !is_for_snapshotter
            && !self.media_type.contains("encrypted")
    }
}

fn is_schema_1(response: &reqwest::Response) -> bool {
    let media_type = response.headers().get(reqwest::header::CONTENT_TYPE);
    media_type.is_some_and(|value| {
        value
            .as_bytes()
            .starts_with(b"application/vnd.docker.distribution.manifest.v1+")
    })
}

impl Document {
    fn is_image(&self) -> bool {
        self.config.media_type.contains("image")
            || self.config.media_type == "application/octet-stream"
    }
}

impl Session {
    /// The digest that a tag or digest stands for. Registries do not count a HEAD against their rate limits.
    pub async fn digest_of(&self, version: &str) -> Result<String, Failure> {
        let path = format!("manifests/{version}");
        match self.request(Method::HEAD, &path).await {
            Ok(response) if is_schema_1(&response) => {
                return Err(Failure::Obstacle(Obstacle::Schema1));
            }
            // Harbor's answer for an image that is unsigned or vulnerable.
            Err(Failure::Status(reqwest::StatusCode::PRECONDITION_FAILED)) => {
                let reason = self
                    .objection(&path)
                    .await
                    .unwrap_or_else(|| "it gives no reason".to_owned());
                return Err(Failure::Obstacle(Obstacle::Withheld(reason.into())));
            }
            Ok(_) if is_valid_digest(version) => return Ok(version.to_owned()),
            Ok(response) => {
                let digest = response
                    .headers()
                    .get("docker-content-digest")
                    .and_then(|value| value.to_str().ok());
                if let Some(digest) = digest.filter(|digest| is_valid_digest(digest)) {
                    return Ok(digest.to_owned());
                }
            }
            Err(Failure::Status(reqwest::StatusCode::METHOD_NOT_ALLOWED)) => {}
            Err(failure) => return Err(failure),
        }
        Ok(Hasher::digest_of(
            "sha256:",
            &read_document(self.request(Method::GET, &path).await?)
                .await?
                .bytes,
        ))
    }

    /// Something that a manifest names. If that is missing, the registry is at fault and the image's name is not.
    pub async fn part(&self, directory: &str, digest: &str) -> Result<reqwest::Response, Failure> {
        if !is_valid_digest(digest) {
            return Err(Failure::unusable(
                "it is not a container image of a format that we read",
            ));
        }
        self.request(Method::GET, &format!("{directory}/{digest}"))
            .await
            .map_err(|failure| match failure {
                Failure::NotFound | Failure::Refused => {
                    Failure::unusable(format!("it does not serve {digest}"))
                }
                other => other,
            })
    }

    /// It is kept on disk for its repository, which the session has opened.
    async fn verified<T: DeserializeOwned>(
        &self,
        directory: &str,
        digest: &str,
    ) -> Result<T, Failure> {
        let name = format!(
            "document-{}",
            sha256_hex(format!("{}/{} {digest}", self.origin, self.repository).as_bytes())
        );
        let is_it = |bytes: &[u8]| Hasher::digest_of(digest, bytes) == digest;
        let disk = self
            .client
            .disk
            .as_ref()
            .filter(|_| is_valid_digest(digest));
        if let Some(kept) = disk
            .and_then(|disk| disk.load::<String>(&name))
            .filter(|kept| is_it(kept.as_bytes()))
        {
            return parse_document(kept.as_bytes());
        }
        let by_account = OptionFuture::from(
            self.account
                .as_ref()
                .filter(|_| directory == "manifests")
                .map(|account| account.part(directory, digest)),
        );
        let response = match by_account.await {
            Some(Ok(response)) => response,
            _ => self.part(directory, digest).await?,
        };
        let received = read_document(response).await?;
        if !is_it(&received.bytes) {
            return Err(Failure::unusable(format!(
                "what it serves as {digest} has another digest"
            )));
        }
        if let Some(disk) = disk {
            // Without it, the document is only downloaded again.
            let _ = disk.store(&name, &String::from_utf8_lossy(&received.bytes));
        }
        parse_document(&received.bytes)
    }

    pub async fn document(&self, digest: &str) -> Result<Document, Failure> {
        let mut document: Document = self.verified("manifests", digest).await?;
        let descriptors = document
            .manifests
            .iter_mut()
            .flatten()
            .chain(&mut document.layers)
            .chain([&mut document.config]);
        let is_sane = descriptors.into_iter().all(Descriptor::trim);
        if is_sane {
            Ok(document)
        } else {
            Err(Failure::unusable("its manifest has an overlong field"))
        }
    }

    pub async fn config(&self, document: &Document) -> Result<Config, Failure> {
        if !document.is_image() {
            return Err(Failure::unusable(
                "it is not a container image of a format that we read",
            ));
        }
        let config: Config = self.verified("blobs", &document.config.digest).await?;
        if is_sane(&config.platform) {
            Ok(config)
        } else {
            Err(Failure::unusable("its config has an overlong platform"))
        }
    }

    /// The platforms that a digest offers. `remember` is given each manifest and config that had to be read for it.
    pub async fn manifest(
        &self,
        digest: &str,
        mut remember: impl FnMut(&str, Document, Config),
    ) -> Result<ImageManifest, Failure> {
        let mut manifest = ImageManifest {
            variants: Vec::new(),
            is_index: false,
        };
        let mut unread = vec![digest.to_owned()];
        for _ in 0..MAX_MANIFESTS {
            let Some(digest) = unread.pop() else {
                return match manifest.variants.is_empty() {
                    true => Err(Failure::unusable("its index holds no container image")),
                    false => Ok(manifest),
                };
            };
            let mut document = self.document(&digest).await?;
            let Some(entries) = document.manifests.take() else {
                // An index may hold an SBOM or a signature beside its images.
                if manifest.is_index && !document.is_image() {
                    continue;
                }
                let config = self.config(&document).await?;
                manifest.variants.push(Variant {
                    platform: config.platform.clone(),
                    digest: digest.clone(),
                });
                remember(&digest, document, config);
                continue;
            };
            manifest.is_index = true;
            for entry in entries
                .into_iter()
                .filter(|entry| !entry.is_attestation())
                .take(64)
            {
                match entry.platform.clone().filter(|_| !entry.is_index()) {
                    Some(platform) => manifest.variants.push(Variant {
                        platform,
                        digest: entry.digest,
                    }),
                    None => unread.push(entry.digest),
                }
            }
        }
        Err(Failure::unusable(
            "its index has more than 16 nested or unlabelled entries",
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::k8s::json::decode;

    #[test]
    fn ports_are_a_base_images_if_a_layer_follows_them() {
        let (expose, copy) = (
            r#"{"created_by": "EXPOSE map[80/tcp:{}]", "empty_layer": true}"#,
            r#"{"created_by": "COPY . ."}"#,
        );
        for (history, expected) in [([copy, expose], true), ([expose, copy], false)] {
            let json = format!(
                r#"{{"config": {{"ExposedPorts": {{"80/tcp": {{}}}}}}, "history": [{}]}}"#,
                history.join(",")
            );
            let config = decode::<Config>(&json).unwrap().into_image_config();
            assert_eq!(
                (config.exposes(80, "tcp"), config.has_own_ports),
                (true, expected)
            );
        }
    }
}
