//! The paths that an entry's rules find in an invocation.

use super::invocation::Invocation;
use super::modules;
use super::path_use::{PathUse, paths_in};
use super::settings::{Rank, Setting};
use super::table::{PathRule, Role, Shape, Source};
use crate::analysis::process::UNKNOWN;
use crate::evidence::lookup::Lookup;
use crate::paths;

pub fn of_invocation(invocation: &Invocation) -> Vec<PathUse> {
    let mut found = Vec::new();
    for rule in &invocation.program.paths {
        if matches!(rule.role, Role::Optional | Role::InlineConfig) || !invocation.applies(rule) {
            continue;
        }
        for (setting, path) in invocation.paths(rule) {
            let used = without_path(invocation, rule, &setting);
            if rule.list {
                let directory = invocation
                    .directory(setting.rank == Rank::Config)
                    .filter(|_| !rule.absolute_only);
                found.extend(
                    paths_in(&setting.value.text)
                        .filter_map(|item| used.of_item(item, directory.as_deref())),
                );
            } else {
                found.extend(with_path(invocation, rule, used, path));
            }
        }
    }
    found
}

fn without_path(invocation: &Invocation, rule: &PathRule, setting: &Setting) -> PathUse {
    let (process, is_default) = (invocation.execution.process, setting.rank == Rank::Default);
    // Another build may have another default, so a missing one only warns.
    let is_proved = rule.certain
        && invocation.serves()
        && (invocation.is_complete || !is_default)
        && !setting.is_doubtful;
    let role = match rule.role {
        Role::Config | Role::Include => Role::Input,
        Role::NodeScript | Role::PythonModule => Role::Source,
        role => role,
    };
    let (name, joint) = match (is_default, rule.source, role) {
        (false, ..) => setting.label.clone(),
        (true, Source::Layout, Role::Data) => ("a directory that it writes".to_owned(), ", "),
        (true, Source::Layout, _) => ("its configuration".to_owned(), ", "),
        (true, ..) => (format!("the default of {}", invocation.program.name), ", "),
    };
    let source = if is_proved {
        Source::Proved
    } else {
        rule.source
    };
    let used = PathUse::new(String::new(), role, source, &setting.value, &process.moment);
    PathUse {
        name,
        joint,
        shape: rule.shape.unwrap_or(Shape::Either),
        program: process.name().to_owned(),
        ..used
    }
}

fn with_path(
    invocation: &Invocation,
    rule: &PathRule,
    mut used: PathUse,
    path: Option<String>,
) -> Option<PathUse> {
    let path = path.filter(|path| !path.contains(['*', '?', '[', '{']));
    used.path = match rule.role {
        Role::PythonModule => {
            let (path, is_nowhere_else) = absent_module(invocation, &used)?;
            used.source = if is_nowhere_else {
                used.source
            } else {
                rule.source
            };
            path
        }
        Role::NodeScript => modules::node_script(invocation.execution.files, &path?),
        _ => path?,
    };
    used.shape = rule.shape.unwrap_or(match used.role {
        Role::Data => Shape::Directory,
        role if role == Role::Output || paths::extension(&used.path).is_some() => Shape::File,
        _ => Shape::Either,
    });
    Some(used)
}

fn absent_module(invocation: &Invocation, used: &PathUse) -> Option<(String, bool)> {
    let (execution, moment) = (invocation.execution, &used.moment);
    let listed = match moment.variable("PYTHONPATH", &execution.inherited) {
        _ if moment.may_be_installed => return None,
        Lookup::Absent => String::new(),
        found => found.present().filter(|list| !list.contains(UNKNOWN))?,
    };
    let others = listed
        .split(':')
        .filter(|root| !root.is_empty())
        .map(|root| moment.search.absolute(root));
    let roots: Option<Vec<_>> = [invocation.directory(false)]
        .into_iter()
        .chain(others)
        .collect();
    modules::absent_python_module(
        execution.files,
        used.word.known()?.split(':').next()?,
        &roots?,
    )
}
