//! The admission server.

mod answer;
mod breaker;
pub mod certificate;
pub mod configuration;
mod listener;
pub mod metrics;
mod protocol;
pub mod reload;
mod review;
mod routes;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arc_swap::ArcSwap;

use crate::cluster::events::Events;
use crate::cluster::index::Index;
use crate::cluster::live::Live;
use crate::policy::Policy;
use metrics::Metrics;

pub use listener::serve;

/// What all requests share.
pub struct Server {
    pub policy: ArcSwap<Policy>,
    /// `None` when cluster evidence is off.
    pub cluster: Option<ClusterAccess>,
    pub metrics: Metrics,
    pub is_ready: AtomicBool,
}

pub struct ClusterAccess {
    pub index: Arc<Index>,
    pub live: Live,
    pub events: Events,
}

impl ClusterAccess {
    /// Starts the watches that fill the index.
    pub fn start(client: kube::Client, with_secrets: bool) -> Self {
        let index = Arc::new(Index::new(with_secrets));
        crate::cluster::watch::start(&index, &client);
        Self { index, live: Live(client.clone()), events: Events::start(client) }
    }
}
