//! How long a verdict may wait for evidence.

use std::time::Duration;

use crate::analysis::settings::Settings;
use crate::engine::request::{Author, Purpose, Request};
use crate::registry::registries::CONTENTS_TIMEOUT;

#[derive(Clone, Copy)]
pub struct Timeouts {
    pub images: Duration,
    pub waits_for_layers: bool,
    /// Before layers that were evicted, or could not be read, are downloaded again.
    pub between_downloads: Duration,
    pub live_read: Duration,
    pub total: Duration,
}

impl Timeouts {
    pub fn of(request: &Request, settings: &Settings) -> Self {
        let seconds = Duration::from_secs;
        let ample = Self {
            images: CONTENTS_TIMEOUT,
            waits_for_layers: true,
            between_downloads: Duration::ZERO,
            live_read: seconds(120),
            total: seconds(3600),
        };
        match request.purpose {
            // Well inside the time-out that the API server gives us.
            Purpose::Mutate | Purpose::Validate => Self {
                images: settings.images.deadline().min(request.timeout / 2),
                waits_for_layers: !request.workload.is_pod() || request.author == Author::Person,
                live_read: seconds(1),
                total: request.timeout / 5 * 4,
                ..ample
            },
            // If the cluster's images do not all fit the cache, each pass would download most of them.
            Purpose::BackgroundAudit => Self {
                images: seconds(20),
                between_downloads: seconds(24 * 3600),
                live_read: seconds(10),
                total: seconds(60),
                ..ample
            },
            Purpose::FollowUp | Purpose::Audit | Purpose::Check | Purpose::Fix => ample,
        }
    }
}
