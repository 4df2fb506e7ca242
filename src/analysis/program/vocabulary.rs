//! What the name of a flag, variable or key says, going by `policies/conventions.yaml`.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use heck::ToSnakeCase;
use serde::Deserialize;

use super::table::{Role, Shape};
use crate::paths;

/// A list in the conventions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Class {
    Config,
    Credential,
    Credentials,
    Password,
    RequiredVariable,
    Written,
    Output,
    Data,
    Include,
    OutputKey,
    Optional,
    File,
    Directory,
    Path,
    NotAFile,
    Remote,
    Node,
    SearchPathVariable,
    Listen,
    Address,
    AnyListener,
    Peer,
    Options,
    Tls,
    Switch,
    Off,
    Foreground,
    ForegroundLetter,
    LinesExtension,
    ConfigExtension,
    CertificateExtension,
    KeyExtension,
    ProgramExtension,
    FileSystemRoot,
    ScratchDirectory,
    StateDirectory,
    ServerDirectory,
    UsualFile,
    Filler,
    AnyProgram,
}

impl Class {
    pub fn members(self) -> &'static HashSet<String> {
        static CONVENTIONS: LazyLock<HashMap<Class, HashSet<String>>> = LazyLock::new(|| {
            serde_saphyr::from_str(include_str!("../../../policies/conventions.yaml"))
                .expect("a test loads the conventions")
        });
        &CONVENTIONS[&self]
    }

    pub fn has(self, word: &str) -> bool {
        self.members().contains(word)
    }

    /// For a list of directories.
    pub fn holds(self, path: &str) -> bool {
        self.members()
            .iter()
            .any(|directory| paths::is_within(path, directory))
    }

    /// For a list of extensions.
    pub fn ends(self, path: &str) -> bool {
        paths::extension(path).is_some_and(|extension| self.has(extension))
    }
}

pub fn is_configuration(path: &str) -> bool {
    Class::LinesExtension.ends(path) || Class::ConfigExtension.ends(path)
}

pub fn has_input_extension(path: &str) -> bool {
    is_configuration(path)
        || Class::CertificateExtension.ends(path)
        || Class::KeyExtension.ends(path)
}

fn is_input(word: &str) -> bool {
    let is_compound = ["config", "conf", "cfg"]
        .iter()
        .any(|end| word.ends_with(end));
    Class::Credential.has(word)
        || Class::Credentials.has(word)
        || Class::Config.has(word)
        || is_compound
}

pub fn shape_of(word: &str) -> Option<Shape> {
    let nouns = [
        (Class::File, Shape::File),
        (Class::Directory, Shape::Directory),
        (Class::Path, Shape::Either),
    ];
    nouns
        .into_iter()
        .find(|(class, _)| class.has(word))
        .map(|(_, shape)| shape)
}

/// The lower-case words of `--tls-cert-file`, `config.filePath` or `CONFIG_FILE`.
pub struct Name {
    pub words: Vec<String>,
}

impl Name {
    pub fn of(name: &str) -> Self {
        crate::budget::spend(8 + name.len());
        let mut words = Vec::new();
        for word in name
            .replace("Store", "store")
            .to_snake_case()
            .split_terminator('_')
        {
            // `keyfile` is two words, and `profile` is one.
            let noun = ["file", "path", "dir"]
                .into_iter()
                .find(|noun| word.ends_with(noun))
                .unwrap_or_default();
            let stem = &word[..word.len() - noun.len()];
            let is_known = is_input(stem)
                || [Class::Output, Class::Data, Class::Written]
                    .iter()
                    .any(|class| class.has(stem));
            if is_known && !noun.is_empty() {
                words.extend([stem.to_owned(), noun.to_owned()]);
            } else {
                words.push(word.to_owned());
            }
        }
        Self { words }
    }

    pub fn has(&self, class: Class) -> bool {
        self.words.iter().any(|word| class.has(word))
    }

    pub fn has_only(&self, classes: &[Class]) -> bool {
        self.words
            .iter()
            .all(|word| classes.iter().any(|class| class.has(word)))
    }

    pub fn is(&self, class: Class) -> bool {
        class.has(&self.words.concat())
    }

    /// `--log-config-file` is about a `config`.
    pub fn topic(&self) -> &str {
        self.words
            .iter()
            .rev()
            .find(|word| shape_of(word).is_none())
            .map_or("", String::as_str)
    }

    /// Images seldom hold one.
    pub fn is_credential(&self) -> bool {
        Class::Credential.has(self.topic()) || Class::Credentials.has(self.topic())
    }

    /// The shape that the last words of the name give.
    fn noun(&self) -> Option<Shape> {
        let nouns: Vec<_> = self
            .words
            .iter()
            .rev()
            .map_while(|word| shape_of(word))
            .collect();
        nouns
            .iter()
            .find(|shape| **shape != Shape::Either)
            .or(nouns.first())
            .copied()
    }

    /// What a setting of this name does with the path. `None` if that may be no file in the container.
    pub fn role_of(&self, path: &str) -> Option<(Role, Shape)> {
        let topic = self.topic();
        let named_shape = self.noun().filter(|shape| *shape != Shape::Either);
        let has_extension = paths::extension(path).is_some();
        let shape = match named_shape {
            Some(shape) => shape,
            None if path.ends_with('/') => Shape::Directory,
            None if has_extension || Class::Credential.has(topic) => Shape::File,
            None => Shape::Either,
        };
        let is_on_the_node = self.has(Class::Node) && !is_input(topic);
        if is_on_the_node || (Class::NotAFile.has(topic) && named_shape.is_none()) {
            return None;
        }
        let is_named_a_file = named_shape.is_some() || has_input_extension(path);
        let is_file =
            is_named_a_file || (Class::FileSystemRoot.holds(path) && !self.has(Class::Remote));
        let is_written = self.has(Class::Written)
            || Class::Output.has(topic)
            || self.words.first().is_some_and(|word| word == "write");
        let role = if is_written && (is_file || has_extension) {
            Role::Output
        } else if !is_file {
            return None;
        } else if Class::Data.has(topic)
            || (shape == Shape::Directory && Class::ScratchDirectory.holds(path))
        {
            Role::Data
        } else if is_input(topic) {
            if self.has(Class::Optional) {
                Role::Other
            } else {
                Role::Input
            }
        } else if shape == Shape::File && is_named_a_file {
            Role::Wanted
        } else {
            Role::Other
        };
        Some((role, shape))
    }
}

pub fn of_flag(flag: &str, path: &str) -> Option<(Role, Shape)> {
    let name = match flag {
        "" => return has_input_extension(path).then_some((Role::Wanted, Shape::File)),
        "-c" => "config",
        "-C" | "-f" | "--file" | "--filename" if has_input_extension(path) => "config",
        "-o" | "-O" => "output",
        _ => flag,
    };
    Name::of(name).role_of(path)
}

/// Programs ignore more variables than flags, so only a name that marks a required input gets that role.
pub fn of_variable(variable: &str, path: &str) -> Option<(Role, Shape)> {
    if Class::SearchPathVariable.has(variable) {
        return None;
    }
    let name = Name::of(variable);
    let is_required = name.noun() == Some(Shape::File) || Class::RequiredVariable.has(name.topic());
    match name.role_of(path)? {
        (Role::Input, shape) if !is_required || shape == Shape::Directory => {
            Some((Role::Wanted, shape))
        }
        (Role::Output | Role::Data, _) if name.noun().is_none() => None,
        found => Some(found),
    }
}

/// A configuration file names many paths that are never opened, so only includes, credentials, logs and pid files count.
pub fn of_key(key: &str, path: &str) -> Option<(Role, Shape)> {
    let name = Name::of(key.rsplit('.').next()?);
    if name.has(Class::Include) && name.has_only(&[Class::Include, Class::File, Class::Config]) {
        return paths::extension(path).map(|_| (Role::Input, Shape::File));
    }
    if name.has(Class::OutputKey) || name.is(Class::OutputKey) {
        return Some((Role::Output, Shape::File));
    }
    match name.role_of(path)? {
        (Role::Input | Role::Wanted, Shape::File) if name.is_credential() => {
            Some((Role::Input, Shape::File))
        }
        (Role::Input | Role::Wanted, Shape::File) if Class::CertificateExtension.ends(path) => {
            Some((Role::Wanted, Shape::File))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_is_read_by_its_topic() {
        for (flag, path, role) in [
            ("--job-config-path", "/etc/job-config", Some(Role::Input)),
            ("--log-config", "/etc/log.yaml", Some(Role::Input)),
            (
                "-Djavax.net.ssl.trustStore.keyFile",
                "/k",
                Some(Role::Input),
            ),
            (
                "--remote-write.config-file",
                "/etc/rw.yaml",
                Some(Role::Input),
            ),
            ("--cafile", "/ca", Some(Role::Input)),
            ("--config-output-file", "/etc/a.yaml", Some(Role::Output)),
            ("--token-cache-dir", "/var/cache", Some(Role::Output)),
            ("--cert-dir", "/tmp/certs", Some(Role::Data)),
            ("--token-path", "/oauth/token", None),
            ("--vault-secret-path", "/secrets/team/db", None),
            (
                "--web.console.templates",
                "/etc/prometheus/consoles",
                Some(Role::Other),
            ),
            ("--config-url", "/etc/config.json", None),
            (
                "--kubelet-registration-path",
                "/var/lib/kubelet/csi.sock",
                None,
            ),
        ] {
            assert_eq!(of_flag(flag, path).map(|found| found.0), role, "{flag}");
        }
    }

    #[test]
    fn few_variables_mark_a_required_input() {
        for (name, role) in [
            ("APP_CONFIG_FILE", Role::Input),
            ("GOOGLE_APPLICATION_CREDENTIALS", Role::Input),
            ("CONFIG_DIR", Role::Wanted),
        ] {
            assert_eq!(of_variable(name, "/etc/a").unwrap().0, role, "{name}");
        }
    }
}
