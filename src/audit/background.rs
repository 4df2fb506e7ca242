//! Checks a namespace again whenever its workloads or their evidence change.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use tokio::time::{Instant, sleep, timeout};

use super::listing::Listing;
use super::reports;
use crate::cluster::client::describe;
use crate::cluster::connection::Connection;
use crate::cluster::events::reference;
use crate::cluster::index::{Health, Index};
use crate::engine::decide::Decision;
use crate::engine::request::{Purpose, Request};
use crate::evidence::cluster::Cluster;
use crate::evidence::facts::Facts;
use crate::evidence::pods::PodFact;
use crate::hash::hash;
use crate::k8s::kind::Kind;
use crate::output::metrics::Metrics;
use crate::policy::Policy;
use crate::policy::action::Action;
use crate::resolve::resolver::{Resolved, Resolver, Sources};

const TICK: Duration = Duration::from_secs(1);
/// The least time between two looks at one namespace, and between looks at any two.
const REST: Duration = Duration::from_secs(5);
const PACE: Duration = Duration::from_millis(100);
/// For what no watch tells us: images, expiring waivers, and the kinds that we do not watch.
const PERIOD: Duration = Duration::from_secs(3600);
const RETRY: Duration = Duration::from_secs(60);

pub fn has_reports(index: &Index) -> bool {
    reports::installed(index).next().is_some()
}

#[derive(Default)]
struct Known {
    looked: Option<Instant>,
    due: Option<Instant>,
    /// The rule and action of each finding, by its identity.
    findings: HashMap<u64, (String, Action)>,
}

/// Another replica's counts take over when we stop leading.
struct ClearOnDrop<'a>(&'a Metrics);

impl Drop for ClearOnDrop<'_> {
    fn drop(&mut self) {
        self.0.set_audit_findings(std::iter::empty());
    }
}

pub async fn run(
    policies: &ArcSwap<Policy>,
    cluster: &Connection,
    sources: Sources<'_>,
    metrics: &Metrics,
    excluded: &[String],
) {
    let _clear = ClearOnDrop(metrics);
    let (mut namespaces, mut last_policy) =
        (BTreeMap::<String, Known>::new(), policies.load_full());
    loop {
        let (changed, policy) = (cluster.index.take_changed(), policies.load_full());
        let is_all_due = changed.contains("")
            || !Arc::ptr_eq(
                &std::mem::replace(&mut last_policy, policy.clone()),
                &policy,
            );
        let mut names = HashSet::new();
        cluster
            .index
            .scan(&Kind::Namespace, None, &mut |_, name, _| {
                names.extend(
                    (!excluded.iter().any(|left_out| left_out == name)).then(|| name.to_owned()),
                );
                ControlFlow::Continue(())
            });
        namespaces.retain(|name, _| names.contains(name));
        for name in names {
            let has_changed = is_all_due || changed.contains(&name);
            let known = namespaces.entry(name).or_default();
            known.due = if has_changed {
                known.looked.map(|looked| looked + REST)
            } else {
                known.due
            };
        }
        // The longest overdue first, and few enough that a change elsewhere is not kept waiting.
        let mut due: Vec<_> = namespaces
            .iter_mut()
            .filter(|(_, known)| known.due.is_none_or(|due| due <= Instant::now()))
            .collect();
        due.sort_by_key(|(name, known)| (!changed.contains(*name), known.due));
        let is_current = cluster
            .index
            .kinds()
            .all(|kind| cluster.index.health(kind) != Health::Stale);
        for (name, known) in due.into_iter().take(if is_current { 20 } else { 0 }) {
            let is_settled = timeout(10 * RETRY, look(cluster, sources, &policy, name, known))
                .await
                .unwrap_or(false);
            (known.looked, known.due) = (
                Some(Instant::now()),
                Some(Instant::now() + if is_settled { PERIOD } else { RETRY }),
            );
            sleep(PACE).await;
        }
        metrics.set_audit_findings(
            namespaces.iter().flat_map(|(name, known)| {
                known.findings.values().map(|found| (name.as_str(), found))
            }),
        );
        sleep(TICK).await;
    }
}

/// Returns whether nothing was left to try again.
async fn look(
    cluster: &Connection,
    sources: Sources<'_>,
    policy: &Policy,
    namespace: &str,
    known: &mut Known,
) -> bool {
    let has_own_pods = Cluster::new(&*cluster.index, namespace)
        .any(|pod: &PodFact| !pod.is_derived)
        .is_present();
    let listing = Listing::of_workloads(
        &cluster.live,
        namespace,
        &policy.settings,
        has_own_pods,
        false,
    )
    .await;
    let (mut findings, mut wanted, mut is_whole) =
        (HashMap::new(), Vec::new(), listing.gaps.is_empty());
    for listed in &listing.inventory.workloads {
        let request = Request::new(
            Purpose::BackgroundAudit,
            listed.workload.clone(),
            namespace,
            &policy.settings,
        );
        let Resolved {
            verdict,
            is_provisional,
            ..
        } = Resolver::new(policy, sources).resolve(&request).await;
        if is_provisional {
            is_whole = false;
            continue;
        }
        for Decision {
            found, enforced, ..
        } in &verdict.decisions
        {
            let identity = hash(&(&listed.workload.metadata.uid, found.identity()));
            if !known.findings.contains_key(&identity) && *enforced >= Action::Warn {
                cluster.events.warn(
                    &reference(&listed.api_version, &listed.workload, namespace),
                    &found.rule,
                    &found.line(),
                );
            }
            findings.insert(identity, (found.rule.clone(), *enforced));
        }
        wanted.extend(reports::entry_for(listed, &verdict));
    }
    if is_whole {
        known.findings.clear();
    }
    known.findings.extend(findings);
    // Only the preferred kind gets the Reports; those that we once wrote in the other are stale.
    for resource in reports::installed(&*cluster.index).collect::<Vec<_>>() {
        if let Err(error) = reports::sync(
            &cluster.live.0,
            resource,
            namespace,
            std::mem::take(&mut wanted),
            is_whole,
        )
        .await
        {
            tracing::warn!(namespace, error = describe(&error), "cannot write Reports");
            return false;
        }
    }
    is_whole
}
