//! What no single review can show.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use jiff::Timestamp;

use super::inventory::Inventory;
use super::pods::{Doing, Seen};
use crate::cluster::live::Live;
use crate::cluster::tally::Tally;
use crate::cluster::webhooks::Backing;
use crate::engine::patch::{Mended, PATCHED_ANNOTATION};
use crate::engine::{Pass, Request, User, evaluate};
use crate::inquiry::Inquiry;
use crate::model::evidence::Kind;
use crate::model::finding::{Claim, Finding, Place};
use crate::model::json::decode;
use crate::model::pod_fact::Lineage;
use crate::model::spec::Metadata;
use crate::model::status::Observed;
use crate::model::text::{Text, list};
use crate::model::workload::Workload;
use crate::output::Row;
use crate::policy::Policy;

fn row(rule: &str, kind: &str, metadata: &Metadata, field: &str, [subject, evidence, fix]: [String; 3]) -> Row {
    Row::warning(
        rule,
        kind,
        &metadata.namespace,
        &metadata.name,
        &Finding::new(Claim::Probable, Place::at(field), subject, evidence, fix),
    )
}

fn spell(seconds: i64) -> String {
    match seconds {
        ..120 => format!("{seconds} s"),
        120..7200 => format!("{} min", seconds / 60),
        7200..172_800 => format!("{} h", seconds / 3600),
        _ => format!("{} days", seconds / 86400),
    }
}

fn seconds_since(time: Timestamp) -> i64 {
    Timestamp::now().as_second() - time.as_second()
}

fn seconds_terminating(metadata: &Metadata) -> Option<i64> {
    Some(seconds_since(metadata.deletion_timestamp.as_ref()?.parse().ok()?))
}

pub fn patched(inventory: &Inventory, doings: &HashMap<&str, Doing>) -> Vec<Row> {
    let found = inventory.written.iter().filter_map(|written| {
        let workload = &written.request.workload;
        let doing = doings.get(workload.metadata.uid.as_str());
        let of_pods = doing
            .into_iter()
            .flat_map(|doing| &doing.0)
            .filter_map(|pod| pod.metadata.annotations.get(PATCHED_ANNOTATION));
        // Pods from before the lasting fix still carry the record.
        let is_still_needed = |record: &&Text| {
            !workload.pod_spec().image_pull_secrets.iter().any(|secret| record.contains(&format!("{:?}", secret.name)))
        };
        let record =
            workload.metadata.annotations.get(PATCHED_ANNOTATION).or(of_pods.into_iter().find(is_still_needed))?;
        let texts = [
            record.to_string(),
            "Without seaworthy, its next Pod or its next apply lacks that patch.".to_owned(),
            "make the same change in its manifest.".to_owned(),
        ];
        Some(Row {
            pods: doing.map(ToString::to_string),
            ..row("relies-on-patch", &workload.kind, &workload.metadata, "metadata.annotations", texts)
        })
    });
    found.collect()
}

/// Asks the breaker's own rule whether each owner's next pod, or each CronJob's next run, would be refused.
pub async fn storms(inventory: &Inventory, policy: &Policy, inquiry: &mut Inquiry<'_>) -> Vec<Row> {
    let (now, mut rows, mut told) = (Instant::now(), Vec::new(), HashSet::new());
    for (group, kind, all) in [("", "Pod", &inventory.pods), ("batch", "Job", &inventory.jobs)] {
        let (mut tally, mut owners) = (Tally::default(), HashSet::new());
        all.iter().for_each(|seen| tally.observe(&seen.metadata.namespace, &seen.fact, now));
        for Seen { metadata, node_name, .. } in all {
            let lineage = Lineage::of(metadata);
            let Some(owner) = metadata
                .controller()
                .filter(|owner| (kind == "Pod" || owner.kind == "CronJob") && owners.insert(lineage.owner))
            else {
                continue;
            };
            let mut workload =
                Workload { group: group.into(), kind: kind.into(), metadata: metadata.clone(), ..Workload::default() };
            (workload.template.spec.node_name, workload.metadata.deletion_timestamp) = (node_name.into(), None);
            let census = Some(tally.census(&metadata.namespace, lineage, "", now, Timestamp::now().as_second()));
            let request = Request {
                census,
                ..Request::new(workload, metadata.namespace.to_string(), User::default(), &policy.settings)
            };
            let outcome = inquiry
                .settle(|evidence| Mended {
                    verdict: evaluate(policy, &request, evidence, Pass::Storm),
                    ..Mended::default()
                })
                .await;
            for judged in outcome
                .mended
                .verdict
                .findings
                .into_iter()
                .filter(|judged| told.insert((&metadata.namespace, &owner.kind, judged.finding.value.clone())))
            {
                rows.push(Row {
                    is_hurting: true,
                    ..Row::warning(&judged.rule, &owner.kind, &metadata.namespace, &owner.name, &judged.finding)
                });
            }
        }
    }
    rows
}

/// A Job's usual time is the median of its finished siblings'. With none, a day counts as long.
pub fn overdue_jobs(inventory: &Inventory) -> Vec<Row> {
    fn family(job: &Seen) -> (&str, &str) {
        let metadata = &job.metadata;
        (
            &metadata.namespace,
            metadata
                .controller()
                .map_or(metadata.name.rsplit_once('-').map_or(&metadata.name, |(stem, _)| stem), |owner| &owner.name),
        )
    }
    let mut durations = HashMap::<_, Vec<i64>>::new();
    for job in &inventory.jobs {
        durations
            .entry(family(job))
            .or_default()
            .extend(job.completed.zip(job.started).map(|(end, start)| end.as_second() - start.as_second()));
    }
    durations.values_mut().for_each(|times| times.sort_unstable());
    let overdue = inventory
        .jobs
        .iter()
        .filter(|job| job.is_active && job.completed.is_none() && !job.has_deadline)
        .filter_map(|job| {
            let (running, times) = (seconds_since(job.started?), &durations[&family(job)]);
            let usual = times.get(times.len() / 2);
            let evidence = format!(
                "It has run for {}{}, and has no deadline.",
                spell(running),
                usual.map(|usual| format!(" where its siblings took {}", spell(*usual))).unwrap_or_default()
            );
            let texts =
                ["not set".to_owned(), evidence, "see what it waits for, and set activeDeadlineSeconds.".to_owned()];
            (running > usual.map_or(86400, |usual| (3 * usual).max(usual + 60)))
                .then(|| row("overdue-job", "Job", &job.metadata, "spec.activeDeadlineSeconds", texts))
        });
    overdue.collect()
}

pub fn stuck_pods(inventory: &Inventory) -> Vec<Row> {
    let stuck = inventory.pods.iter().filter_map(|Seen { metadata, node_name, .. }| {
        let late = seconds_terminating(metadata)
            .filter(|late| *late >= if metadata.finalizers.is_empty() { 60 } else { 0 })?;
        let (holder, fix) = match metadata.finalizers.is_empty() {
            true => (format!("Node {node_name:?} has not reported it stopped."), "check that node's kubelet."),
            false => {
                ("Those finalizers hold it.".to_owned(), "bring back the controller that owns them, or remove them.")
            }
        };
        let evidence = format!("It is Terminating, {} past its grace period. {holder}", spell(late));
        Some(row(
            "stuck-terminating",
            "Pod",
            metadata,
            "metadata.finalizers",
            [list(&metadata.finalizers), evidence, fix.to_owned()],
        ))
    });
    stuck.collect()
}

pub async fn stuck_namespaces(live: &Live, only: &str) -> Result<Vec<Row>, kube::Error> {
    let examine = |json: &str| {
        // Its spec has only finalizers, which read as those of metadata do.
        let Observed::<Metadata> { metadata, spec, status } = decode(json).ok()?;
        let causes: Vec<_> = status.conditions.iter().filter(|condition| condition.status == "True").collect();
        // Content that is merely being deleted is no cause yet.
        let is_held =
            !metadata.finalizers.is_empty() || causes.iter().any(|cause| cause.r#type != "NamespaceContentRemaining");
        let age = seconds_terminating(&metadata).filter(|age| is_held || *age > 300)?;
        let evidence = causes.iter().fold(format!("It has been Terminating for {}.", spell(age)), |text, cause| {
            format!("{text} {}.", cause.message)
        });
        let texts = [
            list(metadata.finalizers.iter().chain(&spec.finalizers)),
            evidence,
            "bring back the controllers or APIs that it waits for, or remove their finalizers.".to_owned(),
        ];
        Some(row("stuck-terminating", "Namespace", &metadata, "metadata.finalizers", texts))
    };
    if !only.is_empty() {
        return Ok(Vec::from_iter(
            live.get(Kind::Namespace.resource(), "", only).await.present().and_then(|json| examine(&json)),
        ));
    }
    let mut rows = Vec::new();
    live.list(Kind::Namespace.resource(), "", "", |_, json| rows.extend(examine(json))).await.map(|()| rows)
}

/// A webhook reaches into every namespace, so all are looked at whichever is scanned.
pub async fn dead_webhooks(live: &Live) -> Result<Vec<Row>, kube::Error> {
    let mut rows = Vec::new();
    for webhook in live.webhooks().await? {
        let Some(service) = &webhook.spec.client_config.service else { continue };
        let state = match live.backing(service).await {
            Backing::NoService => "is gone",
            Backing::NoEndpoints => "has no ready endpoints",
            Backing::Endpoints(_) | Backing::Unknown => continue,
        };
        let effect = if webhook.fails_closed() {
            "It fails closed, so every request that it matches is refused."
        } else {
            "It fails open, so requests pass it unchecked."
        };
        let fix = format!(
            "bring its server back, or: kubectl delete {} {}",
            webhook.kind.to_lowercase(),
            webhook.configuration
        );
        let texts = [
            webhook.spec.name.clone(),
            format!("Its Service {}/{} {state}. {effect}", service.namespace, service.name),
            fix,
        ];
        let metadata = Metadata { name: webhook.configuration.as_str().into(), ..Metadata::default() };
        rows.push(Row {
            is_hurting: webhook.fails_closed(),
            ..row("dead-webhook", webhook.kind, &metadata, "webhooks", texts)
        });
    }
    Ok(rows)
}
