//! Live reads, behind a trait so that tests need no cluster.

use kube::api::ListParams;
use serde::Deserialize;

use crate::evidence::lookup::Lookup;
use crate::k8s::kind::Resource;

/// The little that is read of every object.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Identified {
    pub metadata: Listed,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Listed {
    pub name: String,
    pub namespace: String,
    pub resource_version: String,
    pub r#continue: String,
}

/// Called with each listed object's metadata and JSON.
pub type VisitListed<'a> = &'a mut (dyn FnMut(Listed, &str) + Send);

#[async_trait::async_trait]
pub trait ApiServer: Send + Sync {
    /// An object's JSON.
    async fn get(&self, resource: Resource<'_>, namespace: &str, name: &str) -> Lookup<String>;

    /// The namespace `""` means all.
    async fn list(
        &self,
        resource: Resource<'_>,
        namespace: &str,
        selection: ListParams,
        visit: VisitListed<'_>,
    ) -> Result<(), kube::Error>;

    /// The last lines that a container has logged. `previous`: before its latest restart.
    async fn log(
        &self,
        namespace: &str,
        pod: &str,
        container: &str,
        previous: bool,
    ) -> Result<String, kube::Error>;

    /// The plural of a kind, and whether its objects are in namespaces. Anyone may ask.
    async fn resource_of(&self, api_version: &str, kind: &str) -> Option<(String, bool)>;

    /// Whether the cluster has this resource. Anyone may ask.
    async fn serves(&self, resource: Resource<'_>) -> bool;
}
