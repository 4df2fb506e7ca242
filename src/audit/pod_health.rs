//! What a workload's pods are doing, in kubectl's words.

use std::collections::BTreeSet;
use std::fmt;

use crate::evidence::inventory::Instance;
use crate::k8s::status::Status;
use crate::text::counted;

pub struct PodHealth<'a> {
    pods: usize,
    /// One for each pod that is not working.
    troubles: Vec<&'a str>,
    restarts: usize,
}

impl<'a> PodHealth<'a> {
    pub fn of(pods: impl Iterator<Item = &'a Instance>) -> Self {
        let statuses: Vec<_> = pods.map(|pod| &pod.status).collect();
        let restarts = statuses
            .iter()
            .map(|status| status.restarts() as usize)
            .sum();
        Self {
            pods: statuses.len(),
            troubles: statuses.into_iter().filter_map(trouble).collect(),
            restarts,
        }
    }

    pub fn is_hurting(&self) -> bool {
        self.pods == 0 || !self.troubles.is_empty()
    }
}

fn trouble(status: &Status) -> Option<&str> {
    let stops = status.containers().flat_map(|container| {
        container
            .state
            .waiting
            .iter()
            .chain(&container.state.terminated)
    });
    let unscheduled = status
        .conditions
        .iter()
        .filter(|condition| condition.r#type == "PodScheduled")
        .map(|condition| &condition.reason);
    let mut reasons = [&status.reason]
        .into_iter()
        .chain(unscheduled)
        .chain(stops.map(|stop| &stop.reason))
        .chain([&status.phase]);
    let reason = reasons.find(|reason| {
        !matches!(
            reason.as_str(),
            "" | "Completed" | "PodInitializing" | "Running"
        )
    });
    (!status.holds("Ready") && status.phase != "Succeeded")
        .then(|| reason.map_or("not ready", String::as_str))
}

/// `CrashLoopBackOff, 14 restarts, 0 of 2 pods working`
impl fmt::Display for PodHealth<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.pods == 0 {
            return f.write_str("no pods");
        }
        BTreeSet::from_iter(&self.troubles)
            .iter()
            .try_for_each(|trouble| write!(f, "{trouble}, "))?;
        if self.restarts > 0 {
            write!(f, "{}, ", counted(self.restarts, "restart"))?;
        }
        write!(
            f,
            "{} of {} working",
            self.pods - self.troubles.len(),
            counted(self.pods, "pod")
        )
    }
}
