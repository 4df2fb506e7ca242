//! The cluster and the registries, as `check` and `audit` reach them for the user.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use crate::cluster::live::Live;
use crate::k8s::keyring::Credentials;
use crate::policy::Policy;
use crate::registry::disk::DiskCache;
use crate::registry::keychain::Keychain;
use crate::registry::login::docker_config::DockerConfig;
use crate::registry::login::own::OwnLogins;
use crate::registry::registries::Registries;
use crate::resolve::resolver::Sources;

pub struct Clients {
    live: Option<Live>,
    registries: Option<Arc<Registries>>,
}

impl Clients {
    /// `secrets`: those in the files, by namespace and name. `None` turns image evidence off.
    pub fn new(
        policy: &Policy,
        live: Option<Live>,
        secrets: Option<HashMap<(String, String), Credentials>>,
    ) -> anyhow::Result<Self> {
        let registries = secrets.map(|files| {
            let user = DockerConfig::of_user()
                .inspect_err(|note| eprintln!("note: {note}"))
                .unwrap_or_default();
            Registries::new(
                &policy.settings,
                Keychain {
                    live: live.clone(),
                    files,
                    own: OwnLogins::of_person(user),
                    ..Keychain::default()
                },
                DiskCache::of_user(),
            )
        });
        Ok(Self {
            registries: registries.transpose()?,
            live,
        })
    }

    pub fn sources(&self) -> Sources<'_> {
        Sources {
            api_server: self.live.as_ref().map(|live| live as _),
            registries: self.registries.as_ref(),
            ..Sources::default()
        }
    }

    /// Drawn only on a terminal, and only if there is something to wait for.
    pub fn progress(&self, objects: usize) -> ProgressBar {
        if self.live.is_none() && self.registries.is_none() {
            return ProgressBar::hidden();
        }
        let registries = self.registries.clone();
        let layers = move |_: &ProgressState, out: &mut dyn std::fmt::Write| {
            let _ = registries.iter().try_for_each(|registries| {
                write!(
                    out,
                    ", {} of layers read",
                    HumanBytes(registries.downloaded_bytes())
                )
            });
        };
        let style = ProgressStyle::with_template("{spinner} {pos}/{len} {msg}{layers}")
            .expect("the template is fixed")
            .with_key("layers", layers);
        let bar = ProgressBar::new(objects as u64)
            .with_style(style)
            .with_message("objects")
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(120));
        bar
    }
}
