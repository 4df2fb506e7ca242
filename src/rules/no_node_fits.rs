use std::ops::ControlFlow;

use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::pod::placement::{Fit, Misfit, Room};
use crate::analysis::scope::Scope;
use crate::k8s::node::Node;
use crate::k8s::quantity::show;
use crate::text::{counted, list};

pub const RULE: Rule = Rule {
    name: "no-node-fits",
    outcome: "cannot be scheduled",
    advisory: true,
    manual: "\
No node of the cluster could take the Pod.

It tests `nodeName`, `nodeSelector`, required node affinity, taints, topology keys and size, and names the nearest
miss. For a new workload that at most four nodes could take, it also counts the CPU, memory and host ports that their
pods have taken. It warns, since an autoscaler may add a node that fits, and is silent if a Karpenter NodePool can.
Cordons and other passing taints do not count, and a cluster with no nodes at all gives no finding.",
    example: example!("no-node-fits"),
    check: Check::Pod(check),
};

/// Counting what is taken costs a pass over all pods, and with many nodes one nearly always has room.
const FEW_NODES: usize = 4;

fn check(scope: &Scope, report: &mut Report) {
    let (fit, pod) = (Fit::of(scope), scope.pod);
    let (mut nearest, mut nodes, mut fitting) = (None::<Misfit>, 0, Vec::new());
    let is_known = scope.cluster.scan(|_, node: &Node| {
        let Some(misfit) = fit.misfit(node) else {
            fitting.push(Room::of(node));
            return if fitting.len() > FEW_NODES {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            };
        };
        nodes += 1;
        nearest = nearest
            .take()
            .filter(|nearest| nearest.nearness() >= misfit.nearness())
            .or(Some(misfit));
        ControlFlow::Continue(())
    });
    if !fitting.is_empty() {
        return report.add(|| {
            full(
                scope,
                &fit,
                Some(&fitting).filter(|fitting| is_known && fitting.len() <= FEW_NODES)?,
            )
        });
    }
    // `pod-refused` speaks for a named node that is too small.
    let Some(nearest) = nearest.filter(|misfit| {
        is_known
            && (pod.node_name.is_empty() || !misfit.is_for_good())
            && !fit.has_node_pool(scope.cluster)
    }) else {
        return;
    };
    let (field, subject, fault, fix) = match nearest {
        Misfit::Name => (
            "nodeName",
            pod.node_name.to_string(),
            "has that name".to_owned(),
            "correct or drop nodeName.".to_owned(),
        ),
        Misfit::Selector => {
            let of_class = fit
                .class
                .iter()
                .flat_map(|class| &class.scheduling.node_selector);
            let labels = list(
                pod.node_selector
                    .iter()
                    .chain(of_class)
                    .map(|(key, value)| format!("{key}={value}")),
            );
            (
                "nodeSelector",
                labels,
                "has those labels".to_owned(),
                "correct the selector, or label a node (kubectl get nodes --show-labels)."
                    .to_owned(),
            )
        }
        Misfit::Affinity => {
            let terms = pod
                .affinity
                .node_affinity
                .required
                .node_selector_terms
                .iter();
            let wanted =
                terms.flat_map(|term| term.match_expressions.iter().chain(&term.match_fields));
            let subject = list(wanted.map(|wanted| {
                format!(
                    "{} {} [{}]",
                    wanted.key,
                    wanted.operator,
                    wanted.values.join(" ")
                )
            }));
            (
                "affinity.nodeAffinity",
                subject,
                "meets that".to_owned(),
                "loosen the required affinity, or label a node.".to_owned(),
            )
        }
        Misfit::Taint(taint) => (
            "tolerations",
            format!("{}={}:{}", taint.key, taint.value, taint.effect).replace("=:", ":"),
            "that it may use is free of such a taint".to_owned(),
            format!("tolerate {}, or select other nodes.", taint.key),
        ),
        Misfit::Topology(key) => (
            "topologySpreadConstraints",
            key,
            "that it may use has that label".to_owned(),
            "use a key that the nodes have, or make it a preference.".to_owned(),
        ),
        Misfit::Size(resource, has) => (
            "containers",
            format!(
                "requests {} of {resource}",
                show(&resource, fit.requests.get(&resource).copied().unwrap_or(0))
            ),
            format!(
                "that it may use is large enough: the nearest has {}",
                show(&resource, has)
            ),
            format!("request less {resource}, or add a larger node."),
        ),
    };
    let evidence = format!(
        "Of the cluster's {}, none {fault}. No Pod runs until one does.",
        counted(nodes, "node")
    );
    report.add(|| {
        Finding::new(
            Certainty::Waiting,
            scope.location(field),
            subject,
            evidence,
            fix,
        )
    });
}

fn full(scope: &Scope, fit: &Fit, nodes: &[Room]) -> Option<Finding> {
    let workload = scope.workload;
    // The pods of a workload that exists are its own to replace, a Job can wait, and a priority makes room.
    let must_fit_now = !workload.runs_to_completion()
        && !workload.is_dormant()
        && scope.pod.priority_class_name.is_empty();
    if !must_fit_now || !scope.is_first_apply() {
        return None;
    }
    let lack = fit
        .lack_of_room(nodes, scope.cluster)
        .filter(|_| !fit.has_node_pool(scope.cluster))?;
    let evidence = format!(
        "Of the {} that it may use, none has that now. No Pod runs until one does.",
        counted(nodes.len(), "node")
    );
    Some(Finding::new(
        Certainty::Waiting,
        scope.location("containers"),
        format!("needs {lack}"),
        evidence,
        "ask for less, free some room, or add a node.",
    ))
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn the_nearest_miss_is_named() {
        let nodes = "given: [{node: a, labels: {zone: east}, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}, {node: b, labels: {pool: db}, taints: [{key: db, effect: NoSchedule}]}]";
        expect_with(
            &super::RULE,
            Evidence::Cluster,
            nodes,
            &[
                (Silent, ""),
                (Warn("db:NoSchedule"), "nodeSelector: {pool: db}"),
                (
                    Silent,
                    "nodeSelector: {pool: db}, tolerations: [{key: db, operator: Exists}]",
                ),
                (Silent, "nodeName: b"),
                (Warn("has that name"), "nodeName: c"),
                (
                    Warn("zone In [west]"),
                    "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [west]}]}]}}}",
                ),
                (
                    Warn("the nearest has 16Gi"),
                    "resources: {limits: {memory: 64Gi}}",
                ),
                (
                    Warn("nvidia.com/gpu"),
                    "resources: {limits: {nvidia.com/gpu: 1}}",
                ),
            ],
        );
    }

    #[test]
    fn a_node_pool_is_a_node_to_come() {
        let pool = "given: [{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: gpu}, spec: {template: {metadata: {labels: {team: ml}}, \
            spec: {taints: [{key: gpu, effect: NoSchedule}], requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}]}}}}]";
        crate::testing::expect_with(
            &super::RULE,
            crate::testing::Evidence::Cluster,
            pool,
            &[
                (
                    Silent,
                    "nodeSelector: {team: ml, kubernetes.io/arch: arm64, topology.kubernetes.io/zone: b}, tolerations: [{operator: Exists}]",
                ),
                (
                    Silent,
                    "resources: {requests: {cpu: 64}}, tolerations: [{operator: Exists}]",
                ),
                (Warn("has those labels"), "nodeSelector: {team: ml}"),
                (
                    Warn("has those labels"),
                    "nodeSelector: {disk: ssd}, tolerations: [{operator: Exists}]",
                ),
                (
                    Warn("has those labels"),
                    "nodeSelector: {kubernetes.io/arch: s390x}, tolerations: [{operator: Exists}]",
                ),
            ],
        );
    }

    #[test]
    fn what_a_pool_or_a_device_class_can_supply() {
        let pool = "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: a}, spec: {template: {spec: {}}}}";
        let class = "{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: a}, spec: {extendedResourceName: example.com/gpu}}";
        let gpu = "resources: {limits: {example.com/gpu: 1}}";
        crate::testing::expect(
            &super::RULE,
            Evidence::Cluster,
            &[
                (
                    Warn("gone"),
                    &format!("nodeSelector: {{kubernetes.io/hostname: gone}}, given: [{pool}]"),
                ),
                (
                    Silent,
                    &format!("nodeSelector: {{kubernetes.io/arch: arm64}}, given: [{pool}]"),
                ),
                (Warn("example.com/gpu"), gpu),
                (Silent, &format!("{gpu}, given: [{class}]")),
            ],
        );
    }
}
