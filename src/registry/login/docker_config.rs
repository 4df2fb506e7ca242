//! A Docker config file, and the credential helpers that it names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::azure::TOKEN_USER;
use crate::k8s::image_ref::ImageRef;
use crate::k8s::json::decode;
use crate::k8s::keyring::{Credentials, Password};

const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DockerConfig {
    auths: Credentials,
    creds_store: String,
    cred_helpers: HashMap<String, String>,
}

/// It quotes nothing from the file, which holds passwords.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, std::io::Error),
    #[error("{} is not a valid Docker config, so its credentials are not used.", .0.display())]
    Invalid(PathBuf),
}

impl DockerConfig {
    /// An empty one if the user has none.
    pub fn of_user() -> Result<Self, ConfigError> {
        let directory = std::env::var_os("DOCKER_CONFIG")
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(".docker")));
        match directory.map(|directory| Self::read(&directory.join("config.json"))) {
            None | Some(Err(ConfigError::Unreadable(..))) => Ok(Self::default()),
            Some(read) => read,
        }
    }

    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        let bytes =
            std::fs::read(path).map_err(|error| ConfigError::Unreadable(path.to_owned(), error))?;
        decode(&encoding_rs::UTF_8.decode(&bytes).0)
            .map_err(|_| ConfigError::Invalid(path.to_owned()))
    }

    /// Its name, which may be empty, and what it calls the registry.
    fn helper<'a>(&'a self, image: &'a ImageRef) -> (&'a str, &'a str) {
        let server = if image.host == "docker.io" {
            "https://index.docker.io/v1/"
        } else {
            &image.host
        };
        (
            self.cred_helpers
                .get(server)
                .or(self.cred_helpers.get(image.host.as_str()))
                .unwrap_or(&self.creds_store),
            server,
        )
    }

    pub fn may_cover(&self, image: &ImageRef) -> bool {
        !self.helper(image).0.is_empty() || !self.auths.for_image(image).is_empty()
    }

    pub async fn passwords(&self, image: &ImageRef) -> Vec<Password> {
        let (helper, server) = self.helper(image);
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
    // Azure's helper gives a refresh token.
    let user = if reply.username == "<token>" {
        TOKEN_USER.to_owned()
    } else {
        reply.username
    };
    Some(Password {
        user,
        password: reply.secret,
    })
}
