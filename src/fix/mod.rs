//! Applies the rules' safe patches to the text of a manifest.

mod batch;
pub mod diff;
pub mod encoding;
pub mod files;
pub mod overlays;
mod splice;

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};

use batch::{Change, Chunk};

use crate::engine;
use crate::engine::decide::Decision;
use crate::engine::evaluate::{Evidence, Found};
use crate::engine::request::{Purpose, Request};
use crate::engine::verdict::Verdict;
use crate::k8s::workload::Workload;
use crate::k8s::yaml;
use crate::manifests::files::{Loaded, Manifest};
use crate::policy::Policy;
use crate::rules::finding::Edit;

/// Their patches only make a workload say what it plainly meant. Clamping a count is a decision, and is left out.
pub const SAFE_RULES: [&str; 9] = [
    "resource-unit",
    "unmounted-path",
    "not-executable",
    "joined-arguments",
    "read-only-write",
    "no-permission",
    "bad-variable",
    "host-network-dns",
    "probe-port",
];

#[derive(Default)]
pub struct Fixed {
    pub text: String,
    /// A line of the file as it was, and what was done there.
    pub done: Vec<(usize, String)>,
    /// What could not be done without changing something else too.
    pub left: Vec<(usize, String)>,
    /// Objects that could not be checked in full, and why.
    pub skipped: Vec<(usize, String)>,
}

/// `policy` must have the safe rules set to `patch`. `objection` says why a fix must not be made, if it must not.
pub fn fix(
    text: &str,
    namespace: &str,
    policy: &Policy,
    evidence: Evidence,
    objection: impl Fn(&Manifest, &Found) -> Option<String>,
) -> Fixed {
    let (mut fixed, mut loaded) = (Fixed::default(), Loaded::default());
    for (range, first_line) in yaml::chunks(text) {
        loaded.add_text("", &text[range.clone()]);
        let mut chunk = Chunk::new(&text[range], std::mem::take(&mut loaded.manifests));
        let mut tried = HashSet::new();
        // One fix can bring another fault to light, so objects that changed are evaluated again.
        let mut unsettled: BTreeSet<usize> = (0..chunk.manifests.len()).collect();
        while !unsettled.is_empty() {
            let mut changes = Vec::new();
            for index in unsettled {
                let manifest = &chunk.manifests[index];
                let (mut due, mut notes) = due(manifest, namespace, policy, evidence);
                due.retain(|Decision { found, .. }| {
                    let Some(reason) = objection(manifest, found) else {
                        return true;
                    };
                    notes.push(format!(
                        "[{}] {} is left as it is, since {reason}.",
                        found.rule,
                        found.finding.headline()
                    ));
                    false
                });
                fixed.skipped.extend(
                    notes
                        .into_iter()
                        .map(|note| (first_line - 1 + manifest.line, note)),
                );
                changes.extend(independent(manifest, index, due, &mut tried));
            }
            unsettled = changes.iter().map(|change| change.object).collect();
            for (change, is_made) in changes.iter().zip(chunk.make(&changes)) {
                let list = if is_made {
                    &mut fixed.done
                } else {
                    &mut fixed.left
                };
                list.push((first_line - 1 + change.line, change.summary.clone()));
            }
        }
        fixed.text += &chunk.text;
    }
    fixed.skipped.dedup();
    fixed
}

/// The findings to patch, and what could not be checked.
fn due(
    manifest: &Manifest,
    namespace: &str,
    policy: &Policy,
    evidence: Evidence,
) -> (Vec<Decision>, Vec<String>) {
    let parsed = Workload::parse(
        &manifest.group,
        &manifest.kind,
        &manifest.json,
        &policy.settings.workloads,
    )
    .and_then(Result::ok);
    let Some(workload) = parsed.filter(|workload| workload.imageless_container().is_none()) else {
        return Default::default();
    };
    let request = Request::new(
        Purpose::Fix,
        workload,
        manifest.namespace.as_deref().unwrap_or(namespace),
        &policy.settings,
    );
    let Verdict {
        mut decisions,
        trace,
        ..
    } = engine::run(policy, &request, evidence);
    decisions.retain(|decision| decision.patches(&request.workload));
    (decisions, trace.notes)
}

/// The untried patches of an object that can be made together: one for each field, and only one that adds something,
/// since that may be what the others lack too.
fn independent(
    manifest: &Manifest,
    object: usize,
    due: Vec<Decision>,
    tried: &mut HashSet<String>,
) -> Vec<Change> {
    let (position, mut taken) = (LazyCell::new(|| manifest.position()), HashSet::new());
    let target = |edit: &Edit| match edit {
        Edit::Set { field, .. } => field.clone(),
        Edit::Split { field, index, .. } => format!("{field}[{index}]"),
        Edit::Append { .. } => String::new(),
    };
    let change = |Decision { found, .. }| {
        let (field, patch) = (&found.finding.location.field, found.finding.patch.as_ref()?);
        let attempt = format!("{object} {field} {:?}", found.identity());
        let is_free = !tried.contains(&attempt)
            && patch
                .edits
                .iter()
                .map(target)
                .collect::<HashSet<_>>()
                .into_iter()
                .all(|target| taken.insert(target));
        is_free.then(|| {
            tried.insert(attempt);
            let summary = format!("[{}] {}", found.rule, patch.summary);
            Change {
                object,
                line: position.line_of(field),
                summary,
                edits: patch.edits.clone(),
            }
        })
    };
    due.into_iter().filter_map(change).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::evidence::facts::NoFacts;
    use crate::evidence::image::NoImages;

    fn run(text: &str) -> Fixed {
        let fixed = |text| {
            fix(
                text,
                "default",
                &Policy::embedded().patching_only(&SAFE_RULES),
                Evidence {
                    facts: &NoFacts,
                    images: &NoImages,
                },
                |_, _| None,
            )
        };
        let once = fixed(text);
        assert_eq!(
            fixed(&once.text).text,
            once.text,
            "a second run changes more"
        );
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
        assert_eq!(
            run(&text("memory")).text,
            text("memory").replace("500m", "500Mi")
        );
    }

    #[test]
    fn a_list_that_another_container_shares_is_left_alone() {
        let text = "{kind: Pod, apiVersion: v1, spec: {volumes: [{name: tls, secret: {secretName: a}}], containers: [
            {name: a, image: a, args: [--key=/etc/tls/a.key], volumeMounts: &m []}, {name: b, image: a, volumeMounts: *m}]}}";
        let fixed = run(text);
        assert_eq!((fixed.text.as_str(), fixed.left.len()), (text, 1));
    }
}
