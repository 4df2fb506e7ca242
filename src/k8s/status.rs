//! The status of a Pod, a Job or a Namespace.

use jiff::Timestamp;
use serde::Deserialize;

use super::metadata::Metadata;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Observed<Spec: Default> {
    pub metadata: Metadata,
    pub spec: Spec,
    pub status: Status,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    pub phase: String,
    pub reason: String,
    pub conditions: Vec<Condition>,
    pub container_statuses: Vec<ContainerStatus>,
    pub init_container_statuses: Vec<ContainerStatus>,
    pub start_time: Option<Timestamp>,
    pub completion_time: Option<Timestamp>,
    /// A Job calls them `ready`.
    #[serde(alias = "ready")]
    pub ready_replicas: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    pub r#type: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub last_transition_time: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerStatus {
    pub name: String,
    #[serde(rename = "containerID")]
    pub container_id: String,
    pub ready: bool,
    pub restart_count: u32,
    pub state: ContainerState,
    pub last_state: ContainerState,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerState {
    pub waiting: Option<Stopped>,
    pub terminated: Option<Stopped>,
}

/// Why a container is not running.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Stopped {
    pub reason: String,
    pub message: String,
    pub exit_code: i64,
    pub finished_at: Option<Timestamp>,
}

impl Status {
    pub fn holds(&self, condition: &str) -> bool {
        self.conditions
            .iter()
            .any(|found| found.r#type == condition && found.status == "True")
    }

    /// Why a pod does not run, if that is more than a matter of time, and the container that shows it.
    pub fn failure(&self) -> Option<(&str, Option<&ContainerStatus>)> {
        let has_failed = self.phase == "Failed";
        if let Some((reason, container)) = self
            .containers()
            .find_map(|container| Some((container.failure(has_failed)?, container)))
        {
            return Some((reason, Some(container)));
        }
        let is_unschedulable = self
            .conditions
            .iter()
            .any(|condition| condition.reason == "Unschedulable");
        let of_pod = has_failed.then_some(if self.reason.is_empty() {
            "Failed"
        } else {
            &self.reason
        });
        of_pod
            .or(is_unschedulable.then_some("Unschedulable"))
            .map(|reason| (reason, None))
    }

    pub fn ready_since(&self) -> Option<Timestamp> {
        self.conditions
            .iter()
            .find(|condition| condition.r#type == "Ready")?
            .last_transition_time
    }

    pub fn containers(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.init_container_statuses
            .iter()
            .chain(&self.container_statuses)
    }

    pub fn restarts(&self) -> u32 {
        self.containers().fold(0, |sum, container| {
            sum.saturating_add(container.restart_count)
        })
    }
}

impl ContainerStatus {
    pub fn is_crash_looping(&self) -> bool {
        self.state
            .waiting
            .as_ref()
            .is_some_and(|waiting| waiting.reason == "CrashLoopBackOff")
            || (self.restart_count > 0 && self.has_ended_badly())
    }

    fn has_ended_badly(&self) -> bool {
        self.state
            .terminated
            .as_ref()
            .is_some_and(|end| end.exit_code != 0)
    }

    /// Its present end, or else the one before.
    pub fn last_end(&self) -> Option<&Stopped> {
        self.state
            .terminated
            .as_ref()
            .or(self.last_state.terminated.as_ref())
    }

    fn failure(&self, has_pod_failed: bool) -> Option<&str> {
        let is_failure = |reason: &&str| {
            reason.contains("Err") || reason.ends_with("BackOff") || *reason == "InvalidImageName"
        };
        match &self.state.terminated {
            _ if self.is_crash_looping() => Some("CrashLoopBackOff"),
            Some(end) => (has_pod_failed && self.has_ended_badly()).then_some(&end.reason),
            None => self
                .state
                .waiting
                .as_ref()
                .map(|waiting| waiting.reason.as_str())
                .filter(is_failure),
        }
    }
}
