//! Follows a container's command through wrappers and scripts, as far as it can be known.
//!
//! This is an interpreter that runs nothing. A value or a status may be unknown, and an unknown condition takes both
//! branches. After anything that it does not understand, no later step counts as sure to be reached.
//! `src/testing/shells.rs` holds it to what real shells do.

mod builtins;
mod conditions;
mod control;
mod loops;
mod simple;
mod starting;
pub mod state;
pub mod syntax;
pub mod tools;
mod words;

use state::{Context, Interpreter, State, World};

use crate::analysis::launch::{Launch, Origin};
use crate::analysis::process::{Change, ChangeKind, Run, Starter, Word};
use crate::k8s::pod::Hook;

/// The run of a container's command, and those of its probes and hooks.
pub fn follow_container(world: &World, launch: &Launch) -> (Run, Vec<(Hook, Run)>) {
    let unseen = (!launch.program_known).then(|| Word::new("", Origin::Image));
    let argv = unseen
        .into_iter()
        .chain(launch.argv.iter().zip(&launch.origins).map(|(text, origin)| Word::new(text, *origin)));
    let run = follow(world.clone(), argv.collect(), &[]);
    let mut commands: Vec<_> = world
        .files
        .spec
        .handlers()
        .filter_map(|(hook, handler)| Some((hook, &handler.exec.as_ref()?.command)))
        .collect();
    // No probe starts before the postStart hook has ended.
    commands.sort_by_key(|(hook, _)| *hook != Hook::PostStart);
    let mut hook_runs = Vec::<(Hook, Run)>::new();
    for (hook, command) in commands {
        let argv = command.iter().enumerate().map(|(index, text)| Word::new(text, Origin::Hook(hook, index))).collect();
        let post_start = hook_runs.iter().filter(|(hook, _)| *hook == Hook::PostStart).map(|(_, run)| run);
        hook_runs.push((hook, follow(world.clone(), argv, &[&run].into_iter().chain(post_start).collect::<Vec<_>>())));
    }
    (run, hook_runs)
}

/// `earlier`: what else has run in the container by then, as its command has before a probe.
fn follow(world: World, argv: Vec<Word>, earlier: &[&Run]) -> Run {
    let mut interpreter = Interpreter::new(world);
    for run in earlier {
        let changes = run.changes.iter().filter(|change| change.kind != ChangeKind::Tested);
        interpreter.run.changes.extend(changes.map(|change| Change { path: change.path.clone(), kind: change.kind }));
        interpreter.run.may_have_installed |= run.may_have_installed;
    }
    if let Some(first) = argv.first() {
        let state = State::at_start(&interpreter.world, first.clone());
        interpreter.start(argv, &state, Context::OUTERMOST, Starter::Runtime);
    }
    interpreter.finish()
}
