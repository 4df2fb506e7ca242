//! Regular expressions in Go's syntax, which is what Kubernetes' CEL takes. Each is compiled once.

use std::sync::{Arc, LazyLock};

use moka::sync::Cache;
use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind};

use crate::budget;

const MAX_PATTERN_BYTES: usize = 8192;
const MAX_COMPILED_BYTES: usize = 2 << 20;
/// The total of [`Pattern::size`] over the patterns that are kept.
const CACHE_SIZE: u64 = 20_000;
/// A short pattern still has tables of its own.
const LEAST_WEIGHT: usize = 100;

pub struct Pattern {
    pub regex: Regex,
    /// How many characters and classes it has once its repetitions are written out.
    pub size: usize,
}

/// `None` if it is invalid or too large.
pub fn compiled(source: &str) -> Option<Arc<Pattern>> {
    static KEPT: LazyLock<Cache<String, Option<Arc<Pattern>>>> = LazyLock::new(|| {
        let weigh = |source: &String, pattern: &Option<Arc<Pattern>>| {
            let size = pattern.as_ref().map_or(0, |pattern| pattern.size);
            u32::try_from(LEAST_WEIGHT + size + source.len() / 64).unwrap_or(u32::MAX)
        };
        Cache::builder()
            .max_capacity(CACHE_SIZE)
            .weigher(weigh)
            .build()
    });
    if source.len() > MAX_PATTERN_BYTES {
        return None;
    }
    if let Some(kept) = KEPT.get(source) {
        return kept;
    }
    budget::spend(20_000 + 100 * source.len());
    let pattern = compile(&from_go(source)).map(Arc::new);
    KEPT.insert(source.to_owned(), pattern.clone());
    // One that was too large has cost as much as the largest.
    budget::spend(
        pattern
            .as_ref()
            .map_or(1_000_000, |pattern| 500 * pattern.size),
    );
    pattern
}

fn compile(source: &str) -> Option<Pattern> {
    let size = written_out(&regex_syntax::parse(source).ok()?);
    let regex = RegexBuilder::new(source)
        .size_limit(MAX_COMPILED_BYTES)
        .dfa_size_limit(128 << 10)
        .build()
        .ok()?;
    Some(Pattern { regex, size })
}

fn written_out(pattern: &Hir) -> usize {
    let inner = pattern
        .kind()
        .subs()
        .iter()
        .map(written_out)
        .fold(0, usize::saturating_add);
    match pattern.kind() {
        HirKind::Repetition(times) => {
            inner.saturating_mul(times.max.unwrap_or(times.min).max(1) as usize)
        }
        HirKind::Literal(text) => text.0.len(),
        _ => inner.max(1),
    }
}

/// In Go, `\w`, `\d`, `\s` and `\b` are ASCII, and a class has no operators.
fn from_go(source: &str) -> String {
    let (mut translated, mut rest) = (String::new(), source);
    // While in a class: where its first member starts, since `]` there is a member too.
    let mut class_start = None;
    while let Some(next) = rest.chars().next() {
        let mut length = next.len_utf8();
        if let Some(quoted) = rest.strip_prefix(r"\Q") {
            let (text, after) = quoted.split_once(r"\E").unwrap_or((quoted, ""));
            translated += &regex::escape(text);
            length = rest.len() - after.len();
        } else if next == '\\' {
            length += rest[1..].chars().next().map_or(0, char::len_utf8);
            translated += escape_from_go(&rest[..length]);
        } else if class_start.is_none() {
            if next == '[' {
                length += usize::from(rest.starts_with("[^"));
                class_start = Some(translated.len() + length);
            }
            translated += &rest[..length];
        } else if let Some(end) = rest.find(":]").filter(|_| rest.starts_with("[:")) {
            length = end + 2;
            translated += &rest[..length];
        } else if next == ']' && class_start != Some(translated.len()) {
            class_start = None;
            translated.push(next);
        } else {
            let is_second_dash =
                next == '-' && translated.ends_with('-') && !translated.ends_with(r"\-");
            if is_second_dash || "[]&~".contains(next) {
                translated.push('\\');
            }
            translated.push(next);
        }
        rest = &rest[length..];
    }
    translated
}

fn escape_from_go(escape: &str) -> &str {
    match escape {
        r"\w" => "[[:word:]]",
        r"\W" => "[[:^word:]]",
        r"\d" => "[0-9]",
        r"\D" => "[^0-9]",
        r"\s" => r"[\t\n\f\r ]",
        r"\S" => r"[^\t\n\f\r ]",
        r"\b" => r"(?-u:\b)",
        r"\B" => r"(?-u:\B)",
        r"\<" => "<",
        r"\>" => ">",
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_do_in_go() {
        for (pattern, matching, other) in [
            (r"^[\w.-]{1,253}$", "a_1.b-c", "é"),
            (r"^[\w-.]+$", "a-.", "a,"),
            (r"^\d\D\s\S\W$", "1a bé", "١a bé"),
            (r"\bé", "aé", " é"),
            (r"^\Qa.b\E+$", "a.bb", "axb"),
            (r"^[[a&&~~]+$", "[&~a", "b"),
            (r"^[^]a]$", "b", "]"),
            (r"^[[:alpha:]\d]\<$", "1<", "1"),
            (r"^.{0,1000}$", "é", "\n"),
        ] {
            let regex = &compiled(pattern).expect(pattern).regex;
            assert!(
                regex.is_match(matching) && !regex.is_match(other),
                "{pattern}"
            );
        }
    }
}
