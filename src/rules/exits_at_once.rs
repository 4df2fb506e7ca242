use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::{ContainerContext, ContainerKind};
use crate::analysis::files::view::{FileView, Provider};
use crate::analysis::launch::{Origin, is_shell, past_wrappers};
use crate::analysis::path_use::is_interpreter;
use crate::analysis::scope::Scope;
use crate::analysis::shell::script::Script;
use crate::paths::{base_name, parent};

pub const RULE: Rule = Rule {
    name: "exits-at-once",
    outcome: "would crash-loop",
    advisory: false,
    manual: "\
A container that is restarted whenever it ends runs a command that ends at once.

That is `echo`, `cp` and their like, a short `sleep`, a shell or interpreter with nothing to run and
no `stdin`, a script made only of such commands, or a script that puts its server in the background
and does not wait. Jobs, plain init containers and Pods that are not restarted are left alone.",
    example: example!("exits-at-once"),
    check: Check::Container(check),
};

/// A container that lasts longer than this does useful work between restarts.
const BRIEF_SECONDS: f64 = 10.0;

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let launch = &container.launch;
    let is_restarted = match container.kind {
        ContainerKind::Main => !scope.workload.runs_to_completion() && container.spec.restart_policy.is_empty(),
        ContainerKind::Sidecar => !scope.workload.runs_to_completion(),
        ContainerKind::Init => false,
    };
    if !is_restarted || !launch.program_known || launch.command().is_empty() {
        return;
    }
    let site = Site { scope, container };
    let script = launch.script.as_ref().filter(|_| launch.is_only_script());
    let seconds = script.map_or_else(|| site.seconds(launch.command()), |script| site.script_seconds(script));
    if !seconds.is_some_and(|seconds| seconds <= BRIEF_SECONDS) {
        return;
    }
    let program = base_name(&launch.command()[0]);
    let (evidence, fix) = match script {
        Some(script) if script.steps.iter().any(|step| step.joint == "&") => (
            "The script ends as soon as it has started its background command, and the container ends with it."
                .to_owned(),
            "drop the last &, or end the script with wait.",
        ),
        Some(_) => ("Every command of the script ends at once.".to_owned(), KEEP_RUNNING),
        None if reads_only_stdin(launch.command()) => (
            format!("With nothing to run and no stdin, {program} ends at once."),
            "give it a command that keeps running, or set stdin: true and tty: true.",
        ),
        None => (format!("{program} ends at once."), KEEP_RUNNING),
    };
    let field = if launch.origins[0] == Origin::Image {
        "image"
    } else if container.spec.command.is_empty() {
        "args"
    } else {
        "command"
    };
    let evidence = format!("{evidence} The kubelet restarts it each time, with a growing delay.");
    report.add(|| Finding::new(Certainty::Doomed, container.location(field), launch.argv.join(" "), evidence, fix));
}

const KEEP_RUNNING: &str = "run a command that keeps running, or move this one to a Job or an init container.";

fn reads_only_stdin(words: &[String]) -> bool {
    let is_idle_option =
        |word: &String| word == "-" || (is_shell(&words[0]) && matches!(word.as_str(), "-l" | "--login" | "-e" | "-x"));
    (is_interpreter(&words[0]) || base_name(&words[0]) == "cat") && words[1..].iter().all(is_idle_option)
}

struct Site<'a> {
    scope: &'a Scope<'a>,
    container: &'a ContainerContext<'a>,
}

impl Site<'_> {
    /// How long a command runs, if it is sure to end.
    fn seconds(&self, words: &[String]) -> Option<f64> {
        let Some((program, arguments)) = words.split_first() else { return Some(0.0) };
        if matches!(arguments, [only] if only == "--version" || only == "--help") {
            return Some(0.0);
        } else if program.contains('/') && !matches!(parent(program), "/bin" | "/usr/bin" | "/sbin" | "/usr/sbin") {
            return None;
        }
        let spec = self.container.spec;
        let is_plain_file = |path: &String| {
            let located = FileView::of(self.scope, self.container).locate(path);
            let may_be_pipe = matches!(located.provider, Provider::Given | Provider::Mount { listing: None, .. });
            path.starts_with('/') && !path.contains('$') && !may_be_pipe
        };
        match base_name(program) {
            _ if reads_only_stdin(words) => (!spec.stdin && !spec.tty).then_some(0.0),
            "sleep" => arguments.iter().map(|time| time.trim_end_matches('s').parse::<f64>().ok()).sum(),
            "cat" | "cp" => arguments
                .iter()
                .rev()
                .skip(usize::from(base_name(program) == "cp"))
                .all(|word| word.starts_with('-') || is_plain_file(word))
                .then_some(0.0),
            "env" if arguments.is_empty() => Some(0.0),
            "echo" | "printf" | "true" | "false" | ":" | "exit" | "test" | "[" | "ls" | "pwd" | "date" | "hostname"
            | "id" | "whoami" | "uname" | "printenv" | "mkdir" | "touch" | "mv" | "rm" | "ln" | "chmod" | "chown"
            | "sysctl" | "cd" | "set" | "export" => Some(0.0),
            _ => None,
        }
    }

    fn script_seconds(&self, script: &Script) -> Option<f64> {
        let may_block = |target: &String| {
            !matches!(target.as_str(), "/dev/null" | "/dev/stdout" | "/dev/stderr") && target.starts_with("/dev/")
        };
        let is_quick = |command: &String| {
            self.seconds(&command.split_whitespace().map(str::to_owned).collect::<Vec<_>>()) == Some(0.0)
                && !command.contains(['|', ';', '&', '$'])
        };
        let foreground = script.steps.iter().filter(|step| step.joint != "&");
        let seconds = foreground.map(|step| {
            let runs_its_input = step.is_fed
                && step.words.get(past_wrappers(&step.words)).is_some_and(|program| is_interpreter(program));
            let is_plain = !step.nested
                && !runs_its_input
                && !step.reads_file
                && !step.writes.iter().any(may_block)
                && step.substitutions.iter().all(is_quick);
            self.seconds(&step.words[past_wrappers(&step.words)..]).filter(|_| is_plain)
        });
        seconds.sum::<Option<f64>>().filter(|_| script.loops.is_empty())
    }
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
                (Deny("Every command"), "command: [sh, -c, 'mkdir -p /tmp/a && echo $(date) > /tmp/a/b']"),
                (Deny("wait"), "command: [sh, -c, '/app/server &']"),
                (Deny("\"side\""), "initContainers: [{name: side, image: a, restartPolicy: Always, command: [ls]}]"),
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
                (Silent, "kind: Pod, restartPolicy: OnFailure, command: [echo]"),
            ],
        );
    }
}
