//! What holds in one namespace, and where each setting comes from.

use std::io::{self, Write};

use crate::analysis::annotations::MAX_REPLICAS_ANNOTATION;
use crate::k8s::metadata::Metadata;
use crate::policy::Policy;
use crate::policy::action::{MODE_LABEL, Mode};
use crate::rules;
use crate::text::{glob, printable};

pub fn write(policy: &Policy, namespace: &Metadata, out: &mut impl Write) -> io::Result<()> {
    let source = |key: &str| {
        policy
            .set_by
            .get(key)
            .map_or("the embedded policy", String::as_str)
    };
    let hard_max = policy.settings.hard_max_replicas;
    let mode = match namespace
        .labels
        .get(MODE_LABEL)
        .and_then(|name| Mode::named(name))
    {
        Some(labelled) => (labelled, "the Namespace's label"),
        None if policy.mode == Mode::Enforce && policy.only_warns_in(&namespace.name) => {
            (Mode::Warn, "warnOnlyNamespaces")
        }
        None => (policy.mode, source("mode")),
    };
    let max = match namespace
        .annotations
        .get(MAX_REPLICAS_ANNOTATION)
        .and_then(|text| text.trim().parse::<i64>().ok())
    {
        Some(annotated) => (annotated.min(hard_max), "the Namespace's annotation"),
        None => (policy.settings.max_replicas, source("replicas.max")),
    };
    writeln!(
        out,
        "{}\n",
        printable(&format!(
            "Policy in namespace {:?}: {}.",
            namespace.name,
            policy.origin()
        ))
    )?;
    let mut row = |setting: &str, value: &dyn ToString, from: &str| {
        writeln!(
            out,
            "{setting:<20} {:<8} {}",
            value.to_string(),
            printable(from)
        )
    };
    row("SETTING", &"VALUE", "FROM")?;
    row("mode", &mode.0.name(), mode.1)?;
    row("replicas.max", &max.0, max.1)?;
    row("replicas.hardMax", &hard_max, source("replicas.hardMax"))?;
    let built_in = rules::names()
        .filter(|name| !policy.has_custom_rule(name))
        .map(|name| -> &str { name });
    for rule in built_in.chain(policy.custom_rules.iter().map(|rule| rule.name.as_str())) {
        row(rule, &policy.action(rule), source(&format!("rules.{rule}")))?;
    }
    let is_here = |patterns: &Vec<String>| {
        patterns
            .iter()
            .any(|pattern| glob(pattern, &namespace.name))
    };
    for waiver in policy
        .waivers
        .iter()
        .filter(|waiver| waiver.namespaces.as_ref().is_none_or(is_here))
    {
        let rules = waiver
            .rules
            .as_ref()
            .map_or("any rule".to_owned(), |rules| rules.join(", "));
        writeln!(
            out,
            "{}",
            printable(&format!(
                "A waiver may hold here for {rules}: {}",
                waiver.reason
            ))
        )?;
    }
    Ok(())
}
