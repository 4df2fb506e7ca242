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

pub const CONTROLLER_REVISIONS: Resource = Resource {
    group: "apps",
    version: "v1",
    kind: "ControllerRevision",
    plural: "controllerrevisions",
    namespaced: true,
};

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
    ExternalSecret: "external-secrets.io" "v1" "externalsecrets" true,
    SealedSecret: "bitnami.com" "v1alpha1" "sealedsecrets" true,
    Certificate: "cert-manager.io" "v1" "certificates" true,
    DeviceClass: "resource.k8s.io" "v1" "deviceclasses" false,
    NodePool: "karpenter.sh" "v1" "nodepools" false,
    Policy: "seaworthy.dev" "v1alpha1" "policies" false,
}

impl Kind {
    /// The watched kinds that keep a template for Pods yet to come.
    pub const WITH_TEMPLATE: &[Self] = &[
        Self::Deployment,
        Self::StatefulSet,
        Self::DaemonSet,
        Self::CronJob,
    ];

    pub fn named(group: &str, kind: &str, custom: &[CustomWorkload]) -> Option<Self> {
        let built_in = Self::BUILT_IN
            .iter()
            .find(|known| (known.resource().group, known.resource().kind) == (group, kind));
        let custom = || CustomWorkload::find(custom, group, kind);
        built_in
            .cloned()
            .or_else(|| Some(Self::Custom(Arc::new(custom()?.clone()))))
    }

    /// Those that say which Secret a controller will make.
    pub const MAKING_SECRETS: [Self; 3] =
        [Self::ExternalSecret, Self::SealedSecret, Self::Certificate];

    /// Whether a cluster has it only if its CRD is installed, or its API is new enough.
    pub fn is_optional(&self) -> bool {
        Self::MAKING_SECRETS.contains(self)
            || matches!(self, Self::DeviceClass | Self::NodePool | Self::Policy)
    }

    pub fn is_scalable(&self) -> bool {
        matches!(
            self,
            Self::Deployment
                | Self::StatefulSet
                | Self::ReplicaSet
                | Self::ReplicationController
                | Self::Custom(_)
        )
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.resource().kind)
    }
}

/// A custom kind that is treated as a workload.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct CustomWorkload {
    pub group: String,
    pub version: String,
    pub kind: String,
    /// The plural name in its URL.
    pub resource: String,
    /// The field with its count or its maximum, such as `spec.replicas`.
    pub replicas: Option<String>,
    /// The field with its Pod template, such as `spec.template`.
    pub template: Option<String>,
    /// Annotations of its template that hold its maximum, in place of a field. In them, 0 means no limit.
    #[serde(default)]
    pub replicas_annotations: Vec<String>,
    /// Annotations of its template that make it start so many Pods at once.
    #[serde(default)]
    pub min_replicas_annotations: Vec<String>,
    /// For an autoscaler: the field with its minimum.
    pub min_replicas: Option<String>,
    /// The field that says how many Pods each replica has.
    pub parallelism: Option<String>,
    /// A proxy in its Pods makes the readiness probe.
    #[serde(default)]
    pub proxies_readiness: bool,
    /// Its count if that is left out.
    pub default_replicas: Option<i64>,
    /// A maximum that is left out means no limit.
    #[serde(default)]
    pub unlimited_by_default: bool,
    /// Unless this key sets one for the whole cluster.
    pub default_from: Option<ConfigMapKey>,
    /// For an autoscaler: what it scales.
    pub target: Option<TargetField>,
    /// The kind that owns the HPA which its operator derives from it.
    pub autoscaler_owner: Option<String>,
    /// The `restartPolicy` that its operator gives to a template without one.
    pub restart_policy: Option<String>,
    /// The variables that its operator adds to each container.
    #[serde(default)]
    pub variables: Vec<String>,
    /// The resources of its group that lie between it and its Pods. The chart grants the right to read them.
    #[serde(default)]
    pub owns: Vec<String>,
    /// It was found by its scale subresource, so it may count something other than Pods.
    #[serde(skip)]
    pub is_discovered: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ConfigMapKey {
    pub namespace: String,
    pub config_map: String,
    pub key: String,
}

/// The field that names a target, and what that target is if the field gives only a name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct TargetField {
    pub field: String,
    pub api_version: String,
    pub kind: String,
}

impl CustomWorkload {
    /// The first of its names that could not stand in a webhook's rule.
    pub fn malformed_name(&self) -> Option<&'static str> {
        let is_name = |name: &str| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
        };
        let group = if self.group.is_empty() {
            "core"
        } else {
            &self.group
        };
        let names = [
            ("group", group),
            ("version", &self.version),
            ("kind", &self.kind),
            ("resource", &self.resource),
        ];
        names
            .into_iter()
            .find(|(_, name)| !is_name(name))
            .map(|(field, _)| field)
    }

    pub fn find<'a>(entries: &'a [Self], group: &str, kind: &str) -> Option<&'a Self> {
        entries
            .iter()
            .find(|entry| entry.group == group && entry.kind == kind)
    }

    /// The annotation or field that holds its count.
    pub fn count_field(&self) -> Option<String> {
        let annotation = || Some(self.annotation_field(self.replicas_annotations.first()?));
        self.replicas.clone().or_else(annotation)
    }

    pub fn annotation_field(&self, key: &str) -> String {
        format!(
            "{}.metadata.annotations[{key}]",
            self.template.as_deref().unwrap_or_default()
        )
    }
}
