//! Indexing an image of 1 GB and 100,000 files, beside `tar -tzf` on the same layers.

use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::json;

use crate::harness::{Server, deployment, eventually};
use crate::load::{hold_to, mebibytes};
use crate::registries::{Image, Mock, archive, policy};

const LAYERS: usize = 4;
const FILES: usize = 100_000;
const FILE_BYTES: usize = 10_000;

/// Sixteen letters in random order compress to about half, as programs do.
fn layer(number: usize) -> Vec<u8> {
    let mut builder = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        flate2::Compression::new(3),
    ));
    let mut state = number as u64 + 1;
    for file in 0..FILES / LAYERS {
        let letter = |_| {
            state = state
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            b'a' + (state >> 60) as u8
        };
        let content: Vec<u8> = (0..FILE_BYTES).map(letter).collect();
        let mut header = tar::Header::new_gnu();
        header.set_size(FILE_BYTES as u64);
        header.set_mode(if file % 10 == 0 { 0o755 } else { 0o644 });
        builder
            .append_data(
                &mut header,
                format!(
                    "usr/lib/python3/site-packages/package-{number}-{}/module/file-{file}.py",
                    file / 100
                ),
                &content[..],
            )
            .unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}

pub fn run() {
    let (mut layers, directory) = (
        (0..LAYERS).map(layer).collect::<Vec<_>>(),
        tempfile::tempdir().unwrap(),
    );
    let tar_seconds = |layer: &Vec<u8>| {
        let file = directory.path().join("layer.tar.gz");
        std::fs::write(&file, layer).unwrap();
        let started = Instant::now();
        assert!(
            Command::new("tar")
                .arg("-tzf")
                .arg(file)
                .stdout(Stdio::null())
                .status()
                .unwrap()
                .success()
        );
        started.elapsed().as_secs_f64()
    };
    let (of_tar, megabytes) = (
        layers.iter().map(tar_seconds).sum::<f64>(),
        layers.iter().map(Vec::len).sum::<usize>() / 1_000_000,
    );
    layers.push(archive(&["app/server"]));
    let image = Image::new(&layers);
    let mock = Mock::start(move |asked| image.answer(&asked.path));
    let server = Server::start(&policy(&[&mock.host]), "--no-cluster", |command| command);
    let doomed = deployment(
        "app",
        json!({"image": format!("{}/app:1", mock.host), "command": ["/bin/absent"]}),
    );
    let (before, cpu_before, started) = (
        mebibytes(server.pid(), "VmRSS"),
        crate::load::ticks(server.pid(), [14, 15]),
        Instant::now(),
    );
    eventually("the image is read", || {
        server
            .review("default", &doomed)
            .to_string()
            .contains("not in the image")
    });
    let (seconds, cpu) = (
        started.elapsed().as_secs_f64(),
        (crate::load::ticks(server.pid(), [14, 15]) - cpu_before).as_secs_f64(),
    );
    println!(
        "{megabytes} MB of gzip: tar -tzf takes {of_tar:.1} s; seaworthy {seconds:.1} s with the download and digests, and {cpu:.1} s of CPU"
    );
    hold_to("time, times tar's", seconds.max(cpu) / of_tar, 1.25);
    hold_to(
        "extra MiB at the peak",
        mebibytes(server.pid(), "VmHWM") - before,
        30.0,
    );
}
