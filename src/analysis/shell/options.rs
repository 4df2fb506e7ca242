//! `set` and `shopt`.

use super::interpreter::Interpreter;
use super::state::{Context, Dialect, Flow, State, Status};
use crate::analysis::process::{ScriptFaultKind, Word};

impl Interpreter<'_> {
    pub fn set(&mut self, words: &[Word], mut state: State, context: Context) -> Flow {
        let mut rest = words;
        while let Some((word, others)) = rest.split_first() {
            let Some(text) = word.known() else {
                return self.lose_track(state);
            };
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
                    'a' => "allexport",
                    'f' => "noglob",
                    'm' if state.dialect == Dialect::Bash => "monitor",
                    'x' | 'v' => "xtrace",
                    'E' if state.dialect == Dialect::Bash => "xtrace",
                    _ => "",
                };
                match (option, state.dialect) {
                    ("errexit", _) => state.options.errexit = Some(is_on),
                    ("nounset", _) => state.options.nounset = Some(is_on),
                    ("allexport", _) => state.options.allexport = Some(is_on),
                    ("noglob", _) => state.options.nullglob = None,
                    // These change only what is printed or trapped.
                    ("xtrace" | "verbose", _) | ("errtrace" | "monitor", Dialect::Bash) => {}
                    ("pipefail", Dialect::Bash | Dialect::BusyBox | Dialect::Unknown) => {
                        state.options.pipefail = Some(is_on)
                    }
                    ("pipefail", Dialect::Dash) => {
                        self.fault(
                            ScriptFaultKind::Pipefail,
                            "set -o pipefail",
                            &state,
                            context,
                        );
                        state.options.pipefail = None;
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

    pub fn shopt(&mut self, is_on: bool, names: &[&str], mut state: State) -> Flow {
        for name in names {
            match *name {
                "nocasematch" if state.dialect == Dialect::Bash => {
                    state.options.nocasematch = Some(is_on)
                }
                "nullglob" if state.dialect == Dialect::Bash => {
                    state.options.nullglob = state.options.nullglob.and(Some(is_on))
                }
                "nullglob" | "dotglob" | "globstar" | "nocaseglob" | "failglob" => {
                    state.options.nullglob = None
                }
                "extglob" | "inherit_errexit" => {}
                _ => return self.lose_track(state),
            }
        }
        Some(state.with_status(Status::Unknown))
    }
}
