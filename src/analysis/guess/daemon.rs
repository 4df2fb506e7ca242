//! Whether a program forks and ends, and to which user it changes. None of it can deny.

use super::dropped::{self, Dropped};
use super::layout::serves;
use crate::analysis::files::view::{FileSystem, TextSource};
use crate::analysis::launch::arguments;
use crate::analysis::path_role::{has_word, name_words};
use crate::analysis::process::{Process, Word};
use crate::analysis::programs::options::Setting;
use crate::text::is_one_of;

/// The letters with which one daemon or another stays in the foreground.
const FOREGROUND_LETTERS: [char; 6] = ['f', 'F', 'n', 'N', 'd', 'D'];

fn keeps_in_foreground(word: &str) -> bool {
    let joined = if word.contains(['/', ' ']) {
        String::new()
    } else {
        name_words(word).concat()
    };
    joined == "startfg"
        || ["foreground", "nodaemon", "nodetach", "nofork", "dontfork"]
            .iter()
            .any(|word| joined.contains(word))
}

fn may_be_short_form(word: &str) -> bool {
    !word.starts_with("--") && word.starts_with('-') && word.contains(FOREGROUND_LETTERS)
}

fn is_on(value: &str) -> bool {
    is_one_of(&value.to_lowercase(), "yes true on 1")
}

/// What makes the program fork and end, and the fix. `is_configured`: a mounted file may say otherwise.
pub fn backgrounding(
    files: FileSystem,
    main: &Process,
    configured: &[Setting],
    is_configured: bool,
) -> Option<(Word, String)> {
    if let [program, _, action] = &main.argv[..]
        && is_one_of(&program.text, "service rc-service /usr/sbin/service")
        && is_one_of(&action.text, "start restart")
    {
        return Some((
            program.with(main.line()),
            "run the server's own program, in the foreground.".to_owned(),
        ));
    }
    let by_flag = main
        .argv
        .iter()
        .find(|word| is_one_of(&word.text, "--daemonize --fork --detach"));
    let by_file = || {
        let asks_for_it = |setting: &&Setting| {
            is_one_of(&setting.name, "daemon daemonize fork background detach")
                && is_on(&setting.value.text)
                && setting.value.is_from(TextSource::ConfigMap)
        };
        let setting = configured.iter().find(asks_for_it)?;
        (!main.has(|word| may_be_short_form(word) || word.contains(&setting.name))).then(|| {
            (
                setting.value.with(setting.text()),
                format!("turn {} off.", setting.name),
            )
        })
    };
    let by_omission = || {
        let word = dropped_from_image(files, main).filter(|_| !is_configured)?;
        Some((
            main.argv[0].clone(),
            format!("add the argument {word}, which the image's own command has."),
        ))
    };
    let by_replaced_file = || {
        let is_for_foreground = |key: &Dropped| keeps_in_foreground(&key.name) && is_on(&key.value);
        let Dropped { name, value, file } = dropped::keys(files, configured)
            .into_iter()
            .find(is_for_foreground)?;
        let fix = format!(
            "set {name} to {value} in {}, as the image's own file does.",
            file?
        );
        (!main.has(may_be_short_form)).then(|| (main.argv[0].clone(), fix))
    };
    let by_flag = by_flag.map(|flag| (flag.clone(), format!("drop {}.", flag.text)));
    let found = by_flag
        .or_else(by_file)
        .or_else(by_omission)
        .or_else(by_replaced_file);
    found.filter(|_| {
        !main.has(keeps_in_foreground) && main.argv.iter().all(|word| word.known().is_some())
    })
}

/// The word with which the image's own command keeps this program in the foreground, if the container has nothing like it.
fn dropped_from_image<'v>(files: FileSystem<'v>, main: &Process) -> Option<&'v str> {
    let own = &dropped::command_of_image(files, main)?;
    // An image has few other reasons to give its server a switch of one letter.
    let is_bare_letter = |index: usize| {
        own[index].len() == 2
            && may_be_short_form(own[index])
            && own.get(index + 1).is_none_or(|next| next.starts_with('-'))
    };
    let word = own[(1..own.len())
        .find(|index| keeps_in_foreground(own[*index]) || is_bare_letter(*index))?];
    let flags = || arguments(&main.argv).filter_map(|argument| argument.flag);
    // A flag to which the image gives a value, as in `-f FILE`, is no switch.
    let takes_value = |flag: &str| {
        flags().any(|given| given == flag)
            && arguments(own).any(|argument| argument.flag == Some(flag))
    };
    let has_its_like = main.has(|given| may_be_short_form(given) && !takes_value(given));
    (!has_its_like && (word.len() > 2 || serves(files))).then_some(word)
}

/// The account of the image that a flag such as `-u`, or a key such as `user`, names.
pub fn new_user(files: FileSystem, main: &Process, configured: &[Setting]) -> Option<Word> {
    let names_own_user = |name: &str| {
        let words = name_words(name);
        has_word(&words, "u user username uid setuid runas") && words.iter().all(|word| {
            is_one_of(
                word,
                "u user username uid setuid runas run as server daemon process priv drop to global",
            )
        })
    };
    let flags = arguments(&main.argv).filter(|argument| argument.flag.is_some_and(names_own_user));
    let keys = configured
        .iter()
        .filter(|setting| names_own_user(&setting.name));
    let account = |word: Word| {
        let name = word.text.split([':', ' ']).next()?;
        files.layers()?.user_id(name).map(|_| word.with(name))
    };
    let named = flags
        .map(|flag| main.argv[flag.index].with(flag.value))
        .chain(keys.map(|key| key.value.clone()));
    named.filter(|_| serves(files)).find_map(account)
}
