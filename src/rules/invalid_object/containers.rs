//! What the API server demands of a Pod's containers and volumes together.

use std::collections::HashSet;

use super::place::{Place, Refusals};
use crate::analysis::pod::injected::Injected;
use crate::text::{list, nearest_first};

pub fn check(pod: &Place, refusals: &mut Refusals) {
    let (mains, inits) = (
        pod.at("containers").items(),
        pod.at("initContainers").items(),
    );
    if mains.is_empty() {
        refusals.add(
            &pod.at("containers"),
            "A Pod needs a container.",
            "add one here.",
        );
    }
    let all = [&inits[..], &mains].concat();
    check_unique(&all, "name", refusals);
    check_unique(&pod.at("volumes").items(), "name", refusals);
    for container in &all {
        check_unique(&container.at("ports").items(), "name", refusals);
        check_unique(&container.at("volumeMounts").items(), "mountPath", refusals);
        check_mounts(container, refusals);
        for threshold in ["livenessProbe", "startupProbe"]
            .map(|probe| container.at(probe).at("successThreshold"))
        {
            if threshold.number() > Some(1) {
                refusals.add(
                    &threshold,
                    "Only a readiness probe may need more than one success.",
                    "set it to 1.",
                );
            }
        }
    }
    for container in inits
        .iter()
        .filter(|container| container.at("restartPolicy").text() != "Always")
    {
        for hook in [
            "livenessProbe",
            "readinessProbe",
            "startupProbe",
            "lifecycle",
        ]
        .map(|field| container.at(field))
        .iter()
        .filter(|hook| hook.is_set())
        {
            refusals.add(
                hook,
                "An init container may have that only if it is a sidecar.",
                "remove it, or set restartPolicy: Always.",
            );
        }
    }
    if pod.at("hostNetwork").value() == true {
        for port in mains
            .iter()
            .flat_map(|container| container.at("ports").items())
        {
            if port
                .at("hostPort")
                .number()
                .is_some_and(|host| host != 0 && Some(host) != port.at("containerPort").number())
            {
                refusals.add(
                    &port.at("hostPort"),
                    "On the host's network, it must be the containerPort.",
                    "make them the same.",
                );
            }
        }
    }
}

fn check_unique(entries: &[Place], field: &str, refusals: &mut Refusals) {
    let mut seen = HashSet::new();
    for name in entries.iter().map(|entry| entry.at(field)) {
        if !name.text().is_empty() && !seen.insert(name.text()) {
            refusals.add(
                &name,
                &format!("An earlier entry has this {field}."),
                "change or remove one of them.",
            );
        }
    }
}

fn check_mounts(container: &Place, refusals: &mut Refusals) {
    let scope = refusals.scope;
    let claims = scope
        .workload
        .controls
        .volume_claim_templates
        .iter()
        .map(|claim| claim.metadata.name.as_str());
    let declared: HashSet<_> = scope
        .pod
        .volumes
        .iter()
        .map(|volume| volume.name.as_str())
        .chain(claims)
        .collect();
    for name in container
        .at("volumeMounts")
        .items()
        .iter()
        .map(|mount| mount.at("name"))
    {
        if name.is_set() && !declared.contains(name.text()) {
            // A Pod is validated after injectors have added their volumes. A template is validated as it stands.
            let may_be_added = scope.workload.is_pod()
                && Injected::to(
                    scope.workload,
                    &scope.settings.injectors,
                    scope.cluster,
                    &[],
                )
                .is_asked_for;
            let evidence = format!(
                "The Pod declares no such volume. Its volumes: {}.",
                list(nearest_first(name.text(), declared.iter().copied()))
            );
            refusals.add_if(
                !may_be_added,
                &name,
                name.text(),
                &evidence,
                "correct the name, or add the volume.",
            );
        }
    }
}
