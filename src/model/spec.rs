//! The fields of a Pod that rules read. Leaving out the rest keeps a review cheap.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::placement::{Affinity, Toleration};
use super::quantity::Resources;
use super::volume::Volume;

pub type Labels = BTreeMap<String, String>;

/// Declares structs that read as API objects do: camelCase names, and every field optional.
macro_rules! api_structs {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $item
    )*};
}
pub(crate) use api_structs;

api_structs! {
    pub struct Metadata {
        pub name: String,
        pub generate_name: String,
        pub namespace: String,
        pub uid: String,
        pub resource_version: String,
        pub generation: i64,
        pub finalizers: Vec<String>,
        pub labels: Labels,
        pub annotations: Labels,
        pub owner_references: Vec<Owner>,
        pub managed_fields: Vec<FieldManager>,
        pub creation_timestamp: Option<String>,
        pub deletion_timestamp: Option<String>,
    }

    pub struct Owner {
        pub api_version: String,
        pub kind: String,
        pub name: String,
        pub uid: String,
        pub controller: bool,
    }

    pub struct FieldManager {
        pub manager: String,
        pub subresource: String,
    }

    pub struct Named {
        pub name: String,
    }

    pub struct PodSpec {
        pub containers: Vec<Container>,
        pub init_containers: Vec<Container>,
        pub volumes: Vec<Volume>,
        pub image_pull_secrets: Vec<Named>,
        pub restart_policy: String,
        pub active_deadline_seconds: Option<i64>,
        pub service_account_name: String,
        pub service_account: String,
        pub automount_service_account_token: Option<bool>,
        pub enable_service_links: Option<bool>,
        pub security_context: SecurityContext,
        pub host_network: bool,
        pub os: Named,
        pub resources: Requirements,
        pub overhead: Resources,
        pub priority_class_name: String,
        pub runtime_class_name: String,
        pub scheduler_name: String,
        pub scheduling_gates: Vec<Named>,
        pub node_name: String,
        pub node_selector: Labels,
        pub affinity: Affinity,
        pub tolerations: Vec<Toleration>,
    }

    pub struct Container {
        pub name: String,
        pub image: String,
        pub image_pull_policy: String,
        pub command: Vec<String>,
        pub args: Vec<String>,
        pub working_dir: String,
        pub env: Vec<EnvVar>,
        pub env_from: Vec<EnvFrom>,
        pub ports: Vec<Port>,
        pub volume_mounts: Vec<VolumeMount>,
        pub volume_devices: Vec<VolumeDevice>,
        pub resources: Requirements,
        pub security_context: SecurityContext,
        pub restart_policy: String,
        pub stdin: bool,
        pub tty: bool,
        pub startup_probe: Option<Handler>,
        pub readiness_probe: Option<Handler>,
        pub liveness_probe: Option<Handler>,
        pub lifecycle: Lifecycle,
    }

    pub struct EnvVar {
        pub name: String,
        pub value: String,
        pub value_from: Option<EnvSource>,
    }

    pub struct EnvSource {
        pub config_map_key_ref: Option<KeyRef>,
        pub secret_key_ref: Option<KeyRef>,
    }

    pub struct EnvFrom {
        pub prefix: String,
        pub config_map_ref: Option<KeyRef>,
        pub secret_ref: Option<KeyRef>,
    }

    pub struct KeyRef {
        pub name: String,
        pub key: String,
        pub optional: bool,
    }

    pub struct Port {
        pub name: String,
        pub container_port: i64,
        pub host_port: i64,
        pub protocol: String,
    }

    pub struct VolumeMount {
        pub name: String,
        pub mount_path: String,
        pub sub_path: String,
        pub sub_path_expr: String,
        pub read_only: bool,
    }

    pub struct VolumeDevice {
        pub name: String,
        pub device_path: String,
    }

    pub struct Requirements {
        pub requests: Resources,
        pub limits: Resources,
    }

    pub struct SecurityContext {
        pub run_as_user: Option<i64>,
        pub run_as_non_root: Option<bool>,
        pub read_only_root_filesystem: bool,
    }

    pub struct Lifecycle {
        pub post_start: Option<Handler>,
        pub pre_stop: Option<Handler>,
    }

    /// What a probe or a lifecycle hook does.
    pub struct Handler {
        pub exec: Option<Exec>,
        pub http_get: Option<Dial>,
        pub tcp_socket: Option<Dial>,
        pub grpc: Option<Dial>,
    }

    pub struct Exec {
        pub command: Vec<String>,
    }

    pub struct Dial {
        pub host: String,
        pub port: Option<IntOrString>,
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected a whole number or a string")]
pub enum IntOrString {
    Int(i64),
    String(String),
}

impl fmt::Display for IntOrString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(number) => number.fmt(f),
            Self::String(text) => text.fmt(f),
        }
    }
}

/// A field that matters only for being there.
pub type Marker = Option<IgnoredAny>;

/// The moments at which the kubelet runs a [`Handler`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hook {
    Startup,
    Readiness,
    Liveness,
    PostStart,
    PreStop,
}

impl Hook {
    pub fn field(self) -> &'static str {
        match self {
            Self::Startup => "startupProbe",
            Self::Readiness => "readinessProbe",
            Self::Liveness => "livenessProbe",
            Self::PostStart => "lifecycle.postStart",
            Self::PreStop => "lifecycle.preStop",
        }
    }
}

impl Metadata {
    pub fn controller(&self) -> Option<&Owner> {
        self.owner_references.iter().find(|owner| owner.controller)
    }
}

impl Owner {
    pub fn group(&self) -> &str {
        api_group(&self.api_version)
    }

    pub fn is_built_in(&self) -> bool {
        matches!(
            (self.group(), self.kind.as_str()),
            ("apps", "Deployment" | "ReplicaSet" | "StatefulSet" | "DaemonSet")
                | ("batch", "Job" | "CronJob")
                | ("", "ReplicationController" | "Node")
        )
    }
}

pub fn api_group(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

impl PodSpec {
    pub fn all_containers(&self) -> impl Iterator<Item = &Container> {
        self.init_containers.iter().chain(&self.containers)
    }

    pub fn account(&self) -> &str {
        [&self.service_account_name, &self.service_account]
            .into_iter()
            .find(|name| !name.is_empty())
            .map_or("default", |name| name)
    }

    pub fn is_windows(&self) -> bool {
        self.os.name == "windows" || self.node_selector.get("kubernetes.io/os").is_some_and(|os| os == "windows")
    }

    pub fn is_mounted(&self, volume: &str) -> bool {
        self.all_containers().any(|container| {
            container.volume_mounts.iter().any(|mount| mount.name == volume)
                || container.volume_devices.iter().any(|device| device.name == volume)
        })
    }
}

impl Container {
    pub fn handlers(&self) -> impl Iterator<Item = (Hook, &Handler)> {
        [
            (Hook::Startup, &self.startup_probe),
            (Hook::Readiness, &self.readiness_probe),
            (Hook::Liveness, &self.liveness_probe),
            (Hook::PostStart, &self.lifecycle.post_start),
            (Hook::PreStop, &self.lifecycle.pre_stop),
        ]
        .into_iter()
        .filter_map(|(hook, handler)| Some((hook, handler.as_ref()?)))
    }
}

impl Handler {
    /// The port that it dials, and the field that holds it.
    pub fn dial(&self) -> Option<(&'static str, &Dial)> {
        [("httpGet", &self.http_get), ("tcpSocket", &self.tcp_socket), ("grpc", &self.grpc)]
            .into_iter()
            .find_map(|(field, dial)| Some((field, dial.as_ref()?)))
    }
}

impl Port {
    pub fn protocol(&self) -> &str {
        if self.protocol.is_empty() { "TCP" } else { &self.protocol }
    }
}
