//! A list-and-watch source that makes up a cluster of any size, and whose watches can be made to expire.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::{StatusCode, Uri};
use serde_json::{Value, json};
use tokio::sync::broadcast;

use crate::harness::{merged, object};

pub const NAMESPACE_PODS: usize = 300;

struct Shared {
    nodes: usize,
    pods: usize,
    /// Of each of the two kinds.
    configs: AtomicUsize,
    /// A resource and an event for its watches. No resource means all.
    events: broadcast::Sender<(&'static str, Value)>,
    pod_lists: AtomicUsize,
    /// A registry, and how many images of it the listed pods run.
    images: Option<(String, usize)>,
}

pub struct Synthetic {
    shared: Arc<Shared>,
    pub kubeconfig: PathBuf,
    _directory: tempfile::TempDir,
    _runtime: tokio::runtime::Runtime,
}

impl Synthetic {
    pub fn start(nodes: usize, pods: usize, configs: usize) -> Self {
        Self::with_images(nodes, pods, configs, "", 0)
    }

    pub fn with_images(
        nodes: usize,
        pods: usize,
        configs: usize,
        registry: &str,
        images: usize,
    ) -> Self {
        let shared = Arc::new(Shared {
            images: (images > 0).then(|| (registry.to_owned(), images)),
            nodes,
            pods,
            configs: (configs / 2).into(),
            events: broadcast::channel(4096).0,
            pod_lists: 0.into(),
        });
        let (runtime, directory) = (
            tokio::runtime::Runtime::new().unwrap(),
            tempfile::tempdir().unwrap(),
        );
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let cluster = json!({"name": "c", "cluster": {"server": format!("http://{}", listener.local_addr().unwrap())}});
        let kubeconfig = directory.path().join("kubeconfig");
        let config = json!({"current-context": "c", "clusters": [cluster], "contexts": [{"name": "c", "context": {"cluster": "c"}}]});
        std::fs::write(&kubeconfig, config.to_string()).unwrap();
        runtime.spawn(
            axum::serve(
                listener,
                axum::Router::new()
                    .fallback(answer)
                    .with_state(shared.clone()),
            )
            .into_future(),
        );
        Self {
            shared,
            kubeconfig,
            _directory: directory,
            _runtime: runtime,
        }
    }

    pub fn send(&self, resource: &'static str, change: &str, object: Value) {
        let _ = self
            .shared
            .events
            .send((resource, json!({"type": change, "object": object})));
    }

    /// Ends every watch as too old. The relist then has this many ConfigMaps and Secrets, with no event to say so.
    pub fn expire_watches(&self, configs: usize) {
        self.shared.configs.store(configs / 2, Ordering::Relaxed);
        self.send("", "ERROR", json!({"kind": "Status", "status": "Failure", "message": "too old resource version", "reason": "Expired", "code": 410}));
    }

    /// How often all pods have been listed.
    pub fn pod_lists(&self) -> usize {
        self.shared.pod_lists.load(Ordering::Relaxed)
    }
}

/// The object with this index. Namespaces are `team-N`, and take turns.
pub fn made_up(resource: &str, index: usize, namespaces: usize) -> Value {
    let (namespace, number) = (format!("team-{}", index % namespaces), index / namespaces);
    let keys = json!({"config.yaml": "YQ==", "rules.yaml": "YQ==", "password": "YQ==", "tls.crt": "eHh4".repeat(300), "tls.key": "eHh4".repeat(100)});
    let (kind, name, rest) = match resource {
        "namespaces" => {
            return object(
                "Namespace",
                &namespace,
                json!({"metadata": {"resourceVersion": "1", "labels": {"kubernetes.io/metadata.name": namespace}}}),
            );
        }
        "nodes" => return node(index),
        "serviceaccounts" => ("ServiceAccount", "default".to_owned(), json!({})),
        "configmaps" => (
            "ConfigMap",
            format!("settings-{number}"),
            json!({"data": keys}),
        ),
        "secrets" => (
            "Secret",
            format!("credentials-{number}"),
            json!({"data": keys}),
        ),
        "deployments" => (
            "Deployment",
            format!("service-{number}"),
            json!({"apiVersion": "apps/v1"}),
        ),
        _ => (
            "Pod",
            format!("service-{}-7d9c5b8f6d-{index:05x}", number / 10),
            pod(index, &format!("{namespace}-service-{}", number / 10)),
        ),
    };
    merged(
        object(kind, &name, rest),
        json!({"metadata": {"namespace": namespace, "resourceVersion": "1"}}),
    )
}

fn node(index: usize) -> Value {
    let name = format!("node-{index}.compute.internal");
    let mut labels = json!({"kubernetes.io/hostname": name, "kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux", "pool": format!("pool-{}", index % 10)});
    (0..16).for_each(|label| {
        labels[format!("node.example.com/property-{label}")] = format!("value-{}", index % 3).into()
    });
    let image = |n: usize| json!({"names": [format!("registry.example.com/team/app-{n}:1"), format!("registry.example.com/team/app-{n}@sha256:{n:064x}")]});
    let status = json!({"allocatable": {"cpu": "16", "memory": "64Gi", "pods": "110", "ephemeral-storage": "100Gi"}, "images": Value::from_iter((index..index + 50).map(image))});
    object(
        "Node",
        &name,
        json!({"metadata": {"labels": labels, "resourceVersion": "1"}, "status": status}),
    )
}

fn pod(index: usize, owner: &str) -> Value {
    let env: Value = (0..10)
        .map(|n| json!({"name": format!("SETTING_{n}"), "value": "some-value"}))
        .collect();
    let container = json!({"name": "app", "image": format!("registry.example.com/team/{owner}:1"), "args": ["--config=/etc/app/config.yaml"], "env": env});
    let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": owner, "uid": owner, "controller": true});
    json!({
        "metadata": {"uid": format!("uid-{index}"), "labels": {"pod-template-hash": "7d9c5b8f6d"}, "ownerReferences": [owner]},
        "spec": {"containers": [container]},
        "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}], "containerStatuses": [{"name": "app", "restartCount": 0}]},
    })
}

async fn answer(
    State(shared): State<Arc<Shared>>,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
) -> (StatusCode, Body) {
    let namespaces = shared.pods.div_ceil(NAMESPACE_PODS).max(1);
    let count = |resource: &str| match resource {
        "nodes" => shared.nodes,
        "pods" => shared.pods,
        "deployments" => shared.pods / 10,
        "configmaps" | "secrets" => shared.configs.load(Ordering::Relaxed),
        "namespaces" | "serviceaccounts" => namespaces,
        _ => 0,
    };
    let parts: Vec<&str> = uri
        .path()
        .split('/')
        .skip(if uri.path().starts_with("/api/") {
            3
        } else {
            4
        })
        .collect();
    match parts[..] {
        [resource] if query.contains_key("watch") => (
            StatusCode::OK,
            watch(shared.events.subscribe(), resource.to_owned()),
        ),
        [resource] | ["namespaces", _, resource] => {
            let number = |key: &str| query.get(key).and_then(|text| text.parse::<usize>().ok());
            let total = if parts.len() == 1 { count(resource) } else { 0 };
            let start = number("continue").unwrap_or(0);
            let end = (start + number("limit").unwrap_or(total)).min(total);
            shared.pod_lists.fetch_add(
                usize::from(resource == "pods" && end == total),
                Ordering::Relaxed,
            );
            let metadata = json!({"resourceVersion": "1", "continue": if end < total { end.to_string() } else { String::new() }});
            let item = |index| {
                let mut item = made_up(resource, index, namespaces);
                if let Some((registry, images)) =
                    shared.images.as_ref().filter(|_| resource == "pods")
                {
                    let owner = index % namespaces + index / namespaces / 10 * namespaces;
                    item["spec"]["containers"][0]["image"] =
                        format!("{registry}/image-{}:1", owner % images).into();
                }
                item
            };
            let items: Value = (start..end).map(item).collect();
            (
                StatusCode::OK,
                json!({"apiVersion": "v1", "kind": "List", "metadata": metadata, "items": items})
                    .to_string()
                    .into(),
            )
        }
        [.., resource, name] => {
            let number = |text: &str| text.rsplit('-').next()?.parse::<usize>().ok();
            let index = parts
                .get(1)
                .and_then(|namespace| number(namespace))
                .unwrap_or(0)
                + if parts.len() == 4 {
                    number(name).unwrap_or(0) * namespaces
                } else {
                    0
                };
            match index < count(resource) {
                true => (StatusCode::OK, made_up(resource, index, namespaces).to_string().into()),
                false => (
                    StatusCode::NOT_FOUND,
                    json!({"kind": "Status", "status": "Failure", "reason": "NotFound", "code": 404})
                        .to_string()
                        .into(),
                ),
            }
        }
        _ => (StatusCode::NOT_FOUND, Body::empty()),
    }
}

fn watch(events: broadcast::Receiver<(&'static str, Value)>, resource: String) -> Body {
    Body::from_stream(futures::stream::unfold(
        (events, resource),
        async |(mut events, resource)| {
            loop {
                let (to, event) = events.recv().await.ok()?;
                if to.is_empty() || to == resource {
                    // As the API server does, it sends the type first.
                    let line = format!(
                        "{{\"type\":{},\"object\":{}}}\n",
                        event["type"], event["object"]
                    );
                    return Some((Ok::<_, std::convert::Infallible>(line), (events, resource)));
                }
            }
        },
    ))
}
