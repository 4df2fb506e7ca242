use super::finding::{Finding, ObjectFinding};
use super::rule::{Check, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::evidence::inventory::{Instance, Inventory};
use crate::k8s::location::Location;
use crate::k8s::metadata::Metadata;
use crate::k8s::status::Observed;
use crate::text::{duration, list};

pub const RULE: Rule = Rule {
    name: "stuck-terminating",
    outcome: "cannot be deleted",
    advisory: true,
    manual: "\
A pod or a namespace stays Terminating.

A pod counts once its grace period is over if finalizers hold it, and otherwise a minute later. A namespace
counts if finalizers or a failing API hold it, or after five minutes. Only `audit` runs this rule.",
    example: example!("stuck-terminating"),
    check: Check::Inventory(check),
};

fn check(inventory: &Inventory) -> Vec<ObjectFinding> {
    inventory
        .pods
        .iter()
        .filter_map(stuck_pod)
        .chain(inventory.namespaces.iter().filter_map(stuck_namespace))
        .collect()
}

fn stuck_pod(
    Instance {
        metadata,
        node_name,
        ..
    }: &Instance,
) -> Option<ObjectFinding> {
    let late = metadata.seconds_terminating().filter(|late| {
        *late
            >= if metadata.finalizers.is_empty() {
                60
            } else {
                0
            }
    })?;
    let (holder, fix) = match metadata.finalizers.is_empty() {
        true => (
            format!("Node {node_name:?} has not reported it stopped."),
            "check that node's kubelet.",
        ),
        false => (
            "Those finalizers hold it.".to_owned(),
            "bring back the controller that owns them, or remove them.",
        ),
    };
    let evidence = format!(
        "It is Terminating, {} past its grace period. {holder}",
        duration(late)
    );
    Some(held(
        "Pod",
        metadata,
        list(&metadata.finalizers),
        evidence,
        fix,
    ))
}

fn stuck_namespace(
    Observed {
        metadata,
        spec,
        status,
    }: &Observed<Metadata>,
) -> Option<ObjectFinding> {
    let causes: Vec<_> = status
        .conditions
        .iter()
        .filter(|condition| condition.status == "True")
        .collect();
    // Content that is merely being deleted is no cause yet.
    let is_held = !metadata.finalizers.is_empty()
        || causes
            .iter()
            .any(|cause| cause.r#type != "NamespaceContentRemaining");
    let age = metadata
        .seconds_terminating()
        .filter(|age| is_held || *age > 300)?;
    let evidence = causes.iter().fold(
        format!("It has been Terminating for {}.", duration(age)),
        |text, cause| format!("{text} {}.", cause.message),
    );
    let fix = "bring back the controllers or APIs that it waits for, or remove their finalizers.";
    Some(held(
        "Namespace",
        metadata,
        list(metadata.finalizers.iter().chain(&spec.finalizers)),
        evidence,
        fix,
    ))
}

fn held(
    kind: &str,
    metadata: &Metadata,
    finalizers: String,
    evidence: String,
    fix: &str,
) -> ObjectFinding {
    let finding = Finding::new(
        Certainty::Probable,
        Location::at("metadata.finalizers"),
        finalizers,
        evidence,
        fix,
    );
    ObjectFinding::new(kind, metadata, finding)
}
