//! Builds workloads and evidence for unit tests from a short form: only the fields that matter, wherever they belong.

mod examples;
pub mod fakes;
mod growth;
mod shells;

use std::sync::Arc;

use fakes::{FakeImages, OnlyPods, given_object};
use serde_json::{Value, json};

use crate::analysis::summary::summarize;
use crate::engine;
use crate::engine::decide::Decision;
use crate::engine::request::{Purpose, Request};
use crate::engine::verdict::Verdict;
use crate::evidence::facts::{Facts, NoFacts};
use crate::evidence::image::NoImages;
use crate::k8s::kind::Kind;
use crate::k8s::metadata::api_group;
use crate::k8s::workload::Workload;
use crate::k8s::yaml;
use crate::manifests::facts::FileFacts;
use crate::manifests::files::Loaded;
use crate::policy::Policy;
use crate::policy::action::Action;
use crate::rules::rule::Rule;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Evidence {
    Spec,
    Cluster,
    Image,
}

#[derive(Debug)]
pub enum Expect {
    Deny(&'static str),
    Warn(&'static str),
    Recorded(&'static str),
    Silent,
}

pub fn expect(rule: &Rule, evidence: Evidence, cases: &[(Expect, &str)]) {
    expect_with(rule, evidence, "", cases);
}

/// Each case is added to `base`.
pub fn expect_with(rule: &Rule, evidence: Evidence, base: &str, cases: &[(Expect, &str)]) {
    let mut wrong = Vec::new();
    for (expected, case) in cases {
        let case = [base, case]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(", ");
        let found = decisions(&case, evidence, "")
            .into_iter()
            .filter(|decision| decision.found.rule == rule.name);
        let found: Vec<_> = found
            .map(|decision| {
                (
                    decision.enforced,
                    format!(
                        "{} {}",
                        decision.found.finding.message(),
                        decision.found.finding.full_fix()
                    ),
                )
            })
            .collect();
        let is_right = match (expected, found.as_slice()) {
            (Expect::Deny(text), [(Action::Deny, message)])
            | (Expect::Warn(text), [(Action::Warn, message)])
            | (Expect::Recorded(text), [(Action::Audit, message)]) => message.contains(text),
            (expected, found) => matches!(expected, Expect::Silent) && found.is_empty(),
        };
        wrong.extend((!is_right).then(|| format!("{case}\n  wanted {expected:?}, got {found:?}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

pub fn decisions(case: &str, evidence: Evidence, policy: &str) -> Vec<Decision> {
    with_case(case, evidence, policy, |policy, request, _, evidence| {
        Verdict::of(policy, request, evidence).decisions
    })
}

/// The object after its patches, which must leave nothing more to patch.
pub fn patched(case: &str, policy: &str) -> Value {
    with_case(
        case,
        Evidence::Cluster,
        policy,
        |policy, request, object, evidence| {
            let (verdict, mut object) = (
                engine::run(
                    policy,
                    &Request {
                        purpose: Purpose::Mutate,
                        ..request.clone()
                    },
                    evidence,
                ),
                object.clone(),
            );
            assert!(
                !verdict
                    .decisions
                    .iter()
                    .any(|decision| decision.patches(&request.workload))
            );
            json_patch::patch(&mut object, &verdict.operations).unwrap();
            object
        },
    )
}

pub fn read_case(case: &str) -> Value {
    let text = if case.contains('\n') {
        case.to_owned()
    } else {
        format!("{{{case}}}")
    };
    yaml::documents(&text)
        .remove(0)
        .unwrap_or_else(|error| panic!("{case}: {error:?}"))
        .0
}

pub fn with_case<T>(
    case: &str,
    level: Evidence,
    policy: &str,
    run: impl FnOnce(&Policy, &Request, &Value, engine::evaluate::Evidence) -> T,
) -> T {
    let case = read_case(case);
    let policy = Policy::parse(
        &case
            .get("policy")
            .map_or(policy.to_owned(), Value::to_string),
        "test",
    )
    .unwrap();
    let parse = |object: &Value| {
        let (group, kind) = (
            api_group(object["apiVersion"].as_str().unwrap()),
            object["kind"].as_str().unwrap(),
        );
        Workload::parse(group, kind, &object.to_string(), &policy.settings.workloads)
            .unwrap()
            .unwrap()
    };
    let object = workload(&case);
    // A Pod is checked as it is written in a file, before the API server has added anything.
    let purpose = if object["kind"] == "Pod" {
        Purpose::Check
    } else {
        Purpose::Validate
    };
    let mut request = Request::new(purpose, parse(&object), "default", &policy.settings);
    request.pod_counts = case
        .get("counts")
        .map(|counts| serde_json::from_value(counts.clone()).unwrap());
    request.dry_run = case["dryRun"] == true;
    request.previous = case.get("was").map(|was| {
        let mut old = case.clone();
        json_patch::merge(&mut old, was);
        Arc::new(parse(&workload(&old)))
    });
    let mut given: Vec<Value> = case["given"]
        .as_array()
        .into_iter()
        .flatten()
        .map(given_object)
        .collect();
    for (kind, short) in [
        ("ServiceAccount", json!({})),
        ("Namespace", json!({})),
        ("Node", json!({"node": "lab"})),
    ] {
        if !given.iter().any(|object| {
            object["kind"] == kind
                && (kind != "ServiceAccount" || object["metadata"]["name"] == "default")
        }) {
            given.push(if kind == "Node" {
                given_object(&short)
            } else {
                json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "default"}})
            });
        }
    }
    let mut loaded = Loaded::default();
    loaded.add_text("given", &Value::from(given.clone()).to_string());
    let files = FileFacts::of(&loaded.manifests, "default", &[]);
    let pods = given
        .iter()
        .filter(|object| object["kind"] == "Pod")
        .map(|pod| {
            (
                pod["metadata"]["namespace"]
                    .as_str()
                    .unwrap_or("default")
                    .to_owned(),
                summarize(&Kind::Pod, &pod.to_string()).unwrap(),
            )
        });
    let rest = OnlyPods(pods.collect());
    let (cluster, registries) = (files.over(&rest), FakeImages(given));
    let facts: &dyn Facts = if level >= Evidence::Cluster {
        &cluster
    } else {
        &NoFacts
    };
    run(
        &policy,
        &request,
        &object,
        engine::evaluate::Evidence {
            facts,
            images: if level == Evidence::Image {
                &registries
            } else {
                &NoImages
            },
        },
    )
}

/// Puts each key of a case where it belongs in a workload named `app`.
pub fn workload(case: &Value) -> Value {
    const CONTAINER: &str = "image imagePullPolicy command args workingDir env envFrom ports volumeMounts resources securityContext \
        stdin tty startupProbe readinessProbe livenessProbe lifecycle";
    const CONTROLLER: &str = "replicas parallelism completions completionMode suspend activeDeadlineSeconds \
        progressDeadlineSeconds strategy updateStrategy volumeClaimTemplates";
    let (mut container, mut pod, mut spec) = (
        json!({"name": "app", "image": "public.test/app:1"}),
        json!({}),
        json!({}),
    );
    for (key, value) in case.as_object().unwrap() {
        match key.as_str() {
            "kind" | "labels" | "annotations" | "given" | "policy" | "dryRun" | "was" | "owner"
            | "counts" | "containers" => {}
            "podSecurityContext" => pod["securityContext"] = value.clone(),
            key if CONTAINER.split(' ').any(|known| known == key) => container[key] = value.clone(),
            key if CONTROLLER.split(' ').any(|known| known == key) => spec[key] = value.clone(),
            key => pod[key] = value.clone(),
        }
    }
    pod["containers"] = [container]
        .into_iter()
        .chain(case["containers"].as_array().into_iter().flatten().cloned())
        .collect();
    spec["template"] = json!({"metadata": {"labels": {"app": "app"}}, "spec": pod});
    let kind = case["kind"].as_str().unwrap_or("Deployment");
    let (version, spec) = match kind {
        "Pod" => ("v1", pod),
        "Job" => ("batch/v1", spec),
        "CronJob" => (
            "batch/v1",
            json!({"suspend": case["suspend"], "jobTemplate": {"spec": spec}}),
        ),
        _ => ("apps/v1", spec),
    };
    let metadata = json!({"name": "app", "labels": case["labels"], "annotations": case["annotations"], "ownerReferences": Vec::from_iter(case.get("owner"))});
    json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec})
}
