use super::finding::{Finding, ObjectFinding};
use super::rule::{Check, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::evidence::inventory::{Inventory, ListedWorkload};
use crate::evidence::pods::PATCHED_ANNOTATION;
use crate::k8s::location::Location;

pub const RULE: Rule = Rule {
    name: "relies-on-patch",
    outcome: "starts only thanks to a patch",
    advisory: true,
    manual: "\
A workload starts only because seaworthy patches it or its Pods.

It would fail while seaworthy is down or after it is removed. Only `audit` runs this rule.",
    example: example!("relies-on-patch"),
    check: Check::Inventory(check),
};

fn check(inventory: &Inventory) -> Vec<ObjectFinding> {
    inventory
        .workloads
        .iter()
        .filter_map(|listed| patched(inventory, listed))
        .collect()
}

fn patched(inventory: &Inventory, listed: &ListedWorkload) -> Option<ObjectFinding> {
    let workload = &listed.workload;
    let mut of_pods = inventory
        .pods_of(listed)
        .filter_map(|pod| pod.metadata.annotations.get(PATCHED_ANNOTATION));
    // Pods from before the lasting fix still carry the record.
    let is_still_needed = |record: &&String| {
        !workload
            .pod_spec()
            .image_pull_secrets
            .iter()
            .any(|secret| record.contains(&format!("{:?}", secret.name)))
    };
    let record = workload
        .metadata
        .annotations
        .get(PATCHED_ANNOTATION)
        .or(of_pods.find(is_still_needed))?;
    let evidence = "Without seaworthy, its next Pod or its next apply lacks that patch.";
    let (location, fix) = (
        Location::at("metadata.annotations"),
        "make the same change in its manifest.",
    );
    Some(ObjectFinding::new(
        &workload.kind,
        &workload.metadata,
        Finding::new(Certainty::Probable, location, record, evidence, fix),
    ))
}
