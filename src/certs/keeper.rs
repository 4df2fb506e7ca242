//! Keeps the served certificate current, wherever it comes from.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use tokio::time::{Instant, sleep, timeout};

use super::certificate::{Bundle, Serving};
use super::trust::{Trust, TrustError};
use crate::cluster::client::status_of;

/// The kubelet updates a volume by swapping a link, which polling sees and file notifications often miss.
const POLL: Duration = Duration::from_secs(1);
const API_TIMEOUT: Duration = Duration::from_secs(15);

pub struct CertificateKeeper {
    pub serving: Arc<Serving>,
    pub directory: Option<PathBuf>,
    pub trust: Option<Trust>,
}

impl CertificateKeeper {
    /// Returns once there is a certificate to serve and the API server has been told to trust it.
    pub async fn start(&mut self) {
        while !self.reconcile().await {
            sleep(POLL).await;
        }
    }

    pub async fn run(mut self) {
        let mut changes = self
            .trust
            .as_ref()
            .map_or_else(|| futures::stream::empty().boxed(), Trust::changes)
            .chain(futures::stream::pending());
        let (mut due, mut refused) = (Instant::now(), None);
        loop {
            let has_changed = timeout(POLL, changes.next()).await.is_ok();
            if self.reload_directory(&mut refused) || has_changed || Instant::now() >= due {
                let pause = if self.reconcile().await {
                    self.trust
                        .as_ref()
                        .map_or(Duration::from_secs(3600), Trust::pause)
                } else {
                    POLL
                };
                due = Instant::now() + pause;
            }
        }
    }

    fn reload_directory(&self, refused: &mut Option<Bundle>) -> bool {
        let read = self
            .directory
            .as_deref()
            .and_then(|directory| Bundle::read(directory).ok());
        let Some(bundle) = read.filter(|bundle| {
            Some(bundle) != self.serving.bundle().as_ref() && Some(bundle) != refused.as_ref()
        }) else {
            return false;
        };
        *refused = (!self.take(bundle.clone())).then_some(bundle);
        refused.is_none()
    }

    fn take(&self, bundle: Bundle) -> bool {
        let is_new = self
            .serving
            .bundle()
            .is_some_and(|served| served.certificate != bundle.certificate);
        let taken = self.serving.set(&bundle);
        match &taken {
            Ok(()) if is_new => tracing::info!("loaded a new certificate"),
            Ok(()) => {}
            Err(error) => tracing::error!(
                error = error.to_string(),
                "keeping the last good certificate"
            ),
        }
        taken.is_ok()
    }

    async fn reconcile(&mut self) -> bool {
        let Some(trust) = &mut self.trust else {
            return true;
        };
        match timeout(API_TIMEOUT, trust.reconcile(self.serving.bundle().as_ref())).await {
            Ok(Ok(shared)) => return shared.is_none_or(|bundle| self.take(bundle)),
            // Another replica was first.
            Ok(Err(TrustError::Api(error))) if status_of(&error) == Some(409) => {}
            Ok(Err(error)) => {
                tracing::warn!(error = error.to_string(), "cannot keep the certificates")
            }
            Err(_) => tracing::warn!(
                error = "the API server did not answer",
                "cannot keep the certificates"
            ),
        }
        false
    }
}
