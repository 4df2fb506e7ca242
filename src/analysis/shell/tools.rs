//! What a program that is not followed does to the files and to the clock.

use super::interpreter::Interpreter;
use super::state::{Context, State, Status};
use crate::analysis::files::view::{FileKind, Provider};
use crate::analysis::launch::is_shell;
use crate::analysis::process::{ChangeKind, Process, UNKNOWN, Wait, Word};
use crate::analysis::program::table::Tool;
use crate::evidence::lookup::Lookup;
use crate::paths;

const YEAR_SECONDS: f64 = 365.0 * 86400.0;

impl Interpreter<'_> {
    /// For the run's process with this index. Returns its status, or `None` if it never ends.
    pub fn take_effect(&mut self, index: usize, state: &State, context: Context) -> Option<Status> {
        self.print_output_of(index, state);
        let process = &self.run.processes[index];
        let is_vague = process.argv[1..]
            .iter()
            .any(|word| word.may_split && word.text.starts_with(UNKNOWN));
        let seconds = self
            .seconds(process, state)
            .filter(|_| !is_vague || process.tool() == Some(Tool::Quick));
        let tool = process
            .tool()
            .filter(|tool| *tool != Tool::Harmless || !may_write(process));
        let is_endless = match tool {
            Some(Tool::Tail) => {
                process.has(|word| matches!(word, "-f" | "-F" | "--follow"))
                    && !process.has(|word| word.starts_with("--pid"))
            }
            _ => seconds.is_some_and(|seconds| seconds >= YEAR_SECONDS),
        };
        let waits_for_ever = process.has(|word| word.starts_with("--timeout=-"));
        self.run.seconds = self
            .run
            .seconds
            .zip(seconds)
            .map(|(before, own)| before + own);
        if (is_endless || waits_for_ever)
            && !context.is_detached
            && self.run.wait.is_none()
            && self.doubts == 0
        {
            let wait = if is_endless && self.is_reached(state) {
                Wait::Endless
            } else {
                Wait::Unbounded
            };
            self.run.wait = Some(wait(process.line()));
        }
        if is_endless {
            self.may_be_held_up = true;
            return context.is_detached.then_some(Status::Unknown);
        }

        self.may_be_held_up |= matches!(tool, Some(Tool::Cat | Tool::Sleep)) && seconds.is_none();
        let (kind, changed) = match tool.and_then(|tool| self.changes_by(tool, process)) {
            Some((kind, operands)) => (
                kind,
                Vec::from_iter(operands.iter().map(|word| word.text.clone())),
            ),
            None => {
                let mentioned = self.mentioned_paths(process, state);
                if seconds.is_none() {
                    self.run_unknown();
                }
                self.may_be_signalled |= tool == Some(Tool::Signal);
                self.run.may_have_installed |= tool == Some(Tool::Installer);
                self.run.has_run_installer |= tool == Some(Tool::Installer);
                (ChangeKind::Content, mentioned)
            }
        };
        changed
            .iter()
            .for_each(|path| self.note_change(kind, path, state));
        Some(Status::Unknown)
    }

    fn print_output_of(&mut self, index: usize, state: &State) {
        let Process { argv, .. } = &self.run.processes[index];
        let (argv, tool) = (argv.clone(), self.run.processes[index].tool());
        let words: Option<Vec<&str>> = argv[1..].iter().map(Word::known).collect();
        let is_plain_path = |path: &str| {
            !path.is_empty()
                && !path.starts_with('-')
                && !path.contains("//")
                && (path == "/" || !path.ends_with('/'))
        };
        let output = match (tool, words.as_deref()) {
            (Some(Tool::Cat), Some([])) => return self.pass_input_on(),
            (Some(Tool::Find), _) => {
                let found = self.found_by_find(&argv);
                return self.print(found.as_deref());
            }
            (Some(Tool::Sort), Some([] | ["-V" | "-n"])) => {
                let lines = self.take_input(false).map(|text| sorted(&text));
                return self.print(lines.as_deref());
            }
            (Some(Tool::Id), Some(["-u"])) => state.user.as_ref().map(|user| user.uid.to_string()),
            (Some(Tool::Mktemp), Some([] | ["-d"])) => Some(format!("/tmp/{UNKNOWN}")),
            (Some(Tool::Uname), Some([] | ["-s"])) => Some("Linux".to_owned()),
            (Some(Tool::Dirname), Some([path])) if is_plain_path(path) => {
                Some(match path.rsplit_once('/') {
                    Some((directory, _)) => {
                        if directory.is_empty() { "/" } else { directory }.to_owned()
                    }
                    None => ".".to_owned(),
                })
            }
            (Some(Tool::Basename), Some([path])) if is_plain_path(path) && *path != "/" => {
                Some(paths::base_name(path).to_owned())
            }
            _ => None,
        };
        self.print(output.map(|line| line + "\n").as_deref());
    }

    /// What a tool changes, and in which of its operands. `None` if it may do anything.
    fn changes_by<'p>(
        &self,
        tool: Tool,
        process: &'p Process,
    ) -> Option<(ChangeKind, Vec<&'p Word>)> {
        let operands: Vec<&Word> = process.operands().collect();
        let nothing = (ChangeKind::Content, Vec::new());
        Some(match tool {
            Tool::Quick | Tool::Harmless | Tool::Sleep | Tool::Tail | Tool::Cat => nothing,
            Tool::Sysctl
            | Tool::Id
            | Tool::Dirname
            | Tool::Basename
            | Tool::Uname
            | Tool::Mktemp => nothing,
            Tool::Sed
                if !process.has(|word| {
                    word.starts_with("--in")
                        || (word.starts_with('-') && !word.starts_with("--") && word.contains('i'))
                }) =>
            {
                nothing
            }
            Tool::Sed => (
                ChangeKind::Content,
                operands
                    .into_iter()
                    .skip(usize::from(!process.has(|word| word == "-f")))
                    .collect(),
            ),
            Tool::Sort if !may_write(process) => nothing,
            Tool::Installer
                if operands.first().is_some_and(|first| {
                    process
                        .program
                        .as_ref()
                        .is_some_and(|program| program.other_modes.contains(&first.text))
                }) =>
            {
                nothing
            }
            Tool::Copy if let Some(directory) = target_directory(process) => {
                (ChangeKind::Content, vec![directory])
            }
            // With `-l` it is a server.
            Tool::Client if !process.has(|word| word.starts_with('-') && word.contains('l')) => {
                nothing
            }
            Tool::Find if !process.has(|word| word.starts_with("-exec") || word == "-delete") => {
                nothing
            }
            Tool::Find if self.only_sets_permissions(process) => {
                (ChangeKind::Permissions, operands)
            }
            Tool::Copy
                if operands.len() > 1
                    && !process.has(|word| word.starts_with("-t") || word == "-d") =>
            {
                (ChangeKind::Content, operands[operands.len() - 1..].to_vec())
            }
            Tool::Copy | Tool::Link | Tool::Edit | Tool::Remove | Tool::Touch | Tool::Tee => {
                (ChangeKind::Content, operands)
            }
            Tool::MakeDirectory => (ChangeKind::Directory, operands),
            Tool::ChangeOwner | Tool::ChangeMode => (
                ChangeKind::Permissions,
                operands.into_iter().skip(1).collect(),
            ),
            _ => return None,
        })
    }

    fn only_sets_permissions(&self, find: &Process) -> bool {
        find.argv
            .windows(2)
            .filter(|pair| pair[0].text.starts_with("-exec"))
            .all(|pair| {
                let program = self.world.programs.of_executable(&pair[1].text);
                program.is_some_and(|program| {
                    matches!(program.tool, Some(Tool::ChangeOwner | Tool::ChangeMode))
                })
            })
    }

    /// The arguments that may be paths, any of which an unknown program may write.
    fn mentioned_paths(&self, process: &Process, state: &State) -> Vec<String> {
        let search = self.search(state);
        let may_be_path = |word: &&str| {
            word.contains(['/', '.'])
                && !word.contains([':', ' '])
                && !word.starts_with(UNKNOWN)
                && search.absolute(word).is_some_and(|path| path != "/")
        };
        let values = process.argv[1..].iter().map(|word| {
            word.text
                .split_once('=')
                .map_or(word.text.as_str(), |(_, value)| value)
        });
        values
            .filter(|value| !value.starts_with('-'))
            .filter(may_be_path)
            .map(str::to_owned)
            .collect()
    }

    /// How long a program takes at most, if that is known.
    fn seconds(&self, process: &Process, state: &State) -> Option<f64> {
        let spec = self.world.files.spec;
        let has_input = self.is_fed() || spec.stdin || spec.tty;
        let prints_document =
            process.tool() == Some(Tool::Cat) && self.streams.ends.document.is_some();
        let are_plain = |words: Vec<&Word>| {
            words
                .iter()
                .all(|word| self.is_plain_file(&word.text, false, state))
        };
        let is_instant = match process.tool() {
            _ if matches!(&process.argv[1..], [only] if matches!(only.text.as_str(), "--version" | "--help")) => {
                !process.name().is_empty()
            }
            _ if reads_only_stdin(process) => !has_input || prints_document,
            Some(Tool::Sleep) => {
                return process
                    .operands()
                    .map(|time| time.text.trim_end_matches('s').parse::<f64>().ok())
                    .sum();
            }
            Some(Tool::Cat) => are_plain(process.operands().collect()),
            Some(Tool::Copy) => are_plain(process.operands().rev().skip(1).collect()),
            Some(
                Tool::Quick
                | Tool::Remove
                | Tool::Link
                | Tool::MakeDirectory
                | Tool::Touch
                | Tool::ChangeOwner
                | Tool::ChangeMode,
            ) => true,
            Some(
                Tool::Sysctl
                | Tool::Id
                | Tool::Dirname
                | Tool::Basename
                | Tool::Uname
                | Tool::Mktemp,
            ) => true,
            _ => {
                process.argv.len() == 1
                    && process
                        .program
                        .as_ref()
                        .is_some_and(|program| program.wrapper.is_some())
            }
        };
        is_instant.then_some(0.0)
    }

    /// Whether opening it cannot wait, as opening a pipe can.
    pub fn is_plain_file(&self, path: &str, is_written: bool, state: &State) -> bool {
        let Some(path) = self
            .search(state)
            .absolute(path)
            .filter(|_| !path.contains(UNKNOWN))
        else {
            return false;
        };
        let located = self.world.files.locate(&path);
        match located.provider {
            Provider::Given => false,
            Provider::Mount { listing: None, .. } => is_written,
            _ => located.file != Lookup::Present(FileKind::Something),
        }
    }
}

/// A shell or interpreter with nothing to run, or `cat` with no file.
pub fn reads_only_stdin(process: &Process) -> bool {
    let is_shell = is_shell(process.name());
    let reads = is_shell
        || process.tool() == Some(Tool::Cat)
        || process
            .program
            .as_ref()
            .is_some_and(|program| program.interpreter);
    reads
        && !process.has(|word| {
            word != "-" && !(is_shell && matches!(word, "-l" | "--login" | "-e" | "-x"))
        })
}

/// Whether a tool such as `awk` is told to write a file or to run a command.
fn may_write(process: &Process) -> bool {
    process.has(|word| {
        word.contains('>') || word.contains("system(") || word == "-o" || word.starts_with("--out")
    })
}

/// Hooks are numbered with as many digits each, so every way of sorting them agrees.
fn sorted(text: &str) -> String {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines.into_iter().flat_map(|line| [line, "\n"]).collect()
}

/// The operand after `-t`, with which `cp` takes all the others for sources.
pub fn target_directory(process: &Process) -> Option<&Word> {
    let is_flag = |word: &str| {
        word == "--target-directory"
            || (word.starts_with('-') && !word.starts_with("--") && word.ends_with('t'))
    };
    process
        .argv
        .windows(2)
        .find(|pair| is_flag(&pair[0].text))
        .map(|pair| &pair[1])
}
