use serde_json::{Value, json};

use crate::harness::*;

fn replicas(name: &str, count: u32) -> Value {
    merged(
        deployment(name, json!({})),
        json!({"spec": {"replicas": count}}),
    )
}

fn autoscaler(target: &str, most: u32) -> Value {
    let spec = json!({"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": target}, "maxReplicas": most});
    object(
        "HorizontalPodAutoscaler",
        target,
        json!({"apiVersion": "autoscaling/v2", "spec": spec}),
    )
}

#[test]
fn the_incident_is_refused_with_its_cure_and_logged_once() {
    let cluster = Cluster::new();
    cluster
        .kubectl(&format!("apply -f {ROOT}/examples/demo/objects.yaml"))
        .ok();
    let server = cluster.serve("");
    let reply = cluster.kubectl_with(
        "create -f-",
        include_str!("../../examples/statusreconciler.yaml"),
    );
    insta::assert_snapshot!(reply.denied("/etc/job-config").stderr);
    cluster.apply(&deployment("fine", json!({}))).silent();
    let [line] = server.log_lines("review").try_into().unwrap();
    assert_eq!(
        (&line["allowed"], &line["findings"][0]["rule"]),
        (&json!(false), &json!("unmounted-path"))
    );
}

#[test]
fn the_namespace_label_overrides_the_mode() {
    let cluster = Cluster::new();
    let server = cluster.serve("{mode: warn, rules: {replica-ceiling: patch}}");
    let label = |mode: &str| {
        cluster
            .kubectl(&format!(
                "label --overwrite namespace {} seaworthy.dev/mode={mode}",
                cluster.namespace
            ))
            .ok()
    };
    cluster
        .dry_run(&deployment("a", doomed()))
        .warned("would be denied: [resource-unit]");
    assert_eq!(
        cluster
            .dry_run(&replicas("a", 500))
            .warned("would have clamped")
            .json()["spec"]["replicas"],
        500
    );
    label("audit");
    cluster.dry_run(&deployment("a", doomed())).silent();
    assert!(
        server.review(&cluster.namespace, &deployment("a", doomed()))["auditAnnotations"]["deny"]
            .as_str()
            .unwrap()
            .contains("128Mi")
    );
    label("enforce");
    cluster.dry_run(&deployment("a", doomed())).denied("128Mi");
}

#[test]
fn what_was_already_wrong_can_still_be_changed_scaled_down_and_removed() {
    let cluster = Cluster::new();
    let old = merged(
        deployment("old", doomed()),
        json!({"metadata": {"finalizers": ["example.com/hold"]}, "spec": {"replicas": 300}}),
    );
    cluster.apply(&old).ok();
    let _server = cluster.serve("");
    cluster
        .kubectl("set image deployment/old app=r.test/app:2")
        .warned("as before");
    cluster
        .kubectl("set image deployment/old app=r.test/App:3")
        .denied("invalid-image");
    cluster
        .kubectl("scale deployment/old --replicas=301")
        .denied("ceiling of 100");
    cluster
        .kubectl("scale deployment/old --replicas=200")
        .silent();
    cluster
        .kubectl("delete deployment/old --wait=false")
        .silent();
    cluster
        .kubectl(r#"patch deployment/old --type=merge -p {"metadata":{"finalizers":null},"spec":{"replicas":900}}"#)
        .silent();
}

#[test]
fn only_what_a_person_wrote_is_denied() {
    let mut cluster = Cluster::new();
    let _server = cluster.serve("");
    cluster
        .apply(&pod("bare", doomed()))
        .denied("resource-unit");
    cluster
        .create_as(
            &controller("replicaset"),
            &owned_by(pod("derived", doomed()), "apps/v1", "ReplicaSet", "rs"),
        )
        .ok();
    cluster
        .apply(&owned_by(
            deployment("operated", doomed()),
            "example.com/v1",
            "Database",
            "db",
        ))
        .warned("128Mi");
    eventually("there is an Event", || {
        cluster
            .kubectl("get events --field-selector involvedObject.name=operated")
            .stdout
            .contains("128Mi")
    });
    cluster
        .apply(&owned_by(
            replicas("flood", 4000),
            "example.com/v1",
            "Database",
            "db",
        ))
        .denied("4000");
    cluster.enter("openshift-monitoring");
    cluster
        .dry_run(&deployment("platform", doomed()))
        .warned("would be denied");
    cluster.namespace = "kube-system".to_owned();
    cluster.dry_run(&deployment("system", doomed())).silent();
}

#[test]
fn a_scale_obeys_its_parent_and_its_autoscaler() {
    let cluster = Cluster::new();
    cluster
        .apply(&list([
            replicas("plain", 1),
            replicas("auto", 1),
            autoscaler("auto", 400),
        ]))
        .ok();
    let _server = cluster.serve("");
    cluster
        .kubectl("scale deployment/plain --replicas=200")
        .denied("annotate Deployment \"plain\"");
    cluster
        .apply(&autoscaler("plain", 200))
        .denied("maxReplicas");
    cluster
        .kubectl("annotate deployment/plain seaworthy.dev/max-replicas=250")
        .silent();
    cluster
        .kubectl("scale deployment/plain --replicas=200")
        .silent();
    cluster.apply(&autoscaler("plain", 200)).silent();
    cluster
        .kubectl("scale deployment/auto --replicas=400")
        .silent();
    cluster
        .kubectl("scale deployment/auto --replicas=401")
        .denied("401");
    cluster
        .kubectl("scale deployment/auto --replicas=0")
        .silent();
}

#[test]
fn patches_that_the_policy_asks_for_are_made_and_recorded() {
    let cluster = Cluster::new();
    cluster
        .apply(&object(
            "ConfigMap",
            "jobs",
            json!({"data": {"a.yaml": ""}}),
        ))
        .ok();
    let _server = cluster.serve("rules: {replica-ceiling: patch, unmounted-path: patch}");
    let volumes = json!({"spec": {"replicas": 4000, "template": {"spec": {"volumes": [{"name": "jobs", "configMap": {"name": "jobs"}}]}}}});
    let written = merged(
        deployment("a", json!({"args": ["--config=/etc/jobs/a.yaml"]})),
        volumes,
    );
    for _ in 0..2 {
        let stored = cluster
            .apply(&written)
            .warned("clamped spec.replicas from 4000 to 100")
            .json();
        assert_eq!(stored["spec"]["replicas"], 100);
        assert_eq!(
            stored["spec"]["template"]["spec"]["containers"][0]["volumeMounts"],
            json!([{"name": "jobs", "mountPath": "/etc/jobs"}])
        );
        assert!(
            stored["metadata"]["annotations"]["seaworthy.dev/patched"]
                .as_str()
                .unwrap()
                .contains("clamped")
        );
    }
    cluster.kubectl("scale deployment/a --replicas=1").silent();
    cluster
        .kubectl("scale deployment/a --replicas=700")
        .warned("clamped");
    assert_eq!(
        cluster.kubectl("get deployment/a -ojson").json()["spec"]["replicas"],
        100
    );
}

#[test]
fn a_required_pull_secret_is_demanded_or_attached() {
    let cluster = Cluster::new();
    cluster
        .kubectl(
            "create secret docker-registry login --docker-server=*.test --docker-username=a --docker-password=hunter2",
        )
        .ok();
    let server = cluster.serve(
        "registries: [{host: r.test, credentials: required}, {host: team.test, credentials: required, attach: login}]",
    );
    cluster
        .apply(&deployment("a", json!({})))
        .denied("neither the Pod nor ServiceAccount");

    let team = json!({"image": "team.test/app:1"});
    let stored = cluster
        .apply(&deployment("b", team.clone()))
        .warned("add imagePullSecrets")
        .json();
    assert!(stored["spec"]["template"]["spec"]["imagePullSecrets"].is_null());
    let stored = cluster
        .apply(&owned_by(pod("b-1", team), "apps/v1", "ReplicaSet", "b"))
        .ok()
        .json();
    assert_eq!(
        stored["spec"]["imagePullSecrets"],
        json!([{"name": "login"}])
    );
    let mirror = cluster
        .create_as(
            "system:node:a",
            &pod("mirror", json!({"image": "team.test/app:1"})),
        )
        .silent()
        .json();
    assert!(mirror["spec"]["imagePullSecrets"].is_null());

    cluster
        .apply(&object(
            "ServiceAccount",
            "default",
            json!({"imagePullSecrets": [{"name": "login"}]}),
        ))
        .ok();
    cluster.dry_run(&deployment("a", json!({}))).silent();
    assert!(!server.log().contains("hunter2"));
}

#[test]
fn stopping_removes_both_configurations() {
    let cluster = Cluster::new();
    let count = || {
        cluster
            .kubectl("get validatingwebhookconfigurations,mutatingwebhookconfigurations -oname")
            .stdout
            .lines()
            .count()
    };
    let server = cluster.serve("");
    assert_eq!(count(), 2);
    drop(server);
    assert_eq!(count(), 0);
}
