//! The reviews that are sent, the clients that send them, and what the kernel says of a process.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Server, controller, deployment, merged, owned_by};
use crate::registries::{Image, Mock, archive, confined, policy};

const CONNECTIONS: usize = 50;

pub fn registry() -> Mock {
    let files: Vec<String> = (0..5000)
        .map(|n| format!("usr/lib/package-{}/file-{n}", n / 50))
        .collect();
    let image = Image::new(&[
        archive(&files.iter().map(String::as_str).collect::<Vec<_>>()),
        archive(&["etc/passwd", "bin/sh"]),
        archive(&["app/server"]),
    ]);
    Mock::start(move |asked| image.answer(&asked.path))
}

/// With every default rule on, and both kinds of evidence.
pub fn seaworthy(kubeconfig: &std::path::Path, registry: &Mock, flags: &str) -> Server {
    Server::start(
        &confined(&policy(&[&registry.host])),
        flags,
        |command: &mut Command| command.env("KUBECONFIG", kubeconfig),
    )
}

/// A valid Deployment that gives every model work. `NUMBER` stands for what differs between requests.
pub fn workload(registry: &str) -> Value {
    let probe = json!({"httpGet": {"path": "/healthz", "port": "http", "scheme": "HTTP"}, "timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3});
    let mut env: Vec<Value> = (0..8)
        .map(|n| json!({"name": format!("SETTING_{n}"), "value": "value-NUMBER"}))
        .collect();
    env.push(json!({"name": "PASSWORD", "valueFrom": {"secretKeyRef": {"name": "credentials-0", "key": "password"}}}));
    env.push(
        json!({"name": "POD_NAME", "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.name"}}}),
    );
    let container = json!({
        "image": format!("{registry}/app:1"), "imagePullPolicy": "IfNotPresent", "env": env, "readinessProbe": probe, "livenessProbe": probe,
        "args": ["--config=/etc/app/config.yaml", "--tls-cert-file=/etc/tls/tls.crt", "--tls-private-key-file=/etc/tls/tls.key", "--port=8080", "--name=$(POD_NAME)", "--shard=NUMBER"],
        "ports": [{"name": "http", "containerPort": 8080, "protocol": "TCP"}],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "256Mi"}},
        "volumeMounts": [{"name": "settings", "mountPath": "/etc/app"}, {"name": "tls", "mountPath": "/etc/tls", "readOnly": true}],
        "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
    });
    let volumes = json!([{"name": "settings", "configMap": {"name": "settings-0", "defaultMode": 420}}, {"name": "tls", "secret": {"secretName": "credentials-0", "defaultMode": 420}}]);
    let pod = json!({"volumes": volumes, "restartPolicy": "Always", "dnsPolicy": "ClusterFirst", "schedulerName": "default-scheduler", "securityContext": {}});
    merged(
        deployment("app-NUMBER", container),
        json!({"metadata": {"uid": "uid-NUMBER"}, "spec": {"replicas": 3, "template": {"spec": pod}}}),
    )
}

pub fn pod(registry: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "app-NUMBER"}, "spec": workload(registry)["spec"]["template"]["spec"]})
}

pub fn controllers_pod(registry: &str) -> Value {
    owned_by(
        merged(pod(registry), json!({"metadata": {"uid": "uid-NUMBER"}})),
        "apps/v1",
        "ReplicaSet",
        "app",
    )
}

/// Filled up to 4 KB with `managedFields`, as real ones are.
pub fn review(mut object: Value) -> String {
    let group = if object["kind"] == "Pod" { "" } else { "apps" };
    let fields: Value = (0..(3650 - object.to_string().len()) / 22)
        .map(|n| (format!("f:field-number-{n:02}"), json!({})))
        .collect();
    object["metadata"]["managedFields"] =
        json!([{"manager": "kubectl", "operation": "Update", "fieldsV1": fields}]);
    let user = if object["kind"] == "Pod" {
        controller("replicaset")
    } else {
        "someone".to_owned()
    };
    let kind = json!({"group": group, "version": "v1", "kind": object["kind"]});
    let request = json!({"uid": "NUMBER", "kind": kind, "namespace": "team-0", "operation": "CREATE", "userInfo": {"username": user, "groups": ["system:authenticated"]}, "object": object});
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
        .to_string()
}

pub fn client() -> reqwest::Client {
    reqwest::Client::builder()
        .no_proxy()
        .tls_danger_accept_invalid_certs(true)
        .http1_only()
        .build()
        .unwrap()
}

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
        .block_on(work)
}

/// Sends so many reviews, each different, over kept connections. Each must be admitted in silence.
pub fn send(url: &str, review: &str, count: usize) {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    let client = client();
    let connection = async |_| {
        for _ in 0..count / CONNECTIONS {
            let body = review.replace("NUMBER", &NEXT.fetch_add(1, Ordering::Relaxed).to_string());
            let text = client
                .post(url)
                .header("Content-Type", "application/json")
                .body(body)
                .send()
                .await
                .unwrap()
                .text()
                .await
                .unwrap();
            assert!(
                text.contains(r#""allowed":true"#) && !text.contains("warnings"),
                "{text}"
            );
        }
    };
    block_on(futures::future::join_all((0..CONNECTIONS).map(connection)));
}

/// In microseconds.
pub fn cpu_a_review(pid: u32, url: &str, review: &str, count: usize) -> f64 {
    let before = cpu(pid);
    send(url, review, count);
    (cpu(pid) - before).as_secs_f64() * 1e6 / count as f64
}

/// The sum of these fields of `/proc/PID/stat`, which count hundredths of a second.
pub fn ticks(pid: u32, fields: [usize; 2]) -> Duration {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let after_name: Vec<&str> = stat.rsplit_once(") ").unwrap().1.split(' ').collect();
    Duration::from_millis(
        10 * fields
            .map(|field| after_name[field - 3].parse::<u64>().unwrap())
            .iter()
            .sum::<u64>(),
    )
}

fn cpu(pid: u32) -> Duration {
    ticks(pid, [14, 15])
}

/// `VmRSS` for now, or `VmHWM` for the peak.
pub fn mebibytes(pid: u32, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status
        .lines()
        .find_map(|line| {
            line.strip_prefix(field)?
                .split_whitespace()
                .nth(1)?
                .parse::<f64>()
                .ok()
        })
        .unwrap()
        / 1024.0
}

pub fn percentile(values: &mut [f64], share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).round() as usize]
}

pub fn hold_to(what: &str, figure: f64, most: f64) {
    println!(
        "{what}: {figure:.2} (bound: {most}){}",
        if figure <= most { "" } else { "  OVER" }
    );
}
