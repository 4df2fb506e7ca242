//! Assignments, and the built-in commands that declare variables.

use std::rc::Rc;

use brush_parser::ast::{Assignment, AssignmentName, AssignmentValue};

use super::interpreter::Interpreter;
use super::state::{Context, Dialect, Flow, State, Status};
use crate::analysis::process::{UNKNOWN, Variable, Word};
use crate::budget;
use crate::evidence::lookup::Lookup;

pub const DECLARING: [&str; 5] = ["export", "local", "readonly", "declare", "typeset"];

/// What an assignment gives, with whatever it appends to.
pub enum Assigned {
    Text(String),
    /// `None` if nothing is known of them.
    Items(Option<Vec<Word>>),
}

impl Interpreter<'_> {
    pub fn assignment(
        &mut self,
        assignment: &Assignment,
        state: &mut State,
        context: Context,
    ) -> Option<(String, Assigned)> {
        let (AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _)) =
            &assignment.name;
        let assigned = match &assignment.value {
            AssignmentValue::Scalar(word) => {
                let text = self.text(&word.value, state, context)?;
                let is_array = state
                    .variables
                    .get(name.as_str())
                    .is_some_and(|old| old.items.is_some());
                if is_array || matches!(assignment.name, AssignmentName::ArrayElementName(..)) {
                    Assigned::Items(None)
                } else if assignment.append {
                    Assigned::Text(self.variable(name, state).or_unknown_text() + &text)
                } else {
                    Assigned::Text(text)
                }
            }
            AssignmentValue::Array(written) => {
                if !self.accepts_bash_syntax(&format!("{name}=(…)"), state, context) {
                    return None;
                }
                let mut items = if assignment.append {
                    self.items_of(name, state).to_vec()
                } else {
                    Vec::new()
                };
                for (_, word) in written {
                    items.extend(self.fields(&word.value, state, context)?);
                }
                let is_list =
                    state.dialect == Dialect::Bash && written.iter().all(|(key, _)| key.is_none());
                Assigned::Items(is_list.then_some(items))
            }
        };
        Some((name.clone(), assigned))
    }

    pub fn carry_out(&mut self, name: &str, assigned: Assigned, state: &mut State) {
        match assigned {
            Assigned::Text(text) => self.assign(name, Lookup::Present(text), state),
            Assigned::Items(items) => self.assign_items(name, items, state),
        }
    }

    pub fn assign_items(&mut self, name: &str, items: Option<Vec<Word>>, state: &mut State) {
        let is_special = state.variables.get(name).is_some_and(|old| old.is_special);
        let Some(items) = items.filter(|_| !is_special) else {
            return self.assign(name, Lookup::Unknown, state);
        };
        budget::keep(96 * items.len());
        let value = match items.first() {
            Some(first) if first.may_split => Lookup::Unknown,
            Some(first) => Lookup::Present(first.text.clone()),
            None => Lookup::Absent,
        };
        state.put(
            name,
            Some(
                Variable {
                    value,
                    items: Some(items.into()),
                    is_exported: false,
                    is_special,
                }
                .into(),
            ),
        );
    }

    /// A plain variable is an array of one item.
    pub fn items_of(&mut self, name: &str, state: &State) -> Rc<[Word]> {
        let of_array = state
            .variables
            .get(name)
            .and_then(|variable| variable.items.clone());
        match (of_array, self.variable(name, state)) {
            _ if state.is_lost || name.starts_with("BASH") => state.unknown_words(),
            _ if name == "FUNCNAME" && !self.calls.is_empty() => state
                .callers
                .iter()
                .rev()
                .map(|caller| state.script.with(&**caller))
                .collect(),
            (Some(items), _) => items,
            (None, Lookup::Present(text)) => [state.script.with(text)].into(),
            (None, Lookup::Absent) => Rc::default(),
            (None, Lookup::Unknown) => state.unknown_words(),
        }
    }

    /// `assignments`: those that are written as such. Others are among the words, as in `export "$name=1"`.
    pub fn declare(
        &mut self,
        argv: &[Word],
        assignments: Vec<(String, Assigned)>,
        mut state: State,
    ) -> Flow {
        let command = argv[0].text.as_str();
        let (flags, words): (Vec<&Word>, Vec<&Word>) = argv[1..]
            .iter()
            .partition(|word| word.text.starts_with(['-', '+']));
        let has = |letters: &str| {
            flags
                .iter()
                .any(|flag| flag.text.contains(|letter| letters.contains(letter)))
        };
        if has("fFp") && command != "export" {
            self.print(None);
            return Some(state.with_status(Status::Unknown));
        }
        let mut declared: Vec<_> = assignments
            .into_iter()
            .map(|(name, assigned)| (name, Some(assigned)))
            .collect();
        for word in words {
            declared.push(match word.text.split_once('=') {
                Some((name, text)) => (name.to_owned(), Some(Assigned::Text(text.to_owned()))),
                None => (word.text.clone(), None),
            });
        }
        // Outside a function, shells differ on whether `local` assigns, fails or ends the script.
        let is_understood = match command {
            "local" => !self.calls.is_empty(),
            "declare" | "typeset" => state.dialect == Dialect::Bash,
            _ => true,
        };
        if !is_understood
            || has("nf")
            || declared
                .iter()
                .any(|(name, _)| name.contains([UNKNOWN, '[', '+']))
        {
            return self.lose_track(state);
        }
        let converts = has("+iluA") || (state.dialect != Dialect::Bash && !flags.is_empty());
        for (name, assigned) in declared {
            if !matches!(command, "export" | "readonly") && !has("g") {
                self.make_local(&name, &mut state);
            }
            match assigned {
                _ if converts => self.assign(&name, Lookup::Unknown, &mut state),
                Some(assigned) => self.carry_out(&name, assigned, &mut state),
                None => {}
            }
            let own = state
                .variables
                .get(name.as_str())
                .map(|variable| Variable::clone(variable));
            let mut variable =
                own.unwrap_or_else(|| Variable::exported(self.variable(&name, &state)));
            variable.is_exported |= command == "export" || has("x");
            variable.is_special |= command == "readonly" || has("r") || converts;
            state.put(&name, Some(variable.into()));
        }
        Some(state.with_status(Status::Unknown))
    }

    pub fn unset(&mut self, words: &[&str], mut state: State) -> Flow {
        for word in words.iter().filter(|word| !word.starts_with('-')) {
            if word.contains(UNKNOWN) {
                return self.lose_track(state);
            } else if state.functions.contains_key(*word) && !words.contains(&"-v") {
                Rc::make_mut(&mut state.functions).insert((*word).into(), None);
            }
            match word.split_once('[') {
                Some((array, _)) => self.assign(array, Lookup::Unknown, &mut state),
                None if words.contains(&"-f") => {}
                // Without a local variable, bash shows the outer one again.
                None if self.calls.len() > 1
                    && state
                        .variables
                        .get(*word)
                        .is_some_and(|variable| !variable.is_exported) =>
                {
                    self.assign(word, Lookup::Unknown, &mut state)
                }
                None => self.assign(word, Lookup::Absent, &mut state),
            }
        }
        Some(state.with_status(Status::Unknown))
    }
}

impl Lookup<String> {
    /// As it stands in a word.
    pub fn or_unknown_text(self) -> String {
        match self {
            Self::Present(text) => text,
            Self::Absent => String::new(),
            Self::Unknown => UNKNOWN.into(),
        }
    }
}
