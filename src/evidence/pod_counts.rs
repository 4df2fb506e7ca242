//! How many siblings a new Pod or Job has.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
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
}
