//! A path that a container names, and what is done with it.

use std::rc::Rc;

use super::certainty::Certainty;
use super::files::view::{Located, TextSource};
use super::launch::Origin;
use super::path_role::{Role, Shape};
use super::process::{Moment, Word};
use crate::budget;

/// Paths past this many in one container are not looked at.
pub const MAX_USES: usize = 256;

#[derive(Debug)]
pub struct PathUse {
    /// Absolute and clean.
    pub path: String,
    pub role: Role,
    pub shape: Shape,
    pub basis: Basis,
    /// The flag, key or variable that names it; empty for an operand.
    pub name: String,
    /// What stands between the name and the path.
    pub joint: &'static str,
    /// The path as it is written.
    pub word: Word,
    /// The program that is given it; empty if we do not know.
    pub program: String,
    pub moment: Rc<Moment>,
    pub context: Context,
}

/// How we know what is done with a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Basis {
    /// From the name of its flag or variable.
    Guess,
    /// The program table says so.
    Table,
    /// A shell or a standard tool does it, or the program table's entry is proved.
    Certain,
}

/// What the commands around a use mean for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Context {
    /// Everything before it is understood, and the container fails if it does.
    Direct,
    /// The container fails if it does, but an earlier program may make the file where that is possible.
    AfterOthers,
    /// It may not be reached, or its failure may be ignored.
    Uncertain,
    /// An earlier command makes the file, or looks whether it is there.
    Supplied,
}

impl Context {
    pub fn at(moment: &Moment) -> Self {
        match (
            moment.is_reached && moment.is_fatal,
            moment.is_after_unknown,
        ) {
            (true, false) => Self::Direct,
            (true, true) if moment.is_last => Self::AfterOthers,
            _ => Self::Uncertain,
        }
    }
}

impl PathUse {
    /// A file that a process is given as an operand.
    pub fn new(path: String, role: Role, basis: Basis, word: &Word, moment: &Rc<Moment>) -> Self {
        budget::keep(256 + 2 * path.len());
        let (name, program) = Default::default();
        Self {
            path,
            role,
            shape: Shape::File,
            basis,
            name,
            joint: " ",
            word: word.clone(),
            program,
            moment: moment.clone(),
            context: Context::at(moment),
        }
    }

    /// As shown in a message: `--config=/etc/app.yaml`.
    pub fn text(&self) -> String {
        format!(
            "{}{}{}",
            self.name,
            if self.name.is_empty() { "" } else { self.joint },
            self.word.text
        )
    }

    pub fn is_variable(&self) -> bool {
        matches!(self.word.origin, Origin::Env(_))
    }

    /// The image's own command names it, and only its flag's name says what for.
    pub fn is_guess_of_image(&self) -> bool {
        self.basis == Basis::Guess && self.word.origin == Origin::Image
    }

    pub fn is_relative(&self) -> bool {
        !self.word.text.starts_with('/')
    }

    pub fn is_read(&self) -> bool {
        matches!(self.role, Role::Input | Role::LikelyInput | Role::Source)
    }

    pub fn is_written(&self) -> bool {
        matches!(self.role, Role::Output | Role::Data)
    }

    /// `cp` and `ln` may replace what is there, leave it alone, or write to something inside it.
    pub fn may_be_replaced(&self, located: &Located) -> bool {
        self.is_written() && self.shape == Shape::Either && located.file.is_present()
    }

    /// For a fault that would make the container fail. `is_immutable`: no earlier program can have put it right.
    pub fn certainty(&self, is_immutable: bool) -> Certainty {
        let is_sure = self.basis != Basis::Table
            && !self.moment.is_assumed
            && (self.context == Context::Direct
                || (self.context == Context::AfterOthers && is_immutable));
        match is_sure {
            true if self.moment.rests_on_content || self.word.is_from(TextSource::ConfigMap) => {
                Certainty::Contradicted
            }
            _ => Certainty::doomed_if(is_sure),
        }
    }
}
