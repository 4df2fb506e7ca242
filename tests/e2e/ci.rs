//! The commands and formats for pipelines.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::command_line::seaworthy;
use crate::harness::*;

const HOSTILE: &str = "<script>&\"']]>\u{1b}[2J\n::error::%0A";

/// One denial whose text tries to break out of every format, and one warning.
fn hostile(format: &str) -> Reply {
    let reply = seaworthy(
        &format!("check - missing.yaml -o {format}"),
        &merged(
            pod(
                HOSTILE,
                json!({"name": HOSTILE, "image": HOSTILE, "args": ["--port 1"]}),
            ),
            json!({"metadata": {"annotations": {"seaworthy.dev/allow": "invalid-object"}}}),
        )
        .to_string(),
    );
    assert!(!reply.stdout.contains('\u{1b}'), "{format}");
    reply
}

#[test]
fn sarif_is_valid() {
    let log: serde_sarif::sarif::Sarif = serde_json::from_str(&hostile("sarif").stdout).unwrap();
    let results = log.runs[0].results.as_ref().unwrap();
    assert_eq!(
        results
            .iter()
            .map(|result| serde_json::to_value(result.level).unwrap())
            .collect::<Vec<_>>(),
        ["error", "warning"]
    );
    assert!(
        log.version == "2.1.0"
            && log.runs[0].tool.driver.rules.as_ref().unwrap().len() == 2
            && !log.runs[0].invocations.as_ref().unwrap()[0].execution_successful
    );
    let example = seaworthy("check ./examples/statusreconciler.yaml -o sarif", "").json();
    assert_eq!(
        example["runs"][0]["results"][0]["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "examples/statusreconciler.yaml"}, "region": {"startLine": 22}})
    );
}

#[test]
fn junit_and_html_are_well_formed_and_keep_text_as_text() {
    let count = |text: &str, tag: &str| {
        let document = roxmltree::Document::parse_with_options(
            text,
            roxmltree::ParsingOptions {
                allow_dtd: true,
                ..Default::default()
            },
        )
        .unwrap();
        document
            .descendants()
            .filter(|node| node.has_tag_name(tag))
            .count()
    };
    let (junit, html) = (hostile("junit").stdout, hostile("html").stdout);
    assert_eq!(
        ["testcase", "failure", "error", "script"].map(|tag| count(&junit, tag)),
        [3, 1, 1, 0]
    );
    assert!(
        [r#"tests="3""#, r#"failures="1""#, r#"errors="1""#]
            .iter()
            .all(|count| junit.contains(count))
    );
    // The findings, and the waived ones.
    assert_eq!(["section", "script"].map(|tag| count(&html, tag)), [2, 0]);
}

#[test]
fn github_annotations_are_one_line_each() {
    let lines = hostile("github").stdout;
    assert_eq!(
        lines
            .lines()
            .map(|line| line.split(',').next().unwrap())
            .collect::<Vec<_>>(),
        [
            "::error file=<stdin>",
            "::warning file=<stdin>",
            "::error file=missing.yaml"
        ]
    );
    assert!(
        lines.contains("%250A")
            && hostile("text")
                .stdout
                .lines()
                .all(|line| !line.starts_with("::"))
    );
}

#[test]
fn a_baseline_hides_only_what_it_lists() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("baseline.json").display().to_string();
    let warned = pod("warned", json!({"args": ["--port 1"]}));
    let check = |flags: &str, objects: &[Value]| {
        seaworthy(
            &format!("check - {flags}"),
            &list(objects.to_vec()).to_string(),
        )
        .code
    };
    let old = [pod("old", doomed()), warned.clone()];
    assert_eq!(
        [check("", &old[1..]), check("--fail-on-warnings", &old[1..])],
        [0, 1]
    );
    assert_eq!(check(&format!("--write-baseline {path}"), &old), 0);
    insta::assert_snapshot!(std::fs::read_to_string(&path).unwrap());
    assert_eq!(
        check(
            &format!("--baseline {path} --fail-on-warnings"),
            &[warned, old[0].clone()]
        ),
        0
    );
    assert_eq!(
        check(&format!("--baseline {path}"), &[pod("new", doomed())]),
        1
    );
    assert_eq!(
        check(
            &format!("--baseline {path} --policy policies/strict.yaml"),
            &old
        ),
        1
    );
    assert_eq!(check("--baseline Cargo.toml", &old), 2);

    let sized = |replicas| {
        [
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a"}, "spec": {"replicas": replicas}}),
        ]
    };
    assert_eq!(check(&format!("--write-baseline {path}"), &sized(150)), 0);
    assert_eq!(
        [120, 1000].map(|replicas| check(&format!("--baseline {path}"), &sized(replicas))),
        [0, 1]
    );

    std::fs::write(&path, "kind: Pod").unwrap();
    assert_eq!(check(&format!("--write-baseline {path}"), &old), 2);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "kind: Pod");
}

#[test]
fn what_could_not_be_checked_is_told() {
    let policy = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &policy,
        "customRules: [{name: own, expression: podSpec.unset, message: m, fix: f}]",
    )
    .unwrap();
    let command = format!(
        "check - --fail-on-warnings -o github --policy {}",
        policy.path().display()
    );
    let failed = seaworthy(&command, &pod("a", json!({})).to_string());
    assert!(
        failed.code == 1 && failed.stdout.contains("title=not-checked"),
        "{}",
        failed.stdout
    );

    let notes = |version| {
        seaworthy(
            "check -",
            &format!("{{apiVersion: {version}, kind: Deployment, spec: {{}}}}"),
        )
        .stderr
    };

    assert!(notes("apps/v1").contains("no spec.template.spec.containers"));
    assert_eq!(
        notes("example.com/v1"),
        "note: These files hold no workload, so nothing was checked.\n"
    );
}

#[test]
fn fix_keeps_every_other_byte_and_the_file_itself() {
    let directory = tempfile::tempdir().unwrap();
    let (file, link) = (
        directory.path().join("real"),
        directory.path().join("link.yaml"),
    );
    let text = |memory: &str| {
        [b"# caf\xe9 \x93\r\nkind: Pod\r\napiVersion: v1\r\nspec:\r\n  containers:\r\n  - {name: a, image: a, resources: {limits: {memory: ", memory.as_bytes(), b"}}}  # x"].concat()
    };
    std::fs::write(&file, text("128m")).unwrap();
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    let fix =
        |flags: &str| seaworthy(&format!("fix {} {flags}", directory.path().display()), "").ok();
    assert!(
        fix("--diff")
            .stdout
            .contains("+  - {name: a, image: a, resources: {limits: {memory: 128Mi")
    );
    assert_eq!(std::fs::read(&file).unwrap(), text("128m"));
    assert!(fix("").stderr.contains("Fixed 1 fault") && fix("").stderr.contains("Fixed 0 faults"));
    assert_eq!(
        (
            std::fs::read(&file).unwrap(),
            file.metadata().unwrap().permissions().mode() & 0o777,
            link.is_symlink()
        ),
        (text("128Mi"), 0o640, true)
    );
}

#[test]
fn fix_keeps_a_files_attributes_or_says_why_it_cannot() {
    let directory = tempfile::tempdir().unwrap();
    let (file, link) = (
        directory.path().join("a\u{1b}.yaml"),
        directory.path().join("link"),
    );
    let faulty = pod("p", json!({"resources": {"limits": {"memory": "128m"}}})).to_string();
    std::fs::write(&file, &faulty).unwrap();
    xattr::set(&file, "user.note", b"kept").unwrap();
    std::fs::hard_link(&file, &link).unwrap();
    let fix = |flags: &str| seaworthy(&format!("fix {} {flags}", directory.path().display()), "");
    assert!(fix("--diff").stdout.contains("a\\u{1b}.yaml"));
    assert!(
        fix("").stderr.contains("hard links") && std::fs::read_to_string(&file).unwrap() == faulty
    );
    std::fs::remove_file(link).unwrap();
    assert!(fix("").ok().stderr.contains("Fixed 1 fault"));
    assert_eq!(xattr::get(&file, "user.note").unwrap().unwrap(), b"kept");
}

#[test]
fn fix_fails_on_bad_input_and_on_lost_output() {
    let reply = seaworthy("fix -", &pod("p", json!({"args": [1]})).to_string());
    assert!(reply.code == 2 && reply.stderr.contains("args[0]"));
    let to_full_disk = run(
        std::process::Command::new("sh").args(["-c", "\"$0\" fix - >/dev/full", SEAWORTHY]),
        "a: b",
    );
    assert_eq!(to_full_disk.code, 2);
}

#[test]
fn test_runs_the_examples_of_a_policy() {
    assert!(
        seaworthy("test policies/house-rules.yaml", "")
            .silent()
            .stdout
            .contains("0 wrong")
    );
    let inverted = include_str!("../../policies/house-rules.yaml").replace(
        "\"!has(container.ports) || has(container.readinessProbe)\"",
        "'true'",
    );
    let reply = seaworthy("test --policy /dev/stdin", &inverted);
    assert!(
        reply.code == 1
            && reply
                .stdout
                .contains("required-probes: examples.fails[0] passes"),
        "{reply:?}"
    );
}

#[test]
fn the_schema_takes_the_shipped_policies_and_refuses_mistakes() {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler
        .add_resource("urn:policy", seaworthy("schema", "").json())
        .unwrap();
    let schema = compiler.compile("urn:policy", &mut schemas).unwrap();
    let is_valid = |text: &str| {
        schemas
            .validate(&serde_saphyr::from_str::<Value>(text).unwrap(), schema)
            .is_ok()
    };
    for name in [
        "default",
        "strict",
        "audit",
        "house-rules",
        "break-glass",
        "shared-cluster",
    ] {
        assert!(
            is_valid(&std::fs::read_to_string(format!("{ROOT}/policies/{name}.yaml")).unwrap()),
            "{name}"
        );
        seaworthy(&format!("rules --policy policies/{name}.yaml"), "").silent();
    }
    assert!(
        ![
            "mod: warn",
            "rules: {bad-mount: never}",
            "waivers: [{users: [a]}]"
        ]
        .into_iter()
        .any(is_valid)
    );
    assert!(
        seaworthy("completions bash", "")
            .silent()
            .stdout
            .contains("--fail-on-warnings")
    );
}
