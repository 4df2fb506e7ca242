//! What upstream accepts is not denied, what it refuses is flagged, and a weak sign is only recorded.

use serde_json::json;

use crate::command_line::seaworthy;
use crate::harness::*;
use crate::registries::*;

#[test]
fn each_sample_gets_the_verdict_of_its_directory() {
    for directory in ["works", "fails", "noise"] {
        for file in std::fs::read_dir(format!("{ROOT}/tests/faults/{directory}")).unwrap() {
            let reply = seaworthy(
                &format!("check -o json {}", file.unwrap().path().display()),
                "",
            );
            let is_shown = reply.json()["findings"]
                .as_array()
                .unwrap()
                .iter()
                .any(|finding| finding["action"] != "audit");
            let is_right = match directory {
                "works" => reply.code == 0,
                "fails" => is_shown,
                _ => reply.code == 0 && !is_shown,
            };
            assert!(is_right && reply.json()["workloads"] != 0, "{reply:?}");
        }
    }
}

#[test]
fn a_broken_pod_can_be_debugged_and_a_command_can_be_run_attached() {
    let cluster = Cluster::new();
    cluster.apply(&pod("broken", doomed())).ok();
    let _server = cluster.serve("");
    cluster
        .kubectl("debug broken --copy-to=copy --image=busybox")
        .warned("resource-unit");
    cluster
        .apply(&pod("another", doomed()))
        .denied("resource-unit");
    cluster
        .kubectl("run once --image=busybox --stdin --attach=false --command -- echo hello")
        .ok();
    cluster
        .kubectl("run again --image=busybox --command -- echo hello")
        .denied("exits-at-once");
}

fn review(mock: &Mock, container: serde_json::Value) -> serde_json::Value {
    let server = Server::start(&policy(&[&mock.host]), "--no-cluster", |command| command);
    let workload = pod(
        "p",
        merged(json!({"image": format!("{}/app:1", mock.host)}), container),
    );
    server.review("default", &workload)
}

#[test]
fn bearer_wins_over_basic_and_only_a_registrys_403_is_a_refusal() {
    let answers = |token_status: u16, body: &'static str| {
        let tokens = Mock::start(move |_| Answer::Send(token_status, String::new(), body.into()));
        let challenges = format!(
            "WWW-Authenticate: Basic\r\nWWW-Authenticate: Bearer realm=\"http://{}/\"\r\n",
            tokens.host
        );
        let registry = Mock::start(move |asked| match asked.authorization {
            Some(_) => Image::new(&[archive(&["app/server"])]).answer(&asked.path),
            None => status(401, &challenges),
        });
        let server = Server::start(
            &policy(&[&registry.host, &tokens.host]),
            "--no-cluster",
            |command| command,
        );
        server.review(
            "default",
            &pod("p", json!({"image": format!("{}/app:1", registry.host)})),
        )["allowed"]
            == true
    };
    assert!(answers(200, r#"{"token": "t"}"#) && answers(403, "<html>Blocked</html>"));
    assert!(!answers(403, r#"{"errors": [{"code": "DENIED"}]}"#));
}

#[test]
fn the_files_of_an_overlaybd_layer_are_unknown() {
    let plain = Image::new(&[archive(&["overlaybd.commit"])]);
    let mut wrapped = plain.clone();
    wrapped.manifest["layers"][0]["annotations"] =
        json!({"containerd.io/snapshot/overlaybd/blob-digest": "sha256:0"});
    let is_allowed = |image: Image| {
        review(
            &Mock::start(move |asked| image.answer(&asked.path)),
            json!({}),
        )["allowed"]
            == true
    };
    assert!(!is_allowed(plain) && is_allowed(wrapped));
}
