//! The namespace in which rehearsals run, and the objects that bound what may run there. The chart installs the same.

use std::time::Duration;

use k8s_openapi::api::core::v1::Namespace;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, PostParams};
use kube::{Api, Client};
use serde_json::json;

use super::pod::OwnImage;
use crate::cluster::client::{api_resource, describe};
use crate::evidence::rehearsal::REHEARSAL_NAMESPACE;
use crate::k8s::kind::Kind;
use crate::k8s::yaml;

const GUARDS: &str = include_str!("../../deploy/chart/files/rehearsal.yaml");
const IMAGE_ANNOTATION: &str = "seaworthy.dev/rehearsal-image";
const PULL_SECRETS_ANNOTATION: &str = "seaworthy.dev/rehearsal-pull-secrets";
const MAKER_ANNOTATION: &str = "seaworthy.dev/rehearsal-made-by";
const COMMAND: &str = "command";

#[derive(Debug, thiserror::Error)]
pub enum GuardError {
    #[error("cannot set up the namespace {REHEARSAL_NAMESPACE}, which takes an administrator's rights: {}", describe(&**.0))]
    Api(Box<kube::Error>),
    #[error("seaworthy is not installed in this cluster, so name its image with --image")]
    NoImage,
    #[error("the installed chart lets only {0} seal a rehearsal, so leave out --image")]
    OtherImage(String),
    #[error("the API server does not enforce the ValidatingAdmissionPolicy {REHEARSAL_NAMESPACE}")]
    NotEnforced,
}

impl From<kube::Error> for GuardError {
    fn from(error: kube::Error) -> Self {
        Self::Api(error.into())
    }
}

/// The image that the guards allow, and whether the chart keeps them. `None` if there are none.
pub async fn installed(client: &Client) -> Result<Option<(OwnImage, bool)>, kube::Error> {
    let namespace = Api::<Namespace>::all(client.clone())
        .get_opt(REHEARSAL_NAMESPACE)
        .await?;
    let annotations = namespace
        .and_then(|namespace| namespace.metadata.annotations)
        .unwrap_or_default();
    let pull_secrets = annotations
        .get(PULL_SECRETS_ANNOTATION)
        .into_iter()
        .flat_map(|names| names.split_terminator(','))
        .map(str::to_owned)
        .collect();
    let is_of_chart = annotations
        .get(MAKER_ANNOTATION)
        .is_some_and(|maker| maker != COMMAND);
    Ok(annotations.get(IMAGE_ANNOTATION).map(|name| {
        (
            OwnImage {
                name: name.clone(),
                pull_secrets,
            },
            is_of_chart,
        )
    }))
}

/// Makes the guards, unless the chart has. `asked`: the image that the user names. `of_server`: the installed server's.
pub async fn ensure(
    client: &Client,
    asked: Option<&str>,
    of_server: Option<String>,
    slots: usize,
) -> Result<OwnImage, GuardError> {
    let earlier = match installed(client).await? {
        Some((image, true)) if asked.is_none_or(|name| name == image.name) => return Ok(image),
        Some((image, true)) => return Err(GuardError::OtherImage(image.name)),
        found => found.map(|(image, _)| image.name),
    };
    let name = asked
        .map(str::to_owned)
        .or(of_server)
        .or(earlier)
        .ok_or(GuardError::NoImage)?;
    let text = GUARDS
        .replace("$IMAGE", &name)
        .replace("$MAKER", COMMAND)
        .replace("$PULL_SECRETS", "")
        .replace("$SERVER", "");
    let text = text
        .replace("$JOBS", &(2 * slots).to_string())
        .replace("$PODS", &(4 * slots).to_string());
    for (object, _) in yaml::documents(&text).into_iter().flatten() {
        let (group, version) = object["apiVersion"]
            .as_str()
            .and_then(|both| both.split_once('/'))
            .unwrap_or(("", "v1"));
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(
            group,
            version,
            object["kind"].as_str().unwrap_or_default(),
        ));
        let api: Api<DynamicObject> = match object["metadata"]["namespace"].as_str() {
            Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
            None => Api::all_with(client.clone(), &resource),
        };
        api.patch(
            REHEARSAL_NAMESPACE,
            &PatchParams::apply("seaworthy").force(),
            &Patch::Apply(object),
        )
        .await?;
    }
    // The API server takes up a policy a moment after it has stored it.
    for _ in 0..50 {
        if refuses_unsealed_job(client, &name).await {
            return Ok(OwnImage {
                name,
                pull_secrets: Vec::new(),
            });
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    Err(GuardError::NotEnforced)
}

/// By a dry run. The refusal names the image that the guards demand.
pub async fn refuses_unsealed_job(client: &Client, image: &str) -> bool {
    let resource = api_resource(Kind::Job.resource());
    let pod =
        json!({"restartPolicy": "Never", "containers": [{"name": "unsealed", "image": image}]});
    let job = DynamicObject::new("unsealed", &resource)
        .data(json!({"spec": {"template": {"spec": pod}}}));
    let api = Api::<DynamicObject>::namespaced_with(client.clone(), REHEARSAL_NAMESPACE, &resource);
    let answer = api
        .create(
            &PostParams {
                dry_run: true,
                field_manager: None,
            },
            &job,
        )
        .await;
    answer.is_err_and(|error| {
        describe(&error).contains("ValidatingAdmissionPolicy") && describe(&error).contains(image)
    })
}
