//! The history of outcomes, as text and as a page with a chart.

use std::io::{self, Write};

use super::html::{page, table};
use crate::history::record::{Call, Counts};
use crate::history::summary::{Day, Named, Summary, Totals};
use crate::text::{counted, markup, printable, shell_word};

const RAN_TITLE: &str = "Would have been refused, and ran";
const REFUSED_TITLE: &str = "Refused, or would have been";
const MISSED_TITLE: &str = "Failed with no finding";
const RULE_HEADS: [&str; 6] = ["Namespace", "Rule", "Enforcing", "Applies", "Failed", "Ran"];

/// `1,203`
fn grouped(number: u32) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

/// To the question whether it is safe to enforce.
fn answer(Summary { totals, .. }: &Summary) -> String {
    let flagged = totals.would_be_refused;
    match (flagged.ran, flagged.unsettled()) {
        _ if totals.applies == 0 => {
            "There is nothing to go by yet, since no apply has been reviewed.".to_owned()
        }
        (0, 0) => "Enforcing would have stopped nothing that worked.".to_owned(),
        (0, open) => format!(
            "So far, enforcing would have stopped nothing that worked. The outcome of {} is not known.",
            grouped(open)
        ),
        (1, _) => {
            "Enforcing would have stopped 1 apply that worked. Waive or mend it first.".to_owned()
        }
        (ran, _) => format!(
            "Enforcing would have stopped {} applies that worked. Waive or mend them first.",
            grouped(ran)
        ),
    }
}

fn refused_rows(all: &[Named]) -> Vec<Vec<String>> {
    let rows = named_rows(all).into_iter().zip(all);
    rows.map(|(row, named)| [&row[..2], &[named.rules.join(", ")]].concat())
        .collect()
}

fn sentences(Summary { days, totals, .. }: &Summary) -> Vec<String> {
    let Totals {
        applies,
        refused,
        would_be_refused,
        warned,
        without_finding,
    } = totals;
    let outcomes = |counts: &Counts| match (counts.applies, counts.unsettled()) {
        (0, _) => ".".to_owned(),
        (_, 0) => format!(
            ": {} then failed, {} ran.",
            grouped(counts.failed),
            grouped(counts.ran)
        ),
        (_, open) => format!(
            ": {} then failed, {} ran, {} not known.",
            grouped(counts.failed),
            grouped(counts.ran),
            grouped(open)
        ),
    };
    let (period, noun) = (
        counted(*days as usize, "day"),
        if *applies == 1 { "apply" } else { "applies" },
    );
    let mut all = vec![
        format!(
            "In {period}, {} {noun}. {} would have been refused{}",
            grouped(*applies),
            grouped(would_be_refused.applies),
            outcomes(would_be_refused)
        ),
        format!(
            "{} would have been warned of a failure{}",
            grouped(warned.applies),
            outcomes(warned)
        ),
        format!(
            "{} failed with no finding.",
            grouped(without_finding.failed)
        ),
    ];
    all.extend(
        (*refused > 0).then(|| format!("{} were refused, where it enforces.", grouped(*refused))),
    );
    all
}

fn rule_rows(summary: &Summary) -> Vec<Vec<String>> {
    let rows = summary.by_namespace_and_rule.iter().map(|row| {
        let (
            Counts {
                applies,
                failed,
                ran,
            },
            is_refused,
        ) = (row.counts, row.action == Call::Refused);
        let outcomes = [failed, ran].map(|count| {
            if is_refused {
                "-".to_owned()
            } else {
                grouped(count)
            }
        });
        [
            row.namespace.clone(),
            row.rule.clone(),
            row.action.name().to_owned(),
            grouped(applies),
        ]
        .into_iter()
        .chain(outcomes)
        .collect()
    });
    rows.collect()
}

fn named_rows(all: &[Named]) -> Vec<Vec<String>> {
    let row = |Named {
                   at,
                   namespace,
                   kind,
                   name,
                   waiver,
                   ..
               }: &Named| {
        let next = waiver.clone().unwrap_or_else(|| {
            format!(
                "seaworthy audit {}/{} -n {}",
                kind.to_lowercase(),
                shell_word(name),
                shell_word(namespace)
            )
        });
        vec![
            at.strftime("%Y-%m-%d %H:%M").to_string(),
            format!("{kind} {namespace}/{name}"),
            next,
        ]
    };
    all.iter().map(row).collect()
}

pub fn text(summary: &Summary, out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "{}\n",
        printable(&format!(
            "Cluster {}. Policy: {}.",
            summary.cluster, summary.policy
        ))
    )?;
    writeln!(out, "{}\n", answer(summary))?;
    sentences(summary)
        .iter()
        .try_for_each(|sentence| writeln!(out, "{sentence}"))?;
    let mut by_rule = rule_rows(summary);
    by_rule.splice(
        ..0,
        (!by_rule.is_empty()).then(|| RULE_HEADS.map(str::to_uppercase).to_vec()),
    );
    for (title, rows) in [
        (RAN_TITLE, named_rows(&summary.ran)),
        (MISSED_TITLE, named_rows(&summary.missed)),
        (REFUSED_TITLE, refused_rows(&summary.refused_workloads)),
        ("By namespace and rule", by_rule),
    ] {
        rows.first()
            .map(|_| writeln!(out, "\n{title}:"))
            .transpose()?;
        for row in &rows {
            let width = |column: usize| {
                rows.iter()
                    .map(|row| row[column].chars().count())
                    .max()
                    .unwrap_or(0)
            };
            let line: String = row
                .iter()
                .enumerate()
                .map(|(column, cell)| format!("  {cell:<0$}", width(column)))
                .collect();
            writeln!(out, "{}", printable(line.trim_end()))?;
        }
    }
    Ok(())
}

pub fn html(summary: &Summary, out: &mut impl Write) -> io::Result<()> {
    page("Is it safe to enforce?", out, |out| {
        let (cluster, policy, time) = (
            markup(&summary.cluster),
            markup(&summary.policy),
            summary.time.strftime("%Y-%m-%d %H:%M UTC"),
        );
        writeln!(
            out,
            "<p class=\"about\">Cluster <b>{cluster}</b> · policy: {policy} · {time}</p>"
        )?;
        writeln!(out, "<p class=\"lead\">{}</p>", answer(summary))?;
        sentences(summary)
            .iter()
            .try_for_each(|sentence| writeln!(out, "<p>{sentence}</p>"))?;
        let section =
            |title: &str, heads: &[&str], rows: &[Vec<String>], out: &mut dyn Write| match rows {
                [] => Ok(()),
                _ => writeln!(out, "<h2>{title}</h2>").and_then(|()| table(heads, rows, out)),
            };
        section(
            RAN_TITLE,
            &[
                "Applied (UTC)",
                "Workload",
                "The waiver that would cover it",
            ],
            &named_rows(&summary.ran),
            out,
        )?;
        section(
            MISSED_TITLE,
            &["Applied (UTC)", "Workload", "To see why"],
            &named_rows(&summary.missed),
            out,
        )?;
        writeln!(out, "<h2>Day by day</h2>")?;
        chart(&summary.by_day, out)?;
        section(
            REFUSED_TITLE,
            &["Applied (UTC)", "Workload", "Rules"],
            &refused_rows(&summary.refused_workloads),
            out,
        )?;
        section(
            "By namespace and rule",
            &RULE_HEADS,
            &rule_rows(summary),
            out,
        )
    })
}

/// The parts of a bar from the bottom up, each with its class and its name.
fn parts(totals: &Totals) -> [(&'static str, &'static str, u32); 5] {
    let flagged = totals.would_be_refused;
    [
        ("right", "would be refused, and failed", flagged.failed),
        ("wrong", "would be refused, and ran", flagged.ran),
        (
            "open",
            "would be refused, outcome not known",
            flagged.unsettled(),
        ),
        ("refused", "refused", totals.refused),
        (
            "missed",
            "failed with no finding",
            totals.without_finding.failed,
        ),
    ]
}

fn chart(days: &[Day], out: &mut dyn Write) -> io::Result<()> {
    const WIDTH: f64 = 900.0;
    const TOP: f64 = 10.0;
    const BASE: f64 = 190.0;
    const LEFT: f64 = 40.0;
    let highest = days
        .iter()
        .map(|day| parts(&day.totals).iter().map(|part| part.2).sum())
        .max()
        .unwrap_or(0u32)
        .max(1)
        .next_multiple_of(2);
    let (unit, step) = (
        (BASE - TOP) / f64::from(highest),
        (WIDTH - LEFT) / days.len().max(1) as f64,
    );
    writeln!(
        out,
        "<svg viewBox=\"0 0 {WIDTH} 215\" role=\"img\" aria-label=\"Refusals and missed failures, for each day\">"
    )?;
    for count in [0, highest / 2, highest] {
        let y = BASE - f64::from(count) * unit;
        writeln!(
            out,
            "<line x1=\"{LEFT}\" x2=\"{WIDTH}\" y1=\"{y:.1}\" y2=\"{y:.1}\"/><text x=\"32\" y=\"{:.1}\" text-anchor=\"end\">{count}</text>",
            y + 4.0
        )?;
    }
    for (index, Day { day, totals }) in days.iter().enumerate() {
        let (middle, width, mut y) = (
            LEFT + (index as f64 + 0.5) * step,
            (step * 0.6).min(48.0),
            BASE,
        );
        for (class, name, count) in parts(totals).into_iter().filter(|part| part.2 > 0) {
            let (x, height) = (middle - width / 2.0, f64::from(count) * unit);
            y -= height;
            let tip = format!("{day}: {count} {name}, of {} applies", totals.applies);
            writeln!(
                out,
                "<rect class=\"{class}\" x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\"><title>{tip}</title></rect>"
            )?;
        }
        if (days.len() - 1 - index).is_multiple_of(days.len().div_ceil(15)) {
            writeln!(
                out,
                "<text x=\"{middle:.1}\" y=\"208\" text-anchor=\"middle\">{}</text>",
                day.strftime("%b %-d")
            )?;
        }
    }
    let legend = parts(&Totals::default())
        .map(|(class, name, _)| format!("<span><i class=\"{class}\"></i>{name}</span>"));
    writeln!(out, "</svg>\n<p class=\"legend\">{}</p>", legend.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::record::Record;

    #[test]
    fn the_history_as_a_reader_sees_it() {
        let record = Record::parse(include_str!("../../tests/released/history.json")).unwrap();
        let summary = Summary::of(
            record,
            "prod <eu>".to_owned(),
            None,
            14,
            "2026-12-26T12:00:00Z".parse().unwrap(),
        );
        let (mut plain, mut page) = (Vec::new(), Vec::new());
        text(&summary, &mut plain)
            .and(html(&summary, &mut page))
            .unwrap();
        insta::assert_snapshot!(String::from_utf8(plain).unwrap());
        let page = String::from_utf8(page).unwrap();
        let parsed =
            roxmltree::Document::parse(page.trim_start_matches("<!DOCTYPE html>")).unwrap();
        assert_eq!(
            parsed
                .descendants()
                .filter(|node| node.has_tag_name("rect"))
                .count(),
            4
        );
    }
}
