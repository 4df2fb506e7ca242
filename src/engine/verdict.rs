//! The decisions on one object.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::decide::{Circumstances, Decision, decide, mode};
use super::evaluate::{Evidence, Found, Trace, evaluate};
use super::request::Request;
use super::same_apply;
use crate::evidence::cluster::Cluster;
use crate::evidence::facts::Facts;
use crate::evidence::pods::{workload_key, written_workload};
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
        let mut found = if request.always_passes(policy) {
            Vec::new()
        } else {
            evaluate(policy, request, evidence, &mut trace)
        };
        same_apply::mark_curable(&mut found, policy, request, evidence);
        Self::on_findings(found, trace, policy, request, evidence.facts)
    }

    pub fn on_findings(
        found: Vec<Found>,
        mut trace: Trace,
        policy: &Policy,
        request: &Request,
        facts: &dyn Facts,
    ) -> Self {
        let cluster = Cluster::new(facts, &request.namespace);
        let namespace_mode = labelled_mode(&cluster);
        if found.is_empty() && trace.notes.is_empty() {
            let mode = mode(
                policy,
                request,
                &Circumstances {
                    namespace_mode,
                    ..Circumstances::default()
                },
            );
            return Self {
                mode,
                trace,
                ..Self::default()
            };
        }
        let parent = cluster.parent_of(&request.workload, &policy.settings.workloads);
        let circumstances = Circumstances {
            namespace_mode,
            has_patched_pods: has_patched_pods(facts, request),
            parent_annotations: parent
                .map(|parent| parent.annotations.clone())
                .unwrap_or_default(),
            now: Timestamp::now(),
        };
        trace.record(cluster.take_queries(), true);
        let decisions = found
            .into_iter()
            .map(|found| decide(found, policy, request, &circumstances));
        let (waived, mut decisions): (Vec<_>, Vec<_>) =
            decisions.partition(|decision| decision.waiver.is_some());
        decisions.sort_by_key(|decision| Reverse(decision.enforced));
        Self {
            mode: mode(policy, request, &circumstances),
            decisions,
            waived,
            trace,
            ..Self::default()
        }
    }

    /// Takes over each decision of another verdict on the object that is harsher than its own.
    pub fn raise_to(&mut self, floor: Self) {
        for decision in floor.decisions {
            let is_same = |own: &Decision| own.found.identity() == decision.found.identity();
            if !self
                .decisions
                .iter()
                .any(|own| is_same(own) && own.action >= decision.action)
            {
                for list in [&mut self.decisions, &mut self.waived, &mut self.patched] {
                    list.retain(|own| !is_same(own));
                }
                self.decisions.push(decision);
            }
        }
        self.decisions
            .sort_by_key(|decision| Reverse(decision.enforced));
    }

    pub fn makes_patches(&self) -> bool {
        self.mode == Mode::Enforce
            || self
                .patched
                .iter()
                .chain(&self.decisions)
                .any(|decision| decision.action == Action::Patch)
    }

    pub fn denies(&self) -> bool {
        self.decisions.iter().any(Decision::denies)
    }
}

pub fn labelled_mode(cluster: &Cluster) -> Option<Mode> {
    Mode::named(cluster.own_namespace().present()?.labels.get(MODE_LABEL)?)
}

fn has_patched_pods(
    facts: &dyn Facts,
    Request {
        workload,
        namespace,
        ..
    }: &Request,
) -> bool {
    let (kind, name) = if workload.is_pod() {
        written_workload(&workload.metadata)
    } else {
        (workload.kind.clone(), workload.name().to_owned())
    };
    facts.has_patched_pods(namespace, workload_key(&kind, &name))
}
