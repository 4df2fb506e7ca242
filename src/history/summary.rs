//! The record of some days, summed up for a reader. Its serialised fields are a public format.

use std::collections::BTreeMap;

use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};
use serde::Serialize;

use super::record::{Apply, Call, Counts, Record, day_of};
use crate::analysis::annotations::ALLOW_ANNOTATION;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub cluster: String,
    pub policy: String,
    pub time: Timestamp,
    pub days: i64,
    #[serde(flatten)]
    pub totals: Totals,
    pub by_day: Vec<Day>,
    pub by_namespace_and_rule: Vec<RuleRow>,
    /// Those that would have been refused, and ran.
    pub ran: Vec<Named>,
    /// Those that had no finding, and failed.
    pub missed: Vec<Named>,
    /// Those that were refused, or would have been.
    pub refused_workloads: Vec<Named>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    pub applies: u32,
    /// For real, in the mode `enforce`.
    pub refused: u32,
    pub would_be_refused: Counts,
    pub warned: Counts,
    pub without_finding: Counts,
}

#[derive(Serialize)]
pub struct Day {
    pub day: Date,
    #[serde(flatten)]
    pub totals: Totals,
}

#[derive(Serialize)]
pub struct RuleRow {
    pub namespace: String,
    pub rule: String,
    pub action: Call,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Serialize)]
pub struct Named {
    pub at: Timestamp,
    pub namespace: String,
    pub kind: String,
    pub name: String,
    pub rules: Vec<String>,
    /// What would let it pass.
    pub waiver: Option<String>,
}

impl Totals {
    fn add(&mut self, call: Call, counts: Counts) {
        self.applies += counts.applies;
        match call {
            Call::Refused => self.refused += counts.applies,
            Call::Deny => self.would_be_refused.add(counts),
            Call::Warn => self.warned.add(counts),
            Call::None => self.without_finding.add(counts),
        }
    }
}

impl Named {
    fn of(
        Apply {
            at,
            namespace,
            kind,
            name,
            findings,
            ..
        }: Apply,
    ) -> Self {
        let denials = || {
            findings
                .iter()
                .filter(|finding| finding.action >= Call::Deny)
        };
        let rules: Vec<_> = denials().map(|finding| finding.rule.clone()).collect();
        let waiver = match denials().any(|finding| finding.needs_policy_waiver) {
            true => format!(
                "in the policy, waivers: [{{rules: [{}], namespaces: [{namespace}], reason: …}}]",
                rules.join(", ")
            ),
            false => format!("annotate it with {ALLOW_ANNOTATION}: {}", rules.join(",")),
        };
        Self {
            at,
            namespace,
            kind,
            name,
            waiver: (!rules.is_empty()).then_some(waiver),
            rules,
        }
    }
}

impl Summary {
    pub fn of(
        mut record: Record,
        cluster: String,
        only: Option<&str>,
        days: i64,
        time: Timestamp,
    ) -> Self {
        let first = Record::first_of(days, time);
        record.forget_before(first);
        let is_shown = |namespace: &str| only.is_none_or(|only| only == namespace);
        let all_days = first.series(1.day()).take_while(|day| *day <= day_of(time));
        let mut by_day: BTreeMap<_, _> = all_days.map(|day| (day, Totals::default())).collect();
        let (mut totals, mut by_rule) = (Totals::default(), BTreeMap::<_, Counts>::new());
        for (row, counts) in record
            .rows
            .into_iter()
            .filter(|(row, _)| is_shown(&row.namespace))
        {
            match row.rule {
                Some(rule) => by_rule
                    .entry((row.namespace, rule, row.action))
                    .or_default()
                    .add(counts),
                None => [&mut totals, by_day.entry(row.day).or_default()]
                    .into_iter()
                    .for_each(|sum| sum.add(row.action, counts)),
            }
        }
        let named = |applies: Vec<Apply>| {
            applies
                .into_iter()
                .rev()
                .filter(|apply| is_shown(&apply.namespace))
                .map(Named::of)
                .collect()
        };
        Self {
            cluster,
            policy: record.policy,
            time,
            days,
            totals,
            by_day: by_day
                .into_iter()
                .map(|(day, totals)| Day { day, totals })
                .collect(),
            by_namespace_and_rule: by_rule
                .into_iter()
                .map(|((namespace, rule, action), counts)| RuleRow {
                    namespace,
                    rule,
                    action,
                    counts,
                })
                .collect(),
            ran: named(record.ran),
            missed: named(record.missed),
            refused_workloads: named(record.refused),
        }
    }
}
