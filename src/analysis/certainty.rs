//! How sure it is that a workload fails.

use schemars::JsonSchema;
use serde::Deserialize;

/// What is known of a fault. It decides whether the fault may be denied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Certainty {
    /// It cannot run as written.
    Doomed,
    /// It breaks a limit of the policy.
    OverLimit,
    /// An object that exists contradicts it.
    Contradicted,
    /// It cannot start until something else arrives.
    Waiting,
    /// It probably fails.
    Probable,
    /// It is wrong, but runs.
    Flawed,
    /// A sign that is wrong more often than right. It is recorded, and not shown at the apply.
    Faint,
}

impl Certainty {
    pub fn denies(self) -> bool {
        matches!(self, Self::Doomed | Self::OverLimit | Self::Contradicted)
    }

    pub fn doomed_if(certain: bool) -> Self {
        if certain {
            Self::Doomed
        } else {
            Self::Probable
        }
    }
}
