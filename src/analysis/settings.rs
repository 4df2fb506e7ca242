//! The parts of a policy that rules read.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::program::table::Programs;
use crate::k8s::image_ref::ImageRef;
use crate::k8s::keyring::key_matches;
use crate::k8s::kind::CustomWorkload;
use crate::k8s::quantity::Quantity;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub max_replicas: i64,
    pub hard_max_replicas: i64,
    /// No annotation of a workload's lifts its Namespace's ceiling.
    pub is_ceiling_fixed: bool,
    /// The first entry that matches an image speaks for it.
    pub registries: Vec<Registry>,
    pub injectors: Vec<Injector>,
    pub block_provisioners: Vec<String>,
    pub workloads: Vec<CustomWorkload>,
    pub storms: StormLimits,
    pub programs: Programs,
    /// Built-in and custom.
    pub rule_names: Vec<String>,
    pub images: ImageSettings,
    pub rehearsal: RehearsalSettings,
}

/// What is unset comes from the policy below.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct RehearsalSettings {
    /// How long an apply waits for a rehearsal, such as `15s`.
    #[schemars(with = "Option<String>")]
    deadline: Option<jiff::SignedDuration>,
    /// A Pod that may use more is not rehearsed. It is also the limit of a container that has none.
    max_memory: Option<Quantity>,
}

impl RehearsalSettings {
    pub fn or(self, base: Self) -> Self {
        Self {
            deadline: self.deadline.or(base.deadline),
            max_memory: self.max_memory.or(base.max_memory),
        }
    }

    pub fn deadline(&self) -> Duration {
        self.deadline
            .and_then(|deadline| Duration::try_from(deadline).ok())
            .unwrap_or_default()
            .min(Duration::from_secs(100))
    }

    /// In thousandths of a byte.
    pub fn max_memory(&self) -> i128 {
        self.max_memory.as_ref().map_or(0, |amount| amount.millis)
    }
}

/// What is unset comes from the policy below.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ImageSettings {
    /// How long a review waits for a registry, such as `2s`.
    #[schemars(with = "Option<String>")]
    deadline: Option<jiff::SignedDuration>,
    /// The memory for lists of files.
    cache_size: Option<Quantity>,
    /// Contact only these registries.
    pub only: Option<Vec<String>>,
    /// Files with further CAs to trust.
    pub ca_files: Option<Vec<PathBuf>>,
    /// Bytes a second at which nodes pull.
    pub pull_bandwidth: Option<Quantity>,
    pub warming: Warming,
}

/// What each replica may download in the background, of the images that the cluster uses.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Warming {
    enabled: Option<bool>,
    /// Bytes a second.
    bandwidth: Option<Quantity>,
    bytes_per_day: Option<Quantity>,
}

impl Warming {
    fn or(self, base: Self) -> Self {
        Self {
            enabled: self.enabled.or(base.enabled),
            bandwidth: self.bandwidth.or(base.bandwidth),
            bytes_per_day: self.bytes_per_day.or(base.bytes_per_day),
        }
    }

    pub fn bandwidth(&self) -> u64 {
        bytes(&self.bandwidth)
    }

    /// Zero if warming is off.
    pub fn bytes_a_day(&self) -> u64 {
        if self.enabled == Some(false) || self.bandwidth() == 0 {
            0
        } else {
            bytes(&self.bytes_per_day)
        }
    }
}

fn bytes(amount: &Option<Quantity>) -> u64 {
    amount
        .as_ref()
        .and_then(|amount| amount.units().try_into().ok())
        .unwrap_or(0)
}

impl ImageSettings {
    pub fn or(self, base: Self) -> Self {
        Self {
            deadline: self.deadline.or(base.deadline),
            cache_size: self.cache_size.or(base.cache_size),
            only: self.only.or(base.only),
            ca_files: self.ca_files.or(base.ca_files),
            pull_bandwidth: self.pull_bandwidth.or(base.pull_bandwidth),
            warming: self.warming.or(base.warming),
        }
    }

    pub fn deadline(&self) -> Duration {
        self.deadline
            .and_then(|deadline| deadline.try_into().ok())
            .unwrap_or_default()
    }

    pub fn may_contact(&self, image: &ImageRef) -> bool {
        self.only
            .as_ref()
            .is_none_or(|hosts| hosts.iter().any(|host| key_matches(host, image)))
    }

    pub fn cache_bytes(&self) -> u64 {
        bytes(&self.cache_size)
    }
}

impl Settings {
    pub fn nodes_log_in_for(&self, image: &ImageRef) -> bool {
        self.registry(image)
            .is_some_and(|entry| entry.credentials == Some(CredentialSource::Node))
    }

    /// The entry that says how nodes log in for this image.
    pub fn registry(&self, image: &ImageRef) -> Option<&Registry> {
        let speaks_of_credentials =
            |entry: &&Registry| entry.credentials.is_some() || entry.attach.is_some();
        self.registries
            .iter()
            .filter(speaks_of_credentials)
            .find(|entry| key_matches(&entry.host, image))
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Registry {
    /// Written as the keys of a pull secret are: globs, a port and a path are allowed.
    pub host: String,
    pub credentials: Option<CredentialSource>,
    /// The pull secret to add to Pods that have none for this registry.
    pub attach: Option<String>,
    /// Hosts that nodes ask before this one.
    #[serde(default)]
    pub mirrors: Vec<String>,
    /// Speak plain HTTP to it.
    #[serde(default)]
    pub plain_http: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Credentials")]
pub enum CredentialSource {
    /// Only a pull secret opens it.
    Required,
    /// Nodes may have credentials of their own.
    Node,
}

/// What another admission step or the runtime adds after we have seen a template.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Injector {
    pub name: String,
    /// No selector means every workload.
    pub selector: Option<InjectorSelector>,
    pub paths: Vec<String>,
    /// Annotations whose values are further paths.
    pub path_annotations: Vec<String>,
    pub images: Vec<String>,
    pub variables: Vec<String>,
    /// It sets `runAsUser`.
    pub user: bool,
    /// It sets requests and limits. If it has `images`, only in Pods with one of those.
    pub resources: bool,
    /// It adds shared libraries, so none can be known to be missing.
    pub libraries: bool,
    /// It makes the probes from inside the Pod, so they reach the loopback address.
    pub probes: bool,
}

/// Matches if any one entry does. Keys and values may hold `*`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct InjectorSelector {
    pub annotations: BTreeMap<String, String>,
    pub labels: BTreeMap<String, String>,
    pub namespace_annotations: BTreeMap<String, String>,
    pub namespace_labels: BTreeMap<String, String>,
    pub resources: Vec<String>,
    pub runtime_classes: Vec<String>,
    /// Variables that a container or its image sets.
    pub variables: Vec<String>,
    /// Pods that ask for devices through `resourceClaims`.
    pub resource_claims: bool,
}

/// Zero turns a limit off. What is unset comes from the policy below.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct StormLimits {
    pub max_owners: Option<u32>,
    pub max_pods_per_owner: Option<u32>,
    pub max_pods: Option<u32>,
    pub max_failed: Option<u32>,
    pub max_cron_runs: Option<u32>,
    /// Kinds of owner that each stand for one piece of work, as `Kind.group`. They add to those of the policy below.
    pub one_shot_owners: Vec<String>,
}

impl StormLimits {
    pub fn or(self, base: Self) -> Self {
        Self {
            max_owners: self.max_owners.or(base.max_owners),
            max_pods_per_owner: self.max_pods_per_owner.or(base.max_pods_per_owner),
            max_pods: self.max_pods.or(base.max_pods),
            max_failed: self.max_failed.or(base.max_failed),
            max_cron_runs: self.max_cron_runs.or(base.max_cron_runs),
            one_shot_owners: [self.one_shot_owners, base.one_shot_owners].concat(),
        }
    }
}
