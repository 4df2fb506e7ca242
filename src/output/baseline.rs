//! Findings that a team has accepted for now, so that only new ones fail.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::report::{Report, Row};
use crate::policy::action::Action;
use crate::rules;
use crate::text::masked;

const VERSION: u32 = 1;

/// A finding's identity. It has no file, line or message, so moving things around breaks nothing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FindingKey {
    namespace: String,
    kind: String,
    name: String,
    rule: String,
    container: Option<String>,
    value: String,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    identity: FindingKey,
    action: Action,
}

#[derive(Serialize, Deserialize)]
pub struct Baseline {
    version: u32,
    findings: Vec<Entry>,
}

impl FindingKey {
    fn subject(&self) -> impl PartialEq {
        (
            &self.namespace,
            &self.kind,
            &self.name,
            &self.rule,
            &self.container,
        )
    }

    /// Lowering a count is no new finding.
    fn covers(&self, found: &Self) -> bool {
        let counts = || Some((found.value.parse::<i64>().ok()?, self.value.parse().ok()?));
        masked(&self.value) == found.value
            || (self.rule == rules::REPLICA_CEILING.name
                && counts().is_some_and(|(now, accepted)| now <= accepted))
    }
}

impl Row {
    pub fn identity(&self) -> FindingKey {
        let Row {
            namespace,
            kind,
            name,
            rule,
            container,
            value,
            ..
        } = self.clone();
        FindingKey {
            namespace,
            kind,
            name,
            rule,
            container,
            value,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    #[error(transparent)]
    Unreadable(#[from] std::io::Error),
    #[error(transparent)]
    Malformed(#[from] serde_json::Error),
    #[error("it is of version {0}, which a later seaworthy wrote")]
    Version(u32),
}

impl Baseline {
    pub fn of(report: &Report) -> Self {
        let mut sorted: Vec<_> = report
            .findings
            .iter()
            .map(|row| (row.identity(), row.action))
            .collect();
        sorted.sort();
        sorted.dedup();
        Self {
            version: VERSION,
            findings: sorted
                .into_iter()
                .map(|(identity, action)| Entry { identity, action })
                .collect(),
        }
    }

    pub fn read(path: &Path) -> Result<Self, BaselineError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let bytes = std::fs::read(path)?;
        let text = &encoding_rs::UTF_8.decode(&bytes).0;
        match serde_json::from_str(text) {
            Ok(Versioned { version }) if version != VERSION => Err(BaselineError::Version(version)),
            _ => Ok(serde_json::from_str(text)?),
        }
    }

    /// A warning that has become a denial is new.
    pub fn subtract_from(self, report: &mut Report) {
        let accepted: BTreeMap<_, _> = self
            .findings
            .into_iter()
            .map(|entry| (entry.identity, entry.action))
            .collect();
        let before = report.findings.len();
        let accepted_as = |found: FindingKey| {
            let same_but_for_value = FindingKey {
                value: String::new(),
                ..found.clone()
            };
            let entries = accepted
                .range(same_but_for_value..)
                .take_while(|(entry, _)| entry.subject() == found.subject());
            entries
                .filter(|(entry, _)| entry.covers(&found))
                .map(|(_, action)| *action)
                .max()
        };
        report
            .findings
            .retain(|row| accepted_as(row.identity()).is_none_or(|action| row.action > action));
        report.baselined = before - report.findings.len();
    }
}
