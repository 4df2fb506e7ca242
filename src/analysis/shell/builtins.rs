//! The commands that a shell runs itself.

use std::rc::Rc;

use super::state::{Context, Dialect, Flow, Interpreter, Jump, State, Status};
use crate::analysis::files::view::FileKind;
use crate::analysis::process::{ScriptFaultKind, Starter, UNKNOWN, Word};
use crate::evidence::lookup::Lookup;
use crate::text::is_one_of;

const IN_EVERY_SHELL: &str = ". : [ alias bg break cd chdir command continue echo eval exec exit export false fc fg getopts hash jobs kill \
    local printf pwd read readonly return set shift test times trap true type ulimit umask unalias unset wait";
const NOT_IN_DASH: &str = "[[ bind builtin caller compgen complete compopt coproc declare dirs disown enable help history let logout \
    mapfile popd pushd readarray select shopt source suspend time typeset";

impl Interpreter<'_> {
    pub fn is_built_in(&self, name: &str, state: &State) -> bool {
        is_one_of(name, IN_EVERY_SHELL) || (state.dialect != Dialect::Dash && is_one_of(name, NOT_IN_DASH))
    }

    pub fn built_in(&mut self, argv: Vec<Word>, mut state: State, context: Context) -> Flow {
        let (name, words) = (argv[0].text.as_str(), &argv[1..]);
        let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        let (is_bash, are_known) = (state.dialect == Dialect::Bash, words.iter().all(|word| word.known().is_some()));
        let status = match (name, &texts[..]) {
            (":" | "true" | "echo", _) => Status::Success,
            ("false", _) => Status::Failure,
            ("test", _) => Status::of(self.test(words, &state)),
            ("[", [.., "]"]) => Status::of(self.test(&words[..words.len() - 1], &state)),
            ("printf", [first, ..]) if !first.starts_with(['-', UNKNOWN]) => Status::Unknown,
            ("pwd" | "umask" | "ulimit" | "times" | "jobs" | "hash" | "type" | "disown" | "[", _)
            | ("command", ["-v" | "-V", ..]) => Status::Unknown,
            ("shopt", [_, options @ ..])
                if options.iter().all(|option| is_one_of(option, "nullglob dotglob extglob globstar")) =>
            {
                Status::Unknown
            }
            ("exit" | "return", _) => {
                let code = |text: &str| Status::of(text.parse::<u8>().ok().map(|code| code == 0));
                state.status = texts.first().map_or(state.status, |text| code(text));
                return if name == "exit" { self.end_shell(state.status) } else { self.jump(Jump::Return, state) };
            }
            ("break", []) => return self.jump(Jump::Break, state.with_status(Status::Success)),
            ("continue", []) => return self.jump(Jump::Continue, state.with_status(Status::Success)),
            ("exec", []) => Status::Success,
            ("exec", ["-a", _, _, ..]) if is_bash => return self.exec(&words[2..], &state, context),
            ("exec", [first, ..]) if !first.starts_with('-') => return self.exec(words, &state, context),
            ("command", [first, ..]) if !first.starts_with('-') && !self.is_built_in(first, &state) => {
                return self.dispatch(words.to_vec(), state, context, false);
            }
            (".", [_]) => return self.source(&words[0], state, context),
            ("source", [_]) if state.dialect != Dialect::Unknown => return self.source(&words[0], state, context),
            ("set", _) => return self.set(words, state, context),
            ("shift", [] | [_]) => {
                let count = texts.first().map_or(Some(1), |count| count.parse().ok());
                let rest = count.and_then(|count: usize| state.arguments.split_at_checked(count));
                let rest =
                    rest.filter(|(gone, _)| !gone.iter().any(|word| word.may_split)).map(|(_, rest)| Rc::from(rest));
                let status = if rest.is_some() { Status::Success } else { Status::Unknown };
                state.arguments = rest.unwrap_or_else(|| state.unknown_words());
                status
            }
            ("cd", _) => self.change_directory(words, &mut state),
            // Outside a function, shells differ on whether it assigns, fails or ends the script.
            ("local", _) if self.calls == 0 => return self.lose_track(state),
            ("export" | "readonly" | "local", _) => return self.declare(name, &texts, state),
            ("declare" | "typeset", _) if is_bash => return self.declare(name, &texts, state),
            ("unset", _)
                if are_known
                    && !texts.iter().any(|name| name.starts_with('-') || state.functions.contains_key(*name)) =>
            {
                texts.iter().for_each(|name| self.assign(name, Lookup::Absent, &mut state));
                Status::Unknown
            }
            ("read" | "getopts", _) if are_known => {
                texts
                    .iter()
                    .filter(|word| !word.starts_with('-'))
                    .for_each(|name| self.assign(name, Lookup::Unknown, &mut state));
                self.wait_for_others()
            }
            ("wait", _) => self.wait_for_others(),
            ("kill", _) => {
                self.may_be_signalled = true;
                return self.lose_track(state);
            }
            // A handler for the shell's own end, or for an error, can change what that end is.
            ("trap", [_, signals @ ..]) if are_signals(signals) => {
                self.may_be_signalled = true;
                Status::Success
            }
            _ => {
                self.may_be_signalled |= name == "trap";
                return self.lose_track(state);
            }
        };
        Some(state.with_status(status))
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
        let status = self.start(argv.to_vec(), state, context, Starter::Shell);
        self.end_shell(status.unwrap_or(Status::Unknown))
    }

    fn source(&mut self, path: &Word, state: State, context: Context) -> Flow {
        let inside = context.within(&state);
        let Some((text, script)) = self.read_script(".", path, &state, inside) else { return self.lose_track(state) };
        let (first, own) = (self.jumps.len(), state.script.clone());
        let flow = self.script(&text, State { script, status: Status::Unknown, ..state }, inside);
        self.land(Jump::Return, first, flow).map(|end| State { script: own, ..end })
    }

    pub fn set(&mut self, words: &[Word], mut state: State, context: Context) -> Flow {
        let mut rest = words;
        while let Some((word, others)) = rest.split_first() {
            let Some(text) = word.known() else { return self.lose_track(state) };
            if text == "--" || !text.starts_with(['-', '+']) {
                state.arguments = if text == "--" { others } else { rest }.into();
                break;
            }
            rest = others;
            let is_on = text.starts_with('-');
            for letter in text[1..].chars() {
                let option = match letter {
                    'o' => rest.split_off_first().map_or("", |word| &word.text),
                    'e' => "errexit",
                    'u' => "nounset",
                    'x' | 'v' => "xtrace",
                    'E' if state.dialect == Dialect::Bash => "xtrace",
                    _ => "",
                };
                match (option, state.dialect) {
                    ("errexit", _) => state.errexit = Some(is_on),
                    ("nounset", _) => state.nounset = is_on,
                    // These change only what is printed or trapped.
                    ("xtrace" | "verbose", _) | ("errtrace", Dialect::Bash) => {}
                    ("pipefail", Dialect::Bash | Dialect::BusyBox | Dialect::Unknown) => state.pipefail = Some(is_on),
                    ("pipefail", Dialect::Dash) => {
                        self.fault(ScriptFaultKind::Pipefail, "set -o pipefail", &state, context);
                        state.pipefail = None;
                    }
                    _ => return self.lose_track(state),
                }
            }
            if text.len() == 1 {
                return self.lose_track(state);
            }
        }
        Some(state.with_status(Status::Success))
    }

    fn change_directory(&mut self, words: &[Word], state: &mut State) -> Status {
        let target = words
            .first()
            .and_then(Word::known)
            .filter(|path| words.len() == 1 && !path.starts_with('-') && !path.contains(".."));
        let found =
            target.and_then(|path| self.search(state).absolute(path)).map(|path| self.world.files.locate(&path));
        let entered =
            found.filter(|found| found.file == Lookup::Present(FileKind::Directory) && self.is_unchanged(found));
        state.directory = entered.map(|found| found.path.into());
        self.assign("PWD", Lookup::Unknown, state);
        Status::Unknown
    }

    fn declare(&mut self, command: &str, words: &[&str], mut state: State) -> Flow {
        let (flags, names): (Vec<&str>, Vec<&str>) = words.iter().partition(|word| word.starts_with(['-', '+']));
        if flags.iter().any(|flag| flag.contains(['n', 'f']))
            || names.iter().any(|word| word.split('=').next().is_some_and(|name| name.contains(UNKNOWN)))
        {
            return self.lose_track(state);
        }
        let is_local = !matches!(command, "export" | "readonly");
        for word in names {
            let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
            let value = match value {
                _ if !flags.is_empty() => Lookup::Unknown,
                Some(value) => Lookup::Present(value.to_owned()),
                None if is_local => Lookup::Unknown,
                None => self.variable(name, &state),
            };
            self.assign(name, value, &mut state);
            self.locals.extend(is_local.then(|| name.to_owned()));
            Rc::make_mut(&mut state.variables).entry(name.to_owned()).and_modify(|variable| {
                variable.is_exported |= command == "export" || !flags.is_empty();
                variable.is_special |= command == "readonly" || !flags.is_empty();
            });
        }
        Some(state.with_status(Status::Unknown))
    }
}

fn are_signals(names: &[&str]) -> bool {
    names.iter().all(|name| is_one_of(name.trim_start_matches("SIG"), "TERM INT HUP QUIT USR1 USR2 1 2 3 15"))
}
