//! Keeps the policy in force current while serving: the file, and the kinds that discovery finds.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::server::Server;
use crate::evidence::cluster::Cluster;
use crate::k8s::objects::Crd;
use crate::policy::Policy;
use crate::policy::action::Mode;

const TICK: Duration = Duration::from_millis(500);

pub struct LivePolicy {
    path: Option<PathBuf>,
    /// The command line's, which overrides the file's.
    mode: Option<Mode>,
    /// The last good one.
    of_file: Policy,
    /// The file's bytes at the last look, and at the last attempt to load it.
    seen: Option<Vec<u8>>,
    tried: Option<Vec<u8>>,
    /// The scalable CRDs that the policy in force was made with.
    definitions: Option<Vec<Crd>>,
}

impl LivePolicy {
    pub fn new(path: Option<PathBuf>, mode: Option<Mode>, of_file: Policy) -> Self {
        let seen = path.as_ref().and_then(|path| std::fs::read(path).ok());
        Self { path, mode, of_file, tried: seen.clone(), seen, definitions: None }
    }

    pub async fn follow(&mut self, server: &Server) {
        loop {
            tokio::time::sleep(TICK).await;
            self.update(server);
        }
    }

    pub fn update(&mut self, server: &Server) {
        let is_file_new = self.reload_file(server);
        let definitions = Some(scalable_definitions(server));
        if !is_file_new && definitions == self.definitions {
            return;
        }
        let mut policy = self.of_file.clone();
        policy.mode = self.mode.unwrap_or(policy.mode);
        policy.discover(definitions.iter().flatten());
        self.definitions = definitions;
        let mode = policy.mode.name();
        server.policy.store(Arc::new(policy));
        if is_file_new {
            tracing::info!(mode, "loaded a new policy");
        }
    }

    /// Returns whether there is a new, good one.
    fn reload_file(&mut self, server: &Server) -> bool {
        let Some(path) = &self.path else { return false };
        let bytes = std::fs::read(path).ok();
        // A file that is being written can be empty or cut short, and still be a valid policy.
        let is_steady = std::mem::replace(&mut self.seen, bytes.clone()) == bytes;
        if !is_steady || bytes == self.tried {
            return false;
        }
        self.tried = bytes;
        let loaded = Policy::load(Some(path))
            .inspect_err(|error| tracing::error!(error = error.to_string(), "keeping the last good policy"));
        server.metrics.policy_is_current.set(loaded.is_ok().into());
        loaded.map(|policy| self.of_file = policy).is_ok()
    }
}

fn scalable_definitions(server: &Server) -> Vec<Crd> {
    let Some(connection) = &server.cluster else { return Vec::new() };
    let (found, _) = Cluster::new(&*connection.index, "").collect(|crd: &Crd| crd.scalable_kind().map(|_| crd.clone()));
    found.into_iter().map(|(_, definition)| definition).collect()
}
