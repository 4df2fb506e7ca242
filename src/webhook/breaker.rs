//! Puts each new Pod, and each run of a CronJob, to the `pod-storm` rule.

use std::time::Instant;

use jiff::Timestamp;

use crate::cluster::index::{Health, Index};
use crate::engine::{self, Evidence, Pass, Request, Verdict};
use crate::model::evidence::{Cluster, Kind};
use crate::model::facts::Quota;
use crate::model::image::NoImages;
use crate::model::pod_fact::Lineage;
use crate::policy::{Action, Policy};

/// `None` if it is not counted, or if the counts cannot be trusted.
pub fn pass(index: &Index, policy: &Policy, request: &mut Request) -> Option<Verdict> {
    let workload = &request.workload;
    let is_cron_run =
        workload.is("batch", "Job") && workload.metadata.controller().is_some_and(|owner| owner.kind == "CronJob");
    let kind = if workload.is_pod() { Kind::Pod } else { is_cron_run.then_some(Kind::Job)? };
    if request.previous.is_some() || index.health(&kind) != Health::Current {
        return None;
    }
    let is_gated = !workload.pod_spec().scheduling_gates.is_empty();
    let may_be_held = is_gated || has_tight_quota(&Cluster::new(index, &request.namespace));
    let (lineage, now) = (Lineage::of(&workload.metadata), Instant::now());
    // One lock from the count to the admission, or parallel clients would all see the same free place.
    let mut tally = index.tally(&kind)?.lock();
    request.census =
        Some(tally.census(&request.namespace, lineage, &request.user.username, now, Timestamp::now().as_second()));
    let verdict = engine::evaluate(policy, request, Evidence { facts: index, images: &NoImages }, Pass::Storm);
    let is_refused = verdict.findings.iter().any(|judged| verdict.mode.soften(judged.action) == Action::Deny);
    if !is_refused && !request.dry_run {
        tally.admit(&request.namespace, lineage, &request.user.username, may_be_held, now);
    }
    Some(verdict)
}

/// Quotas are applied after us. Engines that queue behind one retry its refusal, but would fail a run for ours.
fn has_tight_quota(cluster: &Cluster) -> bool {
    let is_half_used = |quota: &Quota| {
        let used = |key: &str| quota.status.used.get(key).map_or(0, |used| used.millis);
        let is_of_pods = |key: &str| matches!(key.rsplit(['.', '/']).next(), Some("pods" | "cpu" | "memory" | "gpu"));
        quota.spec.hard.iter().any(|(key, hard)| is_of_pods(key) && used(key) >= hard.millis / 2)
    };
    cluster.any(&Kind::ResourceQuota, is_half_used).is_present()
}
