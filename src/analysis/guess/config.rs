//! The configuration file of a program that the table does not know. Its name tells its format, and the names of its keys
//! tell certificates, logs, data, users and ports. Nothing that is found here can deny.

use super::arguments::Site;
use super::ports::{self, mentions_tls};
use super::state::{has_volume_for_data, is_for_state};
use crate::analysis::certainty::Certainty;
use crate::analysis::files::view::{FileKind, FileSystem, FileText, Provider, TextSource};
use crate::analysis::listening::Listener;
use crate::analysis::path_role::{self, Role, Shape, has_input_extension, has_word, name_words};
use crate::analysis::path_use::{Basis, MAX_USES, PathUse};
use crate::analysis::process::{Run, SourceFile, Word};
use crate::analysis::programs::config::{self, ConfigFault};
use crate::analysis::programs::options::{Rank, Setting};
use crate::analysis::programs::pairs::Pairs;
use crate::analysis::programs::syntax_fault::SyntaxFault;
use crate::analysis::programs::table::Format;
use crate::budget;
use crate::evidence::layer::EntryKind;
use crate::evidence::lookup::Lookup;
use crate::paths;
use crate::sandbox::texts::TooCostly;
use crate::text::{is_one_of, numbers};

pub const MAX_SETTINGS: usize = 512;

#[derive(Default)]
pub struct ConfigGuess {
    pub is_too_costly: bool,
    pub fault: Option<ConfigFault>,
    pub paths: Vec<PathUse>,
    pub listener: Option<Listener>,
    pub numbers: Vec<i64>,
    pub new_user: Option<Word>,
    pub settings: Vec<Setting>,
}

/// `None` for a name that tells nothing.
fn format_of(path: &str) -> Option<Format> {
    let is_lines =
        paths::extension(path).is_some_and(|end| is_one_of(end, "conf cfg cnf ini properties"));
    config::format_of(Format::ByExtension, path).or(is_lines.then_some(Format::Lines))
}

fn parse(
    text: &str,
    format: Format,
    source: TextSource,
) -> Result<Result<Pairs, SyntaxFault>, TooCostly> {
    let parsed = config::read(text, format, source)?;
    let plain = |(key, value): &(String, String)| {
        budget::keep(64 + key.len() + value.len());
        (key.trim_end_matches(':').to_owned(), value.clone())
    };
    Ok((*parsed)
        .as_ref()
        .map(|pairs| pairs.iter().map(plain).collect())
        .map_err(SyntaxFault::clone))
}

/// The settings of the image's own file at a path, whatever is mounted over it.
pub fn pairs_in_image(files: FileSystem, path: &str) -> Vec<(String, String)> {
    let entry = files
        .layers()
        .and_then(|layers| layers.entry(&files.resolve(path)))
        .filter(|entry| entry.kind == EntryKind::Text);
    entry
        .and_then(|entry| {
            parse(entry.target, format_of(path)?, TextSource::Image)
                .ok()?
                .ok()
        })
        .unwrap_or_default()
}

pub fn read(files: FileSystem, run: &Run, used: &PathUse) -> Option<ConfigGuess> {
    // A Secret must be read anew for each review, and of credentials only lists of passwords are written by hand.
    (!path_role::names_credential(&used.name) || used.name.to_lowercase().contains("password"))
        .then_some(())?;
    let (known_format, file) = (format_of(&used.path), files.locate(&used.path));
    let is_in_config_map =
        matches!(file.provider, Provider::Mount { mount, .. } if !mount.holds_a_secret());
    let format =
        known_format.or((used.role == Role::Input && is_in_config_map).then_some(Format::Lines))?;
    let is_changed = used.moment.is_after_unknown || run.has_made(&file.path, used.moment.changes);
    (files.is_immutable(&file) || !is_changed).then_some(())?;
    let FileText { text, source } = files.text(&file)?;
    let Ok(parsed) = parse(&text, format, source) else {
        return Some(ConfigGuess {
            is_too_costly: true,
            ..ConfigGuess::default()
        });
    };
    let pairs = match parsed {
        Ok(pairs) => Some(pairs).filter(|_| source != TextSource::Secret)?,
        Err(fault) => {
            let is_telling =
                source != TextSource::Image && !config::may_be_template(&text, format, &fault);
            let fault = ConfigFault {
                fault,
                subject: used.path.clone(),
                origin: used.word.origin,
                certainty: Certainty::Probable,
            };
            return is_telling.then(|| ConfigGuess {
                fault: Some(fault),
                ..ConfigGuess::default()
            });
        }
    };
    let source_file = std::rc::Rc::new(SourceFile {
        path: used.path.clone(),
        source,
    });
    let place = Word {
        file: Some(source_file.clone()),
        ..used.word.with("")
    };
    let listener = known_format.and_then(|_| ports::of_pairs(&pairs, &source_file));
    Some(ConfigGuess {
        is_too_costly: false,
        fault: None,
        paths: named_paths(files, used, &place, &pairs),
        listener: listener.and_then(|listener| confirm(files, run, listener, &text, source)),
        numbers: numbers(&text).collect(),
        new_user: new_user(&pairs)
            .filter(|_| known_format == Some(Format::Lines))
            .map(|name| place.with(name)),
        settings: Vec::from_iter(
            pairs
                .into_iter()
                .take(MAX_SETTINGS)
                .map(|(key, value)| Setting::new(&key, " ", place.with(value), Rank::Config)),
        ),
    })
}

/// `None` if what the file includes, or a variable, may move the port.
fn confirm(
    files: FileSystem,
    run: &Run,
    listener: Listener,
    text: &str,
    source: TextSource,
) -> Option<Listener> {
    let sees_variables = files.spec.env_from.is_empty();
    let is_whole = !text.to_lowercase().contains("include") && !text.contains('$');
    let arguments = run
        .processes
        .iter()
        .flat_map(|process| &process.argv)
        .map(|word| word.text.as_str());
    let mut texts = arguments
        .chain(files.spec.env.iter().map(|variable| variable.name.as_str()))
        .chain([text]);
    let is_plain = sees_variables && listener.port % 1000 != 443 && !texts.any(mentions_tls);
    (is_whole && (sees_variables || source != TextSource::Image)).then(|| Listener {
        tls: is_plain.then_some(false),
        ..listener
    })
}

fn named_paths(
    files: FileSystem,
    used: &PathUse,
    place: &Word,
    pairs: &[(String, String)],
) -> Vec<PathUse> {
    let absolute = |key: &str, value: &str| match value.trim_start_matches('<') {
        path if path.starts_with('/') => Some(path.to_owned()),
        // Programs look for it beside the file, or in their working directory.
        path if has_input_extension(path) && is_include(key) => {
            let is_elsewhere = used
                .moment
                .search
                .absolute(path)
                .is_some_and(|path| files.locate(&path).file.is_present());
            (!is_elsewhere).then(|| paths::join(paths::parent(&used.path), path))
        }
        _ => None,
    };
    let uses = |(key, value): (&String, String)| {
        let site = Site {
            name: key,
            joint: ": ",
            word: place,
            program: &used.program,
            moment: &used.moment,
            directory: None,
            basis: Basis::Table,
        };
        // An image's own configuration names the files that it was built with, but a mount may hide them.
        let is_telling = |role: Role, path: &str| match role {
            Role::Data if paths::is_below(path, "/var/log") && logs_to_console(pairs) => false,
            _ if !place.is_from(TextSource::Image) => true,
            Role::Data => {
                is_for_state(path)
                    && (paths::is_below(&files.resolve(path), "/run")
                        || !has_volume_for_data(files))
            }
            role => role == Role::Output || files.in_image(path).is_present(),
        };
        site.uses(&value, |path| {
            role_of(files, key, path)
                .or_else(|| role_by_place(files, key, path))
                .filter(|(role, _)| is_telling(*role, path))
        })
    };
    let named = pairs
        .iter()
        .filter_map(|(key, value)| Some((key, absolute(key, value)?)));
    named.take(MAX_USES).flat_map(uses).take(32).collect()
}

fn logs_to_console(pairs: &[(String, String)]) -> bool {
    let is_console = |value: &str| {
        is_one_of(
            &paths::base_name(value).to_lowercase(),
            "- stdout stderr console",
        )
    };
    pairs.iter().any(|(_, value)| is_console(value))
}

/// Without a `group` beside it, a `user` is more often a database's.
fn new_user(pairs: &[(String, String)]) -> Option<&str> {
    let value = |wanted: &str| {
        pairs
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(wanted))
            .map(|(_, value)| value.as_str())
    };
    value("setuid").or_else(|| value("user").filter(|_| value("group").is_some()))
}

fn last_words(key: &str) -> Vec<String> {
    name_words(key.rsplit('.').next().unwrap_or(key))
}

fn is_include(key: &str) -> bool {
    let words = last_words(key);
    words.iter().any(|word| word == "include")
        && words
            .iter()
            .all(|word| is_one_of(word, "include file config conf"))
}

/// For a key whose name says too little.
fn role_by_place(files: FileSystem, key: &str, path: &str) -> Option<(Role, Shape)> {
    let (located, words) = (files.locate(path), last_words(key));
    let has = |wanted: &str| has_word(&words, wanted);
    let is_empty = |directory: &str| files.list(directory).is_some_and(|paths| paths.is_empty());
    let is_directory = has("dir directory datadir rundir") || key.to_lowercase().ends_with("dir");
    match (&located.provider, &located.file) {
        _ if has("optional try") => None,
        (
            Provider::Mount {
                listing: Some(listing),
                ..
            },
            _,
        ) if listing.unsettled => None,
        // A Secret or ConfigMap is mounted in order to be read.
        (
            Provider::Mount {
                listing: Some(_), ..
            },
            _,
        ) if paths::extension(path).is_some() && !is_directory => {
            Some((Role::LikelyInput, Shape::File))
        }
        (Provider::Image, Lookup::Absent) if is_directory && paths::is_below(path, "/var/log") => {
            Some((Role::Data, Shape::Directory))
        }
        (Provider::Image, _) if !is_for_state(path) => None,
        // A directory that has files already may only be read.
        (Provider::Image, Lookup::Present(FileKind::Directory)) if is_empty(path) => {
            Some((Role::Data, Shape::Directory))
        }
        (Provider::Image, Lookup::Absent) if is_directory => Some((Role::Data, Shape::Directory)),
        (Provider::Image, Lookup::Absent)
            if has("database db dbfile storage") && paths::extension(path).is_some() =>
        {
            Some((Role::Output, Shape::File))
        }
        _ => None,
    }
}

fn role_of(files: FileSystem, key: &str, path: &str) -> Option<(Role, Shape)> {
    let (name, words) = (key.rsplit('.').next().unwrap_or(key), last_words(key));
    let has = |wanted: &str| has_word(&words, wanted);
    if is_include(key) && (paths::extension(path).is_some() || paths::is_below(path, "/etc")) {
        return Some((Role::Input, Shape::File));
    }
    if is_one_of(&words.concat(), "includedir confdir configdir") && paths::is_below(path, "/etc") {
        return Some((Role::LikelyInput, Shape::Directory));
    }
    if has("errorlog accesslog logfile pidfile") && !path.starts_with("/dev/") {
        return Some((Role::Output, Shape::File));
    }
    let is_filled_later = || matches!(files.locate(path).provider, Provider::Mount { listing: Some(listing), .. } if listing.unsettled);
    let is_certificate =
        paths::extension(path).is_some_and(|end| is_one_of(end, "pem crt key cer jks p12"));
    match path_role::of_flag(name, path)? {
        (Role::Output, _) if has("pid") || has("log") && has("file") => {
            Some((Role::Output, Shape::File))
        }
        (Role::Input | Role::LikelyInput, Shape::File)
            if path_role::names_credential(name) || has("auth") =>
        {
            Some((Role::Input, Shape::File))
        }
        // Programs seldom make their own files under /etc.
        (Role::Input | Role::LikelyInput, Shape::File)
            if (is_certificate || has("file") && paths::is_below(path, "/etc"))
                && files.layers().is_some()
                && !is_filled_later()
                && !has("optional try") =>
        {
            Some((Role::LikelyInput, Shape::File))
        }
        _ => None,
    }
}
