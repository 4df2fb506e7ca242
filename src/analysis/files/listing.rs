//! The files that the kubelet puts in a volume.

use std::collections::BTreeMap;

use crate::budget;
use crate::evidence::cluster::Cluster;
use crate::evidence::lookup::Lookup;
use crate::k8s::kind::Kind;
use crate::k8s::volume::{Item, Volume, VolumeSource};
use crate::paths;

/// The files of a projected volume.
#[derive(Debug, Default)]
pub struct Listing {
    /// By their paths below the volume.
    pub files: BTreeMap<String, ListedFile>,
    pub default_mode: i64,
    /// Some source is unknown, so there may be more files.
    pub open_ended: bool,
    /// The objects whose keys it rests on.
    pub objects: Vec<Described>,
    /// A source is optional, empty or filled by a controller, so the files may yet change.
    pub unsettled: bool,
}

#[derive(Debug)]
pub struct ListedFile {
    pub mode: i64,
    pub user: Option<i64>,
    /// The index of its part of the volume, and its key there.
    pub part: usize,
    pub key: String,
}

#[derive(Debug)]
pub struct Described {
    kind: Kind,
    name: String,
    is_absent: bool,
}

impl Listing {
    /// `ConfigMap "a", Secret "b"`
    pub fn sources(&self) -> String {
        let describe = |Described {
                            kind,
                            name,
                            is_absent,
                        }: &Described| {
            format!(
                "{}{kind} {name:?}",
                if *is_absent {
                    "the absent, optional "
                } else {
                    ""
                }
            )
        };
        crate::text::list(self.objects.iter().map(describe))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        budget::spend(self.files.len());
        self.files.keys().map(String::as_str)
    }

    pub fn mode(&self, path: &str) -> Option<i64> {
        self.files.get(path).map(|file| file.mode)
    }

    pub fn has_directory(&self, path: &str) -> bool {
        let prefix = format!("{path}/");
        path.is_empty()
            || self
                .files
                .range(prefix.clone()..)
                .next()
                .is_some_and(|(name, _)| name.starts_with(&prefix))
    }

    pub fn lacks(&self, path: &str) -> bool {
        !self.open_ended && self.mode(path).is_none() && !self.has_directory(path)
    }
}

impl Volume {
    pub fn listing(&self, cluster: &Cluster) -> Option<Listing> {
        let VolumeSource::Projected {
            parts,
            default_mode,
            ..
        } = &self.source
        else {
            return None;
        };
        let default_mode = default_mode.unwrap_or(0o644);
        let mut listing = Listing {
            default_mode,
            ..Listing::default()
        };
        for (index, part) in parts.iter().enumerate() {
            let listed = |key: &str, item: Option<&Item>| ListedFile {
                mode: item.and_then(|item| item.mode).unwrap_or(default_mode),
                user: item.and_then(|item| item.user),
                part: index,
                key: key.into(),
            };
            if !part.items.is_empty() {
                // The kubelet leaves out an optional item whose key is absent.
                let optional = part.object.as_ref().filter(|_| part.optional);
                let keys = optional.and_then(|(kind, name)| cluster.keys(kind, name).present());
                let (kept, left_out): (Vec<_>, Vec<_>) = part.items.iter().partition(|item| {
                    keys.as_ref()
                        .is_none_or(|keys| keys.has(&item.key) || keys.may_grow())
                });
                listing.files.extend(kept.into_iter().map(|item| {
                    (
                        paths::clean(&item.path)[1..].into(),
                        listed(&item.key, Some(item)),
                    )
                }));
                if let Some((kind, name)) = optional.filter(|_| !left_out.is_empty()) {
                    listing.unsettled = true;
                    listing.objects.push(Described {
                        kind: kind.clone(),
                        name: name.clone(),
                        is_absent: false,
                    });
                }
                continue;
            }
            let Some((kind, name)) = &part.object else {
                listing.open_ended = true;
                continue;
            };
            match cluster.keys(kind, name) {
                Lookup::Present(keys) => {
                    budget::keep(keys.all().map(|key| 160 + 2 * key.len()).sum());
                    listing
                        .files
                        .extend(keys.all().map(|key| (key.into(), listed(key, None))));
                    listing.unsettled |= part.optional || keys.may_grow();
                    listing.objects.push(Described {
                        kind: kind.clone(),
                        name: name.clone(),
                        is_absent: false,
                    });
                }
                Lookup::Absent if part.optional => {
                    listing.unsettled = true;
                    listing.objects.push(Described {
                        kind: kind.clone(),
                        name: name.clone(),
                        is_absent: true,
                    });
                }
                Lookup::Absent | Lookup::Unknown => listing.open_ended = true,
            }
        }
        Some(listing)
    }
}
