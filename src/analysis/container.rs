//! One container, as the rules see it.

use super::env_from::{EnvFrom, either};
use super::files::mount::Mount;
use super::launch::Launch;
use super::path_use::{self, PathUse};
use super::pull::Pull;
use super::variables::references;
use crate::evidence::image::{Image, ImageConfig};
use crate::evidence::layer::Layers;
use crate::k8s::kind::Kind;
use crate::k8s::location::Location;
use crate::k8s::pod::{Container, KeyRef};

/// What containerd searches when neither the image nor the container sets PATH.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ContainerKind {
    Init,
    Sidecar,
    Main,
}

/// A container, with what we have worked out about it.
pub struct ContainerContext<'a> {
    pub spec: &'a Container,
    pub kind: ContainerKind,
    pub(super) index: usize,
    pub(super) pod_field: &'a str,
    /// `None` if its image name is malformed, or is replaced later.
    pub pull: Option<Pull>,
    pub image: Option<Image>,
    pub launch: Launch<'a>,
    pub paths: Vec<PathUse>,
    pub mounts: Vec<Mount<'a>>,
    pub env_from: EnvFrom<'a>,
}

impl<'a> ContainerContext<'a> {
    pub fn location(&self, field: impl std::fmt::Display) -> Location {
        let list = if self.kind == ContainerKind::Main { "containers" } else { "initContainers" };
        let full = format!("{}.{list}[{}].{field}", self.pod_field, self.index);
        Location { container: Some(self.spec.name.to_string()), field: full, short_field: field.to_string() }
    }

    /// What was too large to work out, if anything was.
    pub fn past_limit(&self) -> Option<&'static str> {
        self.launch.past_limit().or((self.paths.len() >= path_use::MAX_USES).then_some("256 paths or more"))
    }

    pub fn config(&self) -> Option<&ImageConfig> {
        self.image.as_ref().map(|image| &*image.config)
    }

    pub fn layers(&self) -> Option<&Layers> {
        self.image.as_ref()?.layers.as_ref()
    }

    pub fn is(&self, other: &ContainerContext) -> bool {
        std::ptr::eq(self.spec, other.spec)
    }

    /// Each `envFrom` entry: its index, prefix, kind and reference.
    pub fn env_sources(&self) -> impl Iterator<Item = (usize, &'a str, Kind, &'a KeyRef)> {
        self.spec.env_from.iter().enumerate().filter_map(|(index, from)| {
            let (kind, reference) = either(&from.config_map_ref, &from.secret_ref)?;
            Some((index, from.prefix.as_str(), kind, reference))
        })
    }

    /// Each `env` entry that reads a key: its index, kind and reference.
    pub fn env_keys(&self) -> impl Iterator<Item = (usize, Kind, &'a KeyRef)> {
        self.spec.env.iter().enumerate().filter_map(|(index, variable)| {
            let source = variable.value_from.as_ref()?;
            let (kind, reference) = either(&source.config_map_key_ref, &source.secret_key_ref)?;
            Some((index, kind, reference))
        })
    }

    /// The PATH in which the runtime looks for programs, if we know it.
    pub fn search_path(&self) -> Option<&str> {
        let environment = &self.launch.environment;
        if environment.defines("PATH") {
            let is_settled = |name: &str| !environment.defines(name) || name == "PATH";
            let is_known =
                |path: &&str| references(path).all(|name| is_settled(name) && self.env_from.sets(name).is_absent());
            return environment.value("PATH").filter(is_known);
        }
        let config = self.config().filter(|_| self.env_from.sets("PATH").is_absent())?;
        Some(config.variable("PATH").unwrap_or(DEFAULT_PATH))
    }
}
