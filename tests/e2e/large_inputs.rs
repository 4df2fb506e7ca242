//! `check` ends, and takes no longer for each object when there are many.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::harness::*;
use crate::tree::Tree;

/// Eight times the input may take twenty times as long, where a square would take sixty-four.
fn assert_linear(count: usize, fill: impl Fn(&Tree, usize)) {
    let [few, many] = [count, 8 * count].map(|count| {
        let tree = Tree::of(&[]);
        fill(&tree, count);
        let started = Instant::now();
        let reply = tree.seaworthy("check .");
        assert!(reply.code < 2, "{reply:?}");
        started.elapsed()
    });
    assert!(many < 20 * few, "{few:?}, and then {many:?}");
}

#[test]
fn many_services_in_one_namespace() {
    assert_linear(500, |tree, count| {
        let app = |n| {
            let name = format!("app-{n}");
            let service = object(
                "Service",
                &name,
                json!({"spec": {"selector": {"app": name}, "ports": [{"port": 80}]}}),
            );
            let selector = match n % 2 {
                0 => json!({"matchLabels": {"app": name}}),
                _ => {
                    json!({"matchExpressions": [{"key": "app", "operator": "In", "values": [name]}]})
                }
            };
            let budget = custom(
                "policy/v1",
                "PodDisruptionBudget",
                &name,
                json!({"selector": selector}),
            );
            format!(
                "{}\n---\n{service}\n---\n{budget}\n---\n",
                deployment(&name, json!({}))
            )
        };
        tree.write("all.yaml", &(0..count).map(app).collect::<String>());
    });
}

#[test]
fn one_flux_kustomization_for_each_app() {
    assert_linear(125, |tree, count| {
        for n in 0..count {
            let spec =
                json!({"path": format!("apps/{n}"), "postBuild": {"substitute": {"TAG": "1"}}});
            let flux = custom(
                "kustomize.toolkit.fluxcd.io/v1",
                "Kustomization",
                &format!("app-{n}"),
                spec,
            );
            tree.write(&format!("flux/{n}.yaml"), &flux.to_string());
            let app = deployment(&format!("app-{n}"), json!({"image": "r.test/app:${TAG}"}));
            tree.write(&format!("apps/{n}/app.yaml"), &app.to_string());
        }
    });
}

#[test]
fn one_template_with_many_findings() {
    assert_linear(250, |tree, count| {
        tree.write("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
        let app = |n| {
            serde_saphyr::to_string(&deployment(&format!("app-{n}"), doomed())).unwrap() + "---\n"
        };
        tree.write(
            "templates/all.yaml",
            &(0..count).map(app).collect::<String>(),
        );
    });
}

#[test]
fn many_policy_objects() {
    assert_linear(100, |tree, count| {
        let policy = |n| {
            let settings = json!({"apiVersion": "seaworthy.dev/v1alpha1", "waivers": [{"namespaces": [format!("n{n}")], "reason": "r"}]});
            format!("{}\n---\n", object("Policy", &format!("p{n}"), settings))
        };
        tree.write("all.yaml", &(0..count).map(policy).collect::<String>());
    });
}

#[test]
fn a_directory_is_entered_once_however_many_links_lead_to_it() {
    let tree = Tree::of(&[]);
    tree.write("30/app.yaml", &deployment("app", doomed()).to_string());
    for level in 0..30 {
        std::fs::create_dir(tree.path(&level.to_string())).unwrap();
        for link in ["a", "b"] {
            std::os::unix::fs::symlink(
                format!("../{}", level + 1),
                tree.path(&format!("{level}/{link}")),
            )
            .unwrap();
        }
    }
    assert_eq!(
        tree.seaworthy("check . -o json").json()["findings"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_chart_that_loops_is_stopped_and_named() {
    let tree = Tree::of(&[]);
    tree.write(
        "loop/Chart.yaml",
        "{apiVersion: v2, name: web, version: 1.0.0}",
    );
    tree.write(
        "loop/templates/a.yaml",
        &("{{ range until 9999 }}".repeat(3) + &"{{ end }}".repeat(3)),
    );
    let started = Instant::now();
    let reply = tree.seaworthy("check . --build-timeout 1");
    assert!(
        reply.code == 2 && started.elapsed() < Duration::from_secs(20),
        "{reply:?}"
    );
    assert!((reply.stdout + &reply.stderr).contains("loop: helm did not finish it within 1 s"));
}
