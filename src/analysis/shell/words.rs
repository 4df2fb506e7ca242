//! Expands a word: quotes, variables, substitutions and splitting.

use std::rc::Rc;

use brush_parser::word::WordPiece;
use glob::Pattern;

use super::interpreter::Interpreter;
use super::state::{Context, Options, State, Status};
use super::{patterns, syntax};
use crate::analysis::process::{UNKNOWN, Word};
use crate::analysis::variables::is_variable_name;
use crate::budget;
use crate::evidence::lookup::Lookup;

/// For `eval`, which must tell a `$` that is written from a value that is unknown.
const UNKNOWN_IN_CODE: &str = "${RANDOM}";
const MAX_VALUE_BYTES: usize = 4096;
const MAX_NESTED_EXPANSIONS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Words,
    /// Words that are read as a script again.
    Code,
    /// With no splitting, as in an assignment.
    Text,
    Pattern,
}

/// The words that one written word has come to so far.
pub struct Fields {
    script: Rc<Word>,
    used_as: Use,
    done: Vec<Word>,
    current: Option<Word>,
}

impl Fields {
    pub fn splits(&self) -> bool {
        matches!(self.used_as, Use::Words | Use::Code)
    }

    fn push(&mut self, text: &str, is_quoted: bool) {
        budget::spend(1 + text.len() / 16);
        let has_wildcard =
            text.contains(['*', '?']) || (text.contains('[') && text.len() > 1 && text != "[[");
        let may_be_several = self.splits()
            && !is_quoted
            && (has_wildcard || (text.contains('{') && text.contains([',', '.'])));
        let word = self.current.get_or_insert_with(|| self.script.with(""));
        word.may_split |= may_be_several;
        if self.used_as == Use::Pattern && is_quoted {
            word.text += &Pattern::escape(text);
        } else {
            word.text += text;
        }
    }

    /// As `"$@"` gives them.
    pub fn push_each(&mut self, words: &[Word]) {
        for (index, word) in words.iter().enumerate() {
            budget::keep(96 + word.text.len());
            self.done.extend(self.current.take_if(|_| index > 0));
            let start = self.current.take().unwrap_or_else(|| word.with(""));
            let (text, may_split) = (
                start.text + &self.marked(&word.text),
                start.may_split || word.may_split,
            );
            self.current = Some(Word {
                text,
                may_split,
                ..word.clone()
            });
        }
    }

    fn marked(&self, value: &str) -> String {
        if self.used_as == Use::Code {
            value.replace(UNKNOWN, UNKNOWN_IN_CODE)
        } else {
            value.to_owned()
        }
    }

    pub fn push_value(&mut self, value: Option<&str>, is_quoted: bool) {
        let value = &self.marked(
            value
                .filter(|value| value.len() <= MAX_VALUE_BYTES)
                .unwrap_or("$"),
        );
        budget::keep(value.len());
        if is_quoted || !self.splits() {
            return self.push(value, is_quoted);
        }
        for (index, part) in value.split([' ', '\t', '\n']).enumerate() {
            self.done.extend(self.current.take_if(|_| index > 0));
            if !part.is_empty() {
                self.push(part, false);
                self.current
                    .iter_mut()
                    .for_each(|word| word.may_split |= part.contains(UNKNOWN));
            }
        }
    }
}

impl Interpreter<'_> {
    /// Each returns `None` if the shell ends there.
    pub fn fields(&mut self, word: &str, state: &mut State, context: Context) -> Option<Vec<Word>> {
        let Fields { done, current, .. } = self.expanded(word, Use::Words, state, context)?;
        Some(done.into_iter().chain(current).collect())
    }

    /// An argument of `eval`.
    pub fn code(&mut self, word: &str, state: &mut State, context: Context) -> Option<Vec<Word>> {
        let Fields { done, current, .. } = self.expanded(word, Use::Code, state, context)?;
        Some(done.into_iter().chain(current).collect())
    }

    /// With no splitting, as in an assignment.
    pub fn text(&mut self, word: &str, state: &mut State, context: Context) -> Option<String> {
        Some(
            self.expanded(word, Use::Text, state, context)?
                .current
                .map(|word| word.text)
                .unwrap_or_default(),
        )
    }

    /// Also `None` if it is unknown.
    pub fn pattern(&mut self, word: &str, state: &mut State, context: Context) -> Option<Pattern> {
        patterns::compiled(
            self.expanded(word, Use::Pattern, state, context)?
                .current
                .as_ref()
                .map_or("", |word| &word.text),
        )
    }

    fn expanded(
        &mut self,
        word: &str,
        used_as: Use,
        state: &mut State,
        context: Context,
    ) -> Option<Fields> {
        let mut fields = Fields {
            script: state.script.clone(),
            used_as,
            done: Vec::new(),
            current: None,
        };
        budget::keep(96);
        self.expand(word, false, &mut fields, state, context)?;
        Some(fields)
    }

    pub fn expand(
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
        let Ok(Some(pieces)) = parsed.as_deref() else {
            return self.opaque(word, is_quoted, fields, state);
        };
        budget::spend(20 * pieces.len());
        self.expansions += 1;
        let goes_on = pieces
            .iter()
            .try_for_each(|piece| self.piece(piece, is_quoted, fields, state, context));
        self.expansions -= 1;
        goes_on
    }

    /// An expansion that we do not follow.
    pub fn opaque(
        &mut self,
        written: &str,
        is_quoted: bool,
        fields: &mut Fields,
        state: &mut State,
    ) -> Option<()> {
        if written.contains("$(") || written.contains(['`', '=']) {
            *state = self.lose_track(state.clone())?;
        }
        fields.push_value(None, is_quoted);
        // `"${list[@]}"` is several words, quoted or not.
        let may_be_several = fields.splits() && written.contains('@');
        fields
            .current
            .iter_mut()
            .for_each(|word| word.may_split |= may_be_several);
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
        let splits_plainly = is_quoted || !fields.splits() || !state.variables.contains_key("IFS");
        match piece {
            WordPiece::Text(text) => fields.push(text, is_quoted),
            WordPiece::SingleQuotedText(text) => fields.push(text, true),
            WordPiece::EscapeSequence(escape) => {
                fields.push(escape[1..].trim_start_matches('\n'), true)
            }
            WordPiece::DoubleQuotedSequence(pieces) => {
                if pieces.is_empty() {
                    fields.push("", true);
                }
                pieces
                    .iter()
                    .try_for_each(|inner| self.piece(&inner.piece, true, fields, state, context))?
            }
            WordPiece::CommandSubstitution(script)
            | WordPiece::BackquotedCommandSubstitution(script) => {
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
                let mut whole = Fields {
                    script: state.script.clone(),
                    used_as: Use::Text,
                    done: Vec::new(),
                    current: None,
                };
                self.expression(expression, true, &mut whole, state, context)?;
                // However it is split, nothing gives no word.
                if whole.current.is_some_and(|word| !word.text.is_empty()) {
                    fields.push_value(None, false);
                }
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
        let options = Options {
            errexit: state.options.errexit.filter(|stops| !stops),
            ..state.options
        };
        // A script with `set -e` does not expect it to fail, though shells differ on what then happens.
        let is_tested = context.is_tested || state.options.errexit != Some(true);
        let context = Context {
            is_detached: true,
            is_tested,
            ..context.ignored()
        };
        let (status, output) = self.captured_subshell(
            State {
                options,
                ..state.clone()
            },
            context,
            |this, state, context| this.script(script, state, context),
        );
        state.status = Status::Unknown;
        status
            .and(output)
            .map(|output| output.trim_end_matches('\n').to_owned())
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
}
