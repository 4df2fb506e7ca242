//! One container, as the rules see it.

use std::sync::Arc;

use super::files::mount::Mount;
use super::files::view::Search;
use super::inherited::{EnvFrom, Inherited};
use super::launch::Launch;
use super::pod::injected::Injected;
use super::pod::pull::Pull;
use super::process::Run;
use super::program::path_use::MAX_USES;
use super::program::table::{Program, Programs};
use super::program::usage::Usage;
use crate::evidence::image::{Image, ImageConfig};
use crate::evidence::layer::Layers;
use crate::k8s::location::Location;
use crate::k8s::pod::{Container, Hook};
use crate::text::numbers;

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
    /// What its command does.
    pub run: Run,
    /// What the command of each probe and hook does.
    pub hook_runs: Vec<(Hook, Run)>,
    pub usage: Usage,
    pub search: Search,
    pub mounts: Vec<Mount<'a>>,
    pub env_from: EnvFrom<'a>,
}

impl<'a> ContainerContext<'a> {
    pub fn location(&self, field: impl std::fmt::Display) -> Location {
        let list = if self.kind == ContainerKind::Main {
            "containers"
        } else {
            "initContainers"
        };
        let full = format!("{}.{list}[{}].{field}", self.pod_field, self.index);
        Location {
            container: Some(self.spec.name.to_string()),
            field: full,
            short_field: field.to_string(),
        }
    }

    /// What was too large to work out, if anything was.
    pub fn past_limit(&self) -> Option<&'static str> {
        let has_costly_script =
            self.run.is_too_costly || self.hook_runs.iter().any(|(_, run)| run.is_too_costly);
        let limits = [
            (
                has_costly_script,
                "a script that takes too much time or memory to parse",
            ),
            (
                self.usage.has_costly_config,
                "a configuration file that takes too much time or memory to parse",
            ),
            (
                self.run.is_too_long,
                "a script of more than 128 KiB or 20,000 commands",
            ),
            (
                self.launch.environment.is_exhausted(),
                "variables that expand to more than 1 MiB",
            ),
            (self.usage.paths.len() >= MAX_USES, "256 paths or more"),
        ];
        limits
            .into_iter()
            .find(|(is_past, _)| *is_past)
            .map(|(_, what)| what)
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

    pub fn inherited<'v>(&'v self, injected: &'v Injected<'v>) -> Inherited<'v> {
        Inherited {
            environment: &self.launch.environment,
            env_from: &self.env_from,
            image: self.config(),
            injected,
        }
    }

    /// The main program's entry in the table, or the one that the image's name suggests while the image is unread.
    pub fn presumed_program<'v>(&'v self, programs: &'v Programs) -> Option<&'v Arc<Program>> {
        self.run
            .main()
            .and_then(|main| main.program.as_ref())
            .or_else(|| {
                programs
                    .of_image(&self.spec.image)
                    .filter(|_| self.layers().is_none())
            })
    }

    /// Whether the number stands anywhere in the container's command line, variables or configuration.
    pub fn mentions_port(&self, port: i64) -> bool {
        let mut texts = self
            .launch
            .argv
            .iter()
            .map(String::as_str)
            .chain(self.spec.env.iter().map(|variable| variable.value.as_str()));
        let has_it = |text: &str| numbers(text).any(|number| number == port);
        texts.any(has_it)
            || self
                .usage
                .configured
                .iter()
                .any(|key| has_it(&key.name) || has_it(&key.value.text))
    }

    pub fn declares_port(&self, port: i64) -> bool {
        self.spec
            .ports
            .iter()
            .any(|declared| declared.container_port == port)
    }
}
