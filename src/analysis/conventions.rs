//! What a program that the table does not know most likely does, going by how its image is laid out. None of it can deny.

use super::files::access::Permission;
use super::files::mount::Mount;
use super::files::view::{FileKind, FileSystem};
use super::launch::arguments;
use super::path_role::{Role, Shape, name_words};
use super::path_use::{Basis, PathUse};
use super::process::{Process, Word};
use crate::evidence::lookup::Lookup;
use crate::paths;
use crate::text::is_one_of;

const EXTENSIONS: &str = "conf cfg cnf ini toml yaml yml json";
const MAX_MOUNTED: usize = 4;

pub fn is_configuration(path: &str) -> bool {
    paths::extension(path).is_some_and(|end| is_one_of(end, EXTENSIONS))
}

fn implied(main: &Process, what: &str, path: String, role: Role, shape: Shape) -> PathUse {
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
    let mounted = |mount: &Mount| match &mount.listing {
        Some(listing) if mount.spec.sub_path.is_empty() && files.in_image_at(&mount.path).is_present() => {
            listing.names().map(|name| paths::join(&mount.path, name)).collect()
        }
        Some(_) => vec![mount.path.clone()],
        None => Vec::new(),
    };
    let is_expected = |path: &String| {
        let is_drop_in = paths::parent(path).ends_with(".d") && files.in_image_at(paths::parent(path)).is_present();
        is_configuration(path)
            && (is_drop_in || matches!(files.in_image_at(path), Lookup::Present(FileKind::File { .. })))
    };
    let expected = files.mounts.iter().flat_map(mounted).filter(is_expected).take(MAX_MOUNTED);
    expected.map(|path| implied(main, "its configuration", path, Role::LikelyInput, Shape::File)).collect()
}

/// A Secret that only this container mounts is meant for it, so it matters if its user can read none of the files.
pub fn closed_secret(files: FileSystem, main: &Process, mount: &Mount) -> Option<PathUse> {
    let (listing, user, pod) = (
        mount.listing.as_ref().filter(|_| mount.holds_a_secret())?,
        main.moment.user.as_deref()?,
        files.workload.pod_spec(),
    );
    let paths = || {
        listing.names().map(|name| {
            if mount.spec.sub_path.is_empty() { paths::join(&mount.path, name) } else { mount.path.clone() }
        })
    };
    paths()
        .all(|path| files.obstacle(&path, user, Permission::Read).is_some_and(|obstacle| obstacle.volume.is_some()))
        .then_some(())?;
    let all_mounts = pod.init_containers.iter().chain(&pod.containers).flat_map(|container| &container.volume_mounts);
    (all_mounts.filter(|other| other.name == mount.spec.name).count() == 1).then_some(())?;
    Some(implied(main, "its Secret", paths().next()?, Role::LikelyInput, Shape::File))
}

fn serves(files: FileSystem) -> bool {
    !files.workload.runs_to_completion() && (!files.spec.ports.is_empty() || files.spec.handlers().next().is_some())
}

/// `-u NAME`, where the image has an account of that name.
pub fn new_user(files: FileSystem, main: &Process) -> Option<Word> {
    let flag = arguments(&main.argv).find(|argument| matches!(argument.flag, Some("-u" | "--user")))?;
    files.layers()?.user_id(flag.value).filter(|_| serves(files)).map(|_| main.argv[flag.index].with(flag.value))
}

/// What a server's directories may be called: `influxd` has `influxdb`, and `rsync` has `rsyncd`. None for a client, which
/// shares its image with a server but uses none of them.
fn names_of_server(files: FileSystem, main: &Process) -> Vec<String> {
    let spec = files.spec;
    if !serves(files) {
        return Vec::new();
    }
    let name = paths::base_name(main.name());
    let stem = name.strip_suffix("-server").or(name.strip_suffix('d')).unwrap_or(name);
    let of_image = paths::base_name(&spec.image).split([':', '@']).next().filter(|image| image.starts_with(stem));
    let mut names: Vec<_> = [name, stem, &format!("{stem}d")].into_iter().chain(of_image).map(str::to_owned).collect();
    names.sort();
    names.dedup();
    names
}

/// `/etc/NAME.conf`, `/etc/NAME/NAME.yaml` or `/etc/NAME/config.toml`.
pub fn default_configuration(files: FileSystem, main: &Process) -> Option<PathUse> {
    let is_there = |path: &String| files.in_image_at(path).is_present() || files.mount_at(path).is_some();
    let candidates = |name: String| {
        let directory = Some(format!("/etc/{name}")).filter(|directory| {
            is_there(directory) || files.mounts.iter().any(|mount| paths::is_below(&mount.path, directory))
        });
        let stems = directory.iter().flat_map(|directory| [&name, "config"].map(|stem| format!("{directory}/{stem}")));
        let inside = stems.flat_map(|stem| EXTENSIONS.split(' ').map(move |end| format!("{stem}.{end}")));
        Vec::from_iter(inside.chain([format!("/etc/{name}.conf")]))
    };
    let mut all = names_of_server(files, main).into_iter().flat_map(candidates);
    let path = all.find(|path| is_there(path) && files.locate(path).file.is_present())?;
    Some(implied(main, "its configuration", path, Role::LikelyInput, Shape::File))
}

/// Whether a setting that we have not seen may have moved a program's data to a volume.
pub fn has_volume_for_data(files: FileSystem) -> bool {
    let is_scratch =
        |path: &str| ["/tmp", "/var/tmp", "/run", "/var/run"].iter().any(|top| paths::is_within(path, top));
    files.mounts.iter().any(|mount| !mount.is_read_only() && !is_scratch(&mount.path))
}

/// An image gives `/var/lib/NAME` to the server's own user so that it can write there.
pub fn state_directory(files: FileSystem, main: &Process) -> Option<PathUse> {
    let is_given_away = |path: &String| {
        files.in_image_at(path) == Lookup::Present(FileKind::Directory)
            && files.attributes(&files.locate(path)).is_some_and(|attributes| attributes.uid != 0)
    };
    let names = if has_volume_for_data(files) { Vec::new() } else { names_of_server(files, main) };
    let path = names.iter().map(|name| format!("/var/lib/{name}")).find(is_given_away)?;
    Some(implied(main, "its data directory", path, Role::Data, Shape::Directory))
}

fn keeps_in_foreground(flag: &str) -> bool {
    let joined = if flag.starts_with('-') { name_words(flag).concat() } else { String::new() };
    ["foreground", "nodaemon", "nodetach", "nofork", "dontfork"].iter().any(|word| joined.contains(word))
}

/// The argument with which a program forks and ends, and the fix. `is_configured`: a mounted file may say otherwise.
pub fn backgrounding(files: FileSystem, main: &Process, is_configured: bool) -> Option<(Word, String)> {
    let asked = main.argv.iter().find(|word| is_one_of(&word.text, "--daemonize --fork --detach"));
    let dropped = || {
        let config = &files.image?.config;
        let of_image = config.entrypoint.iter().chain(&config.cmd);
        let mut own_flags = of_image.skip_while(|word| paths::base_name(word) != paths::base_name(main.name()));
        let flag = own_flags.find(|word| keeps_in_foreground(word))?;
        let may_be_its_short_form = |word: &str| {
            !word.starts_with("--") && word.starts_with('-') && word.contains(['f', 'F', 'n', 'N', 'd', 'D'])
        };
        (!is_configured && !main.has(may_be_its_short_form))
            .then(|| (main.argv[0].clone(), format!("add the argument {flag}, which the image's own command has.")))
    };
    let found = asked.map(|flag| (flag.clone(), format!("drop {}.", flag.text))).or_else(dropped);
    found.filter(|_| !main.has(keeps_in_foreground) && main.argv.iter().all(|word| word.known().is_some()))
}

#[cfg(test)]
mod tests {
    use crate::testing::{Evidence, decisions};

    #[test]
    fn an_unknown_server_is_held_to_the_layout_of_its_image() {
        let mounted = |file: &str, text: &str| {
            format!(
                "volumeMounts: [{{name: c, mountPath: /etc/server}}, {{name: s, mountPath: /s}}], \
                volumes: [{{name: c, configMap: {{name: c}}}}, {{name: s, secret: {{secretName: s}}}}], \
                given: [{{configmap: c, data: {{{file}: {text:?}}}}}, {{secret: s, keys: [a.txt]}}]"
            )
        };
        let as_root = |text: &str| mounted("server.conf", text) + ", securityContext: {runAsUser: 0}";
        let read_only = "securityContext: {readOnlyRootFilesystem: true}";
        for (expected, case) in [
            ("", "readinessProbe: {httpGet: {port: 8080}}".to_owned()),
            ("probe-port", "readinessProbe: {httpGet: {port: 9090}}".to_owned()),
            ("probe-port", "readinessProbe: {httpGet: {port: 8080, scheme: HTTPS}}".to_owned()),
            ("", "readinessProbe: {httpGet: {port: 8080, scheme: HTTPS}}, env: [{name: TLS, value: a}]".to_owned()),
            (
                "probe-port",
                "readinessProbe: {httpGet: {port: 9000}}, env: [{name: ADMIN_BIND, value: '127.0.0.1:9000'}]"
                    .to_owned(),
            ),
            ("", "readinessProbe: {httpGet: {port: 9000}}, env: [{name: ADMIN_BIND, value: ':9000'}]".to_owned()),
            ("read-only-write", read_only.to_owned()),
            ("", format!("{read_only}, volumeMounts: [{{name: d, mountPath: /d}}], volumes: [{{name: d}}]")),
            ("", format!("{read_only}, kind: Job")),
            ("no-permission", "securityContext: {runAsUser: 7}".to_owned()),
            ("read-only-write", mounted("server.toml", "wal-dir = '/data/wal'") + ", kind: Job, " + read_only),
            ("bad-config", mounted("server.toml", "port")),
            ("unmounted-path", mounted("config.yaml", "shared: /s/b.txt")),
            ("", mounted("config.yaml", "shared: /s/a.txt")),
            ("unmounted-path", mounted("server.conf", "include \"/etc/server/a.key\";")),
            ("", mounted("server.conf", "// include /etc/server/a.key;\n/*\ninclude /etc/server/b.key;\n*/")),
            ("no-permission", as_root("setuid = www")),
            ("", as_root("setuid = app")),
            ("", as_root("user = www")),
            ("exits-at-once", "args: [--verbose]".to_owned()),
            ("exits-at-once", "args: [--daemonize, -n]".to_owned()),
            ("", "args: [-f, --verbose]".to_owned()),
        ] {
            let whole = format!("image: public.test/app:packaged, ports: [{{containerPort: 8080}}], {case}");
            let found = decisions(&whole, Evidence::Image, "");
            assert!(found.iter().all(|decision| !decision.found.finding.certainty.denies()), "{case}");
            assert_eq!(
                Vec::from_iter(found.iter().map(|decision| &*decision.found.rule)).join(" "),
                expected,
                "{case}"
            );
        }
    }
}
