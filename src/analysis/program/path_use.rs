//! A path that a container names, and what is done with it.

use std::rc::Rc;

use super::table::{Role, Shape, Source};
use super::vocabulary::{Class, has_input_extension};
use crate::analysis::files::view::Located;
use crate::analysis::launch::Origin;
use crate::analysis::process::{Moment, Word};
use crate::{budget, paths};

/// Paths past this many in one container are not looked at.
pub const MAX_USES: usize = 256;
/// Where a path stops being known: a pattern, or a name that is made at run time.
const WILDCARDS: [char; 7] = ['*', '?', '[', '{', '$', '%', '('];

#[derive(Clone, Debug)]
pub struct PathUse {
    /// Absolute and clean.
    pub path: String,
    pub role: Role,
    pub shape: Shape,
    pub source: Source,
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

pub fn is_search_path(value: &str) -> bool {
    value.contains(':') && value.split(':').all(|item| item.starts_with('/'))
}

/// The items of a value that may be a list or a search path.
pub fn paths_in(value: &str) -> impl Iterator<Item = &str> {
    let value = value
        .strip_prefix("file://")
        .or(value.strip_prefix("file:"))
        .unwrap_or(value)
        .trim_start_matches('<');
    let is_other_text =
        value.len() > 4096 || value.contains(char::is_whitespace) || value.contains("://");
    let items =
        if is_other_text { "" } else { value }.split(if is_search_path(value) { ':' } else { ',' });
    let is_of_other_syntax = |item: &str| {
        item.contains([':', '=', '^', '|', '\\', '"', '\'', '@']) || item.starts_with(['~', '$'])
    };
    items
        .filter(move |item| item.contains(['/', '.']) && !is_of_other_syntax(item))
        .take(MAX_USES)
}

impl PathUse {
    /// A file that a process is given as an operand.
    pub fn new(path: String, role: Role, source: Source, word: &Word, moment: &Rc<Moment>) -> Self {
        budget::keep(256 + 2 * path.len());
        Self {
            path,
            role,
            shape: Shape::File,
            source,
            name: String::new(),
            joint: " ",
            word: word.clone(),
            program: String::new(),
            moment: moment.clone(),
            context: Context::at(moment),
        }
    }

    /// The same use, of one item of its value. `directory` is what a relative path is relative to.
    pub fn of_item(&self, item: &str, directory: Option<&str>) -> Option<Self> {
        // Of a pattern, or of a name that is made at run time, only the directory is known.
        let wildcard = item.find(WILDCARDS);
        let known = wildcard.map_or(item, |at| &item[..item[..at].rfind('/').unwrap_or(0)]);
        // `--config=ns/name` and `--ca-file=example.com` are not relative paths; `--config=app.yaml` is.
        let is_file_name = item.starts_with("./")
            || has_input_extension(item)
            || Class::ProgramExtension.ends(item);
        let is_path = item.starts_with('/') || (is_file_name && self.role != Role::Other);
        if known.is_empty() || !is_path {
            return None;
        }
        budget::keep(256 + 2 * item.len() + self.name.len() + self.program.len());
        let path = paths::join(
            if item.starts_with('/') {
                "/"
            } else {
                directory?
            },
            known,
        );
        let mut used = Self {
            path,
            word: self.word.with(item),
            ..self.clone()
        };
        // A pattern may match nothing, and a search path need not have all its entries.
        if used.is_read() && (wildcard.is_some() || is_search_path(&self.word.text)) {
            used.role = Role::Wanted;
        }
        if wildcard.is_some() {
            used.shape = Shape::Directory;
            used.source = if self.source.is_certain() {
                Source::Name
            } else {
                self.source
            };
        }
        Some(used)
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
        self.source == Source::Name && self.word.origin == Origin::Image
    }

    pub fn is_relative(&self) -> bool {
        !self.word.text.starts_with('/')
    }

    pub fn is_required(&self) -> bool {
        matches!(self.role, Role::Input | Role::Source)
    }

    pub fn is_read(&self) -> bool {
        self.is_required() || self.role == Role::Wanted
    }

    /// It is required, or is a file that the command line names.
    pub fn is_probably_read(&self) -> bool {
        self.is_required()
            || (self.role == Role::Wanted && self.shape == Shape::File && !self.is_variable())
    }

    pub fn is_written(&self) -> bool {
        matches!(self.role, Role::Output | Role::Data)
    }

    /// `cp` and `ln` may replace what is there, leave it alone, or write to something inside it.
    pub fn may_be_replaced(&self, located: &Located) -> bool {
        self.is_written() && self.shape == Shape::Either && located.file.is_present()
    }
}
