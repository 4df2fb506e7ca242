//! Webhook configurations, ours and others', and whether anything stands behind them.

use k8s_openapi::api::admissionregistration::v1::{ServiceReference, ValidatingWebhook};
use k8s_openapi::api::discovery::v1::EndpointSlice;
use kube::Api;
use kube::api::ListParams;
use serde::Deserialize;

use super::live::Live;
use crate::model::evidence::{Kind, Lookup, Resource};
use crate::model::facts::Service;
use crate::model::json::decode;
use crate::model::workload::Object;

pub const MUTATING: &str = "MutatingWebhookConfiguration";
pub const VALIDATING: &str = "ValidatingWebhookConfiguration";

pub struct Webhook {
    pub kind: &'static str,
    pub configuration: String,
    /// A mutating webhook has all the fields of a validating one.
    pub spec: ValidatingWebhook,
}

impl Webhook {
    pub fn fails_closed(&self) -> bool {
        self.spec.failure_policy.as_deref() != Some("Ignore")
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Backing {
    NoService,
    NoEndpoints,
    Endpoints(usize),
    Unknown,
}

impl Live {
    pub async fn webhooks(&self) -> Result<Vec<Webhook>, kube::Error> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Configuration {
            webhooks: Vec<ValidatingWebhook>,
        }
        let mut found = Vec::new();
        for (kind, plural) in
            [(MUTATING, "mutatingwebhookconfigurations"), (VALIDATING, "validatingwebhookconfigurations")]
        {
            let resource =
                Resource { group: "admissionregistration.k8s.io", version: "v1", kind, plural, namespaced: false };
            self.list(resource, "", "", |identity, json| {
                let webhooks = decode::<Configuration>(json).unwrap_or_default().webhooks;
                found.extend(webhooks.into_iter().map(|spec| Webhook {
                    kind,
                    configuration: identity.name.clone(),
                    spec,
                }));
            })
            .await?;
        }
        Ok(found)
    }

    pub async fn backing(&self, service: &ServiceReference) -> Backing {
        match self.get(Kind::Service.resource(), &service.namespace, &service.name).await {
            Lookup::Absent => return Backing::NoService,
            Lookup::Present(json)
                if decode::<Object<Service>>(&json).is_ok_and(|found| found.spec.r#type != "ExternalName") => {}
            _ => return Backing::Unknown,
        }
        let selector = ListParams::default().labels(&format!("kubernetes.io/service-name={}", service.name));
        let Ok(slices) = Api::<EndpointSlice>::namespaced(self.0.clone(), &service.namespace).list(&selector).await
        else {
            return Backing::Unknown;
        };
        let endpoints = slices.iter().flat_map(|slice| &slice.endpoints);
        match endpoints
            .filter(|endpoint| endpoint.conditions.as_ref().and_then(|conditions| conditions.ready) != Some(false))
            .count()
        {
            0 => Backing::NoEndpoints,
            ready => Backing::Endpoints(ready),
        }
    }
}
