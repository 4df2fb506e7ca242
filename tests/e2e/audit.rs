use std::process::Command;

use serde_json::{Value, json};

use crate::harness::*;

fn audit(cluster: &Cluster, flags: &str) -> Reply {
    cluster.seaworthy(
        &format!("audit --no-images -n {} {flags}", cluster.namespace),
        "",
    )
}

fn child(object: Value, parent: &Value) -> Value {
    let owner = json!({"apiVersion": parent["apiVersion"], "kind": parent["kind"], "name": parent["metadata"]["name"], "uid": parent["metadata"]["uid"], "controller": true});
    merged(object, json!({"metadata": {"ownerReferences": [owner]}}))
}

fn annotated(object: Value, key: &str, value: &str) -> Value {
    merged(
        object,
        json!({"metadata": {"annotations": {format!("seaworthy.dev/{key}"): value}}}),
    )
}

#[test]
fn each_finding_is_told_once_beside_what_the_pods_do() {
    let mut cluster = Cluster::new();
    cluster.enter("audited");
    let _tidy = Tidy(&cluster);
    let written = cluster.apply(&deployment("broken", doomed())).ok().json();
    let set = cluster
        .apply(&child(
            merged(
                deployment("broken-1", doomed()),
                json!({"kind": "ReplicaSet"}),
            ),
            &written,
        ))
        .ok()
        .json();
    cluster
        .apply(&list(
            ["a", "b"].map(|name| child(pod(name, doomed()), &set)),
        ))
        .ok();
    let crashing = json!({"name": "app", "image": "a", "imageID": "", "ready": false, "restartCount": 7, "state": {"waiting": {"reason": "CrashLoopBackOff"}}});
    cluster.set_pod_status(json!({"phase": "Running", "containerStatuses": [crashing]}));
    let waived = annotated(
        annotated(deployment("waived", doomed()), "allow", "resource-unit"),
        "allow-reason",
        "a test",
    );
    cluster
        .apply(&list([
            deployment("absent", reading("s", "a")),
            deployment("fine", json!({})),
            waived,
        ]))
        .ok();
    let reply = audit(&cluster, "");
    assert_eq!((reply.code, reply.stderr.as_str()), (1, ""));
    insta::assert_snapshot!(reply.stdout);

    let mut plugin = Command::new(tool("kubectl"));
    plugin.env(
        "PATH",
        std::path::Path::new(env!("CARGO_BIN_EXE_kubectl-seaworthy"))
            .parent()
            .unwrap(),
    );
    plugin
        .args([
            "seaworthy",
            "--no-images",
            "-n",
            "audited",
            "--context",
            "throw-away",
            "--kubeconfig",
        ])
        .arg(&cluster.kubeconfig);
    assert_eq!(run(&mut plugin, "").stdout, audit(&cluster, "").stdout);
    assert_eq!(cluster.seaworthy("audit -n nowhere", "").code, 2);
}

#[test]
fn what_no_review_can_show_is_reported() {
    let cluster = Cluster::new();
    let webhook = |name: &str, policy: &str| {
        let service = json!({"service": {"namespace": cluster.namespace, "name": "gone"}});
        let webhooks = json!([{"name": "a.example.com", "clientConfig": service, "failurePolicy": policy, "sideEffects": "None", "admissionReviewVersions": ["v1"]}]);
        object(
            "ValidatingWebhookConfiguration",
            name,
            json!({"apiVersion": "admissionregistration.k8s.io/v1", "webhooks": webhooks}),
        )
    };
    let held = json!({"metadata": {"finalizers": ["example.com/hold"]}});
    let job = merged(
        deployment("nightly-1", json!({})),
        json!({"apiVersion": "batch/v1", "kind": "Job", "spec": {"selector": null, "template": {"spec": {"restartPolicy": "Never"}}}}),
    );
    let patched = annotated(
        pod("patched", json!({})),
        "patched",
        "pull-secret: attached pull secret \"p\"",
    );
    cluster
        .apply(&list([
            webhook("a-open", "Ignore"),
            webhook("b-closed", "Fail"),
            merged(pod("held", json!({})), held.clone()),
            job,
            patched,
        ]))
        .ok();
    cluster.create_all(
        &(0..100)
            .map(|n| {
                owned_by(
                    pod(&format!("r{n}"), json!({})),
                    "example.com/v1",
                    "Runner",
                    &n.to_string(),
                )
            })
            .collect::<Vec<_>>(),
        4,
    );
    cluster.kubectl(r#"patch job nightly-1 --subresource=status --type=merge -p {"status":{"startTime":"2020-01-01T00:00:00Z"}}"#).ok();
    cluster
        .kubectl(&format!("patch namespace {} -p {held}", cluster.namespace))
        .ok();
    cluster
        .kubectl(&format!(
            "delete pod/held namespace/{} --wait=false",
            cluster.namespace
        ))
        .ok();
    let report = audit(&cluster, "-o json").json();
    cluster
        .kubectl("delete validatingwebhookconfiguration a-open b-closed")
        .ok();
    let found: Vec<_> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| {
            format!(
                "{} {}",
                row["rule"].as_str().unwrap(),
                row["kind"].as_str().unwrap()
            )
        })
        .collect();
    let expected = [
        "dead-webhook ValidatingWebhookConfiguration",
        "pod-storm Runner",
        "stuck-terminating Namespace",
        "dead-webhook ValidatingWebhookConfiguration",
        "overdue-job Job",
        "stuck-terminating Pod",
        "relies-on-patch Pod",
    ];
    assert_eq!(found, expected);
    assert!(
        report["findings"][0]["name"] == "b-closed"
            && report["findings"][5]["message"]
                .as_str()
                .unwrap()
                .contains("example.com/hold")
    );
}

#[test]
fn a_report_comes_and_goes_with_its_fault_and_is_written_only_on_change() {
    let cluster = Cluster::new();
    let settings = object("ConfigMap", "settings", json!({"data": {"a": "b"}}));
    cluster
        .apply(&list([
            settings.clone(),
            deployment(
                "app",
                json!({"envFrom": [{"configMapRef": {"name": "settings"}}]}),
            ),
        ]))
        .ok();
    cluster
        .apply(&definition("wgpolicyk8s.io", "v1alpha2", "PolicyReport"))
        .ok();
    let start = || {
        Server::start("", "--no-images", |command| {
            command.env("KUBECONFIG", &cluster.kubeconfig)
        })
    };
    let replicas = [start(), start()];
    let reports = |resource: &str| {
        serde_json::from_str::<Value>(&cluster.kubectl(&format!("get {resource} -ojson")).stdout)
            .ok()
            .and_then(|list| list["items"].as_array().cloned())
            .unwrap_or_default()
    };

    cluster.kubectl("delete configmap settings").ok();
    eventually("there is a Report", || reports("policyreports").len() == 1);
    let report = reports("policyreports").remove(0);
    assert_eq!(
        (
            &report["scope"]["name"],
            &report["summary"]["warn"],
            &report["results"][0]["rule"]
        ),
        (&json!("app"), &json!(1), &json!("missing-object"))
    );
    eventually("there is an Event", || {
        cluster
            .kubectl("get events")
            .stdout
            .contains("no such ConfigMap")
    });
    let mut leaders = replicas
        .iter()
        .filter(|server| server.log().contains("leading"));
    eventually("there is a metric", || {
        leaders.clone().any(|server| {
            server
                .metrics()
                .contains(r#"audit_findings{rule="missing-object""#)
        })
    });
    assert!(leaders.next().is_some() && leaders.next().is_none());

    cluster.apply(&deployment("second", doomed())).ok();
    eventually("there are two", || reports("policyreports").len() == 2);
    assert_eq!(reports("policyreports")[0], report);
    // The other replica takes over, and moves them to the kind that it prefers.
    let _follower: Vec<_> = replicas
        .into_iter()
        .filter(|server| !server.log().contains("leading"))
        .collect();
    cluster
        .apply(&list([
            settings,
            definition("openreports.io", "v1alpha1", "Report"),
        ]))
        .ok();
    eventually("only the fault that is left has one", || {
        reports("policyreports").is_empty() && reports("reports").len() == 1
    });
    cluster
        .kubectl("delete crd policyreports.wgpolicyk8s.io reports.openreports.io")
        .ok();
}

#[test]
fn waivers_and_own_rules_hold_in_the_webhook() {
    let cluster = Cluster::new();
    cluster.kubectl("create clusterrolebinding anyone --clusterrole=cluster-admin --group=break-glass --user=system:serviceaccount:velero:velero").ok();
    let own = "customRules: [{name: team, expression: \"'team' in object.metadata.?labels.orValue({})\", message: It has no team., fix: label it.}]";
    let server = cluster.serve(&format!(
        "{}\n{own}",
        include_str!("../../policies/break-glass.yaml")
    ));
    let create = |flags: &str| {
        cluster.kubectl_with(
            &format!("create --dry-run=server -f- {flags}"),
            &deployment("a", doomed()).to_string(),
        )
    };
    create("").denied("It has no team.").denied("128Mi");
    create("--as=system:serviceaccount:velero:velero").silent();
    create("--as=someone --as-group=break-glass").silent();
    assert!(
        server.log_lines("review")[2]["waived"][0]["waiver"]["reason"]
            .as_str()
            .unwrap()
            .contains("emergency")
    );
    cluster
        .apply(&merged(
            deployment("a", json!({})),
            json!({"metadata": {"labels": {"team": "a"}}}),
        ))
        .silent();
    cluster
        .kubectl("scale deployment/a --replicas=200")
        .denied("ceiling");
    cluster
        .kubectl("annotate deployment/a seaworthy.dev/allow=replica-ceiling")
        .silent();
    cluster
        .kubectl("scale deployment/a --replicas=200")
        .warned("seaworthy.dev/allow waives it");
}
