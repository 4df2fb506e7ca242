//! The configuration file of a program that the table does not know. Its name tells its format, and the names of its keys
//! tell certificates, logs and ports. Nothing that is found here can deny.

use super::certainty::Certainty;
use super::files::view::{FileSystem, FileText, TextSource};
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
            site.uses(&value, |path| {
                role_of(key, path).filter(|(role, _)| source != TextSource::Image || *role == Role::Output)
            })
        });
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    // What a file includes, or a flag or variable sets, may move the port.
    let is_whole = !text.to_lowercase().contains("include") && !text.contains('$');
    let listener = listening::of_pairs(&pairs, &used.path).filter(|_| is_whole);
    Some(ConfigGuess { fault: None, paths: named.take(32).collect(), listener, numbers: numbers.collect() })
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
