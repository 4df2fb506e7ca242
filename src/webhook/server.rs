//! What all requests share.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arc_swap::ArcSwap;

use super::private_entry::PrivateEntry;
use crate::certs::certificate::Serving;
use crate::cluster::connection::Connection;
use crate::history::keeper::History;
use crate::output::metrics::Metrics;
use crate::policy::Policy;
use crate::registry::registries::Registries;
use crate::rehearsal::rehearser::Rehearser;
use crate::resolve::resolver::Sources;
use crate::storm::breaker::Breaker;

#[derive(Default)]
pub struct Server {
    /// The one in force.
    pub policy: ArcSwap<Policy>,
    /// The last good file, without the Policy objects.
    pub file_policy: ArcSwap<Policy>,
    /// `None` when cluster evidence is off.
    pub cluster: Option<Connection>,
    /// `None` when image evidence is off.
    pub registries: Option<Arc<Registries>>,
    /// `None` when rehearsal is off.
    pub rehearser: Option<Arc<Rehearser>>,
    pub rehearsal_entry: PrivateEntry,
    pub questions_entry: PrivateEntry,
    pub own_namespace: String,
    pub breaker: Arc<Breaker>,
    pub history: History,
    pub serving: Arc<Serving>,
    pub metrics: Metrics,
    pub is_ready: AtomicBool,
}

impl Server {
    pub fn policy_in_words(&self) -> String {
        let policy = self.policy.load();
        format!("{}, in mode {}", policy.origin(), policy.mode.name())
    }

    pub fn sources(&self) -> Sources<'_> {
        Sources {
            rehearser: self.rehearser.as_ref(),
            ..Sources::of_server(self.cluster.as_ref(), self.registries.as_ref())
        }
    }
}
