//! The files that a container sees: the image, what the runtime adds, and its volumes, stacked.

use super::listing::Listing;
use super::mount::{Mount, follow_links};
use crate::analysis::annotations::IMAGE_PATHS_ANNOTATION;
use crate::analysis::container::ContainerContext;
use crate::analysis::scope::Scope;
use crate::evidence::layer::EntryKind;
use crate::evidence::lookup::Lookup;
use crate::k8s::objects::ServiceAccount;
use crate::paths::{self, below, is_within};

pub const TOKEN_DIRECTORY: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const RUNTIME_DIRECTORIES: [&str; 3] = ["/proc", "/sys", "/dev"];
const RUNTIME_FILES: [&str; 3] = ["/etc/hosts", "/etc/hostname", "/etc/resolv.conf"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileKind {
    Directory,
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
        inner: String,
        listing: Option<&'v Listing>,
    },
    Image,
}

#[derive(Debug)]
pub struct Located<'v> {
    /// With links followed.
    pub path: String,
    pub provider: Provider<'v>,
    pub file: Lookup<FileKind>,
}

#[derive(Clone, Copy)]
pub struct FileView<'v> {
    pub scope: &'v Scope<'v>,
    pub container: &'v ContainerContext<'v>,
}

impl<'v> FileView<'v> {
    pub fn of(scope: &'v Scope<'v>, container: &'v ContainerContext<'v>) -> Self {
        Self { scope, container }
    }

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

    pub fn resolve(&self, path: &str) -> String {
        // A mount's own path has no links left in it, and below it the image has no say.
        if self.mount_at(path).is_some() {
            return paths::clean(path);
        }
        follow_links(self.container.layers(), path, &|path| self.mount_at(path).is_some() || is_runtime(path))
    }

    /// What the image alone has at a path, whatever is mounted over it.
    pub fn in_image(&self, path: &str) -> Lookup<FileKind> {
        self.in_image_at(&follow_links(self.container.layers(), path, &is_runtime))
    }

    /// As [`Self::in_image`], for a path that is resolved already.
    pub fn in_image_at(&self, path: &str) -> Lookup<FileKind> {
        let Some(layers) = self.container.layers() else { return Lookup::Unknown };
        Lookup::Present(match layers.entry(path).map(|entry| entry.kind) {
            _ if path == "/" => FileKind::Directory,
            None => return Lookup::Absent,
            Some(EntryKind::Directory | EntryKind::ImpliedDirectory) => FileKind::Directory,
            Some(EntryKind::File) => FileKind::File { executable: false },
            Some(EntryKind::Program) => FileKind::File { executable: true },
            Some(EntryKind::Script) => FileKind::Script,
            Some(_) => FileKind::Something,
        })
    }

    pub fn locate(&self, written: &str) -> Located<'v> {
        let path = self.resolve(written);
        let given = |path, file| Located { path, provider: Provider::Given, file };
        let mount = self.mount_at(&path);
        if mount.is_none() && self.holds_a_mount(&path) {
            return Located { path, provider: Provider::Image, file: Lookup::Present(FileKind::Directory) };
        }
        if paths::parts(&path).any(|part| part == "secrets") {
            let token_directory = self.resolve(TOKEN_DIRECTORY);
            if let Some(file) = below(&path, &token_directory)
                .filter(|_| mount.is_none_or(|mount| !is_within(&mount.path, &token_directory)))
            {
                let (turned_off_by, file) = self.token(file);
                if turned_off_by.is_none() || mount.is_none() {
                    return Located { path, provider: Provider::Token { turned_off_by }, file };
                }
            }
        }
        let is_device =
            self.container.spec.volume_devices.iter().any(|device| paths::clean(&device.device_path) == written);
        let supplier = |path| self.scope.injected.directory_of(path);
        let supplied = if path == written { supplier(written) } else { supplier(written).max(supplier(&path)) };
        match mount {
            _ if is_device => given(path, Lookup::Present(FileKind::Something)),
            Some(mount) if supplied.is_none_or(|length| length <= mount.spec.mount_path.len()) => {
                self.in_mount(mount, path)
            }
            _ if supplied.is_some() || is_runtime(&path) || self.is_vouched_for(written) => {
                given(path, Lookup::Unknown)
            }
            _ => Located { file: self.in_image_at(&path), path, provider: Provider::Image },
        }
    }

    /// Whether the author says that the image has this path.
    fn is_vouched_for(&self, path: &str) -> bool {
        self.scope
            .workload
            .annotation_items(IMAGE_PATHS_ANNOTATION)
            .any(|listed| paths::is_within(path, &paths::clean(listed)))
    }

    fn holds_a_mount(&self, path: &str) -> bool {
        self.container.mounts.iter().any(|mount| paths::is_below(&mount.path, path))
    }

    fn token(&self, file: &str) -> (Option<String>, Lookup<FileKind>) {
        let pod = self.scope.pod;
        let turned_off_by = match pod.automount_service_account_token {
            Some(automount) => (!automount).then(|| "The Pod".to_owned()),
            None => (self.scope.cluster.get::<ServiceAccount>(pod.account()).present())
                .filter(|account| account.automount_service_account_token == Some(false))
                .map(|_| format!("ServiceAccount {:?}", pod.account())),
        };
        let file = match file {
            _ if turned_off_by.is_some() => Lookup::Absent,
            "" => Lookup::Present(FileKind::Directory),
            "token" | "ca.crt" | "namespace" => Lookup::Present(FileKind::File { executable: false }),
            // OpenShift adds it.
            "service-ca.crt" => Lookup::Unknown,
            _ if file.starts_with("..") => Lookup::Unknown,
            _ => Lookup::Absent,
        };
        (turned_off_by, file)
    }

    fn in_mount(&self, mount: &'v Mount<'v>, path: String) -> Located<'v> {
        let rest = below(&path, &mount.path).unwrap_or_default();
        let inner = mount.within_volume(rest);
        let listing = mount.listing.as_deref().filter(|_| mount.spec.sub_path_expr.is_empty());

        let file = match &listing {
            _ if self.holds_a_mount(&path) => Lookup::Present(FileKind::Directory),
            Some(listing) => match listing.mode(&inner) {
                Some(mode) => Lookup::Present(FileKind::File { executable: mode & 0o111 != 0 }),
                None if listing.has_directory(&inner) => Lookup::Present(FileKind::Directory),
                None if listing.open_ended => Lookup::Unknown,
                None => Lookup::Absent,
            },
            None if rest.is_empty() => Lookup::Present(FileKind::Something),
            None => Lookup::Unknown,
        };
        Located { path, provider: Provider::Mount { mount, inner, listing }, file }
    }

    /// The places where the runtime would find a program, in order. `None` if its PATH is unknown.
    pub fn program_candidates(&self, program: &str) -> Option<Vec<String>> {
        let launch = &self.container.launch;
        let absolute = |path: &str| match path.starts_with('/') {
            true => Some(paths::clean(path)),
            false => Some(paths::clean(&format!("{}/{path}", launch.working_dir.as_ref()?))),
        };
        if program.contains('/') {
            return Some(vec![absolute(program)?]);
        }
        self.container
            .search_path()?
            .split(':')
            .take(64)
            .map(|directory| absolute(&format!("{}/{program}", if directory.is_empty() { "." } else { directory })))
            .collect()
    }

    /// The first place with something that could be run as `program`.
    pub fn find_program(&self, program: &str) -> Lookup<Located<'v>> {
        let Some(candidates) = self.program_candidates(program) else { return Lookup::Unknown };
        let mut unusable = None;
        for located in candidates.iter().map(|candidate| self.locate(candidate)) {
            match located.file {
                Lookup::Absent => {}
                Lookup::Present(FileKind::Directory | FileKind::File { executable: false }) => {
                    unusable = unusable.or(Some(located))
                }
                _ => return Lookup::Present(located),
            }
        }
        unusable.map_or(Lookup::Absent, Lookup::Present)
    }
}

fn is_runtime(path: &str) -> bool {
    RUNTIME_DIRECTORIES.iter().any(|directory| is_within(path, directory)) || RUNTIME_FILES.contains(&path)
}
