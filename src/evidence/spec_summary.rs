//! The little that the index keeps of a Pod spec.

use std::sync::{Arc, LazyLock};

use crate::hash::hash;
use crate::k8s::image_ref::ImageRef;
use crate::k8s::pod::PodSpec;

/// Replicas share one.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct SpecSummary {
    pub images: Box<[ImageRef]>,
    pub pull_secrets: Box<[String]>,
    pub account: Box<str>,
    /// The [`unmounted_key`] of each input that it names and does not mount. Only for a Pod that is ready and has never crashed.
    pub unmounted: Box<[u64]>,
}

pub fn unmounted_key(image: &str, path: &str) -> u64 {
    hash(&(image, path))
}

impl SpecSummary {
    pub fn shared(pod: &PodSpec, unmounted: Vec<u64>) -> Arc<Self> {
        static SHARED: LazyLock<moka::sync::Cache<u64, Arc<SpecSummary>>> = LazyLock::new(|| {
            // The default policy admits nothing new to a full cache, and then no later replicas would share.
            moka::sync::Cache::builder().max_capacity(4096).eviction_policy(moka::policy::EvictionPolicy::lru()).build()
        });
        let summary = Self {
            images: pod.all_containers().filter_map(|container| ImageRef::parse(&container.image).ok()).collect(),
            pull_secrets: pod.image_pull_secrets.iter().map(|secret| secret.name.clone()).collect(),
            account: pod.account().into(),
            unmounted: unmounted.into(),
        };
        SHARED.get_with(hash(&summary), || Arc::new(summary))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::k8s::pod::Container;

    #[test]
    fn replicas_share_a_summary_however_many_workloads_came_before() {
        let shared = |number: usize| {
            let container = Container { image: format!("app-{number}"), ..Container::default() };
            SpecSummary::shared(&PodSpec { containers: vec![container], ..PodSpec::default() }, Vec::new())
        };
        for number in 0..6000 {
            let first = shared(number);
            // Another workload's pods come in between, as they do in a list.
            (0..3).for_each(|other| drop(shared(100_000 + other)));
            assert!(Arc::ptr_eq(&first, &shared(number)), "{number}");
        }
    }
}
