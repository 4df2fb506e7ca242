//! The paths among the arguments and variables of a program that the table does not explain.

use std::rc::Rc;

use crate::analysis::launch::{Argument, arguments};
use crate::analysis::path_role::{self, Role, Shape};
use crate::analysis::path_use::{Basis, MAX_USES, PathUse};
use crate::analysis::process::{Moment, Process, Word};
use crate::analysis::programs::table::Tool;
use crate::paths;
use crate::text::is_one_of;

/// Where a path stops being known: a pattern, or a name that is made at run time.
const WILDCARDS: [char; 7] = ['*', '?', '[', '{', '$', '%', '('];

/// Where a value is written, and who is given it.
pub struct Site<'a> {
    pub name: &'a str,
    pub joint: &'static str,
    pub word: &'a Word,
    pub program: &'a str,
    pub moment: &'a Rc<Moment>,
    /// What a relative path is relative to, if that is known.
    pub directory: Option<&'a str>,
    pub basis: Basis,
}

/// `is_explained`: the program table has said what the word with this index is.
pub fn of_arguments(
    process: &Process,
    directory: Option<&str>,
    is_explained: &dyn Fn(usize) -> bool,
) -> Vec<PathUse> {
    let (tool, last) = (process.tool(), process.argv.len() - 1);
    let names_a_root = |word: &str| is_one_of(paths::base_name(word), "nsenter chroot");
    let found = arguments(&process.argv)
        .filter(|argument| argument.index > 0 && !is_explained(argument.index));
    let of_argument = |Argument {
                           flag,
                           value,
                           index,
                           apart,
                       }: Argument| {
        let classify = |path: &str| match (tool, flag) {
            (Some(Tool::MakeDirectory), _) => Some((Role::Output, Shape::Directory)),
            (Some(Tool::Touch), Some("-r" | "-c")) => None,
            (Some(Tool::Touch | Tool::Tee), _) => Some((Role::Output, Shape::File)),
            (Some(Tool::Copy | Tool::Link), _)
                if index == last
                    && process.operands().count() > 1
                    && !process.has(|word| word.starts_with("-t")) =>
            {
                Some((Role::Output, Shape::Either))
            }
            (Some(Tool::Copy | Tool::Cat), _) => Some((
                Role::Other,
                if paths::extension(path).is_some() {
                    Shape::File
                } else {
                    Shape::Either
                },
            )),
            (Some(_), _) => None,
            (None, Some(flag)) => path_role::of_flag(flag, path),
            (None, None) => Some(path_role::of_operand(path)),
        };
        let (name, joint) = (flag.unwrap_or(""), if apart { " " } else { "=" });
        let basis = if tool.is_some() {
            Basis::Certain
        } else {
            Basis::Guess
        };
        Site {
            name,
            joint,
            word: &process.argv[index],
            program: process.name(),
            moment: &process.moment,
            directory,
            basis,
        }
        .uses(value, classify)
    };
    if process.has(names_a_root) {
        Vec::new()
    } else {
        found.flat_map(of_argument).take(MAX_USES).collect()
    }
}

impl Site<'_> {
    /// A value may be a list, a search path or a pattern.
    pub fn uses(
        &self,
        value: &str,
        classify: impl Fn(&str) -> Option<(Role, Shape)>,
    ) -> Vec<PathUse> {
        let value = value
            .strip_prefix("file://")
            .or(value.strip_prefix("file:"))
            .unwrap_or(value);
        if value.len() > 4096
            || !value.contains(['/', '.'])
            || value.contains(char::is_whitespace)
            || value.contains("://")
        {
            return Vec::new();
        }
        let is_search_path =
            value.contains(':') && value.split(':').all(|item| item.starts_with('/'));
        // These belong to some other syntax than a path's.
        let is_path = |item: &&str| {
            !item.contains([':', '=', '^', '|', '\\', '"', '\'', '@'])
                && !item.starts_with(['~', '$'])
        };
        let items = value
            .split(if is_search_path { ':' } else { ',' })
            .filter(is_path)
            .take(MAX_USES);
        items
            .filter_map(|item| self.use_of(item, classify(item)?, is_search_path))
            .collect()
    }

    fn use_of(
        &self,
        item: &str,
        (mut role, shape): (Role, Shape),
        is_search_path: bool,
    ) -> Option<PathUse> {
        // Of a pattern, or of a name that is made at run time, only the directory is known.
        let wildcard = item.find(WILDCARDS);
        let known = wildcard.map_or(item, |at| &item[..item[..at].rfind('/').unwrap_or(0)]);
        // A pattern may match nothing, and a search path need not have all its entries.
        if matches!(role, Role::Input | Role::Source) && (wildcard.is_some() || is_search_path) {
            role = Role::LikelyInput;
        }
        let path = match self.directory {
            _ if known.is_empty() => return None,
            _ if item.starts_with('/') => paths::clean(known),
            Some(directory) if names_relative_file(role, item) => paths::join(directory, known),
            _ => return None,
        };
        Some(PathUse {
            shape: if wildcard.is_some() {
                Shape::Directory
            } else {
                shape
            },
            name: self.name.into(),
            joint: self.joint,
            program: self.program.into(),
            ..PathUse::new(
                path,
                role,
                if wildcard.is_some() {
                    Basis::Guess
                } else {
                    self.basis
                },
                &self.word.with(item),
                self.moment,
            )
        })
    }
}

/// `--config=ns/name` and `--ca-file=example.com` are not relative paths; `--config=app.yaml` is.
fn names_relative_file(role: Role, value: &str) -> bool {
    let looks_like_file =
        value.starts_with("./") || path_role::of_operand(value).0 == Role::LikelyInput;
    let is_program_text =
        paths::extension(value).is_some_and(|end| is_one_of(end, "sh py js rb log pid"));
    !matches!(role, Role::Other | Role::Doubtful) && (looks_like_file || is_program_text)
}
