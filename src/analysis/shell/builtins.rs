//! The commands that a shell runs itself.

use std::rc::Rc;

use super::interpreter::{Interpreter, Jump};
use super::state::{Context, Dialect, Flow, State, Status};
use crate::analysis::files::view::FileKind;
use crate::analysis::process::{ScriptFaultKind, Starter, UNKNOWN, Word};
use crate::evidence::lookup::Lookup;
use crate::paths::base_name;

const IN_EVERY_SHELL: &[&str] = &[
    ".", ":", "[", "alias", "bg", "break", "cd", "chdir", "command", "continue", "echo", "eval",
    "exec", "exit", "export", "false", "fc", "fg", "getopts", "hash", "jobs", "kill", "local",
    "printf", "pwd", "read", "readonly", "return", "set", "shift", "test", "times", "trap", "true",
    "type", "ulimit", "umask", "unalias", "unset", "wait",
];
const NOT_IN_DASH: &[&str] = &[
    "[[",
    "bind",
    "builtin",
    "caller",
    "compgen",
    "complete",
    "compopt",
    "coproc",
    "declare",
    "dirs",
    "disown",
    "enable",
    "help",
    "history",
    "let",
    "logout",
    "mapfile",
    "popd",
    "pushd",
    "readarray",
    "select",
    "shopt",
    "source",
    "suspend",
    "time",
    "typeset",
];

const KEYWORDS: &[&str] = &[
    "!", "{", "}", "case", "do", "done", "elif", "else", "esac", "fi", "for", "if", "in", "then",
    "until", "while",
];

impl Interpreter<'_> {
    pub fn is_built_in(&self, name: &str, state: &State) -> bool {
        IN_EVERY_SHELL.contains(&name)
            || (state.dialect != Dialect::Dash && NOT_IN_DASH.contains(&name))
    }

    pub fn built_in(&mut self, argv: Vec<Word>, mut state: State, context: Context) -> Flow {
        let (name, words) = (argv[0].text.as_str(), &argv[1..]);
        let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        let (is_bash, are_known) = (
            state.dialect == Dialect::Bash,
            words.iter().all(|word| word.known().is_some()),
        );
        let status = match (name, &texts[..]) {
            (":" | "true", _) => Status::Success,
            ("echo", _) => {
                self.echo(words, &state);
                Status::Success
            }
            ("false", _) => Status::Failure,
            ("test", _) => Status::of(self.test(words, &state)),
            ("[", [.., "]"]) => Status::of(self.test(&words[..words.len() - 1], &state)),
            ("printf", ["-v", variable, ..]) if is_bash && !variable.contains(UNKNOWN) => {
                self.assign(variable, Lookup::Unknown, &mut state);
                Status::Unknown
            }
            ("printf", [first, ..]) if !first.starts_with('-') => {
                self.printf(&words[0], &words[1..]);
                Status::Unknown
            }
            ("command", ["-v", _]) => self.look_up(&words[1], &state),
            (
                "pwd" | "umask" | "ulimit" | "times" | "jobs" | "hash" | "type" | "disown" | "[",
                _,
            )
            | ("command", ["-v" | "-V", ..]) => {
                self.print(None);
                Status::Unknown
            }
            ("shopt", [switch @ ("-s" | "-u"), names @ ..]) => {
                return self.shopt(*switch == "-s", names, state);
            }
            ("exit" | "return", _) => {
                let code = texts.first().map(|text| text.parse::<u8>().ok());
                state.status =
                    code.map_or(state.status, |code| Status::of(code.map(|code| code == 0)));
                if name == "return" {
                    return self.jump(Jump::Return, state);
                } else if let Some(Some(code @ 1..)) = code {
                    self.refuse(code, &state, context);
                }
                return self.end_shell(state.status);
            }
            ("eval", _) => return self.eval(&texts.join(" "), state, context),
            ("break", []) => return self.jump(Jump::Break, state.with_status(Status::Success)),
            ("continue", []) => {
                return self.jump(Jump::Continue, state.with_status(Status::Success));
            }
            ("exec", []) => Status::Success,
            ("exec", ["-a", _, _, ..]) if is_bash => {
                return self.exec(&words[2..], &state, context);
            }
            ("exec", [first, ..]) if !first.starts_with('-') => {
                return self.exec(words, &state, context);
            }
            ("command", [first, ..])
                if !first.starts_with('-') && !self.is_built_in(first, &state) =>
            {
                return self.dispatch(words.to_vec(), state, context, false);
            }
            (".", [_]) => return self.source(&words[0], state, context),
            ("source", [_]) if state.dialect != Dialect::Unknown => {
                return self.source(&words[0], state, context);
            }
            ("set", _) => return self.set(words, state, context),
            ("shift", [] | [_]) => {
                let count = texts.first().map_or(Some(1), |count| count.parse().ok());
                let rest = count.and_then(|count: usize| state.arguments.split_at_checked(count));
                let rest = rest
                    .filter(|(gone, _)| !gone.iter().any(|word| word.may_split))
                    .map(|(_, rest)| Rc::from(rest));
                let status = if rest.is_some() {
                    Status::Success
                } else {
                    Status::Unknown
                };
                state.arguments = rest.unwrap_or_else(|| state.unknown_words());
                status
            }
            ("cd", _) => self.change_directory(words, &mut state),
            ("pushd" | "popd", _) if is_bash => {
                self.print(None);
                self.change_directory(&[], &mut state)
            }
            ("unset", _) => return self.unset(&texts, state),
            ("read", _) if are_known => match self.read_line(&texts, &mut state) {
                Some(status) => status,
                None if self.is_fed() => {
                    self.run.seconds = None;
                    Status::Unknown
                }
                None => self.wait_for_others(),
            },
            ("getopts" | "mapfile" | "readarray", [.., variable])
                if words.last().is_some_and(|last| last.known().is_some()) =>
            {
                self.assign(variable, Lookup::Unknown, &mut state);
                self.run.seconds = None;
                Status::Unknown
            }
            ("let", _) if is_bash && are_known => {
                texts
                    .iter()
                    .for_each(|sum| self.arithmetic(sum, &mut state));
                Status::Unknown
            }
            ("wait", _) => self.wait_for_others(),
            // It may end this very shell. A handler for that end, or for an error, can change the status.
            ("kill", _) | ("trap", [_, _, ..]) => {
                self.may_be_signalled = true;
                if name == "kill" || !are_signals(&texts[1..]) {
                    state.is_assumed = true;
                    self.may_end_otherwise = true;
                    self.run_unknown();
                }
                Status::Unknown
            }
            _ => {
                self.may_be_signalled |= name == "trap";
                return self.lose_track(state);
            }
        };
        Some(state.with_status(status))
    }

    fn refuse(&mut self, code: u8, state: &State, context: Context) {
        if !context.shell_is_fatal || self.has_missed_a_program || self.may_end_otherwise {
            return;
        } else if self.is_reached(state) {
            self.fault(
                ScriptFaultKind::Refusal(code),
                &self.last_words(),
                state,
                context,
            );
        }
        self.may_refuse = true;
    }

    /// A value that is unknown is taken for plain words, as nearly every script means it.
    fn eval(&mut self, code: &str, state: State, context: Context) -> Flow {
        // Shells differ on whether `set -e` holds inside, if the `eval` itself is a condition.
        if context.is_tested || !matches!(super::syntax::script(code).as_deref(), Ok(Ok(_))) {
            return self.lose_track(state);
        }
        let inside = context.within(&state);
        self.script(code, state.with_status(Status::Unknown), inside)
    }

    /// `command -v`
    fn look_up(&mut self, word: &Word, state: &State) -> Status {
        let (name, search) = (word.known().unwrap_or_default(), self.search(state));
        let found = if name.is_empty()
            || name.starts_with('-')
            || state.is_lost
            || state.functions.get(name).is_some_and(Option::is_none)
        {
            Lookup::Unknown
        } else if self.is_built_in(name, state) || state.functions.contains_key(name) {
            if state.dialect == Dialect::Bash {
                Lookup::Present(name.to_owned())
            } else {
                Lookup::Unknown
            }
        } else {
            match self.world.files.find_program(name, &search) {
                Lookup::Present(file)
                    if file.file == Lookup::Present(FileKind::File { executable: true }) =>
                {
                    Lookup::Present(if name.contains('/') {
                        name.to_owned()
                    } else {
                        file.path
                    })
                }
                Lookup::Absent
                    if !self.may_have_made(name, &search)
                        && !self.may_be_applet(name, state)
                        && !KEYWORDS.contains(&name) =>
                {
                    Lookup::Absent
                }
                _ => Lookup::Unknown,
            }
        };
        // A link can have another name than its target, and a program may go by that.
        let printed = match &found {
            Lookup::Present(path) if base_name(path) != base_name(name) => {
                Some(format!("/{UNKNOWN}/{name}"))
            }
            found => {
                Some(found.clone().or_unknown_text()).filter(|text| !text.starts_with(UNKNOWN))
            }
        };
        self.print(printed.as_deref());
        Status::of((found != Lookup::Unknown).then(|| found.is_present()))
    }

    fn wait_for_others(&mut self) -> Status {
        (self.run.seconds, self.may_be_held_up) = (None, true);
        Status::Unknown
    }

    fn jump(&mut self, jump: Jump, state: State) -> Flow {
        self.jumps.push((jump, state));
        None
    }

    fn exec(&mut self, argv: &[Word], state: &State, context: Context) -> Flow {
        let context = Context {
            passes_failure_on: context.shell_is_fatal,
            is_last: context.shell_is_last,
            is_tested: false,
            is_exec: true,
            ..context
        };
        // `exec` with words that all turn out empty goes on.
        if argv.iter().all(|word| word.may_split) {
            return self.lose_track(state.clone());
        }
        if argv[0].text.is_empty() {
            self.fault(ScriptFaultKind::EmptyCommand, "exec \"\"", state, context);
        }
        let status = self.start(argv.to_vec(), state, context, Starter::Shell);
        self.end_shell(status.unwrap_or(Status::Unknown))
    }

    fn source(&mut self, path: &Word, state: State, context: Context) -> Flow {
        let inside = context.within(&state);
        let Some((text, script)) = self.read_script(".", path, &state, inside) else {
            // It may set any variable, but hardly the arguments.
            let arguments = state.arguments.clone();
            return self
                .lose_track(state)
                .map(|lost| State { arguments, ..lost });
        };
        let (first, own, outer) = (
            self.jumps.len(),
            state.script.clone(),
            state.callers.clone(),
        );
        let callers = outer.iter().cloned().chain(["source".into()]).collect();
        let flow = self.script(
            &text,
            State {
                script,
                callers,
                status: Status::Unknown,
                ..state
            },
            inside,
        );
        self.land(Jump::Return, first, flow).map(|end| State {
            script: own,
            callers: outer,
            ..end
        })
    }

    fn change_directory(&mut self, words: &[Word], state: &mut State) -> Status {
        let target = words
            .first()
            .and_then(Word::known)
            .filter(|path| words.len() == 1 && !path.starts_with('-') && !path.contains(".."));
        let found = target
            .and_then(|path| self.search(state).absolute(path))
            .map(|path| self.world.files.locate(&path));
        let entered = found.filter(|found| {
            found.file == Lookup::Present(FileKind::Directory) && self.is_unchanged(found)
        });
        state.directory = entered.map(|found| found.path.into());
        self.assign("PWD", Lookup::Unknown, state);
        Status::Unknown
    }
}

fn are_signals(names: &[&str]) -> bool {
    names.iter().all(|name| {
        [
            "TERM", "INT", "HUP", "QUIT", "USR1", "USR2", "1", "2", "3", "15",
        ]
        .contains(&name.trim_start_matches("SIG"))
    })
}
