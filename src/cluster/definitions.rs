//! The CRDs of a cluster, for the command line.

use kube::api::ListParams;

use super::api_server::ApiServer;
use crate::k8s::json::decode;
use crate::k8s::kind::Kind;
use crate::k8s::metadata::Object;
use crate::k8s::objects::Crd;

/// None if the user may not list them.
pub async fn installed_definitions(api_server: &dyn ApiServer) -> Vec<Crd> {
    let mut found = Vec::new();
    let mut add =
        |_, json: &str| found.extend(decode::<Object<Crd>>(json).map(|object| object.spec));
    let _ = api_server
        .list(
            Kind::CustomResourceDefinition.resource(),
            "",
            ListParams::default(),
            &mut add,
        )
        .await;
    found
}
