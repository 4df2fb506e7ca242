//! What a program that is not followed does to the files and to the clock.

use super::state::{Context, Interpreter, State, Status};
use crate::analysis::files::view::{FileKind, Provider};
use crate::analysis::launch::{arguments, is_shell};
use crate::analysis::process::{ChangeKind, Process, UNKNOWN, Wait, Word};
use crate::analysis::programs::table::Tool;
use crate::analysis::user::User;
use crate::evidence::lookup::Lookup;
use crate::paths;
use crate::text::is_one_of;

const YEAR_SECONDS: f64 = 365.0 * 86400.0;

impl Interpreter<'_> {
    /// For the run's process with this index. Returns its status, or `None` if it never ends.
    pub fn take_effect(&mut self, index: usize, state: &State, context: Context) -> Option<Status> {
        let process = &self.run.processes[index];
        let (tool, line) = (process.tool(), process.line());
        let operands: Vec<String> = process.operands().map(|word| word.text.clone()).collect();
        let mentioned: Vec<String> = arguments(&process.argv[1..]).map(|argument| argument.value.to_owned()).collect();
        let is_vague = process.argv[1..].iter().any(|word| word.may_split && word.text.starts_with(UNKNOWN));
        let seconds = self.seconds(process, state).filter(|_| !is_vague || tool == Some(Tool::Quick));
        let is_endless = match tool {
            Some(Tool::Tail) => {
                process.has(|word| is_one_of(word, "-f -F --follow")) && !process.has(|word| word.starts_with("--pid"))
            }
            _ => seconds.is_some_and(|seconds| seconds >= YEAR_SECONDS),
        };
        let runs_others = process.has(|word| word.starts_with("-exec") || word == "-delete");
        let only_sets_permissions =
            process.argv.windows(2).filter(|pair| pair[0].text.starts_with("-exec")).all(|pair| {
                self.world
                    .programs
                    .of_executable(&pair[1].text)
                    .is_some_and(|program| matches!(program.tool, Some(Tool::ChangeOwner | Tool::ChangeMode)))
            });
        let (is_server, waits_for_ever) = (
            process.has(|word| word.starts_with('-') && word.contains('l')),
            process.has(|word| word.starts_with("--timeout=-")),
        );
        let may_write = process
            .has(|word| word.contains('>') || word.contains("system(") || word == "-o" || word.starts_with("--out"));
        let tool = tool.filter(|tool| *tool != Tool::Harmless || !may_write);
        self.output = output(process, state.user.as_deref());
        self.run.seconds = self.run.seconds.zip(seconds).map(|(before, own)| before + own);
        if (is_endless || waits_for_ever) && !context.is_detached && self.run.wait.is_none() && self.doubts == 0 {
            self.run.wait =
                Some(if is_endless && self.is_reached(state) { Wait::Endless(line) } else { Wait::Unbounded(line) });
        }

        let last = &operands[operands.len().saturating_sub(1)..];
        let (kind, changed) = match tool {
            _ if is_endless => {
                self.may_be_held_up = true;
                return context.is_detached.then_some(Status::Unknown);
            }
            Some(Tool::Client) if !is_server => return Some(Status::Unknown),
            Some(Tool::Cat | Tool::Sleep) if seconds.is_none() => {
                self.may_be_held_up = true;
                return Some(Status::Unknown);
            }
            Some(
                Tool::Quick
                | Tool::Harmless
                | Tool::Sleep
                | Tool::Tail
                | Tool::Cat
                | Tool::Sysctl
                | Tool::Id
                | Tool::Dirname
                | Tool::Basename,
            ) => {
                return Some(Status::Unknown);
            }
            Some(Tool::Find) if !runs_others => return Some(Status::Unknown),
            Some(Tool::Find) if only_sets_permissions => (ChangeKind::Permissions, &operands[..]),
            Some(Tool::Copy)
                if operands.len() > 1
                    && !self.run.processes[index].has(|word| word.starts_with("-t") || word == "-d") =>
            {
                (ChangeKind::Content, last)
            }
            Some(Tool::Copy | Tool::Link | Tool::Edit | Tool::Remove | Tool::Touch | Tool::Tee) => {
                (ChangeKind::Content, &operands[..])
            }
            Some(Tool::MakeDirectory) => (ChangeKind::Directory, &operands[..]),
            Some(Tool::ChangeOwner | Tool::ChangeMode) => {
                (ChangeKind::Permissions, operands.get(1..).unwrap_or_default())
            }
            _ => {
                if seconds.is_none() {
                    self.run_unknown();
                }
                self.may_be_signalled |= tool == Some(Tool::Signal);
                self.run.may_have_installed |= tool == Some(Tool::Installer);

                let named = mentioned.iter().filter(|word| {
                    word.contains(['/', '.']) && !word.contains([':', ' ']) && !word.starts_with(UNKNOWN)
                });
                let search = self.search(state);
                for path in named.filter(|word| search.absolute(word).is_some_and(|path| path != "/")) {
                    self.note_change(ChangeKind::Content, path, state);
                }
                return Some(Status::Unknown);
            }
        };
        changed.iter().for_each(|path| self.note_change(kind, path, state));
        Some(Status::Unknown)
    }

    /// How long a program takes at most, if that is known.
    fn seconds(&self, process: &Process, state: &State) -> Option<f64> {
        let spec = self.world.files.spec;
        let has_input = self.is_fed || spec.stdin || spec.tty;
        let are_plain = |words: Vec<&Word>| words.iter().all(|word| self.is_plain_file(&word.text, false, state));
        let is_instant = match process.tool() {
            _ if matches!(&process.argv[1..], [only] if is_one_of(&only.text, "--version --help")) => {
                !process.name().is_empty()
            }
            _ if reads_only_stdin(process) => !has_input,
            Some(Tool::Sleep) => {
                return process.operands().map(|time| time.text.trim_end_matches('s').parse::<f64>().ok()).sum();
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
            Some(Tool::Sysctl | Tool::Id | Tool::Dirname | Tool::Basename) => true,
            _ => process.argv.len() == 1 && process.program.as_ref().is_some_and(|program| program.wrapper.is_some()),
        };
        is_instant.then_some(0.0)
    }

    /// Whether opening it cannot wait, as opening a pipe can.
    pub fn is_plain_file(&self, path: &str, is_written: bool, state: &State) -> bool {
        let Some(path) = self.search(state).absolute(path).filter(|_| !path.contains(UNKNOWN)) else { return false };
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
        || process.program.as_ref().is_some_and(|program| program.interpreter);
    reads && !process.has(|word| word != "-" && !(is_shell && is_one_of(word, "-l --login -e -x")))
}

fn output(process: &Process, user: Option<&User>) -> Option<String> {
    let [_, only] = &process.argv[..] else { return None };
    let plain_path = only.known().filter(|path| path.starts_with('/') && !path.ends_with('/'));
    match process.tool()? {
        Tool::Id if only.text == "-u" => Some(user?.uid.to_string()),
        Tool::Dirname => Some(paths::parent(plain_path?).to_owned()),
        Tool::Basename => Some(paths::base_name(plain_path?).to_owned()),
        _ => None,
    }
}
