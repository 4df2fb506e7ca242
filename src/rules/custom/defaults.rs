//! The API server's defaults, so that an expression sees in a file what it would see in a review.

use serde_json::{Map, Value, json};

use crate::k8s::image_ref::ImageRef;
use crate::k8s::json::pointer;
use crate::k8s::workload::Workload;

fn fill(target: &mut Value, defaults: Value) {
    if let (Some(target), Value::Object(defaults)) = (target.as_object_mut(), defaults) {
        target.retain(|_, value| !value.is_null());
        for (key, value) in defaults {
            target.entry(key).or_insert(value);
        }
    }
}

fn items<'a>(parent: &'a mut Value, list: &str) -> impl Iterator<Item = &'a mut Value> {
    parent
        .get_mut(list)
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
}

pub fn apply(object: &mut Value, workload: &Workload, namespace: &str) {
    object
        .get_mut("metadata")
        .into_iter()
        .for_each(|metadata| fill(metadata, json!({"namespace": namespace})));
    let of_spec = match (workload.group.as_str(), workload.kind.as_str()) {
        ("apps", "Deployment") => {
            json!({"replicas": 1, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600,
            "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}}})
        }
        ("apps", "StatefulSet" | "ReplicaSet") | ("", "ReplicationController") => {
            json!({"replicas": 1})
        }
        ("batch", "Job") => json!({"parallelism": 1, "backoffLimit": 6, "suspend": false}),
        ("batch", "CronJob") => json!({"concurrencyPolicy": "Allow", "suspend": false}),
        ("apps" | "", _) => json!({}),
        _ => return,
    };
    object
        .get_mut("spec")
        .into_iter()
        .for_each(|spec| fill(spec, of_spec.clone()));
    let Some(pod) = object.pointer_mut(&pointer(&workload.pod_field)) else {
        return;
    };
    fill(
        pod,
        json!({"restartPolicy": "Always", "dnsPolicy": "ClusterFirst", "schedulerName": "default-scheduler", "securityContext": {}, "terminationGracePeriodSeconds": 30}),
    );
    if workload.is_pod() {
        fill(
            pod,
            json!({"serviceAccountName": "default", "enableServiceLinks": true}),
        );
    }
    for list in ["initContainers", "containers"] {
        items(pod, list).for_each(|container| default_container(container, workload.is_pod()));
    }
}

fn default_container(container: &mut Value, is_pod: bool) {
    let image = ImageRef::parse(container["image"].as_str().unwrap_or_default());
    fill(
        container,
        json!({"imagePullPolicy": image.map_or("IfNotPresent", |image| image.pull_policy("")), "resources": {}}),
    );
    for side in ["/resources/requests", "/resources/limits"] {
        let amounts = container
            .pointer_mut(side)
            .and_then(Value::as_object_mut)
            .into_iter()
            .flat_map(Map::values_mut);
        amounts
            .filter(|amount| amount.is_number())
            .for_each(|amount| *amount = amount.to_string().into());
    }
    items(container, "ports").for_each(|port| fill(port, json!({"protocol": "TCP"})));
    for probe in ["startupProbe", "readinessProbe", "livenessProbe"] {
        let timing = json!({"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3});
        container
            .get_mut(probe)
            .into_iter()
            .for_each(|probe| fill(probe, timing.clone()));
    }
    if let Some(resources) = container
        .get_mut("resources")
        .filter(|resources| is_pod && resources["limits"].is_object())
    {
        let limits = resources["limits"].clone();
        fill(resources, json!({"requests": {}}));
        fill(&mut resources["requests"], limits);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quantity_is_text_as_in_a_review() {
        let mut container = json!({"resources": {"limits": {"cpu": 1}}});
        default_container(&mut container, true);
        assert_eq!(
            container["resources"],
            json!({"limits": {"cpu": "1"}, "requests": {"cpu": "1"}})
        );
    }
}
