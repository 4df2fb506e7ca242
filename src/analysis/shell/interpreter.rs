//! What the interpreter knows of a whole run, whichever way a script has taken.

use std::rc::Rc;

use super::function_body::Local;
use super::pipes::Streams;
use super::state::{Context, Dialect, Flow, State, Status, World};
use crate::analysis::files::view::{Located, Search};
use crate::analysis::process::{Change, ChangeKind, Moment, Run, UNKNOWN, Variable, Variables};
use crate::budget;
use crate::evidence::lookup::Lookup;

/// The runtime or the shell sets these, whatever the container's spec says.
const SET_AT_RUN_TIME: &[&str] = &[
    "HOME",
    "HOSTNAME",
    "TERM",
    "RANDOM",
    "SRANDOM",
    "SECONDS",
    "LINENO",
    "UID",
    "EUID",
    "PPID",
    "PWD",
    "OLDPWD",
    "SHLVL",
    "SHELL",
    "SHELLOPTS",
    "OPTIND",
    "OPTARG",
    "OPTERR",
    "REPLY",
    "FUNCNAME",
    "GROUPS",
    "HOSTTYPE",
    "OSTYPE",
    "MACHTYPE",
    "PIPESTATUS",
    "DIRSTACK",
    "EPOCHSECONDS",
    "EPOCHREALTIME",
    "IFS",
    "PS1",
    "PS2",
    "PS4",
    "_",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Return,
    Break,
    Continue,
}

pub struct Interpreter<'w> {
    pub world: World<'w>,
    pub run: Run,
    /// The status with which the present shell may have ended already.
    pub exit: Option<Status>,
    /// The ways that have left the present function or loop, and that join again at its end.
    pub jumps: Vec<(Jump, State)>,
    /// How many of the commands around this one may not have led here.
    pub doubts: usize,
    /// The local variables of the present function.
    pub locals: Vec<Local>,
    /// For each call of a function that is under way: `doubts` at its start.
    pub calls: Vec<usize>,
    pub streams: Streams,
    /// The variables of the last moment, which the next mostly shares.
    last_variables: std::cell::RefCell<Variables>,
    /// Some program was not there, so an `exit` that follows is no news.
    pub has_missed_a_program: bool,
    /// A way that may not be taken ends in an `exit` with an error.
    pub may_refuse: bool,
    pub has_looked_in_claim: bool,
    pub is_after_unknown: bool,
    pub may_be_held_up: bool,
    pub may_be_signalled: bool,
    /// A trap may run on an `exit`, and start the server or change the status.
    pub may_end_otherwise: bool,
    pub commands: usize,
    pub script_bytes: usize,
    pub depth: usize,
    /// How many words are being expanded, each within the one before.
    pub expansions: usize,
}

impl<'w> Interpreter<'w> {
    pub fn new(world: World<'w>) -> Self {
        Self {
            world,
            run: Run {
                seconds: Some(0.0),
                ..Run::default()
            },
            exit: None,
            jumps: Vec::new(),
            doubts: 0,
            locals: Vec::new(),
            calls: Vec::new(),
            streams: Streams::default(),
            last_variables: Default::default(),
            has_missed_a_program: false,
            may_refuse: false,
            has_looked_in_claim: false,
            is_after_unknown: false,
            may_be_held_up: false,
            may_be_signalled: false,
            may_end_otherwise: false,
            commands: 0,
            script_bytes: 0,
            depth: 0,
            expansions: 0,
        }
    }

    pub fn finish(self) -> Run {
        Run {
            wait: self.run.wait.filter(|_| !self.may_be_signalled),
            ..self.run
        }
    }

    /// A way that has ended in failure does not count against it, since the container fails on that way too.
    pub fn is_reached(&self, state: &State) -> bool {
        self.doubts == 0
            && self.jumps.is_empty()
            && !state.is_lost
            && self.exit.is_none_or(|status| status == Status::Failure)
    }

    pub fn moment(&self, state: &State, context: Context) -> Rc<Moment> {
        let is_shared = Rc::ptr_eq(
            &self.last_variables.replace(state.variables.clone()),
            &state.variables,
        );
        budget::keep(
            256 + if is_shared {
                0
            } else {
                32 * state.variables.len()
            },
        );
        Rc::new(Moment {
            search: self.search(state),
            user: state.user.clone(),
            variables: state.variables.clone(),
            is_lost: state.is_lost || state.has_other_variables,
            is_reached: self.is_reached(state),
            is_fatal: context.within(state).passes_failure_on,
            is_tested: context.is_tested,
            is_last: context.is_last,
            is_after_unknown: self.is_after_unknown,
            // Nobody writes `exec` after a server.
            may_be_held_up: self.may_be_held_up && !context.is_exec,
            is_assumed: state.is_assumed,
            may_be_installed: self.run.may_have_installed,
            changes: self.run.changes.len(),
            rests_on_content: self.run.rests_on_content,
        })
    }

    pub fn search(&self, state: &State) -> Search {
        let path = match state.variables.get("PATH") {
            _ if state.is_lost => None,
            Some(variable) => variable
                .value
                .clone()
                .present()
                .filter(|path| !path.contains(UNKNOWN))
                .map(Rc::from),
            None => self.world.search.path.clone(),
        };
        Search {
            path,
            directory: state.directory.clone(),
        }
    }

    pub fn variable(&mut self, name: &str, state: &State) -> Lookup<String> {
        let own = state.variables.get(name);
        if own.is_none() && !self.run.variables_read.contains(name) {
            self.run.variables_read.insert(name.to_owned());
        }
        let known = |value: Option<String>| value.map_or(Lookup::Unknown, Lookup::Present);
        match (own, name) {
            _ if state.is_lost => Lookup::Unknown,
            (Some(variable), _) => variable.value.clone(),
            (None, "PATH") => known(self.world.search.path.as_deref().map(str::to_owned)),
            _ if state.has_other_variables => Lookup::Unknown,
            (None, "UID" | "EUID") if state.dialect == Dialect::Bash => {
                known(state.user.as_ref().map(|user| user.uid.to_string()))
            }
            (None, "BASH_SOURCE") if state.dialect == Dialect::Bash => {
                known(state.script.file.as_ref().map(|file| file.path.clone()))
            }
            _ if name.starts_with("BASH") || SET_AT_RUN_TIME.contains(&name) => Lookup::Unknown,
            _ => self.world.variables.get(name),
        }
    }

    pub fn assign(&mut self, name: &str, value: Lookup<String>, state: &mut State) {
        let variable = match state.variables.get(name) {
            Some(old) if old.is_special => Variable {
                is_special: true,
                ..Variable::exported(Lookup::Unknown)
            },
            // Only its first item is replaced.
            Some(old) if old.items.is_some() && !value.is_absent() => {
                Variable::exported(Lookup::Unknown)
            }
            old => {
                // If it may have been inherited, children may get it.
                let was_exported = old.map_or_else(
                    || !self.world.variables.get(name).is_absent(),
                    |old| old.is_exported,
                );
                Variable {
                    is_exported: was_exported || state.options.allexport != Some(false),
                    ..Variable::exported(value)
                }
            }
        };
        state.put(name, Some(variable.into()));
    }

    pub fn end_shell(&mut self, status: Status) -> Flow {
        self.exit = Some(self.exit.map_or(status, |earlier| earlier.either(status)));
        None
    }

    /// Takes a way that may not be taken.
    pub fn doubting<T>(&mut self, way: impl FnOnce(&mut Self) -> T) -> T {
        self.doubts += 1;
        let result = way(self);
        self.doubts -= 1;
        result
    }

    /// Something runs that may take any time and change any file.
    pub fn run_unknown(&mut self) {
        (self.is_after_unknown, self.run.seconds) = (true, None);
        self.may_be_held_up |= !self.world.files.workload.runs_to_completion();
    }

    pub fn lose_track(&mut self, state: State) -> Flow {
        self.run_unknown();
        self.run.may_have_installed = true;
        self.print(None);
        Some(state.lost())
    }

    pub fn note_change(&mut self, kind: ChangeKind, word: &str, state: &State) {
        // Of a pattern, or of a name that is made at run time, only the directory is known.
        let known = word.find([UNKNOWN, '*', '?', '[', '{']).map_or(word, |at| {
            &word[..word[..at].rfind('/').map_or(0, |slash| slash + 1)]
        });
        let path = if known.is_empty() && word.starts_with(UNKNOWN) {
            None
        } else {
            self.search(state).absolute(known)
        };
        budget::keep(64 + word.len());
        match path {
            Some(path) => self.run.changes.push(Change {
                path: self.world.files.resolve(&path),
                kind,
            }),
            None if kind == ChangeKind::Tested => {}
            None => self.run.changes.push(Change {
                path: "/".to_owned(),
                kind: if kind == ChangeKind::Directory {
                    ChangeKind::Content
                } else {
                    kind
                },
            }),
        }
    }

    /// Whether a file is still as the image and the volumes have it.
    pub fn is_unchanged(&self, file: &Located) -> bool {
        let changes = self.run.changes.len();
        self.world.files.is_immutable(file)
            || !(self.is_after_unknown || self.run.has_made(&file.path, changes))
    }
}
