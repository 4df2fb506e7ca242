use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::Value;

use super::finding::Finding;
use super::rule::{Check, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::evidence::written::{WrittenFiles, WrittenObject};
use crate::k8s::json::{decode, items, text};
use crate::k8s::kind::Kind;
use crate::k8s::location::Location;
use crate::k8s::metadata::{Labels, Object};
use crate::k8s::objects::Service;
use crate::k8s::workload::Workload;
use crate::text::{distance, list};

pub const RULE: Rule = Rule {
    name: "broken-reference",
    outcome: "refers to the wrong thing",
    advisory: true,
    manual: "\
The files themselves show that a reference is a slip.

A ConfigMap, a Secret or an autoscaler's target is one typo from an object beside it. An Ingress names a port that its Service
lacks. A Service selects nothing, and a workload has its name. A Flux variable has no default, and none of its sources sets it.

Only `check` runs this rule. Objects are beside each other if one chart or overlay builds them, or if their files are in one
directory. An object that is merely absent from the files may be in the cluster, and is never reported.",
    example: example!("broken-reference"),
    check: Check::Files(check),
};

/// Among more objects than this, names that differ by one letter are a series.
const MAX_COMPARED: usize = 500;

type ByName<'a> = HashMap<&'a str, Vec<&'a WrittenObject<'a>>>;

struct Index<'a> {
    files: &'a WrittenFiles<'a>,
    /// By directory, namespace and kind, and then by name.
    beside: HashMap<(Option<&'a Path>, &'a str, &'a str), ByName<'a>>,
    /// The name of every object, and of every Secret that one makes.
    names: HashSet<String>,
    /// Each label of a Pod template, with the templates that have it.
    labelled: HashMap<(&'a str, &'a str), Vec<&'a Labels>>,
}

fn check(files: &WrittenFiles) -> Vec<(usize, Finding)> {
    let templates: Vec<_> = files.objects.iter().filter_map(pod_labels).collect();
    let index = Index::of(files, &templates);
    let mut all = Vec::new();
    for (position, object) in files.objects.iter().enumerate() {
        let mut found = Vec::from_iter(unset_variables(object));
        match (object.group, object.kind) {
            _ if !files.is_exact => {}
            ("networking.k8s.io", "Ingress") => found.extend(ingress_ports(object, &index)),
            ("", "Service") => found.extend(empty_service(object, &index)),
            _ if files.has_cluster => {}
            _ => found.extend(misspelt_names(object, &index)),
        }
        found.retain(|finding| {
            !object
                .unresolved
                .iter()
                .any(|reference| finding.value.contains(reference))
        });
        all.extend(found.into_iter().map(|finding| (position, finding)));
    }
    all
}

fn value_of(object: &WrittenObject) -> Value {
    serde_json::from_str(object.json).unwrap_or_default()
}

fn pod_labels(object: &WrittenObject) -> Option<Labels> {
    let field = match object.kind {
        "Pod" => "/metadata/labels",
        "CronJob" => "/spec/jobTemplate/spec/template/metadata/labels",
        "CustomResourceDefinition" => return None,
        _ if object.json.contains("\"template\":") => "/spec/template/metadata/labels",
        _ => return None,
    };
    decode(&value_of(object).pointer(field)?.to_string()).ok()
}

impl<'a> Index<'a> {
    fn of(files: &'a WrittenFiles, templates: &'a [Labels]) -> Self {
        let mut index = Self {
            files,
            beside: HashMap::new(),
            names: HashSet::new(),
            labelled: HashMap::new(),
        };
        for object in files.objects {
            index
                .beside
                .entry((object.place, object.namespace, object.kind))
                .or_default()
                .entry(object.name)
                .or_default()
                .push(object);
            if ["Certificate", "ExternalSecret", "SealedSecret"].contains(&object.kind) {
                let spec = &value_of(object)["spec"];
                let made = [
                    text(&spec["secretName"]),
                    text(&spec["target"]["name"]),
                    object.name,
                ];
                index
                    .names
                    .extend(made.map(|name| format!("Secret/{name}")));
            }
            index
                .names
                .insert(format!("{}/{}", object.kind, object.name));
        }
        for labels in templates {
            for (key, value) in labels {
                index.labelled.entry((key, value)).or_default().push(labels);
            }
        }
        index
    }

    /// `None` also if the files have it twice.
    fn only(
        &self,
        near: &WrittenObject<'a>,
        kind: &'a str,
        name: &str,
    ) -> Option<&'a WrittenObject<'a>> {
        match self
            .beside
            .get(&(near.place, near.namespace, kind))?
            .get(name)?[..]
        {
            [only] => Some(only),
            _ => None,
        }
    }

    fn one_typo_from(
        &self,
        near: &WrittenObject<'a>,
        kind: &'a str,
        wanted: &str,
    ) -> Option<&'a str> {
        let candidates = self.beside.get(&(near.place, near.namespace, kind))?;
        if self.names.contains(&format!("{kind}/{wanted}"))
            || candidates.len() > MAX_COMPARED
            || self.files.has_cluster
        {
            return None;
        }
        let mut alike = candidates
            .keys()
            .flat_map(|name| [*name, without_hash(name)])
            .filter(|name| is_typo(wanted, name));
        let first = alike.next()?;
        alike.all(|other| other == first).then_some(first)
    }
}

/// kustomize appends a hash to what it generates, and to each reference that is spelt right.
fn without_hash(name: &str) -> &str {
    let is_hash =
        |suffix: &str| suffix.len() == 10 && suffix.chars().all(|c| "2456789bcdfghkmt".contains(c));
    name.rsplit_once('-')
        .filter(|(_, suffix)| is_hash(suffix))
        .map_or(name, |(start, _)| start)
}

/// Not if they are two of a series, as `shard-a` and `shard-b` or `v1` and `v2` are.
fn is_typo(one: &str, other: &str) -> bool {
    let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    let is_tag = |(a, b): (&str, &str)| a != b && a.len().max(b.len()) <= 3;
    one.len() >= 5
        && distance(one, other) == 1
        && letters(one) != letters(other)
        && !one.split('-').zip(other.split('-')).any(is_tag)
}

fn misspelt_names<'a>(object: &WrittenObject<'a>, index: &Index<'a>) -> Vec<Finding> {
    let Some(Ok(workload)) = Workload::parse(object.group, object.kind, object.json, &[]) else {
        return Vec::new();
    };
    let slip = |kind: &'a str, name: &str, location: Location| {
        let meant = index.one_typo_from(object, kind, name)?;
        let evidence = format!("The files have no such {kind}, and have one named {meant:?}.");
        Some(Finding::new(
            Certainty::Probable,
            location,
            name,
            evidence,
            format!("write {meant}, if that is the one."),
        ))
    };
    if workload.is_autoscaler() {
        let target = &workload.controls.scale_target_ref;
        let kind = ["Deployment", "StatefulSet", "Rollout"]
            .into_iter()
            .find(|kind| *kind == target.kind);
        return Vec::from_iter(
            kind.and_then(|kind| {
                slip(kind, &target.name, Location::at("spec.scaleTargetRef.name"))
            }),
        );
    }
    let mut found = Vec::<Finding>::new();
    for (kind, name, field) in references(&workload) {
        let location = Location {
            field: format!("{}.{field}", workload.pod_field),
            short_field: field,
            container: None,
        };
        if !found.iter().any(|earlier| earlier.value == name) {
            found.extend(slip(
                if kind == Kind::Secret {
                    "Secret"
                } else {
                    "ConfigMap"
                },
                &name,
                location,
            ));
        }
    }
    found
}

/// Each ConfigMap and Secret that the Pod needs, with the field that names it.
fn references(workload: &Workload) -> Vec<(Kind, String, String)> {
    let (pod, mut all) = (workload.pod_spec(), Vec::new());
    for (list, containers) in [
        ("initContainers", &pod.init_containers),
        ("containers", &pod.containers),
    ] {
        for (index, container) in containers.iter().enumerate() {
            let keys = container
                .env_keys()
                .filter(|(.., reference)| !reference.optional);
            all.extend(keys.map(|(at, kind, reference)| {
                (
                    kind,
                    reference.name.clone(),
                    format!("{list}[{index}].env[{at}].valueFrom"),
                )
            }));
            let sources = container
                .env_sources()
                .filter(|(.., reference)| !reference.optional);
            all.extend(sources.map(|(at, _, kind, reference)| {
                (
                    kind,
                    reference.name.clone(),
                    format!("{list}[{index}].envFrom[{at}]"),
                )
            }));
        }
    }
    for (index, volume) in pod.volumes.iter().enumerate() {
        for part in volume.parts().iter().filter(|part| !part.optional) {
            all.extend(
                part.object
                    .clone()
                    .map(|(kind, name)| (kind, name, format!("volumes[{index}].{}", part.field))),
            );
        }
    }
    all
}

fn ingress_ports<'a>(ingress: &WrittenObject<'a>, index: &Index<'a>) -> Vec<Finding> {
    let spec = &value_of(ingress)["spec"];
    let mut backends = vec![("spec.defaultBackend".to_owned(), &spec["defaultBackend"])];
    for (rule_index, rule) in items(&spec["rules"]).iter().enumerate() {
        let paths = items(&rule["http"]["paths"]).iter().enumerate();
        backends.extend(paths.map(|(path_index, path)| {
            (
                format!("spec.rules[{rule_index}].http.paths[{path_index}].backend"),
                &path["backend"],
            )
        }));
    }
    let wrong_port = |(field, backend): (String, &Value)| {
        let (name, port) = (
            text(&backend["service"]["name"]),
            &backend["service"]["port"],
        );
        let service = decode::<Object<Service>>(index.only(ingress, "Service", name)?.json)
            .ok()?
            .spec;
        let wanted = port["number"]
            .as_i64()
            .map_or(text(&port["name"]).to_owned(), |number| number.to_string());
        // AWS's controller takes that name as a pointer to an annotation.
        let needs_no_port =
            service.r#type == "ExternalName" || ["", "use-annotation"].contains(&wanted.as_str());
        if needs_no_port
            || service
                .ports
                .iter()
                .any(|own| own.name == wanted || own.port.to_string() == wanted)
        {
            return None;
        }
        let ports = list(
            service
                .ports
                .iter()
                .map(|own| format!("{} {}", own.name, own.port).trim().to_owned()),
        );
        let evidence = format!("Service {name:?} has no such port. Its ports: {ports}.");
        Some(
            Finding::new(
                Certainty::Flawed,
                Location::at(field + ".service.port"),
                &wanted,
                evidence,
                "name one of those, and not a targetPort.",
            )
            .about(format!("{name}:{wanted}")),
        )
    };
    let mut found: Vec<_> = backends.into_iter().filter_map(wrong_port).collect();
    found.dedup_by(|one, other| one.value == other.value);
    found
}

fn empty_service<'a>(object: &WrittenObject<'a>, index: &Index<'a>) -> Option<Finding> {
    let workload = ["Deployment", "StatefulSet", "DaemonSet"]
        .into_iter()
        .find_map(|kind| index.only(object, kind, object.name))?;
    let (selector, labels) = (
        decode::<Object<Service>>(object.json).ok()?.spec.selector,
        pod_labels(workload)?,
    );
    let selects = |labels: &Labels| {
        selector
            .iter()
            .all(|(key, value)| labels.get(key) == Some(value))
    };
    let candidates = selector.iter().map(|(key, value)| {
        index
            .labelled
            .get(&(key, value))
            .map_or(&[][..], Vec::as_slice)
    });
    if !workload.unresolved.is_empty()
        || candidates
            .min_by_key(|templates| templates.len())?
            .iter()
            .any(|labels| selects(labels))
    {
        return None;
    }
    let missed: Vec<_> = selector
        .iter()
        .filter(|(key, value)| labels.get(*key) != Some(value))
        .collect();
    // A controller may put a label on the running Pods. service-mismatch speaks of that, and of one slip among several labels.
    let is_near = missed.len() < selector.len()
        && missed
            .iter()
            .all(|(key, value)| labels.get(*key).is_none_or(|own| distance(own, value) == 1));
    let is_of_workload = decode::<Object<Value>>(workload.json)
        .is_ok_and(|workload| selects(&workload.metadata.labels));
    if is_near || is_of_workload {
        return None;
    }
    let pairs = |labels: &Labels| list(labels.iter().map(|(key, value)| format!("{key}={value}")));
    let evidence = format!(
        "It selects no Pod in the files. Those of {} {:?} have the labels {}.",
        workload.kind,
        workload.name,
        pairs(&labels)
    );
    Some(Finding::new(
        Certainty::Flawed,
        Location::at("spec.selector"),
        pairs(&selector),
        evidence,
        "select by those labels.",
    ))
}

fn unset_variables(object: &WrittenObject) -> Option<Finding> {
    let mut names: Vec<_> = object.unset.iter().map(String::as_str).collect();
    names.sort_unstable();
    names.dedup();
    let first = names.first()?;
    let evidence = "Flux replaces this variable, and no source of its Kustomization sets it. Flux then fails, or leaves it empty.";
    let fix =
        format!("set it or give it a default. If it is meant for a script, write $${{{first}}}.");
    let location = Location::at(
        field_holding(&value_of(object), &format!("${{{first}}}"))
            .unwrap_or_default()
            .trim_start_matches('.'),
    );
    Some(Finding::new(
        Certainty::Probable,
        location,
        list(names),
        evidence,
        fix,
    ))
}

fn field_holding(value: &Value, wanted: &str) -> Option<String> {
    match value {
        Value::String(text) if text.contains(wanted) => Some(String::new()),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(index, item)| Some(format!("[{index}]{}", field_holding(item, wanted)?))),
        Value::Object(map) => map
            .iter()
            .find_map(|(key, inner)| Some(format!(".{key}{}", field_holding(inner, wanted)?))),
        _ => None,
    }
}
