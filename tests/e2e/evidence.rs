use serde_json::json;

use crate::harness::*;

#[test]
fn a_key_and_its_workload_applied_together_raise_nothing() {
    let cluster = Cluster::new();
    let _server = cluster.serve("rules: {breaking-edit: \"off\"}");
    let rounds = (0..40).flat_map(|round| {
        let (name, key) = (format!("s{}", round / 2), format!("key{round}"));
        [secret(&name, &key), deployment("app", reading(&name, &key))]
    });
    cluster.apply(&list(rounds)).silent();
    cluster
        .apply(&deployment("app", reading("s0", "key2")))
        .denied("Keys: key1");
    cluster
        .dry_run(&deployment("other", reading("s0", "key2")))
        .warned("Keys: key1");
}

#[test]
fn a_withheld_kind_is_unknown_until_it_is_granted_and_all_else_works() {
    let cluster = Cluster::new();
    let readable = "configmaps,serviceaccounts,persistentvolumeclaims,persistentvolumes,poddisruptionbudgets,limitranges,resourcequotas,services,pods,deployments,statefulsets,\
        jobs,cronjobs,daemonsets,horizontalpodautoscalers,namespaces,nodes,storageclasses,priorityclasses,runtimeclasses,customresourcedefinitions";
    let grant = |role: &str, resources: &str| {
        cluster
            .kubectl(&format!(
                "create clusterrole {role} --verb=get,list,watch --resource={resources}"
            ))
            .ok();
        cluster
            .kubectl(&format!(
                "create clusterrolebinding {role} --clusterrole={role} --serviceaccount={}:default",
                cluster.namespace
            ))
            .ok();
    };
    grant("all-but-secrets", readable);
    cluster.apply(&secret("s", "a")).ok();
    let kubeconfig = cluster.kubeconfig_for("default");
    let server = Server::start("", "--no-images", |command| {
        command.env("KUBECONFIG", kubeconfig)
    });
    let review = |container| server.review(&cluster.namespace, &deployment("app", container));

    assert_eq!(
        review(reading("s", "b")),
        json!({"uid": "u", "allowed": true})
    );
    assert!(
        review(json!({"envFrom": [{"configMapRef": {"name": "absent"}}]}))["warnings"][0]
            .as_str()
            .unwrap()
            .contains("no such ConfigMap")
    );
    assert!(
        server
            .metrics()
            .contains(r#"seaworthy_index_withheld{kind="Secret"} 1"#)
    );
    grant("secrets", "secrets");
    eventually("the key is missed", || {
        review(reading("s", "b"))["allowed"] == false
    });
    assert_eq!(
        server
            .log_lines("cannot watch this kind, so it counts as unknown")
            .len(),
        1
    );

    // The watch goes on, but the denial can no longer be confirmed.
    cluster.kubectl("delete clusterrolebinding secrets").ok();
    eventually("it is admitted again", || {
        review(reading("s", "b"))["allowed"] == true
    });
    assert!(!server.log().contains("hunter2"));
}

#[test]
fn check_lays_its_files_over_the_cluster() {
    let cluster = Cluster::new();
    cluster.apply(&secret("s", "a")).ok();
    let check = |objects| {
        cluster.seaworthy(
            &format!("check - --cluster -n {}", cluster.namespace),
            &list(objects).to_string(),
        )
    };
    assert_eq!(check(vec![deployment("app", reading("s", "b"))]).code, 1);
    check(vec![deployment("app", reading("s", "b")), secret("s", "b")]).silent();
    assert!(
        check(vec![deployment("app", reading("gone", "b"))])
            .ok()
            .stdout
            .contains("no such Secret")
    );
}

#[test]
fn custom_kinds_get_every_rule() {
    let cluster = Cluster::new();
    cluster
        .apply(&list([
            definition("argoproj.io", "v1alpha1", "Rollout"),
            definition("example.com", "v1", "Fleet"),
        ]))
        .ok();
    cluster
        .kubectl("wait --for=condition=Established crd/rollouts.argoproj.io crd/fleets.example.com")
        .ok();
    let _server = cluster.serve(
        "workloads: [{group: example.com, version: v1, kind: Fleet, resource: fleets, replicas: spec.size.ships}]",
    );
    let rollout = |container| {
        merged(
            deployment("r", container),
            json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "spec": {"replicas": 1}}),
        )
    };
    cluster
        .apply(&rollout(doomed()))
        .denied("Rollout \"r\" would never start");
    cluster.apply(&rollout(json!({}))).silent();
    cluster
        .kubectl("scale rollout/r --replicas=500")
        .denied("ceiling of 100");
    cluster
        .kubectl("annotate rollout/r seaworthy.dev/max-replicas=500")
        .silent();
    cluster.kubectl("scale rollout/r --replicas=500").silent();
    cluster
        .apply(&object(
            "Fleet",
            "f",
            json!({"apiVersion": "example.com/v1", "spec": {"size": {"ships": 101}}}),
        ))
        .denied("spec.size.ships: 101");

    let requiring = |crd: &str| {
        merged(
            deployment("d", json!({})),
            json!({"metadata": {"annotations": {"seaworthy.dev/requires": crd}}}),
        )
    };
    cluster
        .apply(&requiring("fleets.example.com/v2"))
        .denied("It serves: v1");
    cluster
        .apply(&requiring("fleets.example.com/v1, ports.example.com"))
        .warned("ports.example.com");
}
