//! Workload, evidence and policy in; findings and their actions out. Every command judges through here.

pub mod patch;
mod request;

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::model::evidence::{Asked, Cluster, Facts, Query};
use crate::model::finding::{Claim, Finding};
use crate::model::image::Images;
use crate::model::scope::{Depth, Scope, Sources};
use crate::model::workload::{ALLOW_ANNOTATION, Workload};
use crate::policy::{Action, MODE_LABEL, Mode, Policy};
use crate::rules::{self, Check, Rule};

pub use request::{Author, Request, User};

/// Findings past this many, for one rule on one object, are dropped.
const MAX_FINDINGS: usize = 50;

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
    /// Warnings that are about our own work, and not findings.
    pub notes: Vec<String>,
    /// The look-ups that its findings rest on.
    pub rests_on: Vec<Query>,
    pub unanswered: Vec<Query>,
    pub panicked: Vec<&'static str>,
}

impl Verdict {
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
    let is_small_enough = is_within_limits(&request.workload);
    if !is_small_enough {
        verdict.notes.push(
            "It has too many containers, volumes, variables or arguments to analyse, so only its count was checked."
                .to_owned(),
        );
    }
    let selected: Vec<&Rule> = rules::ALL
        .iter()
        .copied()
        .filter(|rule| applies(rule, policy, request, pass))
        .filter(|rule| is_small_enough || matches!(rule.check, Check::Object(_)))
        .collect();
    if selected.is_empty() {
        return verdict;
    }
    let run = Run { policy, request, evidence, rules: &selected };
    verdict.findings = run.findings(&request.workload, request.previous.as_ref(), &mut verdict);
    if verdict.findings.is_empty() {
        return verdict;
    }
    if let Some(previous) = request.previous.as_ref().filter(|previous| is_within_limits(previous)) {
        let old = run.findings(previous, None, &mut verdict);
        // The ceiling compares the counts itself, and reports only a rise.
        for judged in verdict.findings.iter_mut().filter(|judged| judged.finding.claim != Claim::OverLimit) {
            judged.is_old = old.iter().any(|old| old.is_same_as(judged));
        }
    }
    let cluster = Cluster::new(evidence.facts, &request.namespace);
    verdict.mode = mode(policy, &cluster);
    verdict.record(cluster.take_asked(), true);
    let mut findings = std::mem::take(&mut verdict.findings);
    findings.iter_mut().for_each(|judged| settle(judged, policy, request));
    findings.retain(|judged| !request.workload.annotation_items(ALLOW_ANNOTATION).any(|rule| rule == judged.rule));
    findings.sort_by_key(|judged| std::cmp::Reverse(judged.action));
    Verdict { findings, ..verdict }
}

/// The namespace's label, or else the policy's mode.
pub fn mode(policy: &Policy, cluster: &Cluster) -> Mode {
    let namespace = cluster.own_namespace().present();
    namespace
        .and_then(|namespace| Mode::named(namespace.labels.get(MODE_LABEL)?))
        .unwrap_or_else(|| policy.mode_in(cluster.namespace))
}

/// Whether the mutating webhook has anything to do for objects other than new Pods.
pub fn patches_workloads(policy: &Policy) -> bool {
    rules::names().any(|name| name != rules::PULL_SECRET.name && policy.action(name) == Action::Patch)
}

fn applies(rule: &Rule, policy: &Policy, request: &Request, pass: Pass) -> bool {
    let action = policy.action(rule.name);
    let patches_this_pod = rule.name == rules::PULL_SECRET.name && request.is_new_pod() && action >= Action::Patch;
    match (request.author, pass) {
        (_, Pass::Storm) => rule.name == rules::POD_STORM.name && action != Action::Off,
        (Author::Controller, Pass::All) => false,
        (Author::Controller, Pass::Patches) => patches_this_pod,
        (_, Pass::Patches) => patches_this_pod || (action == Action::Patch && rule.name != rules::PULL_SECRET.name),
        (_, Pass::All) => action != Action::Off,
    }
}

fn is_within_limits(workload: &Workload) -> bool {
    let pod = workload.pod_spec();
    let total = |count: fn(&crate::model::spec::Container) -> usize| pod.all_containers().map(count).sum::<usize>();
    total(|_| 1) <= 128
        && pod.volumes.len() <= 1000
        && pod.volumes.iter().flat_map(|volume| volume.parts()).map(|part| 1 + part.items.len()).sum::<usize>() <= 5000
        && total(|container| container.volume_mounts.len()) <= 2000
        && total(|container| container.env.len() + container.env_from.len()) <= 10_000
        && total(|container| container.command.len() + container.args.len()) <= 10_000
}

struct Run<'a> {
    policy: &'a Policy,
    request: &'a Request,
    evidence: Evidence<'a>,
    rules: &'a [&'static Rule],
}

impl Run<'_> {
    fn findings(&self, workload: &Workload, previous: Option<&Workload>, verdict: &mut Verdict) -> Vec<Judged> {
        let depth = if self.rules.iter().all(|rule| rule.name == rules::PULL_SECRET.name) {
            Depth::Attach
        } else {
            Depth::Full
        };
        let depth =
            if self.rules.iter().all(|rule| matches!(rule.check, Check::Object(_))) { Depth::Object } else { depth };
        let cluster = Cluster::new(self.evidence.facts, &self.request.namespace);
        let (request, settings, images) = (self.request, &self.policy.settings, self.evidence.images);
        let (is_new, is_admitted_pod) =
            (request.is_live && request.previous.is_none(), request.is_live && workload.is_pod());
        let scope = Scope::new(
            workload,
            depth,
            Sources { settings, cluster, images, previous, is_new, is_admitted_pod, census: request.census },
        );
        let shared = scope.cluster.take_asked();
        let mut findings: Vec<Judged> = Vec::new();
        for rule in self.rules {
            let report = catch_unwind(AssertUnwindSafe(|| rule.run(&scope))).unwrap_or_else(|_| {
                verdict.panicked.push(rule.name);
                verdict.notes.push(format!("The rule {} failed on this object, and was left out.", rule.name));
                Vec::new()
            });
            verdict.record(scope.cluster.take_asked(), !report.is_empty());
            for finding in report.into_iter().take(MAX_FINDINGS) {
                let (action, outcome) = (self.policy.action(rule.name), finding.outcome.unwrap_or(rule.outcome));
                let denies = finding.claim.denies() || rule.advisory || self.policy.also_deny.contains(&finding.claim);
                let unpatched = if denies && action >= Action::Patch { Action::Deny } else { action.min(Action::Warn) };
                let judged = Judged { rule: rule.name.into(), action, unpatched, outcome, is_old: false, finding };
                match findings.iter_mut().find(|earlier| earlier.is_same_as(&judged)) {
                    Some(earlier) if earlier.unpatched < judged.unpatched => *earlier = judged,
                    Some(_) => {}
                    None => findings.push(judged),
                }
            }
        }
        verdict.record(shared, !findings.is_empty());
        findings
    }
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
