//! Small inputs that would cost a parser all its memory, stack or time.

use std::io::Write;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::command_line::seaworthy;
use crate::harness::*;
use crate::registries::{Answer, Image, Mock, archive, digest, policy};

const MAX_MEMORY: usize = 256 << 20;
/// An unoptimised build, beside other tests.
const PATIENCE: Duration = Duration::from_secs(10);

fn bash(name: &str, script: &str) -> Value {
    deployment(name, json!({"command": ["bash", "-c", script]}))
}

fn scripts() -> Vec<Value> {
    vec![
        bash("whiles", &"while ".repeat(2500)),
        bash("test-chain", &format!("[[ {}a ]]", "a&&".repeat(20_000))),
        bash("open-here-document", "cat <<'' \\"),
        bash("substitutions", &format!("echo {}", "$(".repeat(3000))),
        bash("arithmetic", &format!("echo $(({}1", "(".repeat(3000))),
        bash(
            "defaults",
            &format!("echo {}x{}", "${A:-".repeat(3000), "}".repeat(3000)),
        ),
    ]
}

fn configurations() -> Vec<(&'static str, String)> {
    vec![
        ("a.conf", "k".repeat(60_000) + &" /a".repeat(20_000)),
        (
            "a.xml",
            "<a>".repeat(30_000) + "/x" + &"</a>".repeat(30_000),
        ),
        (
            "a.json",
            json!({"k".repeat(60_000): vec!["/a"; 12_000]}).to_string(),
        ),
        ("a.toml", format!("a = {}", "[".repeat(50_000))),
        ("a.yaml", "- ".repeat(50_000) + "/a"),
    ]
}

fn settings(key: &str, text: &str) -> Value {
    object("ConfigMap", "settings", json!({"data": {key: text}}))
}

fn reader_of(key: &str) -> Value {
    let container = json!({"args": [format!("--config=/c/{key}")], "volumeMounts": [{"name": "c", "mountPath": "/c"}]});
    let volumes = json!([{"name": "c", "configMap": {"name": "settings"}}]);
    merged(
        deployment("reader", container),
        json!({"spec": {"template": {"spec": {"volumes": volumes}}}}),
    )
}

fn children_of(server: &Server) -> Vec<String> {
    let listed = run(
        Command::new("pgrep").args(["-P", &server.pid().to_string()]),
        "",
    );
    listed.stdout.lines().map(str::to_owned).collect()
}

/// The server's peak, and what its children hold besides the program that they share with it.
fn memory_of(server: &Server) -> usize {
    let read = |pid: &str, field: &str| {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        let line = status.lines().find_map(|line| line.strip_prefix(field));
        line.map_or(0, |line| {
            line.trim_end_matches("kB").trim().parse::<usize>().unwrap() << 10
        })
    };
    let of_children: usize = children_of(server)
        .iter()
        .map(|pid| read(pid, "RssAnon:"))
        .sum();
    read(&server.pid().to_string(), "VmHWM:") + of_children
}

/// Watches the server's health and memory for as long as `work` takes.
fn survives(server: &Server, work: impl FnOnce() + Send) {
    std::thread::scope(|threads| {
        let working = threads.spawn(work);
        loop {
            let (is_last, asked) = (working.is_finished(), Instant::now());
            assert_eq!(server.curl("/healthz", None).0, 200);
            assert!(
                asked.elapsed() < Duration::from_secs(1),
                "/healthz took {:?}",
                asked.elapsed()
            );
            assert!(
                memory_of(server) < MAX_MEMORY,
                "{} MiB",
                memory_of(server) >> 20
            );
            if is_last {
                break;
            }
        }
    });
}

fn failures(server: &Server) -> usize {
    let metrics = server.metrics();
    let counts = metrics
        .lines()
        .filter(|line| line.starts_with("seaworthy_parser_failures_total"));
    counts
        .map(|line| line.rsplit(' ').next().unwrap().parse::<usize>().unwrap())
        .sum()
}

#[test]
fn check_ends_on_any_script_or_configuration() {
    let mounted = configurations()
        .into_iter()
        .map(|(key, text)| list([settings(key, &text), reader_of(key)]));
    for input in scripts().into_iter().chain(mounted) {
        let started = Instant::now();
        let reply = seaworthy("check -", &input.to_string());
        assert!(
            matches!(reply.code, 0 | 1) && started.elapsed() < PATIENCE,
            "{:?}: {reply:?}",
            started.elapsed()
        );
    }
}

#[test]
fn stored_objects_leave_a_restarted_server_alive() {
    let mut cluster = Cluster::new();
    cluster.enter("seaworthy-system");
    cluster.enter("hostile");
    let _tidy = Tidy(&cluster);
    let server = cluster.serve("mode: warn");
    survives(&server, || {
        cluster.apply(&scripts()[0]).warned("was not checked");
        for script in &scripts()[1..] {
            cluster.apply(script).ok();
        }
        for (key, text) in configurations() {
            cluster.apply(&settings(key, "{}")).ok();
            cluster.apply(&settings(key, &text)).ok();
            cluster.apply(&reader_of(key)).ok();
        }
    });
    drop(server);
    let server = Server::start(
        "",
        "--no-images --register URL --audit-lease hostile",
        |command| command.env("KUBECONFIG", &cluster.kubeconfig),
    );
    survives(&server, || {
        eventually("the audit has met them", || failures(&server) > 0);
        cluster
            .dry_run(&deployment("app", doomed()))
            .denied("resource-unit");
    });
}

#[test]
fn a_text_that_kills_two_children_is_not_tried_again() {
    let server = Server::start("", "--no-cluster --no-images", |command| command);
    for _ in 0..3 {
        assert!(
            server.review("default", &scripts()[0])["warnings"]
                .to_string()
                .contains("was not checked")
        );
        assert_eq!(failures(&server), 2);
    }
}

#[test]
fn a_review_is_answered_though_its_child_is_killed() {
    let server = Server::start("", "--no-cluster --no-images", |command| command);
    server.review("default", &bash("first", "true"));
    let signal =
        |name: &str, pids: &[String]| run(Command::new("kill").arg(name).args(pids), "").ok();
    // Stopped, it is sure to hold the text when it dies.
    let children = children_of(&server);
    signal("-STOP", &children);
    std::thread::scope(|threads| {
        let review = threads.spawn(|| server.review("default", &bash("app", "if true; then")));
        std::thread::sleep(Duration::from_secs(1));
        assert!(!review.is_finished());
        signal("-KILL", &children);
        assert!(review.join().unwrap().to_string().contains("script-error"));
    });
    assert_eq!(failures(&server), 1);
}

#[test]
fn an_ordinary_pattern_is_cheap_and_a_vast_result_is_never_built() {
    let rule = |name, expression| json!({"name": name, "forEach": "container", "expression": expression, "message": "m", "fix": "f"});
    let rules = [
        rule(
            "names",
            r"container.env.all(e, e.name.matches('^[\\w.-]{1,253}$'))",
        ),
        rule(
            "vast",
            "container.env[0].value.replace('x', container.env[0].value) != ''",
        ),
    ];
    let server = Server::start(
        &json!({"customRules": rules}).to_string(),
        "--no-cluster --no-images",
        |command| command,
    );
    let mut env = vec![json!({"name": "LONG", "value": "x".repeat(60_000)})];
    env.extend((0..900).map(|n| json!({"name": format!("V{n}"), "value": "x"})));
    env.push(json!({"name": "é", "value": "x"}));
    survives(&server, || {
        let response = server
            .review("default", &deployment("app", json!({"env": env})))
            .to_string();
        assert!(
            response.contains("[names]") && response.contains("cost limit"),
            "{response}"
        );
    });
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn one_file(path: &str, content: &[u8]) -> Vec<u8> {
    let (mut builder, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    header.set_size(content.len() as u64);
    header.set_mode(0o755);
    builder.append_data(&mut header, path, content).unwrap();
    gzip(&builder.into_inner().unwrap())
}

/// It needs a thousand libraries, which all have one name of 1.9 MB.
fn needy_program() -> Vec<u8> {
    let words = |all: &[u64]| {
        all.iter()
            .flat_map(|word| word.to_le_bytes())
            .collect::<Vec<_>>()
    };
    let dynamic = [
        words(&[5, 0x5000]),
        words(&[1, 0]).repeat(1000),
        words(&[0, 0]),
    ]
    .concat();
    let header = [
        0x0001_0102_464c_457f,
        0,
        0x1_003e_0002,
        0,
        64,
        0,
        0x0038_0040_0000_0000,
        2,
    ];
    let (load, length) = (
        [0x5_0000_0001, 0, 0, 0, 2 << 20, 2 << 20, 4096],
        dynamic.len() as u64,
    );
    let mut program = [
        words(&header),
        words(&load),
        words(&[0x6_0000_0002, 2_000_000, 0, 0, length, length, 8]),
    ]
    .concat();
    program.resize(0x5000, 0);
    program.resize(0x5000 + 1_900_000, b'a');
    program.resize(2_000_000, 0);
    [program, dynamic].concat()
}

fn with_table(entries: &str) -> Image {
    let table = format!(r#"{{"version":1,"entries":[{entries}]}}"#);
    let mut body = archive(&["app/server"]);
    body.resize(20 << 20, 0);
    let footer = [
        &[0; 16][..],
        format!("{:016x}STARGZ", body.len()).as_bytes(),
        &[0; 13],
    ]
    .concat();
    let mut image = Image::new(&[[
        body,
        one_file("stargz.index.json", table.as_bytes()),
        footer,
    ]
    .concat()]);
    image.manifest["layers"][0]["annotations"] =
        json!({"containerd.io/snapshot/stargz/toc.digest": digest(table.as_bytes())});
    image
}

#[test]
fn no_layer_costs_the_server_its_memory() {
    let deep = "a/".repeat(32_000) + "f";
    let images = [
        Image::new(&[one_file("app/server", &needy_program())]),
        Image::new(&[one_file(&deep, b"")]),
        with_table(&("{},".repeat(5_000_000) + "{}")),
        with_table(&json!({"name": deep, "type": "reg"}).to_string()),
    ];
    let count = images.len();
    let registry = Mock::start(move |asked| {
        let index: usize = asked
            .path
            .split('/')
            .nth(2)
            .and_then(|name| name.parse().ok())
            .unwrap_or(0);
        match (images[index].answer(&asked.path), asked.range.clone()) {
            (Answer::Send(_, _, blob), Some(range)) => {
                Answer::Send(206, String::new(), blob[range].to_vec())
            }
            (whole, _) => whole,
        }
    });
    let cache = tempfile::tempdir().unwrap();
    for _restart in 0..2 {
        let flags = format!("--no-cluster --cache-dir {}", cache.path().display());
        let server = Server::start(&policy(&[&registry.host]), &flags, |command| command);
        survives(&server, || {
            for index in 0..count {
                let image = format!("{}/{index}:1", registry.host);
                assert_eq!(
                    server.review(
                        "default",
                        &pod("p", json!({"image": image, "args": ["--config=/a.yaml"]}))
                    )["uid"],
                    "u"
                );
            }
        });
    }
    assert!(
        registry
            .asked("GET", "blobs")
            .iter()
            .any(|asked| asked.range.is_some())
    );
}

#[test]
fn the_time_that_a_body_takes_to_come_counts_against_the_review() {
    let silent = Mock::start(|_| {
        std::thread::sleep(Duration::from_secs(20));
        Answer::Close
    });
    let server = Server::start(
        &(policy(&[&silent.host]) + "images: {deadline: 10s}"),
        "--no-cluster",
        |command| command,
    );
    let request = json!({
        "uid": "u", "kind": {"version": "v1", "kind": "Pod"}, "namespace": "default", "operation": "CREATE",
        "object": pod("p", json!({"image": format!("{}/app:1", silent.host)})),
    });
    let body =
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
    let slowly = r#"{ sleep 4; cat; } | curl -sk --noproxy '*' -X POST -H Expect: -T - "$0/validate?timeout=6s""#;
    let started = Instant::now();
    let reply = run(
        Command::new("sh").args(["-c", slowly, &server.url]),
        &body.to_string(),
    );
    assert!(
        reply.json()["response"]["allowed"] == true && started.elapsed() < Duration::from_secs(6)
    );
}

#[test]
fn a_large_layer_of_real_files_is_read_within_the_limits() {
    let mut builder = tar::Builder::new(Vec::new());
    for copy in 0..40 {
        for program in ["/usr/bin/ls", "/usr/bin/bash", "/usr/bin/curl"] {
            builder
                .append_path_with_name(program, format!("opt/{copy}{program}"))
                .unwrap();
        }
    }
    let image = Image::new(&[builder.into_inner().unwrap()]);
    let registry = Mock::start(move |asked| image.answer(&asked.path));
    let server = Server::start(
        &(policy(&[&registry.host]) + "images: {deadline: 5s}"),
        "--no-cluster",
        |command| command,
    );
    let absent = pod("p", json!({"image": format!("{}/app:1", registry.host)}));
    eventually("its missing program is denied", || {
        server.review("default", &absent)["allowed"] == false
    });
    assert_eq!(failures(&server), 0);
}
