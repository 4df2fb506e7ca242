//! The policy that a cluster's seaworthy goes by, as the command line finds it.

use super::live::Live;
use super::questions::{POLICY, PolicyInForce, ask};
use kube::api::ListParams;
use serde_json::Value;

use super::api_server::ApiServer;
use super::webhooks::{VALIDATING, Webhook, list_webhooks};
use crate::evidence::lookup::Lookup;
use crate::k8s::kind::Kind;
use crate::policy::objects::PolicyObject;
use crate::policy::{Policy, PolicyError};

pub struct InstalledPolicy {
    /// The embedded one, overlaid with the server's file.
    pub of_file: Policy,
    pub objects: Vec<PolicyObject>,
    /// A sentence for each part that could not be read.
    pub gaps: Vec<String>,
}

impl InstalledPolicy {
    /// What the user may not read, the server is asked for, from within `namespace`.
    pub async fn read(live: &Live, namespace: &str) -> Result<Self, PolicyError> {
        let found = Self::read_objects(live).await?;
        if found.gaps.is_empty() {
            return Ok(found);
        }
        let Some(Ok(PolicyInForce { file, objects })) = ask(&live.0, namespace, POLICY).await
        else {
            return Ok(found);
        };
        let of_file = file.map_or_else(
            || Ok(Policy::embedded()),
            |(source, text)| Policy::parse(&text, &source),
        )?;
        Ok(Self {
            of_file,
            objects: objects
                .iter()
                .filter_map(|object| PolicyObject::parse(&object.to_string()))
                .collect(),
            gaps: Vec::new(),
        })
    }

    async fn read_objects(api_server: &dyn ApiServer) -> Result<Self, PolicyError> {
        let (mut objects, mut gaps, resource) = (Vec::new(), Vec::new(), Kind::Policy.resource());
        let mut keep = |_, json: &str| objects.extend(PolicyObject::parse(json));
        if api_server
            .list(resource, "", ListParams::default(), &mut keep)
            .await
            .is_err()
            && api_server.serves(resource).await
        {
            gaps.push("The Policy objects could not be read, so they are left out.".to_owned());
        }
        let of_file = match file(api_server).await {
            (source, Lookup::Present(text)) => Policy::parse(&text, &source)?,
            (source, found) => {
                gaps.extend((!found.is_absent()).then(|| {
                    format!("The policy in {source} could not be read, so it is left out.")
                }));
                Policy::embedded()
            }
        };
        Ok(Self {
            of_file,
            objects,
            gaps,
        })
    }
}

/// Where the server's file is, and its text.
async fn file(api_server: &dyn ApiServer) -> (String, Lookup<String>) {
    let is_ours = |webhook: &Webhook| {
        webhook.kind == VALIDATING && webhook.spec.name == "validate.seaworthy.dev"
    };
    let (namespace, name) = match list_webhooks(api_server)
        .await
        .map(|all| all.into_iter().find(is_ours))
    {
        Ok(Some(Webhook {
            policy: Some(text),
            configuration,
            ..
        })) => {
            return (
                format!("the file of {configuration}"),
                Lookup::Present(text),
            );
        }
        Ok(Some(Webhook { spec, .. }))
            if let Some(service) = spec.client_config.service.clone() =>
        {
            (service.namespace, service.name)
        }
        Ok(_) => return (String::new(), Lookup::Absent),
        // Whoever may not list webhook configurations may still read the ConfigMap where the chart puts it by default.
        Err(_) => ("seaworthy-system".to_owned(), "seaworthy".to_owned()),
    };
    let text = |json: String| {
        Some(
            serde_json::from_str::<Value>(&json).ok()?["data"]["policy.yaml"]
                .as_str()?
                .to_owned(),
        )
    };
    let found = api_server
        .get(Kind::ConfigMap.resource(), &namespace, &name)
        .await
        .and_then(text);
    // The server that the webhook calls has some policy, even if it is not where we looked.
    (
        format!("ConfigMap {namespace}/{name}"),
        if found.is_absent() {
            Lookup::Unknown
        } else {
            found
        },
    )
}
