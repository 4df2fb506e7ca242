//! Commands that never end, or that end only if something else happens.

use super::launch::{Launch, past_wrappers};
use super::shell::script::{Loop, Script, Step};
use crate::paths::base_name;

#[derive(Debug, PartialEq)]
pub enum Wait {
    /// Nothing ends it.
    Endless(String),
    /// It waits for something, with no limit on how long.
    Unbounded(String),
}

pub fn wait(launch: &Launch) -> Option<Wait> {
    match &launch.script {
        _ if launch.command().first().is_some_and(|program| base_name(program) == "timeout") => None,
        Some(script) => in_script(script),
        None => in_command(launch.command()),
    }
}

fn in_command(words: &[String]) -> Option<Wait> {
    let (program, arguments) = words[past_wrappers(words)..].split_first()?;
    let has = |test: fn(&str) -> bool| arguments.iter().any(|word| test(word));
    let is_endless = match base_name(program) {
        "sleep" => has(|time| {
            matches!(time, "infinity" | "inf") || time.parse::<u64>().is_ok_and(|seconds| seconds >= 365 * 86400)
        }),
        "tail" => has(|word| matches!(word, "-f" | "-F" | "--follow")) && !has(|word| word.starts_with("--pid")),
        "kubectl" if has(|word| word.starts_with("--timeout=-")) => return Some(Wait::Unbounded(words.join(" "))),
        _ => false,
    };
    is_endless.then(|| Wait::Endless(words.join(" ")))
}

fn in_script(script: &Script) -> Option<Wait> {
    // A trap, or a kill from a background job, can end any of these.
    if script.steps.iter().any(|step| matches!(step.program(), "trap" | "kill" | "pkill" | "killall")) {
        return None;
    }
    let in_foreground = script.steps.iter().filter(|step| !step.nested && !matches!(step.joint, "&" | "|"));
    let commands = in_foreground.filter_map(|step| match in_command(&step.words)? {
        Wait::Endless(_) if !step.decisive && !step.joint.is_empty() && step.joint != ";" => None,
        Wait::Endless(text) if is_avoidable(script, step) => Some(Wait::Unbounded(text)),
        wait => Some(wait),
    });
    commands.chain(script.loops.iter().filter_map(|found| in_loop(script, found))).next()
}

/// Whether the script may end, or pass the step by, before it gets there.
fn is_avoidable(script: &Script, step: &Step) -> bool {
    let mut earlier = script.steps.iter().take_while(|other| !std::ptr::eq(*other, step));
    earlier.any(|other| other.leaves_script() || other.joint == "||" || (other.joint == "&&" && other.is_test()))
}

fn in_loop(script: &Script, found: &Loop) -> Option<Wait> {
    let (condition, body) = (script.steps.get(found.condition.clone())?, script.steps.get(found.body.clone())?);
    let first = condition.first()?;
    let counts = |step: &Step| {
        step.words.iter().any(|word| matches!(word.as_str(), "-lt" | "-le" | "-gt" | "-ge" | "let" | "expr" | "shift"))
    };
    let compares_counter =
        |step: &Step| step.is_test() && step.substitutions.is_empty() && step.words.iter().any(|word| word == "-eq");
    let is_bounded = condition.iter().chain(body).any(counts)
        || body.iter().any(compares_counter)
        || condition.iter().any(|step| step.program() == "read");
    // A loop in a pipe ends with its reader.
    if is_bounded || body.last().is_some_and(|step| matches!(step.joint, "&" | "|")) {
        return None;
    }
    let text = format!("{} {}; do …", if found.until { "until" } else { "while" }, first.words.join(" "));
    let is_constant = condition.len() == 1
        && if found.until { first.program() == "false" } else { matches!(first.program(), "true" | ":") };
    let can_leave = body.iter().any(|step| step.leaves_script() || step.program() == "break");
    // Under `set -e` any failing command leaves the loop.
    let can_leave = can_leave
        || (script.may_stop_on_error && body.iter().any(|step| !matches!(step.program(), "sleep" | "echo" | "date")));
    if is_constant && !can_leave && !found.nested && !is_avoidable(script, first) {
        Some(Wait::Endless(text))
    } else {
        condition.iter().chain(body).any(|step| step.program() == "sleep").then_some(Wait::Unbounded(text))
    }
}
