//! How many siblings a new Pod or workload has.

use serde::Deserialize;

use crate::k8s::metadata::Owner;
use crate::k8s::workload::Count;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodCounts {
    /// In its group: the owners that have a pod which is neither ready, finished nor gated.
    pub stuck_owners: u32,
    /// In its group: the pods that have not finished.
    pub group_unfinished: u32,
    pub owner_unfinished: u32,
    pub owner_stuck: u32,
    /// Its owner's pods that lately failed without running, and those of them that a kubelet turned away.
    pub owner_failed: u32,
    pub owner_turned_away: u32,
    /// Its owner has a ready pod, or had one until it was lost or deleted.
    pub is_replacement: bool,
    /// `None` if no custom resource stands above it.
    pub top: Option<Top>,
    /// The pods under that top which have not finished.
    pub top_unfinished: u32,
}

/// The last object in a chain of owners, as far as the chain could be read.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Top {
    pub object: Owner,
    /// Its count or maximum, if the policy lists its kind and it could be read.
    pub declared: Option<Count>,
    /// How many pods one of that count is, where it counts Jobs or StatefulSets.
    pub pods_each: Option<i64>,
}
