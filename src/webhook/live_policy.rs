//! Keeps the policy in force current while serving: the file, the Policy objects, and the kinds that discovery finds.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use super::policy_objects::{stored_objects, write_statuses};
use super::server::Server;
use crate::evidence::cluster::Cluster;
use crate::k8s::objects::Crd;
use crate::policy::action::Mode;
use crate::policy::objects::PolicyObject;
use crate::policy::{Policy, PolicyError};

const TICK: Duration = Duration::from_millis(500);
const STATUS_RETRY: Duration = Duration::from_secs(30);

/// What the policy in force was made with, besides the file.
#[derive(PartialEq)]
struct Inputs {
    definitions: Vec<Crd>,
    /// Each object's name and settings.
    objects: Vec<(String, Value)>,
}

pub struct LivePolicy {
    path: Option<PathBuf>,
    /// The command line's, which overrides any other.
    mode: Option<Mode>,
    /// The file's bytes at the last look, and at the last attempt to load it.
    seen: Option<Vec<u8>>,
    tried: Option<Vec<u8>>,
    inputs: Option<Inputs>,
    ignored: Vec<(String, PolicyError)>,
}

impl LivePolicy {
    pub fn new(path: Option<PathBuf>, mode: Option<Mode>) -> Self {
        let seen = path.as_ref().and_then(|path| std::fs::read(path).ok());
        Self {
            path,
            mode,
            tried: seen.clone(),
            seen,
            inputs: None,
            ignored: Vec::new(),
        }
    }

    pub async fn follow(&mut self, server: &Server) {
        let mut status_due = Instant::now();
        loop {
            let objects = stored_objects(server);
            self.update(server, &objects);
            if Instant::now() >= status_due
                && !write_statuses(server, &objects, &self.ignored).await
            {
                status_due = Instant::now() + STATUS_RETRY;
            }
            tokio::time::sleep(TICK).await;
        }
    }

    pub fn update(&mut self, server: &Server, objects: &[PolicyObject]) {
        let is_file_new = self.reload_file(server);
        let settings = objects
            .iter()
            .map(|object| (object.name.clone(), object.settings()))
            .collect();
        let inputs = Inputs {
            definitions: scalable_definitions(server),
            objects: settings,
        };
        if !is_file_new && self.inputs.as_ref() == Some(&inputs) {
            return;
        }
        let mut policy = Policy::clone(&server.file_policy.load());
        policy.force_mode(self.mode);
        self.ignored = policy.add_objects(objects);
        policy.discover(&inputs.definitions);
        for (name, error) in &self.ignored {
            tracing::error!(name, error = error.reason(), "ignoring an invalid Policy");
        }
        server
            .metrics
            .ignored_policies
            .set(self.ignored.len() as i64);
        let (mode, sources) = (policy.mode.name(), policy.origin());
        server.policy.store(Arc::new(policy));
        if self.inputs.replace(inputs).is_some() {
            tracing::info!(mode, sources, "loaded a new policy");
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
        let loaded = Policy::load(Some(path)).inspect_err(|error| {
            tracing::error!(error = error.to_string(), "keeping the last good policy")
        });
        server.metrics.policy_is_current.set(loaded.is_ok().into());
        loaded
            .map(|policy| server.file_policy.store(policy.into()))
            .is_ok()
    }
}

fn scalable_definitions(server: &Server) -> Vec<Crd> {
    let Some(connection) = &server.cluster else {
        return Vec::new();
    };
    let (found, _) = Cluster::new(&*connection.index, "")
        .collect(|crd: &Crd| crd.scalable_kind().map(|_| crd.clone()));
    found
        .into_iter()
        .map(|(_, definition)| definition)
        .collect()
}
