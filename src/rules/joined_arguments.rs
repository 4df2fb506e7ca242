use super::finding::{Edit, Finding, Patch};
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::launch::{Origin, is_shell, script_operand};
use crate::analysis::pod_files::FileView;
use crate::analysis::process::Process;
use crate::analysis::program::table::Tool;
use crate::analysis::scope::Scope;
use crate::evidence::layer::EntryKind;
use crate::evidence::lookup::Lookup;
use crate::paths::{base_name, parent};

pub const RULE: Rule = Rule {
    name: "joined-arguments",
    outcome: "would crash-loop",
    advisory: false,
    manual: "\
A command line is written as a shell would take it, but no shell splits it.

Each item of `command` and `args` reaches the program as one argument. A whole command line in the
first item names a program that does not exist, which denies, in probes and hooks too. So does
a script that is given to a shell without `-c`. A flag and its value in one item, a shell operator such
as `&&` among the arguments, and a `sh -c` script that is spread over several items each get a warning.
So do `args` that begin with the program which the image's ENTRYPOINT starts already.
The program table tells which programs take a flag and its value in one item.",
    example: example!("joined-arguments"),
    check: Check::Container(check),
};

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    if scope.is_windows {
        return;
    }
    let spec = container.spec;
    // With no ENTRYPOINT, the first of the args is the program.
    let (field, items) = if container.launch.program_known
        && container.launch.origins.first() == Some(&Origin::Args(0))
    {
        ("args", &spec.args)
    } else {
        ("command", &spec.command)
    };
    if let Some(is_sure) = items
        .first()
        .filter(|first| !first.starts_with('-'))
        .and_then(|program| is_command_line(scope, container, program))
    {
        report.add(|| {
            joined_program(
                container,
                field,
                items,
                Certainty::doomed_if(is_sure),
                "the container cannot start",
            )
        });
    }
    for process in &container.run.processes {
        report.add(|| joined_in_entrypoint(scope, container, process));
    }
    for (hook, handler) in spec.handlers() {
        let command = handler.exec.as_ref().map_or(&[][..], |exec| &exec.command);
        if let Some(is_sure) = command
            .first()
            .and_then(|program| is_command_line(scope, container, program))
        {
            let (certainty, effect) = scope.broken_hook(container, hook);
            let field = format!("{}.exec.command", hook.field());
            report.add(|| {
                joined_program(
                    container,
                    &field,
                    command,
                    if is_sure {
                        certainty
                    } else {
                        Certainty::Probable
                    },
                    effect,
                )
                .outcome("would never become ready")
            });
        }
    }
    report.add(|| shell_without_script(container).or_else(|| script_without_option(container)));
    if let Some(finding) = given_to_entrypoint(container) {
        return report.add(|| finding);
    }
    match container.launch.script_index {
        Some(index) => report.add(|| spread_script(container, index)),
        // With an entrypoint that we have not seen, `-c` may be a shell's.
        None if spec.command.is_empty()
            && spec
                .args
                .first()
                .is_some_and(|first| first == "-c" || is_shell(first)) => {}
        None => check_arguments(scope, container, report),
    }
}

/// Whether a program's name is really a command line, and whether that is sure.
fn is_command_line(scope: &Scope, container: &ContainerContext, program: &str) -> Option<bool> {
    let (first, rest) = program
        .trim()
        .split_once(char::is_whitespace)
        .or((program.trim() != program).then_some((program, "")))?;
    if program.contains('\\') && !program.contains('\n') {
        return None;
    }
    match FileView::of(scope, container).find_program(program, &container.search) {
        Lookup::Absent => Some(true),
        Lookup::Present(found) if found.file.is_present() => None,
        _ => {
            // `/opt/My App/run` is a path with a space in it.
            let may_be_path =
                first.contains('/') && rest.contains('/') && !parent(first).ends_with("bin");
            Some(
                !may_be_path
                    || rest
                        .split_whitespace()
                        .any(|word| word.starts_with(['-', '/'])),
            )
        }
    }
}

/// The image's CMD, or an argument that its entrypoint script runs, is a whole command line.
fn joined_in_entrypoint(
    scope: &Scope,
    container: &ContainerContext,
    process: &Process,
) -> Option<Finding> {
    let (word, launch) = (&process.argv[0], &container.launch);
    let index = launch.argv.iter().position(|item| *item == word.text)?;
    if !process.moment.is_reached
        || (index == 0 && word.origin != Origin::Image)
        || launch.script_index == Some(index)
    {
        return None;
    }
    let is_sure = is_command_line(scope, container, word.known()?)?;
    let (field, fix) = match launch.origins[index] {
        Origin::Image => (
            "image".to_owned(),
            format!(
                "set args: {:?}, or write the image's CMD so.",
                items_of(&word.text)
            ),
        ),
        origin => (
            origin.to_string(),
            format!("give each word its own item: {:?}.", items_of(&word.text)),
        ),
    };
    let evidence = "That is one argument, spaces and all, and it is taken as the name of the program to start.";
    let certainty = if is_sure {
        process.moment.certainty()
    } else {
        Certainty::Probable
    };
    Some(Finding::new(
        certainty,
        container.location(field),
        format!("{:?}", word.text),
        evidence,
        fix,
    ))
}

/// As in `--timeout="5s"`. Text may be meant to have its quotes, but a number, a switch or a duration is not.
fn quoted_value(container: &ContainerContext, origin: Origin, item: &str) -> Option<Finding> {
    let (flag, value) = item
        .split_once('=')
        .filter(|(flag, _)| flag.starts_with("--"))?;
    let inner = ['"', '\'']
        .into_iter()
        .find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote))?;
    let is_duration = inner.starts_with(|c: char| c.is_ascii_digit())
        && inner
            .chars()
            .all(|c| c.is_ascii_digit() || "hms".contains(c));
    let evidence = "No shell runs this command, so the quotes become part of the value.";
    (is_duration || matches!(inner, "true" | "false")).then(|| {
        Finding::new(
            Certainty::Probable,
            container.location(origin),
            item,
            evidence,
            format!("write {flag}={inner}."),
        )
    })
}

fn needs_shell(text: &str) -> bool {
    let sets_variable = text
        .split_whitespace()
        .next()
        .is_some_and(|first| first.contains('=') && !first.starts_with('-'));
    sets_variable
        || text.replace("$(", "").contains([
            '"', '\'', '$', '`', '&', '|', ';', '<', '>', '*', '\\', '\n',
        ])
}

/// A command line's words, with the script of a `sh -c` kept whole.
fn items_of(line: &str) -> Vec<String> {
    let mut words: Vec<String> = line.split_whitespace().map(str::to_owned).collect();
    if let Some(index) =
        (0..words.len().min(4)).find_map(|start| Some(start + script_operand(&words[start..])?))
    {
        let script = words.split_off(index).join(" ");
        words.push(script);
    }
    words
}

/// Replaces one item of a list with its words.
fn split(
    container: &ContainerContext,
    field: &str,
    items: &[String],
    index: usize,
) -> Option<Patch> {
    let item = items.get(index).filter(|item| !needs_shell(item))?;
    let edit = Edit::Split {
        field: container.location(field).field,
        index,
        items: items_of(item),
    };
    Some(Patch::new(
        format!(
            "split {field}[{index}] of container {:?}",
            container.spec.name
        ),
        vec![edit],
    ))
}

fn joined_program(
    container: &ContainerContext,
    field: &str,
    command: &[String],
    certainty: Certainty,
    effect: &str,
) -> Finding {
    let line = &command[0];
    let fix = match needs_shell(line) {
        true => format!("run it through a shell: [sh, -c, {line:?}]."),
        false => format!("give each word its own item: {:?}.", items_of(line)),
    };
    let evidence = format!("The whole item is taken as the program's name, so {effect}.");
    let patch = split(container, field, command, 0)
        .filter(|_| certainty != Certainty::Probable && !line.contains(", "));
    Finding::new(
        certainty,
        container.location(format_args!("{field}[0]")),
        format!("{line:?}"),
        evidence,
        fix,
    )
    .patch(patch)
}

fn shell_without_script(container: &ContainerContext) -> Option<Finding> {
    let launch = &container.launch;
    let [shell, option] = launch.command() else {
        return None;
    };
    (launch.program_known && is_shell(shell) && (option == "-c" || option.starts_with("-c "))).then(
        || {
            let evidence =
                "The shell needs -c and its script as two items, so it stops with an error.";
            let fix = format!("write [{shell}, -c, {:?}].", option.get(3..).unwrap_or("…"));
            Finding::new(
                Certainty::Doomed,
                container.location(launch.origins[launch.start + 1]),
                format!("{option:?}"),
                evidence,
                fix,
            )
        },
    )
}

fn script_without_option(container: &ContainerContext) -> Option<Finding> {
    let launch = &container.launch;
    let [shell, operand, ..] = launch.command() else {
        return None;
    };
    let is_line =
        || !operand.starts_with(['-', '+']) && operand.trim().contains(char::is_whitespace);
    (launch.program_known && is_shell(shell) && is_line()).then(|| {
        // `/opt/My App/run.sh` is a path with a space in it.
        let may_be_path =
            !needs_shell(operand) && !operand.contains(" -") && operand.contains(['/', '.']);
        let evidence = "Without -c, the shell takes the whole item as the name of a file to run.";
        let location = container.location(launch.origins[launch.start + 1]);
        Finding::new(
            Certainty::doomed_if(!may_be_path),
            location,
            format!("{operand:?}"),
            evidence,
            "put -c before it.",
        )
    })
}

/// The args are a whole command line, but the image's ENTRYPOINT is the program already.
fn given_to_entrypoint(container: &ContainerContext) -> Option<Finding> {
    let (main, config) = (container.run.main()?, container.config()?);
    let start = main
        .argv
        .iter()
        .position(|word| word.origin == Origin::Args(0))?;
    let ([program, ..], [first, rest @ ..]) = main.argv.split_at(start) else {
        return None;
    };
    let name = base_name(&first.text);
    // Such a program may have a subcommand of its own name.
    let is_repeated = name == base_name(&program.text)
        && !first.text.contains('=')
        && !matches!(
            name,
            "server"
                | "agent"
                | "operator"
                | "controller"
                | "manager"
                | "worker"
                | "app"
                | "api"
                | "proxy"
                | "webhook"
        );
    // An ENTRYPOINT that starts another program has one in its CMD.
    let is_script = is_shell(name)
        && rest.first().is_some_and(|word| word.text == "-c")
        && config.cmd.first().is_some_and(|word| word.starts_with('-'));
    let is_binary = container
        .layers()?
        .entry(program.known()?)
        .is_none_or(|entry| !matches!(entry.kind, EntryKind::Text | EntryKind::Script));
    let is_given = container.spec.command.is_empty() && config.cmd.first() != Some(&first.text);
    (is_given && is_binary && (is_repeated || is_script)).then(|| {
        let evidence = format!(
            "The image's ENTRYPOINT starts {} already, which gets this as an argument.",
            program.text
        );
        let fix = if is_repeated {
            "drop this item."
        } else {
            "write command in place of args."
        };
        Finding::new(
            Certainty::Probable,
            container.location(first.origin),
            &first.text,
            evidence,
            fix,
        )
    })
}

fn spread_script(container: &ContainerContext, index: usize) -> Option<Finding> {
    let launch = &container.launch;
    let (script, next) = (&launch.argv[index], launch.argv.get(index + 1)?);
    let takes_arguments = script.contains('$') || script.trim().contains(char::is_whitespace);
    (!takes_arguments && launch.origins[index] != Origin::Image).then(|| {
        let evidence = format!(
            "The shell runs only {script:?}. What follows, from {next:?} on, never reaches it."
        );
        let fix = format!(
            "join them into one item: {:?}.",
            launch.argv[index..].join(" ")
        );
        Finding::new(
            Certainty::Probable,
            container.location(launch.origins[index]),
            format!("-c {script} {next}"),
            evidence,
            fix,
        )
    })
}

fn check_arguments(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let (spec, launch) = (container.spec, &container.launch);
    let is_suspect = |item: &String| {
        is_operator(item) || item.contains(char::is_whitespace) || item.ends_with(['"', '\''])
    };
    if !spec.command.iter().chain(&spec.args).any(is_suspect) {
        return;
    }
    // Tools such as `ssh` and `su` join their arguments again, or hand them to a shell.
    let programs = &scope.settings.programs;
    let rejoins = |word: &String| {
        is_shell(word)
            || programs.of_executable(word).is_some_and(|program| {
                matches!(program.tool, Some(Tool::Opaque | Tool::Find | Tool::Quick))
            })
    };
    if launch.argv.iter().any(rejoins) {
        return;
    }
    for (item, origin) in launch.argv.iter().zip(&launch.origins) {
        report.add(|| quoted_value(container, *origin, item));
    }
    let takes_attached_values = container
        .presumed_program(programs)
        .is_some_and(|program| program.syntax.attached_values);
    // One warning for a container is enough, but `fix` must see each.
    let mut has_warned = false;
    let mut follows_bare_flag = false;
    for (field, items, skipped) in [("command", &spec.command, 1), ("args", &spec.args, 0)] {
        for (index, item) in items.iter().enumerate().skip(skipped) {
            let location = || container.location(format_args!("{field}[{index}]"));
            let is_flag = |flag: &str| {
                flag.starts_with('-')
                    && flag
                        .trim_start_matches('-')
                        .starts_with(char::is_alphabetic)
                    && !flag.contains(['=', ':', '"', '\''])
            };
            let words: Vec<&str> = item.split_whitespace().collect();
            let has_flags_run_together = words.len() > 1
                && words
                    .iter()
                    .all(|word| word.starts_with("--") && word.contains('='))
                && !words[0].contains("=-");
            if is_operator(item) && !follows_bare_flag {
                let evidence =
                    "No shell runs this command, so the program gets that as an argument.";
                let is_stray = item == "2>&1" && index + 1 == items.len();
                report.add(|| {
                    Finding::new(
                        if is_stray {
                            Certainty::Faint
                        } else {
                            Certainty::Probable
                        },
                        location(),
                        item,
                        evidence,
                        "write the whole line as one item after [sh, -c].",
                    )
                });
            } else if words.len() > 1
                && !takes_attached_values
                && (is_flag(words[0]) || has_flags_run_together)
                && !(follows_bare_flag && is_passed_on(&items[..index]))
            {
                // getopt takes the rest of the item as the value of a one-letter flag, and a number may begin with a space.
                let is_short = words[0].len() == 2;
                let is_faint = (is_short && words[1].starts_with(|c: char| c.is_ascii_digit()))
                    || std::mem::replace(&mut has_warned, true);
                report.add(|| {
                    let evidence =
                        "That is one argument, spaces and all, so the program sees a flag that it does not know.";
                    let parts = if has_flags_run_together {
                        words.clone()
                    } else {
                        vec![words[0], item.trim()[words[0].len()..].trim_start()]
                    };
                    let fix = if words.len() == 2 || has_flags_run_together || !item.contains(" -") {
                        format!("give the flag and its value an item each: {parts:?}.")
                    } else {
                        "give each flag and each value an item of its own.".to_owned()
                    };
                    let patch =
                        split(container, field, items, index).filter(|_| words.len() == 2 || has_flags_run_together);
                    Finding::new(
                        if is_faint { Certainty::Faint } else { Certainty::Probable },
                        location(),
                        format!("{item:?}"),
                        evidence,
                        fix,
                    )
                    .patch(patch)
                });
            }
            follows_bare_flag = words.len() == 1 && is_flag(item);
        }
    }
}

fn is_operator(item: &str) -> bool {
    matches!(item, "&&" | "||" | "|" | ">" | ">>" | "2>&1")
}

/// Whether the flag before takes a string of options for another program, as `--java-opts` does.
fn is_passed_on(earlier: &[String]) -> bool {
    earlier.last().is_some_and(|flag| {
        ["opt", "arg", "flag", "param", "command", "cmd"]
            .iter()
            .any(|word| flag.contains(word))
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect, patched};

    #[test]
    fn joined_and_spread_words() {
        expect(
            &super::RULE,
            Evidence::Spec,
            &[
                (Deny("[\"sleep\", \"3600\"]"), "command: [sleep 3600]"),
                (Deny("/bin/sh -c"), "command: [/bin/sh -c, run]"),
                (Deny("through a shell"), "command: ['a && b']"),
                (
                    Deny("never becomes ready"),
                    "readinessProbe: {exec: {command: [cat /tmp/ready]}}",
                ),
                (
                    Warn("never restarted"),
                    "livenessProbe: {exec: {command: [cat /tmp/ready]}}",
                ),
                (
                    Deny("put -c"),
                    "command: [/bin/sh], args: ['echo hi && sleep 3600']",
                ),
                (Warn("put -c"), "command: [sh, /opt/My App/run.sh]"),
                (Deny("two items"), "command: [sh, -c app]"),
                (Deny("through a shell"), "command: [A=1 app]"),
                (Warn("My App"), "command: [/opt/My App/run]"),
                (Warn("-c /etc/a"), "args: [-c /etc/a]"),
                (Warn("--a=1 --b=2"), "args: [--a=1 --b=2]"),
                (Warn("&&"), "command: [a, '&&', b]"),
                (Warn("join them"), "command: [sh, -c, server, --port=1]"),
                (
                    Silent,
                    "args: [--name=a b, --name, a b, --java-opts, -Xa -Xb, '- a: 1', '-- select 1']",
                ),
                (Silent, "command: [sh, -c, 'exec a \"$@\"', --, --b c]"),
            ],
        );
    }

    #[test]
    fn the_patch_splits_the_item() {
        let object = patched(
            "args: [-v, --port 8080, x]",
            "rules: {joined-arguments: patch}",
        );
        assert_eq!(
            object["spec"]["template"]["spec"]["containers"][0]["args"].to_string(),
            r#"["-v","--port","8080","x"]"#
        );
        let object = patched(
            "kind: Pod, command: [/bin/sh -c sleep 3600]",
            "rules: {joined-arguments: patch}",
        );
        assert_eq!(
            object["spec"]["containers"][0]["command"].to_string(),
            r#"["/bin/sh","-c","sleep 3600"]"#
        );
    }
}
