//! Parses shell text with `brush-parser`, in the sandbox: it recurses, backtracks and may panic.

use std::panic::catch_unwind;
use std::sync::Arc;

use brush_parser::ast::Program;
use brush_parser::word::WordPiece;
use brush_parser::{ParserOptions, Token};
use serde::{Deserialize, Serialize};

use crate::sandbox::texts::{self, Parser, TooCostly};

pub const MAX_SCRIPT_BYTES: usize = 128 << 10;

/// Why a script has no syntax tree.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Unread {
    /// The parser refuses it, as it does some valid scripts too.
    Syntax,
    /// A quote, or a keyword such as `if`, is never closed.
    Unclosed,
}

#[derive(Serialize, Deserialize)]
pub struct ScriptParser;

impl Parser for ScriptParser {
    const NAME: &str = "script";
    type Output = Result<Program, Unread>;

    fn parse(&self, text: &str) -> Self::Output {
        catch_unwind(|| program(text)).unwrap_or(Err(Unread::Syntax))
    }
}

/// Gives the quoted parts, expansions and plain text of a word.
#[derive(Serialize, Deserialize)]
pub struct WordParser;

impl Parser for WordParser {
    const NAME: &str = "word";
    type Output = Option<Vec<WordPiece>>;

    fn parse(&self, word: &str) -> Self::Output {
        let pieces = catch_unwind(|| brush_parser::word::parse(word, &options()))
            .ok()?
            .ok()?;
        Some(pieces.into_iter().map(|found| found.piece).collect())
    }
}

pub fn script(text: &str) -> Result<Arc<Result<Program, Unread>>, TooCostly> {
    texts::parse(&ScriptParser, text)
}

pub fn pieces(word: &str) -> Result<Arc<Option<Vec<WordPiece>>>, TooCostly> {
    texts::parse(&WordParser, word)
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn options() -> ParserOptions {
    ParserOptions {
        tilde_expansion_at_word_start: false,
        ..ParserOptions::default()
    }
}

fn program(text: &str) -> Result<Program, Unread> {
    // A here-document's last line needs its line break, which a backslash at the very end would take away.
    let ended = format!("{text}\n{}", if text.ends_with('\\') { "\n" } else { "" });
    let Ok(tokens) = brush_parser::uncached_tokenize_str(&ended, &options().tokenizer_options())
    else {
        // Inside `$( )` the tokenizer misreads here-documents, the patterns of `case`, and quotes in comments.
        let is_quoting_comment = |line: &str| {
            line.split_once('#')
                .is_some_and(|(_, rest)| rest.contains(['\'', '"', '`', '(', ')']))
        };
        let has_such_comment = text
            .split_once("$(")
            .is_some_and(|(_, inside)| inside.lines().any(is_quoting_comment));
        let may_be_valid = text.contains("<<") || text.contains("case ") || has_such_comment;
        return Err(if may_be_valid {
            Unread::Syntax
        } else {
            Unread::Unclosed
        });
    };
    if has_misplaced_test_operator(&tokens) {
        return Err(Unread::Syntax);
    }
    brush_parser::parse_tokens(&tokens, &options()).map_err(|_| {
        if is_unclosed(&tokens) {
            Unread::Unclosed
        } else {
            Unread::Syntax
        }
    })
}

/// As in `[[ -e == 0 ]]`, which the parser accepts. Bash stops there, and its status is that of the command before.
fn has_misplaced_test_operator(tokens: &[Token]) -> bool {
    let words: Vec<_> = tokens.iter().map(Token::to_str).collect();
    let tests = words
        .split(|word| *word == "[[")
        .skip(1)
        .filter_map(|rest| rest.split(|word| *word == "]]").next());
    let mut terms = tests
        .flat_map(|test| test.split(|word| matches!(*word, "&&" | "||" | "!" | "(" | ")" | "\n")));
    terms.any(|term| {
        term.len() != 2
            && term
                .first()
                .is_some_and(|first| first.len() == 2 && first.starts_with('-'))
    })
}

fn is_unclosed(tokens: &[Token]) -> bool {
    let begins_a_command = |index: usize| {
        index == 0
            || matches!(tokens[index - 1], Token::Operator(..))
            || matches!(
                tokens[index - 1].to_str(),
                "then" | "else" | "do" | "{" | "!" | "fi" | "done"
            )
    };
    let count = |word: &str| {
        (0..tokens.len())
            .filter(|index| tokens[*index].to_str() == word && begins_a_command(*index))
            .count()
    };
    count("if") != count("fi") || count("do") != count("done")
}
