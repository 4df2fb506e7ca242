//! Parses shell text with `brush-parser`, which recurses and backtracks, within limits that keep it quick and on its stack.

use std::panic::catch_unwind;

use brush_parser::ast::Program;
use brush_parser::word::WordPiece;
use brush_parser::{ParserOptions, Token};

use crate::budget;
use crate::text::is_one_of;

const MAX_SCRIPT_BYTES: usize = 128 << 10;
/// Quotes can hide a closing bracket, so the stack is sized as if nothing that opens were ever closed.
const MAX_OPENINGS: usize = 4000;
const STACK_BYTES_AN_OPENING: usize = 32 << 10;
const MAX_PARSING_STEPS: usize = 1_000_000;
/// Takes the place of a word that is too intricate to parse. Nothing is known of what it gives or does.
const INTRICATE_WORD: &str = "$(eval)";

/// Why a script is unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unread {
    TooLong,
    /// The parser refuses it, as it does some valid scripts too.
    Syntax,
    /// A quote, or a keyword such as `if`, is never closed.
    Unclosed,
}

fn options() -> ParserOptions {
    ParserOptions { tilde_expansion_at_word_start: false, ..ParserOptions::default() }
}

/// Gives the script's syntax tree to `read`, on a stack that is deep enough to walk it.
pub fn parse<T>(text: &str, read: impl FnOnce(&Program) -> T) -> Result<T, Unread> {
    let openings: usize =
        ["(", "{", "[", "!", "if", "do", "case", "coproc"].iter().map(|word| text.matches(word).count()).sum();
    if text.len() > MAX_SCRIPT_BYTES || openings > MAX_OPENINGS {
        return Err(Unread::TooLong);
    }
    budget::keep(8 * text.len());
    budget::spend(12 * text.len());
    let stack = (openings + 8) * STACK_BYTES_AN_OPENING;
    stacker::maybe_grow(stack, stack, || {
        let parsed = catch_unwind(|| program(text)).map_err(budget::pass_on);
        Ok(read(&parsed.unwrap_or(Err(Unread::Syntax))?))
    })
}

fn program(text: &str) -> Result<Program, Unread> {
    // A here-document's last line needs its line break.
    let tokens = brush_parser::uncached_tokenize_str(&format!("{text}\n"), &options().tokenizer_options());
    let mut tokens = tokens
        .map_err(|_| if text.contains("<<") || text.contains("case ") { Unread::Syntax } else { Unread::Unclosed })?;
    let mut is_here_document = [false; 3];
    for token in &mut tokens {
        // A here-document is four tokens: the operator, the end marker, the text and the marker again.
        is_here_document.rotate_right(1);
        is_here_document[0] = matches!(token, Token::Operator(operator, _) if operator == "<<" || operator == "<<-");
        if let Token::Word(word, _) = token
            && !is_here_document[2]
            && is_intricate(word)
        {
            *word = INTRICATE_WORD.to_owned();
        }
    }
    if parsing_steps(&tokens) > MAX_PARSING_STEPS {
        return Err(Unread::TooLong);
    } else if has_misplaced_test_operator(&tokens) {
        return Err(Unread::Syntax);
    }
    budget::keep(300 * tokens.len());
    budget::spend(40 * parsing_steps(&tokens));
    brush_parser::parse_tokens(&tokens, &options())
        .map_err(|_| if is_unclosed(&tokens) { Unread::Unclosed } else { Unread::Syntax })
}

/// As in `[[ -e == 0 ]]`, which the parser accepts. Bash stops there, and its status is that of the command before.
fn has_misplaced_test_operator(tokens: &[Token]) -> bool {
    let words: Vec<_> = tokens.iter().map(Token::to_str).collect();
    let tests = words.split(|word| *word == "[[").skip(1).filter_map(|rest| rest.split(|word| *word == "]]").next());
    let mut terms = tests.flat_map(|test| test.split(|word| is_one_of(word, "&& || ! ( ) \n")));
    terms.any(|term| term.len() != 2 && term.first().is_some_and(|first| first.len() == 2 && first.starts_with('-')))
}

fn is_unclosed(tokens: &[Token]) -> bool {
    let begins_a_command = |index: usize| {
        index == 0
            || matches!(tokens[index - 1], Token::Operator(..))
            || is_one_of(tokens[index - 1].to_str(), "then else do { ! fi done")
    };
    let count = |word: &str| {
        (0..tokens.len()).filter(|index| tokens[*index].to_str() == word && begins_a_command(*index)).count()
    };
    count("if") != count("fi") || count("do") != count("done")
}

/// The parser reads what is inside a bracket several times, so each bracket that may hold another multiplies its work.
fn is_intricate(word: &str) -> bool {
    let opens = |c: char| matches!(c, '(' | '{' | '[');
    let is_one_quoted_text = word.starts_with('\'') && word[1..].find('\'') == word.len().checked_sub(2);
    let factors = word.match_indices(opens).map(|(at, bracket)| {
        let next = word[at + 1..].chars().find(|c| opens(*c) || ")}]\"'`\\$".contains(*c));
        match (bracket, next) {
            ("(", Some(')')) | ("{", Some('}')) | ("[", Some(']')) => 1,
            // Each form of `${…}` reads an array's index anew.
            ("[", _) if word[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_') => 25,
            _ => 3,
        }
    });
    let repeats = factors.fold(1, usize::saturating_mul);
    !is_one_quoted_text && repeats > 1 && repeats.saturating_mul(word.len()) > 20_000
}

/// An upper bound: the parser may read what is inside a `case` or a bracket three times.
fn parsing_steps(tokens: &[Token]) -> usize {
    let (mut open, mut steps) = (Vec::new(), 0usize);
    for (index, token) in tokens.iter().enumerate() {
        let follows_operator = index == 0 || matches!(tokens[index - 1], Token::Operator(..));
        let is_pattern = tokens.get(index + 1).is_some_and(|next| matches!(next.to_str(), ")" | "|"));
        match token.to_str() {
            opening @ "(" => open.push(opening),
            opening @ "case"
                if tokens[index..]
                    .iter()
                    .skip(2)
                    .find(|next| next.to_str() != "\n")
                    .is_some_and(|next| next.to_str() == "in") =>
            {
                open.push(opening)
            }
            ")" => drop(open.pop_if(|last| *last == "(")),
            "esac" if follows_operator && !is_pattern => drop(open.pop_if(|last| *last == "case")),
            _ => {}
        }
        steps = steps.saturating_add(3usize.saturating_pow(open.len() as u32));
    }
    steps
}

/// The quoted parts, expansions and plain text of a word. `None` if it cannot be parsed.
pub fn pieces(word: &str) -> Option<Vec<WordPiece>> {
    budget::keep(256);
    budget::spend(200 + 20 * word.len());
    let parsed = (!is_intricate(word)).then(|| catch_unwind(|| brush_parser::word::parse(word, &options())))?;
    Some(parsed.ok()?.ok()?.into_iter().map(|found| found.piece).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_nesting_overflows_the_stack_or_takes_exponential_time() {
        let shapes = [
            ("( ", " )"),
            ("((", ""),
            ("{ ", "; }"),
            ("if a; then ", "; fi"),
            ("case a in a) ", "\nesac"),
            ("\"$(a ", ")\""),
            ("$((", ")"),
            ("${a[", "]}"),
            ("${a:-", "}"),
            ("$(a ')' ", ")"),
            ("cat <(", ")"),
            ("[[ ! ", ""),
            ("a[", "]"),
        ];
        for ((open, close), depth) in
            shapes.into_iter().flat_map(|shape| [5, 12, 40, 1900, 30_000].map(|depth| (shape, depth)))
        {
            let (text, started) =
                (format!("{}a{}", open.repeat(depth), close.repeat(depth)), std::time::Instant::now());
            let _ = (parse(&text, |_| ()), pieces(&text));
            assert!(started.elapsed().as_secs() < 5, "{open} {depth}");
        }
    }
}
