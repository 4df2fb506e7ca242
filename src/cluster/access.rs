//! Asks the API server what a user may see.

use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec,
};
use kube::{Api, Client};

use crate::engine::request::User;

/// No, if the API server does not say.
pub async fn may_list_pods(client: &Client, user: &User, namespace: &str) -> bool {
    let attributes = ResourceAttributes {
        namespace: Some(namespace.to_owned()),
        verb: Some("list".to_owned()),
        resource: Some("pods".to_owned()),
        ..ResourceAttributes::default()
    };
    let spec = SubjectAccessReviewSpec {
        user: Some(user.username.clone()),
        uid: Some(user.uid.clone()),
        groups: Some(user.groups.clone()),
        extra: Some(user.extra.clone()),
        resource_attributes: Some(attributes),
        non_resource_attributes: None,
    };
    let review = SubjectAccessReview {
        spec,
        ..SubjectAccessReview::default()
    };
    let answer = Api::all(client.clone())
        .create(&Default::default(), &review)
        .await;
    answer
        .is_ok_and(|answer: SubjectAccessReview| answer.status.is_some_and(|status| status.allowed))
}
