//! One start of a program, as an entry reads it: its settings from flags, variables and configuration files.

use std::sync::Arc;

use foldhash::HashSet;

use super::config::{self, ConfigFault};
use super::settings::{Rank, Setting, read_options};
use super::table::{Condition, Format, PathRule, Program, Programs, RelativeTo, Role};
use crate::analysis::certainty::Certainty;
use crate::analysis::files::access::Permission;
use crate::analysis::files::view::{FileKind, FileSystem, FileText, TextSource};
use crate::analysis::inherited::Inherited;
use crate::analysis::launch::Origin;
use crate::analysis::process::{Process, Run, SourceFile, Word};
use crate::analysis::user::User;
use crate::evidence::lookup::Lookup;
use crate::paths;
use crate::text::glob;

const MAX_CONFIG_FILES: usize = 32;

/// A process, in its container.
#[derive(Clone, Copy)]
pub struct Execution<'a> {
    pub process: &'a Process,
    pub run: &'a Run,
    pub files: FileSystem<'a>,
    pub inherited: Inherited<'a>,
    pub programs: &'a Programs,
}

impl<'a> Execution<'a> {
    /// While the image is unread, its name stands in for the program's.
    pub fn entry(&self) -> Option<&'a Arc<Program>> {
        let entry = match self.process.name() {
            "" => self.programs.of_image(&self.files.spec.image),
            _ => self.process.program.as_ref(),
        };
        entry.filter(|entry| entry.tool.is_none() && !self.process.is_followed)
    }

    fn variable(&self, name: &str) -> Lookup<Setting> {
        let moment = &self.process.moment;
        let index = self
            .files
            .spec
            .env
            .iter()
            .rposition(|variable| variable.name == name);
        moment
            .variable(name, &self.inherited)
            .and_then(|text: String| {
                let word = match index {
                    Some(index) if !moment.variables.contains_key(name) => {
                        Word::new(text, Origin::Env(index))
                    }
                    _ => self.process.argv[0].with(text),
                };
                Some(Setting {
                    name: format!("${name}"),
                    ..Setting::new(name, "=", word, Rank::Variable)
                })
            })
    }

    /// Those of the spec that no script has changed.
    pub fn own_variables(&self) -> Vec<Setting> {
        let (mut seen, mut found) = (HashSet::default(), Vec::new());
        for (index, variable) in self.files.spec.env.iter().enumerate().rev() {
            let name = variable.name.as_str();
            if seen.insert(name)
                && !self.process.moment.variables.contains_key(name)
                && let Some(value) = self.inherited.environment.value(name)
            {
                found.push(Setting {
                    name: format!("${name}"),
                    ..Setting::new(
                        name,
                        "=",
                        Word::new(value, Origin::Env(index)),
                        Rank::Variable,
                    )
                });
            }
        }
        found.reverse();
        found
    }
}

pub struct Invocation<'a> {
    pub execution: Execution<'a>,
    pub program: &'a Program,
    pub(super) settings: Vec<Setting>,
    /// The index of the first word that is for the code which the program runs.
    code_starts_at: usize,
    /// A setting that we have not seen is not made.
    pub is_complete: bool,
    /// The same, before its configuration was read.
    is_command_line_complete: bool,
    /// For an inferred entry: what the real one says that relative paths are relative to.
    given_directory: Option<Option<String>>,
    /// The directory of its main configuration file.
    config_directory: Option<String>,
    pub faults: Vec<ConfigFault>,
    /// Some configuration could not be parsed within the limits.
    pub has_costly_config: bool,
    files_read: usize,
    /// The rules that named its configuration, by what was known before that was read.
    config_rules: Vec<&'a PathRule>,
}

impl<'a> Invocation<'a> {
    /// `first_word`: where the program's own arguments begin.
    pub fn of(execution: Execution<'a>, program: &'a Program, first_word: usize) -> Self {
        let line = read_options(&program.syntax, &execution.process.argv[first_word..]);
        let mut is_complete = !line.has_unknown && !execution.process.name().is_empty();
        let mut settings = Vec::new();
        for name in &program.syntax.variables {
            match execution.variable(name) {
                Lookup::Present(Setting { value, .. }) => {
                    let words: Vec<_> = value
                        .text
                        .split_whitespace()
                        .map(|text| value.with(text))
                        .collect();
                    let flags = read_options(&program.syntax, &words).settings.into_iter();
                    let plain = flags.filter(|flag| {
                        !flag.name.starts_with('@') && !flag.value.text.contains(['"', '\''])
                    });
                    settings.extend(plain.map(|flag| Setting {
                        index: None,
                        ..flag
                    }));
                }
                found => is_complete &= found.is_absent(),
            }
        }
        let in_argv = |setting: Setting| Setting {
            index: setting.index.map(|index| index + first_word - 1),
            ..setting
        };
        settings.extend(line.settings.into_iter().map(in_argv));
        Self {
            code_starts_at: first_word + line.length,
            ..Self::new(execution, program, settings, is_complete, None)
        }
    }

    pub fn of_inferred(
        execution: Execution<'a>,
        program: &'a Program,
        settings: &[Setting],
        directory: Option<String>,
    ) -> Self {
        let is_complete = execution
            .process
            .argv
            .iter()
            .all(|word| word.known().is_some());
        Self::new(
            execution,
            program,
            settings.to_vec(),
            is_complete,
            Some(directory),
        )
    }

    fn new(
        execution: Execution<'a>,
        program: &'a Program,
        settings: Vec<Setting>,
        is_complete: bool,
        given_directory: Option<Option<String>>,
    ) -> Self {
        let mut this = Self {
            execution,
            program,
            settings,
            code_starts_at: 0,
            is_complete,
            is_command_line_complete: is_complete,
            given_directory,
            config_directory: None,
            faults: Vec::new(),
            has_costly_config: false,
            files_read: 0,
            config_rules: Vec::new(),
        };
        for rule in &program.paths {
            let is_read = rule.source.is_inferred() || !execution.process.name().is_empty();
            if is_read
                && (rule.format.is_some() || matches!(rule.role, Role::Config | Role::InlineConfig))
            {
                this.read_configuration(rule);
            }
        }
        this
    }

    /// The entry for the jar, script or module that it runs, and where that one's arguments begin.
    pub fn code_entry(&self) -> Option<(&'a Arc<Program>, usize)> {
        let last = self
            .settings
            .iter()
            .rfind(|setting| setting.index.is_some())?;
        let names_code = self.program.syntax.last.contains(&last.name) && !last.is_doubtful;
        Some((
            self.execution
                .programs
                .of_code(last.value.known().filter(|_| names_code)?)?,
            self.code_starts_at,
        ))
    }

    /// The settings of these names that take effect.
    pub fn find(&self, names: &[String]) -> Lookup<Vec<Setting>> {
        let is_flag = |name: &String| name.starts_with('-');
        self.find_among(
            names,
            if names.iter().all(is_flag) {
                self.is_command_line_complete
            } else {
                self.is_complete
            },
        )
    }

    fn find_among(&self, names: &[String], is_complete: bool) -> Lookup<Vec<Setting>> {
        if names.is_empty() {
            return Lookup::Absent;
        }
        // An inferred entry is given its variables among its settings.
        let unseen = names
            .iter()
            .filter(|name| !self.settings.iter().any(|setting| setting.name == **name));
        let variables: Vec<_> = unseen
            .filter_map(|name| Some(self.execution.variable(name.strip_prefix('$')?)))
            .collect();
        let may_be_set = variables
            .iter()
            .any(|found| matches!(found, Lookup::Unknown));
        let mut found: Vec<_> = self
            .settings
            .iter()
            .filter(|setting| names.iter().any(|name| setting.is_named(name)))
            .cloned()
            .collect();
        found.extend(variables.into_iter().filter_map(Lookup::present));
        let rank = found
            .iter()
            .map(|setting| setting.rank)
            .fold(Rank::Default, |a, b| if b > a { b } else { a });
        found.retain(|setting| setting.rank == rank);
        if !self.program.syntax.repeats {
            found.drain(..found.len().saturating_sub(1));
        }
        match rank {
            Rank::Flag => Lookup::Present(found),
            _ if may_be_set => Lookup::Unknown,
            Rank::Default if is_complete => Lookup::Absent,
            Rank::Default => Lookup::Unknown,
            _ => Lookup::Present(found),
        }
    }

    /// The same, with a default for none.
    pub fn find_or(&self, names: &[String], default: Option<&str>) -> Lookup<Vec<Setting>> {
        self.or_default(self.find(names), default)
    }

    fn or_default(
        &self,
        found: Lookup<Vec<Setting>>,
        default: Option<&str>,
    ) -> Lookup<Vec<Setting>> {
        match (found, default) {
            (Lookup::Absent, Some(default)) => Lookup::Present(vec![Setting::new(
                "",
                "",
                self.execution.process.argv[0].with(default),
                Rank::Default,
            )]),
            (found, _) => found,
        }
    }

    /// The setting that makes one of the conditions hold.
    pub fn meeting(&self, condition: &Condition) -> Lookup<Setting> {
        let mut answer = Lookup::Absent;
        for (name, pattern) in condition {
            match self.find(std::slice::from_ref(name)) {
                Lookup::Present(found) => {
                    match found
                        .iter()
                        .find(|setting| glob(pattern, &setting.value.text.to_lowercase()))
                    {
                        Some(setting) => return Lookup::Present(setting.clone()),
                        None if found.iter().any(|setting| setting.value.known().is_none()) => {
                            answer = Lookup::Unknown
                        }
                        None => {}
                    }
                }
                Lookup::Unknown => answer = Lookup::Unknown,
                Lookup::Absent => {}
            }
        }
        answer
    }

    pub fn holds(&self, when: &Condition, unless: &Condition) -> Option<bool> {
        match (
            (!when.is_empty()).then(|| self.meeting(when)),
            self.meeting(unless),
        ) {
            (Some(Lookup::Absent), _) | (_, Lookup::Present(_)) => Some(false),
            (Some(Lookup::Unknown), _) | (_, Lookup::Unknown) => None,
            _ => Some(true),
        }
    }

    /// A configuration file that is missing leaves every setting unknown, but is still demanded itself.
    pub fn applies(&self, rule: &PathRule) -> bool {
        self.config_rules
            .iter()
            .any(|read| std::ptr::eq(*read, rule))
            || self.holds(&rule.when, &rule.unless) == Some(true)
    }

    /// Whether it is started to serve, and not to print its version or test its configuration.
    pub fn serves(&self) -> bool {
        let is_other = |setting: &Setting| {
            matches!(setting.name.as_str(), "help" | "version")
                || self
                    .program
                    .other_modes
                    .iter()
                    .any(|name| setting.is_named(name))
        };
        !self.execution.process.name().is_empty() && !self.settings.iter().any(is_other)
    }

    /// What its relative paths are relative to.
    pub fn directory(&self, is_in_config: bool) -> Option<String> {
        if let Some(given) = &self.given_directory {
            return given.clone();
        }
        let search = &self.execution.process.moment.search;
        match (self.find(&self.program.directory), self.program.relative_to) {
            (_, Some(RelativeTo::Config)) if is_in_config => self.config_directory.clone(),
            (Lookup::Present(found), _) => search.absolute(found.last()?.value.known()?),
            (Lookup::Unknown, _) if !self.program.directory.is_empty() => None,
            (_, None) => search.absolute("."),
            _ => None,
        }
    }

    /// The settings that a rule is about, each with its path if that is known.
    pub fn paths(&self, rule: &PathRule) -> Vec<(Setting, Option<String>)> {
        let is_there = |path: &&str| {
            let path = self.execution.process.moment.search.absolute(path);
            path.is_some_and(|path| {
                self.execution.files.in_image(&path).is_present()
                    || self.execution.files.locate(&path).file.is_present()
            })
        };
        let default = rule
            .default
            .as_deref()
            .filter(|path| self.serves() && (!rule.if_in_image || is_there(path)));
        let located = |setting: Setting| {
            let path = setting
                .value
                .known()
                .filter(|text| !text.is_empty() && !text.contains([':', ' ', '%']))
                .and_then(|text| match text.starts_with('/') {
                    true => Some(paths::clean(text)),
                    false if rule.before_directory => {
                        self.execution.process.moment.search.absolute(text)
                    }
                    false => Some(paths::join(
                        &self
                            .directory(setting.rank == Rank::Config)
                            .filter(|_| !rule.absolute_only)?,
                        text,
                    )),
                });
            (setting, path)
        };
        // What a configuration file holds cannot change which file that is.
        let is_complete = if rule.role == Role::Config {
            self.is_command_line_complete
        } else {
            self.is_complete
        };
        let found = self.or_default(self.find_among(&rule.settings, is_complete), default);
        found.present().into_iter().flatten().map(located).collect()
    }

    fn read_configuration(&mut self, rule: &'a PathRule) {
        match self.holds(&rule.when, &rule.unless) {
            Some(false) => return,
            Some(true) => self.config_rules.push(rule),
            None => {}
        }
        let named = self.paths(rule);
        let is_unseen = named.is_empty()
            && (rule.default.is_some() && rule.format.is_some()
                || !self.find(&rule.settings).is_absent());
        self.is_complete &= !is_unseen || rule.role == Role::InlineConfig;
        for (setting, path) in named {
            let is_read = match (rule.role, path) {
                (Role::InlineConfig, _) => setting
                    .value
                    .known()
                    .is_some_and(|text| self.take(text, &setting.value, rule, setting.text())),
                (_, Some(path)) => {
                    self.config_directory
                        .get_or_insert_with(|| paths::parent(&path).to_owned());
                    self.read_file(&path, &setting.value, rule)
                }
                _ => false,
            };
            self.is_complete &= is_read;
        }
    }

    fn read_file(&mut self, path: &str, named_by: &Word, rule: &PathRule) -> bool {
        let (file, moment) = (
            self.execution.files.locate(path),
            &self.execution.process.moment,
        );
        let cannot_write = |user: &User| {
            self.execution
                .files
                .obstacle(paths::parent(path), user, Permission::Write)
                .is_some()
                && self.execution.run.processes[0].moment.user == moment.user
        };
        let is_fixed = self.execution.files.is_immutable(&file)
            || moment.user.as_deref().is_some_and(cannot_write);
        self.files_read += 1;
        if self.files_read > MAX_CONFIG_FILES
            || !is_fixed
                && (moment.is_after_unknown
                    || self.execution.run.has_made(&file.path, moment.changes))
        {
            return false;
        }
        let Some(FileText { text, source }) = rule
            .format
            .and_then(|format| config::format_of(format, path))
            .and_then(|_| self.execution.files.text(&file))
        else {
            return false;
        };
        let place = Word {
            file: Some(
                SourceFile {
                    path: path.to_owned(),
                    source,
                }
                .into(),
            ),
            ..named_by.with("")
        };
        self.take(&text, &place, rule, path.to_owned())
    }

    /// Returns whether all the text's settings are now known.
    fn take(&mut self, text: &str, place: &Word, rule: &PathRule, subject: String) -> bool {
        let format: Format = rule
            .format
            .and_then(|format| config::format_of(format, &subject))
            .unwrap_or(Format::Lines);
        let source = place
            .file
            .as_ref()
            .map_or(TextSource::ConfigMap, |file| file.source);
        let Ok(parsed) = config::read(text, format, source) else {
            self.has_costly_config = true;
            return false;
        };
        let pairs = match &*parsed {
            // Nothing that a Secret holds may reach a message.
            Ok(_) if place.is_from(TextSource::Secret) => return false,
            Ok(pairs) => pairs,
            Err(fault) => {
                let certainty = match self.execution.process.moment.certainty() {
                    _ if !(rule.certain && fault.is_certain) => Certainty::Probable,
                    Certainty::Doomed if place.file.is_some() => Certainty::Contradicted,
                    certainty => certainty,
                };
                let is_telling = !place.is_from(TextSource::Image)
                    && (rule.certain && fault.is_certain
                        || !config::may_be_template(text, format, fault)
                            && (fault.is_certain || format != Format::Nginx));
                self.faults.extend(is_telling.then_some(ConfigFault {
                    fault: fault.clone(),
                    subject,
                    origin: place.origin,
                    certainty,
                }));
                return false;
            }
        };
        let mut is_whole = true;
        for (key, value) in pairs {
            let setting = Setting::new(key, " ", place.with(value), Rank::Config);
            let includes = |rule: &&PathRule| {
                rule.role == Role::Include
                    && rule.settings.iter().any(|name| setting.is_named(name))
            };
            if self.program.paths.iter().any(|rule| includes(&rule)) {
                let included = self.included(&setting.value);
                is_whole &= included.is_some_and(|paths| {
                    paths
                        .iter()
                        .filter(|path| {
                            !self.read_file(path, place, rule) && !path.ends_with(".types")
                        })
                        .count()
                        == 0
                });
            }
            self.settings.push(setting);
        }
        is_whole
    }

    fn included(&self, pattern: &Word) -> Option<Vec<String>> {
        // A comma starts a list of the endings to take or to leave.
        let text = pattern.known()?.split(',').next()?;
        let path = paths::join(
            &if text.starts_with('/') {
                String::new()
            } else {
                self.directory(true)?
            },
            text,
        );
        let is_directory =
            self.execution.files.locate(&path).file == Lookup::Present(FileKind::Directory);
        let path = if is_directory {
            paths::join(&path, "*.conf")
        } else {
            path
        };
        if !path.contains(['*', '?', '[']) {
            return Some(vec![path]);
        }
        let (directory, name) = (paths::parent(&path), paths::base_name(&path));
        let is_fixed = !self.execution.process.moment.is_after_unknown
            || self
                .execution
                .files
                .is_immutable(&self.execution.files.locate(directory));
        let listed = self
            .execution
            .files
            .list(directory)
            .filter(|_| is_fixed && !directory.contains('*') && !path.contains(['?', '[']))?;
        Some(
            listed
                .into_iter()
                .filter(|path| {
                    glob(name, paths::base_name(path)) && !paths::base_name(path).starts_with('.')
                })
                .collect(),
        )
    }

    pub fn configured(&self) -> impl Iterator<Item = &Setting> {
        self.settings
            .iter()
            .filter(|setting| setting.rank == Rank::Config)
    }

    /// Whether the entry has said all there is to say of a flag, operand or variable, as the usual syntax reads it.
    pub fn explains(&self, other: &Setting) -> bool {
        let is_presumed = self.execution.process.name().is_empty();
        let own = self
            .settings
            .iter()
            .inspect(|_| crate::budget::spend(1))
            .find(|own| own.index.is_some() && own.index == other.index);
        self.program.paths.iter().any(|rule| {
            let is_about_it =
                |setting: &Setting| rule.settings.iter().any(|name| setting.is_named(name));
            let is_off = || rule.role == Role::Optional || !self.applies(rule);
            if other.rank == Rank::Variable {
                return rule
                    .settings
                    .iter()
                    .any(|name| name.starts_with('$') && other.is_named(name))
                    && (!is_presumed || is_off());
            }
            // An entry that is not proved leaves an absolute path to its name as well, which may deny.
            let is_final = rule.certain
                || matches!(rule.role, Role::Wanted | Role::NodeScript)
                || !other.value.text.starts_with('/');
            own.is_some_and(is_about_it) && ((is_final && !is_presumed) || is_off())
        })
    }
}
