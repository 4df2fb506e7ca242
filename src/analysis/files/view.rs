//! The files that a container sees: the image, what the runtime adds, and its volumes, stacked.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use super::listing::Listing;
use super::mount::{Mount, follow_links};
use crate::analysis::annotations::IMAGE_PATHS_ANNOTATION;
use crate::analysis::pod::injected::Injected;
use crate::evidence::cluster::Cluster;
use crate::evidence::image::Image;
use crate::evidence::layer::{Entry, EntryKind, Layers};
use crate::evidence::lookup::Lookup;
use crate::k8s::kind::Kind;
use crate::k8s::objects::ServiceAccount;
use crate::k8s::pod::Container;
use crate::k8s::volume::VolumeSource;
use crate::k8s::workload::Workload;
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
pub struct FileSystem<'v> {
    pub workload: &'v Workload,
    pub spec: &'v Container,
    pub cluster: &'v Cluster<'v>,
    pub injected: &'v Injected<'v>,
    pub image: Option<&'v Image>,
    pub mounts: &'v [Mount<'v>],
}

/// Where programs and relative paths are looked for. `None` where that is unknown.
#[derive(Clone, Debug, Default)]
pub struct Search {
    pub path: Option<Rc<str>>,
    pub directory: Option<Rc<str>>,
}

impl Search {
    pub fn absolute(&self, path: &str) -> Option<String> {
        Some(paths::join(
            if path.starts_with('/') {
                "/"
            } else {
                self.directory.as_ref()?
            },
            path,
        ))
    }

    /// The places where a program is looked for, in order.
    pub fn candidates(&self, program: &str) -> Option<Vec<String>> {
        if program.contains('/') {
            return Some(vec![self.absolute(program)?]);
        }
        let directories = self.path.as_ref()?.split(':').take(64);
        directories
            .map(|directory| {
                self.absolute(
                    &[
                        if directory.is_empty() { "." } else { directory },
                        "/",
                        program,
                    ]
                    .concat(),
                )
            })
            .collect()
    }
}

pub struct FileText {
    pub text: Arc<str>,
    pub source: TextSource,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TextSource {
    Image,
    ConfigMap,
    /// No part of it may be shown.
    Secret,
}

impl<'v> FileSystem<'v> {
    pub fn layers(&self) -> Option<&'v Layers> {
        self.image?.layers.as_ref()
    }

    /// What the highest layers have at a path, while the others are still being read.
    pub fn in_top_layers(&self, path: &str) -> Option<Entry<'v>> {
        let top = self.image?.top_layers.as_ref()?;
        top.entry(&follow_links(Some(top), path, &is_runtime))
            .filter(|entry| entry.kind != EntryKind::Symlink)
    }

    /// The innermost mount that holds a resolved path.
    pub fn mount_at(&self, path: &str) -> Option<&'v Mount<'v>> {
        self.mounts
            .iter()
            .filter(|mount| mount.path != "/" && is_within(path, &mount.path))
            .max_by_key(|mount| mount.path.len())
    }

    pub fn resolve(&self, path: &str) -> String {
        // A mount's own path has no links left in it, and below it the image has no say.
        if self.mount_at(path).is_some() {
            return paths::clean(path);
        }
        follow_links(self.layers(), path, &|path| {
            self.mount_at(path).is_some() || is_runtime(path)
        })
    }

    /// What the image alone has at a path, whatever is mounted over it.
    pub fn in_image(&self, path: &str) -> Lookup<FileKind> {
        self.in_image_at(&follow_links(self.layers(), path, &is_runtime))
    }

    /// As [`Self::in_image`], for a path that is resolved already.
    pub fn in_image_at(&self, path: &str) -> Lookup<FileKind> {
        let Some(layers) = self.layers() else {
            return Lookup::Unknown;
        };
        Lookup::Present(match layers.entry(path) {
            _ if path == "/" => FileKind::Directory,
            None => return Lookup::Absent,
            Some(entry)
                if matches!(
                    entry.kind,
                    EntryKind::Directory | EntryKind::ImpliedDirectory
                ) =>
            {
                FileKind::Directory
            }
            Some(entry) if entry.is_file() => FileKind::File {
                executable: entry.is_executable(),
            },
            Some(_) => FileKind::Something,
        })
    }

    /// The image's own entry for a file that nothing covers.
    pub fn entry(&self, located: &Located) -> Option<Entry<'v>> {
        self.layers()
            .filter(|_| matches!(located.provider, Provider::Image))?
            .entry(&located.path)
    }

    /// The whole text of a file, if we have it.
    pub fn text(&self, located: &Located) -> Option<FileText> {
        let Provider::Mount {
            mount,
            inner,
            listing: Some(listing),
        } = &located.provider
        else {
            let entry = self
                .entry(located)
                .filter(|entry| entry.kind == EntryKind::Text)?;
            return Some(FileText {
                text: entry.target.into(),
                source: TextSource::Image,
            });
        };
        // A later source that we cannot see may replace the file.
        let file = listing.files.get(inner).filter(|_| !listing.open_ended)?;
        let (kind, name) = mount.volume?.parts().get(file.part)?.object.as_ref()?;
        let source = if *kind == Kind::Secret {
            TextSource::Secret
        } else {
            TextSource::ConfigMap
        };
        Some(FileText {
            text: self.cluster.text(kind, name, &file.key)?,
            source,
        })
    }

    /// The paths in a directory, sorted, if all of them are known.
    pub fn list(&self, directory: &str) -> Option<Vec<String>> {
        let located = self.locate(directory);
        let is_child = |path: &str| paths::parent(path) == located.path;
        let mut found: BTreeSet<String> = match &located.provider {
            Provider::Mount {
                inner,
                listing: Some(listing),
                ..
            } if !listing.open_ended => {
                let names = listing.names().filter_map(|name| {
                    if inner.is_empty() {
                        Some(name)
                    } else {
                        below(name, inner)
                    }
                });
                names
                    .filter_map(|name| Some(paths::join(&located.path, name.split('/').next()?)))
                    .collect()
            }
            Provider::Image => self
                .layers()?
                .paths_where(is_child)
                .map(str::to_owned)
                .collect(),
            _ => return None,
        };
        found.extend(
            self.mounts
                .iter()
                .map(|mount| &mount.path)
                .filter(|path| is_child(path))
                .cloned(),
        );
        Some(found.into_iter().collect())
    }

    /// An emptyDir that no other mount of the Pod could fill.
    pub fn is_private_empty_dir(&self, mount: &Mount) -> bool {
        *mount.source() == VolumeSource::EmptyDir && self.is_only_mount_of_its_volume(mount)
    }

    pub fn is_only_mount_of_its_volume(&self, mount: &Mount) -> bool {
        let all = self
            .workload
            .pod_spec()
            .all_containers()
            .flat_map(|container| &container.volume_mounts);
        all.filter(|other| other.name == mount.spec.name).count() == 1
    }

    /// Whether nothing at all can make or change a file there.
    pub fn is_immutable(&self, located: &Located) -> bool {
        match &located.provider {
            Provider::Mount { mount, .. } => mount.is_projected(),
            Provider::Image => self.is_on_read_only_root(&located.path),
            Provider::Token { .. } | Provider::Given => false,
        }
    }

    pub fn is_on_read_only_root(&self, path: &str) -> bool {
        self.spec.security_context.read_only_root_filesystem && !self.is_in_image_volume(path)
    }

    pub fn is_in_image_volume(&self, path: &str) -> bool {
        self.image.is_some_and(|image| {
            image
                .config
                .volumes
                .keys()
                .any(|directory| is_within(path, &self.resolve(&paths::clean(directory))))
        })
    }

    pub fn locate(&self, written: &str) -> Located<'v> {
        let path = self.resolve(written);
        let given = |path, file| Located {
            path,
            provider: Provider::Given,
            file,
        };
        let mount = self.mount_at(&path);
        if mount.is_none() && self.holds_a_mount(&path) {
            return Located {
                path,
                provider: Provider::Image,
                file: Lookup::Present(FileKind::Directory),
            };
        }
        if paths::parts(&path).any(|part| part == "secrets") {
            let token_directory = self.resolve(TOKEN_DIRECTORY);
            if let Some(file) = below(&path, &token_directory)
                .filter(|_| mount.is_none_or(|mount| !is_within(&mount.path, &token_directory)))
            {
                let (turned_off_by, file) = self.token(file);
                if turned_off_by.is_none() || mount.is_none() {
                    return Located {
                        path,
                        provider: Provider::Token { turned_off_by },
                        file,
                    };
                }
            }
        }
        let is_device = self
            .spec
            .volume_devices
            .iter()
            .any(|device| paths::clean(&device.device_path) == written);
        let supplier = |path| self.injected.directory_of(path);
        let supplied = if path == written {
            supplier(written)
        } else {
            supplier(written).max(supplier(&path))
        };
        match mount {
            _ if is_device || self.spec.termination_message_path == written => {
                given(path, Lookup::Present(FileKind::Something))
            }
            Some(mount) if supplied.is_none_or(|length| length <= mount.spec.mount_path.len()) => {
                self.in_mount(mount, path)
            }
            _ if supplied.is_some() || is_runtime(&path) || self.is_vouched_for(written) => {
                given(path, Lookup::Unknown)
            }
            _ => Located {
                file: self.in_image_at(&path),
                path,
                provider: Provider::Image,
            },
        }
    }

    /// Whether the author says that the image has this path.
    fn is_vouched_for(&self, path: &str) -> bool {
        self.workload
            .annotation_items(IMAGE_PATHS_ANNOTATION)
            .any(|listed| paths::is_within(path, &paths::clean(listed)))
    }

    fn holds_a_mount(&self, path: &str) -> bool {
        let message_file = Some(&self.spec.termination_message_path)
            .filter(|file| !file.is_empty() && !is_runtime(file));
        self.mounts
            .iter()
            .map(|mount| &mount.path)
            .chain(message_file)
            .any(|inner| paths::is_below(inner, path))
    }

    fn token(&self, file: &str) -> (Option<String>, Lookup<FileKind>) {
        let pod = self.workload.pod_spec();
        let turned_off_by = match pod.automount_service_account_token {
            Some(automount) => (!automount).then(|| "The Pod".to_owned()),
            None => (self.cluster.get::<ServiceAccount>(pod.account()).present())
                .filter(|account| account.automount_service_account_token == Some(false))
                .map(|_| format!("ServiceAccount {:?}", pod.account())),
        };
        let file = match file {
            _ if turned_off_by.is_some() => Lookup::Absent,
            "" => Lookup::Present(FileKind::Directory),
            "token" | "ca.crt" | "namespace" => {
                Lookup::Present(FileKind::File { executable: false })
            }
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
        let listing = mount
            .listing
            .as_deref()
            .filter(|_| mount.spec.sub_path_expr.is_empty());

        let file = match &listing {
            _ if self.holds_a_mount(&path) => Lookup::Present(FileKind::Directory),
            Some(listing) => match listing.mode(&inner) {
                Some(mode) => Lookup::Present(FileKind::File {
                    executable: mode & 0o111 != 0,
                }),
                None if listing.has_directory(&inner) => Lookup::Present(FileKind::Directory),
                None if listing.open_ended => Lookup::Unknown,
                None => Lookup::Absent,
            },
            None if rest.is_empty() => Lookup::Present(FileKind::Something),
            None => Lookup::Unknown,
        };
        Located {
            path,
            provider: Provider::Mount {
                mount,
                inner,
                listing,
            },
            file,
        }
    }

    /// The first place with something that could be run as `program`.
    pub fn find_program(&self, program: &str, search: &Search) -> Lookup<Located<'v>> {
        let Some(candidates) = search.candidates(program) else {
            return Lookup::Unknown;
        };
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
    RUNTIME_DIRECTORIES
        .iter()
        .any(|directory| is_within(path, directory))
        || RUNTIME_FILES.contains(&path)
}
