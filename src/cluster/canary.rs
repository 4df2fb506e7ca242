//! A dry run through the API server that shows whether both webhooks are reached.

use kube::api::{ApiResource, DynamicObject, GroupVersionKind, PostParams};
use kube::{Api, Client};
use serde_json::Value;
use serde_json::json;

pub const CANARY_ANNOTATION: &str = "seaworthy.dev/canary";
pub const CANARY_MUTATED: &str = "mutated and validated";
pub const CANARY_REPLY: &str = "the canary was";

pub enum Canary {
    Answered,
    OnlyValidated,
    /// It was admitted without a word from the validating webhook.
    Unanswered,
    Failed(kube::Error),
}

/// It is an HPA because the right to create one is the right to run nothing.
pub async fn dry_run(
    client: &Client,
    namespace: &str,
    mut metadata: Value,
) -> Result<DynamicObject, kube::Error> {
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(
        "autoscaling",
        "v2",
        "HorizontalPodAutoscaler",
    ));
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "seaworthy-canary"});
    let mut object = DynamicObject::new("seaworthy-canary", &resource)
        .data(json!({"spec": {"scaleTargetRef": target, "maxReplicas": 1}}));
    metadata["name"] = "seaworthy-canary".into();
    object.metadata = serde_json::from_value(metadata).map_err(kube::Error::SerdeError)?;
    let api = Api::<DynamicObject>::namespaced_with(client.clone(), namespace, &resource);
    api.create(
        &PostParams {
            dry_run: true,
            field_manager: None,
        },
        &object,
    )
    .await
}

pub async fn send_canary(client: &Client, namespace: &str) -> Canary {
    match dry_run(
        client,
        namespace,
        json!({"annotations": {CANARY_ANNOTATION: "sent"}}),
    )
    .await
    {
        Ok(_) => Canary::Unanswered,
        Err(kube::Error::Api(status)) if status.message.ends_with(CANARY_MUTATED) => {
            Canary::Answered
        }
        Err(kube::Error::Api(status)) if status.message.contains(CANARY_REPLY) => {
            Canary::OnlyValidated
        }
        Err(error) => Canary::Failed(error),
    }
}
