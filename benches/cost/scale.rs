//! Memory and the cost of a review as the cluster grows, and as it churns.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use futures::StreamExt;
use serde_json::json;

use crate::harness::{Cluster, Server, eventually, merged};
use crate::latency::Api;
use crate::load::{self, cpu_a_review, hold_to, mebibytes, percentile};
use crate::registries::{Image, Mock, archive};
use crate::synthetic::{NAMESPACE_PODS, Synthetic, made_up};

/// Nodes, pods, and ConfigMaps and Secrets together.
type Size = (usize, usize, usize);
const SMALL: Size = (10, 300, 100);
const TENTH: Size = (500, 15_000, 5000);
const LARGE: Size = (5000, 150_000, 50_000);
const IMAGES: usize = 1000;

/// Each repository has a shared base of 10,000 files and 5,000 files of its own.
fn many_images() -> Mock {
    let files = |owner: &str, count: usize| {
        let names: Vec<_> = (0..count)
            .map(|n| {
                format!(
                    "usr/lib/python3/site-packages/{owner}-{}/module-{n}.py",
                    n / 50
                )
            })
            .collect();
        archive(&names.iter().map(String::as_str).collect::<Vec<_>>())
    };
    let base = zstd::encode_all(&files("base", 10_000)[..], 1).unwrap();
    let last = std::sync::Mutex::new((String::new(), Image::new(&[])));
    Mock::start(move |asked| {
        let (repository, mut last) = (asked.path.split('/').nth(2).unwrap(), last.lock().unwrap());
        if last.0 != repository {
            let own = zstd::encode_all(&files(repository, 5000)[..], 1).unwrap();
            *last = (
                repository.to_owned(),
                Image::new(&[base.clone(), own, archive(&["app/server"])]),
            );
        }
        last.1.answer(&asked.path)
    })
}

fn await_warm(registry: &Mock, images: usize) {
    let repositories = || {
        BTreeSet::from_iter(
            registry
                .asked("GET", "/blobs/")
                .into_iter()
                .map(|asked| asked.path.split('/').nth(2).map(str::to_owned)),
        )
    };
    let started = Instant::now();
    while repositories().len() < images {
        assert!(
            started.elapsed() < Duration::from_secs(600),
            "warming has stopped"
        );
        std::thread::sleep(Duration::from_secs(1));
    }
}

fn review_cost(server: &Server, registry: &Mock) -> f64 {
    let (url, review) = (
        format!("{}/validate", server.url),
        load::review(load::workload(&registry.host)),
    );
    load::send(&url, &review, 1000);
    percentile(
        &mut [(); 3].map(|()| cpu_a_review(server.pid(), &url, &review, 20_000)),
        0.5,
    )
}

fn relist(source: &Synthetic, server: &Server, configs: usize) {
    // A watch begins a moment after its list has ended.
    std::thread::sleep(Duration::from_secs(2));
    let before = source.pod_lists();
    source.expire_watches(configs);
    eventually("it has listed again", || {
        source.pod_lists() > before
            && server
                .metrics()
                .lines()
                .all(|line| !(line.starts_with("seaworthy_index_current") && line.ends_with(" 0")))
    });
}

pub fn run() {
    let registry = many_images();
    let figures = [SMALL, TENTH, LARGE].map(|(nodes, pods, configs)| {
        let images = IMAGES * nodes / LARGE.0;
        let (source, started) = (Synthetic::with_images(nodes, pods, configs, &registry.host, images), Instant::now());
        let server = load::seaworthy(&source.kubeconfig, &registry, "");
        let (synced, resident) = (started.elapsed().as_secs_f64(), mebibytes(server.pid(), "VmRSS"));
        await_warm(&registry, images);
        let cost = review_cost(&server, &registry);
        (0..2).for_each(|_| relist(&source, &server, configs));
        let peak = mebibytes(server.pid(), "VmHWM");
        println!("synthetic, {nodes} nodes, {pods} pods, {configs} configs, {images} images: ready in {synced:.1} s with {resident:.0} MiB; {cost:.0} µs a review; peak {peak:.0} MiB after two relists");
        (cost, peak)
    });
    hold_to("large cluster, peak MiB", figures[2].1, 256.0);
    hold_to(
        "large cluster, times the small one's cost",
        figures[2].0 / figures[0].0,
        2.0,
    );

    let mut cluster = Cluster::new();
    fill(&cluster, TENTH);
    let server = load::seaworthy(&cluster.kubeconfig, &registry, "");
    let (resident, cost) = (
        mebibytes(server.pid(), "VmRSS"),
        review_cost(&server, &registry),
    );
    ["stop", "start"]
        .into_iter()
        .for_each(|order| cluster.order(order));
    eventually("it has listed again", || {
        server.metrics().contains(r#"index_current{kind="Pod"} 1"#)
    });
    println!(
        "real API server, the middle size: {resident:.0} MiB; {cost:.0} µs a review; peak {:.0} MiB after it restarts",
        mebibytes(server.pid(), "VmHWM")
    );
}

fn fill(cluster: &Cluster, (nodes, pods, configs): Size) {
    let (api, namespaces) = (Api::of(cluster), pods / NAMESPACE_PODS);
    let counts = [
        ("namespaces", namespaces),
        ("serviceaccounts", namespaces),
        ("nodes", nodes),
        ("configmaps", configs / 2),
        ("secrets", configs / 2),
        ("pods", pods),
    ];
    load::block_on(async {
        for (resource, count) in counts {
            let create = async |index| {
                let object = merged(
                    made_up(resource, index, namespaces),
                    json!({"metadata": {"resourceVersion": null, "uid": null}}),
                );
                let path = object["metadata"]["namespace"]
                    .as_str()
                    .map_or(resource.to_owned(), |namespace| {
                        format!("namespaces/{namespace}/{resource}")
                    });
                api.create(&path, object.to_string()).await;
            };
            futures::stream::iter(0..count)
                .for_each_concurrent(8, create)
                .await;
        }
    });
}

/// Pods and Secrets come and go, watches expire, and reviews name ever new pods and images.
pub fn soak() {
    const MINUTES: u64 = 15;
    let (nodes, pods, configs) = TENTH;
    let (source, registry) = (Synthetic::start(nodes, pods, configs), load::registry());
    let server = load::seaworthy(&source.kubeconfig, &registry, "");
    let (url, pod) = (
        format!("{}/validate", server.url),
        load::review(load::controllers_pod(&registry.host)),
    );
    let (started, mut samples, mut round) = (Instant::now(), Vec::new(), 0);
    while samples.len() < MINUTES as usize {
        round += 1;
        let churned = |round: usize| {
            (0..100).flat_map(move |n| {
                ["pods", "secrets"].map(|resource| {
                    (
                        resource,
                        made_up(resource, pods + round * 100 + n, pods / NAMESPACE_PODS),
                    )
                })
            })
        };
        churned(round).for_each(|(resource, object)| source.send(resource, "ADDED", object));
        churned(round - 1).for_each(|(resource, object)| source.send(resource, "DELETED", object));
        load::send(
            &url,
            &load::review(load::workload(&registry.host))
                .replace("/app:1", &format!("/app:{round}")),
            200,
        );
        load::send(&url, &pod, 200);
        std::thread::sleep(Duration::from_millis(300));
        if started.elapsed().as_secs() / 60 > samples.len() as u64 {
            samples.push(mebibytes(server.pid(), "VmRSS"));
            relist(&source, &server, configs);
        }
    }
    println!(
        "{} reviews, {} watch events, {MINUTES} relists. MiB each minute: {samples:.0?}",
        round * 400,
        round * 400
    );
    let mean = |samples: &[f64]| samples.iter().sum::<f64>() / samples.len() as f64;
    hold_to(
        "the last five minutes, times the five before",
        mean(&samples[10..]) / mean(&samples[5..10]),
        1.05,
    );
}
