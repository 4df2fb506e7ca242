//! Look-ups of what a workload will find in the cluster.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::facts::{Fact, Facts, Keys, NodePlatforms, OfKind, Related, Scalable, Visit};
use super::lookup::Lookup;
use super::planned_secret::with_plans;
use super::pods::{PodFact, PodHealth, PodState};
use super::rehearsal::REHEARSAL_NAMESPACE;
use crate::budget;
use crate::k8s::kind::{ConfigMapKey, CustomWorkload, Kind};
use crate::k8s::node::Node;
use crate::k8s::objects::{Autoscaler, Namespace};
use crate::k8s::selector::LabelSelector;
use crate::k8s::workload::Workload;

/// A look-up that was made, so that a live read can repeat it. No name means the whole list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    pub kind: Kind,
    pub namespace: String,
    pub name: Option<String>,
}

/// What a look-up was told.
#[derive(Clone, Debug, PartialEq)]
pub enum Seen {
    Unknown,
    Absent,
    Present(Fact),
    WholeList,
}

impl From<Lookup<Fact>> for Seen {
    fn from(found: Lookup<Fact>) -> Self {
        match found {
            Lookup::Present(fact) => Self::Present(fact),
            Lookup::Absent => Self::Absent,
            Lookup::Unknown => Self::Unknown,
        }
    }
}

/// The cluster as one namespace sees it. It remembers each look-up, so that a live read can confirm or answer it.
pub struct Cluster<'a> {
    facts: &'a dyn Facts,
    pub namespace: &'a str,
    queries: RefCell<Vec<(Query, Seen)>>,
}

impl<'a> Cluster<'a> {
    pub fn new(facts: &'a dyn Facts, namespace: &'a str) -> Self {
        Self {
            facts,
            namespace,
            queries: RefCell::default(),
        }
    }

    /// The look-ups since the last call.
    pub fn take_queries(&self) -> Vec<(Query, Seen)> {
        self.queries.take()
    }

    fn home_of(&self, kind: &Kind) -> &'a str {
        if kind.resource().namespaced {
            self.namespace
        } else {
            ""
        }
    }

    fn remember(&self, kind: &Kind, namespace: &str, name: Option<&str>, seen: Seen) {
        budget::keep(size_of::<(Query, Seen)>() + namespace.len() + name.map_or(0, str::len));
        let query = Query {
            kind: kind.clone(),
            namespace: namespace.to_owned(),
            name: name.map(str::to_owned),
        };
        self.queries.borrow_mut().push((query, seen));
    }

    fn find_in(&self, kind: &Kind, namespace: &str, name: &str) -> Lookup<Fact> {
        let found = self.facts.get(kind, namespace, name);
        self.remember(kind, namespace, Some(name), found.clone().into());
        found
    }

    /// A Secret is given as it will be, if a controller is to make or fill it.
    pub fn find(&self, kind: &Kind, name: &str) -> Lookup<Fact> {
        let found = self.find_in(kind, self.home_of(kind), name);
        let is_final = |fact: &Fact| fact.keys().is_none_or(|keys| !keys.may_grow());
        if *kind != Kind::Secret || matches!(&found, Lookup::Present(fact) if is_final(fact)) {
            return found;
        }
        let mut plans = Vec::new();
        for maker in &Kind::MAKING_SECRETS {
            self.scan_in(maker, Some(self.namespace), &mut |_, _, fact| {
                if let Fact::PlannedSecret(plan) = fact {
                    plans.extend((plan.name == name).then(|| plan.clone()));
                }
                ControlFlow::Continue(())
            });
        }
        with_plans(found.and_then(|fact| fact.keys().cloned()), &plans)
            .and_then(|keys| Some(Fact::Keys(keys)))
    }

    pub fn get<T: OfKind>(&self, name: &str) -> Lookup<Arc<T>> {
        self.find(&T::KIND, name)
            .and_then(|fact| T::of(&fact).cloned())
    }

    fn scan_in(&self, kind: &Kind, namespace: Option<&str>, visit: Visit) -> bool {
        let is_complete = self.facts.scan(kind, namespace, &mut |home, name, fact| {
            budget::spend(4);
            visit(home, name, fact)
        });
        self.remember(
            kind,
            namespace.unwrap_or_default(),
            None,
            if is_complete {
                Seen::WholeList
            } else {
                Seen::Unknown
            },
        );
        is_complete
    }

    fn scan_related(&self, kind: &Kind, related: Related, visit: Visit) -> bool {
        let is_complete =
            self.facts
                .scan_related(kind, self.namespace, related, &mut |home, name, fact| {
                    budget::spend(4);
                    visit(home, name, fact)
                });
        self.remember(
            kind,
            self.namespace,
            None,
            if is_complete {
                Seen::WholeList
            } else {
                Seen::Unknown
            },
        );
        is_complete
    }

    /// The known objects that pass the test, by name, and whether there can be no others. Only related ones may pass.
    pub fn related<T: OfKind>(
        &self,
        related: Related,
        test: impl Fn(&T) -> bool,
    ) -> (BTreeMap<String, Arc<T>>, bool) {
        let mut found = BTreeMap::new();
        let is_complete = self.scan_related(&T::KIND, related, &mut |_, name, fact| {
            found.extend(
                T::of(fact)
                    .filter(|object| test(object))
                    .map(|object| (name.to_owned(), object.clone())),
            );
            ControlFlow::Continue(())
        });
        (found, is_complete)
    }

    pub fn autoscalers_of(&self, workload: &Workload) -> BTreeMap<String, Arc<Autoscaler>> {
        let target = [(workload.kind.clone(), workload.name().to_owned())].into();
        self.related(Related::Selecting(&target), |autoscaler: &Autoscaler| {
            autoscaler.scales(workload)
        })
        .0
    }

    /// Visits the known objects of a kind by name. Returns whether there can be no others.
    pub fn scan<T: OfKind>(&self, mut visit: impl FnMut(&str, &T) -> ControlFlow<()>) -> bool {
        self.scan_in(
            &T::KIND,
            Some(self.home_of(&T::KIND)),
            &mut |_, name, fact| {
                T::of(fact).map_or(ControlFlow::Continue(()), |fact| visit(name, fact))
            },
        )
    }

    /// Whether an object passes the test: `Absent` only if every one is known to fail it.
    pub fn any<T: OfKind>(&self, mut test: impl FnMut(&T) -> bool) -> Lookup<()> {
        let mut found = false;
        let complete = self.scan(|_, fact| {
            found = test(fact);
            if found {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        match (found, complete) {
            (true, _) => Lookup::Present(()),
            (false, true) => Lookup::Absent,
            (false, false) => Lookup::Unknown,
        }
    }

    /// What `pick` makes of each known object, in the order of their names, and whether there can be no others.
    pub fn collect<T: OfKind, R>(
        &self,
        mut pick: impl FnMut(&T) -> Option<R>,
    ) -> (Vec<(String, R)>, bool) {
        let mut picked = Vec::new();
        let complete = self.scan(|name, fact| {
            picked.extend(pick(fact).map(|value| (name.to_owned(), value)));
            ControlFlow::Continue(())
        });
        picked.sort_by(|a, b| a.0.cmp(&b.0));
        (picked, complete)
    }

    /// Visits the pods of every namespace, with their namespace's name.
    pub fn scan_all_pods(&self, mut visit: impl FnMut(&str, &PodFact)) {
        self.scan_in(&Kind::Pod, None, &mut |namespace, _, fact| {
            PodFact::of(fact).inspect(|pod| visit(namespace, pod));
            ControlFlow::Continue(())
        });
    }

    /// In any namespace. Its own comes first, since a team may list no other.
    pub fn has_pod(&self, test: impl Fn(&PodFact) -> bool) -> bool {
        [Some(self.namespace), None].into_iter().any(|namespace| {
            let mut is_found = false;
            self.scan_in(&Kind::Pod, namespace, &mut |_, _, fact| {
                is_found = PodFact::of(fact).is_some_and(|pod| test(pod));
                if is_found {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            });
            is_found
        })
    }

    /// By namespace: how many pods crash-loop with a launch, other than those of one workload. Empty if any pod is ready with it.
    pub fn crashes_of(&self, launch: u64, own_workload: u64) -> BTreeMap<String, usize> {
        let (mut crashes, mut runs) = (BTreeMap::new(), false);
        if self.facts.has_crashes_of(launch) {
            self.scan_all_pods(|namespace, pod| {
                let is_own = pod.workload == own_workload && namespace == self.namespace;
                if namespace == REHEARSAL_NAMESPACE {
                    return;
                }
                if pod.crashing.contains(&launch) && !is_own {
                    *crashes.entry(namespace.to_owned()).or_default() += 1;
                }
                runs |= (pod.state == PodState::Ready || pod.health == PodHealth::Succeeded)
                    && pod.spec.launches.contains(&launch);
            });
        }
        if runs { BTreeMap::new() } else { crashes }
    }

    /// Visits at least the namespace's pull secrets.
    pub fn scan_secrets(&self, mut visit: impl FnMut(&str, &Keys)) {
        self.scan_in(&Kind::Secret, Some(self.namespace), &mut |_, name, fact| {
            fact.keys().inspect(|keys| visit(name, keys));
            ControlFlow::Continue(())
        });
    }

    /// A Secret of another namespace. What it opens is only ever used to soften a finding.
    pub fn foreign_secret(&self, namespace: &str, name: &str) -> Lookup<Arc<Keys>> {
        self.find_in(&Kind::Secret, namespace, name)
            .and_then(|fact| fact.keys().cloned())
    }

    pub fn node_platforms(&self) -> Option<NodePlatforms> {
        self.facts.node_platforms()
    }

    /// Of a ConfigMap or Secret.
    pub fn keys(&self, kind: &Kind, name: &str) -> Lookup<Arc<Keys>> {
        self.find(kind, name).and_then(|fact| fact.keys().cloned())
    }

    /// The text under a key of a ConfigMap or Secret. The index holds none, so this asks for a live read.
    pub fn text(&self, kind: &Kind, name: &str, key: &str) -> Option<Arc<str>> {
        self.text_in(kind, self.namespace, name, key)
    }

    fn text_in(&self, kind: &Kind, namespace: &str, name: &str, key: &str) -> Option<Arc<str>> {
        let keys = self
            .find_in(kind, namespace, name)
            .present()?
            .keys()?
            .clone();
        if keys.content.is_none() {
            self.remember(kind, namespace, Some(name), Seen::Unknown);
        }
        keys.content.as_ref()?.0.get(key).cloned()
    }

    /// Whether a node runs CRI-O, which finds images and makes mounts in ways of its own.
    pub fn has_cri_o(&self) -> bool {
        self.any(|node: &Node| node.runtime.starts_with("cri-o"))
            .is_present()
    }

    /// Whether a selector matches the Pods of some other Deployment or StatefulSet of the namespace.
    pub fn has_other_workload(&self, own: &Workload, selector: &LabelSelector) -> Lookup<()> {
        let (mut is_found, mut is_complete) = (false, true);
        for kind in [Kind::Deployment, Kind::StatefulSet] {
            is_complete &= self.scan_related(&kind, Related::SelectedBy(&selector.match_labels), &mut |_, name, fact| {
                let is_own = name == own.name() && kind.resource().kind == own.kind;
                is_found |= !is_own && matches!(fact, Fact::Workload(other) if selector.matches(&other.pod_labels));
                ControlFlow::Continue(())
            });
        }
        match (is_found, is_complete) {
            (true, _) => Lookup::Present(()),
            (_, true) => Lookup::Absent,
            _ => Lookup::Unknown,
        }
    }

    /// The workload that a Scale or an autoscaler scales.
    pub fn parent_of(
        &self,
        workload: &Workload,
        custom: &[CustomWorkload],
    ) -> Option<Arc<Scalable>> {
        let (group, kind, name) = workload.scaled();
        self.scalable(
            &Kind::named(group, kind, custom)
                .filter(|_| workload.is_scale || workload.is_autoscaler())?,
            name,
        )
    }

    pub fn scalable(&self, kind: &Kind, name: &str) -> Option<Arc<Scalable>> {
        match kind.is_scalable().then(|| self.find(kind, name))? {
            Lookup::Present(Fact::Workload(found)) => Some(found),
            _ => None,
        }
    }

    /// Whether a known object of a custom kind passes the test.
    pub fn has_custom(&self, entry: &CustomWorkload, test: impl Fn(&Scalable) -> bool) -> bool {
        let mut is_found = false;
        self.scan_in(
            &Kind::Custom(entry.clone().into()),
            Some(self.namespace),
            &mut |_, _, fact| {
                is_found |= matches!(fact, Fact::Workload(found) if test(found));
                ControlFlow::Continue(())
            },
        );
        is_found
    }

    /// The text under a key of a ConfigMap in any namespace. It is only ever used to soften a finding.
    pub fn foreign_text(
        &self,
        ConfigMapKey {
            namespace,
            config_map,
            key,
        }: &ConfigMapKey,
    ) -> Option<Arc<str>> {
        self.text_in(&Kind::ConfigMap, namespace, config_map, key)
    }

    pub fn own_namespace(&self) -> Lookup<Arc<Namespace>> {
        self.get(self.namespace)
    }
}
