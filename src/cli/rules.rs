use std::io::Write;
use std::process::ExitCode;

use super::policies::ChosenPolicy;
use super::shared::{ClusterOptions, PolicyOption, block_on};
use super::writing::print;
use crate::text::printable;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    policy: PolicyOption,
    /// Show what holds in this namespace of your cluster, and where it comes from
    #[arg(short, long, conflicts_with = "markdown")]
    namespace: Option<String>,
    #[command(flatten)]
    cluster: ClusterOptions,
    /// Print every rule's manual page, as Markdown
    #[arg(long)]
    markdown: bool,
}

pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    if let Some(namespace) = &options.namespace {
        return block_on(in_namespace(&options, namespace));
    }
    let policy = options.policy.load()?;
    print(|out| {
        if options.markdown {
            writeln!(
                out,
                "# Rules\n\nThis page is the output of `seaworthy rules --markdown`. `seaworthy explain RULE` shows one rule."
            )?;
            return crate::rules::ALL.iter().try_for_each(|rule| {
                writeln!(out).and_then(|()| super::explain::write_page(rule, &policy, out))
            });
        }
        let built_in = crate::rules::ALL
            .iter()
            .filter(|rule| !policy.has_custom_rule(rule.name))
            .map(|rule| (rule.name, rule.summary()));
        let mut all = built_in
            .map(|(name, summary)| (name as &str, summary))
            .chain(
                policy
                    .custom_rules
                    .iter()
                    .map(|rule| (rule.name.as_str(), rule.message.clone())),
            );
        all.try_for_each(|(name, summary)| {
            writeln!(out, "{name:<20} {:<6} {summary}", policy.action(name))
        })
    })?;
    Ok(ExitCode::SUCCESS)
}

async fn in_namespace(options: &Options, name: &str) -> anyhow::Result<ExitCode> {
    let live = options.cluster.reach().await?;
    let ChosenPolicy {
        policy,
        notes,
        gaps,
        ..
    } = ChosenPolicy::of(&options.policy, Some(&live), Some(name), &[], None).await?;
    notes
        .iter()
        .for_each(|note| eprintln!("note: {}", printable(note)));
    let (policy, namespace) = super::policies::in_namespace(policy, &live, name).await?;
    print(|out| {
        gaps.iter()
            .try_for_each(|gap| writeln!(out, "Warning: {}", printable(gap)))?;
        crate::output::policy::write(&policy, &namespace, out)
    })?;
    Ok(ExitCode::SUCCESS)
}
