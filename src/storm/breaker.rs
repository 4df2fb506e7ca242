//! Puts each new Pod, and each run of a CronJob, to the `pod-storm` rule.

use std::time::Instant;

use jiff::Timestamp;
use kube::runtime::watcher::Event;
use parking_lot::Mutex;

use super::tally::Tally;
use crate::cluster::index::{Health, Index};
use crate::cluster::watch::Observer;
use crate::engine;
use crate::engine::evaluate::Evidence;
use crate::engine::request::Request;
use crate::engine::verdict::Verdict;
use crate::evidence::cluster::Cluster;
use crate::evidence::facts::Fact;
use crate::evidence::image::NoImages;
use crate::evidence::pods::Lineage;
use crate::k8s::kind::Kind;
use crate::k8s::objects::Quota;
use crate::policy::Policy;

#[derive(Default)]
pub struct Breaker {
    pods: Mutex<Tally>,
    jobs: Mutex<Tally>,
}

impl Breaker {
    fn tally(&self, kind: &Kind) -> Option<&Mutex<Tally>> {
        match kind {
            Kind::Pod => Some(&self.pods),
            Kind::Job => Some(&self.jobs),
            _ => None,
        }
    }

    /// `None` if the object is not counted, or if the counts cannot be trusted.
    pub fn review(&self, index: &Index, policy: &Policy, request: &Request) -> Option<Verdict> {
        let Request { workload, namespace, user, .. } = request;
        let is_cron_run =
            workload.is("batch", "Job") && workload.metadata.controller().is_some_and(|owner| owner.kind == "CronJob");
        let kind = if workload.is_pod() { Kind::Pod } else { is_cron_run.then_some(Kind::Job)? };
        if request.previous.is_some() || index.health(&kind) != Health::Current {
            return None;
        }
        let is_gated = !workload.pod_spec().scheduling_gates.is_empty();
        let may_be_held = is_gated || has_tight_quota(&Cluster::new(index, namespace));
        let (lineage, now) = (Lineage::of(&workload.metadata), Instant::now());
        // One lock from the count to the admission, or parallel clients would all see the same free place.
        let mut tally = self.tally(&kind)?.lock();
        let pod_counts = Some(tally.counts(namespace, lineage, &user.username, now, Timestamp::now().as_second()));
        let verdict = engine::run(
            policy,
            &Request { pod_counts, ..request.clone() },
            Evidence { facts: index, images: &NoImages },
        );
        if !verdict.denies() && !request.dry_run {
            tally.admit(namespace, lineage, &user.username, may_be_held, now);
        }
        Some(verdict)
    }
}

impl Observer for Breaker {
    fn observe(&self, kind: &Kind, event: Event<(&str, &Fact)>) {
        let Some(mut tally) = self.tally(kind).map(Mutex::lock) else { return };
        match event {
            Event::Init => tally.begin_relist(),
            Event::Apply((namespace, fact)) | Event::InitApply((namespace, fact)) => {
                tally.observe(namespace, fact, Instant::now())
            }
            Event::Delete((_, fact)) => tally.forget(fact, Instant::now()),
            Event::InitDone => tally.end_relist(Instant::now()),
        }
    }
}

/// Quotas are applied after us. Engines that queue behind one retry its refusal, but would fail a run for ours.
fn has_tight_quota(cluster: &Cluster) -> bool {
    let is_half_used = |quota: &Quota| {
        let used = |key: &str| quota.status.used.get(key).map_or(0, |used| used.millis);
        let is_of_pods = |key: &str| matches!(key.rsplit(['.', '/']).next(), Some("pods" | "cpu" | "memory" | "gpu"));
        quota.spec.hard.iter().any(|(key, hard)| is_of_pods(key) && used(key) >= hard.millis / 2)
    };
    cluster.any(is_half_used).is_present()
}
