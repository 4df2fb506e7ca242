//! Reads straight from the API server.

use std::time::Duration;

use futures::AsyncReadExt;
use kube::Client;
use kube::api::{GetParams, ListParams, LogParams};
use kube::core::{DynamicObject, Request, Resource as _};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::api_server::{ApiServer, Identified, Listed, VisitListed};
use super::client::{ConnectError, api_resource, connect, status_of};
use crate::evidence::lookup::Lookup;
use crate::k8s::kind::{Kind, Resource};

const LOG_LINES: i64 = 10;
const PAGE_SIZE: u32 = 250;

#[derive(Clone)]
pub struct Live(pub Client);

#[derive(Deserialize)]
struct Page<'a> {
    metadata: Listed,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

fn request(resource: Resource, namespace: &str) -> Request {
    Request::new(DynamicObject::url_path(
        &api_resource(resource),
        Some(namespace).filter(|name| !name.is_empty()),
    ))
}

/// Names come from manifests, and must not steer a request anywhere else.
fn is_safe_name(name: &str) -> bool {
    name.len() <= 253
        && !matches!(name, "." | "..")
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-._:".contains(&byte))
}

impl Live {
    /// Connects, and makes sure that the cluster answers: a report from one that does not would be empty and look clean.
    pub async fn reach(
        context: Option<String>,
        file: Option<&std::path::Path>,
    ) -> Result<Self, ConnectError> {
        let client = connect(context, file).await?;
        match tokio::time::timeout(Duration::from_secs(20), client.list_core_api_versions()).await {
            Ok(Ok(_)) => Ok(Self(client)),
            Ok(Err(error)) => Err(ConnectError::Request(error.into())),
            Err(_) => Err(ConnectError::Timeout),
        }
    }
}

#[async_trait::async_trait]
impl ApiServer for Live {
    async fn serves(&self, resource: Resource<'_>) -> bool {
        let listed = self
            .0
            .list_api_group_resources(&api_resource(resource).api_version)
            .await;
        match listed {
            Ok(group) => group
                .resources
                .iter()
                .any(|served| served.name == resource.plural),
            Err(error) => status_of(&error) != Some(404),
        }
    }

    async fn log(
        &self,
        namespace: &str,
        pod: &str,
        container: &str,
        previous: bool,
    ) -> Result<String, kube::Error> {
        let params = LogParams {
            container: Some(container.to_owned()),
            previous,
            tail_lines: Some(LOG_LINES),
            limit_bytes: Some(16 << 10),
            ..LogParams::default()
        };
        let request = request(Kind::Pod.resource(), namespace)
            .logs(pod, &params)
            .map_err(kube::Error::BuildRequest)?;
        let mut bytes = Vec::new();
        std::pin::pin!(self.0.request_stream(request).await?)
            .read_to_end(&mut bytes)
            .await
            .map_err(kube::Error::ReadEvents)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    async fn resource_of(&self, api_version: &str, kind: &str) -> Option<(String, bool)> {
        let (group, version) = api_version.split_once('/')?;
        (is_safe_name(group) && is_safe_name(version)).then_some(())?;
        let mut all = self
            .0
            .list_api_group_resources(api_version)
            .await
            .ok()?
            .resources
            .into_iter();
        all.find(|found| found.kind == kind && !found.name.contains('/'))
            .map(|found| (found.name, found.namespaced))
    }

    async fn get(&self, resource: Resource<'_>, namespace: &str, name: &str) -> Lookup<String> {
        let request = request(resource, namespace).get(name, &GetParams::default());
        let Some(request) = request
            .ok()
            .filter(|_| is_safe_name(name) && is_safe_name(namespace))
        else {
            return Lookup::Unknown;
        };
        match self.0.request_text(request).await {
            Ok(json) => Lookup::Present(json),
            Err(error) if status_of(&error) == Some(404) => Lookup::Absent,
            Err(_) => Lookup::Unknown,
        }
    }

    async fn list(
        &self,
        resource: Resource<'_>,
        namespace: &str,
        selection: ListParams,
        visit: VisitListed<'_>,
    ) -> Result<(), kube::Error> {
        if !is_safe_name(namespace) {
            let error = kube::core::request::Error::Validation(format!(
                "{namespace:?} is no namespace's name"
            ));
            return Err(kube::Error::BuildRequest(error));
        }
        let mut params = selection.limit(PAGE_SIZE);
        loop {
            let text = self
                .0
                .request_text(
                    request(resource, namespace)
                        .list(&params)
                        .map_err(kube::Error::BuildRequest)?,
                )
                .await?;
            let page: Page = serde_json::from_str(&text).map_err(kube::Error::SerdeError)?;
            for item in page.items.unwrap_or_default() {
                visit(
                    serde_json::from_str::<Identified>(item.get())
                        .map_err(kube::Error::SerdeError)?
                        .metadata,
                    item.get(),
                );
            }
            if page.metadata.r#continue.is_empty() {
                return Ok(());
            }
            params.continue_token = Some(page.metadata.r#continue);
        }
    }
}
