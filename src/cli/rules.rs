use std::io::Write;
use std::process::ExitCode;

use super::shared::PolicyOption;
use super::writing::print;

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
            return crate::rules::ALL
                .iter()
                .try_for_each(|rule| writeln!(out).and_then(|()| super::explain::write_page(rule, &policy, out)));
        }
        let built_in = crate::rules::ALL
            .iter()
            .filter(|rule| !policy.has_custom_rule(rule.name))
            .map(|rule| (rule.name, rule.summary()));
        let mut all = built_in
            .map(|(name, summary)| (name as &str, summary))
            .chain(policy.custom_rules.iter().map(|rule| (rule.name.as_str(), rule.message.clone())));
        all.try_for_each(|(name, summary)| writeln!(out, "{name:<20} {:<6} {summary}", policy.action(name)))
    })?;
    Ok(ExitCode::SUCCESS)
}
