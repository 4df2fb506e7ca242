//! The two webhook configurations, and the canary that shows whether they work.

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, PostParams};
use kube::{Api, Client};
use serde_json::{Value, json};

use super::Server;
use super::certificate_keeper::POLL;
use crate::cluster::webhooks::{MUTATING, VALIDATING};
use crate::cluster::{describe, status_of};
use crate::model::settings::CustomWorkload;

/// Not the chart's name, so that a trial run never replaces or removes an installation.
const REGISTERED_NAME: &str = "seaworthy-registered";

pub const CANARY_ANNOTATION: &str = "seaworthy.dev/canary";
pub const CANARY_MUTATED: &str = "mutated and validated";
pub const CANARY_REPLY: &str = "the canary was";

pub fn api(client: &Client, kind: &str) -> Api<DynamicObject> {
    Api::all_with(
        client.clone(),
        &ApiResource::from_gvk(&GroupVersionKind::gvk("admissionregistration.k8s.io", "v1", kind)),
    )
}

pub fn ca_bundle(webhook: &Value) -> String {
    let bytes = BASE64_STANDARD.decode(webhook["clientConfig"]["caBundle"].as_str().unwrap_or_default());
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}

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
            tokio::time::sleep(POLL).await;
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
            api(&self.client, kind)
                .patch(REGISTERED_NAME, &PatchParams::apply("seaworthy").force(), &Patch::Apply(object))
                .await?;
        }
        Ok(())
    }

    pub async fn remove(&self) -> Result<(), kube::Error> {
        let delete = async |kind| match api(&self.client, kind).delete(REGISTERED_NAME, &Default::default()).await {
            Err(error) if status_of(&error) != Some(404) => Err(error),
            _ => Ok(()),
        };
        let (validating, mutating) = tokio::join!(delete(VALIDATING), delete(MUTATING));
        validating.and(mutating)
    }
}

pub enum Canary {
    Answered,
    OnlyValidated,
    /// It was admitted without a word from the validating webhook.
    Unanswered,
    Failed(kube::Error),
}

/// Sends a dry run through the API server. It is an HPA because the right to create one is the right to run nothing.
pub async fn send_canary(client: &Client, namespace: &str) -> Canary {
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("autoscaling", "v2", "HorizontalPodAutoscaler"));
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "seaworthy-canary"});
    let mut object = DynamicObject::new("seaworthy-canary", &resource)
        .data(json!({"spec": {"scaleTargetRef": target, "maxReplicas": 1}}));
    object.metadata.annotations = Some([(CANARY_ANNOTATION.to_owned(), "sent".to_owned())].into());
    let api = Api::<DynamicObject>::namespaced_with(client.clone(), namespace, &resource);
    match api.create(&PostParams { dry_run: true, field_manager: None }, &object).await {
        Ok(_) => Canary::Unanswered,
        Err(kube::Error::Api(status)) if status.message.ends_with(CANARY_MUTATED) => Canary::Answered,
        Err(kube::Error::Api(status)) if status.message.contains(CANARY_REPLY) => Canary::OnlyValidated,
        Err(error) => Canary::Failed(error),
    }
}
