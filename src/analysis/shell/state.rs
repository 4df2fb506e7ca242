//! What the interpreter knows at one point of a script.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use brush_parser::ast::FunctionBody;

use crate::analysis::files::view::{FileSystem, Located, Search};
use crate::analysis::inherited::Inherited;
use crate::analysis::process::{Change, ChangeKind, Moment, Run, UNKNOWN, Variable, Variables, Word};
use crate::analysis::programs::table::Programs;
use crate::analysis::user::User;
use crate::budget;
use crate::evidence::lookup::Lookup;
use crate::text::is_one_of;

/// The runtime or the shell sets these, whatever the container's spec says.
const SET_AT_RUN_TIME: &str = "HOME HOSTNAME TERM RANDOM SRANDOM SECONDS LINENO UID EUID PPID PWD OLDPWD SHLVL SHELL SHELLOPTS OPTIND \
    OPTARG OPTERR REPLY FUNCNAME GROUPS HOSTTYPE OSTYPE MACHTYPE PIPESTATUS DIRSTACK EPOCHSECONDS EPOCHREALTIME IFS PS1 PS2 PS4 _";

/// The container in which everything runs.
#[derive(Clone)]
pub struct World<'w> {
    pub files: FileSystem<'w>,
    pub variables: Inherited<'w>,
    pub programs: &'w Programs,
    pub search: Search,
    pub user: Option<Rc<User>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Success,
    Failure,
    Unknown,
}

impl Status {
    pub fn of(holds: Option<bool>) -> Self {
        holds.map_or(Self::Unknown, |holds| if holds { Self::Success } else { Self::Failure })
    }

    pub fn succeeded(self) -> Option<bool> {
        (self != Self::Unknown).then_some(self == Self::Success)
    }

    pub fn negated(self) -> Self {
        Self::of(self.succeeded().map(|succeeded| !succeeded))
    }

    pub fn either(self, other: Self) -> Self {
        if self == other { self } else { Self::Unknown }
    }

    /// For a step that may also fail for reasons that we do not follow.
    pub fn or_failure(self) -> Self {
        self.either(Self::Failure)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Bash,
    Dash,
    BusyBox,
    Unknown,
}

impl Dialect {
    /// Whether `&>` surely redirects. dash reads it as "in the background", and then as a command that only redirects.
    pub fn knows_output_and_error(self) -> bool {
        matches!(self, Self::Bash | Self::BusyBox)
    }
}

/// What the commands around a command mean for it.
#[derive(Clone, Copy)]
pub struct Context {
    /// Its status becomes the container's, if it is a failure.
    pub passes_failure_on: bool,
    /// The container fails if this shell does.
    pub shell_is_fatal: bool,
    /// It is a condition, so `set -e` does not apply.
    pub is_tested: bool,
    pub is_last: bool,
    pub shell_is_last: bool,
    /// Something else may end it, or nothing waits for it.
    pub is_detached: bool,
    pub is_exec: bool,
}

impl Context {
    pub const OUTERMOST: Self = Self {
        passes_failure_on: true,
        shell_is_fatal: true,
        is_tested: false,
        is_last: true,
        shell_is_last: true,
        is_detached: false,
        is_exec: false,
    };

    /// For a command that others follow.
    pub fn followed(self) -> Self {
        Self { passes_failure_on: false, is_last: false, ..self }
    }

    pub fn tested(self) -> Self {
        Self { is_tested: true, ..self.followed() }
    }

    /// For a command whose status is thrown away.
    pub fn ignored(self) -> Self {
        Self { shell_is_fatal: false, shell_is_last: false, ..self.followed() }
    }

    /// For the inside of one command, such as a function, whose failure `set -e` may catch.
    pub fn within(self, state: &State) -> Self {
        let is_caught = state.errexit == Some(true) && !self.is_tested && self.shell_is_fatal;
        Self { passes_failure_on: self.passes_failure_on || is_caught, ..self }
    }

    /// For the inside of a subshell or another shell.
    pub fn of_child(self, state: &State) -> Self {
        let inside = self.within(state);
        Self { shell_is_fatal: inside.passes_failure_on, shell_is_last: self.is_last, is_exec: false, ..inside }
    }
}

#[derive(Clone)]
pub struct State {
    pub variables: Variables,
    /// A body of `None` may or may not be defined.
    pub functions: Rc<BTreeMap<String, Option<Rc<Function>>>>,
    pub arguments: Rc<[Word]>,
    /// `$0`
    pub name: Rc<str>,
    /// Where the script is written. Its text is not used.
    pub script: Rc<Word>,
    pub directory: Option<Rc<str>>,
    pub user: Option<Rc<User>>,
    pub dialect: Dialect,
    pub status: Status,
    pub errexit: Option<bool>,
    /// `set -u` is known to be on.
    pub nounset: bool,
    pub pipefail: Option<bool>,
    pub is_lost: bool,
}

pub struct Function {
    pub body: FunctionBody,
    pub script: Rc<Word>,
}

/// The state after a command. `None` if what follows it is never reached.
pub type Flow = Option<State>;

impl State {
    pub fn at_start(world: &World, script: Word) -> Self {
        Self {
            variables: Variables::default(),
            functions: Rc::default(),
            arguments: Rc::default(),
            name: "".into(),
            script: script.into(),
            directory: world.search.directory.clone(),
            user: world.user.clone(),
            dialect: Dialect::Unknown,
            status: Status::Success,
            errexit: Some(false),
            nounset: false,
            pipefail: Some(false),
            is_lost: false,
        }
    }

    pub fn with_status(self, status: Status) -> Self {
        Self { status, ..self }
    }

    /// After something that may have changed any part of the shell's state.
    pub fn lost(self) -> Self {
        Self {
            is_lost: true,
            directory: None,
            errexit: None,
            nounset: false,
            status: Status::Unknown,
            arguments: self.unknown_words(),
            ..self
        }
    }

    pub fn unknown_words(&self) -> Rc<[Word]> {
        [Word { may_split: true, ..self.script.with(UNKNOWN) }].into()
    }

    /// What a child process gets.
    pub fn exported(&self) -> Variables {
        budget::keep(64 * self.variables.len());
        let exported = self.variables.iter().filter(|(_, variable)| variable.is_exported);
        Rc::new(exported.map(|(name, variable)| (name.clone(), variable.clone())).collect())
    }
}

/// The state after either of two ways.
pub fn merge(one: Flow, other: Flow) -> Flow {
    let (mut one, other) = match (one, other) {
        (Some(one), Some(other)) => (one, other),
        (one, other) => return one.or(other),
    };
    if !Rc::ptr_eq(&one.variables, &other.variables) {
        budget::spend(10 * other.variables.len());
        let names = one.variables.keys().chain(other.variables.keys());
        let differing: Vec<_> =
            names.filter(|name| one.variables.get(*name) != other.variables.get(*name)).cloned().collect();
        for name in differing {
            let is_special = [&one, &other]
                .iter()
                .any(|state| state.variables.get(&name).is_some_and(|variable| variable.is_special));
            Rc::make_mut(&mut one.variables)
                .insert(name, Variable { value: Lookup::Unknown, is_exported: true, is_special });
        }
    }
    if !Rc::ptr_eq(&one.functions, &other.functions) {
        budget::spend(10 * other.functions.len());
        let body =
            |state: &State, name: &String| state.functions.get(name).and_then(|body| body.as_ref().map(Rc::as_ptr));
        let agreed = |name: &String| {
            one.functions.get(name).cloned().flatten().filter(|_| body(&one, name) == body(&other, name))
        };
        one.functions = Rc::new(
            one.functions.keys().chain(other.functions.keys()).map(|name| (name.clone(), agreed(name))).collect(),
        );
    }
    let texts =
        |state: &State| state.arguments.iter().map(|word| (word.text.clone(), word.may_split)).collect::<Vec<_>>();
    if !Rc::ptr_eq(&one.arguments, &other.arguments) && texts(&one) != texts(&other) {
        one.arguments = one.unknown_words();
    }
    Some(State {
        directory: one.directory.filter(|directory| other.directory.as_ref() == Some(directory)),
        status: one.status.either(other.status),
        errexit: one.errexit.filter(|_| one.errexit == other.errexit),
        nounset: one.nounset && other.nounset,
        pipefail: one.pipefail.filter(|_| one.pipefail == other.pipefail),
        is_lost: one.is_lost || other.is_lost,
        ..one
    })
}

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
    /// The variables that the loops around this command have assigned. `None` outside a loop that is not unrolled.
    pub assigned_in_loop: Option<BTreeSet<String>>,
    /// The local variables of the present function.
    pub locals: Vec<String>,
    /// How many calls of functions are under way.
    pub calls: usize,
    /// What the last command printed, if that is known.
    pub output: Option<String>,
    /// A pipe or a redirection feeds the present command.
    pub is_fed: bool,
    pub is_after_unknown: bool,
    pub may_be_held_up: bool,
    pub may_be_signalled: bool,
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
            run: Run { seconds: Some(0.0), ..Run::default() },
            exit: None,
            jumps: Vec::new(),
            doubts: 0,
            assigned_in_loop: None,
            locals: Vec::new(),
            calls: 0,
            output: None,
            is_fed: false,
            is_after_unknown: false,
            may_be_held_up: false,
            may_be_signalled: false,
            commands: 0,
            script_bytes: 0,
            depth: 0,
            expansions: 0,
        }
    }

    pub fn finish(self) -> Run {
        Run { wait: self.run.wait.filter(|_| !self.may_be_signalled), ..self.run }
    }

    /// A way that has ended in failure does not count against it, since the container fails on that way too.
    pub fn is_reached(&self, state: &State) -> bool {
        self.doubts == 0
            && self.jumps.is_empty()
            && !state.is_lost
            && self.exit.is_none_or(|status| status == Status::Failure)
    }

    pub fn moment(&self, state: &State, context: Context) -> Rc<Moment> {
        budget::keep(256);
        Rc::new(Moment {
            search: self.search(state),
            user: state.user.clone(),
            variables: state.variables.clone(),
            is_lost: state.is_lost,
            is_reached: self.is_reached(state),
            is_fatal: context.within(state).passes_failure_on,
            is_tested: context.is_tested,
            is_last: context.is_last,
            is_after_unknown: self.is_after_unknown,
            // Nobody writes `exec` after a server.
            may_be_held_up: self.may_be_held_up && !context.is_exec,
            may_be_installed: self.run.may_have_installed,
            changes: self.run.changes.len(),
            rests_on_content: self.run.rests_on_content,
        })
    }

    pub fn search(&self, state: &State) -> Search {
        let path = match state.variables.get("PATH") {
            _ if state.is_lost => None,
            Some(variable) => variable.value.clone().present().filter(|path| !path.contains(UNKNOWN)).map(Rc::from),
            None => self.world.search.path.clone(),
        };
        Search { path, directory: state.directory.clone() }
    }

    pub fn variable(&mut self, name: &str, state: &State) -> Lookup<String> {
        if !state.variables.contains_key(name) {
            self.run.variables_read.insert(name.to_owned());
        }
        match state.variables.get(name) {
            _ if state.is_lost || self.assigned_in_loop.is_some() => Lookup::Unknown,
            Some(variable) => variable.value.clone(),
            None if name == "PATH" => {
                self.world.search.path.as_deref().map_or(Lookup::Unknown, |path| Lookup::Present(path.into()))
            }
            None if name.starts_with("BASH") || is_one_of(name, SET_AT_RUN_TIME) => Lookup::Unknown,
            None => self.world.variables.get(name),
        }
    }

    pub fn assign(&mut self, name: &str, value: Lookup<String>, state: &mut State) {
        let old = state.variables.get(name);
        let is_special = old.is_some_and(|old| old.is_special);
        let (is_exported, value) = match old.map_or_else(
            || self.world.variables.get(name).and_then(|_| Some(true)),
            |old| Lookup::Present(old.is_exported),
        ) {
            _ if is_special => (true, Lookup::Unknown),
            // If it may have been inherited, children may get it.
            exported => (exported != Lookup::Present(false) && !exported.is_absent(), value),
        };
        budget::keep(if Rc::strong_count(&state.variables) > 1 { 96 * state.variables.len() } else { 96 });
        Rc::make_mut(&mut state.variables).insert(name.to_owned(), Variable { value, is_exported, is_special });
        self.assigned_in_loop.iter_mut().for_each(|names| names.extend([name.to_owned()]));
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
        Some(state.lost())
    }

    pub fn note_change(&mut self, kind: ChangeKind, word: &str, state: &State) {
        // Of a pattern, or of a name that is made at run time, only the directory is known.
        let known = word
            .find([UNKNOWN, '*', '?', '[', '{'])
            .map_or(word, |at| &word[..word[..at].rfind('/').map_or(0, |slash| slash + 1)]);
        let path =
            if known.is_empty() && word.starts_with(UNKNOWN) { None } else { self.search(state).absolute(known) };
        budget::keep(64 + word.len());
        match path {
            Some(path) => self.run.changes.push(Change { path: self.world.files.resolve(&path), kind }),
            None if kind == ChangeKind::Tested => {}
            None => self.run.changes.push(Change {
                path: "/".to_owned(),
                kind: if kind == ChangeKind::Directory { ChangeKind::Content } else { kind },
            }),
        }
    }

    /// Whether a file is still as the image and the volumes have it.
    pub fn is_unchanged(&self, file: &Located) -> bool {
        let changes = self.run.changes.len();
        self.world.files.is_immutable(file) || !(self.is_after_unknown || self.run.has_made(&file.path, changes))
    }
}
