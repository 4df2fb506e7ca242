//! Where a verdict is told besides the response: the log, metrics and Events.

use serde_json::json;

use super::server::Server;
use crate::cluster::events::reference;
use crate::engine::decide::Decision;
use crate::engine::evaluate::Found;
use crate::engine::request::{Author, Purpose, Request};
use crate::engine::verdict::Verdict;
use crate::k8s::location::Location;
use crate::policy::Policy;
use crate::policy::action::Action;
use crate::resolve::gaps::Gap;

pub fn hook_name(purpose: Purpose) -> &'static str {
    if purpose == Purpose::Mutate {
        "mutate"
    } else {
        "validate"
    }
}

/// Counts each check that was left out, and tells a person of it.
pub fn add_gaps(
    server: &Server,
    request: &Request,
    mut gaps: Vec<(Gap, String)>,
    verdict: &mut Verdict,
) {
    let could_deny = request.author == Author::Person && request.changes_pod_spec();
    gaps.retain(|_| could_deny || !verdict.decisions.is_empty());
    let of_analysis = (!verdict.trace.notes.is_empty()).then_some(Gap::Limit);
    for gap in Gap::ALL
        .into_iter()
        .filter(|gap| of_analysis == Some(*gap) || gaps.iter().any(|(found, _)| found == gap))
    {
        server.metrics.count_skip(gap);
    }
    let is_followed_up = server.cluster.is_some() && !request.dry_run && !verdict.denies();
    verdict
        .trace
        .notes
        .extend(gaps.into_iter().map(|(gap, text)| match gap {
            Gap::SlowImage if is_followed_up => {
                text + " If they show a fault, an Event will follow."
            }
            Gap::SlowImage => text + " It is still being read, so a later apply may show more.",
            _ => text,
        }));
}

/// Neither an operator nor a GitOps tool shows warnings to anyone, so they become Events.
pub fn tell_by_event(
    server: &Server,
    policy: &Policy,
    api_version: &str,
    request: &Request,
    verdict: &Verdict,
) {
    let mut told = verdict
        .decisions
        .iter()
        .filter(|decision| decision.action >= Action::Warn && !decision.found.is_old)
        .peekable();
    let Some(cluster) = server.cluster.as_ref().filter(|_| {
        told.peek().is_some()
            && (request.author == Author::Operator || request.is_by_git_ops(policy))
    }) else {
        return;
    };
    let object = reference(api_version, &request.workload, &request.namespace);
    told.for_each(|Decision { found, .. }| {
        cluster.events.warn(&object, &found.rule, &found.line())
    });
}

pub fn log_review(
    server: &Server,
    hook: &str,
    (uid, operation): (&str, &str),
    request: &Request,
    verdict: &Verdict,
) {
    if verdict.decisions.is_empty() && verdict.waived.is_empty() {
        return;
    }
    let finding = |Decision {
                       found: Found { rule, finding, .. },
                       enforced,
                       ..
                   }: &Decision| {
        let Location {
            container, field, ..
        } = &finding.location;
        json!({"rule": rule, "action": enforced, "container": container, "field": field, "message": finding.message()})
    };
    let waived = |Decision { found, waiver, .. }: &Decision| json!({"rule": found.rule, "container": found.finding.location.container, "waiver": waiver});
    tracing::info!(
        hook,
        uid,
        operation,
        kind = request.workload.kind,
        namespace = request.namespace,
        name = request.workload.name(),
        user = request.user.username,
        dry_run = request.dry_run,
        mode = verdict.mode.name(),
        allowed = !verdict.denies(),
        findings = %serde_json::Value::from_iter(verdict.decisions.iter().map(finding)),
        waived = %serde_json::Value::from_iter(verdict.waived.iter().map(waived)),
        "review"
    );
    verdict.decisions.iter().for_each(|decision| {
        server
            .metrics
            .count_finding(decision, verdict.mode, &request.namespace)
    });
}
