//! `kubectl scale` shows us only a count. From zero, the template that it starts has to be judged too.

use serde_json::Value;
use tokio::time::timeout_at;

use super::server::Server;
use crate::cluster::api_server::ApiServer;
use crate::engine::request::{Author, Purpose, Request};
use crate::k8s::json::pointer;
use crate::k8s::kind::Kind;
use crate::k8s::workload::Workload;
use crate::policy::Policy;

/// `None` unless a person raises a Scale from zero, and what it scales can be read.
pub async fn as_update_of_parent(
    server: &Server,
    policy: &Policy,
    request: &Request,
) -> Option<Request> {
    let (scale, custom) = (&request.workload, &policy.settings.workloads);
    if !scale.is_scale
        || request.purpose != Purpose::Validate
        || !request.is_started_by_hand(policy)
    {
        return None;
    }
    let kind = Kind::named(&scale.group, &scale.kind, custom)?;
    let read = server
        .cluster
        .as_ref()?
        .live
        .get(kind.resource(), &request.namespace, scale.name());
    let json = timeout_at(request.clock.end_of_preparation(), read)
        .await
        .ok()?
        .present()?;
    let stopped = Workload::parse(&scale.group, &scale.kind, &json, custom)?.ok()?;
    let mut object: Value = serde_json::from_str(&json).ok()?;
    *object.pointer_mut(&pointer(&stopped.count.as_ref()?.field))? =
        scale.count.as_ref()?.value.into();
    let started = stopped.reread(&object.to_string(), custom)?;
    let author = Author::of_request(&started, &request.user, &policy.settings);
    Some(Request {
        workload: started.into(),
        previous: Some(stopped.into()),
        author,
        ..request.clone()
    })
}
