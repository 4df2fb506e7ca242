//! What became of an apply, as its pods show it.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::sync::Arc;

use jiff::Timestamp;

use super::record::{Apply, Call, Outcome};
use crate::evidence::facts::{Fact, Facts, OfKind};
use crate::evidence::pods::{PodFact, PodHealth, PodState, workload_key};
use crate::k8s::kind::Kind;

/// A pod without probes is ready for a moment between its crashes.
const STEADY_SECONDS: i64 = 20;
/// What the same apply creates just after a workload may still let its pods start.
const GRACE_SECONDS: i64 = 20;
/// For pods that show no error, and are only not ready: where we foresaw a failure, and where we did not.
const FORESEEN_PATIENCE_SECONDS: i64 = 45;
const PATIENCE_SECONDS: i64 = 10 * 60;
const WATCH_SECONDS: i64 = 20 * 60;
/// A CronJob's first run, or a long Job's end, may be hours away.
const LONG_WATCH_SECONDS: i64 = 25 * 3600;

/// The pods of the watched workloads, by namespace and workload.
pub struct WatchedPods<'a> {
    facts: &'a dyn Facts,
    pods: HashMap<(String, u64), Vec<Arc<PodFact>>>,
}

fn key(apply: &Apply) -> (String, u64) {
    (
        apply.namespace.clone(),
        workload_key(&apply.kind, &apply.name),
    )
}

/// Those that a workload's pods had at that time.
pub fn revisions_of(
    namespace: &str,
    kind: &str,
    name: &str,
    at: Timestamp,
    facts: &dyn Facts,
) -> Vec<u32> {
    const MOST: usize = 16;
    // No pod can come of an apply that has only just arrived, whatever its clock says.
    let is_just_now = Timestamp::now().duration_since(at).as_millis() < 500;
    let (workload, mut revisions) = (workload_key(kind, name), BTreeSet::new());
    facts.scan(&Kind::Pod, Some(namespace), &mut |_, _, fact| {
        revisions.extend(
            PodFact::of(fact)
                .filter(|pod| {
                    pod.workload == workload
                        && pod.revision != 0
                        && (pod.created < at.as_second() || is_just_now)
                })
                .map(|pod| pod.revision),
        );
        ControlFlow::Continue(())
    });
    revisions.into_iter().take(MOST).collect()
}

fn runs_to_completion(apply: &Apply) -> bool {
    apply.kind.ends_with("Job")
}

pub fn is_overdue(apply: &Apply, now: Timestamp) -> bool {
    let is_long = runs_to_completion(apply) && apply.outcome.is_none();
    now.as_second() - apply.at.as_second()
        > if is_long {
            LONG_WATCH_SECONDS
        } else {
            WATCH_SECONDS
        }
}

impl<'a> WatchedPods<'a> {
    /// `None` unless the pods are known.
    pub fn of(watched: &[Apply], facts: &'a dyn Facts) -> Option<Self> {
        let mut pods: HashMap<_, Vec<_>> = watched
            .iter()
            .map(|apply| (key(apply), Vec::new()))
            .collect();
        for namespace in watched
            .iter()
            .map(|apply| &apply.namespace)
            .collect::<std::collections::HashSet<_>>()
        {
            let mut wanted = (namespace.clone(), 0);
            let mut keep = |_: &str, _: &str, fact: &Fact| {
                if let Some(pod) = PodFact::of(fact) {
                    wanted.1 = pod.workload;
                    pods.get_mut(&wanted)
                        .into_iter()
                        .for_each(|kept| kept.push(pod.clone()));
                }
                ControlFlow::Continue(())
            };
            facts
                .scan(&Kind::Pod, Some(namespace), &mut keep)
                .then_some(())?;
        }
        Some(Self { facts, pods })
    }

    pub fn outcome(&self, apply: &Apply, now: Timestamp) -> Option<Outcome> {
        let (now, at, all) = (
            now.as_second(),
            apply.at.as_second(),
            self.pods.get(&key(apply))?,
        );
        // A creation time is in whole seconds, and by another machine's clock.
        let is_its_own = |pod: &PodFact| {
            pod.created >= at - i64::from(apply.is_new)
                && !apply.old_revisions.contains(&pod.revision)
        };
        let pods: Vec<_> = all.iter().filter(|pod| is_its_own(pod)).collect();
        let patience = if apply.call() == Call::None {
            PATIENCE_SECONDS
        } else {
            FORESEEN_PATIENCE_SECONDS
        };
        let has_run = |pod: &&Arc<PodFact>| match pod.health {
            PodHealth::ReadySince(since) => now - i64::from(since) >= STEADY_SECONDS,
            health => health == PodHealth::Succeeded,
        };
        let has_failed = |pod: &&Arc<PodFact>| match pod.health {
            PodHealth::Failing => now - pod.created >= GRACE_SECONDS,
            PodHealth::Undecided => {
                pod.state == PodState::Starting && now - pod.created >= patience
            }
            // It restarts too often to be steady.
            _ => pod.restarts > 1 && now - pod.created >= patience,
        };
        let has_no_pods =
            pods.is_empty() && now - at >= patience && self.should_have_pods(apply, all.is_empty());
        match pods.iter().any(has_run) {
            true => Some(Outcome::Ran),
            false => (pods.iter().any(has_failed) || has_no_pods).then_some(Outcome::Failed),
        }
    }

    /// Whether its controller is trying to create pods, and so is being refused.
    fn should_have_pods(&self, apply: &Apply, has_none_at_all: bool) -> bool {
        let kind = [Kind::Deployment, Kind::StatefulSet, Kind::Job]
            .into_iter()
            .find(|kind| kind.resource().kind == apply.kind);
        let Some(fact) = kind.and_then(|kind| {
            self.facts
                .get(&kind, &apply.namespace, &apply.name)
                .present()
        }) else {
            return false;
        };
        let is_starting = fact
            .sighting()
            .is_some_and(|seen| seen.state == PodState::Starting);
        (is_starting && has_none_at_all)
            || matches!(fact, Fact::Workload(workload) if workload.has_replica_failure)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::record::Noted;
    use crate::testing::fakes::FakeApiServer;

    #[test]
    fn outcomes_by_status_and_age() {
        use Outcome::*;
        let ready = "conditions: [{type: Ready, status: 'True', lastTransitionTime: '1970-01-01T00:01:50Z'}]";
        let crashing = "containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]";
        for (status, applied, now, is_flagged, expected) in [
            (ready, 100, 120, true, None),
            (ready, 100, 130, true, Some(Ran)),
            (ready, 105, 500, true, None),
            ("phase: Succeeded", 100, 101, true, Some(Ran)),
            (crashing, 100, 110, false, None),
            (crashing, 100, 120, false, Some(Failed)),
            ("phase: Pending", 100, 145, true, Some(Failed)),
            ("phase: Pending", 100, 500, false, None),
        ] {
            let pod = format!(
                "{{kind: Pod, metadata: {{name: app, creationTimestamp: '1970-01-01T00:01:40Z'}}, status: {{{status}}}}}"
            );
            let (index, second) = (FakeApiServer::of(&pod).index(), |second| {
                Timestamp::from_second(second).unwrap()
            });
            let finding = Noted {
                rule: String::new(),
                action: Call::Deny,
                needs_policy_waiver: false,
            };
            let findings = Vec::from_iter(is_flagged.then_some(finding));
            let apply = Apply {
                at: second(applied),
                namespace: "default".into(),
                kind: "Pod".into(),
                name: "app".into(),
                is_new: true,
                findings,
                old_revisions: Vec::new(),
                outcome: None,
            };
            let found = WatchedPods::of(std::slice::from_ref(&apply), &index)
                .unwrap()
                .outcome(&apply, second(now));
            assert_eq!(found, expected, "{status} at {now}");
        }
    }

    #[test]
    fn a_new_pod_of_the_old_revision_says_nothing_of_the_release() {
        let pod = |revision: &str, created: &str, status: &str| {
            let owner = format!(
                "{{apiVersion: apps/v1, kind: ReplicaSet, name: app-{revision}, controller: true}}"
            );
            format!(
                "{{kind: Pod, status: {{{status}}}, metadata: {{name: {revision}, labels: {{pod-template-hash: {revision}}}, ownerReferences: [{owner}], creationTimestamp: '1970-01-01T00:{created}Z'}}}}"
            )
        };
        let (ready, crashing) = (
            "conditions: [{type: Ready, status: 'True'}]",
            "containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]",
        );
        let before = FakeApiServer::of(&pod("old", "00:01", ready)).index();
        let after = FakeApiServer::of(
            &[pod("old", "02:00", ready), pod("new", "01:41", crashing)].join(","),
        )
        .index();
        let second = |second| Timestamp::from_second(second).unwrap();
        let apply = Apply {
            at: second(100),
            namespace: "default".into(),
            kind: "Deployment".into(),
            name: "app".into(),
            is_new: false,
            findings: Vec::new(),
            old_revisions: revisions_of("default", "Deployment", "app", second(100), &before),
            outcome: None,
        };
        assert_eq!(
            WatchedPods::of(std::slice::from_ref(&apply), &after)
                .unwrap()
                .outcome(&apply, second(200)),
            Some(Outcome::Failed)
        );
    }
}
