//! `$name` and `${…}` in all their forms.

use std::rc::Rc;

use brush_parser::word::{
    Parameter, ParameterExpr, ParameterTestType, SpecialParameter, SubstringMatchKind,
};
use glob::Pattern;

use super::interpreter::Interpreter;
use super::patterns::is_match;
use super::state::{Context, Dialect, State};
use super::syntax::is_name;
use super::words::Fields;
use crate::analysis::process::{ScriptFaultKind, UNKNOWN, Word};
use crate::evidence::lookup::Lookup;

/// The words of `$@` or `${name[@]}`. With `*`, they are joined even in quotes.
struct List {
    words: Rc<[Word]>,
    is_joined: bool,
}

impl Interpreter<'_> {
    fn list_of(&mut self, parameter: &Parameter, state: &State) -> Option<List> {
        match parameter {
            Parameter::Special(SpecialParameter::AllPositionalParameters { concatenate }) => {
                Some(List {
                    words: state.arguments.clone(),
                    is_joined: *concatenate,
                })
            }
            Parameter::NamedWithAllIndices { name, concatenate } => Some(List {
                words: self.items_of(name, state),
                is_joined: *concatenate,
            }),
            _ => None,
        }
    }

    fn parameter(&mut self, parameter: &Parameter, state: &State) -> Lookup<String> {
        match parameter {
            Parameter::Named(name) => self.variable(name, state),
            Parameter::NamedWithIndex { name, index } if index == "0" && name != "FUNCNAME" => {
                self.variable(name, state)
            }
            Parameter::NamedWithIndex { name, index } => {
                index.parse().map_or(Lookup::Unknown, |index| {
                    item(&self.items_of(name, state), index)
                })
            }
            Parameter::Positional(0) | Parameter::Special(SpecialParameter::ShellName) => {
                Lookup::Present(state.name.to_string())
            }
            Parameter::Positional(number) => item(&state.arguments, *number as usize - 1),
            Parameter::Special(SpecialParameter::PositionalParameterCount) => {
                count(&state.arguments)
            }
            _ => match self.list_of(parameter, state) {
                Some(list) if list.words.is_empty() && state.dialect == Dialect::Bash => {
                    Lookup::Absent
                }
                _ => Lookup::Unknown,
            },
        }
    }

    /// With `indirect`, as in `${!name}`, it is the variable that the parameter names.
    fn value_of(&mut self, parameter: &Parameter, indirect: bool, state: &State) -> Lookup<String> {
        match self.parameter(parameter, state) {
            value if !indirect => value,
            Lookup::Present(name) if state.dialect == Dialect::Bash && is_name(&name) => {
                self.variable(&name, state)
            }
            _ => Lookup::Unknown,
        }
    }

    /// Returns `None` if the shell ends there.
    pub fn expression(
        &mut self,
        expression: &ParameterExpr,
        is_quoted: bool,
        fields: &mut Fields,
        state: &mut State,
        context: Context,
    ) -> Option<()> {
        use ParameterExpr as E;
        if needs_bash(expression) && !self.accepts_bash_syntax("${…}", state, context) {
            return None;
        }
        let value = match expression {
            E::Parameter {
                parameter,
                indirect: false,
            } if let Some(list) = self.list_of(parameter, state) => {
                return self.push_list(list, is_quoted, fields, state);
            }
            E::Parameter {
                parameter,
                indirect,
            } => {
                let value = self.value_of(parameter, *indirect, state);
                let stops = value.is_absent()
                    && state.options.nounset == Some(true)
                    && context.shell_is_fatal;
                if let (Parameter::Named(name), false, true) = (parameter, indirect, stops) {
                    self.fault(ScriptFaultKind::UnsetVariable, name, state, context);
                }
                value
            }
            E::UseDefaultValues { .. }
            | E::AssignDefaultValues { .. }
            | E::UseAlternativeValue { .. } => {
                return self.push_with_default(expression, is_quoted, fields, state, context);
            }
            E::IndicateErrorIfNullOrUnset {
                parameter,
                indirect,
                test_type,
                ..
            } => {
                let value = self.value_of(parameter, *indirect, state);
                if let (Parameter::Named(name), Some(false)) =
                    (parameter, is_set(&value, test_type))
                {
                    self.fault(ScriptFaultKind::UnsetVariable, name, state, context);
                }
                value.present().map_or(Lookup::Unknown, Lookup::Present)
            }
            E::ParameterLength {
                parameter,
                indirect: false,
            } => match self.list_of(parameter, state) {
                Some(list) if state.dialect == Dialect::Bash => count(&list.words),
                Some(_) => Lookup::Unknown,
                None => changed(self.parameter(parameter, state), |text| {
                    Some(text.len().to_string())
                }),
            },
            E::Substring {
                parameter,
                indirect: false,
                offset,
                length,
            } if state.dialect != Dialect::Unknown => {
                let (offset, length) = (
                    offset.value.parse().ok(),
                    length
                        .as_ref()
                        .map_or(Some(usize::MAX), |length| length.value.parse().ok()),
                );
                if let Some(list) = self.list_of(parameter, state) {
                    // The arguments are counted from 1.
                    let first = usize::from(matches!(parameter, Parameter::Special(_)));
                    let part = offset.and_then(|offset: usize| {
                        slice(&list.words, offset.checked_sub(first)?, length?)
                    });
                    let words = part
                        .filter(|_| state.dialect == Dialect::Bash)
                        .unwrap_or_else(|| state.unknown_words());
                    return self.push_list(List { words, ..list }, is_quoted, fields, state);
                }
                changed(self.parameter(parameter, state), |text| {
                    Some(text.chars().skip(offset?).take(length?).collect())
                })
            }
            E::VariableNames {
                prefix,
                concatenate,
            } => {
                let words = self
                    .names_that_start(prefix, state)
                    .unwrap_or_else(|| state.unknown_words());
                return self.push_list(
                    List {
                        words,
                        is_joined: *concatenate,
                    },
                    is_quoted,
                    fields,
                    state,
                );
            }
            _ => return self.push_edited(expression, is_quoted, fields, state, context),
        };
        fields.push_value(Some(&value.or_unknown_text()), is_quoted);
        Some(())
    }

    fn push_with_default(
        &mut self,
        expression: &ParameterExpr,
        is_quoted: bool,
        fields: &mut Fields,
        state: &mut State,
        context: Context,
    ) -> Option<()> {
        use ParameterExpr as E;
        let (E::UseDefaultValues {
            parameter,
            indirect,
            test_type,
            default_value: word,
        }
        | E::AssignDefaultValues {
            parameter,
            indirect,
            test_type,
            default_value: word,
        }
        | E::UseAlternativeValue {
            parameter,
            indirect,
            test_type,
            alternative_value: word,
        }) = expression
        else {
            return Some(());
        };
        let (value, word) = (
            self.value_of(parameter, *indirect, state),
            word.as_deref().unwrap_or_default(),
        );
        let is_alternative = matches!(expression, E::UseAlternativeValue { .. });
        // Outside double quotes, quotes within it change how it is split. Inside, single ones are text.
        let is_plain = !word.contains(['\'', '\\'])
            && (is_quoted || !fields.splits() || !word.contains('"'))
            && !word.contains('@');
        let text = match is_set(&value, test_type).map(|is_set| is_set == is_alternative) {
            Some(false) if is_alternative => Lookup::Absent,
            Some(false) => value,
            Some(true) if is_plain => Lookup::Present(self.text(word, state, context)?),
            _ => {
                self.doubting(|this| this.text(word, &mut state.clone(), context.ignored()));
                if word.contains('@') || self.list_of(parameter, state).is_some() {
                    return self.opaque("@", is_quoted, fields, state);
                }
                Lookup::Unknown
            }
        };
        match (expression, parameter) {
            (E::AssignDefaultValues { .. }, Parameter::Named(name)) if !indirect => {
                self.assign(name, text.clone(), state)
            }
            (E::AssignDefaultValues { .. }, Parameter::NamedWithIndex { name, .. }) => {
                self.assign(name, Lookup::Unknown, state)
            }
            (E::AssignDefaultValues { .. }, _) => *state = self.lose_track(state.clone())?,
            _ => {}
        }
        fields.push_value(Some(&text.or_unknown_text()), is_quoted);
        Some(())
    }

    /// The forms that remove, replace or change the case of a part of the value.
    fn push_edited(
        &mut self,
        expression: &ParameterExpr,
        is_quoted: bool,
        fields: &mut Fields,
        state: &mut State,
        context: Context,
    ) -> Option<()> {
        use ParameterExpr as E;
        let is_bash = state.dialect == Dialect::Bash;
        let value = match expression {
            E::RemoveSmallestPrefixPattern {
                parameter,
                indirect,
                pattern,
            }
            | E::RemoveLargestPrefixPattern {
                parameter,
                indirect,
                pattern,
            }
            | E::RemoveSmallestSuffixPattern {
                parameter,
                indirect,
                pattern,
            }
            | E::RemoveLargestSuffixPattern {
                parameter,
                indirect,
                pattern,
            } if self.list_of(parameter, state).is_none() => {
                let pattern = self.pattern(pattern.as_deref().unwrap_or_default(), state, context);
                changed(self.value_of(parameter, *indirect, state), |text| {
                    Some(trimmed(expression, text, &pattern?))
                })
            }
            E::UppercasePattern {
                parameter,
                indirect,
                pattern: None,
            }
            | E::LowercasePattern {
                parameter,
                indirect,
                pattern: None,
            } if is_bash && self.list_of(parameter, state).is_none() => {
                let change = if matches!(expression, E::UppercasePattern { .. }) {
                    str::to_uppercase
                } else {
                    str::to_lowercase
                };
                changed(self.value_of(parameter, *indirect, state), |text| {
                    Some(change(text))
                })
            }
            E::ReplaceSubstring {
                parameter,
                indirect,
                pattern,
                replacement,
                match_kind,
            } if is_bash && self.list_of(parameter, state).is_none() => {
                let (old, new) = (
                    self.text(pattern, state, context)?,
                    self.text(replacement.as_deref().unwrap_or_default(), state, context)?,
                );
                let is_plain = !old.is_empty()
                    && ![&old, &new]
                        .iter()
                        .any(|text| text.contains([UNKNOWN, '*', '?', '[', '(', '&', '\\']));
                let is_followed =
                    is_plain && new.len() <= 64 && state.options.nocasematch == Some(false);
                changed(
                    self.value_of(parameter, *indirect, state),
                    |text| match match_kind {
                        SubstringMatchKind::Anywhere if is_followed => {
                            Some(text.replace(&old, &new))
                        }
                        SubstringMatchKind::FirstOccurrence if is_followed => {
                            Some(text.replacen(&old, &new, 1))
                        }
                        _ => None,
                    },
                )
            }
            _ => return self.opaque("@", is_quoted, fields, state),
        };
        fields.push_value(Some(&value.or_unknown_text()), is_quoted);
        Some(())
    }

    fn push_list(
        &mut self,
        List { words, is_joined }: List,
        is_quoted: bool,
        fields: &mut Fields,
        state: &State,
    ) -> Option<()> {
        let is_plain = |word: &Word| {
            !word.text.is_empty()
                && !word
                    .text
                    .contains([' ', '\t', '\n', '*', '?', '[', UNKNOWN])
        };
        let stay_apart = if is_quoted {
            !is_joined
        } else {
            words.iter().all(is_plain)
        };
        if stay_apart && fields.splits() {
            fields.push_each(&words);
            return Some(());
        }
        let joined = words
            .iter()
            .map(|word| word.text.as_str())
            .collect::<Vec<_>>()
            .join(" ");
        let is_known = !state.variables.contains_key("IFS")
            && (state.dialect != Dialect::Unknown || !joined.is_empty());
        fields.push_value(is_known.then_some(&joined), is_quoted);
        Some(())
    }

    /// `${!PREFIX@}`, but for any that a Service or another webhook may add.
    fn names_that_start(&mut self, prefix: &str, state: &State) -> Option<Rc<[Word]>> {
        let mut names = self
            .world
            .variables
            .names()
            .filter(|_| !state.is_lost && !state.has_other_variables)?;
        names.extend(state.variables.keys().map(ToString::to_string));
        names.retain(|name| name.starts_with(prefix) && !self.variable(name, state).is_absent());
        Some(names.iter().map(|name| state.script.with(name)).collect())
    }
}

fn needs_bash(expression: &ParameterExpr) -> bool {
    use ParameterExpr as E;
    matches!(
        expression,
        E::Parameter {
            parameter: Parameter::NamedWithIndex { .. } | Parameter::NamedWithAllIndices { .. },
            ..
        } | E::Parameter { indirect: true, .. }
            | E::Substring { .. }
            | E::ReplaceSubstring { .. }
            | E::UppercasePattern { .. }
            | E::LowercasePattern { .. }
    )
}

fn item(words: &[Word], index: usize) -> Lookup<String> {
    if words
        .iter()
        .take(index.saturating_add(1))
        .any(|word| word.may_split)
    {
        return Lookup::Unknown;
    }
    words
        .get(index)
        .map_or(Lookup::Absent, |word| Lookup::Present(word.text.clone()))
}

fn count(words: &[Word]) -> Lookup<String> {
    if words.iter().any(|word| word.may_split) {
        Lookup::Unknown
    } else {
        Lookup::Present(words.len().to_string())
    }
}

fn slice(words: &[Word], offset: usize, length: usize) -> Option<Rc<[Word]>> {
    let counted = if length == usize::MAX {
        offset
    } else {
        offset.saturating_add(length)
    };
    let are_counted = !words.iter().take(counted).any(|word| word.may_split);
    are_counted.then(|| words.iter().skip(offset).take(length).cloned().collect())
}

/// Shells count letters outside ASCII by the locale.
fn changed(value: Lookup<String>, change: impl FnOnce(&str) -> Option<String>) -> Lookup<String> {
    let text = value.or_unknown_text();
    if text.contains(UNKNOWN) || !text.is_ascii() {
        return Lookup::Unknown;
    }
    change(&text).map_or(Lookup::Unknown, Lookup::Present)
}

fn is_set(value: &Lookup<String>, test: &ParameterTestType) -> Option<bool> {
    match (value, test) {
        (Lookup::Unknown, _) => None,
        (Lookup::Absent, _) => Some(false),
        (Lookup::Present(_), ParameterTestType::Unset) => Some(true),
        (Lookup::Present(text), _) => (!text.contains(UNKNOWN)).then_some(!text.is_empty()),
    }
}

/// `${value#pattern}` and its three siblings.
fn trimmed(expression: &ParameterExpr, value: &str, pattern: &Pattern) -> String {
    use ParameterExpr as E;
    let is_prefix = matches!(
        expression,
        E::RemoveSmallestPrefixPattern { .. } | E::RemoveLargestPrefixPattern { .. }
    );
    let cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    let mut rests = cuts.filter_map(|(start, end)| {
        if is_prefix {
            is_match(pattern, start).then_some(end)
        } else {
            is_match(pattern, end).then_some(start)
        }
    });
    let from_the_left = matches!(
        expression,
        E::RemoveSmallestPrefixPattern { .. } | E::RemoveLargestSuffixPattern { .. }
    );
    if from_the_left {
        rests.next()
    } else {
        rests.next_back()
    }
    .unwrap_or(value)
    .to_owned()
}
