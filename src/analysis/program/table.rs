//! The format of the program table. `docs/programs.md` explains it, and `policies/programs.yaml` fills it.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::paths;
use crate::text::glob;

/// A setting is a flag without its dashes, a key of the configuration, `$VARIABLE`, or `@1` for the first operand.
/// With its dashes, it is a flag that no configuration file can set.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Program {
    pub name: String,
    /// File names. A version at the end, as in `python3.12`, need not be listed.
    pub executables: Vec<String>,
    /// Globs for the file name of a jar or script, or for a module, that an interpreter runs. The entry adds to the interpreter's.
    pub code: Vec<String>,
    /// Globs for the last part of an image's repository. They count while the image is unread, and only to soften a finding.
    pub images: Vec<String>,
    /// Its `paths` hold for every program.
    pub everywhere: bool,
    pub syntax: Syntax,
    /// With any of these settings it does something else than serve, so its defaults do not apply.
    pub other_modes: Vec<String>,
    /// Settings that move what relative paths mean.
    pub directory: Vec<String>,
    /// What relative paths mean without such a setting, if not the working directory.
    pub relative_to: Option<RelativeTo>,
    pub paths: Vec<PathRule>,
    pub listens: Vec<ListenRule>,
    /// Ports that it serves whatever its settings say.
    pub other_ports: Vec<i64>,
    pub protocol: Option<Protocol>,
    pub background: Option<Background>,
    /// The capabilities that it needs when it starts as root.
    pub needs_as_root: Vec<String>,
    /// Settings that name the user to which it changes when it starts as root.
    pub user_settings: Vec<String>,
    /// It stops if it is started as root, unless one of its `userSettings` is made.
    pub refuses_root: bool,
    /// It does not set up a data directory that holds anything, such as lost+found.
    pub needs_empty_data: bool,
    /// When it stops because another process has its data directory.
    pub locks_data: Option<When>,
    /// Arguments and variables that stop any program. They count in an entry that holds `everywhere`.
    pub bad_values: Vec<BadValue>,
    /// It is a proxy or log shipper, which never ends by itself.
    pub helper: bool,
    /// With no arguments it runs what comes on its standard input.
    pub interpreter: bool,
    /// The paths after it are in another file system, such as the node's.
    pub changes_root: bool,
    pub wrapper: Option<Wrapper>,
    pub tool: Option<Tool>,
    /// The commands that it can run as a shell with no file for them.
    pub built_ins: Vec<String>,
}

/// How a command line is read. By default, a flag takes the next word as its value unless that is a flag too.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Syntax {
    /// If given, only these flags take the next word.
    pub value_flags: Vec<String>,
    /// Long flags that are known to take no value. After any other, an operand may be its value.
    pub switches: Vec<String>,
    /// A flag and its value may share one argument, as in `-m 64` and `-m64`.
    pub attached_values: bool,
    /// A flag takes all the words up to the next flag.
    pub lists: bool,
    /// Flags whose value is `name=value`, which sets that name. `*` stands for any flag, and for an operand.
    pub assignments: Vec<String>,
    /// The settings after which the words are for another program.
    pub last: Vec<String>,
    /// Variables that hold further flags.
    pub variables: Vec<String>,
    /// A setting that is given several times counts each time, and not only the last.
    pub repeats: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum RelativeTo {
    /// A directory that is chosen when it is built.
    Unknown,
    /// In the configuration, the directory of the main file. On the command line, unknown.
    Config,
}

/// Settings, each with a glob for its value.
pub type Condition = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PathRule {
    /// They may hold `*`.
    pub settings: Vec<String>,
    pub role: Role,
    /// The file holds further settings in this format.
    pub format: Option<Format>,
    /// What is there, if not what its role and extension suggest.
    pub shape: Option<Shape>,
    /// The value may be a list, a search path or a pattern.
    pub list: bool,
    /// The path if no setting gives one.
    pub default: Option<String>,
    /// The default holds only for images that have that path, since builds differ.
    pub if_in_image: bool,
    /// A relative value is relative to the working directory, whatever `directory` says.
    pub before_directory: bool,
    /// A relative value is of unknown meaning.
    pub absolute_only: bool,
    /// It holds only if one of these does.
    pub when: Condition,
    /// It does not hold if one of these does.
    pub unless: Condition,
    /// The program is proved to fail without it, so a finding may deny.
    pub certain: bool,
    #[serde(skip)]
    pub source: Source,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "PathRole")]
pub enum Role {
    /// A file that it reads as it starts.
    #[default]
    Input,
    /// An input that holds further settings, in `format`.
    Config,
    /// In the configuration: further files of the same format. A pattern may match nothing.
    Include,
    /// No path, but the text of further settings.
    InlineConfig,
    /// It does without the file, or makes it on demand.
    Optional,
    /// It starts without the file, but the author probably wanted it read.
    Wanted,
    /// A file or directory of unknown use.
    Other,
    /// A file that it writes.
    Output,
    /// A directory that it writes in, and makes if it must.
    Data,
    /// A script or archive to run.
    Source,
    /// A script whose name may lack its extension, as Node allows.
    NodeScript,
    /// `package.module`, or `package.module:object`.
    PythonModule,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ConfigFormat")]
pub enum Format {
    Yaml,
    Json,
    Toml,
    Xml,
    /// A key and its value on each line.
    Lines,
    /// Directives that end in a semicolon, and blocks in braces.
    Nginx,
    /// YAML, JSON, TOML or XML, if the file's name says so.
    ByExtension,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ListenRule {
    /// Each gives a port, `host:port`, or URLs with commas between them.
    pub settings: Vec<String>,
    pub default: Option<String>,
    /// Settings that give the addresses for a bare port.
    pub hosts: Vec<String>,
    /// Whether the port speaks TLS, where its value does not say.
    pub tls: Option<bool>,
    /// The port speaks plain text unless one of these holds.
    pub plain_unless: Condition,
    /// The address for a bare port, if no setting gives one.
    pub default_host: Option<String>,
    pub when: Condition,
    pub unless: Condition,
    /// The program is proved to listen nowhere else, so a probe that cannot reach it may deny.
    pub certain: bool,
    #[serde(skip)]
    pub source: Source,
}

/// How we know a fact about a program.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Source {
    /// A shell or a standard tool does it.
    Shell,
    /// An entry says so, and has been proved on the real program.
    Proved,
    #[default]
    Entry,
    /// The name of a flag or variable suggests it.
    Name,
    /// A name suggests it where names say less: in a configuration file, in the image's own script, or beside a real entry.
    WeakName,
    /// The way in which the image is built suggests it.
    Layout,
}

impl Source {
    pub fn is_certain(self) -> bool {
        matches!(self, Self::Shell | Self::Proved)
    }

    pub fn is_inferred(self) -> bool {
        matches!(self, Self::Name | Self::WeakName | Self::Layout)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Shape {
    File,
    Directory,
    Either,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct BadValue {
    /// Globs for `NAME=value`, or for one word of an argument or a value.
    pub patterns: Vec<String>,
    pub reason: String,
    pub fix: String,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct When {
    pub when: Condition,
    pub unless: Condition,
}

/// When none of its ports speaks HTTP.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Protocol {
    /// What they speak instead.
    pub name: String,
    pub when: Condition,
    pub unless: Condition,
}

/// When its first process forks and ends.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Background {
    pub when: Condition,
    pub unless: Condition,
    /// How to keep it in the foreground.
    pub fix: String,
    pub certain: bool,
}

/// A program that only starts another.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Wrapper {
    /// Its flags, besides the `valueFlags` of its syntax. With any other, we do not follow it.
    pub switches: Vec<String>,
    /// How many operands come before the command.
    pub operands: usize,
    /// The setting that names the user to change to.
    pub user: Option<String>,
    /// It takes `NAME=value` before the command.
    pub sets_variables: bool,
    /// It may end the command early.
    pub limits_time: bool,
    /// Its switches may also follow its operands.
    pub flags_anywhere: bool,
    /// It is followed only with this as its operand.
    pub only_operand: Option<String>,
}

/// A small, standard program whose effect is known.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Tool {
    /// It changes no file, and ends at once.
    Quick,
    /// It changes no file, but may take long.
    Harmless,
    /// Harmless, unless `-l` makes it a server.
    Client,
    Sleep,
    Tail,
    Cat,
    /// It may change or remove the files that it is given.
    Edit,
    Remove,
    Copy,
    /// Like `copy`, but its source need not exist or be read.
    Link,
    MakeDirectory,
    Touch,
    Tee,
    ChangeOwner,
    ChangeMode,
    Find,
    Sysctl,
    Id,
    Dirname,
    Basename,
    Uname,
    Mktemp,
    /// Its first operand is a script. With `-i` it changes the others.
    Sed,
    Sort,
    /// It may end another process.
    Signal,
    /// It may add programs to the container.
    Installer,
    /// Its arguments are no paths to check, and it may do anything.
    Opaque,
}

impl Tool {
    /// Whether it changes no file but those that it is given.
    pub fn is_harmless(self) -> bool {
        !matches!(self, Self::Installer | Self::Opaque | Self::Find)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Programs {
    all: Vec<Arc<Program>>,
    everywhere: Vec<Arc<Program>>,
    by_executable: HashMap<String, Arc<Program>>,
}

impl Programs {
    /// An entry replaces one of the same name, and wins over others for its executables.
    pub fn extend(&mut self, entries: impl Iterator<Item = Program>) {
        for entry in entries {
            self.all.retain(|old| old.name != entry.name);
            self.all.push(entry.into());
        }
        let names = |program: &Arc<Program>| {
            program
                .executables
                .iter()
                .map(|name| (name.clone(), program.clone()))
                .collect::<Vec<_>>()
        };
        self.everywhere = self
            .all
            .iter()
            .filter(|program| program.everywhere)
            .cloned()
            .collect();
        self.by_executable = self.all.iter().flat_map(names).collect();
    }

    pub fn of_executable(&self, path: &str) -> Option<&Arc<Program>> {
        let name = paths::base_name(path);
        let unversioned = || {
            self.by_executable
                .get(name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
        };
        let found = self.by_executable.get(name).or_else(|| {
            unversioned().filter(|program| program.interpreter || name.contains('.'))
        })?;
        // `/app/echo` is somebody's own program.
        let is_standard = name == path
            || matches!(
                paths::parent(path),
                "/bin" | "/usr/bin" | "/sbin" | "/usr/sbin"
            );
        (is_standard
            || found
                .tool
                .is_none_or(|tool| matches!(tool, Tool::Opaque | Tool::Installer)))
        .then_some(found)
    }

    /// `code`: a jar, script or module.
    pub fn of_code(&self, code: &str) -> Option<&Arc<Program>> {
        let name = paths::base_name(code);
        self.all
            .iter()
            .rev()
            .find(|program| program.code.iter().any(|pattern| glob(pattern, name)))
    }

    pub fn of_image(&self, image: &str) -> Option<&Arc<Program>> {
        let name = paths::base_name(image).split([':', '@']).next()?;
        self.all
            .iter()
            .rev()
            .find(|program| program.images.iter().any(|pattern| glob(pattern, name)))
    }

    pub fn bad_value(&self, word: &str) -> Option<&BadValue> {
        let mut all = self
            .everywhere
            .iter()
            .flat_map(|program| &program.bad_values);
        all.find(|bad| bad.patterns.iter().any(|pattern| glob(pattern, word)))
    }

    pub fn everywhere(&self) -> impl Iterator<Item = &PathRule> {
        self.everywhere.iter().flat_map(|program| &program.paths)
    }
}

impl Program {
    /// Whether the words after its own are for a script or an archive.
    pub fn runs_code(&self) -> bool {
        !self.syntax.last.is_empty()
    }

    /// If it is a wrapper: the index of the command in its command line, and the user that it changes to.
    pub fn wrapped<'w>(&self, words: &[&'w str]) -> Option<(usize, Option<&'w str>)> {
        let wrapper = self.wrapper.as_ref()?;
        let (mut index, mut user) = (1, None);
        while let Some(flag) = words.get(index)?.strip_prefix('-') {
            let (name, attached) = flag
                .split_once('=')
                .map_or((flag, None), |(name, value)| (name, Some(value)));
            let name = name.trim_start_matches('-').to_owned();
            index += 1;
            if flag == "-" {
                break;
            } else if self.syntax.value_flags.contains(&name) {
                let value = attached.or(words.get(index).copied());
                user = if wrapper.user == Some(name) {
                    value
                } else {
                    user
                };
                index += usize::from(attached.is_none());
            } else if !wrapper.switches.contains(&name) {
                return None;
            }
        }
        if wrapper.user.as_deref() == Some("@1") {
            user = words.get(index).copied();
        }
        if wrapper
            .only_operand
            .as_deref()
            .is_some_and(|only| words.get(index) != Some(&only))
        {
            return None;
        }
        index += wrapper.operands;
        let is_switch = |word: &&&str| {
            word.strip_prefix('-')
                .is_some_and(|name| wrapper.switches.iter().any(|switch| switch == name))
        };
        index += words
            .get(index..)?
            .iter()
            .take_while(|word| wrapper.flags_anywhere && is_switch(word))
            .count();
        index += words
            .get(index..)?
            .iter()
            .take_while(|word| wrapper.sets_variables && word.contains('='))
            .count();
        words
            .get(index)
            .filter(|program| !program.starts_with('-'))
            .map(|_| (index, user))
    }
}
