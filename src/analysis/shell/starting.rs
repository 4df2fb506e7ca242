//! Starts a program: finds its file, and follows it if it is a wrapper, a shell or a shell script.

use std::rc::Rc;
use std::sync::Arc;

use super::interpreter::Interpreter;
use super::state::{Context, Dialect, Options, State, Status};
use crate::analysis::files::loading::interpreter_line;
use crate::analysis::files::view::{FileKind, FileText, Located, Search, TextSource};
use crate::analysis::launch::is_shell;
use crate::analysis::process::{
    Change, ChangeKind, Opened, Process, SourceFile, Starter, Variable, Word,
};
use crate::analysis::program::table::Program;
use crate::analysis::user::User;
use crate::budget;
use crate::evidence::layer::EntryKind;
use crate::evidence::lookup::Lookup;
use crate::paths;

/// Of script files, for one command.
const MAX_SCRIPT_BYTES: usize = 2 << 20;

impl Interpreter<'_> {
    /// Returns its status, or `None` if it never ends.
    pub fn start(
        &mut self,
        argv: Vec<Word>,
        state: &State,
        context: Context,
        starter: Starter,
    ) -> Option<Status> {
        let (name, files) = (
            argv[0].known().unwrap_or_default().to_owned(),
            self.world.files,
        );
        let starter = if starter == Starter::Shell && self.may_be_applet(&name, state) {
            Starter::MultiCall
        } else {
            starter
        };
        let moment = self.moment(state, context);
        let found = if name.is_empty() {
            Lookup::Unknown
        } else {
            files.find_program(&name, &moment.search)
        };
        let is_missing = found.is_absent()
            && starter != Starter::MultiCall
            && !state.is_lost
            && !state.has_other_variables
            && !self.may_have_made(&name, &moment.search);
        let file = found.present();
        let script = file
            .as_ref()
            .and_then(|file| self.shell_script(file, starter));
        // What PATH finds in `/app` is somebody's own program, whatever its name.
        let is_standard = file.as_ref().is_none_or(|file| {
            !file.file.is_present()
                || self
                    .world
                    .programs
                    .of_executable(&format!(
                        "{}/{}",
                        paths::parent(&file.path),
                        paths::base_name(&name)
                    ))
                    .is_some()
                || file.path.starts_with("/usr/lib")
        });
        let program = self
            .world
            .programs
            .of_executable(&name)
            .filter(|program| script.is_none() && (program.tool.is_none() || is_standard))
            .cloned();
        let index = self.run.processes.len();
        budget::keep(128 * argv.len());
        self.run.processes.push(Process {
            argv: argv.clone(),
            program: program.clone(),
            starter,
            is_followed: false,
            is_exec: context.is_exec,
            moment,
        });
        if is_missing {
            self.has_missed_a_program = true;
            return Some(Status::Failure);
        }
        let child = || State {
            variables: state.exported(),
            functions: Rc::default(),
            ..state.clone()
        };
        let context = Context {
            is_tested: false,
            ..context.within(state)
        };
        let texts: Vec<&str> = argv.iter().map(|word| word.text.as_str()).collect();
        let wrapped = program
            .as_ref()
            .and_then(|program| Some((program, program.wrapped(&texts)?)));
        let shell_argv: Option<Vec<Word>> = match (script, &file) {
            (Some(interpreter), Some(file)) => {
                let words = interpreter
                    .iter()
                    .chain([&file.path])
                    .map(|text| argv[0].with(text));
                Some(words.chain(argv[1..].iter().cloned()).collect())
            }
            _ => is_shell(&name).then(|| argv.clone()),
        };
        if let Some((program, (at, user))) =
            wrapped.filter(|(_, (at, _))| argv[..=*at].iter().all(|word| !word.may_split))
        {
            self.run.processes[index].is_followed = true;
            return self.unwrap(program, &argv, at, user, child(), context);
        } else if let Some(shell_argv) = shell_argv {
            if is_shell(&shell_argv[0].text) {
                return self.start_shell(&shell_argv, child(), context, index);
            }
            // The `#!` line names a wrapper, whose argument is the shell.
            self.run.processes[index].is_followed = true;
            return self.start(shell_argv, state, context, Starter::Wrapper);
        }
        if file.as_ref().is_some_and(|file| {
            files
                .entry(file)
                .is_none_or(|entry| entry.kind != EntryKind::Elf)
        }) && program.is_none()
        {
            self.run.may_have_installed |= !context.is_last;
            self.run.has_run_installer |= !context.is_last
                && file
                    .as_ref()
                    .is_some_and(|file| files.entry(file).is_none());
        }
        self.take_effect(index, state, context)
    }

    pub fn may_be_applet(&self, name: &str, state: &State) -> bool {
        let applets = self
            .world
            .programs
            .of_executable("busybox")
            .map_or(&[][..], |program| &program.built_ins);
        matches!(state.dialect, Dialect::BusyBox | Dialect::Unknown)
            && applets.iter().any(|applet| applet == name)
    }

    pub fn may_have_made(&self, program: &str, search: &Search) -> bool {
        let files = self.world.files;
        search.candidates(program).is_none_or(|candidates| {
            candidates
                .iter()
                .map(|path| files.locate(path))
                .any(|file| {
                    !self.is_unchanged(&file)
                        || (self.run.may_have_installed && !files.is_immutable(&file))
                })
        })
    }

    fn unwrap(
        &mut self,
        program: &Program,
        argv: &[Word],
        at: usize,
        user: Option<&str>,
        state: State,
        context: Context,
    ) -> Option<Status> {
        let mut state = State {
            options: Options::OFF,
            ..state
        };
        let wrapper = program.wrapper.as_ref()?;
        for (name, value) in argv[1..at]
            .iter()
            .filter(|_| wrapper.sets_variables)
            .filter_map(|word| word.text.split_once('='))
        {
            state.put(
                name,
                Some(Variable::exported(Lookup::Present(value.to_owned())).into()),
            );
        }
        if let Some(user) = user {
            state.user = User::named(user, self.world.files.layers()).map(Rc::new);
        }
        let starter = if program.built_ins.is_empty() {
            Starter::Wrapper
        } else {
            Starter::MultiCall
        };
        let context = Context {
            is_detached: context.is_detached || wrapper.limits_time,
            ..context
        };
        let (mut status, mut command) = (None, argv[at..].to_vec());
        if wrapper.flags_anywhere && command.get(1).is_some_and(|word| word.text == "--") {
            command.remove(1);
        }
        self.nested(state, |this, state| {
            status = this
                .start(command, &state, context, starter)
                .map(Status::or_failure);
            None
        })
        .map_or(status, |_| Some(Status::Unknown))
    }

    /// If the file is a shell script whose text we have: the command line of its shell.
    fn shell_script(&self, file: &Located, starter: Starter) -> Option<Vec<String>> {
        let FileText { text, source } = self
            .world
            .files
            .text(file)
            .filter(|_| file.file == Lookup::Present(FileKind::File { executable: true }))?;
        let words = match interpreter_line(&text) {
            Some((words, _)) => words,
            None => Some(vec![UNNAMED_SHELL]).filter(|_| starter != Starter::Runtime)?,
        };
        let is_wrapped_shell = words.len() == 2
            && is_shell(words[1])
            && self
                .world
                .programs
                .of_executable(words[0])
                .is_some_and(|program| program.wrapper.is_some());
        ((is_shell(words[0]) || is_wrapped_shell)
            && words.len() <= 2
            && source != TextSource::Secret)
            .then(|| words.into_iter().map(str::to_owned).collect())
    }

    /// Records that the shell opens a script, and returns its text and place if it can be followed.
    pub fn read_script(
        &mut self,
        by: &str,
        path: &Word,
        state: &State,
        context: Context,
    ) -> Option<(Arc<str>, Rc<Word>)> {
        let (files, search, written) = (self.world.files, self.search(state), path.known()?);
        // A bare name is also looked for on PATH.
        let is_bare = !written.contains('/');
        let own = search
            .absolute(written)
            .map(|path| files.locate(&path))
            .filter(|file| !is_bare || (by != "." && file.file.is_present()));
        let file = match (own, files.find_program(written, &search)) {
            (Some(file), _) | (None, Lookup::Present(file)) => Some(file),
            (None, Lookup::Absent) => None,
            (None, Lookup::Unknown) => return None,
        };
        if !is_bare || file.is_none() {
            self.run.opened.push(Opened {
                by: by.to_owned(),
                path: path.clone(),
                moment: self.moment(state, context),
            });
        }
        // A write to a path that we do not know is hardly one to a script.
        let changes_it = |change: &Change, file: &Located| {
            change.kind == ChangeKind::Content
                && change.path != "/"
                && paths::is_within(&file.path, &change.path)
        };
        let file = file.filter(|file| {
            files.is_immutable(file)
                || !self
                    .run
                    .changes
                    .iter()
                    .any(|change| changes_it(change, file))
        })?;
        let FileText { text, source } = files
            .text(&file)
            .filter(|text| text.source != TextSource::Secret)?;
        self.script_bytes += text.len();
        self.run.rests_on_content |= source == TextSource::ConfigMap;
        let place = Word {
            file: Some(
                SourceFile {
                    path: file.path,
                    source,
                }
                .into(),
            ),
            ..path.with("")
        };
        (self.script_bytes <= MAX_SCRIPT_BYTES).then(|| (text, place.into()))
    }

    fn dialect(&self, shell: &str, state: &State) -> Dialect {
        let files = self.world.files;
        let file = files
            .find_program(shell, &self.search(state))
            .present()
            .filter(|file| file.file.is_present());
        let has = |path| files.locate(path).file.is_present();
        match (
            paths::base_name(shell),
            file.as_ref().map(|file| paths::base_name(&file.path)),
        ) {
            _ if shell == UNNAMED_SHELL => Dialect::Unknown,
            (_, Some("busybox")) => Dialect::BusyBox,
            ("bash", _) | (_, Some("bash")) => Dialect::Bash,
            ("dash", _) | (_, Some("dash")) => Dialect::Dash,
            // BusyBox's own image has hard links.
            (_, Some("sh")) if has("/bin/busybox") && !has("/bin/dash") && !has("/bin/bash") => {
                Dialect::BusyBox
            }
            _ => Dialect::Unknown,
        }
    }

    fn start_shell(
        &mut self,
        argv: &[Word],
        state: State,
        context: Context,
        process: usize,
    ) -> Option<Status> {
        let mut state = State {
            dialect: self.dialect(&argv[0].text, &state),
            options: Options::OFF,
            status: Status::Success,
            ..state
        };
        let (mut options, mut rest, mut is_inline) = (Vec::new(), &argv[1..], false);
        while let Some(option) = rest.first().filter(|word| {
            word.text.starts_with(['-', '+']) && !word.text.contains(char::is_whitespace)
        }) {
            let (is_long, text) = (option.text.starts_with("--"), &option.text);
            let length = rest
                .len()
                .min(1 + usize::from(!is_long && text.contains(['o', 'O'])));
            is_inline |= !is_long && text.contains('c');
            let letters = if is_long {
                text.clone()
            } else {
                text.replace('c', "")
            };
            options.extend(
                (letters.len() > 1 && letters != "--")
                    .then(|| option.with(letters))
                    .into_iter()
                    .chain(rest[1..length].iter().cloned()),
            );
            rest = &rest[length..];
        }
        let Some((operand, arguments)) = rest.split_first() else {
            return self.take_effect(process, &state, context);
        };
        // A `$` in a word that a script has put together may stand for a value that we do not know.
        let is_as_written = self.run.processes[0]
            .argv
            .iter()
            .any(|word| word.text == operand.text);
        let script = match is_inline {
            true => Some((operand.text.as_str().into(), Rc::new(operand.with(""))))
                .filter(|_| operand.known().is_some() || is_as_written),
            false => self.read_script(&argv[0].text, operand, &state, context),
        };
        let is_other_language = matches!(paths::base_name(&argv[0].text), "zsh" | "ksh");
        let Some((text, script)) = script.filter(|_| !is_other_language) else {
            self.run.may_have_installed = true;
            self.run.has_run_installer |=
                is_inline || self.world.files.mount_at(&operand.text).is_some();
            return self.take_effect(process, &state, context);
        };
        self.run.processes[process].is_followed = true;
        let (name, arguments) = if is_inline {
            arguments.split_first().unwrap_or((&argv[0], &[]))
        } else {
            (operand, arguments)
        };
        (state.name, state.arguments, state.script) =
            (name.text.as_str().into(), arguments.into(), script);
        state.callers = if is_inline {
            Rc::default()
        } else {
            ["main".into()].into()
        };
        // bash first runs the file that this names.
        let may_have_functions = state.dialect != Dialect::Dash
            && (self.world.variables.environment.defines("BASH_ENV")
                || state.variables.contains_key("BASH_ENV")
                || self.world.variables.get("BASH_ENV").is_present());
        let (outer_calls, was_lost) = (std::mem::take(&mut self.calls), state.is_lost);
        let status = self.subshell(state, context, |this, state, context| {
            let state = if may_have_functions && !was_lost {
                this.lose_track(state)?
            } else {
                state
            };
            let state = this.set(&options, state, context)?;
            this.script(&text, state, context)
        });
        self.calls = outer_calls;
        status
    }
}

/// What runs a script that has no `#!` line: the shell that starts it, or `/bin/sh`.
const UNNAMED_SHELL: &str = "?/sh";
