//! Nothing that a Secret holds reaches any output.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::harness::*;
use crate::registries::{Mock, policy, status};

const MARKER: &str = "m4rk3r";

fn secrets(host: &str) -> Vec<Value> {
    let entry =
        json!({"username": MARKER, "password": MARKER, "email": MARKER, "identitytoken": MARKER});
    let keys = [
        "https://M:M@HOST",
        "M:M@other.test/a?M#M",
        "https://M:1/M@other.test",
        "M:M",
        "https://M:1?M@other.test",
    ];
    let auths: Value = keys
        .iter()
        .map(|key| {
            (
                key.replace('M', MARKER).replace("HOST", host),
                entry.clone(),
            )
        })
        .collect();
    let secret = |name: &str, kind: &str, data: Value| {
        let metadata = json!({"annotations": {"note": MARKER}, "labels": {"note": MARKER}});
        object(
            "Secret",
            name,
            json!({"type": kind, "stringData": data, "metadata": metadata}),
        )
    };
    let pull = |name, config: Value| {
        secret(
            name,
            "kubernetes.io/dockerconfigjson",
            json!({".dockerconfigjson": config.to_string()}),
        )
    };
    vec![
        pull("pull", json!({"auths": auths})),
        pull("undecodable", json!({"auths": {host: {"auth": MARKER}}})),
        secret(
            "legacy",
            "kubernetes.io/dockercfg",
            json!({".dockercfg": auths.to_string()}),
        ),
        secret(
            "plain",
            "Opaque",
            json!({"password": format!("{MARKER}\n"), "app.yaml": format!("a: [{MARKER}"), "run.sh": format!("#!/bin/{MARKER}\n/{MARKER}")}),
        ),
    ]
}

fn workloads(host: &str) -> Vec<Value> {
    let container = |image: &str| {
        let mounts = json!([{"name": "plain", "mountPath": "/s"}]);
        let env = ["password", "absent"].map(
            |key| json!({"name": key.to_uppercase(), "valueFrom": {"secretKeyRef": {"name": "plain", "key": key}}}),
        );
        json!({"image": image, "command": ["/s/run.sh"], "args": ["--config=/s/app.yaml", "--key=/s/$(PASSWORD)"], "env": env, "volumeMounts": mounts, "resources": {"limits": {"memory": "128m"}}})
    };
    let pairs = ["pull", "undecodable", "legacy", "plain"]
        .into_iter()
        .flat_map(|secret| [(secret, host), (secret, "uncovered.test")]);
    let workload = |(index, (secret, host))| {
        let pod = json!({"imagePullSecrets": [{"name": secret}], "volumes": [{"name": "plain", "secret": {"secretName": "plain", "defaultMode": 0o755}}]});
        merged(
            deployment(&format!("app{index}"), container(&format!("{host}/app:1"))),
            json!({"spec": {"template": {"spec": pod}}}),
        )
    };
    pairs.enumerate().map(workload).collect()
}

#[test]
fn a_marker_in_every_part_of_every_secret_reaches_no_output() {
    let (cluster, registry) = (
        Cluster::new(),
        Mock::start(|_| status(401, "WWW-Authenticate: Basic\r\n")),
    );
    let (secrets, workloads) = (secrets(&registry.host), workloads(&registry.host));
    let policy = policy(&[&registry.host]).replace(
        "registries: [",
        "registries: [{host: uncovered.test, credentials: required}, ",
    ) + &format!("images: {{only: ['{}']}}", registry.host);
    cluster
        .apply(&list([secrets.clone(), workloads.clone()].concat()))
        .ok();
    let server = Server::start(&policy, "", |command| {
        command
            .env("KUBECONFIG", &cluster.kubeconfig)
            .env("RUST_LOG", "seaworthy=trace")
    });
    let mut outputs: Vec<String> = workloads
        .iter()
        .map(|workload| server.review(&cluster.namespace, workload).to_string())
        .collect();
    assert!(
        outputs.concat().contains("only for: ") && outputs.concat().contains("stale"),
        "{outputs:#?}"
    );
    outputs.extend([server.log(), server.metrics()]);

    let mistyped = object("Secret", "mistyped", json!({"data": MARKER}));
    let documents = |separator| {
        workloads
            .iter()
            .chain(&secrets)
            .chain([&mistyped])
            .map(Value::to_string)
            .collect::<Vec<_>>()
            .join(separator)
    };
    let short = format!(
        "[{}, {}]",
        object("Secret", "s", json!({"stringData": {"a": MARKER}})),
        pod("p", json!({"image": "A"}))
    );
    let formats = ["text", "json", "sarif", "junit", "github", "html"];
    let commands = formats.iter().flat_map(|format| {
        [
            format!("check - --images -o {format}"),
            format!("audit -o {format}"),
        ]
    });
    for command in commands.chain(["fix - --diff".to_owned()]) {
        let command = format!(
            "{command} --policy {}/policy.yaml",
            server.directory.path().display()
        );
        let inputs = if command.starts_with("audit") {
            vec![String::new()]
        } else {
            vec![documents("\n---\n"), documents(" "), short.clone()]
        };
        outputs.extend(
            inputs
                .iter()
                .map(|input| cluster.seaworthy(&command, input))
                .map(|reply| reply.stdout + &reply.stderr),
        );
    }
    for output in outputs {
        assert!(
            !output.contains(MARKER) && !output.contains(&BASE64_STANDARD.encode(MARKER)),
            "{output}"
        );
    }
}
