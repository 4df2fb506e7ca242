//! Notes each apply, and every few seconds moves the notes and their outcomes into the record.

use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};

use super::outcome::{WatchedPods, is_overdue, revisions_of};
use super::record::{Apply, Call, KEPT_DAYS, Noted, Outcome, Record};
use super::store::{Store, StoreError};
use crate::analysis::certainty::Certainty;
use crate::cluster::client::status_of;
use crate::engine::decide::Decision;
use crate::engine::request::Request;
use crate::engine::verdict::Verdict;
use crate::engine::waivers::is_waivable_by_annotation;
use crate::evidence::facts::Facts;
use crate::policy::Policy;
use crate::policy::action::Action;

const TICK: Duration = Duration::from_secs(5);
/// How soon a replica takes over what another one was watching.
const IDLE_LOOK: Duration = Duration::from_secs(30);
const WRITE_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_NOTES: usize = 5000;
const MAX_FINDINGS: usize = 4;

/// The applies that are not in the record yet, each with whether it starts pods.
#[derive(Default)]
pub struct History(Mutex<Vec<(Apply, bool)>>);

impl History {
    pub fn has_notes(&self) -> bool {
        !self.0.lock().is_empty()
    }

    /// Takes a person's apply.
    pub fn note(&self, request: &Request, verdict: &Verdict, policy: &Policy, facts: &dyn Facts) {
        let workload = &request.workload;
        let is_unchanged = !request.changes_pod_spec()
            && request
                .previous
                .as_ref()
                .is_some_and(|old| old.count == workload.count);
        if request.dry_run || is_unchanged || workload.metadata.deletion_timestamp.is_some() {
            return;
        }
        let mut findings = Vec::<Noted>::new();
        for noted in verdict
            .decisions
            .iter()
            .filter_map(|decision| noted(decision, verdict, policy))
        {
            if findings.len() < MAX_FINDINGS
                && findings.iter().all(|other| other.rule != noted.rule)
            {
                findings.push(noted);
            }
        }
        let (namespace, kind, name) = (
            request.namespace.clone(),
            workload.kind.clone(),
            workload.name().to_owned(),
        );
        let is_new_template = request.previous.is_some() && request.changes_pod_spec();
        // A rehearsal may have ended long after the apply.
        let at = Timestamp::now() - request.clock.arrived.elapsed();
        let apply = Apply {
            old_revisions: if is_new_template {
                revisions_of(&namespace, &kind, &name, at, facts)
            } else {
                Vec::new()
            },
            at,
            namespace,
            kind,
            name,
            is_new: request.previous.is_none(),
            findings,
            outcome: None,
        };
        let starts_pods = !workload.pod_spec().containers.is_empty() && request.changes_pod_spec();
        let is_watched = !verdict.denies()
            && !workload.is_dormant()
            && (starts_pods || apply.call() == Call::Deny);
        let mut notes = self.0.lock();
        if notes.len() < MAX_NOTES {
            notes.push((apply, is_watched));
        }
    }
}

/// `None` for a finding that foresees no failure.
fn noted(decision: &Decision, verdict: &Verdict, policy: &Policy) -> Option<Noted> {
    let Decision {
        found, enforced, ..
    } = decision;
    let action = match (enforced, found.finding.certainty) {
        (Action::Deny, _) if verdict.denies() => Call::Refused,
        (Action::Deny, _) => Call::Deny,
        (
            Action::Warn,
            Certainty::Doomed | Certainty::Contradicted | Certainty::Waiting | Certainty::Probable,
        ) if !verdict.denies() => Call::Warn,
        _ => return None,
    };
    Some(Noted {
        rule: found.rule.clone(),
        action,
        needs_policy_waiver: is_waivable_by_annotation(found, policy).is_err(),
    })
}

pub struct Keeper<'a> {
    pub history: &'a History,
    pub facts: &'a dyn Facts,
    /// Without one, the record lives in memory, for the metric's sake.
    pub store: Option<Store>,
    pub record: Record,
}

impl Keeper<'_> {
    /// `count` hears of each outcome once, on whichever replica settles it.
    pub async fn run(&mut self, policy: impl Fn() -> String, count: impl Fn(&Apply, Outcome)) {
        let (mut due, mut complaint) = (Instant::now(), None);
        loop {
            if Instant::now() >= due || !self.record.watched.is_empty() || self.history.has_notes()
            {
                due = Instant::now() + IDLE_LOOK;
                match self.update(policy(), &count).await {
                    Err(StoreError::Api(error)) if status_of(&error) == Some(409) => {}
                    Err(error) if complaint.replace(error.to_string()) != complaint => {
                        tracing::warn!(error = error.to_string(), "cannot keep the history");
                    }
                    _ => {}
                }
            }
            sleep(TICK).await;
        }
    }

    /// The notes stay until they are stored.
    pub async fn update(
        &mut self,
        policy: String,
        count: impl Fn(&Apply, Outcome),
    ) -> Result<(), StoreError> {
        let stored = match &self.store {
            Some(store) => Some((store, in_time(store.read()).await?)),
            None => None,
        };
        let before = stored
            .as_ref()
            .map_or(&self.record, |(_, (record, _))| record);
        let (mut record, notes, now) = (
            before.clone(),
            self.history.0.lock().clone(),
            Timestamp::now(),
        );
        let (noted, mut settled) = (notes.len(), settle(&mut record, self.facts, now));
        record.add(notes);
        settled.extend(settle(&mut record, self.facts, now));
        record.forget_before(Record::first_of(KEPT_DAYS, now));
        if noted > 0 || record.policy.is_empty() {
            record.policy = policy;
        }
        if let Some((store, (_, map))) = &stored {
            in_time(store.close_days(&mut record, map, now)).await?;
        }
        let has_changed = record != *before;
        if let Some((store, (_, map))) = stored.filter(|_| has_changed) {
            in_time(store.write(&record, map)).await?;
        }
        self.history.0.lock().drain(..noted);
        self.record = record;
        settled
            .iter()
            .for_each(|(apply, outcome)| count(apply, *outcome));
        Ok(())
    }
}

async fn in_time<T>(call: impl Future<Output = Result<T, StoreError>>) -> Result<T, StoreError> {
    timeout(WRITE_TIMEOUT, call)
        .await
        .map_err(|elapsed| kube::Error::Service(elapsed.into()))?
}

/// Returns the outcomes that are new.
fn settle(record: &mut Record, facts: &dyn Facts, now: Timestamp) -> Vec<(Apply, Outcome)> {
    let (mut watched, mut settled) = (std::mem::take(&mut record.watched), Vec::new());
    if let Some(pods) = WatchedPods::of(&watched, facts) {
        for apply in &mut watched {
            if let Some(outcome) = pods
                .outcome(apply, now)
                .filter(|outcome| apply.outcome != Some(*outcome))
            {
                record.settle(apply, outcome);
                settled.push((apply.clone(), outcome));
            }
        }
    }
    watched.retain(|apply| apply.outcome != Some(Outcome::Ran) && !is_overdue(apply, now));
    record.watched = watched;
    settled
}
