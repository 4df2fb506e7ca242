//! `check` builds each part of a repository once, as it is deployed, and nothing vanishes without a word.

use serde_json::{Value, json};

use crate::harness::*;
use crate::repositories::CHART;
use crate::tree::{Tree, findings};

const FLUX: &str = "kustomize.toolkit.fluxcd.io/v1";
const REMOTE: &str = "[remote \"origin\"]\n\turl = git@git.test:me/deploy.git";

/// A base that is wrong as it stands, and an overlay that makes it right.
fn with_base_and_overlay(files: &[(&str, &str)]) -> Tree {
    let tree = Tree::of(files);
    tree.write(".git/config", REMOTE);
    tree.write("base/kustomization.yaml", "resources: [web.yaml]");
    tree.write(
        "base/web.yaml",
        &deployment("web", json!({"image": "APP"})).to_string(),
    );
    tree.write(
        "prod/kustomization.yaml",
        "{resources: [../base], images: [{name: APP, newName: web}]}",
    );
    tree
}

fn application(url: &str, source: Value) -> String {
    let source = merged(json!({"repoURL": url}), source);
    custom(
        "argoproj.io/v1alpha1",
        "Application",
        "web",
        json!({"source": source}),
    )
    .to_string()
}

#[test]
fn a_patch_of_a_flux_kustomization_deploys_nothing() {
    let source = json!({"kind": "GitRepository", "name": "flux-system"});
    let flux = |spec| custom(FLUX, "Kustomization", "web", spec).to_string();
    for (base, patch) in [
        (
            json!({"path": "prod", "sourceRef": source}),
            json!({"interval": "1h"}),
        ),
        (json!({"sourceRef": source}), json!({"path": "prod"})),
    ] {
        let tree = with_base_and_overlay(&[
            (
                "cluster/kustomization.yaml",
                "{resources: [web.yaml], patches: [{path: patch.yaml}]}",
            ),
            ("cluster/web.yaml", &flux(base)),
            ("cluster/patch.yaml", &flux(patch)),
        ]);
        let report = tree.seaworthy("check . -ojson").ok().json();
        assert_eq!(
            (&report["workloads"], &report["findings"]),
            (&json!(1), &json!([]))
        );
    }
}

#[test]
fn flux_builds_what_a_patch_or_a_variable_may_point_it_at() {
    let source = json!({"kind": "GitRepository", "name": "flux-system"});
    let flux = |spec| custom(FLUX, "Kustomization", "web", spec).to_string();
    for spec in [
        json!({"path": "./sites/${SITE}", "sourceRef": source}),
        json!({"path": "./sites/a"}),
    ] {
        let tree = Tree::of(&[
            (
                "flux/kustomization.yaml",
                "patches: [{path: patch.yaml, target: {kind: Kustomization}}]",
            ),
            ("flux/patch.yaml", &flux(spec)),
            ("sites/a/kustomization.yaml", "resources: [../../pod.yaml]"),
            ("pod.yaml", &pod("web", doomed()).to_string()),
        ]);
        assert_eq!(
            findings(&tree.seaworthy("check . -ojson")),
            ["deny resource-unit pod.yaml:1"]
        );
    }
}

#[test]
fn a_variable_that_nothing_sets_is_told_once() {
    let source = json!({"kind": "GitRepository", "name": "flux-system"});
    let flux = |name: &str, variables| {
        let spec =
            json!({"path": name, "sourceRef": source, "postBuild": {"substitute": variables}});
        custom(FLUX, "Kustomization", name, spec).to_string()
    };
    let with_variable = |name| annotated(pod(name, json!({})), "note", "${ZONE}").to_string();
    let tree = Tree::of(&[
        ("root.yaml", &flux("cluster", json!({"A": "a"}))),
        ("cluster/a.yaml", &flux("apps", json!({"B": "${ZONE}"}))),
        ("cluster/b.yaml", &with_variable("b")),
        ("apps/c.yaml", &with_variable("c")),
    ]);
    assert_eq!(
        findings(&tree.seaworthy("check . -ojson")),
        ["warn broken-reference cluster/a.yaml:1"]
    );
}

#[test]
fn a_source_is_this_repository_only_if_it_has_its_name() {
    for (url, path, code, cause) in [
        ("https://git.test/upstream/Deploy", "base", 1, Value::Null),
        (
            "https://git.test/me/other.git",
            "base",
            0,
            json!("not-fetched"),
        ),
        (
            "https://git.test/me/deploy.git",
            "bsae",
            0,
            json!("not-in-checkout"),
        ),
    ] {
        let tree = with_base_and_overlay(&[("app.yaml", &application(url, json!({"path": path})))]);
        let reply = tree.seaworthy("check . -ojson");
        assert_eq!(
            (reply.code, &reply.json()["leftOut"][0]["cause"]),
            (code, &cause),
            "{url}"
        );
    }
}

#[test]
fn a_base_is_checked_when_all_that_includes_it_is_excluded() {
    let tree = with_base_and_overlay(&[]);
    assert_eq!(
        findings(&tree.seaworthy("check . -ojson --exclude prod")),
        ["deny invalid-image base/web.yaml:1"]
    );
}

#[test]
fn a_fault_is_not_taken_for_a_lack_of_means() {
    let bad_values = application(
        "https://git.test/deploy",
        json!({"path": "chart", "helm": {"values": "a: b: c"}}),
    );
    let cases: [(&[(&str, &str)], &str); 4] = [
        (
            &[
                ("a/kustomization.yaml", "resources: [../b, pod.yaml]"),
                ("a/pod.yaml", &pod("web", json!({})).to_string()),
                ("b/kustomization.yaml", "resources: [../a]"),
            ],
            "includes itself",
        ),
        (
            &[(
                "kustomization.yaml",
                "{resources: ['https://git.test/a.git//b'], namePrefx: a}",
            )],
            "unknown field",
        ),
        (
            &[
                ("kustomization.yaml", "resources: [a.yaml]"),
                ("a.yaml.bak", ""),
            ],
            "a.yaml does not exist",
        ),
        (
            &[&CHART[..], &[("app.yaml", &bad_values)]].concat(),
            "helm.values",
        ),
    ];
    for (files, cause) in cases {
        let reply = Tree::of(files).seaworthy("check .");
        assert!(
            reply.code == 2 && reply.stderr.contains(cause),
            "{reply:#?}"
        );
    }
}

#[test]
fn what_is_passed_over_is_told() {
    let part = custom("apps/v1", "Deployment", "web", json!({"replicas": 2})).to_string();
    let hidden = serde_saphyr::to_string(&pod("hidden", doomed())).unwrap();
    let tree = with_base_and_overlay(&[("prod/old.yaml", &part), (".k8s/pod.yaml", &hidden)]);
    let reply = tree.seaworthy("check .").ok();
    assert!(
        reply.stdout.contains("Left out: 1 incomplete workload") && reply.stderr.contains(".k8s"),
        "{reply:#?}"
    );
    assert_eq!(tree.seaworthy("check . .k8s").code, 1);
}

#[test]
fn a_hook_checks_a_changed_file_as_it_is_deployed() {
    let template = deployment("web-__STAGE__", json!({"image": "${IMAGE}"})).to_string();
    let tree = with_base_and_overlay(&[("template.yaml", &template)]);
    let hook = || tree.seaworthy("check -ojson --only-manifests base/web.yaml template.yaml");
    assert_eq!(
        findings(&hook().ok()),
        ["warn not-checked template.yaml:null"]
    );
    let doomed = merged(doomed(), json!({"image": "APP"}));
    tree.write("base/web.yaml", &deployment("web", doomed).to_string());
    assert_eq!(findings(&hook())[0], "deny resource-unit base/web.yaml:1");
}
