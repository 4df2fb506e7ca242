//! What the cluster would add to a real Pod, and does not add to a rehearsed one.

use crate::k8s::json::{items, text};
use crate::k8s::kind::Resource;
use serde::Serialize;
use serde_json::Value;

use crate::cluster::api_server::ApiServer;
use crate::cluster::webhooks::{MUTATING, Webhook, list_webhooks_of};
use crate::k8s::json::decode;
use crate::k8s::kind::Kind;
use crate::k8s::metadata::{Labels, Marker, Metadata, Object};
use crate::k8s::selector::LabelSelector;
use crate::k8s::workload::Workload;

const CLOUD_IDENTITIES: [&str; 3] = [
    "eks.amazonaws.com/role-arn",
    "iam.gke.io/gcp-service-account",
    "azure.workload.identity/client-id",
];

/// A doubt, if there is one.
pub async fn additions(
    api_server: &dyn ApiServer,
    workload: &Workload,
    namespace: &str,
) -> Option<String> {
    let metadata = async |kind: Kind, namespace, name| -> Option<Metadata> {
        Some(
            decode::<Object<Marker>>(
                &api_server
                    .get(kind.resource(), namespace, name)
                    .await
                    .present()?,
            )
            .ok()?
            .metadata,
        )
    };
    let (account, home, webhooks) = tokio::join!(
        metadata(
            Kind::ServiceAccount,
            namespace,
            workload.pod_spec().account()
        ),
        metadata(Kind::Namespace, "", namespace),
        list_webhooks_of(api_server, MUTATING),
    );
    if account.is_some_and(|account| {
        CLOUD_IDENTITIES
            .iter()
            .any(|key| account.annotations.contains_key(*key))
    }) {
        return Some("its ServiceAccount has a cloud identity".to_owned());
    }
    let Ok(webhooks) = webhooks else {
        return Some("the cluster's mutating webhooks could not be read".to_owned());
    };
    if has_mutating_policy(api_server).await {
        return Some("a MutatingAdmissionPolicy may change its Pods".to_owned());
    }
    let labels = home.map(|home| home.labels).unwrap_or_default();
    let other = webhooks.iter().find(|webhook| {
        !webhook.spec.name.ends_with(".seaworthy.dev") && mutates(webhook, &labels, workload)
    })?;
    Some(format!(
        "the webhook {} may change its Pods",
        other.spec.name
    ))
}

/// For Pods, in any namespace. One that cannot be read counts too.
async fn has_mutating_policy(api_server: &dyn ApiServer) -> bool {
    for version in ["v1", "v1beta1", "v1alpha1"] {
        let resource = Resource {
            group: "admissionregistration.k8s.io",
            version,
            kind: "MutatingAdmissionPolicy",
            plural: "mutatingadmissionpolicies",
            namespaced: false,
        };
        if api_server.serves(resource).await {
            let mut is_found = false;
            let mut visit = |_, json: &str| {
                let policy: Value = serde_json::from_str(json).unwrap_or_default();
                let rules = items(&policy["spec"]["matchConstraints"]["resourceRules"]);
                is_found |= rules
                    .iter()
                    .flat_map(|rule| items(&rule["resources"]))
                    .any(|name| name == "pods" || text(name).starts_with('*'));
            };
            return api_server
                .list(resource, "", Default::default(), &mut visit)
                .await
                .is_err()
                || is_found;
        }
    }
    false
}

fn selects(selector: &impl Serialize, labels: &Labels) -> bool {
    let selector = serde_json::to_string(selector)
        .ok()
        .and_then(|json| decode::<LabelSelector>(&json).ok());
    selector.unwrap_or_default().matches(labels)
}

fn mutates(webhook: &Webhook, namespace_labels: &Labels, workload: &Workload) -> bool {
    let names = |list: &Option<Vec<String>>, wanted: &str| {
        list.iter()
            .flatten()
            .any(|name| name == wanted || name.starts_with('*'))
    };
    let is_for_pods = webhook.spec.rules.iter().flatten().any(|rule| {
        names(&rule.api_groups, "")
            && names(&rule.resources, "pods")
            && names(&rule.operations, "CREATE")
    });
    is_for_pods
        && selects(&webhook.spec.namespace_selector, namespace_labels)
        && selects(
            &webhook.spec.object_selector,
            &workload.pod_metadata().labels,
        )
}
