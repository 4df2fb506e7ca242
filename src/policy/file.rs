//! The format of a policy file, and its errors.

use super::waiver::AnnotationWaivers;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{Deserializer, Error as _};
use serde_saphyr::Spanned;

use super::action::{Action, Mode};
use super::waiver::Waiver;
use crate::analysis::certainty::Certainty;
use crate::analysis::program::table::Program;
use crate::analysis::settings::RehearsalSettings;
use crate::analysis::settings::{ImageSettings, Injector, Registry, StormLimits};
use crate::k8s::kind::CustomWorkload;
use crate::k8s::selector::{LabelSelector, Requirement};
use crate::rules;
use crate::rules::custom::{Definition, DefinitionError};
use crate::text::{UnknownName, printable};

#[derive(Debug, thiserror::Error)]
#[error("{file}{}: {}", line.map(|line| format!(":{line}")).unwrap_or_default(), printable(&mistake.to_string()))]
pub struct PolicyError {
    file: String,
    line: Option<u64>,
    mistake: Box<Mistake>,
}

#[derive(Debug, thiserror::Error)]
pub enum Mistake {
    #[error(transparent)]
    Unreadable(#[from] std::io::Error),
    #[error("{0}")]
    Syntax(String),
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
    #[error("replicas.max ({0}) is above replicas.hardMax ({1}); raise that too")]
    MaxAboveHardMax(u32, i64),
    #[error("workload {0} needs a replicas field, a template field or both")]
    EmptyWorkload(String),
    #[error("the {0} of a workloads entry is empty, or is no name that the API server could serve")]
    WorkloadName(&'static str),
    #[error("a namespaceSelector holds only on a Policy object, and not in the server's file")]
    SelectorInFile,
    #[error("{0} holds for the whole cluster, so it cannot go with a namespaceSelector")]
    ClusterWide(&'static str),
    #[error("there are two rules named {0}")]
    RepeatedRule(String),
    #[error(transparent)]
    CustomRule(#[from] DefinitionError),
}

impl PolicyError {
    /// Without the file and the line.
    pub fn reason(&self) -> String {
        printable(&self.mistake.to_string()).into_owned()
    }

    pub(super) fn new(file: &str, line: Option<u64>, mistake: Mistake) -> Self {
        Self {
            file: file.to_owned(),
            line,
            mistake: mistake.into(),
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
    /// Ignored. The server writes it on a Policy object.
    #[schemars(with = "Option<serde_json::Value>")]
    status: Option<serde::de::IgnoredAny>,
    /// On a Policy object: it holds only in these namespaces.
    #[schemars(with = "Option<StrictSelector>")]
    pub namespace_selector: Option<Spanned<StrictSelector>>,
    pub mode: Option<Mode>,
    /// Where `enforce` only warns. It replaces the embedded list.
    pub warn_only_namespaces: Option<Vec<String>>,
    /// The action for each rule.
    #[schemars(with = "Option<BTreeMap<String, Action>>")]
    pub rules: Option<BTreeMap<RuleName, Action>>,
    /// Further certainties that deny, for rules set to `deny` or `patch`.
    pub also_deny: Option<Vec<Certainty>>,
    #[schemars(with = "Option<Replicas>")]
    pub replicas: Option<Spanned<Replicas>>,
    pub discovery: Option<Discovery>,
    pub storms: Option<StormLimits>,
    pub images: Option<ImageSettings>,
    pub rehearsal: Option<RehearsalSettings>,
    /// A page of yours that each denial links to. `{rule}` in it stands for the rule's name.
    pub help_url: Option<String>,
    pub registries: Option<Vec<Registry>>,
    /// Globs for the provisioners whose new volumes belong to root and hold lost+found. They add to the embedded ones.
    pub block_provisioners: Option<Vec<String>>,
    pub injectors: Option<Vec<Injector>>,
    /// What programs do with their flags, variables and files.
    pub programs: Option<Vec<Program>>,
    #[schemars(with = "Option<Vec<CustomWorkload>>")]
    pub workloads: Option<Vec<Spanned<CustomWorkload>>>,
    #[schemars(with = "Option<Vec<Waiver>>")]
    pub waivers: Option<Vec<Spanned<Waiver>>>,
    /// Rules that `seaworthy.dev/allow` cannot waive.
    #[schemars(with = "Option<Vec<String>>")]
    pub never_waive_by_annotation: Option<Vec<RuleName>>,
    pub annotation_waivers: Option<AnnotationWaivers>,
    pub custom_rules: Option<Vec<Definition>>,
    /// Globs for the users and field managers of GitOps tools, which show no warnings and so get Events.
    pub git_ops: Option<Vec<String>>,
}

pub fn schema() -> serde_json::Value {
    let mut schema = schemars::generate::SchemaSettings::draft07()
        .into_generator()
        .into_root_schema_for::<PolicyFile>()
        .to_value();
    // Editors complete these names; any other may be a rule of the policy's own.
    let action = schema["properties"]["rules"]["additionalProperties"].clone();
    schema["properties"]["rules"]["properties"] =
        rules::names().map(|name| (name, action.clone())).collect();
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
pub struct Replicas {
    pub max: Option<u32>,
    pub hard_max: Option<u32>,
}

/// The ceiling for custom kinds that have a scale subresource and are not listed in `workloads`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Discovery {
    pub enabled: Option<bool>,
    /// Globs for a kind, a group, or a CRD's name.
    pub exclude: Vec<String>,
}

/// A label selector in which a misspelt key is an error, since it would otherwise select every namespace.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "LabelSelector")]
pub struct StrictSelector {
    match_labels: BTreeMap<String, String>,
    match_expressions: Vec<StrictRequirement>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "LabelRequirement")]
struct StrictRequirement {
    key: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl From<StrictSelector> for LabelSelector {
    fn from(
        StrictSelector {
            match_labels,
            match_expressions,
        }: StrictSelector,
    ) -> Self {
        let loosen = |StrictRequirement {
                          key,
                          operator,
                          values,
                      }| Requirement {
            key,
            operator: format!("{operator:?}"),
            values,
        };
        Self {
            match_labels,
            match_expressions: match_expressions.into_iter().map(loosen).collect(),
        }
    }
}

/// A rule's name, and the line that it stands on.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleName(pub String, pub u64);

impl<'de> Deserialize<'de> for RuleName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = Spanned::<String>::deserialize(deserializer).map_err(D::Error::custom)?;
        Ok(Self(name.value, name.referenced.line()))
    }
}

/// The parser's message, without its place and its names for types.
fn plain_reason(message: &str) -> String {
    match message.split(" at line ").next().unwrap_or(message) {
        reason if reason.starts_with("invalid u") => {
            "expected a whole number, 0 or more".to_owned()
        }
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
                serde_saphyr::Error::SerdeUnknownField {
                    field, expected, ..
                } => UnknownName::new("key", field, expected).into(),
                serde_saphyr::Error::SerdeUnknownVariant {
                    variant, expected, ..
                } => UnknownName::new("value", variant, expected).into(),
                other => Mistake::Syntax(plain_reason(
                    &other.render_with_formatter(&serde_saphyr::UserMessageFormatter),
                )),
            };
            PolicyError::new(
                name,
                error.location().map(|location| location.line()),
                reason,
            )
        })
    }
}
