//! Which of our own logins is for an image.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::cloud::{Cloud, CloudTokens};
use super::docker_config::{ConfigError, DockerConfig};
use crate::k8s::image_ref::ImageRef;
use crate::k8s::keyring::Password;
use crate::registry::failure::Failure;
use crate::registry::transport::Transport;

const BETWEEN_READS: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct OwnLogins {
    /// They are those of the person who runs the command, who may be shown whatever they open.
    pub are_a_persons: bool,
    file: Option<PathBuf>,
    config: Mutex<Config>,
    clouds: Vec<Cloud>,
    tokens: CloudTokens,
}

#[derive(Default)]
struct Config {
    last_good: Arc<DockerConfig>,
    read_at: Option<Instant>,
    is_outdated: bool,
}

impl OwnLogins {
    pub fn of_person(config: DockerConfig) -> Self {
        Self {
            are_a_persons: true,
            config: Config {
                last_good: config.into(),
                ..Config::default()
            }
            .into(),
            ..Self::default()
        }
    }

    pub fn of_server(file: Option<PathBuf>, clouds: Vec<Cloud>) -> Result<Self, ConfigError> {
        let last_good = file
            .as_deref()
            .map(DockerConfig::read)
            .transpose()?
            .unwrap_or_default()
            .into();
        Ok(Self {
            file,
            clouds,
            config: Config {
                last_good,
                ..Config::default()
            }
            .into(),
            ..Self::default()
        })
    }

    fn config(&self) -> Arc<DockerConfig> {
        let mut config = self.config.lock();
        if let Some(file) = &self.file
            && config
                .read_at
                .is_none_or(|at| at.elapsed() >= BETWEEN_READS)
        {
            let read = DockerConfig::read(file);
            if let (Err(error), false) = (&read, config.is_outdated) {
                tracing::error!(
                    error = error.to_string(),
                    "keeping the last good registry logins"
                );
            }
            *config = Config {
                is_outdated: read.is_err(),
                last_good: read.map_or(config.last_good.clone(), Arc::new),
                read_at: Some(Instant::now()),
            };
        }
        config.last_good.clone()
    }

    fn has_cloud(&self, image: &ImageRef) -> bool {
        Cloud::of_host(&image.host).is_some_and(|cloud| self.clouds.contains(&cloud))
    }

    pub fn is_in_config(&self, image: &ImageRef) -> bool {
        self.config().may_cover(image)
    }

    pub fn may_cover(&self, image: &ImageRef) -> bool {
        self.has_cloud(image) || self.is_in_config(image)
    }

    /// `origin` is that of the image's host.
    pub async fn passwords(
        &self,
        transport: &Transport,
        origin: &str,
        image: &ImageRef,
    ) -> Result<Vec<Password>, Failure> {
        let mut passwords = self.config().passwords(image).await;
        if self.has_cloud(image) {
            match self.tokens.password(transport, origin, &image.host).await {
                Ok(password) => passwords.push(password),
                Err(error) if passwords.is_empty() => {
                    return Err(Failure::unusable(format!(
                        "seaworthy could not log in, since {error}"
                    )));
                }
                Err(_) => {}
            }
        }
        Ok(passwords)
    }

    /// One line, on an image that only the nodes may open.
    pub fn advice(&self, image: &ImageRef) -> String {
        let (host, value) = (
            &image.host,
            Cloud::of_host(&image.host).map_or("secretName", Cloud::name),
        );
        match (self.are_a_persons, self.may_cover(image)) {
            (true, _) => format!(
                "Images on {host} were not read, since no login in your Docker config opens them. Run: docker login {host}"
            ),
            (false, false) => format!(
                "Images on {host} were not read, since seaworthy has no login there. The platform team can set the chart's registryLogins.{value}."
            ),
            (false, true) => format!(
                "Image {image} was not read, since {host} refuses seaworthy's login. Check the name, or ask the platform team to let that login read it."
            ),
        }
    }
}
