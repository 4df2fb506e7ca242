//! Applies the rules' safe patches to the text of a manifest.

pub mod encoding;
mod splice;

use serde_json::Value;

use crate::engine;
use crate::engine::decide::Decision;
use crate::engine::evaluate::Evidence;
use crate::engine::patch::apply;
use crate::engine::request::{Purpose, Request};
use crate::k8s::json::pointer;
use crate::k8s::workload::Workload;
use crate::manifests::files::{Loaded, Manifest};
use crate::manifests::yaml;
use crate::policy::Policy;
use crate::rules::finding::Edit;

/// Their patches only make a workload say what it plainly meant. Clamping a count is a decision, and is left out.
pub const SAFE_RULES: [&str; 4] = ["resource-unit", "unmounted-path", "not-executable", "joined-arguments"];

#[derive(Default)]
pub struct Fixed {
    pub text: String,
    /// A line of the file as it was, and what was done there.
    pub done: Vec<(usize, String)>,
    /// What could not be done without changing something else too.
    pub left: Vec<(usize, String)>,
}

/// `policy` must have the safe rules set to `patch`.
pub fn fix(text: &str, namespace: &str, policy: &Policy, evidence: Evidence) -> Fixed {
    let mut fixed = Fixed::default();
    for (range, first_line) in yaml::chunks(text) {
        let mut chunk = text[range].to_owned();
        let mut tried: Vec<(usize, Decision)> = Vec::new();
        loop {
            let manifests = read(&chunk);
            let next = manifests.iter().enumerate().find_map(|(index, manifest)| {
                let is_untried = |decision: &Decision| {
                    !tried.iter().any(|(at, done)| {
                        *at == index
                            && done.found.identity() == decision.found.identity()
                            && done.found.finding.location.field == decision.found.finding.location.field
                    })
                };
                Some((index, due(manifest, namespace, policy, evidence).into_iter().find(is_untried)?))
            });
            let Some((index, decision)) = next else { break };
            let Some(patch) = &decision.found.finding.patch else { break };
            let line = first_line - 1 + manifests[index].position().line_of(&decision.found.finding.location.field);
            let edited = patch.edits.iter().try_fold(chunk.clone(), |text, edit| checked_edit(&text, index, edit));
            let list = if edited.is_some() { &mut fixed.done } else { &mut fixed.left };
            list.push((line, format!("[{}] {}", decision.found.rule, patch.summary)));
            chunk = edited.unwrap_or(chunk);
            tried.push((index, decision));
        }
        fixed.text += &chunk;
    }
    fixed
}

fn read(text: &str) -> Vec<Manifest> {
    let mut loaded = Loaded::default();
    loaded.add_text("", text);
    loaded.manifests
}

fn due(manifest: &Manifest, namespace: &str, policy: &Policy, evidence: Evidence) -> Vec<Decision> {
    let parsed = Workload::parse(&manifest.group, &manifest.kind, &manifest.json, &policy.settings.workloads)
        .and_then(Result::ok);
    let Some(workload) = parsed.filter(|workload| workload.imageless_container().is_none()) else { return Vec::new() };
    let request =
        Request::new(Purpose::Fix, workload, manifest.namespace.as_deref().unwrap_or(namespace), &policy.settings);
    let mut findings = engine::run(policy, &request, evidence).decisions;
    findings.retain(|decision| decision.patches(&request.workload));
    findings
}

/// Edits the text, and reads it again to make sure that it now means just what the edit meant.
fn checked_edit(text: &str, index: usize, edit: &Edit) -> Option<String> {
    let objects = |manifests: &[Manifest]| {
        manifests.iter().map(|manifest| serde_json::from_str(&manifest.json).ok()).collect::<Option<Vec<Value>>>()
    };
    let manifests = read(text);
    let mut expected = objects(&manifests)?;
    let (Edit::Set { field, .. } | Edit::Append { field, .. }) = edit;
    let at = |object: &Value| object.pointer(&pointer(field)).cloned().unwrap_or_default();
    let old = at(expected.get(index)?);
    apply(&mut expected[index], edit)?;
    let new = at(&expected[index]);
    // An earlier edit may have made this one too, through an alias.
    if old == new {
        return Some(text.to_owned());
    }
    let edited = splice::edit(text, &manifests[index].position(), field, &old, &new)?;
    // Where an anchor holds the faulty value, its aliases under the same key have the same fault and fix.
    let may_spread = matches!(edit, Edit::Set { .. }).then(|| (field.rsplit('.').next().unwrap_or(field), &old, &new));
    agrees(&expected.into(), &objects(&read(&edited))?.into(), may_spread).then_some(edited)
}

fn agrees(expected: &Value, actual: &Value, may_spread: Option<(&str, &Value, &Value)>) -> bool {
    match (expected, actual) {
        _ if expected == actual => true,
        (Value::Array(expected), Value::Array(actual)) => {
            expected.len() == actual.len()
                && expected.iter().zip(actual).all(|(one, other)| agrees(one, other, may_spread))
        }
        (Value::Object(one), Value::Object(other)) => one.keys().chain(other.keys()).all(|key| {
            may_spread == Some((key, &expected[key], &actual[key])) || agrees(&expected[key], &actual[key], may_spread)
        }),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::facts::NoFacts;
    use crate::evidence::image::NoImages;

    fn run(text: &str) -> Fixed {
        let fixed = |text| {
            fix(
                text,
                "default",
                &Policy::embedded().patching_only(&SAFE_RULES),
                Evidence { facts: &NoFacts, images: &NoImages },
            )
        };
        let once = fixed(text);
        assert_eq!(fixed(&once.text).text, once.text, "a second run changes more");
        once
    }

    const BLOCK: &str = r#"# A comment, é.
kind: Pod
apiVersion: v1
spec:
    containers:
    -   name: app   # trailing
        image: a
        command: [ /scripts/run.sh -v ]
        args:
          - "--port 8080"  # the port
          - --key=/etc/tls/tls.key
        resources: &small
          limits: {memory: '128m'}
        volumeMounts:
          - mountPath: /scripts
            name: scripts

    -   name: second
        image: a
        args: [--token-file=/etc/token/token]
        resources: *small
        env:
          - name: A
            value: |
              text
    volumes:
      - name: scripts
        configMap:
          name: scripts # last
      - {name: tls, secret: {secretName: tls}}
      - {name: token, secret: {secretName: token}}
---
untouched:   [ yes ]"#;

    #[test]
    fn only_the_faults_change() {
        insta::assert_snapshot!(run(BLOCK).text);
        assert_eq!(
            run(&format!("\u{feff}{}", BLOCK.replace('\n', "\r\n"))).text,
            format!("\u{feff}{}", run(BLOCK).text.replace('\n', "\r\n"))
        );
    }

    #[test]
    fn a_block_scalar_keeps_its_line_end() {
        let text = |memory| {
            format!(
                "kind: Pod\napiVersion: v1\nspec:\n  containers:\n  - image: a\n    resources:\n      limits:\n        memory: >-\n          {memory}\n"
            )
        };
        assert_eq!(run(&text("128m")).text, text("128Mi"));
    }

    #[test]
    fn json_stays_json() {
        let (object, _) = yaml::documents(BLOCK).remove(0).unwrap();
        let fixed = run(&serde_json::to_string_pretty(&object).unwrap());
        assert_eq!(
            serde_json::from_str::<Value>(&fixed.text).unwrap(),
            yaml::documents(&run(BLOCK).text).remove(0).unwrap().0
        );
    }

    #[test]
    fn an_alias_is_changed_only_under_the_same_key() {
        let text = |other| {
            format!(
                "{{kind: Pod, apiVersion: v1, spec: {{containers: [{{image: a, resources: {{limits: {{memory: &v 500m}}, requests: {{{other}: *v}}}}}}]}}}}"
            )
        };
        assert_eq!(run(&text("cpu")).text, text("cpu"));
        assert_eq!(run(&text("memory")).text, text("memory").replace("500m", "500Mi"));
    }

    #[test]
    fn a_list_that_another_container_shares_is_left_alone() {
        let text = "{kind: Pod, apiVersion: v1, spec: {volumes: [{name: tls, secret: {secretName: a}}], containers: [
            {name: a, image: a, args: [--key=/etc/tls/a.key], volumeMounts: &m []}, {name: b, image: a, volumeMounts: *m}]}}";
        let fixed = run(text);
        assert_eq!((fixed.text.as_str(), fixed.left.len()), (text, 1));
    }
}
