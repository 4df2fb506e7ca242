//! What commands print and read, as far as a script's own course depends on it.

use std::cell::RefCell;

use super::interpreter::Interpreter;
use super::pipes::{MAX_SAID, Pipe, Sink, Streams};
use super::state::{Dialect, State, Status};
use crate::analysis::process::{UNKNOWN, Word};
use crate::budget;
use crate::evidence::lookup::Lookup;

const MAX_CAPTURED_BYTES: usize = 16 << 10;

impl Interpreter<'_> {
    /// `None` for text that is unknown.
    pub fn print(&mut self, text: Option<&str>) {
        let is_sure = self.jumps.is_empty() && self.exit.is_none();
        let Streams {
            ends,
            captured,
            said,
        } = &mut self.streams;
        match (ends.sink, text) {
            (Sink::Log, Some(text)) if self.doubts == 0 && !text.trim().is_empty() => {
                said.drain(..said.len().saturating_sub(MAX_SAID - 1));
                said.push(text.to_owned());
            }
            (Sink::Captured, _) => {
                let both = captured
                    .text
                    .take()
                    .zip(text)
                    .filter(|(so_far, _)| so_far.len() < MAX_CAPTURED_BYTES);
                if is_sure && captured.doubts == self.doubts {
                    captured.text = both.map(|(so_far, text)| so_far + text);
                }
            }
            _ => {}
        }
    }

    /// Also returns what `inside` prints, if that is known.
    pub fn capturing<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> (T, Option<String>) {
        let outer = std::mem::replace(
            &mut self.streams.captured,
            Pipe {
                text: Some(String::new()),
                doubts: self.doubts,
            },
        );
        let sink = std::mem::replace(&mut self.streams.ends.sink, Sink::Captured);
        let result = inside(self);
        self.streams.ends.sink = sink;
        (
            result,
            std::mem::replace(&mut self.streams.captured, outer).text,
        )
    }

    pub fn feed(&mut self, text: Option<String>) {
        let text = text.filter(|text| !text.contains(UNKNOWN));
        self.streams.ends.document = None;
        self.streams.ends.input = Some(
            RefCell::new(Pipe {
                text,
                doubts: self.doubts,
            })
            .into(),
        );
    }

    pub fn feed_document(&mut self, text: &str, is_expanded: bool) {
        self.feed((!is_expanded || !text.contains(['`', '\\'])).then(|| text.to_owned()));
        self.streams.ends.document = Some(text.into());
    }

    /// As `cat` does.
    pub fn pass_input_on(&mut self) {
        let (exact, document) = (self.take_input(false), self.streams.ends.document.clone());
        self.print(
            exact.as_deref().or(document
                .as_deref()
                .filter(|_| self.streams.ends.sink == Sink::Log)),
        );
    }

    pub fn is_fed(&self) -> bool {
        self.streams.ends.input.is_some()
    }

    /// How much input is left, if that is known.
    pub fn input_length(&self) -> Option<usize> {
        self.streams
            .ends
            .input
            .as_ref()?
            .borrow()
            .text
            .as_ref()
            .map(String::len)
    }

    /// Takes the next line with its line break, or else all that is left.
    pub fn take_input(&mut self, is_one_line: bool) -> Option<String> {
        let mut pipe = self.streams.ends.input.as_ref()?.borrow_mut();
        let mut text = pipe
            .text
            .take()
            .filter(|_| pipe.doubts == self.doubts && self.jumps.is_empty())?;
        budget::spend(text.len() / 16);
        let end = if is_one_line {
            text.find('\n').map(|at| at + 1)
        } else {
            None
        };
        pipe.text = Some(text.split_off(end.unwrap_or(text.len())));
        Some(text)
    }

    /// What the script has said from its first word of an error on, or else its last message, on one line.
    pub fn last_words(&self) -> String {
        let said = &self.streams.said;
        let is_error = |text: &String| {
            text.to_lowercase()
                .split(|c: char| !c.is_alphabetic())
                .any(|word| word == "error")
        };
        let first = said
            .iter()
            .position(is_error)
            .unwrap_or(said.len().saturating_sub(1));
        let plain = said[first..]
            .iter()
            .map(|text| without_colours(text))
            .collect::<Vec<_>>()
            .join(" ");
        plain
            .split_whitespace()
            .filter(|word| word.chars().any(|c| c != UNKNOWN))
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub fn echo(&mut self, words: &[Word], state: &State) {
        let is_flag = |word: &&Word| ["-n", "-e", "-E", "-ne", "-en"].contains(&word.text.as_str());
        let (flags, words) = words.split_at(words.iter().take_while(is_flag).count());
        let text = words
            .iter()
            .map(|word| word.text.as_str())
            .collect::<Vec<_>>()
            .join(" ");
        // Shells differ on flags and backslashes.
        let is_exact = !text.contains('\\')
            && !text.starts_with('-')
            && (flags.is_empty() || state.dialect == Dialect::Bash);
        let end = if flags.iter().any(|flag| flag.text.contains('n')) {
            ""
        } else {
            "\n"
        };
        self.print_if_exact(
            is_exact && !words.iter().any(|word| word.may_split),
            text + end,
        );
    }

    pub fn printf(&mut self, format: &Word, values: &[Word]) {
        let (mut text, mut is_exact, mut rest) = (
            String::new(),
            !values.iter().any(|word| word.may_split),
            values.iter(),
        );
        loop {
            let before = rest.len();
            let mut parts = format.text.split('%');
            text += &parts.next().unwrap_or_default().replace("\\n", "\n");
            for part in parts {
                is_exact &= part.starts_with(['s', 'b']);
                text += rest.next().map_or("", |value| &value.text);
                text += &part.get(1..).unwrap_or_default().replace("\\n", "\n");
            }
            budget::spend(format.text.len());
            if rest.len() == 0 || rest.len() == before {
                break;
            }
        }
        self.print_if_exact(
            is_exact && format.known().is_some() && !text.contains('\\'),
            text,
        );
    }

    /// A message need not be exact to be quoted.
    fn print_if_exact(&mut self, is_exact: bool, text: String) {
        self.print((is_exact || self.streams.ends.sink == Sink::Log).then_some(&text));
    }

    /// Returns `None` if the input is unknown.
    pub fn read_line(&mut self, words: &[&str], state: &mut State) -> Option<Status> {
        let (flags, names): (Vec<&str>, Vec<&str>) =
            words.iter().partition(|word| word.starts_with('-'));
        let separators = state
            .variables
            .get("IFS")
            .map(|variable| variable.value.clone());
        let (line, is_plain) = (
            self.take_input(true),
            flags.iter().all(|flag| ["-r", "-a", "-ra"].contains(flag)),
        );
        let is_array = flags.iter().any(|flag| flag.ends_with('a'));
        match (
            line.filter(|line| is_plain && !line.contains('\\')),
            &names[..],
            separators,
        ) {
            (Some(line), [name], None) if is_array => {
                let items = line
                    .split_ascii_whitespace()
                    .map(|item| state.script.with(item))
                    .collect();
                self.assign_items(name, Some(items), state);
                Some(Status::of(Some(line.ends_with('\n'))))
            }
            (Some(line), [name], separators)
                if !is_array
                    && (separators.is_none()
                        || separators == Some(Lookup::Present(String::new()))) =>
            {
                let value = if separators.is_none() {
                    line.trim_ascii()
                } else {
                    line.trim_end_matches('\n')
                };
                self.assign(name, Lookup::Present(value.to_owned()), state);
                Some(Status::of(Some(line.ends_with('\n'))))
            }
            _ => {
                self.streams
                    .ends
                    .input
                    .iter()
                    .for_each(|pipe| pipe.borrow_mut().text = None);
                names
                    .iter()
                    .for_each(|name| self.assign(name, Lookup::Unknown, state));
                None
            }
        }
    }
}

fn without_colours(text: &str) -> String {
    let escaped = text
        .replace("\\033[", "\x1b[")
        .replace("\\e[", "\x1b[")
        .replace("\\n", " ")
        .replace("\\t", " ");
    anstream::adapter::strip_str(&escaped.replace("$\x1b", "$ \x1b")).to_string()
}
