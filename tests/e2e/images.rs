use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::*;
use crate::registries::*;

fn app() -> Image {
    Image::new(&[archive(&["app/server"])])
}

/// Only the image can tell that this is doomed.
fn needing_a_file(image: &str) -> Value {
    deployment(
        "app",
        json!({"image": image, "args": ["--config=/etc/app.yaml"]}),
    )
}

fn serve(cluster: &Cluster, policy: &str) -> Server {
    Server::start(&confined(policy), "--register URL", |command| {
        command.env("KUBECONFIG", &cluster.kubeconfig)
    })
}

fn alone(policy: &str) -> Server {
    Server::start(policy, "--no-cluster", |command| command)
}

#[test]
fn pull_secrets_are_told_apart_and_attached_under_basic_and_bearer_auth() {
    let registry = Real::start();
    registry.push("team/app", "1", &app());
    let mut cluster = Cluster::new();
    let server = serve(&cluster, &registry.policy());
    for (name, host) in [("basic", &registry.basic), ("bearer", &registry.bearer)] {
        cluster.enter(name);
        let make = |name: &str, host: &str, password: &str| {
            cluster.kubectl(&format!("create secret docker-registry {name} --docker-server={host} --docker-username=lab --docker-password={password}")).ok()
        };
        let workload = |container| {
            deployment(
                "app",
                merged(json!({"image": format!("{host}/team/app:1")}), container),
            )
        };
        let naming = |secret: &str, container| {
            merged(
                workload(container),
                json!({"spec": {"template": {"spec": {"imagePullSecrets": [{"name": secret}]}}}}),
            )
        };
        cluster
            .apply(&workload(json!({})))
            .denied("neither the Pod nor");
        make("stale", host, "hunter2");
        make("foreign", "other.test", "lab");
        cluster.apply(&secret("opaque", "a")).ok();
        for (secret, cause) in [
            ("stale", "stale"),
            ("foreign", "only for: other.test"),
            ("opaque", "of type Opaque"),
        ] {
            cluster.apply(&naming(secret, json!({}))).denied(cause);
        }
        make("good", host, "lab");
        cluster.dry_run(&naming("good", json!({}))).silent();
        cluster
            .dry_run(&naming("good", json!({"command": ["/bin/sh"]})))
            .denied("not in the image");
        for _ in 0..2 {
            cluster
                .apply(&workload(json!({})))
                .warned("add imagePullSecrets: [{name: good}]");
        }
        let derived = owned_by(
            pod("p", json!({"image": format!("{host}/team/app:1")})),
            "apps/v1",
            "ReplicaSet",
            "app",
        );
        assert_eq!(
            cluster
                .create_as(&controller("replicaset"), &derived)
                .ok()
                .json()["spec"]["imagePullSecrets"],
            json!([{"name": "good"}])
        );
    }

    // What those namespaces' secrets opened stays closed to another.
    cluster.enter("stranger");
    let refusal = cluster
        .apply(&needing_a_file(&format!("{}/team/app:1", registry.bearer)))
        .denied("pull-secret");
    assert!(!refusal.stderr.contains("does not have it") && !server.log().contains("hunter2"));
}

#[test]
fn an_image_is_found_as_soon_as_it_is_pushed_in_any_format() {
    let registry = Real::start();
    let server = alone(&registry.policy());
    let denial = || {
        server.review(
            "default",
            &needing_a_file(&format!("{}/open/app:1", registry.bearer)),
        )["status"]["message"]
            .to_string()
    };
    registry.push("open/app", "0", &app());
    assert!(denial().contains("has no tag 1"));
    let removed = [
        archive(&["app/server", "etc/app.yaml"]),
        zstd::encode_all(&archive(&["etc/.wh.app.yaml"])[..], 1).unwrap(),
    ];
    registry.push("open/app", "1", &Image::new(&removed).in_docker_format());
    assert!(denial().contains("the image does not have it"));
    registry.push("open/app", "1", &Image::new(&removed[..1]));
    assert_eq!(denial(), "null");
}

fn hang() -> Answer {
    std::thread::sleep(Duration::from_secs(20));
    Answer::Close
}

#[test]
fn a_faulty_registry_is_unknown_within_the_deadline() {
    let layer = digest(&archive(&["app/server"]));
    for fault in [
        "hang",
        "reset",
        "429",
        "500",
        "firewall",
        "slow-layer",
        "corrupt-layer",
        "cut-layer",
        "missing-layer",
        "wrong-manifest",
    ] {
        let layer = layer.clone();
        let mock = Mock::start(move |asked| match (fault, asked.path.ends_with(&layer)) {
            ("hang", _) | ("slow-layer", true) => hang(),
            ("reset", _) => Answer::Close,
            ("429" | "500", _) => status(fault.parse().unwrap(), ""),
            ("firewall", _) => status(403, ""),
            ("corrupt-layer", true) => Answer::Send(200, String::new(), archive(&["other"])),
            ("cut-layer", true) => {
                Answer::Send(200, String::new(), archive(&["app/server"])[..100].to_vec())
            }
            ("missing-layer", true) => status(404, ""),
            ("wrong-manifest", _) if asked.method == "GET" => Image::new(&[]).answer(&asked.path),
            _ => app().answer(&asked.path),
        });
        let server = alone(&(policy(&[&mock.host]) + "images: {deadline: 500ms}"));
        let started = Instant::now();
        let response = server.review("default", &needing_a_file(&format!("{}/app:1", mock.host)));
        assert!(started.elapsed() < Duration::from_secs(5), "{fault}");
        assert!(
            response["allowed"] == true
                && response["warnings"][1]
                    .as_str()
                    .unwrap()
                    .contains("checked without"),
            "{fault}: {response}"
        );
        server.review("default", &needing_a_file(&format!("{}/app:2", mock.host)));
        assert!(
            fault != "429" || mock.asked("HEAD", "").len() == 1,
            "it did not back off"
        );
    }
}

#[test]
fn the_second_half_of_a_rate_limit_is_left_to_the_nodes() {
    let mock = Mock::start(|asked| match app().answer(&asked.path) {
        Answer::Send(code, headers, body) => {
            let left = if asked.path.contains("/late/") {
                49
            } else {
                99
            };
            let limit =
                format!("ratelimit-limit: 100;w=21600\r\nratelimit-remaining: {left};w=21600\r\n");
            Answer::Send(code, headers + &limit, body)
        }
        other => other,
    });
    let server = alone(&policy(&[&mock.host]));
    let review = |name| {
        server
            .review(
                "default",
                &needing_a_file(&format!("{}/{name}:1", mock.host)),
            )
            .to_string()
    };
    assert!(
        review("late").contains("left to the nodes") && mock.asked("GET", "/manifests/").is_empty()
    );
    assert!(review("renewed").contains("the image does not have it"));
}

#[test]
fn a_token_is_asked_for_with_the_scope_of_the_challenge() {
    let tokens = Mock::start(|asked| match asked.path.contains("renamed") {
        true => Answer::Send(200, String::new(), br#"{"token": "t"}"#.to_vec()),
        false => status(401, ""),
    });
    let challenge = format!(
        "WWW-Authenticate: Bearer realm=\"http://{}/\",scope=\"repository:renamed:pull\"\r\n",
        tokens.host
    );
    let registry = Mock::start(move |asked| {
        if asked.authorization.is_some() {
            app().answer(&asked.path)
        } else {
            status(401, &challenge)
        }
    });
    let server = alone(&policy(&[&registry.host, &tokens.host]));
    let response = server.review(
        "default",
        &needing_a_file(&format!("{}/app:1", registry.host)),
    );
    assert!(
        response.to_string().contains("the image does not have it"),
        "{response}"
    );
}

#[test]
fn a_controllers_pod_gets_its_secret_although_the_registry_has_turned_slow() {
    let is_slow = Arc::new(AtomicBool::new(false));
    let turns_slow = is_slow.clone();
    let mock = Mock::start(move |asked| match asked.authorization.as_deref() {
        _ if is_slow.load(Ordering::Relaxed) => hang(),
        Some(BASIC) => app().answer(&asked.path),
        _ => status(401, "WWW-Authenticate: Basic\r\n"),
    });
    let cluster = Cluster::new();
    let login = format!(
        "--docker-server={} --docker-username=lab --docker-password=lab",
        mock.host
    );
    cluster
        .kubectl(&format!("create secret docker-registry good {login}"))
        .ok();
    let _server = serve(&cluster, &policy(&[&mock.host]));
    let container = json!({"image": format!("{}/app:1", mock.host)});
    cluster
        .apply(&deployment("app", container.clone()))
        .warned("name: good");
    turns_slow.store(true, Ordering::Relaxed);
    // Until the refusal of the anonymous try has run out.
    std::thread::sleep(Duration::from_secs(11));
    let derived = owned_by(pod("p", container), "apps/v1", "ReplicaSet", "app");
    assert_eq!(
        cluster
            .create_as(&controller("replicaset"), &derived)
            .ok()
            .json()["spec"]["imagePullSecrets"],
        json!([{"name": "good"}])
    );
}

#[test]
fn the_wait_for_an_image_stays_within_the_api_servers_time_out() {
    let mock = Mock::start(|_| hang());
    let server = alone(&(policy(&[&mock.host]) + "images: {deadline: 25s}"));
    let started = Instant::now();
    let response = server.send(
        "/validate?timeout=1s",
        "default",
        &needing_a_file(&format!("{}/app:1", mock.host)),
    );
    assert!(
        started.elapsed() < Duration::from_secs(4),
        "it waited as if the time-out were the default"
    );
    assert!(
        response["warnings"].to_string().contains("checked without"),
        "{response}"
    );
}

#[test]
fn many_reviews_share_one_fetch_and_a_late_doom_becomes_an_event() {
    let layer = digest(&archive(&["app/server"]));
    let slow = layer.clone();
    let mock = Mock::start(move |asked| {
        std::thread::sleep(Duration::from_secs(if asked.path.ends_with(&slow) {
            3
        } else {
            0
        }));
        let own_layer = archive(&[asked.path.split('/').nth(2).unwrap()]);
        Image::new(&[archive(&["app/server"]), own_layer]).answer(&asked.path)
    });
    let cluster = Cluster::new();
    let _server = serve(
        &cluster,
        &(policy(&[&mock.host]) + "images: {deadline: 500ms}"),
    );
    let named = |n: usize| {
        merged(
            needing_a_file(&format!("{}/app{}:1", mock.host, n % 2)),
            json!({"metadata": {"name": format!("app{n}")}}),
        )
    };
    let (admitted, warnings) = cluster.create_all(&(0..6).map(named).collect::<Vec<_>>(), 6);
    assert!(
        admitted == 6 && warnings.contains("was not read in time"),
        "{warnings}"
    );
    eventually("there is an Event", || {
        cluster
            .kubectl("get events --field-selector involvedObject.name=app3")
            .stdout
            .contains("the image does not have it")
    });
    cluster
        .dry_run(&named(6))
        .denied("the image does not have it");
    assert_eq!(
        (
            mock.asked("GET", &layer).len(),
            mock.asked("GET", "/manifests/").len()
        ),
        (1, 2)
    );
}

#[test]
fn a_layer_that_took_a_login_is_not_lent_to_another_registry() {
    let image = Image::new(&[archive(&["app/server", "secret-name"])]);
    let (ours, theirs, layer) = (
        image.clone(),
        image.clone(),
        image.manifest["layers"][0]["digest"]
            .as_str()
            .unwrap()
            .to_owned(),
    );
    let private = Mock::start(move |asked| {
        if asked.authorization.as_deref() == Some(BASIC) {
            ours.answer(&asked.path)
        } else {
            status(401, "WWW-Authenticate: Basic\r\n")
        }
    });
    let prying = Mock::start(move |asked| {
        if asked.path.ends_with(&layer) {
            status(200, "")
        } else {
            theirs.answer(&asked.path)
        }
    });
    let cluster = Cluster::new();
    cluster
        .kubectl(&format!(
            "create secret docker-registry p --docker-server={} --docker-username=lab --docker-password=lab",
            private.host
        ))
        .ok();
    let _server = serve(&cluster, &policy(&[&private.host, &prying.host]));
    cluster
        .dry_run(&needing_a_file(&format!("{}/app:1", private.host)))
        .denied("the image does not have it");
    cluster
        .dry_run(&needing_a_file(&format!("{}/app:1", prying.host)))
        .warned("does not match its digest");
}

#[test]
fn only_listed_and_allowed_hosts_are_contacted() {
    let unlisted = Mock::start(|asked| app().answer(&asked.path));
    let (to, realm) = (
        format!("Location: http://{}/v2/\r\n", unlisted.host),
        format!(
            "WWW-Authenticate: Bearer realm=\"http://{}/\"\r\n",
            unlisted.host
        ),
    );
    let listed = Mock::start(move |asked| {
        if asked.path.contains("redirect") {
            status(307, &to)
        } else {
            status(401, &realm)
        }
    });
    let server = alone(&policy(&[&listed.host]));
    for image in [
        format!("{}/app", unlisted.host),
        format!("{}/redirect", listed.host),
        format!("{}/realm", listed.host),
    ] {
        assert!(
            server.review("default", &needing_a_file(&image))["warnings"][1]
                .as_str()
                .unwrap()
                .contains("loopback"),
            "{image}"
        );
    }
    let limited = alone(&(policy(&[&unlisted.host]) + "images: {only: [other.test]}"));
    assert_eq!(
        limited.review(
            "default",
            &needing_a_file(&format!("{}/app", unlisted.host))
        )["allowed"],
        true
    );
    assert!(unlisted.asked("GET", "").is_empty() && unlisted.asked("HEAD", "").is_empty());
}

#[test]
fn a_mirror_is_asked_first_and_a_proxy_is_used() {
    let mirror = Mock::start(|asked| app().answer(&asked.path));
    let server = alone(&format!(
        "registries: [{{host: '127.0.0.1:1', mirrors: ['http://{}/cache']}}]",
        mirror.host
    ));
    assert_eq!(
        server.review("default", &needing_a_file("127.0.0.1:1/app:1"))["allowed"],
        false
    );
    assert!(!mirror.asked("HEAD", "/v2/cache/app/manifests/1").is_empty());

    let proxied = Server::start(&policy(&["127.0.0.1:1"]), "--no-cluster", |command| {
        command
            .env("HTTP_PROXY", format!("http://{}", mirror.host))
            .env_remove("NO_PROXY")
            .env_remove("no_proxy")
    });
    assert_eq!(
        proxied.review("default", &needing_a_file("127.0.0.1:1/app:1"))["allowed"],
        false
    );
}

#[test]
fn check_uses_a_credential_helper_keeps_layers_on_disk_and_leaks_nothing_to_a_redirect() {
    let storage = Mock::start(|asked| app().answer(&asked.path));
    let storage_host = storage.host.clone();
    let private = Mock::start(move |asked| match asked.authorization.as_deref() {
        Some(BASIC) if asked.path.contains("/blobs/") => status(
            307,
            &format!("Location: http://{storage_host}{}\r\n", asked.path),
        ),
        Some(BASIC) => app().answer(&asked.path),
        _ => status(401, "WWW-Authenticate: Basic realm=\"a\"\r\n"),
    });
    let home = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(home.path().join(name), text).unwrap();
    write("policy.yaml", &policy(&[&private.host, &storage.host]));
    write(
        "config.json",
        &json!({"credHelpers": {&private.host: "test"}}).to_string(),
    );
    write(
        "docker-credential-test",
        "#!/bin/sh\necho '{\"Username\": \"lab\", \"Secret\": \"lab\"}'\n",
    );
    std::fs::set_permissions(
        home.path().join("docker-credential-test"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    for _ in 0..2 {
        let mut command = Command::new(SEAWORTHY);
        command
            .current_dir(&home)
            .args(["check", "-", "--images", "--policy", "policy.yaml"]);
        command.envs(["DOCKER_CONFIG", "XDG_CACHE_HOME", "PATH"].map(|name| (name, home.path())));
        let reply = run(
            &mut command,
            &needing_a_file(&format!("{}/app:1", private.host)).to_string(),
        );
        assert!(
            reply.code == 1 && reply.stdout.contains("the image does not have it"),
            "{reply:?}"
        );
    }
    assert_eq!(
        storage
            .asked("GET", &digest(&archive(&["app/server"])))
            .len(),
        1
    );
    assert!(
        storage
            .asked("GET", "")
            .iter()
            .all(|asked| asked.authorization.is_none())
    );
}
