//! The Pod spec.

use super::kind::Kind;
use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use super::metadata::{Labels, Marker, Named};
use super::quantity::{Requirements, Resources};
use super::selector::{Affinity, OS_LABEL, Toleration};
use super::volume::{ResourceRef, Volume};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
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
    pub share_process_namespace: bool,
    pub host_users: Option<bool>,
    pub dns_policy: String,
    pub dns_config: Marker,
    pub topology_spread_constraints: Vec<TopologySpread>,
    pub resource_claims: Vec<Named>,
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

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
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
    pub restart_policy_rules: Marker,
    pub termination_message_path: String,
    pub stdin: bool,
    pub stdin_once: bool,
    pub tty: bool,
    pub startup_probe: Option<Box<Handler>>,
    pub readiness_probe: Option<Box<Handler>>,
    pub liveness_probe: Option<Box<Handler>>,
    pub lifecycle: Lifecycle,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EnvVar {
    pub name: String,
    pub value: String,
    pub value_from: Option<Box<EnvSource>>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EnvSource {
    pub config_map_key_ref: Option<KeyRef>,
    pub secret_key_ref: Option<KeyRef>,
    pub resource_field_ref: Option<ResourceRef>,
    pub file_key_ref: Option<FileKeyRef>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FileKeyRef {
    pub volume_name: String,
    pub path: String,
    pub optional: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TopologySpread {
    pub topology_key: String,
    pub when_unsatisfiable: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EnvFrom {
    pub prefix: String,
    pub config_map_ref: Option<KeyRef>,
    pub secret_ref: Option<KeyRef>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KeyRef {
    pub name: String,
    pub key: String,
    pub optional: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Port {
    pub name: String,
    pub container_port: i64,
    pub host_port: i64,
    pub protocol: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct VolumeMount {
    pub name: String,
    pub mount_path: String,
    pub sub_path: String,
    pub sub_path_expr: String,
    pub read_only: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct VolumeDevice {
    pub name: String,
    pub device_path: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SecurityContext {
    pub run_as_user: Option<i64>,
    pub run_as_non_root: Option<bool>,
    pub read_only_root_filesystem: bool,
    pub run_as_group: Option<i64>,
    pub fs_group: Option<i64>,
    pub supplemental_groups: Vec<i64>,
    pub supplemental_groups_policy: String,
    pub privileged: bool,
    pub capabilities: Capabilities,
    pub sysctls: Vec<Sysctl>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Capabilities {
    pub add: Vec<String>,
    pub drop: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sysctl {
    pub name: String,
    pub value: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Lifecycle {
    pub post_start: Option<Box<Handler>>,
    pub pre_stop: Option<Box<Handler>>,
}

/// What a probe or a lifecycle hook does.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Handler {
    pub exec: Option<Exec>,
    pub http_get: Option<Endpoint>,
    pub tcp_socket: Option<Endpoint>,
    pub grpc: Option<Endpoint>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Exec {
    pub command: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Endpoint {
    pub host: String,
    pub scheme: String,
    pub port: Option<IntOrString>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Value")]
pub enum IntOrString {
    Int(i64),
    String(String),
}

impl TryFrom<Value> for IntOrString {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(text) => Ok(Self::String(text)),
            other => other
                .as_i64()
                .map(Self::Int)
                .ok_or("expected a whole number or a string"),
        }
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

impl PodSpec {
    pub fn all_containers(&self) -> impl Iterator<Item = &Container> {
        self.init_containers.iter().chain(&self.containers)
    }

    pub fn must_run_as_non_root(&self, container: &Container) -> bool {
        container
            .security_context
            .run_as_non_root
            .or(self.security_context.run_as_non_root)
            == Some(true)
    }

    pub fn account(&self) -> &str {
        [&self.service_account_name, &self.service_account]
            .into_iter()
            .find(|name| !name.is_empty())
            .map_or("default", |name| name)
    }

    pub fn is_windows(&self) -> bool {
        self.os.name == "windows"
            || confined_to(self, OS_LABEL)
                .is_some_and(|names| names.iter().all(|os| *os == "windows"))
    }

    /// The TCP ports that it takes on its node.
    pub fn host_ports(&self) -> impl Iterator<Item = u16> {
        let ports = self
            .containers
            .iter()
            .flat_map(|container| &container.ports)
            .filter(|port| port.protocol() == "TCP");
        ports
            .filter_map(|port| {
                u16::try_from(if self.host_network {
                    port.container_port
                } else {
                    port.host_port
                })
                .ok()
            })
            .filter(|port| *port > 0)
    }

    pub fn is_mounted(&self, volume: &str) -> bool {
        self.all_containers().any(|container| {
            container
                .volume_mounts
                .iter()
                .any(|mount| mount.name == volume)
                || container
                    .volume_devices
                    .iter()
                    .any(|device| device.name == volume)
        })
    }
}

pub fn either<'a>(
    config_map: &'a Option<KeyRef>,
    secret: &'a Option<KeyRef>,
) -> Option<(Kind, &'a KeyRef)> {
    config_map
        .as_ref()
        .map(|found| (Kind::ConfigMap, found))
        .or(secret.as_ref().map(|found| (Kind::Secret, found)))
}

impl Container {
    /// Each `envFrom` entry: its index, prefix, kind and reference.
    pub fn env_sources(&self) -> impl Iterator<Item = (usize, &str, Kind, &KeyRef)> {
        self.env_from
            .iter()
            .enumerate()
            .filter_map(|(index, from)| {
                let (kind, reference) = either(&from.config_map_ref, &from.secret_ref)?;
                Some((index, from.prefix.as_str(), kind, reference))
            })
    }

    /// Each `env` entry that reads a key: its index, kind and reference.
    pub fn env_keys(&self) -> impl Iterator<Item = (usize, Kind, &KeyRef)> {
        self.env.iter().enumerate().filter_map(|(index, variable)| {
            let source = variable.value_from.as_ref()?;
            let (kind, reference) = either(&source.config_map_key_ref, &source.secret_key_ref)?;
            Some((index, kind, reference))
        })
    }

    pub fn port_number(&self, endpoint: &Endpoint) -> Option<i64> {
        match endpoint.port.as_ref()? {
            IntOrString::Int(number) => Some(*number),
            IntOrString::String(name) => Some(
                self.ports
                    .iter()
                    .find(|port| port.name == *name)?
                    .container_port,
            ),
        }
    }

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
    /// The field that makes the kubelet connect to a port, and that port.
    pub fn endpoint(&self) -> Option<(&'static str, &Endpoint)> {
        [
            ("httpGet", &self.http_get),
            ("tcpSocket", &self.tcp_socket),
            ("grpc", &self.grpc),
        ]
        .into_iter()
        .find_map(|(field, endpoint)| Some((field, endpoint.as_ref()?)))
    }
}

impl Port {
    pub fn protocol(&self) -> &str {
        if self.protocol.is_empty() {
            "TCP"
        } else {
            &self.protocol
        }
    }
}

/// The values of a node label to which the spec itself confines a Pod, if it does.
pub fn confined_to<'a>(pod: &'a PodSpec, label: &str) -> Option<Vec<&'a str>> {
    let is_label = |key: &str| key.strip_prefix("beta.").unwrap_or(key) == label;
    if let Some((_, value)) = pod.node_selector.iter().find(|(key, _)| is_label(key)) {
        return Some(vec![value]);
    }
    let mut values = Vec::new();
    for term in &pod.affinity.node_affinity.required.node_selector_terms {
        let wanted = term
            .match_expressions
            .iter()
            .find(|wanted| is_label(&wanted.key) && wanted.operator == "In")?;
        values.extend(wanted.values.iter().map(String::as_str));
    }
    (!values.is_empty()).then_some(values)
}
