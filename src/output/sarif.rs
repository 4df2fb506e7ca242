//! Findings as a SARIF log.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_sarif::sarif::{
    self, ArtifactLocation, Invocation, Location, LogicalLocation, Notification, PhysicalLocation,
    Region, ReportingDescriptor, Run, Sarif, Suppression, ToolComponent,
};

use super::ci::{fingerprints, level, path_of, relative, sentence};
use super::report::{Report, Row};
use crate::manifests::files::Problem;

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    // GitHub ignores `suppressions`, and would open an alert for each waived finding.
    let waived = if report.shows_waived {
        &report.waived[..]
    } else {
        &[]
    };
    let rows: Vec<_> = report.findings.iter().chain(waived).collect();
    let rules: BTreeSet<_> = rows.iter().map(|row| row.rule.as_str()).collect();
    let driver = ToolComponent::builder()
        .name("seaworthy")
        .version(env!("CARGO_PKG_VERSION"))
        .rules(Vec::from_iter(rules.into_iter().map(descriptor)))
        .build();
    let invocation = Invocation::builder()
        .execution_successful(report.errors.is_empty())
        .tool_execution_notifications(Vec::from_iter(report.errors.iter().map(notification)))
        .build();
    let results = rows
        .iter()
        .zip(fingerprints(&rows))
        .map(|(row, fingerprint)| result(row, fingerprint));
    let run = Run::builder()
        .tool(driver)
        .invocations(vec![invocation])
        .results(Vec::from_iter(results))
        .build();
    let log = Sarif::builder()
        .schema(sarif::SCHEMA_URL)
        .version(sarif::Version::V2_1_0.to_string())
        .runs(vec![run])
        .build();
    writeln!(out, "{}", serde_json::to_string_pretty(&log)?)
}

fn descriptor(name: &str) -> ReportingDescriptor {
    let (summary, manual) = crate::rules::named(name)
        .map_or((name.to_owned(), "A rule of the policy."), |rule| {
            (rule.summary(), rule.manual)
        });
    let help = sarif::MultiformatMessageString::builder()
        .text(manual)
        .markdown(manual)
        .build();
    ReportingDescriptor::builder()
        .id(name)
        .short_description(&summary)
        .help(help)
        .build()
}

fn location(file: &str, line: Option<usize>) -> Location {
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    let artifact = ArtifactLocation::builder()
        .uri(format!(
            "{scheme}{}",
            utf8_percent_encode(file, ESCAPED_IN_PATH)
        ))
        .build();
    let region = Region::builder()
        .start_line(line.unwrap_or(1).max(1) as i64)
        .build();
    Location::builder()
        .physical_location(
            PhysicalLocation::builder()
                .artifact_location(artifact)
                .region(region)
                .build(),
        )
        .build()
}

fn notification(problem: &Problem) -> Notification {
    let message = crate::text::masked(&problem.message);
    Notification::builder()
        .level("error")
        .message(&*message)
        .locations(vec![location(relative(&problem.file), problem.line)])
        .build()
}

fn result(row: &Row, fingerprint: String) -> sarif::Result {
    let mut location = location(&path_of(row), row.line);
    if row.file.is_none() {
        let name = format!("{}/{}/{}", row.namespace, row.kind, row.name);
        location.logical_locations = Some(vec![
            LogicalLocation::builder()
                .fully_qualified_name(name)
                .kind("resource")
                .build(),
        ]);
    }
    let mut result = sarif::Result::builder()
        .rule_id(&row.rule)
        .message(&sentence(row))
        .locations(vec![location])
        .partial_fingerprints(BTreeMap::from([(
            "primaryLocationLineHash".to_owned(),
            fingerprint,
        )]))
        .build();
    result.level = level(row.action, "note").parse().ok();
    result.suppressions = row.waiver.as_ref().map(|waiver| {
        let mut suppression = Suppression::builder()
            .kind(if waiver.by == "policy" {
                "external"
            } else {
                "inSource"
            })
            .build();
        suppression.justification = waiver.reason.clone().into();
        vec![suppression]
    });
    result
}
