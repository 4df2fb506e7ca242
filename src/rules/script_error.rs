use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::files::view::TextSource;
use crate::analysis::process::ChangeKind;
use crate::analysis::process::{ScriptFault, ScriptFaultKind};
use crate::analysis::scope::Scope;
use crate::k8s::pod::Hook;
use crate::text::shorten;

pub const RULE: Rule = Rule {
    name: "script-error",
    outcome: "would crash-loop",
    advisory: false,
    manual: "\
A script has something that its shell cannot run.

Where `sh` is dash, as on Debian and Ubuntu, arrays, `<<<`, `<(…)`, `function` and `${name/a/b}` end the script, which
denies. `set -o pipefail` warns, since only newer builds of dash know it. A script with Windows line endings, or one
that does not parse, warns too. So do a variable that nothing sets, in `${NAME:?}` or under `set -u`, an `exec` that strands a command, and an
`until` loop around a program that the image lacks.",
    example: example!("script-error"),
    check: Check::Container(check),
};

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let runs = [(None, &container.run)].into_iter().chain(
        container
            .hook_runs
            .iter()
            .map(|(hook, run)| (Some(*hook), run)),
    );
    for (hook, run) in runs {
        // A script of the image's own has most likely been run before.
        let is_telling = |fault: &&ScriptFault| {
            // `exits-at-once` speaks for an exec of a command that ends at once.
            let is_told = fault.kind == ScriptFaultKind::StrandedExec
                && hook.is_none()
                && run.seconds == Some(0.0)
                && scope.is_restarted(container);
            // A probe that has looked at a file may pass once the server has made it.
            let may_pass_later = matches!(fault.kind, ScriptFaultKind::Refusal(_))
                && hook.is_some()
                && run
                    .changes
                    .iter()
                    .any(|change| change.kind == ChangeKind::Tested);
            use ScriptFaultKind::{
                BashOnly, EmptyCommand, Refusal, RefusalOfNewVolume, UnsetVariable,
            };
            fault.moment.is_reached
                && !is_told
                && !may_pass_later
                && (matches!(
                    fault.kind,
                    BashOnly | UnsetVariable | Refusal(_) | RefusalOfNewVolume(_) | EmptyCommand
                ) || !fault.word.is_from(TextSource::Image))
        };
        report.add(|| {
            Some(finding(
                scope,
                container,
                hook,
                run.faults.iter().find(is_telling)?,
            ))
        });
    }
}

fn finding(
    scope: &Scope,
    container: &ContainerContext,
    hook: Option<Hook>,
    ScriptFault { kind, word, moment }: &ScriptFault,
) -> Finding {
    const USE_BASH: &str = "run the script with bash, or write it for plain sh.";
    let is_awaited = hook
        .is_none_or(|hook| hook == Hook::Liveness || scope.broken_hook(container, hook).0.denies());
    let (certainty, evidence, fix) = match kind {
        ScriptFaultKind::Refusal(status) | ScriptFaultKind::RefusalOfNewVolume(status) => {
            let is_sure = matches!(kind, ScriptFaultKind::Refusal(_));
            let certainty = match hook {
                _ if !is_sure => Certainty::Probable,
                _ if is_awaited => moment.certainty(),
                _ => Certainty::Flawed,
            };
            let who = hook.map_or("entrypoint", Hook::field);
            let said = if word.text.is_empty() {
                ".".to_owned()
            } else {
                format!(": {}.", shorten(&word.text, 450).trim_end_matches('.'))
            };
            let condition = if is_sure {
                "With this spec"
            } else {
                "If its volume is still empty"
            };
            let evidence = format!(
                "{condition}, the {who} exits {status}{said}{}",
                word.whereabouts()
            );
            let fix = "give the script what it asks for, or correct the script.";
            return Finding::new(
                certainty,
                container.location(word.origin),
                format!("exit {status}"),
                evidence,
                fix,
            );
        }
        ScriptFaultKind::EmptyCommand => (
            if is_awaited {
                moment.certainty()
            } else {
                Certainty::Flawed
            },
            "The word that names the program is empty, so the shell finds nothing to run.",
            "set the variable or the argument that should name it.",
        ),
        ScriptFaultKind::BashOnly if is_awaited => (
            moment.certainty(),
            "This image's sh is dash, which stops at that syntax.",
            USE_BASH,
        ),
        ScriptFaultKind::BashOnly => (
            Certainty::Flawed,
            "This image's sh is dash, which stops at that syntax.",
            USE_BASH,
        ),
        ScriptFaultKind::Pipefail => (
            Certainty::Probable,
            "This image's sh is dash, which stops at pipefail unless it is a recent build.",
            USE_BASH,
        ),
        ScriptFaultKind::CarriageReturn => (
            Certainty::Probable,
            "The script has Windows line endings, and a shell takes each carriage return for part of a word.",
            "save it with Unix line endings.",
        ),
        ScriptFaultKind::UnsetVariable => (
            Certainty::Probable,
            "The script stops without that variable, and neither the container nor its image sets it.",
            "set it in env, and check its spelling.",
        ),
        ScriptFaultKind::StrandedExec => (
            Certainty::Probable,
            "With exec, the shell becomes that program, so what follows is never run.",
            "put exec only before the last command.",
        ),
        ScriptFaultKind::HopelessWait => (
            Certainty::Probable,
            "The image does not have that program, so the until loop around it never ends.",
            "wait with a program that the image has, or in an init container.",
        ),
        ScriptFaultKind::Syntax => (
            Certainty::Probable,
            "The script does not parse.",
            "look for a quote, bracket or keyword that is not closed: sh -n FILE shows where.",
        ),
    };
    let subject = word.text.lines().next().unwrap_or_default();
    Finding::new(
        certainty,
        container.location(word.origin),
        subject,
        format!("{evidence}{}", word.whereabouts()),
        fix,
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
            Evidence::Image,
            "image: public.test/programs/app:1",
            &[
                (Deny("dash"), "command: [sh, -c, 'a=(1 2); app']"),
                (Deny("dash"), "command: [sh, -c, 'app <<< x']"),
                (
                    Deny("function f"),
                    r#"command: [sh, -c, "function f { :; }\napp"]"#,
                ),
                (
                    Warn("pipefail"),
                    "command: [sh, -c, 'set -o pipefail; app']",
                ),
                (
                    Warn("does not parse"),
                    "command: [bash, -c, 'if a; then app']",
                ),
                (
                    Silent,
                    "command: [bash, -c, 'set -o pipefail; a=(1 2); app <<< x']",
                ),
                (Warn("DB_HOST"), "command: [sh, -c, 'app ${DB_HOST:?}']"),
                (
                    Warn("DB_HOST"),
                    r#"command: [sh, -c, "app <<E\nhost=${DB_HOST:?unset}\nE"]"#,
                ),
                (
                    Silent,
                    "command: [sh, -c, 'app ${DB_HOST:?}'], env: [{name: DB_HOST, value: db}]",
                ),
                (Warn("DB_HOST"), "command: [sh, -euc, 'app $DB_HOST']"),
                (
                    Silent,
                    "command: [sh, -c, 'set -u; app ${DB_HOST:-db} $HOME; set +u; app $DB_HOST']",
                ),
                (
                    Deny("dash"),
                    r#"command: [sh, -c, 'for f in /d/*.sh; do . "$f"; done; app'], volumeMounts: [{name: d, mountPath: /d}], volumes: [{name: d, configMap: {name: d}}], given: [{configmap: d, data: {a.sh: "a=(1)"}}]"#,
                ),
                (
                    Silent,
                    r#"command: [sh, -c, 'for f in /d/*.sh; do . "$f"; done; app'], volumeMounts: [{name: d, mountPath: /d}], volumes: [{name: d, configMap: {name: d}}], given: [{configmap: d, data: {a.sh: "a=1", b.bash: "a=(1)"}}]"#,
                ),
                (
                    Warn("never run"),
                    "command: [sh, -c, 'exec app migrate && exec app']",
                ),
                (
                    Warn("never run"),
                    "command: [sh, -c, 'exec app migrate && app']",
                ),
                (
                    Warn("never run"),
                    "command: [sh, -c, 'exec app register; app']",
                ),
                (Silent, "command: [sh, -c, 'exec app && echo done']"),
                (
                    Silent,
                    "command: [bash, -c, 'exec {fd}>/tmp/a; flock $fd; exec app']",
                ),
                (Silent, "command: [bash, -c, 'exec {out}>&1 && exec app']"),
                (Silent, "command: [sh, -c, 'exec app; rm /tmp/a; exit 1']"),
                (
                    Silent,
                    r#"command: [sh, -c, "cat <<E\n\\${A:?} $B\nE\napp"]"#,
                ),
                (
                    Silent,
                    "command: [sh, -c, 'exec 2>&1; test -f /a && exec app a; exec app']",
                ),
                (
                    Warn("never ends"),
                    "command: [sh, -c, 'until pg_isready; do :; done; app']",
                ),
                (
                    Silent,
                    "command: [sh, -c, 'until app ping; do :; done; app']",
                ),
                (Silent, "command: [sh, -c, 'local A=; app ${A:?}']"),
                (Silent, "command: [sh, -c, 'if app; then app <<< x; fi']"),
            ],
        );
    }

    #[test]
    fn a_script_that_refuses_to_start_is_quoted() {
        let script = r#"need() { local name=$1; [ -n "${!name:-}" ] || [ -s /data/VERSION ] || { echo "Error: set $name" >&2; exit 3; }; }; need TOKEN; exec app"#;
        let base = format!(
            "image: public.test/programs/app:root, command: [bash, -c, {script:?}], volumeMounts: [{{name: d, mountPath: /data}}]"
        );
        let cases = [
            (
                Deny("exits 3: Error: set TOKEN"),
                "volumes: [{name: d, emptyDir: {}}]",
            ),
            (
                Warn("If its volume is still empty"),
                "volumes: [{name: d, persistentVolumeClaim: {claimName: d}}]",
            ),
            (
                Silent,
                "volumes: [{name: d, emptyDir: {}}], env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: s, key: k}}}]",
            ),
            (
                Silent,
                "volumes: [{name: d, emptyDir: {}}], initContainers: [{name: i, image: a, volumeMounts: [{name: d, mountPath: /d}]}]",
            ),
        ];
        expect_with(&super::RULE, Evidence::Image, &base, &cases);
    }
}
