//! The little that the index keeps of a Pod spec.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use crate::hash::hash;
use crate::k8s::image_ref::ImageRef;
use crate::k8s::kind::Kind;
use crate::k8s::pod::{Container, PodSpec};

/// Replicas share one.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct SpecSummary {
    pub images: Box<[ImageRef]>,
    pub pull_secrets: Box<[String]>,
    pub account: Box<str>,
    /// The [`unmounted_key`] of each input that it names and does not mount. Only for a Pod that is ready and has never crashed.
    pub unmounted: Box<[u64]>,
    /// The [`launch_key`] of each container.
    pub launches: Box<[u64]>,
    /// The [`ObjectUse`]s of ConfigMaps and Secrets, hashed and sorted.
    uses: Box<[u64]>,
}

/// How a Pod depends on a ConfigMap or Secret.
#[derive(Clone, Copy, Hash)]
pub enum ObjectUse<'a> {
    /// In any way, as well as in one of the others.
    Any,
    /// It takes all keys, whichever they are.
    Whole,
    Key(&'a str),
}

pub fn use_key(kind: &Kind, name: &str, how: ObjectUse) -> u64 {
    hash(&(kind, name, how))
}

/// The image and the command line, as they are written.
pub fn launch_key(container: &Container) -> u64 {
    hash(&(&container.image, &container.command, &container.args))
}

fn uses(pod: &PodSpec) -> Box<[u64]> {
    let mut found = BTreeSet::new();
    let mut add = |kind: &Kind, name: &str, how| {
        found.extend([ObjectUse::Any, how].map(|how| use_key(kind, name, how)))
    };
    for part in pod.volumes.iter().flat_map(|volume| volume.parts()) {
        let Some((kind, name)) = &part.object else {
            continue;
        };
        let keys = part.items.iter().map(|item| ObjectUse::Key(&item.key));
        keys.chain(part.items.is_empty().then_some(ObjectUse::Whole))
            .for_each(|how| add(kind, name, how));
    }
    for container in pod.all_containers() {
        for source in container
            .env
            .iter()
            .filter_map(|variable| variable.value_from.as_ref())
        {
            for (kind, reference) in [
                (Kind::ConfigMap, &source.config_map_key_ref),
                (Kind::Secret, &source.secret_key_ref),
            ] {
                reference.iter().for_each(|reference| {
                    add(&kind, &reference.name, ObjectUse::Key(&reference.key))
                });
            }
        }
        for source in &container.env_from {
            for (kind, reference) in [
                (Kind::ConfigMap, &source.config_map_ref),
                (Kind::Secret, &source.secret_ref),
            ] {
                reference
                    .iter()
                    .for_each(|reference| add(&kind, &reference.name, ObjectUse::Whole));
            }
        }
    }
    pod.image_pull_secrets
        .iter()
        .for_each(|secret| add(&Kind::Secret, &secret.name, ObjectUse::Whole));
    found.into_iter().collect()
}

pub fn unmounted_key(image: &str, path: &str) -> u64 {
    hash(&(image, path))
}

impl SpecSummary {
    /// Takes a [`use_key`].
    pub fn has_use(&self, key: u64) -> bool {
        self.uses.binary_search(&key).is_ok()
    }

    pub fn shared(pod: &PodSpec, unmounted: Vec<u64>) -> Arc<Self> {
        static SHARED: LazyLock<moka::sync::Cache<u64, Arc<SpecSummary>>> = LazyLock::new(|| {
            // The default policy admits nothing new to a full cache, and then no later replicas would share.
            moka::sync::Cache::builder()
                .max_capacity(4096)
                .eviction_policy(moka::policy::EvictionPolicy::lru())
                .build()
        });
        let summary = Self {
            images: pod
                .all_containers()
                .filter_map(|container| ImageRef::parse(&container.image).ok())
                .collect(),
            pull_secrets: pod
                .image_pull_secrets
                .iter()
                .map(|secret| secret.name.clone())
                .collect(),
            account: pod.account().into(),
            unmounted: unmounted.into(),
            launches: pod.all_containers().map(launch_key).collect(),
            uses: uses(pod),
        };
        SHARED.get_with(hash(&summary), || Arc::new(summary))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replicas_share_a_summary_however_many_workloads_came_before() {
        let shared = |number: usize| {
            let container = Container {
                image: format!("app-{number}"),
                ..Container::default()
            };
            SpecSummary::shared(
                &PodSpec {
                    containers: vec![container],
                    ..PodSpec::default()
                },
                Vec::new(),
            )
        };
        for number in 0..6000 {
            let first = shared(number);
            // Another workload's pods come in between, as they do in a list.
            (0..3).for_each(|other| drop(shared(100_000 + other)));
            assert!(Arc::ptr_eq(&first, &shared(number)), "{number}");
        }
    }
}
