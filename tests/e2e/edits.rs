//! Edits of what a running workload depends on.

use serde_json::{Value, json};

use crate::harness::*;
use crate::registries::*;

fn settings(data: Value) -> Value {
    object("ConfigMap", "settings", json!({"data": data}))
}

fn mounting(name: &str, container: Value) -> Value {
    let container = merged(
        container,
        json!({"volumeMounts": [{"name": "settings", "mountPath": "/etc/app"}]}),
    );
    let volumes = json!([{"name": "settings", "configMap": {"name": "settings"}}]);
    merged(
        deployment(name, container),
        json!({"spec": {"template": {"spec": {"volumes": volumes}}}}),
    )
}

fn replace(cluster: &Cluster, object: &Value) -> Reply {
    cluster.kubectl_with("replace -f-", &object.to_string())
}

#[test]
fn an_edit_is_told_only_the_findings_that_it_adds() {
    let cluster = Cluster::new();
    let good = json!({"app.yaml": "level: info\n", "start.sh": "exec server\n", "spare": "1"});
    cluster
        .apply(&list([settings(good.clone()), secret("s", "password")]))
        .ok();
    let flawed = mounting(
        "web",
        json!({"args": ["--config=/etc/app/app.yaml", "--port 1"]}),
    );
    let scripted = mounting("worker", json!({"command": ["sh", "/etc/app/start.sh"]}));
    cluster
        .apply(&list([
            flawed,
            scripted,
            deployment("a", reading("s", "password")),
            pod("b", reading("s", "password")),
        ]))
        .ok();
    let server = cluster.serve("");
    let edit = |changes| {
        let reply = replace(&cluster, &settings(merged(good.clone(), changes)));
        replace(&cluster, &settings(good.clone())).silent();
        reply
    };
    edit(json!({"spare": null, "app.yaml": "level: debug\n", "new": "/a"})).silent();
    let dropped = edit(json!({"app.yaml": null, "app.yml": "level: info\n"}))
        .warned(r#"Deployment "web" names a file that nothing provides"#);
    assert!(
        dropped.stderr.lines().count() == 1 && dropped.stderr.contains("add the new key first"),
        "{dropped:?}"
    );
    edit(json!({"app.yaml": "level: [info\n"})).warned("not valid YAML");
    edit(json!({"start.sh": "if true; then exec server\n"})).warned(r#"Deployment "worker""#);
    cluster
        .kubectl("delete configmap settings")
        .warned(r#"Deployment "web", Deployment "worker" cannot start yet"#);

    let renamed = replace(&cluster, &secret("s", "pass"))
        .warned(r#"Deployment "a", Pod "b" would never start"#);
    assert!(
        ![renamed.stderr, server.log()]
            .iter()
            .any(|text| text.contains("hunter2") || text.contains("aHVudGVyMg"))
    );
    cluster
        .apply(&deployment("c", reading("s", "password")))
        .denied("missing-key");
}

#[test]
fn the_policy_can_deny_an_update_but_never_a_deletion() {
    let cluster = Cluster::new();
    cluster
        .apply(&list([
            secret("s", "a"),
            deployment("app", reading("s", "a")),
        ]))
        .ok();
    let _server = cluster.serve("{rules: {breaking-edit: deny}, alsoDeny: [waiting, probable]}");
    replace(&cluster, &secret("s", "b")).denied("add the new key first");
    cluster
        .kubectl_with(
            "replace --dry-run=server -f-",
            &secret("s", "b").to_string(),
        )
        .warned("drops a");
    cluster.kubectl("delete secret s").warned("deleted");
}

#[test]
fn routine_writes_never_reach_the_hook() {
    let cluster = Cluster::new();
    let release = |key| {
        merged(
            secret("release", key),
            json!({"metadata": {"labels": {"owner": "helm"}}}),
        )
    };
    cluster
        .apply(&list([
            settings(json!({"a": "1"})),
            release("a"),
            secret("s", "a"),
        ]))
        .ok();
    let server = cluster.serve("");
    let calls = || {
        server
            .metrics()
            .lines()
            .find(|line| line.contains(r#"seconds_count{hook="validate"}"#))
            .map(str::to_owned)
    };
    let before = calls();
    cluster
        .kubectl("annotate configmap settings control-plane.alpha.kubernetes.io/leader=me")
        .silent();
    replace(&cluster, &release("b")).silent();
    cluster
        .kubectl(&format!(
            "delete secret s {}",
            acting_as(&controller("namespace"))
        ))
        .silent();
    cluster
        .kubectl(&format!(
            "delete configmap settings {}",
            acting_as("system:serviceaccount:kube-system:generic-garbage-collector")
        ))
        .silent();
    assert_eq!(calls(), before);
}

#[test]
fn a_pull_secret_that_no_longer_opens_the_image() {
    let image = Image::new(&[archive(&["app/server"])]);
    let mock = Mock::start(move |asked| match asked.authorization.as_deref() {
        Some(BASIC) => image.answer(&asked.path),
        _ => status(401, "WWW-Authenticate: Basic\r\n"),
    });
    let cluster = Cluster::new();
    let login = |name: &str, password: &str| {
        let flags = format!(
            "--docker-server={} --docker-username=lab --docker-password={password} --dry-run=client -ojson",
            mock.host
        );
        cluster
            .kubectl(&format!("create secret docker-registry {name} {flags}"))
            .json()
    };
    let account = |secrets: Value| {
        object(
            "ServiceAccount",
            "default",
            json!({"imagePullSecrets": secrets}),
        )
    };
    let workload = deployment("app", json!({"image": format!("{}/app:1", mock.host)}));
    cluster
        .apply(&list([
            login("pull", "lab"),
            account(json!([{"name": "pull"}])),
            workload,
        ]))
        .ok();
    let server = Server::start(
        &confined(&policy(&[&mock.host])),
        "--register URL",
        |command| command.env("KUBECONFIG", &cluster.kubeconfig),
    );
    let stale = replace(&cluster, &login("pull", "hunter2")).warned("stale or lack access");
    assert!(!stale.stderr.contains("hunter2") && !server.log().contains("hunter2"));
    replace(&cluster, &login("pull", "lab")).silent();
    replace(&cluster, &account(json!([])))
        .warned(r#"drops pull — At its next start, Deployment "app" could not pull"#);
}
