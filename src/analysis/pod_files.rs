//! A container's files, as a rule sees them: beside the other containers of its Pod.

use super::container::{ContainerContext, ContainerKind};
use super::files::mount::Mount;
use super::files::view::FileSystem;
use super::process::{ChangeKind, Process};
use super::program::path_use::PathUse;
use super::program::table::Tool;
use super::scope::Scope;
use crate::analysis::program::table::Role;
use crate::k8s::volume::VolumeSource;
use crate::paths;

#[derive(Clone, Copy)]
pub struct FileView<'v> {
    pub scope: &'v Scope<'v>,
    pub container: &'v ContainerContext<'v>,
    system: FileSystem<'v>,
}

impl<'v> std::ops::Deref for FileView<'v> {
    type Target = FileSystem<'v>;

    fn deref(&self) -> &Self::Target {
        &self.system
    }
}

impl<'v> FileView<'v> {
    pub fn of(scope: &'v Scope<'v>, container: &'v ContainerContext<'v>) -> Self {
        let Scope {
            workload,
            cluster,
            injected,
            ..
        } = scope;
        let system = FileSystem {
            workload,
            spec: container.spec,
            cluster,
            injected,
            image: container.image.as_ref(),
            mounts: &container.mounts,
        };
        Self {
            scope,
            container,
            system,
        }
    }

    /// The other containers that can write to the volume, each with its mount.
    pub fn writers(
        &self,
        volume: &str,
    ) -> impl Iterator<Item = (&'v ContainerContext<'v>, &'v Mount<'v>)> {
        let others = self
            .scope
            .containers
            .iter()
            .filter(|other| !other.is(self.container));
        others
            .flat_map(|other| other.mounts.iter().map(move |theirs| (other, theirs)))
            .filter(move |(_, theirs)| theirs.spec.name == volume && !theirs.spec.read_only)
    }

    /// Whether another container can write to the volume.
    pub fn is_shared_for_writing(&self, mount: &Mount) -> bool {
        self.writers(&mount.spec.name).next().is_some()
    }

    /// The files of an emptyDir, from its top. `None` unless only init containers fill it, and they name each file.
    pub fn written_by_init_containers(&self, mount: &Mount) -> Option<Vec<String>> {
        if *mount.source() != VolumeSource::EmptyDir || !mount.spec.sub_path_expr.is_empty() {
            return None;
        }
        self.written_in(&mount.spec.name)
    }

    /// The same, for an emptyDir that this container need not mount.
    pub fn written_in(&self, volume: &str) -> Option<Vec<String>> {
        let mut written = Vec::new();
        for (writer, theirs) in self.writers(volume) {
            (writer.kind == ContainerKind::Init && names_all_that_it_writes(writer, theirs))
                .then_some(())?;
            for change in writer
                .run
                .changes
                .iter()
                .filter(|change| change.kind == ChangeKind::Content)
            {
                (!paths::is_within(&theirs.path, &change.path)).then_some(())?;
                written.extend(
                    paths::below(&change.path, &theirs.path)
                        .map(|inner| theirs.within_volume(inner)),
                );
            }
        }
        written.sort();
        written.dedup();
        Some(written)
    }

    /// An emptyDir that only this container could fill.
    pub fn starts_empty(&self, mount: &Mount) -> bool {
        *mount.source() == VolumeSource::EmptyDir && !self.is_shared_for_writing(mount)
    }
}

/// Standard tools do, and so does a program with a flag such as `-out FILE`, unless something else points into the volume.
fn names_all_that_it_writes(container: &ContainerContext, mount: &Mount) -> bool {
    let is_inside = |path: &str| paths::is_within(path, &mount.path);
    let is_plain = |process: &Process| {
        let is_its_output = |used: &PathUse| {
            used.program == process.name() && used.role == Role::Output && is_inside(&used.path)
        };
        let is_understood = match process.tool() {
            Some(tool) => !matches!(tool, Tool::Installer | Tool::Opaque | Tool::Find),
            None => process.is_followed || container.usage.paths.iter().any(is_its_output),
        };
        is_understood
            && !process.moment.is_lost
            && !process
                .moment
                .search
                .directory
                .as_deref()
                .is_some_and(is_inside)
    };
    container.layers().is_some()
        && mount.spec.sub_path_expr.is_empty()
        && !container
            .spec
            .env
            .iter()
            .any(|variable| variable.value.contains(&mount.path))
        && container.run.processes.iter().all(is_plain)
}
