//! What can be done about a finding, and the modes that hold it back.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const MODE_LABEL: &str = "seaworthy.dev/mode";

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Deny and patch
    #[default]
    Enforce,
    /// Admit, patch nothing, and show what would have been done
    Warn,
    /// As warn, but only in audit annotations, the log and metrics
    Audit,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Enforce => "enforce",
            Self::Warn => "warn",
            Self::Audit => "audit",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Enforce, Self::Warn, Self::Audit]
            .into_iter()
            .find(|mode| mode.name() == name)
    }
}

/// From the mildest to the harshest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    // kubectl and Helm read a bare `off` as false.
    #[serde(alias = "false")]
    Off,
    Audit,
    Warn,
    Patch,
    Deny,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Audit => "audit",
            Self::Warn => "warn",
            Self::Patch => "patch",
            Self::Deny => "deny",
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
