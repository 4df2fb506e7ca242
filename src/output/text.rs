//! Findings as a person reads them.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::{Report, Row};
use crate::model::text::{counted, list, printable};
use crate::policy::Action;

const BOLD: Style = Style::new().bold();

fn badge(row: &Row) -> String {
    let (colour, name) = match row.action {
        _ if row.waiver.is_some() => (AnsiColor::Green, "waived"),
        Action::Deny => (AnsiColor::Red, "deny"),
        Action::Warn => (AnsiColor::Yellow, "warn"),
        other => (AnsiColor::Cyan, other.name()),
    };
    let style = colour.on_default().bold();
    format!("{style}{name}{style:#}")
}

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let Some(refusals) = report.refusals() else {
        report.findings.iter().try_for_each(|row| in_file(row, out))?;
        return writeln!(out, "{}", report.totals());
    };
    report
        .findings
        .chunk_by(Row::is_on_same_object)
        .chain(report.waived.chunk_by(Row::is_on_same_object))
        .try_for_each(|rows| in_cluster(rows, out))?;
    let refused = if refusals.is_empty() {
        "nothing.".to_owned()
    } else {
        format!("{}, by namespace:", counted(refusals.values().map(Vec::len).sum(), "workload"))
    };
    writeln!(out, "{}\n\n{BOLD}Enforcing would refuse {refused}{BOLD:#}", report.totals())?;
    let width = refusals.keys().map(|namespace| namespace.len()).max().unwrap_or(0);
    refusals.iter().try_for_each(|(namespace, names)| {
        writeln!(out, "  {namespace:<width$}  {:>3}  {}", names.len(), printable(&list(names)))
    })
}

fn in_file(row: &Row, out: &mut impl Write) -> io::Result<()> {
    let place =
        row.file.as_ref().zip(row.line).map(|(file, line)| format!("{}:{line}: ", printable(file))).unwrap_or_default();
    let outcome = if row.action == Action::Deny { format!(" {}", row.outcome) } else { String::new() };
    writeln!(
        out,
        "{place}{}: {BOLD}{} {:?}{outcome}{BOLD:#}\n  [{}] {}",
        badge(row),
        printable(&row.kind),
        row.name,
        row.rule,
        row.headline
    )?;
    details(row, out)?;
    writeln!(out)
}

fn in_cluster(rows: &[Row], out: &mut impl Write) -> io::Result<()> {
    let pods = rows
        .iter()
        .find_map(|row| row.pods.as_ref())
        .map(|pods| format!("  ({})", printable(pods)))
        .unwrap_or_default();
    writeln!(out, "{BOLD}{}{BOLD:#}{pods}", rows[0].object())?;
    rows.iter().try_for_each(|row| {
        writeln!(out, "  {} [{}] {}", badge(row), row.rule, row.headline).and_then(|()| details(row, out))
    })?;
    writeln!(out)
}

fn details(row: &Row, out: &mut impl Write) -> io::Result<()> {
    row.details.iter().try_for_each(|line| writeln!(out, "    {line}"))
}
