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

use evaluate::Evidence;
use request::{Purpose, Request};
use verdict::Verdict;

use crate::budget::{Budget, Exhausted};
use crate::policy::Policy;

pub fn run(policy: &Policy, request: &Request, evidence: Evidence) -> Verdict {
    let mut budget = Budget::WHOLE;
    run_within(&mut budget, policy, request, evidence)
        .unwrap_or_else(|Exhausted| count_only(policy, request, evidence))
}

pub fn run_within(
    budget: &mut Budget,
    policy: &Policy,
    request: &Request,
    evidence: Evidence,
) -> Result<Verdict, Exhausted> {
    budget.run(|| run_unbounded(policy, request, evidence))
}

/// The verdict on an object that is past its budget.
pub fn count_only(policy: &Policy, request: &Request, evidence: Evidence) -> Verdict {
    run_unbounded(
        policy,
        &Request {
            is_over_budget: true,
            ..request.clone()
        },
        evidence,
    )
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
    use crate::policy::action::Action;
    use crate::policy::action::Action::*;
    use crate::testing::{Evidence, decisions};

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
