//! A spec that is ten times as large in one dimension must cost each rule about ten times as much, and no more.

use serde_json::{Value, json};

use super::{Evidence, with_case};
use crate::budget::Budget;
use crate::engine;
use crate::rules;

/// Makes a case from a list of names.
type Dimension = fn(&[String]) -> Value;

fn each(names: &[String], item: impl Fn(&String) -> Value) -> Value {
    names.iter().map(item).collect()
}

fn script(names: &[String], line: fn(&String) -> String) -> Value {
    json!({"image": "public.test/shell:1", "command": ["sh", "-c", names.iter().map(line).collect::<String>()]})
}

const DIMENSIONS: &[(&str, Dimension)] = &[
    (
        "joined arguments",
        |names| json!({"args": each(names, |name| format!("--{name} b").into())}),
    ),
    (
        "paths",
        |names| json!({"args": each(names, |name| format!("--config=/etc/{name}.yaml").into())}),
    ),
    (
        "variables",
        |names| json!({"env": each(names, |name| json!({"name": name, "value": format!("$({name}X)")}))}),
    ),
    (
        "envFrom",
        |names| json!({"envFrom": each(names, |name| json!({"configMapRef": {"name": name}})), "args": each(names, |name| format!("$({name})").into())}),
    ),
    ("keys", |names| {
        let read = |name: &String| json!({"name": name, "valueFrom": {"configMapKeyRef": {"name": "c", "key": format!("{name}x")}}});
        json!({"env": each(names, read), "given": [{"configmap": "c", "keys": names}]})
    }),
    ("items", |names| {
        let volume = json!({"name": "v", "configMap": {"name": "c", "items": each(names, |name| json!({"key": format!("{name}x"), "path": name}))}});
        json!({"volumes": [volume], "volumeMounts": [{"name": "v", "mountPath": "/v"}], "given": [{"configmap": "c", "keys": names}]})
    }),
    (
        "volumes",
        |names| json!({"volumes": each(names, |name| json!({"name": name, "secret": {"secretName": name}})), "args": ["--key=/k/a.key"]}),
    ),
    ("mounts", |names| {
        let mounts = each(
            &names[..names.len() / 4],
            |name| json!({"name": "v", "mountPath": format!("/{name}"), "subPath": format!("{name}x")}),
        );
        json!({"volumes": [{"name": "v", "configMap": {"name": "c"}}], "volumeMounts": mounts, "given": [{"configmap": "c", "keys": names}]})
    }),
    (
        "containers",
        |names| json!({"containers": each(&names[..names.len() / 10], |name| json!({"name": name, "image": "public.test/app:1", "ports": [{"containerPort": 80}]}))}),
    ),
    (
        "ports",
        |names| json!({"ports": each(names, |name| json!({"name": name, "containerPort": 80})), "readinessProbe": {"httpGet": {"port": "x"}}}),
    ),
    (
        "pull secrets",
        |names| json!({"image": "private.test/a:1", "imagePullSecrets": each(names, |name| json!({"name": name}))}),
    ),
    (
        "nodes",
        |names| json!({"nodeSelector": {"a": "b"}, "given": each(names, |name| json!({"node": name}))}),
    ),
    ("commands", |names| {
        script(names, |name| format!("cat /etc/{name}.conf\n"))
    }),
    ("assignments", |names| {
        script(names, |name| format!("{name}=1; echo ${name}\n"))
    }),
];

/// Steps and allocations.
fn cost(case: &Value, only: &str) -> [usize; 2] {
    let off: Value = rules::names()
        .filter(|name| *name != only)
        .map(|name| (name, "off"))
        .collect();
    let (case, policy) = (case.to_string() + "\n", json!({"rules": off}).to_string());
    with_case(
        &case,
        Evidence::Image,
        &policy,
        |policy, request, _, evidence| {
            let mut budget = Budget::WHOLE;
            let allocations = allocation_counter::measure(|| {
                drop(engine::run_within(&mut budget, policy, request, evidence).unwrap())
            });
            [
                Budget::WHOLE.steps - budget.steps,
                allocations.count_total as usize,
            ]
        },
    )
}

#[test]
fn every_rule_costs_about_as_much_more_as_the_spec_is_larger() {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    let mut wrong = Vec::new();
    for (dimension, make) in DIMENSIONS {
        let names: Vec<_> = (0..600)
            .map(|index| format!("NAME_{}_{index}", random.u32(..1 << 20)))
            .collect();
        let (small, large) = (make(&names[..60]), make(&names));
        for rule in rules::ALL {
            let (small, large) = (cost(&small, rule.name), cost(&large, rule.name));
            if small
                .iter()
                .zip(large)
                .any(|(small, large)| large > 25 * small)
            {
                wrong.push(format!(
                    "{} with more {dimension}: {small:?}, then {large:?}",
                    rule.name
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "SEED={seed}\n{}", wrong.join("\n"));
}
