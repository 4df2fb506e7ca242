//! One page with no script and nothing to load, to pass around.

use std::io::{self, Write};

use super::failing::Failing;
use super::report::{Report, Row};
use crate::text::markup;

const STYLE: &str = include_str!("page.css");

pub(super) fn page(
    title: &str,
    out: &mut dyn Write,
    body: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    writeln!(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>"
    )?;
    writeln!(
        out,
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>"
    )?;
    writeln!(
        out,
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\"/>"
    )?;
    writeln!(
        out,
        "<title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n<h1>{title}</h1>"
    )?;
    body(out)?;
    writeln!(out, "</body>\n</html>")
}

pub(super) fn table(heads: &[&str], rows: &[Vec<String>], out: &mut dyn Write) -> io::Result<()> {
    if rows.is_empty() {
        return writeln!(out, "<p>None.</p>");
    }
    writeln!(
        out,
        "<table>\n<tr><th>{}</th></tr>",
        heads.join("</th><th>")
    )?;
    for row in rows {
        writeln!(
            out,
            "<tr>{}</tr>",
            row.iter()
                .map(|cell| format!("<td>{}</td>", markup(cell)))
                .collect::<String>()
        )?;
    }
    writeln!(out, "</table>")
}

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    page("seaworthy report", out, |out| {
        let now = jiff::Timestamp::now().strftime("%Y-%m-%d %H:%M UTC");
        writeln!(
            out,
            "<p>{} <span class=\"quiet\">{now}</span></p>",
            markup(&report.totals())
        )?;
        for (when, refusals) in report.refusals().into_iter().flatten() {
            writeln!(
                out,
                "<h2>What enforcing would refuse {}</h2>\n<p>{}</p>",
                when.words(),
                when.meaning()
            )?;
            let rows: Vec<_> = refusals
                .iter()
                .map(|(namespace, names)| vec![namespace.to_string(), names.join(", ")])
                .collect();
            table(&["Namespace", "Workloads"], &rows, out)?;
        }
        report
            .failing
            .first()
            .map(|_| writeln!(out, "<h2>Failing now</h2>"))
            .transpose()?;
        report
            .failing
            .iter()
            .try_for_each(|failing| failure(failing, out))?;
        let lists = [
            ("Findings, the worst first", &report.findings),
            ("Waived", &report.waived),
        ];
        for (title, rows) in lists.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            writeln!(out, "<h2>{title}</h2>")?;
            rows.chunk_by(Row::is_on_same_object)
                .try_for_each(|rows| section(rows, out))?;
        }
        let remarks = report
            .errors
            .iter()
            .map(ToString::to_string)
            .chain(report.notes.iter().cloned());
        match remarks
            .map(|text| format!("<li>{}</li>", markup(&text)))
            .collect::<String>()
        {
            items if items.is_empty() => Ok(()),
            items => writeln!(out, "<h2>Not checked</h2>\n<ul>{items}</ul>"),
        }
    })
}

fn failure(failing: &Failing, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "<section>\n<h3>{} <span class=\"quiet\">{}</span></h3>",
        markup(&failing.object()),
        markup(&failing.pods)
    )?;
    for (sentence, lines) in failing.parts() {
        writeln!(out, "<p>{}</p>", markup(&sentence))?;
        let text: Vec<_> = lines.iter().map(|line| markup(line)).collect();
        text.first()
            .map(|_| writeln!(out, "<pre>{}</pre>", text.join("\n")))
            .transpose()?;
    }
    writeln!(out, "</section>")
}

fn section(rows: &[Row], out: &mut dyn Write) -> io::Result<()> {
    let first = &rows[0];
    let aside = first
        .pods
        .as_deref()
        .or(first.file.as_deref())
        .unwrap_or_default();
    writeln!(
        out,
        "<section>\n<h3>{} <span class=\"quiet\">{}</span></h3>",
        markup(&first.object()),
        markup(aside)
    )?;
    for row in rows {
        let class = if row.waiver.is_some() {
            "waived"
        } else {
            row.action.name()
        };
        writeln!(
            out,
            "<div class=\"finding\"><span class=\"badge {class}\">{class}</span> <b>{}</b> <code>{}</code>",
            markup(&row.rule),
            markup(&row.headline)
        )?;
        row.details
            .iter()
            .try_for_each(|line| writeln!(out, "<p>{}</p>", markup(line)))?;
        writeln!(out, "</div>")?;
    }
    writeln!(out, "</section>")
}
