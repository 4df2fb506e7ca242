//! Reads a command line as the program table says that its program does.

use super::table::{Program, Syntax};
use crate::analysis::process::{UNKNOWN, Word};
use crate::budget;
use crate::text::glob;

/// Where a setting is made. A later one overrides an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Rank {
    Default,
    Config,
    Variable,
    Flag,
}

#[derive(Clone, Debug)]
pub struct Setting {
    /// As the table names it.
    pub name: String,
    /// Its name as it is written, and what stands between that and its value.
    pub label: (String, &'static str),
    pub value: Word,
    pub rank: Rank,
    /// The index of the argument that holds its value.
    pub index: Option<usize>,
}

impl Setting {
    pub fn new(label: &str, joint: &'static str, value: Word, rank: Rank) -> Self {
        budget::keep(192 + 2 * label.len() + value.text.len());
        Self {
            name: label.trim_start_matches('-').to_owned(),
            label: (label.to_owned(), joint),
            value,
            rank,
            index: None,
        }
    }

    /// Programs mostly take `_` and `-` alike, and the keys of a file in either case.
    pub fn is_named(&self, pattern: &str) -> bool {
        budget::spend(1);
        let pattern = pattern.trim_start_matches('-');
        let plain = |byte: u8| match byte {
            b'_' => b'-',
            _ if self.rank == Rank::Config => byte.to_ascii_lowercase(),
            _ => byte,
        };
        match pattern.contains('*') {
            true => glob(pattern, &self.name) || glob(pattern, &self.name.replace('-', "_")),
            false => pattern.bytes().map(plain).eq(self.name.bytes().map(plain)),
        }
    }

    pub fn text(&self) -> String {
        let (label, joint) = &self.label;
        format!(
            "{label}{}{}",
            if label.is_empty() { "" } else { joint },
            self.value.text
        )
    }
}

/// `words` are without the program. Also returns whether all of them are known.
pub fn read_options(program: &Program, words: &[Word]) -> (Vec<Setting>, bool) {
    let syntax = &program.syntax;
    let (mut settings, mut operands, mut index) = (Vec::<Setting>::new(), 0, 0);
    let has = |names: &[String], flag: &str| {
        names
            .iter()
            .any(|name| name == flag.trim_start_matches('-'))
    };
    while let Some(word) = words.get(index).filter(|_| {
        !settings
            .last()
            .is_some_and(|last| has(&syntax.last, &last.name))
    }) {
        // A lone dash brings more from the standard input.
        if word.may_split || word.text.starts_with(UNKNOWN) || word.text == "-" {
            return (settings, false);
        }
        let switches = leading_switches(syntax, &word.text);
        settings.extend(
            switches
                .chars()
                .map(|name| Setting::new(&format!("-{name}"), "", word.with(""), Rank::Flag)),
        );
        let word = &word.with(word.text.replacen(switches, "", 1));
        let values = words[index + 1..]
            .iter()
            .take_while(|next| !next.text.starts_with('-'));
        let (label, joint, value) = match split_flag(program, &word.text) {
            Some((label, joint, value)) => (label, joint, word.with(value)),
            None if !word.text.starts_with('-') => ("", "", word.clone()),
            None if syntax.lists && values.clone().next().is_some() => {
                let texts: Vec<_> = values.map(|value| value.text.as_str()).collect();
                index += texts.len();
                (word.text.as_str(), " ", words[index].with(texts.join(" ")))
            }
            None if index + 1 < words.len()
                && (has(&syntax.value_flags, &word.text)
                    || syntax.value_flags.is_empty() && values.clone().next().is_some()) =>
            {
                index += 1;
                (word.text.as_str(), " ", words[index].clone())
            }
            None => (word.text.as_str(), "", word.with("")),
        };
        index += 1;
        let mut setting = match value
            .text
            .split_once('=')
            .filter(|_| has(&syntax.assignments, label))
        {
            Some((name, text)) => Setting::new(name, "=", value.with(text), Rank::Flag),
            None => Setting::new(label, joint, value, Rank::Flag),
        };
        if label.is_empty() {
            // After a long flag that the table does not know, a plain word may be that flag's value.
            let flag = settings
                .last()
                .filter(|last| last.label.0.starts_with("--") && last.label.1.is_empty());
            let takes_path = |flag: &Setting| {
                ["dir", "file", "path", "config", "name", "redirect", "blob"]
                    .iter()
                    .any(|word| flag.name.contains(word))
            };
            if flag.is_some_and(|flag| takes_path(flag) || !setting.value.text.contains(['/', '.']))
            {
                return (settings, false);
            }
            operands += 1;
            setting.name = format!("@{operands}");
        }
        settings.push(Setting {
            index: Some(index),
            ..setting
        });
    }
    (settings, true)
}

/// In `-qc/etc/app.conf`, the `q`: the letters before the one that takes a value, or before the last.
fn leading_switches<'w>(syntax: &Syntax, word: &'w str) -> &'w str {
    let is_cluster = syntax.attached_values && !syntax.value_flags.is_empty();
    let letters = word
        .strip_prefix('-')
        .filter(|_| is_cluster)
        .unwrap_or_default();
    let takes_value = |letter: char| {
        syntax
            .value_flags
            .iter()
            .any(|flag| flag.chars().eq([letter]))
    };
    let run = letters
        .find(|letter: char| !letter.is_ascii_alphabetic())
        .unwrap_or(letters.len());
    &letters[..letters[..run]
        .find(takes_value)
        .unwrap_or(run.saturating_sub(1))]
}

/// A flag that holds its own value.
fn split_flag<'w>(program: &Program, word: &'w str) -> Option<(&'w str, &'static str, &'w str)> {
    let name = word.strip_prefix('-')?;
    let end = 1 + name.find(['=', ':', ' ']).unwrap_or(name.len());
    let is_short = program.syntax.attached_values && !name.starts_with('-') && name.len() > 1;
    match word.split_at(end) {
        _ if is_short => word
            .split_at_checked(2)
            .map(|(flag, value)| (flag, " ", value.trim_start())),
        (flag, rest) if rest.starts_with('=') => Some((flag, "=", &rest[1..])),
        (flag, rest) if rest.starts_with(' ') && program.syntax.attached_values => {
            Some((flag, " ", rest.trim_start()))
        }
        // As in `-javaagent:agent.jar=options`.
        (flag, rest) if rest.starts_with(':') => Some((flag, ":", rest[1..].split('=').next()?)),
        _ => None,
    }
}
