//! Reads a configuration file into keys and values.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::pairs::{Pairs, nested_key};
use super::syntax_fault::{SyntaxFault, line_at};
use super::table::Format;
use super::vocabulary::{Class, Name};
use super::xml;
use crate::analysis::certainty::Certainty;
use crate::analysis::files::view::TextSource;
use crate::analysis::launch::Origin;
use crate::k8s::yaml;
use crate::paths;
use crate::sandbox::texts::{self, Parser, TooCostly};

const MARKS: [&str; 6] = ["{{", "{%", "<%", "$", "%{", "@@"];

/// A mounted file, or an argument, that does not parse.
#[derive(Debug)]
pub struct ConfigFault {
    pub fault: SyntaxFault,
    pub subject: String,
    pub origin: Origin,
    pub certainty: Certainty,
}

pub fn format_of(format: Format, path: &str) -> Option<Format> {
    match (format, paths::extension(path)) {
        (Format::ByExtension, Some("yaml" | "yml")) => Some(Format::Yaml),
        (Format::ByExtension, Some("json")) => Some(Format::Json),
        (Format::ByExtension, Some("toml")) => Some(Format::Toml),
        (Format::ByExtension, Some("xml")) => Some(Format::Xml),
        (Format::ByExtension, _) => None,
        _ => Some(format),
    }
}

/// Whether the fault may be gone once a program has filled in parts of the text, or skipped its comments.
pub fn may_be_template(text: &str, format: Format, fault: &SyntaxFault) -> bool {
    let has_comments = format == Format::Json
        && text.lines().any(|line| {
            ["//", "/*", "#"].iter().any(|mark| {
                line.trim_start().starts_with(mark) || line.contains(&format!(" {mark} "))
            })
        });
    let has_mark = |text: &str| MARKS.iter().any(|mark| text.contains(mark));
    let is_directive = |line: &str| {
        MARKS
            .iter()
            .any(|mark| line.trim_start_matches([' ', '\t', '-']).starts_with(mark))
    };
    // Within one pair of quotes, a mark breaks nothing.
    let may_break = |line: &str| match line.split('"').collect::<Vec<_>>()[..] {
        [before, _, after] => has_mark(before) || has_mark(after),
        _ => has_mark(line),
    };
    let is_broken = || text.lines().take(fault.line + 1).any(may_break);
    has_comments
        || text.lines().any(is_directive)
        || if format == Format::Nginx {
            has_mark(text)
        } else {
            is_broken()
        }
}

#[derive(Serialize, Deserialize)]
pub struct ConfigParser(pub Format);

impl Parser for ConfigParser {
    const NAME: &str = "config";
    type Output = Result<Pairs, SyntaxFault>;

    fn parse(&self, text: &str) -> Self::Output {
        parse(text, self.0)
    }
}

pub fn read(
    text: &str,
    format: Format,
    source: TextSource,
) -> Result<Arc<Result<Pairs, SyntaxFault>>, TooCostly> {
    match source {
        TextSource::Secret => texts::parse_secret(&ConfigParser(format), text),
        TextSource::Image | TextSource::ConfigMap => texts::parse(&ConfigParser(format), text),
    }
}

fn parse(text: &str, format: Format) -> Result<Pairs, SyntaxFault> {
    let text = text.trim_start_matches('\u{feff}');
    let fault = |format, line, is_certain| SyntaxFault::new(format, line, "", is_certain);
    let value: Value = match format {
        Format::Lines | Format::ByExtension => return Ok(lines(text)),
        Format::Nginx => return directives(text),
        Format::Xml => return xml::pairs(text),
        Format::Json => {
            let first = serde_json::Deserializer::from_str(text).into_iter().next();
            first
                .transpose()
                .map_err(|error| fault("JSON", error.line(), is_certain(&error)))?
                .unwrap_or_default()
        }
        Format::Toml => toml::from_str(text).map_err(|error| {
            fault(
                "TOML",
                line_at(text, error.span().map_or(0, |span| span.start)),
                false,
            )
        })?,
        Format::Yaml => match yaml::first_document(text) {
            // Parsers differ on the rest.
            Some(Err(error)) => {
                return Err(fault(
                    "YAML",
                    error.line,
                    ["did not find expected", "mapping values are not allowed"]
                        .iter()
                        .any(|reason| error.reason.contains(reason)),
                ));
            }
            document => document
                .and_then(Result::ok)
                .map(|(value, _)| value)
                .unwrap_or_default(),
        },
    };
    let mut pairs = Vec::new();
    flatten("", &value, &mut pairs);
    Ok(pairs)
}

/// Go's parser takes deep nesting and a lone surrogate, and judges a number only for its field.
fn is_certain(error: &serde_json::Error) -> bool {
    let reason = error.to_string();
    ![
        "recursion",
        "surrogate",
        "hex escape",
        "out of range",
        "code point",
    ]
    .iter()
    .any(|lenient| reason.contains(lenient))
}

fn flatten(key: &str, value: &Value, pairs: &mut Pairs) {
    let is_off = |(name, value): (&String, &Value)| match name.as_str() {
        "enable" | "enabled" => *value == false,
        "disable" | "disabled" | "insecure" => *value == true,
        _ => false,
    };
    match value {
        Value::Object(map) if map.iter().any(is_off) => {}
        Value::Object(map) => {
            // `enable_tls: false` turns off the keys beside it that are about TLS.
            let switches = map
                .iter()
                .filter(|(name, value)| name.starts_with("enable") && **value == false);
            let subjects: Vec<_> = switches
                .take(32)
                .filter_map(|(name, _)| Name::of(name).words.pop())
                .collect();
            for (name, inner) in map {
                let is_for_what_is_off = !subjects.is_empty() && {
                    let name = Name::of(name);
                    subjects.iter().any(|subject| {
                        name.words.contains(subject)
                            || (Class::Tls.has(subject) && name.is_credential())
                    })
                };
                if let Some(key) = nested_key(key, name).filter(|_| !is_for_what_is_off) {
                    flatten(&key, inner, pairs);
                }
            }
        }
        Value::Array(items) => items.iter().for_each(|item| flatten(key, item, pairs)),
        Value::String(text) => pairs.push((key.to_owned(), text.clone())),
        other => pairs.push((key.to_owned(), other.to_string())),
    }
}

/// In `bind :443 ssl crt /a.pem`, the path also gets the key `bind.crt`.
fn lines(text: &str) -> Pairs {
    let mut pairs = Vec::new();
    let mut is_in_comment = false;
    for line in text.lines().map(str::trim_start) {
        let opens_comment = line.starts_with("/* ") || line == "/*" || line.starts_with("<!--");
        let is_comment = is_in_comment
            || opens_comment
            || ["#", ";", "//", "-- "]
                .iter()
                .any(|mark| line.starts_with(mark));
        is_in_comment =
            (is_in_comment || opens_comment) && !line.contains("*/") && !line.contains("-->");
        if is_comment {
            continue;
        }
        let words = line
            .split_whitespace()
            .take_while(|word| !word.starts_with('#'))
            .filter(|word| *word != "=");
        let words: Vec<_> = words
            .map(|word| word.trim_end_matches(';').trim_matches(['"', '\'']))
            .collect();
        let Some((key, values)) = words.split_first() else {
            continue;
        };
        let (key, attached) = assignment(key).unwrap_or((key, ""));
        pairs.push((
            key.to_owned(),
            format!("{attached} {}", values.join(" ")).trim().to_owned(),
        ));
        pairs.extend(
            values
                .iter()
                .filter_map(|word| assignment(word))
                .filter_map(|(name, value)| Some((nested_key(key, name)?, value.to_owned()))),
        );
        pairs.extend(
            values
                .windows(2)
                .filter(|pair| pair[1].starts_with('/'))
                .filter_map(|pair| Some((nested_key(key, pair[0])?, pair[1].to_owned()))),
        );
    }
    pairs
}

/// `a=b`, `a="b"` or `a("b")`.
fn assignment(word: &str) -> Option<(&str, &str)> {
    let (name, rest) = word.split_once(['=', '('])?;
    let is_enclosed = rest.starts_with(['"', '\'']) || word[name.len()..].starts_with('(');
    Some((
        name,
        if is_enclosed {
            rest.trim_start_matches(['"', '\''])
                .split(['"', '\'', ')'])
                .next()?
        } else {
            rest
        },
    ))
}

fn directives(text: &str) -> Result<Pairs, SyntaxFault> {
    let (mut pairs, mut words, mut blocks, mut rest) = (
        Vec::new(),
        Vec::<&str>::new(),
        Vec::<&str>::new(),
        text.trim_start_matches(is_space),
    );
    let fault = |rest: &str, reason| {
        let line = line_at(text, text[..text.len() - rest.len()].trim_end().len());
        // A block of Lua is another language, with brackets and quotes of its own.
        Err(SyntaxFault::new(
            "nginx configuration",
            line,
            reason,
            !text.contains("_lua_block"),
        ))
    };
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '#' => rest.find('\n').unwrap_or(rest.len()),
            ';' | '{' => {
                // The lines of these are data, and no directives.
                let is_data = blocks.last().is_some_and(|block| {
                    matches!(*block, "map" | "geo" | "types" | "split_clients")
                        || block.ends_with("_lua_block")
                });
                pairs.extend(
                    words
                        .split_first()
                        .filter(|_| !is_data)
                        .map(|(name, values)| (name.to_string(), values.join(" "))),
                );
                blocks.extend((first == '{').then(|| words.first().copied().unwrap_or_default()));
                words.clear();
                1
            }
            '}' if !words.is_empty() => return fault(rest, "a directive has no semicolon"),
            '}' if blocks.pop().is_none() => return fault(rest, "a brace closes nothing"),
            '}' => 1,
            _ => {
                let length = word_length(rest);
                words.push(rest[..length].trim_matches(['"', '\'']));
                length
            }
        };
        rest = rest[length..].trim_start_matches(is_space);
    }
    match (words.is_empty(), blocks.is_empty()) {
        (false, _) => fault(rest, "the last directive has no semicolon outside quotes"),
        (_, false) => fault(rest, "a brace is never closed"),
        _ => Ok(pairs),
    }
}

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n')
}

fn word_length(text: &str) -> usize {
    let quote = text
        .chars()
        .next()
        .filter(|first| matches!(first, '"' | '\''));
    let (mut is_escaped, mut previous) = (text.starts_with('\\'), text.chars().next());
    for (at, c) in text.char_indices().skip(1) {
        match quote {
            _ if is_escaped => is_escaped = false,
            _ if c == '\\' => is_escaped = true,
            Some(quote) if c == quote => return at + 1,
            None if is_space(c) || c == ';' || (c == '{' && previous != Some('$')) => {
                return at;
            }
            _ => {}
        }
        previous = Some(c);
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, format: Format) -> String {
        parse(text, format).map_or_else(
            |fault| format!("line {}", fault.line),
            |pairs| {
                pairs
                    .iter()
                    .map(|(key, value)| format!("{key}={value};"))
                    .collect()
            },
        )
    }

    #[test]
    fn each_format_gives_keys_or_the_line_of_its_fault() {
        assert_eq!(
            read("a: [{b: /x}]\nc: {enabled: false, d: /y}", Format::Yaml),
            "a.b=/x;"
        );
        assert_eq!(read("a:\n  - b: 1\n c: 2", Format::Yaml), "line 3");
        assert_eq!(read("{\"a\": 1,\n}", Format::Json), "line 2");
        assert_eq!(read("[a]\nb = '/x'", Format::Toml), "a.b=/x;");
        assert_eq!(
            read("# no\nbind :1 crt /x # no\na = \"b\"", Format::Lines),
            "bind=:1 crt /x;bind.crt=/x;a=b;"
        );
        assert_eq!(
            read(
                "a(\"/x\")\n<!--\nb\n-->\n<c d=\"/y\"/>\ne=\"f\"",
                Format::Lines
            ),
            "a=/x;<c=d=\"/y\"/>;<c.d=/y;e=f;"
        );
        assert_eq!(
            read(
                "s { # a;\n r ${x}y '};'; map a { include b; } }",
                Format::Nginx
            ),
            "s=;r=${x}y };;map=a;"
        );
        assert_eq!(read("s {\n listen 80\n}", Format::Nginx), "line 2");
        assert_eq!(read("a b\u{a0}#c;", Format::Nginx), "a=b\u{a0}#c;");
        assert_eq!(
            read("enable_tls: false\ncert: /a\nb: /b", Format::Yaml),
            "b=/b;"
        );
        for lenient in [r#"{"a": "\ud800"}"#, r#"{"a": 1e999}"#] {
            assert!(
                !parse(lenient, Format::Json).unwrap_err().is_certain,
                "{lenient}"
            );
        }
    }

    #[test]
    fn a_long_key_is_not_repeated_for_each_value() {
        let key = "k".repeat(60_000);
        assert_eq!(
            parse(
                &format!("{key} {}\nb /b", "/a ".repeat(20_000)),
                Format::Lines
            )
            .unwrap()
            .len(),
            2
        );
        assert_eq!(
            read(
                &format!("{{\"{key}\": [{}1], \"b\": 2}}", "1,".repeat(30_000)),
                Format::Json
            ),
            "b=2;"
        );
        let nested = format!(
            "<r>{}1{}<b>2</b></r>",
            "<a>".repeat(30_000),
            "</a>".repeat(30_000)
        );
        assert_eq!(read(&nested, Format::Xml), "b=2;");
    }
}
