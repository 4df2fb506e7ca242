//! Where the passwords for an identity come from. They are read for each fetch, and not kept.

use super::login::own::OwnLogins;
use super::transport::Transport;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use moka::sync::Cache;
use tokio::time::timeout;

use super::failure::Failure;
use crate::cluster::api_server::ApiServer;
use crate::cluster::live::Live;
use crate::evidence::image::Identity;
use crate::k8s::image_ref::ImageRef;
use crate::k8s::keyring::{Credentials, Password};
use crate::k8s::kind::Kind;

const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct Keychain {
    pub live: Option<Live>,
    /// The Secrets among the files being checked, by namespace and name.
    pub files: HashMap<(String, String), Credentials>,
    pub own: OwnLogins,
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
    /// `origin` is that of the image's host.
    pub(super) async fn passwords(
        &self,
        transport: &Transport,
        origin: &str,
        identity: &Identity,
        image: &ImageRef,
    ) -> Result<Vec<Password>, Failure> {
        let (namespace, name) = match identity {
            Identity::Secret {
                namespace, name, ..
            } => (namespace, name),
            Identity::Own => return self.own.passwords(transport, origin, image).await,
            Identity::Anonymous => return Ok(Vec::new()),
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
