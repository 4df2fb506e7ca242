use std::process::Command;

use serde_json::json;

use crate::harness::*;

const INCIDENT: &str = include_str!("../../examples/statusreconciler.yaml");

pub fn seaworthy(args: &str, input: &str) -> Reply {
    run(
        Command::new(SEAWORTHY)
            .current_dir(ROOT)
            .args(args.split_whitespace()),
        input,
    )
}

#[test]
fn check_points_at_the_file_and_line() {
    let reply = seaworthy("check examples/statusreconciler.yaml", "");
    assert_eq!(reply.code, 1);
    insta::assert_snapshot!(
        reply.stdout + &seaworthy("check examples/statusreconciler.yaml -o json", "").stdout
    );
}

#[test]
fn a_file_gives_the_same_result_however_it_is_saved() {
    let directory = tempfile::tempdir().unwrap();
    let wide = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{INCIDENT}")
            .encode_utf16()
            .flat_map(unit)
            .collect::<Vec<_>>()
    };
    let forms = [
        format!("\u{feff}{}", INCIDENT.replace('\n', "\r\n")).into_bytes(),
        format!(
            "{INCIDENT}---\n---\n# nothing\n---\nkind: Widget\napiVersion: example.com/v1\n...\n"
        )
        .into_bytes(),
        [b"# caf\xe9 ", INCIDENT.as_bytes()].concat(),
        wide(u16::to_le_bytes),
        wide(u16::to_be_bytes),
    ];
    for (index, form) in forms.iter().enumerate() {
        std::fs::write(directory.path().join(format!("{index}.yml")), form).unwrap();
    }
    let report = seaworthy(&format!("check -o json {}", directory.path().display()), "").json();
    assert_eq!(report["errors"], json!([]));
    assert_eq!(
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding["line"].as_u64().unwrap())
            .collect::<Vec<_>>(),
        [22; 5]
    );
}

#[test]
fn lists_are_opened_and_their_objects_are_evidence() {
    let reads_key = reading("s", "b");
    assert_eq!(
        seaworthy(
            "check -",
            &list([pod("p", reads_key.clone()), secret("s", "a")]).to_string()
        )
        .code,
        1
    );
    assert_eq!(
        seaworthy("check -", &pod("p", reads_key).to_string())
            .silent()
            .stdout,
        "Checked 1 workload: no findings. No file was left out. Images were not read: --images reads them.\n"
    );
}

#[test]
fn broken_input_is_named_and_the_rest_is_still_checked() {
    let reply = seaworthy(
        "check - missing.yaml examples/statusreconciler.yaml",
        "a: 1\n---\nb:\n\t- c: [\n---\nkind: Pod\napiVersion: v1\nspec:\n  containers:\n  - args: [8080]\n",
    );
    assert_eq!(reply.code, 2);
    assert!(reply.stdout.contains("/etc/job-config"));
    insta::assert_snapshot!(reply.stderr);
}

#[test]
fn the_shipped_policies_load_and_differ() {
    let input = pod("p", json!({"args": ["--port 8080"]})).to_string();
    let action = |name: &str| {
        seaworthy(
            &format!("check - -o json --policy policies/{name}.yaml"),
            &input,
        )
        .json()["findings"][0]["action"]
            .take()
    };
    assert_eq!(
        ["default", "strict", "audit"].map(action),
        ["warn", "deny", "audit"]
    );
}

#[test]
fn explain_shows_a_rule_or_the_nearest_name() {
    assert!(
        seaworthy("explain probe-port", "")
            .silent()
            .stdout
            .starts_with("## probe-port")
    );
    assert!(
        seaworthy("explain probe", "")
            .stderr
            .contains("did you mean \"probe-port\"?")
    );
}
