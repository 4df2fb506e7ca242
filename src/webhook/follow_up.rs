//! Finishes a judgement that could not wait for an image, and says so in an Event if the workload is doomed.

use std::sync::Arc;

use k8s_openapi::api::core::v1::ObjectReference;
use tokio::sync::Semaphore;

use super::Server;
use crate::engine::patch::Mended;
use crate::engine::{self, Judged, Pass, Request};
use crate::inquiry::{Patience, Reads};
use crate::policy::{Mode, Policy};

static ROOM: Semaphore = Semaphore::const_new(256);

/// `told`: the findings that the author has had already.
#[cold]
pub fn start(server: Arc<Server>, policy: Arc<Policy>, request: Request, object: ObjectReference, told: Vec<Judged>) {
    let Ok(place) = ROOM.try_acquire() else { return };
    tokio::spawn(async move {
        let _place = place;
        let judge = |evidence: engine::Evidence| Mended {
            verdict: engine::evaluate(&policy, &request, evidence, Pass::All),
            ..Mended::default()
        };
        let verdict = server.inquiry(&policy, Reads::Confirming, Patience::AMPLE).settle(judge).await.mended.verdict;
        let is_news =
            |judged: &&Judged| !told.iter().any(|earlier| earlier.is_same_as(judged) && earlier.finding.claim.denies());
        let is_doom = |judged: &&Judged| {
            judged.finding.claim.denies()
                && judged.action == judged.unpatched
                && judged.action > crate::policy::Action::Audit
                && !judged.is_old
        };
        for judged in verdict.findings.iter().filter(is_doom).filter(is_news) {
            let (workload, line) = (&request.workload, judged.line());
            tracing::info!(
                kind = workload.kind.as_str(),
                namespace = request.namespace,
                name = workload.name(),
                finding = line,
                "found after admission"
            );
            server.metrics.count_finding(judged, verdict.mode);
            if let Some(cluster) = server.cluster.as_ref().filter(|_| verdict.mode != Mode::Audit) {
                cluster.events.warn(
                    &object,
                    &judged.rule,
                    &format!("Admitted before its image was read, and {}: {line}", judged.outcome),
                );
            }
        }
    });
}
