//! One review, from the request to the response.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::ObjectReference;
use serde_json::json;

use super::admission::{Admission, GroupVersion};
use super::answer::respond;
use super::configuration::{CANARY_ANNOTATION, CANARY_MUTATED, CANARY_REPLY};
use super::response::Response;
use super::{Server, breaker, follow_up};
use crate::cluster::events;
use crate::engine::patch::{Mended, annotate, mend};
use crate::engine::{self, Author, Evidence, Judged, Pass, Request, Verdict};
use crate::inquiry::{Outcome, Patience, Reads};
use crate::model::text::printable;
use crate::model::workload::Workload;
use crate::policy::{Action, Mode, Policy};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hook {
    Mutate,
    Validate,
}

impl Hook {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mutate => "mutate",
            Self::Validate => "validate",
        }
    }

    /// Whether it usually judges this kind, and from the fields of [`Workload`] alone.
    pub(super) fn wants(self, kind: &GroupVersion, policy: &Policy) -> bool {
        (self == Self::Validate || kind.kind == "Pod" || engine::patches_workloads(policy))
            && Workload::needs_no_text(&kind.group, &kind.kind, &policy.settings)
    }
}

impl Server {
    pub(super) async fn review(
        self: &Arc<Self>,
        hook: Hook,
        policy: Arc<Policy>,
        admission: &mut Admission<'_>,
        timeout: Duration,
    ) -> Response {
        let is_new_pod = admission.kind.kind == "Pod" && admission.operation == "CREATE";
        let may_be_canary = admission.dry_run;
        let has_no_patches =
            hook == Hook::Mutate && !is_new_pod && !may_be_canary && !engine::patches_workloads(&policy);
        if has_no_patches || !matches!(admission.operation.as_str(), "CREATE" | "UPDATE") {
            return Response::default();
        }
        let mut request = match admission.take_request(&policy.settings) {
            None => return Response::default(),
            Some(Ok(request)) => request,
            Some(Err(error)) => return self.unreadable(hook, &error.to_string()),
        };
        let admission = &*admission;
        if let Some(state) = request.workload.metadata.annotations.get(CANARY_ANNOTATION).filter(|_| request.dry_run) {
            return canary(hook, state, admission);
        }
        let reads = if request.author == Author::Controller { Reads::Sparing } else { Reads::Confirming };
        let is_hurried = request.workload.is_pod() && request.author != Author::Person;
        let judge = |evidence: Evidence| match hook {
            Hook::Mutate => mend(&policy, &request, || admission.whole_object(), evidence, Pass::Patches),
            Hook::Validate => {
                Mended { verdict: engine::evaluate(&policy, &request, evidence, Pass::All), ..Mended::default() }
            }
        };
        let patience = Patience::of_review(timeout, &policy.settings, !is_hurried);
        let Outcome { mended: Mended { verdict, cured, operations }, image_gaps, is_provisional } =
            self.inquiry(&policy, reads, patience).settle(judge).await;
        let Some(mut verdict) = reportable(hook, &request, verdict, cured) else { return Response::default() };
        if hook == Hook::Validate {
            self.add_storm(&policy, &mut request, &mut verdict);
        }
        self.metrics.count_gaps(&verdict, image_gaps.len());
        // With nothing found there is no message for it to qualify.
        verdict.notes.extend(image_gaps.into_iter().filter(|_| hook == Hook::Validate && !verdict.findings.is_empty()));
        let mut response = respond(&request.workload, &verdict);
        if verdict.mode == Mode::Enforce {
            response.patch = operations;
        }
        if !(verdict.findings.is_empty() && verdict.waived.is_empty()) {
            self.record(hook, admission, &request, &verdict, &response);
        }
        if is_provisional && hook == Hook::Validate && response.denial.is_none() && !request.dry_run {
            let object = reference(admission, &request);
            follow_up::start(self.clone(), policy, request, object, verdict.findings);
        }
        response
    }

    fn add_storm(&self, policy: &Policy, request: &mut Request, verdict: &mut Verdict) {
        let is_denied = verdict.findings.iter().any(|judged| verdict.mode.soften(judged.action) == Action::Deny);
        let storm = self
            .cluster
            .as_ref()
            .filter(|_| !is_denied)
            .and_then(|cluster| breaker::pass(&cluster.index, policy, request));
        if let Some(storm) = storm.filter(|storm| !storm.findings.is_empty()) {
            self.metrics.count_trip(&storm.findings[0].finding.value);
            verdict.mode = storm.mode;
            verdict.findings.extend(storm.findings);
        }
    }

    #[cold]
    pub(super) fn unreadable(&self, hook: Hook, reason: &str) -> Response {
        // Both hooks see the object, and one word on it is enough.
        if hook == Hook::Mutate {
            return Response::default();
        }
        self.metrics.unparsed.inc();
        let reason = printable(&crate::model::text::shorten(reason, 300)).into_owned();
        tracing::warn!(reason, "admitted an object that could not be read");
        let warning = (self.policy.load().mode != Mode::Audit)
            .then(|| format!("seaworthy: admitted without checks, since it could not be read: {reason}"));
        Response { warnings: warning.into_iter().collect(), ..Response::default() }
    }

    #[cold]
    fn record(&self, hook: Hook, admission: &Admission, request: &Request, verdict: &Verdict, response: &Response) {
        let (workload, mode, findings) = (&request.workload, verdict.mode, &verdict.findings);
        let waived = verdict.waived.iter().map(|(judged, grant)| json!({"rule": judged.rule, "container": judged.finding.place.container, "waiver": grant}));
        let entry = |judged: &Judged| {
            let (finding, place) = (&judged.finding, &judged.finding.place);
            json!({"rule": judged.rule, "action": judged.action, "container": place.container, "field": place.field, "message": finding.message()})
        };
        tracing::info!(
            hook = hook.name(),
            uid = admission.uid.as_str(),
            operation = admission.operation.as_str(),
            kind = workload.kind.as_str(),
            namespace = request.namespace,
            name = workload.name(),
            user = request.user.username.as_str(),
            dry_run = request.dry_run,
            mode = mode.name(),
            allowed = response.denial.is_none(),
            findings = %serde_json::Value::from_iter(findings.iter().map(entry)),
            waived = %serde_json::Value::from_iter(waived),
            "review"
        );
        findings.iter().for_each(|judged| self.metrics.count_finding(judged, mode));
        let is_unattended = request.author == Author::Operator
            && !request.dry_run
            && response.denial.is_none()
            && hook == Hook::Validate;
        if let Some(cluster) = self.cluster.as_ref().filter(|_| is_unattended) {
            for judged in findings.iter().filter(|judged| mode.soften(judged.action) >= Action::Warn && !judged.is_old)
            {
                cluster.events.warn(&reference(admission, request), &judged.rule, &judged.line());
            }
        }
    }
}

/// What of a verdict this hook has to tell. `None` if it is to do nothing.
fn reportable(hook: Hook, request: &Request, mut verdict: Verdict, cured: Vec<Judged>) -> Option<Verdict> {
    match hook {
        // Validation tells all else. It does not judge a controller's Pod, so what we would do to one is said here.
        Hook::Mutate if verdict.mode == Mode::Enforce || request.author == Author::Controller => {
            (verdict.findings, verdict.waived, verdict.notes) = (cured, Vec::new(), Vec::new());
        }
        Hook::Mutate => return None,
        // A patch that is still due here was not made, or was undone by a later webhook.
        Hook::Validate if verdict.mode == Mode::Enforce => {
            verdict
                .findings
                .iter_mut()
                .filter(|judged| judged.patches(&request.workload))
                .for_each(|judged| judged.action = judged.unpatched);
        }
        Hook::Validate => {}
    }
    Some(verdict)
}

fn reference(admission: &Admission, request: &Request) -> ObjectReference {
    let api_version = format!("{}/{}", admission.kind.group, admission.kind.version).trim_start_matches('/').to_owned();
    ObjectReference { api_version: Some(api_version), ..events::reference(&request.workload, &request.namespace) }
}

/// A dry run that asks whether we are reached. It is answered in every mode, and stores nothing.
#[cold]
fn canary(hook: Hook, state: &str, admission: &Admission) -> Response {
    match hook {
        Hook::Mutate => {
            let operation = admission
                .whole_object()
                .and_then(|mut object| annotate(&mut object, CANARY_ANNOTATION, CANARY_MUTATED));
            Response { patch: operation.into_iter().collect(), ..Response::default() }
        }
        Hook::Validate => {
            let state = if state == CANARY_MUTATED { CANARY_MUTATED } else { "only validated" };
            Response { denial: Some(format!("{CANARY_REPLY} {state}")), ..Response::default() }
        }
    }
}
