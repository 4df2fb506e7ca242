use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::pod::placement::{Fit, Misfit};
use crate::analysis::pod::sysctls;
use crate::analysis::scope::Scope;
use crate::budget;
use crate::evidence::lookup::Lookup;
use crate::k8s::location::Location;
use crate::k8s::node::Node;
use crate::k8s::quantity::show;
use crate::k8s::volume::ResourceRef;
use crate::k8s::workload::Workload;
use crate::text::{list, nearest_first};

pub const RULE: Rule = Rule {
    name: "pod-refused",
    outcome: "would never get a running Pod",
    advisory: false,
    manual: "\
The API server, the kubelet or the runtime will refuse each of the workload's Pods.

That is a StatefulSet whose name is too long for its Pods' labels; a `resourceFieldRef` to a container that is not there;
`runAsGroup` on the Pod with no `runAsUser`; an image whose USER is not in its `/etc/passwd`; a `nodeName` whose node is too
small; and a sysctl that no Pod can set. These only warn: a sysctl that each kubelet must be told to allow, and an ID
above 65535 in a user namespace.",
    example: example!("pod-refused"),
    check: Check::Pod(check),
};

fn check(scope: &Scope, report: &mut Report) {
    report.add(|| long_name(scope.workload));
    report.add(|| group_without_user(scope));
    report.add(|| small_node(scope));
    for (index, sysctl) in scope.pod.security_context.sysctls.iter().enumerate() {
        report.add(|| unsafe_sysctl(scope, index, &sysctl.name.replace('/', ".")));
    }
    for container in &scope.containers {
        report.add(|| unknown_user(scope, container));
        report.add(|| unmapped_id(scope, container));
        for (index, variable) in container.spec.env.iter().enumerate() {
            let location = || {
                container.location(format_args!(
                    "env[{index}].valueFrom.resourceFieldRef.containerName"
                ))
            };
            report.add(|| {
                unknown_container(
                    scope,
                    variable.value_from.as_ref()?.resource_field_ref.as_ref()?,
                    location,
                )
            });
        }
    }
    for (index, volume) in scope.pod.volumes.iter().enumerate() {
        let references = volume
            .parts()
            .iter()
            .flat_map(|part| &part.items)
            .flat_map(|item| &item.resource_field_ref);
        for reference in references.filter(|_| scope.pod.is_mounted(&volume.name)) {
            report.add(|| {
                unknown_container(scope, reference, || {
                    scope.location(format_args!("volumes[{index}]"))
                })
            });
        }
    }
}

fn long_name(workload: &Workload) -> Option<Finding> {
    let length = Some(workload.metadata.name.len())
        .filter(|length| *length > 52 && workload.is("apps", "StatefulSet"))?;
    let evidence = "Each Pod gets a label of this name and a hash of up to 10 characters, and a label can have only 63.";
    // A hash is shorter than 8 characters once in 400 revisions.
    let certainty = Certainty::doomed_if(length >= 55);
    Some(Finding::new(
        certainty,
        Location::at("metadata.name"),
        &workload.metadata.name,
        evidence,
        "shorten the name to 52 characters.",
    ))
}

fn group_without_user(scope: &Scope) -> Option<Finding> {
    let context = &scope.pod.security_context;
    let group = context.run_as_group.filter(|_| {
        context.run_as_user.is_none()
            && !scope.is_windows
            && scope.injected.user != Some(Lookup::Present(()))
    })?;
    let evidence = "The runtime refuses to make a Pod's sandbox with a group and no user. A container's own user does not count.";
    let fix = "set runAsUser on the Pod too, or move runAsGroup to the containers.";
    Some(Finding::new(
        // CRI-O tests only containers, which have a user by then.
        Certainty::doomed_if(!scope.cluster.has_cri_o()),
        scope.location("securityContext.runAsGroup"),
        format!("runAsGroup: {group}"),
        evidence,
        fix,
    ))
}

fn unmapped_id(scope: &Scope, container: &ContainerContext) -> Option<Finding> {
    if scope.pod.host_users != Some(false) {
        return None;
    }
    let (own, shared) = (
        &container.spec.security_context,
        &scope.pod.security_context,
    );
    let ids = [
        own.run_as_user.or(shared.run_as_user),
        own.run_as_group.or(shared.run_as_group),
        shared.fs_group,
    ];
    let id = ids.into_iter().flatten().find(|id| *id > 65535)?;
    let evidence = "With hostUsers: false, a kubelet gives a Pod only the IDs 0 to 65535, unless it is told otherwise.";
    Some(Finding::new(
        Certainty::Probable,
        container.location("securityContext"),
        format!("ID {id}"),
        evidence,
        "use a lower user and group.",
    ))
}

fn small_node(scope: &Scope) -> Option<Finding> {
    let name = Some(&scope.pod.node_name).filter(|name| !name.is_empty())?;
    let (node, fit) = (scope.cluster.get::<Node>(name).present()?, Fit::of(scope));
    let Misfit::Size(resource, has) = fit.misfit(&node).filter(Misfit::is_for_good)? else {
        return None;
    };
    let subject = format!(
        "{name}, for {} of {resource}",
        show(&resource, fit.requests[&resource])
    );
    let evidence = format!(
        "That node has only {} of {resource}, so its kubelet refuses each Pod.",
        show(&resource, has)
    );
    Some(Finding::new(
        scope.pod_refusal(),
        scope.location("nodeName"),
        subject,
        evidence,
        format!("request less {resource}, or name another node."),
    ))
}

fn unsafe_sysctl(scope: &Scope, index: usize, name: &str) -> Option<Finding> {
    let is_of_the_node =
        name.starts_with("vm.") || (name.starts_with("fs.") && !name.starts_with("fs.mqueue."));
    let (certainty, evidence, fix) = match is_of_the_node {
        _ if sysctls::is_safe(name) => return None,
        true => (
            Certainty::Doomed,
            "It holds for the whole node, so the kubelet refuses each Pod that sets it.",
            "set it on the nodes, or from a privileged init container.",
        ),
        false => (
            Certainty::Probable,
            "Unless a kubelet has been told to allow it, it refuses each Pod that sets it.",
            "add it to allowedUnsafeSysctls on the nodes, or drop it.",
        ),
    };
    Some(Finding::new(
        certainty,
        scope.location(format_args!("securityContext.sysctls[{index}].name")),
        name,
        evidence,
        fix,
    ))
}

fn unknown_user(scope: &Scope, container: &ContainerContext) -> Option<Finding> {
    let is_replaced = container
        .spec
        .security_context
        .run_as_user
        .or(scope.pod.security_context.run_as_user)
        .is_some()
        || scope.injected.user == Some(Lookup::Present(()));
    let name = container.config()?.user.split(':').next().filter(|name| {
        !is_replaced && !matches!(*name, "" | "root") && name.parse::<i64>().is_err()
    })?;
    let is_unknown = match container.layers()?.accounts("/etc/passwd") {
        Lookup::Present(users) => !users.iter().any(|fields| fields[0] == name),
        found => found.is_absent(),
    };
    let evidence = format!(
        "The image's USER is {name:?}, which its /etc/passwd does not have, so the container cannot be created."
    );
    let certainty = Certainty::doomed_if(scope.injected.user.is_none());
    is_unknown.then(|| {
        Finding::new(
            certainty,
            container.location("image"),
            &container.spec.image,
            evidence,
            "set runAsUser to a number.",
        )
        .about("image user")
    })
}

fn unknown_container(
    scope: &Scope,
    reference: &ResourceRef,
    location: impl Fn() -> Location,
) -> Option<Finding> {
    let name = reference.container_name.as_str();
    budget::spend(scope.containers.len());
    let names = || {
        scope
            .containers
            .iter()
            .map(|other| other.spec.name.as_str())
    };
    (!name.is_empty() && !names().any(|known| known == name)).then(|| {
        let evidence = format!(
            "The Pod has no such container, so its resourceFieldRef cannot be filled in. It has: {}.",
            list(nearest_first(name, names()))
        );
        let certainty = Certainty::doomed_if(!scope.injected.may_add_container(name));
        Finding::new(certainty, location(), name, evidence, "name one of those as containerName.")
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn faults_and_their_working_twins() {
        expect_with(
            &super::RULE,
            Evidence::Image,
            "",
            &[
                (Deny("runAsGroup"), "podSecurityContext: {runAsGroup: 1}"),
                (Silent, "podSecurityContext: {runAsGroup: 1, runAsUser: 1}"),
                (
                    Deny("only 4 of cpu"),
                    "nodeName: lab, resources: {requests: {cpu: 5}}",
                ),
                (Silent, "nodeName: lab, resources: {requests: {cpu: 4}}"),
                (
                    Deny("whole node"),
                    "podSecurityContext: {sysctls: [{name: vm.max_map_count}]}",
                ),
                (
                    Warn("allowedUnsafe"),
                    "podSecurityContext: {sysctls: [{name: net.core.somaxconn}]}",
                ),
                (Deny("nobody"), "image: public.test/app:unknown-user"),
                (Silent, "image: public.test/app:named-user"),
                (
                    Deny("It has: app"),
                    "env: [{name: A, valueFrom: {resourceFieldRef: {containerName: ap}}}]",
                ),
                (
                    Deny("It has: app"),
                    "volumeMounts: [{name: d, mountPath: /d}], volumes: [{name: d, downwardAPI: {items: [{path: a, resourceFieldRef: {containerName: ap}}]}}]",
                ),
                (
                    Silent,
                    "volumes: [{name: d, downwardAPI: {items: [{path: a, resourceFieldRef: {containerName: ap}}]}}]",
                ),
            ],
        );
    }
}
