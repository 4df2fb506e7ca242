//! What has changed in a workload's template since the last revision that ran.

use std::collections::{BTreeMap, BTreeSet};

use kube::api::ListParams;
use serde_json::Value;

use crate::cluster::api_server::ApiServer;
use crate::evidence::inventory::{Inventory, ListedWorkload};
use crate::k8s::kind::{CONTROLLER_REVISIONS, Kind};
use crate::text::shorten;

const MAX_CHANGES: usize = 12;

struct Revision {
    number: i64,
    is_running: bool,
    template: Value,
}

/// The revision in words, and a line for each change.
pub async fn changes_since_last_run(
    api_server: &dyn ApiServer,
    inventory: &Inventory,
    listed: &ListedWorkload,
) -> Option<(String, Vec<String>)> {
    let workload = &listed.workload;
    let resource = match workload.kind.as_str() {
        "Deployment" => Kind::ReplicaSet.resource(),
        "StatefulSet" | "DaemonSet" => CONTROLLER_REVISIONS,
        _ => return None,
    };
    let has_ready_pod = |name: &str| {
        let labels = inventory
            .pods_of(listed)
            .filter(|pod| pod.status.holds("Ready"))
            .map(|pod| &pod.metadata.labels);
        labels
            .filter_map(|labels| {
                labels
                    .get("pod-template-hash")
                    .or(labels.get("controller-revision-hash"))
            })
            .any(|hash| name.ends_with(hash))
    };
    let mut revisions = Vec::new();
    let mut keep = |_, json: &str| {
        let object: Value = serde_json::from_str(json).unwrap_or_default();
        let metadata = &object["metadata"];
        if metadata["ownerReferences"][0]["uid"] == *workload.metadata.uid {
            let annotated = metadata["annotations"]["deployment.kubernetes.io/revision"]
                .as_str()
                .and_then(|text| text.parse().ok());
            revisions.push(Revision {
                number: annotated.or(object["revision"].as_i64()).unwrap_or(0),
                is_running: has_ready_pod(metadata["name"].as_str().unwrap_or_default()),
                template: object.get("data").unwrap_or(&object)["spec"]["template"].clone(),
            });
        }
    };
    api_server
        .list(
            resource,
            &workload.metadata.namespace,
            ListParams::default(),
            &mut keep,
        )
        .await
        .ok()?;
    let present: Value = serde_json::from_str(&workload.json).ok()?;
    let compared = revisions.iter().map(|revision| {
        (
            revision,
            changes(&revision.template, &present["spec"]["template"]),
        )
    });
    let (revision, changes) = compared
        .filter(|(_, changes)| !changes.is_empty())
        .max_by_key(|(revision, _)| (revision.is_running, revision.number))?;
    let remark = if revision.is_running {
        "which still runs"
    } else {
        "the one before"
    };
    Some((format!("revision {}, {remark}", revision.number), changes))
}

fn changes(old: &Value, new: &Value) -> Vec<String> {
    let [old, new] = [old, new].map(|template| {
        let mut fields = BTreeMap::new();
        flatten("", &template["spec"], &mut fields);
        flatten(
            ".annotations",
            &template["metadata"]["annotations"],
            &mut fields,
        );
        fields
    });
    let shown = |value: Option<&String>| {
        value.map_or("(none)".into(), |text| shorten(text, 160).into_owned())
    };
    let changed = old
        .keys()
        .chain(new.keys())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .filter(|field| old.get(*field) != new.get(*field));
    let mut lines: Vec<_> = changed
        .map(|field| {
            format!(
                "{}: {} → {}",
                &field[1..],
                shown(old.get(field)),
                shown(new.get(field))
            )
        })
        .collect();
    if lines.len() > MAX_CHANGES {
        let rest = lines.split_off(MAX_CHANGES).len();
        lines.push(format!("and {rest} more"));
    }
    lines
}

/// The items of a list go by their names where they have some, so that one that is added moves no other.
fn flatten(field: &str, value: &Value, fields: &mut BTreeMap<String, String>) {
    let key_of = |item: &'_ Value| {
        item.get("mountPath")
            .or(item.get("name"))?
            .as_str()
            .map(str::to_owned)
    };
    match value {
        Value::Null => {}
        Value::Object(map) => {
            let is_key = |name: &str| {
                field.ends_with(']')
                    && name
                        == if map.contains_key("mountPath") {
                            "mountPath"
                        } else {
                            "name"
                        }
            };
            map.iter()
                .filter(|(name, _)| !is_key(name))
                .for_each(|(name, inner)| flatten(&format!("{field}.{name}"), inner, fields));
        }
        Value::Array(items)
            if items.iter().all(|item| {
                key_of(item).is_some() && item.as_object().is_some_and(|map| map.len() > 1)
            }) =>
        {
            items.iter().for_each(|item| {
                flatten(
                    &format!("{field}[{}]", key_of(item).unwrap_or_default()),
                    item,
                    fields,
                )
            });
        }
        other => drop(fields.insert(field.to_owned(), other.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn changes_go_by_name() {
        let template = |image, env| json!({"spec": {"containers": [{"name": "app", "image": image, "args": ["-a"], "env": env}]}});
        let (a, b) = (
            json!({"name": "A", "value": "1"}),
            json!({"name": "B", "value": "2"}),
        );
        assert_eq!(
            changes(
                &template("app:1", json!([a, b])),
                &template("app:2", json!([b]))
            ),
            [
                r#"containers[app].env[A].value: "1" → (none)"#,
                r#"containers[app].image: "app:1" → "app:2""#
            ]
        );
    }
}
