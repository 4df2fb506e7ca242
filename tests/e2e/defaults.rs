//! What the webhook must get right without any setting.

use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn what_the_same_kubectl_apply_may_cure_only_warns() {
    let cluster = Cluster::new();
    let _server = cluster.serve("");
    let apply =
        |objects: Value| cluster.kubectl_with("apply --validate=false -f-", &objects.to_string());
    let needing = |name, key| deployment(name, reading("s", key));
    apply(list([secret("s", "a"), needing("app", "b")])).denied("missing-key");
    std::thread::sleep(Duration::from_secs(7));
    cluster
        .create_as("", &needing("app", "b"))
        .denied("missing-key");
    cluster.apply(&needing("app", "b")).denied("missing-key");
    apply(list([
        needing("cured", "b"),
        needing("broken", "c"),
        secret("s", "b"),
    ]))
    .warned("an Event follows");
    let events = || {
        cluster
            .kubectl("get events -ojsonpath={.items[*].message}")
            .stdout
    };
    eventually("the one that was not cured has an Event", || {
        events().contains("the rest of the apply")
    });
    assert!(events().matches("missing-key").count() == 1, "{}", events());
}

#[test]
fn a_stopped_workload_is_judged_when_a_person_starts_it() {
    let cluster = Cluster::new();
    let (_server, _tidy) = (cluster.serve(""), Tidy(&cluster));
    let parked = |replicas| {
        merged(
            deployment("app", json!({"image": "r.test/app:<TAG>"})),
            json!({"spec": {"replicas": replicas}}),
        )
    };
    cluster.apply(&parked(0)).warned("invalid-image");
    cluster.apply(&parked(1)).denied("invalid-image");
    cluster
        .kubectl("scale deploy/app --replicas=1")
        .denied("invalid-image");
    cluster
        .kubectl(&format!(
            "scale deploy/app --replicas=1 {}",
            acting_as(&controller("deployment"))
        ))
        .ok();

    let template = job("nightly", doomed())["spec"].take();
    cluster
        .apply(&custom(
            "batch/v1",
            "CronJob",
            "nightly",
            json!({"schedule": "@daily", "suspend": true, "jobTemplate": {"spec": template}}),
        ))
        .warned("resource-unit");
    cluster
        .kubectl(r#"patch cronjob nightly -p {"spec":{"suspend":false}}"#)
        .denied("resource-unit");
}

#[test]
fn no_size_or_oddity_lifts_the_ceiling() {
    let server = Server::start("", "--no-cluster --no-images", |command| command);
    let vast = |container| {
        merged(
            deployment("app", container),
            json!({"spec": {"replicas": 50_000}}),
        )
    };
    let deep = (0..200).fold(json!(1), |inner, _| json!([inner]));
    for object in [
        annotated(vast(json!({})), "note", &",".repeat(200_001)),
        vast(json!({"args": vec![""; 200_001]})),
        custom(
            "argoproj.io/v1alpha1",
            "Rollout",
            "app",
            json!({"replicas": 50_000, "junk": deep}),
        ),
    ] {
        assert!(
            server.review("default", &object)["status"]
                .to_string()
                .contains("replica-ceiling")
        );
    }
}

const NO_HOST_PID: &str = "customRules: [{name: no-host-pid, forEach: container, expression: '!has(podSpec.hostPID)', message: m, fix: f, failurePolicy: Fail}]";

#[test]
fn deep_nesting_lifts_no_rule_that_fails_closed() {
    let server = Server::start(NO_HOST_PID, "--no-cluster --no-images", |command| command);
    let deep = (0..130).fold(json!({}), |inner, _| json!({"f:a": inner}));
    let nested = merged(
        deployment("app", json!({})),
        json!({"metadata": {"managedFields": [{"fieldsV1": deep}]}, "spec": {"template": {"spec": {"hostPID": true}}}}),
    );
    let answer = server.review("default", &nested);
    assert!(
        answer["status"].to_string().contains("no-host-pid"),
        "{answer}"
    );
}

#[test]
fn an_owner_reference_that_is_written_by_hand_lifts_no_custom_rule() {
    let cluster = Cluster::new();
    let (_server, _tidy) = (cluster.serve(NO_HOST_PID), Tidy(&cluster));
    let owned = owned_by(deployment("app", json!({})), "example.com/v1", "Made", "up");
    cluster.apply(&owned).silent();
    let patch = r#"patch deploy app -p {"spec":{"template":{"spec":{"hostPID":true}}}}"#;
    cluster.kubectl(patch).denied("no-host-pid");
    let machine = acting_as("system:serviceaccount:tools:machine");
    let by = |manager| cluster.kubectl(&format!("{patch} {machine} --field-manager={manager}"));
    by("kustomize-controller").denied("no-host-pid");
    by("operator").ok();
}

#[test]
fn leaving_enforce_keeps_the_pull_secret_that_pods_rely_on() {
    let cluster = Cluster::new();
    let (server, _tidy) = (
        cluster.serve("registries: [{host: r.test, attach: pull}]"),
        Tidy(&cluster),
    );
    let start = |owner| {
        let derived = owned_by(
            pod(&format!("{owner}-0"), json!({})),
            "apps/v1",
            "StatefulSet",
            owner,
        );
        cluster
            .create_as(&controller("statefulset"), &derived)
            .ok()
            .json()["spec"]["imagePullSecrets"]
            .take()
    };
    assert_eq!(start("db"), json!([{"name": "pull"}]));
    cluster
        .kubectl(&format!(
            "label namespace {} seaworthy.dev/mode=warn",
            cluster.namespace
        ))
        .ok();
    cluster.kubectl("delete pod db-0 --force").ok();
    eventually("the label holds", || {
        server.review(&cluster.namespace, &deployment("app", doomed()))["allowed"] == true
    });
    assert_eq!(
        [start("db"), start("other")],
        [json!([{"name": "pull"}]), Value::Null]
    );
}

#[test]
fn a_password_in_a_url_reaches_no_message_or_log() {
    let server = Server::start("", "--no-cluster --no-images", |command| command);
    let leaky = deployment(
        "app",
        json!({"args": ["--db=postgres://app:hunter2@$(HOST)/x", "--cache redis://:hunter2@cache"]}),
    );
    let said = server.review("default", &leaky).to_string() + &server.log();
    let checked = crate::command_line::seaworthy("check -", &leaky.to_string()).stdout;
    assert!(said.contains(":***@") && !(said + &checked).contains("hunter2"));
}

#[test]
fn a_first_record_opens_whole_and_each_of_many_namespaces_keeps_its_count() {
    let mut cluster = Cluster::new();
    cluster.enter("seaworthy-system");
    let day = |ago: i64| {
        (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * ago))
            .strftime("%F")
            .to_string()
    };
    let row = |ago| json!({"day": day(ago), "namespace": "team-299", "rule": null, "action": "none", "applies": 10, "failed": 0, "ran": 10});
    let record = json!({"version": 1, "policy": "p", "rows": Value::from_iter((0..29).map(row)), "ran": [], "missed": [], "watched": []});
    let stored = json!({"metadata": {"labels": {"seaworthy.dev/holds": "history"}}, "data": {"history.json": record.to_string()}});
    cluster
        .kubectl("delete configmap seaworthy-history --ignore-not-found")
        .ok();
    cluster
        .apply(&object("ConfigMap", "seaworthy-history", stored))
        .ok();
    let applies = || {
        cluster
            .seaworthy("audit --history -n team-299 --days 30 -o json", "")
            .json()["applies"]
            .take()
    };
    assert_eq!(applies(), 290);
    let server = Server::start("", "--no-images --history seaworthy-history", |command| {
        command.env("KUBECONFIG", &cluster.kubeconfig)
    });
    for team in 180..300 {
        server.review(&format!("team-{team}"), &deployment("app", json!({})));
    }
    eventually("the last namespace is counted", || applies() == 291);
    assert!(
        cluster
            .kubectl("get configmaps -l seaworthy.dev/holds=history-day -oname")
            .stdout
            .lines()
            .count()
            >= 26
    );
}

#[test]
fn doctor_names_no_policy_where_nothing_is_installed() {
    let said = Cluster::new().seaworthy("doctor", "").stdout;
    assert!(
        said.contains("Install the chart") && !said.contains("In use"),
        "{said}"
    );
}

#[test]
fn a_pre_upgrade_hook_sees_the_secret_as_it_is_now() {
    let cluster = Cluster::new();
    cluster.apply(&secret("s", "old")).ok();
    let check = |hook| {
        let migration = merged(
            job("migrate", reading("s", "new")),
            json!({"metadata": {"annotations": {"helm.sh/hook": hook}}}),
        );
        cluster
            .seaworthy(
                &format!("check - --cluster -n {}", cluster.namespace),
                &list([secret("s", "new"), migration]).to_string(),
            )
            .code
    };
    assert_eq!(
        [check("pre-install,pre-upgrade"), check("post-upgrade")],
        [1, 0]
    );
}
