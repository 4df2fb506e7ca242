//! `check` builds what Flux, Argo CD or `.seaworthy.yaml` would deploy, and says what it left out.

use serde_json::{Value, json};

use crate::harness::*;
use crate::repositories::CHART;
use crate::tree::{Tree, findings};

const FLUX: &str = "kustomize.toolkit.fluxcd.io/v1";

fn with_chart(files: &[(&str, &str)]) -> Tree {
    Tree::of(&[&CHART[..], files].concat())
}

fn release(spec: Value) -> String {
    let chart = json!({"chart": {"spec": {"chart": "./chart", "sourceRef": {"kind": "GitRepository", "name": "here"}}}});
    format!(
        "{:#}",
        custom(
            "helm.toolkit.fluxcd.io/v2",
            "HelmRelease",
            "web",
            merged(chart, spec)
        )
    )
}

fn application(source: Value) -> Value {
    let source = merged(json!({"repoURL": "https://git.test/here.git"}), source);
    custom(
        "argoproj.io/v1alpha1",
        "Application",
        "web",
        json!({"destination": {"namespace": "shop"}, "source": source}),
    )
}

#[test]
fn each_sample_tree_gets_its_answer() {
    for (directory, is_sound) in [("works", true), ("fails", false)] {
        for entry in
            std::fs::read_dir(format!("{ROOT}/tests/faults/repositories/{directory}")).unwrap()
        {
            let reply = Tree::of(&[])
                .seaworthy(&format!("check -ojson {}", entry.unwrap().path().display()));
            let is_flagged = findings(&reply)
                .iter()
                .any(|line| !line.contains("not-checked"));
            assert!(
                is_flagged != is_sound && (reply.code == 0 || !is_sound),
                "{reply:#?}"
            );
        }
    }
}

#[test]
fn a_chart_is_checked_only_as_it_is_deployed_and_findings_point_at_the_values() {
    let tree = with_chart(&[
        ("chart/values.yaml", "{memory: 1m, release: none}"),
        ("chart/values-prod.yaml", "# prod\nmemory: 2m"),
    ]);
    let as_it_stands = tree.seaworthy("check . -ojson");
    assert_eq!(
        findings(&as_it_stands),
        ["deny resource-unit chart/templates/web.yaml:14"]
    );
    assert!(
        as_it_stands.stderr.contains("chart/values-prod.yaml"),
        "{as_it_stands:?}"
    );

    tree.write(
        "release.json",
        &release(json!({"values": {"memory": "64Mi"}})),
    );
    assert_eq!(tree.seaworthy("check . -ojson").ok().json()["workloads"], 1);
    tree.write(
        "release.json",
        &release(json!({"values": {"memory": "64m"}})),
    );
    let line = tree
        .read("release.json")
        .lines()
        .position(|line| line.contains("64m"))
        .unwrap()
        + 1;
    assert_eq!(
        findings(&tree.seaworthy("check . -ojson")),
        [format!("deny resource-unit release.json:{line}")]
    );
    tree.write(
        "release.json",
        &release(json!({"valuesFrom": [{"kind": "Secret", "name": "values"}]})),
    );
    assert_eq!(
        findings(&tree.seaworthy("check . -ojson").ok()),
        [
            "warn resource-unit chart/templates/web.yaml:14",
            "warn not-checked release.json:5"
        ]
    );

    tree.write(
        "release.json",
        &application(json!({"path": "chart", "helm": {"valueFiles": ["values-prod.yaml"]}}))
            .to_string(),
    );
    let reply = tree.seaworthy("check . -ojson");
    assert_eq!(
        findings(&reply),
        ["deny resource-unit chart/values-prod.yaml:2"]
    );
    assert!(
        reply.stderr.is_empty() && reply.json()["findings"][0]["namespace"] == "shop",
        "{reply:?}"
    );
}

#[test]
fn a_blank_default_is_no_fault_and_a_broken_template_is() {
    let template = CHART[3]
        .1
        .replace("r.test/app:1", "\"{{ .Values.repository }}:1\"");
    let tree = with_chart(&[("chart/templates/web.yaml", &template)]);
    assert_eq!(findings(&tree.seaworthy("check . -ojson").ok()), [""; 0]);
    assert_eq!(tree.seaworthy("check . --set release=a").code, 1);
    for broken in [
        "a: {{ .Values.memory",
        "a: b: {{ .Values.memory }}",
        "a: {{ include \"absent\" . }}",
    ] {
        tree.write("chart/templates/web.yaml", broken);
        let reply = tree.seaworthy("check .");
        assert!(
            reply.code == 2 && reply.stderr.contains("templates/web.yaml"),
            "{reply:?}"
        );
    }
}

#[test]
fn helms_stand_in_for_a_name_only_warns() {
    let name = format!("{{{{ .Release.Name }}}}-{}", "a".repeat(45));
    let template = CHART[3]
        .1
        .replace("Deployment", "StatefulSet")
        .replace("{name: web}", &format!("{{name: '{name}'}}"));
    let tree = with_chart(&[("chart/templates/web.yaml", &template)]);
    assert!(
        tree.seaworthy("check .")
            .ok()
            .stdout
            .contains("--release-name")
    );
    assert!(
        tree.seaworthy("check . --release-name a")
            .ok()
            .stdout
            .contains("no findings")
    );
    assert_eq!(tree.seaworthy("check . --release-name production").code, 1);
}

#[test]
fn flux_edits_an_overlay_and_a_child_inherits_its_parents_patch() {
    let web = deployment(
        "web",
        json!({"image": "PLACEHOLDER", "resources": {"limits": {"memory": "${MEMORY}"}}}),
    );
    let child = custom(
        FLUX,
        "Kustomization",
        "web",
        json!({"path": "./apps/web", "targetNamespace": "shop", "images": [{"name": "PLACEHOLDER", "newName": "r.test/web", "newTag": "1"}]}),
    );
    let tree = Tree::of(&[
        ("apps/web/web.yaml", &web.to_string()),
        ("cluster/web.yaml", &child.to_string()),
    ]);
    let check = |variables: Value| {
        let patch = custom(
            FLUX,
            "Kustomization",
            "any",
            json!({"postBuild": {"substitute": variables}}),
        );
        let root = json!({"path": "./cluster", "patches": [{"target": {"kind": "Kustomization", "name": "web"}, "patch": patch.to_string()}]});
        tree.write(
            "cluster/sync.yaml",
            &custom(FLUX, "Kustomization", "root", root).to_string(),
        );
        tree.seaworthy("check . -ojson")
    };
    assert_eq!(findings(&check(json!({"MEMORY": "64Mi"})).ok()), [""; 0]);
    let wrong = check(json!({"MEMORY": "64m"}));
    assert_eq!(findings(&wrong), ["deny resource-unit apps/web/web.yaml:1"]);
    assert_eq!(wrong.json()["findings"][0]["namespace"], "shop");
    assert_eq!(
        findings(&check(json!({"MEMROY": "64Mi"}))),
        ["warn broken-reference apps/web/web.yaml:1"]
    );
}

#[test]
fn an_application_set_is_expanded_where_the_files_say_how() {
    let template = application(
        json!({"path": "chart", "helm": {"valueFiles": ["/{{ .path.path }}/values.yaml"]}}),
    );
    let generators = json!([{"git": {"directories": [{"path": "sites/*"}]}}, {"pullRequest": {}}]);
    let set = custom(
        "argoproj.io/v1alpha1",
        "ApplicationSet",
        "sites",
        json!({"generators": generators, "template": template}),
    );
    let tree = with_chart(&[
        ("set.json", &set.to_string()),
        ("sites/a/values.yaml", "memory: 1Gi"),
        ("sites/b/values.yaml", "memory: 1m"),
    ]);
    let reply = tree.seaworthy("check . -ojson");
    assert_eq!(
        findings(&reply),
        [
            "deny resource-unit sites/b/values.yaml:1",
            "warn not-checked set.json:1"
        ]
    );
    assert_eq!(
        (
            &reply.json()["workloads"],
            &reply.json()["leftOut"][0]["cause"]
        ),
        (&json!(2), &json!("generator"))
    );
}

#[test]
fn the_project_file_pairs_and_excludes_but_cannot_loosen_a_policy() {
    let project = "{exclude: ['examples/*.json'], charts: [{path: chart, values: [prod.yaml], releaseName: web}]}";
    let doomed = pod("p", doomed()).to_string();
    let tree = with_chart(&[
        (".seaworthy.yaml", project),
        ("prod.yaml", "memory: 1Gi"),
        ("chart/values.yaml", "memory: 1m"),
        ("examples/p.json", &doomed),
        (".policy", "mode: enforce"),
    ]);
    assert_eq!(
        tree.seaworthy("check .").silent().stdout,
        "Checked 1 workload: no findings. Left out: 1 excluded file. Images were not read: --images reads them.\n"
    );
    assert_eq!(
        findings(&tree.seaworthy("check . -ojson --policy .policy")).len(),
        2
    );
    assert_eq!(
        findings(&tree.seaworthy("check . -ojson --policy .policy --exclude examples/")).len(),
        1
    );
    tree.write(".seaworthy.yaml", "exlude: [examples]");
    let reply = tree.seaworthy("check .");
    assert!(
        reply.code == 2 && reply.stderr.contains("exlude"),
        "{reply:?}"
    );
}

#[test]
fn nothing_outside_the_repository_is_read() {
    let outside = Tree::of(&[("private.yaml", &pod("private", doomed()).to_string())]);
    let file = outside.path("private.yaml").display().to_string();
    let transformer = json!({"apiVersion": "builtin", "kind": "PatchTransformer", "metadata": {"name": "a"}, "Path": file});
    let tree = with_chart(&[
        (
            "a/kustomization.yaml",
            &json!({"Resources": [file]}).to_string(),
        ),
        ("b/kustomization.yaml", "transformers: [t.json]"),
        ("b/t.json", &transformer.to_string()),
    ]);
    std::os::unix::fs::symlink(&file, tree.path("chart/linked.txt")).unwrap();
    let report = tree
        .seaworthy("check . -ojson --no-load-restrictor")
        .ok()
        .json();
    let causes = report["leftOut"]
        .as_array()
        .unwrap()
        .iter()
        .map(|gap| &gap["cause"]);
    assert_eq!(Vec::from_iter(causes), ["outside-file"; 3]);
    assert_eq!(tree.seaworthy("check . --fail-on-warnings").code, 1);
}

#[test]
fn a_placeholder_of_another_tool_is_not_a_fault() {
    let with_image = |image: &str| deployment("web", json!({"image": image})).to_string();
    let tree = Tree::of(&[
        ("ko.json", &with_image("ko://example.com/cmd/web")),
        ("envsubst.json", &with_image("${IMAGE}")),
    ]);
    assert_eq!(
        findings(&tree.seaworthy("check . -ojson").ok()),
        ["warn not-checked envsubst.json:null"]
    );
    assert_eq!(
        [0, 1],
        ["ko.json", "envsubst.json"].map(|file| tree.seaworthy(&format!("check {file}")).code)
    );
}

#[test]
fn a_long_error_keeps_its_cause() {
    let patch = json!([{"op": "replace", "path": "/spec/absent/field", "value": "a".repeat(3000)}])
        .to_string();
    let overlay =
        json!({"resources": ["p.json"], "patches": [{"target": {"kind": "Pod"}, "patch": patch}]});
    let reply = Tree::of(&[
        ("kustomization.yaml", &overlay.to_string()),
        ("p.json", &pod("p", doomed()).to_string()),
    ])
    .seaworthy("check .");
    assert!(
        reply.code == 2
            && reply.stderr.contains("/spec/absent/field")
            && reply.stdout.contains("resource-unit"),
        "{reply:?}"
    );
}

#[test]
fn names_of_a_series_and_absent_objects_are_no_slips() {
    let flagged = |wanted: &str, beside: &str, file: &str| {
        let tree = Tree::of(&[
            (
                "app/web.json",
                &deployment("web", reading(wanted, "a")).to_string(),
            ),
            (file, &secret(beside, "a").to_string()),
        ]);
        !findings(&tree.seaworthy("check . -ojson")).is_empty()
    };
    assert!(flagged("web-tokne", "web-token", "app/secret.json"));
    assert!(!flagged("web-tokne", "web-token", "other/secret.json"));
    for (wanted, beside) in [
        ("web-v2", "web-v1"),
        ("shard-b", "shard-a"),
        ("web-token", "web-keys"),
    ] {
        assert!(!flagged(wanted, beside, "app/secret.json"), "{wanted}");
    }
}

#[test]
fn a_cluster_that_manages_itself_is_built_once_and_a_subdirectory_as_it_is_deployed() {
    let sync = custom(
        FLUX,
        "Kustomization",
        "root",
        json!({"path": "./cluster", "targetNamespace": "shop"}),
    )
    .to_string();
    let (release, own) = (
        release(json!({"values": {"memory": "1m"}})),
        pod("own", json!({})).to_string(),
    );
    let tree = with_chart(&[
        (".git/config", ""),
        ("cluster/sync.yaml", &sync),
        ("cluster/release.yaml", &release),
        ("cluster/own.yaml", &own),
    ]);
    let whole = tree.seaworthy("check . -ojson").json();
    assert_eq!(
        (&whole["workloads"], &whole["findings"][0]["namespace"]),
        (&json!(2), &json!("shop"))
    );
    let part = tree.seaworthy("check chart -ojson");
    assert!(
        findings(&part)[0].starts_with("deny resource-unit")
            && findings(&part)[0].contains("cluster/release.yaml"),
        "{part:#?}"
    );
}
