//! Events, for findings that nobody at a keyboard will see.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
use kube::{Api, Client};
use tokio::sync::mpsc;

use super::client::{describe, status_of};
use crate::hash::hash;
use crate::k8s::metadata::Owner;
use crate::k8s::workload::Workload;
use crate::text::shorten;

/// Writes in the background. Under a flood it drops Events sooner than add to the API server's load.
#[derive(Clone)]
pub struct Events {
    queue: mpsc::Sender<Event>,
    recent: moka::sync::Cache<u64, ()>,
}

impl Events {
    pub fn start(client: Client) -> Self {
        let (queue, mut waiting) = mpsc::channel::<Event>(256);
        tokio::spawn(async move {
            while let Some(event) = waiting.recv().await {
                let api = Api::<Event>::namespaced(
                    client.clone(),
                    event.metadata.namespace.as_deref().unwrap_or("default"),
                );
                match tokio::time::timeout(
                    Duration::from_secs(5),
                    api.create(&Default::default(), &event),
                )
                .await
                {
                    Ok(Err(error)) if status_of(&error) != Some(409) => {
                        tracing::warn!(error = describe(&error), "cannot write an Event")
                    }
                    _ => {}
                }
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        });
        Self {
            queue,
            recent: moka::sync::Cache::builder()
                .max_capacity(4096)
                .time_to_live(Duration::from_secs(600))
                .build(),
        }
    }

    /// The same message on the same object makes one Event, whichever replica sends it.
    pub fn warn(&self, object: &ObjectReference, rule: &str, message: &str) {
        let key = hash(&(
            &object.namespace,
            &object.kind,
            &object.name,
            &object.uid,
            message,
        ));
        if !self.recent.entry(key).or_insert(()).is_fresh() {
            return;
        }
        let capitalise = |word: &str| {
            word.chars()
                .take(1)
                .flat_map(char::to_uppercase)
                .chain(word.chars().skip(1))
                .collect::<String>()
        };
        let now = Some(Time(Timestamp::now()));
        let _ = self.queue.try_send(Event {
            metadata: ObjectMeta {
                name: Some(format!("seaworthy.{key:016x}")),
                namespace: object.namespace.clone(),
                ..Default::default()
            },
            involved_object: object.clone(),
            type_: Some("Warning".to_owned()),
            reason: Some(rule.split('-').map(capitalise).collect()),
            message: Some(shorten(message, 1000).into_owned()),
            source: Some(EventSource {
                component: Some("seaworthy".to_owned()),
                host: None,
            }),
            count: Some(1),
            first_timestamp: now.clone(),
            last_timestamp: now,
            ..Default::default()
        });
    }
}

pub fn reference(api_version: &str, workload: &Workload, namespace: &str) -> ObjectReference {
    ObjectReference {
        api_version: Some(api_version.to_owned()),
        kind: Some(workload.kind.clone()),
        namespace: Some(namespace.to_owned()),
        name: Some(workload.metadata.name.clone()),
        uid: Some(workload.metadata.uid.clone()),
        ..ObjectReference::default()
    }
}

pub fn owner_reference(owner: &Owner, namespace: &str) -> ObjectReference {
    ObjectReference {
        api_version: Some(owner.api_version.clone()),
        kind: Some(owner.kind.clone()),
        namespace: Some(namespace.to_owned()),
        name: Some(owner.name.clone()),
        uid: Some(owner.uid.clone()),
        ..ObjectReference::default()
    }
}
