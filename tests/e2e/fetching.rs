//! `check --fetch` against a chart repository, an OCI registry and a git server, and the Action's download of a release.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::harness::*;
use crate::registries::{Answer, Mock, Real, digest, status};
use crate::repositories::{CHART, path_with};
use crate::tree::{Tree, findings};

fn shell(tree: &Tree, script: &str) -> Reply {
    let mut bash = Command::new("bash");
    run(
        bash.current_dir(tree.path(""))
            .env("PATH", path_with(&["helm"]))
            .args(["-ec", script]),
        "",
    )
}

fn serving(directory: PathBuf) -> Mock {
    Mock::start(move |asked| {
        let path = asked
            .path
            .split('?')
            .next()
            .unwrap()
            .trim_start_matches('/');
        std::fs::read(directory.join(path)).map_or(status(404, ""), |bytes| {
            Answer::Send(200, String::new(), bytes)
        })
    })
}

fn files_of(tree: &Tree) -> String {
    shell(tree, "find . -name .cache -prune -o -print | sort").stdout
}

#[test]
fn charts_come_from_a_repository_and_a_registry_only_when_asked() {
    let (upstream, registry) = (Tree::of(&CHART), Real::start());
    let server = serving(upstream.path(""));
    let (http, oci) = (
        format!("http://{}", server.host),
        format!("oci://{}/charts", registry.open),
    );
    shell(&upstream, &format!("helm package chart && helm repo index . --url {http} && helm push --plain-http web-1.0.0.tgz {oci}")).ok();

    let source = |kind: &str, spec| custom("source.toolkit.fluxcd.io/v1", kind, "charts", spec);
    let release = |name: &str, spec| {
        custom(
            "helm.toolkit.fluxcd.io/v2",
            "HelmRelease",
            name,
            merged(
                spec,
                json!({"targetNamespace": name, "values": {"memory": "1m"}}),
            ),
        )
    };
    let objects = list([
        source("HelmRepository", json!({"url": http})),
        source(
            "OCIRepository",
            json!({"url": format!("{oci}/web"), "ref": {"tag": "1.0.0"}}),
        ),
        release(
            "one",
            json!({"chart": {"spec": {"chart": "web", "version": "1.x", "sourceRef": {"kind": "HelmRepository", "name": "charts"}}}}),
        ),
        release(
            "two",
            json!({"chartRef": {"kind": "OCIRepository", "name": "charts"}}),
        ),
    ]);
    let umbrella = json!({"apiVersion": "v2", "name": "all", "version": "1.0.0", "dependencies": [{"name": "web", "version": "1.0.0", "repository": http}]});
    let tree = Tree::of(&[
        ("releases.json", &objects.to_string()),
        ("all/Chart.yaml", &umbrella.to_string()),
        ("all/values.yaml", "web: {memory: 2m}"),
    ]);
    let before = files_of(&tree);

    let offline = tree.seaworthy("check .").ok().stdout;
    assert!(
        offline.ends_with("1 warning. Left out, wholly or in part: 2 HelmReleases, 1 chart.\n")
            && offline.contains("--fetch"),
        "{offline}"
    );
    assert!(server.asked("GET", "").is_empty());

    let fetched = tree.seaworthy("check . --fetch -ojson");
    assert_eq!(
        findings(&fetched),
        [
            "deny resource-unit releases.json:1",
            "deny resource-unit releases.json:1",
            "deny resource-unit all/Chart.yaml:null"
        ]
    );
    assert_eq!(files_of(&tree), before);

    // An exact version is kept, and a range is asked for again.
    std::fs::remove_file(upstream.path("index.yaml")).unwrap();
    let again = tree.seaworthy("check . --fetch -ojson").json();
    assert_eq!(
        (
            &again["workloads"],
            &again["leftOut"][0]["cause"],
            &again["leftOut"][0]["name"]
        ),
        (&json!(2), &json!("fetch-failed"), &json!("one"))
    );
}

#[test]
fn bases_come_from_git_and_from_a_url_only_when_asked() {
    let [base, single] = ["base", "single"].map(|name| pod(name, doomed()).to_string());
    let upstream = Tree::of(&[
        ("work/deploy/kustomization.yaml", "resources: [p.json]"),
        ("work/deploy/p.json", &base),
        ("single.json", &single),
    ]);
    let commit = "git -c user.name=a -c user.email=a@example.com commit -qm a";
    shell(&upstream, &format!("cd work; git init -q; git add .; {commit}; git tag v1; git clone -q --bare . ../app.git; cd ../app.git; git update-server-info")).ok();
    let server = serving(upstream.path(""));
    let resources = [
        format!("http://{}/app.git//deploy?ref=v1", server.host),
        format!("http://{}/single.json", server.host),
        "own.json".to_owned(),
    ];
    let overlay = json!({"resources": resources, "patches": [{"path": "patch.json"}]});
    let patch = object("Pod", "base", json!({"spec": {"priorityClassName": "low"}})).to_string();
    let tree = Tree::of(&[
        ("kustomization.yaml", &overlay.to_string()),
        ("patch.json", &patch),
        ("own.json", &pod("own", doomed()).to_string()),
    ]);

    // The patch has lost its target, and the overlay's own file is still checked.
    assert_eq!(
        findings(&tree.seaworthy("check . -ojson").ok()),
        [
            "warn resource-unit own.json:1",
            "warn not-checked kustomization.yaml:null"
        ]
    );
    assert!(server.asked("GET", "").is_empty());
    let fetched = tree.seaworthy("check . --fetch -ojson");
    assert_eq!(
        (
            fetched.code,
            findings(&fetched).len(),
            &fetched.json()["workloads"]
        ),
        (1, 3, &json!(3)),
        "{fetched:#?}"
    );
}

#[test]
fn the_action_installs_a_release_only_if_its_sum_is_right() {
    let version = env!("CARGO_PKG_VERSION");
    let architecture = if cfg!(target_arch = "aarch64") {
        "arm64"
    } else {
        "amd64"
    };
    let name = format!("seaworthy-{version}-linux-{architecture}.tar.gz");
    let tree = Tree::of(&[
        ("seaworthy", "released"),
        ("tools/cargo", "#!/bin/sh\necho built"),
    ]);
    let server = serving(tree.path(""));
    let install = || {
        shell(
            &tree,
            &format!(
                "PATH=$PWD/tools:$PATH {ROOT}/scripts/install http://{} prefix",
                server.host
            ),
        )
    };
    shell(
        &tree,
        &format!("chmod +x tools/cargo; mkdir v{version}; tar -czf v{version}/{name} seaworthy"),
    )
    .ok();
    assert_eq!(install().ok().stdout, "built\n");

    let list_sum = |bytes: &[u8]| {
        tree.write(
            &format!("v{version}/SHA256SUMS"),
            &format!("{}  {name}\n", &digest(bytes)["sha256:".len()..]),
        )
    };
    list_sum(b"another");
    assert!(install().code == 1 && !tree.path("prefix").exists());
    list_sum(&std::fs::read(tree.path(&format!("v{version}/{name}"))).unwrap());
    assert!(
        install().silent().stdout.is_empty() && tree.read("prefix/bin/seaworthy") == "released"
    );
}
