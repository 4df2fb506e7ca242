//! The admission server.

mod admission;
mod answer;
mod breaker;
pub mod certificate;
pub mod certificate_keeper;
pub mod configuration;
mod connections;
pub mod diagnosis;
mod follow_up;
mod listener;
pub mod metrics;

pub mod reload;
mod response;
mod review;
mod rotation;
mod routes;
pub mod trust;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arc_swap::ArcSwap;

use crate::cluster::events::Events;
use crate::cluster::index::Index;
use crate::cluster::live::Live;
use crate::inquiry::{Inquiry, Patience, Reads};
use crate::model::evidence::{Facts, NoFacts};
use crate::policy::Policy;
use crate::registry::Registries;
use metrics::Metrics;

pub use listener::serve;

/// What all requests share.
pub struct Server {
    pub policy: ArcSwap<Policy>,
    /// `None` when cluster evidence is off.
    pub cluster: Option<ClusterAccess>,
    /// `None` when image evidence is off.
    pub registries: Option<Arc<Registries>>,
    pub serving: Arc<certificate::Serving>,
    pub metrics: Metrics,
    pub is_ready: AtomicBool,
}

impl Server {
    pub fn inquiry<'a>(&'a self, policy: &'a Policy, reads: Reads, patience: Patience) -> Inquiry<'a> {
        Inquiry {
            known: self.cluster.as_ref().map_or(&NoFacts as &dyn Facts, |cluster| &*cluster.index),
            live: self.cluster.as_ref().map(|cluster| &cluster.live),
            registries: self.registries.as_ref(),
            settings: &policy.settings,
            answers: Default::default(),
            began: tokio::time::Instant::now(),
            reads,
            patience,
        }
    }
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
        crate::cluster::watch::start(&index, &client, index.kinds());
        Self { index, live: Live(client.clone()), events: Events::start(client) }
    }
}
