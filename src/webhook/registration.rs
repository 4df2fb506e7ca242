//! The two webhook configurations of `serve --register`.

use crate::cluster::index::SecretAccess;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::Client;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use super::coverage::Coverage;
use super::server::Server;
use crate::cluster::client::{describe, status_of};
use crate::cluster::index::Health;
use crate::cluster::webhooks::{MUTATING, POLICY_ANNOTATION, VALIDATING, configurations};
use crate::k8s::kind::Kind;

/// Not the chart's name, so that a trial run never replaces or removes an installation.
const REGISTERED_NAME: &str = "seaworthy-registered";

/// Points the API server at a server that runs outside the cluster.
pub struct Registration {
    pub client: Client,
    pub url: String,
    pub own_namespace: String,
    /// For the path of the entry for questions.
    pub secret: String,
}

impl Registration {
    /// Both configurations, for the present certificate and policy.
    pub fn wanted(&self, server: &Server) -> [Value; 2] {
        let (ca, policy) = (
            server
                .serving
                .bundle()
                .map(|bundle| bundle.ca)
                .unwrap_or_default(),
            server.policy.load(),
        );
        let mut mutating = self.webhook(Coverage::of_mutation(&policy), &ca);
        mutating["reinvocationPolicy"] = "IfNeeded".into();
        let edits = server.cluster.as_ref().map(|cluster| {
            let access = cluster.index.secret_access();
            let is_withheld = *access == SecretAccess::All
                && cluster.index.health(&Kind::Secret) == Health::Forbidden;
            Coverage::of_edits(if is_withheld {
                &SecretAccess::None
            } else {
                access
            })
        });
        let mut questions = self.webhook(Coverage::of_questions(), &ca);
        questions["clientConfig"]["url"] =
            format!("{}/answer/{}", self.url.trim_end_matches('/'), self.secret).into();
        questions["timeoutSeconds"] = 15.into();
        let annotations = server
            .file_policy
            .load()
            .file_text
            .as_deref()
            .filter(|text| text.len() < 100_000)
            .map(|text| json!({POLICY_ANNOTATION: text}))
            .unwrap_or_default();
        let validating = [Coverage::of_validation(&policy)]
            .into_iter()
            .chain(edits)
            .chain([Coverage::of_settings()])
            .map(|coverage| self.webhook(coverage, &ca))
            .chain([questions])
            .collect();
        [(MUTATING, vec![mutating]), (VALIDATING, validating)]
            .map(|(kind, webhooks)| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": REGISTERED_NAME, "annotations": annotations}, "webhooks": webhooks}))
    }

    fn webhook(&self, coverage: Coverage, ca: &str) -> Value {
        let left_out = json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["kube-system", self.own_namespace]});
        json!({
            "name": coverage.name,
            "clientConfig": {"url": format!("{}/{}", self.url.trim_end_matches('/'), coverage.path), "caBundle": BASE64_STANDARD.encode(ca)},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "NoneOnDryRun",
            "failurePolicy": "Ignore",
            "timeoutSeconds": 5,
            "namespaceSelector": {"matchExpressions": [left_out]},
            "objectSelector": coverage.object_selector,
            "rules": coverage.rules,
            "matchConditions": coverage.match_conditions,
        })
    }

    /// Applies them again whenever a new certificate or policy changes them.
    pub async fn follow(&self, server: &Server, mut applied: [Value; 2]) {
        loop {
            tokio::time::sleep(Duration::from_millis(500)).await;
            let wanted = self.wanted(server);
            if wanted != applied {
                match self.apply(&wanted).await {
                    Ok(()) => applied = wanted,
                    Err(error) => tracing::warn!(
                        error = describe(&error),
                        "cannot update the webhook configurations"
                    ),
                }
            }
        }
    }

    pub async fn apply(&self, wanted: &[Value; 2]) -> Result<(), kube::Error> {
        for (kind, object) in [MUTATING, VALIDATING].into_iter().zip(wanted) {
            configurations(&self.client, kind)
                .patch(
                    REGISTERED_NAME,
                    &PatchParams::apply("seaworthy").force(),
                    &Patch::Apply(object),
                )
                .await?;
        }
        Ok(())
    }

    pub async fn remove(&self) -> Result<(), kube::Error> {
        let delete = async |kind| match configurations(&self.client, kind)
            .delete(REGISTERED_NAME, &Default::default())
            .await
        {
            Err(error) if status_of(&error) != Some(404) => Err(error),
            _ => Ok(()),
        };
        let (validating, mutating) = tokio::join!(delete(VALIDATING), delete(MUTATING));
        validating.and(mutating)
    }
}
