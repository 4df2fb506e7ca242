//! Findings, for terminals, for programs and for Prometheus.

pub mod baseline;
mod ci;
pub mod failing;
pub mod history;
mod html;
pub mod metrics;
pub mod policy;
pub mod report;
mod sarif;
mod terminal;

use std::io::{self, Write};

use report::Report;

use crate::policy::action::Action;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Junit,
    Github,
    /// GitLab's Code Quality report
    Gitlab,
    Html,
}

/// `failing`: the mildest action that fails the run.
pub fn write(
    report: &Report,
    format: Format,
    failing: Action,
    out: &mut impl Write,
) -> io::Result<()> {
    match format {
        Format::Text => terminal::write(report, out),
        Format::Json => writeln!(out, "{}", serde_json::to_string_pretty(report)?),
        Format::Sarif => sarif::write(report, out),
        Format::Junit => ci::junit(report, failing, out),
        Format::Github => ci::github(report, out),
        Format::Gitlab => ci::gitlab(report, out),
        Format::Html => html::write(report, out),
    }
}

/// The text output as a block of Markdown, within the size that GitHub allows a step's summary.
pub fn summary(report: &Report) -> io::Result<String> {
    const MAX_CHARS: usize = 200_000;
    let mut styled = Vec::new();
    report
        .errors
        .iter()
        .try_for_each(|problem| writeln!(styled, "error: {problem}"))?;
    terminal::write(report, &mut styled)?;
    let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&styled)).to_string();
    // Indented, since the text could close a fence.
    let block: String = crate::text::shorten(&text, MAX_CHARS)
        .lines()
        .map(|line| format!("    {line}\n"))
        .collect();
    Ok(format!("### seaworthy\n\n{}\n\n{block}", report.totals()))
}
