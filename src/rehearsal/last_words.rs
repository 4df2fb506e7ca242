//! The part of a container's output that says why it died, without the values of its Secrets.

use std::cmp::Reverse;
use std::sync::LazyLock;

use base64::prelude::*;
use regex::Regex;

use crate::text::{masked, printable, shorten};

const MASK: &str = "***";
const MAX_LINES: usize = 8;

/// Its lines, masked. A program may also print a value encoded, or one word or line of it.
pub fn masked_lines(output: &str, secret_values: &[String]) -> Vec<String> {
    static COLOUR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("the pattern is fixed"));
    let mut text = COLOUR.replace_all(output, "").into_owned();
    let mut forms = Vec::new();
    for value in secret_values
        .iter()
        .map(|value| value.trim())
        .filter(|value| !value.is_empty())
    {
        let is_telling = |word: &&str| {
            word.len() >= 8 || (word.len() >= 4 && word.contains(|c: char| c.is_ascii_digit()))
        };
        let words = value
            .split(|c: char| c.is_whitespace() || "\"'=:,;@{}[]<>".contains(c))
            .filter(is_telling);
        forms.extend(
            words
                .chain(value.lines().map(str::trim).filter(|line| line.len() >= 4))
                .chain([value])
                .map(str::to_owned),
        );
        let encoded = BASE64_STANDARD_NO_PAD.encode(value);
        // The last character depends on what follows the value.
        forms.extend(
            [
                encoded[..encoded.len() - 1].to_owned(),
                url::form_urlencoded::byte_serialize(value.as_bytes()).collect(),
                value.escape_default().to_string(),
            ]
            .into_iter()
            .filter(|form| form.len() >= 4),
        );
    }
    forms.sort_by_key(|form| Reverse(form.len()));
    for form in forms {
        text = match form.len() {
            4.. => text.replace(&form, MASK),
            _ => without_word(&text, &form),
        };
    }
    text.lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
        .map(|line| masked(line).into_owned())
        .collect()
}

/// A very short value would be found inside every other word.
fn without_word(text: &str, word: &str) -> String {
    let (mut kept, mut end) = (String::new(), 0);
    for (at, _) in text.match_indices(word) {
        if !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + word.len()..].starts_with(char::is_alphanumeric)
        {
            kept.extend([&text[end..at], MASK]);
            end = at + word.len();
        }
    }
    kept + &text[end..]
}

/// Many programs follow their complaint with pages of usage or a stack trace, so it is kept besides the end.
pub fn telling_lines(lines: &[String]) -> Vec<String> {
    static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\b(error|fatal|emerg|panic|unknown|unrecognized|invalid|not defined|\w*exception|cannot|failed)\b").expect("the pattern is fixed")
    });
    let tail = if lines.len() > MAX_LINES {
        lines.len() - MAX_LINES / 2
    } else {
        0
    };
    let mut kept = Vec::new();
    if let Some(at) = lines[..tail]
        .iter()
        .position(|line| COMPLAINT.is_match(line))
    {
        kept.extend(lines[at..tail.min(at + 3)].iter().map(String::as_str));
        kept.extend((at + 3 < tail).then_some("…"));
    }
    kept.extend(lines[tail..].iter().map(String::as_str));
    kept.into_iter()
        .map(|line| printable(&shorten(&line.replace('\t', " "), 240)).into_owned())
        .collect()
}

/// A line without its times and IDs.
pub fn gist(line: &str) -> String {
    let words = line
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.contains(char::is_numeric));
    words.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_form_of_a_secret_is_left() {
        let secrets = ["p@ss word/1", "user: admin\ntoken: abc123", "k"].map(String::from);
        let output = "kept p@ss word/1 p%40ss+word%2F1\ncEBzcyB3b3JkLzEK\nbad abc123, k\nredis://u:other@host";
        assert_eq!(
            masked_lines(output, &secrets),
            [
                "kept *** ***",
                "***EK",
                "bad ***, ***",
                "redis://u:***@host"
            ]
        );
    }

    #[test]
    fn a_complaint_outlives_the_usage_after_it() {
        let lines: Vec<_> = ["flag provided but not defined: -x".to_owned()]
            .into_iter()
            .chain((0..90).map(|n| format!("-f{n}")))
            .collect();
        let kept = telling_lines(&lines);
        assert_eq!((kept.len(), &kept[0], &kept[7]), (8, &lines[0], &lines[90]));
        assert_eq!(
            gist("10:01:02 pid=7f3a no flag"),
            gist("10:01:03 pid=8 no flag")
        );
    }
}
