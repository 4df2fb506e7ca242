//! What a rule has to say about a workload.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::text::{printable, shorten};

/// What a finding claims, which decides whether it may deny.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Claim {
    /// It cannot run as written.
    Doomed,
    /// It breaks a limit of the policy.
    OverLimit,
    /// An object that exists contradicts it.
    Contradicted,
    /// It cannot start until something else arrives.
    Waiting,
    /// It probably fails.
    Probable,
    /// It is wrong, but runs.
    Flawed,
}

impl Claim {
    pub fn denies(self) -> bool {
        matches!(self, Self::Doomed | Self::OverLimit | Self::Contradicted)
    }

    pub fn doomed_if(certain: bool) -> Self {
        if certain { Self::Doomed } else { Self::Probable }
    }
}

/// Where in an object a finding is.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub container: Option<String>,
    /// From the object's root: `spec.template.spec.containers[0].args[5]`.
    pub field: String,
    /// From the container or Pod spec: `args[5]`.
    pub short_field: String,
}

impl Place {
    /// A field outside the Pod spec.
    pub fn at(field: impl AsRef<str>) -> Self {
        let field = field.as_ref().to_owned();
        Self { container: None, short_field: field.clone(), field }
    }
}

/// A change to one field.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Set { field: String, value: Value },
    Append { field: String, value: Value },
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
        Self { summary, edits, pods_only: false, requested: false }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub claim: Claim,
    pub place: Place,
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
}

impl Finding {
    /// Few reviews have one, and marking it cold moves the code that words findings out of the others' way.
    #[cold]
    pub fn new(
        claim: Claim,
        place: Place,
        subject: impl AsRef<str>,
        evidence: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        let value = subject.as_ref().to_owned();
        let subject = shorten(&value, 200).into_owned();
        Self {
            claim,
            place,
            subject,
            value,
            evidence: evidence.into(),
            fix: fix.into(),
            hint: None,
            outcome: None,
            patch: None,
        }
    }

    pub fn about(self, value: impl AsRef<str>) -> Self {
        Self { value: value.as_ref().to_owned(), ..self }
    }

    pub fn hint(self, hint: Option<String>) -> Self {
        Self { hint, ..self }
    }

    pub fn outcome(self, outcome: &'static str) -> Self {
        Self { outcome: Some(outcome), ..self }
    }

    pub fn patch(self, patch: Option<Patch>) -> Self {
        Self { patch, ..self }
    }

    /// `container "app", args[0]: --config=/etc/app.yaml`
    pub fn headline(&self) -> String {
        let container = self.place.container.as_ref().map(|name| format!("container {name:?}, ")).unwrap_or_default();
        printable(&format!("{container}{}: {}", self.place.short_field, self.subject)).into_owned()
    }

    /// The headline and the evidence, on one line.
    pub fn message(&self) -> String {
        format!("{} — {}", self.headline(), shown(&self.evidence))
    }

    /// The fix and its alternative, on one line.
    pub fn cure(&self) -> String {
        self.hint.as_ref().map_or_else(|| shown(&self.fix), |hint| format!("{} {}", shown(&self.fix), shown(hint)))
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
    printable(&shorten(text, 700)).into_owned()
}
