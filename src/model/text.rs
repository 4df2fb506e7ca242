//! Small helpers for matching and showing text.

use std::borrow::Cow;

/// A string that needs no allocation up to 24 bytes, which most names and paths in a spec stay within.
pub type Text = compact_str::CompactString;

/// Splits at the first such ASCII character. On a short text it costs a fraction of [`str::split_once`].
pub fn split_at_byte(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

/// As [`split_at_byte`], at the last.
pub fn split_at_last_byte(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = text.bytes().rposition(|byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

/// As [`split_at_byte`], at each.
pub fn split_on_byte(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut left = Some(text);
    std::iter::from_fn(move || {
        let (item, rest) = split_at_byte(left?, separator).unzip();
        item.or(left).inspect(|_| left = rest)
    })
}

/// Matches a pattern in which `*` stands for any run of characters.
pub fn glob(pattern: &str, text: &str) -> bool {
    let head =
        pattern.bytes().zip(text.bytes()).take_while(|(wanted, found)| wanted == found && *wanted != b'*').count();
    match pattern.as_bytes().get(head) {
        Some(b'*') => {}
        next => return next.is_none() && head == text.len(),
    }
    let (tail, mut rest) = (&pattern[head + 1..], &text[head..]);
    let (middle, last) = tail.rsplit_once('*').unwrap_or(("", tail));
    for part in middle.split('*') {
        match rest.find(part) {
            Some(at) => rest = &rest[at + part.len()..],
            None => return false,
        }
    }
    rest.ends_with(last)
}

/// The edit distance, over a prefix short enough to keep its cost fixed.
pub fn distance(a: &str, b: &str) -> usize {
    strsim::osa_distance(&shorten(a, 128), &shorten(b, 128))
}

/// The candidates, most like `wanted` first.
#[cold]
pub fn nearest_first<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let mut sorted: Vec<&str> = candidates.into_iter().collect();
    // A name that only adds to the wanted one is as near as a slip of two letters.
    let rank = |name: &str| distance(wanted, name).min(if name.contains(wanted) { 2 } else { usize::MAX });
    sorted.sort_by_cached_key(|name| (rank(name), *name));
    sorted.dedup();
    sorted
}

/// An error for a name that is not one of the valid ones.
pub fn unknown(what: &str, name: &str, valid: &[&str]) -> String {
    match nearest_first(name, valid.iter().copied()).first() {
        Some(nearest) => format!("unknown {what} {name:?}; did you mean {nearest:?}?"),
        None => format!("unknown {what} {name:?}"),
    }
}

/// A comma-separated list that stays short however many items there are.
#[cold]
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 8;
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.as_ref().to_owned()).collect();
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
    let is_hidden = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_hidden) {
        return text.into();
    }
    let escape = |c: char| if is_hidden(c) { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(escape).collect::<String>().into()
}

/// The text of a file as editors and shells save it: UTF-8, or UTF-16 with a byte-order mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let wide = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes[2..].as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes {
        [0xff, 0xfe, ..] => wide(u16::from_le_bytes).into(),
        [0xfe, 0xff, ..] => wide(u16::from_be_bytes).into(),
        _ => std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed),
    }
}

/// `1 node`, `2 nodes`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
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
        assert_eq!(nearest_first("config.yaml", ["a", "config.yml"]), ["config.yml", "a"]);
        assert_eq!(nearest_first("password", ["username", "postgres-password"])[0], "postgres-password");
    }

    #[test]
    fn control_characters_are_escaped() {
        assert_eq!(printable("a\n\x1b[2Jé"), "a\\n\\u{1b}[2Jé");
    }
}
