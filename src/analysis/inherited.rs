//! The variables that a container's first process gets: from `env`, `envFrom`, service links and the image.

use crate::k8s::pod::either;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::pod::injected::Injected;
use super::process::Moment;
use super::variables::{Environment, references};
use crate::budget;
use crate::evidence::cluster::Cluster;
use crate::evidence::facts::Keys;
use crate::evidence::image::ImageConfig;
use crate::evidence::lookup::Lookup;
use crate::k8s::pod::Container;

/// Each `envFrom` entry's prefix, and the keys of its object.
pub struct EnvFrom<'a>(Vec<(&'a str, Lookup<Arc<Keys>>)>);

impl<'a> EnvFrom<'a> {
    pub fn of(container: &'a Container, cluster: &Cluster) -> Self {
        let sources = container.env_from.iter().filter_map(|from| {
            let (kind, reference) = either(&from.config_map_ref, &from.secret_ref)?;
            Some((from.prefix.as_str(), cluster.keys(&kind, &reference.name)))
        });
        Self(sources.collect())
    }

    /// All the variables that it sets, if they are known.
    pub fn names(&self) -> Option<Vec<String>> {
        let mut names = Vec::new();
        for (prefix, keys) in &self.0 {
            let Lookup::Present(keys) = keys else {
                return None;
            };
            names.extend(
                keys.all()
                    .inspect(|key| budget::keep(32 + key.len()))
                    .map(|key| format!("{prefix}{key}")),
            );
        }
        Some(names)
    }

    pub fn sets(&self, name: &str) -> Lookup<()> {
        budget::spend(self.0.len());
        let mut answer = Lookup::Absent;
        for (prefix, keys) in &self.0 {
            let Some(key) = name.strip_prefix(prefix) else {
                continue;
            };
            match keys {
                Lookup::Present(keys) if keys.has_text(key) => return Lookup::Present(()),
                Lookup::Present(keys) if !keys.may_grow() => {}
                _ => answer = Lookup::Unknown,
            }
        }
        answer
    }
}

/// What containerd searches when neither the image nor the container sets PATH.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

#[derive(Clone, Copy)]
pub struct Inherited<'a> {
    pub environment: &'a Environment<'a>,
    pub env_from: &'a EnvFrom<'a>,
    pub image: Option<&'a ImageConfig>,
    pub injected: &'a Injected<'a>,
}

impl<'a> Inherited<'a> {
    pub fn get(&self, name: &str) -> Lookup<String> {
        let may_be_link =
            name.ends_with("_PORT") || name.contains("_PORT_") || name.contains("_SERVICE_");
        if self.environment.defines(name) {
            return self
                .environment
                .value(name)
                .map_or(Lookup::Unknown, |value| Lookup::Present(value.to_owned()));
        } else if may_be_link
            || name == "JOB_COMPLETION_INDEX"
            || self.injected.variable(name)
            || !self.env_from.sets(name).is_absent()
        {
            return Lookup::Unknown;
        }
        let Some(image) = self.image else {
            return Lookup::Unknown;
        };
        image
            .variable(name)
            .map_or(Lookup::Absent, |value| Lookup::Present(value.to_owned()))
    }

    /// Those that the spec and the image set, if all of them are known.
    pub fn names(&self) -> Option<BTreeSet<String>> {
        let of_image = self
            .image?
            .env
            .iter()
            .filter_map(|entry| Some(entry.split_once('=')?.0.to_owned()));
        Some(
            of_image
                .chain(self.env_from.names()?)
                .chain(self.environment.names().map(str::to_owned))
                .collect(),
        )
    }

    /// The PATH in which the runtime looks for programs, if we know it.
    pub fn search_path(&self) -> Option<&'a str> {
        if self.environment.defines("PATH") {
            let is_settled = |name: &str| {
                (!self.environment.defines(name) || name == "PATH")
                    && self.env_from.sets(name).is_absent()
            };
            return self
                .environment
                .value("PATH")
                .filter(|path| references(path).all(is_settled));
        }
        Some(
            self.image
                .filter(|_| self.env_from.sets("PATH").is_absent())?
                .variable("PATH")
                .unwrap_or(DEFAULT_PATH),
        )
    }
}

impl Moment {
    /// A variable, as a program that starts now gets it.
    pub fn variable(&self, name: &str, inherited: &Inherited) -> Lookup<String> {
        match self.variables.get(name) {
            _ if self.is_lost => Lookup::Unknown,
            Some(variable) if variable.is_exported => variable.value.clone(),
            _ => inherited.get(name),
        }
    }
}
