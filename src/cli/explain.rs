use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use serde_json::{Value, json};

use super::check::{Input, check};
use super::policies::{ChosenPolicy, in_namespace};
use super::shared::{UNUSABLE, block_on};
use super::writing::print;
use crate::manifests::files::STDIN;
use crate::policy::Policy;
use crate::rules;
use crate::rules::rule::Rule;
use crate::text::UnknownName;
use crate::text::printable;

#[derive(clap::Args)]
#[command(mut_arg("paths", |arg| arg.value_name("RULE|PATH").help("A name from `seaworthy rules`, or manifests as `check` takes them")))]
pub struct Options {
    #[command(flatten)]
    input: Input,
}

pub fn run(Options { input }: Options) -> anyhow::Result<ExitCode> {
    let (name, local) = (input.paths[0].to_string_lossy(), input.policy.load()?);
    let is_rule = rules::named(&name).is_some() || local.has_custom_rule(&name);
    if !is_rule && (input.paths[0].exists() || name == STDIN) {
        return inferred_entries(&input);
    }
    let policy = match (
        input.cluster || input.namespace.is_some(),
        is_rule || input.policy.path.is_some(),
    ) {
        (true, _) => block_on(installed(&input))?,
        (false, true) => local,
        // It may be a custom rule of the cluster's.
        (false, false) => block_on(installed(&input)).unwrap_or(local),
    };
    rule(&policy, &name)
}

async fn installed(input: &Input) -> anyhow::Result<Policy> {
    let live = input.connection.reach().await?;
    let namespace = input
        .namespace
        .as_deref()
        .unwrap_or(live.0.default_namespace());
    let policy = ChosenPolicy::of(&input.policy, Some(&live), Some(namespace), &[], None)
        .await?
        .policy;
    match in_namespace(policy.clone(), &live, namespace).await {
        Err(_) if input.namespace.is_none() => Ok(policy),
        scoped => Ok(scoped?.0),
    }
}

/// As a policy, which a user may correct and pass to `--policy`.
fn inferred_entries(input: &Input) -> anyhow::Result<ExitCode> {
    let report = block_on(check(input, None))?;
    report
        .errors
        .iter()
        .for_each(|problem| eprintln!("error: {problem}"));
    let mut text = "apiVersion: seaworthy.dev/v1alpha1\nkind: Policy\nprograms:\n".to_owned();
    for (place, entry) in &report.inferred {
        let mut entry = serde_json::to_value(entry)?;
        drop_defaults(&mut entry);
        let lines = serde_saphyr::to_string(&[entry])?;
        text += &format!("  # Inferred for {}\n", printable(place));
        text.extend(lines.lines().map(|line| format!("  {line}\n")));
    }
    print(|out| out.write_all(text.as_bytes()))?;
    Ok(if report.errors.is_empty() {
        ExitCode::SUCCESS
    } else {
        UNUSABLE.into()
    })
}

fn drop_defaults(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_defaults),
        Value::Object(fields) => fields.retain(|_, field| {
            drop_defaults(field);
            ![json!(null), json!(false), json!(""), json!([]), json!({})].contains(field)
        }),
        _ => {}
    }
}

fn rule(policy: &Policy, name: &str) -> anyhow::Result<ExitCode> {
    if let Some(custom) = policy.custom_rules.iter().find(|rule| rule.name == name) {
        let (name, action) = (&custom.name, policy.action(&custom.name));
        print(|out| {
            writeln!(
                out,
                "## {name}\n\n{}\n\nFix: {}\n\nAction: `{action}`.\n\n```\n{}\n```",
                custom.message,
                custom.fix,
                custom.source.trim()
            )
        })?;
        return Ok(ExitCode::SUCCESS);
    }
    let rule = rules::named(name)
        .with_context(|| UnknownName::new("rule", name, &rules::names().collect::<Vec<_>>()))?;
    print(|out| write_page(rule, policy, out))?;
    Ok(ExitCode::SUCCESS)
}

pub fn write_page(rule: &Rule, policy: &Policy, out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "## {}\n\n{}\n\nAction: `{}`.\n",
        rule.name,
        rule.manual,
        policy.action(rule.name)
    )?;
    writeln!(
        out,
        "Found:\n\n```yaml\n{}```\n\nFine:\n\n```yaml\n{}```",
        rule.example.fails, rule.example.passes
    )
}
