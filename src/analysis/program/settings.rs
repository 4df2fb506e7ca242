//! Reads a command line as the program table says that its program does.

use super::table::{Role, Syntax};
use super::vocabulary::{Name, shape_of};
use crate::analysis::process::{UNKNOWN, Word};
use crate::budget;
use crate::text::glob;
use std::borrow::Cow;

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
    /// It is read as an operand, but may be the value of a flag that the table lacks.
    pub is_doubtful: bool,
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
            is_doubtful: false,
        }
    }

    /// Programs mostly take `_` and `-` alike, and the keys of a file in either case.
    pub fn is_named(&self, pattern: &str) -> bool {
        budget::spend(1);
        glob(&self.plain(pattern), &self.plain(&self.name))
    }

    /// Most names are plain already, and each is compared with every pattern of the table.
    fn plain<'a>(&self, name: &'a str) -> Cow<'a, str> {
        let mut name = Cow::from(name.trim_start_matches('-').trim_end_matches(':'));
        if name.contains('_') {
            name = name
                .chars()
                .map(|c| if c == '_' { '-' } else { c })
                .collect();
        }
        if self.rank == Rank::Config && name.contains(char::is_uppercase) {
            name = name.to_lowercase().into();
        }
        name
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

#[derive(Default)]
pub struct CommandLine {
    pub settings: Vec<Setting>,
    /// Some word may be any flag, so operands cannot be counted past it.
    pub has_unknown: bool,
    /// How many words are the program's own. The rest are for the code that it runs.
    pub length: usize,
}

/// `words` are without the program.
pub fn read_options(syntax: &Syntax, words: &[Word]) -> CommandLine {
    let (mut line, mut operands) = (CommandLine::default(), 0);
    while let Some(word) = words.get(line.length) {
        let runs_code = !syntax.last.is_empty();
        if (runs_code && line.has_unknown)
            || line
                .settings
                .last()
                .is_some_and(|last| lists(&syntax.last, &last.name))
        {
            break;
        }
        line.length += 1;
        // A lone dash brings more from the standard input.
        if word.may_split || word.text.starts_with(UNKNOWN) || word.text == "-" {
            line.has_unknown = true;
            continue;
        }
        let switches = leading_switches(syntax, &word.text);
        line.settings.extend(
            switches
                .chars()
                .map(|name| Setting::new(&format!("-{name}"), "", word.with(""), Rank::Flag)),
        );
        let (mut setting, values) = read_option(
            syntax,
            &word.with(word.text.replacen(switches, "", 1)),
            &words[line.length..],
        );
        line.length += values;
        if setting.name.is_empty() && !setting.value.text.is_empty() {
            // After a long flag that the table does not know, a plain word may be that flag's value.
            let follows_flag = line.settings.last().is_some_and(|last| {
                !lists(&syntax.switches, &last.name)
                    && last.label.0.len() > 2
                    && last.label.0.starts_with("--")
                    && last.label.1.is_empty()
            });
            let is_value = follows_flag
                && line
                    .settings
                    .last()
                    .is_some_and(|flag| may_take(&flag.name, &setting.value.text));
            line.has_unknown |= is_value;
            setting.is_doubtful = follows_flag;
            operands += 1;
            setting.name = format!("@{operands}{}", if line.has_unknown { "?" } else { "" });
        }
        line.settings.push(Setting {
            index: Some(line.length),
            ..setting
        });
    }
    line
}

fn may_take(flag: &str, value: &str) -> bool {
    let name = Name::of(flag);
    !value.contains(['/', '.'])
        || name.words.iter().any(|word| shape_of(word).is_some())
        || name
            .role_of(value)
            .is_some_and(|(role, _)| role != Role::Other && role != Role::Wanted)
}

fn lists(names: &[String], flag: &str) -> bool {
    names
        .iter()
        .any(|name| name == flag.trim_start_matches('-'))
}

/// One flag or operand, and how many of the following words it takes.
fn read_option(syntax: &Syntax, word: &Word, following: &[Word]) -> (Setting, usize) {
    let values = following
        .iter()
        .take_while(|next| !next.text.starts_with('-'));
    let takes_value = match following.first() {
        Some(next) if syntax.value_flags.is_empty() => {
            !next.text.starts_with('-') && word.text != "--"
        }
        next => next.is_some() && lists(&syntax.value_flags, &word.text),
    };
    let (label, joint, value, taken) = match split_flag(syntax, &word.text) {
        Some((label, joint, value)) => (label, joint, word.with(value), 0),
        None if !word.text.starts_with('-') => ("", "", word.clone(), 0),
        None if syntax.lists && takes_value && syntax.value_flags.is_empty() => {
            let texts: Vec<_> = values.map(|value| value.text.as_str()).collect();
            (
                word.text.as_str(),
                " ",
                following[texts.len() - 1].with(texts.join(" ")),
                texts.len(),
            )
        }
        None if takes_value => (word.text.as_str(), " ", following[0].clone(), 1),
        None => (word.text.as_str(), "", word.with(""), 0),
    };
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c))
    };
    let may_assign =
        lists(&syntax.assignments, label) || (lists(&syntax.assignments, "*") && joint != "=");
    let setting = match value.text.split_once('=') {
        Some((name, text)) if may_assign && is_name(name) => {
            Setting::new(name, "=", value.with(text), Rank::Flag)
        }
        _ => Setting::new(label, joint, value, Rank::Flag),
    };
    (setting, taken)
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
fn split_flag<'w>(syntax: &Syntax, word: &'w str) -> Option<(&'w str, &'static str, &'w str)> {
    let name = word.strip_prefix('-')?;
    let end = 1 + name.find(['=', ':', ' ']).unwrap_or(name.len());
    let is_short = syntax.attached_values && !name.starts_with('-') && name.len() > 1;
    match word.split_at(end) {
        _ if is_short => word
            .split_at_checked(2)
            .map(|(flag, value)| (flag, " ", value.trim_start())),
        (flag, rest) if rest.starts_with('=') => Some((flag, "=", &rest[1..])),
        (flag, rest) if rest.starts_with(' ') && syntax.attached_values => {
            Some((flag, " ", rest.trim_start()))
        }
        // As in `-javaagent:agent.jar=options`.
        (flag, rest) if rest.starts_with(':') => Some((flag, ":", rest[1..].split('=').next()?)),
        _ => None,
    }
}
