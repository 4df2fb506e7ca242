//! Workload, evidence and policy in; findings and their actions out. Every command judges through here.

pub mod patch;
mod request;
mod run;
pub mod waivers;

use std::borrow::Cow;

use crate::model::evidence::{Asked, Cluster, Facts, Query};
use crate::model::finding::{Claim, Finding};
use crate::model::image::Images;
use crate::policy::{Action, MODE_LABEL, Mode, Policy};
use crate::rules;
use run::Run;

pub use request::{Author, Request, User};

#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub facts: &'a dyn Facts,
    pub images: &'a dyn Images,
}

/// Which rules to run.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    /// Only those that may patch this object.
    Patches,
    /// Only the storm breaker.
    Storm,
    All,
}

/// A finding, and what `enforce` does about it.
#[derive(Clone, Debug)]
pub struct Judged {
    pub rule: Cow<'static, str>,
    pub action: Action,
    /// The action if its patch is not made.
    pub unpatched: Action,
    pub outcome: &'static str,
    /// The object that this one replaces had it too.
    pub is_old: bool,
    pub finding: Finding,
}

#[derive(Debug, Default)]
pub struct Verdict {
    pub mode: Mode,
    pub findings: Vec<Judged>,
    pub waived: Vec<(Judged, waivers::Grant)>,
    /// Warnings that are about our own work, and not findings.
    pub notes: Vec<String>,
    /// The look-ups that its findings rest on.
    pub rests_on: Vec<Query>,
    pub unanswered: Vec<Query>,
    pub panicked: Vec<Cow<'static, str>>,
}

impl Verdict {
    /// It found nothing, and leaves no look-up to make or repeat.
    pub fn is_plain(&self) -> bool {
        self.findings.is_empty() && self.unanswered.is_empty() && self.rests_on.is_empty()
    }

    fn record(&mut self, asked: Vec<Asked>, is_basis: bool) {
        for Asked { query, answered } in asked {
            let list = if answered { &mut self.rests_on } else { &mut self.unanswered };
            if (is_basis || !answered) && !list.contains(&query) {
                list.push(query);
            }
        }
    }
}

impl Judged {
    /// All that it says, on one line.
    pub fn line(&self) -> String {
        format!("[{}] {} Fix: {}", self.rule, self.finding.message(), self.finding.cure())
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.rule, &self.finding.place.container, &self.finding.value)
            == (&other.rule, &other.finding.place.container, &other.finding.value)
    }
}

pub fn evaluate(policy: &Policy, request: &Request, evidence: Evidence, pass: Pass) -> Verdict {
    let mut verdict = Verdict { mode: policy.mode, ..Verdict::default() };
    if request.always_passes() {
        return verdict;
    }
    let run = Run::select(policy, request, evidence, pass, &mut verdict);
    // Nearly every object is sound, so only one that is not is judged again to learn what its findings rest on.
    let mut trial = Verdict::default();
    let is_sound =
        run.is_empty() || run.findings(&request.workload, request.previous.as_deref(), &mut trial).is_empty();
    if is_sound && verdict.notes.is_empty() && trial.notes.is_empty() {
        return Verdict { unanswered: trial.unanswered, ..verdict };
    }
    explain(policy, request, evidence, run, verdict)
}

/// Judges again, noting what each finding rests on, and decides what to do about it.
#[cold]
fn explain(policy: &Policy, request: &Request, evidence: Evidence, mut run: Run, mut verdict: Verdict) -> Verdict {
    run.is_traced = true;
    let mut findings = run.findings(&request.workload, request.previous.as_deref(), &mut verdict);
    if let Some(previous) = request.previous.as_deref().filter(|previous| run::is_within_limits(previous)) {
        let told = verdict.notes.len();
        let old = run.findings(previous, None, &mut verdict);
        verdict.notes.truncate(told);
        // The ceiling compares the counts itself, and reports only a rise.
        for judged in findings.iter_mut().filter(|judged| judged.finding.claim != Claim::OverLimit) {
            judged.is_old = old.iter().any(|old| old.is_same_as(judged));
        }
    }
    let cluster = Cluster::new(evidence.facts, &request.namespace).traced(true);
    let parent = cluster.parent_of(&request.workload, &policy.settings.workloads);
    verdict.mode = mode(policy, &cluster);
    verdict.record(cluster.take_asked(), true);
    for mut judged in findings {
        settle(&mut judged, policy, request);
        match waivers::find(&judged, policy, request, parent.as_ref().map(|parent| &parent.annotations)) {
            Ok(grant) => verdict.waived.push((judged, grant)),
            Err(objection) => {
                judged.finding.evidence.extend(objection.iter().flat_map(|objection| [" ", objection]));
                verdict.findings.push(judged);
            }
        }
    }
    verdict.findings.sort_by_key(|judged| std::cmp::Reverse(judged.action));
    verdict
}

/// The namespace's label, or else the policy's mode.
fn mode(policy: &Policy, cluster: &Cluster) -> Mode {
    let namespace = cluster.own_namespace().present();
    namespace.and_then(|namespace| Mode::named(namespace.labels.get(MODE_LABEL)?)).unwrap_or_else(|| {
        if policy.mode == Mode::Enforce && policy.only_warns_in(cluster.namespace) { Mode::Warn } else { policy.mode }
    })
}

/// Whether the mutating webhook has anything to do for objects other than new Pods.
pub fn patches_workloads(policy: &Policy) -> bool {
    policy.built_in_rules().any(|(rule, action)| action == Action::Patch && rule.name != rules::PULL_SECRET.name)
}

/// Lowers an action as far as doing no harm asks, and decides whether to patch instead.
fn settle(judged: &mut Judged, policy: &Policy, request: &Request) {
    let claim = judged.finding.claim;
    let is_spared = judged.is_old
        || (request.author != Author::Person && claim != Claim::OverLimit)
        || (request.dry_run && claim == Claim::Contradicted);
    if is_spared {
        judged.unpatched = judged.unpatched.min(Action::Warn);
    }
    let action = policy.action(&judged.rule);
    let patches = judged.finding.patch.as_ref().is_some_and(|patch| {
        let is_wanted = action == Action::Patch || (patch.requested && action == Action::Deny);
        // A running Pod's spec cannot change, and an operator would undo our change to its template.
        let may_change = if request.workload.is_pod() { request.is_new_pod() } else { patch.pods_only || !is_spared };
        is_wanted && may_change
    });
    judged.action = if patches { Action::Patch } else { judged.unpatched };
}

#[cfg(test)]
mod tests {
    use crate::policy::Action::{self, *};
    use crate::testing::{Evidence, judge};

    fn actions(case: &str, policy: &str) -> Vec<Action> {
        judge(case, Evidence::Cluster, policy).iter().map(|judged| judged.action).collect()
    }

    #[test]
    fn an_update_is_denied_only_for_what_is_new() {
        assert_eq!(actions("image: A, was: {image: A}", ""), [Warn]);
        assert_eq!(actions("image: A, was: {image: B}", ""), [Deny]);
        let moved = "args: [-v=1, --key=/etc/k/k.pem], volumes: [{name: key, secret: {secretName: k}}], was: {args: [--key=/etc/k/k.pem]}";
        assert_eq!(actions(moved, ""), [Warn]);
    }

    #[test]
    fn only_a_person_is_denied_for_a_template() {
        let owned = |version, kind| {
            format!(
                "kind: ReplicaSet, image: A, replicas: 200, owner: {{apiVersion: {version}, kind: {kind}, name: o, controller: true}}"
            )
        };
        assert_eq!(actions(&owned("apps/v1", "Deployment"), ""), []);
        assert_eq!(actions(&owned("example.com/v1", "Database"), ""), [Deny, Warn]);
    }

    #[test]
    fn a_dry_run_is_not_denied_for_another_object() {
        let case = "env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: b}}}], given: [{secret: s, keys: [a]}]";
        assert_eq!(actions(case, ""), [Deny]);
        assert_eq!(actions(&format!("{case}, dryRun: true"), ""), [Warn]);
    }

    #[test]
    fn the_policy_and_the_annotation_set_the_action() {
        assert_eq!(actions("image: A", "rules: {invalid-image: audit}"), [Audit]);
        assert_eq!(actions("image: A", "rules: {invalid-image: patch}"), [Deny]);
        assert_eq!(actions("image: A", "rules: {invalid-image: off}"), []);
        assert_eq!(actions("image: A, annotations: {seaworthy.dev/allow: 'probe-port, invalid-image'}", ""), []);
        assert_eq!(actions("args: [$(PORT)]", "rules: {unexpanded-variable: deny}"), [Deny]);
        assert_eq!(actions("args: [--port 1]", include_str!("../../policies/strict.yaml")), [Deny]);
    }
}
