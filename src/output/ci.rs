//! JUnit, GitHub's annotations and GitLab's Code Quality report, and what those share with SARIF.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::report::{Report, Row};
use crate::policy::action::Action;
use crate::text::printable;

pub fn level(action: Action, mildest: &'static str) -> &'static str {
    match action {
        Action::Deny => "error",
        Action::Warn | Action::Patch => "warning",
        _ => mildest,
    }
}

pub fn sentence(row: &Row) -> String {
    format!("{}: {}\nFix: {}", row.object(), row.message, row.fix)
}

/// From the working directory, which is the top of the checkout in a pipeline.
pub fn relative(file: &str) -> &str {
    let inside = std::env::current_dir()
        .ok()
        .and_then(|top| Path::new(file).strip_prefix(top).ok()?.to_str());
    if file == "<stdin>" {
        "stdin"
    } else {
        inside.unwrap_or(file).trim_start_matches("./")
    }
}

/// These formats demand a file, so an object of a cluster gets a made-up one.
pub fn path_of(row: &Row) -> String {
    let of_cluster = || {
        ["cluster", &row.namespace, &row.kind, &row.name]
            .join("/")
            .replace("//", "/")
    };
    row.file
        .as_deref()
        .map_or_else(of_cluster, |file| relative(file).to_owned())
}

/// From the baseline's key, so that it survives moved lines and new releases. Its place in a file's findings tells twins apart.
pub fn fingerprints(rows: &[&Row]) -> Vec<String> {
    let mut counts = HashMap::new();
    let fingerprint = |row: &&Row| {
        let key = json!([path_of(row), row.identity()]).to_string();
        let hash = crate::hash::sha256_hex(key.as_bytes())[..16].to_owned();
        format!(
            "{hash}:{}",
            counts
                .entry(key)
                .and_modify(|count| *count += 1)
                .or_insert(1)
        )
    };
    rows.iter().map(fingerprint).collect()
}

/// A case for each finding and error. A clean run is one passing case, since some readers take none for a failure.
pub fn junit(report: &Report, failing: Action, out: &mut impl Write) -> io::Result<()> {
    let mut suite = TestSuite::new("seaworthy");
    let case = |class: &str, name: &str, status| {
        let mut case = TestCase::new(&*printable(name), status);
        case.set_classname(&*printable(class));
        case
    };
    for row in &report.findings {
        let (name, text) = (format!("{} {}", row.rule, row.field), with_place(row));
        let mut entry = case(&row.object(), &name, TestCaseStatus::success());
        if row.action >= failing {
            entry.status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            entry
                .status
                .set_type(row.action.name())
                .set_message(&row.message)
                .set_description(text);
        } else {
            entry.set_system_out(format!("{}: {text}", row.action));
        }
        suite.add_test_case(entry);
    }
    for problem in &report.errors {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(problem.to_string());
        suite.add_test_case(case(&problem.file, "input", status));
    }
    if suite.tests == 0 {
        suite.add_test_case(case(
            "seaworthy",
            &report.totals(),
            TestCaseStatus::success(),
        ));
    }
    let mut all = quick_junit::Report::new("seaworthy");
    all.add_test_suite(suite)
        .serialize(out)
        .map_err(io::Error::other)
}

fn with_place(row: &Row) -> String {
    let line = row.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = row
        .file
        .as_deref()
        .map(|file| format!("{}{line}: ", printable(relative(file))));
    place.unwrap_or_default() + &sentence(row)
}

pub fn github(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let data = |text: &str| {
        text.replace('%', "%25")
            .lines()
            .map(|line| printable(line).into_owned())
            .collect::<Vec<_>>()
            .join("%0A")
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let mut annotate =
        |level: &str, file: Option<&str>, line: Option<usize>, title: &str, text: &str| {
            let place = file
                .map(|file| {
                    format!(
                        "file={},line={},",
                        property(file.trim_start_matches("./")),
                        line.unwrap_or(1)
                    )
                })
                .unwrap_or_default();
            writeln!(
                out,
                "::{level} {place}title={}::{}",
                property(title),
                data(text)
            )
        };
    report.findings.iter().try_for_each(|row| {
        annotate(
            level(row.action, "notice"),
            row.file.as_deref(),
            row.line,
            &row.rule,
            &with_place(row),
        )
    })?;
    report.errors.iter().try_for_each(|problem| {
        annotate(
            "error",
            Some(&problem.file),
            problem.line,
            "unusable input",
            &problem.message,
        )
    })
}

pub fn gitlab(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let issue = |name: &str,
                 severity: &str,
                 text: String,
                 fingerprint: String,
                 path: &str,
                 line: Option<usize>| {
        let location = json!({"path": path, "lines": {"begin": line.unwrap_or(1)}});
        json!({"check_name": name, "severity": severity, "description": text, "fingerprint": fingerprint, "location": location})
    };
    let findings = report
        .findings
        .iter()
        .zip(fingerprints(&Vec::from_iter(&report.findings)))
        .map(|(row, fingerprint)| {
            let severity = match row.action {
                Action::Deny => "critical",
                Action::Warn | Action::Patch => "minor",
                _ => "info",
            };
            issue(
                &row.rule,
                severity,
                sentence(row),
                fingerprint,
                &path_of(row),
                row.line,
            )
        });
    let errors = report.errors.iter().map(|problem| {
        issue(
            "unusable-input",
            "blocker",
            problem.message.clone(),
            problem.to_string(),
            relative(&problem.file),
            problem.line,
        )
    });
    writeln!(out, "{:#}", Value::from_iter(findings.chain(errors)))
}
