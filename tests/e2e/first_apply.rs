//! Images that no review has seen: warming, the disk, early answers, and what is said when a check is left out.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::*;
use crate::registries::*;

const CLAIMED_BYTES: usize = 100_000_000;

fn release(tag: &str) -> Image {
    Image::new(&[archive(&["base"]), archive(&["app/server", tag])])
}

/// Serves [`release`] under any tag.
fn releases() -> Mock {
    let images = ["1", "2"].map(release);
    Mock::start(move |asked| {
        let name = asked.path.rsplit('/').next().unwrap();
        let has_it = |image: &&Image| {
            image.blobs.contains_key(name) || digest(image.manifest.to_string().as_bytes()) == name
        };
        images
            .iter()
            .find(has_it)
            .unwrap_or(&images[usize::from(name == "2")])
            .answer(&asked.path)
    })
}

fn base_downloads(mock: &Mock) -> usize {
    mock.asked("GET", &digest(&archive(&["base"]))).len()
}

fn running(image: &str, command: &str) -> Value {
    deployment("app", json!({"image": image, "command": [command]}))
}

#[test]
fn a_replica_warms_what_is_deployed_unless_that_is_off_or_over_the_days_allowance() {
    let (cluster, mock) = (Cluster::new(), releases());
    cluster
        .apply(&running(&format!("{}/app:1", mock.host), "/app/server"))
        .ok();
    let start = |warming: &str| {
        let policy = confined(&format!(
            "{}images: {{warming: {warming}}}",
            policy(&[&mock.host])
        ));
        Server::start(&policy, "--no-audit", |command| {
            command.env("KUBECONFIG", &cluster.kubeconfig)
        })
    };
    let _off = start("{enabled: false}");
    std::thread::sleep(Duration::from_millis(500));
    assert!(mock.asked("HEAD", "").is_empty());
    let _spent = start("{bytesPerDay: 100}");
    eventually("the manifest is read", || {
        !mock.asked("GET", "/blobs/").is_empty()
    });
    std::thread::sleep(Duration::from_millis(500));
    assert_eq!(base_downloads(&mock), 0);

    let server = start("{}");
    eventually("the image is read with no review", || {
        base_downloads(&mock) == 1
    });
    let response = server.review(
        "default",
        &running(&format!("{}/app:2", mock.host), "/app/servre"),
    );
    assert_eq!(
        (&response["allowed"], base_downloads(&mock)),
        (&json!(false), 1),
        "{response}"
    );
}

#[test]
fn a_restarted_server_reads_its_indexes_back_from_the_disk() {
    let (mock, directory) = (releases(), tempfile::tempdir().unwrap());
    for _ in 0..2 {
        let flags = format!("--no-cluster --cache-dir {}", directory.path().display());
        // The memory holds one image at a time.
        let server = Server::start(
            &(policy(&[&mock.host]) + "images: {cacheSize: 1200}"),
            &flags,
            |command| command,
        );
        for tag in ["1", "2", "1"] {
            let response = server.review(
                "default",
                &running(&format!("{}/app:{tag}", mock.host), "/absent"),
            );
            assert_eq!(response["allowed"], false, "{response}");
        }
    }
    assert_eq!(
        mock.asked("GET", &digest(&archive(&["app/server", "1"])))
            .len(),
        1
    );
    assert_eq!(base_downloads(&mock), 1);
}

/// Its first layer claims to be large, and arrives only once `is_open`. Ranges are served at once.
fn with_long_download(mut image: Image, is_open: Arc<AtomicBool>) -> Mock {
    let held = image.manifest["layers"][0]["digest"]
        .as_str()
        .unwrap()
        .to_owned();
    let (size, claimed) = (image.blobs[&held].len(), CLAIMED_BYTES);
    image.manifest["layers"][0]["size"] = claimed.into();
    Mock::start(move |asked| {
        if let Some(range) = asked.range.clone() {
            // A range at the claimed end is one at the real end.
            let real = |at: usize| if at > size { size - (claimed - at) } else { at };
            return Answer::Send(
                206,
                String::new(),
                image.blobs[&held][real(range.start)..real(range.end)].to_vec(),
            );
        }
        let end = Instant::now() + Duration::from_secs(12);
        while asked.path.ends_with(&held)
            && !is_open.load(Ordering::Relaxed)
            && Instant::now() < end
        {
            std::thread::sleep(Duration::from_millis(10));
        }
        image.answer(&asked.path)
    })
}

#[test]
fn a_found_program_is_not_held_for_the_rest_and_a_late_doom_becomes_an_event() {
    let is_open = Arc::<AtomicBool>::default();
    let image = Image::new(&[archive(&["base"]), archive(&["app/server", "etc/app.yaml"])]);
    let (cluster, mock) = (Cluster::new(), with_long_download(image, is_open.clone()));
    let policy = confined(&(policy(&[&mock.host]) + "images: {deadline: 1s}"));
    let server = Server::start(&policy, "--register URL", |command| {
        command.env("KUBECONFIG", &cluster.kubeconfig)
    });
    let named = |name, container| {
        deployment(
            name,
            merged(json!({"image": format!("{}/app:1", mock.host)}), container),
        )
    };
    cluster
        .apply(&named(
            "healthy",
            json!({"args": ["--config=/etc/app.yaml"]}),
        ))
        .silent();
    assert!(
        server
            .metrics()
            .contains(r#"skipped_checks_total{cause="slow-image"} 0"#)
    );

    let late = cluster
        .apply(&named("doomed", json!({"command": ["/app/servre"]})))
        .warned("an Event will follow");
    assert_eq!(late.stderr.lines().count(), 1);
    cluster
        .dry_run(&named("tried", json!({"command": ["/app/servre"]})))
        .warned("still being read");
    assert!(
        server
            .metrics()
            .contains(r#"skipped_checks_total{cause="slow-image"} 2"#)
    );
    is_open.store(true, Ordering::Relaxed);
    let events = |name| {
        cluster
            .kubectl(&format!(
                "get events --field-selector involvedObject.name={name}"
            ))
            .stdout
    };
    eventually("there is an Event", || {
        events("doomed").contains("not in the image")
    });
    assert_eq!(events("healthy"), "");
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A layer that holds `/app/server`, with a table of contents that lists `listed`.
fn with_table(format: &str, listed: &str) -> Image {
    let table = json!({"version": 1, "entries": [{"name": listed, "type": "reg", "mode": 0o755}]})
        .to_string();
    let (layer, annotations) = if format == "estargz" {
        let (files, mut builder) = (
            gzip(&archive(&["app/server"])),
            tar::Builder::new(Vec::new()),
        );
        let mut header = tar::Header::new_gnu();
        header.set_size(table.len() as u64);
        builder
            .append_data(&mut header, "stargz.index.json", table.as_bytes())
            .unwrap();
        let (head, end) = (
            b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x1a\0SG\x16\0",
            b"\x01\0\0\xff\xff\0\0\0\0\0\0\0\0",
        );
        let packed = gzip(&builder.into_inner().unwrap());
        let footer = [
            &head[..],
            format!("{:016x}STARGZ", CLAIMED_BYTES - 51 - packed.len()).as_bytes(),
            end,
        ]
        .concat();
        let annotations =
            json!({"containerd.io/snapshot/stargz/toc.digest": digest(table.as_bytes())});
        ([files, packed, footer].concat(), annotations)
    } else {
        let [files, packed] = [&archive(&["app/server"]), table.as_bytes()]
            .map(|bytes| zstd::encode_all(bytes, 1).unwrap());
        let position = format!("{}:{}:{}:1", files.len() + 8, packed.len(), table.len());
        let prefix = "io.github.containers.zstd-chunked.manifest";
        let annotations = json!({format!("{prefix}-position"): position, format!("{prefix}-checksum"): digest(&packed)});
        let skippable_frame = [
            b"\x50\x2a\x4d\x18",
            &(packed.len() as u32).to_le_bytes()[..],
            &packed,
        ]
        .concat();
        ([files, skippable_frame].concat(), annotations)
    };
    let mut image = Image::new(&[layer]);
    image.manifest["layers"][0]["annotations"] = annotations;
    image
}

#[test]
fn a_table_of_contents_proves_only_presence() {
    for format in ["estargz", "zstd:chunked"] {
        let mut forged = with_table(format, "app/server");
        for value in forged.manifest["layers"][0]["annotations"]
            .as_object_mut()
            .unwrap()
            .values_mut()
        {
            *value = if value.as_str().unwrap().starts_with("sha") {
                digest(b"").into()
            } else {
                value.take()
            };
        }
        let cases = [
            (with_table(format, "app/server"), true),
            (with_table(format, "other"), false),
            (forged, false),
        ];
        for (image, is_enough) in cases {
            let is_open = Arc::<AtomicBool>::default();
            let mock = with_long_download(image, is_open.clone());
            let server = Server::start(
                &(policy(&[&mock.host]) + "images: {deadline: 1s}"),
                "--no-cluster",
                |command| command,
            );
            let review = |command| {
                server.review(
                    "default",
                    &running(&format!("{}/app:1", mock.host), command),
                )
            };
            let response = review("/app/server");
            assert_eq!(
                (&response["allowed"], response["warnings"].is_null()),
                (&json!(true), is_enough),
                "{format}: {response}"
            );
            is_open.store(true, Ordering::Relaxed);
            eventually("the layer itself decides", || {
                review("/other")["allowed"] == false
            });
            assert_eq!(review("/app/server")["warnings"], Value::Null);
        }
    }
}

#[test]
fn a_controllers_pod_and_a_workload_each_make_one_call() {
    let cluster = Cluster::new();
    let server = cluster.serve("");
    let calls = || {
        ["mutate", "validate"].map(|hook| {
            let series = format!("seaworthy_review_duration_seconds_count{{hook=\"{hook}\"}} ");
            server
                .metrics()
                .lines()
                .find_map(|line| line.strip_prefix(&series)?.parse::<usize>().ok())
                .unwrap()
        })
    };
    let [mutated, validated] = calls();
    cluster
        .create_as(
            &controller("replicaset"),
            &owned_by(pod("p", doomed()), "apps/v1", "ReplicaSet", "app"),
        )
        .silent();
    assert_eq!(calls(), [mutated + 1, validated]);
    cluster.apply(&deployment("app", json!({}))).silent();
    assert_eq!(calls(), [mutated + 1, validated + 1]);
}
