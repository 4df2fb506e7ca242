//! The files that a program most likely reads and writes.

use foldhash::HashSet;

use super::clues::Clues;
use crate::analysis::files::mount::Mount;
use crate::analysis::files::view::{FileKind, Provider, TextSource};
use crate::analysis::program::config::format_of;
use crate::analysis::program::path_use::{MAX_USES, paths_in};
use crate::analysis::program::settings::{Rank, Setting};
use crate::analysis::program::table::{Format, PathRule, Role, Shape, Source};
use crate::analysis::program::vocabulary::{self, Class, Name};
use crate::evidence::lookup::Lookup;
use crate::paths;
use crate::text::glob;

fn rule(setting: &Setting, (role, shape): (Role, Shape), source: Source) -> PathRule {
    PathRule {
        settings: vec![setting.name.clone()],
        role,
        shape: Some(shape),
        list: true,
        source,
        ..PathRule::default()
    }
}

fn by_layout(path: String, role: Role) -> PathRule {
    PathRule {
        default: Some(path),
        role,
        source: Source::Layout,
        ..PathRule::default()
    }
}

pub fn of_command_line(clues: &Clues) -> Vec<PathRule> {
    let without_tls: Vec<_> = clues
        .settings
        .iter()
        .filter_map(turns_tls_off)
        .take(16)
        .collect();
    let mut seen = HashSet::default();
    let rules = clues
        .settings
        .iter()
        .filter_map(|setting| of_setting(clues, setting, &without_tls));
    rules
        .filter(|rule| seen.insert(rule.settings.clone()))
        .take(MAX_USES)
        .collect()
}

fn of_setting(clues: &Clues, setting: &Setting, without_tls: &[Vec<String>]) -> Option<PathRule> {
    let (label, is_variable) = (setting.label.0.as_str(), setting.rank == Rank::Variable);
    let path = paths_in(&setting.value.text).find(|path| !is_variable || path.starts_with('/'))?;
    let found = if is_variable {
        vocabulary::of_variable(label, path)
    } else {
        vocabulary::of_flag(label, path)
    };
    // The table lists the variables that its programs cannot do without.
    let source = if is_variable && !clues.entries.is_empty() {
        Source::WeakName
    } else {
        Source::Name
    };
    let mut rule = PathRule {
        absolute_only: is_variable,
        ..rule(setting, found?, source)
    };

    let name = Name::of(label);
    let is_for_tls = name.has(Class::Tls)
        || (name.is_credential()
            && !name.has(Class::Password)
            && vocabulary::has_input_extension(path));
    if is_for_tls
        && without_tls
            .iter()
            .any(|subject| subject.iter().all(|word| name.words.contains(word)))
    {
        return None;
    }
    // One file is often given to the variables of all clouds, of which the program reads one.
    let is_same = |other: &&Setting| other.rank == Rank::Variable && other.value == setting.value;
    if is_variable && rule.role == Role::Input && clues.settings.iter().filter(is_same).count() > 1
    {
        rule.role = Role::Wanted;
    }
    let mut of_all_programs = clues.execution.programs.everywhere();
    let is_for_it = |general: &&PathRule| {
        let has_value = general.when.is_empty()
            || general
                .when
                .iter()
                .any(|(name, value)| setting.is_named(name) && glob(value, path));
        has_value
            && general
                .settings
                .iter()
                .any(|pattern| setting.is_named(pattern))
    };
    match of_all_programs.find(is_for_it) {
        Some(general) if general.role == Role::Optional => return None,
        Some(_) if rule.role == Role::Input => {
            (rule.role, rule.source) = (Role::Wanted, Source::Entry)
        }
        _ => {}
    }
    // A Secret must be read anew for each review, and certificates have no typing mistakes.
    let is_written_by_hand = !name.is_credential() || name.has(Class::Password);
    if matches!(rule.role, Role::Input | Role::Wanted) && is_written_by_hand {
        rule.format = format_to_read(clues, path, rule.role);
    }
    Some(rule)
}

/// For a switch such as `--metrics-tls=false`: its other words, which say for what TLS is off.
fn turns_tls_off(setting: &Setting) -> Option<Vec<String>> {
    if !Class::Off.has(&setting.value.text.to_lowercase()) {
        return None;
    }
    let name = Name::of(&setting.name);
    let is_subject = |word: &&String| !Class::Tls.has(word) && !Class::Switch.has(word);
    name.has(Class::Tls)
        .then(|| name.words.iter().filter(is_subject).cloned().collect())
}

/// `None` if its name does not tell, or a real entry reads the program's configuration.
fn format_to_read(clues: &Clues, path: &str, role: Role) -> Option<Format> {
    let moment = &clues.execution.process.moment;
    if !(moment.is_reached && moment.is_fatal)
        || clues.is_told(|entry| entry.paths.iter().any(|rule| rule.format.is_some()))
    {
        return None;
    }
    let provider = clues
        .execution
        .files
        .locate(&moment.search.absolute(path)?)
        .provider;
    let is_in_config_map =
        matches!(provider, Provider::Mount { mount, .. } if !mount.holds_a_secret());
    let is_lines = Class::LinesExtension.ends(path) || (role == Role::Input && is_in_config_map);
    format_of(Format::ByExtension, path).or(is_lines.then_some(Format::Lines))
}

/// A mounted file is there to be read if it takes the place of one of the image's, or lies in the image's `conf.d`.
pub fn mounted_configuration(clues: &Clues) -> Vec<PathRule> {
    if !clues.knows_image() {
        return Vec::new();
    }
    let files = clues.execution.files;
    let is_expected = |path: &String| {
        let directory = paths::parent(path);
        let is_drop_in = directory.ends_with(".d") && files.in_image_at(directory).is_present();
        is_drop_in
            || matches!(
                files.in_image_at(path),
                Lookup::Present(FileKind::File { .. })
            )
    };
    let is_named = |path: &String| clues.execution.process.has(|word| word.ends_with(path));
    let mounted = files
        .mounts
        .iter()
        .flat_map(Mount::files)
        .filter(|path| vocabulary::is_configuration(path));
    let read = |path: String| PathRule {
        format: format_to_read(clues, &path, Role::Wanted),
        ..by_layout(path, Role::Wanted)
    };
    mounted
        .filter(|path| is_expected(path) && !is_named(path))
        .take(4)
        .map(read)
        .collect()
}

pub fn of_keys(clues: &Clues, keys: &[Setting]) -> Vec<PathRule> {
    let mut seen = HashSet::default();
    let of_key = |key: &Setting| {
        let path = paths_in(&key.value.text)
            .find(|path| path.starts_with('/') && !path.starts_with("/dev/"))?;
        let (role, shape) = vocabulary::of_key(&key.name, path)?;
        // An image's own configuration names the files that it was built with, but a mount may hide them.
        if key.value.is_from(TextSource::Image)
            && role != Role::Output
            && !clues.execution.files.in_image(path).is_present()
        {
            return None;
        }
        Some(PathRule {
            absolute_only: true,
            ..rule(key, (role, shape), Source::WeakName)
        })
    };
    keys.iter()
        .filter_map(of_key)
        .filter(|rule| seen.insert(rule.settings.clone()))
        .take(32)
        .collect()
}

/// An image gives `/var/lib/NAME` or `/run/NAME` to its server's own user so that the server can write there.
pub fn state_directories(clues: &Clues, known: &[PathRule]) -> Vec<PathRule> {
    let is_data = |rule: &PathRule| rule.role == Role::Data;
    let is_described = clues.is_told(|entry| {
        entry.helper || !entry.listens.is_empty() || entry.paths.iter().any(is_data)
    });
    let files = clues.execution.files;
    let is_as_built = files.spec.command.is_empty()
        && files.spec.args.is_empty()
        && !files.mounts.iter().any(Mount::is_projected);
    if !clues.is_server() || is_described || !is_as_built {
        return Vec::new();
    }
    // A setting that we have not understood may have moved its data to a volume.
    let is_for_data =
        |mount: &Mount| !mount.is_read_only() && !Class::ScratchDirectory.holds(&mount.path);
    let may_have_moved = known.iter().any(is_data) || files.mounts.iter().any(is_for_data);
    let name = paths::base_name(clues.execution.process.name());
    let stem = ["-server", "_server", "-daemon", "d"]
        .iter()
        .find_map(|end| name.strip_suffix(end))
        .unwrap_or(name);
    let of_image = paths::base_name(&files.spec.image)
        .split([':', '@'])
        .next()
        .filter(|image| image.starts_with(stem))
        .unwrap_or(name);
    let mut found = Vec::new();
    for top in Class::ServerDirectory.members() {
        for located in [name, stem, of_image].map(|name| files.locate(&paths::join(top, name))) {
            let is_given_away = files
                .attributes(&located)
                .is_some_and(|attributes| attributes.uid != 0);
            if is_given_away && !(may_have_moved && Class::StateDirectory.holds(top)) {
                found.push(located.path);
            }
        }
    }
    found.sort();
    found.dedup();
    found
        .into_iter()
        .map(|path| by_layout(path, Role::Data))
        .collect()
}
