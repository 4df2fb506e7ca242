use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::{ContainerContext, ContainerKind};
use crate::analysis::process::Wait;
use crate::analysis::scope::Scope;

pub const RULE: Rule = Rule {
    name: "job-sidecar",
    outcome: "would never finish",
    advisory: true,
    manual: "\
A Job has a server among its ordinary containers, which holds it open when the work is done.

A container counts as a server if it has ports or a readiness probe, runs a well-known proxy or log
shipper, or loops for ever. The rule stays silent if the containers show a way of stopping each other,
such as `quitquitquit`, `kill` or `shareProcessNamespace`.",
    example: example!("job-sidecar"),
    check: Check::Pod(check),
};

fn check(scope: &Scope, report: &mut Report) {
    if !scope.workload.is_job()
        || scope.pod.containers.len() < 2
        || scope.pod.share_process_namespace
    {
        return;
    }
    let mains = || {
        scope
            .containers
            .iter()
            .filter(|container| container.kind == ContainerKind::Main)
    };
    let stops_another = |word: &String| {
        [
            "quitquitquit",
            "/quit",
            "shutdown",
            "kill",
            "scuttle",
            "linkerd-await",
        ]
        .iter()
        .any(|sign| word.contains(sign))
    };
    if mains().any(|container| container.launch.argv.iter().any(stops_another)) {
        return;
    }
    let signs: Vec<_> = mains()
        .map(|container| (container, server_sign(scope, container)))
        .collect();
    // Containers that all serve may be peers that end together, unless one is sure not to end.
    let has_worker = signs.iter().any(|(_, sign)| sign.is_none());
    for (container, sign) in signs {
        if let Some((sign, _)) = sign.filter(|(_, is_sure)| has_worker || *is_sure) {
            let evidence = format!(
                "It {sign}, so it will outlive the work, and a Job is complete only when all its containers have ended."
            );
            let fix = "move it to initContainers, with restartPolicy: Always.";
            report.add(|| {
                Finding::new(
                    Certainty::Probable,
                    container.location("name"),
                    &container.spec.name,
                    evidence,
                    fix,
                )
            });
        }
    }
}

/// Why the container looks like a server, and whether it is sure not to end.
fn server_sign(scope: &Scope, container: &ContainerContext) -> Option<(&'static str, bool)> {
    let spec = container.spec;
    let (run, programs) = (&container.run, &scope.settings.programs);
    let is_helper = || {
        container
            .presumed_program(programs)
            .or(programs.of_image(&spec.image))
            .is_some_and(|program| program.helper)
    };
    match run.wait {
        Some(Wait::Endless(_)) => Some(("never ends", true)),
        _ if container.launch.script_index.is_some()
            && (run.processes.len() != 2 || run.has_background_job) =>
        {
            None
        }
        _ if is_helper() => Some(("runs a proxy or log shipper", true)),
        _ if !spec.ports.is_empty()
            || spec.readiness_probe.is_some()
            || container.usage.named_listener().is_some() =>
        {
            Some(("serves a port or a probe", false))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect};

    #[test]
    fn helpers_that_outlive_the_work() {
        expect(
            &super::RULE,
            Evidence::Spec,
            &[
                (
                    Warn("\"sql\""),
                    "kind: CronJob, containers: [{name: sql, image: r.test/cloud-sql-proxy:2}]",
                ),
                (
                    Warn("never ends"),
                    "kind: Job, containers: [{name: logs, image: a, command: [tail, -F, /a]}]",
                ),
                (
                    Silent,
                    "kind: Job, command: [sh, -c, 'work; curl -XPOST localhost/quitquitquit'], containers: [{name: e, image: envoy}]",
                ),
                (
                    Silent,
                    "kind: Job, shareProcessNamespace: true, containers: [{name: e, image: envoy}]",
                ),
                (Silent, "kind: Job, containers: [{name: second, image: a}]"),
                (Silent, "containers: [{name: e, image: envoy}]"),
            ],
        );
    }
}
