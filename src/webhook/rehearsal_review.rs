//! The review of the webhook entry for rehearsals. It runs beside the usual one, and so reports only its own rule.

use std::sync::Arc;

use super::admission::{Admission, Detail};
use super::follow_up;
use super::messages::respond;
use super::reporting::{log_review, tell_by_event};
use super::response::Answer;
use super::server::Server;
use crate::cluster::events::reference;
use crate::engine::clock::Clock;
use crate::engine::decide::{Circumstances, mode};
use crate::engine::request::{Purpose, Rehearse, Request};
use crate::engine::verdict::labelled_mode;
use crate::evidence::cluster::Cluster;
use crate::evidence::rehearsal::Ending;
use crate::policy::Policy;
use crate::policy::action::Mode;
use crate::resolve::rehearsing::{Attempt, is_new_launch};
use crate::resolve::resolver::{Resolved, Resolver};

/// A larger object is no ordinary workload, and would be held in memory for the whole wait.
const MAX_VALUES: usize = 20_000;

/// What is needed of an AdmissionReview once it has been answered.
struct Origin {
    uid: String,
    operation: String,
    api_version: String,
}

/// Whether this entry is called for the request too. It then notes the apply in the history, with all its findings.
pub fn is_also_rehearsed(server: &Server, request: &Request) -> bool {
    let Some(cluster) = server
        .cluster
        .as_ref()
        .filter(|_| server.rehearser.is_some())
    else {
        return false;
    };
    let namespace = Cluster::new(&*cluster.index, &request.namespace)
        .own_namespace()
        .present();
    namespace.is_some_and(|namespace| server.rehearsal_entry.covers(&namespace.labels))
        && is_new_launch(request)
}

pub async fn review(server: &Arc<Server>, admission: &Admission<'_>, clock: Clock) -> Answer {
    let policy = server.policy.load_full();
    let policy = Resolver::new(&policy, server.sources())
        .policy_in(admission.namespace(), clock)
        .await
        .unwrap_or(policy.clone());
    let decoded = (admission.values() <= MAX_VALUES)
        .then(|| admission.request(Purpose::Validate, clock, Detail::Whole, &policy.settings));
    let (Some(cluster), Some(Ok(Some(mut request)))) = (&server.cluster, decoded) else {
        return Answer::default();
    };
    // Whoever has learnt the path must not get a namespace rehearsed that the entry does not select.
    if !is_also_rehearsed(server, &request) {
        return Answer::default();
    }
    request.rehearse = if request.dry_run {
        Rehearse::IfRemembered
    } else {
        Rehearse::Start
    };
    let origin = Origin {
        uid: admission.uid.clone(),
        operation: admission.operation.clone(),
        api_version: admission.api_version(),
    };
    let namespace_mode = labelled_mode(&Cluster::new(&*cluster.index, &request.namespace));
    if mode(
        &policy,
        &request,
        &Circumstances {
            namespace_mode,
            ..Circumstances::default()
        },
    ) == Mode::Audit
    {
        let server = server.clone();
        tokio::spawn(async move { rehearse(&server, &policy, request, &origin).await });
        return Answer::default();
    }
    rehearse(server, &policy, request, &origin).await
}

async fn rehearse(
    server: &Arc<Server>,
    policy: &Arc<Policy>,
    request: Request,
    origin: &Origin,
) -> Answer {
    let Resolved {
        mut verdict,
        rehearsal,
        ..
    } = Resolver::new(policy, server.sources())
        .resolve(&request)
        .await;
    let is_denied_elsewhere = verdict
        .decisions
        .iter()
        .any(|decision| decision.denies() && !decision.found.is_rehearsed);
    if let Some(cluster) = server.cluster.as_ref().filter(|_| !is_denied_elsewhere) {
        server
            .history
            .note(&request, &verdict, policy, &*cluster.index);
    }
    let told = verdict.decisions.clone();
    verdict
        .decisions
        .retain(|decision| decision.found.is_rehearsed);
    verdict
        .waived
        .retain(|decision| decision.found.is_rehearsed);
    verdict.trace.notes.clear();
    if let Attempt::Made(Ending::Unknown(why), goes_on) = &rehearsal {
        let then = if *goes_on {
            " It goes on, and an Event follows if it dies."
        } else {
            ""
        };
        verdict.trace.notes.push(format!(
            "The rehearsal of {} {:?} showed nothing: {why}.{then}",
            request.workload.kind,
            request.workload.name()
        ));
    }
    let mut answer = respond(&request.workload, &verdict, policy);
    match &rehearsal {
        Attempt::NotAsked => {}
        Attempt::Never(why) => {
            server.metrics.count_rehearsal("not-rehearsed");
            answer
                .audit_annotations
                .insert("not-rehearsed", why.clone());
        }
        Attempt::Made(ending, _) => server.metrics.count_rehearsal(ending.name()),
    }
    log_review(
        server,
        "rehearse",
        (&origin.uid, &origin.operation),
        &request,
        &verdict,
    );
    if !verdict.denies() && !request.dry_run {
        tell_by_event(server, policy, &origin.api_version, &request, &verdict);
        if matches!(rehearsal, Attempt::Made(_, true)) {
            let object = reference(&origin.api_version, &request.workload, &request.namespace);
            follow_up::start(server.clone(), policy.clone(), request, object, told);
        }
    }
    answer
}
