//! A write to be judged, and who is making it.

use serde::{Deserialize, Serialize};

use crate::model::census::Census;
use crate::model::settings::Settings;
use crate::model::text::Text;
use crate::model::workload::Workload;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Author {
    Person,
    /// A controller derived it from a workload that has been judged already.
    Controller,
    /// An operator made it for a custom resource, so nobody would read a refusal.
    Operator,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct User {
    pub username: Text,
    pub groups: Vec<Text>,
}

impl User {
    fn is_built_in_controller(&self) -> bool {
        let account = self.username.strip_prefix("system:serviceaccount:kube-system:");
        let is_workload_controller = |name| {
            matches!(
                name,
                "deployment-controller" | "replicaset-controller" | "replication-controller" | "statefulset-controller"
            ) || matches!(name, "daemon-set-controller" | "job-controller" | "cronjob-controller")
                || matches!(name, "horizontal-pod-autoscaler" | "generic-garbage-collector")
        };
        self.username == "system:kube-controller-manager" || account.is_some_and(is_workload_controller)
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub workload: Box<Workload>,
    pub previous: Option<Box<Workload>>,
    pub namespace: String,
    pub user: User,
    pub author: Author,
    pub dry_run: bool,
    /// It comes from the API server, which has applied its own admission steps.
    pub is_live: bool,
    /// It is being created, so nothing in the cluster is its own yet.
    pub is_new: bool,
    pub census: Option<Census>,
}

impl Request {
    pub fn new(workload: impl Into<Box<Workload>>, namespace: String, user: User, settings: &Settings) -> Self {
        let workload = workload.into();
        let author = match workload.metadata.controller() {
            _ if user.is_built_in_controller() => Author::Controller,
            None => Author::Person,
            Some(owner) if owner.is_built_in() => Author::Controller,
            Some(owner) => {
                let is_judged = settings
                    .workloads
                    .iter()
                    .any(|entry| entry.group == owner.group() && entry.kind == owner.kind && entry.template.is_some());
                if is_judged { Author::Controller } else { Author::Operator }
            }
        };
        Self {
            workload,
            previous: None,
            namespace,
            user,
            author,
            dry_run: false,
            is_live: false,
            is_new: false,
            census: None,
        }
    }

    pub fn is_new_pod(&self) -> bool {
        self.workload.is_pod() && self.previous.is_none()
    }

    /// Writes that clean up, and the steady rewrites of Pods and of operators' objects.
    pub fn always_passes(&self) -> bool {
        let new = &self.workload;
        let is_unchanged = |old: &Workload| old.template.spec == new.template.spec && old.count == new.count;
        let is_routine = new.is_pod() || self.author != Author::Person;
        new.metadata.deletion_timestamp.is_some()
            || self.previous.as_ref().is_some_and(|old| is_routine && is_unchanged(old))
    }
}
