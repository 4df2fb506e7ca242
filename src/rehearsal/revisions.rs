//! The templates that a workload has had, and the one whose pods are ready now.

use kube::api::ListParams;
use serde_json::Value;

use crate::cluster::api_server::ApiServer;
use crate::k8s::kind::{CONTROLLER_REVISIONS, Kind};

pub struct Revision {
    pub template: Value,
    pub is_ready: bool,
    /// In seconds since 1970.
    pub created: i64,
}

/// A template without what controllers, and `kubectl rollout restart`, add to it.
pub fn essence(template: &Value) -> Value {
    let mut template = template.clone();
    let added = serde_json::json!({"$patch": null, "metadata": {
        "creationTimestamp": null, "labels": {"pod-template-hash": null}, "annotations": {"kubectl.kubernetes.io/restartedAt": null},
    }});
    json_patch::merge(&mut template, &added);
    template
}

/// Of a live Deployment, StatefulSet or DaemonSet. Others have none.
pub async fn revisions(
    api_server: &dyn ApiServer,
    kind: &str,
    object: &Value,
    namespace: &str,
) -> Vec<Revision> {
    let resource = match kind {
        "Deployment" => Kind::ReplicaSet.resource(),
        "StatefulSet" | "DaemonSet" => CONTROLLER_REVISIONS,
        _ => return Vec::new(),
    };
    let labels = object["spec"]["selector"]["matchLabels"]
        .as_object()
        .into_iter()
        .flatten();
    let selector: Vec<_> = labels
        .filter_map(|(key, value)| Some(format!("{key}={}", value.as_str()?)))
        .collect();
    let status = &object["status"];
    let is_rolled_out = status["numberReady"].as_i64() > Some(0)
        && status["updatedNumberScheduled"] == status["desiredNumberScheduled"];
    let mut found = Vec::new();
    let mut keep = |_, json: &str| {
        let revision: Value = serde_json::from_str(json).unwrap_or_default();
        let metadata = &revision["metadata"];
        if metadata["ownerReferences"][0]["uid"] != object["metadata"]["uid"] {
            return;
        }
        let template = essence(&revision.get("data").unwrap_or(&revision)["spec"]["template"]);
        let is_ready = match kind {
            "Deployment" => revision["status"]["readyReplicas"].as_i64() > Some(0),
            "StatefulSet" => {
                status["readyReplicas"].as_i64() > Some(0)
                    && status["currentRevision"] == metadata["name"]
            }
            _ => is_rolled_out && template == essence(&object["spec"]["template"]),
        };
        let created = metadata["creationTimestamp"]
            .as_str()
            .and_then(|text| text.parse::<jiff::Timestamp>().ok());
        found.push(Revision {
            template,
            is_ready,
            created: created.map_or(0, |time| time.as_second()),
        });
    };
    // Without them nothing is compared, which only adds doubt.
    let _ = api_server
        .list(
            resource,
            namespace,
            ListParams::default().labels(&selector.join(",")),
            &mut keep,
        )
        .await;
    found
}
