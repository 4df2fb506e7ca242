use std::collections::HashMap;

use jiff::Timestamp;

use super::finding::{Finding, ObjectFinding};
use super::rule::{Check, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::evidence::inventory::{Instance, Inventory};
use crate::k8s::location::Location;
use crate::text::duration;

pub const RULE: Rule = Rule {
    name: "overdue-job",
    outcome: "may never finish",
    advisory: true,
    manual: "\
A Job with no deadline has run far longer than usual.

That is three times the median time of its finished siblings, and at least a minute more than that median.
With no finished sibling it is a day. Only `audit` runs this rule.",
    example: example!("overdue-job"),
    check: Check::Inventory(check),
};

fn check(inventory: &Inventory) -> Vec<ObjectFinding> {
    let mut durations = HashMap::<_, Vec<i64>>::new();
    for job in &inventory.jobs {
        let span = job.status.completion_time.zip(job.status.start_time);
        durations
            .entry(family(job))
            .or_default()
            .extend(span.map(|(end, start)| end.as_second() - start.as_second()));
    }
    durations
        .values_mut()
        .for_each(|times| times.sort_unstable());
    inventory
        .jobs
        .iter()
        .filter_map(|job| overdue(job, &durations[&family(job)]))
        .collect()
}

/// Jobs are siblings if they have one controller, or the same name but for its last part.
fn family(Instance { metadata, .. }: &Instance) -> (&str, &str) {
    let stem = metadata
        .name
        .rsplit_once('-')
        .map_or(metadata.name.as_str(), |(stem, _)| stem);
    (
        &metadata.namespace,
        metadata.controller().map_or(stem, |owner| &owner.name),
    )
}

fn overdue(job: &Instance, sorted_durations: &[i64]) -> Option<ObjectFinding> {
    let is_active = !["Complete", "Failed", "Suspended"]
        .into_iter()
        .any(|condition| job.status.holds(condition));
    let started = job
        .status
        .start_time
        .filter(|_| is_active && job.status.completion_time.is_none() && !job.has_deadline)?;
    let (running, usual) = (
        Timestamp::now().as_second() - started.as_second(),
        sorted_durations.get(sorted_durations.len() / 2),
    );
    (running > usual.map_or(86400, |usual| (3 * usual).max(usual + 60))).then(|| {
        let comparison = usual
            .map(|usual| format!(" where its siblings took {}", duration(*usual)))
            .unwrap_or_default();
        let evidence = format!(
            "It has run for {}{comparison}, and has no deadline.",
            duration(running)
        );
        let (location, fix) = (
            Location::at("spec.activeDeadlineSeconds"),
            "see what it waits for, and set activeDeadlineSeconds.",
        );
        ObjectFinding::new(
            "Job",
            &job.metadata,
            Finding::new(Certainty::Probable, location, "not set", evidence, fix),
        )
    })
}
