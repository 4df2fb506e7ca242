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
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerStatus {
    pub name: String,
    #[serde(rename = "containerID")]
    pub container_id: String,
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
    pub exit_code: i64,
    pub finished_at: Option<Timestamp>,
}

impl Status {
    pub fn holds(&self, condition: &str) -> bool {
        self.conditions.iter().any(|found| found.r#type == condition && found.status == "True")
    }

    pub fn containers(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.init_container_statuses.iter().chain(&self.container_statuses)
    }

    pub fn restarts(&self) -> u32 {
        self.containers().fold(0, |sum, container| sum.saturating_add(container.restart_count))
    }
}
