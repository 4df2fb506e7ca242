//! The variables that a container takes from whole ConfigMaps and Secrets.

use std::sync::Arc;

use crate::budget;
use crate::evidence::cluster::Cluster;
use crate::evidence::facts::Keys;
use crate::evidence::lookup::Lookup;
use crate::k8s::kind::Kind;
use crate::k8s::pod::{Container, KeyRef};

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

    pub fn sets(&self, name: &str) -> Lookup<()> {
        budget::spend(self.0.len());
        let mut answer = Lookup::Absent;
        for (prefix, keys) in &self.0 {
            let Some(key) = name.strip_prefix(prefix) else { continue };
            match keys {
                Lookup::Present(keys) if keys.has_text(key) => return Lookup::Present(()),
                Lookup::Present(keys) if !keys.may_grow() => {}
                _ => answer = Lookup::Unknown,
            }
        }
        answer
    }
}

pub fn either<'a>(config_map: &'a Option<KeyRef>, secret: &'a Option<KeyRef>) -> Option<(Kind, &'a KeyRef)> {
    config_map.as_ref().map(|found| (Kind::ConfigMap, found)).or(secret.as_ref().map(|found| (Kind::Secret, found)))
}
