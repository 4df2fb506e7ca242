//! Small helpers for matching and showing text.

use std::borrow::Cow;
use std::sync::LazyLock;
use wildmatch::WildMatchPattern;

use regex::{Captures, Regex};

use crate::budget;

/// Each run of digits.
pub fn numbers(text: &str) -> impl Iterator<Item = i64> {
    budget::spend(text.len());
    text.split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
}

/// The whole number that Helm has printed as `1.048576e+06`.
pub fn number_with_exponent(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once("e+")?;
    let is_helms = exponent.len() == 2
        && digits
            .split('.')
            .next()
            .is_some_and(|first| first.len() == 1);
    text.parse::<f64>()
        .ok()
        .filter(|number| is_helms && number.fract() == 0.0)
}

/// Matches a pattern in which `*` stands for any run of characters.
pub fn glob(pattern: &str, text: &str) -> bool {
    budget::spend(1 + text.len() * pattern.len().div_ceil(16) / 64);
    // A review tries hundreds of patterns, and building one costs more than this.
    let mut parts = pattern.split('*');
    let (start, end) = (parts.next().unwrap_or_default(), parts.next_back());
    match end {
        None => return pattern == text,
        Some(end)
            if !text.starts_with(start)
                || !text.ends_with(end)
                || !parts.all(|part| text.contains(part)) =>
        {
            return false;
        }
        Some(_) => {}
    }
    WildMatchPattern::<'*', '\0'>::new(pattern).matches(text)
}

/// The edit distance. Past what the two have in common at each end, only 64 characters count.
pub fn distance(a: &str, b: &str) -> usize {
    let (a, b) = differing_parts(a, b);
    let (a, b) = (shorten(a, 64), shorten(b, 64));
    budget::spend(8 + a.len() * b.len() / 4);
    strsim::osa_distance(&a, &b)
}

fn differing_parts<'a>(a: &'a str, b: &'a str) -> (&'a str, &'a str) {
    budget::spend(1 + a.len().min(b.len()) / 16);
    let start = a.floor_char_boundary(a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count());
    let (a, b) = (&a[start..], &b[start..]);
    let end: usize = a
        .chars()
        .rev()
        .zip(b.chars().rev())
        .take_while(|(a, b)| a == b)
        .map(|(a, _)| a.len_utf8())
        .sum();
    (&a[..a.len() - end], &b[..b.len() - end])
}

/// The candidates, most like `wanted` first. In a long list, only the likeliest few are put in order.
pub fn nearest_first<'a>(
    wanted: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Vec<&'a str> {
    const RANKED: usize = 48;
    let unlikeness = |name| {
        let (ours, theirs) = differing_parts(wanted, name);
        ours.len().max(theirs.len())
    };
    let mut names: Vec<(usize, &str)> = candidates
        .into_iter()
        .map(|name| (unlikeness(name), name))
        .collect();
    budget::spend(3 * names.len());
    if names.len() > RANKED {
        names.select_nth_unstable(RANKED);
    }
    let mut names: Vec<&str> = names.into_iter().map(|(_, name)| name).collect();
    // A name that only adds to the wanted one is as near as a slip of two letters.
    let rank =
        |name: &str| distance(wanted, name).min(if name.contains(wanted) { 2 } else { usize::MAX });
    let ranked = names.len().min(RANKED);
    names[..ranked].sort_by_cached_key(|name| (rank(name), *name));
    names.dedup();
    names
}

/// A name that is not one of the valid ones.
#[derive(Debug, thiserror::Error)]
#[error("unknown {what} {name:?}{}", nearest.as_ref().map(|nearest| format!("; did you mean {nearest:?}?")).unwrap_or_default())]
pub struct UnknownName {
    what: &'static str,
    pub name: String,
    nearest: Option<String>,
}

impl UnknownName {
    pub fn new(what: &'static str, name: &str, valid: &[&str]) -> Self {
        let nearest = nearest_first(name, valid.iter().copied())
            .first()
            .map(ToString::to_string);
        Self {
            what,
            name: name.to_owned(),
            nearest,
        }
    }
}

/// A comma-separated list that stays short however many items there are.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 8;
    let mut items = items.into_iter();
    let shown: Vec<String> = items
        .by_ref()
        .take(SHOWN)
        .map(|item| item.as_ref().to_owned())
        .collect();
    match items.count() {
        0 if shown.is_empty() => "none".to_owned(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub fn shorten(text: &str, most_chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Escapes whatever could move a terminal's cursor, reorder a line or split a log record.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_hidden =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_hidden) {
        return text.into();
    }
    let escape = |c: char| {
        if is_hidden(c) {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    text.chars().map(escape).collect::<String>().into()
}

/// Cuts out the middle of a long error, since tools give the cause last.
pub fn keep_ends(text: &str, most_bytes: usize) -> String {
    let text = masked(text);
    if text.len() <= most_bytes {
        return text.into_owned();
    }
    let (start, end) = (
        text.floor_char_boundary(most_bytes / 3),
        text.ceil_char_boundary(text.len() - 2 * most_bytes / 3),
    );
    format!("{} … {}", &text[..start], &text[end..])
}

/// Hides the password of each URL. Where it is unclear how far one goes, too much is hidden.
pub fn masked(text: &str) -> Cow<'_, str> {
    static PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
        // One slash, where the URL has been tidied as a path.
        let in_authority = r"(?<before>:/{1,2}[^\s/:]*:)(?<secret>\S+)@(?<digest>sha\d+:)?";
        let in_query = r"(?<name>[?&;][\w.-]*(?i:password|passwd|pwd)=)[^\s&;]+";
        Regex::new(&format!("{in_authority}|{in_query}")).expect("the pattern is fixed")
    });
    PASSWORD.replace_all(text, |found: &Captures| {
        let Some(secret) = found.name("secret") else {
            return format!("{}***", &found["name"]);
        };
        let digest = found.name("digest").map_or("", |digest| digest.as_str());
        // As in `oci://host:5000/app@sha256:…`.
        let is_port_and_path = secret
            .as_str()
            .split_once('/')
            .is_some_and(|(port, path)| port.parse::<u16>().is_ok() && !path.contains('@'));
        if is_port_and_path && !digest.is_empty() {
            found[0].to_owned()
        } else {
            format!("{}***@{digest}", &found["before"])
        }
    })
}

/// A name as one word of a command that someone may paste.
pub fn shell_word(name: &str) -> Cow<'_, str> {
    shlex::try_quote(name).unwrap_or("NAME".into())
}

/// `1 node`, `2 nodes`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A length of time, in the unit that suits it.
pub fn duration(seconds: i64) -> String {
    match seconds {
        ..120 => format!("{seconds} s"),
        120..7200 => format!("{} min", seconds / 60),
        7200..172_800 => format!("{} h", seconds / 3600),
        _ => format!("{} days", seconds / 86400),
    }
}

/// Text that stays text in HTML and XML, in an element or an attribute.
pub fn markup(text: &str) -> String {
    let escapes = [
        ('&', "&amp;"),
        ('<', "&lt;"),
        ('>', "&gt;"),
        ('"', "&quot;"),
        ('\'', "&#39;"),
        ('\u{fffe}', "\u{fffd}"),
        ('\u{ffff}', "\u{fffd}"),
    ];
    escapes
        .into_iter()
        .fold(printable(text).into_owned(), |text, (from, to)| {
            text.replace(from, to)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_whole_texts() {
        assert!(glob("*", "") && glob("a*c*e", "abcde") && glob("gke-*", "gke-system"));
        assert!(glob("é*", "éa") && glob("a*", "a*b") && !glob("é*", "è") && !glob("ab", "a"));
        assert!(!glob("a*a", "a") && !glob("a", "ab") && !glob("*b*c", "cb"));
    }

    #[test]
    fn the_nearest_name_comes_first() {
        assert_eq!(
            nearest_first("config.yaml", ["a", "config.yml"]),
            ["config.yml", "a"]
        );
        assert_eq!(
            nearest_first("password", ["username", "postgres-password"])[0],
            "postgres-password"
        );
    }

    #[test]
    fn control_characters_are_escaped() {
        assert_eq!(printable("a\n\x1b[2Jé"), "a\\n\\u{1b}[2Jé");
    }

    #[test]
    fn passwords_are_masked_and_ports_are_not() {
        for (text, shown) in [
            (
                "--db=postgres://app:s3/c@ret@db:5432/x y@z",
                "--db=postgres://app:***@db:5432/x y@z",
            ),
            (
                "redis://:pw@a redis:/u:pw@b",
                "redis://:***@a redis:/u:***@b",
            ),
            ("pg://me@corp:a,b@db/x", "pg://me@corp:***@db/x"),
            ("pg://me:1234/pw@db/x", "pg://me:***@db/x"),
            ("pg://db/x?sslpassword=pw", "pg://db/x?sslpassword=***"),
            (
                "jdbc:mysql://db/x?user=a&Password=b&c=d",
                "jdbc:mysql://db/x?user=a&Password=***&c=d",
            ),
            (
                "oci://r.test:5000/a@sha256:0",
                "oci://r.test:5000/a@sha256:0",
            ),
        ] {
            assert_eq!(masked(text), shown);
        }
        assert_eq!(
            [shell_word("a-b.c"), shell_word("a; b")],
            ["a-b.c", "'a; b'"]
        );
    }
}
