//! The directories in which a server most likely writes, going by how its image is laid out. None of it can deny.

use super::layout::{implied, names_of_server, serves};
use crate::analysis::files::access::Permission;
use crate::analysis::files::view::{FileKind, FileSystem, Provider, TextSource};
use crate::analysis::launch::arguments;
use crate::analysis::path_role::{Role, Shape};
use crate::analysis::path_use::PathUse;
use crate::analysis::process::{Process, Run};
use crate::analysis::programs::table::Tool;
use crate::evidence::lookup::Lookup;
use crate::paths::{self, base_name, is_below, is_within};
use crate::text::is_one_of;

const MAX_DIRECTORIES: usize = 2;

/// Whether programs keep their data, or their sockets and pid files, in such a place.
pub fn is_for_state(path: &str) -> bool {
    [
        "/var/lib",
        "/var/spool",
        "/var/db",
        "/var/cache",
        "/var/run",
        "/run",
    ]
    .iter()
    .any(|top| is_below(path, top))
        || is_within(path, "/data")
        || is_one_of(base_name(path), "data db storage state pids")
}

/// Whether a setting that we have not seen may have moved a program's data to a volume.
pub fn has_volume_for_data(files: FileSystem) -> bool {
    let is_scratch = |path: &str| {
        ["/tmp", "/var/tmp", "/run", "/var/run", "/var/log"]
            .iter()
            .any(|top| is_within(path, top))
    };
    let spec = files.spec;
    let is_configured =
        !spec.env_from.is_empty() || files.mounts.iter().any(|mount| mount.is_projected());
    let may_be_used = |path: &str| {
        let mut texts = spec
            .command
            .iter()
            .chain(&spec.args)
            .chain(spec.env.iter().map(|variable| &variable.value));
        is_configured
            || spec.working_dir.starts_with(path)
            || texts.any(|text| text.contains(path))
            || !files.in_image_at(path).is_absent()
    };
    files
        .mounts
        .iter()
        .any(|mount| !mount.is_read_only() && !is_scratch(&mount.path) && may_be_used(&mount.path))
}

/// Those in which the server's user cannot write. `known`: the paths that its settings name.
pub fn closed_directories(
    files: FileSystem,
    run: &Run,
    main: &Process,
    known: &[PathUse],
) -> Vec<PathUse> {
    let user = main.moment.user.as_deref();
    let is_hardened = files.spec.security_context.read_only_root_filesystem
        || user.is_some_and(|user| user.lacks("DAC_OVERRIDE", &files.spec.security_context));
    if !is_hardened || !serves(files) {
        return Vec::new();
    }
    let is_closed = |path: &String| {
        let located = files.locate(path);
        let is_barred =
            || user.is_some_and(|user| files.obstacle(path, user, Permission::Write).is_some());
        matches!(
            (&located.provider, &located.file),
            (Provider::Image, Lookup::Present(FileKind::Directory))
        ) && (files.is_on_read_only_root(&located.path) || is_barred())
            && !known.iter().any(|used| {
                used.is_written() && !used.is_guess_of_image() && is_within(&used.path, path)
            })
    };
    // An empty directory has nothing to read.
    let is_written = |path: &String| {
        is_given_away(files, path) && is_below(path, "/var/lib")
            || files.list(path).is_some_and(|paths| paths.is_empty())
    };
    let mut all = [
        named_at_start(files, run, main),
        by_layout(files, main, known),
    ]
    .concat();
    all.sort();
    all.dedup();
    let closed = all
        .into_iter()
        .filter(is_closed)
        .filter(is_written)
        .take(MAX_DIRECTORIES);
    closed
        .map(|path| {
            implied(
                main,
                "a directory that it writes",
                path,
                Role::Data,
                Shape::Directory,
            )
        })
        .collect()
}

fn is_given_away(files: FileSystem, path: &str) -> bool {
    files
        .attributes(&files.locate(path))
        .is_some_and(|attributes| attributes.uid != 0)
}

/// Those that its command line names, and those that the image's own script makes for it.
fn named_at_start(files: FileSystem, run: &Run, main: &Process) -> Vec<String> {
    let given = arguments(&main.argv)
        .filter(|argument| argument.value.starts_with('/') && main.program.is_none());
    let is_preparation = |process: &&Process| {
        process.tool() == Some(Tool::MakeDirectory)
            && process.moment.is_reached
            && process.argv[0].is_from(TextSource::Image)
            && !has_volume_for_data(files)
    };
    let made = run
        .processes
        .iter()
        .filter(is_preparation)
        .flat_map(|process| {
            process
                .operands()
                .filter_map(|word| process.moment.search.absolute(word.known()?))
        });
    given
        .map(|argument| paths::clean(argument.value))
        .chain(made)
        .filter(|path| is_for_state(path))
        .collect()
}

fn by_layout(files: FileSystem, main: &Process, known: &[PathUse]) -> Vec<String> {
    let Some(config) = files.image.map(|image| &image.config) else {
        return Vec::new();
    };
    let names = names_of_server(files, main);
    let below = |top: &'static str| names.iter().map(move |name| format!("{top}/{name}"));
    let is_as_built = !is_reconfigured(files, main);
    let mut found = Vec::new();
    if !known
        .iter()
        .any(|used| used.role == Role::Data && !used.is_guess_of_image())
        && !has_volume_for_data(files)
    {
        // An image gives a directory to the server's own user so that it can write there.
        found
            .extend(below("/var/lib").filter(|path| {
                is_as_built || main.program.is_none() && is_given_away(files, path)
            }));
        let is_inherited = |name: &str| {
            files.spec.env_from.is_empty() && files.spec.env.iter().all(|own| own.name != name)
        };
        let variables = config.env.iter().filter_map(|pair| pair.split_once('='));
        let values = variables
            .filter(|(name, _)| *name != "HOME" && is_inherited(name))
            .map(|(_, value)| value);
        let named = values
            .chain(config.volumes.keys().map(String::as_str))
            .chain(main.moment.search.directory.as_deref());
        let is_its_own = |path: &str| {
            names
                .iter()
                .any(|name| path.strip_prefix('/') == Some(name))
        };
        let named = named
            .filter(|path| path.starts_with('/'))
            .map(paths::clean)
            .filter(|path| is_for_state(path) || is_its_own(path));
        found.extend(named.chain(below("/var/spool")).filter(|_| is_as_built));
    }
    found.extend(below("/run").filter(|path| is_as_built && is_given_away(files, path)));
    found
}

/// Whether the container replaces the image's configuration, or points the program at a volume.
fn is_reconfigured(files: FileSystem, main: &Process) -> bool {
    let is_certificate =
        |path: &String| paths::extension(path).is_some_and(|end| is_one_of(end, "pem crt key"));
    files.mounts.iter().any(|mount| {
        let mut values = files.spec.env.iter().map(|variable| &variable.value);
        let is_named = main.has(|word| word.contains(&mount.path))
            || values.any(|value| value.contains(&mount.path));
        match mount.is_projected() {
            true => {
                (is_named || is_within(&mount.path, "/etc") && !mount.path.ends_with(".d"))
                    && !mount.files().iter().all(is_certificate)
            }
            false => is_named,
        }
    })
}
