//! One page with no script and nothing to load, to pass around.

use std::io::{self, Write};

use super::report::{Report, Row};
use crate::text::markup;

const STYLE: &str = include_str!("page.css");

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>"
    )?;
    writeln!(
        out,
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\"/>"
    )?;
    writeln!(
        out,
        "<title>seaworthy report</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n<h1>seaworthy report</h1>"
    )?;
    writeln!(
        out,
        "<p>{} <span class=\"quiet\">{}</span></p>",
        markup(&report.totals()),
        jiff::Timestamp::now().strftime("%Y-%m-%d %H:%M UTC")
    )?;
    if let Some(refusals) = report.refusals() {
        writeln!(out, "<h2>What enforcing would refuse</h2>")?;
        match refusals.is_empty() {
            true => writeln!(out, "<p>Nothing.</p>")?,
            false => writeln!(out, "<table>\n<tr><th>Namespace</th><th>Workloads</th></tr>")?,
        }
        refusals.iter().try_for_each(|(namespace, names)| {
            writeln!(out, "<tr><td>{}</td><td>{}</td></tr>", markup(namespace), markup(&names.join(", ")))
        })?;
        write!(out, "{}", if refusals.is_empty() { "" } else { "</table>\n" })?;
    }
    for (title, rows) in [("Findings, the worst first", &report.findings), ("Waived", &report.waived)]
        .into_iter()
        .filter(|(_, rows)| !rows.is_empty())
    {
        writeln!(out, "<h2>{title}</h2>")?;
        rows.chunk_by(Row::is_on_same_object).try_for_each(|rows| section(rows, out))?;
    }
    let remarks: Vec<_> = report.errors.iter().map(ToString::to_string).chain(report.notes.iter().cloned()).collect();
    if !remarks.is_empty() {
        writeln!(
            out,
            "<h2>Not checked</h2>\n<ul>{}</ul>",
            remarks.iter().map(|text| format!("<li>{}</li>", markup(text))).collect::<String>()
        )?;
    }
    writeln!(out, "</body>\n</html>")
}

fn section(rows: &[Row], out: &mut impl Write) -> io::Result<()> {
    let first = &rows[0];
    let aside = first.pods.as_deref().or(first.file.as_deref()).unwrap_or_default();
    writeln!(out, "<section>\n<h3>{} <span class=\"quiet\">{}</span></h3>", markup(&first.object()), markup(aside))?;
    for row in rows {
        let class = if row.waiver.is_some() { "waived" } else { row.action.name() };
        writeln!(
            out,
            "<div class=\"finding\"><span class=\"badge {class}\">{class}</span> <b>{}</b> <code>{}</code>",
            markup(&row.rule),
            markup(&row.headline)
        )?;
        row.details.iter().try_for_each(|line| writeln!(out, "<p>{}</p>", markup(line)))?;
        writeln!(out, "</div>")?;
    }
    writeln!(out, "</section>")
}
