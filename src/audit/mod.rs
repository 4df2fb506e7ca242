//! Judges what is already running: once for the `audit` command, and continually in the server.

pub mod background;
mod inventory;
mod lease;
mod pods;
mod reports;
mod troubles;

use std::collections::{HashMap, HashSet};

use indicatif::ProgressBar;

use crate::cluster::live::Live;
use crate::engine::patch::Mended;
use crate::engine::{Author, Evidence, Pass, evaluate};
use crate::inquiry::{Inquiry, Outcome};
use crate::model::evidence::{Kind, Query};
use crate::output::{Report, Row};
use crate::policy::{Action, Mode, Policy};
use inventory::{Inventory, Written};

pub use lease::Election;

#[derive(Debug, thiserror::Error)]
#[error("cannot list any workload: {0}")]
pub struct NothingListed(String);

/// The namespace `""` means all.
pub async fn scan(
    live: &Live,
    namespace: &str,
    policy: &Policy,
    mut inquiry: Inquiry<'_>,
    progress: &ProgressBar,
) -> Result<Report, NothingListed> {
    let mut inventory = Inventory::take(live, namespace, policy, true).await;
    if inventory.kinds_listed == 0 {
        return Err(NothingListed(inventory.gaps.swap_remove(0)));
    }
    let mut report = Report {
        workloads: inventory.written.len(),
        is_audit: true,
        notes: inventory.gaps.clone(),
        ..Report::default()
    };
    inquiry
        .answers
        .insert(Query { kind: Kind::Pod, namespace: namespace.to_owned(), name: None }, inventory.take_pod_facts());
    progress.set_length(inventory.written.len() as u64);
    let doings = inventory.doings();
    for written in progress.wrap_iter(inventory.written.iter()) {
        let Outcome { mended, image_gaps, .. } = judge(written, policy, &mut inquiry).await;
        let (workload, namespace) = (&written.request.workload, &written.request.namespace);
        // The webhook never sees kube-system, and only warns in a platform's namespaces.
        let mode =
            if namespace == "kube-system" || policy.only_warns_in(namespace) { Mode::Warn } else { Mode::Enforce };
        let doing = doings.get(workload.metadata.uid.as_str());
        let owner =
            workload.metadata.controller().filter(|_| workload.is_pod() && written.request.author == Author::Operator);
        report.add(workload, namespace, &mended, mode, |row| {
            let (kind, name) = owner
                .map_or((row.kind.clone(), row.name.clone()), |owner| (owner.kind.to_string(), owner.name.to_string()));
            Row {
                kind,
                name,
                pods: Some(doing.map_or("no pods".to_owned(), ToString::to_string)),
                is_hurting: doing.is_none_or(|doing| doing.is_hurting()),
                ..row
            }
        });
        report.note_once(image_gaps);
    }
    progress.finish_and_clear();
    let patched = troubles::patched(&inventory, &doings);
    let is_told = |row: &Row| row.action == Action::Patch && patched.iter().any(|other| other.is_on_same_object(row));
    report.findings.retain(|row| !is_told(row));
    report.findings.extend(patched);
    report.findings.extend(troubles::storms(&inventory, policy, &mut inquiry).await);
    report.findings.extend(troubles::overdue_jobs(&inventory).into_iter().chain(troubles::stuck_pods(&inventory)));
    for (what, found) in [
        ("Namespaces", troubles::stuck_namespaces(live, namespace).await),
        ("Webhook configurations", troubles::dead_webhooks(live).await),
    ] {
        match found {
            Ok(rows) => report.findings.extend(rows),
            Err(error) => {
                report.notes.push(format!("{what} could not be listed: {}", crate::cluster::describe(&error)))
            }
        }
    }
    report.notes.extend(inquiry.cluster_gaps());
    put_worst_first(&mut report.findings);
    Ok(report)
}

async fn judge(written: &Written, policy: &Policy, inquiry: &mut Inquiry<'_>) -> Outcome {
    inquiry
        .settle(|evidence: Evidence| Mended {
            verdict: evaluate(policy, &written.request, evidence, Pass::All),
            ..Mended::default()
        })
        .await
}

/// Each finding once, and each object's findings together.
fn put_worst_first(rows: &mut Vec<Row>) {
    let mut seen = HashSet::new();
    rows.retain(|row| seen.insert(row.identity()));
    let object = |row: &Row| (row.namespace.clone(), row.kind.clone(), row.name.clone());
    let mut worst = HashMap::new();
    for row in rows.iter() {
        let rank = worst.entry(object(row)).or_insert((false, false, Action::Off));
        *rank =
            (row.is_hurting && row.action == Action::Deny, row.is_hurting || row.action == Action::Deny, row.action)
                .max(*rank);
    }
    rows.sort_by_cached_key(|row| (std::cmp::Reverse(worst[&object(row)]), object(row), std::cmp::Reverse(row.action)));
}
