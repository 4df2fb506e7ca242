//! What the server's own login may and may not show, and what it says where it has none.

use std::path::Path;

use serde_json::json;

use crate::harness::{Cluster, Server, Tidy, deployment, eventually, pod};
use crate::registries::{Image, Real, archive};

fn write_login(file: &Path, real: &Real, password: &str) {
    let login = json!({"username": "lab", "password": password});
    std::fs::write(
        file,
        json!({"auths": {&real.basic: login, &real.bearer: login}}).to_string(),
    )
    .unwrap();
}

#[test]
fn our_login_reads_only_where_the_nodes_log_in() {
    let (cluster, real, directory) = (Cluster::new(), Real::start(), tempfile::tempdir().unwrap());
    let (_tidy, file) = (Tidy(&cluster), directory.path().join("config.json"));
    real.push("team/app", "1", &Image::new(&[archive(&["app/server"])]));
    write_login(&file, &real, "stale");
    let hosts = [&real.basic, &real.bearer, &real.tokens.host];
    let mut registries = hosts.map(|host| json!({"host": host, "plainHttp": true}));
    registries[0]["credentials"] = "node".into();
    let policy = json!({"registries": registries, "images": {"only": hosts}}).to_string();
    let flags = format!("--register URL --registry-auth {}", file.display());
    let server = Server::start(&policy, &flags, |command| {
        command.env("KUBECONFIG", &cluster.kubeconfig)
    });
    let try_it = |host: &str, tag: &str, command: &str| {
        cluster.dry_run(&deployment(
            "app",
            json!({"image": format!("{host}/team/app:{tag}"), "command": [command]}),
        ))
    };

    try_it(&real.basic, "1", "/absent").warned("refuses seaworthy's login");
    write_login(&file, &real, "lab");
    eventually("the file is read again", || {
        try_it(&real.basic, "1", "/absent").code != 0
    });
    try_it(&real.basic, "1", "/absent").denied("[command-not-found]");
    try_it(&real.basic, "2", "/app/server").denied("[image-not-found]");
    try_it(&real.basic, "1", "/app/server").warned("[pull-secret]");
    for tag in ["1", "2"] {
        let elsewhere = cluster
            .apply(&deployment(
                "app",
                json!({"image": format!("{}/team/app:{tag}", real.bearer), "command": ["/absent"]}),
            ))
            .denied("[pull-secret]");
        assert!(!elsewhere.stderr.contains("-not-found]"), "{elsewhere:?}");
    }

    cluster
        .apply(&pod(
            "runs",
            json!({"image": format!("{}/team/app:1", real.basic)}),
        ))
        .ok();
    cluster.set_pod_status(
        json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}),
    );
    eventually("a pod has shown that none is needed", || {
        try_it(&real.basic, "1", "/app/server").stderr.is_empty()
    });
    std::fs::write(&file, "{").unwrap();
    eventually("the bad file is noticed", || {
        try_it(&real.basic, "1", "/absent").code != 0
            && server
                .log()
                .contains("keeping the last good registry logins")
    });

    let unreadable = json!({"image": format!("{}/team/app:1", real.bearer)});
    cluster
        .apply(&crate::harness::annotated(
            pod("closed", unreadable),
            "allow",
            "pull-secret",
        ))
        .ok();
    let sample = |host: &str, readable| {
        format!("seaworthy_images{{registry=\"{host}\",readable=\"{readable}\"}} 1")
    };
    eventually("the images are counted", || {
        [sample(&real.basic, true), sample(&real.bearer, false)]
            .iter()
            .all(|line| server.metrics().contains(line))
    });
    let said = cluster
        .seaworthy(&format!("doctor -n {}", cluster.namespace), "")
        .ok()
        .stdout;
    assert!(
        said.contains(&format!(
            "0 of the cluster's 1 images on {} (0%)",
            real.bearer
        )),
        "{said}"
    );
}

#[test]
fn a_bad_login_file_stops_the_start_and_is_not_quoted() {
    let tree = crate::tree::Tree::of(&[("config.json", "{\"auths\": hunter2")]);
    let reply =
        tree.seaworthy("serve --no-cluster --listen 127.0.0.1:0 --registry-auth config.json");
    assert!(
        reply.code == 2
            && reply.stderr.contains("not a valid Docker config")
            && !reply.stderr.contains("hunter2"),
        "{reply:?}"
    );
}
