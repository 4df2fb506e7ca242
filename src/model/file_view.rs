//! The files that a container sees: the image, what the runtime adds, and its volumes, stacked.

use std::cell::OnceCell;
use std::rc::Rc;

use super::evidence::{Cluster, Lookup};
use super::layer::{EntryKind, Layers};
use super::listing::Listing;
use super::paths::{self, below, is_within};
use super::scope::Scope;
use super::spec::VolumeMount;
use super::subject::Subject;
use super::text::Text;
use super::volume::{Source, Volume};

pub const TOKEN_FOLDER: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const RUNTIME_FOLDERS: [&str; 3] = ["/proc", "/sys", "/dev"];
const RUNTIME_FILES: [&str; 3] = ["/etc/hosts", "/etc/hostname", "/etc/resolv.conf"];
const MAX_LINKS: usize = 40;

#[derive(Debug)]
pub struct Mount<'a> {
    pub spec: &'a VolumeMount,
    pub index: usize,
    /// Where it lands, with the image's links followed.
    pub path: Text,
    /// `None` for a StatefulSet's claim template, or a volume that is added later.
    pub volume: Option<&'a Volume>,
    pub known_listing: OnceCell<Option<Rc<Listing>>>,
}

impl Mount<'_> {
    /// Worked out once, unless each rule's look-ups are being traced.
    pub fn listing(&self, cluster: &Cluster) -> Option<Rc<Listing>> {
        let list = || self.volume?.listing(cluster).map(Rc::new);
        if cluster.is_traced { list() } else { self.known_listing.get_or_init(list).clone() }
    }

    pub fn is_projected(&self) -> bool {
        self.volume.is_some_and(Volume::is_projected)
    }

    pub fn source(&self) -> &Source {
        self.volume.map_or(&Source::Other, |volume| &volume.source)
    }

    pub fn is_read_only(&self) -> bool {
        self.spec.read_only || self.is_projected() || matches!(self.source(), Source::Claim(claim) if claim.read_only)
    }

    /// The path within the volume of what lies at the clean path `rest` below the mount.
    pub fn within_volume(&self, rest: &str) -> Text {
        let path = match self.spec.sub_path.as_str() {
            "" if !rest.starts_with('.') => return rest.into(),
            sub_path => paths::clean(&format!("{sub_path}/{rest}")),
        };
        // The kubelet keeps the real files in `..data`, and links to them from the top.
        below(&path, "/..data").unwrap_or(&path[1..]).into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Node {
    Folder,
    File {
        executable: bool,
    },
    Script,
    /// It is there, and that is all we know.
    Something,
}

/// What decides whether a path is there.
#[derive(Debug)]
pub enum Provider<'v> {
    /// The runtime, an injector, or the author's word that the image has it.
    Given,
    /// The ServiceAccount's token volume, and the setting that turns it off, if one does.
    Token {
        turned_off_by: Option<String>,
    },
    Mount {
        mount: &'v Mount<'v>,
        inner: Text,
        listing: Option<Rc<Listing>>,
    },
    Image,
}

#[derive(Debug)]
pub struct Located<'v> {
    /// With links followed.
    pub path: Text,
    pub provider: Provider<'v>,
    pub node: Lookup<Node>,
}

/// Follows the image's links in a path, except below `is_covered` places, where the image is hidden.
pub fn resolve(layers: Option<&Layers>, path: &str, is_covered: &dyn Fn(&str) -> bool) -> Text {
    let Some(layers) = layers else {
        // Most images link /var/run to /run, so without the image the two cannot be told apart.
        return below(path, "/var/run").map_or_else(|| path.into(), |rest| paths::clean(&format!("/run/{rest}")));
    };
    let (mut resolved, mut links) = (Text::default(), 0);
    let mut redirected: String;
    let mut pending = path;
    while let Some((part, rest)) = paths::first_part(pending) {
        pending = rest;
        let folder_length = resolved.len();
        if part == ".." {
            resolved.truncate(resolved.rfind('/').unwrap_or(0));
            continue;
        }
        resolved.push('/');
        resolved.push_str(part);
        let entry = layers.entry(&resolved).filter(|_| links < MAX_LINKS);
        let target = entry.and_then(|entry| match entry.kind {
            EntryKind::Symlink => Some(entry.target),
            EntryKind::ImpliedFolder => layers.shadowed_link(&resolved).filter(|_| {
                paths::first_part(rest).is_some_and(|(next, _)| layers.entry(&format!("{resolved}/{next}")).is_none())
            }),
            _ => None,
        });
        if let Some(target) = target.filter(|_| !is_covered(&resolved)) {
            links += 1;
            resolved.truncate(if target.starts_with('/') { 0 } else { folder_length });
            redirected = format!("{target}/{rest}");
            pending = &redirected;
        }
    }
    if resolved.is_empty() { "/".into() } else { resolved }
}

#[derive(Clone, Copy)]
pub struct FileView<'v> {
    pub scope: &'v Scope<'v>,
    pub container: &'v Subject<'v>,
}

impl<'v> FileView<'v> {
    /// The innermost mount that holds a resolved path.
    pub fn mount_at(&self, path: &str) -> Option<&'v Mount<'v>> {
        self.container
            .mounts
            .iter()
            .filter(|mount| mount.path != "/" && is_within(path, &mount.path))
            .max_by_key(|mount| mount.path.len())
    }

    /// Whether another container can write to the volume.
    pub fn is_shared_for_writing(&self, mount: &Mount) -> bool {
        let others = self.scope.containers.iter().filter(|other| !other.is(self.container));
        others
            .flat_map(|other| &other.mounts)
            .any(|theirs| theirs.spec.name == mount.spec.name && !theirs.spec.read_only)
    }

    pub fn resolve(&self, path: &str) -> Text {
        // A mount's own path has no links left in it, and below it the image has no say.
        if self.mount_at(path).is_some() {
            return paths::clean(path);
        }
        resolve(self.container.layers(), path, &|path| self.mount_at(path).is_some() || is_runtime(path))
    }

    /// What the image alone has at a path, whatever is mounted over it.
    pub fn in_image(&self, path: &str) -> Lookup<Node> {
        self.in_image_at(&resolve(self.container.layers(), path, &is_runtime))
    }

    /// As [`Self::in_image`], for a path that is resolved already.
    pub fn in_image_at(&self, path: &str) -> Lookup<Node> {
        let Some(layers) = self.container.layers() else { return Lookup::Unknown };
        Lookup::Present(match layers.entry(path).map(|entry| entry.kind) {
            _ if path == "/" => Node::Folder,
            None => return Lookup::Absent,
            Some(EntryKind::Folder | EntryKind::ImpliedFolder) => Node::Folder,
            Some(EntryKind::File) => Node::File { executable: false },
            Some(EntryKind::Program) => Node::File { executable: true },
            Some(EntryKind::Script) => Node::Script,
            Some(_) => Node::Something,
        })
    }

    pub fn locate(&self, written: &str) -> Located<'v> {
        let path = self.resolve(written);
        let given = |path, node| Located { path, provider: Provider::Given, node };
        let mount = self.mount_at(&path);
        if mount.is_none() && self.holds_a_mount(&path) {
            return Located { path, provider: Provider::Image, node: Lookup::Present(Node::Folder) };
        }
        if paths::parts(&path).any(|part| part == "secrets") {
            let token_folder = self.resolve(TOKEN_FOLDER);
            if let Some(file) =
                below(&path, &token_folder).filter(|_| mount.is_none_or(|mount| !is_within(&mount.path, &token_folder)))
            {
                let (turned_off_by, node) = self.token(file);
                if turned_off_by.is_none() || mount.is_none() {
                    return Located { path, provider: Provider::Token { turned_off_by }, node };
                }
            }
        }
        let is_device =
            self.container.spec.volume_devices.iter().any(|device| paths::clean(&device.device_path) == written);
        let supplier = |path| self.scope.supplied.folder_of(path);
        let supplied = if path == written { supplier(written) } else { supplier(written).max(supplier(&path)) };
        match mount {
            _ if is_device => given(path, Lookup::Present(Node::Something)),
            Some(mount) if supplied.is_none_or(|length| length <= mount.spec.mount_path.len()) => {
                self.in_mount(mount, path)
            }
            _ if supplied.is_some() || is_runtime(&path) || self.scope.is_vouched_for(written) => {
                given(path, Lookup::Unknown)
            }
            _ => Located { node: self.in_image_at(&path), path, provider: Provider::Image },
        }
    }

    fn holds_a_mount(&self, path: &str) -> bool {
        self.container.mounts.iter().any(|mount| paths::is_below(&mount.path, path))
    }

    fn token(&self, file: &str) -> (Option<String>, Lookup<Node>) {
        let pod = self.scope.pod;
        let turned_off_by = match pod.automount_service_account_token {
            Some(automount) => (!automount).then(|| "The Pod".to_owned()),
            None => (self.scope.cluster.service_account(pod.account()).present())
                .filter(|account| account.automount_service_account_token == Some(false))
                .map(|_| format!("ServiceAccount {:?}", pod.account())),
        };
        let node = match file {
            _ if turned_off_by.is_some() => Lookup::Absent,
            "" => Lookup::Present(Node::Folder),
            "token" | "ca.crt" | "namespace" => Lookup::Present(Node::File { executable: false }),
            // OpenShift adds it.
            "service-ca.crt" => Lookup::Unknown,
            _ if file.starts_with("..") => Lookup::Unknown,
            _ => Lookup::Absent,
        };
        (turned_off_by, node)
    }

    fn in_mount(&self, mount: &'v Mount<'v>, path: Text) -> Located<'v> {
        let rest = below(&path, &mount.path).unwrap_or_default();
        let inner = mount.within_volume(rest);
        let listing = mount.spec.sub_path_expr.is_empty().then(|| mount.listing(&self.scope.cluster)).flatten();

        let node = match &listing {
            _ if self.holds_a_mount(&path) => Lookup::Present(Node::Folder),
            Some(listing) => match listing.mode(&inner) {
                Some(mode) => Lookup::Present(Node::File { executable: mode & 0o111 != 0 }),
                None if listing.has_folder(&inner) => Lookup::Present(Node::Folder),
                None if listing.open_ended => Lookup::Unknown,
                None => Lookup::Absent,
            },
            None if rest.is_empty() => Lookup::Present(Node::Something),
            None => Lookup::Unknown,
        };
        Located { path, provider: Provider::Mount { mount, inner, listing }, node }
    }

    /// The places where the runtime would find a program, in order. `None` if its PATH is unknown.
    pub fn program_candidates(&self, program: &str) -> Option<Vec<Text>> {
        let launch = &self.container.launch;
        let absolute = |path: &str| match path.starts_with('/') {
            true => Some(paths::clean(path)),
            false => Some(paths::clean(&format!("{}/{path}", launch.working_dir.as_ref()?))),
        };
        if program.contains('/') {
            return Some(vec![absolute(program)?]);
        }
        self.container
            .search_path(&self.scope.cluster)?
            .split(':')
            .take(64)
            .map(|folder| absolute(&format!("{}/{program}", if folder.is_empty() { "." } else { folder })))
            .collect()
    }

    /// The first place with something that could be run as `program`.
    pub fn find_program(&self, program: &str) -> Lookup<Located<'v>> {
        let Some(candidates) = self.program_candidates(program) else { return Lookup::Unknown };
        let mut unusable = None;
        for located in candidates.iter().map(|candidate| self.locate(candidate)) {
            match located.node {
                Lookup::Absent => {}
                Lookup::Present(Node::Folder | Node::File { executable: false }) => {
                    unusable = unusable.or(Some(located))
                }
                _ => return Lookup::Present(located),
            }
        }
        unusable.map_or(Lookup::Absent, Lookup::Present)
    }
}

fn is_runtime(path: &str) -> bool {
    RUNTIME_FOLDERS.iter().any(|folder| is_within(path, folder)) || RUNTIME_FILES.contains(&path)
}
