//! The findings of a run of `check` or `audit`.

use crate::analysis::settings::Settings;
use crate::k8s::metadata::Metadata;
use crate::k8s::workload::Workload;
use crate::manifests::gap::Gap;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::failing::Failing;
use crate::analysis::certainty::Certainty;
use crate::analysis::program::table::Program;
use crate::engine::decide::Decision;
use crate::engine::request::{Purpose, Request};
use crate::engine::verdict::Verdict;
use crate::engine::waivers::GrantedWaiver;
use crate::k8s::location::Location;
use crate::k8s::metadata::Owner;
use crate::manifests::files::{Excerpt, Problem};
use crate::policy::action::{Action, Mode};
use crate::rules::finding::Finding;
use crate::text::{counted, printable};

/// In place of a rule's name, where a rule failed or an object is past a limit of the analysis.
const NOT_CHECKED: &str = "not-checked";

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
    /// The chart or overlay that the object was built from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// In an audit: what the workload's pods are doing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pods: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiver: Option<GrantedWaiver>,
    /// In an audit: when enforcing would refuse it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused: Option<When>,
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
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum When {
    Now,
    IfCreatedAnew,
}

impl When {
    pub fn words(self) -> &'static str {
        if self == Self::Now {
            "now"
        } else {
            "if created anew"
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Now => "The next pods or workloads of these are past a limit of the breaker.",
            Self::IfCreatedAnew => {
                "These keep running, and an update passes unless it adds a fault or raises a count that is too high."
            }
        }
    }
}

/// Objects as `Kind/name`, by namespace.
pub type Refusals<'a> = BTreeMap<&'a str, Vec<String>>;

impl Row {
    fn new(rule: &str, action: Action, request: &Request, finding: &Finding) -> Self {
        let mut details = finding.details();
        details.splice(1..1, finding.output.iter().map(|line| format!("| {line}")));
        Self {
            rule: rule.to_owned(),
            action,
            kind: request.workload.kind.clone(),
            namespace: request.namespace.clone(),
            name: request.workload.name().to_owned(),
            container: finding.location.container.clone(),
            field: finding.location.field.clone(),
            message: if finding.output.is_empty() {
                finding.message()
            } else {
                format!(
                    "{} It said: {}",
                    finding.message(),
                    finding.output.join(" | ")
                )
            },
            fix: finding.full_fix(),
            file: None,
            line: None,
            source: None,
            pods: None,
            waiver: None,
            refused: None,
            is_hurting: false,
            value: finding.value.clone(),
            outcome: "",
            headline: finding.headline(),
            details,
            excerpt: None,
        }
    }

    pub fn on_owner(self, owner: Option<&Owner>) -> Self {
        match owner {
            Some(owner) => Self {
                kind: owner.kind.clone(),
                name: owner.name.clone(),
                ..self
            },
            None => self,
        }
    }

    /// `Deployment team/app`
    pub fn object(&self) -> String {
        printable(
            format!(
                "{} {}",
                self.kind,
                format!("{}/{}", self.namespace, self.name).trim_start_matches('/')
            )
            .trim_end(),
        )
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
    /// In `check`: what could not be built, wholly or in part.
    #[serde(rename = "leftOut", skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<Gap>,
    /// In `check`: `--images` was not given.
    #[serde(skip)]
    pub skips_images: bool,
    /// In `check`: how many files were excluded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excluded: Option<usize>,
    /// In `check`: how many parts of workloads lie beside a kustomization that does not use them.
    #[serde(skip)]
    pub unused_patches: usize,
    /// What the policy was made of.
    pub policy: String,
    /// In an audit: the workloads whose pods are failing, with or without a finding.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failing: Vec<Failing>,
    #[serde(skip)]
    pub is_audit: bool,
    /// For `explain`: each container, with the entry that was inferred for it.
    #[serde(skip)]
    pub inferred: Vec<(String, Program)>,
    /// In `rehearse`: how many workloads were rehearsed to an end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rehearsed: Option<usize>,
    /// In SARIF.
    #[serde(skip)]
    pub shows_waived: bool,
}

impl Report {
    /// `locate` completes each row with where it was found.
    pub fn add(&mut self, request: &Request, verdict: &Verdict, locate: impl Fn(Row) -> Row) {
        let row = |decision: &Decision| {
            let (
                Decision {
                    found,
                    action,
                    waiver,
                    ..
                },
                workload,
            ) = (decision, &request.workload);
            let mut row = Row {
                outcome: found.outcome,
                refused: match request.purpose {
                    Purpose::Audit
                        if waiver.is_none()
                            && request.pod_counts.is_some()
                            && *action >= Action::Warn =>
                    {
                        Some(When::Now)
                    }
                    Purpose::Audit if waiver.is_none() && *action == Action::Deny => {
                        Some(When::IfCreatedAnew)
                    }
                    _ => None,
                },
                waiver: waiver.clone(),
                ..Row::new(&found.rule, *action, request, &found.finding)
            };
            let patch = (decision.enforced == Action::Patch).then(|| {
                format!(
                    "In the cluster, {}.",
                    decision.patch_note(workload, !decision.patches(workload))
                )
            });
            row.details.extend(
                waiver
                    .as_ref()
                    .map(ToString::to_string)
                    .or(patch)
                    .map(|remark| printable(&remark).into_owned()),
            );
            locate(row)
        };
        self.findings
            .extend(verdict.decisions.iter().chain(&verdict.patched).map(row));
        self.waived.extend(verdict.waived.iter().map(row));
        // The webhook warns of these too, and a gate that could not check must not look green.
        self.findings.extend(verdict.trace.notes.iter().map(|note| {
            let fix = "make that part smaller. If a custom rule is named, its author should correct it: has() guards a field that may be unset.";
            let finding = Finding::new(Certainty::Probable, Location::at("spec"), "not checked in full", note, fix).about(note);
            locate(Row::new(NOT_CHECKED, if verdict.mode == Mode::Audit { Action::Audit } else { Action::Warn }, request, &finding))
        }));
    }

    /// A warning about something other than one workload.
    pub fn add_unchecked(&mut self, kind: &str, name: &str, evidence: &str, fix: &str) -> &mut Row {
        let workload = Workload {
            kind: kind.to_owned(),
            metadata: Metadata {
                name: name.to_owned(),
                ..Metadata::default()
            },
            ..Workload::default()
        };
        let request = Request::new(Purpose::Check, workload, "", &Settings::default());
        let finding = Finding::new(
            Certainty::Probable,
            Location::at(""),
            "not checked",
            evidence,
            fix,
        );
        let row = Row::new(NOT_CHECKED, Action::Warn, &request, &finding);
        self.findings.push(Row {
            headline: "It was not checked.".to_owned(),
            message: row.details[0].clone(),
            ..row
        });
        self.findings.last_mut().expect("one has just been added")
    }

    /// Adds one warning for each cause. The gaps are in the order of their causes.
    pub fn leave_out(&mut self, gaps: Vec<Gap>) {
        const SHOWN: usize = 5;
        for alike in gaps.chunk_by(|a, b| a.lack.cause == b.lack.cause) {
            let (what, fix) = alike[0].lack.cause.words();
            let describe = |Gap { subject, lack }: &Gap| {
                printable(&format!(
                    "{} {}: {}",
                    subject.kind, subject.name, lack.reason
                ))
                .into_owned()
            };
            let mut lines: Vec<_> = alike.iter().take(SHOWN).map(describe).collect();
            if alike.len() > SHOWN {
                lines.push(format!(
                    "And {} more, which -o json lists.",
                    alike.len() - SHOWN
                ));
            }
            let row = self.add_unchecked(what, "", "", fix);
            row.headline = format!("Left out, wholly or in part: {}.", counts_by_kind(alike));
            row.message = format!("{} {}", row.headline, lines.join("; "));
            row.details.splice(..1, lines);
            (row.file, row.line) = (Some(alike[0].subject.file.clone()), alike[0].subject.line);
        }
        self.left_out = gaps;
    }

    fn left_out_totals(&self) -> String {
        let Some(excluded) = self.excluded else {
            return String::new();
        };
        let mut parts = vec![counts_by_kind(&self.left_out)];
        for (count, noun) in [
            (excluded, "excluded file"),
            (self.unused_patches, "incomplete workload"),
        ] {
            parts.extend((count > 0).then(|| counted(count, noun)));
        }
        parts.retain(|part| !part.is_empty());
        let parts = parts.join(", ");
        match (parts.is_empty(), self.left_out.is_empty()) {
            (true, _) if self.errors.is_empty() => " No file was left out.".to_owned(),
            (true, _) => " No other file was left out.".to_owned(),
            (false, true) => format!(" Left out: {parts}."),
            (false, false) => format!(" Left out, wholly or in part: {parts}."),
        }
    }

    pub fn note_once(&mut self, notes: Vec<String>) {
        for note in notes {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
    }

    /// `Checked 3 workloads: 1 denial, 2 warnings.`
    pub fn totals(&self) -> String {
        let count = |action| {
            self.findings
                .iter()
                .filter(|row| row.action == action)
                .count()
        };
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
        let found = if self.findings.is_empty() {
            "no findings".to_owned()
        } else {
            spell(&of_actions)
        };
        let aside = spell(&[
            (self.failing.len(), "failing workload"),
            (self.waived.len(), "waived finding"),
            (self.baselined, "baseline finding"),
            (self.errors.len(), "input error"),
        ]);
        format!(
            "Checked {}{}: {found}{}{aside}.{}{}",
            counted(self.workloads, "workload"),
            self.rehearsed
                .map(|count| format!(", and rehearsed {count}"))
                .unwrap_or_default(),
            if aside.is_empty() { "" } else { "; " },
            self.left_out_totals(),
            if self.skips_images && self.workloads > 0 {
                " Images were not read: --images reads them."
            } else {
                ""
            }
        )
    }

    /// In an audit: what enforcing would refuse.
    pub fn refusals(&self) -> Option<[(When, Refusals<'_>); 2]> {
        let of = |when| {
            let rows = self.findings.iter().filter(|row| row.refused == Some(when));
            let denied: BTreeSet<_> = rows
                .map(|row| (row.namespace.as_str(), format!("{}/{}", row.kind, row.name)))
                .collect();
            let mut refusals = Refusals::new();
            denied
                .into_iter()
                .for_each(|(namespace, name)| refusals.entry(namespace).or_default().push(name));
            (when, refusals)
        };
        self.is_audit
            .then(|| [When::Now, When::IfCreatedAnew].map(of))
    }
}

/// `2 Applications, 1 chart`
fn counts_by_kind(gaps: &[Gap]) -> String {
    let mut counts = BTreeMap::<&str, usize>::new();
    for subject in gaps.iter().map(|gap| &gap.subject).collect::<BTreeSet<_>>() {
        *counts.entry(&subject.kind).or_default() += 1;
    }
    Vec::from_iter(counts.into_iter().map(|(kind, count)| counted(count, kind))).join(", ")
}
