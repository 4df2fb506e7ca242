//! What happens after admission: crashes, and the record of outcomes. The tests play the kubelet.

use serde_json::{Value, json};

use crate::harness::*;

fn crashing() -> Value {
    let states = json!({"state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": {"reason": "Error", "exitCode": 2}}});
    let container = merged(
        json!({"name": "app", "image": "a", "imageID": "", "ready": false, "restartCount": 4}),
        states,
    );
    json!({"phase": "Running", "containerStatuses": [container]})
}

fn set_status(cluster: &Cluster, pod: &str, status: Value) {
    let patch = object("Pod", pod, json!({"status": status}));
    cluster
        .kubectl_with(
            "apply --server-side --force-conflicts --validate=false --subresource=status -f-",
            &patch.to_string(),
        )
        .ok();
}

#[test]
fn a_build_that_crashes_elsewhere_is_told_only_to_those_who_may_see_that() {
    let mut cluster = Cluster::new();
    let _server = cluster.serve("");
    let (staging, broken) = (
        cluster.namespace.clone(),
        json!({"image": "r.test/promoted:2", "args": ["--old-flag"]}),
    );
    cluster.apply(&pod("trial", broken.clone())).silent();
    set_status(&cluster, "trial", crashing());
    cluster.enter("production");
    let promoted = deployment("app", broken.clone());
    eventually("it warns", || {
        cluster
            .dry_run(&promoted)
            .stderr
            .contains(&format!("1 pod in namespace {staging:?}"))
    });
    cluster
        .dry_run(&deployment("app", json!({"image": "r.test/promoted:2"})))
        .silent();
    cluster
        .kubectl("create role deployer --verb=create --resource=deployments")
        .ok();
    cluster
        .kubectl("create rolebinding deployer --role=deployer --user=tenant")
        .ok();
    let as_tenant = || {
        cluster.kubectl_with(
            "create --dry-run=server --validate=false --as=tenant -f-",
            &promoted.to_string(),
        )
    };
    eventually("the tenant may deploy", || as_tenant().code == 0);
    as_tenant().silent();

    cluster.apply(&pod("working", broken)).ok();
    set_status(
        &cluster,
        "working",
        json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}),
    );
    eventually("one ready pod silences it", || {
        cluster.dry_run(&promoted).stderr.is_empty()
    });
}

#[test]
fn audit_explains_one_failing_workload_that_has_no_finding() {
    let cluster = Cluster::new();
    let _tidy = Tidy(&cluster);
    let stored = cluster
        .apply(&deployment("web", json!({"args": ["--old-flag"]})))
        .ok()
        .json();
    cluster.apply(&deployment("other", doomed())).ok();
    let replica_set = |revision: &str, container| {
        let metadata = json!({"name": format!("web-{revision}"), "annotations": {"deployment.kubernetes.io/revision": revision}});
        cluster
            .apply(&under(
                merged(
                    deployment("web", container),
                    json!({"kind": "ReplicaSet", "metadata": metadata}),
                ),
                &stored,
            ))
            .ok()
            .json()
    };
    replica_set("1", json!({}));
    let crashed = cluster
        .apply(&under(
            pod("web-2-x", json!({})),
            &replica_set("2", json!({"args": ["--old-flag"]})),
        ))
        .ok()
        .json();
    set_status(&cluster, "web-2-x", crashing());
    let involved = json!({"kind": "Pod", "name": "web-2-x", "namespace": cluster.namespace, "uid": crashed["metadata"]["uid"]});
    cluster
        .apply(&object(
            "Event",
            "e",
            json!({"involvedObject": involved, "type": "Warning", "reason": "Unhealthy", "message": "no answer"}),
        ))
        .ok();

    let audit = |args: &str| {
        cluster.seaworthy(
            &format!("audit {args} -n {} --no-images", cluster.namespace),
            "",
        )
    };
    for target in ["deploy/web", "deployments.apps/web", "pod/web-2-x"] {
        let text = audit(target).ok().stdout;
        let parts = [
            "CrashLoopBackOff, exit code 2",
            "Event: Unhealthy: no answer",
            "Changed since revision 1",
            r#"args: (none) → ["--old-flag"]"#,
        ];
        assert!(
            parts.iter().all(|part| text.contains(part)) && !text.contains("other"),
            "{text}"
        );
    }
    let report = audit("-ojson").json();
    assert_eq!(
        (
            &report["failing"][0]["exitCode"],
            &report["findings"][0]["refused"]
        ),
        (&json!(2), &json!("ifCreatedAnew"))
    );
    let absent = audit("deploy/wbe");
    assert!(
        absent.code == 2 && absent.stderr.contains("there is no deployment \"wbe\""),
        "{absent:?}"
    );
}

#[test]
fn outcomes_are_counted_once_across_replicas_and_restarts() {
    let mut cluster = Cluster::new();
    cluster.enter("seaworthy-system");
    cluster.enter("history");
    let _tidy = Tidy(&cluster);
    let start = |flags| {
        Server::start("mode: audit", flags, |command| {
            command.env("KUBECONFIG", &cluster.kubeconfig)
        })
    };
    let (first, other) = (
        start("--no-images --register URL"),
        start("--no-images --history seaworthy-history"),
    );
    let pods = [
        pod("fails", doomed()),
        pod("runs", doomed()),
        pod("missed", json!({"image": "r.test/missed:1"})),
    ];
    cluster.apply(&list(pods)).silent();
    cluster.dry_run(&pod("tried", doomed())).silent();
    drop(first);
    let replicas = [other, start("--no-images --register URL")];
    ["fails", "missed"]
        .into_iter()
        .for_each(|name| set_status(&cluster, name, crashing()));
    set_status(&cluster, "runs", json!({"phase": "Succeeded"}));

    let history = |format| {
        cluster
            .seaworthy(&format!("audit --history -n history -o {format}"), "")
            .silent()
    };
    eventually("all are settled", || {
        history("json").json()["missed"][0]["name"] == "missed"
    });
    let text = history("text").stdout;
    let parts = [
        "In 14 days, 3 applies. 2 would have been refused: 1 then failed, 1 ran.",
        "Pod history/runs  annotate it with seaworthy.dev/allow: resource-unit",
    ];
    assert!(
        parts.iter().all(|part| text.contains(part)) && history("html").stdout.contains("<svg"),
        "{text}"
    );
    let counted = |outcome| {
        let series = format!(
            r#"seaworthy_outcomes_total{{rule="resource-unit",action="deny",outcome="{outcome}"}} "#
        );
        replicas
            .iter()
            .filter_map(|server| {
                server
                    .metrics()
                    .lines()
                    .find_map(|line| line.strip_prefix(&series)?.parse::<u32>().ok())
            })
            .sum::<u32>()
    };
    assert_eq!(["failed", "ran"].map(counted), [1, 1]);
}
