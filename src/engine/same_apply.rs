//! `kubectl apply -f dir/` goes by file name, so it may come to a workload before the Secret that it also changes.

use jiff::Timestamp;

use super::evaluate::{Evidence, Found, Trace, evaluate};
use super::request::Request;
use crate::analysis::certainty::Certainty;
use crate::evidence::facts::{Fact, Facts, NodePlatforms, Visit};
use crate::evidence::lookup::Lookup;
use crate::k8s::kind::Kind;
use crate::policy::Policy;

/// An object that is younger has had its turn in this apply.
const JUST_WRITTEN_SECONDS: i64 = 5;

/// Marks each finding that rests on an object which the apply may still change: without those objects, it is gone.
pub fn mark_curable(found: &mut [Found], policy: &Policy, request: &Request, evidence: Evidence) {
    let is_at_stake =
        |found: &Found| found.finding.certainty == Certainty::Contradicted && !found.is_old;
    if request.dry_run || !request.is_by_kubectl_apply(policy) || !found.iter().any(is_at_stake) {
        return;
    }
    let settled = Settled {
        all: evidence.facts,
        since: Timestamp::now().as_second() - JUST_WRITTEN_SECONDS,
    };
    let lasting = evaluate(
        policy,
        request,
        Evidence {
            facts: &settled,
            ..evidence
        },
        &mut Trace::default(),
    );
    for found in found.iter_mut().filter(|found| is_at_stake(found)) {
        let lasts = |other: &Found| {
            other.identity() == found.identity() && other.finding.certainty.denies()
        };
        if !lasting.iter().any(lasts) {
            found.may_be_cured = true;
            found.finding.certainty = Certainty::Waiting;
            found.finding.evidence +=
                " The same kubectl apply may still change that; if it does not, an Event follows.";
        }
    }
}

/// The facts, without those that may be about to change.
struct Settled<'a> {
    all: &'a dyn Facts,
    since: i64,
}

impl Facts for Settled<'_> {
    fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Lookup<Fact> {
        match self.all.get(kind, namespace, name) {
            Lookup::Present(Fact::Keys(keys)) if keys.last_written < self.since => Lookup::Unknown,
            // The default one comes with the namespace, and not with a release.
            Lookup::Present(Fact::ServiceAccount(account))
                if name != "default" && account.last_written < self.since =>
            {
                Lookup::Unknown
            }
            found => found,
        }
    }

    fn scan(&self, kind: &Kind, namespace: Option<&str>, visit: Visit) -> bool {
        self.all.scan(kind, namespace, visit)
    }

    fn node_platforms(&self) -> Option<NodePlatforms> {
        self.all.node_platforms()
    }
}
