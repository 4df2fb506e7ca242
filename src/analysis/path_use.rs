//! The paths that a container's command line, script and variables name.

use super::launch::{Argument, CommandOrigin, Launch, Origin, arguments, is_shell};
use super::path_role::{self, Role, Shape};
use super::shell::script::{Script, Step};
use crate::k8s::pod::{Container, EnvVar};
use crate::paths::{self, base_name};
use crate::text::is_one_of;

/// Paths past this many in one container are not looked at.
pub const MAX_USES: usize = 256;

/// Where a path stops being known: a pattern, or a name that is made at run time.
const WILDCARDS: [char; 7] = ['*', '?', '[', '{', '$', '%', '('];

#[derive(Debug)]
pub struct PathUse {
    /// Absolute and clean.
    pub path: String,
    pub role: Role,
    pub shape: Shape,
    /// The flag or variable that names it; empty for an operand.
    pub name: String,
    pub origin: Origin,
    /// What stands between the name and the path, and the path as written.
    joint: &'static str,
    written: String,
    pub is_relative: bool,
    /// The program that is given it; empty if we do not know.
    pub program: String,
    pub context: Context,
}

/// What the commands around a use mean for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Context {
    /// Nothing runs before it, and the container fails if it does.
    Direct,
    /// The container fails if it does, but an earlier program may make the file where that is possible.
    AfterOthers,
    /// It may not be reached, or its failure may be ignored.
    Uncertain,
    /// An earlier command makes the file, or looks whether it is there.
    Supplied,
}

impl PathUse {
    /// As shown in a message: `--config=/etc/app.yaml`.
    pub fn text(&self) -> String {
        format!("{}{}{}", self.name, if self.name.is_empty() { "" } else { self.joint }, self.written)
    }

    /// A script that is started by its own path.
    pub fn of_script(written: &str, origin: Origin) -> Self {
        Self {
            path: paths::clean(written),
            role: Role::Source,
            shape: Shape::File,
            name: String::default(),
            origin,
            joint: "",
            written: written.into(),
            is_relative: false,
            program: String::default(),
            context: Context::Direct,
        }
    }

    pub fn is_variable(&self) -> bool {
        matches!(self.origin, Origin::Env(_))
    }

    pub fn is_written(&self) -> bool {
        matches!(self.role, Role::Output | Role::Data)
    }
}

struct Collector<'a> {
    working_dir: Option<&'a str>,
    uses: Vec<PathUse>,
}

struct Site<'a> {
    name: &'a str,
    joint: &'static str,
    program: &'a str,
    origin: Origin,
}

pub fn collect(container: &Container, launch: &Launch) -> Vec<PathUse> {
    let steps = launch.script.as_ref().map_or(&[][..], |script| &script.steps);
    let changes_dir = steps.iter().any(|step| matches!(step.program(), "cd" | "pushd"));
    let mut collector =
        Collector { working_dir: launch.working_dir.as_deref().filter(|_| !changes_dir), uses: Vec::new() };
    for (words, origin) in launch.commands() {
        let first = collector.uses.len();
        collector.command(words, origin, launch.program_known || launch.script_index.is_some());
        if let (CommandOrigin::Script(origin, index), Some(script)) = (origin, &launch.script) {
            for target in &script.steps[index].writes {
                collector.add(&Site { name: ">", joint: " ", program: "", origin }, target, |_| {
                    Some((Role::Output, Shape::File))
                });
            }
            for found in &mut collector.uses[first..] {
                found.context = context(script, index, found);
            }
        }
    }
    let first = collector.uses.len();
    collector.working_dir = None;
    let last_command = launch.commands().next_back().filter(|_| launch.program_known);
    let program = last_command.and_then(|(words, _)| words.first()).map_or("", String::as_str);
    let may_be_path = |variable: &EnvVar| variable.value.starts_with(['/', '$']);
    for (index, variable) in container.env.iter().enumerate().filter(|(_, variable)| may_be_path(variable)) {
        let is_overridden =
            || container.env[index + 1..].iter().take(MAX_USES).any(|later| later.name == variable.name);
        if let Some(value) =
            launch.environment.value(&variable.name).filter(|value| value.starts_with('/') && !is_overridden())
        {
            let site = Site { name: &variable.name, joint: "=", program, origin: Origin::Env(index) };
            collector.add(&site, value, |path| path_role::of_variable(&variable.name, path));
        }
    }
    for found in collector.uses[first..].iter_mut().filter(|_| launch.script_index.is_some()) {
        found.context = match &launch.script {
            Some(script) if script.steps.iter().any(|step| mentions(step, &found.path)) => Context::Supplied,
            Some(script) if !script.steps.is_empty() => context(script, script.steps.len() - 1, found),
            _ => Context::Uncertain,
        };
    }
    // A templating wrapper's `source:target`, or a postStart hook, names the file that it makes.
    let hook = container.lifecycle.post_start.iter().flat_map(|hook| &hook.exec).flat_map(|exec| &exec.command);
    for found in collector.uses.iter_mut().filter(|found| !found.is_written()) {
        let is_target = |word: &String| {
            !word.starts_with('-')
                && word
                    .strip_suffix(found.path.as_str())
                    .is_some_and(|rest| rest.starts_with('/') && rest.ends_with(':'))
        };
        if launch.argv.iter().any(is_target) || hook.clone().any(|word| word.contains(found.path.as_str())) {
            found.context = Context::Supplied;
        }
    }
    collector.uses
}

impl Collector<'_> {
    fn command(&mut self, words: &[String], origin: CommandOrigin, has_program: bool) {
        let program_path = words.first().filter(|_| has_program).map_or("", String::as_str);
        let program = base_name(program_path);
        if takes_foreign_paths(program) || words.iter().any(|word| changes_root(word)) {
            return;
        }
        let last = words.len().saturating_sub(1);
        for Argument { flag, value, index, apart } in
            arguments(words).filter(|argument| argument.index > 0 || !has_program)
        {
            let classify = |path: &str| match (program, flag) {
                ("mkdir", _) => Some((Role::Output, Shape::Directory)),
                ("touch" | "tee", _) | ("curl", Some("-c" | "--cookie-jar")) => Some((Role::Output, Shape::File)),
                ("cp" | "mv" | "ln" | "install", _) if index == last => Some((Role::Output, Shape::Either)),
                ("source" | ".", _) if index == 1 => Some((Role::Source, Shape::File)),
                ("cp" | "cat", _) => {
                    Some((Role::Other, if paths::extension(path).is_some() { Shape::File } else { Shape::Either }))
                }
                _ if is_inert(program) || is_file_tool(program) => None,
                (_, None) if index == 1 && is_interpreter(program) => Some((Role::Source, Shape::File)),
                (_, Some(flag)) => path_role::of_flag(flag, path),
                (_, None) => Some(path_role::of_operand(path)),
            };
            let site = Site {
                name: flag.unwrap_or(""),
                joint: if apart { " " } else { "=" },
                program: program_path,
                origin: origin.of_word(index),
            };
            self.add(&site, value, classify);
        }
    }

    fn add(&mut self, site: &Site, value: &str, classify: impl Fn(&str) -> Option<(Role, Shape)>) {
        let value = value.strip_prefix("file://").or(value.strip_prefix("file:")).unwrap_or(value);
        if value.len() > 4096
            || !value.contains(['/', '.'])
            || value.contains(char::is_whitespace)
            || value.contains("://")
        {
            return;
        }
        let is_search_path = value.contains(':') && value.split(':').all(|item| item.starts_with('/'));
        for item in value.split(if is_search_path { ':' } else { ',' }).take(MAX_USES.saturating_sub(self.uses.len())) {
            // These belong to some other syntax than a path's.
            if item.contains([':', '=', '^', '|', '\\', '"', '\'', '@']) || item.starts_with(['~', '$']) {
                continue;
            }
            let Some((mut role, mut shape)) = classify(item) else { continue };
            // Of a pattern, or of a name that is made at run time, only the directory is known.
            let wildcard = item.find(WILDCARDS);
            let known = wildcard.map_or(item, |at| &item[..item[..at].rfind('/').unwrap_or(0)]);
            if wildcard.is_some() {
                shape = Shape::Directory;
            }
            // A pattern may match nothing, and a search path need not have all its entries.
            if matches!(role, Role::Input | Role::Source) && (wildcard.is_some() || is_search_path) {
                role = Role::LikelyInput;
            }
            let is_relative = !item.starts_with('/');
            let path = match self.working_dir {
                _ if known.is_empty() => continue,
                _ if !is_relative => paths::clean(known),
                Some(dir) if names_relative_file(role, item) => paths::clean(&format!("{dir}/{known}")),
                _ => continue,
            };
            self.uses.push(PathUse {
                path,
                role,
                shape,
                name: site.name.into(),
                origin: site.origin,
                joint: site.joint,
                written: item.into(),
                is_relative,
                program: site.program.into(),
                context: Context::Direct,
            });
        }
    }
}

/// `--config=ns/name` and `--ca-file=example.com` are not relative paths; `--config=app.yaml` is.
fn names_relative_file(role: Role, value: &str) -> bool {
    let looks_like_file = value.starts_with("./") || path_role::of_operand(value).0 == Role::LikelyInput;
    let is_program_text =
        paths::extension(value).is_some_and(|end| matches!(end, "sh" | "py" | "js" | "rb" | "log" | "pid"));
    matches!(role, Role::Input | Role::LikelyInput | Role::Source | Role::Output | Role::Data)
        && (looks_like_file || is_program_text)
}

fn context(script: &Script, index: usize, found: &PathUse) -> Context {
    let earlier = &script.steps[..index];
    if !found.is_written() && earlier.iter().any(|step| mentions(step, &found.path)) {
        Context::Supplied
    } else if !script.steps[index].decisive {
        Context::Uncertain
    } else if earlier.iter().any(may_write_anywhere) {
        Context::AfterOthers
    } else {
        Context::Direct
    }
}

/// Whether a step names the path, or a directory that holds it, in a way that could make or test it.
fn mentions(step: &Step, path: &str) -> bool {
    let names = |word: &String| {
        let word = word.rsplit('=').next().unwrap_or(word);
        let known = word.split(['$', '*']).next().unwrap_or(word);
        if word.starts_with('/') {
            let named = paths::clean(known);
            named != "/" && (paths::is_within(path, &named) || paths::is_within(&named, path))
        } else {
            base_name(word) == base_name(path)
        }
    };
    let only_prints = matches!(step.program(), "echo" | "printf");
    step.writes.iter().any(names) || (!only_prints && step.words.iter().skip(1).any(names))
}

pub fn may_write_anywhere(step: &Step) -> bool {
    let is_vague = |word: &String| !word.starts_with(['/', '-']) || word.contains('$');
    let program = step.program();
    let is_plain_copy =
        matches!(program, "cp" | "mv" | "ln" | "mkdir" | "touch" | "tee") && !step.words.last().is_some_and(is_vague);
    let is_harmless = is_inert(program) || is_plain_copy || matches!(program, "" | "cat" | "chmod" | "chown" | "rm");
    !is_harmless || step.writes.iter().any(is_vague)
}

/// Programs that change no file and do not mind a missing one.
fn is_inert(program: &str) -> bool {
    is_one_of(
        program,
        "echo printf sleep true false : [ [[ test set export cd ls date trap umask ulimit exit id hostname pwd env \
        wait nc unset stat",
    )
}

/// Whether a program is a small tool, which reads no file that a variable names.
pub fn ignores_variables(program: &str) -> bool {
    let program = base_name(program);
    is_inert(program) || is_file_tool(program) || matches!(program, "cp" | "mkdir" | "cat" | "nslookup")
}

/// Programs whose short flags say nothing about configuration.
fn is_file_tool(program: &str) -> bool {
    is_one_of(
        program,
        "rm rmdir mv ln install chmod chown sed grep awk find tail head tar mknod mkfifo mount umount cut wc touch \
        inotifywait keytool ssh-keygen",
    )
}

fn changes_root(word: &str) -> bool {
    matches!(base_name(word), "nsenter" | "chroot")
}

fn takes_foreign_paths(program: &str) -> bool {
    is_one_of(program, "ssh scp rsync docker podman nerdctl ctr crictl kubectl oc systemd-run")
}

pub fn is_interpreter(program: &str) -> bool {
    let stem = base_name(program).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    is_shell(program) || matches!(stem, "python" | "node" | "ruby" | "perl" | "php")
}
