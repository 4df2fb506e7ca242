//! What the interpreter knows at one point of a script.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::function_body::Function;
use crate::analysis::files::view::{FileSystem, Search};
use crate::analysis::inherited::Inherited;
use crate::analysis::process::{UNKNOWN, Variable, Variables, Word};
use crate::analysis::program::table::Programs;
use crate::analysis::user::User;
use crate::budget;
use crate::evidence::lookup::Lookup;

/// The container in which everything runs.
#[derive(Clone)]
pub struct World<'w> {
    pub files: FileSystem<'w>,
    pub variables: Inherited<'w>,
    pub programs: &'w Programs,
    pub search: Search,
    pub user: Option<Rc<User>>,
    /// Asks what happens at the first start on new volumes.
    pub has_empty_claims: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Success,
    Failure,
    Unknown,
}

impl Status {
    pub fn of(holds: Option<bool>) -> Self {
        holds.map_or(Self::Unknown, |holds| {
            if holds { Self::Success } else { Self::Failure }
        })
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
        Self {
            passes_failure_on: false,
            is_last: false,
            ..self
        }
    }

    pub fn tested(self) -> Self {
        Self {
            is_tested: true,
            ..self.followed()
        }
    }

    /// For a command whose status is thrown away.
    pub fn ignored(self) -> Self {
        Self {
            shell_is_fatal: false,
            shell_is_last: false,
            ..self.followed()
        }
    }

    /// For the inside of one command, such as a function, whose failure `set -e` may catch.
    pub fn within(self, state: &State) -> Self {
        let is_caught =
            state.options.errexit == Some(true) && !self.is_tested && self.shell_is_fatal;
        Self {
            passes_failure_on: self.passes_failure_on || is_caught,
            ..self
        }
    }

    /// For the inside of a subshell or another shell.
    pub fn of_child(self, state: &State) -> Self {
        let inside = self.within(state);
        Self {
            shell_is_fatal: inside.passes_failure_on,
            shell_is_last: self.is_last,
            is_exec: false,
            ..inside
        }
    }
}

#[derive(Clone)]
pub struct State {
    pub variables: Variables,
    /// A body of `None` may or may not be defined.
    pub functions: Rc<BTreeMap<Rc<str>, Option<Rc<Function>>>>,
    /// `FUNCNAME`, the outermost first.
    pub callers: Rc<[Rc<str>]>,
    pub arguments: Rc<[Word]>,
    /// `$0`
    pub name: Rc<str>,
    /// Where the script is written. Its text is not used.
    pub script: Rc<Word>,
    pub directory: Option<Rc<str>>,
    pub user: Option<Rc<User>>,
    pub dialect: Dialect,
    pub status: Status,
    pub options: Options,
    pub is_lost: bool,
    /// Any of the container's own variables but PATH may have been replaced.
    pub has_other_variables: bool,
    /// What follows rests on something that is likely, but not sure.
    pub is_assumed: bool,
}

/// Each is `None` if it may be on or off.
#[derive(Clone, Copy, PartialEq)]
pub struct Options {
    pub errexit: Option<bool>,
    pub nounset: Option<bool>,
    pub pipefail: Option<bool>,
    pub allexport: Option<bool>,
    pub nocasematch: Option<bool>,
    /// Also `None` if another option changes what a wildcard stands for.
    pub nullglob: Option<bool>,
}

impl Options {
    pub const OFF: Self = Self::all(Some(false));

    const fn all(each: Option<bool>) -> Self {
        Self {
            errexit: each,
            nounset: each,
            pipefail: each,
            allexport: each,
            nocasematch: each,
            nullglob: each,
        }
    }

    fn either(self, other: Self) -> Self {
        let agreed = |one: Option<bool>, other| if one == other { one } else { None };
        Self {
            errexit: agreed(self.errexit, other.errexit),
            nounset: agreed(self.nounset, other.nounset),
            pipefail: agreed(self.pipefail, other.pipefail),
            allexport: agreed(self.allexport, other.allexport),
            nocasematch: agreed(self.nocasematch, other.nocasematch),
            nullglob: agreed(self.nullglob, other.nullglob),
        }
    }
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
            options: Options::OFF,
            callers: Rc::default(),
            is_assumed: false,
            is_lost: false,
            has_other_variables: false,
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
            options: Options::all(None),
            status: Status::Unknown,
            arguments: self.unknown_words(),
            ..self
        }
    }

    /// After a way that may not be taken, and on which we lost track: mostly a hook, which sets some variables at most.
    fn perhaps_lost(mut self) -> Self {
        budget::spend(10 * self.variables.len());
        Rc::make_mut(&mut self.variables).retain(|name, _| &**name == "PATH");
        Self {
            has_other_variables: true,
            is_assumed: true,
            status: Status::Unknown,
            ..self
        }
    }

    pub fn unknown_words(&self) -> Rc<[Word]> {
        [Word {
            may_split: true,
            ..self.script.with(UNKNOWN)
        }]
        .into()
    }

    /// What a child process gets.
    pub fn exported(&self) -> Variables {
        budget::spend(2 * self.variables.len());
        let exported = self
            .variables
            .iter()
            .filter(|(_, variable)| variable.is_exported);
        Rc::new(
            exported
                .map(|(name, variable)| (name.clone(), variable.clone()))
                .collect(),
        )
    }

    /// With `None`, it is as the container has it.
    pub fn put(&mut self, name: &str, variable: Option<Rc<Variable>>) {
        budget::spend(
            10 + if Rc::strong_count(&self.variables) > 1 {
                self.variables.len()
            } else {
                0
            },
        );
        let variables = Rc::make_mut(&mut self.variables);
        match variable {
            Some(variable) => variables.insert(name.into(), variable),
            None => variables.remove(name),
        };
    }

    /// Whether a script would go the same way from both.
    pub fn is_like(&self, other: &Self) -> bool {
        budget::spend(self.variables.len());
        (
            &self.variables,
            &self.arguments,
            &self.directory,
            self.options,
            self.is_lost,
            self.has_other_variables,
            self.is_assumed,
            self.functions.len(),
        ) == (
            &other.variables,
            &other.arguments,
            &other.directory,
            other.options,
            other.is_lost,
            other.has_other_variables,
            other.is_assumed,
            other.functions.len(),
        )
    }
}

/// The state after either of two ways.
pub fn merge(one: Flow, other: Flow) -> Flow {
    let (mut one, other) = match (one, other) {
        (Some(one), Some(other)) => (one, other),
        (one, other) => return one.or(other),
    };
    if one.is_lost != other.is_lost {
        return Some(if one.is_lost { other } else { one }.perhaps_lost());
    }
    if !Rc::ptr_eq(&one.variables, &other.variables) {
        merge_variables(&mut one, &other);
    }
    if !Rc::ptr_eq(&one.functions, &other.functions) {
        budget::spend(10 * other.functions.len());
        let agreed = |name: &Rc<str>| match (one.functions.get(name), other.functions.get(name)) {
            (Some(Some(own)), Some(Some(others))) if own.is(others) => Some(own.clone()),
            _ => None,
        };
        let names = one.functions.keys().chain(other.functions.keys());
        one.functions = Rc::new(names.map(|name| (name.clone(), agreed(name))).collect());
    }
    if one.arguments != other.arguments {
        let likely = likely_command(&one.arguments, &other.arguments)
            .or_else(|| likely_command(&other.arguments, &one.arguments));
        one.is_assumed |= likely.is_some();
        one.arguments =
            likely.unwrap_or_else(|| common_start(&one.arguments, &other.arguments, &one));
    }
    Some(State {
        directory: if one.directory == other.directory {
            one.directory
        } else {
            None
        },
        status: one.status.either(other.status),
        options: one.options.either(other.options),
        has_other_variables: one.has_other_variables || other.has_other_variables,
        is_assumed: one.is_assumed || other.is_assumed,
        ..one
    })
}

fn merge_variables(one: &mut State, other: &State) {
    budget::spend(2 * other.variables.len());
    let (before, mut only_in_other) = (one.variables.clone(), other.variables.iter().peekable());
    let mut pairs = Vec::new();
    // Both are in order, and mostly hold the very same values.
    for (name, own) in before.iter() {
        while let Some((name, others)) = only_in_other.next_if(|(other_name, _)| *other_name < name)
        {
            pairs.push((name, None, Some(others)));
        }
        let others = only_in_other
            .next_if(|(other_name, _)| *other_name == name)
            .map(|(_, others)| others);
        if others != Some(own) {
            pairs.push((name, Some(own), others));
        }
    }
    pairs.extend(only_in_other.map(|(name, others)| (name, None, Some(others))));
    for (name, own, others) in pairs {
        let mut merged = Variable::exported(Lookup::Unknown);
        merged.is_special = own
            .into_iter()
            .chain(others)
            .any(|variable| variable.is_special);
        if let Some((own, others)) = own.zip(others) {
            merged.value = if own.value == others.value {
                own.value.clone()
            } else {
                Lookup::Unknown
            };
            merged.items = own
                .items
                .as_ref()
                .zip(others.items.as_ref())
                .map(|(own, others)| common_start(own, others, one));
        }
        one.put(name, Some(merged.into()));
    }
}

/// The words that two lists start with, and then any number of unknown ones.
fn common_start(one: &Rc<[Word]>, other: &Rc<[Word]>, state: &State) -> Rc<[Word]> {
    if one == other {
        return one.clone();
    }
    let common = one
        .iter()
        .zip(other.iter())
        .take_while(|(one, other)| one == other && !one.may_split);
    common
        .map(|(word, _)| word)
        .chain(state.unknown_words().iter())
        .cloned()
        .collect()
}

/// An entrypoint may try a program or a wrapper, to learn whether to put that first. No command starts with a flag, or
/// names its program twice, and a wrapper with flags changes little.
fn likely_command(longer: &Rc<[Word]>, shorter: &Rc<[Word]>) -> Option<Rc<[Word]>> {
    match (longer.strip_suffix(&**shorter)?, shorter.first()?.known()?) {
        ([_], first) if first.starts_with('-') => Some(longer.clone()),
        ([program], first) if program.known() == Some(first) => Some(shorter.clone()),
        ([_, flag], first) if flag.text.starts_with("--") && !first.starts_with('-') => {
            Some(shorter.clone())
        }
        _ => None,
    }
}
