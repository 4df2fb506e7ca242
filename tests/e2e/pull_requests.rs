//! What a change to the files must not be able to do: turn its own check green, or make `fix` do damage.

use serde_json::{Value, json};

use crate::harness::*;
use crate::tree::{Tree, findings};

#[test]
fn nothing_among_the_files_loosens_a_given_policy() {
    let policy = |settings: Value| {
        merged(
            object("Policy", "mine", settings),
            json!({"apiVersion": "seaworthy.dev/v1alpha1"}),
        )
    };
    let namespace = |metadata: Value| object("Namespace", "default", json!({"metadata": metadata}));
    let many = merged(
        deployment("app", json!({})),
        json!({"spec": {"replicas": 500}}),
    );
    for (name, text) in [
        (
            "deploy/ns.yaml",
            namespace(json!({"labels": {"seaworthy.dev/mode": "audit"}})).to_string(),
        ),
        (
            "deploy/ns.yaml",
            namespace(json!({"annotations": {"seaworthy.dev/max-replicas": "900"}})).to_string(),
        ),
        (
            "deploy/policy.yaml",
            policy(json!({"waivers": [{"rules": ["*"], "reason": "r"}]})).to_string(),
        ),
        (
            "deploy/policy.yaml",
            policy(json!({"rules": {"replica-ceiling": "off"}})).to_string(),
        ),
        (
            "deploy/Chart.yaml",
            "{apiVersion: v2, name: web, version: 1.0.0}".to_owned(),
        ),
    ] {
        let tree = Tree::of(&[
            ("ci.yaml", ""),
            ("deploy/apps/app.yaml", &many.to_string()),
            (name, &text),
        ]);
        assert_eq!(
            tree.seaworthy("check deploy --policy ci.yaml").code,
            1,
            "{text}"
        );
    }
    let lax = list([
        namespace(json!({"labels": {"seaworthy.dev/mode": "audit"}})),
        many,
    ]);
    let tree = Tree::of(&[("all.yaml", &lax.to_string())]);
    assert_eq!(
        [
            tree.seaworthy("check .").code,
            tree.seaworthy("check . --mode enforce").code
        ],
        [0, 1]
    );
}

#[test]
fn no_added_file_hides_a_workload_from_a_given_policy() {
    const CHART: &str = "{apiVersion: v2, name: web, version: 1.0.0}";
    let many = merged(
        deployment("app", json!({})),
        json!({"spec": {"replicas": 500}}),
    )
    .to_string();
    let check = |files: &[(&str, &str)]| {
        let tree = Tree::of(files);
        tree.write(".ci.yaml", "");
        findings(&tree.seaworthy("check . --policy .ci.yaml -o json"))
    };
    let cases: [(&str, &[(&str, &str)]); 6] = [
        (
            "app.yaml",
            &[
                (
                    "kustomization.yaml",
                    "{resources: [s.yaml], commonAnnotations: {a: app.yaml}}",
                ),
                ("s.yaml", &secret("s", "a").to_string()),
            ],
        ),
        (
            "app.yaml",
            &[(
                "kustomization.yaml",
                "{kind: Component, resources: [app.yaml]}",
            )],
        ),
        (
            "templates/app.yaml",
            &[(
                "Chart.yaml",
                "{apiVersion: v2, name: web, version: 1.0.0, type: library}",
            )],
        ),
        (
            "templates/app.yaml",
            &[("Chart.yaml", CHART), (".helmignore", "app.yaml")],
        ),
        ("charts/_k8s/app.yaml", &[("Chart.yaml", CHART)]),
        // What the chart does render is told once.
        (
            "templates/app.yaml",
            &[
                ("Chart.yaml", CHART),
                (
                    "templates/b.yaml",
                    &deployment("{{ .Release.Name }}", json!({})).to_string(),
                ),
            ],
        ),
    ];
    for (file, added) in cases {
        assert_eq!(
            check(&[&[(file, many.as_str())], added].concat()),
            [format!("deny replica-ceiling {file}:1")],
            "{added:?}"
        );
    }

    let disguised = merged(
        serde_json::from_str(&many).unwrap(),
        json!({"metadata": {"managedFields": [{"fieldsV1": {"$patch": "a"}}]}}),
    );
    assert_eq!(
        check(&[("app.yaml", &disguised.to_string())]),
        ["deny replica-ceiling app.yaml:1"]
    );

    let rollout = custom(
        "argoproj.io/v1alpha1",
        "Rollout",
        "app",
        json!({"replicas": 500}),
    );
    let entry = json!({"group": "argoproj.io", "kind": "Rollout", "resource": "rollouts", "replicas": "spec.nothing"});
    let policy = object(
        "Policy",
        "mine",
        json!({"apiVersion": "seaworthy.dev/v1alpha1", "workloads": [entry]}),
    );
    assert_eq!(
        check(&[
            ("app.yaml", &rollout.to_string()),
            ("policy.yaml", &policy.to_string())
        ]),
        ["deny replica-ceiling app.yaml:1"]
    );
}

#[test]
fn fix_knows_the_patches_of_deployers_and_every_copy_of_a_base() {
    let container = json!({
        "command": ["sh", "-c", "date > /var/cache/app/now; exec app"],
        "securityContext": {"readOnlyRootFilesystem": true},
    });
    let base = serde_saphyr::to_string(&deployment("app", container)).unwrap();
    let mount = json!({"volumeMounts": [{"name": "data", "mountPath": "/var/cache"}]});
    let claim = json!({"spec": {"template": {"spec": {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}}}});
    let patches = json!([{"patch": merged(deployment("app", mount), claim).to_string()}]);
    let flux = custom(
        "kustomize.toolkit.fluxcd.io/v1",
        "Kustomization",
        "prod",
        json!({"path": "base", "sourceRef": {"kind": "GitRepository", "name": "own"}, "patches": patches}),
    );
    let argo = custom(
        "argoproj.io/v1alpha1",
        "Application",
        "prod",
        json!({"source": {"repoURL": "https://git.test/own", "path": "base", "kustomize": {"patches": patches}}}),
    );
    let production =
        json!({"resources": ["../base"], "namePrefix": "production-", "patches": patches});
    let cases: [(&[(&str, &str)], bool); 4] = [
        (&[], true),
        (&[("flux.yaml", &flux.to_string())], false),
        (&[("argo.yaml", &argo.to_string())], false),
        (
            &[
                (
                    "all/kustomization.yaml",
                    "resources: [../dev, ../production]",
                ),
                (
                    "dev/kustomization.yaml",
                    "{resources: [../base], namePrefix: dev-}",
                ),
                ("production/kustomization.yaml", &production.to_string()),
            ],
            false,
        ),
    ];
    for (users, is_fixed) in cases {
        let tree = Tree::of(users);
        tree.write("base/kustomization.yaml", "resources: [app.yaml]");
        tree.write("base/app.yaml", &base);
        let said = tree.seaworthy("fix .").ok().stderr;
        assert_eq!(tree.read("base/app.yaml") != base, is_fixed, "{said}");
        assert_eq!(said.contains("does not need that"), !is_fixed, "{said}");
    }
}

#[test]
fn fix_edits_a_base_only_where_every_overlay_needs_it() {
    let container = json!({
        "command": ["sh", "-c", "date > /var/cache/app/now; exec app"],
        "securityContext": {"readOnlyRootFilesystem": true},
        "resources": {"limits": {"memory": "128m"}},
    });
    let claim = json!({"spec": {"template": {"spec": {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}}}});
    let patch = merged(
        deployment(
            "app",
            json!({"volumeMounts": [{"name": "data", "mountPath": "/var/cache"}]}),
        ),
        claim,
    );
    let base = serde_saphyr::to_string(&deployment("app", container)).unwrap();
    let tree = Tree::of(&[
        (".git/HEAD", ""),
        ("base/kustomization.yaml", "resources: [app.yaml]"),
        ("base/app.yaml", &base),
        (
            "production/kustomization.yaml",
            "{resources: [../base], patches: [{path: claim.yaml}]}",
        ),
        ("production/claim.yaml", &patch.to_string()),
        (
            "chart/Chart.yaml",
            "{apiVersion: v2, name: web, version: 1.0.0}",
        ),
        (
            "chart/templates/a.yaml",
            "{{ if .Values.a }}\nkind: {{ .Values.a }}\n{{ end }}",
        ),
    ]);
    for path in ["base/app.yaml", "."] {
        let said = tree.seaworthy(&format!("fix {path}")).ok().stderr;
        assert!(
            said.contains("production uses this file")
                && (path != "." || said.contains("chart is a chart")),
            "{said}"
        );
        assert_eq!(tree.read("base/app.yaml"), base.replace("128m", "128Mi"));
    }
}

#[test]
fn fix_follows_no_link_out_of_its_paths() {
    let faulty =
        deployment("app", json!({"resources": {"limits": {"memory": "128m"}}})).to_string();
    let tree = Tree::of(&[("inside/a.yaml", "a: b"), ("outside/app.yaml", &faulty)]);
    std::os::unix::fs::symlink("../outside", tree.path("inside/link")).unwrap();
    assert!(
        tree.seaworthy("fix inside")
            .ok()
            .stderr
            .contains("left alone")
    );
    assert_eq!(tree.read("outside/app.yaml"), faulty);
}

#[test]
fn an_error_of_kustomize_shows_no_literal() {
    let tree = Tree::of(&[(
        "kustomization.yaml",
        "secretGenerator: [{name: s, literals: [A=hunter2, swordfish]}]",
    )]);
    let reply = tree.seaworthy("check .");
    let said = reply.stdout + &reply.stderr;
    assert!(
        said.contains("literal") && !said.contains("hunter2") && !said.contains("swordfish"),
        "{said}"
    );
}

#[test]
fn test_takes_a_policy_object_with_a_selector() {
    let examples = json!({"fails": [{"podSpec": {"hostPID": true, "containers": [{"name": "a", "image": "a"}]}}], "passes": [{"podSpec": {}}]});
    let rule = json!({"name": "own", "expression": "!has(podSpec.hostPID)", "message": "m", "fix": "f", "examples": examples});
    let policy = json!({"namespaceSelector": {"matchLabels": {"a": "b"}}, "customRules": [rule]});
    Tree::of(&[("p.yaml", &policy.to_string())])
        .seaworthy("test p.yaml")
        .ok();
}
