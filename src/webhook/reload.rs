//! Takes up a changed policy file or certificate folder while serving.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::Server;
use super::certificate::{Bundle, CertificateError, Serving, expiry};
use super::configuration::Registration;
use crate::cluster::describe;
use crate::policy::{Mode, Policy};

/// The kubelet updates a volume by swapping a link, which polling sees and file notifications often miss.
const POLL: Duration = Duration::from_secs(1);

pub struct Reloader {
    server: Arc<Server>,
    pub serving: Arc<Serving>,
    pub bundle: Bundle,
    cert_dir: Option<PathBuf>,
    refused_bundle: Option<Bundle>,
    policy_path: Option<PathBuf>,
    /// The file's bytes at the last look, and at the last attempt to load it.
    policy_seen: Option<Vec<u8>>,
    policy_tried: Option<Vec<u8>>,
    mode: Option<Mode>,
}

impl Reloader {
    pub fn new(
        server: Arc<Server>,
        bundle: Bundle,
        cert_dir: Option<PathBuf>,
        policy_path: Option<PathBuf>,
        mode: Option<Mode>,
    ) -> Result<Self, CertificateError> {
        let policy_seen = policy_path.as_ref().and_then(|path| std::fs::read(path).ok());
        let policy_tried = policy_seen.clone();
        let mut reloader = Self {
            server,
            serving: Arc::default(),
            bundle: bundle.clone(),
            cert_dir,
            refused_bundle: None,
            policy_path,
            policy_seen,
            policy_tried,
            mode,
        };
        reloader.server.metrics.policy_is_current.set(1);
        reloader.use_bundle(bundle)?;
        Ok(reloader)
    }

    pub async fn run<Never>(&mut self, registration: Option<&Registration>) -> Never {
        let mut is_registration_stale = false;
        loop {
            tokio::time::sleep(POLL).await;
            is_registration_stale |= self.reload_policy() | self.reload_certificate();
            if let Some(registration) = registration.filter(|_| is_registration_stale) {
                let applied =
                    registration.apply(&self.bundle.ca, &self.server.policy.load_full().settings.workloads).await;
                is_registration_stale = applied
                    .inspect_err(|error| {
                        tracing::warn!(error = describe(error), "cannot update the webhook configurations")
                    })
                    .is_err();
            }
        }
    }

    fn use_bundle(&mut self, bundle: Bundle) -> Result<(), CertificateError> {
        self.serving.set(&bundle)?;
        self.server.metrics.certificate_expiry.set(expiry(&bundle.certificate).unwrap_or(0));
        self.bundle = bundle;
        Ok(())
    }

    fn reload_certificate(&mut self) -> bool {
        let read = self.cert_dir.as_deref().and_then(|folder| Bundle::read(folder).ok());
        let Some(bundle) = read.filter(|bundle| *bundle != self.bundle && Some(bundle) != self.refused_bundle.as_ref())
        else {
            return false;
        };
        match self.use_bundle(bundle.clone()) {
            Ok(()) => tracing::info!("loaded a new certificate"),
            Err(error) => {
                tracing::error!(error = error.to_string(), "keeping the last good certificate");
                self.refused_bundle = Some(bundle);
            }
        }
        true
    }

    fn reload_policy(&mut self) -> bool {
        let Some(path) = &self.policy_path else { return false };
        let bytes = std::fs::read(path).ok();
        // A file that is being written can be empty or cut short, and still be a valid policy.
        let is_steady = std::mem::replace(&mut self.policy_seen, bytes.clone()) == bytes;
        if !is_steady || bytes == self.policy_tried {
            return false;
        }
        self.policy_tried = bytes;
        let loaded = Policy::load(Some(path))
            .inspect_err(|error| tracing::error!(error = error.to_string(), "keeping the last good policy"));
        self.server.metrics.policy_is_current.set(loaded.is_ok().into());
        let Ok(mut policy) = loaded else { return false };
        policy.mode = self.mode.unwrap_or(policy.mode);
        tracing::info!(mode = policy.mode.name(), "loaded a new policy");
        self.server.policy.store(Arc::new(policy));
        true
    }
}
