//! What the programs of a run read, write and listen on.

mod guesses;

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashSet;

use super::certainty::Certainty;
use super::files::view::{FileKind, TextSource};
use super::guess::arguments::{self, Site};
use super::launch::{Origin, is_shell};
use super::listening::{self, Listener};
use super::path_role::{self, Role, Shape};
use super::path_use::{Basis, Context, MAX_USES, PathUse};
use super::process::{ChangeKind, Moment, Opened, Process, Run, UNKNOWN, Word};
use super::programs::config::ConfigFault;
use super::programs::invocation::Invocation;
use super::programs::modules;
use super::programs::options::{Rank, Setting};
use super::programs::table::{PathRole, PathRule, Program, Protocol};
use super::shell::state::World;
use crate::budget;
use crate::evidence::lookup::Lookup;
use crate::k8s::pod::EnvVar;
use crate::paths;
use crate::text::is_one_of;

/// A program forks, and its first process ends.
#[derive(Debug)]
pub struct Backgrounding {
    pub subject: Word,
    pub fix: String,
    pub certainty: Certainty,
}

#[derive(Debug, Default)]
pub struct Usage {
    pub paths: Vec<PathUse>,
    pub config_faults: Vec<ConfigFault>,
    /// Some configuration could not be parsed within the limits.
    pub has_costly_config: bool,
    /// All the ports of the main program, if the table knows it.
    pub listeners: Option<Vec<Listener>>,
    /// The port that the configuration of an unknown program seems to give, and all the numbers in that configuration.
    pub configured_listener: Option<Listener>,
    pub configured_numbers: HashSet<i64>,
    /// The keys of the configuration that has been read.
    pub configured: Vec<Setting>,
    /// What the main program speaks, if not HTTP.
    pub protocol: Option<String>,
    pub backgrounding: Option<Backgrounding>,
    /// The entry for the main program, if it is started to serve.
    pub server: Option<Arc<Program>>,
    /// Whether that program is told to change to another user.
    pub changes_user: Option<bool>,
    /// The user to which the main program is told to change, if it starts as root.
    pub new_user: Option<Word>,
}

struct Collector<'a> {
    world: &'a World<'a>,
    run: &'a Run,
    usage: Usage,
    /// The variables that the table has spoken for.
    explained: HashSet<String>,
}

impl Usage {
    pub fn of(world: &World, run: &Run) -> Self {
        let mut collector = Collector {
            world,
            run,
            usage: Self::default(),
            explained: HashSet::default(),
        };
        for (index, process) in run.processes.iter().enumerate() {
            if collector.usage.paths.len() < MAX_USES {
                collector.process(process, &run.processes[index + 1..]);
            }
        }
        run.opened
            .iter()
            .take(MAX_USES)
            .for_each(|opened| collector.opened(opened));
        collector.variables();
        collector.guess();
        collector.mark_supplied();
        // Somebody else's script is full of steps that are not taken, or that may fail.
        collector.usage.paths.retain(|used| {
            used.word.file.is_none()
                || used.context != Context::Uncertain
                || used.basis != Basis::Guess && used.moment.is_last
        });
        collector.usage
    }
}

impl Collector<'_> {
    fn process(&mut self, process: &Process, later: &[Process]) {
        let presumed = || {
            process
                .name()
                .is_empty()
                .then(|| self.world.programs.of_image(&self.world.files.spec.image))?
        };
        let (mut explained, mut directory) = (
            HashSet::default(),
            process
                .moment
                .search
                .directory
                .as_deref()
                .map(str::to_owned),
        );
        if let Some(program) = process
            .program
            .as_ref()
            .or_else(presumed)
            .filter(|program| program.tool.is_none() && !process.is_followed)
        {
            let invocation = Invocation::of(
                process,
                program,
                self.world.files,
                self.world.variables,
                self.run,
            );
            program
                .paths
                .iter()
                .for_each(|rule| self.rule(&invocation, rule, &mut explained));
            directory = invocation
                .directory(false)
                .filter(|_| !process.name().is_empty());
            if self
                .run
                .main()
                .is_some_and(|main| std::ptr::eq(main, process))
                && invocation.serves()
            {
                let is_other_server = |other: &Process| {
                    !std::ptr::eq(other, process)
                        && other
                            .program
                            .as_ref()
                            .is_some_and(|program| program.background.is_some())
                };
                let is_alone =
                    !self.run.has_background_job && !self.run.processes.iter().any(is_other_server);
                (self.usage.listeners, self.usage.server) = (
                    listening::of_invocation(&invocation).filter(|_| is_alone),
                    Some(program.clone()),
                );
                let speaks = |protocol: &&Protocol| {
                    is_alone && invocation.holds(&protocol.when, &protocol.unless) == Some(true)
                };
                self.usage.protocol = program
                    .protocol
                    .as_ref()
                    .filter(speaks)
                    .map(|protocol| protocol.name.clone());
                self.usage
                    .configured
                    .extend(invocation.configured().cloned());
                self.usage.backgrounding = backgrounding(&invocation);
                self.usage.changes_user = changes_user(&invocation);
                self.usage.new_user = invocation
                    .find(&program.user_settings)
                    .present()
                    .and_then(|mut found| Some(found.pop()?.value));
            }
            self.usage.has_costly_config |= invocation.has_costly_config;
            self.usage.config_faults.extend(invocation.faults);
        }
        let is_passed_on = |word: &Word| {
            let given = later
                .iter()
                .flat_map(|process| &process.argv)
                .chain(self.run.opened.iter().map(|opened| &opened.path));
            process.is_followed
                && given
                    .inspect(|_| budget::spend(1))
                    .any(|other| other.text == word.text)
        };
        let is_explained = |index: usize| {
            let word = &process.argv[index];
            explained.contains(&index) || is_passed_on(word)
        };
        // The script operand of a shell is among the files that it opens, and a wrapper has no paths of its own.
        if !(is_shell(process.name()) && process.argv.len() < 3
            || process.is_followed && process.program.is_some())
        {
            let mut found = arguments::of_arguments(process, directory.as_deref(), &is_explained);
            found
                .iter_mut()
                .filter(|_| process.is_followed)
                .for_each(|used| self.look_back_from_the_end(used));
            let is_mounted = |path: &str| self.world.files.mount_at(path).is_some();
            let is_of_image =
                |used: &PathUse| used.word.is_from(TextSource::Image) && process.tool().is_none();
            // An image's script knows its own image, but not what is mounted over it.
            found.retain(|used| {
                !is_of_image(used) || used.role == Role::Input && is_mounted(&used.path)
            });
            // We have not looked at which file of a mounted package runs, nor at what it makes of its arguments.
            let runs_mounted_code = process
                .program
                .as_ref()
                .is_some_and(|program| program.interpreter)
                && process
                    .operands()
                    .find(|word| word.text.starts_with('/'))
                    .is_some_and(|code| {
                        is_mounted(&code.text)
                            && self.world.files.locate(&code.text).file
                                == Lookup::Present(FileKind::Directory)
                    });
            for used in found
                .iter_mut()
                .filter(|used| runs_mounted_code || is_of_image(used))
            {
                used.basis = Basis::Table;
            }
            self.usage.paths.extend(found);
        }
    }

    /// A script may make the file that it is given.
    fn look_back_from_the_end(&self, used: &mut PathUse) {
        used.moment = Rc::new(Moment {
            changes: self.run.changes.len(),
            ..Moment::clone(&used.moment)
        });
    }

    fn rule(&mut self, invocation: &Invocation, rule: &PathRule, explained: &mut HashSet<usize>) {
        let is_presumed = invocation.process.name().is_empty();
        let applies = rule.role != PathRole::Optional && invocation.applies(rule);
        // An entry that is not proved leaves an absolute path to be guessed at as well, which may deny.
        let is_final = |setting: &Setting| {
            !applies
                || !is_presumed
                    && (rule.certain
                        || matches!(rule.role, PathRole::Wanted | PathRole::NodeScript)
                        || !setting.value.text.starts_with('/'))
        };
        explained.extend(
            invocation
                .arguments_of(rule)
                .filter(|setting| is_final(setting))
                .filter_map(|setting| setting.index),
        );
        self.explained.extend(
            rule.settings
                .iter()
                .filter(|_| !applies || !is_presumed)
                .filter_map(|name| Some(name.strip_prefix('$')?.to_owned())),
        );
        for (setting, path) in if applies && !is_presumed {
            invocation.paths(rule)
        } else {
            Vec::new()
        } {
            let is_default = setting.rank == Rank::Default;
            // Another build may have another default, so a missing one only warns.
            let mut is_certain =
                rule.certain && invocation.serves() && (invocation.is_complete || !is_default);
            let (role, path) = match (rule.role, path) {
                (PathRole::PythonModule, _) => {
                    let Some((path, is_sure)) = self.absent_module(invocation, &setting) else {
                        continue;
                    };
                    is_certain &= is_sure;
                    (Role::Source, path)
                }
                (_, None) | (PathRole::Optional | PathRole::InlineConfig, _) => continue,
                (_, Some(path)) if path.contains(['*', '?', '[', '{']) => continue,
                (PathRole::NodeScript, Some(path)) => {
                    (Role::Source, modules::node_script(self.world.files, &path))
                }
                (PathRole::Source, Some(path)) => (Role::Source, path),
                (PathRole::Input | PathRole::Config | PathRole::Include, Some(path)) => {
                    (Role::Input, path)
                }
                (PathRole::Wanted, Some(path)) => (Role::LikelyInput, path),
                (PathRole::Output, Some(path)) => (Role::Output, path),
                (PathRole::Data, Some(path)) => (Role::Data, path),
            };
            let (basis, process) = (
                if is_certain {
                    Basis::Certain
                } else {
                    Basis::Table
                },
                invocation.process,
            );
            self.usage.paths.push(PathUse {
                shape: match role {
                    Role::Data => Shape::Directory,
                    _ if paths::extension(&path).is_some() || role == Role::Output => Shape::File,
                    _ => Shape::Either,
                },
                name: if is_default {
                    format!("the default of {}", invocation.program.name)
                } else {
                    setting.label.0
                },
                joint: if is_default { ", " } else { setting.label.1 },
                program: process.name().to_owned(),
                ..PathUse::new(path, role, basis, &setting.value, &process.moment)
            });
        }
    }

    fn absent_module(&self, invocation: &Invocation, setting: &Setting) -> Option<(String, bool)> {
        let moment = &invocation.process.moment;
        let listed = match moment.variable("PYTHONPATH", &self.world.variables) {
            Lookup::Absent => String::new(),
            found => found.present().filter(|list| !list.contains(UNKNOWN))?,
        };
        let others = listed
            .split(':')
            .filter(|root| !root.is_empty())
            .map(|root| moment.search.absolute(root));
        let roots: Option<Vec<_>> = [invocation.directory(false)]
            .into_iter()
            .chain(others)
            .collect();
        modules::absent_python_module(
            self.world.files,
            setting.value.known()?.split(':').next()?,
            &roots.filter(|_| !moment.may_be_installed)?,
        )
    }

    fn opened(&mut self, Opened { by, path, moment }: &Opened) {
        let role = match by.as_str() {
            ">" => Role::Output,
            "<" => Role::Input,
            _ => Role::Source,
        };
        let name = if role == Role::Source { "" } else { by };
        let site = Site {
            name,
            joint: " ",
            word: path,
            program: by,
            moment,
            directory: moment.search.directory.as_deref(),
            basis: Basis::Certain,
        };
        self.usage
            .paths
            .extend(site.uses(&path.text, |_| Some((role, Shape::File))));
    }

    fn variables(&mut self) {
        let Some(process) = self.run.main().or(self.run.processes.last()) else {
            return;
        };
        let (env, environment) = (&self.world.files.spec.env, self.world.variables.environment);
        // The table lists the variables that its programs cannot do without.
        let (basis, mut seen) = (
            if process.program.is_some() && process.tool().is_none() {
                Basis::Table
            } else {
                Basis::Guess
            },
            HashSet::default(),
        );
        let last_ones: Vec<_> = env
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, variable)| seen.insert(&variable.name))
            .collect();
        for (index, EnvVar { name, .. }) in last_ones.into_iter().rev() {
            let is_ours = !self.explained.contains(name)
                && !process.moment.variables.contains_key(name.as_str())
                && self.usage.paths.len() < MAX_USES;
            let Some(value) = environment
                .value(name)
                .filter(|value| is_ours && value.starts_with('/'))
            else {
                continue;
            };
            let word = Word::new("", Origin::Env(index));
            let site = Site {
                name,
                joint: "=",
                word: &word,
                program: process.name(),
                moment: &process.moment,
                directory: None,
                basis,
            };
            self.usage
                .paths
                .extend(site.uses(value, |path| path_role::of_variable(name, path)));
        }
    }

    fn mark_supplied(&mut self) {
        let (run, files) = (self.run, self.world.files);
        let hook = files
            .spec
            .lifecycle
            .post_start
            .iter()
            .flat_map(|hook| &hook.exec)
            .flat_map(|exec| &exec.command);
        // A templating wrapper's `source:target` names the file that it makes.
        let words = run
            .processes
            .iter()
            .take(1)
            .flat_map(|process| &process.argv)
            .filter(|word| word.text.starts_with('/'));
        let targets: HashSet<&str> = words
            .filter_map(|word| Some(word.text.split_once(':')?.1))
            .collect();
        for used in self
            .usage
            .paths
            .iter_mut()
            .filter(|used| !used.is_written())
        {
            let (located, changes) = (files.locate(&used.path), used.moment.changes);
            let is_made = run.has_made(&located.path, changes) && !files.is_immutable(&located);
            let is_tested = run.changes[..changes].iter().any(|change| {
                change.kind == ChangeKind::Tested && paths::is_within(&located.path, &change.path)
            });
            if is_made
                || (is_tested && used.context != Context::Direct)
                || targets.contains(used.path.as_str())
                || hook.clone().any(|word| word.contains(&used.path))
            {
                used.context = Context::Supplied;
            }
        }
    }
}

fn changes_user(invocation: &Invocation) -> Option<bool> {
    match invocation.find(&invocation.program.user_settings) {
        _ if invocation.program.user_settings.is_empty() => Some(false),
        Lookup::Present(found) => Some(
            !is_one_of(found.last()?.value.known()?, "root 0")
                && !found.last()?.value.text.is_empty(),
        ),
        found => found.is_absent().then_some(false),
    }
}

fn backgrounding(invocation: &Invocation) -> Option<Backgrounding> {
    let (rule, process) = (invocation.program.background.as_ref()?, invocation.process);
    (invocation.holds(&rule.when, &rule.unless)? && process.moment.is_last).then_some(())?;
    let cause = invocation.meeting(&rule.when).present();
    let certainty = match process.moment.certainty() {
        _ if !(rule.certain && invocation.is_complete) => Certainty::Probable,
        Certainty::Doomed
            if cause
                .as_ref()
                .is_none_or(|cause| cause.rank == Rank::Config) =>
        {
            Certainty::Contradicted
        }
        certainty => certainty,
    };
    let subject = cause.map_or_else(
        || process.argv[0].clone(),
        |cause| cause.value.with(cause.text()),
    );
    Some(Backgrounding {
        subject,
        fix: rule.fix.clone(),
        certainty,
    })
}
