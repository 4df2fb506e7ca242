//! Findings as a person reads them.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use super::failing::Failing;
use super::report::{Refusals, Report, Row, When};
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
        report
            .findings
            .iter()
            .try_for_each(|row| in_file(row, out))?;
        return writeln!(out, "{}", report.totals());
    };
    let mut unexplained: Vec<_> = report.failing.iter().collect();
    for rows in report
        .findings
        .chunk_by(Row::is_on_same_object)
        .chain(report.waived.chunk_by(Row::is_on_same_object))
    {
        in_cluster(rows, out)?;
        unexplained
            .extract_if(.., |failing| failing.object() == rows[0].object())
            .try_for_each(|failing| failure(failing, out))?;
        writeln!(out)?;
    }
    for failing in unexplained {
        writeln!(
            out,
            "{BOLD}{}{BOLD:#}  ({})",
            printable(&failing.object()),
            printable(&failing.pods)
        )?;
        failure(failing, out).and_then(|()| writeln!(out))?;
    }
    writeln!(out, "{}\n", report.totals())?;
    refusals
        .iter()
        .try_for_each(|(when, refusals)| refused(*when, refusals, out))
}

fn refused(when: When, refusals: &Refusals, out: &mut impl Write) -> io::Result<()> {
    let what = match refusals.values().map(Vec::len).sum() {
        0 => "nothing".to_owned(),
        count => counted(count, "workload"),
    };
    let meaning = if refusals.is_empty() {
        ""
    } else {
        when.meaning()
    };
    writeln!(
        out,
        "{}",
        format!(
            "{BOLD}Enforcing would refuse {what} {}.{BOLD:#} {meaning}",
            when.words()
        )
        .trim_end()
    )?;
    let width = refusals
        .keys()
        .map(|namespace| namespace.len())
        .max()
        .unwrap_or(0);
    refusals.iter().try_for_each(|(namespace, names)| {
        writeln!(
            out,
            "  {namespace:<width$}  {:>3}  {}",
            names.len(),
            printable(&list(names))
        )
    })
}

fn failure(failing: &Failing, out: &mut impl Write) -> io::Result<()> {
    let style = AnsiColor::Red.on_default().bold();
    for (index, (sentence, lines)) in failing.parts().into_iter().enumerate() {
        let lead = if index == 0 {
            format!("  {style}failing{style:#} ")
        } else {
            "    ".to_owned()
        };
        writeln!(out, "{lead}{}", printable(&sentence))?;
        lines
            .iter()
            .try_for_each(|line| writeln!(out, "      {}", printable(line)))?;
    }
    Ok(())
}

/// As a compiler shows an error: the line, with a caret under the value.
fn in_file(row: &Row, out: &mut impl Write) -> io::Result<()> {
    let level = match row.action {
        Action::Deny => Level::ERROR,
        Action::Warn => Level::WARNING,
        _ => Level::INFO,
    };
    let outcome = if row.action == Action::Deny {
        format!(" {}", row.outcome)
    } else {
        String::new()
    };
    let name = if row.name.is_empty() {
        String::new()
    } else {
        format!(" {:?}", row.name)
    };
    let title = format!("{}{name}{outcome}", printable(&row.kind));
    let file = printable(row.file.as_deref().unwrap_or_default());
    let mut group = Group::with_title(
        level
            .with_name(row.action.name())
            .primary_title(title)
            .id(&row.rule),
    );
    group = match &row.excerpt {
        Some(Excerpt { line, text, span }) => group.element(
            Snippet::source(text)
                .path(&*file)
                .line_start(*line)
                .annotation(AnnotationKind::Primary.span(span.clone())),
        ),
        None => group.element(
            row.line
                .into_iter()
                .fold(Origin::path(&*file), Origin::line),
        ),
    };
    let messages = [&row.headline]
        .into_iter()
        .chain(&row.details)
        .map(|line| Level::NOTE.no_name().message(line));
    writeln!(
        out,
        "{}\n",
        Renderer::styled().render(&[group.elements(messages)])
    )
}

fn in_cluster(rows: &[Row], out: &mut impl Write) -> io::Result<()> {
    let pods = rows
        .iter()
        .find_map(|row| row.pods.as_ref())
        .map(|pods| format!("  ({})", printable(pods)))
        .unwrap_or_default();
    writeln!(out, "{BOLD}{}{BOLD:#}{pods}", rows[0].object())?;
    rows.iter().try_for_each(|row| {
        writeln!(out, "  {} [{}] {}", badge(row), row.rule, row.headline)
            .and_then(|()| details(row, out))
    })
}

fn details(row: &Row, out: &mut impl Write) -> io::Result<()> {
    row.details
        .iter()
        .try_for_each(|line| writeln!(out, "    {line}"))
}
