//! What every object has: a name, labels and owners.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

pub type Labels = BTreeMap<String, String>;

/// A field that matters only for being there.
pub type Marker = Option<IgnoredAny>;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Object<Spec: Default> {
    pub metadata: Metadata,
    pub spec: Spec,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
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

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Owner {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
    pub controller: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FieldManager {
    pub manager: String,
    pub operation: String,
    pub subresource: String,
    pub time: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Named {
    pub name: String,
}

fn latest<'a>(times: impl Iterator<Item = &'a String>) -> i64 {
    times
        .filter_map(|time| time.parse().ok())
        .map(Timestamp::as_second)
        .max()
        .unwrap_or(0)
}

impl Metadata {
    /// In seconds since 1970, or 0 if it does not say.
    pub fn last_written(&self) -> i64 {
        latest(
            self.managed_fields
                .iter()
                .flat_map(|entry| &entry.time)
                .chain(&self.creation_timestamp),
        )
    }

    /// As [`Self::last_written`], but not by way of its status or its scale.
    pub fn last_edited(&self) -> i64 {
        let edits = self
            .managed_fields
            .iter()
            .filter(|entry| entry.subresource.is_empty());
        latest(
            edits
                .flat_map(|entry| &entry.time)
                .chain(&self.creation_timestamp),
        )
    }

    pub fn seconds_terminating(&self) -> Option<i64> {
        Some(
            Timestamp::now().as_second()
                - self
                    .deletion_timestamp
                    .as_ref()?
                    .parse::<Timestamp>()
                    .ok()?
                    .as_second(),
        )
    }

    /// Its controller, if that is no built-in workload.
    pub fn operator(&self) -> Option<&Owner> {
        self.controller().filter(|owner| !owner.is_built_in())
    }

    /// Its controller, or else its first owner.
    pub fn owner(&self) -> Option<&Owner> {
        self.controller().or(self.owner_references.first())
    }

    pub fn controller(&self) -> Option<&Owner> {
        self.owner_references.iter().find(|owner| owner.controller)
    }
}

impl Owner {
    pub fn group(&self) -> &str {
        api_group(&self.api_version)
    }

    /// Whether the chain above its pods is worth following. A ReplicaSet's count is checked by itself, and a DaemonSet has none.
    pub fn may_lead_to_a_custom_resource(&self) -> bool {
        match self.is_built_in() {
            true => matches!(self.kind.as_str(), "Job" | "StatefulSet"),
            false => !self.kind.ends_with("DaemonSet"),
        }
    }

    pub fn is_built_in(&self) -> bool {
        matches!(
            (self.group(), self.kind.as_str()),
            (
                "apps",
                "Deployment" | "ReplicaSet" | "StatefulSet" | "DaemonSet"
            ) | ("batch", "Job" | "CronJob")
                | ("", "ReplicationController" | "Node")
        )
    }
}

pub fn api_group(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}
