//! The time to create a Pod through a real API server, with each kind of admission in a namespace of its own.

use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::harness::{Cluster, controller, list, merged, object};
use crate::load::{self, hold_to, mebibytes, percentile};
use crate::reviews::Peer;
use crate::synthetic::made_up;

const NAMESPACES: [&str; 4] = ["no-webhook", "admission-policy", "do-nothing", "seaworthy"];
const PODS: usize = 3000;

/// The API server, called as the administrator without kubectl's own cost.
pub struct Api {
    client: reqwest::Client,
    base: String,
    token: String,
    /// Whom it acts as, with all its rights.
    user: String,
}

impl Api {
    pub fn of(cluster: &Cluster) -> Self {
        let config = cluster.kubectl("config view --raw -ojson").json();
        let text = |pointer| {
            config
                .pointer(pointer)
                .and_then(Value::as_str)
                .unwrap()
                .to_owned()
        };
        Self {
            client: load::client(),
            base: text("/clusters/0/cluster/server"),
            token: text("/users/0/user/token"),
            user: "someone".to_owned(),
        }
    }

    pub async fn create(&self, path: &str, body: String) {
        let response = self
            .client
            .post(format!("{}/api/v1/{path}", self.base))
            .bearer_auth(&self.token)
            .header("Impersonate-User", &self.user)
            .header("Impersonate-Group", "system:masters")
            .header("Content-Type", "application/json")
            .body(body)
            .send()
            .await
            .unwrap();
        assert!(
            response.status() == 201 && !response.headers().contains_key("warning"),
            "{:?}",
            response.text().await
        );
        response.bytes().await.unwrap();
    }
}

fn only_in(namespace: &str) -> Value {
    json!({"matchExpressions": null, "matchLabels": {"kubernetes.io/metadata.name": namespace}})
}

pub fn run() {
    let (mut cluster, registry, idle) = (Cluster::new(), load::registry(), Peer::do_nothing());
    for namespace in NAMESPACES {
        cluster.enter(namespace);
        cluster
            .apply(&list(["configmaps", "secrets"].map(|resource| {
                merged(
                    made_up(resource, 0, 1),
                    json!({"metadata": {"namespace": null, "resourceVersion": null}}),
                )
            })))
            .ok();
    }
    // Nothing starts these pods, and so many of one client's would trip the breaker.
    cluster
        .kubectl("annotate namespace seaworthy seaworthy.dev/storm-max-pods-per-owner=100000")
        .ok();
    let server = load::seaworthy(&cluster.kubeconfig, &registry, "--register URL");
    let idle_config = json!({"url": idle.url, "caBundle": BASE64_STANDARD.encode(std::fs::read(idle.directory.path().join("ca.crt")).unwrap())});
    for kind in [
        "MutatingWebhookConfiguration",
        "ValidatingWebhookConfiguration",
    ] {
        let registered = cluster
            .kubectl(&format!("get {kind} seaworthy-registered -ojson"))
            .json();
        cluster
            .kubectl(&format!("delete {kind} seaworthy-registered"))
            .ok();
        for (name, client_config) in [
            ("seaworthy", json!({})),
            ("do-nothing", idle_config.clone()),
        ] {
            // Failing closed, so that a call that does not work cannot look fast.
            let webhook = merged(
                registered["webhooks"][0].clone(),
                json!({"namespaceSelector": only_in(name), "clientConfig": client_config, "failurePolicy": "Fail"}),
            );
            cluster
                .apply(&object(
                    kind,
                    name,
                    json!({"apiVersion": registered["apiVersion"], "webhooks": [webhook]}),
                ))
                .ok();
        }
    }
    let rules = json!([{"apiGroups": ["", "apps"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods", "deployments"]}]);
    let check = json!({"matchConstraints": {"namespaceSelector": only_in("admission-policy"), "resourceRules": rules}, "validations": [{"expression": "!has(object.spec.replicas) || object.spec.replicas <= 100"}]});
    let specs = [
        ("ValidatingAdmissionPolicy", check),
        (
            "ValidatingAdmissionPolicyBinding",
            json!({"policyName": "replicas", "validationActions": ["Deny"]}),
        ),
    ];
    cluster
        .apply(&list(specs.map(|(kind, spec)| {
            object(
                kind,
                "replicas",
                merged(
                    json!({"apiVersion": "admissionregistration.k8s.io/v1"}),
                    json!({"spec": spec}),
                ),
            )
        })))
        .ok();

    let of_controller = merged(
        load::controllers_pod(&registry.host),
        json!({"metadata": {"name": "derived-NUMBER", "uid": null}}),
    );
    let figures = measure(
        "a ReplicaSet's Pods",
        &Api {
            user: controller("replicaset"),
            ..Api::of(&cluster)
        },
        &of_controller,
    );
    hold_to(
        "p50, times that with no webhook",
        figures[3][0] / figures[0][0],
        1.4,
    );
    let figures = measure(
        "bare Pods, which get every rule",
        &Api::of(&cluster),
        &load::pod(&registry.host),
    );
    hold_to(
        "p50, times the do-nothing server's",
        figures[3][0] / figures[2][0],
        1.15,
    );
    hold_to(
        "p99, times the do-nothing server's",
        figures[3][1] / figures[2][1],
        1.15,
    );
    println!(
        "seaworthy's peak: {:.0} MiB",
        mebibytes(server.pid(), "VmHWM")
    );
    cluster.kubectl("delete mutatingwebhookconfiguration,validatingwebhookconfiguration seaworthy do-nothing").ok();
    NAMESPACES.iter().for_each(|namespace| {
        drop(cluster.kubectl(&format!("delete --raw /api/v1/namespaces/{namespace}/pods")))
    });
}

/// The p50 and p99 in each namespace, in milliseconds.
fn measure(what: &str, api: &Api, pod: &Value) -> [[f64; 2]; 4] {
    let (pod, mut times) = (pod.to_string(), NAMESPACES.map(|_| Vec::new()));
    load::block_on(async {
        for number in 0..PODS + 200 {
            // Each goes after each other in turn, since one's watch event is handled during the next's request.
            for index in (0..4).map(|turn| (turn * (1 + 2 * (number / 4 % 2)) + number) % 4) {
                let started = Instant::now();
                api.create(
                    &format!("namespaces/{}/pods", NAMESPACES[index]),
                    pod.replace("NUMBER", &number.to_string()),
                )
                .await;
                times[index].extend((number >= 200).then(|| started.elapsed().as_secs_f64() * 1e3));
            }
        }
    });
    let figures = times.map(|mut times| [0.5, 0.99].map(|share| percentile(&mut times, share)));
    println!("{PODS} of {what}:");
    NAMESPACES
        .iter()
        .zip(figures)
        .for_each(|(name, [p50, p99])| println!("  {name}: p50 {p50:.2} ms, p99 {p99:.2} ms"));
    figures
}
