//! A container's files, as a rule sees them: beside the other containers of its Pod.

use super::container::ContainerContext;
use super::files::mount::Mount;
use super::files::view::FileSystem;
use super::scope::Scope;
use crate::k8s::volume::Source;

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
        let Scope { workload, cluster, injected, .. } = scope;
        let system = FileSystem {
            workload,
            spec: container.spec,
            cluster,
            injected,
            image: container.image.as_ref(),
            mounts: &container.mounts,
        };
        Self { scope, container, system }
    }

    /// Whether another container can write to the volume.
    pub fn is_shared_for_writing(&self, mount: &Mount) -> bool {
        let others = self.scope.containers.iter().filter(|other| !other.is(self.container));
        others
            .flat_map(|other| &other.mounts)
            .any(|theirs| theirs.spec.name == mount.spec.name && !theirs.spec.read_only)
    }

    /// An emptyDir that only this container could fill.
    pub fn starts_empty(&self, mount: &Mount) -> bool {
        *mount.source() == Source::EmptyDir && !self.is_shared_for_writing(mount)
    }
}
