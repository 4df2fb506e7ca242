//! Scripts made from the whole grammar, run in real shells: whatever we call doomed must fail.
//!
//! `SCRIPTS=100000 SEED=2 cargo test --release --lib shells` runs more of them.

use std::process::{Command, Stdio};

use fastrand::Rng;
use serde_json::json;

use super::{Evidence, decisions};
use crate::policy::action::Action;

/// A `%` stands for a list of commands, a `@` for a word, and a `^` for a command.
const COMMANDS: &[&str] = &[
    "true",
    "false",
    ":",
    "absent",
    "absent",
    "absent @",
    "/no/absent",
    "exec absent",
    "exec /no/absent",
    "cat /dev/null",
    "sleep 0",
    "exec sleep 0",
    "sleep x",
    "exit",
    "exit 0",
    "exit 1",
    "exit $?",
    "exit @",
    "return",
    "return 1",
    "break",
    "continue",
    "break 2",
    "set -e",
    "set -e",
    "set +e",
    "set -eu",
    "set +o errexit",
    "set -o errexit",
    "set -o pipefail",
    "set -- @ @",
    "set @",
    "set -f",
    "shift",
    "A=@",
    "B=@",
    "A=true",
    "A=false",
    "A=absent",
    "A=",
    "A=exit",
    "A=@ ^",
    "A+=x",
    "export A=@",
    "readonly A=@",
    "local A=@",
    "declare A=@",
    "unset A",
    "unset -f f",
    "read A",
    "IFS=a",
    "PATH=/no",
    "$A",
    "$A @",
    "\"$A\"",
    "\"$@\"",
    "$1",
    "exec \"$@\"",
    "exec $A",
    "exec",
    "exec -a x sleep 0",
    "eval @",
    "eval 'absent() { :; }'",
    "echo @",
    "echo @ >/dev/null",
    "printf @",
    "cd /no",
    "cd /",
    "f",
    "f",
    "f @",
    "command absent",
    "command -v absent",
    "type absent",
    "alias absent=true",
    "trap 'exit 0' EXIT",
    "trap : TERM",
    "wait",
    "[ @ ]",
    "[ -n @ ]",
    "[ -z @ ]",
    "[ @ = @ ]",
    "[ @ != @ ]",
    "[ @ == @ ]",
    "[ @ -eq @ ]",
    "[ ! @ ]",
    "[ @ = @ -o @ = @ ]",
    "test -f /no/absent",
    "test -d /bin",
    "[[ @ == @ ]]",
    "[[ -n @ && -z @ ]]",
    "[[ @ ]]",
    "((1))",
    "((A=0))",
    "A=(x y)",
    "cat <<< x",
    "cat </no/absent",
    "true >/no/absent",
    "absent 2>/dev/null",
    "absent &>/dev/null",
    "exit 0 >/no/absent",
    "source /no/absent",
    ". /no/absent",
    "sh -c absent",
    "sh -c 'absent; true'",
    "bash -ec 'false; absent'",
    "env absent",
    "time true",
    "let A=0",
    "A=(@ @)",
    "A+=(@)",
    "\"${A[@]}\"",
    "exec \"${A[@]}\"",
    "local A",
    "local -r A=@",
    "declare -g A=@",
    "declare -i A=@",
    "export \"$B\"=@",
    "eval \"A=@\"",
    "eval 'f; exit 0'",
    "eval exec @",
    "A=$(command -v @)",
    "command -v @",
    "read -r A <<< @",
    "read -ra A <<< @",
    "printf '%s\\n' @",
    "echo -n @",
    "echo @ >&2",
    "shopt -s nocasematch",
    "shopt -s nullglob",
    "set -a",
    "exec {A}>/dev/null",
    "kill -0 $$",
    "trap : EXIT",
    "[[ @ =~ ^(a|B)$ ]]",
    "[ -x /bin/cat ]",
    "[ -h /no ]",
    "unset -v A",
    "B=@ f",
    "\"\"",
];
const COMPOUNDS: &[&str] = &[
    "^ && ^",
    "^ && ^",
    "^ || ^",
    "^ || ^",
    "^ && ^ || ^",
    "^ || ^ && ^",
    "^ || exit 1",
    "^ || { echo no; exit 1; }",
    "! { %; }",
    "! ^",
    "^ | ^",
    "^ |& cat",
    "{ %; }",
    "( % )",
    "{ ^ & }",
    "{ %; } >/dev/null",
    "{ %; } </no/absent",
    "if %; then %; fi",
    "if %; then %; else %; fi",
    "if ^; then %; elif ^; then %; fi",
    "for A in @ @; do %; done",
    "for A; do %; done",
    "while %; do %; break; done",
    "until ^; do %; break; done",
    "case @ in @) %;; *) %;; esac",
    "case @ in a|@) %;; esac",
    "f() { %; }",
    "f() ( % )",
    "absent() { %; }",
    "function f { %; }",
    "A=$( % )",
    "echo \"$( % )\"",
    ": ${C:-$( ^ )}",
    "cat <( ^ )",
    "echo @ | while read -r A; do %; done",
    "if echo @ | read A; then %; fi",
    "while [ $# -gt 0 ]; do shift; %; done",
    "for A in /no/*; do %; done",
    "for A in \"${!B@}\"; do %; done",
    "for ((A=0; A<1; A++)); do %; done",
    "g() { local B=@; %; }; g",
    "g() { echo @; %; }; A=$(g)",
    "case @ in ?|[0-9]x|-'?') %;; esac",
];
const WORDS: &[&str] = &[
    "a",
    "b",
    "''",
    "0",
    "1",
    "-e",
    "true",
    "absent",
    "$A",
    "\"$A\"",
    "$B",
    "\"$B\"",
    "\"$C\"",
    "$1",
    "\"$1\"",
    "\"$@\"",
    "$*",
    "$#",
    "$?",
    "${A:-a}",
    "\"${C:-b}\"",
    "${C:=a}",
    "${A:+b}",
    "${A#a}",
    "\"${A%e}\"",
    "${A##*a}",
    "${#A}",
    "${C?}",
    "${A/a/b}",
    "$((1+1))",
    "$(echo a)",
    "`false`",
    "'a b'",
    "a*",
    "\"a*\"",
    "\\a",
    "{a,b}",
    "~",
    "\"${1:0:1}\"",
    "\"${A:1}\"",
    "\"${@:2}\"",
    "\"${!A:-}\"",
    "\"${!B}\"",
    "\"${A[0]}\"",
    "\"${A[1]:-a}\"",
    "${#A[@]}",
    "\"${A[*]}\"",
    "\"${B^^}\"",
    "\"${A//a/}\"",
    "\"${FUNCNAME[0]}\"",
    "${#FUNCNAME[@]}",
    "\"${C:-\"$B\"}\"",
    "\"$(f)\"",
    "B",
];

/// Kinds of script that work, and that are too rare to come up in a short run.
const RARE: [&str; 9] = [
    "set -e\necho \"$( case 1 in a) : ${A/a/b};; esac )\"",
    "f() { :; }\nexit\nfunction f { :; }",
    "readonly A=a\nfor A; do exec absent; done\ntrue",
    "exec absent && true &>/dev/null\ntrue",
    "exec absent || { :; } &>/dev/null\ntrue",
    "set -e\n{ ! { exec absent; } || : &>/dev/null || exit 1; } >/dev/null\ntrue",
    "case a in a|${A/a/b}) :;; esac",
    "case $$ in [0-9]*|${A/a/b}) :;; esac",
    "case $$ in [0-9]*) :;; ${A/a/b}) :;; esac",
];

fn script(random: &mut Rng) -> String {
    let lines: Vec<_> = (0..random.usize(1..5))
        .map(|_| command(0, random))
        .collect();
    let (first, last) = (
        ["", "set -e\n"][random.usize(..2)],
        ["absent", "exec absent", "true"][random.usize(..3)],
    );
    format!("{first}{}\n{last}", lines.join("\n"))
}

fn fill(template: &str, depth: usize, random: &mut Rng) -> String {
    let mut previous = ' ';
    let mut part = |c: char| {
        let text = match c {
            '@' if !"$[B".contains(previous) => random.choice(WORDS).unwrap().to_string(),
            '^' if !template.contains("=~") => command(depth + 1, random),
            '%' if previous != '\'' => (0..random.usize(1..3))
                .map(|_| command(depth + 1, random))
                .collect::<Vec<_>>()
                .join("; "),
            _ => c.to_string(),
        };
        previous = c;
        text
    };
    template.chars().map(&mut part).collect()
}

fn command(depth: usize, random: &mut Rng) -> String {
    let templates = if random.usize(..=depth + 1) == 0 && depth < 3 {
        COMPOUNDS
    } else {
        COMMANDS
    };
    fill(random.choice(templates).unwrap(), depth, random)
}

#[test]
fn what_we_call_doomed_fails_in_dash_bash_and_busybox() {
    let setting =
        |name, default| std::env::var(name).map_or(default, |value: String| value.parse().unwrap());
    let (mut random, mut doomed, mut wrong) = (Rng::with_seed(setting("SEED", 1)), 0, Vec::new());
    let directory = tempfile::tempdir().unwrap();
    // The shells find only what the images hold, and not this machine's other programs.
    let programs = tempfile::tempdir().unwrap();
    for (name, target) in "cat sleep env bash dash"
        .split(' ')
        .map(|name| (name, name))
        .chain([("sh", "dash")])
    {
        std::os::unix::fs::symlink(format!("/usr/bin/{target}"), programs.path().join(name))
            .unwrap();
    }
    for script in (0..setting("SCRIPTS", 2000))
        .map(|_| script(&mut random))
        .chain(RARE.map(str::to_owned))
    {
        for (shell, name, image) in [
            ("dash", "sh", "programs/cat/sleep/env:root"),
            ("bash", "bash", "programs/cat/sleep/env:root"),
            ("/bin/busybox sh", "sh", "shell:1"),
        ] {
            // The kubelet turns each `$$` into `$`.
            let case = json!({"kind": "Job", "image": format!("public.test/{image}"), "command": [name, "-c", script.replace('$', "$$"), "name", "a"], "env": [{"name": "B", "value": "b"}]});
            let found = decisions(&format!("{case}\n"), Evidence::Image, "");
            // This machine's dash and bash stand in for the image's, but the BusyBox image has no other shell.
            let is_about_tools = name == "sh"
                && image == "shell:1"
                && (script.contains("bash") || script.contains("env "));
            let Some(denial) = found
                .iter()
                .find(|decision| decision.enforced == Action::Deny && !is_about_tools)
            else {
                continue;
            };
            doomed += 1;
            let mut real = Command::new("/usr/bin/timeout");
            real.args(["--signal=KILL", "1"])
                .args(shell.split(' '))
                .args(["-c", &script, "name", "a"])
                .env_clear()
                .envs([("B", "b"), ("PATH", programs.path().to_str().unwrap())]);
            if real
                .current_dir(&directory)
                .stdin(Stdio::null())
                .output()
                .unwrap()
                .status
                .success()
            {
                wrong.push(format!(
                    "{shell}: {script:?}: {}",
                    denial.found.finding.message()
                ));
            }
        }
    }
    println!("{doomed} runs were called doomed");
    assert!(
        doomed > setting("SCRIPTS", 2000) / 2,
        "only {doomed} were called doomed"
    );
    wrong.sort_by_key(String::len);
    assert!(
        wrong.is_empty(),
        "{} ran, such as:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(30)].join("\n")
    );
}
