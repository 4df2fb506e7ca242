//! The admission server.

mod answer;
pub mod certificate;
pub mod configuration;
mod listener;
pub mod metrics;
mod protocol;
pub mod reload;
mod review;
mod routes;

use std::sync::atomic::AtomicBool;

use arc_swap::ArcSwap;

use crate::cluster::events::Events;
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
    pub live: Live,
    pub events: Events,
}
