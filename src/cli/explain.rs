use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;

use super::PolicyOption;
use super::writing::print;
use crate::model::text::unknown;
use crate::policy::Policy;
use crate::rules::{self, Rule};

#[derive(clap::Args)]
pub struct Options {
    /// A name from `seaworthy rules`
    rule: String,
    #[command(flatten)]
    policy: PolicyOption,
}

pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    let policy = options.policy.load()?;
    if let Some(own) = policy.custom_rules.iter().find(|rule| rule.name == options.rule) {
        let (name, action) = (&own.name, policy.action(&own.name));
        print(|out| {
            writeln!(
                out,
                "## {name}\n\n{}\n\nFix: {}\n\nAction: `{action}`.\n\n```\n{}\n```",
                own.message,
                own.fix,
                own.source.trim()
            )
        })?;
        return Ok(ExitCode::SUCCESS);
    }
    let rule = rules::named(&options.rule)
        .with_context(|| unknown("rule", &options.rule, &rules::names().collect::<Vec<_>>()))?;
    print(|out| write_page(rule, &policy, out))?;
    Ok(ExitCode::SUCCESS)
}

pub fn write_page(rule: &Rule, policy: &Policy, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "## {}\n\n{}\n\nAction: `{}`.\n", rule.name, rule.manual, policy.action(rule.name))?;
    let given = if rule.example.fails.contains("given:") { "; `given` lists other objects" } else { "" };
    writeln!(
        out,
        "```yaml\n# Found (only the fields that matter{given}):\n{}\n---\n# Fine:\n{}\n```",
        rule.example.fails, rule.example.passes
    )
}
