//! What a Pod can learn of itself, as it would be in its own namespace.

use base64::prelude::*;
use serde_json::{Value, json};

use crate::analysis::pod::rehearsal_plan::Plan;
use crate::analysis::pod::resources::Amounts;
use crate::k8s::objects::Service;
use crate::k8s::quantity::Quantity;
use crate::k8s::workload::Workload;

pub struct PodIdentity {
    pub name: String,
    namespace: String,
    account: String,
    labels: Value,
    annotations: Value,
}

impl PodIdentity {
    pub fn of(workload: &Workload, namespace: &str, plan: &Plan) -> Self {
        let (metadata, own) = (&plan.template["metadata"], workload.name());
        let (mut labels, mut annotations) = (json!({}), json!({}));
        json_patch::merge(
            &mut labels,
            metadata
                .get("labels")
                .filter(|map| map.is_object())
                .unwrap_or(&json!({})),
        );
        json_patch::merge(
            &mut annotations,
            metadata
                .get("annotations")
                .filter(|map| map.is_object())
                .unwrap_or(&json!({})),
        );
        let ordinal = workload.controls.ordinals.start;
        let name = match workload.kind.as_str() {
            "Pod" => own.trim_end_matches('-').to_owned(),
            "StatefulSet" => format!("{own}-{ordinal}"),
            "Deployment" | "CronJob" => format!("{own}-7c9d5b6f48-x2k4p"),
            _ => format!("{own}-x2k4p"),
        };
        let of_controller = match workload.kind.as_str() {
            "StatefulSet" => {
                json!({"statefulset.kubernetes.io/pod-name": name, "apps.kubernetes.io/pod-index": ordinal.to_string(), "controller-revision-hash": format!("{own}-7c9d5b6f48")})
            }
            "Deployment" => json!({"pod-template-hash": "7c9d5b6f48"}),
            "Job" | "CronJob" => json!({"job-name": own, "batch.kubernetes.io/job-name": own}),
            _ => json!({}),
        };
        json_patch::merge(&mut labels, &of_controller);
        Self {
            name,
            namespace: namespace.to_owned(),
            account: workload.pod_spec().account().to_owned(),
            labels,
            annotations,
        }
    }

    /// `None` for a field that is true of the rehearsed Pod too, such as its address.
    pub fn field(&self, path: &str) -> Option<String> {
        let (field, key) = path
            .strip_suffix("']")
            .and_then(|path| path.split_once("['"))
            .unzip();
        let map = match field.unwrap_or(path) {
            "metadata.name" => return Some(self.name.clone()),
            "metadata.namespace" => return Some(self.namespace.clone()),
            "spec.serviceAccountName" => return Some(self.account.clone()),
            "metadata.labels" => &self.labels,
            "metadata.annotations" => &self.annotations,
            _ => return None,
        };
        Some(match key {
            Some(key) => map[key].as_str().unwrap_or_default().to_owned(),
            None => map
                .as_object()?
                .iter()
                .map(|(key, value)| format!("{key}={value}"))
                .collect::<Vec<_>>()
                .join("\n"),
        })
    }

    /// Whether the Pod reads a label or an annotation that its template lacks, such as its node's zone.
    pub fn lacks_what_is_read(&self, template: &Value) -> bool {
        match template {
            Value::Object(fields) => match fields.get("fieldPath").and_then(Value::as_str) {
                Some(path) => self.field(path).is_some_and(|value| value.is_empty()),
                None => fields.values().any(|inner| self.lacks_what_is_read(inner)),
            },
            Value::Array(items) => items.iter().any(|item| self.lacks_what_is_read(item)),
            _ => false,
        }
    }

    /// It has the claims of a real one, and a signature that nobody accepts.
    pub fn token(&self, audience: Option<&str>) -> String {
        let (namespace, account) = (&self.namespace, &self.account);
        let claims = json!({
            "iss": "https://kubernetes.default.svc", "aud": [audience.unwrap_or("https://kubernetes.default.svc")], "iat": 1_700_000_000, "exp": 4_000_000_000u64,
            "sub": format!("system:serviceaccount:{namespace}:{account}"),
            "kubernetes.io": {"namespace": namespace, "pod": {"name": self.name}, "serviceaccount": {"name": account}},
        });
        let parts = [
            json!({"alg": "RS256", "kid": "rehearsal"}).to_string(),
            claims.to_string(),
            "0".repeat(256),
        ];
        parts
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part))
            .join(".")
    }
}

/// What a `resourceFieldRef` gives. `None` for a limit that is not set, which stands for the node's size.
pub fn resource_field(
    reference: &Value,
    (requests, limits): &(Amounts, Amounts),
) -> Option<String> {
    let amount = match reference["resource"].as_str()?.split_once('.')? {
        ("requests", resource) => requests.get(resource).copied().unwrap_or(0),
        (_, resource) => *limits.get(resource)?,
    };
    let divisor = serde_json::from_value::<Quantity>(reference["divisor"].clone())
        .map_or(0, |divisor| divisor.millis);
    let divisor = if divisor > 0 { divisor } else { 1000 };
    Some(((amount + divisor - 1) / divisor).to_string())
}

/// The variables that the kubelet sets for a Service.
pub fn service_links(name: &str, service: &Service) -> Vec<(String, String)> {
    let variable = |name: &str| name.to_uppercase().replace('-', "_");
    // A Service in a file has no address yet.
    let host = if service.cluster_ip.is_empty() {
        "192.0.2.1"
    } else {
        &service.cluster_ip
    };
    let (prefix, bracketed) = (
        variable(name),
        if host.contains(':') {
            format!("[{host}]")
        } else {
            host.to_owned()
        },
    );
    let mut links = vec![(format!("{prefix}_SERVICE_HOST"), host.to_owned())];
    for (index, port) in service.ports.iter().enumerate() {
        let (number, protocol) = (
            port.port.to_string(),
            if port.protocol.is_empty() {
                "TCP"
            } else {
                &port.protocol
            },
        );
        let (url, stem) = (
            format!("{}://{bracketed}:{number}", protocol.to_lowercase()),
            format!("{prefix}_PORT_{number}_{protocol}"),
        );
        if index == 0 {
            links.extend([
                (format!("{prefix}_SERVICE_PORT"), number.clone()),
                (format!("{prefix}_PORT"), url.clone()),
            ]);
        }
        if !port.name.is_empty() {
            links.push((
                format!("{prefix}_SERVICE_PORT_{}", variable(&port.name)),
                number.clone(),
            ));
        }
        links.extend([
            (format!("{stem}_PROTO"), protocol.to_lowercase()),
            (format!("{stem}_PORT"), number),
            (format!("{stem}_ADDR"), host.to_owned()),
            (stem, url),
        ]);
    }
    links
}
