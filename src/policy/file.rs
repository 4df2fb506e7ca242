//! The format of a policy file, and its errors.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{Deserializer, Error as _};
use serde_saphyr::Spanned;

use super::waiver::Waiver;
use super::{Action, Mode, Policy};
use crate::model::census::StormLimits;
use crate::model::finding::Claim;
use crate::model::settings::{CustomWorkload, ImageSettings, Injector, Registry};
use crate::model::text::{glob, printable, unknown};
use crate::model::workload::BUILT_IN;
use crate::rules;
use crate::rules::custom::Definition;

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

/// A seaworthy policy. It overlays the embedded one, and every key is optional.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Policy")]
pub struct PolicyFile {
    api_version: Option<ApiVersion>,
    kind: Option<PolicyKind>,
    /// Ignored.
    #[schemars(with = "Option<serde_json::Value>")]
    metadata: Option<serde::de::IgnoredAny>,
    mode: Option<Mode>,
    /// Where `enforce` only warns. It replaces the embedded list.
    warn_only_namespaces: Option<Vec<String>>,
    /// The action for each rule.
    #[schemars(with = "Option<BTreeMap<String, Action>>")]
    rules: Option<BTreeMap<RuleName, Action>>,
    /// Further claims that deny, for rules set to `deny` or `patch`.
    also_deny: Option<Vec<Claim>>,
    #[schemars(with = "Option<Replicas>")]
    replicas: Option<Spanned<Replicas>>,
    storms: Option<StormLimits>,
    images: Option<ImageSettings>,
    registries: Option<Vec<Registry>>,
    injectors: Option<Vec<Injector>>,
    #[schemars(with = "Option<Vec<CustomWorkload>>")]
    workloads: Option<Vec<Spanned<CustomWorkload>>>,
    #[schemars(with = "Option<Vec<Waiver>>")]
    waivers: Option<Vec<Spanned<Waiver>>>,
    /// Rules that `seaworthy.dev/allow` cannot waive.
    #[schemars(with = "Option<Vec<String>>")]
    never_waive_by_annotation: Option<Vec<RuleName>>,
    custom_rules: Option<Vec<Definition>>,
}

pub fn schema() -> serde_json::Value {
    let mut schema =
        schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<PolicyFile>().to_value();
    // Editors complete these names; any other may be a rule of the policy's own.
    let action = schema["properties"]["rules"]["additionalProperties"].clone();
    schema["properties"]["rules"]["properties"] = rules::names().map(|name| (name, action.clone())).collect();
    schema
}

#[derive(Deserialize, JsonSchema)]
enum ApiVersion {
    #[serde(rename = "seaworthy.dev/v1alpha1")]
    V1Alpha1,
}

#[derive(Deserialize, JsonSchema)]
enum PolicyKind {
    Policy,
}

#[derive(Default, Deserialize, JsonSchema)]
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
        let known: Vec<&str> = rules::names()
            .map(|name| -> &str { name })
            .chain(base.custom_rules.iter().map(|rule| rule.name.as_str()))
            .collect();
        let keys = self.rules.iter().flat_map(BTreeMap::keys).map(|rule| (&rule.0, rule.1, false));
        let unwaivable = self.never_waive_by_annotation.iter().flatten().map(|rule| (&rule.0, rule.1, true));
        let waived =
            self.waivers.iter().flatten().flat_map(|waiver| {
                waiver.value.rules.iter().flatten().map(|rule| (rule, waiver.referenced.line(), true))
            });
        let is_known =
            |rule: &str, may_be_glob: bool| known.iter().any(|name| *name == rule || (may_be_glob && glob(rule, name)));
        if let Some((rule, line, _)) =
            keys.chain(unwaivable).chain(waived).find(|(rule, _, may_be_glob)| !is_known(rule, *may_be_glob))
        {
            return fail(line, unknown("rule", rule, &known));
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
    /// Each denies unless `rules` says otherwise.
    pub(super) fn add_custom_rules(&mut self, file: &mut PolicyFile, name: &str) -> Result<(), PolicyError> {
        let custom = self.settings.workloads.iter().chain(file.workloads.iter().flatten().map(|entry| &entry.value));
        let kinds: Vec<&str> =
            custom.map(|entry| entry.kind.as_str()).chain(BUILT_IN.map(|(_, kind, _)| kind)).collect();
        for definition in file.custom_rules.take().into_iter().flatten() {
            let line = definition.name.referenced.line();
            let rule =
                definition.compile(&kinds).map_err(|(line, reason)| PolicyError::new(name, Some(line), reason))?;
            if self.actions.get(&rule.name).is_some() {
                return Err(PolicyError::new(name, Some(line), format!("there are two rules named {}", rule.name)));
            }
            self.actions.set(&rule.name, Action::Deny);
            self.custom_rules.push(rule.into());
        }
        Ok(())
    }

    /// Single values are replaced. The entries of lists go before those that are there, and so win.
    pub(super) fn overlay(&mut self, file: PolicyFile) {
        self.mode = file.mode.unwrap_or(self.mode);
        self.warn_only_namespaces = file.warn_only_namespaces.unwrap_or_else(|| self.warn_only_namespaces.clone());
        file.rules.into_iter().flatten().for_each(|(name, action)| self.actions.set(&name.0, action));
        self.also_deny.extend(file.also_deny.into_iter().flatten());
        self.never_waive_by_annotation.extend(file.never_waive_by_annotation.into_iter().flatten().map(|rule| rule.0));
        prepend(&mut self.waivers, file.waivers.into_iter().flatten().map(|waiver| waiver.value), |new, old| {
            new.name.is_some() && new.name == old.name
        });
        let settings = std::sync::Arc::make_mut(&mut self.settings);
        settings.keeps_json = !self.custom_rules.is_empty();
        settings.images = file.images.unwrap_or_default().or(settings.images.clone());
        let replicas = file.replicas.map(|replicas| replicas.value).unwrap_or_default();
        settings.hard_max_replicas = replicas.hard_max.map_or(settings.hard_max_replicas, i64::from);
        settings.max_replicas = replicas.max.map_or(settings.max_replicas, i64::from).min(settings.hard_max_replicas);
        settings.storms = file.storms.unwrap_or_default().or(settings.storms);
        prepend(&mut settings.registries, file.registries.into_iter().flatten(), |_, _| false);
        prepend(&mut settings.injectors, file.injectors.into_iter().flatten(), |new, old| new.name == old.name);
        prepend(&mut settings.workloads, file.workloads.into_iter().flatten().map(|entry| entry.value), |new, old| {
            (&new.group, &new.kind) == (&old.group, &old.kind)
        });
    }
}

fn prepend<T>(list: &mut Vec<T>, entries: impl Iterator<Item = T>, replaces: fn(&T, &T) -> bool) {
    let entries: Vec<T> = entries.collect();
    list.retain(|old| !entries.iter().any(|new| replaces(new, old)));
    list.splice(..0, entries);
}
