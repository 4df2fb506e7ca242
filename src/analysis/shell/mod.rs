//! Follows a container's command through wrappers and scripts, as far as it can be known.
//!
//! This is an interpreter that runs nothing. A value or a status may be unknown, and an unknown condition takes both
//! branches. What it does not understand makes unknown whatever it could have changed.
//! `src/testing/shells.rs` holds it to what real shells do.

mod builtins;
mod conditions;
mod control;
mod declarations;
mod function_body;
mod functions;
mod idioms;
mod interpreter;
mod loops;
mod options;
mod parameters;
mod pathnames;
mod patterns;
mod pipes;
mod redirections;
mod simple;
mod starting;
pub mod state;
mod streams;
pub mod syntax;
pub mod tools;
mod words;

use interpreter::Interpreter;
use state::{Context, State, World};

use crate::analysis::launch::{Launch, Origin};
use crate::analysis::process::{
    Change, ChangeKind, Run, ScriptFault, ScriptFaultKind, Starter, Word,
};
use crate::k8s::pod::Hook;

/// The run of a container's command, and those of its probes and hooks.
pub fn follow_container(world: &World, launch: &Launch) -> (Run, Vec<(Hook, Run)>) {
    let unseen = (!launch.program_known).then(|| Word::new("", Origin::Image));
    let argv = unseen.into_iter().chain(
        launch
            .argv
            .iter()
            .zip(&launch.origins)
            .map(|(text, origin)| Word::new(text, *origin)),
    );
    let argv: Vec<_> = argv.collect();
    let (mut run, has_doubtful_refusal) = follow(world.clone(), argv.clone(), &[]);
    if has_doubtful_refusal && run.faults.is_empty() {
        let (on_new_volumes, _) = follow(
            World {
                has_empty_claims: true,
                ..world.clone()
            },
            argv,
            &[],
        );
        run.faults.extend(
            on_new_volumes
                .faults
                .into_iter()
                .find_map(|fault| match fault.kind {
                    ScriptFaultKind::Refusal(status) => Some(ScriptFault {
                        kind: ScriptFaultKind::RefusalOfNewVolume(status),
                        ..fault
                    }),
                    _ => None,
                }),
        );
    }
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
        let argv = command
            .iter()
            .enumerate()
            .map(|(index, text)| Word::new(text, Origin::Hook(hook, index)))
            .collect();
        let post_start = hook_runs
            .iter()
            .filter(|(hook, _)| *hook == Hook::PostStart)
            .map(|(_, run)| run);
        hook_runs.push((
            hook,
            follow(
                world.clone(),
                argv,
                &[&run].into_iter().chain(post_start).collect::<Vec<_>>(),
            )
            .0,
        ));
    }
    (run, hook_runs)
}

/// `earlier`: what else has run in the container by then, as its command has before a probe.
/// Also returns whether a script may refuse to start, depending on files that are unknown.
fn follow(world: World, argv: Vec<Word>, earlier: &[&Run]) -> (Run, bool) {
    let mut interpreter = Interpreter::new(world);
    for run in earlier {
        let changes = run
            .changes
            .iter()
            .filter(|change| change.kind != ChangeKind::Tested);
        interpreter.run.changes.extend(changes.map(|change| Change {
            path: change.path.clone(),
            kind: change.kind,
        }));
        interpreter.run.may_have_installed |= run.has_run_installer;
        interpreter.is_after_unknown |= run.may_have_installed;
    }
    if let Some(first) = argv.first() {
        let state = State::at_start(&interpreter.world, first.clone());
        interpreter.start(argv, &state, Context::OUTERMOST, Starter::Runtime);
    }
    let has_doubtful_refusal = interpreter.may_refuse && interpreter.has_looked_in_claim;
    (interpreter.finish(), has_doubtful_refusal)
}
