//! Whether a program most likely forks and ends.

use super::clues::Clues;
use crate::analysis::files::view::TextSource;
use crate::analysis::program::settings::Setting;
use crate::analysis::program::table::Background;
use crate::analysis::program::vocabulary::{Class, Name};
use crate::paths::base_name;

/// An image has few reasons to give its server `--foreground`, or a switch such as `-f`, but that it would fork without.
pub fn background(clues: &Clues, keys: &[Setting]) -> Option<Background> {
    let process = clues.execution.process;
    let is_described = clues.is_told(|entry| entry.background.is_some() || entry.runs_code());
    let is_configured = keys.iter().any(|key| !key.value.is_from(TextSource::Image));
    if !clues.is_server() || is_described || is_configured {
        return None;
    }
    let command = clues.execution.files.image?.config.command();
    let own: Vec<_> = command
        .skip_while(|word| base_name(word) != base_name(process.name()))
        .collect();
    let has_letter = |word: &str| {
        let letters = word
            .strip_prefix('-')
            .filter(|letters| !letters.starts_with('-'));
        letters.is_some_and(|letters| {
            letters
                .chars()
                .any(|letter| Class::ForegroundLetter.has(&letter.to_string()))
        })
    };
    let is_switch = |index: usize| own.get(index + 1).is_none_or(|next| next.starts_with('-'));
    let keeps_in_foreground = |index: &usize| {
        let word = own[*index];
        Name::of(word).is(Class::Foreground)
            || (word.len() == 2 && has_letter(word) && is_switch(*index))
    };
    let switch = own[(1..own.len()).find(keeps_in_foreground)?];
    // A flag to which the image gives a value, as in `-f FILE`, is no switch.
    let takes_value =
        |word: &str| (1..own.len()).any(|index| own[index] == word && !is_switch(index));
    if process.has(|word| {
        Name::of(word).is(Class::Foreground) || (has_letter(word) && !takes_value(word))
    }) {
        return None;
    }
    Some(Background {
        unless: [(switch.clone(), "*".to_owned())].into(),
        fix: format!("add the argument {switch}, which the image's own command has."),
        ..Background::default()
    })
}
