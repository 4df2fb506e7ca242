use std::io::Write;
use std::process::ExitCode;

use super::{PolicyOption, print};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    policy: PolicyOption,
    /// Print every rule's manual page, as Markdown
    #[arg(long)]
    markdown: bool,
}

pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    let policy = options.policy.load()?;
    print(|out| {
        if options.markdown {
            writeln!(
                out,
                "# Rules\n\nThis page is the output of `seaworthy rules --markdown`. `seaworthy explain RULE` shows one rule."
            )?;
        }
        crate::rules::ALL.iter().try_for_each(|rule| match options.markdown {
            true => writeln!(out).and_then(|()| super::explain::write_page(rule, &policy, out)),
            false => writeln!(out, "{:<20} {:<6} {}", rule.name, policy.action(rule.name), rule.summary()),
        })
    })?;
    Ok(ExitCode::SUCCESS)
}
