//! The paths that standard tools and the shell itself read and write.

use std::rc::Rc;

use super::path_use::{PathUse, paths_in};
use super::table::{Role, Shape, Source, Tool};
use crate::analysis::process::{Moment, Opened, Process, Word};
use crate::paths;

pub fn of_tool(process: &Process, tool: Tool) -> Vec<PathUse> {
    let has_flag = |letter: char, long: &str| {
        process.has(|word| {
            word.starts_with(long)
                || (word.starts_with('-') && !word.starts_with("--") && word.contains(letter))
        })
    };
    let is_of_no_file = match tool {
        Tool::Touch => has_flag('c', "--no-create") || has_flag('r', "--reference"),
        // The target then comes first, and may be the flag's value.
        Tool::Copy => has_flag('t', "--target-directory"),
        // `install` can also make directories.
        Tool::Link => {
            has_flag('t', "--target-directory")
                || has_flag('d', "--directory")
                || has_flag('D', "--directory")
        }
        _ => false,
    };
    if is_of_no_file {
        return Vec::new();
    }
    let operands: Vec<_> = process.operands().collect();
    let mut found = Vec::new();
    for (index, word) in operands.iter().enumerate() {
        let is_target = index > 0 && index + 1 == operands.len();
        let role = match tool {
            Tool::MakeDirectory => (Role::Output, Shape::Directory),
            Tool::Touch | Tool::Tee => (Role::Output, Shape::File),
            Tool::Copy | Tool::Link if is_target => (Role::Output, Shape::Either),
            Tool::Copy | Tool::Cat if paths::extension(&word.text).is_some() => {
                (Role::Other, Shape::File)
            }
            Tool::Copy | Tool::Cat => (Role::Other, Shape::Either),
            _ => break,
        };
        found.extend(uses(word, role, process.name(), &process.moment));
    }
    found
}

pub fn of_opened(Opened { by, path, moment }: &Opened) -> Vec<PathUse> {
    let (role, name) = match by.as_str() {
        ">" => (Role::Output, ">"),
        "<" => (Role::Input, "<"),
        _ => (Role::Source, ""),
    };
    let named = |used| PathUse {
        name: name.to_owned(),
        ..used
    };
    uses(path, (role, Shape::File), by, moment)
        .into_iter()
        .map(named)
        .collect()
}

fn uses(
    word: &Word,
    (role, shape): (Role, Shape),
    program: &str,
    moment: &Rc<Moment>,
) -> Vec<PathUse> {
    let template = PathUse {
        shape,
        program: program.to_owned(),
        ..PathUse::new(String::new(), role, Source::Shell, word, moment)
    };
    paths_in(&word.text)
        .filter_map(|item| template.of_item(item, moment.search.directory.as_deref()))
        .collect()
}
