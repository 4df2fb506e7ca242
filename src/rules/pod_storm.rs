use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::scope::Scope;
use crate::evidence::pod_counts::PodCounts;
use crate::k8s::location::Location;
use crate::k8s::metadata::Owner;
use crate::k8s::workload::Count;

pub const RULE: Rule = Rule {
    name: "pod-storm",
    outcome: "is one too many",
    advisory: false,
    manual: "\
A controller keeps making pods or workloads beyond what was asked for, or that do not come up.

Where a pod's chain of owners ends in a kind that the policy lists, its pods are held to the count or maximum that it declares,
plus as many again and at least `storms.maxOwners`. Any other object at the top of a chain may have `storms.maxPodsPerOwner`.

Where nothing is declared, pods are grouped by namespace, creator and owner kind. The breaker refuses further pods of a group
while `storms.maxOwners` distinct owners in it have a pod that is neither ready, finished nor scheduling-gated. It also
refuses a custom resource's next Deployment, StatefulSet or Job while it has that many with no ready pod.
`storms.maxPods` is an optional total for a group. The pods of ReplicaSets, StatefulSets and DaemonSets, and replacements for
pods that were ready, pass the limit on owners. For the kinds in `storms.oneShotOwners`, such as Tekton's TaskRuns, that
limit is `replicas.hardMax`.

It also stops an owner whose last `storms.maxFailed` pods failed before they ran, as those of a template
pinned by `nodeName` to a full node do, and a CronJob with `storms.maxCronRuns` unfinished Jobs.
A namespace's annotations override each limit, and the breaker closes again as soon as the count falls.",
    example: example!("pod-storm"),
    check: Check::Counts(check),
};

/// A limit that the policy sets and that a namespace's annotation overrides.
#[derive(Clone, Copy)]
struct Limit {
    key: &'static str,
    annotation: &'static str,
}

const MAX_OWNERS: Limit = Limit {
    key: "maxOwners",
    annotation: "seaworthy.dev/storm-max-owners",
};
const MAX_PODS_PER_OWNER: Limit = Limit {
    key: "maxPodsPerOwner",
    annotation: "seaworthy.dev/storm-max-pods-per-owner",
};
const MAX_PODS: Limit = Limit {
    key: "maxPods",
    annotation: "seaworthy.dev/storm-max-pods",
};
const MAX_FAILED: Limit = Limit {
    key: "maxFailed",
    annotation: "seaworthy.dev/storm-max-failed",
};
const MAX_CRON_RUNS: Limit = Limit {
    key: "maxCronRuns",
    annotation: "seaworthy.dev/storm-max-cron-runs",
};

fn check(scope: &Scope, counts: &PodCounts, report: &mut Report) {
    let storm = Storm {
        scope,
        counts,
        owner: scope.workload.metadata.owner(),
    };
    report.add(|| match scope.workload.is_pod() {
        true => storm
            .failing()
            .or_else(|| storm.past_declared())
            .or_else(|| storm.stuck())
            .or_else(|| storm.fanning_out()),
        false => storm.of_workloads(),
    });
}

struct Storm<'a> {
    scope: &'a Scope<'a>,
    counts: &'a PodCounts,
    owner: Option<&'a Owner>,
}

impl Storm<'_> {
    /// `None` if it is off.
    fn value(&self, limit: Limit, of_policy: Option<u32>) -> Option<u32> {
        let namespace = self.scope.cluster.own_namespace().present();
        let set = namespace.and_then(|own| {
            own.annotations
                .get(limit.annotation)
                .or(own.labels.get(limit.annotation))?
                .trim()
                .parse()
                .ok()
        });
        set.or(of_policy).filter(|value| *value > 0)
    }

    fn finding(&self, key: &str, what: String, most: u32, fix: String) -> Finding {
        let named = self
            .counts
            .top
            .as_ref()
            .map(|top| &top.object)
            .or(self.owner);
        let who = named.map_or_else(
            || "This client".to_owned(),
            |owner| format!("{} {:?}", owner.kind, owner.name),
        );
        let evidence = format!(
            "{what}, and the limit is {most}. More are admitted as soon as there are fewer."
        );
        let fix = format!("find out why they are there. If so many are meant, {fix}");
        Finding::new(
            Certainty::OverLimit,
            Location::at("metadata.ownerReferences"),
            who,
            evidence,
            fix,
        )
        .about(key)
    }

    fn past(
        &self,
        limit: Limit,
        of_policy: Option<u32>,
        count: u32,
        what: impl FnOnce() -> String,
    ) -> Option<Finding> {
        let (Limit { key, annotation }, most) = (
            limit,
            self.value(limit, of_policy).filter(|most| count >= *most)?,
        );
        let (namespace, raised) = (self.scope.cluster.namespace, most.saturating_mul(2));
        let fix = format!(
            "raise storms.{key} in the policy, or: kubectl annotate --overwrite namespace {namespace} {annotation}={raised}"
        );
        Some(self.finding(key, what(), most, fix))
    }

    /// What the top declares, and how many that allows with a margin for a rolling replacement.
    fn declared(&self) -> Option<(&Count, u32)> {
        let top = self.counts.top.as_ref()?;
        let (count, least) = (
            top.declared.as_ref()?,
            self.value(MAX_OWNERS, self.scope.settings.storms.max_owners)?,
        );
        let each = if self.scope.workload.is_pod() {
            top.pods_each.unwrap_or(1).max(1)
        } else {
            1
        };
        let pods = u32::try_from(count.value.max(0).saturating_mul(each)).unwrap_or(u32::MAX);
        Some((count, pods.saturating_add(pods.max(least))))
    }

    fn past_what_is_declared(&self, existing: u32, what: &str) -> Option<Finding> {
        let (Count { value, field }, most) =
            self.declared().filter(|(_, most)| existing >= *most)?;
        let what = format!("It declares {field}: {value}, has {existing} {what}");
        Some(Finding {
            is_past_hard_max: true,
            ..self.finding("declared", what, most, format!("raise its {field}."))
        })
    }

    fn past_declared(&self) -> Option<Finding> {
        self.past_what_is_declared(self.counts.top_unfinished, "unfinished pods")
    }

    /// The counts of these owners' pods are declared, or set by the nodes.
    fn is_replicated(&self) -> bool {
        self.owner.is_some_and(|owner| {
            (owner.is_built_in() && owner.kind != "Job") || owner.kind.ends_with("DaemonSet")
        })
    }

    fn failing(&self) -> Option<Finding> {
        self.owner
            .filter(|owner| !owner.kind.ends_with("DaemonSet"))?;
        let node = &self.scope.pod.node_name;
        let failed = if node.is_empty() {
            self.counts.owner_turned_away
        } else {
            self.counts.owner_failed
        };
        self.past(
            MAX_FAILED,
            self.scope.settings.storms.max_failed,
            failed,
            || {
                let pinned = if node.is_empty() {
                    String::new()
                } else {
                    format!(" on node {node:?}, to which nodeName pins them,")
                };
                format!(
                    "{failed} of its pods failed{pinned} before they ran in the last five minutes"
                )
            },
        )
    }

    /// A refusal would fail one-shot work for good, and a batch of it starts all at once.
    fn max_owners(&self, owner: &Owner) -> Option<u32> {
        let settings = self.scope.settings;
        let usual = settings.storms.max_owners.filter(|most| *most > 0)?;
        let is_one_shot =
            settings
                .storms
                .one_shot_owners
                .contains(&format!("{}.{}", owner.kind, owner.group()));
        let hard_max = u32::try_from(settings.hard_max_replicas).unwrap_or(u32::MAX);
        Some(if is_one_shot {
            usual.max(hard_max)
        } else {
            usual
        })
    }

    fn stuck(&self) -> Option<Finding> {
        let is_excused = self.is_replicated()
            || self.counts.is_replacement
            || !self.scope.pod.scheduling_gates.is_empty();
        let (owner, stuck) = (
            self.owner
                .filter(|_| !is_excused && self.declared().is_none())?,
            self.counts.stuck_owners,
        );
        self.past(MAX_OWNERS, self.max_owners(owner), stuck, || {
            format!(
                "{stuck} {} owners here have pods from this creator that are neither ready nor finished",
                owner.kind
            )
        })
    }

    fn fanning_out(&self) -> Option<Finding> {
        let Self {
            scope,
            counts,
            owner,
        } = self;
        let limits = &scope.settings.storms;
        let is_exempt = owner.is_some_and(|owner| {
            (owner.is_built_in() && scope.is_derived)
                || (!owner.is_built_in() && self.is_replicated())
        });
        let pods = match (&counts.top, owner) {
            (Some(_), _) if self.declared().is_none() => {
                counts.top_unfinished.max(counts.owner_unfinished)
            }
            _ if is_exempt => 0,
            (_, Some(_)) => counts.owner_unfinished,
            (_, None) => counts.owner_stuck,
        };
        let hard_max = u32::try_from(scope.settings.hard_max_replicas)
            .ok()
            .filter(|_| self.declared().is_none());
        let of_owner = self.past(
            MAX_PODS_PER_OWNER,
            limits.max_pods_per_owner.or(hard_max),
            pods,
            || {
                let declares = if counts.top.is_some() && self.declared().is_none() {
                    "declares no count that is known, "
                } else {
                    ""
                };
                format!("It {declares}has {pods} unfinished pods")
            },
        );
        of_owner
            .map(|finding| Finding {
                is_past_hard_max: true,
                ..finding
            })
            .or_else(|| {
                let all = Some(counts.group_unfinished).filter(|_| !self.is_replicated())?;
                self.past(MAX_PODS, limits.max_pods, all, || {
                    format!("This creator has {all} unfinished pods here with that kind of owner")
                })
            })
    }

    fn of_workloads(&self) -> Option<Finding> {
        const STUCK: &str = "Deployments, StatefulSets or Jobs with no ready pod";
        let (owner, limits) = (self.owner?, &self.scope.settings.storms);
        let PodCounts {
            owner_unfinished,
            owner_stuck,
            ..
        } = *self.counts;
        if owner.is_built_in() {
            let runs = Some(owner_unfinished).filter(|_| owner.kind == "CronJob")?;
            let what = || {
                format!(
                    "It has {runs} unfinished runs, which concurrencyPolicy: Forbid would prevent"
                )
            };
            return self.past(MAX_CRON_RUNS, limits.max_cron_runs, runs, what);
        }
        match self.declared() {
            _ if self.scope.workload.is_dormant() => None,
            Some(_) => self.past_what_is_declared(owner_stuck, STUCK),
            None => self.past(MAX_OWNERS, limits.max_owners, owner_stuck, || {
                format!("It has {owner_stuck} {STUCK}")
            }),
        }
    }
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
                (
                    Silent,
                    "counts: {stuckOwners: 99, ownerUnfinished: 999, groupUnfinished: 5000}",
                ),
                (Deny("storm-max-owners=200"), "counts: {stuckOwners: 100}"),
                (Silent, "counts: {stuckOwners: 100, isReplacement: true}"),
                (
                    Silent,
                    "counts: {stuckOwners: 100}, schedulingGates: [{name: queue}]",
                ),
                (
                    Silent,
                    "counts: {stuckOwners: 100}, given: [{apiVersion: v1, kind: Namespace, metadata: {name: default, annotations: {seaworthy.dev/storm-max-owners: '0'}}}]",
                ),
                (Deny("1000 unfinished"), "counts: {ownerUnfinished: 1000}"),
                (
                    Deny("Fleet \"f\" — It declares no count"),
                    "counts: {top: {object: {kind: Fleet, name: f}}, topUnfinished: 1000}",
                ),
                (
                    Silent,
                    "counts: {top: {declared: {value: 2, field: spec.replicas}}, topUnfinished: 101, stuckOwners: 101}",
                ),
                (
                    Deny("declares spec.replicas: 2, has 102"),
                    "counts: {top: {declared: {value: 2, field: spec.replicas}}, topUnfinished: 102}",
                ),
                (
                    Silent,
                    "counts: {top: {declared: {value: 800, field: size}}, topUnfinished: 1599}",
                ),
                (
                    Silent,
                    "counts: {top: {declared: {value: 10, field: size}, podsEach: 50}, topUnfinished: 999}",
                ),
                (
                    Deny("storms.maxPods "),
                    "counts: {groupUnfinished: 20}, policy: {storms: {maxPods: 20}}",
                ),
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
                (
                    Silent,
                    "counts: {stuckOwners: 500, ownerUnfinished: 1250, ownerFailed: 200}",
                ),
                (
                    Deny("nodeName pins"),
                    "counts: {ownerFailed: 50}, nodeName: full",
                ),
                (
                    Deny("before they ran"),
                    "counts: {ownerFailed: 50, ownerTurnedAway: 50}",
                ),
            ],
        );
    }

    #[test]
    fn one_shot_work_is_held_only_to_the_hard_maximum() {
        let base = "kind: Pod, owner: {apiVersion: tekton.dev/v1, kind: TaskRun, name: t, controller: true}";
        let cases = [
            (Silent, "counts: {stuckOwners: 120}"),
            (Deny("the limit is 1000"), "counts: {stuckOwners: 1000}"),
        ];
        crate::testing::expect_with(
            &super::RULE,
            crate::testing::Evidence::Cluster,
            base,
            &cases,
        );
    }
}
