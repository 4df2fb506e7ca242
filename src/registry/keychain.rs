//! Where the passwords for an identity come from. They are read for each fetch, and not kept.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use moka::sync::Cache;
use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::failure::Failure;
use crate::cluster::api_server::ApiServer;
use crate::cluster::live::Live;
use crate::evidence::image::Identity;
use crate::k8s::image_ref::ImageRef;
use crate::k8s::json::decode;
use crate::k8s::keyring::{Credentials, Password};
use crate::k8s::kind::Kind;

const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct Keychain {
    pub live: Option<Live>,
    /// The Secrets among the files being checked, by namespace and name.
    pub files: HashMap<(String, String), Credentials>,
    pub user: Option<DockerConfig>,
    pub proposed: Proposed,
}

/// The pull secrets of edits that are under review, and so cannot be read from the API server yet.
pub struct Proposed(pub(super) Cache<Identity, Arc<Credentials>>);

impl Default for Proposed {
    fn default() -> Self {
        Self(
            Cache::builder()
                .max_capacity(64)
                .time_to_live(TIMEOUT)
                .build(),
        )
    }
}

impl Keychain {
    pub(super) async fn passwords(
        &self,
        identity: &Identity,
        image: &ImageRef,
    ) -> Result<Vec<Password>, Failure> {
        let (namespace, name) = match (identity, &self.user) {
            (
                Identity::Secret {
                    namespace, name, ..
                },
                _,
            ) => (namespace, name),
            (Identity::User, Some(config)) => return Ok(config.passwords(image).await),
            (Identity::Anonymous | Identity::User, _) => return Ok(Vec::new()),
        };
        if let Some(credentials) = self.files.get(&(namespace.clone(), name.clone())) {
            return Ok(credentials.for_image(image));
        }
        if let Some(credentials) = self.proposed.0.get(identity) {
            return Ok(credentials.for_image(image));
        }
        let read = async {
            timeout(
                TIMEOUT,
                self.live
                    .as_ref()?
                    .get(Kind::Secret.resource(), namespace, name),
            )
            .await
            .ok()?
            .present()
        };
        let json = read
            .await
            .ok_or_else(|| Failure::unusable(format!("pull secret {name:?} could not be read")))?;
        Ok(Credentials::of_secret(&json).for_image(image))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DockerConfig {
    auths: Credentials,
    creds_store: String,
    cred_helpers: HashMap<String, String>,
}

/// It quotes nothing from the file, which holds passwords.
#[derive(Debug, thiserror::Error)]
#[error("{} is not a valid Docker config, so its credentials are not used.", .0.display())]
pub struct InvalidDockerConfig(PathBuf);

impl DockerConfig {
    /// `Ok(None)` if the user has none.
    pub fn of_user() -> Result<Option<Self>, InvalidDockerConfig> {
        let directory = std::env::var_os("DOCKER_CONFIG")
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(".docker")));
        let Some((bytes, path)) = directory
            .map(|directory| directory.join("config.json"))
            .and_then(|path| Some((std::fs::read(&path).ok()?, path)))
        else {
            return Ok(None);
        };
        decode(&encoding_rs::UTF_8.decode(&bytes).0)
            .map(Some)
            .map_err(|_| InvalidDockerConfig(path))
    }

    async fn passwords(&self, image: &ImageRef) -> Vec<Password> {
        let server = if image.host == "docker.io" {
            "https://index.docker.io/v1/"
        } else {
            &image.host
        };
        let helper = self
            .cred_helpers
            .get(server)
            .or(self.cred_helpers.get(image.host.as_str()))
            .unwrap_or(&self.creds_store);
        let from_helper = if helper.is_empty() {
            None
        } else {
            timeout(TIMEOUT, ask_helper(helper, server))
                .await
                .ok()
                .flatten()
        };
        from_helper
            .into_iter()
            .chain(self.auths.for_image(image))
            .collect()
    }
}

async fn ask_helper(helper: &str, server: &str) -> Option<Password> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Reply {
        username: String,
        secret: String,
    }
    let mut command = tokio::process::Command::new(format!("docker-credential-{helper}"));
    let mut child = command
        .arg("get")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .ok()?;
    // A helper that knows one password may answer and leave without reading.
    let _ = child.stdin.take()?.write_all(server.as_bytes()).await;
    let reply: Reply = serde_json::from_slice(&child.wait_with_output().await.ok()?.stdout).ok()?;
    // Azure's helper gives a refresh token, which its registries take as the password of the all-zero user.
    let user = if reply.username == "<token>" {
        "00000000-0000-0000-0000-000000000000".to_owned()
    } else {
        reply.username
    };
    Some(Password {
        user,
        password: reply.secret,
    })
}
