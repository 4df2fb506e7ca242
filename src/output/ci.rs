//! SARIF, JUnit and GitHub's annotations.

use std::collections::BTreeSet;
use std::io::{self, Write};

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

fn sarif_location(file: &str, line: Option<usize>) -> Value {
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    let uri = if file.starts_with('/') { "file://" } else { "" }.to_owned()
        + &file.trim_start_matches("./").bytes().map(escape).collect::<String>();
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line.unwrap_or(1).max(1)}}})
}

pub fn sarif(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let all = || report.findings.iter().chain(&report.waived);
    let describe = |name: &str| match crate::rules::named(name) {
        Some(rule) => {
            json!({"id": name, "shortDescription": {"text": rule.summary()}, "help": {"text": rule.manual, "markdown": rule.manual}})
        }
        None => json!({"id": name}),
    };
    let result = |row: &Row| {
        let in_cluster = || json!({"logicalLocations": [{"fullyQualifiedName": format!("{}/{}/{}", row.namespace, row.kind, row.name), "kind": "resource"}]});
        let location = row.file.as_ref().map_or_else(in_cluster, |file| sarif_location(file, row.line));
        let mut result = json!({"ruleId": row.rule, "level": level(row.action, "note"), "message": {"text": sentence(row)}, "locations": [location]});
        if let Some(waiver) = &row.waiver {
            result["suppressions"] = json!([{"kind": if waiver.by == "policy" { "external" } else { "inSource" }, "justification": waiver.reason}]);
        }
        result
    };
    let problems = report.errors.iter().map(|problem| json!({"level": "error", "message": {"text": problem.message}, "locations": [sarif_location(&problem.file, problem.line)]}));
    let rules: Value = all().map(|row| row.rule.as_str()).collect::<BTreeSet<_>>().into_iter().map(describe).collect();
    let run = json!({
        "tool": {"driver": {"name": "seaworthy", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "invocations": [{"executionSuccessful": report.errors.is_empty(), "toolExecutionNotifications": Value::from_iter(problems)}],
        "results": Value::from_iter(all().map(result)),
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
        let place = row.file.as_ref().zip(row.line).map(|(file, line)| format!("{file}:{line}: ")).unwrap_or_default();
        let text = sentence(row).lines().map(markup).collect::<Vec<_>>().join("\n");
        let body = match row.action >= failing {
            true => format!(
                "<failure type=\"{}\" message=\"{}\">{}{text}</failure>",
                row.action,
                markup(&row.message),
                markup(&place)
            ),
            false => format!("<system-out>{}{}: {text}</system-out>", markup(&place), row.action),
        };
        case(&row.object(), &format!("{} {}", row.rule, row.field), body);
    }
    report.errors.iter().for_each(|problem| {
        case(&problem.file, "input", format!("<error message=\"{}\"/>", markup(&problem.to_string())))
    });
    if report.findings.is_empty() && report.errors.is_empty() {
        case("seaworthy", &report.totals(), String::new());
    }
    let failures = report.findings.iter().filter(|row| row.action >= failing).count();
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
    let mut annotate = |level: &str, file: Option<&str>, line: Option<usize>, title: &str, text: &str| {
        let place = file
            .map(|file| format!("file={},line={},", property(file.trim_start_matches("./")), line.unwrap_or(1)))
            .unwrap_or_default();
        writeln!(out, "::{level} {place}title={}::{}", property(title), data(text))
    };
    report.findings.iter().try_for_each(|row| {
        annotate(level(row.action, "notice"), row.file.as_deref(), row.line, &row.rule, &sentence(row))
    })?;
    report.errors.iter().try_for_each(|problem| {
        annotate("error", Some(&problem.file), problem.line, "unusable input", &problem.message)
    })
}
