//! The configuration file of a program that the table does not know. Its name tells its format, and the names of its keys
//! tell certificates, logs, data, users and ports. Nothing that is found here can deny.

use super::certainty::Certainty;
use super::conventions::has_volume_for_data;
use super::files::view::{FileSystem, FileText, Provider, TextSource};
use super::listening::{self, Listener};
use super::path_guess::Site;
use super::path_role::{self, Role, Shape, name_words};
use super::path_use::{Basis, MAX_USES, PathUse};
use super::process::{Run, SourceFile, Word};
use super::programs::config::{self, ConfigFault};
use super::programs::table::Format;
use crate::paths;
use crate::text::is_one_of;

#[derive(Default)]
pub struct ConfigGuess {
    pub fault: Option<ConfigFault>,
    pub paths: Vec<PathUse>,
    pub listener: Option<Listener>,
    pub numbers: Vec<i64>,
    pub new_user: Option<Word>,
}

pub fn read(files: FileSystem, run: &Run, used: &PathUse) -> Option<ConfigGuess> {
    let is_lines = paths::extension(&used.path).is_some_and(|end| is_one_of(end, "conf cfg cnf ini properties"));
    let format = config::format_of(Format::ByExtension, &used.path).or(is_lines.then_some(Format::Lines))?;
    let file = files.locate(&used.path);
    let is_changed = used.moment.is_after_unknown || run.has_made(&file.path, used.moment.changes);
    // A Secret must be read anew for each review, and credentials are seldom written by hand.
    (!path_role::names_credential(&used.name) && (files.is_immutable(&file) || !is_changed)).then_some(())?;
    let FileText { text, source } = files.text(&file)?;
    let pairs = match config::parse(&text, format) {
        Ok(pairs) => Some(pairs).filter(|_| source != TextSource::Secret)?,
        Err(fault) => {
            let is_telling = source != TextSource::Image && !config::may_be_template(&text, format);
            let fault = ConfigFault {
                fault,
                subject: used.path.clone(),
                origin: used.word.origin,
                certainty: Certainty::Probable,
            };
            return is_telling.then(|| ConfigGuess { fault: Some(fault), ..ConfigGuess::default() });
        }
    };
    let word = Word { file: Some(SourceFile { path: used.path.clone(), source }.into()), ..used.word.with("") };
    let directory = paths::parent(&used.path);
    let absolute = |(key, value): &'_ (String, String)| match value.starts_with("./") || value.starts_with("../") {
        true => (key == "include").then(|| paths::join(directory, value)),
        false => value.starts_with('/').then(|| value.clone()),
    };
    let named =
        pairs.iter().filter_map(|pair| Some((&pair.0, absolute(pair)?))).take(MAX_USES).flat_map(|(key, value)| {
            let site = Site {
                name: key,
                joint: ": ",
                word: &word,
                program: &used.program,
                moment: &used.moment,
                directory: None,
                basis: Basis::Table,
            };
            // An image's own configuration names the files that it was built with.
            let is_telling = |(role, _): &(Role, Shape)| match role {
                _ if source != TextSource::Image => true,
                Role::Data => !has_volume_for_data(files),
                role => *role == Role::Output,
            };
            site.uses(&value, |path| role_of(key, path).or_else(|| role_by_place(files, key, path)).filter(is_telling))
        });
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    // What a file includes, or a flag or variable sets, may move the port.
    let is_whole = !text.to_lowercase().contains("include") && !text.contains('$');
    let sees_variables = files.spec.env_from.is_empty();
    let mut listener =
        listening::of_pairs(&pairs, &used.path).filter(|_| is_whole && (sees_variables || source != TextSource::Image));
    for listener in listener.iter_mut().filter(|listener| sees_variables && listener.port % 1000 != 443) {
        let arguments = run.processes.iter().flat_map(|process| &process.argv).map(|word| word.text.as_str());
        let mut texts = arguments.chain(files.spec.env.iter().map(|variable| variable.name.as_str())).chain([&*text]);
        listener.tls = (!texts.any(mentions_tls)).then_some(false);
    }
    Some(ConfigGuess {
        fault: None,
        paths: named.take(32).collect(),
        listener,
        numbers: numbers.collect(),
        new_user: new_user(&pairs).filter(|_| format == Format::Lines).map(|name| word.with(name)),
    })
}

fn mentions_tls(text: &str) -> bool {
    let text = text.to_lowercase();
    ["tls", "ssl", "cert", "https", "acme", "secure"].iter().any(|word| text.contains(word))
}

/// Without a `group` beside it, a `user` is more often a database's.
fn new_user(pairs: &[(String, String)]) -> Option<&str> {
    let value =
        |wanted: &str| pairs.iter().find(|(key, _)| key.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.as_str());
    value("setuid").or_else(|| value("user").filter(|_| value("group").is_some()))
}

/// For a key whose name says too little.
fn role_by_place(files: FileSystem, key: &str, path: &str) -> Option<(Role, Shape)> {
    let located = files.locate(path);
    let is_for_data = || {
        ["/var/lib", "/var/spool", "/var/db", "/data"].iter().any(|top| paths::is_within(path, top))
            && ["dir", "directory"].iter().any(|end| key.trim_end_matches(':').to_lowercase().ends_with(end))
    };
    match located.provider {
        // A Secret is mounted in order to be read.
        Provider::Mount { mount, listing: Some(_), .. }
            if mount.holds_a_secret() && paths::extension(path).is_some() =>
        {
            Some((Role::LikelyInput, Shape::File))
        }
        // A directory that has files already may only be read.
        Provider::Image if is_for_data() && (located.file.is_absent() || files.list(path)?.is_empty()) => {
            Some((Role::Data, Shape::Directory))
        }
        _ => None,
    }
}

fn role_of(key: &str, path: &str) -> Option<(Role, Shape)> {
    let name = key.trim_end_matches(':').rsplit('.').next().unwrap_or(key);
    let words = name_words(name);
    let has = |wanted: &str| words.iter().any(|word| is_one_of(word, wanted));
    if words == ["include"] && paths::extension(path).is_some() {
        return Some((Role::Input, Shape::File));
    }
    if has("errorlog accesslog logfile pidfile") && !path.starts_with("/dev/") {
        return Some((Role::Output, Shape::File));
    }
    match path_role::of_flag(name, path)? {
        (Role::Output, _) if has("pid") || has("log") && has("file") => Some((Role::Output, Shape::File)),
        (Role::Input | Role::LikelyInput, Shape::File) if path_role::names_credential(name) || has("auth") => {
            Some((Role::Input, Shape::File))
        }
        _ => None,
    }
}
