//! SARIF, JUnit, GitHub's annotations and GitLab's Code Quality report.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::report::{Report, Row};
use crate::policy::action::Action;
use crate::text::markup;

fn level(action: Action, mildest: &'static str) -> &'static str {
    match action {
        Action::Deny => "error",
        Action::Warn | Action::Patch => "warning",
        _ => mildest,
    }
}

fn sentence(row: &Row) -> String {
    format!("{}: {}\nFix: {}", row.object(), row.message, row.fix)
}

/// From the working directory, which is the top of the checkout in a pipeline.
fn relative(file: &str) -> &str {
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
fn path_of(row: &Row) -> String {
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
fn fingerprints(rows: &[&Row]) -> Vec<String> {
    let mut counts = HashMap::new();
    let fingerprint = |row: &&Row| {
        let key = json!([path_of(row), row.identity()]).to_string();
        let digest = ring::digest::digest(&ring::digest::SHA256, key.as_bytes());
        let hash: String = digest.as_ref()[..8]
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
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

fn sarif_location(file: &str, line: Option<usize>) -> Value {
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    let uri = if file.starts_with('/') { "file://" } else { "" }.to_owned()
        + &file.bytes().map(escape).collect::<String>();
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line.unwrap_or(1).max(1)}}})
}

pub fn sarif(report: &Report, out: &mut impl Write) -> io::Result<()> {
    // GitHub ignores `suppressions`, and would open an alert for each waived finding.
    let all: Vec<_> = report
        .findings
        .iter()
        .chain(report.waived.iter().filter(|_| report.shows_waived))
        .collect();
    let describe = |name: &str| match crate::rules::named(name) {
        Some(rule) => {
            json!({"id": name, "shortDescription": {"text": rule.summary()}, "help": {"text": rule.manual, "markdown": rule.manual}})
        }
        None => {
            json!({"id": name, "shortDescription": {"text": name}, "help": {"text": "A rule of the policy."}})
        }
    };
    let result = |(row, fingerprint): (&&Row, String)| {
        let mut location = sarif_location(&path_of(row), row.line);
        if row.file.is_none() {
            location["logicalLocations"] = json!([{"fullyQualifiedName": format!("{}/{}/{}", row.namespace, row.kind, row.name), "kind": "resource"}]);
        }
        let mut result = json!({"ruleId": row.rule, "level": level(row.action, "note"), "message": {"text": sentence(row)}, "locations": [location]});
        result["partialFingerprints"] = json!({"primaryLocationLineHash": fingerprint});
        if let Some(waiver) = &row.waiver {
            result["suppressions"] = json!([{"kind": if waiver.by == "policy" { "external" } else { "inSource" }, "justification": waiver.reason}]);
        }
        result
    };
    let problems = report.errors.iter().map(|problem| json!({"level": "error", "message": {"text": problem.message}, "locations": [sarif_location(relative(&problem.file), problem.line)]}));
    let rules: Value = all
        .iter()
        .map(|row| row.rule.as_str())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(describe)
        .collect();
    let run = json!({
        "tool": {"driver": {"name": "seaworthy", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "invocations": [{"executionSuccessful": report.errors.is_empty(), "toolExecutionNotifications": Value::from_iter(problems)}],
        "results": Value::from_iter(all.iter().zip(fingerprints(&all)).map(result)),
    });
    writeln!(
        out,
        "{:#}",
        json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
    )
}

/// A case for each finding and error. A clean run is one passing case, since some readers take none for a failure.
pub fn junit(report: &Report, failing: Action, out: &mut impl Write) -> io::Result<()> {
    let mut cases = Vec::new();
    let mut case = |class: &str, name: &str, body: String| {
        cases.push(format!(
            "    <testcase classname=\"{}\" name=\"{}\">{body}</testcase>\n",
            markup(class),
            markup(name)
        ))
    };
    for row in &report.findings {
        let place = row
            .file
            .as_ref()
            .zip(row.line)
            .map(|(file, line)| format!("{file}:{line}: "))
            .unwrap_or_default();
        let text = sentence(row)
            .lines()
            .map(markup)
            .collect::<Vec<_>>()
            .join("\n");
        let body = match row.action >= failing {
            true => format!(
                "<failure type=\"{}\" message=\"{}\">{}{text}</failure>",
                row.action,
                markup(&row.message),
                markup(&place)
            ),
            false => format!(
                "<system-out>{}{}: {text}</system-out>",
                markup(&place),
                row.action
            ),
        };
        case(&row.object(), &format!("{} {}", row.rule, row.field), body);
    }
    report.errors.iter().for_each(|problem| {
        case(
            &problem.file,
            "input",
            format!("<error message=\"{}\"/>", markup(&problem.to_string())),
        )
    });
    if report.findings.is_empty() && report.errors.is_empty() {
        case("seaworthy", &report.totals(), String::new());
    }
    let failures = report
        .findings
        .iter()
        .filter(|row| row.action >= failing)
        .count();
    let counts = format!(
        "name=\"seaworthy\" tests=\"{}\" failures=\"{failures}\" errors=\"{}\"",
        cases.len(),
        report.errors.len()
    );
    writeln!(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite {counts}>\n{}  </testsuite>\n</testsuites>",
        cases.concat()
    )
}

pub fn github(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let data = |text: &str| {
        text.replace('%', "%25")
            .lines()
            .map(|line| crate::text::printable(line).into_owned())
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
            &sentence(row),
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
