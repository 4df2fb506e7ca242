//! Puts each new Pod, Job, Deployment and StatefulSet to the `pod-storm` rule.

use std::time::Instant;

use arc_swap::ArcSwap;
use kube::runtime::watcher::Event;
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::time::timeout_at;

use super::counts::{Arrival, COUNTED_WORKLOADS, Counts};
use super::owners::OwnerChains;
use crate::cluster::api_server::ApiServer;
use crate::cluster::connection::Connection;
use crate::cluster::index::{Health, Index};
use crate::cluster::watch::Observer;
use crate::engine;
use crate::engine::evaluate::Evidence;
use crate::engine::request::Request;
use crate::engine::verdict::Verdict;
use crate::evidence::cluster::Cluster;
use crate::evidence::facts::{Fact, OfKind};
use crate::evidence::image::NoImages;
use crate::evidence::pod_counts::Top;
use crate::evidence::pods::{Lineage, PodFact};
use crate::k8s::kind::Kind;
use crate::k8s::objects::Quota;
use crate::policy::Policy;

/// A pod that the watch has shown and that we did not admit, with its namespace.
type Unplaced = (String, std::sync::Arc<PodFact>);
const MAX_UNPLACED: usize = 65_536;

pub struct Breaker {
    counts: Mutex<Counts>,
    chains: OwnerChains,
    unplaced: (
        mpsc::Sender<Unplaced>,
        Mutex<Option<mpsc::Receiver<Unplaced>>>,
    ),
}

impl Default for Breaker {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel(MAX_UNPLACED);
        Self {
            counts: Mutex::default(),
            chains: OwnerChains::default(),
            unplaced: (sender, Mutex::new(Some(receiver))),
        }
    }
}

impl Breaker {
    /// With the top of the object's chain of owners. `None` if the object is not counted, or if the counts cannot be trusted.
    pub async fn review(
        &self,
        cluster: &Connection,
        policy: &Policy,
        request: &Request,
    ) -> Option<(Verdict, Option<Top>)> {
        let Request {
            workload,
            namespace,
            user,
            ..
        } = request;
        let is_it = |kind: &&Kind| workload.is(kind.resource().group, kind.resource().kind);
        let kind = [&Kind::Pod]
            .into_iter()
            .chain(&COUNTED_WORKLOADS)
            .find(is_it)?;
        // Deployments and StatefulSets are counted only by their owner.
        let is_countable =
            matches!(kind, Kind::Pod | Kind::Job) || workload.metadata.owner().is_some();
        if !is_countable
            || request.previous.is_some()
            || cluster.index.health(kind) != Health::Current
        {
            return None;
        }
        let lineage = Lineage::of(&workload.metadata);
        let owner = workload.metadata.owner().filter(|owner| {
            owner.may_lead_to_a_custom_resource() && self.counts.lock().is_operated(lineage)
        });
        let attempt = async || {
            let mut arrival = Arrival {
                kind,
                namespace,
                lineage,
                user: &user.username,
                top: None,
            };
            if let Some(owner) = owner {
                let top = self
                    .chains
                    .top_of(&cluster.live, &policy.settings, namespace, owner);
                arrival.top = timeout_at(request.clock.end_of_review(), top).await.ok();
            }
            (
                self.decide(&cluster.index, policy, request, &arrival),
                arrival.top,
            )
        };
        match attempt().await {
            // It may just have been scaled up.
            (verdict, Some(top)) if verdict.denies() && top.declared.is_some() => {
                self.chains.forget(namespace, &top.object);
                Some(attempt().await)
            }
            reviewed => Some(reviewed),
        }
    }

    fn decide(
        &self,
        index: &Index,
        policy: &Policy,
        request: &Request,
        arrival: &Arrival,
    ) -> Verdict {
        let is_held = !request.workload.pod_spec().scheduling_gates.is_empty()
            || request.workload.is_dormant();
        let may_be_held = is_held
            || (request.workload.is_pod()
                && has_tight_quota(&Cluster::new(index, &request.namespace)));
        // One lock from the count to the admission, or parallel clients would all see the same free place.
        let (mut counts, now) = (self.counts.lock(), Instant::now());
        let request = Request {
            pod_counts: Some(counts.siblings_of(arrival, now)),
            ..request.clone()
        };
        let verdict = engine::run(
            policy,
            &request,
            Evidence {
                facts: index,
                images: &NoImages,
            },
        );
        if !verdict.denies() && !request.dry_run {
            counts.admit(arrival, may_be_held, now);
        }
        verdict
    }

    /// Finds the top above each pod that another replica admitted, or that was there before us.
    pub async fn follow_owners(&self, api_server: &dyn ApiServer, policies: &ArcSwap<Policy>) {
        let Some(mut unplaced) = self.unplaced.1.lock().take() else {
            return;
        };
        while let Some((namespace, pod)) = unplaced.recv().await {
            let Some(owner) = pod
                .owner
                .as_ref()
                .filter(|_| self.counts.lock().is_operated(pod.lineage))
            else {
                continue;
            };
            let top = self
                .chains
                .top_of(
                    api_server,
                    &policies.load_full().settings,
                    &namespace,
                    owner,
                )
                .await;
            self.counts.lock().put_under(&top, &namespace, pod.lineage);
        }
    }
}

impl Observer for Breaker {
    fn observe(&self, kind: &Kind, event: Event<(&str, &Fact)>) {
        let (mut counts, now) = (self.counts.lock(), Instant::now());
        let Some(tally) = counts.tally(kind) else {
            return;
        };
        match event {
            Event::Init => tally.begin_relist(),
            Event::InitDone => tally.end_relist(now),
            Event::Delete((_, fact)) => tally.forget(fact, now),
            Event::Apply((namespace, fact)) | Event::InitApply((namespace, fact)) => {
                let is_new = counts.observe(kind, namespace, fact, now);
                if let Some(pod) = PodFact::of(fact).filter(|pod| is_new && pod.owner.is_some()) {
                    let _ = self
                        .unplaced
                        .0
                        .try_send((namespace.to_owned(), pod.clone()));
                }
            }
        }
    }
}

/// Quotas are applied after us. Engines that queue behind one retry its refusal, but would fail a run for ours.
fn has_tight_quota(cluster: &Cluster) -> bool {
    let is_half_used = |quota: &Quota| {
        let used = |key: &str| quota.status.used.get(key).map_or(0, |used| used.millis);
        let is_of_pods = |key: &str| {
            matches!(
                key.rsplit(['.', '/']).next(),
                Some("pods" | "cpu" | "memory" | "gpu")
            )
        };
        quota
            .spec
            .hard
            .iter()
            .any(|(key, hard)| is_of_pods(key) && used(key) >= hard.millis / 2)
    };
    cluster.any(is_half_used).is_present()
}
