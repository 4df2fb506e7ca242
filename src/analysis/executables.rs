//! The programs that are started in a container, by its command, its probes and its hooks, and what a failure of each would mean.

use super::certainty::Certainty;
use super::container::ContainerContext;
use super::files::view::{Located, Provider, TextSource};
use super::pod_files::FileView;
use super::process::{ChangeKind, Process, Run, Starter};
use crate::evidence::lookup::Lookup;
use crate::k8s::pod::Hook;

pub struct Executable<'a> {
    pub process: &'a Process,
    pub run: &'a Run,
    pub hook: Option<Hook>,
    pub container: &'a ContainerContext<'a>,
    pub file: Lookup<Located<'a>>,
    /// What a failure to start it means, and what would then happen.
    pub certainty: Certainty,
    pub effect: &'static str,
}

impl Executable<'_> {
    pub fn name(&self) -> &str {
        self.process.name()
    }

    /// Whether an earlier step may have changed the file or its mode.
    pub fn may_be_changed(&self, files: FileView, file: &Located) -> bool {
        let moment = &self.process.moment;
        let is_touched = self.run.has_made(&file.path, moment.changes)
            || self
                .run
                .has(ChangeKind::Permissions, &file.path, moment.changes);
        !files.is_immutable(file) && (is_touched || moment.may_be_installed)
    }
}

/// What one container starts.
pub struct Start<'a> {
    pub files: FileView<'a>,
    /// Those whose failure is worth telling: the script neither expects it, nor may pass them by.
    pub executables: Vec<Executable<'a>>,
}

impl<'a> Start<'a> {
    pub fn of(files: FileView<'a>) -> Self {
        let container = files.container;
        let of_hooks = container
            .hook_runs
            .iter()
            .map(|(hook, run)| (Some(*hook), run));
        let runs = [(None, &container.run)].into_iter().chain(of_hooks);
        let all = runs.flat_map(|(hook, run)| {
            run.processes
                .iter()
                .map(move |process| (hook, run, process))
        });
        let telling = all.filter(|(_, _, process)| is_telling(process));
        Self {
            files,
            executables: telling
                .map(|(hook, run, process)| executable(files, hook, run, process))
                .collect(),
        }
    }
}

fn is_telling(process: &Process) -> bool {
    let (moment, name) = (&process.moment, &process.argv[0]);
    let is_meant = moment.is_fatal || (!moment.is_tested && !name.is_from(TextSource::Image));
    // `joined-arguments` speaks for a whole command line in one word.
    let is_name = name
        .known()
        .is_some_and(|name| !name.is_empty() && !name.contains(char::is_whitespace));
    // What we lost track of may have defined a function of that name, or changed PATH.
    is_name
        && moment.is_reached
        && !moment.is_lost
        && is_meant
        && (process.starter != Starter::MultiCall || name.text.contains('/'))
}

fn executable<'a>(
    files: FileView<'a>,
    hook: Option<Hook>,
    run: &'a Run,
    process: &'a Process,
) -> Executable<'a> {
    let moment = &process.moment;
    let file = files.find_program(process.name(), &moment.search);
    let is_immutable = || {
        moment
            .search
            .candidates(process.name())
            .is_some_and(|paths| {
                paths
                    .iter()
                    .all(|path| files.is_immutable(&files.locate(path)))
            })
    };
    let of_step = if moment.is_after_unknown && !is_immutable() {
        Certainty::Probable
    } else {
        moment.certainty()
    };
    let (certainty, effect) = match (hook, process.starter) {
        (None, Starter::Runtime) => (of_step, "the container cannot start"),
        (Some(Hook::Liveness), starter) if starter != Starter::Runtime && moment.is_fatal => (
            of_step,
            "the probe fails, and the container is restarted again and again",
        ),
        (Some(hook), _) if moment.is_fatal => {
            let (of_hook, effect) = files.scope.broken_hook(files.container, hook);
            (
                if of_hook.denies() || !of_step.denies() {
                    of_step
                } else {
                    of_hook
                },
                effect,
            )
        }
        _ => (of_step, "that command fails"),
    };
    Executable {
        process,
        run,
        hook,
        container: files.container,
        file,
        certainty,
        effect,
    }
}

/// Whether a container's image is still being read, and what has come of it does not yet show every program that it starts.
pub fn awaits_layers(Start { files, executables }: &Start) -> bool {
    let Some(image) = &files.container.image else {
        return true;
    };
    let is_there = |path: &String| match files.locate(path) {
        Located {
            provider: Provider::Image,
            ..
        } => files
            .in_top_layers(path)
            .is_some_and(|entry| entry.is_file() && entry.is_executable()),
        Located { file, .. } => file.is_present(),
    };
    let is_found = |Executable { process, .. }: &Executable| {
        process
            .moment
            .search
            .candidates(process.name())
            .is_some_and(|paths| paths.iter().any(is_there))
    };
    image.layers.is_none() && (image.top_layers.is_none() || !executables.iter().all(is_found))
}
