//! A webhook entry that only the API server can call.
//!
//! Anyone in the cluster can send us a review in any user's name. That must not start a rehearsal or fetch a team's history.
//! So the path of such an entry holds a secret, which we write into the webhook configuration.

use crate::cluster::questions::QUESTIONS_ENTRY;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwapOption;
use kube::Client;
use kube::api::{Patch, PatchParams};
use serde_json::json;

use crate::cluster::client::describe;
use crate::cluster::webhooks::{VALIDATING, configurations};
use crate::hash::{random_hex, sha256_hex};
use crate::k8s::json::decode;
use crate::k8s::metadata::Labels;
use crate::k8s::selector::LabelSelector;

/// Each is the name of an entry, and the start of its path.
pub const REHEARSALS: (&str, &str) = ("rehearse.seaworthy.dev", "/rehearse/");
pub const QUESTIONS: (&str, &str) = (QUESTIONS_ENTRY, "/answer/");
const RECHECK: Duration = Duration::from_secs(3);

struct Registered {
    /// Comparing digests tells a caller nothing of how much it has guessed.
    secret_digest: String,
    namespaces: LabelSelector,
}

#[derive(Default)]
pub struct PrivateEntry(ArcSwapOption<Registered>);

impl PrivateEntry {
    pub fn is_secret(&self, given: &str) -> bool {
        self.0
            .load()
            .as_ref()
            .is_some_and(|entry| entry.secret_digest == sha256_hex(given.as_bytes()))
    }

    pub fn covers(&self, namespace_labels: &Labels) -> bool {
        self.0
            .load()
            .as_ref()
            .is_some_and(|entry| entry.namespaces.matches(namespace_labels))
    }

    pub async fn follow(&self, client: &Client, configuration: &str, entry: (&str, &str)) {
        let mut complaint = None;
        loop {
            let error = self
                .read(client, configuration, entry)
                .await
                .err()
                .map(|error| describe(&error));
            if let Some(error) = error.as_ref().filter(|_| error != complaint) {
                tracing::warn!(
                    error,
                    entry = entry.0,
                    "cannot read or write a webhook entry"
                );
            }
            complaint = error;
            tokio::time::sleep(RECHECK).await;
        }
    }

    pub async fn read(
        &self,
        client: &Client,
        configuration: &str,
        (name, prefix): (&str, &str),
    ) -> Result<(), kube::Error> {
        let api = configurations(client, VALIDATING);
        let found = api.get(configuration).await?;
        let Some(webhook) = found.data["webhooks"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|webhook| webhook["name"] == name)
        else {
            self.0.store(None);
            return Ok(());
        };
        let written = webhook["clientConfig"]["service"]["path"]
            .as_str()
            .and_then(|path| path.strip_prefix(prefix));
        let secret = written.map_or_else(|| random_hex(24), str::to_owned);
        if written.is_none() {
            // With the version, only one replica's secret is stored.
            let entry = json!({"name": name, "clientConfig": {"service": {"path": format!("{prefix}{secret}")}}});
            let patch = json!({"metadata": {"resourceVersion": found.metadata.resource_version}, "webhooks": [entry]});
            let params = PatchParams {
                field_manager: Some("seaworthy".to_owned()),
                ..PatchParams::default()
            };
            api.patch(configuration, &params, &Patch::Strategic(patch))
                .await?;
        }
        self.set(
            &secret,
            decode(&webhook["namespaceSelector"].to_string()).unwrap_or_default(),
        );
        Ok(())
    }

    pub fn set(&self, secret: &str, namespaces: LabelSelector) {
        self.0.store(Some(Arc::new(Registered {
            secret_digest: sha256_hex(secret.as_bytes()),
            namespaces,
        })));
    }
}
