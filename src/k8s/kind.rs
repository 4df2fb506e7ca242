//! The kinds of object that we read, and where the API server keeps them.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

/// Where the API server keeps a kind of object.
#[derive(Clone, Copy, Debug)]
pub struct Resource<'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
    pub plural: &'a str,
    pub namespaced: bool,
}

macro_rules! kinds {
    ($($kind:ident: $group:literal $version:literal $plural:literal $namespaced:literal,)*) => {
        /// The kinds of object that are evidence.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum Kind {
            $($kind,)*
            Custom(Arc<CustomWorkload>),
        }

        impl Kind {
            pub const BUILT_IN: &[Self] = &[$(Self::$kind,)*];

            pub fn resource(&self) -> Resource<'_> {
                let (group, version, kind, plural, namespaced) = match self {
                    $(Self::$kind => ($group, $version, stringify!($kind), $plural, $namespaced),)*
                    Self::Custom(entry) => (&*entry.group, &*entry.version, &*entry.kind, &*entry.resource, true),
                };
                Resource { group, version, kind, plural, namespaced }
            }
        }
    };
}

kinds! {
    ConfigMap: "" "v1" "configmaps" true,
    Secret: "" "v1" "secrets" true,
    ServiceAccount: "" "v1" "serviceaccounts" true,
    PersistentVolumeClaim: "" "v1" "persistentvolumeclaims" true,
    LimitRange: "" "v1" "limitranges" true,
    ResourceQuota: "" "v1" "resourcequotas" true,
    Service: "" "v1" "services" true,
    Pod: "" "v1" "pods" true,
    ReplicationController: "" "v1" "replicationcontrollers" true,
    Deployment: "apps" "v1" "deployments" true,
    StatefulSet: "apps" "v1" "statefulsets" true,
    ReplicaSet: "apps" "v1" "replicasets" true,
    DaemonSet: "apps" "v1" "daemonsets" true,
    CronJob: "batch" "v1" "cronjobs" true,
    Job: "batch" "v1" "jobs" true,
    HorizontalPodAutoscaler: "autoscaling" "v2" "horizontalpodautoscalers" true,
    PodDisruptionBudget: "policy" "v1" "poddisruptionbudgets" true,
    PersistentVolume: "" "v1" "persistentvolumes" false,
    Namespace: "" "v1" "namespaces" false,
    Node: "" "v1" "nodes" false,
    StorageClass: "storage.k8s.io" "v1" "storageclasses" false,
    PriorityClass: "scheduling.k8s.io" "v1" "priorityclasses" false,
    RuntimeClass: "node.k8s.io" "v1" "runtimeclasses" false,
    CustomResourceDefinition: "apiextensions.k8s.io" "v1" "customresourcedefinitions" false,
}

impl Kind {
    /// The watched kinds that keep a template for Pods yet to come.
    pub const WITH_TEMPLATE: &[Self] = &[Self::Deployment, Self::StatefulSet, Self::DaemonSet, Self::CronJob];

    pub fn named(group: &str, kind: &str, custom: &[CustomWorkload]) -> Option<Self> {
        let built_in =
            Self::BUILT_IN.iter().find(|known| (known.resource().group, known.resource().kind) == (group, kind));
        let custom = || custom.iter().find(|entry| entry.group == group && entry.kind == kind);
        built_in.cloned().or_else(|| Some(Self::Custom(Arc::new(custom()?.clone()))))
    }

    pub fn is_scalable(&self) -> bool {
        matches!(
            self,
            Self::Deployment | Self::StatefulSet | Self::ReplicaSet | Self::ReplicationController | Self::Custom(_)
        )
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.resource().kind)
    }
}

/// A custom kind that is treated as a workload.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct CustomWorkload {
    pub group: String,
    pub version: String,
    pub kind: String,
    /// The plural name in its URL.
    pub resource: String,
    /// The field with its count, such as `spec.replicas`.
    pub replicas: Option<String>,
    /// The field with its Pod template, such as `spec.template`.
    pub template: Option<String>,
}
