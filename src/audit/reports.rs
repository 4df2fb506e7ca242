//! One Report for each workload that has findings.

use std::collections::HashMap;

use kube::api::{DynamicObject, ListParams, Patch, PatchParams};
use kube::{Api, Client};
use serde_json::{Value, json};

use crate::cluster::client::{api_resource, status_of};
use crate::engine::decide::Decision;
use crate::engine::verdict::Verdict;
use crate::evidence::facts::Facts;
use crate::evidence::inventory::ListedWorkload;
use crate::hash::hash;
use crate::k8s::kind::{Kind, Resource};
use crate::policy::action::Action;

const OURS: &str = "app.kubernetes.io/managed-by=seaworthy";
/// Tells whether a Report needs writing, without comparing its timestamps.
const CONTENT_ANNOTATION: &str = "seaworthy.dev/content";

/// In order of preference.
const RESOURCES: [Resource; 2] = [
    Resource {
        group: "openreports.io",
        version: "v1alpha1",
        kind: "Report",
        plural: "reports",
        namespaced: true,
    },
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
        facts
            .get(
                &Kind::CustomResourceDefinition,
                "",
                &format!("{}.{}", resource.plural, resource.group),
            )
            .is_present()
    })
}

/// A Report without its kind. `None` if there is nothing to report.
pub fn entry_for(listed: &ListedWorkload, verdict: &Verdict) -> Option<Value> {
    let result = |decision: &Decision, result: &str| {
        let (finding, place) = (&decision.found.finding, &decision.found.finding.location);
        let severity = if decision.enforced == Action::Deny {
            "high"
        } else {
            "medium"
        };
        let mut properties =
            json!({"field": place.field, "fix": finding.full_fix(), "action": decision.enforced});
        json_patch::merge(
            &mut properties,
            &json!({"container": place.container, "waiver": decision.waiver.as_ref().map(|waiver| &waiver.reason)}),
        );
        json!({"source": "seaworthy", "policy": "seaworthy", "rule": decision.found.rule, "result": result, "severity": severity, "scored": true, "message": finding.message(), "properties": properties})
    };
    let found = verdict.decisions.iter().map(|decision| {
        result(
            decision,
            if decision.enforced == Action::Deny {
                "fail"
            } else {
                "warn"
            },
        )
    });
    let results: Vec<_> = found
        .chain(
            verdict
                .waived
                .iter()
                .map(|decision| result(decision, "skip")),
        )
        .collect();
    let workload = &listed.workload;
    let owner = json!({"apiVersion": listed.api_version, "kind": workload.kind, "name": workload.name(), "uid": workload.metadata.uid});
    let mut scope = owner.clone();
    scope["namespace"] = workload.metadata.namespace.as_str().into();
    let stem: String = format!("{}-{}", workload.kind.to_lowercase(), workload.name())
        .chars()
        .take(200)
        .collect();
    let (label, value) = OURS.split_once('=')?;
    let summary: Value = ["pass", "fail", "warn", "error", "skip"]
        .into_iter()
        .map(|name| {
            (
                name,
                results
                    .iter()
                    .filter(|found| found["result"] == name)
                    .count(),
            )
        })
        .collect();
    (!results.is_empty()).then(|| {
        let content = format!("{:016x}", hash(&json!([scope, results]).to_string()));
        let name = format!("seaworthy-{}-{:06x}", stem.trim_end_matches(['.', '-']), hash(&(&listed.api_version, workload.name())) >> 40);
        let metadata = json!({"name": name, "labels": {label: value}, "annotations": {CONTENT_ANNOTATION: content}, "ownerReferences": [owner]});
        json!({"metadata": metadata, "scope": scope, "summary": summary, "results": results})
    })
}

/// Writes what has changed. `is_whole`: every workload was decision, so any other Report of ours is stale.
pub async fn sync(
    client: &Client,
    resource: Resource<'_>,
    namespace: &str,
    wanted: Vec<Value>,
    is_whole: bool,
) -> Result<(), kube::Error> {
    let kind = api_resource(resource);
    let api = Api::<DynamicObject>::namespaced_with(client.clone(), namespace, &kind);
    let listed = api
        .list_metadata(&ListParams::default().labels(OURS))
        .await?
        .into_iter()
        .map(|report| report.metadata);
    let mut present: HashMap<_, _> = listed
        .filter_map(|metadata| {
            Some((
                metadata.name?,
                metadata
                    .annotations
                    .unwrap_or_default()
                    .remove(CONTENT_ANNOTATION),
            ))
        })
        .collect();
    for mut report in wanted {
        let name = report["metadata"]["name"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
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
        json_patch::merge(
            &mut report,
            &json!({"apiVersion": kind.api_version, "kind": kind.kind}),
        );
        api.patch(
            &name,
            &PatchParams::apply("seaworthy").force(),
            &Patch::Apply(report),
        )
        .await?;
    }
    for name in present.keys().filter(|_| is_whole) {
        match api.delete(name, &Default::default()).await {
            Err(error) if status_of(&error) != Some(404) => return Err(error),
            _ => {}
        }
    }
    Ok(())
}
