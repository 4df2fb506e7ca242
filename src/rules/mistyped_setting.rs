use std::fmt::Arguments;

use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::scope::Scope;
use crate::k8s::location::Location;
use crate::k8s::metadata::Labels;
use crate::k8s::workload::list_items;
use crate::text::{UnknownName, distance};

pub const RULE: Rule = Rule {
    name: "mistyped-setting",
    outcome: "has a setting that does nothing",
    advisory: true,
    manual: "\
A `seaworthy.dev/` label or annotation has an unknown name or value, or is in a place where it is not read.

It looks at the workload, its template and its Namespace, so a Namespace's mistake is shown on each apply there.",
    example: example!("mistyped-setting"),
    check: Check::Object(check),
};

const DOMAIN: &str = "seaworthy.dev";
const OF_WORKLOADS: &[&str] = &[
    "max-replicas",
    "image-paths",
    "requires",
    "allow",
    "allow-reason",
    "allow-until",
    "patched",
    "canary",
];
const STORM_LIMITS: &[&str] = &[
    "storm-max-owners",
    "storm-max-pods-per-owner",
    "storm-max-pods",
    "storm-max-failed",
    "storm-max-cron-runs",
];

#[derive(Clone, Copy, PartialEq)]
enum Place {
    WorkloadLabel,
    WorkloadAnnotation,
    NamespaceLabel,
    NamespaceAnnotation,
}

impl Place {
    const ALL: [Self; 4] = [
        Self::WorkloadAnnotation,
        Self::NamespaceLabel,
        Self::NamespaceAnnotation,
        Self::WorkloadLabel,
    ];

    fn reads(self, name: &str) -> bool {
        match self {
            Self::WorkloadLabel => name == "question",
            Self::WorkloadAnnotation => OF_WORKLOADS.contains(&name),
            Self::NamespaceLabel => {
                name == "mode" || name == "rehearse" || STORM_LIMITS.contains(&name)
            }
            Self::NamespaceAnnotation => {
                name == "max-replicas"
                    || name.starts_with("rehearsal-")
                    || STORM_LIMITS.contains(&name)
            }
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::WorkloadLabel => "a label of a workload",
            Self::WorkloadAnnotation => "an annotation of a workload",
            Self::NamespaceLabel => "a label of a Namespace",
            Self::NamespaceAnnotation => "an annotation of a Namespace",
        }
    }
}

fn check(scope: &Scope, report: &mut Report) {
    let mut look = |settings: &Labels, place: Place, field: Arguments| {
        for (key, value) in settings {
            let Some((evidence, fix)) = fault(scope, place, key, value) else {
                continue;
            };
            report.add(|| {
                Finding::new(
                    Certainty::Flawed,
                    Location::at(field.to_string()),
                    format!("{key}: {value}"),
                    evidence,
                    fix,
                )
            });
        }
    };
    let (own, template) = (&scope.workload.metadata, &scope.workload.template.metadata);
    if scope.workload.is("", "Namespace") {
        look(
            &own.labels,
            Place::NamespaceLabel,
            format_args!("metadata.labels"),
        );
        return look(
            &own.annotations,
            Place::NamespaceAnnotation,
            format_args!("metadata.annotations"),
        );
    }
    let of_template = scope.workload.pod_field.trim_end_matches("spec");
    for (metadata, prefix) in [(own, ""), (template, of_template)] {
        look(
            &metadata.labels,
            Place::WorkloadLabel,
            format_args!("{prefix}metadata.labels"),
        );
        look(
            &metadata.annotations,
            Place::WorkloadAnnotation,
            format_args!("{prefix}metadata.annotations"),
        );
    }
    if let Some(namespace) = (!scope.cluster.namespace.is_empty())
        .then(|| scope.cluster.own_namespace().present())
        .flatten()
    {
        look(
            &namespace.labels,
            Place::NamespaceLabel,
            format_args!("the Namespace's labels"),
        );
        look(
            &namespace.annotations,
            Place::NamespaceAnnotation,
            format_args!("the Namespace's annotations"),
        );
    }
}

/// What is wrong, and the fix.
fn fault(scope: &Scope, place: Place, key: &str, value: &str) -> Option<(String, String)> {
    let (domain, name) = key
        .split_once('/')
        .filter(|(domain, _)| domain.starts_with("seaw"))?;
    let unknown =
        |error: UnknownName| Some((format!("It is ignored: {error}"), "correct it.".to_owned()));
    if domain != DOMAIN {
        let is_meant = domain.starts_with("seaworthy.") || distance(domain, DOMAIN) <= 2;
        return is_meant.then(|| {
            (
                format!("It is ignored, since its prefix is not {DOMAIN}."),
                format!("write {DOMAIN}/{name}."),
            )
        });
    }
    match Place::ALL.into_iter().find(|other| other.reads(name)) {
        None => {
            let known = OF_WORKLOADS
                .iter()
                .copied()
                .chain(STORM_LIMITS.iter().copied())
                .chain(["mode"]);
            unknown(UnknownName::new("name", name, &Vec::from_iter(known)))
        }
        Some(right) if !place.reads(name) => Some((
            format!("It is not read as {}.", place.words()),
            format!("make it {}.", right.words()),
        )),
        _ if name == "mode" && !matches!(value, "enforce" | "warn" | "audit") => unknown(
            UnknownName::new("mode", value, &["enforce", "warn", "audit"]),
        ),
        _ if name.contains("max-") && value.trim().parse::<u32>().is_err() => Some((
            "It is ignored, since it is not a whole number.".to_owned(),
            "write one, in quotes.".to_owned(),
        )),
        _ if name == "allow" => {
            let known = Vec::from_iter(scope.settings.rule_names.iter().map(String::as_str));
            let rule = list_items(value)
                .filter_map(|item| item.split([':', '/']).next())
                .find(|rule| !known.contains(rule))?;
            unknown(UnknownName::new("rule", rule, &known))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect};

    #[test]
    fn names_values_and_places() {
        let namespace = |metadata: &str| {
            format!(
                "given: [{{apiVersion: v1, kind: Namespace, metadata: {{name: default, {metadata}}}}}]"
            )
        };
        expect(
            &super::RULE,
            Evidence::Cluster,
            &[
                (
                    Silent,
                    "annotations: {seaworthy.dev/max-replicas: '5', seaworthy.dev/allow: 'missing-key:app', seawater.io/x: a}",
                ),
                (
                    Warn("max-replicas"),
                    "annotations: {seaworthy.dev/max-replica: '5'}",
                ),
                (
                    Warn("write seaworthy.dev/allow"),
                    "annotations: {seaworthy.io/allow: missing-key}",
                ),
                (
                    Warn("missing-key"),
                    "annotations: {seaworthy.dev/allow: missing-keys}",
                ),
                (
                    Warn("a label of a Namespace"),
                    "annotations: {seaworthy.dev/mode: warn}",
                ),
                (
                    Warn("\"enforce\""),
                    &namespace("labels: {seaworthy.dev/mode: enforced}"),
                ),
                (
                    Warn("a label of a Namespace"),
                    &namespace("annotations: {seaworthy.dev/mode: warn}"),
                ),
                (
                    Silent,
                    &namespace(
                        "labels: {seaworthy.dev/mode: warn}, annotations: {seaworthy.dev/storm-max-owners: '0'}",
                    ),
                ),
            ],
        );
    }
}
