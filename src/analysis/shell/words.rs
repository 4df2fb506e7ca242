//! Expands a word: quotes, variables, substitutions and splitting.

use std::rc::Rc;

use brush_parser::word::{Parameter, ParameterExpr, ParameterTestType, SpecialParameter, WordPiece};

use super::state::{Context, Dialect, Interpreter, State, Status};
use super::syntax;
use crate::analysis::process::{ScriptFaultKind, UNKNOWN, Word};
use crate::analysis::variables::is_variable_name;
use crate::budget;
use crate::evidence::lookup::Lookup;
use crate::text::glob;

const MAX_VALUE_BYTES: usize = 4096;
const MAX_NESTED_EXPANSIONS: usize = 16;

/// The words that one written word has come to so far.
struct Fields {
    script: Rc<Word>,
    splits: bool,
    done: Vec<Word>,
    current: Option<Word>,
    /// Some `*`, `?` or `[` in it is quoted.
    has_quoted_wildcard: bool,
}

impl Fields {
    fn push(&mut self, text: &str, is_quoted: bool) {
        budget::keep(text.len());
        let word = self.current.get_or_insert_with(|| self.script.with(""));
        let has_wildcard = text.contains(['*', '?']) || (text.contains('[') && text.len() > 1 && text != "[[");
        word.text += text;
        word.may_split |=
            self.splits && !is_quoted && (has_wildcard || (text.contains('{') && text.contains([',', '.'])));
        self.has_quoted_wildcard |= is_quoted && has_wildcard;
    }

    fn push_value(&mut self, value: Option<&str>, is_quoted: bool) {
        let value = value.filter(|value| value.len() <= MAX_VALUE_BYTES).unwrap_or("$");
        if is_quoted || !self.splits {
            return self.push(value, is_quoted);
        }
        for (index, part) in value.split([' ', '\t', '\n']).enumerate() {
            self.done.extend(self.current.take_if(|_| index > 0));
            if !part.is_empty() {
                self.push(part, false);
                self.current.iter_mut().for_each(|word| word.may_split |= part.contains(UNKNOWN));
            }
        }
    }
}

impl Interpreter<'_> {
    /// Each returns `None` if the shell ends there.
    pub fn fields(&mut self, word: &str, state: &mut State, context: Context) -> Option<Vec<Word>> {
        let Fields { mut done, current, .. } = self.expanded(word, true, state, context)?;
        done.extend(current);
        Some(done)
    }

    /// With no splitting, as in an assignment.
    pub fn text(&mut self, word: &str, state: &mut State, context: Context) -> Option<String> {
        Some(self.expanded(word, false, state, context)?.current.map(|word| word.text).unwrap_or_default())
    }

    /// A pattern whose only wildcard is `*`.
    fn pattern(&mut self, word: &str, state: &mut State, context: Context) -> Option<String> {
        let fields = self.expanded(word, false, state, context).filter(|fields| !fields.has_quoted_wildcard)?;
        Some(fields.current.map(|word| word.text).unwrap_or_default())
            .filter(|text| !text.contains([UNKNOWN, '?', '[', '(', '\\']))
    }

    pub fn matches(&mut self, pattern: &str, value: &str, state: &mut State, context: Context) -> Option<bool> {
        let is_match = glob(&self.pattern(pattern, state, context)?, value);
        (is_match || !value.contains(UNKNOWN)).then_some(is_match)
    }

    fn expanded(&mut self, word: &str, splits: bool, state: &mut State, context: Context) -> Option<Fields> {
        let mut fields = Fields {
            script: state.script.clone(),
            splits,
            done: Vec::new(),
            current: None,
            has_quoted_wildcard: false,
        };
        budget::keep(96);
        self.expand(word, false, &mut fields, state, context)?;
        Some(fields)
    }

    fn expand(
        &mut self,
        word: &str,
        is_quoted: bool,
        fields: &mut Fields,
        state: &mut State,
        context: Context,
    ) -> Option<()> {
        if word.starts_with('~') || word.contains(":~") || word.contains("=~") {
            fields.push_value(None, true);
        }
        if !word.contains(['$', '`', '"', '\'', '\\']) {
            fields.push(word, is_quoted);
            return Some(());
        }
        // The parser takes the bracket of a `case` pattern for the end of a substitution.
        let is_misread = word.contains("$(") && word.contains("case") && word.contains("esac");
        if is_misread || self.expansions >= MAX_NESTED_EXPANSIONS {
            return self.opaque(word, is_quoted, fields, state);
        }
        let parsed = syntax::pieces(word);
        self.run.is_too_costly |= parsed.is_err();
        let Ok(Some(pieces)) = parsed.as_deref() else { return self.opaque(word, is_quoted, fields, state) };
        budget::spend(20 * pieces.len());
        self.expansions += 1;
        let goes_on = pieces.iter().try_for_each(|piece| self.piece(piece, is_quoted, fields, state, context));
        self.expansions -= 1;
        goes_on
    }

    /// An expansion that we do not follow.
    fn opaque(&mut self, written: &str, is_quoted: bool, fields: &mut Fields, state: &mut State) -> Option<()> {
        if written.contains("$(") || written.contains(['`', '=']) {
            *state = self.lose_track(state.clone())?;
        }
        fields.push_value(None, is_quoted);
        // `"${list[@]}"` is several words, quoted or not.
        fields.current.iter_mut().for_each(|word| word.may_split |= fields.splits && written.contains('@'));
        Some(())
    }

    fn piece(
        &mut self,
        piece: &WordPiece,
        is_quoted: bool,
        fields: &mut Fields,
        state: &mut State,
        context: Context,
    ) -> Option<()> {
        // With another IFS, we cannot say where a value is split.
        let splits_plainly = is_quoted || !fields.splits || !state.variables.contains_key("IFS");
        match piece {
            WordPiece::Text(text) => fields.push(text, is_quoted),
            WordPiece::SingleQuotedText(text) => fields.push(text, true),
            WordPiece::EscapeSequence(escape) => fields.push(escape[1..].trim_start_matches('\n'), true),
            WordPiece::DoubleQuotedSequence(pieces) => {
                if pieces.is_empty() {
                    fields.push("", true);
                }
                pieces.iter().try_for_each(|inner| self.piece(&inner.piece, true, fields, state, context))?
            }
            WordPiece::CommandSubstitution(script) | WordPiece::BackquotedCommandSubstitution(script) => {
                let output = self.substitute(script, state, context);
                fields.push_value(output.as_deref().filter(|_| splits_plainly), is_quoted)
            }
            WordPiece::ArithmeticExpression(sum) => {
                self.arithmetic(&sum.value, state);
                fields.push_value(None, true)
            }
            WordPiece::ParameterExpansion(expression) if splits_plainly => {
                self.expression(expression, is_quoted, fields, state, context)?
            }
            WordPiece::ParameterExpansion(expression) => {
                self.opaque(&format!("{expression:?}"), false, fields, state)?
            }
            _ => fields.push_value(None, true),
        }
        Some(())
    }

    /// Returns what the script prints, if that is known.
    fn substitute(&mut self, script: &str, state: &mut State, context: Context) -> Option<String> {
        // The kubelet fills in `$(NAME)` before the shell sees it.
        if is_variable_name(script) || self.world.variables.environment.defines(script) {
            state.status = Status::Unknown;
            return None;
        }
        let (commands, errexit) = (self.commands, state.errexit.filter(|stops| !stops));
        // A script with `set -e` does not expect it to fail, though shells differ on what then happens.
        let is_tested = context.is_tested || state.errexit != Some(true);
        let context = Context { is_detached: true, is_tested, ..context.ignored() };
        self.output = None;
        let status = self.subshell(State { errexit, ..state.clone() }, context, |this, state, context| {
            this.script(script, state, context)
        });
        state.status = Status::Unknown;
        self.output.take().filter(|_| self.commands <= commands + 1 && status.is_some())
    }

    pub fn arithmetic(&mut self, sum: &str, state: &mut State) {
        if sum.contains("$(") || sum.contains('`') {
            self.run_unknown();
        }
        if sum.contains('=') || sum.contains("++") || sum.contains("--") {
            let names = sum
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|name| name.starts_with(|c: char| !c.is_numeric()));
            names.for_each(|name| self.assign(name, Lookup::Unknown, state));
        }
    }

    fn parameter(&mut self, parameter: &Parameter, state: &State) -> Lookup<String> {
        let are_counted = |words: &[Word]| !words.iter().any(|word| word.may_split);
        match parameter {
            Parameter::Named(name) => self.variable(name, state),
            Parameter::Positional(0) | Parameter::Special(SpecialParameter::ShellName) => {
                Lookup::Present(state.name.to_string())
            }
            Parameter::Positional(number)
                if are_counted(&state.arguments[..state.arguments.len().min(*number as usize)]) =>
            {
                state
                    .arguments
                    .get(*number as usize - 1)
                    .map_or(Lookup::Absent, |word| Lookup::Present(word.text.clone()))
            }
            Parameter::Special(SpecialParameter::PositionalParameterCount) if are_counted(&state.arguments) => {
                Lookup::Present(state.arguments.len().to_string())
            }
            _ => Lookup::Unknown,
        }
    }

    fn expression(
        &mut self,
        expression: &ParameterExpr,
        is_quoted: bool,
        fields: &mut Fields,
        state: &mut State,
        context: Context,
    ) -> Option<()> {
        use ParameterExpr as E;
        let value = match expression {
            E::Parameter {
                parameter: Parameter::Special(SpecialParameter::AllPositionalParameters { concatenate }),
                indirect: false,
            } => {
                return self.all_arguments(is_quoted && !concatenate && fields.splits, is_quoted, fields, state);
            }
            E::Parameter {
                parameter: Parameter::NamedWithIndex { .. } | Parameter::NamedWithAllIndices { .. },
                ..
            }
            | E::Parameter { indirect: true, .. }
            | E::Substring { .. }
            | E::ReplaceSubstring { .. }
            | E::UppercasePattern { .. }
            | E::LowercasePattern { .. } => {
                self.accepts_bash_syntax("${…}", state, context).then_some(())?;
                return self.opaque(&format!("@{expression:?}"), is_quoted, fields, state);
            }
            E::Parameter { parameter, .. } => {
                let value = self.parameter(parameter, state);
                if let (Parameter::Named(name), true) =
                    (parameter, value.is_absent() && state.nounset && context.shell_is_fatal)
                {
                    self.fault(ScriptFaultKind::UnsetVariable, name, state, context);
                }
                value
            }
            E::UseDefaultValues { parameter, indirect: false, test_type, default_value: word }
            | E::AssignDefaultValues { parameter, indirect: false, test_type, default_value: word }
            | E::UseAlternativeValue { parameter, indirect: false, test_type, alternative_value: word } => {
                let (value, word) = (self.parameter(parameter, state), word.as_deref().unwrap_or_default());
                let is_alternative = matches!(expression, E::UseAlternativeValue { .. });
                let takes_word = is_set(&value, test_type).map(|is_set| is_set == is_alternative);
                let text = match takes_word {
                    Some(false) if is_alternative => Lookup::Absent,
                    Some(false) => value,
                    // Quotes within it would change how it is split.
                    Some(true) if !word.contains(['\'', '"', '\\']) => {
                        Lookup::Present(self.text(word, state, context)?)
                    }
                    _ => self
                        .doubting(|this| this.text(word, &mut state.clone(), context.ignored()))
                        .map_or(Lookup::Unknown, |_| Lookup::Unknown),
                };
                if let (E::AssignDefaultValues { .. }, Parameter::Named(name)) = (expression, parameter) {
                    self.assign(name, text.clone(), state);
                }
                text
            }
            E::IndicateErrorIfNullOrUnset { parameter, indirect: false, test_type, .. } => {
                let value = self.parameter(parameter, state);
                if let (Parameter::Named(name), Some(false)) = (parameter, is_set(&value, test_type)) {
                    self.fault(ScriptFaultKind::UnsetVariable, name, state, context);
                }
                value.present().map_or(Lookup::Unknown, Lookup::Present)
            }
            E::RemoveSmallestPrefixPattern { parameter, indirect: false, pattern }
            | E::RemoveLargestPrefixPattern { parameter, indirect: false, pattern }
            | E::RemoveSmallestSuffixPattern { parameter, indirect: false, pattern }
            | E::RemoveLargestSuffixPattern { parameter, indirect: false, pattern } => {
                match (
                    self.parameter(parameter, state),
                    self.pattern(pattern.as_deref().unwrap_or_default(), state, context),
                ) {
                    (Lookup::Absent, _) => Lookup::Absent,
                    (Lookup::Present(value), Some(pattern)) if !value.contains(UNKNOWN) => {
                        Lookup::Present(trimmed(expression, &value, &pattern))
                    }
                    _ => Lookup::Unknown,
                }
            }
            _ => return self.opaque(&format!("@{expression:?}"), is_quoted, fields, state),
        };
        fields.push_value(if value.is_absent() { Some(String::new()) } else { value.present() }.as_deref(), is_quoted);
        Some(())
    }

    fn all_arguments(&mut self, stay_apart: bool, is_quoted: bool, fields: &mut Fields, state: &State) -> Option<()> {
        let is_plain =
            |word: &Word| !word.text.is_empty() && !word.text.contains([' ', '\t', '\n', '*', '?', '[', UNKNOWN]);
        if !(stay_apart || (!is_quoted && fields.splits && state.arguments.iter().all(is_plain))) {
            let joined = state.arguments.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
            let is_known =
                !state.variables.contains_key("IFS") && (state.dialect != Dialect::Unknown || !joined.is_empty());
            fields.push_value(Some(joined.as_str()).filter(|_| is_known), is_quoted);
            return Some(());
        }
        for (index, argument) in state.arguments.iter().enumerate() {
            budget::keep(96 + argument.text.len());
            fields.done.extend(fields.current.take_if(|_| index > 0));
            let start = fields.current.take().unwrap_or_else(|| argument.with(""));
            fields.current = Some(Word {
                text: start.text + &argument.text,
                may_split: start.may_split || argument.may_split,
                ..argument.clone()
            });
        }
        Some(())
    }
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
fn trimmed(expression: &ParameterExpr, value: &str, pattern: &str) -> String {
    use ParameterExpr as E;
    let is_prefix = matches!(expression, E::RemoveSmallestPrefixPattern { .. } | E::RemoveLargestPrefixPattern { .. });
    let cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    let mut rests = cuts.filter_map(|(start, end)| {
        if is_prefix { glob(pattern, start).then_some(end) } else { glob(pattern, end).then_some(start) }
    });
    let from_the_left =
        matches!(expression, E::RemoveSmallestPrefixPattern { .. } | E::RemoveLargestSuffixPattern { .. });
    if from_the_left { rests.next() } else { rests.next_back() }.unwrap_or(value).to_owned()
}
