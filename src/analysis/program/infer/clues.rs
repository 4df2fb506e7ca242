//! What inference goes by.

use crate::analysis::process::Word;
use crate::analysis::program::invocation::{Execution, Invocation};
use crate::analysis::program::settings::{Setting, read_options};
use crate::analysis::program::table::{Program, Syntax};

/// What there is to go by.
pub struct Clues<'a> {
    pub execution: Execution<'a>,
    /// The flags, operands and variables that no real entry speaks for.
    pub settings: &'a [Setting],
    /// The real entries: the program's, and that of the code which it runs.
    pub entries: &'a [&'a Program],
    /// What relative paths are relative to, if that is known.
    pub directory: Option<String>,
    /// It is the container's main program.
    pub is_main: bool,
}

/// The settings of a command line, read in the usual way.
pub fn usual_settings(words: &[Word]) -> Vec<Setting> {
    read_options(&usual_syntax(), words).settings
}

pub(super) fn usual_syntax() -> Syntax {
    Syntax {
        assignments: vec!["*".to_owned()],
        repeats: true,
        ..Syntax::default()
    }
}

impl<'a> Clues<'a> {
    pub fn invocation(&self, inferred: &'a Program) -> Invocation<'a> {
        Invocation::of_inferred(
            self.execution,
            inferred,
            self.settings,
            self.directory.clone(),
        )
    }

    /// Whether a real entry has this field.
    pub(super) fn is_told(&self, has_field: impl Fn(&Program) -> bool) -> bool {
        self.entries.iter().any(|entry| has_field(entry))
    }

    /// Whether it is the main program, its image has been read, and its failure ends the container.
    pub(super) fn knows_image(&self) -> bool {
        let moment = &self.execution.process.moment;
        self.is_main
            && self.execution.files.layers().is_some()
            && moment.is_reached
            && moment.is_fatal
    }

    /// A Job, or a container with no port and no probe, may share its image with a server and be only its client.
    pub(super) fn is_server(&self) -> bool {
        let files = self.execution.files;
        let is_reachable = !files.spec.ports.is_empty() || files.spec.handlers().next().is_some();
        self.knows_image() && is_reachable && !files.workload.runs_to_completion()
    }
}
