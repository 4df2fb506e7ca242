//! The format of a policy file, and its errors.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{Deserializer, Error as _};
use serde_saphyr::Spanned;

use super::{Action, Mode, Policy};
use crate::model::census::StormLimits;
use crate::model::finding::Claim;
use crate::model::settings::{CustomWorkload, ImageSettings, Injector, Registry};
use crate::model::text::{nearest_first, printable};
use crate::rules;

#[derive(Debug, thiserror::Error)]
#[error("{place}: {reason}")]
pub struct PolicyError {
    place: String,
    reason: String,
}

impl PolicyError {
    pub(super) fn new(file: &str, line: Option<u64>, reason: String) -> Self {
        Self {
            place: line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}")),
            reason: printable(&reason).into_owned(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PolicyFile {
    api_version: Option<ApiVersion>,
    kind: Option<PolicyKind>,
    metadata: Option<serde::de::IgnoredAny>,
    mode: Option<Mode>,
    warn_only_namespaces: Option<Vec<String>>,
    rules: Option<BTreeMap<RuleName, Action>>,
    also_deny: Option<Vec<Claim>>,
    replicas: Option<Spanned<Replicas>>,
    storms: Option<StormLimits>,
    images: Option<ImageSettings>,
    registries: Option<Vec<Registry>>,
    injectors: Option<Vec<Injector>>,
    workloads: Option<Vec<Spanned<CustomWorkload>>>,
}

#[derive(Deserialize)]
enum ApiVersion {
    #[serde(rename = "seaworthy.dev/v1alpha1")]
    V1Alpha1,
}

#[derive(Deserialize)]
enum PolicyKind {
    Policy,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Replicas {
    max: Option<u32>,
    hard_max: Option<u32>,
}

/// A rule's name, and the line that it stands on.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RuleName(String, u64);

impl<'de> Deserialize<'de> for RuleName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = Spanned::<String>::deserialize(deserializer).map_err(D::Error::custom)?;
        Ok(Self(name.value, name.referenced.line()))
    }
}

pub fn unknown(what: &str, name: &str, valid: &[&str]) -> String {
    match nearest_first(name, valid.iter().copied()).first() {
        Some(nearest) => format!("unknown {what} {name:?}; did you mean {nearest:?}?"),
        None => format!("unknown {what} {name:?}"),
    }
}

/// The parser's message, without its place and its names for types.
fn plain_reason(message: &str) -> String {
    match message.split(" at line ").next().unwrap_or(message) {
        reason if reason.starts_with("invalid u") => "expected a whole number, 0 or more".to_owned(),
        reason if reason.starts_with("externally tagged") => "expected a single word".to_owned(),
        reason => reason.to_owned(),
    }
}

impl PolicyFile {
    pub fn parse(text: &str, name: &str) -> Result<Self, PolicyError> {
        let parsed = serde_saphyr::from_str::<Option<Self>>(text.trim_start_matches('\u{feff}'));
        parsed.map(Option::unwrap_or_default).map_err(|error| {
            let error = error.without_snippet();
            let reason = match error {
                serde_saphyr::Error::SerdeUnknownField { field, expected, .. } => unknown("key", field, expected),
                serde_saphyr::Error::SerdeUnknownVariant { variant, expected, .. } => {
                    unknown("value", variant, expected)
                }
                other => plain_reason(&other.render_with_formatter(&serde_saphyr::UserMessageFormatter)),
            };
            PolicyError::new(name, error.location().map(|location| location.line()), reason)
        })
    }

    /// The mistakes that show only beside the policy that it overlays.
    pub fn check_against(&self, base: &Policy, name: &str) -> Result<(), PolicyError> {
        let fail = |line: u64, reason: String| Err(PolicyError::new(name, Some(line), reason));
        let known: Vec<&str> = rules::names().collect();
        if let Some(RuleName(rule, line)) =
            self.rules.iter().flat_map(BTreeMap::keys).find(|rule| !known.contains(&rule.0.as_str()))
        {
            return fail(*line, unknown("rule", rule, &known));
        }
        if let Some(Spanned { value: Replicas { max: Some(max), hard_max }, referenced, .. }) = &self.replicas {
            let hard_max = hard_max.map_or(base.settings.hard_max_replicas, i64::from);
            if i64::from(*max) > hard_max {
                return fail(
                    referenced.line(),
                    format!("replicas.max ({max}) is above replicas.hardMax ({hard_max}); raise that too"),
                );
            }
        }
        if let Some(entry) = self
            .workloads
            .iter()
            .flatten()
            .find(|entry| entry.value.replicas.is_none() && entry.value.template.is_none())
        {
            return fail(
                entry.referenced.line(),
                format!("workload {} needs a replicas field, a template field or both", entry.value.kind),
            );
        }
        Ok(())
    }
}

impl Policy {
    /// Single values are replaced. The entries of lists go before those that are there, and so win.
    pub(super) fn overlay(&mut self, file: PolicyFile) {
        self.mode = file.mode.unwrap_or(self.mode);
        self.warn_only_namespaces = file.warn_only_namespaces.unwrap_or_else(|| self.warn_only_namespaces.clone());
        self.actions.extend(file.rules.into_iter().flatten().map(|(name, action)| (name.0, action)));
        self.also_deny.extend(file.also_deny.into_iter().flatten());
        let settings = std::sync::Arc::make_mut(&mut self.settings);
        settings.images = file.images.unwrap_or_default().or(settings.images.clone());
        let replicas = file.replicas.map(|replicas| replicas.value).unwrap_or_default();
        settings.hard_max_replicas = replicas.hard_max.map_or(settings.hard_max_replicas, i64::from);
        settings.max_replicas = replicas.max.map_or(settings.max_replicas, i64::from).min(settings.hard_max_replicas);
        settings.storms = file.storms.unwrap_or_default().or(settings.storms);
        settings.registries.splice(..0, file.registries.into_iter().flatten());
        let injectors = file.injectors.unwrap_or_default();
        settings.injectors.retain(|old| !injectors.iter().any(|new| new.name == old.name));
        settings.injectors.splice(..0, injectors);
        let workloads: Vec<_> = file.workloads.into_iter().flatten().map(|entry| entry.value).collect();
        settings
            .workloads
            .retain(|old| !workloads.iter().any(|new| (&new.group, &new.kind) == (&old.group, &old.kind)));
        settings.workloads.splice(..0, workloads);
    }
}
