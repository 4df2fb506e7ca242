//! The decisions on one object.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::decide::{Circumstances, Decision, decide, mode};
use super::evaluate::{Evidence, Found, Trace, evaluate};
use super::request::Request;
use crate::evidence::cluster::Cluster;
use crate::evidence::facts::Facts;
use crate::policy::Policy;
use crate::policy::action::{Action, MODE_LABEL, Mode};

#[derive(Debug, Default)]
pub struct Verdict {
    pub mode: Mode,
    /// The harshest first. After patches, they are about the object as it then is.
    pub decisions: Vec<Decision>,
    pub waived: Vec<Decision>,
    /// The findings that were patched away, and the JSON Patch that does it.
    pub patched: Vec<Decision>,
    pub operations: Vec<json_patch::PatchOperation>,
    pub trace: Trace,
}

impl Verdict {
    /// Evaluates, and then decides.
    pub fn of(policy: &Policy, request: &Request, evidence: Evidence) -> Self {
        let mut trace = Trace::default();
        let found = if request.always_passes() { Vec::new() } else { evaluate(policy, request, evidence, &mut trace) };
        Self::on_findings(found, trace, policy, request, evidence.facts)
    }

    pub fn on_findings(
        found: Vec<Found>,
        mut trace: Trace,
        policy: &Policy,
        request: &Request,
        facts: &dyn Facts,
    ) -> Self {
        if found.is_empty() && trace.notes.is_empty() {
            return Self { mode: policy.mode, trace, ..Self::default() };
        }
        let cluster = Cluster::new(facts, &request.namespace);
        let parent = cluster.parent_of(&request.workload, &policy.settings.workloads);
        let circumstances = Circumstances {
            namespace_mode: cluster.own_namespace().present().and_then(|own| Mode::named(own.labels.get(MODE_LABEL)?)),
            parent_annotations: parent.map(|parent| parent.annotations.clone()).unwrap_or_default(),
            now: Timestamp::now(),
        };
        trace.record(cluster.take_queries(), true);
        let decisions = found.into_iter().map(|found| decide(found, policy, request, &circumstances));
        let (waived, mut decisions): (Vec<_>, Vec<_>) = decisions.partition(|decision| decision.waiver.is_some());
        decisions.sort_by_key(|decision| Reverse(decision.enforced));
        Self { mode: mode(policy, request, &circumstances), decisions, waived, trace, ..Self::default() }
    }

    pub fn denies(&self) -> bool {
        self.decisions.iter().any(|decision| decision.action == Action::Deny)
    }
}
