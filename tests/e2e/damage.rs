//! Damages valid workloads at random. Whatever `invalid-object` denies, the real API server must refuse.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::*;
use crate::tree::Tree;

const CASES: usize = 1500;

fn pod_spec() -> Value {
    serde_saphyr::from_str(include_str!("valid_pod.yaml")).unwrap()
}

fn valid_workloads() -> Vec<Value> {
    let template = json!({"metadata": {"labels": {"app": "web", "tier": "front"}, "annotations": {"example.com/a": "b"}}, "spec": pod_spec()});
    let selected = json!({"selector": {"matchLabels": {"app": "web"}}, "template": template});
    let job = json!({"backoffLimit": 2, "parallelism": 1, "template": merged(template.clone(), json!({"spec": {"restartPolicy": "Never"}}))});
    let rolling = json!({"replicas": 2, "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}});
    let claim = json!({"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}});
    let metric = json!({"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 70}}});
    let scaling = json!({"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}, "minReplicas": 2, "maxReplicas": 4, "metrics": [metric]});
    vec![
        custom("v1", "Pod", "w", pod_spec()),
        custom(
            "apps/v1",
            "Deployment",
            "w",
            merged(selected.clone(), rolling),
        ),
        custom(
            "apps/v1",
            "StatefulSet",
            "w",
            merged(
                selected.clone(),
                json!({"serviceName": "web", "podManagementPolicy": "Parallel", "volumeClaimTemplates": [claim]}),
            ),
        ),
        custom("apps/v1", "DaemonSet", "w", selected),
        custom("batch/v1", "Job", "w", job.clone()),
        custom(
            "batch/v1",
            "CronJob",
            "w",
            json!({"schedule": "5 4 * * 1", "concurrencyPolicy": "Forbid", "jobTemplate": {"spec": job}}),
        ),
        custom("autoscaling/v2", "HorizontalPodAutoscaler", "w", scaling),
    ]
}

fn pointers(value: &Value, pointer: String, all: &mut Vec<String>) {
    match value {
        Value::Object(map) => map.iter().for_each(|(key, inner)| {
            pointers(inner, format!("{pointer}/{}", key.replace('/', "~1")), all)
        }),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(index, inner)| pointers(inner, format!("{pointer}/{index}"), all)),
        _ => {}
    }
    all.push(pointer);
}

/// Returns what it did.
fn damage(object: &mut Value, random: &mut fastrand::Rng) -> String {
    let mut all = Vec::new();
    pointers(&object["spec"], "/spec".to_owned(), &mut all);
    let pointer = random.choice(&all).unwrap();
    let (above, key) = pointer.rsplit_once('/').unwrap();
    let value = object.pointer(pointer).unwrap().clone();
    let other = object
        .pointer(random.choice(&all).unwrap())
        .unwrap()
        .clone();
    let operations = match (random.usize(..9), &value) {
        (0, _) => json!([{"op": "remove", "path": pointer}]),
        (1, _) if key.parse::<usize>().is_ok() => {
            json!([{"op": "copy", "from": pointer, "path": format!("{above}/-")}])
        }
        (1, _) => {
            json!([{"op": "move", "from": pointer, "path": format!("{above}/{}", &key[..key.len() - 1])}])
        }
        (2, _) => {
            json!([{"op": "move", "from": pointer, "path": format!("{}/{key}", above.rsplit_once('/').unwrap_or_default().0)}])
        }
        (3, _) => {
            json!([{"op": "replace", "path": pointer, "value": random.choice([json!(null), json!({}), json!([]), json!("")])}])
        }
        (4, Value::String(text)) => {
            json!([{"op": "replace", "path": pointer, "value": random.choice([text.to_uppercase(), text.to_lowercase(), format!("{text}s"), format!("/{text}"), format!("{text}_ x"), text.repeat(20)])}])
        }
        (4..=6, Value::Number(number)) => {
            json!([{"op": "replace", "path": pointer, "value": random.choice([json!(0), json!(-1), json!(3), json!(644), json!(70000), json!(number.to_string())])}])
        }
        _ => {
            json!([{"op": "replace", "path": pointer, "value": if other.is_object() || other.is_array() { json!(true) } else { other }}])
        }
    };
    // A move into a list or onto itself fails, and leaves the object valid.
    let _ = json_patch::patch(
        object,
        &serde_json::from_value::<json_patch::Patch>(operations.clone()).unwrap(),
    );
    operations.to_string()
}

#[test]
fn whatever_is_denied_the_api_server_refuses() {
    let seed = std::env::var("DAMAGE_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (cluster, tree, valid, mut random) = (
        Cluster::new(),
        Tree::of(&[]),
        valid_workloads(),
        fastrand::Rng::with_seed(seed),
    );
    let mut done = Vec::new();
    for number in 0..CASES {
        let mut object = merged(
            valid[number % valid.len()].clone(),
            json!({"metadata": {"name": format!("w{number}")}}),
        );
        let what = if number < valid.len() {
            String::new()
        } else {
            damage(&mut object, &mut random)
        };
        done.push(format!("{} {what}", object["kind"]));
        tree.write(&format!("{number}.json"), &object.to_string());
    }
    let created = cluster
        .kubectl(&format!(
            "create --dry-run=server -oname -f {}",
            tree.path("").display()
        ))
        .stdout;
    let accepted: BTreeSet<usize> = created
        .lines()
        .map(|line| line.rsplit("/w").next().unwrap().parse().unwrap())
        .collect();
    assert!((0..valid.len()).all(|number| accepted.contains(&number)));

    let report = tree.seaworthy("check . -ojson").json();
    let denials = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["rule"] == "invalid-object" && row["action"] == "deny");
    let number = |row: &Value| {
        row["file"]
            .as_str()
            .unwrap()
            .trim_matches(|c: char| !c.is_ascii_digit())
            .parse::<usize>()
            .unwrap()
    };
    let (mut caught, mut wrong) = (BTreeSet::new(), Vec::new());
    for row in denials.chain(report["errors"].as_array().unwrap()) {
        caught.insert(number(row));
        wrong.extend(
            accepted
                .contains(&number(row))
                .then(|| format!("{}: {}", done[number(row)], row["message"])),
        );
    }
    let refused = CASES - accepted.len();
    println!(
        "the API server refused {refused} of {CASES}, and check caught {}",
        caught.len()
    );
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(
        caught.len() * 4 > refused * 3,
        "{} of {refused}",
        caught.len()
    );
}

#[test]
fn a_field_only_warns_if_it_may_be_new_or_helm_would_let_it_pass() {
    let action = |field: &str, labels: Value| {
        let workload = merged(
            pod("p", json!({field: true})),
            json!({"metadata": {"labels": labels}}),
        );
        crate::command_line::seaworthy("check - -ojson", &workload.to_string()).json()["findings"]
            [0]["action"]
            .take()
    };
    let of_helm = json!({"app.kubernetes.io/managed-by": "Helm"});
    assert_eq!(
        [
            action("hostNetwork", json!({})),
            action("hibernation", json!({})),
            action("hostNetwork", of_helm)
        ],
        ["deny", "warn", "warn"]
    );
}
