//! One Report for each workload that has findings.

use std::collections::HashMap;

use kube::api::{DynamicObject, ListParams, Patch, PatchParams};
use kube::{Api, Client};
use serde_json::{Value, json};

use super::inventory::Written;
use crate::cluster::{api_resource, status_of};
use crate::engine::{Judged, Verdict};
use crate::model::evidence::{Facts, Kind, Resource};
use crate::model::hash::hash;
use crate::policy::Action;

const OURS: &str = "app.kubernetes.io/managed-by=seaworthy";
/// Tells whether a Report needs writing, without comparing its timestamps.
const CONTENT_ANNOTATION: &str = "seaworthy.dev/content";

/// In order of preference.
const RESOURCES: [Resource; 2] = [
    Resource { group: "openreports.io", version: "v1alpha1", kind: "Report", plural: "reports", namespaced: true },
    Resource {
        group: "wgpolicyk8s.io",
        version: "v1alpha2",
        kind: "PolicyReport",
        plural: "policyreports",
        namespaced: true,
    },
];

pub fn installed(facts: &dyn Facts) -> impl Iterator<Item = Resource<'static>> {
    RESOURCES.into_iter().filter(|resource| {
        facts.get(&Kind::CustomResourceDefinition, "", &format!("{}.{}", resource.plural, resource.group)).is_present()
    })
}

/// A Report without its kind. `None` if there is nothing to report.
pub fn describe(written: &Written, verdict: &Verdict) -> Option<Value> {
    let result = |judged: &Judged, result: &str, waiver: Option<&str>| {
        let (finding, place) = (&judged.finding, &judged.finding.place);
        let severity = if judged.action == Action::Deny { "high" } else { "medium" };
        let mut properties = json!({"field": place.field, "fix": finding.cure(), "action": judged.action});
        json_patch::merge(&mut properties, &json!({"container": place.container, "waiver": waiver}));
        json!({"source": "seaworthy", "policy": "seaworthy", "rule": judged.rule, "result": result, "severity": severity, "scored": true, "message": finding.message(), "properties": properties})
    };
    let found = verdict
        .findings
        .iter()
        .map(|judged| result(judged, if judged.action == Action::Deny { "fail" } else { "warn" }, None));
    let results: Vec<_> =
        found.chain(verdict.waived.iter().map(|(judged, grant)| result(judged, "skip", Some(&grant.reason)))).collect();
    let workload = &written.request.workload;
    let owner = json!({"apiVersion": written.api_version, "kind": workload.kind, "name": workload.name(), "uid": workload.metadata.uid});
    let mut scope = owner.clone();
    scope["namespace"] = written.request.namespace.as_str().into();
    let stem: String = format!("{}-{}", workload.kind.to_lowercase(), workload.name()).chars().take(200).collect();
    let (label, value) = OURS.split_once('=')?;
    let summary: Value = ["pass", "fail", "warn", "error", "skip"]
        .into_iter()
        .map(|name| (name, results.iter().filter(|found| found["result"] == name).count()))
        .collect();
    (!results.is_empty()).then(|| {
        let content = format!("{:016x}", hash(&json!([scope, results]).to_string()));
        let name = format!("seaworthy-{}-{:06x}", stem.trim_end_matches(['.', '-']), hash(&(&written.api_version, workload.name())) >> 40);
        let metadata = json!({"name": name, "labels": {label: value}, "annotations": {CONTENT_ANNOTATION: content}, "ownerReferences": [owner]});
        json!({"metadata": metadata, "scope": scope, "summary": summary, "results": results})
    })
}

/// Writes what has changed. `is_whole`: every workload was judged, so any other Report of ours is stale.
pub async fn sync(
    client: &Client,
    resource: Resource<'_>,
    namespace: &str,
    wanted: Vec<Value>,
    is_whole: bool,
) -> Result<(), kube::Error> {
    let kind = api_resource(resource);
    let api = Api::<DynamicObject>::namespaced_with(client.clone(), namespace, &kind);
    let listed =
        api.list_metadata(&ListParams::default().labels(OURS)).await?.into_iter().map(|report| report.metadata);
    let mut present: HashMap<_, _> = listed
        .filter_map(|metadata| {
            Some((metadata.name?, metadata.annotations.unwrap_or_default().remove(CONTENT_ANNOTATION)))
        })
        .collect();
    for mut report in wanted {
        let name = report["metadata"]["name"].as_str().unwrap_or_default().to_owned();
        if present
            .remove(&name)
            .flatten()
            .is_some_and(|content| report["metadata"]["annotations"][CONTENT_ANNOTATION] == content)
        {
            continue;
        }
        let timestamp = json!({"seconds": jiff::Timestamp::now().as_second(), "nanos": 0});
        report["results"]
            .as_array_mut()
            .into_iter()
            .flatten()
            .for_each(|result| result["timestamp"] = timestamp.clone());
        json_patch::merge(&mut report, &json!({"apiVersion": kind.api_version, "kind": kind.kind}));
        api.patch(&name, &PatchParams::apply("seaworthy").force(), &Patch::Apply(report)).await?;
    }
    for name in present.keys().filter(|_| is_whole) {
        match api.delete(name, &Default::default()).await {
            Err(error) if status_of(&error) != Some(404) => return Err(error),
            _ => {}
        }
    }
    Ok(())
}
