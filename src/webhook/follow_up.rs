//! Finishes a verdict that could not wait for an image or for the rest of an apply, and says so in an Event if the workload is doomed.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::ObjectReference;
use tokio::sync::Semaphore;

use super::server::Server;
use crate::engine::clock::Clock;
use crate::engine::decide::Decision;
use crate::engine::request::Rehearse;
use crate::engine::request::{Purpose, Request};
use crate::policy::Policy;
use crate::policy::action::{Action, Mode};
use crate::resolve::resolver::Resolver;

static ROOM: Semaphore = Semaphore::const_new(256);
/// How long the rest of a `kubectl apply` is given.
const REST_OF_THE_APPLY: Duration = Duration::from_secs(10);

/// `told`: the findings that the author has had already.
pub fn start(
    server: Arc<Server>,
    policy: Arc<Policy>,
    request: Request,
    object: ObjectReference,
    told: Vec<Decision>,
) {
    let Ok(place) = ROOM.try_acquire() else {
        return;
    };
    tokio::spawn(async move {
        let _place = place;
        if told.iter().any(|decision| decision.found.may_be_cured) {
            tokio::time::sleep(REST_OF_THE_APPLY).await;
        }
        let request = Request {
            purpose: Purpose::FollowUp,
            clock: Clock::default(),
            ..request
        };
        let verdict = Resolver::new(&policy, server.sources())
            .resolve(&request)
            .await
            .verdict;
        // The usual review has a follow-up of its own.
        let is_ours =
            |decision: &Decision| decision.found.is_rehearsed == (request.rehearse != Rehearse::No);
        let is_doom = |Decision {
                           found, enforced, ..
                       }: &Decision| {
            (found.finding.certainty.denies() || found.is_rehearsed)
                && matches!(enforced, Action::Deny | Action::Warn)
                && !found.is_old
        };
        let is_news = |new: &Decision| {
            !told.iter().any(|old| {
                old.found.identity() == new.found.identity()
                    && (old.found.finding.certainty.denies() || old.found.is_rehearsed)
            })
        };
        for decision in verdict
            .decisions
            .iter()
            .filter(|decision| is_ours(decision) && is_doom(decision) && is_news(decision))
        {
            let (workload, line) = (&request.workload, decision.found.line());
            tracing::info!(
                kind = workload.kind.as_str(),
                namespace = request.namespace,
                name = workload.name(),
                finding = line,
                "found after admission"
            );
            server
                .metrics
                .count_finding(decision, verdict.mode, &request.namespace);
            let was_curable = told.iter().any(|old| {
                old.found.may_be_cured && old.found.identity() == decision.found.identity()
            });
            let excuse = match was_curable {
                _ if decision.found.is_rehearsed => "before its rehearsal had ended",
                true => "in case the rest of the apply would cure it",
                false => "before its image was read",
            };
            if let Some(cluster) = server
                .cluster
                .as_ref()
                .filter(|_| verdict.mode != Mode::Audit)
            {
                cluster.events.warn(
                    &object,
                    &decision.found.rule,
                    &format!("Admitted {excuse}, and {}: {line}", decision.found.outcome),
                );
            }
        }
    });
}
