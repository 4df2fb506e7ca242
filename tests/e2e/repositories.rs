//! `check` on repositories as they are, with the real helm, kustomize, kubectl and pre-commit.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::*;

const WEB: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: r.test/app:1
          resources:
            limits:
              memory: 128Mi
";

pub const CHART: [(&str, &str); 4] = [
    (
        "chart/Chart.yaml",
        "{apiVersion: v2, name: web, version: 1.0.0}",
    ),
    ("chart/values.yaml", "{memory: 128Mi, release: none}"),
    (
        "chart/templates/settings.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  release: {{ .Values.release }}",
    ),
    (
        "chart/templates/web.yaml",
        "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: r.test/app:1
          resources:
            limits:
              memory: {{ .Values.memory | quote }}
",
    ),
];

const OVERLAYS: [(&str, &str); 5] = [
    ("base/kustomization.yaml", "resources: [web.yaml]"),
    ("base/web.yaml", WEB),
    (
        "overlays/dev/kustomization.yaml",
        "{namePrefix: dev-, resources: [../../base]}",
    ),
    (
        "overlays/prod/kustomization.yaml",
        "{namePrefix: prod-, resources: [../../base], patches: [{path: size.yaml}]}",
    ),
    (
        "overlays/prod/size.yaml",
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  replicas: 5000\n",
    ),
];

pub struct Repository(TempDir);

impl Repository {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let repository = Self(tempfile::tempdir().unwrap());
        files
            .iter()
            .for_each(|(name, text)| repository.write(name, text));
        repository
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, text: &str) {
        let file = self.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }

    /// With only these tools on PATH.
    fn check(&self, tools: &[&str], args: &str) -> Reply {
        let directory = tempfile::tempdir().unwrap();
        tools.iter().for_each(|name| {
            std::os::unix::fs::symlink(tool(name), directory.path().join(name)).unwrap()
        });
        run(
            Command::new(SEAWORTHY)
                .current_dir(self.path())
                .env("PATH", directory.path())
                .arg("check")
                .args(args.split(' ')),
            "",
        )
    }

    fn shell(&self, tools: &[&str], script: &str) -> Command {
        let mut command = Command::new("bash");
        command
            .current_dir(self.path())
            .env("PATH", path_with(tools))
            .args(["-eo", "pipefail", "-c", script]);
        command
    }
}

/// PATH, with seaworthy and these tools before the rest.
pub fn path_with(tools: &[&str]) -> String {
    let programs = [SEAWORTHY.to_owned()]
        .into_iter()
        .chain(tools.iter().map(|name| tool(name)));
    let directories =
        programs.map(|program| Path::new(&program).parent().unwrap().display().to_string());
    Vec::from_iter(directories.chain(std::env::var("PATH"))).join(":")
}

fn places(report: &Value) -> Vec<String> {
    let place = |row: &Value| {
        format!(
            "{}:{} {}",
            row["file"].as_str().unwrap(),
            row["line"],
            row["rule"].as_str().unwrap()
        )
    };
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(place)
        .collect()
}

#[test]
fn an_overlay_is_built_and_a_finding_points_at_its_source() {
    let repository = Repository::with(&OVERLAYS);
    for builder in ["kustomize", "kubectl"] {
        let reply = repository.check(&[builder], "overlays/prod -ojson");
        assert_eq!(
            (reply.code, places(&reply.json())),
            (
                1,
                vec!["overlays/prod/size.yaml:5 replica-ceiling".to_owned()]
            )
        );
    }
    assert!(
        repository
            .check(&[], "overlays/prod")
            .stdout
            .contains("neither kustomize nor kubectl is on PATH")
    );
    repository.write("overlays/dev/kustomization.yaml", "resources: [gone.yaml]");
    let broken = repository.check(&["kustomize"], "overlays/dev");
    assert!(
        broken.code == 2 && broken.stderr.contains("gone.yaml"),
        "{broken:#?}"
    );
}

#[test]
fn a_chart_is_rendered_with_its_values() {
    let repository = Repository::with(&CHART);
    repository.write("bad.yaml", "memory: 128m");
    assert_eq!(
        repository.check(&["helm"], "chart -ojson").silent().json()["workloads"],
        1
    );
    for (flags, place) in [
        ("--set memory=128m", "chart/templates/web.yaml:14"),
        ("--values bad.yaml", "bad.yaml:1"),
    ] {
        let report = repository
            .check(&["helm"], &format!("chart -ojson {flags}"))
            .json();
        assert_eq!(places(&report), [format!("{place} resource-unit")]);
    }
    assert!(
        repository
            .check(&[], "chart")
            .ok()
            .stdout
            .contains("helm is not on PATH")
    );
    assert_eq!(repository.check(&["helm"], "bad.yaml --set a=b").code, 2);
}

#[test]
fn a_whole_repository_has_each_chart_and_outermost_overlay_checked_apart() {
    let repository = Repository::with(&[&CHART[..], &OVERLAYS].concat());
    // The chart's ConfigMap of that name lacks the key, but is not applied with this.
    let reader = json!({"env": [{"name": "A", "valueFrom": {"configMapKeyRef": {"name": "web", "key": "other"}}}]});
    repository.write("plain.json", &deployment("plain", reader).to_string());
    repository.write("base/web.yaml", &WEB.replace("app:1", "App:1"));
    let report = repository.check(&["helm", "kustomize"], ". -ojson").json();
    let mut found = places(&report);
    found.sort();
    found.dedup();
    assert_eq!(
        found,
        [
            "base/web.yaml:11 invalid-image",
            "overlays/prod/size.yaml:5 replica-ceiling"
        ]
    );
    assert_eq!(report["workloads"], 4);
}

#[test]
fn a_variable_is_a_fault_unless_flux_substitutes_it() {
    let web = WEB
        .replace("r.test/app:1", "${REGISTRY}/app:1")
        .replace("128Mi", "${MEMORY:=128Mi}");
    let repository =
        Repository::with(&[("apps/web.yaml", &web.replace("${MEMORY:=128Mi}", "128Mi"))]);
    let rules = || Vec::from_iter(places(&repository.check(&[], ". -ojson").json()));
    assert_eq!(repository.check(&[], "apps/web.yaml").code, 1);
    repository.write("apps/web.yaml", &web);
    let with = |post_build: Value| {
        let spec = json!({"path": "./apps", "postBuild": post_build});
        repository.write(
            "flux.json",
            &custom(
                "kustomize.toolkit.fluxcd.io/v1",
                "Kustomization",
                "apps",
                spec,
            )
            .to_string(),
        );
        (repository.check(&[], ".").code, rules())
    };
    assert_eq!(
        with(json!({"substitute": {"REGISTRY": "r.test"}})),
        (0, vec![])
    );
    assert_eq!(
        with(json!({"substituteFrom": [{"kind": "Secret", "name": "elsewhere"}]})),
        (0, vec![])
    );
    let wrong = with(json!({"substitute": {"REGISTRY": "r.test", "MEMORY": "128m"}}));
    assert_eq!(
        wrong,
        (1, vec!["./apps/web.yaml:14 resource-unit".to_owned()])
    );
}

#[test]
fn nothing_to_check_is_said() {
    let repository = Repository::with(&[(
        "settings.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
    )]);
    let empty = repository.check(&[], "-");
    assert!(
        empty.code == 2 && empty.stderr.contains("empty"),
        "{empty:#?}"
    );
    assert!(
        repository
            .check(&[], ".")
            .ok()
            .stderr
            .contains("no workload")
    );
}

#[test]
fn fingerprints_survive_moved_lines_and_waived_findings_stay_out_of_sarif() {
    let faulty = WEB.replace("128Mi", "128m");
    let repository = Repository::with(&[("web.yaml", &faulty)]);
    let results = |flags: &str| {
        repository
            .check(&[], &format!("web.yaml -osarif{flags}"))
            .json()["runs"][0]["results"]
            .take()
    };
    let (before, in_gitlab) = (
        results(""),
        repository.check(&[], "web.yaml -ogitlab").json(),
    );
    assert_eq!(
        in_gitlab[0]["location"],
        json!({"path": "web.yaml", "lines": {"begin": 14}})
    );
    assert!(
        ["description", "check_name", "fingerprint", "severity"]
            .iter()
            .all(|key| in_gitlab[0][key].is_string())
    );
    repository.write("web.yaml", &format!("# moved\n{faulty}"));
    let after = results("");
    assert!(
        after[0]["partialFingerprints"]["primaryLocationLineHash"].is_string() && after != before
    );
    assert_eq!(
        after[0]["partialFingerprints"],
        before[0]["partialFingerprints"]
    );

    let piped =
        crate::command_line::seaworthy("check - -osarif --stdin-filename k8s/web.yaml", &faulty)
            .json();
    assert_eq!(
        piped["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "k8s/web.yaml"
    );

    repository.write(
        "web.yaml",
        &faulty.replace(
            "{name: web}",
            "{name: web, annotations: {seaworthy.dev/allow: resource-unit}}",
        ),
    );
    assert_eq!(results(""), json!([]));
    assert_eq!(
        results(" --sarif-waived")[0]["suppressions"][0]["kind"],
        "inSource"
    );
}

#[test]
fn the_hook_leaves_other_files_alone_under_real_pre_commit() {
    let repository = Repository::with(&CHART);
    // The hook for an installed program, which is here the one under test.
    let all: Value = serde_saphyr::from_str(include_str!("../../.pre-commit-hooks.yaml")).unwrap();
    let hooks = [&all[1]];
    repository.write(
        ".pre-commit-config.yaml",
        &json!({"repos": [{"repo": "local", "hooks": hooks}]}).to_string(),
    );
    repository.write("devcontainer.json", "// a comment\n{}");
    repository.write("playbook.yml", "- name: {{ x }} y\n  z: [");
    let home = tempfile::tempdir().unwrap();
    let commit = |manifest: &str| {
        repository.write("web.yaml", manifest);
        run(
            repository
                .shell(
                    &["pre-commit"],
                    "git init -q && git add . && pre-commit run",
                )
                .env("PRE_COMMIT_HOME", home.path()),
            "",
        )
    };
    assert!(commit(WEB).ok().stdout.contains("Passed"));
    let refused = commit(&WEB.replace("128Mi", "128m"));
    assert!(
        refused.code == 1 && refused.stdout.contains("web.yaml:14"),
        "{refused:#?}"
    );
}

#[test]
fn the_actions_steps_annotate_or_write_sarif() {
    let repository = Repository::with(&OVERLAYS);
    let action: Value = serde_saphyr::from_str(include_str!("../../action.yml")).unwrap();
    let act = |paths: &str, sarif: &str| {
        let step = |step: &Value| {
            let mut command = repository.shell(&["kustomize"], step["run"].as_str().unwrap());
            run(
                command.envs([
                    ("PATHS", paths),
                    ("ARGS", "--fail-on-warnings"),
                    ("SARIF", sarif),
                    ("GITHUB_STEP_SUMMARY", ".summary"),
                ]),
                "",
            )
        };
        action["runs"]["steps"]
            .as_array()
            .unwrap()
            .iter()
            .map(step)
            .reduce(|earlier, later| (earlier.ok(), later).1)
            .unwrap()
    };
    act("overlays/dev\n", "").silent();
    let failed = act("overlays/dev\noverlays/prod", "");
    assert!(
        failed.code == 1
            && failed
                .stdout
                .starts_with("::error file=overlays/prod/size.yaml,line=5"),
        "{failed:#?}"
    );
    assert!(failed.stdout.contains("::overlays/prod/size.yaml:5: "));
    let summary = std::fs::read_to_string(repository.path().join(".summary")).unwrap();
    assert!(summary.contains("    deny[replica-ceiling]"), "{summary}");
    assert_eq!(act(".", "out.sarif").code, 1);
    assert!(
        std::fs::read_to_string(repository.path().join("out.sarif"))
            .unwrap()
            .contains("replica-ceiling")
    );
}
