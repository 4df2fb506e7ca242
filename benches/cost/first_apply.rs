//! The wait for an image that no review has seen, behind a registry as slow as a real one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{Cluster, Server, deployment};
use crate::load::{self, hold_to, percentile};
use crate::registries::{Answer, Image, Mock, digest};

const IMAGES: usize = 20;
const RELEASES: usize = 200;
const PROGRAM: (&str, u32, &str) = ("app/server", 0o755, "");

/// Incompressible files of 100 kB, and then some with a given mode and text.
fn layer(directory: &str, megabytes: usize, named: &[(&str, u32, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        flate2::Compression::none(),
    ));
    let mut add = |path: &str, mode, content: &[u8]| {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(mode);
        builder.append_data(&mut header, path, content).unwrap();
    };
    let mut content = vec![0; 100_000];
    for number in 0..megabytes * 10 {
        fastrand::fill(&mut content);
        add(
            &format!("{directory}/{}/{number}.bin", number / 100),
            0o644,
            &content,
        );
    }
    named
        .iter()
        .for_each(|(path, mode, text)| add(path, *mode, text.as_bytes()));
    builder.into_inner().unwrap().finish().unwrap()
}

struct Registry {
    mock: Mock,
    /// By tag or digest.
    documents: Arc<Mutex<HashMap<String, Arc<Vec<u8>>>>>,
}

impl Registry {
    fn start() -> Self {
        let documents = Arc::<Mutex<HashMap<String, Arc<Vec<u8>>>>>::default();
        let served = documents.clone();
        let mock = Mock::start_slow(move |asked| {
            let body = served.lock().unwrap()[asked.path.rsplit('/').next().unwrap()].clone();
            let is_manifest = asked.path.contains("/manifests/");
            let header = if is_manifest {
                format!("Docker-Content-Digest: {}\r\n", digest(&body))
            } else {
                String::new()
            };
            Answer::Send(200, header, body.to_vec())
        });
        Self { mock, documents }
    }

    fn push(&self, tag: &str, layers: &[Vec<u8>]) -> String {
        let Image { blobs, manifest } = Image::new(layers);
        let manifest = manifest.to_string().into_bytes();
        let all = blobs.into_iter().chain([
            (digest(&manifest), manifest.clone()),
            (tag.to_owned(), manifest),
        ]);
        self.documents
            .lock()
            .unwrap()
            .extend(all.map(|(name, bytes)| (name, bytes.into())));
        format!("{}/app:{tag}", self.mock.host)
    }
}

/// Until it has downloaded nothing for a while, as between two real releases.
fn await_rest(server: &Server, quiet: Duration) {
    let downloaded = || {
        server
            .metrics()
            .lines()
            .find(|line| line.starts_with("seaworthy_image_downloaded"))
            .map(str::to_owned)
    };
    let mut before = None;
    while std::mem::replace(&mut before, downloaded()) != before {
        std::thread::sleep(quiet);
    }
}

/// What kubectl shows, and the seconds that it takes.
fn apply(cluster: &Cluster, name: &str, container: Value) -> (&'static str, f64) {
    let started = Instant::now();
    let reply = cluster.apply(&deployment(name, container));
    let outcome = match reply.stderr.as_str() {
        "" => "admitted in silence",
        text if text.contains("denied the request") => "denied",
        text if text.contains("an Event will follow") => {
            "admitted, with a warning that an Event will follow"
        }
        text => panic!("{text}"),
    };
    (outcome, started.elapsed().as_secs_f64())
}

pub fn run() {
    one_large_image();
    replay();
}

fn one_large_image() {
    let (cluster, registry) = (Cluster::new(), Registry::start());
    let layers = || {
        [
            layer("base", 80, &[]),
            layer("dependencies", 250, &[]),
            layer("app", 5, &[PROGRAM]),
        ]
    };
    let mut deployed = layers();
    cluster
        .apply(&deployment(
            "deployed",
            json!({"image": registry.push("1", &deployed)}),
        ))
        .ok();
    deployed[2] = layer("app", 5, &[PROGRAM]);
    let rows = [
        (
            "a new tag of a deployed image, mistyped command",
            registry.push("2", &deployed),
            "/app/servre",
            1.0,
        ),
        (
            "a healthy workload, image never seen",
            registry.push("3", &layers()),
            "/app/server",
            0.7,
        ),
        (
            "a doomed workload, image never seen",
            registry.push("4", &layers()),
            "/app/servre",
            2.5,
        ),
    ];
    let (server, started) = (
        load::seaworthy(&cluster.kubeconfig, &registry.mock, "--register URL"),
        Instant::now(),
    );
    await_rest(&server, Duration::from_secs(1));
    println!(
        "warming 335 MB took {:.0} s",
        started.elapsed().as_secs_f64() - 1.0
    );
    for (number, (row, image, command, bound)) in rows.into_iter().enumerate() {
        let (outcome, seconds) = apply(
            &cluster,
            &format!("row-{number}"),
            json!({"image": image, "command": [command]}),
        );
        hold_to(&format!("{row}: {outcome}; seconds"), seconds, bound);
        await_rest(&server, Duration::from_secs(1));
    }
    cluster.kubectl("delete deployments --all").ok();
}

/// The top layer's program, and what the container adds. Half of the releases are healthy.
fn release(number: usize) -> ((&'static str, u32, &'static str), Value, bool) {
    match number % 10 {
        0 => (PROGRAM, json!({"command": ["/app/servre"]}), true),
        1 => (
            PROGRAM,
            json!({"args": [format!("--config=/etc/app/{number}.yaml")]}),
            true,
        ),
        2 => (("app/server", 0o644, ""), json!({}), true),
        3 => (
            ("app/server", 0o755, "#!/bin/bash\nexec app\n"),
            json!({}),
            true,
        ),
        4 => (("app/renamed", 0o755, ""), json!({}), true),
        _ => (PROGRAM, json!({}), false),
    }
}

fn replay() {
    let (cluster, registry, mut random) = (Cluster::new(), Registry::start(), Rng::with_seed(1));
    let base = layer("base", 30, &[]);
    let dependencies = |image: usize| layer("dependencies", 20 + 4 * image, &[]);
    let mut images: Vec<_> = (0..IMAGES)
        .map(|image| {
            [
                base.clone(),
                dependencies(image),
                layer("app", 5, &[PROGRAM]),
            ]
        })
        .collect();
    for (image, layers) in images.iter().enumerate() {
        let name = format!("app-{image}");
        cluster
            .apply(&deployment(
                &name,
                json!({"image": registry.push(&name, layers)}),
            ))
            .ok();
    }
    let server = load::seaworthy(&cluster.kubeconfig, &registry.mock, "--register URL");
    await_rest(&server, Duration::from_secs(2));

    let (mut waits, mut doomed, mut denied) = (Vec::new(), 0, 0);
    for number in 0..RELEASES {
        let (image, (program, mut container, is_doomed)) =
            (random.usize(..IMAGES), release(number));
        if random.usize(..10) == 0 {
            images[image][1] = dependencies(image);
        }
        images[image][2] = layer("app", 5, &[program]);
        container["image"] = registry
            .push(&format!("release-{number}"), &images[image])
            .into();
        let (outcome, seconds) = apply(&cluster, &format!("release-{number}"), container);
        assert!(
            is_doomed || outcome == "admitted in silence",
            "release {number} was {outcome}"
        );
        (doomed, denied) = (
            doomed + usize::from(is_doomed),
            denied + usize::from(outcome == "denied"),
        );
        waits.push(seconds);
        await_rest(&server, Duration::from_millis(100));
    }
    let [p50, p95] = [0.5, 0.95].map(|share| percentile(&mut waits, share));
    println!(
        "{RELEASES} releases of {IMAGES} images: kubectl takes p50 {p50:.2} s, p95 {p95:.2} s; {denied} of {doomed} doomed ones denied"
    );
    hold_to(
        "share of the doomed that was admitted",
        1.0 - denied as f64 / doomed as f64,
        0.05,
    );
    cluster.kubectl("delete deployments --all").ok();
}
