//! The options and the exit status that `check` and `audit` share.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, anyhow, ensure};

use super::shared::{FOUND, UNUSABLE};
use super::writing::{print, write_atomically};
use crate::output::Format;
use crate::output::baseline::Baseline;
use crate::output::report::Report;
use crate::policy::action::Action;
use crate::text::{counted, printable};

#[derive(clap::Args)]
pub struct Reporting {
    /// How to print the findings
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub output: Format,
    /// In SARIF, also list waived findings, as suppressed results
    #[arg(long)]
    sarif_waived: bool,
    /// Also append the whole report to this file, as Markdown
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Exit 1 on warnings too
    #[arg(long)]
    fail_on_warnings: bool,
    /// Leave out the findings that this file lists
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept all present findings, by writing them to this file
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,
}

impl Reporting {
    /// The baseline is read first, so that a bad one costs no scan.
    pub fn run(&self, scan: impl FnOnce() -> anyhow::Result<Report>) -> anyhow::Result<ExitCode> {
        let read = |path: &PathBuf| {
            Baseline::read(path).map_err(|why| {
                anyhow!(
                    "cannot use {} as a baseline: {why}. --write-baseline makes one",
                    path.display()
                )
            })
        };
        if let Some(path) = &self.write_baseline {
            let holds_something = path
                .metadata()
                .is_ok_and(|file| file.is_file() && file.len() > 0);
            ensure!(
                !holds_something || read(path).is_ok(),
                "{} is no baseline, so it is not replaced. Give --write-baseline another name, or delete the file",
                path.display()
            );
        }
        let mut baseline = self.baseline.as_ref().map(read).transpose()?;
        let mut report = Report {
            shows_waived: self.sarif_waived,
            ..scan()?
        };
        report
            .notes
            .iter()
            .for_each(|note| eprintln!("note: {}", printable(note)));
        report
            .errors
            .iter()
            .for_each(|problem| eprintln!("error: {problem}"));
        if let Some(path) = &self.write_baseline {
            ensure!(
                report.errors.is_empty(),
                "{} was not written, since it would lack the findings of the unusable input",
                path.display()
            );
            let json = serde_json::to_string_pretty(baseline.insert(Baseline::of(&report)))? + "\n";
            write_atomically(path, json.as_bytes())
                .with_context(|| format!("cannot write {}", path.display()))?;
            eprintln!(
                "Wrote {} to {}.",
                counted(report.findings.len(), "finding"),
                path.display()
            );
        }
        baseline
            .into_iter()
            .for_each(|baseline| baseline.subtract_from(&mut report));
        let failing = if self.fail_on_warnings {
            Action::Warn
        } else {
            Action::Deny
        };
        print(|out| crate::output::write(&report, self.output, failing, out))?;
        if let Some(path) = &self.summary {
            let append = || {
                File::options()
                    .create(true)
                    .append(true)
                    .open(path)?
                    .write_all(crate::output::summary(&report)?.as_bytes())
            };
            append().with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(
            match (
                report.errors.is_empty(),
                report.findings.iter().any(|row| row.action >= failing),
            ) {
                (false, _) => UNUSABLE.into(),
                (true, true) => FOUND.into(),
                (true, false) => ExitCode::SUCCESS,
            },
        )
    }
}
