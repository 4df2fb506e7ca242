//! Runs each rule's examples, in `examples/rules/`, with the evidence that their first line names.

use crate::check::Checker;
use crate::manifests::unit::Unit;
use serde_json::{Value, json};

use super::fakes::{FakeApiServer, FakeImages, audit};
use crate::edits;
use crate::edits::edit::Edit;
use crate::engine::evaluate::Evidence;
use crate::engine::request::{Purpose, Request};
use crate::engine::verdict::Verdict;
use crate::evidence::facts::{Facts, NoFacts};
use crate::evidence::image::{Images, NoImages};
use crate::evidence::pod_counts::PodCounts;
use crate::evidence::rehearsal::{Death, Ending, Rehearsal};
use crate::k8s::kind::Kind;
use crate::k8s::metadata::api_group;
use crate::k8s::workload::Workload;
use crate::k8s::yaml;
use crate::manifests::facts::FileFacts;
use crate::manifests::files::Loaded;
use crate::policy::Policy;
use crate::policy::action::Action;
use crate::resolve::resolver::Sources;
use crate::rules;

/// The rule, action and text of each finding.
async fn findings(example: &str) -> Vec<(String, Action, String)> {
    let command = example.lines().next().unwrap();
    if command.contains("audit") {
        let rows = audit(&FakeApiServer::of_manifests(example), "")
            .await
            .findings
            .into_iter();
        // An age in a message would change the snapshot every day.
        let text = |message: &str, fix: &str| match example.contains("2020-01-01") {
            true => format!(
                "{}\n    Fix: {fix}",
                message
                    .split(char::is_numeric)
                    .filter(|part| !part.is_empty())
                    .collect::<Vec<_>>()
                    .join("N")
            ),
            false => format!("{message}\n    Fix: {fix}"),
        };
        return rows
            .map(|row| {
                (
                    row.rule.to_string(),
                    row.action,
                    text(&row.message, &row.fix),
                )
            })
            .collect();
    }
    let objects: Vec<Value> = yaml::documents(example)
        .into_iter()
        .map(|document| document.unwrap().0)
        .collect();
    let (object, policy) = (&objects[0], Policy::parse("", "test").unwrap());
    if command.contains("edit") {
        let (cluster, [old, new]) = (
            FakeApiServer::of_manifests(example),
            [0, 1].map(|index| objects[index].to_string()),
        );
        let (index, user, clock) = (
            cluster.index(),
            &Default::default(),
            crate::engine::clock::Clock::start(std::time::Duration::from_secs(60)),
        );
        let edit = Edit {
            kind: Kind::ConfigMap,
            uid: "",
            namespace: "default",
            old: &old,
            new: Some(&new),
            user,
            dry_run: false,
            clock,
        };
        let sources = Sources {
            index: Some(&index),
            api_server: Some(&cluster),
            ..Sources::default()
        };
        return edits::review::review(&policy, sources, &edit)
            .await
            .map(|(_, verdict)| shown(verdict))
            .unwrap_or_default();
    }
    let (group, kind) = (
        api_group(object["apiVersion"].as_str().unwrap()),
        object["kind"].as_str().unwrap(),
    );
    let workload = Workload::parse(group, kind, &object.to_string(), &[])
        .unwrap()
        .unwrap();
    let mut request = Request::new(Purpose::Check, workload, "default", &policy.settings);
    request.pod_counts = command.contains("Runners").then(|| PodCounts {
        stuck_owners: 100,
        ..PodCounts::default()
    });
    if command.contains("rehearse") {
        // The lab runs it for real.
        let death = Death {
            container: "redis".into(),
            exit_code: 1,
            is_repeated: true,
            ..Death::default()
        };
        let ending = if example.contains("--max-clients") {
            Ending::Died(death)
        } else {
            Ending::Alive
        };
        request.rehearsals[0] = Some(Rehearsal::of(ending).into());
    }
    request.visible_namespaces = command.contains("serve").then(Vec::new);

    let defaults = ["ServiceAccount", "Namespace"].map(|kind| {
        json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "default"}}).to_string()
    });
    let cluster =
        FakeApiServer::of_manifests(&format!("{example}---\n{}", defaults.join("\n---\n"))).index();
    let mut loaded = Loaded::default();
    loaded.add_text("example", example);
    let files = FileFacts::of(&loaded.manifests, "default", &[]);
    let facts = files.over(
        if command.contains("--cluster") || command.contains("serve") {
            &cluster as &dyn Facts
        } else {
            &NoFacts
        },
    );
    let registries = FakeImages(objects.clone());
    let images: &dyn Images = if command.contains("--images") {
        &registries
    } else {
        &NoImages
    };

    let mut found = shown(Verdict::of(
        &policy,
        &request,
        Evidence {
            facts: &facts,
            images,
        },
    ));
    let checker = Checker {
        default_namespace: "default",
        policy: &policy,
        floor: None,
        at_once: 1,
    };
    let mut unit = Unit::default();
    unit.loaded.add_text("example", example);
    found.extend(
        checker
            .between_objects(&unit, false, &facts)
            .into_iter()
            .flat_map(|(.., verdict)| shown(verdict)),
    );
    found
}

fn shown(verdict: Verdict) -> Vec<(String, Action, String)> {
    verdict
        .decisions
        .into_iter()
        .map(|decision| {
            let finding = &decision.found.finding;
            assert!(
                !(rules::named(&decision.found.rule).unwrap().advisory
                    && finding.certainty.denies())
            );
            let text = format!(
                "{}\n    {}",
                finding.headline(),
                finding.details().join("\n    ")
            );
            (decision.found.rule.to_string(), decision.action, text)
        })
        .collect()
}

#[tokio::test]
async fn every_rule_has_an_example_that_fails_and_one_that_passes() {
    let mut messages = String::new();
    for rule in rules::ALL {
        let failing = findings(rule.example.fails)
            .await
            .into_iter()
            .find(|(name, ..)| name == rule.name);
        let (name, action, text) = failing.unwrap_or_else(|| panic!("{} finds nothing", rule.name));
        messages += &format!("{action} [{name}] {text}\n");
        assert_eq!(findings(rule.example.passes).await, [], "{}", rule.name);
    }
    insta::assert_snapshot!(messages);
}
