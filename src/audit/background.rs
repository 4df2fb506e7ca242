//! Judges a namespace again whenever its workloads or their evidence change.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::ObjectReference;
use tokio::time::{Instant, sleep, timeout};

use super::inventory::{Inventory, Written};
use super::{judge, reports};
use crate::cluster::describe;
use crate::cluster::index::{Health, Index};
use crate::engine::Judged;
use crate::inquiry::{Patience, Reads};
use crate::model::evidence::{Cluster, Facts, Kind};
use crate::model::hash::hash;
use crate::model::pod_fact::PodFact;
use crate::policy::{Action, Policy};
use crate::webhook::metrics::Metrics;
use crate::webhook::{ClusterAccess, Server};

const TICK: Duration = Duration::from_secs(1);
/// The least time between two looks at one namespace, and between looks at any two.
const REST: Duration = Duration::from_secs(5);
const PACE: Duration = Duration::from_millis(100);
/// For what no watch tells us: images, expiring waivers, and the kinds that we do not watch.
const PERIOD: Duration = Duration::from_secs(3600);
const RETRY: Duration = Duration::from_secs(60);
const PATIENCE: Patience = Patience {
    for_images: Duration::from_secs(20),
    for_layers: true,
    // If the cluster's images do not all fit the cache, each pass would download most of them.
    between_downloads: Duration::from_secs(24 * 3600),
    for_a_read: Duration::from_secs(10),
    in_all: RETRY,
};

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

pub async fn run(server: &Server, cluster: &ClusterAccess, excluded: &[String]) {
    let _clear = ClearOnDrop(&server.metrics);
    let (mut namespaces, mut last_policy) = (BTreeMap::<String, Known>::new(), server.policy.load_full());
    loop {
        let (changed, policy) = (cluster.index.take_changed(), server.policy.load_full());
        let is_all_due =
            changed.contains("") || !Arc::ptr_eq(&std::mem::replace(&mut last_policy, policy.clone()), &policy);
        let mut names = HashSet::new();
        cluster.index.scan(&Kind::Namespace, None, &mut |_, name, _| {
            names.extend((!excluded.iter().any(|left_out| left_out == name)).then(|| name.to_owned()));
            ControlFlow::Continue(())
        });
        namespaces.retain(|name, _| names.contains(name));
        for name in names {
            let has_changed = is_all_due || changed.contains(&name);
            let known = namespaces.entry(name).or_default();
            known.due = if has_changed { known.looked.map(|looked| looked + REST) } else { known.due };
        }
        // The longest overdue first, and few enough that a change elsewhere is not kept waiting.
        let mut due: Vec<_> =
            namespaces.iter_mut().filter(|(_, known)| known.due.is_none_or(|due| due <= Instant::now())).collect();
        due.sort_by_key(|(name, known)| (!changed.contains(*name), known.due));
        let is_current = cluster.index.kinds().all(|kind| cluster.index.health(kind) != Health::Stale);
        for (name, known) in due.into_iter().take(if is_current { 20 } else { 0 }) {
            let is_settled = timeout(10 * RETRY, look(server, cluster, &policy, name, known)).await.unwrap_or(false);
            (known.looked, known.due) =
                (Some(Instant::now()), Some(Instant::now() + if is_settled { PERIOD } else { RETRY }));
            sleep(PACE).await;
        }
        server.metrics.set_audit_findings(namespaces.values().flat_map(|known| known.findings.values()));
        sleep(TICK).await;
    }
}

/// Returns whether nothing was left to try again.
async fn look(server: &Server, cluster: &ClusterAccess, policy: &Policy, namespace: &str, known: &mut Known) -> bool {
    let has_own_pods =
        Cluster::new(&*cluster.index, namespace).any(&Kind::Pod, |pod: &PodFact| !pod.is_derived).is_present();
    let inventory = Inventory::take(&cluster.live, namespace, policy, has_own_pods).await;
    let (mut findings, mut wanted, mut is_whole) = (HashMap::new(), Vec::new(), inventory.gaps.is_empty());
    for written in &inventory.written {
        let mut inquiry = server.inquiry(policy, Reads::Confirming, PATIENCE);
        let outcome = judge(written, policy, &mut inquiry).await;
        if outcome.is_provisional {
            is_whole = false;
            continue;
        }
        for judged in &outcome.mended.verdict.findings {
            let identity = hash(&(
                &written.request.workload.metadata.uid,
                &judged.rule,
                &judged.finding.place.container,
                &judged.finding.value,
            ));
            if !known.findings.contains_key(&identity) && judged.action >= Action::Warn {
                tell(cluster, written, judged);
            }
            findings.insert(identity, (judged.rule.to_string(), judged.action));
        }
        wanted.extend(reports::describe(written, &outcome.mended.verdict));
    }
    if is_whole {
        known.findings.clear();
    }
    known.findings.extend(findings);
    // Only the preferred kind gets the Reports; those that we once wrote in the other are stale.
    for resource in reports::installed(&*cluster.index).collect::<Vec<_>>() {
        if let Err(error) =
            reports::sync(&cluster.live.0, resource, namespace, std::mem::take(&mut wanted), is_whole).await
        {
            tracing::warn!(namespace, error = describe(&error), "cannot write Reports");
            return false;
        }
    }
    is_whole
}

fn tell(cluster: &ClusterAccess, written: &Written, judged: &Judged) {
    let request = &written.request;
    let object = ObjectReference {
        api_version: Some(written.api_version.clone()),
        ..crate::cluster::events::reference(&request.workload, &request.namespace)
    };
    cluster.events.warn(&object, &judged.rule, &judged.line());
}
