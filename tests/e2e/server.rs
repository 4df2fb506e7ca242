use std::process::Command;

use serde_json::{Value, json};

use crate::harness::*;

fn alone(policy: &str, flags: &str) -> Server {
    Server::start(
        policy,
        &format!("--no-cluster --no-images {flags}"),
        |command| command,
    )
}

#[test]
fn what_is_no_review_gets_a_4xx_and_an_odd_object_is_admitted() {
    let server = alone("", "");
    for body in [
        "",
        "[]",
        r#"{"kind": "AdmissionReview"}"#,
        &"[".repeat(100_000),
    ] {
        assert_eq!(server.curl("/validate", Some(body)).0, 400);
    }
    assert_eq!(server.curl("/mutate", Some(&" ".repeat(33 << 20))).0, 413);
    let response = server.review("default", &pod("odd", json!({"args": "not a list"})));
    assert_eq!(
        (&response["uid"], &response["allowed"]),
        (&json!("u"), &json!(true))
    );
    assert!(
        response["warnings"][0]
            .as_str()
            .unwrap()
            .contains("spec.containers[0].args")
    );
    assert!(
        server
            .metrics()
            .contains("seaworthy_unparsed_objects_total 1")
    );
}

#[test]
fn a_review_of_twelve_megabytes_is_checked() {
    let large = merged(
        pod("large", doomed()),
        json!({"metadata": {"annotations": {"a": "x".repeat(12 << 20)}}}),
    );
    assert_eq!(
        alone("", "").review("default", &large)["status"]["code"],
        403
    );
}

#[test]
fn a_new_certificate_is_served_without_a_restart() {
    let directory = tempfile::tempdir().unwrap();
    let make = |flags: &[&str]| {
        run(
            Command::new(SEAWORTHY)
                .args(["certs", "--out"])
                .arg(directory.path())
                .args(flags),
            "",
        )
    };
    make(&[]).ok();
    assert!(make(&[]).stderr.contains("--force"));
    let server = alone("", &format!("--cert-dir {}", directory.path().display()));
    let is_trusted = || {
        run(
            Command::new("curl")
                .args(["-sf", "--noproxy", "*", "--cacert"])
                .arg(directory.path().join("ca.crt"))
                .arg(format!("{}/readyz", server.url)),
            "",
        )
        .code
            == 0
    };
    assert!(is_trusted());
    make(&["--force"]).ok();
    eventually("the new CA vouches for the server", is_trusted);
}

#[test]
fn a_new_policy_is_taken_up_and_a_bad_one_is_not() {
    let server = alone("", "");
    let is_allowed =
        || server.review("default", &pod("a", doomed()))["allowed"] == Value::Bool(true);
    let write =
        |policy: &str| std::fs::write(server.directory.path().join("policy.yaml"), policy).unwrap();
    assert!(!is_allowed());
    write("mode: warn");
    eventually("it only warns", is_allowed);
    write("mod: enforce");
    eventually("the metric shows it", || {
        server.metrics().contains("seaworthy_policy_is_current 0")
    });
    assert!(is_allowed() && server.log().contains("policy.yaml:1"));
}

#[test]
fn a_bad_policy_stops_start_up() {
    let flags = [
        "serve",
        "--no-cluster",
        "--listen",
        "127.0.0.1:0",
        "--policy",
        "/dev/stdin",
    ];
    let reply = run(
        Command::new(SEAWORTHY).args(flags),
        "mode: warn\nrules:\n  pull-secrets: deny\n",
    );
    assert_eq!(
        (reply.code, reply.stderr.as_str()),
        (
            2,
            "error: /dev/stdin:3: unknown rule \"pull-secrets\"; did you mean \"pull-secret\"?\n"
        )
    );
}
