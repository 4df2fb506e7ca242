use std::io::Write;
use std::process::ExitCode;

use super::shared::{ClusterOptions, FOUND, block_on};
use super::writing::print;
use crate::doctor::{Grade, diagnose};
use crate::text::printable;

#[derive(clap::Args)]
pub struct Options {
    /// Where to send the canary, a dry run that stores nothing
    #[arg(short, long, default_value = "default")]
    namespace: String,
    #[command(flatten)]
    cluster: ClusterOptions,
}

pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    let results = block_on(async {
        Ok(diagnose(&options.cluster.reach().await?, &options.namespace).await)
    })?;
    print(|out| {
        results.iter().try_for_each(|(grade, topic, text)| {
            let mark = match grade {
                Grade::Good => "ok",
                Grade::Unknown => "?",
                Grade::Bad => "FAIL",
            };
            writeln!(out, "{mark:<5}{topic:<14}{}", printable(text))
        })
    })?;
    Ok(if results.iter().any(|(grade, ..)| *grade == Grade::Bad) {
        FOUND.into()
    } else {
        ExitCode::SUCCESS
    })
}
