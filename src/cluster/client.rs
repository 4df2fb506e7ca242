//! Connecting to the API server, and reading its errors.

use std::path::Path;
use std::time::Duration;

use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::core::{ApiResource, GroupVersionKind};
use kube::{Client, Config};

use crate::k8s::kind::Resource;

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error(
        "cannot connect to the cluster: there is no usable kubeconfig, and this is no Pod. Set KUBECONFIG"
    )]
    NoConfiguration,
    #[error("cannot connect to the cluster: {0}")]
    Kubeconfig(Box<kube::config::KubeconfigError>),
    #[error("cannot connect to the cluster: {}", describe(&**.0))]
    Request(Box<kube::Error>),
    #[error("cannot connect to the cluster: it did not answer within 20 s")]
    Timeout,
}

/// A client from the kubeconfig, or from the Pod's ServiceAccount.
pub async fn connect(context: Option<String>, file: Option<&Path>) -> Result<Client, ConnectError> {
    let fail = |error| ConnectError::Kubeconfig(Box::new(error));
    let options = KubeConfigOptions {
        context,
        ..Default::default()
    };
    let mut config = match file {
        Some(file) => {
            Config::from_custom_kubeconfig(Kubeconfig::read_from(file).map_err(fail)?, &options)
                .await
                .map_err(fail)?
        }
        None if options.context.is_some() => {
            Config::from_kubeconfig(&options).await.map_err(fail)?
        }
        None => Config::infer()
            .await
            .map_err(|_| ConnectError::NoConfiguration)?,
    };
    config.connect_timeout = Some(Duration::from_secs(5));
    // A proxy in the environment is for registries. The API server is reached directly, unless the kubeconfig says otherwise.
    let host = config.cluster_url.host().unwrap_or_default();
    if std::env::var("KUBERNETES_SERVICE_HOST").is_ok_and(|own| host.contains(&own))
        || matches!(host, "127.0.0.1" | "localhost" | "[::1]")
    {
        config.proxy_url = None;
    }
    Client::try_from(config).map_err(|error| ConnectError::Request(error.into()))
}

pub fn api_resource(resource: Resource) -> ApiResource {
    ApiResource::from_gvk_with_plural(
        &GroupVersionKind::gvk(resource.group, resource.version, resource.kind),
        resource.plural,
    )
}

/// The HTTP status with which the API server refused.
pub fn status_of(error: &kube::Error) -> Option<u16> {
    match error {
        kube::Error::Api(status) => Some(status.code),
        _ => None,
    }
}

/// An error's innermost cause, which is the one that says something.
pub fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    let mut causes = std::iter::successors(Some(error), |error| error.source());
    let status = causes.clone().find_map(|cause| match cause.downcast_ref() {
        Some(kube::Error::Api(status)) => Some(status.message.clone()),
        _ => None,
    });
    status.unwrap_or_else(|| causes.by_ref().last().unwrap_or(error).to_string())
}
