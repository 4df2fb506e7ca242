//! What pods and Jobs are really doing.

use std::fmt;

use jiff::Timestamp;

use crate::engine::patch::PATCHED_ANNOTATION;
use crate::model::evidence::Fact;
use crate::model::json::decode;
use crate::model::spec::{Marker, Metadata};
use crate::model::status::Observed;
use crate::model::text::counted;
use crate::model::workload::Workload;

/// A pod or a Job.
pub struct Seen {
    pub metadata: Metadata,
    pub fact: Fact,
    pub node_name: String,
    pub has_deadline: bool,
    /// What keeps a pod from working, as kubectl would show it.
    trouble: Option<String>,
    restarts: u64,
    pub started: Option<Timestamp>,
    pub completed: Option<Timestamp>,
    pub is_active: bool,
}

impl Seen {
    pub fn new(workload: &Workload, json: &str, fact: Fact) -> Self {
        let status = decode::<Observed<Marker>>(json).unwrap_or_default().status;
        let holds = |name: &str| status.holds(name);
        let of_containers = status
            .containers()
            .flat_map(|container| container.state.waiting.iter().chain(&container.state.terminated))
            .map(|pause| &pause.reason);
        let unscheduled = status
            .conditions
            .iter()
            .filter(|condition| condition.r#type == "PodScheduled")
            .map(|condition| &condition.reason);
        let mut reasons = [&status.reason].into_iter().chain(unscheduled).chain(of_containers).chain([&status.phase]);
        let trouble = reasons
            .find(|reason| !matches!(reason.as_str(), "" | "Completed" | "PodInitializing" | "Running"))
            .map_or("not ready", String::as_str);
        let mut metadata = Metadata { labels: Default::default(), ..workload.metadata.clone() };
        metadata.annotations.retain(|key| key == PATCHED_ANNOTATION);
        Self {
            node_name: workload.pod_spec().node_name.to_string(),
            has_deadline: workload
                .controls
                .active_deadline_seconds
                .or(workload.pod_spec().active_deadline_seconds)
                .is_some(),
            trouble: (!holds("Ready") && status.phase != "Succeeded").then(|| trouble.to_owned()),
            restarts: status.restarts().into(),
            started: status.start_time,
            completed: status.completion_time,
            is_active: !["Complete", "Failed", "Suspended"].into_iter().any(holds),
            metadata,
            fact,
        }
    }
}

/// The pods of one workload.
#[derive(Default)]
pub struct Doing<'a>(pub Vec<&'a Seen>);

impl Doing<'_> {
    pub fn is_hurting(&self) -> bool {
        self.0.iter().any(|pod| pod.trouble.is_some())
    }
}

/// `CrashLoopBackOff, 14 restarts, 0 of 2 pods working`
impl fmt::Display for Doing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut troubles: Vec<&str> = self.0.iter().filter_map(|pod| pod.trouble.as_deref()).collect();
        let working = self.0.len() - troubles.len();
        troubles.sort_unstable();
        troubles.dedup();
        troubles.iter().try_for_each(|trouble| write!(f, "{trouble}, "))?;
        match self.0.iter().map(|pod| pod.restarts).sum::<u64>() {
            0 => {}
            restarts => write!(f, "{}, ", counted(restarts as usize, "restart"))?,
        }
        write!(f, "{working} of {} working", counted(self.0.len(), "pod"))
    }
}
