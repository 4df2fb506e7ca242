//! The objects around a workload that decide whether its Pods can start.

use serde::Deserialize;

use super::kind::CustomWorkload;
use super::metadata::{Labels, Named};
use super::pod::IntOrString;
use super::quantity::Resources;
use super::selector::{LabelSelector, Requirement, Toleration};
use super::workload::{Target, Workload};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServiceAccount {
    pub image_pull_secrets: Vec<Named>,
    pub automount_service_account_token: Option<bool>,
    /// In seconds since 1970.
    #[serde(skip)]
    pub last_written: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Namespace {
    pub labels: Labels,
    pub annotations: Labels,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Autoscaler {
    pub scale_target_ref: Target,
    pub max_replicas: i64,
    pub min_replicas: Option<i64>,
    pub metrics: Vec<Metric>,
    /// How `autoscaling/v1` writes its one metric.
    #[serde(rename = "targetCPUUtilizationPercentage")]
    pub cpu_percentage: Option<i64>,
    /// A custom resource owns it, or so it says.
    #[serde(skip)]
    pub is_derived: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metric {
    #[serde(alias = "containerResource")]
    pub resource: ResourceMetric,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ResourceMetric {
    pub name: String,
    pub container: String,
    pub target: MetricTarget,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MetricTarget {
    pub average_utilization: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DisruptionBudget {
    pub selector: Option<LabelSelector>,
    pub min_available: Option<IntOrString>,
    pub max_unavailable: Option<IntOrString>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Service {
    #[serde(rename = "clusterIP")]
    pub cluster_ip: String,
    pub r#type: String,
    pub selector: Labels,
    pub ports: Vec<ServicePort>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServicePort {
    pub name: String,
    pub protocol: String,
    pub port: i64,
    pub target_port: Option<IntOrString>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LimitRange {
    pub limits: Vec<Limit>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Limit {
    pub r#type: String,
    pub min: Resources,
    pub max: Resources,
    pub default: Resources,
    pub default_request: Resources,
    pub max_limit_request_ratio: Resources,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Quota {
    pub spec: QuotaSpec,
    pub status: QuotaStatus,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct QuotaSpec {
    pub hard: Resources,
    pub scopes: Vec<String>,
    pub scope_selector: ScopeSelector,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ScopeSelector {
    pub match_expressions: Vec<Requirement>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct QuotaStatus {
    pub used: Resources,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StorageClass {
    pub provisioner: String,
    #[serde(skip)]
    pub is_default: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DeviceClass {
    pub extended_resource_name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PriorityClass {
    pub global_default: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RuntimeClass {
    pub handler: String,
    pub overhead: Overhead,
    pub scheduling: Scheduling,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Overhead {
    pub pod_fixed: Resources,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Scheduling {
    pub node_selector: Labels,
    pub tolerations: Vec<Toleration>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Crd {
    pub group: String,
    pub names: CrdNames,
    pub versions: Vec<CrdVersion>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CrdVersion {
    pub name: String,
    pub served: bool,
    pub storage: bool,
    pub subresources: Subresources,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct CrdNames {
    pub kind: String,
    pub plural: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Subresources {
    pub scale: ScaleSubresource,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ScaleSubresource {
    pub spec_replicas_path: String,
}

impl Crd {
    /// Its kind as a workload, if it has a scale subresource.
    pub fn scalable_kind(&self) -> Option<CustomWorkload> {
        let scalable = self.versions.iter().filter(|version| {
            version.served && !version.subresources.scale.spec_replicas_path.is_empty()
        });
        let version = scalable.max_by_key(|version| version.storage)?;
        Some(CustomWorkload {
            group: self.group.clone(),
            version: version.name.clone(),
            kind: self.names.kind.clone(),
            resource: self.names.plural.clone(),
            replicas: Some(
                version
                    .subresources
                    .scale
                    .spec_replicas_path
                    .trim_start_matches('.')
                    .to_owned(),
            ),
            is_discovered: true,
            ..CustomWorkload::default()
        })
    }
}

impl Autoscaler {
    pub fn scales(&self, workload: &Workload) -> bool {
        self.scale_target_ref.kind == workload.kind && self.scale_target_ref.name == workload.name()
    }
}
