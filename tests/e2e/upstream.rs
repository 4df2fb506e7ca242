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
fn the_files_of_a_layer_that_a_snapshotter_fills_are_unknown() {
    let plain = Image::new(&[archive(&["overlaybd.commit"])]);
    let annotated = |key: &str| {
        let mut image = plain.clone();
        image.manifest["layers"][0]["annotations"] =
            json!({format!("containerd.io/snapshot/{key}"): "sha256:0"});
        image
    };
    let (overlaybd, nix) = (annotated("overlaybd/blob-digest"), annotated("nix-layer"));
    let is_allowed = |image: Image| {
        review(
            &Mock::start(move |asked| image.answer(&asked.path)),
            json!({}),
        )["allowed"]
            == true
    };
    assert!(!is_allowed(plain) && is_allowed(overlaybd) && is_allowed(nix));
}

#[test]
fn the_variables_that_the_runners_controller_adds_are_defined() {
    let warns_of = |name: &str| {
        let template = json!({"spec": {"containers": [{"name": "runner", "image": "r.test/runner:1", "args": [format!("--config=$({name})")]}]}});
        let runners = custom(
            "actions.github.com/v1alpha1",
            "AutoscalingRunnerSet",
            "a",
            json!({"maxRunners": 2, "template": template}),
        );
        seaworthy("check -", &runners.to_string())
            .stdout
            .contains("unexpanded-variable")
    };
    assert!(warns_of("OTHER") && !warns_of("ACTIONS_RUNNER_INPUT_JITCONFIG"));
}

#[test]
fn permissions_are_checked_for_a_namespace_that_does_not_exist_yet() {
    let mount = json!({"args": ["--token-file=/keys/token"], "volumeMounts": [{"name": "keys", "mountPath": "/keys"}], "securityContext": {"runAsUser": 1000}});
    let volumes = json!({"spec": {"volumes": [{"name": "keys", "secret": {"secretName": "keys", "defaultMode": 256}}]}});
    let files = list([merged(pod("p", mount), volumes), secret("keys", "token")]);
    let reply = Cluster::new().seaworthy("check - --cluster -n not-made-yet", &files.to_string());
    assert!(reply.stdout.contains("[no-permission]"), "{reply:?}");
}

#[test]
fn what_is_inferred_can_be_printed_as_an_entry_and_corrected() {
    let workload = pod(
        "p",
        json!({"command": ["java", "-jar", "/app/orders.jar", "--tls-cert-file=/tls/a.crt"]}),
    );
    let tree = crate::tree::Tree::of(&[("p.json", &workload.to_string())]);
    let inferred = tree.seaworthy("explain p.json").ok().stdout;
    assert!(inferred.contains("tls-cert-file"), "{inferred}");
    tree.write("inferred.yaml", &inferred);
    assert!(
        tree.seaworthy("check p.json --policy inferred.yaml")
            .stdout
            .contains("[unmounted-path]")
    );
    tree.write("own.yaml", "programs: [{name: orders, code: ['orders*.jar'], paths: [{settings: [tls-cert-file], role: optional}]}]");
    assert!(
        tree.seaworthy("check p.json --policy own.yaml")
            .stdout
            .contains("no findings")
    );
}
