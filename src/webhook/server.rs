//! What all requests share.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arc_swap::ArcSwap;

use crate::certs::certificate::Serving;
use crate::cluster::connection::Connection;
use crate::output::metrics::Metrics;
use crate::policy::Policy;
use crate::registry::registries::Registries;
use crate::resolve::resolver::Sources;
use crate::storm::breaker::Breaker;

#[derive(Default)]
pub struct Server {
    pub policy: ArcSwap<Policy>,
    /// `None` when cluster evidence is off.
    pub cluster: Option<Connection>,
    /// `None` when image evidence is off.
    pub registries: Option<Arc<Registries>>,
    pub breaker: Arc<Breaker>,
    pub serving: Arc<Serving>,
    pub metrics: Metrics,
    pub is_ready: AtomicBool,
}

impl Server {
    pub fn sources(&self) -> Sources<'_> {
        Sources::of_server(self.cluster.as_ref(), self.registries.as_ref())
    }
}
