//! The status of a Pod, a Job or a Namespace.

use jiff::Timestamp;

use super::api_structs::api_structs;
use super::spec::Metadata;

api_structs! {
    pub struct Observed<Spec: Default> {
        pub metadata: Metadata,
        pub spec: Spec,
        pub status: Status,
    }

    pub struct Status {
        pub phase: String,
        pub reason: String,
        pub conditions: Vec<Condition>,
        pub container_statuses: Vec<ContainerStatus>,
        pub init_container_statuses: Vec<ContainerStatus>,
        pub start_time: Option<Timestamp>,
        pub completion_time: Option<Timestamp>,
    }

    pub struct Condition {
        pub r#type: String,
        pub status: String,
        pub reason: String,
        pub message: String,
    }

    pub struct ContainerStatus {
        pub name: String,
        #[keys("containerID")]
        pub container_id: String,
        pub restart_count: u32,
        pub state: ContainerState,
        pub last_state: ContainerState,
    }

    pub struct ContainerState {
        pub waiting: Option<Pause>,
        pub terminated: Option<Pause>,
    }

    /// Why a container is not running.
    pub struct Pause {
        pub reason: String,
        pub exit_code: i64,
        pub finished_at: Option<Timestamp>,
    }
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
