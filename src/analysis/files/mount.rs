//! A container's volume mounts, and where the image's links make them land.

use std::rc::Rc;

use foldhash::HashMap;

use super::listing::Listing;
use crate::evidence::layer::{EntryKind, Layers};
use crate::k8s::kind::Kind;
use crate::k8s::pod::{Container, VolumeMount};
use crate::k8s::volume::{Volume, VolumeSource};
use crate::k8s::workload::Workload;
use crate::paths::{self, below};

const MAX_LINKS: usize = 40;

#[derive(Debug)]
pub struct Mount<'a> {
    pub spec: &'a VolumeMount,
    pub index: usize,
    /// Where it lands, with the image's links followed.
    pub path: String,
    /// `None` for a StatefulSet's claim template, or a volume that is added later.
    pub volume: Option<&'a Volume>,
    /// The files of a projected volume.
    pub listing: Option<Rc<Listing>>,
}

/// The mounted, projected volumes, by name.
pub type Listings<'a> = HashMap<&'a str, Rc<Listing>>;

impl<'a> Mount<'a> {
    pub fn all(
        workload: &'a Workload,
        container: &'a Container,
        layers: Option<&Layers>,
        listings: &Listings,
    ) -> Vec<Self> {
        let is_in_another_mount = |path: &str| {
            container
                .volume_mounts
                .iter()
                .any(|outer| paths::is_below(path, &outer.mount_path))
        };
        let mounts = container
            .volume_mounts
            .iter()
            .enumerate()
            .map(|(index, spec)| Self {
                spec,
                index,
                listing: listings
                    .get(spec.name.as_str())
                    .filter(|_| !workload.has_claim_template(&spec.name))
                    .cloned(),
                path: follow_links(
                    layers,
                    &paths::clean(&spec.mount_path),
                    &is_in_another_mount,
                ),
                volume: workload
                    .pod_spec()
                    .volumes
                    .iter()
                    .find(|volume| volume.name == spec.name)
                    .filter(|_| !workload.has_claim_template(&spec.name)),
            });
        mounts.collect()
    }

    /// The paths at which the known files of a projected volume land.
    pub fn files(&self) -> Vec<String> {
        match &self.listing {
            Some(listing) if self.spec.sub_path.is_empty() => listing
                .names()
                .map(|name| paths::join(&self.path, name))
                .collect(),
            Some(_) => vec![self.path.clone()],
            None => Vec::new(),
        }
    }

    pub fn is_projected(&self) -> bool {
        self.volume.is_some_and(Volume::is_projected)
    }

    pub fn holds_a_secret(&self) -> bool {
        self.volume
            .iter()
            .flat_map(|volume| volume.parts())
            .any(|part| matches!(part.object, Some((Kind::Secret, _))))
    }

    pub fn source(&self) -> &VolumeSource {
        self.volume
            .map_or(&VolumeSource::Other, |volume| &volume.source)
    }

    pub fn is_read_only(&self) -> bool {
        self.spec.read_only || self.volume.is_some_and(|volume| volume.is_read_only)
    }

    /// The path within the volume of what lies at the clean path `rest` below the mount.
    pub fn within_volume(&self, rest: &str) -> String {
        let path = match self.spec.sub_path.as_str() {
            "" if !rest.starts_with('.') => return rest.into(),
            sub_path => paths::clean(&format!("{sub_path}/{rest}")),
        };
        // The kubelet keeps the real files in `..data`, and links to them from the top.
        below(&path, "/..data").unwrap_or(&path[1..]).into()
    }
}

/// Follows the image's links in a path, except below `is_covered` places, where the image is hidden.
pub fn follow_links(
    layers: Option<&Layers>,
    path: &str,
    is_covered: &dyn Fn(&str) -> bool,
) -> String {
    let Some(layers) = layers else {
        // Most images link /var/run to /run, so without the image the two cannot be told apart.
        return below(path, "/var/run")
            .map_or_else(|| path.into(), |rest| paths::clean(&format!("/run/{rest}")));
    };
    let (mut resolved, mut links) = (String::with_capacity(path.len()), 0);
    let mut redirected: String;
    let mut pending = path;
    while let Some((part, rest)) = paths::first_part(pending) {
        pending = rest;
        let directory_length = resolved.len();
        if part == ".." {
            resolved.truncate(resolved.rfind('/').unwrap_or(0));
            continue;
        }
        resolved.push('/');
        resolved.push_str(part);
        let entry = layers.entry(&resolved).filter(|_| links < MAX_LINKS);
        let target = entry.and_then(|entry| match entry.kind {
            EntryKind::Symlink => Some(entry.target),
            EntryKind::ImpliedDirectory => layers.shadowed_link(&resolved).filter(|_| {
                paths::first_part(rest)
                    .is_some_and(|(next, _)| layers.entry(&format!("{resolved}/{next}")).is_none())
            }),
            _ => None,
        });
        if let Some(target) = target.filter(|_| !is_covered(&resolved)) {
            links += 1;
            resolved.truncate(if target.starts_with('/') {
                0
            } else {
                directory_length
            });
            redirected = format!("{target}/{rest}");
            pending = &redirected;
        }
    }
    if resolved.is_empty() {
        "/".into()
    } else {
        resolved
    }
}
