//! Findings as a person reads them.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use super::report::{Report, Row};
use crate::manifests::files::Excerpt;
use crate::policy::action::Action;
use crate::text::{counted, list, printable};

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

/// As a compiler shows an error: the line, with a caret under the value.
fn in_file(row: &Row, out: &mut impl Write) -> io::Result<()> {
    let level = match row.action {
        Action::Deny => Level::ERROR,
        Action::Warn => Level::WARNING,
        _ => Level::INFO,
    };
    let outcome = if row.action == Action::Deny { format!(" {}", row.outcome) } else { String::new() };
    let title = format!("{} {:?}{outcome}", printable(&row.kind), row.name);
    let file = printable(row.file.as_deref().unwrap_or_default());
    let mut group = Group::with_title(level.with_name(row.action.name()).primary_title(title).id(&row.rule));
    group = match &row.excerpt {
        Some(Excerpt { line, text, span }) => group.element(
            Snippet::source(text).path(&*file).line_start(*line).annotation(AnnotationKind::Primary.span(span.clone())),
        ),
        None => group.element(Origin::path(&*file).line(row.line.unwrap_or(1))),
    };
    let messages = [&row.headline].into_iter().chain(&row.details).map(|line| Level::NOTE.no_name().message(line));
    writeln!(out, "{}\n", Renderer::styled().render(&[group.elements(messages)]))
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
