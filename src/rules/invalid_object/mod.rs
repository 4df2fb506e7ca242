mod containers;
mod controllers;
mod fields;
mod place;
mod structure;

use serde_json::Value;

use super::rule::{Check, Report, Rule, example};
use crate::analysis::scope::Scope;
use crate::k8s::json::text;
use crate::k8s::workload::is_built_in;
use place::{Place, Refusals};

pub const RULE: Rule = Rule {
    name: "invalid-object",
    outcome: "would be refused by the API server",
    advisory: false,
    manual: "\
The API server would refuse the workload as it is written.

Only `check` runs this rule, since such an object never reaches the webhook. It knows the fields and types of Kubernetes 1.37,
the versions that have been removed, and the usual conflicts between fields: a mount of an undeclared volume, a probe with no
handler, a selector that misses its template, a request above its limit. It does not know every check of the API server.

A field is denied if it is misspelt or belongs elsewhere. Any other unknown field may be newer than seaworthy, and only warns.
In what Helm renders, unknown fields and removed versions only warn: Helm lets the first pass, and a chart may choose its
version by asking the cluster.",
    example: example!("invalid-object"),
    check: Check::Written(check),
};

fn check(scope: &Scope, report: &mut Report) {
    let workload = scope.workload;
    if workload.is_outline || workload.is_scale || !is_built_in(&workload.group, &workload.kind) {
        return;
    }
    let object: Value = serde_json::from_str(&workload.json).unwrap_or_default();
    let (root, mut refusals) = (Place::root(&object), Refusals { scope, report });
    let version = text(&object["apiVersion"]);
    match structure::schema_of(&workload.kind, version) {
        Ok(schema) => {
            structure::check(schema, &root, &mut refusals);
            controllers::check(&root, &mut refusals);
        }
        // An older version had other fields and defaults.
        Err(current) => {
            let evidence = format!(
                "No supported cluster serves {} in this version.",
                workload.kind
            );
            let is_certain = !scope.fidelity.is_from_helm;
            refusals.add_if(
                is_certain,
                &root.at("apiVersion"),
                version,
                &evidence,
                &format!("write apiVersion: {current}, and the fields as that version has them."),
            );
        }
    }
    if !workload.is_autoscaler() {
        containers::check(&root.at_path(&workload.pod_field), &mut refusals);
    }
}
