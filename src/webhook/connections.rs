//! Keeps the open connections bounded in number, and closes idle ones. A request needs no timer or clock for that.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::task::{AbortHandle, Id};

const MAX_CONNECTIONS: usize = 768;
pub const SWEEP_INTERVAL: Duration = Duration::from_secs(10);
/// Longer than the API server keeps an idle connection, so that it never sends on one that we are closing.
const IDLE_SWEEPS: usize = 12;

/// A moment, as a number that only grows.
fn next_moment() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

/// When a connection's last request began; zero before the first.
#[derive(Clone, Default)]
pub struct Activity(Arc<AtomicU64>);

impl Activity {
    pub fn note_request(&self) {
        self.0.store(next_moment(), Ordering::Relaxed);
    }
}

struct Connection {
    task: AbortHandle,
    activity: Activity,
    accepted: u64,
}

impl Connection {
    fn last_request(&self) -> u64 {
        self.activity.0.load(Ordering::Relaxed)
    }
}

#[derive(Default)]
pub struct Connections {
    open: HashMap<Id, Connection>,
    sweeps: VecDeque<u64>,
}

impl Connections {
    pub fn add(&mut self, task: AbortHandle, activity: Activity) {
        self.open.insert(
            task.id(),
            Connection {
                task,
                activity,
                accepted: next_moment(),
            },
        );
    }

    pub fn forget(&mut self, id: Id) {
        self.open.remove(&id);
    }

    pub fn is_full(&self) -> bool {
        self.open.len() >= MAX_CONNECTIONS
    }

    /// Those that have never sent a request go first.
    pub fn close_quietest(&mut self) {
        let quietest = self
            .open
            .values()
            .min_by_key(|connection| (connection.last_request(), connection.accepted));
        if let Some(task) = quietest.map(|connection| connection.task.clone()) {
            task.abort();
            self.forget(task.id());
        }
    }

    /// To be called every [`SWEEP_INTERVAL`].
    pub fn close_idle(&mut self) {
        self.sweeps.push_back(next_moment());
        let is_old_enough = self.sweeps.len() > IDLE_SWEEPS;
        let Some(since) = self.sweeps.pop_front_if(|_| is_old_enough) else {
            return;
        };
        let idle = self
            .open
            .extract_if(|_, connection| connection.last_request().max(connection.accepted) < since);
        idle.for_each(|(_, connection)| connection.task.abort());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_connection_is_closed_only_after_two_quiet_minutes() {
        let (mut connections, activity) = (Connections::default(), Activity::default());
        let task = tokio::spawn(std::future::pending::<()>());
        connections.add(task.abort_handle(), activity.clone());
        let mut survives = |sweeps| {
            (0..sweeps).for_each(|_| connections.close_idle());
            !connections.open.is_empty()
        };
        assert!(survives(IDLE_SWEEPS));
        activity.note_request();
        assert!(survives(IDLE_SWEEPS));
        assert!(!survives(1));
        assert!(task.await.unwrap_err().is_cancelled());
    }
}
