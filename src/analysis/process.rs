//! What a container does as it starts: each program that it runs, and what is known at that moment.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use super::certainty::Certainty;
use super::files::view::{Search, TextSource};
use super::launch::Origin;
use super::program::table::{Program, Tool};
use super::user::User;
use crate::evidence::lookup::Lookup;
use crate::paths;

/// Stands in a word for whatever is known only at run time. A reference that the kubelet fills in later has one too.
pub const UNKNOWN: char = '$';

/// A script or configuration file in which something is written.
#[derive(Debug)]
pub struct SourceFile {
    pub path: String,
    pub source: TextSource,
}

#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    /// The field of the spec that holds it, or that leads to `file`.
    pub origin: Origin,
    pub file: Option<Rc<SourceFile>>,
    /// It may turn out to be any number of words.
    pub may_split: bool,
}

impl Word {
    pub fn new(text: impl Into<String>, origin: Origin) -> Self {
        Self {
            text: text.into(),
            origin,
            file: None,
            may_split: false,
        }
    }

    /// Other text that is written in the same place.
    pub fn with(&self, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            origin: self.origin,
            file: self.file.clone(),
            may_split: false,
        }
    }

    pub fn known(&self) -> Option<&str> {
        (!self.may_split && !self.text.contains(UNKNOWN)).then_some(&self.text)
    }

    pub fn is_from(&self, source: TextSource) -> bool {
        self.file.as_ref().is_some_and(|file| file.source == source)
    }

    /// A sentence that names its file, with a space before it.
    pub fn whereabouts(&self) -> String {
        self.file
            .as_ref()
            .map(|file| format!(" It is written in {}.", file.path))
            .unwrap_or_default()
    }
}

/// Wherever they are written.
impl PartialEq for Word {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.may_split == other.may_split
    }
}

impl AsRef<str> for Word {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// Of an array, its first item.
    pub value: Lookup<String>,
    /// `None` unless it is an array, and something is known of it.
    pub items: Option<Rc<[Word]>>,
    pub is_exported: bool,
    /// It is read-only, or converts what it is given.
    pub is_special: bool,
}

impl Variable {
    pub fn exported(value: Lookup<String>) -> Self {
        Self {
            value,
            items: None,
            is_exported: true,
            is_special: false,
        }
    }
}

/// Those that scripts have set, over the container's own.
pub type Variables = Rc<BTreeMap<Rc<str>, Rc<Variable>>>;

/// What is known when a step is taken.
#[derive(Clone, Debug, Default)]
pub struct Moment {
    pub search: Search,
    pub user: Option<Rc<User>>,
    pub variables: Variables,
    /// Something has run that may have set any variable or function.
    pub is_lost: bool,
    /// The step is taken, unless the container has failed before.
    pub is_reached: bool,
    /// The container, or the probe, fails if this step does.
    pub is_fatal: bool,
    /// The script looks at whether it fails.
    pub is_tested: bool,
    /// The container, or the probe, ends when this step does.
    pub is_last: bool,
    /// A program that we do not understand has run, and may have changed any file that can be changed.
    pub is_after_unknown: bool,
    /// That program may as well be the server, and never return.
    pub may_be_held_up: bool,
    /// It rests on an assumption about the script that is likely, but not sure.
    pub is_assumed: bool,
    pub may_be_installed: bool,
    /// How many of the run's `changes` came before.
    pub changes: usize,
    /// It follows from the text of a mounted script.
    pub rests_on_content: bool,
}

impl Moment {
    /// Whether it is taken, and the script does not expect that it may fail.
    pub fn is_meant_to_succeed(&self) -> bool {
        self.is_reached && (self.is_fatal || !self.is_tested)
    }

    /// How sure it is that the container fails, if this step does.
    pub fn certainty(&self) -> Certainty {
        match self.is_reached && self.is_fatal && !self.may_be_held_up && !self.is_assumed {
            true if self.rests_on_content => Certainty::Contradicted,
            is_sure => Certainty::doomed_if(is_sure),
        }
    }
}

/// What looks a program up and starts it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Starter {
    Runtime,
    Wrapper,
    /// A shell also runs a script that has no `#!` line.
    Shell,
    /// It may be built into what starts it, and need no file.
    MultiCall,
}

#[derive(Debug)]
pub struct Process {
    /// The first is empty where these are the arguments to an ENTRYPOINT that we have not seen.
    pub argv: Vec<Word>,
    pub program: Option<Arc<Program>>,
    pub starter: Starter,
    /// It is a wrapper or a script, and what it starts comes after it in the run.
    pub is_followed: bool,
    /// It takes the place of the shell that starts it.
    pub is_exec: bool,
    pub moment: Rc<Moment>,
}

impl Process {
    pub fn name(&self) -> &str {
        &self.argv[0].text
    }

    pub fn tool(&self) -> Option<Tool> {
        self.program.as_ref()?.tool
    }

    /// The words that are not flags.
    pub fn operands(&self) -> impl DoubleEndedIterator<Item = &Word> {
        self.argv[1..]
            .iter()
            .filter(|word| !word.text.starts_with('-'))
    }

    pub fn has(&self, test: impl Fn(&str) -> bool) -> bool {
        self.argv[1..].iter().any(|word| test(&word.text))
    }

    pub fn line(&self) -> String {
        self.argv
            .iter()
            .map(|word| word.text.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// A file that the shell itself opens.
#[derive(Debug)]
pub struct Opened {
    /// `>`, `<`, or what runs the file as a script.
    pub by: String,
    pub path: Word,
    pub moment: Rc<Moment>,
}

/// Something that a step may have done to a path and all below it.
#[derive(Debug)]
pub struct Change {
    pub path: String,
    pub kind: ChangeKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChangeKind {
    Content,
    /// The directory has been made, with those above it.
    Directory,
    Permissions,
    /// The script has looked whether it is there.
    Tested,
}

/// Something in a script that its shell cannot run.
#[derive(Debug)]
pub struct ScriptFault {
    pub kind: ScriptFaultKind,
    pub word: Word,
    pub moment: Rc<Moment>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScriptFaultKind {
    /// Syntax that dash lacks.
    BashOnly,
    /// Only newer builds of dash know it.
    Pipefail,
    CarriageReturn,
    Syntax,
    /// `${NAME:?}`, or `$NAME` under `set -u`, of a variable that is not set.
    UnsetVariable,
    /// An `exec` that another program follows.
    StrandedExec,
    /// An `until` loop whose program is not there.
    HopelessWait,
    /// An `exit` with this status. The fault's word is what the script has said by then.
    Refusal(u8),
    /// The same, if the container's claims are empty.
    RefusalOfNewVolume(u8),
    /// A word that comes to nothing stands for the command.
    EmptyCommand,
}

#[derive(Debug, PartialEq)]
pub enum Wait {
    /// Nothing ends it.
    Endless(String),
    /// It waits for something, with no limit on how long.
    Unbounded(String),
}

#[derive(Debug, Default)]
pub struct Run {
    pub processes: Vec<Process>,
    pub opened: Vec<Opened>,
    pub changes: Vec<Change>,
    pub faults: Vec<ScriptFault>,
    /// How long it takes at most, if that is known.
    pub seconds: Option<f64>,
    pub has_background_job: bool,
    pub wait: Option<Wait>,
    /// The container's variables that its scripts read.
    pub variables_read: BTreeSet<String>,
    pub rests_on_content: bool,
    /// Something that we do not follow has run, and may have added programs.
    pub may_have_installed: bool,
    /// That was a package manager, or a mounted script that we could not read.
    pub has_run_installer: bool,
    /// A script in the spec is more than is analysed.
    pub is_too_long: bool,
    /// Some script could not be parsed within the limits.
    pub is_too_costly: bool,
}

impl Run {
    /// Whether an earlier step may have made the path, or put something else there.
    pub fn has_made(&self, path: &str, changes: usize) -> bool {
        self.changes[..changes]
            .iter()
            .any(|change| match change.kind {
                ChangeKind::Content => {
                    paths::is_within(path, &change.path) || paths::is_within(&change.path, path)
                }
                ChangeKind::Directory => paths::is_within(&change.path, path),
                ChangeKind::Permissions | ChangeKind::Tested => false,
            })
    }

    pub fn has(&self, kind: ChangeKind, path: &str, changes: usize) -> bool {
        self.changes[..changes].iter().any(|change| {
            change.kind == kind
                && (paths::is_within(path, &change.path) || paths::is_within(&change.path, path))
        })
    }

    /// The program that the container is there to run, as far as we can tell.
    pub fn main(&self) -> Option<&Process> {
        let real = || {
            self.processes
                .iter()
                .rev()
                .filter(|process| !process.is_followed && process.tool().is_none())
        };
        real()
            .find(|process| process.moment.is_last)
            .or_else(|| real().next())
    }
}
