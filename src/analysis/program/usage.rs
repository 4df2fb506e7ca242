//! What the programs of a run read, write and listen on. Real and inferred entries are evaluated alike.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashSet;

use super::config::ConfigFault;
use super::infer::{self, Clues};
use super::invocation::{Execution, Invocation};
use super::listeners::{self, Listener};
use super::path_use::{Context, MAX_USES, PathUse};
use super::settings::{Rank, Setting};
use super::table::{Program, Role, Source};
use super::vocabulary::{Class, Name};
use super::{entry_paths, tool_paths};
use crate::analysis::certainty::Certainty;
use crate::analysis::files::view::{FileKind, FileSystem, TextSource};
use crate::analysis::launch::is_shell;
use crate::analysis::process::{ChangeKind, Moment, Process, Run, Word};
use crate::analysis::shell::state::World;
use crate::evidence::lookup::Lookup;
use crate::{budget, paths};

/// A program forks, and its first process ends.
#[derive(Debug)]
pub struct Backgrounding {
    pub subject: Word,
    pub fix: String,
    pub certainty: Certainty,
}

#[derive(Debug, Default)]
pub struct Usage {
    pub paths: Vec<PathUse>,
    pub config_faults: Vec<ConfigFault>,
    /// Some configuration could not be parsed within the limits.
    pub has_costly_config: bool,
    /// The keys of the main program's configuration.
    pub configured: Vec<Setting>,
    pub listeners: Vec<Listener>,
    pub locks_data: bool,
    /// What the main program speaks, if not HTTP.
    pub protocol: Option<String>,
    pub backgrounding: Option<Backgrounding>,
    /// The real entry for the main program, if it is started to serve.
    pub server: Option<Arc<Program>>,
    /// Whether that program is told to change to another user.
    pub changes_user: Option<bool>,
    /// The user to which the main program is told to change, if it starts as root.
    pub new_user: Option<Word>,
    /// What has been inferred for the main program.
    pub inferred: Option<Program>,
}

impl Usage {
    pub fn of(world: &World, run: &Run) -> Self {
        let mut usage = Self::default();
        let main = run.main().or(run.processes.last());
        for (index, process) in run.processes.iter().enumerate() {
            if usage.paths.len() < MAX_USES {
                let execution = Execution {
                    process,
                    run,
                    files: world.files,
                    inherited: world.variables,
                    programs: world.programs,
                };
                usage.add_process(
                    execution,
                    main.is_some_and(|main| std::ptr::eq(main, process)),
                    &run.processes[index + 1..],
                );
            }
        }
        usage.paths.extend(
            run.opened
                .iter()
                .take(MAX_USES)
                .flat_map(tool_paths::of_opened),
        );
        usage.paths.truncate(MAX_USES);
        usage.mark_supplied(world.files, run);
        // Somebody else's script is full of steps that are not taken, or that may fail.
        usage.paths.retain(|used| {
            let is_last_step = used.source != Source::Name && used.moment.is_last;
            used.word.file.is_none() || used.context != Context::Uncertain || is_last_step
        });
        usage
    }

    /// Whether the program listens nowhere but at `listeners`.
    pub fn knows_all_listeners(&self) -> bool {
        self.listeners
            .first()
            .is_some_and(|listener| !listener.source.is_inferred())
    }

    /// The port that a flag, variable or key with a plain name gives.
    pub fn named_listener(&self) -> Option<&Listener> {
        self.listeners
            .first()
            .filter(|listener| listener.source == Source::Name)
    }

    fn add_process(&mut self, execution: Execution, is_main: bool, later: &[Process]) {
        let process = execution.process;
        let mut unexplained = infer::usual_settings(&process.argv[1..]);
        // The script operand of a shell is among the files that it opens, and a wrapper has no paths of its own.
        let is_wrapper = process.is_followed && process.program.is_some();
        // Such as `nsenter`, whose paths are the node's.
        let runs_on_the_node = process.has(|word| {
            !word.starts_with('-')
                && execution
                    .programs
                    .of_executable(word)
                    .is_some_and(|other| other.changes_root)
        });
        if process.tool().is_some()
            || is_wrapper
            || runs_on_the_node
            || (is_shell(process.name()) && process.argv.len() < 3)
        {
            unexplained.clear();
        }
        if let Some(tool) = process.tool() {
            self.paths.extend(tool_paths::of_tool(process, tool));
        }
        if process.is_followed {
            let given = || {
                later
                    .iter()
                    .flat_map(|next| &next.argv)
                    .chain(execution.run.opened.iter().map(|opened| &opened.path))
            };
            unexplained.retain(|setting| {
                !given()
                    .inspect(|_| budget::spend(1))
                    .any(|word| word.text.ends_with(&setting.value.text))
            });
        }
        if is_main {
            // A script may turn its own flag for an address into anything.
            let scripts = execution
                .run
                .processes
                .iter()
                .filter(|script| script.is_followed && script.program.is_none());
            let flags = scripts
                .take(4)
                .flat_map(|script| infer::usual_settings(&script.argv[1..]));
            unexplained.extend(
                flags
                    .filter(|flag| Name::of(&flag.name).has(Class::Listen))
                    .map(|flag| Setting {
                        index: None,
                        ..flag
                    }),
            );
            unexplained.extend(execution.own_variables());
        }

        let mut entries = Vec::new();
        let mut directory = process
            .moment
            .search
            .directory
            .as_deref()
            .map(str::to_owned);
        let mut next = execution.entry().map(|entry| (entry, 1));
        while let Some((entry, first_word)) = next.filter(|_| entries.len() < 2) {
            let invocation = Invocation::of(execution, entry, first_word);
            unexplained.retain(|setting| !invocation.explains(setting));
            directory = invocation
                .directory(false)
                .filter(|_| !process.name().is_empty());
            // While the image is unread, its name only ever softens a finding.
            if !process.name().is_empty() {
                self.paths.extend(entry_paths::of_invocation(&invocation));
            }
            if is_main && invocation.serves() {
                self.add_server(&invocation);
                self.server = Some(entry.clone());
            }
            next = invocation.code_entry();
            self.add_faults(invocation);
            entries.push(&**entry);
        }
        if is_main || !unexplained.is_empty() {
            let is_main = is_main && execution.run.main().is_some();
            self.add_inferred(&Clues {
                execution,
                settings: &unexplained,
                entries: &entries,
                directory,
                is_main,
            });
        }
    }

    fn add_inferred(&mut self, clues: &Clues) {
        let (execution, process) = (clues.execution, clues.execution.process);
        let entry = infer::entry(clues);
        let invocation = clues.invocation(&entry);
        let is_mounted = |path: &str| execution.files.mount_at(path).is_some();
        // We have not looked at which file of a mounted package runs, nor at what it makes of its arguments.
        let runs_mounted_package = clues.entries.iter().any(|entry| entry.interpreter)
            && process
                .operands()
                .find(|word| word.text.starts_with('/'))
                .is_some_and(|code| {
                    is_mounted(&code.text)
                        && execution.files.locate(&code.text).file
                            == Lookup::Present(FileKind::Directory)
                });
        for mut used in entry_paths::of_invocation(&invocation) {
            // An image's script knows its own image, but not what is mounted over it.
            let is_of_script = used.source == Source::Name && used.word.is_from(TextSource::Image);
            if is_of_script && !(used.role == Role::Input && is_mounted(&used.path)) {
                continue;
            }
            if is_of_script || (runs_mounted_package && used.source == Source::Name) {
                used.source = Source::WeakName;
            }
            // A script may make the file that it is given.
            if process.is_followed {
                used.moment = Rc::new(Moment {
                    changes: execution.run.changes.len(),
                    ..Moment::clone(&used.moment)
                });
            }
            self.paths.push(used);
        }
        if clues.is_main {
            self.add_server(&invocation);
        }
        self.add_faults(invocation);
        if clues.is_main {
            self.inferred = Some(entry);
        }
    }

    fn add_faults(&mut self, invocation: Invocation) {
        self.has_costly_config |= invocation.has_costly_config;
        self.config_faults.extend(invocation.faults);
    }

    /// What an earlier entry has said of the main program stands.
    fn add_server(&mut self, invocation: &Invocation) {
        let (Execution { process, run, .. }, entry) = (invocation.execution, invocation.program);
        let is_other_server = |other: &Process| {
            !std::ptr::eq(other, process)
                && other
                    .program
                    .as_ref()
                    .is_some_and(|program| program.background.is_some())
        };
        if !run.has_background_job && !run.processes.iter().any(is_other_server) {
            if self.listeners.is_empty() {
                self.listeners = listeners::of_invocation(invocation);
            }
            if let Some(protocol) = &entry.protocol
                && invocation.holds(&protocol.when, &protocol.unless) == Some(true)
            {
                self.protocol = Some(protocol.name.clone());
            }
        }
        self.locks_data |= entry
            .locks_data
            .as_ref()
            .is_some_and(|rule| invocation.holds(&rule.when, &rule.unless) == Some(true));
        self.configured.extend(invocation.configured().cloned());
        self.backgrounding = self
            .backgrounding
            .take()
            .or_else(|| backgrounding(invocation));
        let named = invocation.find(&entry.user_settings);
        if entry.refuses_root {
            self.changes_user = match &named {
                _ if entry.user_settings.is_empty() => Some(false),
                Lookup::Present(found) => found
                    .last()
                    .and_then(|last| last.value.known())
                    .map(|name| !matches!(name, "" | "root" | "0")),
                Lookup::Absent => Some(false),
                Lookup::Unknown => None,
            };
        }
        self.new_user = self
            .new_user
            .take()
            .or_else(|| Some(named.present()?.pop()?.value));
    }

    fn mark_supplied(&mut self, files: FileSystem, run: &Run) {
        let hook = files
            .spec
            .lifecycle
            .post_start
            .iter()
            .flat_map(|hook| &hook.exec)
            .flat_map(|exec| &exec.command);
        // A templating wrapper's `source:target` names the file that it makes.
        let words = run
            .processes
            .iter()
            .take(1)
            .flat_map(|process| &process.argv)
            .filter(|word| word.text.starts_with('/'));
        let targets: HashSet<&str> = words
            .filter_map(|word| Some(word.text.split_once(':')?.1))
            .collect();
        for used in self.paths.iter_mut().filter(|used| !used.is_written()) {
            let (located, changes) = (files.locate(&used.path), used.moment.changes);
            let is_made = run.has_made(&located.path, changes) && !files.is_immutable(&located);
            let is_tested = used.context != Context::Direct
                && run.changes[..changes].iter().any(|change| {
                    change.kind == ChangeKind::Tested
                        && paths::is_within(&located.path, &change.path)
                });
            let is_made_by_another = targets.contains(used.path.as_str())
                || hook.clone().any(|word| word.contains(&used.path));
            if is_made || is_tested || is_made_by_another {
                used.context = Context::Supplied;
            }
        }
    }
}

fn backgrounding(invocation: &Invocation) -> Option<Backgrounding> {
    let (rule, process) = (
        invocation.program.background.as_ref()?,
        invocation.execution.process,
    );
    if !invocation.holds(&rule.when, &rule.unless)? || !process.moment.is_last {
        return None;
    }
    let cause = invocation.meeting(&rule.when).present();
    let certainty = match process.moment.certainty() {
        _ if !(rule.certain && invocation.is_complete) => Certainty::Probable,
        Certainty::Doomed
            if cause
                .as_ref()
                .is_none_or(|cause| cause.rank == Rank::Config) =>
        {
            Certainty::Contradicted
        }
        certainty => certainty,
    };
    let subject = cause.map_or_else(
        || process.argv[0].clone(),
        |cause| cause.value.with(cause.text()),
    );
    Some(Backgrounding {
        subject,
        fix: rule.fix.clone(),
        certainty,
    })
}
