//! The one clock of a review. It starts when the request arrives, and every wait ends by it.

use std::time::Duration;

use tokio::time::Instant;

#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub arrived: Instant,
    /// How long the API server waits for the answer.
    pub timeout: Duration,
}

impl Clock {
    /// The API server's default for a webhook.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

    pub fn start(timeout: Duration) -> Self {
        Self {
            arrived: Instant::now(),
            timeout,
        }
    }

    /// The end of whatever must be known before the first evaluation.
    pub fn end_of_preparation(self) -> Instant {
        self.arrived + self.timeout / 5 * 2
    }

    pub fn end_of_evaluation(self) -> Instant {
        self.arrived + self.timeout / 5 * 4
    }

    /// The answer must be on its way.
    pub fn end_of_review(self) -> Instant {
        self.arrived + self.timeout / 10 * 9
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self::start(Self::DEFAULT_TIMEOUT)
    }
}
