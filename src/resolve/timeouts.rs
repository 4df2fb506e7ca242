//! How long a verdict may wait for evidence.

use std::time::Duration;

use tokio::time::Instant;

use crate::analysis::settings::Settings;
use crate::engine::request::{Author, Purpose, Request};
use crate::registry::registries::CONTENTS_TIMEOUT;

#[derive(Clone, Copy)]
pub struct Timeouts {
    /// What the others are counted from.
    pub start: Instant,
    pub images: Duration,
    pub waits_for_layers: bool,
    pub live_read: Duration,
    pub total: Duration,
}

impl Timeouts {
    pub fn of(request: &Request, settings: &Settings) -> Self {
        let seconds = Duration::from_secs;
        let ample = Self {
            start: Instant::now(),
            images: CONTENTS_TIMEOUT,
            waits_for_layers: true,
            live_read: seconds(120),
            total: seconds(3600),
        };
        match request.purpose {
            // Well inside the time-out that the API server gives us.
            Purpose::Mutate | Purpose::Validate | Purpose::Edit => Self {
                start: request.clock.arrived,
                images: settings.images.deadline().min(request.clock.timeout / 2),
                waits_for_layers: !request.workload.is_pod() || request.author == Author::Person,
                // A read that runs out would turn a right denial into a warning. A controller is not denied on one.
                live_read: if request.author == Author::Controller {
                    seconds(1)
                } else {
                    request.clock.timeout
                },
                total: request.clock.end_of_evaluation() - request.clock.arrived,
            },
            Purpose::BackgroundAudit => Self {
                images: seconds(20),
                live_read: seconds(10),
                total: seconds(60),
                ..ample
            },
            Purpose::FollowUp | Purpose::Audit | Purpose::Check | Purpose::Fix => ample,
        }
    }
}
