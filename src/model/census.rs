//! How many siblings a new Pod or Job has, and how many it may have.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Census {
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

/// Zero turns a limit off. What is unset comes from the policy below.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct StormLimits {
    pub max_owners: Option<u32>,
    pub max_pods_per_owner: Option<u32>,
    pub max_pods: Option<u32>,
    pub max_failed: Option<u32>,
    pub max_cron_runs: Option<u32>,
}

impl StormLimits {
    pub fn or(self, base: Self) -> Self {
        Self {
            max_owners: self.max_owners.or(base.max_owners),
            max_pods_per_owner: self.max_pods_per_owner.or(base.max_pods_per_owner),
            max_pods: self.max_pods.or(base.max_pods),
            max_failed: self.max_failed.or(base.max_failed),
            max_cron_runs: self.max_cron_runs.or(base.max_cron_runs),
        }
    }
}
