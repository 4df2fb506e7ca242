//! The files that a program most likely reads, going by how its image is laid out. None of it can deny.

use crate::analysis::files::access::Permission;
use crate::analysis::files::mount::Mount;
use crate::analysis::files::view::{FileKind, FileSystem};
use crate::analysis::inherited::Inherited;
use crate::analysis::launch::{Argument, arguments};
use crate::analysis::path_role::{Role, Shape};
use crate::analysis::path_use::{Basis, PathUse};
use crate::analysis::process::Process;
use crate::analysis::programs::modules::absent_python_module;
use crate::evidence::layer::EntryKind;
use crate::evidence::lookup::Lookup;
use crate::k8s::volume::Source;
use crate::paths;
use crate::text::is_one_of;

const EXTENSIONS: &str = "conf cfg cnf ini toml yaml yml json";
const SOURCE_EXTENSIONS: &str = "rb ru py js mjs pl psgi php lua jar war xml hcl properties";
const MAX_MOUNTED: usize = 4;

pub fn is_configuration(path: &str) -> bool {
    paths::extension(path).is_some_and(|end| is_one_of(end, EXTENSIONS))
}

pub fn implied(main: &Process, what: &str, path: String, role: Role, shape: Shape) -> PathUse {
    let word = main.argv[0].with(&path);
    PathUse {
        shape,
        name: what.to_owned(),
        joint: ", ",
        program: main.name().to_owned(),
        ..PathUse::new(path, role, Basis::Table, &word, &main.moment)
    }
}

/// A mounted file is there to be read if it takes the place of one of the image's, or lies in the image's `conf.d`.
pub fn mounted_configuration(files: FileSystem, main: &Process) -> Vec<PathUse> {
    let mounted = |mount: &Mount| {
        if mount.spec.sub_path.is_empty() && !files.in_image_at(&mount.path).is_present() {
            Vec::new()
        } else {
            mount.files()
        }
    };
    let is_expected = |path: &String| {
        let is_drop_in = paths::parent(path).ends_with(".d")
            && files.in_image_at(paths::parent(path)).is_present();
        is_configuration(path)
            && (is_drop_in
                || matches!(
                    files.in_image_at(path),
                    Lookup::Present(FileKind::File { .. })
                ))
    };
    let expected = files
        .mounts
        .iter()
        .flat_map(mounted)
        .filter(is_expected)
        .take(MAX_MOUNTED);
    expected
        .map(|path| {
            implied(
                main,
                "its configuration",
                path,
                Role::LikelyInput,
                Shape::File,
            )
        })
        .collect()
}

/// A file of the image that the command line names is there to be read, whatever its flag is called.
pub fn named_files(files: FileSystem, main: &Process) -> Vec<PathUse> {
    let is_read = |path: &str| {
        is_configuration(path)
            || paths::extension(path).is_some_and(|end| is_one_of(end, SOURCE_EXTENSIONS))
    };
    let of_argument = |argument: Argument| {
        let path = main.moment.search.absolute(argument.value)?;
        matches!(
            files.in_image(&path),
            Lookup::Present(FileKind::File { .. })
        )
        .then(|| PathUse {
            name: argument.flag.unwrap_or_default().to_owned(),
            joint: if argument.apart { " " } else { "=" },
            program: main.name().to_owned(),
            ..PathUse::new(
                path,
                Role::Input,
                Basis::Table,
                &main.argv[argument.index].with(argument.value),
                &main.moment,
            )
        })
    };
    let named =
        arguments(&main.argv).filter(|argument| argument.index > 0 && is_read(argument.value));
    named.take(MAX_MOUNTED).filter_map(of_argument).collect()
}

/// The absent module of `package.module:app`, given to a server that is written in Python.
pub fn python_application(
    files: FileSystem,
    main: &Process,
    variables: &Inherited,
) -> Option<PathUse> {
    let names_one = |argument: &Argument| {
        argument.value.split_once(':').is_some_and(|(_, object)| {
            is_one_of(
                object,
                "app application api create_app create_app() make_app",
            )
        })
    };
    let argument = arguments(&main.argv).find(names_one)?;
    let script = files.entry(
        &files
            .find_program(main.name(), &main.moment.search)
            .present()?,
    )?;
    let moves_the_search =
        main.has(|word| word.starts_with('-') && (word.contains("dir") || word.contains("path")));
    (script.kind == EntryKind::Script && script.target.contains("python") && !moves_the_search)
        .then_some(())?;
    (main.moment.variable("PYTHONPATH", variables).is_absent() && !main.moment.may_be_installed)
        .then_some(())?;
    let (path, _) = absent_python_module(
        files,
        argument.value.split(':').next()?,
        &[main.moment.search.absolute(".")?],
    )?;
    let word = main.argv[argument.index].with(argument.value);
    Some(PathUse {
        program: main.name().to_owned(),
        ..PathUse::new(path, Role::Source, Basis::Table, &word, &main.moment)
    })
}

/// A file that a mount hides: of an interpreter's libraries, or of a server's own directory under `/usr/lib`.
pub fn hidden_library(files: FileSystem, main: &Process, mount: &Mount) -> Option<PathUse> {
    let is_for_code = if main
        .program
        .as_ref()
        .is_some_and(|program| program.runs_code())
    {
        paths::parts(&mount.path)
            .any(|part| is_one_of(part, "vendor node_modules lib libs site-packages"))
            && !paths::is_within(&mount.path, "/var/lib")
    } else {
        is_one_of(
            paths::parent(&mount.path),
            "/usr/lib /usr/lib64 /usr/local/lib /usr/libexec",
        ) && names_of_server(files, main)
            .iter()
            .any(|name| name == paths::base_name(&mount.path))
    };
    (is_for_code && mount.spec.sub_path.is_empty()).then_some(())?;
    (mount.is_projected() || *mount.source() == Source::EmptyDir).then_some(())?;
    let is_code = |path: &str| {
        paths::is_below(path, &mount.path)
            && paths::extension(path)
                .is_some_and(|end| is_one_of(end, "py js rb pm php jar lua so"))
    };
    let hidden = files
        .layers()?
        .paths_where(is_code)
        .filter(|path| !files.locate(path).file.is_present());
    let path = hidden.min_by_key(|path| (path.len(), *path))?;
    Some(implied(
        main,
        "its library",
        path.to_owned(),
        Role::Input,
        Shape::File,
    ))
}

/// A Secret or ConfigMap that only this container mounts is meant for it, so it matters if its user can read none of the files.
pub fn closed_volume(files: FileSystem, main: &Process, mount: &Mount) -> Option<PathUse> {
    let (user, pod) = (main.moment.user.as_deref()?, files.workload.pod_spec());
    mount
        .listing
        .as_ref()?
        .files
        .values()
        .all(|file| file.mode & 0o004 == 0)
        .then_some(())?;
    let is_closed = |path: &String| {
        files
            .obstacle(path, user, Permission::Read)
            .is_some_and(|obstacle| obstacle.volume.is_some())
    };
    let first = Some(mount.files())
        .filter(|paths| paths.iter().all(is_closed))?
        .into_iter()
        .next()?;
    let all_mounts = pod
        .init_containers
        .iter()
        .chain(&pod.containers)
        .flat_map(|container| &container.volume_mounts);
    (all_mounts
        .filter(|other| other.name == mount.spec.name)
        .count()
        == 1)
        .then_some(())?;
    let what = if mount.holds_a_secret() {
        "its Secret"
    } else {
        "its ConfigMap"
    };
    Some(implied(main, what, first, Role::LikelyInput, Shape::File))
}

pub fn serves(files: FileSystem) -> bool {
    !files.workload.runs_to_completion()
        && (!files.spec.ports.is_empty() || files.spec.handlers().next().is_some())
}

/// What a server's directories may be called: `influxd` has `influxdb`, and `rsync` has `rsyncd`. None for a client, which
/// shares its image with a server but uses none of them.
pub fn names_of_server(files: FileSystem, main: &Process) -> Vec<String> {
    let spec = files.spec;
    if !serves(files) {
        return Vec::new();
    }
    let name = paths::base_name(main.name());
    let stem = ["-server", "_server", "-daemon", "d"]
        .iter()
        .find_map(|end| name.strip_suffix(end))
        .unwrap_or(name);
    let of_image = paths::base_name(&spec.image)
        .split([':', '@'])
        .next()
        .filter(|image| image.starts_with(stem));
    let mut names: Vec<_> = [name, stem, &format!("{stem}d")]
        .into_iter()
        .chain(of_image)
        .map(str::to_owned)
        .collect();
    names.sort();
    names.dedup();
    names
}

/// `/etc/NAME.conf`, `/etc/NAME/NAME.yaml` or `/etc/NAME/config.toml`, or else a file of a like name further down.
pub fn default_configuration(files: FileSystem, main: &Process) -> Option<PathUse> {
    let is_there =
        |path: &String| files.in_image_at(path).is_present() || files.mount_at(path).is_some();
    let candidates = |name: String| {
        let directory = Some(format!("/etc/{name}")).filter(|directory| {
            is_there(directory)
                || files
                    .mounts
                    .iter()
                    .any(|mount| paths::is_below(&mount.path, directory))
        });
        let stems = directory
            .iter()
            .flat_map(|directory| [&name, "config"].map(|stem| format!("{directory}/{stem}")));
        let inside = stems.flat_map(|stem| {
            EXTENSIONS
                .split(' ')
                .map(move |end| format!("{stem}.{end}"))
        });
        Vec::from_iter(inside.chain([format!("/etc/{name}.conf")]))
    };
    let names = names_of_server(files, main);
    let mut all = names.iter().cloned().flat_map(candidates);
    let path = all
        .find(|path| is_there(path) && files.locate(path).file.is_present())
        .or_else(|| {
            names
                .iter()
                .find_map(|name| nested_configuration(files, name))
        })?;
    Some(implied(
        main,
        "its configuration",
        path,
        Role::LikelyInput,
        Shape::File,
    ))
}

/// Packages put a version between, as in `/etc/freeradius/3.0/radiusd.conf`.
fn nested_configuration(files: FileSystem, name: &str) -> Option<String> {
    let directory = Some(format!("/etc/{name}"))
        .filter(|directory| files.in_image_at(directory).is_present())?;
    let is_main = |path: &str| {
        let stem = || {
            paths::base_name(path)
                .split('.')
                .next()
                .unwrap_or_default()
                .trim_end_matches('d')
        };
        paths::below(path, &directory)
            .is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
            && is_configuration(path)
            && stem().len() > 3
            && name.contains(stem())
            && files.locate(path).file.is_present()
    };
    files
        .layers()?
        .paths_where(is_main)
        .min_by_key(|path| (path.len(), *path))
        .map(str::to_owned)
}
