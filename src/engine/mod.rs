//! Request, evidence and policy in; a verdict out. The webhook, `check`, `fix` and `audit` all come through [`run`].
//!
//! [`evaluate`] runs the rules, [`decide`] gives each finding its action, and [`patch`] makes the patches that are due.

pub mod clock;
pub mod decide;
pub mod evaluate;
pub mod patch;
pub mod request;
mod same_apply;
pub mod verdict;
pub mod waivers;

use std::sync::Arc;
use std::time::Instant;

use evaluate::Evidence;
use request::{Purpose, Request};
use verdict::Verdict;

use crate::budget::{Budget, Exhausted};
use crate::policy::Policy;

pub fn run(policy: &Policy, request: &Request, evidence: Evidence) -> Verdict {
    let mut budget = Budget::WHOLE;
    run_within(&mut budget, policy, request, evidence)
        .unwrap_or_else(|Exhausted| past_budget(None, policy, request, evidence))
}

pub fn run_within(
    budget: &mut Budget,
    policy: &Policy,
    request: &Request,
    evidence: Evidence,
) -> Result<Verdict, Exhausted> {
    budget.run(|| run_unbounded(policy, request, evidence))
}

/// The verdict on an object that is past its budget: its count, and the custom rules if they end by the deadline.
pub fn past_budget(
    deadline: Option<Instant>,
    policy: &Policy,
    request: &Request,
    evidence: Evidence,
) -> Verdict {
    let mut request = Request {
        is_over_budget: true,
        ..request.clone()
    };
    let mut budget = Budget::until(deadline);
    if let Ok(verdict) = run_within(&mut budget, policy, &request, evidence) {
        return verdict;
    }
    // No expression runs on an outline, and a rule that fails closed denies it.
    for workload in [&mut request.workload]
        .into_iter()
        .chain(&mut request.previous)
    {
        Arc::make_mut(workload).is_outline = true;
    }
    run_unbounded(policy, &request, evidence)
}

fn run_unbounded(policy: &Policy, request: &Request, evidence: Evidence) -> Verdict {
    let verdict = Verdict::of(policy, request, evidence);
    match request.purpose {
        Purpose::Mutate | Purpose::Check => patch::apply_due(verdict, policy, request, evidence),
        _ => verdict,
    }
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use crate::policy::action::Action;
    use crate::policy::action::Action::*;
    use crate::testing::{Evidence, decisions, with_case};

    fn actions(case: &str, policy: &str) -> Vec<Action> {
        decisions(case, Evidence::Cluster, policy)
            .iter()
            .map(|decision| decision.enforced)
            .collect()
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
        assert_eq!(
            actions(&owned("example.com/v1", "Database"), ""),
            [Deny, Warn]
        );
    }

    #[test]
    fn custom_rules_end_at_the_deadline_and_only_those_that_fail_closed_then_deny() {
        let case = format!("containers: [{}]", "{name: c, image: a},".repeat(500));
        for (failure_policy, denies) in [("Fail", true), ("Ignore", false)] {
            let policy = format!(
                "customRules: [{{name: own, forEach: container, expression: 'true', message: m, fix: f, failurePolicy: {failure_policy}}}]"
            );
            with_case(
                &case,
                Evidence::Spec,
                &policy,
                |policy, request, _, evidence| {
                    assert!(!super::past_budget(None, policy, request, evidence).denies());
                    let late = super::past_budget(Some(Instant::now()), policy, request, evidence);
                    assert_eq!(late.denies(), denies);
                    assert_eq!(
                        late.trace.notes.concat().contains("own was left out"),
                        !denies
                    );
                },
            );
        }
    }

    #[test]
    fn a_dry_run_is_not_denied_for_another_object() {
        let case = "env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: b}}}], given: [{secret: s, keys: [a]}]";
        assert_eq!(actions(case, ""), [Deny]);
        assert_eq!(actions(&format!("{case}, dryRun: true"), ""), [Warn]);
    }

    #[test]
    fn the_policy_and_the_annotation_set_the_action() {
        assert_eq!(
            actions("image: A", "rules: {invalid-image: audit}"),
            [Audit]
        );
        assert_eq!(actions("image: A", "rules: {invalid-image: patch}"), [Deny]);
        assert_eq!(actions("image: A", "rules: {invalid-image: off}"), []);
        assert_eq!(
            actions(
                "image: A, annotations: {seaworthy.dev/allow: 'probe-port, invalid-image'}",
                ""
            ),
            []
        );
        assert_eq!(
            actions("args: [$(PORT)]", "rules: {unexpanded-variable: deny}"),
            [Deny]
        );
        assert_eq!(
            actions(
                "args: [--port 1]",
                include_str!("../../policies/strict.yaml")
            ),
            [Deny]
        );
    }
}
