//! Whether a value matches a pattern of `case` or `[[`.

use std::sync::LazyLock;

use glob::{MatchOptions, Pattern};
use moka::sync::Cache;
use regex::{Regex, RegexBuilder};

use super::interpreter::Interpreter;
use super::state::{Context, State};
use crate::analysis::process::UNKNOWN;
use crate::budget;

const MAX_PATTERN_BYTES: usize = 256;

/// `None` if it is unknown, or has syntax that only some shells know.
pub fn compiled(text: &str) -> Option<Pattern> {
    if text.len() > MAX_PATTERN_BYTES
        || text.contains([UNKNOWN, '(', '\\'])
        || text.contains("[:")
        || text.contains("[^")
    {
        return None;
    }
    let mut single_stars: Vec<char> = text.chars().collect();
    single_stars.dedup_by(|one, other| *one == '*' && *other == '*');
    Pattern::new(&String::from_iter(single_stars)).ok()
}

pub fn is_match(pattern: &Pattern, value: &str) -> bool {
    budget::spend(4 + pattern.as_str().len() * value.len() / 4);
    pattern.matches(value)
}

impl Interpreter<'_> {
    pub fn matches(
        &mut self,
        written: &str,
        value: &str,
        state: &mut State,
        context: Context,
    ) -> Option<bool> {
        let pattern = self.pattern(written, state, context)?;
        budget::spend(4 + pattern.as_str().len() * value.len() / 4);
        let with_case = |case_sensitive| {
            pattern.matches_with(
                value,
                MatchOptions {
                    case_sensitive,
                    ..MatchOptions::new()
                },
            )
        };
        let is_match = either_case(state, with_case)?;
        // A star matches whatever the unknown part is.
        let is_sure =
            !value.contains(UNKNOWN) || (is_match && !pattern.as_str().contains(['?', '[']));
        is_sure.then_some(is_match)
    }

    /// For `=~`, where the pattern is plain text that means the same in every library.
    pub fn matches_regex(&mut self, written: &str, value: &str, state: &State) -> Option<bool> {
        static KEPT: LazyLock<Cache<String, Option<Regex>>> = LazyLock::new(|| Cache::new(64));
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "^()|[]+*?.-_/:,=".contains(c);
        let is_portable =
            written.trim_end_matches('$').chars().all(is_plain) && !written.contains("(?");
        if written.len() > MAX_PATTERN_BYTES
            || !is_portable
            || value.contains([UNKNOWN, '\n'])
            || !value.is_ascii()
        {
            return None;
        }
        let with_case = |is_sensitive: bool| {
            budget::spend(100 + written.len() * value.len());
            let source = format!("(?{}){written}", if is_sensitive { "-i" } else { "i" });
            let regex = KEPT.get_with_by_ref(&source, || {
                budget::spend(20_000);
                RegexBuilder::new(&source)
                    .size_limit(64 << 10)
                    .dfa_size_limit(64 << 10)
                    .build()
                    .ok()
            });
            regex.map(|regex| regex.is_match(value))
        };
        either_case(state, with_case)?
    }
}

fn either_case<T: PartialEq>(state: &State, with_case: impl Fn(bool) -> T) -> Option<T> {
    match state.options.nocasematch {
        Some(ignores_case) => Some(with_case(!ignores_case)),
        None => Some(with_case(true)).filter(|answer| *answer == with_case(false)),
    }
}
