//! Follows a chain of owners to its top, with live reads that are remembered.

use std::time::Duration;

use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use tokio::time::timeout;

use crate::analysis::settings::Settings;
use crate::cluster::api_server::ApiServer;
use crate::evidence::lookup::Lookup;
use crate::evidence::pod_counts::Top;
use crate::k8s::json::decode;
use crate::k8s::kind::{CustomWorkload, Resource};
use crate::k8s::metadata::{Marker, Object, Owner};
use crate::k8s::workload::{Count, Workload};

const MAX_DEPTH: usize = 6;
const READ_TIMEOUT: Duration = Duration::from_secs(1);
const OBJECT_LIFE: Duration = Duration::from_secs(60);
/// Or each Pod of an operator whose kinds we may not read would cost a refused request.
const FAILURE_LIFE: Duration = Duration::from_secs(5);

/// What is kept of one owner.
#[derive(Clone, Default)]
struct Link {
    owner: Option<Owner>,
    count: Option<Count>,
}

/// An `apiVersion` and a kind.
type KindKey = (String, String);

pub struct OwnerChains {
    /// By namespace and uid.
    links: Cache<(String, String), Link>,
    resources: Cache<KindKey, (String, bool)>,
    unreadable: Cache<KindKey, ()>,
}

impl Default for OwnerChains {
    fn default() -> Self {
        Self {
            links: Cache::builder()
                .max_capacity(4096)
                .eviction_policy(EvictionPolicy::lru())
                .time_to_live(OBJECT_LIFE)
                .build(),
            resources: Cache::builder()
                .max_capacity(512)
                .time_to_live(10 * OBJECT_LIFE)
                .build(),
            unreadable: Cache::builder()
                .max_capacity(512)
                .time_to_live(FAILURE_LIFE)
                .build(),
        }
    }
}

impl OwnerChains {
    pub async fn top_of(
        &self,
        api_server: &dyn ApiServer,
        settings: &Settings,
        namespace: &str,
        first: &Owner,
    ) -> Top {
        let mut top = Top {
            object: first.clone(),
            ..Top::default()
        };
        for _ in 0..MAX_DEPTH {
            let link = self
                .link(api_server, settings, namespace, &top.object)
                .await
                .unwrap_or_default();
            if top.object.is_built_in() {
                top.pods_each = top
                    .pods_each
                    .or(link.count.as_ref().map(|count| count.value));
            }
            let entry =
                CustomWorkload::find(&settings.workloads, top.object.group(), &top.object.kind);
            let declared = link
                .count
                .filter(|_| entry.is_some_and(|entry| !entry.is_discovered));
            match link.owner {
                // What stands above a kind that the policy lists, such as a release, says nothing of its pods.
                Some(owner) if declared.is_none() => top.object = owner,
                _ => return Top { declared, ..top },
            }
        }
        top
    }

    /// So that the next walk reads it again.
    pub fn forget(&self, namespace: &str, owner: &Owner) {
        self.links
            .invalidate(&(namespace.to_owned(), owner.uid.clone()));
    }

    async fn link(
        &self,
        api_server: &dyn ApiServer,
        settings: &Settings,
        namespace: &str,
        owner: &Owner,
    ) -> Option<Link> {
        let (key, kind) = (
            (namespace.to_owned(), owner.uid.clone()),
            (owner.api_version.clone(), owner.kind.clone()),
        );
        if let Some(known) = self.links.get(&key) {
            return Some(known);
        } else if self.unreadable.contains_key(&kind) {
            return None;
        }
        let link = match timeout(READ_TIMEOUT, self.read(api_server, namespace, owner, &kind)).await
        {
            Ok(Lookup::Present(json)) => parse_link(owner, &json, settings).unwrap_or_default(),
            Ok(Lookup::Absent) => Link::default(),
            _ => {
                self.unreadable.insert(kind, ());
                return None;
            }
        };
        self.links.insert(key, link.clone());
        Some(link)
    }

    async fn read(
        &self,
        api_server: &dyn ApiServer,
        namespace: &str,
        owner: &Owner,
        kind: &KindKey,
    ) -> Lookup<String> {
        let known = match self.resources.get(kind) {
            None => api_server
                .resource_of(&kind.0, &kind.1)
                .await
                .inspect(|found| self.resources.insert(kind.clone(), found.clone())),
            known => known,
        };
        let Some(((plural, namespaced), (group, version))) =
            known.zip(owner.api_version.split_once('/'))
        else {
            return Lookup::Unknown;
        };
        let resource = Resource {
            group,
            version,
            kind: &owner.kind,
            plural: &plural,
            namespaced,
        };
        api_server
            .get(
                resource,
                if namespaced { namespace } else { "" },
                &owner.name,
            )
            .await
    }
}

/// `None` if this is another object of the same name.
fn parse_link(owner: &Owner, json: &str, settings: &Settings) -> Option<Link> {
    let metadata = decode::<Object<Marker>>(json)
        .ok()
        .filter(|object| object.metadata.uid == owner.uid)?
        .metadata;
    let workload =
        Workload::parse(owner.group(), &owner.kind, json, &settings.workloads).and_then(Result::ok);
    Some(Link {
        owner: metadata.controller().cloned(),
        count: workload.and_then(|workload| workload.count),
    })
}
