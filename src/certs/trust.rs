//! Keeps the shared certificate Secret, and the caBundle of the chart's webhook configurations.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::stream::{BoxStream, select_all};
use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::Secret;
use kube::api::{DynamicObject, ObjectMeta, Patch, PatchParams, PostParams};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client};
use serde_json::{Value, json};

use super::certificate::{Bundle, CertificateError, blocks};
use super::rotation::{Circumstances, Shared};
use crate::cluster::client::describe;
use crate::cluster::webhooks::{self, MUTATING, VALIDATING, ca_bundle};

/// Set it on the Secret, to anything, to have the CA replaced.
const ROTATE_ANNOTATION: &str = "seaworthy.dev/rotate";
/// API servers take up a new caBundle from their own watch, usually within milliseconds.
const SETTLING: Duration = Duration::from_secs(10);
const FIELD_MANAGER: &str = "seaworthy";

#[derive(Debug, thiserror::Error)]
pub enum TrustError {
    #[error("{}", describe(.0))]
    Api(#[from] kube::Error),
    #[error(transparent)]
    Certificate(#[from] CertificateError),
}

pub struct SecretName {
    pub namespace: String,
    pub name: String,
    /// The DNS name that the certificate is for.
    pub service: String,
}

pub struct Trust {
    client: Client,
    secret: Option<SecretName>,
    configurations: Vec<String>,
    last: Option<(Shared, ObjectMeta)>,
    /// The CAs that all configurations have been seen to hold, and since when.
    trusted: Option<(String, Instant)>,
}

impl Trust {
    pub fn new(client: Client, secret: Option<SecretName>, configurations: Vec<String>) -> Self {
        Self {
            client,
            secret,
            configurations,
            last: None,
            trusted: None,
        }
    }

    /// An item whenever one of the objects changes.
    pub fn changes(&self) -> BoxStream<'static, ()> {
        fn of<
            K: kube::Resource + Clone + serde::de::DeserializeOwned + std::fmt::Debug + Send + 'static,
        >(
            api: Api<K>,
            name: &str,
        ) -> BoxStream<'static, ()> {
            let events = watcher(
                api,
                watcher::Config::default().fields(&format!("metadata.name={name}")),
            )
            .default_backoff();
            events
                .map_ok(drop)
                .filter_map(async |event| event.ok())
                .boxed()
        }
        let secret = self.secret.iter().map(|secret| {
            of(
                Api::<Secret>::namespaced(self.client.clone(), &secret.namespace),
                &secret.name,
            )
        });
        let configurations = self.configurations.iter().flat_map(|name| {
            [MUTATING, VALIDATING]
                .map(|kind| of(webhooks::configurations(&self.client, kind), name))
        });
        select_all(secret.chain(configurations)).boxed()
    }

    /// How long the next look can wait, if nothing changes.
    pub fn pause(&self) -> Duration {
        Duration::from_secs(
            if self
                .last
                .as_ref()
                .is_some_and(|(shared, _)| shared.is_rotating())
            {
                3
            } else {
                300
            },
        )
    }

    /// Returns what to serve. `own` is that, if it does not come from the Secret.
    pub async fn reconcile(&mut self, own: Option<&Bundle>) -> Result<Option<Bundle>, TrustError> {
        // They are read before the Secret and written only if unchanged, so no replica can put back older CAs.
        let mut configurations = Vec::new();
        for (name, kind) in self
            .configurations
            .iter()
            .flat_map(|name| [(name, MUTATING), (name, VALIDATING)])
        {
            configurations.extend(
                webhooks::configurations(&self.client, kind)
                    .get_opt(name)
                    .await?
                    .map(|found| (kind, found)),
            );
        }
        let shared = self.keep_secret().await?;
        let Some(bundle) = shared.as_ref().or(own) else {
            return Ok(None);
        };
        for (kind, found) in configurations {
            self.keep_ca_bundle(kind, &found, &bundle.ca, shared.is_some())
                .await?;
        }
        self.trusted = self
            .trusted
            .take()
            .filter(|(ca, _)| *ca == bundle.ca)
            .or_else(|| Some((bundle.ca.clone(), Instant::now())));
        Ok(shared)
    }

    async fn keep_secret(&mut self) -> Result<Option<Bundle>, TrustError> {
        let Some(SecretName {
            namespace,
            name,
            service,
        }) = &self.secret
        else {
            return Ok(None);
        };
        let api = Api::<Secret>::namespaced(self.client.clone(), namespace);
        let found = api.get_opt(name).await?;
        let stored = found
            .as_ref()
            .and_then(|secret| Shared::read(secret.data.as_ref()?));
        // Helm must still know a Secret that we make anew as its own.
        let (labels, annotations) = self
            .last
            .as_ref()
            .map(|(_, metadata)| (metadata.labels.clone(), metadata.annotations.clone()))
            .unwrap_or_default();
        let metadata = ObjectMeta {
            name: Some(name.clone()),
            labels,
            annotations,
            ..ObjectMeta::default()
        };
        let mut secret = found.clone().unwrap_or(Secret {
            metadata,
            ..Secret::default()
        });
        let is_asked = secret
            .metadata
            .annotations
            .as_mut()
            .and_then(|annotations| annotations.remove(ROTATE_ANNOTATION))
            .is_some();
        // If the Secret was deleted or emptied, we go on from what is being served, as in any rotation.
        let next = match stored
            .as_ref()
            .or(self.last.as_ref().map(|(shared, _)| shared))
        {
            None => Shared::first(service)?,
            Some(present) => present.step(&Circumstances {
                name: service,
                now: jiff::Timestamp::now().as_second(),
                is_rotation_asked: is_asked || stored.is_none(),
                is_trust_settled: self.trusted.as_ref().is_some_and(|(ca, since)| {
                    *ca == present.bundle.ca && since.elapsed() >= SETTLING
                }),
            })?,
        };
        if stored.as_ref() != Some(&next) {
            secret.data.get_or_insert_default().extend(next.data());
            let params = PostParams {
                field_manager: Some(FIELD_MANAGER.to_owned()),
                dry_run: false,
            };
            if found.is_some() {
                api.replace(name, &params, &secret).await?
            } else {
                api.create(&params, &secret).await?
            };
            tracing::info!(
                secret = name,
                authorities = blocks(&next.bundle.ca).count(),
                "wrote the certificates"
            );
        }
        self.last = Some((next.clone(), secret.metadata));
        Ok(Some(next.bundle))
    }

    /// `is_whole`: these are all the CAs. Otherwise another replica may still serve from the last one, which is kept.
    async fn keep_ca_bundle(
        &self,
        kind: &str,
        found: &DynamicObject,
        ca: &str,
        is_whole: bool,
    ) -> Result<(), kube::Error> {
        let change = |webhook: &Value| {
            let present = ca_bundle(webhook);
            let is_right = if is_whole {
                present == ca
            } else {
                present.contains(ca.trim())
            };
            let kept = blocks(&present)
                .next()
                .filter(|_| !is_whole)
                .unwrap_or_default();
            let wanted = if is_whole {
                ca.to_owned()
            } else {
                format!("{}\n{kept}", ca.trim())
            };
            (!is_right)
                .then(|| json!({"name": webhook["name"], "clientConfig": {"caBundle": BASE64_STANDARD.encode(wanted)}}))
        };
        let changes: Vec<Value> = found.data["webhooks"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(change)
            .collect();
        if let Some(name) = found.metadata.name.as_ref().filter(|_| !changes.is_empty()) {
            let patch = json!({"metadata": {"resourceVersion": found.metadata.resource_version}, "webhooks": changes});
            let params = PatchParams {
                field_manager: Some(FIELD_MANAGER.to_owned()),
                ..PatchParams::default()
            };
            webhooks::configurations(&self.client, kind)
                .patch(name, &params, &Patch::Strategic(patch))
                .await?;
            tracing::info!(kind, "wrote the caBundle");
        }
        Ok(())
    }
}
