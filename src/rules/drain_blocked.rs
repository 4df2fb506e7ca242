use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::scope::Scope;
use crate::evidence::facts::Related;
use crate::evidence::facts::Scalable;
use crate::k8s::location::Location;
use crate::k8s::objects::DisruptionBudget;
use crate::k8s::pod::IntOrString;
use crate::text::list;

pub const RULE: Rule = Rule {
    name: "drain-blocked",
    outcome: "would block every drain",
    advisory: true,
    manual: "\
A PodDisruptionBudget never lets any of the workload's Pods be evicted.

The workload runs, but no drain of a node with one of its Pods ends, which holds up upgrades and autoscalers. A budget
that other workloads count towards, and a workload that an autoscaler keeps above the budget, are left alone. Two
budgets that select the same Pods block every eviction too.",
    example: example!("drain-blocked"),
    check: Check::Pod(check),
};

fn check(scope: &Scope, report: &mut Report) {
    let workload = scope.workload;
    let Some(count) = workload
        .count
        .as_ref()
        .filter(|count| count.value > 0 && !workload.is_job())
    else {
        return;
    };
    let selects = |budget: &DisruptionBudget| {
        budget
            .selector
            .as_ref()
            .is_some_and(|selector| selector.matches(&workload.pod_metadata().labels))
    };
    let (budgets, _) = scope
        .cluster
        .related(Related::Selecting(&workload.pod_metadata().labels), selects);
    if budgets.len() > 1 {
        let names = list(budgets.keys().map(|name| format!("{name:?}")));
        let evidence = "Several PodDisruptionBudgets select these Pods, and the API server refuses to evict such a Pod.";
        let location = Location::at(
            workload
                .pod_field
                .replace("template.spec", "template.metadata.labels"),
        );
        return report.add(|| {
            Finding::new(
                Certainty::Flawed,
                location,
                names,
                evidence,
                "keep one of those budgets, or narrow their selectors.",
            )
        });
    }
    for (name, budget) in &budgets {
        let autoscaler = scope.cluster.autoscalers_of(workload).into_values().next();
        let replicas = autoscaler.map_or(count.value, |autoscaler| {
            autoscaler.min_replicas.unwrap_or(1).max(count.value)
        });
        let demand = match (&budget.min_available, &budget.max_unavailable) {
            (Some(least), _) if of(least, replicas) >= Some(replicas) => {
                format!("minAvailable: {least}")
            }
            (_, Some(most)) if of(most, replicas) == Some(0) => format!("maxUnavailable: {most}"),
            _ => continue,
        };
        let is_shared = |selector| {
            budget.min_available.is_some()
                && scope
                    .cluster
                    .has_other_workload(workload, selector)
                    .is_present()
        };
        report.add(|| {
            let evidence =
                format!("PodDisruptionBudget {name:?} has {demand}, so none of its Pods may ever be evicted.");
            let finding = Finding::new(
                Certainty::Flawed,
                Location::at(&count.field),
                replicas.to_string(),
                evidence,
                "add a replica, or give the budget maxUnavailable: 1.",
            );
            let is_harmless = budget.selector.as_ref().is_some_and(is_shared) || (budget.min_available.is_some() && is_kept_above(scope, replicas));
            (!is_harmless).then(|| finding.about(name))
        });
    }
}

/// By a custom autoscaler, whose own HPA is in no file.
fn is_kept_above(scope: &Scope, replicas: i64) -> bool {
    let target = (
        scope.workload.kind.clone(),
        scope.workload.name().to_owned(),
    );
    let keeps = |other: &Scalable| {
        other.min_count > Some(replicas) && other.target.as_deref() == Some(&target)
    };
    scope
        .settings
        .workloads
        .iter()
        .any(|entry| entry.min_replicas.is_some() && scope.cluster.has_custom(entry, keeps))
}

/// A percentage is rounded up.
fn of(amount: &IntOrString, replicas: i64) -> Option<i64> {
    match amount {
        IntOrString::Int(number) => Some(*number),
        IntOrString::String(text) => Some(
            text.strip_suffix('%')?
                .parse::<i64>()
                .ok()?
                .checked_mul(replicas)?
                .checked_add(99)?
                / 100,
        ),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn faults_and_their_working_twins() {
        expect_with(
            &super::RULE,
            Evidence::Cluster,
            "",
            &[
                (
                    Warn("minAvailable: 1"),
                    "given: [{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: keep}, spec: {selector: {matchLabels: {app: app}}, minAvailable: 1}}]",
                ),
                (
                    Warn("51%"),
                    "replicas: 2, given: [{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: keep}, spec: {selector: {matchLabels: {app: app}}, minAvailable: 51%}}]",
                ),
                (
                    Warn("maxUnavailable: 0"),
                    "replicas: 3, given: [{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: keep}, spec: {selector: {matchLabels: {app: app}}, maxUnavailable: 0}}]",
                ),
                (
                    Silent,
                    "replicas: 2, given: [{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: keep}, spec: {selector: {matchLabels: {app: app}}, minAvailable: 1}}]",
                ),
                (
                    Silent,
                    "given: [{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: keep}, spec: {selector: {matchLabels: {app: app}}, maxUnavailable: 10%}}]",
                ),
            ],
        );
    }
}
