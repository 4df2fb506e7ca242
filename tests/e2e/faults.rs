//! Whatever breaks around the server, a valid workload is never denied, and a doomed one is again afterwards.

use std::io::Write;
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::harness::*;
use crate::registries::{Answer, Image, Mock, archive, policy};
use crate::synthetic::{Synthetic, made_up};

/// Runs `faults` while two clients have `valid` reviewed without pause.
fn under_load(server: &Server, namespace: &str, valid: &Value, faults: impl FnOnce()) {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    let response = server.review(namespace, valid);
                    assert_eq!(response["allowed"], true, "{response}");
                }
            });
        }
        let _stop = Stop(&is_over);
        faults();
    });
}

#[test]
fn the_api_server_restarts_and_rbac_is_withdrawn() {
    let mut cluster = Cluster::new();
    let namespace = cluster.namespace.clone();
    let grant = format!(
        "create clusterrolebinding faults --clusterrole=cluster-admin --serviceaccount={namespace}:default"
    );
    cluster.kubectl(&grant).ok();
    cluster.apply(&secret("s", "a")).ok();
    let kubeconfig = cluster.kubeconfig_for("default");
    let server = Server::start("", "--no-images", |command| {
        command.env("KUBECONFIG", kubeconfig)
    });
    let is_allowed =
        |key| server.review(&namespace, &deployment("app", reading("s", key)))["allowed"] == true;
    under_load(
        &server,
        &namespace,
        &deployment("app", reading("s", "a")),
        || {
            assert!(!is_allowed("b"));
            cluster.kubectl("delete clusterrolebinding faults").ok();
            cluster.order("stop");
            let was_allowed = is_allowed("b");
            cluster.order("start");
            assert!(
                was_allowed,
                "a denial stood on facts that could not be confirmed"
            );
            eventually("Secrets are withheld", || {
                server
                    .metrics()
                    .contains(r#"index_withheld{kind="Secret"} 1"#)
            });
            cluster.kubectl(&grant).ok();
            eventually("every watch runs again", || {
                server.metrics().lines().all(|line| {
                    !(line.starts_with("seaworthy_index_current") && line.ends_with(" 0"))
                })
            });
            assert!(!is_allowed("b"));
        },
    );
}

#[test]
fn watches_expire() {
    let source = Synthetic::start(3, 30, 20);
    let server = Server::start("", "--no-images", |command| {
        command.env("KUBECONFIG", &source.kubeconfig)
    });
    let has_secrets = |count: usize| {
        server
            .metrics()
            .contains(&format!("index_objects{{kind=\"Secret\"}} {count}\n"))
    };
    under_load(
        &server,
        "team-0",
        &deployment("app", reading("credentials-0", "password")),
        || {
            for count in [4, 8, 2] {
                // Again and again, since a watch begins a moment after its list has ended.
                eventually("the relist is in the index", || {
                    source.expire_watches(2 * count);
                    std::thread::sleep(std::time::Duration::from_millis(600));
                    has_secrets(count)
                });
            }
            assert!(source.pod_lists() > 1);
            eventually("events arrive again", || {
                source.send("secrets", "ADDED", made_up("secrets", 9, 1));
                has_secrets(3)
            });
            assert_eq!(
                server.review(
                    "team-0",
                    &deployment("app", reading("credentials-0", "other"))
                )["allowed"],
                false
            );
        },
    );
}

#[test]
fn the_registry_vanishes() {
    let is_gone = Arc::new(AtomicBool::new(false));
    let (switch, image) = (is_gone.clone(), Image::new(&[archive(&["app/server"])]));
    let mock = Mock::start(move |asked| {
        if switch.load(Ordering::Relaxed) {
            Answer::Close
        } else {
            image.answer(&asked.path)
        }
    });
    let server = Server::start(&policy(&[&mock.host]), "--no-cluster", |command| command);
    let running = |program: &str| {
        deployment(
            "app",
            json!({"image": format!("{}/app:1", mock.host), "command": [program]}),
        )
    };
    let is_denied = || server.review("default", &running("/bin/absent"))["allowed"] == false;
    under_load(&server, "default", &running("/app/server"), || {
        assert!(is_denied());
        is_gone.store(true, Ordering::Relaxed);
        eventually("it is unknown", || !is_denied());
        is_gone.store(false, Ordering::Relaxed);
        eventually("it is denied again", is_denied);
    });
}

#[test]
fn idle_and_slow_clients_do_not_starve_the_rest() {
    let server = Server::start("", "--no-cluster --no-images", |command| command);
    let stall = |_| {
        let mut stream = TcpStream::connect(&server.url["https://".len()..]).unwrap();
        let _ = stream.write_all(&[0x16, 3, 1]);
        stream
    };
    let _held: Vec<_> = (0..900).map(stall).collect();
    assert_eq!(
        server.review("default", &pod("p", doomed()))["allowed"],
        false
    );
}

#[test]
fn an_object_past_a_limit_is_admitted_with_a_warning() {
    let server = Server::start("", "--no-cluster --no-images", |command| command);
    let containers: Value = (0..5000)
        .map(|n| json!({"name": format!("c{n}"), "image": "A"}))
        .collect();
    let many = merged(
        pod("p", json!({})),
        json!({"spec": {"containers": containers}}),
    );
    let long_script = pod("p", json!({"command": ["sh", "-c", "$(".repeat(200_000)]}));
    let doubling: Value = (0..100)
        .map(|n| json!({"name": format!("V{}", n + 1), "value": format!("$(V{n})$(V{n})")}))
        .collect();
    let many_commands = pod("p", json!({"command": ["sh", "-c", "app;".repeat(20_001)]}));
    let many_paths = pod(
        "p",
        json!({"args": Value::from_iter((0..300).map(|n| format!("/etc/{n}.yaml")))}),
    );
    for object in [
        many,
        long_script,
        many_commands,
        many_paths,
        pod("p", json!({"env": doubling})),
        object("Pod", "p", json!({"spec": 1})),
    ] {
        let response = server.review("default", &object);
        assert!(
            response["allowed"] == true && response["warnings"].to_string().contains("seaworthy: "),
            "{response}"
        );
    }
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "u", "operation": "CREATE", "kind": {"kind": "Pod"}, "object": "OBJECT"}});
    for object in [
        "null",
        &("{\"a\":".repeat(100_000) + "1" + &"}".repeat(100_000)),
    ] {
        let (status, body) = server.curl(
            "/validate",
            Some(&review.to_string().replace("\"OBJECT\"", object)),
        );
        let response = &serde_json::from_str::<Value>(&body).unwrap()["response"];
        assert!(
            status == 200
                && response["uid"] == "u"
                && response["allowed"] == true
                && response["warnings"].is_array(),
            "{body}"
        );
    }
}
