//! The policy: the embedded default, overlaid with the user's file.

mod actions;
mod file;
pub mod waiver;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::finding::Claim;
use crate::model::settings::Settings;
use crate::rules::Rule;
use crate::rules::custom::CustomRule;
use actions::Actions;
use file::PolicyFile;

pub use file::{PolicyError, schema};

const DEFAULT: &str = include_str!("../../policies/default.yaml");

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
        [Self::Enforce, Self::Warn, Self::Audit].into_iter().find(|mode| mode.name() == name)
    }

    /// What is left of an action in this mode.
    pub fn soften(self, action: Action) -> Action {
        match self {
            Self::Enforce => action,
            Self::Warn => action.min(Action::Warn),
            Self::Audit => action.min(Action::Audit),
        }
    }
}

/// From the mildest to the harshest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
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

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub mode: Mode,
    warn_only_namespaces: Vec<String>,
    actions: Actions,
    /// Claims that deny under `deny` and `patch`, besides those that always do.
    pub also_deny: Vec<Claim>,
    pub waivers: Vec<waiver::Waiver>,
    pub never_waive_by_annotation: Vec<String>,
    pub custom_rules: Vec<Arc<CustomRule>>,
    pub settings: Arc<Settings>,
}

impl Policy {
    pub fn embedded() -> Self {
        let mut policy = Self::default();
        policy.overlay(PolicyFile::parse(DEFAULT, "the embedded policy").expect("a test loads the embedded policy"));
        policy
    }

    /// The embedded policy, overlaid with `text`. `name` is what errors call it.
    pub fn parse(text: &str, name: &str) -> Result<Self, PolicyError> {
        let mut policy = Self::embedded();
        let mut file = PolicyFile::parse(text, name)?;
        policy.add_custom_rules(&mut file, name)?;
        file.check_against(&policy, name)?;
        policy.overlay(file);
        Ok(policy)
    }

    pub fn load(path: Option<&Path>) -> Result<Self, PolicyError> {
        let Some(path) = path else { return Ok(Self::embedded()) };
        let name = path.display().to_string();
        let bytes = std::fs::read(path).map_err(|error| PolicyError::new(&name, None, error.to_string()))?;
        Self::parse(&crate::model::text::decode(&bytes), &name)
    }

    pub fn only_warns_in(&self, namespace: &str) -> bool {
        self.warn_only_namespaces.iter().any(|pattern| crate::model::text::glob(pattern, namespace))
    }

    /// A copy in which these rules patch, unless they are off, and no other runs.
    pub fn patching_only(&self, rules: &[&str]) -> Self {
        let mut actions = Actions::default();
        for rule in rules.iter().filter(|rule| self.action(rule) != Action::Off) {
            actions.set(rule, Action::Patch);
        }
        Self { actions, ..self.clone() }
    }

    /// A copy in which this rule denies, and no other runs.
    pub fn with_only(&self, rule: &str) -> Self {
        let mut actions = Actions::default();
        actions.set(rule, Action::Deny);
        Self { actions, ..self.clone() }
    }

    pub fn action(&self, rule: &str) -> Action {
        self.actions.get(rule).unwrap_or(Action::Off)
    }

    pub fn built_in_rules(&self) -> impl Iterator<Item = (&'static Rule, Action)> {
        self.actions.built_in()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        Policy::parse(text, "p.yaml").unwrap_err().to_string()
    }

    #[test]
    fn the_default_names_every_rule_and_warns_with_advisory_ones() {
        let policy = Policy::embedded();
        for rule in crate::rules::ALL {
            assert_eq!(policy.action(rule.name) == Action::Warn, rule.advisory, "{}", rule.name);
            assert_ne!(policy.action(rule.name), Action::Off, "{}", rule.name);
        }
    }

    #[test]
    fn a_file_changes_only_what_it_names() {
        let policy =
            Policy::parse("\u{feff}rules:\r\n  probe-port: off\r\nreplicas: {max: 5}\r\nregistries:\r\n", "p").unwrap();
        assert_eq!((policy.action("probe-port"), policy.action("bad-mount")), (Action::Off, Action::Deny));
        assert_eq!((policy.settings.max_replicas, policy.settings.hard_max_replicas), (5, 1000));
        assert_eq!(Policy::parse("# nothing yet\n", "p").unwrap().mode, Mode::Enforce);
    }

    #[test]
    fn mistakes_are_named_with_their_line_and_the_nearest_name() {
        let mistakes = [
            "mode: warn\nreplica: {max: 5}",
            "replicas:\n  max: 5\n  hardmax: 6",
            "rules:\n  probe-port: warn\n  unmounted-paths: deny",
            "rules:\n  probe-port: deny\n  bad-mount: warning",
            "registries:\n  - host: a\n    credential: required",
            "\nreplicas: {max: 5, hardMax: 4}",
            "replicas: {max: lots}",
            "apiVersion: v1",
            "mode: [",
        ];
        insta::assert_snapshot!(mistakes.map(error).join("\n"));
    }
}
