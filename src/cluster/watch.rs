//! Feeds the index from one watch for each kind.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt;
use kube::api::{ApiResource, ObjectMeta};
use kube::core::DynamicResourceScope;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client};
use serde::de::{Deserialize, Deserializer, Error as _};
use serde_json::value::RawValue;

use super::api_server::Identified;
use super::client::{api_resource, describe, status_of};
use super::index::{Health, Index, Objects};
use crate::analysis::summary::summarize;
use crate::evidence::facts::{Fact, Facts};
use crate::evidence::lookup::Lookup;
use crate::k8s::kind::{Kind, Resource};

const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(15);

/// An object as the API server sent it. It lives only until it is summarised.
#[derive(Clone)]
struct Sent {
    metadata: ObjectMeta,
    json: Box<RawValue>,
}

impl std::fmt::Debug for Sent {
    // The JSON may be a Secret's.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.metadata.name.fmt(f)
    }
}

impl<'de> Deserialize<'de> for Sent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        let identity = serde_json::from_str::<Identified>(json.get())
            .map_err(D::Error::custom)?
            .metadata;
        let (name, namespace, resource_version) = (
            Some(identity.name),
            Some(identity.namespace),
            Some(identity.resource_version),
        );
        Ok(Self {
            metadata: ObjectMeta {
                name,
                namespace,
                resource_version,
                ..ObjectMeta::default()
            },
            json,
        })
    }
}

impl kube::Resource for Sent {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        resource.kind.as_str().into()
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        resource.group.as_str().into()
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        resource.version.as_str().into()
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        resource.plural.as_str().into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

impl Sent {
    /// One that we cannot read still exists, and is unknown in every other way.
    fn summarize(self, kind: &Kind) -> (String, String, Fact) {
        let fact = summarize(kind, self.json.get()).unwrap_or(Fact::Exists);
        (
            self.metadata.namespace.unwrap_or_default(),
            self.metadata.name.unwrap_or_default(),
            fact,
        )
    }
}

/// Hears of each object as the watch shows it, also before a list is complete.
pub trait Observer: Send + Sync {
    fn observe(&self, kind: &Kind, event: Event<(&str, &Fact)>);
}

/// The namespace `""` means all.
pub fn start(index: &Arc<Index>, observer: &Arc<dyn Observer>, client: &Client, namespace: &str) {
    for kind in index.kinds() {
        tokio::spawn(keep_current(
            index.clone(),
            observer.clone(),
            client.clone(),
            kind.clone(),
            namespace.to_owned(),
        ));
    }
}

async fn keep_current(
    index: Arc<Index>,
    observer: Arc<dyn Observer>,
    client: Client,
    kind: Kind,
    namespace: String,
) {
    let mut retry = FIRST_RETRY;
    loop {
        let resource = await_served(&index, &kind).await;
        let api = match namespace.as_str() {
            "" => Api::all_with(client.clone(), &resource),
            only => Api::namespaced_with(client.clone(), only, &resource),
        };
        let Err(error) = feed(&index, &*observer, api, &kind).await else {
            continue;
        };
        let before = index.health(&kind);
        let code = match &error {
            watcher::Error::InitialListFailed(error) | watcher::Error::WatchStartFailed(error) => {
                status_of(error)
            }
            _ => None,
        };
        if code == Some(404) && kind.is_optional() {
            index.replace(&kind, Objects::default());
        } else if matches!(code, Some(403 | 404)) {
            index.mark_forbidden(&kind);
            if before != Health::Forbidden {
                tracing::warn!(
                    kind = kind.to_string(),
                    error = describe(&error),
                    "cannot watch this kind, so it counts as unknown"
                );
            }
        } else {
            index.mark_stale(&kind);
            if before == Health::Current || retry == FIRST_RETRY {
                tracing::info!(
                    kind = kind.to_string(),
                    error = describe(&error),
                    "the watch broke; listing again"
                );
            }
        }
        retry = if before == Health::Current {
            FIRST_RETRY
        } else {
            retry
        };
        tokio::time::sleep(retry).await;
        retry = (retry * 2).min(LONGEST_RETRY);
    }
}

/// An optional kind has no objects until its CRD is installed, and is then watched at the version that is stored.
async fn await_served(index: &Index, kind: &Kind) -> ApiResource {
    let resource = kind.resource();
    while kind.is_optional() {
        match index.get(
            &Kind::CustomResourceDefinition,
            "",
            &format!("{}.{}", resource.plural, resource.group),
        ) {
            Lookup::Present(Fact::CustomResourceDefinition(crd)) => {
                let stored = crd
                    .versions
                    .iter()
                    .filter(|version| version.served)
                    .max_by_key(|version| version.storage);
                return api_resource(Resource {
                    version: stored.map_or(resource.version, |stored| &stored.name),
                    ..resource
                });
            }
            Lookup::Absent if index.health(kind) != Health::Current || index.count(kind) > 0 => {
                index.replace(kind, Objects::default())
            }
            Lookup::Absent => tokio::time::sleep(FIRST_RETRY).await,
            _ if index.health(&Kind::CustomResourceDefinition) == Health::Syncing => {
                tokio::time::sleep(FIRST_RETRY / 10).await
            }
            _ => break,
        }
    }
    api_resource(resource)
}

/// Lists and then watches, until the first error. Starting afresh after one is how we know when we are current again.
async fn feed(
    index: &Index,
    observer: &dyn Observer,
    api: Api<Sent>,
    kind: &Kind,
) -> Result<(), watcher::Error> {
    // A page is held whole, and these kinds run to a megabyte an object.
    let page_size = if matches!(
        kind,
        Kind::Secret | Kind::ConfigMap | Kind::CustomResourceDefinition
    ) {
        50
    } else {
        500
    };

    let mut events = std::pin::pin!(watcher::watcher(
        api,
        watcher::Config::default().page_size(page_size)
    ));
    let mut listed = Objects::default();
    while let Some(event) = events.try_next().await? {
        let is_listing = matches!(event, Event::InitApply(_));
        match event {
            Event::Init => {
                listed.clear();
                observer.observe(kind, Event::Init);
            }
            Event::InitApply(sent) | Event::Apply(sent) => {
                let (namespace, name, fact) = sent.summarize(kind);
                observer.observe(kind, Event::Apply((&namespace, &fact)));
                match is_listing {
                    true => {
                        let fact = index.shared(kind, &namespace, &name, fact);
                        listed.entry(namespace).or_default().insert(name, fact);
                    }
                    false => index.apply(kind, namespace, name, fact),
                }
            }
            Event::Delete(sent) => {
                let (namespace, name, fact) = sent.summarize(kind);
                observer.observe(kind, Event::Delete((&namespace, &fact)));
                index.delete(kind, &namespace, &name);
            }
            Event::InitDone => {
                observer.observe(kind, Event::InitDone);
                index.replace(kind, std::mem::take(&mut listed));
            }
        }
        // A page arrives all at once, and reviews must not wait until it is worked off.
        tokio::task::coop::consume_budget().await;
    }
    Ok(())
}
