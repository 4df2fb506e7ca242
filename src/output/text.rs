//! Findings as a person reads them.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::{Report, Row};
use crate::model::text::{counted, printable};
use crate::policy::Action;

const BOLD: Style = Style::new().bold();

fn style(action: Action) -> Style {
    let colour = match action {
        Action::Deny => AnsiColor::Red,
        Action::Warn => AnsiColor::Yellow,
        _ => AnsiColor::Cyan,
    };
    colour.on_default().bold()
}

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    for row in &report.findings {
        write_row(row, out)?;
    }
    let counts = [
        (Action::Deny, "denial"),
        (Action::Patch, "patched fault"),
        (Action::Warn, "warning"),
        (Action::Audit, "audit finding"),
    ];
    let counts = counts.map(|(action, noun)| (report.count(action), noun)).into_iter().filter(|(count, _)| *count > 0);
    let counts: Vec<_> = counts.map(|(count, noun)| counted(count, noun)).collect();
    let counts = if counts.is_empty() { "no findings".to_owned() } else { counts.join(", ") };
    let errors = if report.errors.is_empty() {
        String::new()
    } else {
        format!("; {} in the input", counted(report.errors.len(), "error"))
    };
    writeln!(out, "Checked {}: {counts}{errors}.", counted(report.workloads, "workload"))
}

fn write_row(row: &Row, out: &mut impl Write) -> io::Result<()> {
    let colour = style(row.action);
    let place =
        row.file.as_ref().zip(row.line).map(|(file, line)| format!("{}:{line}: ", printable(file))).unwrap_or_default();
    let outcome = if row.action == Action::Deny { format!(" {}", row.outcome) } else { String::new() };
    writeln!(
        out,
        "{place}{colour}{}{colour:#}: {BOLD}{} {:?}{outcome}{BOLD:#}",
        row.action,
        printable(&row.kind),
        row.name
    )?;
    writeln!(out, "  [{}] {}", row.rule, row.headline)?;
    row.details.iter().try_for_each(|line| writeln!(out, "    {line}"))?;
    writeln!(out)
}
