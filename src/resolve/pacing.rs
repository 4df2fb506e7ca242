//! Keeps costly evaluations from holding up the server's other requests.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use crate::budget::{Budget, Exhausted};
use crate::slots::Slots;

/// Larger objects go straight to a slot.
const MAX_QUICK_BYTES: usize = 32 << 10;
/// The wait for a slot may have used up the review's time.
const LEAST_TIME_TO_FINISH: Duration = Duration::from_millis(200);

/// For costly evaluations, by namespace.
static SLOTS: LazyLock<Slots> = LazyLock::new(|| Slots::new(2, 1));

/// The budget of one object, over all its evaluations.
pub struct Pacing<'a> {
    namespace: &'a str,
    budget: Budget,
    deadline: Instant,
    is_costly: bool,
}

impl<'a> Pacing<'a> {
    pub fn new(namespace: &'a str, bytes: usize, deadline: Instant) -> Self {
        Self {
            namespace,
            budget: Budget {
                deadline: Some(deadline.into_std()),
                ..Budget::WHOLE
            },
            deadline,
            is_costly: bytes > MAX_QUICK_BYTES,
        }
    }

    /// Most evaluations end at once on the calling thread. One that does not starts again in a slot, off the async workers.
    pub async fn run<T>(
        &mut self,
        mut evaluate: impl FnMut(&mut Budget) -> Result<T, Exhausted>,
    ) -> Result<T, Exhausted> {
        let mut quick = Budget::QUICK;
        if !self.is_costly
            && let Ok(done) = evaluate(&mut quick)
        {
            return Ok(done);
        }
        self.is_costly = true;
        let _slot = timeout_at(self.deadline, SLOTS.take(self.namespace))
            .await
            .map_err(|_| Exhausted)?;
        tokio::task::block_in_place(|| evaluate(&mut self.budget))
    }

    /// Runs what must be checked even past the budget, off the async workers. `evaluate` gets its deadline.
    pub fn finish<T>(&self, evaluate: impl FnOnce(std::time::Instant) -> T) -> T {
        let deadline = self.deadline.max(Instant::now() + LEAST_TIME_TO_FINISH);
        tokio::task::block_in_place(|| evaluate(deadline.into_std()))
    }
}
