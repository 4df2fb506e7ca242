use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::{ContainerContext, ContainerKind};
use crate::analysis::scope::Scope;

pub const RULE: Rule = Rule {
    name: "autoscaler-blind",
    outcome: "would never be scaled",
    advisory: true,
    manual: "\
An HPA scales the workload on a percentage of a request that a container does not make.

The HPA then reports `FailedGetResourceMetric`. A limit alone, a LimitRange's default and the Pod's own request all count
as a request.",
    example: example!("autoscaler-blind"),
    check: Check::Pod(check),
};

fn check(scope: &Scope, report: &mut Report) {
    let autoscalers = scope.cluster.autoscalers_of(scope.workload);
    for (name, autoscaler) in autoscalers.iter().filter(|_| !scope.injected.resources) {
        for metric in &autoscaler.metrics {
            report.add(|| unknown_container(scope, name, &metric.resource.container));
        }
        let by_percentage = autoscaler
            .metrics
            .iter()
            .map(|metric| &metric.resource)
            .filter(|metric| metric.target.average_utilization.is_some());
        let is_on_cpu = autoscaler.cpu_percentage.is_some() || autoscaler.metrics.is_empty();
        for (resource, only) in by_percentage
            .map(|metric| (metric.name.as_str(), metric.container.as_str()))
            .chain(is_on_cpu.then_some(("cpu", "")))
        {
            let of_pod = &scope.pod.resources;
            let is_counted = |container: &ContainerContext| {
                container.kind != ContainerKind::Init
                    && (only.is_empty() || container.spec.name == only)
            };
            let mut demands = scope
                .containers
                .iter()
                .zip(&scope.demand.containers)
                .filter(|_| {
                    !of_pod.requests.contains_key(resource) && !of_pod.limits.contains_key(resource)
                });
            let Some((container, _)) = demands.find(|(container, own)| {
                is_counted(container) && !own.requests.contains_key(resource)
            }) else {
                continue;
            };
            report.add(|| {
                let evidence = format!("HorizontalPodAutoscaler {name:?} scales on a percentage of the {resource} request, and there is none.");
                let location = container.location(format_args!("resources.requests.{resource}"));
                Finding::new(Certainty::Flawed, location, "not set", evidence, format!("request some {resource}, or give the HPA an averageValue.")).about(resource)
            });
        }
    }
}

fn unknown_container(scope: &Scope, autoscaler: &str, name: &str) -> Option<Finding> {
    let is_known = name.is_empty()
        || scope
            .pod
            .all_containers()
            .any(|container| container.name == name);
    if is_known || scope.injected.may_add_container(name) {
        return None;
    }
    let evidence = format!(
        "HorizontalPodAutoscaler {autoscaler:?} measures that container, which the Pod does not have."
    );
    Some(Finding::new(
        Certainty::Flawed,
        scope.location("containers"),
        name,
        evidence,
        "name one of the Pod's containers in the HPA.",
    ))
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
            "given: [{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: app}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}, maxReplicas: 4, metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]}}]",
            &[
                (Warn("cpu request"), "resources: {requests: {memory: 1Gi}}"),
                (Silent, "resources: {limits: {cpu: 1}}"),
            ],
        );
    }
}
