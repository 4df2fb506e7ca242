//! The chart and what goes with it, as far as that needs no kubelet. The lab installs it for real.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::harness::*;

const EVERYTHING: &str = "--set=hostNetwork=true,failClosed=true,secretAccess=false,registryAccess=false,extraCAs=pem,proxy.https=http://p \
    --set=networkPolicy.enabled=true,serviceMonitor.enabled=true,prometheusRule.enabled=true,dashboard.enabled=true \
    --set=excludedNamespaces={a,b},hostAliases[0].ip=192.0.2.1,podLabels.team=a,mode=warn,policy.replicas.max=5";

pub fn helm(flags: &str) -> Reply {
    let mut command = Command::new(tool("helm"));
    command.current_dir(ROOT).args(
        "template seaworthy deploy/chart --namespace seaworthy-system --kube-version 1.34.0"
            .split(' '),
    );
    run(command.args(flags.split_whitespace()), "")
}

fn rendered(flags: &str, kind: &str) -> Value {
    let objects: Vec<Value> = serde_saphyr::from_str_multiple(&helm(flags).ok().stdout).unwrap();
    objects
        .into_iter()
        .find(|object| object["kind"] == kind && object["metadata"]["name"] == "seaworthy")
        .unwrap()
}

#[test]
fn generated_files_are_current() {
    let directory = tempfile::tempdir().unwrap();
    run(
        Command::new(format!("{ROOT}/scripts/generate"))
            .arg(SEAWORTHY)
            .arg(directory.path()),
        "",
    )
    .ok();
    for file in walkdir::WalkDir::new(&directory)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let name = file.path().strip_prefix(&directory).unwrap();
        let is_current = std::fs::read(file.path()).ok()
            == std::fs::read(std::path::Path::new(ROOT).join(name)).ok();
        assert!(
            is_current,
            "{name:?} is out of date; run: scripts/generate target/debug/seaworthy"
        );
    }
    assert!(
        run(
            Command::new(tool("kubectl")).args(["kustomize", &format!("{ROOT}/deploy")]),
            ""
        )
        .ok()
        .stdout
        .contains("kind: Deployment")
    );
}

#[test]
fn the_chart_passes_our_own_checks_however_it_is_set() {
    for flags in [
        "",
        EVERYTHING,
        "--set=certificates.source=cert-manager",
        "--set=certificates.source=secret,certificates.secretName=mine",
    ] {
        let report = run(
            Command::new(SEAWORTHY).args(["check", "-", "-ojson"]),
            &helm(flags).ok().stdout,
        )
        .silent()
        .json();
        // A policy in the values adds the Job that checks it.
        let workloads = 2 + u8::from(flags.contains("policy."));
        assert_eq!(
            (&report["findings"], &report["workloads"]),
            (&json!([]), &json!(workloads)),
            "{flags}"
        );
        let policy = rendered(flags, "ConfigMap")["data"]
            .get("policy.yaml")
            .map(|policy| policy.as_str().unwrap().to_owned());
        policy.inspect(|policy| {
            drop(
                run(
                    Command::new(SEAWORTHY).args(["rules", "--policy", "/dev/stdin"]),
                    policy,
                )
                .silent(),
            )
        });
    }
    assert!(
        helm("--set=mode=strict").stderr.contains("mode")
            && helm("--set=failclosed=true").code != 0
    );
    for kind in ["ClusterRole", "ValidatingWebhookConfiguration"] {
        assert!(
            !rendered("--set=secretAccess=false", kind)
                .to_string()
                .contains("\"secrets\"")
        );
    }
}

#[test]
fn the_chart_and_register_make_the_same_webhooks() {
    let workloads = r#"[{"group":"example.com","version":"v1","kind":"Fleet","resource":"fleets","replicas":"spec.size"}]"#;
    let cluster = Cluster::new();
    let _server = cluster.serve(&format!(
        "workloads: {workloads}\ndiscovery: {{enabled: false}}"
    ));
    for kind in [
        "MutatingWebhookConfiguration",
        "ValidatingWebhookConfiguration",
    ] {
        let of_chart = cluster
            .dry_run(&rendered(
                &format!("--set-json=policy.workloads={workloads}"),
                kind,
            ))
            .silent()
            .json();
        let registered = cluster
            .kubectl(&format!("get {kind} seaworthy-registered -ojson"))
            .json();
        let [of_chart, registered] = [of_chart, registered].map(|object| {
            Vec::from_iter(
                object["webhooks"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|webhook| merged(webhook.clone(), json!({"clientConfig": null}))),
            )
        });
        assert_eq!(of_chart, registered);
    }
}

#[test]
fn the_server_fills_in_the_rules_that_the_chart_leaves_out() {
    let cluster = Cluster::new();
    // Nothing is in that namespace, so the API server never calls them.
    let objects: Vec<Value> = serde_saphyr::from_str_multiple(&helm("").ok().stdout).unwrap();
    let idle = |mut configuration: Value| {
        let webhooks = configuration["webhooks"].as_array_mut()?;
        webhooks.iter_mut().for_each(|webhook| {
            webhook["namespaceSelector"] = json!({"matchLabels": {"none": "at-all"}})
        });
        Some(configuration)
    };
    let configurations = list(objects.into_iter().filter_map(idle));
    cluster.apply(&configurations).ok();
    let _server = Server::start(
        "rules: {resource-unit: patch}",
        "--no-images --extend seaworthy",
        |command| command.env("KUBECONFIG", &cluster.kubeconfig),
    );
    cluster.install(&definition("extended.example.com", "v1", "Flock"));
    let rules = |hook| {
        cluster
            .kubectl(&format!("get {hook}webhookconfiguration seaworthy-discovered -ojsonpath={{.webhooks[0].rules}}"))
            .stdout
    };
    eventually("both follow", || {
        rules("validating").contains("flocks/scale") && rules("mutating").contains("deployments")
    });
    assert!(!rules("validating").contains("deployments"));
    // As Helm 4 and Flux apply: it must neither conflict nor take the rules away.
    cluster
        .kubectl_with("apply --server-side -f-", &configurations.to_string())
        .ok();
    assert!(rules("validating").contains("flocks/scale"));
    cluster
        .kubectl_with("delete -f-", &configurations.to_string())
        .ok();
}

#[test]
fn alerts_and_the_dashboard_use_only_metrics_that_exist() {
    let cluster = Cluster::new();
    let server = cluster.serve("");
    // The API server has its counter only once a call has failed.
    cluster.kubectl(r#"patch validatingwebhookconfiguration seaworthy-registered --type=json -p [{"op":"replace","path":"/webhooks/0/clientConfig/url","value":"https://127.0.0.1:1"}]"#).ok();
    eventually("a call fails open", || {
        cluster.dry_run(&pod("p", doomed())).code == 0
    });
    let served = server.metrics() + &cluster.kubectl("get --raw /metrics").stdout;
    let used = [
        include_str!("../../deploy/chart/files/alerts.yaml"),
        include_str!("../../deploy/chart/files/dashboard.json"),
    ]
    .concat();
    let words = used.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let names: Vec<_> = words
        .filter(|word| word.starts_with("seaworthy_") || word.starts_with("apiserver_"))
        .collect();
    let missing: Vec<_> = names
        .iter()
        .filter(|name| {
            !served
                .lines()
                .any(|line| line.split(['{', ' ']).next() == Some(name))
        })
        .collect();
    assert!(names.len() > 15 && missing.is_empty(), "{missing:?}");
}

#[test]
fn doctor_says_what_is_wrong() {
    let cluster = Cluster::new();
    let fails = |args: &str, text: &str| {
        let reply = cluster.seaworthy(&format!("doctor {args}"), "");
        assert!(
            reply.code == 1
                && reply
                    .stdout
                    .lines()
                    .any(|line| line.starts_with("FAIL") && line.contains(text)),
            "{}",
            reply.stdout
        );
    };
    fails("", "No ValidatingWebhookConfiguration names seaworthy");
    let _server = cluster.serve("mode: audit");
    assert!(
        cluster
            .seaworthy("doctor", "")
            .silent()
            .stdout
            .lines()
            .all(|line| line.starts_with("ok"))
    );
    fails("-n kube-system", "namespaceSelector leaves out");

    let set = |field: &str, value: Value| {
        let patch = json!([{"op": "replace", "path": format!("/webhooks/0/clientConfig{field}"), "value": value}]);
        cluster
            .kubectl(&format!(
                "patch validatingwebhookconfiguration seaworthy-registered --type=json -p {patch}"
            ))
            .ok();
    };
    set(
        "/caBundle",
        BASE64_STANDARD
            .encode(
                rcgen::generate_simple_self_signed(["other".to_owned()])
                    .unwrap()
                    .cert
                    .pem(),
            )
            .into(),
    );
    fails("", "does not vouch");
    set(
        "",
        json!({"service": {"namespace": cluster.namespace, "name": "gone"}}),
    );
    cluster
        .kubectl("create service clusterip gone --clusterip=None")
        .ok();
    fails("", "no ready endpoints");
}

#[test]
fn replicas_agree_on_a_certificate_and_rotate_it_without_a_gap() {
    let cluster = Cluster::new();
    // It matches nothing, so the API server never calls it.
    let mut configuration = rendered("", "ValidatingWebhookConfiguration");
    configuration["webhooks"]
        .as_array_mut()
        .unwrap()
        .truncate(1);
    configuration["webhooks"][0]["rules"] = json!([]);
    configuration["webhooks"][0]["name"] = "idle.example.com".into();
    cluster.apply(&configuration).ok();
    let flags = format!(
        "--no-images --no-cluster --cert-secret tls --configuration seaworthy --namespace {}",
        cluster.namespace
    );
    let start = || {
        Server::start("", &flags, |command| {
            command.env("KUBECONFIG", &cluster.kubeconfig)
        })
    };
    let replicas = std::thread::scope(|scope| {
        [scope.spawn(start), scope.spawn(start)].map(|thread| thread.join().unwrap())
    });
    let is_trusted = |server: &Server| {
        let bundle = cluster
            .kubectl("get validatingwebhookconfiguration seaworthy -ojsonpath={.webhooks[0].clientConfig.caBundle}")
            .stdout;
        let name = format!("seaworthy.{}.svc", cluster.namespace);
        let to = format!("{name}:443:{}", &server.url["https://".len()..]);
        let ca = server.directory.path().join("trusted.crt");
        std::fs::write(&ca, BASE64_STANDARD.decode(bundle).unwrap()).unwrap();
        run(
            Command::new("curl")
                .args([
                    "-sf",
                    "--noproxy",
                    "*",
                    "--connect-to",
                    &to,
                    &format!("https://{name}/readyz"),
                    "--cacert",
                ])
                .arg(ca),
            "",
        )
        .code
            == 0
    };
    let served = || {
        replicas
            .each_ref()
            .map(|server| server.curl("/certificate", None).1)
    };
    let before = served();
    assert_eq!(before[0], before[1]);

    cluster.kubectl("delete secret tls").ok();
    eventually("both serve a new certificate", || {
        assert!(replicas.iter().all(is_trusted));
        served().iter().all(|certificate| *certificate != before[0])
    });
    cluster
        .kubectl_with("replace -f-", &configuration.to_string())
        .ok();
    eventually("the caBundle is put back", || {
        replicas.iter().all(is_trusted)
    });
    cluster
        .kubectl("delete validatingwebhookconfiguration seaworthy")
        .ok();
}
