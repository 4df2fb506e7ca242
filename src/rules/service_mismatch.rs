use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::{ContainerContext, ContainerKind};
use crate::analysis::scope::Scope;
use crate::evidence::facts::Related;
use crate::evidence::lookup::Lookup;
use crate::k8s::location::Location;
use crate::k8s::metadata::Labels;
use crate::k8s::objects::Service;
use crate::k8s::pod::IntOrString;
use crate::k8s::selector::LabelSelector;
use crate::text::{distance, list};

pub const RULE: Rule = Rule {
    name: "service-mismatch",
    outcome: "would get no traffic",
    advisory: true,
    manual: "\
A Service just misses the workload's Pods.

Either it selects them and they have none of its `targetPort`s, or its selector differs from their labels by one missing
label or one slip, or by labels that are on the workload and not on its template. For the selector to count, the Service must
select no other workload, and no other Service this one.",
    example: example!("service-mismatch"),
    check: Check::Pod(check),
};

fn check(scope: &Scope, report: &mut Report) {
    let labels = &scope.workload.pod_metadata().labels;
    if scope.workload.runs_to_completion() || scope.workload.is_pod() || labels.is_empty() {
        return;
    }
    let misses = |service: &Service| {
        service
            .selector
            .iter()
            .filter(|(key, value)| labels.get(*key) != Some(value))
            .count()
    };
    let selects_the_workload = |service: &Service| {
        !service.selector.is_empty()
            && service
                .selector
                .iter()
                .all(|(key, value)| scope.workload.metadata.labels.get(key) == Some(value))
    };
    let is_near = |service: &Service| {
        misses(service) < service.selector.len().min(2) || selects_the_workload(service)
    };
    let selects = |service: &Service| !service.selector.is_empty() && misses(service) == 0;
    let (serving, _) = scope.cluster.related(Related::Selecting(labels), selects);
    for (name, service) in &serving {
        report.add(|| wrong_port(scope, name, service));
    }
    if serving.is_empty() {
        let (mut near, _) = scope
            .cluster
            .related(Related::SharingOneOf(labels), is_near);
        near.extend(
            scope
                .cluster
                .related(Related::Selecting(&scope.workload.metadata.labels), is_near)
                .0,
        );
        for (name, service) in &near {
            report.add(|| wrong_selector(scope, name, service));
        }
    }
}

fn wrong_port(scope: &Scope, name: &str, service: &Service) -> Option<Finding> {
    let ports = || {
        scope
            .containers
            .iter()
            .flat_map(|container| &container.spec.ports)
    };
    let targets: Vec<_> = service
        .ports
        .iter()
        .map(|port| {
            port.target_port
                .clone()
                .unwrap_or(IntOrString::Int(port.port))
        })
        .collect();
    let may_serve = |container: &ContainerContext, number: i64| {
        let usage = &container.usage;
        let is_elsewhere = match usage.named_listener() {
            Some(named) => container.declares_port(named.port),
            None => {
                usage.knows_all_listeners()
                    && usage
                        .listeners
                        .iter()
                        .all(|listener| listener.port != number)
            }
        };
        container.declares_port(number) || container.mentions_port(number) || !is_elsewhere
    };
    let misses = |target: &IntOrString| match target {
        IntOrString::String(wanted) => !ports().any(|port| port.name == *wanted),
        IntOrString::Int(number) => !scope.containers.iter().any(|container| {
            container.kind != ContainerKind::Init && may_serve(container, *number)
        }),
    };
    // A Service that only gives Pods their DNS names, or that is for several workloads, need not reach each of them.
    let is_for_names = service.cluster_ip == "None";
    (!targets.is_empty()
        && !is_for_names
        && targets.iter().all(misses)
        && other_workloads(scope, &service.selector) != Lookup::Present(()))
    .then(|| {
        let declared = list(ports().map(|port| format!("{} {}", port.name, port.container_port).trim().to_owned()));
        let evidence = format!(
            "Service {name:?} selects these Pods and sends to {}, which they do not serve. Their ports: {declared}.",
            list(targets.iter().map(ToString::to_string))
        );
        Finding::new(
            Certainty::Flawed,
            scope.location("containers"),
            format!("Service {name}"),
            evidence,
            "make its targetPort one of those ports.",
        )
    })
}

fn wrong_selector(scope: &Scope, name: &str, service: &Service) -> Option<Finding> {
    let labels = &scope.workload.pod_metadata().labels;
    let (key, wanted) = service
        .selector
        .iter()
        .find(|(key, value)| labels.get(*key) != Some(value))?;
    // Controllers and operators put such labels on running Pods, and a chart's other components differ by them.
    let is_given_later = [
        "role",
        "leader",
        "active",
        "master",
        "primary",
        "pod-",
        "hash",
        "component",
        "ready",
        "version",
    ]
    .iter()
    .any(|word| key.to_lowercase().contains(word));
    let is_slip = |value: &String| {
        value.len() > 4
            && distance(value, wanted) == 1
            && !wanted.ends_with(|c: char| c.is_ascii_digit())
    };
    (!is_given_later && labels.get(key).is_none_or(is_slip) && other_workloads(scope, &service.selector).is_absent())
        .then(|| {
            let evidence = format!(
                "Service {name:?} selects these Pods but for the label {key}={wanted}, and selects no other workload."
            );
            let location = Location::at(scope.workload.pod_field.replace("template.spec", "template.metadata.labels"));
            Finding::new(
                Certainty::Flawed,
                location,
                format!("Service {name}"),
                evidence,
                "add that label, or drop it from the selector.",
            )
        })
}

fn other_workloads(scope: &Scope, selector: &Labels) -> Lookup<()> {
    scope.cluster.has_other_workload(
        scope.workload,
        &LabelSelector {
            match_labels: selector.clone(),
            ..LabelSelector::default()
        },
    )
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
            "ports: [{name: http, containerPort: 8080}]",
            &[
                (
                    Warn("sends to web"),
                    "given: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: app}, ports: [{port: 80, targetPort: web}]}}]",
                ),
                (
                    Warn("tier=web"),
                    "given: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: app, tier: web}, ports: [{port: 80, targetPort: http}]}}]",
                ),
                (
                    Warn("name=web"),
                    "labels: {name: web}, given: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {name: web}, ports: [{port: 80, targetPort: http}]}}]",
                ),
                (
                    Warn("sends to 80"),
                    "args: [--port=8080], given: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: app}, ports: [{port: 80, targetPort: 80}]}}]",
                ),
                (
                    Silent,
                    "given: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: app}, ports: [{port: 80, targetPort: 80}]}}]",
                ),
                (
                    Silent,
                    "given: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: app}, ports: [{port: 80, targetPort: http}]}}]",
                ),
                (
                    Silent,
                    "given: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: app, role: primary}, ports: [{port: 80, targetPort: http}]}}]",
                ),
                (
                    Silent,
                    "given: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: other}, ports: [{port: 80, targetPort: web}]}}]",
                ),
            ],
        );
    }
}
