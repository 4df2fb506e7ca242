//! The server's part in Policy objects: it refuses invalid ones, and writes the status of those that are stored.

use std::ops::ControlFlow;
use std::time::Duration;

use kube::Api;
use kube::api::{DynamicObject, Patch, PatchParams};
use serde_json::{Value, json};

use super::response::Answer;
use super::server::Server;
use crate::cluster::client::{api_resource, describe};
use crate::evidence::facts::{Fact, Facts};
use crate::k8s::kind::Kind;
use crate::policy::objects::PolicyObject;
use crate::policy::{Policy, PolicyError};

const WRITE_TIMEOUT: Duration = Duration::from_secs(2);

pub fn stored_objects(server: &Server) -> Vec<PolicyObject> {
    let mut objects = Vec::new();
    let mut keep = |_: &str, _: &str, fact: &Fact| {
        if let Fact::Policy(json) = fact {
            objects.extend(PolicyObject::parse(json));
        }
        ControlFlow::Continue(())
    };
    server
        .cluster
        .iter()
        .for_each(|cluster| _ = cluster.index.scan(&Kind::Policy, None, &mut keep));
    objects.sort_by(|a, b| a.name.cmp(&b.name));
    objects
}

/// An invalid Policy is refused in every mode, since storing it would do nothing.
pub fn review(server: &Server, new: PolicyObject, old: Option<PolicyObject>) -> Answer {
    if old.is_some_and(|old| old.settings() == new.settings()) {
        return Answer::default();
    }
    let (name, mut objects) = (new.name.clone(), stored_objects(server));
    // An object with a selector cannot make another invalid.
    objects.retain(|other| other.name != name && !(new.is_scoped() && other.is_scoped()));
    objects.push(new);
    let ignored = Policy::clone(&server.file_policy.load()).add_objects(&objects);
    let (own, others): (Vec<_>, Vec<_>) = ignored
        .into_iter()
        .partition(|(ignored, _)| *ignored == name);
    Answer {
        denial: own
            .first()
            .map(|(_, error)| format!("Policy {name:?} is invalid: {}", error.reason())),
        warnings: others
            .iter()
            .take(4)
            .map(|(other, error)| {
                format!("seaworthy: Policy {other:?} is ignored: {}", error.reason())
            })
            .collect(),
        ..Answer::default()
    }
}

fn status(object: &PolicyObject, mistake: Option<&PolicyError>) -> Value {
    let selector = &object.json["namespaceSelector"];
    let labels = selector["matchLabels"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| format!("{key}={}", value.as_str().unwrap_or_default()));
    let expressions = selector["matchExpressions"]
        .as_array()
        .into_iter()
        .flatten();
    let terms: Vec<_> = labels
        .chain(expressions.map(|term| {
            format!("{} {} {}", term["key"], term["operator"], term["values"])
                .replace('"', "")
                .replace(" null", "")
        }))
        .collect();
    let (ready, reason, message) = match mistake {
        None => ("True", "InForce", "It is in force.".to_owned()),
        Some(error) => (
            "False",
            "Invalid",
            format!("It is ignored: {}", error.reason()),
        ),
    };
    json!({
        "observedGeneration": object.json["metadata"]["generation"],
        "namespaces": if terms.is_empty() { "all".to_owned() } else { terms.join(", ") },
        "conditions": [{"type": "Ready", "status": ready, "reason": reason, "message": message}],
    })
}

/// Writes those that differ, and returns whether it could.
pub async fn write_statuses(
    server: &Server,
    objects: &[PolicyObject],
    ignored: &[(String, PolicyError)],
) -> bool {
    let Some(cluster) = &server.cluster else {
        return true;
    };
    let api = Api::<DynamicObject>::all_with(
        cluster.live.0.clone(),
        &api_resource(Kind::Policy.resource()),
    );
    for object in objects {
        let wanted = status(
            object,
            ignored
                .iter()
                .find(|(name, _)| *name == object.name)
                .map(|(_, error)| error),
        );
        if object.json["status"] == wanted {
            continue;
        }
        let (params, patch) = (
            PatchParams::default(),
            Patch::Merge(json!({"status": wanted})),
        );
        let written = tokio::time::timeout(
            WRITE_TIMEOUT,
            api.patch_status(&object.name, &params, &patch),
        )
        .await;
        if let Err(error) = written
            .map_err(|elapsed| kube::Error::Service(elapsed.into()))
            .flatten()
        {
            tracing::warn!(
                name = object.name,
                error = describe(&error),
                "cannot write a Policy's status"
            );
            return false;
        }
    }
    true
}
