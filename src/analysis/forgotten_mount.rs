//! The signs in a spec that a path under no mount was meant to have one.

use std::collections::BTreeSet;

use super::program::vocabulary::{Class, Name, shape_of};
use crate::analysis::program::table::{Role, Shape};
use serde_json::{Value, json};

use super::files::listing::Listing;
use super::files::mount::Mount;
use super::pod_files::FileView;
use super::program::path_use::PathUse;
use crate::evidence::lookup::Lookup;
use crate::k8s::volume::{Volume, VolumeSource};
use crate::paths::{self, base_name, is_shared_directory, is_within};
use crate::text::distance;

pub enum Sign<'v> {
    /// Volumes that no container mounts, and that are named after the path or its flag.
    UnusedVolumes(Vec<&'v Volume>, &'v PathUse),
    /// Another container's name, and its mount that holds the path.
    MountedElsewhere(&'v str, &'v Mount<'v>),
    /// A mount that no argument points into, at nearly that path.
    NearMiss(&'v Mount<'v>),
    /// It is a credential, which images seldom hold, and another input is mounted.
    CredentialAmongMounts,
    /// Two or more other inputs each have a mount in a directory beside it.
    BreaksPattern,
    /// Some other input is mounted. That counts only once the image is known to lack the file.
    OtherInputMounted,
}

pub fn sign<'v>(files: FileView<'v>, used: &'v PathUse) -> Option<Sign<'v>> {
    unused_volumes(files, used)
        .or_else(|| mounted_elsewhere(files, used))
        .or_else(|| near_miss(files, used))
        .or_else(|| among_other_inputs(files, used))
}

impl Sign<'_> {
    /// Whether it is about this path, and not only about the container's habits.
    pub fn points_at_the_path(&self) -> bool {
        matches!(
            self,
            Self::UnusedVolumes(..) | Self::MountedElsewhere(..) | Self::NearMiss(_)
        )
    }

    /// The entry for `volumeMounts`, if exactly one volume plainly belongs at the path.
    pub fn missing_mount(&self, files: FileView) -> Option<Value> {
        let Self::UnusedVolumes(volumes, used) = self else {
            return None;
        };
        let [volume] = volumes.as_slice() else {
            return None;
        };
        let listing = volume.listing(files.scope.cluster)?;
        let (name, parent) = (base_name(&used.path), paths::parent(&used.path));
        let is_file = listing.mode(name).is_some() || used.shape == Shape::File;
        if is_file && listing.lacks(name) {
            return None;
        }
        let hides_something = |directory: &str| {
            is_shared_directory(directory)
                || match files.in_image(directory) {
                    Lookup::Unknown => is_file && may_be_shipped(files, used),
                    found => found.is_present(),
                }
                || files
                    .container
                    .launch
                    .argv
                    .first()
                    .is_some_and(|program| is_within(program, directory))
                || files
                    .container
                    .mounts
                    .iter()
                    .any(|mount| is_within(&mount.path, directory))
        };
        Some(match is_file {
            false if hides_something(&used.path) => return None,
            false => json!({"name": volume.name, "mountPath": used.path}),
            true if hides_something(parent) => {
                json!({"name": volume.name, "mountPath": used.path, "subPath": name})
            }
            true => json!({"name": volume.name, "mountPath": parent}),
        })
    }
}

/// The words of a name that tell one volume from another.
fn telling_words(name: &str) -> Vec<String> {
    let is_filler = |word: &str| shape_of(word).is_some() || Class::Filler.has(word);
    let stem = |word: String| match word.as_str() {
        "conf" | "cfg" | "configuration" | "settings" => "config".to_owned(),
        "certificate" | "certificates" | "crt" => "cert".to_owned(),
        _ => word
            .strip_suffix('s')
            .filter(|stem| stem.len() > 2)
            .unwrap_or(&word)
            .to_owned(),
    };
    Name::of(name)
        .words
        .into_iter()
        .filter(|word| !is_filler(word))
        .map(stem)
        .collect()
}

/// A file among the program's own is more likely built in than meant to come from a volume that lacks it.
fn is_beside_the_point(files: FileView, used: &PathUse, volume: &Volume) -> bool {
    let lacks_it = |listing: Listing| {
        !listing.open_ended
            && !listing
                .names()
                .any(|name| base_name(name) == base_name(&used.path))
    };
    used.shape == Shape::File
        && may_be_shipped(files, used)
        && volume.listing(files.scope.cluster).is_some_and(lacks_it)
}

fn may_be_shipped(files: FileView, used: &PathUse) -> bool {
    (paths::is_where_programs_live(&used.path) || is_named_after_image(files, used))
        && !Name::of(&used.name).is_credential()
}

pub fn unused_volumes<'v>(files: FileView<'v>, used: &'v PathUse) -> Option<Sign<'v>> {
    let pod = files.scope.pod;
    let mut unused = pod
        .volumes
        .iter()
        .filter(|volume| volume.source != VolumeSource::EmptyDir && !pod.is_mounted(&volume.name))
        .filter(|volume| !is_beside_the_point(files, used, volume))
        .peekable();
    unused.peek()?;
    let wanted = [telling_words(&used.path), telling_words(&used.name)].concat();
    let ignored = [
        telling_words(files.scope.workload.name()),
        vec!["secret".to_owned()],
    ]
    .concat();
    // How many words of the volume's name match, if all do. Names often add the workload's own.
    let fit = |name: &str| {
        let words = telling_words(name);
        let matched = words.iter().filter(|word| wanted.contains(word)).count();
        if words
            .iter()
            .all(|word| wanted.contains(word) || ignored.contains(word))
        {
            matched
        } else {
            0
        }
    };
    let score = |volume: &Volume| {
        let names = volume
            .parts()
            .iter()
            .filter_map(|part| Some(part.object.as_ref()?.1.as_str()))
            .chain([volume.name.as_str()]);
        let has_item = volume.listing(files.scope.cluster).is_some_and(|listing| {
            listing
                .names()
                .any(|name| used.path.ends_with(&format!("/{name}")))
        });
        names.map(fit).max().unwrap_or(0) + usize::from(has_item)
    };
    let scored: Vec<_> = unused.map(|volume| (score(volume), volume)).collect();
    let best = scored
        .iter()
        .map(|(score, _)| *score)
        .max()
        .filter(|best| *best > 0)?;
    Some(Sign::UnusedVolumes(
        scored
            .into_iter()
            .filter(|(score, _)| *score == best)
            .map(|(_, volume)| volume)
            .collect(),
        used,
    ))
}

fn mounted_elsewhere<'v>(files: FileView<'v>, used: &PathUse) -> Option<Sign<'v>> {
    let path = files.resolve(&used.path);
    let mounts_too = |name: &str| {
        files
            .container
            .mounts
            .iter()
            .any(|own| own.spec.name == name)
    };
    // An init container often reads an image's own files in order to fill a volume that others mount over them.
    let is_telling = |mount: &Mount| {
        mount.is_projected()
            || (matches!(used.role, Role::Input | Role::Wanted)
                && !mounts_too(&mount.spec.name)
                && !is_shared_directory(&mount.path))
    };
    files
        .scope
        .containers
        .iter()
        .filter(|other| !other.is(files.container))
        .find_map(|other| {
            let mount = other.mounts.iter().find(|mount| {
                mount.path != "/" && is_within(&path, &mount.path) && is_telling(mount)
            })?;
            Some(Sign::MountedElsewhere(&other.spec.name, mount))
        })
}

fn near_miss<'v>(files: FileView<'v>, used: &PathUse) -> Option<Sign<'v>> {
    let path = files.resolve(&used.path);
    let is_used = |mount: &Mount| {
        let mut texts = files
            .container
            .launch
            .argv
            .iter()
            .chain(files.spec.env.iter().map(|variable| &variable.value));
        texts.any(|text| {
            text.split([' ', '=', ','])
                .any(|word| is_within(word, &mount.spec.mount_path))
        }) || files
            .container
            .usage
            .paths
            .iter()
            .any(|other| is_within(&files.resolve(&other.path), &mount.path))
    };
    let is_near = |mount: &Mount| {
        let mut directories = std::iter::successors(Some(path.as_str()), |directory| {
            Some(paths::parent(directory))
        })
        .take_while(|directory| *directory != "/")
        .take(6);
        directories.any(|directory| {
            let (ours, theirs) = (base_name(directory), base_name(&mount.path));
            let is_typo = distance(directory, &mount.path)
                <= if ours.len().min(theirs.len()) > 4 {
                    2
                } else {
                    1
                };
            let is_renamed = paths::parent(directory) == paths::parent(&mount.path)
                && telling_words(ours) == telling_words(theirs);
            // `/etc/app/conf.d` beside `/etc/app/conf` adds to the image's files by design.
            !is_shared_directory(directory)
                && !is_within(&mount.path, directory)
                && !theirs.ends_with(".d")
                && (is_typo || is_renamed || ours == theirs)
        })
    };
    let may_be_meant = matches!(
        used.role,
        Role::Input | Role::Wanted | Role::Source | Role::Other
    );
    files
        .container
        .mounts
        .iter()
        .find(|mount| may_be_meant && mount.is_projected() && is_near(mount) && !is_used(mount))
        .filter(|mount| {
            !mount
                .volume
                .is_some_and(|volume| is_beside_the_point(files, used, volume))
        })
        .map(Sign::NearMiss)
}

fn among_other_inputs<'v>(files: FileView<'v>, used: &PathUse) -> Option<Sign<'v>> {
    let is_other_input = |other: &&PathUse| {
        // A flag that is given twice lays a mounted file over one of the image's.
        let is_repeated = other.name == used.name
            && other.word.origin != used.word.origin
            && !used.name.is_empty();
        matches!(other.role, Role::Input | Role::Wanted)
            && (used.is_variable() || !other.is_variable())
            && !is_repeated
    };
    let others = files.container.usage.paths.iter().filter(is_other_input);
    let mounts: BTreeSet<&str> = others
        .filter_map(|other| Some(files.mount_at(&files.resolve(&other.path))?.path.as_str()))
        .collect();
    let is_programs_state = is_within(&used.path, "/var/lib") && is_named_after_image(files, used);
    if mounts.is_empty() || may_be_shipped(files, used) || is_programs_state {
        return None;
    }
    let is_sibling = |mount: &&&str| {
        [&*used.path, paths::parent(&used.path)]
            .iter()
            .any(|own| paths::parent(own) == paths::parent(mount))
    };
    Some(if Name::of(&used.name).is_credential() {
        Sign::CredentialAmongMounts
    } else if mounts.iter().filter(is_sibling).count() > 1 {
        Sign::BreaksPattern
    } else {
        Sign::OtherInputMounted
    })
}

/// Such as `/etc/loki/…` for the image or the program `loki`: where a published image keeps its stock configuration.
fn is_named_after_image(files: FileView, used: &PathUse) -> bool {
    let repository = files
        .container
        .pull
        .as_ref()
        .map_or("", |pull| &pull.image.repository);
    let directories = Name::of(paths::parent(&used.path)).words;
    [repository, &used.program].into_iter().any(|name| {
        Name::of(base_name(name))
            .words
            .first()
            .is_some_and(|word| !Class::AnyProgram.has(word) && directories.contains(word))
    })
}
