//! Reads straight from the API server.

use std::time::Duration;

use kube::Client;
use kube::api::{GetParams, ListParams};
use kube::core::{DynamicObject, Request, Resource as _};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::answers::{Answer, Objects};
use super::{ConnectError, api_resource, connect, describe, status_of};
use crate::model::evidence::{Kind, Lookup, Query, Resource};
use crate::model::facts::summarize;
use crate::model::keyring::{CONFIG_JSON_TYPE, LEGACY_TYPE};

const PAGE_SIZE: u32 = 250;

#[derive(Clone)]
pub struct Live(pub Client);

/// The little that is read of every object.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Identified {
    pub metadata: Identity,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Identity {
    pub name: String,
    pub namespace: String,
    pub resource_version: String,
    pub r#continue: String,
}

#[derive(Deserialize)]
struct Page<'a> {
    metadata: Identity,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

fn request(resource: Resource, namespace: &str) -> Request {
    Request::new(DynamicObject::url_path(&api_resource(resource), Some(namespace).filter(|name| !name.is_empty())))
}

/// Names come from manifests, and must not steer a request anywhere else.
fn is_safe_name(name: &str) -> bool {
    name.len() <= 253
        && !matches!(name, "." | "..")
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:".contains(&byte))
}

impl Live {
    /// Connects, and makes sure that the cluster answers: a report from one that does not would be empty and look clean.
    pub async fn reach(context: Option<String>, file: Option<&std::path::Path>) -> Result<Self, ConnectError> {
        let client = connect(context, file).await?;
        match tokio::time::timeout(Duration::from_secs(20), client.list_core_api_versions()).await {
            Ok(Ok(_)) => Ok(Self(client)),
            Ok(Err(error)) => Err(ConnectError(describe(&error))),
            Err(_) => Err(ConnectError("it did not answer within 20 s".to_owned())),
        }
    }

    /// Whether the cluster has this group and version. Anyone may ask.
    pub async fn serves(&self, resource: Resource<'_>) -> bool {
        let listed = self.0.list_api_group_resources(&api_resource(resource).api_version).await;
        !listed.is_err_and(|error| status_of(&error) == Some(404))
    }

    /// An object's JSON.
    pub async fn get(&self, resource: Resource<'_>, namespace: &str, name: &str) -> Lookup<String> {
        let request = request(resource, namespace).get(name, &GetParams::default());
        let Some(request) = request.ok().filter(|_| is_safe_name(name) && is_safe_name(namespace)) else {
            return Lookup::Unknown;
        };
        match self.0.request_text(request).await {
            Ok(json) => Lookup::Present(json),
            Err(error) if status_of(&error) == Some(404) => Lookup::Absent,
            Err(_) => Lookup::Unknown,
        }
    }

    /// Visits each object's JSON, a page at a time. The namespace `""` means all.
    pub async fn list(
        &self,
        resource: Resource<'_>,
        namespace: &str,
        fields: &str,
        mut visit: impl FnMut(Identity, &str),
    ) -> Result<(), kube::Error> {
        let mut params = ListParams::default().limit(PAGE_SIZE);
        params.field_selector = Some(fields.to_owned()).filter(|fields| !fields.is_empty());
        loop {
            let text = self
                .0
                .request_text(request(resource, namespace).list(&params).map_err(kube::Error::BuildRequest)?)
                .await?;
            let page: Page = serde_json::from_str(&text).map_err(kube::Error::SerdeError)?;
            for item in page.items.unwrap_or_default() {
                visit(
                    serde_json::from_str::<Identified>(item.get()).map_err(kube::Error::SerdeError)?.metadata,
                    item.get(),
                );
            }
            if page.metadata.r#continue.is_empty() {
                return Ok(());
            }
            params.continue_token = Some(page.metadata.r#continue);
        }
    }

    pub async fn answer(&self, Query { kind, namespace, name }: &Query) -> Answer {
        if let Some(name) = name {
            return Answer::One(match self.get(kind.resource(), namespace, name).await {
                Lookup::Present(json) => summarize(kind, &json).map_or(Lookup::Unknown, Lookup::Present),
                Lookup::Absent => Lookup::Absent,
                Lookup::Unknown => Lookup::Unknown,
            });
        }
        // Secrets are only ever scanned for pull secrets, so the others need not be read.
        let selectors = if *kind == Kind::Secret {
            vec![format!("type={CONFIG_JSON_TYPE}"), format!("type={LEGACY_TYPE}")]
        } else {
            vec![String::new()]
        };
        let (mut objects, mut is_whole) = (Objects::default(), is_safe_name(namespace));
        for fields in selectors.iter().filter(|_| is_safe_name(namespace)) {
            let listed = self.list(kind.resource(), namespace, fields, |identity, json| match summarize(kind, json) {
                Ok(fact) => drop(objects.entry(identity.namespace).or_default().insert(identity.name, fact)),
                Err(_) => is_whole = false,
            });
            let is_listed = listed.await.is_ok();
            is_whole &= is_listed;
        }
        Answer::All(is_whole.then_some(objects))
    }
}
