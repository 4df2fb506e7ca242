//! Builds workloads and evidence for unit tests from the short form that the rules' examples use.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::engine::patch::mend;
use crate::engine::{self, Judged, Pass, Request, User};
use crate::manifests::facts::FileFacts;
use crate::manifests::{Loaded, yaml};
use crate::model::evidence::{Fact, Facts, Kind, Lookup, NoFacts, Visit};
use crate::model::facts::summarize;
use crate::model::image::{Access, Image, ImageConfig, Images, Login, Manifest, NoImages, Platform, Variant};
use crate::model::image_ref::ImageRef;
use crate::model::keyring::Logins;
use crate::model::layer::{EntryKind, Layer, Layers};
use crate::model::spec::api_group;
use crate::model::workload::Workload;
use crate::policy::{Action, Policy};
use crate::rules::Rule;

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
    Silent,
}

pub fn expect(rule: &Rule, evidence: Evidence, cases: &[(Expect, &str)]) {
    expect_with(rule, evidence, "", cases);
}

/// Each case is added to `base`.
pub fn expect_with(rule: &Rule, evidence: Evidence, base: &str, cases: &[(Expect, &str)]) {
    let mut wrong = Vec::new();
    for (expected, case) in cases {
        let case = [base, case].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ");
        let found = judge(&case, evidence, "").into_iter().filter(|judged| judged.rule == rule.name);
        let found: Vec<_> = found
            .map(|judged| (judged.action, format!("{} {}", judged.finding.message(), judged.finding.cure())))
            .collect();
        let is_right = match (expected, found.as_slice()) {
            (Expect::Deny(text), [(Action::Deny, message)]) | (Expect::Warn(text), [(Action::Warn, message)]) => {
                message.contains(text)
            }
            (expected, found) => matches!(expected, Expect::Silent) && found.is_empty(),
        };
        wrong.extend((!is_right).then(|| format!("{case}\n  wanted {expected:?}, got {found:?}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

pub fn judge(case: &str, evidence: Evidence, policy: &str) -> Vec<Judged> {
    with_case(case, evidence, policy, |policy, request, _, evidence| {
        engine::evaluate(policy, request, evidence, if request.census.is_some() { Pass::Storm } else { Pass::All })
            .findings
    })
}

/// The object after its patches, which must leave nothing more to patch.
pub fn patched(case: &str, policy: &str) -> Value {
    with_case(case, Evidence::Cluster, policy, |policy, request, object, evidence| {
        let (mended, mut object) =
            (mend(policy, request, || Some(object.clone()), evidence, Pass::Patches), object.clone());
        assert!(!mended.verdict.findings.iter().any(|judged| judged.patches(&request.workload)));
        json_patch::patch(&mut object, &mended.operations).unwrap();
        object
    })
}

pub fn read_case(case: &str) -> Value {
    let text = if case.contains('\n') { case.to_owned() } else { format!("{{{case}}}") };
    yaml::documents(&text).remove(0).unwrap_or_else(|error| panic!("{case}: {error:?}")).0
}

pub fn with_case<T>(
    case: &str,
    level: Evidence,
    policy: &str,
    run: impl FnOnce(&Policy, &Request, &Value, engine::Evidence) -> T,
) -> T {
    let case = read_case(case);
    let policy = Policy::parse(&case.get("policy").map_or(policy.to_owned(), Value::to_string), "test").unwrap();
    let parse = |object: &Value| {
        let (group, kind) = (api_group(object["apiVersion"].as_str().unwrap()), object["kind"].as_str().unwrap());
        Workload::parse(group, kind, &object.to_string(), &policy.settings).unwrap().unwrap()
    };
    let object = workload(&case);
    let mut request = Request::new(parse(&object), "default".to_owned(), User::default(), &policy.settings);
    request.is_live = !request.workload.is_pod();
    request.census = case.get("census").map(|census| serde_json::from_value(census.clone()).unwrap());
    request.is_new = request.is_live && case.get("was").is_none();
    request.dry_run = case["dryRun"] == true;
    request.previous = case.get("was").map(|was| {
        let mut old = case.clone();
        json_patch::merge(&mut old, was);
        Box::new(parse(&workload(&old)))
    });
    let mut given: Vec<Value> = case["given"].as_array().into_iter().flatten().map(given_object).collect();
    for (kind, short) in [("ServiceAccount", json!({})), ("Namespace", json!({})), ("Node", json!({"node": "lab"}))] {
        if !given.iter().any(|object| {
            object["kind"] == kind && (kind != "ServiceAccount" || object["metadata"]["name"] == "default")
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
        .map(|pod| summarize(&Kind::Pod, &pod.to_string()).unwrap());
    let rest = OnlyPods(pods.collect());
    let (cluster, registries) = (files.over(&rest), Registries(given));
    let facts: &dyn Facts = if level >= Evidence::Cluster { &cluster } else { &NoFacts };
    run(
        &policy,
        &request,
        &object,
        engine::Evidence { facts, images: if level == Evidence::Image { &registries } else { &NoImages } },
    )
}

/// Puts each key of a case where it belongs in a workload named `app`.
pub fn workload(case: &Value) -> Value {
    const CONTAINER: &str = "image imagePullPolicy command args workingDir env envFrom ports volumeMounts resources securityContext \
        stdin tty startupProbe readinessProbe livenessProbe lifecycle";
    const CONTROLLER: &str = "replicas parallelism completions completionMode suspend activeDeadlineSeconds \
        progressDeadlineSeconds strategy updateStrategy volumeClaimTemplates";
    let (mut container, mut pod, mut spec) =
        (json!({"name": "app", "image": "public.test/app:1"}), json!({}), json!({}));
    for (key, value) in case.as_object().unwrap() {
        match key.as_str() {
            "kind" | "annotations" | "given" | "policy" | "dryRun" | "was" | "owner" | "census" | "containers" => {}
            "podSecurityContext" => pod["securityContext"] = value.clone(),
            key if CONTAINER.split(' ').any(|known| known == key) => container[key] = value.clone(),
            key if CONTROLLER.split(' ').any(|known| known == key) => spec[key] = value.clone(),
            key => pod[key] = value.clone(),
        }
    }
    pod["containers"] =
        [container].into_iter().chain(case["containers"].as_array().into_iter().flatten().cloned()).collect();
    spec["template"] = json!({"metadata": {"labels": {"app": "app"}}, "spec": pod});
    let kind = case["kind"].as_str().unwrap_or("Deployment");
    let (version, spec) = match kind {
        "Pod" => ("v1", pod),
        "Job" => ("batch/v1", spec),
        "CronJob" => ("batch/v1", json!({"suspend": case["suspend"], "jobTemplate": {"spec": spec}})),
        _ => ("apps/v1", spec),
    };
    let metadata = json!({"name": "app", "annotations": case["annotations"], "ownerReferences": Vec::from_iter(case.get("owner"))});
    json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn given_object(short: &Value) -> Value {
    let object = |kind: &str, name: &Value, mut rest: Value| {
        json_patch::merge(&mut rest, &json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}}));
        rest
    };
    let text = |key: &str, default: &'static str| short[key].as_str().unwrap_or(default).to_owned();
    let keys: Value = short["keys"].as_array().into_iter().flatten().map(|key| (key.as_str().unwrap(), "x")).collect();
    if let Some(name) = short.get("configmap") {
        object("ConfigMap", name, json!({"data": keys}))
    } else if let Some(name) = short.get("secret") {
        object("Secret", name, json!({"stringData": keys}))
    } else if let Some(name) = short.get("pullsecret") {
        let auth = short
            .get("auth")
            .cloned()
            .unwrap_or_else(|| BASE64_STANDARD.encode(format!("lab:{}", text("password", "lab"))).into());
        let config = json!({"auths": {text("host", "private.test"): {"auth": auth}}}).to_string();
        object(
            "Secret",
            name,
            json!({"type": text("type", "kubernetes.io/dockerconfigjson"), "stringData": {".dockerconfigjson": config}}),
        )
    } else if let Some(name) = short.get("node") {
        let mut labels =
            json!({"kubernetes.io/hostname": name, "kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux"});
        json_patch::merge(&mut labels, short.get("labels").unwrap_or(&json!({})));
        let status = json!({"allocatable": {"cpu": "4", "memory": "16Gi"}, "images": [{"names": short["images"]}]});
        object(
            "Node",
            name,
            json!({"metadata": {"labels": labels}, "spec": {"taints": short["taints"]}, "status": status}),
        )
    } else if let Some(name) = short.get("crd") {
        let versions: Value =
            short["served"].as_array().unwrap().iter().map(|name| json!({"name": name, "served": true})).collect();
        json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": name}, "spec": {"versions": versions}})
    } else if let Some(deployment) = short["oomKilledPod"].as_str() {
        let owner = json!({"kind": "ReplicaSet", "name": format!("{deployment}-5d8"), "controller": true});
        object(
            "Pod",
            &json!("killed"),
            json!({
                "metadata": {"labels": {"pod-template-hash": "5d8"}, "ownerReferences": [owner]},
                "spec": {"containers": [{"name": "app", "resources": {"limits": {"memory": short["limit"]}}}]},
                "status": {"containerStatuses": [{"name": "app", "lastState": {"terminated": {"reason": "OOMKilled"}}}]},
            }),
        )
    } else if let Some(name) = short.get("readyPod") {
        object(
            "Pod",
            name,
            json!({"spec": {"containers": [short["container"]]}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}),
        )
    } else {
        short.clone()
    }
}

/// A cluster in which nothing else exists.
struct OnlyPods(Vec<Fact>);

impl Facts for OnlyPods {
    fn get(&self, _: &Kind, _: &str, _: &str) -> Lookup<Fact> {
        Lookup::Absent
    }

    fn scan(&self, kind: &Kind, _: Option<&str>, visit: Visit) -> bool {
        let _ = self.0.iter().filter(|_| *kind == Kind::Pod).try_for_each(|pod| visit("default", "pod", pod));
        true
    }
}

/// Images like the lab's. It holds the given objects, for their passwords.
struct Registries(Vec<Value>);

impl Images for Registries {
    fn access(&self, image: &ImageRef, login: &Login) -> Access {
        let secret = self
            .0
            .iter()
            .find(|object| matches!(login, Login::Secret { name, .. } if object["metadata"]["name"] == *name));
        let logins = secret.map(|secret| Logins::of_secret(&secret.to_string()).for_image(image)).unwrap_or_default();
        let has_password = |password: &str| logins.iter().any(|login| login.password == password);
        let may_look = has_password("lab") || image.repository.starts_with("open/");
        let architecture = if image.version() == "arm-only" { "arm64" } else { "amd64" };
        let variant = Variant {
            platform: Platform { os: "linux".into(), architecture: architecture.into() },
            digest: String::new(),
        };
        match image.host.as_str() {
            _ if has_password("slow") => Access::Unknown,
            "private.test" | "docker.io" if !may_look => Access::Refused,
            "public.test" | "private.test" if image.version().starts_with('v') => Access::NotFound,
            "public.test" | "private.test" => {
                Access::Open(Arc::new(Manifest { variants: vec![variant], is_index: true }))
            }
            _ => Access::Failed { reason: "connection refused".into(), is_outage: true },
        }
    }

    fn contents(&self, image: &ImageRef, _: &Login, _: &Variant) -> Option<Image> {
        let mut config =
            ImageConfig { entrypoint: vec!["/app/server".into()], user: "1000".into(), ..ImageConfig::default() };
        let mut layer = Layer::default();
        layer.add("etc/passwd", EntryKind::File, "");
        layer.add("tmp", EntryKind::Folder, "");
        layer.add("app/server", EntryKind::Program, "");
        if image.repository == "shell" || image.version() == "script" {
            layer.add("bin/busybox", EntryKind::Program, "");
            "sh sleep cat echo test"
                .split(' ')
                .for_each(|name| layer.add(&format!("bin/{name}"), EntryKind::Symlink, "busybox"));
        }
        match (image.repository.as_str(), image.version()) {
            ("shell", _) => config = ImageConfig { cmd: vec!["sh".into()], ..ImageConfig::default() },
            (_, "root") => config.user.clear(),
            (_, "named-user") => config.user = "app".into(),
            (_, "cmd-only") => config.cmd = std::mem::take(&mut config.entrypoint),
            (_, "no-command") => config.entrypoint.clear(),
            (_, "baked") => layer.add("etc/app/config.yaml", EntryKind::File, ""),
            (_, "bash-script") => layer.add("app/server", EntryKind::Script, "/bin/bash"),
            (_, "script") => {
                layer.add("app/server", EntryKind::Script, "/bin/sh");
                layer.add("run", EntryKind::Folder, "");
                layer.add("var/run", EntryKind::Symlink, "../run");
            }
            _ => {}
        }
        layer.users = vec![("app".to_owned(), 1000)];
        let layers = Some(Layers(vec![Arc::new(layer.finish())]));
        Some(Image { config: Arc::new(config), size: 1 << 30, layers })
    }
}
