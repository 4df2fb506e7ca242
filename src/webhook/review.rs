//! One review, from top to bottom: decode, resolve, evaluate, decide, respond.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use tokio::sync::Semaphore;
use tokio::time::timeout_at;

use super::admission::{Admission, Detail};
use super::follow_up;
use super::messages::respond;
use super::policy_objects;
use super::rehearsal_review::is_also_rehearsed;
use super::reporting::{add_gaps, hook_name, log_review, tell_by_event};
use super::response::Answer;
use super::scale_from_zero;
use super::server::Server;
use crate::cluster::canary::{CANARY_ANNOTATION, CANARY_MUTATED, CANARY_REPLY};
use crate::cluster::events::{owner_reference, reference};
use crate::edits;
use crate::edits::edit::Edit;
use crate::engine::clock::Clock;
use crate::engine::decide::Decision;
use crate::engine::patch::annotate;
use crate::engine::request::Rehearse;
use crate::engine::request::{Author, Purpose, Request};
use crate::engine::verdict::{Verdict, labelled_mode};
use crate::evidence::cluster::Cluster;
use crate::policy::Policy;
use crate::policy::action::{Action, Mode};
use crate::resolve::resolver::{Resolved, Resolver};
use crate::resolve::visibility::visible_namespaces;
use crate::rules;
use crate::text::{printable, shorten};

/// Objects with more values than this are decoded off the async workers, and only as many at once as fit [`DECODED_VALUES`].
const ORDINARY_VALUES: usize = 3000;
/// A value takes up to about 500 bytes once it is decoded.
const MAX_DECODED_VALUES: usize = 200_000;
static DECODED_VALUES: Semaphore = Semaphore::const_new(MAX_DECODED_VALUES);

pub async fn review(
    server: &Arc<Server>,
    purpose: Purpose,
    admission: &Admission<'_>,
    clock: Clock,
) -> Answer {
    let policy = server.policy.load_full();
    let policy = Resolver::new(&policy, server.sources())
        .policy_in(admission.namespace(), clock)
        .await
        .unwrap_or(policy.clone());
    let values = admission.values();
    let decode = |detail| admission.request(purpose, clock, detail, &policy.settings);
    let reviewed = async {
        if let Some(edit) = admission
            .edit(clock)
            .filter(|_| purpose == Purpose::Validate)
        {
            return review_edit(server, &policy, admission, &edit).await;
        } else if let Some((new, old)) = admission.policy_objects() {
            return tokio::task::block_in_place(|| policy_objects::review(server, new, old));
        }
        let (_share, decoded) = if values > ORDINARY_VALUES {
            let room = DECODED_VALUES.acquire_many(values.min(MAX_DECODED_VALUES) as u32);
            let share = timeout_at(clock.end_of_evaluation(), room).await.ok();
            let detail = if share.is_some() {
                Detail::Whole
            } else {
                Detail::Outline
            };
            (share, tokio::task::block_in_place(|| decode(detail)))
        } else {
            (None, decode(Detail::Whole))
        };
        match decoded {
            Ok(Some(request)) => review_workload(server, &policy, admission, request).await,
            Ok(None) => Answer::default(),
            Err(error) => {
                // What cannot be read as a whole still may not pass a ceiling.
                if let Ok(Some(request)) = decode(Detail::Outline)
                    && let answer = review_workload(server, &policy, admission, request).await
                    && answer.denial.is_some()
                {
                    return answer;
                }
                unreadable(server, &policy, admission, purpose, &error.to_string())
            }
        }
    };
    let reviewed = AssertUnwindSafe(reviewed).catch_unwind().await;
    reviewed.unwrap_or_else(|_| {
        unreadable(
            server,
            &policy,
            admission,
            purpose,
            "it set off a fault in seaworthy",
        )
    })
}

async fn review_edit(
    server: &Server,
    policy: &Policy,
    admission: &Admission<'_>,
    edit: &Edit<'_>,
) -> Answer {
    let Some((mut request, mut verdict)) =
        edits::review::review(policy, server.sources(), edit).await
    else {
        return Answer::default();
    };
    request.field_manager = admission.field_manager().to_owned();
    add_gaps(server, &request, Vec::new(), &mut verdict);
    log_review(
        server,
        hook_name(request.purpose),
        (&admission.uid, &admission.operation),
        &request,
        &verdict,
    );
    if !request.dry_run && !verdict.denies() {
        tell_by_event(server, policy, &admission.api_version(), &request, &verdict);
    }
    respond(&request.workload, &verdict, policy)
}

async fn review_workload(
    server: &Arc<Server>,
    policy: &Arc<Policy>,
    admission: &Admission<'_>,
    mut request: Request,
) -> Answer {
    if let Some(state) = request
        .workload
        .metadata
        .annotations
        .get(CANARY_ANNOTATION)
        .filter(|_| request.dry_run)
    {
        return canary(&request, state);
    }
    if let Some(of_parent) = scale_from_zero::as_update_of_parent(server, policy, &request).await {
        request = of_parent;
    }
    let is_applied = request.purpose == Purpose::Validate && request.author == Author::Person;
    if let Some(cluster) = server
        .cluster
        .as_ref()
        .filter(|_| is_applied && policy.action(rules::CRASHES_ELSEWHERE.name) != Action::Off)
    {
        request.visible_namespaces = Some(visible_namespaces(cluster, &request).await);
    }
    let mut resolver = Resolver::new(policy, server.sources());
    let Resolved {
        mut verdict,
        gaps,
        is_provisional,
        ..
    } = resolver.resolve(&request).await;
    let is_rehearsed = is_applied && is_also_rehearsed(server, &request);
    let may_be_overruled = verdict
        .decisions
        .iter()
        .any(|decision| decision.found.finding.is_guess);
    if is_rehearsed
        && may_be_overruled
        && server
            .rehearser
            .as_ref()
            .is_some_and(|rehearser| rehearser.remembers_any())
    {
        verdict = resolver
            .resolve(&Request {
                rehearse: Rehearse::IfRemembered,
                ..request.clone()
            })
            .await
            .verdict;
        verdict
            .decisions
            .retain(|decision| !decision.found.is_rehearsed);
        verdict
            .waived
            .retain(|decision| !decision.found.is_rehearsed);
    }
    if request.purpose == Purpose::Mutate {
        // Validation tells all but the patches. It passes over a controller's Pod, so what we would do to one is said here.
        let is_told_here = verdict.makes_patches() || request.author == Author::Controller;
        verdict.decisions = if is_told_here {
            std::mem::take(&mut verdict.patched)
        } else {
            Vec::new()
        };
        (verdict.waived, verdict.trace.notes) = Default::default();
    }
    // The API server sends a built-in controller's Pod only to the mutating webhook.
    let is_last_call = request.purpose == Purpose::Validate
        || (request.workload.is_pod() && request.user.is_built_in_controller());
    if is_last_call && !verdict.denies() {
        add_storm(server, policy, &request, &mut verdict).await;
    }
    server.metrics.count_unknown(
        &verdict,
        gaps.iter().filter(|(gap, _)| gap.is_of_image()).count(),
    );
    if request.purpose == Purpose::Validate {
        add_gaps(server, &request, gaps, &mut verdict);
    }

    let answer = respond(&request.workload, &verdict, policy);
    log_review(
        server,
        hook_name(request.purpose),
        (&admission.uid, &admission.operation),
        &request,
        &verdict,
    );
    if let Some(cluster) = &server.cluster
        && is_applied
        && (!is_rehearsed || verdict.denies())
        && !request.workload.is("", "Namespace")
    {
        server
            .history
            .note(&request, &verdict, policy, &*cluster.index);
    }
    if request.purpose == Purpose::Validate && !verdict.denies() && !request.dry_run {
        tell_by_event(server, policy, &admission.api_version(), &request, &verdict);
        if is_provisional
            || verdict
                .decisions
                .iter()
                .any(|decision| decision.found.may_be_cured)
        {
            let object = reference(
                &admission.api_version(),
                &request.workload,
                &request.namespace,
            );
            follow_up::start(
                server.clone(),
                policy.clone(),
                request,
                object,
                verdict.decisions,
            );
        }
    }
    answer
}

async fn add_storm(server: &Server, policy: &Policy, request: &Request, verdict: &mut Verdict) {
    let Some(cluster) = &server.cluster else {
        return;
    };
    let Some((storm, top)) = server.breaker.review(cluster, policy, request).await else {
        return;
    };
    let Some(Decision { found, action, .. }) = storm.decisions.first() else {
        return;
    };
    server.metrics.count_trip(&found.finding.value);
    if let Some(top) =
        top.filter(|top| *action >= Action::Warn && !request.dry_run && !top.object.uid.is_empty())
    {
        cluster.events.warn(
            &owner_reference(&top.object, &request.namespace),
            &found.rule,
            &found.line(),
        );
    }
    verdict.mode = storm.mode;
    verdict.decisions.extend(storm.decisions);
}

fn unreadable(
    server: &Server,
    policy: &Policy,
    admission: &Admission,
    purpose: Purpose,
    reason: &str,
) -> Answer {
    // Both hooks see the object, and one word on it is enough.
    if purpose == Purpose::Mutate {
        return Answer::default();
    }
    server.metrics.unparsed.inc();
    let reason = printable(&shorten(reason, 300)).into_owned();
    tracing::warn!(reason, "admitted an object that could not be read");
    let warning =
        format!("seaworthy: admitted without checks, since it could not be read: {reason}");
    let labelled = server
        .cluster
        .as_ref()
        .and_then(|cluster| labelled_mode(&Cluster::new(&*cluster.index, admission.namespace())));
    Answer {
        warnings: Vec::from_iter(
            (labelled.unwrap_or(policy.mode) != Mode::Audit).then_some(warning),
        ),
        ..Answer::default()
    }
}

/// A dry run that asks whether we are reached. It is answered in every mode, and stores nothing.
fn canary(request: &Request, state: &str) -> Answer {
    if request.purpose == Purpose::Mutate {
        let mut object = serde_json::from_str(&request.workload.json).unwrap_or_default();
        return Answer {
            patch: Vec::from_iter(annotate(&mut object, CANARY_ANNOTATION, CANARY_MUTATED)),
            ..Answer::default()
        };
    }
    let state = if state == CANARY_MUTATED {
        CANARY_MUTATED
    } else {
        "only validated"
    };
    Answer {
        denial: Some(format!("{CANARY_REPLY} {state}")),
        ..Answer::default()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{read_case, workload};
    use crate::webhook::response::{API_VERSION, KIND};

    async fn verdict_name(policy: &str, purpose: Purpose, case: &str) -> &'static str {
        let server = Server {
            policy: Arc::new(Policy::parse(policy, "test").unwrap()).into(),
            ..Server::default()
        };
        let request = json!({"uid": "u", "operation": "CREATE", "kind": {"group": "apps", "kind": "Deployment"}, "object": workload(&read_case(case))});
        let body = json!({"apiVersion": API_VERSION, "kind": KIND, "request": request}).to_string();
        let admission = Admission::decode(body.as_bytes()).unwrap();
        review(&server.into(), purpose, &admission, Clock::default())
            .await
            .verdict_name()
    }

    #[tokio::test]
    async fn each_hook_tells_its_own_part() {
        for (policy, case, expected) in [
            ("", "replicas: 1", ["allowed", "allowed"]),
            ("", "replicas: 500", ["allowed", "denied"]),
            ("", "args: 1", ["allowed", "warned"]),
            ("mode: warn", "replicas: 500", ["allowed", "warned"]),
            ("mode: audit", "replicas: 500", ["allowed", "allowed"]),
            (
                "rules: {replica-ceiling: patch}",
                "replicas: 500",
                ["patched", "denied"],
            ),
            (
                "{mode: warn, rules: {replica-ceiling: patch}}",
                "replicas: 500",
                ["allowed", "warned"],
            ),
        ] {
            let names = [
                verdict_name(policy, Purpose::Mutate, case).await,
                verdict_name(policy, Purpose::Validate, case).await,
            ];
            assert_eq!(names, expected, "{policy} {case}");
        }
    }
}
