//! All that the breaker counts: pods, the workloads that make them, and the pods under each top of a chain of owners.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use jiff::Timestamp;

use super::tally::{Tally, owner_key};
use crate::evidence::facts::Fact;
use crate::evidence::pod_counts::{PodCounts, Top};
use crate::evidence::pods::Lineage;
use crate::hash::hash;
use crate::k8s::kind::Kind;

pub const COUNTED_WORKLOADS: [Kind; 3] = [Kind::Job, Kind::Deployment, Kind::StatefulSet];

pub struct Counts {
    pods: Tally,
    /// One for each of [`COUNTED_WORKLOADS`]. An owner's count is of all namespaces, since its uid is one.
    workloads: [Tally; 3],
    /// By the top's uid: the direct owners of its pods.
    owners_under: HashMap<u64, HashSet<u64>>,
}

impl Default for Counts {
    fn default() -> Self {
        Self {
            pods: Tally::default(),
            workloads: [(); 3].map(|()| Tally::of_workloads()),
            owners_under: HashMap::new(),
        }
    }
}

/// A new object, as the breaker sees it.
pub struct Arrival<'a> {
    pub kind: &'a Kind,
    pub namespace: &'a str,
    pub lineage: Lineage,
    pub user: &'a str,
    pub top: Option<Top>,
}

impl Counts {
    pub fn tally(&mut self, kind: &Kind) -> Option<&mut Tally> {
        match kind {
            Kind::Pod => Some(&mut self.pods),
            _ => COUNTED_WORKLOADS
                .iter()
                .position(|counted| counted == kind)
                .map(|index| &mut self.workloads[index]),
        }
    }

    /// One controller creates all Jobs' pods, so they are grouped by whoever is behind their Job.
    fn with_source(&self, kind: &Kind, lineage: Lineage) -> Lineage {
        let source = self.workloads[0]
            .source_of(lineage.owner_uid)
            .filter(|_| *kind == Kind::Pod);
        Lineage {
            source: source.unwrap_or(0),
            ..lineage
        }
    }

    /// Returns whether it had not been counted before.
    pub fn observe(&mut self, kind: &Kind, namespace: &str, fact: &Fact, now: Instant) -> bool {
        let Some(mut sighting) = fact.sighting() else {
            return false;
        };
        sighting.lineage = self.with_source(kind, sighting.lineage);
        let home = home(kind, namespace, sighting.lineage);
        self.tally(kind)
            .is_some_and(|tally| tally.observe(home, sighting, now))
    }

    /// Whether a custom resource owns the object, or the Job or StatefulSet that owns it.
    pub fn is_operated(&self, lineage: Lineage) -> bool {
        lineage.is_operated
            || self
                .workloads
                .iter()
                .any(|tally| tally.is_operated(lineage.owner_uid))
    }

    pub fn put_under(&mut self, top: &Top, namespace: &str, pod: Lineage) {
        // Clearing out only when a map would grow keeps the cost for each entry constant.
        let is_live = |owner: &u64| self.pods.unfinished_of(*owner) > 0;
        if self.owners_under.len() == self.owners_under.capacity() {
            self.owners_under
                .retain(|_, owners| owners.iter().any(is_live));
            self.owners_under.reserve(self.owners_under.len());
        }
        let owners = self.owners_under.entry(hash(&top.object.uid)).or_default();
        if owners.len() == owners.capacity() {
            owners.retain(is_live);
            owners.reserve(owners.len());
        }
        owners.insert(owner_key(namespace, pod));
    }

    pub fn siblings_of(&mut self, arrival: &Arrival, now: Instant) -> PodCounts {
        let Arrival {
            kind,
            namespace,
            user,
            top,
            ..
        } = arrival;
        let (lineage, unix_now) = (
            self.with_source(kind, arrival.lineage),
            Timestamp::now().as_second(),
        );
        if **kind != Kind::Pod {
            let each = self.workloads.each_mut().map(|tally| {
                tally.counts(home(kind, namespace, lineage), lineage, user, now, unix_now)
            });
            return PodCounts {
                owner_stuck: each.iter().map(|counts| counts.owner_stuck).sum(),
                owner_unfinished: each.iter().map(|counts| counts.owner_unfinished).sum(),
                top: top.clone(),
                ..PodCounts::default()
            };
        }
        let counts = self.pods.counts(namespace, lineage, user, now, unix_now);
        let owners = top
            .iter()
            .filter_map(|top| self.owners_under.get(&hash(&top.object.uid)))
            .flatten();
        PodCounts {
            top: top.clone(),
            top_unfinished: owners.map(|owner| self.pods.unfinished_of(*owner)).sum(),
            ..counts
        }
    }

    /// `may_be_held`: by a gate, a quota or a suspension.
    pub fn admit(&mut self, arrival: &Arrival, may_be_held: bool, now: Instant) {
        let Arrival {
            kind,
            namespace,
            user,
            top,
            ..
        } = arrival;
        let lineage = self.with_source(kind, arrival.lineage);
        if let Some(tally) = self.tally(kind) {
            tally.admit(
                home(kind, namespace, lineage),
                lineage,
                user,
                may_be_held,
                now,
            );
        }
        if let Some(top) = top.as_ref().filter(|_| **kind == Kind::Pod) {
            self.put_under(top, namespace, lineage);
        }
    }
}

fn home<'a>(kind: &Kind, namespace: &'a str, lineage: Lineage) -> &'a str {
    if *kind != Kind::Pod && lineage.is_operated {
        ""
    } else {
        namespace
    }
}
