//! What a rule has to say about a workload.

use serde_json::Value;

use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::executables::Executable;
use crate::analysis::program::path_use::PathUse;
use crate::budget;
use crate::k8s::location::Location;
use crate::k8s::metadata::Metadata;
use crate::k8s::pod::Hook;
use crate::k8s::workload::Workload;
use crate::text::{masked, printable, shorten};

/// A change to one field.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Set {
        field: String,
        value: Value,
    },
    Append {
        field: String,
        value: Value,
    },
    /// Puts several items in the place of one.
    Split {
        field: String,
        index: usize,
        items: Vec<String>,
    },
}

impl Edit {
    pub fn field(&self) -> &str {
        let (Self::Set { field, .. } | Self::Append { field, .. } | Self::Split { field, .. }) =
            self;
        field
    }
}

#[derive(Clone, Debug)]
pub struct Patch {
    /// In the past tense: `clamped spec.replicas to 100`.
    pub summary: String,
    pub edits: Vec<Edit>,
    /// It is made to each Pod as that is created, and leaves a template alone.
    pub pods_only: bool,
    /// The policy asked for it by name, so it is made under `deny` as well as under `patch`.
    pub requested: bool,
}

impl Patch {
    pub fn new(summary: String, edits: Vec<Edit>) -> Self {
        Self {
            summary: masked(&summary).into_owned(),
            edits,
            pods_only: false,
            requested: false,
        }
    }

    /// Whether it is made to this very object.
    pub fn changes(&self, workload: &Workload) -> bool {
        !self.pods_only || workload.is_pod()
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub certainty: Certainty,
    pub location: Location,
    /// The offending text, as shown.
    pub subject: String,
    /// The offending value. With the rule and container, it tells an update's new findings from old ones.
    pub value: String,
    pub evidence: String,
    pub fix: String,
    pub hint: Option<String>,
    /// What would happen, if not what the rule usually foresees.
    pub outcome: Option<&'static str>,
    pub patch: Option<Patch>,
    /// No annotation can waive it.
    pub is_past_hard_max: bool,
    /// For a custom rule: a hash of what it read of the object. With another, the finding is no longer an old one.
    pub inputs: u64,
    /// It rests on what a program is taken to do, so a rehearsal that becomes ready overrules it.
    pub is_guess: bool,
    /// The program's own words. They are kept apart, since only the response and the command line may show them.
    pub output: Vec<String>,
}

impl Finding {
    pub fn new(
        certainty: Certainty,
        location: Location,
        subject: impl AsRef<str>,
        evidence: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        let value = masked(subject.as_ref()).into_owned();
        let subject = shorten(&value, 200).into_owned();
        let (evidence, fix) = (evidence.into(), fix.into());
        budget::keep(1024 + value.len() + evidence.len() + fix.len());
        Self {
            certainty,
            location,
            subject,
            value,
            evidence,
            fix,
            hint: None,
            outcome: None,
            patch: None,
            is_past_hard_max: false,
            inputs: 0,
            is_guess: false,
            output: Vec::new(),
        }
    }

    /// A program cannot be started.
    pub fn of_executable(
        executable: &Executable,
        evidence: String,
        fix: impl Into<String>,
    ) -> Self {
        let Executable {
            certainty,
            container,
            hook,
            process,
            ..
        } = executable;
        let location = container.location(process.argv[0].origin);
        let outcome = matches!(hook, Some(Hook::Startup | Hook::Readiness))
            .then_some("would never become ready");
        let evidence = evidence + &process.argv[0].whereabouts();
        let finding = Self {
            outcome,
            ..Self::new(*certainty, location, process.name(), evidence, fix)
        };
        finding.about(format!(
            "{} {}",
            hook.map_or("command", Hook::field),
            process.name()
        ))
    }

    /// Something is wrong with a path that the container uses.
    pub fn of_path(
        container: &ContainerContext,
        used: &PathUse,
        certainty: Certainty,
        evidence: String,
        fix: String,
    ) -> Self {
        let evidence = evidence + &used.word.whereabouts();
        let finding = Self::new(
            certainty,
            container.location(used.word.origin),
            used.text(),
            evidence,
            fix,
        );
        Self {
            is_guess: !used.source.is_certain(),
            ..finding
        }
        .about(&used.path)
    }

    pub fn about(self, value: impl AsRef<str>) -> Self {
        Self {
            value: masked(value.as_ref()).into_owned(),
            ..self
        }
    }

    pub fn hint(self, hint: Option<String>) -> Self {
        Self { hint, ..self }
    }

    pub fn outcome(self, outcome: &'static str) -> Self {
        Self {
            outcome: Some(outcome),
            ..self
        }
    }

    pub fn patch(self, patch: Option<Patch>) -> Self {
        Self { patch, ..self }
    }

    /// `container "app", args[0]: --config=/etc/app.yaml`
    pub fn headline(&self) -> String {
        let container = self
            .location
            .container
            .as_ref()
            .map(|name| format!("container {name:?}, "))
            .unwrap_or_default();
        printable(&format!(
            "{container}{}: {}",
            self.location.short_field, self.subject
        ))
        .into_owned()
    }

    /// The headline and the evidence, on one line.
    pub fn message(&self) -> String {
        format!("{} — {}", self.headline(), shown(&self.evidence))
    }

    /// The fix and its alternative, on one line.
    pub fn full_fix(&self) -> String {
        self.hint.as_ref().map_or_else(
            || shown(&self.fix),
            |hint| format!("{} {}", shown(&self.fix), shown(hint)),
        )
    }

    /// The lines that go under the headline.
    pub fn details(&self) -> Vec<String> {
        [shown(&self.evidence), format!("Fix: {}", shown(&self.fix))]
            .into_iter()
            .chain(self.hint.as_deref().map(shown))
            .collect()
    }
}

fn shown(text: &str) -> String {
    printable(&shorten(&masked(text), 700)).into_owned()
}

/// A finding on one object of a running cluster.
pub struct ObjectFinding {
    pub kind: String,
    pub metadata: Metadata,
    /// Something is failing because of it right now.
    pub is_hurting: bool,
    pub finding: Finding,
}

impl ObjectFinding {
    pub fn new(kind: &str, metadata: &Metadata, finding: Finding) -> Self {
        Self {
            kind: kind.to_owned(),
            metadata: metadata.clone(),
            is_hurting: false,
            finding,
        }
    }
}
