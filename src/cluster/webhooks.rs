//! Webhook configurations, ours and others', and whether anything stands behind them.

use base64::prelude::{BASE64_STANDARD, Engine};
use k8s_openapi::api::admissionregistration::v1::{ServiceReference, ValidatingWebhook};
use k8s_openapi::api::discovery::v1::EndpointSlice;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams};
use kube::{Api, Client};
use serde::Deserialize;
use serde_json::Value;

use super::api_server::ApiServer;
use crate::evidence::inventory::Backing;
use crate::evidence::lookup::Lookup;
use crate::k8s::json::decode;
use crate::k8s::kind::{Kind, Resource};
use crate::k8s::metadata::{Metadata, Object};
use crate::k8s::objects::Service;
use crate::k8s::pod::PodSpec;

pub const MUTATING: &str = "MutatingWebhookConfiguration";
pub const VALIDATING: &str = "ValidatingWebhookConfiguration";

/// On the configurations of a server that runs outside the cluster: its policy file, for the command line to find.
pub const POLICY_ANNOTATION: &str = "seaworthy.dev/policy";

pub struct Webhook {
    pub kind: &'static str,
    pub configuration: String,
    pub policy: Option<String>,
    /// A mutating webhook has all the fields of a validating one.
    pub spec: ValidatingWebhook,
}

impl Webhook {
    pub fn fails_closed(&self) -> bool {
        self.spec.failure_policy.as_deref() != Some("Ignore")
    }
}

pub async fn list_webhooks(api_server: &dyn ApiServer) -> Result<Vec<Webhook>, kube::Error> {
    let mut all = list_webhooks_of(api_server, MUTATING).await?;
    all.extend(list_webhooks_of(api_server, VALIDATING).await?);
    Ok(all)
}

pub async fn list_webhooks_of(
    api_server: &dyn ApiServer,
    kind: &'static str,
) -> Result<Vec<Webhook>, kube::Error> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Configuration {
        metadata: Metadata,
        webhooks: Vec<ValidatingWebhook>,
    }
    let mut found = Vec::new();
    let plural = &format!("{}s", kind.to_lowercase());
    let resource = Resource {
        group: "admissionregistration.k8s.io",
        version: "v1",
        kind,
        plural,
        namespaced: false,
    };
    api_server
        .list(resource, "", ListParams::default(), &mut |listed, json| {
            let Configuration { metadata, webhooks } = decode(json).unwrap_or_default();
            found.extend(webhooks.into_iter().map(|spec| Webhook {
                kind,
                configuration: listed.name.clone(),
                policy: metadata.annotations.get(POLICY_ANNOTATION).cloned(),
                spec,
            }));
        })
        .await?;
    Ok(found)
}

/// Where a seaworthy may keep its objects: beside the Service that its webhooks name, or else where it does by default.
pub async fn server_namespaces(api_server: &dyn ApiServer) -> Vec<String> {
    let ours = list_webhooks(api_server)
        .await
        .unwrap_or_default()
        .into_iter()
        .filter(|webhook| webhook.spec.name == "validate.seaworthy.dev");
    let named = ours
        .filter_map(|webhook| Some(webhook.spec.client_config.service?.namespace))
        .take(1);
    named
        .chain(["seaworthy-system".to_owned(), "kube-system".to_owned()])
        .collect()
}

/// That of an installed server's pods.
pub async fn server_image(api_server: &dyn ApiServer) -> Option<String> {
    let (namespace, mut image) = (
        server_namespaces(api_server).await.into_iter().next()?,
        None,
    );
    let mut keep = |_, json: &str| {
        image = decode::<Object<PodSpec>>(json)
            .ok()
            .and_then(|pod| Some(pod.spec.containers.first()?.image.clone()))
    };
    api_server
        .list(
            Kind::Pod.resource(),
            &namespace,
            ListParams::default().labels("app.kubernetes.io/name=seaworthy"),
            &mut keep,
        )
        .await
        .ok()?;
    image
}

pub async fn backing(api_server: &dyn ApiServer, service: &ServiceReference) -> Backing {
    match api_server
        .get(Kind::Service.resource(), &service.namespace, &service.name)
        .await
    {
        Lookup::Absent => return Backing::NoService,
        Lookup::Present(json)
            if decode::<Object<Service>>(&json)
                .is_ok_and(|found| found.spec.r#type != "ExternalName") => {}
        _ => return Backing::Unknown,
    }
    let selector =
        ListParams::default().labels(&format!("kubernetes.io/service-name={}", service.name));
    let resource = Resource {
        group: "discovery.k8s.io",
        version: "v1",
        kind: "EndpointSlice",
        plural: "endpointslices",
        namespaced: true,
    };
    let mut ready = 0;
    let mut count = |_, json: &str| {
        let endpoints = decode::<EndpointSlice>(json)
            .unwrap_or_default()
            .endpoints
            .into_iter()
            .flatten();
        ready += endpoints
            .filter(|endpoint| {
                endpoint
                    .conditions
                    .as_ref()
                    .and_then(|conditions| conditions.ready)
                    != Some(false)
            })
            .count();
    };
    match (
        api_server
            .list(resource, &service.namespace, selector, &mut count)
            .await,
        ready,
    ) {
        (Err(_), _) => Backing::Unknown,
        (_, 0) => Backing::NoEndpoints,
        _ => Backing::Endpoints(ready),
    }
}

pub fn configurations(client: &Client, kind: &str) -> Api<DynamicObject> {
    Api::all_with(
        client.clone(),
        &ApiResource::from_gvk(&GroupVersionKind::gvk(
            "admissionregistration.k8s.io",
            "v1",
            kind,
        )),
    )
}

pub fn ca_bundle(webhook: &Value) -> String {
    let bytes = BASE64_STANDARD.decode(
        webhook["clientConfig"]["caBundle"]
            .as_str()
            .unwrap_or_default(),
    );
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}
