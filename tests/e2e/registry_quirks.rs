//! What public and company registries do that the plain one does not.

use serde_json::{Value, json};

use crate::harness::{Server, deployment, merged};
use crate::registries::{Answer, BASIC, Image, Mock, archive, digest, policy, status};

const REGISTRY: &str = "Docker-Distribution-Api-Version: registry/2.0\r\n";

fn image() -> Image {
    Image::new(&[archive(&["app/server"])])
}

fn serve(hosts: &[&str], flags: &str) -> Server {
    Server::start(
        &policy(hosts),
        &format!("--no-cluster {flags}"),
        |command| command,
    )
}

/// Its command is not in the image, so it is denied once that is read.
fn review(server: &Server, host: &str, name: &str) -> String {
    server
        .review(
            "default",
            &deployment(
                "app",
                json!({"image": format!("{host}/{name}"), "command": ["/absent"]}),
            ),
        )
        .to_string()
}

#[track_caller]
fn assert_answer(answer: &str, is_allowed: bool, text: &str) {
    assert!(
        answer.contains(&format!(r#""allowed":{is_allowed}"#)) && answer.contains(text),
        "{answer}"
    );
}

#[test]
fn a_registry_behind_a_redirect_is_believed_and_its_challenge_is_answered() {
    let tokens =
        Mock::start(|_| Answer::Send(200, String::new(), br#"{"token": "open"}"#.to_vec()));
    let challenge = format!(
        "WWW-Authenticate: Bearer realm=\"http://{}/token\"\r\n",
        tokens.host
    );
    let behind = Mock::start(move |asked| match &asked.path {
        path if path.contains("closed")
            || (path.contains("guarded") && asked.authorization.is_none()) =>
        {
            status(401, &challenge)
        }
        path if path.ends_with("absent") => status(404, REGISTRY),
        path => image().answer(path),
    });
    let target = behind.host.clone();
    let front = Mock::start(move |asked| {
        let prefix = if asked.path.contains("stored") {
            "/bucket/"
        } else {
            "/v2/project/"
        };
        status(
            307,
            &format!(
                "Location: http://{target}{}\r\n",
                asked.path.replace("/v2/", prefix)
            ),
        )
    });
    let server = serve(&[&front.host, &behind.host, &tokens.host], "");
    for repository in ["plain", "guarded"] {
        assert_answer(
            &review(&server, &front.host, &format!("{repository}:1")),
            false,
            "[command-not-found]",
        );
        assert_answer(
            &review(&server, &front.host, &format!("{repository}:absent")),
            false,
            "[image-not-found]",
        );
    }
    assert!(
        !tokens
            .asked("GET", "repository%3Aproject%2Fguarded%3Apull")
            .is_empty()
    );
    assert_answer(
        &review(&server, &front.host, "stored:absent"),
        true,
        "could not be read",
    );
    assert_answer(
        &review(&server, &front.host, "closed:1"),
        true,
        "which refuses us",
    );
}

#[test]
fn a_mirror_is_told_which_registry_it_stands_for() {
    let mirror = Mock::start(|asked| {
        if asked.path.ends_with("?ns=127.0.0.1%3A1") {
            image().answer(&asked.path)
        } else {
            status(404, REGISTRY)
        }
    });
    let policy = json!({"registries": [{"host": "127.0.0.1:1", "mirrors": [format!("http://{}", mirror.host)]}]});
    let server = Server::start(&policy.to_string(), "--no-cluster", |command| command);
    assert_answer(
        &review(&server, "127.0.0.1:1", "app:1"),
        false,
        "[command-not-found]",
    );
}

#[test]
fn a_withheld_image_and_an_old_schema_are_warned_of() {
    let mock = Mock::start(|asked| match asked.path.contains("unsigned") {
        true => Answer::Send(
            412,
            String::new(),
            json!({"errors": [{"message": "It is not signed."}]})
                .to_string()
                .into_bytes(),
        ),
        false => status(
            200,
            "Content-Type: application/vnd.docker.distribution.manifest.v1+prettyjws\r\n",
        ),
    });
    let server = serve(&[&mock.host], "");
    assert_answer(
        &review(&server, &mock.host, "unsigned:1"),
        true,
        "withholds it: It is not signed.",
    );
    assert_answer(&review(&server, &mock.host, "old:1"), true, "schema 1");

    let cluster = crate::harness::Cluster::new();
    let confined = crate::registries::confined(&policy(&[&mock.host]));
    let server = Server::start(&confined, "", |command| {
        command.env("KUBECONFIG", &cluster.kubeconfig)
    });
    let node = crate::harness::object(
        "Node",
        "new",
        json!({"status": {"nodeInfo": {"containerRuntimeVersion": "containerd://2.1.0"}}}),
    );
    cluster.create_as("", &node).ok();
    crate::harness::eventually("it is denied", || {
        review(&server, &mock.host, "old:1").contains(r#""allowed":false"#)
    });
    cluster.kubectl("delete node new").ok();
}

#[test]
fn an_index_may_hold_artifacts_and_images_for_newer_cpus() {
    let sbom = json!({"config": {"mediaType": "application/vnd.oci.empty.v1+json"}, "layers": []});
    let entry = |manifest: &Value, more: Value| {
        merged(
            json!({"digest": digest(manifest.to_string().as_bytes())}),
            more,
        )
    };
    let amd64 = |manifest: &Value, variant: &str| {
        entry(
            manifest,
            json!({"platform": {"os": "linux", "architecture": "amd64", "variant": variant}}),
        )
    };
    let indexes = [
        (
            "with-sbom",
            json!({"manifests": [amd64(&image().manifest, ""), entry(&sbom, json!({}))]}),
        ),
        (
            "both",
            json!({"manifests": [amd64(&sbom, "v3"), amd64(&image().manifest, "")]}),
        ),
        (
            "newer",
            json!({"manifests": [amd64(&image().manifest, "v3")]}),
        ),
    ];
    let mock = Mock::start(move |asked| {
        let all = indexes
            .iter()
            .map(|(tag, index)| (*tag, index))
            .chain([("sbom", &sbom)]);
        let is_asked = |(tag, manifest): &(&str, &Value)| {
            asked.path.ends_with(tag)
                || asked
                    .path
                    .ends_with(&digest(manifest.to_string().as_bytes()))
        };
        match all.into_iter().find(is_asked) {
            Some((_, manifest)) => Image {
                manifest: manifest.clone(),
                ..image()
            }
            .answer(&asked.path),
            None => image().answer(&asked.path),
        }
    });
    let server = serve(&[&mock.host], "");
    for tag in ["with-sbom", "both"] {
        let answer = review(&server, &mock.host, &format!("app:{tag}"));
        assert_answer(&answer, false, "[command-not-found]");
        assert!(!answer.contains("image-platform"), "{answer}");
    }
    assert!(review(&server, &mock.host, "app:newer").contains("only amd64 image is for amd64/v3"));
}

#[test]
fn a_quota_is_spent_once_for_a_manifest_and_only_where_it_is_counted() {
    let tokens = Mock::start(|asked| {
        Answer::Send(200, String::new(), json!({"token": if asked.authorization.as_deref() == Some(BASIC) { "account" } else { "nobody" }}).to_string().into_bytes())
    });
    let challenge = format!(
        "WWW-Authenticate: Bearer realm=\"http://{}/token\"\r\n",
        tokens.host
    );
    let hub = Mock::start(move |asked| {
        match (asked.authorization.as_deref(), image().answer(&asked.path)) {
            (None, _) => status(401, &challenge),
            (Some("Bearer nobody"), _) if asked.path.contains("private") => status(401, &challenge),
            (Some("Bearer nobody"), Answer::Send(code, headers, body))
                if asked.path.contains("limited") =>
            {
                Answer::Send(
                    code,
                    headers + "ratelimit-limit: 100\r\nratelimit-remaining: 10;w=21600\r\n",
                    body,
                )
            }
            (_, answer) => answer,
        }
    });
    let (directory, hosts) = (tempfile::tempdir().unwrap(), [&*hub.host, &tokens.host]);
    let cache = format!("--cache-dir {}", directory.path().display());
    for _restart in 0..2 {
        let server = serve(&hosts, &cache);
        assert_answer(
            &review(&server, &hub.host, "limited:1"),
            true,
            "left to the nodes",
        );
        assert_answer(
            &review(&server, &hub.host, "sponsored:1"),
            false,
            "[command-not-found]",
        );
        assert_eq!(hub.asked("GET", "/manifests/").len(), 1);
    }
    let file = directory.path().join("config.json");
    std::fs::write(
        &file,
        json!({"auths": {&hub.host: {"username": "lab", "password": "lab"}}}).to_string(),
    )
    .unwrap();
    let server = serve(&hosts, &format!("--registry-auth {}", file.display()));
    assert_answer(
        &review(&server, &hub.host, "limited:1"),
        false,
        "[command-not-found]",
    );
    assert!(!review(&server, &hub.host, "private:1").contains("[command-not-found]"));

    let workload = deployment(
        "app",
        json!({"image": format!("{}/limited:1", hub.host), "command": ["/absent"]}),
    );
    let tree = crate::tree::Tree::of(&[
        ("policy.yaml", &policy(&hosts)),
        ("app.json", &workload.to_string()),
    ]);
    assert_eq!(
        tree.seaworthy("check app.json --images --policy policy.yaml")
            .code,
        1
    );
}
