//! Findings, for terminals and for programs.

mod text;

use std::io::{self, Write};

use serde::Serialize;

use crate::engine::Judged;
use crate::manifests::Problem;
use crate::model::workload::Workload;
use crate::policy::{Action, Mode};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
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
    #[serde(skip)]
    pub outcome: &'static str,
    #[serde(skip)]
    pub headline: String,
    #[serde(skip)]
    pub details: Vec<String>,
}

impl Row {
    pub fn new(workload: &Workload, namespace: &str, judged: &Judged, mode: Mode) -> Self {
        let finding = &judged.finding;
        let patch = (judged.action == Action::Patch)
            .then(|| format!("In the cluster, {}.", judged.patch_note(workload, !judged.patches(workload))));
        Self {
            rule: judged.rule.to_string(),
            action: mode.soften(judged.action),
            kind: workload.kind.clone(),
            namespace: namespace.to_owned(),
            name: workload.name().to_owned(),
            container: finding.place.container.clone(),
            field: finding.place.field.clone(),
            message: finding.message(),
            fix: finding.cure(),
            file: None,
            line: None,
            outcome: judged.outcome,
            headline: finding.headline(),
            details: finding.details().into_iter().chain(patch).collect(),
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub findings: Vec<Row>,
    /// Input that could not be used.
    pub errors: Vec<Problem>,
    /// What was not checked, and why.
    pub notes: Vec<String>,
    pub workloads: usize,
}

impl Report {
    pub fn note_once(&mut self, notes: Vec<String>) {
        for note in notes {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
    }

    pub fn count(&self, action: Action) -> usize {
        self.findings.iter().filter(|row| row.action == action).count()
    }

    pub fn write(&self, format: Format, out: &mut impl Write) -> io::Result<()> {
        match format {
            Format::Text => text::write(self, out),
            Format::Json => writeln!(out, "{}", serde_json::to_string_pretty(self)?),
        }
    }
}
