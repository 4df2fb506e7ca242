//! No controller or kubelet runs here, so the tests play both. The lab has the storms of real ones.

use std::ops::Range;

use serde_json::{Value, json};

use crate::harness::*;

fn pods(
    numbers: Range<usize>,
    version: &str,
    kind: &str,
    owner: impl Fn(usize) -> usize,
) -> Vec<Value> {
    numbers
        .map(|n| {
            owned_by(
                pod(&format!("p{n}"), json!({})),
                version,
                kind,
                &format!("o{}", owner(n)),
            )
        })
        .collect()
}

fn runners(numbers: Range<usize>) -> Vec<Value> {
    pods(numbers, "actions.summerwind.dev/v1alpha1", "Runner", |n| n)
}

fn ready(is_ready: &str) -> Value {
    json!({"phase": "Running", "conditions": [{"type": "Ready", "status": is_ready}]})
}

#[test]
fn a_runaway_operator_is_stopped_at_the_limit_and_the_breaker_closes_by_itself() {
    let cluster = Cluster::new();
    let (_tidy, server) = (Tidy(&cluster), cluster.serve(""));
    cluster
        .kubectl_with(
            "create --dry-run=server --validate=false -f-",
            &list(runners(1000..1120)).to_string(),
        )
        .silent();
    let (admitted, refusals) = cluster.create_all(&runners(0..600), 10);
    assert_eq!(admitted, 100);
    assert!(
        refusals.contains("100 Runner owners")
            && refusals.contains("seaworthy.dev/storm-max-owners=200"),
        "{refusals}"
    );
    assert!(
        server
            .metrics()
            .contains(r#"seaworthy_breaker_trips_total{limit="maxOwners"} 500"#)
    );
    assert_eq!(
        cluster
            .create_all(&pods(600..605, "example.com/v1", "Other", |n| n), 1)
            .0,
        5
    );

    cluster
        .kubectl(&format!(
            "annotate namespace {} seaworthy.dev/storm-max-owners=110",
            cluster.namespace
        ))
        .ok();
    eventually("the limit is raised", || {
        cluster.dry_run(&runners(999..1000)[0]).code == 0
    });
    assert_eq!(cluster.create_all(&runners(700..750), 1).0, 10);
    cluster.set_pod_status(ready("True"));
    assert_eq!(cluster.create_all(&runners(800..850), 1).0, 50);
}

/// Each replica knows its own admissions at once, and the other's only through the watch.
#[test]
fn two_replicas_together_admit_at_most_twice_the_limit() {
    let cluster = Cluster::new();
    let other = Server::start("", "--no-images", |command| {
        command.env("KUBECONFIG", &cluster.kubeconfig)
    });
    let (_tidy, _server) = (Tidy(&cluster), cluster.serve(""));
    let is_admitted = |namespace: &str, n: usize| {
        let metadata = json!({"metadata": {"uid": format!("uid{n}"), "managedFields": [{"manager": "kubectl-create"}]}});
        other.review(namespace, &merged(runners(n..n + 1).remove(0), metadata))["allowed"] == true
    };
    // The worst case: nothing that the other replica admits ever reaches the watch.
    let unseen = (0..110).filter(|n| is_admitted("unwatched", *n)).count();
    let seen = cluster.create_all(&runners(0..300), 10).0;
    assert_eq!((unseen, seen), (100, 100));
    eventually("the other replica refuses too", || {
        other.metrics().contains(r#"index_objects{kind="Pod"}"#)
            && !is_admitted(&cluster.namespace, 999)
    });
}

#[test]
fn large_but_sane_workloads_pass() {
    let cluster = Cluster::new();
    let (_tidy, _server) = (
        Tidy(&cluster),
        cluster.serve("replicas: {max: 100, hardMax: 520}"),
    );
    let as_cron_run = |(minute, mut pod): (usize, Value)| {
        pod["metadata"]["ownerReferences"][0]["name"] =
            format!("nightly-{}", 29_000_000 + minute).into();
        pod
    };
    let twins = [
        (
            "a DaemonSet on 1,000 nodes",
            pods(0..1000, "apps/v1", "DaemonSet", |_| 0),
        ),
        (
            "150 Deployments rolling at once",
            pods(1000..1300, "apps/v1", "ReplicaSet", |n| n / 2),
        ),
        (
            "the stuck runs of one CronJob",
            pods(4000..4120, "batch/v1", "Job", |n| n)
                .into_iter()
                .enumerate()
                .map(as_cron_run)
                .collect(),
        ),
        (
            "a workflow that waits for nodes",
            pods(2000..2500, "argoproj.io/v1alpha1", "Workflow", |_| 0),
        ),
        (
            "a queue of gated pods",
            runners(3000..3150)
                .into_iter()
                .map(|pod| {
                    merged(
                        pod,
                        json!({"spec": {"schedulingGates": [{"name": "queue"}]}}),
                    )
                })
                .collect(),
        ),
    ];
    for (name, pods) in twins {
        let is_built_in = pods[0]["metadata"]["ownerReferences"][0]["apiVersion"]
            .as_str()
            .unwrap()
            .ends_with("/v1");
        let user = if is_built_in {
            controller("replicaset")
        } else {
            String::new()
        };
        assert_eq!(
            cluster.create_all_as(&user, &pods, 10),
            (pods.len(), String::new()),
            "{name}"
        );
    }
    assert_eq!(
        cluster
            .create_all(
                &pods(2500..2550, "argoproj.io/v1alpha1", "Workflow", |_| 0),
                5
            )
            .0,
        20
    );
}

#[test]
fn pods_that_a_quota_turns_away_are_not_counted() {
    let cluster = Cluster::new();
    cluster.kubectl("create quota full --hard=pods=0").ok();
    cluster
        .kubectl(r#"patch quota full --subresource=status -p {"status":{"hard":{"pods":"0"},"used":{"pods":"0"}}}"#)
        .ok();
    let _server = cluster.serve("storms: {maxOwners: 5}");
    let (admitted, refusals) = cluster.create_all(&runners(0..20), 1);
    assert_eq!(
        (admitted, refusals.matches("exceeded quota").count()),
        (0, 20),
        "{refusals}"
    );
}

#[test]
fn a_stream_of_short_pods_passes() {
    let cluster = Cluster::new();
    let (_tidy, _server) = (Tidy(&cluster), cluster.serve(""));
    for batch in (0..1000)
        .step_by(50)
        .map(|start| runners(start..start + 50))
    {
        assert_eq!(cluster.create_all(&batch, 1).0, 50);
        let finished = batch.iter().map(|pod| {
            object(
                "Pod",
                pod["metadata"]["name"].as_str().unwrap(),
                json!({"status": {"phase": "Succeeded"}}),
            )
        });
        cluster
            .kubectl_with(
                "apply --server-side --force-conflicts --validate=false --subresource=status -f-",
                &list(finished).to_string(),
            )
            .ok();
    }
}

#[test]
fn the_pods_of_a_lost_node_are_replaced() {
    let cluster = Cluster::new();
    let (_tidy, _server) = (Tidy(&cluster), cluster.serve(""));
    let databases = |numbers| pods(numbers, "example.com/v1", "Database", |n| n % 150);
    for half in [0..75, 75..150] {
        assert_eq!(cluster.create_all(&databases(half), 5).0, 75);
        cluster.set_pod_status(ready("True"));
    }
    cluster.set_pod_status(ready("False"));
    assert_eq!(cluster.create_all(&databases(150..300), 10).0, 150);
}

#[test]
fn the_runs_of_a_cron_job_stop_piling_up() {
    let cluster = Cluster::new();
    let _server = cluster.serve("storms: {maxCronRuns: 20}");
    let template = merged(
        json!({"spec": pod("", json!({}))["spec"]}),
        json!({"spec": {"restartPolicy": "Never"}}),
    );
    let run = |n| {
        owned_by(
            object(
                "Job",
                &format!("j{n}"),
                json!({"apiVersion": "batch/v1", "spec": {"template": template}}),
            ),
            "batch/v1",
            "CronJob",
            "nightly",
        )
    };
    let (admitted, refusals) = cluster.create_all(&(0..30).map(run).collect::<Vec<_>>(), 3);
    assert!(
        admitted == 20 && refusals.contains("concurrencyPolicy"),
        "{admitted} {refusals}"
    );
}
