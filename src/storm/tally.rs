//! Running counts of pods, or of one kind of workload, by group and owner. A look-up costs the same however many there are.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use crate::evidence::facts::Fact;
use crate::evidence::pod_counts::PodCounts;
use crate::evidence::pods::{Lineage, PodState, Sighting};
use crate::hash::hash;

/// An admission that the watch has not shown by then was refused by a later step.
const ADMISSION_LIFE: Duration = Duration::from_secs(15);
/// Long enough for the pods of a lost node to be evicted and replaced.
const PROOF_LIFE: Duration = Duration::from_secs(15 * 60);
const FAILURE_LIFE_SECONDS: i64 = 5 * 60;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Standing {
    Stuck,
    Ready,
    /// It was ready, and stopped being so without a crash: its node is gone, or it is busy.
    Lost,
    /// Held by a gate or a quota, or taking the place of a pod that was ready.
    Excused,
    Ended,
    Failed {
        created: i64,
        by_kubelet: bool,
    },
}

/// Pods do not record their creator. One that we did not admit ourselves goes by its field manager instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Creator {
    User(u64),
    Manager(u64),
}

#[derive(Clone, Copy, Debug)]
struct Member {
    /// Its namespace, its owner's kind and its source.
    family: u64,
    creator: Creator,
    owner: u64,
    has_owner: bool,
    is_operated: bool,
    standing: Standing,
    restarts: u32,
    /// The relist in which the watch last showed it; `None` while it is only admitted.
    seen: Option<u32>,
}

#[derive(Default)]
struct Group {
    unfinished: u32,
    stuck_by_owner: HashMap<u64, u32>,
}

#[derive(Default, PartialEq)]
struct Owned {
    unfinished: u32,
    stuck: u32,
    ready: u32,
    failed: HashMap<u64, (i64, bool)>,
}

#[derive(Default)]
pub struct Tally {
    members: HashMap<u64, Member>,
    groups: HashMap<(u64, Creator), Group>,
    owners: HashMap<u64, Owned>,
    /// Owners that lost a ready pod, and when.
    proven: HashMap<u64, Instant>,
    admitted: VecDeque<(Instant, u64)>,
    relist: u32,
    /// That one of an owner's workloads is ready says nothing for the next.
    is_of_workloads: bool,
}

/// Pods without an owner count as their writer's.
pub fn owner_key(namespace: &str, lineage: Lineage) -> u64 {
    hash(&(
        namespace,
        lineage.owner_kind,
        if lineage.owner == 0 {
            lineage.manager
        } else {
            lineage.owner
        },
    ))
}

fn new_member(namespace: &str, lineage: Lineage, creator: Creator) -> Member {
    let (family, owner) = (
        hash(&(namespace, lineage.owner_kind, lineage.source)),
        owner_key(namespace, lineage),
    );
    let (has_owner, is_operated) = (lineage.owner != 0, lineage.is_operated);
    Member {
        family,
        creator,
        owner,
        has_owner,
        is_operated,
        standing: Standing::Ended,
        restarts: 0,
        seen: None,
    }
}

/// The mutating webhook sees a Pod before it has a uid. So one member stands in for its owner's latest, until the watch shows one.
fn stand_in(member: &Member) -> u64 {
    hash(&member.owner)
}

impl Tally {
    pub fn of_workloads() -> Self {
        Self {
            is_of_workloads: true,
            ..Self::default()
        }
    }

    pub fn unfinished_of(&self, owner: u64) -> u32 {
        self.owners.get(&owner).map_or(0, |owned| owned.unfinished)
    }

    pub fn is_operated(&self, uid: u64) -> bool {
        self.members
            .get(&uid)
            .is_some_and(|member| member.is_operated)
    }

    /// Who is behind a member: its owner if that has several, and otherwise its creator.
    pub fn source_of(&self, uid: u64) -> Option<u64> {
        let member = self.members.get(&uid)?;
        let is_owners = member.has_owner && self.unfinished_of(member.owner) > 1;
        Some(if is_owners {
            member.owner
        } else {
            hash(&(member.family, member.creator))
        })
    }

    /// `unix_now` is in seconds since 1970.
    pub fn counts(
        &mut self,
        namespace: &str,
        lineage: Lineage,
        user: &str,
        now: Instant,
        unix_now: i64,
    ) -> PodCounts {
        self.expire(now);
        let member = new_member(namespace, lineage, Creator::User(hash(&user)));
        // The same Pod may come again, after another webhook's change or to be validated.
        self.put(stand_in(&member), None);
        let groups = [member.creator, Creator::Manager(lineage.manager)]
            .map(|creator| self.groups.get(&(member.family, creator)));
        let stuck_owners = match groups.map(|group| {
            group
                .map(|group| &group.stuck_by_owner)
                .filter(|stuck| !stuck.is_empty())
        }) {
            [Some(ours), Some(others)] => {
                others.len()
                    + ours
                        .keys()
                        .filter(|owner| !others.contains_key(owner))
                        .count()
            }
            [one, other] => one.or(other).map_or(0, HashMap::len),
        };
        let none = Owned::default();
        let owned = self.owners.get(&member.owner).unwrap_or(&none);
        let failures = || {
            owned
                .failed
                .values()
                .filter(|(created, _)| unix_now - created < FAILURE_LIFE_SECONDS)
        };
        PodCounts {
            stuck_owners: stuck_owners as u32,
            group_unfinished: groups
                .into_iter()
                .flatten()
                .map(|group| group.unfinished)
                .sum(),
            owner_unfinished: owned.unfinished,
            owner_stuck: owned.stuck,
            owner_failed: failures().count() as u32,
            owner_turned_away: failures().filter(|(_, by_kubelet)| *by_kubelet).count() as u32,
            is_replacement: lineage.owner != 0 && self.is_proven(member.owner, now),
            ..PodCounts::default()
        }
    }

    /// Counts an object that we have just let in, until the watch shows it. `may_be_held`: by a gate or a quota.
    pub fn admit(
        &mut self,
        namespace: &str,
        lineage: Lineage,
        user: &str,
        may_be_held: bool,
        now: Instant,
    ) {
        let member = new_member(namespace, lineage, Creator::User(hash(&user)));
        let is_excused = may_be_held || (lineage.owner != 0 && self.is_proven(member.owner, now));
        let uid = if lineage.uid == 0 {
            stand_in(&member)
        } else {
            lineage.uid
        };
        self.put(
            uid,
            Some(Member {
                standing: if is_excused {
                    Standing::Excused
                } else {
                    Standing::Stuck
                },
                ..member
            }),
        );
        self.admitted.push_back((now, uid));
    }

    /// Returns whether it had not been counted before.
    pub fn observe(&mut self, namespace: &str, sighting: Sighting, now: Instant) -> bool {
        let Sighting {
            lineage,
            state,
            restarts,
            created,
        } = sighting;
        let mut member = new_member(namespace, lineage, Creator::Manager(lineage.manager));
        let before = self
            .members
            .get(&lineage.uid)
            .copied()
            .or_else(|| self.put(stand_in(&member), None));
        member.creator = before.map_or(member.creator, |before| before.creator);
        let was_ready = before.is_some_and(|before| {
            matches!(before.standing, Standing::Ready | Standing::Lost)
                && before.restarts == restarts
        });
        if was_ready && state != PodState::Ready {
            self.prove(member.owner, now);
        }
        let has_ready_sibling = before.is_none_or(|before| before.standing != Standing::Ready)
            && self.is_proven(member.owner, now);
        let standing = match state {
            PodState::Ready => Standing::Ready,
            PodState::Finished => Standing::Ended,
            PodState::Rejected { .. } if was_ready => Standing::Ended,
            PodState::Rejected { by_kubelet } => Standing::Failed {
                created,
                by_kubelet,
            },
            PodState::Starting if was_ready => Standing::Lost,
            PodState::Starting if !(has_ready_sibling && lineage.owner != 0 && restarts == 0) => {
                Standing::Stuck
            }
            PodState::Starting | PodState::Gated => Standing::Excused,
        };
        self.put(
            lineage.uid,
            Some(Member {
                standing,
                restarts,
                seen: Some(self.relist),
                ..member
            }),
        )
        .is_none()
    }

    pub fn forget(&mut self, fact: &Fact, now: Instant) {
        if let Some(Sighting { lineage, .. }) = fact.sighting() {
            self.remove(lineage.uid, now);
        }
    }

    pub fn begin_relist(&mut self) {
        self.relist = self.relist.wrapping_add(1);
    }

    pub fn end_relist(&mut self, now: Instant) {
        let is_gone = |member: &Member| member.seen.is_some_and(|seen| seen != self.relist);
        let gone: HashSet<u64> = self
            .members
            .iter()
            .filter(|(_, member)| is_gone(member))
            .map(|(uid, _)| *uid)
            .collect();
        gone.into_iter().for_each(|uid| self.remove(uid, now));
    }

    fn remove(&mut self, uid: u64, now: Instant) {
        if let Some(member) = self
            .put(uid, None)
            .filter(|member| matches!(member.standing, Standing::Ready | Standing::Lost))
        {
            self.prove(member.owner, now);
        }
    }

    fn prove(&mut self, owner: u64, now: Instant) {
        // Clearing out only when the map would grow keeps the cost for each entry constant.
        if self.proven.len() == self.proven.capacity() {
            self.proven
                .retain(|_, since| now.duration_since(*since) < PROOF_LIFE);
            self.proven.reserve(self.proven.len());
        }
        self.proven.insert(owner, now);
    }

    fn is_proven(&self, owner: u64, now: Instant) -> bool {
        let was_ready = self
            .proven
            .get(&owner)
            .is_some_and(|since| now.duration_since(*since) < PROOF_LIFE);
        !self.is_of_workloads
            && (was_ready || self.owners.get(&owner).is_some_and(|owned| owned.ready > 0))
    }

    fn expire(&mut self, now: Instant) {
        while let Some((_, uid)) = self
            .admitted
            .pop_front_if(|(at, _)| now.duration_since(*at) >= ADMISSION_LIFE)
        {
            if self
                .members
                .get(&uid)
                .is_some_and(|member| member.seen.is_none())
            {
                self.put(uid, None);
            }
        }
    }

    /// Replaces a member, keeps the counts in step, and returns what it replaced.
    fn put(&mut self, uid: u64, member: Option<Member>) -> Option<Member> {
        let before = match member {
            Some(member) => self.members.insert(uid, member),
            None => self.members.remove(&uid),
        };
        before.inspect(|before| self.count(uid, before, -1));
        member.inspect(|member| self.count(uid, member, 1));
        before
    }

    fn count(&mut self, uid: u64, member: &Member, step: i32) {
        let add_if = |applies: bool, count: &mut u32| {
            *count = count.saturating_add_signed(if applies { step } else { 0 })
        };
        let is_unfinished = !matches!(member.standing, Standing::Ended | Standing::Failed { .. });
        let owned = self.owners.entry(member.owner).or_default();
        add_if(is_unfinished, &mut owned.unfinished);
        add_if(member.standing == Standing::Stuck, &mut owned.stuck);
        add_if(member.standing == Standing::Ready, &mut owned.ready);
        match member.standing {
            Standing::Failed {
                created,
                by_kubelet,
            } if step > 0 => {
                _ = owned.failed.insert(uid, (created, by_kubelet));
            }
            _ => _ = owned.failed.remove(&uid),
        }
        if owned.unfinished == 0 && owned.failed.is_empty() {
            self.owners.remove(&member.owner);
        }
        let group = self
            .groups
            .entry((member.family, member.creator))
            .or_default();
        add_if(is_unfinished, &mut group.unfinished);
        let stuck = group.stuck_by_owner.entry(member.owner).or_default();
        add_if(member.standing == Standing::Stuck, stuck);
        if *stuck == 0 {
            group.stuck_by_owner.remove(&member.owner);
        }
        if group.unfinished == 0 {
            self.groups.remove(&(member.family, member.creator));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::analysis::summary::summarize;
    use crate::k8s::kind::Kind;

    fn pod(uid: u32, owner: u32, status: Value) -> Fact {
        let owners = json!([{"kind": "Runner", "uid": owner.to_string()}]);
        let metadata = json!({"uid": uid.to_string(), "ownerReferences": owners, "creationTimestamp": "1970-01-01T00:00:00Z"});
        summarize(
            &Kind::Pod,
            &json!({"metadata": metadata, "status": status}).to_string(),
        )
        .unwrap()
    }

    fn lineage(uid: u32, owner: u32) -> Lineage {
        pod(uid, owner, json!({})).sighting().unwrap().lineage
    }

    fn see(tally: &mut Tally, namespace: &str, fact: &Fact, now: Instant) {
        tally.observe(namespace, fact.sighting().unwrap(), now);
    }

    fn ready() -> Value {
        json!({"conditions": [{"type": "Ready", "status": "True"}]})
    }

    #[test]
    fn an_admission_counts_once_and_lapses_if_it_is_never_stored() {
        let (mut tally, now) = (Tally::default(), Instant::now());
        (1..=3).for_each(|n| tally.admit("ns", lineage(n, n), "operator", false, now));
        see(&mut tally, "ns", &pod(1, 1, json!({})), now);
        let mut stuck = |namespace, user, at| {
            tally
                .counts(namespace, lineage(9, 9), user, at, 0)
                .stuck_owners
        };
        assert_eq!(
            [
                stuck("ns", "operator", now),
                stuck("ns", "someone", now),
                stuck("other", "operator", now)
            ],
            [3, 0, 0]
        );
        assert_eq!(stuck("ns", "operator", now + ADMISSION_LIFE), 1);
    }

    #[test]
    fn a_lost_pod_and_its_replacement_are_not_stuck_but_a_crashing_one_is() {
        let (mut tally, now) = (Tally::default(), Instant::now());
        (1..=2).for_each(|n| see(&mut tally, "ns", &pod(n, n, ready()), now));
        see(&mut tally, "ns", &pod(1, 1, json!({})), now);
        see(&mut tally, "ns", &pod(3, 1, json!({})), now);
        see(
            &mut tally,
            "ns",
            &pod(2, 2, json!({"containerStatuses": [{"restartCount": 1}]})),
            now,
        );
        let counts = tally.counts("ns", lineage(4, 1), "operator", now, 0);
        assert_eq!((counts.stuck_owners, counts.is_replacement), (1, true));
    }

    #[test]
    fn a_step_that_ends_well_is_no_crash() {
        let (mut tally, now) = (Tally::default(), Instant::now());
        for (n, code) in [(1, 0), (2, 0), (3, 1)] {
            see(&mut tally, "ns", &pod(n, n, ready()), now);
            let ended =
                json!({"containerStatuses": [{"state": {"terminated": {"exitCode": code}}}]});
            see(&mut tally, "ns", &pod(n, n, ended), now);
        }
        assert_eq!(
            tally.counts("ns", lineage(9, 9), "", now, 0).stuck_owners,
            1
        );
    }

    #[test]
    fn failures_age_and_a_relist_drops_what_has_gone() {
        let (mut tally, now) = (Tally::default(), Instant::now());
        see(
            &mut tally,
            "ns",
            &pod(1, 1, json!({"phase": "Failed", "reason": "OutOfcpu"})),
            now,
        );
        see(&mut tally, "ns", &pod(2, 1, json!({})), now);
        assert_eq!(
            [10, 1000].map(|at| tally
                .counts("ns", lineage(9, 1), "", now, at)
                .owner_turned_away),
            [1, 0]
        );
        tally.begin_relist();
        tally.end_relist(now);
        assert!(tally.members.is_empty() && tally.groups.is_empty() && tally.owners.is_empty());
    }
}
