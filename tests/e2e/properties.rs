//! What must hold for any workload, tried on seeded random ones.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::command_line::seaworthy;
use crate::harness::*;

const PATCHING: &str = "rules: {unmounted-path: patch, replica-ceiling: patch, resource-unit: patch, not-executable: patch, joined-arguments: patch}";

fn some(items: Value, most: usize) -> impl Strategy<Value = Value> {
    subsequence(items.as_array().unwrap().clone(), 0..=most).prop_map(Value::from)
}

fn one(items: Value) -> impl Strategy<Value = Value> {
    select(items.as_array().unwrap().clone())
}

/// Workloads that the API server takes, made of parts that rules look at.
fn workloads() -> impl Strategy<Value = Value> {
    let args = json!([
        "--config=/etc/app/a.yaml",
        "--key=/etc/tls/tls.key",
        "--port 80",
        "--log-file=/etc/app/log",
        "--name=$(NAME)",
        "--port=${PORT}",
        "-v",
        "--ca-file=/etc/x/ca.crt"
    ]);
    let commands = json!([
        null,
        null,
        null,
        ["/scripts/run.sh"],
        ["server --a=1"],
        ["echo", "a"],
        ["sh", "-c", "cd /a && exec s --token-file=/etc/tls/t"],
        ["sleep", "infinity"]
    ]);
    let mounts = json!([{"name": "app", "mountPath": "/etc/app"}, {"name": "scripts", "mountPath": "/scripts"}, {"name": "tls", "mountPath": "/etc/app/k", "subPath": "k"}]);
    let memory = one(json!([null, null, "1Gi", "128m", "2000m", "512", 0]));
    let extra = one(
        json!([{}, {}, {"image": "r.test/App"}, {"readinessProbe": {"tcpSocket": {"port": "web"}}}, reading("tls", "absent"), reading("gone", "a")]),
    );
    let container = (some(args, 3), one(commands), some(mounts, 2), memory, extra).prop_map(|(args, command, mounts, memory, extra)| {
        merged(json!({"args": args, "command": command, "volumeMounts": mounts, "resources": {"limits": {"memory": memory}}}), extra)
    });
    (container, 0..3, select(vec![1, 1, 1, 150])).prop_map(|(container, kind, count)| {
        let volumes = json!([{"name": "app", "configMap": {"name": "app"}}, {"name": "scripts", "configMap": {"name": "scripts"}}, {"name": "tls", "secret": {"secretName": "tls"}}]);
        let template = |spec: Value| json!({"template": {"spec": merged(json!({"volumes": volumes}), spec)}});
        match kind {
            0 => merged(pod("w", container), template(json!({}))["template"].take()),
            1 => merged(deployment("w", container), json!({"spec": merged(template(json!({})), json!({"replicas": count}))})),
            _ => {
                let mut job = merged(deployment("w", container), json!({"apiVersion": "batch/v1", "kind": "Job", "spec": template(json!({"restartPolicy": "Never"}))}));
                job["spec"].as_object_mut().unwrap().remove("selector");
                merged(job, json!({"spec": {"parallelism": count}}))
            }
        }
    })
}

fn sample(strategy: impl Strategy<Value = Value>, count: usize) -> Vec<Value> {
    let mut runner = TestRunner::deterministic();
    (0..count)
        .map(|n| {
            merged(
                strategy.new_tree(&mut runner).unwrap().current(),
                json!({"metadata": {"name": format!("w{n}")}}),
            )
        })
        .collect()
}

/// Puts `junk` in the place of the value that `choices` lead to.
fn spoil(value: &mut Value, choices: &[usize], junk: Value) {
    match (choices.split_first(), value) {
        (Some((choice, rest)), Value::Object(map)) if !map.is_empty() => {
            let index = choice % map.len();
            spoil(map.values_mut().nth(index).unwrap(), rest, junk)
        }
        (Some((choice, rest)), Value::Array(items)) if !items.is_empty() => {
            let index = choice % items.len();
            spoil(&mut items[index], rest, junk)
        }
        (_, value) => *value = junk,
    }
}

#[test]
fn no_input_panics() {
    let junk = prop_oneof![
        one(json!([
            null,
            [],
            {},
            -1,
            i64::MAX,
            1e300,
            true,
            "",
            "/",
            "../..",
            "$(",
            "-"
        ])),
        r#"[-/=$(){}'"\\ ;&|<>.,:*aé\n]{0,24}"#.prop_map(Value::from),
        any::<String>().prop_map(Value::from),
    ];
    let spoiled = (
        workloads(),
        prop::collection::vec((prop::collection::vec(any::<usize>(), 3..8), junk), 1..5),
    )
        .prop_map(|(mut workload, faults)| {
            faults
                .into_iter()
                .for_each(|(choices, junk)| spoil(&mut workload["spec"], &choices, junk));
            workload
        });
    let reply = seaworthy(
        "check - -o json --policy policies/house-rules.yaml",
        &list(sample(spoiled, 3000)).to_string(),
    );
    assert!(
        !reply.stderr.contains("panicked") && reply.json()["workloads"].as_u64().unwrap() > 300,
        "{}",
        reply.stderr
    );
}

#[test]
fn every_patch_applies_is_idempotent_and_cures_its_finding() {
    let server = Server::start(PATCHING, "--no-cluster --no-images", |command| command);
    let mut patched = 0;
    for mut object in sample(workloads(), 120) {
        let Some(patch) = server.send("/mutate", "default", &object)["patch"]
            .as_str()
            .map(|text| BASE64_STANDARD.decode(text).unwrap())
        else {
            continue;
        };
        json_patch::patch(
            &mut object,
            &serde_json::from_slice::<json_patch::Patch>(&patch).unwrap(),
        )
        .unwrap();
        assert_eq!(
            server.send("/mutate", "default", &object),
            json!({"uid": "u", "allowed": true}),
            "{object}"
        );
        let report = seaworthy(
            &format!(
                "check - -o json --policy {}/policy.yaml",
                server.directory.path().display()
            ),
            &object.to_string(),
        )
        .json();
        assert!(
            report["findings"]
                .as_array()
                .unwrap()
                .iter()
                .all(|finding| finding["action"] != "patch"),
            "{object}"
        );
        patched += 1;
    }
    assert!(patched > 40, "{patched}");
}

#[test]
fn fix_makes_every_safe_patch_in_any_style_and_then_no_more() {
    let objects = sample(workloads(), 300);
    let styles: [fn(&Value) -> String; 3] = [
        |object| serde_saphyr::to_string(object).unwrap(),
        |object| format!("{object:#}\n"),
        |object| format!("# flow\n{object}\n"),
    ];
    let text: String = objects
        .iter()
        .zip(styles.iter().cycle())
        .map(|(object, style)| format!("---\n{}", style(object)))
        .collect();
    let once = seaworthy("fix -", &text).ok();
    assert!(
        once.stderr.lines().count() > 100 && !once.stderr.contains("left for you"),
        "{}",
        once.stderr
    );
    assert_eq!(seaworthy("fix -", &once.stdout).ok().stdout, once.stdout);
}

#[test]
fn the_webhook_and_check_agree() {
    let cluster = Cluster::new();
    let config = |name, key: &str| object("ConfigMap", name, json!({"data": {key: ""}}));
    cluster
        .apply(&list([
            config("app", "a.yaml"),
            config("scripts", "run.sh"),
            secret("tls", "tls.key"),
        ]))
        .ok();
    let objects = sample(workloads(), 200);
    let report = cluster
        .seaworthy(
            &format!("check - --cluster -o json -n {}", cluster.namespace),
            &list(objects.clone()).to_string(),
        )
        .json();
    let server = cluster.serve("");
    cluster.create_all(&objects, 2);

    let brief = |name: &Value, finding: &Value| {
        format!(
            "{name} {} {} {}",
            finding["action"], finding["rule"], finding["field"]
        )
    };
    let of_check: BTreeSet<_> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| brief(&finding["name"], finding))
        .collect();
    let reviews = server.log_lines("review");
    let of_webhook: BTreeSet<_> = reviews
        .iter()
        .flat_map(|line| {
            line["findings"]
                .as_array()
                .unwrap()
                .iter()
                .map(|finding| brief(&line["name"], finding))
        })
        .collect();
    assert_eq!(
        of_check
            .symmetric_difference(&of_webhook)
            .collect::<Vec<_>>(),
        [] as [&String; 0]
    );
    assert!(of_check.len() > 200);
}
