use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::{ContainerContext, ContainerKind};
use crate::analysis::launch::Origin;
use crate::analysis::process::Wait;
use crate::analysis::scope::Scope;

pub const RULE: Rule = Rule {
    name: "never-ends",
    outcome: "would never finish",
    advisory: false,
    manual: "\
A Job may wait for ever, or an init container never ends.

A Job with no `activeDeadlineSeconds` gets a warning if it sleeps for ever, follows a file, or polls
in a loop that counts no attempts: it never fails, so nobody is told. A plain init container that can
never end denies, because the Pod's other containers wait for it.",
    example: example!("never-ends"),
    check: Check::Container(check),
};

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let (workload, launch) = (scope.workload, &container.launch);
    let has_deadline = workload
        .controls
        .active_deadline_seconds
        .or(scope.pod.active_deadline_seconds)
        .is_some();
    let location = || {
        container.location(
            launch
                .origins
                .get(launch.script_index.unwrap_or(0))
                .unwrap_or(&Origin::Image),
        )
    };
    let is_in_job = workload.is_job() && container.kind != ContainerKind::Sidecar;
    if !is_in_job && container.kind != ContainerKind::Init {
        return;
    }
    // What a script in the image or a ConfigMap waits for is its author's business.
    let is_inline =
        launch.script_index.is_some() || container.run.processes.len() == launch.start.min(1) + 1;
    match &container.run.wait {
        Some(Wait::Endless(text)) if container.kind == ContainerKind::Init => {
            let evidence =
                "This init container never ends, and the other containers start only when it has.";
            let fix = "make it a sidecar with restartPolicy: Always, or let its command end.";
            report.add(|| {
                Finding::new(
                    if container.run.rests_on_content {
                        Certainty::Contradicted
                    } else {
                        Certainty::Doomed
                    },
                    location(),
                    text,
                    evidence,
                    fix,
                )
                .outcome("would never start")
            });
        }
        // `job-sidecar` speaks for a helper that outlives the work.
        Some(Wait::Endless(_)) if scope.pod.containers.len() > 1 => {}
        Some(Wait::Endless(text) | Wait::Unbounded(text))
            if is_in_job && !has_deadline && is_inline =>
        {
            let evidence =
                "Nothing limits how long this waits, so the Job may neither finish nor fail.";
            report.add(|| {
                Finding::new(
                    Certainty::Probable,
                    location(),
                    text,
                    evidence,
                    "set activeDeadlineSeconds on the Job, or count the attempts.",
                )
            });
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect};

    #[test]
    fn waits() {
        expect(
            &super::RULE,
            Evidence::Spec,
            &[
                (
                    Warn("activeDeadlineSeconds"),
                    "kind: CronJob, command: [sleep, infinity]",
                ),
                (
                    Warn("while nc -z db"),
                    "kind: Job, command: [sh, -c, 'while ! nc -z db; do sleep 1; done; migrate']",
                ),
                (
                    Warn("while true"),
                    "kind: Job, command: [sh, -c, 'while true; do ping && break; sleep 1; done']",
                ),
                (
                    Silent,
                    "kind: Job, command: [sh, -c, 'i=0; until ping || [ $i -ge 9 ]; do i=$((i+1)); sleep 1; done']",
                ),
                (
                    Silent,
                    "kind: Job, command: [sh, -c, 'ls | while read f; do sleep 1; done']",
                ),
                (
                    Silent,
                    "kind: Job, command: [sh, -c, 'while true; do sleep 1; done & work']",
                ),
                (
                    Silent,
                    "kind: Job, command: [sh, -c, 'while true; do ask; sleep 1; done | grep -m1 UP']",
                ),
                (
                    Silent,
                    "kind: Job, command: [timeout, '60', sh, -c, 'until ping; do sleep 1; done']",
                ),
                (
                    Deny("restartPolicy: Always"),
                    "initContainers: [{name: i, image: a, command: [sh, -c, 'echo a; tail -f /dev/null']}]",
                ),
                (
                    Silent,
                    "initContainers: [{name: i, image: a, command: [sh, -c, 'check || sleep infinity']}]",
                ),
                (
                    Silent,
                    "initContainers: [{name: i, image: a, command: [sh, -c, 'until ping; do sleep 1; done']}]",
                ),
            ],
        );
    }
}
