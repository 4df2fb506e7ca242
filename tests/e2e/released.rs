//! What users stored with a release, or wrote programs against, keeps working. The files are in `tests/released/`.

use std::collections::BTreeSet;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::command_line::seaworthy;
use crate::harness::*;

const CHECK: &str = "check tests/released/manifests.yaml -o json";

fn released(file: &str) -> Value {
    serde_saphyr::from_str(
        &std::fs::read_to_string(format!("{ROOT}/tests/released/{file}")).unwrap(),
    )
    .unwrap()
}

fn texts(list: &Value) -> Vec<&str> {
    let texts: Vec<_> = list
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item.as_str().unwrap())
        .collect();
    assert!(!texts.is_empty());
    texts
}

#[test]
fn each_policy_has_the_same_effect() {
    for (file, effects) in released("effects.json").as_object().unwrap() {
        let report = seaworthy(
            &format!("{CHECK} --policy tests/released/policies/{file}"),
            "",
        )
        .json();
        let brief = |row: &Value| {
            let [namespace, name, rule, action] =
                ["namespace", "name", "rule", "action"].map(|key| row[key].as_str().unwrap());
            format!("{namespace}/{name} {rule} {action}")
        };
        let found: BTreeSet<String> = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(brief)
            .collect();
        assert_eq!(Vec::from_iter(found), texts(effects), "{file}");
    }
}

#[test]
fn the_baseline_still_covers_its_findings() {
    let report = seaworthy(
        &format!("{CHECK} --baseline tests/released/baseline.json"),
        "",
    )
    .ok()
    .json();
    assert_eq!(report["findings"], json!([]));
    assert_eq!(
        report["baselined"],
        released("baseline.json")["findings"]
            .as_array()
            .unwrap()
            .len()
    );
}

#[test]
fn the_certificate_secret_is_served_and_its_ca_is_kept() {
    let mut cluster = Cluster::new();
    cluster.enter("released");
    let secret = released("certificate-secret.json");
    cluster.apply(&secret).ok();
    let flags = "--no-images --no-cluster --cert-secret seaworthy-tls --namespace released";
    let server = Server::start("", flags, |command| {
        command.env("KUBECONFIG", &cluster.kubeconfig)
    });
    // The serving certificate is renewed as it ages, and only the released CA's key can then sign the new one.
    let ca = server.directory.path().join("ca.crt");
    std::fs::write(
        &ca,
        BASE64_STANDARD
            .decode(secret["data"]["ca.crt"].as_str().unwrap())
            .unwrap(),
    )
    .unwrap();
    let route = format!(
        "seaworthy.released.svc:443:{}",
        &server.url["https://".len()..]
    );
    let mut curl = Command::new("curl");
    curl.args([
        "-sf",
        "--noproxy",
        "*",
        "--connect-to",
        &route,
        "https://seaworthy.released.svc/readyz",
        "--cacert",
    ]);
    run(curl.arg(ca), "").ok();
    let stored = cluster.kubectl("get secret seaworthy-tls -ojson").json();
    assert!(
        ["ca.crt", "ca.key"]
            .iter()
            .all(|key| stored["data"][key] == secret["data"][key])
    );
}

#[test]
fn flags_formats_rules_and_json_keys_still_exist() {
    let interface = released("interface.yaml");
    for (command, flags) in interface["flags"].as_object().unwrap() {
        let help = seaworthy(&format!("{command} --help"), "").ok().stdout;
        let words: BTreeSet<&str> = help.split([' ', ',', '\n']).collect();
        texts(flags)
            .iter()
            .for_each(|flag| assert!(words.contains(flag), "{command} {flag}"));
    }
    for format in texts(&interface["formats"]) {
        assert_eq!(
            seaworthy(
                &format!("check tests/released/manifests.yaml -o {format}"),
                ""
            )
            .code,
            1,
            "{format}"
        );
    }
    for rule in texts(&interface["rules"]) {
        seaworthy(&format!("explain {rule}"), "").silent();
    }
    let report = seaworthy(
        &format!("{CHECK} --policy tests/released/policies/every-key.yaml"),
        "",
    )
    .json();
    for (keys, object) in [
        ("reportKeys", &report),
        ("findingKeys", &report["findings"][0]),
        ("waiverKeys", &report["waived"][0]["waiver"]),
    ] {
        texts(&interface[keys])
            .iter()
            .for_each(|key| assert!(object.get(key).is_some(), "{keys}: {key}"));
    }
}

#[test]
fn routes_metrics_and_log_keys_still_exist() {
    let (interface, cluster) = (released("interface.yaml"), Cluster::new());
    let server = cluster.serve("");
    cluster.dry_run(&pod("p", doomed())).denied("resource-unit");
    texts(&interface["routes"])
        .iter()
        .for_each(|route| assert_eq!(server.curl(route, None).0, 200, "{route}"));
    let metrics = server.metrics();
    for (name, labels) in interface["metrics"].as_object().unwrap() {
        let name = format!("seaworthy_{name}");
        let line = metrics
            .lines()
            .find(|line| line.split(['{', ' ']).next() == Some(&name))
            .expect(&name);
        let mut labels = labels.as_array().unwrap().iter();
        assert!(
            labels.all(|label| line.contains(&format!("{}=", label.as_str().unwrap()))),
            "{line}"
        );
    }
    let line = server.log_lines("review").remove(0);
    texts(&interface["logKeys"])
        .iter()
        .for_each(|key| assert!(line.get(key).is_some(), "{key}"));
}

#[test]
fn the_chart_still_takes_every_value() {
    fn has_keys(today: &Value, released: &Value) -> bool {
        let mut keys = released.as_object().into_iter().flatten();
        keys.all(|(key, inner)| today.get(key).is_some_and(|today| has_keys(today, inner)))
    }
    let today = serde_saphyr::from_str(include_str!("../../deploy/chart/values.yaml")).unwrap();
    assert!(has_keys(&today, &released("values.yaml")));
    let flags =
        "template seaworthy deploy/chart --kube-version 1.34.0 --values tests/released/values.yaml";
    run(
        Command::new(tool("helm"))
            .current_dir(ROOT)
            .args(flags.split(' ')),
        "",
    )
    .silent();
}

#[test]
fn the_policy_object_has_the_same_effect() {
    let namespace = object(
        "Namespace",
        "batch",
        json!({"metadata": {"labels": {"tier": "batch"}}}),
    );
    let code = |replicas: u32| {
        let workload = merged(
            deployment("web", json!({})),
            json!({"spec": {"replicas": replicas}}),
        );
        seaworthy(
            "check - -n batch",
            &list([released("policy-object.json"), namespace.clone(), workload]).to_string(),
        )
        .code
    };
    assert_eq!([500, 501].map(code), [0, 1]);
}
