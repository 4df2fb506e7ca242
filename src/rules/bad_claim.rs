use std::sync::Arc;

use foldhash::HashSet;

use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::pod::storage;
use crate::analysis::scope::Scope;
use crate::evidence::pods::{PodFact, PodHealth, workload_key};
use crate::hash::hash;
use crate::k8s::location::Location;
use crate::k8s::node::Node;
use crate::k8s::pod::{Container, confined_to};
use crate::k8s::volume::{ClaimRef, ClaimSpec, PersistentVolume, Volume, VolumeSource};
use crate::k8s::workload::is_built_in;
use crate::text::list;

pub const RULE: Rule = Rule {
    name: "bad-claim",
    outcome: "would never start",
    advisory: false,
    manual: "\
A PersistentVolumeClaim cannot be used as the Pod asks.

A claim of mode `Block` under `volumeMounts`, or one of mode `Filesystem` under `volumeDevices`, denies. These warn: a
claim with no class in a cluster with no default one; a claim that is bound to a volume which no node can reach, also one that a StatefulSet has kept; several replicas on a claim
that one node or one Pod may have; a `ReadWriteOncePod` claim that another workload's Pod is using; and two mounted volumes of
the same claim, on which kubelets before 1.35 wait for ever.",
    example: example!("bad-claim"),
    check: Check::Pod(check),
};

const BRING_NODE_BACK: &str = "bring such a node back, or make the claim anew.";
const NO_STORAGE: &str = "It names no StorageClass, and the cluster has neither a default one nor a free volume, so it stays Pending.";
const NAME_A_CLASS: &str =
    "set storageClassName on the claim, or mark a StorageClass as the default.";

fn check(scope: &Scope, report: &mut Report) {
    let (templates, mut seen) = (
        &scope.workload.controls.volume_claim_templates,
        HashSet::default(),
    );
    for (index, template) in templates.iter().enumerate() {
        let location = Location::at(format!(
            "spec.volumeClaimTemplates[{index}].spec.volumeMode"
        ));
        report.add(|| {
            wrong_mode(
                scope,
                &template.metadata.name,
                &template.spec,
                scope.claim_refusal(template)?,
                location,
            )
        });
        if storage::has_no_storage(scope, &template.spec) && scope.claim_refusal(template).is_some()
        {
            let location = Location::at(format!("spec.volumeClaimTemplates[{index}]"));
            report.add(|| {
                Finding::new(
                    Certainty::Waiting,
                    location,
                    &template.metadata.name,
                    NO_STORAGE,
                    NAME_A_CLASS,
                )
            });
        }
        for name in scope.claim_names(template) {
            report.add(|| {
                let evidence =
                    lost_node(scope, &*scope.cluster.get::<ClaimSpec>(&name).present()?)?;
                let location = Location::at(format!("spec.volumeClaimTemplates[{index}]"));
                Some(Finding::new(
                    Certainty::Probable,
                    location,
                    &name,
                    evidence,
                    BRING_NODE_BACK,
                ))
            });
        }
    }
    let is_used = |volume: &Volume| {
        scope.pod.is_mounted(&volume.name)
            && !templates
                .iter()
                .any(|template| template.metadata.name == volume.name)
    };
    for (index, volume) in scope.pod.volumes.iter().enumerate() {
        let VolumeSource::Claim(ClaimRef {
            claim_name: name, ..
        }) = &volume.source
        else {
            continue;
        };
        let Some(claim) = scope
            .cluster
            .get::<ClaimSpec>(name)
            .present()
            .filter(|_| is_used(volume))
        else {
            continue;
        };
        let location = || {
            scope.location(format_args!(
                "volumes[{index}].persistentVolumeClaim.claimName"
            ))
        };
        let warning = |evidence: String, fix: &str| {
            Finding::new(Certainty::Probable, location(), name, evidence, fix)
        };
        let is_repeated = !seen.insert(name);
        report.add(|| {
            let repeated = || warning("Another volume of the Pod names this claim too, and a kubelet before 1.35 mounts only one of them.".to_owned(), "declare one volume, and mount it twice.");
            let taken = || warning("It is ReadWriteOncePod, and a running Pod of another workload has it.".to_owned(), "stop that Pod first, or use a copy of the claim.");
            wrong_mode(scope, &volume.name, &claim, Certainty::Contradicted, location())
                .or_else(|| is_repeated.then(repeated))
                .or_else(|| lost_node(scope, &claim).map(|evidence| warning(evidence, BRING_NODE_BACK)))
                .or_else(|| too_many_users(scope, &claim).map(|evidence| warning(evidence, "use a StatefulSet with a claim for each Pod, or a ReadWriteMany claim.")))
                .or_else(|| storage::has_no_storage(scope, &claim).then(|| warning(NO_STORAGE.to_owned(), NAME_A_CLASS)))
                .or_else(|| is_taken(scope, name, &claim).then(taken))
        });
    }
}

fn wrong_mode(
    scope: &Scope,
    volume: &str,
    claim: &ClaimSpec,
    certainty: Certainty,
    location: Location,
) -> Option<Finding> {
    let is_block = claim.volume_mode == "Block";
    let misuses = |container: &Container| match is_block {
        true => container
            .volume_mounts
            .iter()
            .any(|mount| mount.name == volume),
        false => container
            .volume_devices
            .iter()
            .any(|device| device.name == volume),
    };
    let (mode, wrong, right) = if is_block {
        ("Block", "volumeMounts", "volumeDevices")
    } else {
        ("Filesystem", "volumeDevices", "volumeMounts")
    };
    let container = scope
        .pod
        .all_containers()
        .find(|container| misuses(container))?;
    let evidence = format!(
        "The claim's volumeMode is {mode}, but container {:?} lists it under {wrong}.",
        container.name
    );
    Some(Finding::new(
        certainty,
        location,
        volume,
        evidence,
        format!("list it under {right}, or change the claim's volumeMode."),
    ))
}

fn bound_volume(scope: &Scope, claim: &ClaimSpec) -> Option<Arc<PersistentVolume>> {
    scope
        .cluster
        .get(Some(&claim.volume_name).filter(|name| !name.is_empty())?)
        .present()
}

fn lost_node(scope: &Scope, claim: &ClaimSpec) -> Option<String> {
    let selector = &bound_volume(scope, claim)?.node_affinity.required;
    let wanted = selector
        .node_selector_terms
        .iter()
        .flat_map(|term| &term.match_expressions)
        .map(|wanted| format!("{}={}", wanted.key, wanted.values.join("|")));
    let is_lost = scope
        .cluster
        .any(|node: &Node| node.meets(selector))
        .is_absent()
        && scope.cluster.any(|_: &Node| true).is_present();
    is_lost.then(|| {
        format!(
            "Its volume can be reached only from a node with {}, and there is none.",
            list(wanted)
        )
    })
}

/// Only a Pod that is meant to keep running counts, since a Job gives the claim back.
fn is_taken(scope: &Scope, name: &str, claim: &ClaimSpec) -> bool {
    let Scope {
        workload, cluster, ..
    } = scope;
    // We cannot tell a custom kind's own Pods from others.
    if claim.access_modes != ["ReadWriteOncePod"]
        || !is_built_in(&workload.group, &workload.kind)
        || workload.is_dormant()
    {
        return false;
    }
    let (own, wanted) = (workload_key(&workload.kind, workload.name()), hash(&name));
    let has_it = |pod: &PodFact| {
        pod.workload != own
            && matches!(pod.health, PodHealth::ReadySince(_))
            && pod
                .footprint
                .as_ref()
                .is_some_and(|footprint| footprint.claims.contains(&wanted))
    };
    cluster.any(has_it).is_present()
}

fn too_many_users(scope: &Scope, claim: &ClaimSpec) -> Option<String> {
    let replicas = scope
        .workload
        .count
        .as_ref()
        .map(|count| count.value)
        .filter(|count| *count > 1)?;
    let [mode] = &claim.access_modes[..] else {
        return None;
    };
    let pod = scope.pod;
    let stay_together = !pod.node_name.is_empty()
        || confined_to(pod, "kubernetes.io/hostname").is_some()
        || !pod.affinity.pod_affinity.required.is_empty();
    // Only a disk that is attached to a node keeps Pods on other nodes waiting.
    let may_be_attached = || {
        bound_volume(scope, claim).is_none_or(|volume| {
            volume.csi.is_some()
                && !volume
                    .node_affinity
                    .required
                    .node_selector_terms
                    .iter()
                    .flat_map(|term| &term.match_expressions)
                    .any(|wanted| wanted.key.ends_with("hostname"))
        })
    };
    match mode.as_str() {
        "ReadWriteOncePod" => Some(format!(
            "It is ReadWriteOncePod, so only one of the {replicas} Pods can start."
        )),
        "ReadWriteOnce" if !stay_together && may_be_attached() => Some(format!(
            "It is ReadWriteOnce, so of the {replicas} Pods, those on another node than the first cannot start."
        )),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn faults_and_their_working_twins() {
        expect_with(
            &super::RULE,
            Evidence::Cluster,
            "volumeMounts: [{name: d, mountPath: /d}], volumes: [{name: d, persistentVolumeClaim: {claimName: c}}]",
            &[
                (
                    Deny("volumeDevices"),
                    "given: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c}, spec: {volumeMode: Block}}]",
                ),
                (
                    Warn("ReadWriteOnce"),
                    "replicas: 2, given: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c}, spec: {storageClassName: a, accessModes: [ReadWriteOnce]}}]",
                ),
                (
                    Silent,
                    "given: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c}, spec: {storageClassName: a, accessModes: [ReadWriteOnce]}}]",
                ),
                (
                    Silent,
                    "replicas: 2, given: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c}, spec: {storageClassName: a, accessModes: [ReadWriteMany]}}]",
                ),
                (
                    Warn("zone=b"),
                    "given: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c}, spec: {volumeName: v}}, {apiVersion: v1, kind: PersistentVolume, metadata: {name: v}, spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [b]}]}]}}}}]",
                ),
                (
                    Warn("another workload"),
                    &held_by("other", "ReadWriteOncePod"),
                ),
                (Silent, &held_by("other", "ReadWriteOnce")),
                (
                    Silent,
                    &(held_by("app", "ReadWriteOncePod") + ", kind: Pod"),
                ),
            ],
        );
    }

    fn held_by(pod: &str, mode: &str) -> String {
        format!(
            "given: [{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: c}}, spec: {{storageClassName: a, accessModes: [{mode}]}}}}, \
            {{apiVersion: v1, kind: Pod, metadata: {{name: {pod}}}, \
            spec: {{nodeName: lab, containers: [{{name: a, image: a}}], volumes: [{{name: d, persistentVolumeClaim: {{claimName: c}}}}]}}, \
            status: {{phase: Running, conditions: [{{type: Ready, status: 'True', lastTransitionTime: '2026-01-01T00:00:00Z'}}]}}}}]"
        )
    }

    #[test]
    fn a_stateful_set_finds_the_claims_that_it_has_kept() {
        let kept = |claim: &str| {
            format!(
                "given: [{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {claim}}}, spec: {{volumeName: v}}}}, \
                {{apiVersion: v1, kind: PersistentVolume, metadata: {{name: v}}, \
                spec: {{nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: [{{key: zone, operator: In, values: [b]}}]}}]}}}}}}}}]"
            )
        };
        expect_with(
            &super::RULE,
            Evidence::Cluster,
            "kind: StatefulSet, volumeClaimTemplates: [{metadata: {name: d}}]",
            &[
                (Warn("zone=b"), &kept("d-app-0")),
                (Silent, &kept("d-app-1")),
            ],
        );
    }
}
