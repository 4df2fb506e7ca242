use std::ops::ControlFlow;

use foldhash::HashSet;

use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerKind;
use crate::analysis::pod::placement::Fit;
use crate::analysis::pod_files::FileView;
use crate::analysis::program::table::Role;
use crate::analysis::scope::Scope;
use crate::k8s::location::Location;
use crate::k8s::node::Node;
use crate::k8s::pod::IntOrString;
use crate::k8s::selector::PodTerm;
use crate::k8s::volume::{ClaimSpec, VolumeSource};
use crate::text::counted;

pub const RULE: Rule = Rule {
    name: "rollout-blocked",
    outcome: "would block its own rollout",
    advisory: true,
    manual: "\
The workload's own pods take up every place that its next pod could have.

A `hostPort` allows one pod a node, required anti-affinity to itself one a node or zone, and a
ReadWriteOncePod claim one in all. It warns if there are more replicas than places, or as many while a
rolling update must start a new pod before it may stop an old one. That is the default up to three replicas. A program
that locks its data on a claim blocks such an update too.",
    example: example!("rollout-blocked"),
    check: Check::Pod(check),
};

/// Something that only so many of the workload's pods can have at once.
struct Scarce {
    location: Location,
    subject: String,
    places: usize,
}

fn check(scope: &Scope, report: &mut Report) {
    let (workload, controls) = (scope.workload, &scope.workload.controls);
    if workload.is("apps", "DaemonSet") {
        let surges = controls.update_strategy.r#type != "OnDelete"
            && resolve(
                &controls.update_strategy.rolling_update.max_surge,
                100,
                true,
            )
            .is_some_and(|pods| pods > 0);
        let evidence =
            "With maxSurge, a node's new pod must start beside the old one, which holds that port.";
        report.add(|| {
            host_port(scope)
                .filter(|_| surges)
                .map(|(location, subject)| {
                    Finding::new(
                        Certainty::Waiting,
                        location,
                        subject,
                        evidence,
                        "set maxSurge: 0 and maxUnavailable: 1.",
                    )
                })
        });
        return;
    }
    let Some(replicas) = workload
        .count
        .as_ref()
        .map(|count| count.value.max(0) as usize)
        .filter(|_| !workload.is_job())
    else {
        return;
    };
    let rolling = &controls.strategy.rolling_update;
    let starts_before_stopping = workload.is("apps", "Deployment")
        && controls.strategy.r#type != "Recreate"
        && resolve(&rolling.max_unavailable, replicas, false).unwrap_or(replicas / 4) == 0
        && resolve(&rolling.max_surge, replicas, true) != Some(0);
    if starts_before_stopping && replicas == 1 {
        scope
            .containers
            .iter()
            .for_each(|container| report.add(|| locked_data(FileView::of(scope, container))));
    }
    let Some(Scarce {
        location,
        subject,
        places,
    }) = scarcest(scope, replicas)
    else {
        return;
    };
    let room = format!(
        "That leaves room for {} in this cluster",
        counted(places, "pod")
    );
    let (evidence, fix) = if replicas > places {
        (
            format!("{room}, so the others of its {replicas} stay Pending."),
            "run fewer replicas, add nodes, or drop the constraint.",
        )
    } else if replicas == places && starts_before_stopping {
        (
            format!(
                "{room}, and a rolling update must start one more before it may stop any, so it waits for ever."
            ),
            "set strategy.rollingUpdate.maxUnavailable: 1, or strategy.type: Recreate.",
        )
    } else {
        return;
    };
    report.add(|| Finding::new(Certainty::Waiting, location, subject, evidence, fix));
}

fn locked_data(files: FileView) -> Option<Finding> {
    let usage = &files.container.usage;
    let data = usage
        .paths
        .iter()
        .filter(|used| usage.locks_data && used.role == Role::Data);
    let mount = data
        .filter_map(|used| files.mount_at(&files.resolve(&used.path)))
        .find(|mount| mount.spec.sub_path_expr.is_empty())?;
    let VolumeSource::Claim(claim) = mount.source() else {
        return None;
    };
    let evidence = "The program locks its data there, so in a rolling update the new Pod cannot start beside the old one.";
    let location = files
        .container
        .location(format_args!("volumeMounts[{}]", mount.index));
    Some(Finding::new(
        Certainty::Waiting,
        location,
        format!("claim {}", claim.claim_name),
        evidence,
        "set strategy.type: Recreate.",
    ))
}

fn resolve(amount: &Option<IntOrString>, of: usize, round_up: bool) -> Option<usize> {
    match amount.as_ref()? {
        IntOrString::Int(pods) => usize::try_from(*pods).ok(),
        IntOrString::String(text) => {
            let hundredths = text
                .strip_suffix('%')?
                .parse::<usize>()
                .ok()?
                .saturating_mul(of);
            Some(if round_up {
                hundredths.div_ceil(100)
            } else {
                hundredths / 100
            })
        }
    }
}

fn scarcest(scope: &Scope, replicas: usize) -> Option<Scarce> {
    let by_port = host_port(scope).and_then(|(location, subject)| {
        Some(Scarce {
            location,
            subject,
            places: domains(scope, None, replicas)?,
        })
    });
    let terms = scope
        .pod
        .affinity
        .pod_anti_affinity
        .required
        .iter()
        .filter(|term| repels_itself(scope, term));
    let by_affinity = terms.filter_map(|term| {
        let places = domains(scope, Some(&term.topology_key), replicas)?;
        Some(Scarce {
            location: scope.location("affinity.podAntiAffinity"),
            subject: format!("one pod for each {}", term.topology_key),
            places,
        })
    });
    let by_claim = scope
        .pod
        .volumes
        .iter()
        .enumerate()
        .filter_map(|(index, volume)| {
            let VolumeSource::Claim(claim) = &volume.source else {
                return None;
            };
            let spec = scope
                .cluster
                .get::<ClaimSpec>(&claim.claim_name)
                .present()?;
            let subject = format!("{} is ReadWriteOncePod", claim.claim_name);
            (spec.access_modes == ["ReadWriteOncePod"]).then(|| Scarce {
                location: scope.location(format_args!("volumes[{index}].persistentVolumeClaim")),
                subject,
                places: 1,
            })
        });
    by_port
        .into_iter()
        .chain(by_affinity)
        .chain(by_claim)
        .min_by_key(|scarce| scarce.places)
}

fn host_port(scope: &Scope) -> Option<(Location, String)> {
    scope
        .containers
        .iter()
        .filter(|container| container.kind != ContainerKind::Init)
        .find_map(|container| {
            let (index, port) = container
                .spec
                .ports
                .iter()
                .enumerate()
                .find(|(_, port)| port.host_port > 0 || scope.pod.host_network)?;
            let subject = if port.host_port > 0 {
                format!("hostPort {}", port.host_port)
            } else {
                format!("hostPort {}, through hostNetwork", port.container_port)
            };
            Some((container.location(format_args!("ports[{index}]")), subject))
        })
}

fn repels_itself(scope: &Scope, term: &PodTerm) -> bool {
    let is_here = term
        .namespaces
        .iter()
        .any(|name| name == scope.cluster.namespace)
        || term
            .namespace_selector
            .as_ref()
            .map_or(term.namespaces.is_empty(), |selector| {
                *selector == Default::default()
            });
    let tells_revisions_apart = term
        .match_label_keys
        .iter()
        .any(|key| key.ends_with("-hash"))
        || !term.mismatch_label_keys.is_empty();
    is_here
        && !tells_revisions_apart
        && term
            .label_selector
            .as_ref()
            .is_some_and(|selector| selector.matches(&scope.workload.pod_metadata().labels))
}

/// How many nodes, or values of a node label, the Pod fits. `None` if that is unknown, none, or more than enough.
fn domains(scope: &Scope, label: Option<&str>, replicas: usize) -> Option<usize> {
    let (fit, mut seen, mut is_ample) = (Fit::of(scope), HashSet::default(), false);
    let is_known = scope.cluster.scan(|name, node: &Node| {
        if fit.misfit(node).is_none() {
            // Anti-affinity does not hold on a node without the label.
            let domain = label.map_or(Some(name), |label| node.label(label));
            seen.extend(domain.map(str::to_owned));
            is_ample = domain.is_none() || seen.len() > replicas;
        }
        if is_ample {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    // Karpenter adds nodes, but no zones.
    let can_grow = || {
        label.is_none_or(|label| label == "kubernetes.io/hostname")
            && fit.has_node_pool(scope.cluster)
    };
    (is_known && !is_ample && !seen.is_empty() && !can_grow()).then_some(seen.len())
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn places_against_replicas() {
        let given = "given: [{node: a, labels: {zone: z}}, {node: b, labels: {zone: z}}, {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c}, spec: {accessModes: [ReadWriteOncePod]}}]";
        let apart = |more: &str| {
            format!(
                "affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{topologyKey: zone, labelSelector: {{matchLabels: {{app: app}}}}{more}}}]}}}}"
            )
        };
        expect_with(
            &super::RULE,
            Evidence::Cluster,
            given,
            &[
                (Silent, "ports: [{containerPort: 1, hostPort: 1}]"),
                (
                    Warn("waits for ever"),
                    "replicas: 2, hostNetwork: true, ports: [{containerPort: 1}]",
                ),
                (
                    Silent,
                    "replicas: 2, ports: [{hostPort: 1}], strategy: {rollingUpdate: {maxUnavailable: 50%}}",
                ),
                (
                    Warn("stay Pending"),
                    "kind: StatefulSet, replicas: 3, ports: [{hostPort: 1}]",
                ),
                (
                    Warn("maxSurge: 0"),
                    "kind: DaemonSet, ports: [{hostPort: 1}], updateStrategy: {rollingUpdate: {maxSurge: 1}}",
                ),
                (Warn("each zone"), &apart("")),
                (Silent, &apart(", matchLabelKeys: [pod-template-hash]")),
                (
                    Warn("ReadWriteOncePod"),
                    "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]",
                ),
            ],
        );
    }
}
