//! The CPU for an update of a ConfigMap, in a namespace of 5,000 workloads.

use serde_json::{Value, json};

use crate::harness::{Cluster, Tidy, deployment, merged, object};
use crate::load::{self, hold_to};

const WORKLOADS: usize = 5000;
const UPDATES: usize = 1000;

fn settings(number: usize, level: usize, path: usize) -> Value {
    let filler: String = (0..60)
        .map(|line| format!("setting{line}: some value\n"))
        .collect();
    object(
        "ConfigMap",
        &format!("settings-{number}"),
        json!({"data": {"app.yaml": format!("level: {level}\ncache: /tmp/{path}\n{filler}")}}),
    )
}

pub fn run() {
    let (cluster, registry) = (Cluster::new(), load::registry());
    let _tidy = Tidy(&cluster);
    let workload = |number| {
        let mounts = json!([{"name": "settings", "mountPath": "/etc/app"}]);
        let container = json!({"image": format!("{}/app:1", registry.host), "args": ["--config=/etc/app/app.yaml"], "volumeMounts": mounts});
        let volumes = json!([{"name": "settings", "configMap": {"name": format!("settings-{}", number % UPDATES)}}]);
        merged(
            deployment(&format!("app-{number}"), container),
            json!({"spec": {"template": {"spec": {"volumes": volumes}}}}),
        )
    };
    let all: Vec<_> = (0..UPDATES)
        .map(|number| settings(number, 0, 0))
        .chain((0..WORKLOADS).map(workload))
        .collect();
    assert_eq!(cluster.create_all(&all, 4).0, all.len());
    let server = load::seaworthy(&cluster.kubeconfig, &registry, "--register URL --no-audit");
    let cost = |level, path| {
        let before = load::ticks(server.pid(), [14, 15]);
        let updates =
            crate::harness::list((0..UPDATES).map(|number| settings(number, level, path)));
        cluster
            .kubectl_with("replace --validate=false -f-", &updates.to_string())
            .silent();
        (load::ticks(server.pid(), [14, 15]) - before).as_secs_f64() * 1e3 / UPDATES as f64
    };
    println!(
        "{UPDATES} updates, each of a ConfigMap that 5 of {WORKLOADS} workloads mount; the watch's event is included"
    );
    hold_to("a changed value, ms of CPU", cost(1, 0), 1.0);
    println!(
        "a changed path, so that the workloads are evaluated, ms of CPU: {:.2}",
        cost(1, 1)
    );
}
