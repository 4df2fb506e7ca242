//! The two webhook configurations of `serve --register`.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::Client;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use super::server::Server;
use crate::cluster::client::{describe, status_of};
use crate::cluster::webhooks::{MUTATING, VALIDATING, configurations};
use crate::k8s::kind::CustomWorkload;

/// Not the chart's name, so that a trial run never replaces or removes an installation.
const REGISTERED_NAME: &str = "seaworthy-registered";

fn rules(custom: &[CustomWorkload]) -> Vec<Value> {
    let rule = |group: &str, version: &str, resources: Value| json!({"apiGroups": [group], "apiVersions": [version], "operations": ["CREATE", "UPDATE"], "resources": resources, "scope": "Namespaced"});
    let built_in = [
        rule("", "v1", json!(["pods", "replicationcontrollers", "replicationcontrollers/scale"])),
        rule(
            "apps",
            "v1",
            json!([
                "deployments",
                "deployments/scale",
                "statefulsets",
                "statefulsets/scale",
                "replicasets",
                "replicasets/scale",
                "daemonsets"
            ]),
        ),
        rule("batch", "v1", json!(["jobs", "cronjobs"])),
        rule("autoscaling", "v2", json!(["horizontalpodautoscalers"])),
    ];
    let custom = custom
        .iter()
        .map(|entry| rule(&entry.group, &entry.version, json!([entry.resource, format!("{}/scale", entry.resource)])));
    built_in.into_iter().chain(custom).collect()
}

/// Requests that would pass anyway, and that the API server can tell from the request alone.
fn match_conditions() -> Value {
    json!([
        {"name": "not-being-deleted", "expression": "!has(object.metadata.deletionTimestamp)"},
        {"name": "not-a-pod-with-the-same-spec",
         "expression": "request.operation == 'CREATE' || request.resource.resource != 'pods' || object.spec != oldObject.spec"},
        {"name": "not-from-a-node", "expression": "!request.userInfo.username.startsWith('system:node:')"},
        {"name": "not-from-the-deployment-controller",
         "expression": "request.userInfo.username != 'system:serviceaccount:kube-system:deployment-controller'"},
    ])
}

/// Points the API server at a server that runs outside the cluster.
pub struct Registration {
    pub client: Client,
    pub url: String,
    pub own_namespace: String,
}

impl Registration {
    /// The CAs to trust, and the custom kinds to cover.
    pub fn wanted(server: &Server) -> (String, Vec<CustomWorkload>) {
        (
            server.serving.bundle().map(|bundle| bundle.ca).unwrap_or_default(),
            server.policy.load().settings.workloads.clone(),
        )
    }

    /// Applies it again whenever a new certificate or policy changes it.
    pub async fn follow(&self, server: &Server, mut applied: (String, Vec<CustomWorkload>)) {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let wanted = Self::wanted(server);
            if wanted != applied {
                match self.apply(&wanted).await {
                    Ok(()) => applied = wanted,
                    Err(error) => tracing::warn!(error = describe(&error), "cannot update the webhook configurations"),
                }
            }
        }
    }

    pub async fn apply(&self, (ca, custom): &(String, Vec<CustomWorkload>)) -> Result<(), kube::Error> {
        for (kind, hook) in [(MUTATING, "mutate"), (VALIDATING, "validate")] {
            let left_out = json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["kube-system", self.own_namespace]});
            let mut webhook = json!({
                "name": format!("{hook}.seaworthy.dev"),
                "clientConfig": {"url": format!("{}/{hook}", self.url.trim_end_matches('/')), "caBundle": BASE64_STANDARD.encode(ca)},
                "admissionReviewVersions": ["v1"],
                "sideEffects": "NoneOnDryRun",
                "failurePolicy": "Ignore",
                "timeoutSeconds": 5,
                "namespaceSelector": {"matchExpressions": [left_out]},
                "rules": rules(custom),
                "matchConditions": match_conditions(),
            });
            if kind == MUTATING {
                webhook["reinvocationPolicy"] = "IfNeeded".into();
            }
            let object = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": REGISTERED_NAME}, "webhooks": [webhook]});
            configurations(&self.client, kind)
                .patch(REGISTERED_NAME, &PatchParams::apply("seaworthy").force(), &Patch::Apply(object))
                .await?;
        }
        Ok(())
    }

    pub async fn remove(&self) -> Result<(), kube::Error> {
        let delete =
            async |kind| match configurations(&self.client, kind).delete(REGISTERED_NAME, &Default::default()).await {
                Err(error) if status_of(&error) != Some(404) => Err(error),
                _ => Ok(()),
            };
        let (validating, mutating) = tokio::join!(delete(VALIDATING), delete(MUTATING));
        validating.and(mutating)
    }
}
