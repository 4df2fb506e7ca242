//! A limit on the work and memory that one object may cost.
//!
//! The shared building blocks (look-ups, paths, name matching, the shell, findings) call [`spend`] and [`keep`], so
//! a rule that is made of them is bounded without doing anything itself. When the budget runs out, the evaluation
//! unwinds to [`Budget::run`].

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

/// The clock is read once in this many steps.
const STEPS_BETWEEN_CLOCK_READS: usize = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// A step is about 10 ns of work, such as comparing two names.
    pub steps: usize,
    pub bytes: usize,
    /// The CPU time of the parser processes. `None` on a thread that must not wait for one.
    pub parsing: Option<Duration>,
    pub deadline: Option<Instant>,
}

#[derive(Debug)]
pub struct Exhausted;

thread_local! {
    static STEPS: Cell<usize> = const { Cell::new(usize::MAX) };
    static BYTES: Cell<usize> = const { Cell::new(usize::MAX) };
    static PARSING: Cell<Option<Duration>> = const { Cell::new(Some(Duration::MAX)) };
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
}

impl Budget {
    /// For all the evaluations of one object.
    pub const WHOLE: Self = Self {
        steps: 25_000_000,
        bytes: 32 << 20,
        parsing: Some(Duration::from_secs(1)),
        deadline: None,
    };
    /// What may be spent on a thread that serves other requests too.
    pub const QUICK: Self = Self {
        steps: 500_000,
        bytes: 2 << 20,
        parsing: None,
        deadline: None,
    };

    /// With no limit but that of time.
    pub fn until(deadline: Option<Instant>) -> Self {
        Self {
            steps: usize::MAX,
            bytes: usize::MAX,
            deadline,
            ..Self::WHOLE
        }
    }

    /// Takes the steps and the parsing time that `work` spends out of this budget. Its memory is free again afterwards.
    pub fn run<T>(&mut self, work: impl FnOnce() -> T) -> Result<T, Exhausted> {
        let outer = self.install();
        let outcome = catch_unwind(AssertUnwindSafe(work));
        let left = outer.install();
        (self.steps, self.parsing) = (left.steps, left.parsing);
        outcome.map_err(|panic| {
            if panic.is::<Exhausted>() {
                Exhausted
            } else {
                resume_unwind(panic)
            }
        })
    }

    /// Makes it this thread's, and returns what is left of the one before.
    fn install(self) -> Self {
        Self {
            steps: STEPS.replace(self.steps),
            bytes: BYTES.replace(self.bytes),
            parsing: PARSING.replace(self.parsing),
            deadline: DEADLINE.replace(self.deadline),
        }
    }
}

pub fn spend(steps: usize) {
    let left = STEPS.get().saturating_sub(steps);
    let is_late = left / STEPS_BETWEEN_CLOCK_READS
        != STEPS.replace(left) / STEPS_BETWEEN_CLOCK_READS
        && DEADLINE
            .get()
            .is_some_and(|deadline| Instant::now() > deadline);
    if left == 0 || is_late {
        resume_unwind(Box::new(Exhausted));
    }
}

/// Accounts for bytes that are about to be written and held.
pub fn keep(bytes: usize) {
    let Some(left) = BYTES.get().checked_sub(bytes) else {
        resume_unwind(Box::new(Exhausted))
    };
    BYTES.set(left);
    spend(2 + bytes / 16);
}

/// Until when a parser process may be waited for. `None` if the time for parsing is spent.
pub fn begin_parsing(longest_wait: Duration) -> Option<Instant> {
    let Some(left) = PARSING.get() else {
        resume_unwind(Box::new(Exhausted))
    };
    let latest = Instant::now() + longest_wait;
    (!left.is_zero()).then(|| {
        DEADLINE
            .get()
            .map_or(latest, |deadline| deadline.min(latest))
    })
}

pub fn spend_parsing(cpu_time: Duration) {
    PARSING.set(PARSING.get().map(|left| left.saturating_sub(cpu_time)));
}

/// For code that catches panics: the end of the budget is not its to handle.
pub fn pass_on(panic: Box<dyn Any + Send>) {
    if panic.is::<Exhausted>() {
        resume_unwind(panic);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_memory_and_time_each_end_the_work() {
        let mut budget = Budget {
            steps: 100,
            bytes: 100,
            ..Budget::WHOLE
        };
        assert!(budget.run(|| keep(101)).is_err() && budget.run(|| keep(100)).is_ok());
        assert!(budget.run(|| spend(60)).is_ok() && budget.run(|| spend(60)).is_err());
        let mut late = Budget {
            deadline: Some(Instant::now()),
            ..Budget::WHOLE
        };
        assert!(late.run(|| (0..100_000).for_each(|_| spend(1))).is_err());
        spend(Budget::WHOLE.steps);
    }
}
