//! The record of applies and their outcomes. Its serialised form is a stored format: see `docs/history.md`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Serialize};

use crate::hash::hash;

/// Version 1 has the same fields, but is stored in another way.
pub const VERSION: u32 = 2;
pub const KEPT_DAYS: i64 = 30;
/// An outcome comes within 25 hours, so the rows of earlier days no longer change.
pub const OPEN_DAYS: i64 = 3;
const MAX_NAMED: usize = 1000;
const MAX_NAMED_IN_A_NAMESPACE: usize = 50;
const MAX_WATCHED: usize = 400;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    /// The policy that was last in force, in words.
    pub policy: String,
    #[serde(with = "as_rows")]
    pub rows: BTreeMap<Row, Counts>,
    /// Those that would have been refused, and ran. The latest is last.
    pub ran: Vec<Apply>,
    /// Those that had no finding, and failed.
    pub missed: Vec<Apply>,
    /// Those that were refused, or would have been.
    #[serde(default)]
    pub refused: Vec<Apply>,
    /// Those whose outcome is not final yet.
    pub watched: Vec<Apply>,
}

/// What enforcing does with an apply, or with one of its findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Call {
    None,
    Warn,
    Deny,
    /// It was denied for real, so there is no outcome.
    Refused,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Failed,
    Ran,
}

/// One day's applies in one namespace with one call: those with a finding of one rule, or with no rule, all of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Row {
    pub day: Date,
    pub namespace: String,
    pub rule: Option<String>,
    pub action: Call,
}

mod as_rows {
    use serde::{Deserializer, Serializer};

    use super::{BTreeMap, Counts, Deserialize, Row, Serialize};

    #[derive(Serialize, Deserialize)]
    struct Counted<R> {
        #[serde(flatten)]
        row: R,
        #[serde(flatten)]
        counts: Counts,
    }

    pub fn serialize<S: Serializer>(
        rows: &BTreeMap<Row, Counts>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(rows.iter().map(|(row, counts)| Counted {
            row,
            counts: *counts,
        }))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<BTreeMap<Row, Counts>, D::Error> {
        let all = Vec::<Counted<Row>>::deserialize(deserializer)?;
        Ok(all
            .into_iter()
            .map(|Counted { row, counts }| (row, counts))
            .collect())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub applies: u32,
    pub failed: u32,
    pub ran: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Apply {
    pub at: Timestamp,
    pub namespace: String,
    pub kind: String,
    pub name: String,
    pub is_new: bool,
    pub findings: Vec<Noted>,
    /// The revisions of the pods that ran before it. Later pods of those say nothing of this apply.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub old_revisions: Vec<u32>,
    /// A failure is still watched for a while, since its pods may yet come up.
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Noted {
    pub rule: String,
    pub action: Call,
    /// No annotation can waive it.
    pub needs_policy_waiver: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("it has format version {0}, which only a later release can read")]
    Version(u32),
    #[error("it is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
}

impl Default for Record {
    fn default() -> Self {
        Self {
            version: VERSION,
            policy: String::new(),
            rows: BTreeMap::new(),
            refused: Vec::new(),
            ran: Vec::new(),
            missed: Vec::new(),
            watched: Vec::new(),
        }
    }
}

pub fn day_of(time: Timestamp) -> Date {
    TimeZone::UTC.to_datetime(time).date()
}

impl Call {
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Warn => "warn",
            Self::Deny => "deny",
            Self::Refused => "refused",
        }
    }
}

impl Outcome {
    pub fn name(self) -> &'static str {
        if self == Self::Ran { "ran" } else { "failed" }
    }
}

impl Counts {
    pub fn add(&mut self, other: Self) {
        *self = Self {
            applies: self.applies + other.applies,
            failed: self.failed + other.failed,
            ran: self.ran + other.ran,
        };
    }

    pub fn unsettled(self) -> u32 {
        self.applies.saturating_sub(self.failed + self.ran)
    }

    fn of(&mut self, outcome: Outcome) -> &mut u32 {
        if outcome == Outcome::Ran {
            &mut self.ran
        } else {
            &mut self.failed
        }
    }
}

impl Apply {
    pub fn call(&self) -> Call {
        self.findings
            .iter()
            .map(|finding| finding.action)
            .max()
            .unwrap_or(Call::None)
    }

    fn workload(&self) -> [&str; 3] {
        [&self.namespace, &self.kind, &self.name]
    }
}

impl Record {
    pub fn parse(json: &str) -> Result<Self, FormatError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        match serde_json::from_str::<Versioned>(json)?.version {
            1..=VERSION => Ok(Self {
                version: VERSION,
                ..serde_json::from_str(json)?
            }),
            other => Err(FormatError::Version(other)),
        }
    }

    /// Each apply comes with whether it starts pods, and so can have an outcome.
    pub fn add(&mut self, applies: impl IntoIterator<Item = (Apply, bool)>) {
        for (apply, is_watched) in applies {
            self.count(&apply, |counts| counts.applies += 1);
            if apply.call() >= Call::Deny {
                name(&mut self.refused, &apply);
            }
            self.watched.extend(is_watched.then_some(apply));
        }
        // The pods to come are the latest apply's.
        let mut workloads = HashSet::new();
        self.watched.reverse();
        self.watched
            .retain(|apply| workloads.insert(hash(&apply.workload())));
        if self.watched.len() > MAX_WATCHED {
            self.watched.sort_by_key(|apply| Reverse(apply.call()));
            self.watched.truncate(MAX_WATCHED);
        }
        self.watched.reverse();
    }

    /// It takes the place of any earlier outcome of that apply.
    pub fn settle(&mut self, apply: &mut Apply, outcome: Outcome) {
        let earlier = apply.outcome.replace(outcome);
        self.count(apply, |counts| {
            earlier
                .into_iter()
                .for_each(|earlier| *counts.of(earlier) = counts.of(earlier).saturating_sub(1));
            *counts.of(outcome) += 1;
        });
        self.missed
            .retain(|missed| !(missed.workload() == apply.workload() && missed.at == apply.at));
        let named = match (apply.call(), outcome) {
            (Call::Deny, Outcome::Ran) => &mut self.ran,
            (Call::None, Outcome::Failed) => &mut self.missed,
            _ => return,
        };
        name(named, apply);
    }

    pub fn keep_only(&mut self, namespace: &str) {
        self.rows.retain(|row, _| row.namespace == namespace);
        for named in [
            &mut self.ran,
            &mut self.missed,
            &mut self.refused,
            &mut self.watched,
        ] {
            named.retain(|apply| apply.namespace == namespace);
        }
    }

    pub fn forget_before(&mut self, first: Date) {
        self.rows.retain(|row, _| row.day >= first);
        for named in [&mut self.ran, &mut self.missed, &mut self.refused] {
            named.retain(|apply| day_of(apply.at) >= first);
        }
    }

    /// Takes out the rows of its first day, as a record of their own, if that day is before this one.
    pub fn take_day_before(&mut self, first_open: Date) -> Option<(Date, Self)> {
        let day = self
            .rows
            .keys()
            .next()
            .map(|row| row.day)
            .filter(|day| *day < first_open)?;
        Some((
            day,
            Self {
                rows: self.rows.extract_if(.., |row, _| row.day == day).collect(),
                ..Self::default()
            },
        ))
    }

    /// The first of the last so many days.
    pub fn first_of(days: i64, now: Timestamp) -> Date {
        day_of(now).saturating_sub((days - 1).days())
    }

    fn count(&mut self, apply: &Apply, change: impl Fn(&mut Counts)) {
        let day = day_of(apply.at);
        let of_rules = apply
            .findings
            .iter()
            .map(|finding| (Some(finding.rule.clone()), finding.action));
        for (rule, action) in [(None, apply.call())].into_iter().chain(of_rules) {
            change(
                self.rows
                    .entry(Row {
                        day,
                        namespace: apply.namespace.clone(),
                        rule,
                        action,
                    })
                    .or_default(),
            );
        }
    }
}

/// Adds the latest, and lets no one namespace crowd out the others.
fn name(named: &mut Vec<Apply>, apply: &Apply) {
    named.retain(|earlier| earlier.workload() != apply.workload());
    let is_neighbour = |earlier: &Apply| earlier.namespace == apply.namespace;
    if named.iter().filter(|earlier| is_neighbour(earlier)).count() >= MAX_NAMED_IN_A_NAMESPACE
        && let Some(oldest) = named.iter().position(is_neighbour)
    {
        named.remove(oldest);
    }
    named.push(apply.clone());
    named.drain(..named.len().saturating_sub(MAX_NAMED));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(day: i64, number: usize) -> Apply {
        Apply {
            at: Timestamp::from_second(1_800_000_000 + day * 86_400).unwrap(),
            namespace: format!("{number:063}"),
            kind: "StatefulSet".to_owned(),
            name: format!("{number:0253}"),
            is_new: true,
            findings: vec![Noted {
                rule: "command-not-found".to_owned(),
                action: Call::Deny,
                needs_policy_waiver: false,
            }],
            old_revisions: Vec::new(),
            outcome: None,
        }
    }

    #[test]
    fn of_too_many_applies_the_latest_and_most_telling_are_watched() {
        let (mut record, telling) = (Record::default(), apply(1, 0));
        let plain = |number| Apply {
            findings: Vec::new(),
            ..apply(0, number)
        };
        let applies = [plain(0), telling.clone()]
            .into_iter()
            .chain((1..=1000).map(plain));
        record.add(applies.map(|apply| (apply, true)));
        assert_eq!(
            record.watched,
            Vec::from_iter((602..=1000).map(plain).chain([telling]))
        );
    }

    #[test]
    fn a_failure_that_comes_right_is_counted_once() {
        let (mut record, mut late) = (Record::default(), apply(0, 1));
        record.add([(late.clone(), true)]);
        [Outcome::Failed, Outcome::Ran]
            .into_iter()
            .for_each(|outcome| record.settle(&mut late, outcome));
        assert_eq!(
            (*record.rows.values().next().unwrap(), record.ran.len()),
            (
                Counts {
                    applies: 1,
                    failed: 0,
                    ran: 1
                },
                1
            )
        );
    }

    #[test]
    fn the_first_format_is_read_and_a_later_one_is_not_misread() {
        let record = Record::parse(include_str!("../../tests/released/history.json")).unwrap();
        assert_eq!(
            (record.rows.len(), record.ran.len(), record.watched.len()),
            (8, 1, 1)
        );
        assert!(matches!(
            Record::parse(r#"{"version": 3}"#),
            Err(FormatError::Version(3))
        ));
    }

    #[test]
    fn what_the_last_release_wrote_opens_whole() {
        let stored: serde_json::Value =
            serde_json::from_str(include_str!("../../tests/released/history-config-map.json"))
                .unwrap();
        let text = stored["data"]["history.json"].as_str().unwrap();
        let written: serde_json::Value = serde_json::from_str(text).unwrap();
        let read = serde_json::to_value(Record::parse(text).unwrap()).unwrap();
        assert!(
            written["rows"]
                .as_array()
                .is_some_and(|rows| !rows.is_empty())
        );
        assert_eq!(read["rows"], written["rows"]);
    }
}
