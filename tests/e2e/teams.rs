//! A cluster that teams share: what a developer with `edit` in one namespace can see, and what the platform team can withhold.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{
    Cluster, ROOT, Reply, SEAWORTHY, Server, Tidy, annotated, deployment, doomed, eventually, list,
    merged, object, reading, run, secret, tool,
};

const RULE: &str = "customRules: [{name: no-forbidden, expression: \"object.metadata.name != 'forbidden'\", message: That name is taken., fix: rename it.}]";

/// Runs seaworthy as a user who has `edit` in the cluster's present namespace, and nothing else.
fn developer(cluster: &Cluster) -> impl Fn(&str, &str) -> Reply + use<> {
    // No controller here fills in the aggregated role.
    cluster.kubectl("create serviceaccount developer").ok();
    for role in ["system:aggregate-to-edit", "system:aggregate-to-view"] {
        cluster
            .kubectl(&format!(
                "create rolebinding {role} --clusterrole {role} --serviceaccount {}:developer",
                cluster.namespace
            ))
            .ok();
    }
    let kubeconfig = cluster.kubeconfig_for("developer");
    move |args, input| {
        run(
            Command::new(SEAWORTHY)
                .env("KUBECONFIG", &kubeconfig)
                .args(args.split_whitespace()),
            input,
        )
    }
}

fn rendered(flags: &str) -> String {
    run(
        Command::new(tool("helm"))
            .args([
                "template",
                "seaworthy",
                &format!("{ROOT}/deploy/chart"),
                "-n",
                "seaworthy-system",
            ])
            .args(flags.split_whitespace()),
        "",
    )
    .ok()
    .stdout
}

#[test]
fn a_developer_sees_the_rules_and_the_history_of_their_own_namespace() {
    let mut cluster = Cluster::new();
    let (theirs, developer) = (cluster.namespace.clone(), developer(&cluster));
    let forbidden = deployment("forbidden", json!({})).to_string();
    let unread = developer(
        &format!("check - --cluster -n {theirs} -ojson --fail-on-warnings"),
        &forbidden,
    );
    assert!(
        unread.code == 1
            && unread.json()["findings"][0]["message"]
                .as_str()
                .unwrap()
                .contains("could not be read"),
        "{unread:?}"
    );

    let server = cluster.serve(RULE);
    cluster
        .apply(&deployment("theirs", doomed()))
        .denied("[resource-unit]");
    let other = format!("{theirs}-other");
    cluster.enter(&other);
    cluster
        .apply(&deployment("not-theirs", doomed()))
        .denied("[resource-unit]");

    assert_eq!(
        developer(&format!("check - --cluster -n {theirs}"), &forbidden).code,
        1
    );
    assert!(
        developer(&format!("rules -n {theirs}"), "")
            .silent()
            .stdout
            .contains("no-forbidden")
    );
    assert!(
        developer(&format!("explain no-forbidden -n {theirs}"), "")
            .silent()
            .stdout
            .contains("That name is taken.")
    );
    let history = || developer(&format!("audit --history -n {theirs} -ojson"), "");
    eventually("the history has it", || {
        history().stdout.contains("\"theirs\"")
    });
    assert!(history().json()["refused"] == 1 && !history().stdout.contains("not-theirs"));
    assert!(
        developer(&format!("audit --history -n {theirs}"), "")
            .stdout
            .contains(&format!("Deployment {theirs}/theirs  resource-unit"))
    );
    for refused in [
        developer(&format!("audit --history -n {other}"), ""),
        developer("audit --history", ""),
        developer("audit -A --no-images", ""),
    ] {
        assert!(
            refused.code == 2
                && refused.stdout.is_empty()
                && refused.stderr.lines().count() == 1
                && !refused.stderr.contains('{'),
            "{refused:?}"
        );
    }
    let audit = developer(&format!("audit --no-images -n {theirs}"), "").ok();
    assert_eq!(
        audit
            .stderr
            .lines()
            .filter(|line| line.contains("could not"))
            .count(),
        1,
        "{audit:?}"
    );

    // The right to create an HPA is not enough, and nobody but the API server may say who asks.
    cluster
        .kubectl("create role scaler --verb=create --resource=horizontalpodautoscalers")
        .ok();
    cluster
        .kubectl(&format!(
            "create rolebinding scaler --role scaler --serviceaccount {theirs}:developer"
        ))
        .ok();
    assert!(
        developer(&format!("audit --history -n {other}"), "")
            .stderr
            .contains("may list its pods")
    );
    let question = object(
        "HorizontalPodAutoscaler",
        "question",
        json!({
            "apiVersion": "autoscaling/v2", "metadata": {"labels": {"seaworthy.dev/question": "policy"}},
            "spec": {"maxReplicas": 1, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "none"}},
        }),
    );
    cluster
        .kubectl_with(
            &format!("create --dry-run=server --validate=false --as=system:serviceaccount:{theirs}:developer -f-"),
            &question.to_string(),
        )
        .denied("is for those who may list its pods");
    assert_eq!(server.curl("/answer/guess", Some("{}")).0, 404);
}

#[test]
fn the_chart_lets_every_signed_in_user_read_the_policy() {
    let mut cluster = Cluster::new();
    let (theirs, developer) = (cluster.namespace.clone(), developer(&cluster));
    cluster.enter("seaworthy-system");
    let objects = rendered(
        "--set policy.replicas.max=7 -s templates/policy.yaml -s templates/policy-readers.yaml",
    );
    cluster.kubectl_with("apply -f-", &objects).ok();
    let large = merged(
        deployment("large", json!({})),
        json!({"spec": {"replicas": 8}}),
    )
    .to_string();
    let reply = developer(&format!("check - --cluster -n {theirs} -ojson"), &large);
    cluster.kubectl_with("delete -f-", &objects).ok();
    assert_eq!(
        (
            reply.code,
            reply.json()["findings"].as_array().unwrap().len()
        ),
        (1, 1),
        "{reply:?}"
    );
    assert!(!rendered("--api-versions networking.gke.io/v1").contains("system:authenticated"));
}

#[test]
fn secrets_outside_the_listed_namespaces_are_unknown() {
    let mut cluster = Cluster::new();
    let (listed, withheld) = (
        cluster.namespace.clone(),
        format!("{}-withheld", cluster.namespace),
    );
    cluster.enter("seaworthy-system");
    let rbac = rendered(&format!(
        "--set secretNamespaces={{{listed}}} -s templates/rbac.yaml"
    ));
    let apply = |verb: &str| {
        run(
            Command::new(tool("kubectl"))
                .env("KUBECONFIG", &cluster.kubeconfig)
                .args([verb, "-f-"]),
            &rbac,
        )
        .ok()
    };
    apply("apply");
    let kubeconfig = cluster.kubeconfig_for("seaworthy");
    let can_list = |namespace: &str| {
        cluster.kubectl(&format!("auth can-i list secrets -n {namespace} --as system:serviceaccount:seaworthy-system:seaworthy")).code == 0
    };
    assert!(can_list(&listed) && !can_list(&withheld));
    cluster
        .kubectl(&format!("create namespace {withheld}"))
        .ok();
    for namespace in [&listed, &withheld] {
        cluster
            .kubectl_with(
                &format!("create -f- -n {namespace}"),
                &secret("keys", "one").to_string(),
            )
            .ok();
    }
    let server = Server::start(
        "",
        &format!("--no-images --no-audit --secrets-in {listed}"),
        |command| command.env("KUBECONFIG", &kubeconfig),
    );
    let workload = deployment("app", reading("keys", "other"));
    assert_eq!(server.review(&listed, &workload)["allowed"], false);
    assert!(
        !server
            .review(&withheld, &workload)
            .to_string()
            .contains("[missing-")
    );
    drop(server);
    apply("delete");

    let _server = Server::start(
        "",
        &format!("--no-images --register URL --secrets-in {listed}"),
        |command| command.env("KUBECONFIG", &cluster.kubeconfig),
    );
    assert!(
        cluster
            .seaworthy(&format!("doctor -n {listed}"), "")
            .ok()
            .stdout
            .contains("Outside the listed namespaces")
    );
    assert!(
        cluster
            .kubectl("get validatingwebhookconfiguration seaworthy-registered -ojson")
            .stdout
            .contains("may-be-read")
    );
}

#[test]
fn the_shared_policy_governs_exceptions() {
    let cluster = Cluster::new();
    let (_tidy, _server) = (
        Tidy(&cluster),
        cluster.serve(include_str!("../../policies/shared-cluster.yaml")),
    );
    let in_days = |days: i64| {
        (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24 * days))
            .strftime("%F")
            .to_string()
    };
    let waived = annotated(deployment("app", doomed()), "allow", "resource-unit");
    cluster.dry_run(&waived).denied("asks for a reason");
    let reasoned = annotated(waived, "allow-reason", "It is a test.");
    cluster
        .dry_run(&reasoned)
        .denied(&format!("no later than {}", in_days(30)));
    cluster
        .dry_run(&annotated(reasoned.clone(), "allow-until", &in_days(31)))
        .denied("no later than");
    cluster
        .dry_run(&annotated(reasoned, "allow-until", &in_days(30)))
        .ok();

    let of_size = |count: u32| {
        annotated(
            merged(
                deployment("large", json!({})),
                json!({"spec": {"replicas": count}}),
            ),
            "max-replicas",
            "500",
        )
    };
    cluster.dry_run(&of_size(101)).denied("on the Namespace");
    cluster
        .apply(&list([annotated(
            object("Namespace", &cluster.namespace, json!({})),
            "max-replicas",
            "200",
        )]))
        .ok();
    cluster.dry_run(&of_size(200)).silent();
    cluster.dry_run(&of_size(201)).denied("ceiling of 200");
}

#[test]
fn findings_are_counted_by_namespace_within_a_bound() {
    let server = Server::start(
        "",
        "--no-cluster --no-images --metric-namespaces 2",
        |command| command,
    );
    let doomed: Value = deployment("app", doomed());
    ["a", "b", "c", "d", "a"]
        .iter()
        .for_each(|namespace| drop(server.review(namespace, &doomed)));
    let metrics = server.metrics();
    let counts: std::collections::BTreeSet<_> = metrics
        .lines()
        .filter_map(|line| line.split_once("mode=\"enforce\",namespace="))
        .map(|(_, rest)| rest)
        .collect();
    assert_eq!(
        Vec::from_iter(counts),
        ["\"(others)\"} 2", "\"a\"} 2", "\"b\"} 1"]
    );
}
