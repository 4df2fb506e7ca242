//! The fields of a Pod that rules read. Leaving out the rest keeps a review cheap.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, Unexpected, Visitor};

use super::api_structs::api_structs;
use super::placement::{Affinity, OS_LABEL, Toleration, confined_to};
use super::quantity::Resources;
use super::sorted_map::SortedMap;
use super::text::Text;
use super::volume::Volume;

pub type Labels = SortedMap<Text>;

api_structs! {
    pub struct Metadata {
        pub name: Text,
        pub generate_name: Text,
        pub namespace: Text,
        pub uid: Text,
        pub resource_version: Text,
        pub generation: i64,
        pub finalizers: Vec<Text>,
        pub labels: Labels,
        pub annotations: Labels,
        pub owner_references: Vec<Owner>,
        pub managed_fields: Vec<FieldManager>,
        pub creation_timestamp: Option<Text>,
        pub deletion_timestamp: Option<Text>,
    }

    pub struct Owner {
        pub api_version: Text,
        pub kind: Text,
        pub name: Text,
        pub uid: Text,
        pub controller: bool,
    }

    pub struct FieldManager {
        pub manager: Text,
        pub subresource: Text,
    }

    pub struct Named {
        pub name: Text,
    }

    pub struct PodSpec {
        pub containers: Vec<Container>,
        pub init_containers: Vec<Container>,
        pub volumes: Vec<Volume>,
        pub image_pull_secrets: Vec<Named>,
        pub restart_policy: Text,
        pub active_deadline_seconds: Option<i64>,
        pub service_account_name: Text,
        pub service_account: Text,
        pub automount_service_account_token: Option<bool>,
        pub enable_service_links: Option<bool>,
        pub security_context: SecurityContext,
        pub host_network: bool,
        pub os: Named,
        pub resources: Requirements,
        pub overhead: Resources,
        pub priority_class_name: Text,
        pub runtime_class_name: Text,
        pub scheduler_name: Text,
        pub scheduling_gates: Vec<Named>,
        pub node_name: Text,
        pub node_selector: Labels,
        pub affinity: Affinity,
        pub tolerations: Vec<Toleration>,
    }

    pub struct Container {
        pub name: Text,
        pub image: Text,
        pub image_pull_policy: Text,
        pub command: Vec<String>,
        pub args: Vec<String>,
        pub working_dir: Text,
        pub env: Vec<EnvVar>,
        pub env_from: Vec<EnvFrom>,
        pub ports: Vec<Port>,
        pub volume_mounts: Vec<VolumeMount>,
        pub volume_devices: Vec<VolumeDevice>,
        pub resources: Requirements,
        pub security_context: SecurityContext,
        pub restart_policy: Text,
        pub stdin: bool,
        pub tty: bool,
        pub startup_probe: Option<Box<Handler>>,
        pub readiness_probe: Option<Box<Handler>>,
        pub liveness_probe: Option<Box<Handler>>,
        pub lifecycle: Lifecycle,
    }

    pub struct EnvVar {
        pub name: Text,
        pub value: Text,
        pub value_from: Option<Box<EnvSource>>,
    }

    pub struct EnvSource {
        pub config_map_key_ref: Option<KeyRef>,
        pub secret_key_ref: Option<KeyRef>,
    }

    pub struct EnvFrom {
        pub prefix: Text,
        pub config_map_ref: Option<KeyRef>,
        pub secret_ref: Option<KeyRef>,
    }

    pub struct KeyRef {
        pub name: Text,
        pub key: Text,
        pub optional: bool,
    }

    pub struct Port {
        pub name: Text,
        pub container_port: i64,
        pub host_port: i64,
        pub protocol: Text,
    }

    pub struct VolumeMount {
        pub name: Text,
        pub mount_path: Text,
        pub sub_path: Text,
        pub sub_path_expr: Text,
        pub read_only: bool,
    }

    pub struct VolumeDevice {
        pub name: Text,
        pub device_path: Text,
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
        pub post_start: Option<Box<Handler>>,
        pub pre_stop: Option<Box<Handler>>,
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
        pub host: Text,
        pub port: Option<IntOrString>,
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum IntOrString {
    Int(i64),
    String(Text),
}

// By hand, because an untagged enum words an error for each variant that it passes over.
impl<'de> Deserialize<'de> for IntOrString {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(IntOrStringVisitor)
    }
}

struct IntOrStringVisitor;

impl Visitor<'_> for IntOrStringVisitor {
    type Value = IntOrString;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a whole number or a string")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<IntOrString, E> {
        Ok(IntOrString::String(text.into()))
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<IntOrString, E> {
        Ok(IntOrString::Int(number))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<IntOrString, E> {
        number.try_into().map(IntOrString::Int).map_err(|_| E::invalid_value(Unexpected::Unsigned(number), &self))
    }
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
        self.os.name == "windows"
            || confined_to(self, OS_LABEL).is_some_and(|names| names.iter().all(|os| *os == "windows"))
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
        .filter_map(|(hook, handler)| Some((hook, handler.as_deref()?)))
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
