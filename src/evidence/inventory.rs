//! What `audit` has listed of a running cluster.

use std::sync::Arc;

use super::facts::Fact;
use crate::k8s::metadata::Metadata;
use crate::k8s::status::{Observed, Status};
use crate::k8s::workload::Workload;

#[derive(Default)]
pub struct Inventory {
    /// The workloads that a person or an operator wrote.
    pub workloads: Vec<ListedWorkload>,
    pub pods: Vec<Instance>,
    pub jobs: Vec<Instance>,
    /// A Namespace's spec has only finalizers, which read as those of metadata do.
    pub namespaces: Vec<Observed<Metadata>>,
    /// The admission webhooks that are reached through a Service.
    pub webhooks: Vec<ServiceWebhook>,
}

pub struct ListedWorkload {
    pub api_version: String,
    pub workload: Arc<Workload>,
    /// Its pods, as indexes into [`Inventory::pods`]. A Pod counts for itself.
    pub pods: Vec<usize>,
}

/// A pod or a Job.
pub struct Instance {
    pub metadata: Metadata,
    pub status: Status,
    pub fact: Fact,
    pub node_name: String,
    pub has_deadline: bool,
}

pub struct ServiceWebhook {
    pub kind: &'static str,
    pub configuration: String,
    pub name: String,
    /// As `namespace/name`.
    pub service: String,
    pub fails_closed: bool,
    pub backing: Backing,
}

/// What stands behind a Service.
#[derive(Clone, Copy, PartialEq)]
pub enum Backing {
    NoService,
    NoEndpoints,
    Endpoints(usize),
    Unknown,
}

impl Inventory {
    pub fn pods_of<'a>(&'a self, listed: &'a ListedWorkload) -> impl Iterator<Item = &'a Instance> {
        listed.pods.iter().map(|index| &self.pods[*index])
    }
}
