//! Findings, for terminals and for programs.

pub mod baseline;
mod ci;
mod html;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use serde::Serialize;

use crate::engine::Judged;
use crate::engine::patch::Mended;
use crate::engine::waivers::Grant;
use crate::manifests::Problem;
use crate::model::finding::{Claim, Finding, Place};
use crate::model::text::{counted, printable};
use crate::model::workload::Workload;
use crate::policy::{Action, Mode};

/// In place of a rule's name, where a rule failed or an object is past a limit of the analysis.
const NOT_CHECKED: &str = "not-checked";

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Junit,
    Github,
    Html,
}

/// One finding. Its serialised fields are a public format.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub rule: String,
    pub action: Action,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub container: Option<String>,
    pub field: String,
    pub message: String,
    pub fix: String,
    pub file: Option<String>,
    pub line: Option<usize>,
    /// In an audit: what the workload's pods are doing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pods: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiver: Option<Grant>,
    /// In an audit: something is failing right now.
    #[serde(skip)]
    pub is_hurting: bool,
    #[serde(skip)]
    pub value: String,
    #[serde(skip)]
    pub outcome: &'static str,
    #[serde(skip)]
    pub headline: String,
    #[serde(skip)]
    pub details: Vec<String>,
}

impl Row {
    pub fn warning(rule: &str, kind: &str, namespace: &str, name: &str, finding: &Finding) -> Self {
        Self {
            rule: rule.to_owned(),
            action: Action::Warn,
            kind: kind.to_owned(),
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            container: finding.place.container.clone(),
            field: finding.place.field.clone(),
            message: finding.message(),
            fix: finding.cure(),
            file: None,
            line: None,
            pods: None,
            waiver: None,
            is_hurting: false,
            value: finding.value.clone(),
            outcome: "",
            headline: finding.headline(),
            details: finding.details(),
        }
    }

    /// `Deployment team/app`
    pub fn object(&self) -> String {
        printable(&format!("{} {}", self.kind, format!("{}/{}", self.namespace, self.name).trim_start_matches('/')))
            .into_owned()
    }

    pub fn is_on_same_object(&self, other: &Self) -> bool {
        (&self.file, &self.namespace, &self.kind, &self.name)
            == (&other.file, &other.namespace, &other.kind, &other.name)
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub findings: Vec<Row>,
    pub waived: Vec<Row>,
    /// How many findings the baseline took out.
    pub baselined: usize,
    /// Input that could not be used.
    pub errors: Vec<Problem>,
    /// What was not checked, and why.
    pub notes: Vec<String>,
    pub workloads: usize,
    #[serde(skip)]
    pub is_audit: bool,
}

impl Report {
    /// `locate` completes each row with where it was found.
    pub fn add(
        &mut self,
        workload: &Workload,
        namespace: &str,
        mended: &Mended,
        mode: Mode,
        locate: impl Fn(Row) -> Row,
    ) {
        let row = |judged: &Judged, remark: Option<String>| {
            let mut row = Row {
                action: mode.soften(judged.action),
                outcome: judged.outcome,
                ..Row::warning(&judged.rule, &workload.kind, namespace, workload.name(), &judged.finding)
            };
            row.details.extend(remark.map(|remark| printable(&remark).into_owned()));
            locate(row)
        };
        let patch = |judged: &Judged| {
            (judged.action == Action::Patch)
                .then(|| format!("In the cluster, {}.", judged.patch_note(workload, !judged.patches(workload))))
        };
        self.findings
            .extend(mended.verdict.findings.iter().chain(&mended.cured).map(|judged| row(judged, patch(judged))));
        self.waived.extend(
            mended
                .verdict
                .waived
                .iter()
                .map(|(judged, grant)| Row { waiver: Some(grant.clone()), ..row(judged, Some(grant.to_string())) }),
        );
        // The webhook warns of these too, and a gate that cannot judge must not look green.
        self.findings.extend(mended.verdict.notes.iter().map(|note| {
            let fix = "mend the rule (has() guards a field that may be unset), or make the object smaller.";
            let finding =
                Finding::new(Claim::Probable, Place::at("spec"), "not checked in full", note, fix).about(note);
            let row = Row::warning(NOT_CHECKED, &workload.kind, namespace, workload.name(), &finding);
            locate(Row { action: mode.soften(Action::Warn), ..row })
        }));
    }

    pub fn note_once(&mut self, notes: Vec<String>) {
        for note in notes {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
    }

    /// `Checked 3 workloads: 1 denial, 2 warnings.`
    fn totals(&self) -> String {
        let count = |action| self.findings.iter().filter(|row| row.action == action).count();
        let of_actions = [
            (Action::Deny, "denial"),
            (Action::Patch, "patched fault"),
            (Action::Warn, "warning"),
            (Action::Audit, "audit finding"),
        ]
        .map(|(action, noun)| (count(action), noun));
        let spell = |counts: &[(usize, &str)]| {
            counts
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, noun)| counted(*count, noun))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let found = if self.findings.is_empty() { "no findings".to_owned() } else { spell(&of_actions) };
        let aside = spell(&[
            (self.waived.len(), "waived finding"),
            (self.baselined, "baseline finding"),
            (self.errors.len(), "input error"),
        ]);
        format!(
            "Checked {}: {found}{}{aside}.",
            counted(self.workloads, "workload"),
            if aside.is_empty() { "" } else { "; " }
        )
    }

    /// In an audit: the workloads that enforcing would refuse, by namespace.
    fn refusals(&self) -> Option<BTreeMap<&str, Vec<String>>> {
        let denied: BTreeSet<_> = self
            .findings
            .iter()
            .filter(|row| row.action == Action::Deny)
            .map(|row| (row.namespace.as_str(), format!("{}/{}", row.kind, row.name)))
            .collect();
        let mut refusals = BTreeMap::<_, Vec<_>>::new();
        denied.into_iter().for_each(|(namespace, name)| refusals.entry(namespace).or_default().push(name));
        self.is_audit.then_some(refusals)
    }

    /// `failing`: the mildest action that fails the run.
    pub fn write(&self, format: Format, failing: Action, out: &mut impl Write) -> io::Result<()> {
        match format {
            Format::Text => text::write(self, out),
            Format::Json => writeln!(out, "{}", serde_json::to_string_pretty(self)?),
            Format::Sarif => ci::sarif(self, out),
            Format::Junit => ci::junit(self, failing, out),
            Format::Github => ci::github(self, out),
            Format::Html => html::write(self, out),
        }
    }
}

/// Text that stays text in HTML and XML, in an element or an attribute.
fn markup(text: &str) -> String {
    let escapes = [
        ('&', "&amp;"),
        ('<', "&lt;"),
        ('>', "&gt;"),
        ('"', "&quot;"),
        ('\'', "&#39;"),
        ('\u{fffe}', "\u{fffd}"),
        ('\u{ffff}', "\u{fffd}"),
    ];
    escapes.into_iter().fold(printable(text).into_owned(), |text, (from, to)| text.replace(from, to))
}
