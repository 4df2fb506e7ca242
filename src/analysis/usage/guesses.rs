//! Adds the guesses of `analysis::guess` to what the program table and the shell have told.

use std::sync::Arc;

use foldhash::HashSet;

use super::{Backgrounding, Collector};
use crate::analysis::certainty::Certainty;
use crate::analysis::guess::{config, daemon, layout, ports, state};
use crate::analysis::path_role::{self, Role};
use crate::analysis::path_use::{Basis, Context, MAX_USES, PathUse};
use crate::analysis::process::{ChangeKind, Process};
use crate::analysis::programs::table::{PathRole, Program};
use crate::paths;
use crate::text::glob;

impl<'a> Collector<'a> {
    pub(super) fn guess(&mut self) {
        self.soften_guesses();
        self.drop_unused_certificates();
        self.usage.paths.truncate(MAX_USES);
        self.guess_named_files();
        self.guess_configuration();
        self.guess_mounted_files();
        self.guess_habits();
    }

    /// Applies what the table says of every program.
    fn soften_guesses(&mut self) {
        let rules: Vec<_> = self.world.programs.everywhere().collect();
        self.usage.paths.retain_mut(|used| {
            let name = if used.is_variable() {
                format!("${}", used.name)
            } else {
                used.name.trim_start_matches('-').to_owned()
            };
            let rule = rules.iter().find(|rule| {
                (used.basis == Basis::Guess || used.is_variable())
                    && rule.settings.iter().any(|pattern| glob(pattern, &name))
            });
            if rule.is_some() && used.role == Role::Input {
                (used.role, used.basis) = (Role::LikelyInput, Basis::Table);
            }
            rule.is_none_or(|rule| rule.role != PathRole::Optional)
        });
    }

    fn drop_unused_certificates(&mut self) {
        let settings = ports::named_values(
            self.world.files.spec,
            self.run,
            self.world.variables.environment,
        );
        for subject in settings.filter_map(ports::turns_tls_off).take(16) {
            self.usage.paths.retain(|used| {
                let words = path_role::name_words(&used.name);
                let is_certificate =
                    path_role::has_word(&words, "cert certificate crt key ca keystore tls ssl");
                !(used.basis == Basis::Guess
                    && is_certificate
                    && subject.iter().all(|word| words.contains(word)))
            });
        }
    }

    /// The main program, if the image has been read and the program's failure ends the container.
    fn server(&self) -> Option<&'a Process> {
        self.run.main().filter(|main| {
            self.world.files.layers().is_some() && Context::at(&main.moment) != Context::Uncertain
        })
    }

    fn names_configuration(&self) -> bool {
        self.usage
            .paths
            .iter()
            .any(|used| !used.is_written() && layout::is_configuration(&used.path))
    }

    fn guess_named_files(&mut self) {
        let (files, Some(main)) = (self.world.files, self.server()) else {
            return;
        };
        self.usage.paths.extend(
            files
                .mounts
                .iter()
                .filter_map(|mount| layout::hidden_library(files, main, mount)),
        );
        if main.program.is_some() {
            return;
        }
        self.usage.paths.extend(layout::python_application(
            files,
            main,
            &self.world.variables,
        ));
        let is_told = |used: &PathUse| used.is_written() || used.basis != Basis::Guess;
        let mut named = layout::named_files(files, main);
        named.retain(|new| {
            !self
                .usage
                .paths
                .iter()
                .any(|used| used.path == new.path && is_told(used))
        });
        self.usage.paths.extend(named);
    }

    fn guess_mounted_files(&mut self) {
        // A script that starts as root may copy them.
        let may_have_copied = |main: &Process| {
            main.moment.user != self.run.processes[0].moment.user
                && (main.moment.is_after_unknown
                    || self
                        .run
                        .changes
                        .iter()
                        .any(|change| change.kind == ChangeKind::Content))
        };
        let (files, Some(main)) = (
            self.world.files,
            self.server().filter(|main| !may_have_copied(main)),
        ) else {
            return;
        };
        for mount in files.mounts {
            let closed = layout::closed_volume(files, main, mount);
            let is_named = || {
                self.usage
                    .paths
                    .iter()
                    .any(|used| used.is_read() && paths::is_within(&used.path, &mount.path))
            };
            self.usage.paths.extend(closed.filter(|_| !is_named()));
        }
    }

    fn guess_habits(&mut self) {
        let (files, usage) = (self.world.files, &self.usage);
        let Some(main) = self.server() else { return };
        let entry = main.program.as_deref();
        if entry.is_none_or(Program::leaves_room_for_guesses) {
            let closed = state::closed_directories(files, self.run, main, &usage.paths);
            self.usage.paths.extend(closed);
        }
        // The flags of an interpreter are mostly its script's.
        if entry.is_some_and(Program::runs_code) {
            return;
        }
        let usage = &mut self.usage;
        if entry.is_none_or(|entry| entry.user_settings.is_empty()) && usage.new_user.is_none() {
            usage.new_user = daemon::new_user(files, main, &usage.configured);
        }
        if entry.is_none_or(|entry| entry.background.is_none()) && main.moment.is_last {
            let is_mounted_input = |used: &PathUse| {
                !used.is_written()
                    && layout::is_configuration(&used.path)
                    && files.mount_at(&used.path).is_some()
            };
            let found = daemon::backgrounding(
                files,
                main,
                &usage.configured,
                usage.paths.iter().any(is_mounted_input),
            );
            usage.backgrounding = found.map(|(subject, fix)| Backgrounding {
                subject,
                fix,
                certainty: Certainty::Probable,
            });
        }
    }

    fn guess_configuration(&mut self) {
        let files = self.world.files;
        if let Some(main) = self.server() {
            let is_new = |implied: &PathUse| {
                !self
                    .usage
                    .paths
                    .iter()
                    .any(|used| used.path == implied.path)
            };
            let mounted = layout::mounted_configuration(files, main)
                .into_iter()
                .filter(is_new)
                .collect::<Vec<_>>();
            let needs_default = main.program.is_none() && !self.names_configuration();
            let default = needs_default
                .then(|| layout::default_configuration(files, main))
                .flatten();
            self.usage.paths.extend(
                default
                    .filter(|default| mounted.iter().all(|used| used.path != default.path))
                    .into_iter()
                    .chain(mounted),
            );
        }
        let is_read = |used: &&PathUse| {
            let parses_it = |program: &Arc<Program>| {
                program.tool.is_some()
                    || program
                        .paths
                        .iter()
                        .any(|rule| rule.role == PathRole::Config && rule.format.is_some())
            };
            matches!(used.role, Role::Input | Role::LikelyInput)
                && used.context != Context::Uncertain
                && !self
                    .world
                    .programs
                    .of_executable(&used.program)
                    .is_some_and(parses_it)
        };
        let mut seen = HashSet::default();
        let named = self
            .usage
            .paths
            .iter()
            .filter(is_read)
            .filter(|used| seen.insert(&used.path))
            .take(8);
        let guesses: Vec<_> = named
            .filter_map(|used| config::read(files, self.run, used))
            .collect();
        for guess in guesses {
            self.usage.has_costly_config |= guess.is_too_costly;
            self.usage.paths.extend(guess.paths);
            self.usage.config_faults.extend(guess.fault);
            self.usage.configured_listener =
                self.usage.configured_listener.take().or(guess.listener);
            self.usage.configured_numbers.extend(guess.numbers);
            self.usage.configured.extend(guess.settings);
            self.usage.new_user = self.usage.new_user.take().or(guess.new_user);
        }
    }
}
