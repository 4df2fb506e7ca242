//! Floods that the count of stuck pods does not show, and bursts that must pass. The tests play the operators.

use std::ops::Range;

use serde_json::{Value, json};

use crate::harness::*;

const SUMMERWIND: &str = "actions.summerwind.dev/v1alpha1";
const OPERATOR: &str = "system:serviceaccount:operators:manager";

/// A RunnerDeployment, and its stored RunnerReplicaSet.
fn runner_set(cluster: &Cluster, name: &str, replicas: i64) -> Value {
    cluster.define(
        SUMMERWIND,
        &["RunnerDeployment", "RunnerReplicaSet", "Runner"],
    );
    let top = annotated(
        custom(
            SUMMERWIND,
            "RunnerDeployment",
            name,
            json!({"replicas": replicas}),
        ),
        "max-replicas",
        "250",
    );
    let top = cluster.apply(&top).silent().json();
    cluster
        .apply(&under(
            custom(SUMMERWIND, "RunnerReplicaSet", name, json!({})),
            &top,
        ))
        .ok()
        .json()
}

/// Each under a Runner of its own.
fn runner_pods(cluster: &Cluster, set: &Value, numbers: Range<usize>) -> Vec<Value> {
    let name = |number| format!("{}-{number}", set["metadata"]["name"].as_str().unwrap());
    let runners =
        numbers.map(|number| under(custom(SUMMERWIND, "Runner", &name(number), json!({})), set));
    let stored = cluster
        .kubectl_with(
            "create --validate=false -f- -ojson",
            &list(runners).to_string(),
        )
        .ok()
        .stdout;
    let stored = serde_json::Deserializer::from_str(&stored)
        .into_iter::<Value>()
        .map(Result::unwrap);
    stored
        .map(|runner| {
            under(
                pod(runner["metadata"]["name"].as_str().unwrap(), json!({})),
                &runner,
            )
        })
        .collect()
}

fn ready() -> Value {
    json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]})
}

#[test]
fn ready_pods_are_held_to_what_the_top_of_their_chain_declares() {
    let cluster = Cluster::new();
    let (_tidy, server) = (Tidy(&cluster), cluster.serve(""));
    let (flooding, large) = (
        runner_set(&cluster, "ci", 2),
        runner_set(&cluster, "large", 250),
    );
    assert_eq!(
        cluster
            .create_all_as(OPERATOR, &runner_pods(&cluster, &flooding, 0..60), 4)
            .0,
        60
    );
    cluster.set_pod_status(ready());
    let (admitted, refusals) =
        cluster.create_all_as(OPERATOR, &runner_pods(&cluster, &flooding, 60..120), 4);
    let said = r#"RunnerDeployment "ci" — It declares spec.replicas: 2, has 102 unfinished pods"#;
    assert!(
        admitted == 42 && refusals.contains("It declares spec.replicas: 2, has 102"),
        "{admitted} {refusals}"
    );
    eventually("there is an Event", || {
        cluster
            .kubectl("get events --field-selector involvedObject.name=ci")
            .stdout
            .contains(said)
    });
    let audit = cluster
        .seaworthy(
            &format!("audit -n {} --no-images -ojson", cluster.namespace),
            "",
        )
        .json();
    let storms: Vec<_> = audit["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["rule"] == "pod-storm")
        .collect();
    assert!(
        storms.len() == 1 && storms[0]["message"].as_str().unwrap().contains(said),
        "{storms:?}"
    );

    // A replica that starts later counts the pods that are there.
    drop(server);
    let _server = cluster.serve("");
    let next = runner_pods(&cluster, &flooding, 120..122);
    eventually("it refuses too", || cluster.dry_run(&next[0]).code != 0);

    // All that it declares, ready or not, and as many again to replace them.
    assert_eq!(
        cluster.create_all_as(OPERATOR, &runner_pods(&cluster, &large, 0..500), 4),
        (500, String::new())
    );
    cluster
        .kubectl(r#"patch runnerdeployment ci --type=merge -p {"spec":{"replicas":10}}"#)
        .ok();
    cluster.create_as(OPERATOR, &next[0]).silent();
}

#[test]
fn a_top_that_declares_nothing_may_have_hard_max_pods() {
    let cluster = Cluster::new();
    cluster.define("flood.example.com/v1", &["Grid", "Cell"]);
    let (_tidy, _server) = (
        Tidy(&cluster),
        cluster.serve("replicas: {max: 10, hardMax: 30}"),
    );
    let store = |object: Value| cluster.apply(&object).ok().json();
    let grid = store(custom("flood.example.com/v1", "Grid", "grid", json!({})));
    let cells = ["a", "b"].map(|name| {
        store(under(
            custom("flood.example.com/v1", "Cell", name, json!({})),
            &grid,
        ))
    });
    let pods: Vec<_> = (0..40)
        .map(|number| under(pod(&format!("p{number}"), json!({})), &cells[number % 2]))
        .collect();
    let (admitted, refusals) = cluster.create_all_as(OPERATOR, &pods, 2);
    assert!(
        admitted == 30 && refusals.contains(r#"Grid "grid""#),
        "{admitted} {refusals}"
    );
}

#[test]
fn an_operators_workloads_that_never_get_ready_are_stopped() {
    let cluster = Cluster::new();
    let (_tidy, _server) = (Tidy(&cluster), cluster.serve("storms: {maxOwners: 20}"));
    let workload = |number: usize, owner: &str| {
        let name = format!("{owner}-{number}");
        let stateful = merged(deployment(&name, json!({})), json!({"kind": "StatefulSet"}));
        let all = [
            deployment(&name, json!({})),
            stateful,
            job(&name, json!({})),
        ];
        owned_by(all[number % 3].clone(), "example.com/v1", "Tenant", owner)
    };
    let (admitted, refusals) = cluster.create_all_as(
        OPERATOR,
        &Vec::from_iter((0..60).map(|number| workload(number, "a"))),
        1,
    );
    assert!(
        admitted == 20
            && refusals.contains("20 Deployments, StatefulSets or Jobs with no ready pod"),
        "{admitted} {refusals}"
    );
    cluster.create_as(OPERATOR, &workload(0, "b")).silent();
    cluster.kubectl(r#"patch deployment a-0 --subresource=status -p {"status":{"replicas":1,"readyReplicas":1}}"#).ok();
    eventually("there is room again", || {
        cluster.dry_run(&workload(99, "a")).code == 0
    });
}

/// The Jobs, and the pod that the Job controller would create for each.
fn job_pods(cluster: &Cluster, user: &str, numbers: Range<usize>) -> Vec<Value> {
    let jobs = list(numbers.map(|number| job(&format!("{user}-{number}"), json!({}))));
    let stored = cluster
        .kubectl_with(
            &format!("create --validate=false -f- -ojson {}", acting_as(user)),
            &jobs.to_string(),
        )
        .silent()
        .stdout;
    let stored = serde_json::Deserializer::from_str(&stored)
        .into_iter::<Value>()
        .map(Result::unwrap);
    stored
        .map(|job| {
            under(
                pod(job["metadata"]["name"].as_str().unwrap(), json!({})),
                &job,
            )
        })
        .collect()
}

#[test]
fn one_scripts_flood_of_jobs_stops_nobody_elses() {
    let cluster = Cluster::new();
    let (_tidy, _server) = (Tidy(&cluster), cluster.serve("storms: {maxOwners: 20}"));
    assert_eq!(
        cluster
            .create_all_as(&controller("job"), &job_pods(&cluster, "script", 0..40), 1)
            .0,
        20
    );
    assert_eq!(
        cluster.create_all_as(&controller("job"), &job_pods(&cluster, "alice", 0..5), 1),
        (5, String::new())
    );
}

#[test]
fn a_spark_drivers_executors_pass() {
    let cluster = Cluster::new();
    let (_tidy, _server) = (Tidy(&cluster), cluster.serve(""));
    let driver = cluster.apply(&pod("driver", json!({}))).silent().json();
    let executors: Vec<_> = (0..300)
        .map(|number| under(pod(&format!("executor-{number}"), json!({})), &driver))
        .collect();
    assert_eq!(
        cluster.create_all_as(OPERATOR, &executors, 4),
        (300, String::new())
    );
}
