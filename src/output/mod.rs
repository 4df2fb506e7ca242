//! Findings, for terminals, for programs and for Prometheus.

pub mod baseline;
mod ci;
pub mod failing;
pub mod history;
mod html;
pub mod metrics;
pub mod policy;
pub mod report;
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
        Format::Sarif => ci::sarif(report, out),
        Format::Junit => ci::junit(report, failing, out),
        Format::Github => ci::github(report, out),
        Format::Gitlab => ci::gitlab(report, out),
        Format::Html => html::write(report, out),
    }
}
