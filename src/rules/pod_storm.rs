use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::scope::Scope;
use crate::evidence::pod_counts::PodCounts;
use crate::k8s::location::Location;

pub const RULE: Rule = Rule {
    name: "pod-storm",
    outcome: "is one too many",
    advisory: false,
    manual: "\
A controller keeps making pods that do not come up, or a CronJob's runs pile up.

Pods are grouped by namespace, creator and owner kind. The breaker refuses further pods of a group
while `storms.maxOwners` distinct owners in it have a pod that is neither ready, finished nor
scheduling-gated, and closes again as those pods come up, end or go. One owner's fan-out is stopped
only at `storms.maxPodsPerOwner`, and `storms.maxPods` is an optional total for a group. The pods of
ReplicaSets, StatefulSets and DaemonSets, and replacements for pods that were ready, pass the first limit.

It also stops an owner whose last `storms.maxFailed` pods failed before they ran, as those of a template
pinned by `nodeName` to a full node do, and a CronJob with `storms.maxCronRuns` unfinished Jobs.
A namespace's annotations override each limit.",
    example: example!("pod-storm"),
    check: Check::Counts(check),
};

/// A limit: its value in the policy, its key there, and the namespace's annotation for it.
struct Limit(Option<u32>, &'static str, &'static str);

fn check(scope: &Scope, counts: PodCounts, report: &mut Report) {
    let (metadata, pod, limits) = (&scope.workload.metadata, scope.pod, scope.settings.storms);
    let owner = metadata.controller().or(metadata.owner_references.first());
    let kind = owner.map_or("", |owner| owner.kind.as_str());
    let who = || owner.map_or_else(|| "This client".to_owned(), |owner| format!("{kind} {:?}", owner.name));
    // Their counts are declared, or set by the nodes.
    let is_replicated = owner.is_some_and(|owner| owner.is_built_in() && kind != "Job") || kind.ends_with("DaemonSet");
    let namespace = scope.cluster.own_namespace().present();

    let mut test = |applies: bool, count: u32, Limit(default, key, annotation), what: &dyn Fn() -> String| {
        let set = namespace.as_ref().and_then(|namespace| {
            namespace.annotations.get(annotation).or(namespace.labels.get(annotation))?.trim().parse().ok()
        });
        let Some(limit) =
            set.or(default).filter(|limit| applies && *limit > 0 && count >= *limit && report.findings.is_empty())
        else {
            return;
        };
        let evidence = format!("{}, and the limit is {limit}. More are admitted as soon as there are fewer.", what());
        let fix = format!(
            "find out why they are there. If so many are meant, raise storms.{key} in the policy, or: kubectl annotate --overwrite namespace {} {annotation}={}",
            scope.cluster.namespace,
            limit.saturating_mul(2)
        );
        report.add(|| {
            Finding::new(Certainty::OverLimit, Location::at("metadata.ownerReferences"), who(), evidence, fix)
                .about(key)
        });
    };
    if !scope.workload.is_pod() {
        let limit = Limit(limits.max_cron_runs, "maxCronRuns", "seaworthy.dev/storm-max-cron-runs");
        return test(true, counts.owner_unfinished, limit, &|| {
            format!("It has {} unfinished runs, which concurrencyPolicy: Forbid would prevent", counts.owner_unfinished)
        });
    }
    let failed = if pod.node_name.is_empty() { counts.owner_turned_away } else { counts.owner_failed };
    let limit = Limit(limits.max_failed, "maxFailed", "seaworthy.dev/storm-max-failed");
    test(owner.is_some() && !kind.ends_with("DaemonSet"), failed, limit, &|| {
        let pinned = if pod.node_name.is_empty() {
            String::new()
        } else {
            format!(" on node {:?}, to which nodeName pins them,", pod.node_name)
        };
        format!("{failed} of its pods failed{pinned} before they ran in the last five minutes")
    });
    let limit = Limit(limits.max_owners, "maxOwners", "seaworthy.dev/storm-max-owners");
    let may_add_to_storm =
        owner.is_some() && !is_replicated && !counts.is_replacement && pod.scheduling_gates.is_empty();
    test(may_add_to_storm, counts.stuck_owners, limit, &|| {
        format!(
            "{} {kind} owners here have pods from this creator that are neither ready nor finished",
            counts.stuck_owners
        )
    });

    let fan_out = if owner.is_some() { counts.owner_unfinished } else { counts.owner_stuck };
    let hard_max = u32::try_from(scope.settings.hard_max_replicas).ok();
    let limit =
        Limit(limits.max_pods_per_owner.or(hard_max), "maxPodsPerOwner", "seaworthy.dev/storm-max-pods-per-owner");
    test(!is_replicated && !owner.is_some_and(|owner| owner.is_built_in()), fan_out, limit, &|| {
        format!("It has {fan_out} unfinished pods")
    });
    let limit = Limit(limits.max_pods, "maxPods", "seaworthy.dev/storm-max-pods");
    test(!is_replicated, counts.group_unfinished, limit, &|| {
        format!("This creator has {} unfinished pods here with that kind of owner", counts.group_unfinished)
    });
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn an_operators_pods() {
        expect_with(
            &super::RULE,
            Evidence::Cluster,
            "kind: Pod, owner: {apiVersion: a.io/v1, kind: Runner, name: r, controller: true}",
            &[
                (Silent, "counts: {stuckOwners: 99, ownerUnfinished: 999, groupUnfinished: 5000}"),
                (Deny("storm-max-owners=200"), "counts: {stuckOwners: 100}"),
                (Silent, "counts: {stuckOwners: 100, isReplacement: true}"),
                (Silent, "counts: {stuckOwners: 100}, schedulingGates: [{name: queue}]"),
                (
                    Silent,
                    "counts: {stuckOwners: 100}, given: [{apiVersion: v1, kind: Namespace, metadata: {name: default, annotations: {seaworthy.dev/storm-max-owners: '0'}}}]",
                ),
                (Deny("1000 unfinished"), "counts: {ownerUnfinished: 1000}"),
                (Deny("storms.maxPods "), "counts: {groupUnfinished: 20}, policy: {storms: {maxPods: 20}}"),
            ],
        );
    }

    #[test]
    fn a_replica_sets_pods() {
        expect_with(
            &super::RULE,
            Evidence::Cluster,
            "kind: Pod, owner: {apiVersion: apps/v1, kind: ReplicaSet, name: r, controller: true}",
            &[
                (Silent, "counts: {stuckOwners: 500, ownerUnfinished: 1250, ownerFailed: 200}"),
                (Deny("nodeName pins"), "counts: {ownerFailed: 50}, nodeName: full"),
                (Deny("before they ran"), "counts: {ownerFailed: 50, ownerTurnedAway: 50}"),
            ],
        );
    }
}
