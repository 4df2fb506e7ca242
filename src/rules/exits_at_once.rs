use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::executables::{Executable, Start};
use crate::analysis::launch::Origin;
use crate::analysis::pod_files::FileView;
use crate::analysis::process::ScriptFaultKind;
use crate::analysis::program::usage::Backgrounding;
use crate::analysis::shell::tools::reads_only_stdin;
use crate::paths::base_name;

pub const RULE: Rule = Rule {
    name: "exits-at-once",
    outcome: "would crash-loop",
    advisory: false,
    manual: "\
A container that is restarted whenever it ends runs a command that ends at once.

That is `echo`, `cp` and their like, a short `sleep`, a shell or interpreter with nothing to run and
no `stdin`, a script made only of such commands, or a script that puts its server in the background
and does not wait. It also finds an `exec` that strands the rest of a script, and a program that the
program table knows to fork into the background. Any other program gets a warning for `--daemonize` or such a key, or for a
command that drops the image's own `--foreground` or `-f`. Jobs, plain init containers and Pods that are not restarted are left alone.",
    example: example!("exits-at-once"),
    check: Check::Start(check),
};

/// A container that lasts longer than this does useful work between restarts.
const BRIEF_SECONDS: f64 = 10.0;
const KEEP_RUNNING: &str =
    "run a command that keeps running, or move this one to a Job or an init container.";
const RESTARTS: &str = "The kubelet restarts it each time, with a growing delay.";

fn check(
    &Start {
        files,
        ref executables,
    }: &Start,
    report: &mut Report,
) {
    let FileView {
        scope, container, ..
    } = files;
    let (launch, run) = (&container.launch, &container.run);
    if !scope.is_restarted(container) || !launch.program_known {
        return;
    } else if let Some(Backgrounding {
        subject,
        fix,
        certainty,
    }) = &container.usage.backgrounding
    {
        let evidence = format!(
            "The program becomes a daemon: it forks, and the container ends with its first process.{} {RESTARTS}",
            subject.whereabouts()
        );
        return report.add(|| {
            Finding::new(
                *certainty,
                container.location(subject.origin),
                &subject.text,
                evidence,
                fix,
            )
        });
    }
    let Some(last) = run
        .processes
        .last()
        .filter(|_| run.seconds.is_some_and(|seconds| seconds <= BRIEF_SECONDS))
    else {
        return;
    };
    // Other rules tell why such a command ends.
    let fails_to_start = |found: &Executable| {
        found.hook.is_none() && found.file.is_absent() && found.certainty.denies()
    };
    if run
        .faults
        .iter()
        .any(|fault| fault.kind != ScriptFaultKind::StrandedExec)
        || executables.iter().any(fails_to_start)
        || run
            .processes
            .iter()
            .any(|process| process.name().contains(char::is_whitespace))
    {
        return;
    }
    let is_script = run
        .processes
        .iter()
        .any(|process| process.is_followed && process.program.is_none());
    let program = base_name(last.name());
    let (evidence, fix) = match is_script {
        true if run.has_background_job => (
            "The script ends as soon as it has started its background command, and the container ends with it."
                .to_owned(),
            "drop the last &, or end the script with wait.",
        ),
        true if last.is_exec => (
            format!("With exec, the shell becomes {program}, which ends at once. Nothing after that is run."),
            "put exec only before the command that keeps running.",
        ),
        true => ("Every command of the script ends at once.".to_owned(), KEEP_RUNNING),
        false if reads_only_stdin(last) => (
            format!("With nothing to run and no stdin, {program} ends at once."),
            "give it a command that keeps running, or set stdin: true and tty: true.",
        ),
        false => (format!("{program} ends at once."), KEEP_RUNNING),
    };
    let field = match launch.origins[0] {
        Origin::Image => "image",
        Origin::Args(_) => "args",
        _ => "command",
    };
    let certainty = if run.rests_on_content {
        Certainty::Contradicted
    } else {
        Certainty::Doomed
    };
    report.add(|| {
        Finding::new(
            certainty,
            container.location(field),
            launch.argv.join(" "),
            format!("{evidence} {RESTARTS}"),
            fix,
        )
    });
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect};

    #[test]
    fn commands_that_end() {
        expect(
            &super::RULE,
            Evidence::Spec,
            &[
                (Deny("true ends"), "command: [/bin/true]"),
                (Deny("no stdin"), "kind: Pod, command: [bash]"),
                (Deny("sleep"), "command: [sleep, '1']"),
                (
                    Deny("Every command"),
                    "command: [sh, -c, 'mkdir -p /tmp/a && echo $(date) > /tmp/a/b']",
                ),
                (Deny("wait"), "command: [sh, -c, '/app/server &']"),
                (
                    Deny("\"side\""),
                    "initContainers: [{name: side, image: a, restartPolicy: Always, command: [ls]}]",
                ),
                (Silent, "command: [sh, -c, '/app/server & wait']"),
                (Silent, "command: [sh, -c, 'while true; do echo a; done']"),
                (Silent, "command: [sh, -c, 'echo $(server)']"),
                (Silent, "command: [sh, -c, 'echo $SCRIPT | python3']"),
                (Silent, "command: [sh, -c, \"bash <<E\\nserver\\nE\"]"),
                (Deny("python ends"), "command: [python, --version]"),
                (Silent, "command: [cat], tty: true"),
                (Silent, "command: [cat, -], stdin: true"),
                (Silent, "command: [cat, /dev/kmsg]"),
                (Silent, "command: [sh, -c, 'cat <> /logs/pipe']"),
                (Silent, "command: [sleep, infinity]"),
                (Silent, "command: [/app/echo]"),
                (Silent, "args: [echo, hello]"),
                (
                    Silent,
                    "kind: Pod, restartPolicy: OnFailure, command: [echo]",
                ),
            ],
        );
    }
}
