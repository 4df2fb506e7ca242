use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;

use super::shared::PolicyOption;
use super::writing::print;
use crate::policy::Policy;
use crate::rules;
use crate::rules::rule::Rule;
use crate::text::UnknownName;

#[derive(clap::Args)]
pub struct Options {
    /// A name from `seaworthy rules`
    rule: String,
    #[command(flatten)]
    policy: PolicyOption,
}

pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    let policy = options.policy.load()?;
    if let Some(custom) = policy
        .custom_rules
        .iter()
        .find(|rule| rule.name == options.rule)
    {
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
    let rule = rules::named(&options.rule).with_context(|| {
        UnknownName::new("rule", &options.rule, &rules::names().collect::<Vec<_>>())
    })?;
    print(|out| write_page(rule, &policy, out))?;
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
