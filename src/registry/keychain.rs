//! Where the passwords for a login come from. They are read for each fetch, and not kept.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::Failure;
use crate::cluster::live::Live;
use crate::model::evidence::Kind;
use crate::model::image::Login;
use crate::model::image_ref::ImageRef;
use crate::model::keyring::{Logins, Password};

const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct Keychain {
    pub live: Option<Live>,
    /// The Secrets among the files being checked, by namespace and name.
    pub files: HashMap<(String, String), Logins>,
    pub user: Option<DockerConfig>,
}

impl Keychain {
    pub(super) async fn passwords(&self, login: &Login, image: &ImageRef) -> Result<Vec<Password>, Failure> {
        let (namespace, name) = match (login, &self.user) {
            (Login::Secret { namespace, name, .. }, _) => (namespace, name),
            (Login::User, Some(config)) => return Ok(config.passwords(image).await),
            (Login::Anonymous | Login::User, _) => return Ok(Vec::new()),
        };
        if let Some(logins) = self.files.get(&(namespace.clone(), name.clone())) {
            return Ok(logins.for_image(image));
        }
        let read = async {
            timeout(TIMEOUT, self.live.as_ref()?.get(Kind::Secret.resource(), namespace, name)).await.ok()?.present()
        };
        let json = read.await.ok_or_else(|| Failure::unusable(format!("pull secret {name:?} could not be read")))?;
        Ok(Logins::of_secret(&json).for_image(image))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DockerConfig {
    auths: Logins,
    creds_store: String,
    cred_helpers: HashMap<String, String>,
}

impl DockerConfig {
    /// `Ok(None)` if the user has none. The error names the file and the place, and never a value.
    pub fn of_user() -> Result<Option<Self>, String> {
        let folder = std::env::var_os("DOCKER_CONFIG")
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(".docker")));
        let Some((bytes, path)) =
            folder.map(|folder| folder.join("config.json")).and_then(|path| Some((std::fs::read(&path).ok()?, path)))
        else {
            return Ok(None);
        };
        let text = crate::model::text::decode(&bytes);
        let parsed = crate::model::json::decode(text.trim_start_matches('\u{feff}'));
        parsed
            .map(Some)
            .map_err(|_| format!("{} is not a valid Docker config, so its logins are not used.", path.display()))
    }

    async fn passwords(&self, image: &ImageRef) -> Vec<Password> {
        let server = if image.host == "docker.io" { "https://index.docker.io/v1/" } else { &image.host };
        let helper =
            self.cred_helpers.get(server).or(self.cred_helpers.get(image.host.as_str())).unwrap_or(&self.creds_store);
        let from_helper =
            if helper.is_empty() { None } else { timeout(TIMEOUT, ask_helper(helper, server)).await.ok().flatten() };
        from_helper.into_iter().chain(self.auths.for_image(image)).collect()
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
    // A helper that knows one login may answer and leave without reading.
    let _ = child.stdin.take()?.write_all(server.as_bytes()).await;
    let reply: Reply = serde_json::from_slice(&child.wait_with_output().await.ok()?.stdout).ok()?;
    // Azure's helper gives a refresh token, which its registries take as the password of the all-zero user.
    let user =
        if reply.username == "<token>" { "00000000-0000-0000-0000-000000000000".to_owned() } else { reply.username };
    Some(Password { user, password: reply.secret })
}
