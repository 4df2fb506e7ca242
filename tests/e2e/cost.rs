//! One object, or one registry, cannot take the server away from everyone else.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::command_line::seaworthy;
use crate::harness::*;
use crate::registries::{Answer, Image, Mock, archive, digest, policy};

fn past_the_budget(replicas: u32) -> Value {
    let script = format!("A={}\napp {}", "x".repeat(4000), "$A ".repeat(40_000));
    let containers: Value = (0..4)
        .map(|n| json!({"name": format!("c{n}"), "image": "a", "command": ["sh", "-c", script]}))
        .collect();
    merged(
        deployment("app", json!({})),
        json!({"spec": {"replicas": replicas, "template": {"spec": {"containers": containers}}}}),
    )
}

#[test]
fn past_its_budget_an_object_is_admitted_with_a_warning_but_its_count_is_checked() {
    let server = Server::start("", "--no-cluster --no-images", |command| command);
    let response = server.review("default", &past_the_budget(1));
    assert!(
        response["allowed"] == true && response["warnings"].to_string().contains("only its count"),
        "{response}"
    );
    assert!(
        server.review("default", &past_the_budget(5000))["status"]
            .to_string()
            .contains("replica-ceiling")
    );
    assert!(
        seaworthy("check -", &past_the_budget(1).to_string())
            .ok()
            .stdout
            .contains("not-checked")
    );
}

#[test]
fn costly_reviews_leave_the_server_to_others() {
    let server = Server::start("", "--no-cluster --no-images", |command| command);
    std::thread::scope(|threads| {
        let flood: Vec<_> = (0..12)
            .map(|_| threads.spawn(|| server.review("noisy", &past_the_budget(5000))))
            .collect();
        eventually("the flood has arrived", || {
            flood.iter().any(|review| review.is_finished())
        });
        assert_eq!(server.curl("/healthz", None).0, 200);
        assert_eq!(
            server.review("quiet", &deployment("app", doomed()))["allowed"],
            false
        );
        assert!(
            !flood.iter().all(|review| review.is_finished()),
            "the ordinary review waited for the costly ones"
        );
        assert!(
            flood
                .into_iter()
                .all(|review| review.join().unwrap()["allowed"] == false)
        );
    });
}

#[test]
fn a_slow_registry_leaves_download_slots_to_a_healthy_one() {
    let image = |name: &str| Image::new(&[archive(&["app/server", name])]);
    let slow = Mock::start(move |asked| {
        let name = asked.path.split('/').nth(2).unwrap_or_default();
        if asked
            .path
            .ends_with(&digest(&archive(&["app/server", name])))
        {
            std::thread::sleep(Duration::from_secs(14));
            return Answer::Close;
        }
        image(name).answer(&asked.path)
    });
    let healthy = Mock::start(move |asked| image("healthy").answer(&asked.path));
    let server = Server::start(
        &(policy(&[&slow.host, &healthy.host]) + "images: {deadline: 2s}"),
        "--no-cluster",
        |command| command,
    );
    let containers: Value = (0..20)
        .map(|n| json!({"name": format!("c{n}"), "image": format!("{}/app{n}:1", slow.host)}))
        .collect();
    server.review(
        "default",
        &object("Pod", "slow", json!({"spec": {"containers": containers}})),
    );
    let mistyped = pod(
        "p",
        json!({"image": format!("{}/app:1", healthy.host), "command": ["/app/sevrer"]}),
    );
    assert_eq!(server.review("default", &mistyped)["allowed"], false);
}

#[test]
fn fix_takes_a_long_list_in_its_stride() {
    let items = |memory| {
        (0..400).map(move |n| {
            deployment(
                &format!("app-{n}"),
                json!({"resources": {"limits": {"memory": memory}}}),
            )
        })
    };
    let started = Instant::now();
    assert_eq!(
        seaworthy("fix -", &list(items("128m")).to_string())
            .ok()
            .json(),
        list(items("128Mi"))
    );
    assert!(started.elapsed() < Duration::from_secs(30));
}

#[test]
fn aliases_are_bounded_over_all_documents() {
    let tower: String = (1..6)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(8)))
        .collect();
    let documents =
        format!("---\na0: &a0 {}\n{tower}", "x".repeat(100)).repeat(20) + "---\na: &a b\nc: *a\n";
    let errors = seaworthy("check - -o json", &documents).json()["errors"]
        .as_array()
        .unwrap()
        .len();
    assert!((15..20).contains(&errors), "{errors}");
}
