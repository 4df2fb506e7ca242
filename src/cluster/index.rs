//! What we know of the cluster. It is a plain structure that watches feed, so its tests need no cluster.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use moka::policy::EvictionPolicy;
use parking_lot::{Mutex, RwLock};

use crate::evidence::facts::{Fact, Facts, Keys, NodePlatforms, OfKind, Visit};
use crate::evidence::lookup::Lookup;
use crate::evidence::pods::PodFact;
use crate::hash::hash;
use crate::k8s::kind::Kind;
use crate::k8s::node::Node;
use crate::k8s::selector::{ARCHITECTURE_LABEL, OS_LABEL};

/// Facts by namespace and name.
pub type Objects = HashMap<String, HashMap<String, Fact>>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Health {
    #[default]
    Syncing,
    Current,
    /// Its watch broke. The last facts stay, since whatever rests on them is confirmed by a live read.
    Stale,
    /// RBAC does not let us see it.
    Forbidden,
}

#[derive(Default)]
struct Store {
    health: Health,
    objects: Option<Objects>,
    /// Those of the objects that are pull secrets. Each new Pod looks through its namespace's, beside which there may be thousands of other Secrets.
    pull_secrets: Objects,
    /// How many of the objects are pods that crash-loop with each launch.
    crashing: HashMap<u64, u32>,
}

impl Store {
    fn listed(objects: Objects) -> Self {
        let mut pull_secrets = Objects::default();
        for (namespace, named) in &objects {
            for (name, fact) in named.iter().filter(|(_, fact)| is_pull_secret(fact)) {
                pull_secrets
                    .entry(namespace.clone())
                    .or_default()
                    .insert(name.clone(), fact.clone());
            }
        }
        let mut crashing = HashMap::default();
        objects
            .values()
            .flat_map(HashMap::values)
            .flat_map(crashes_in)
            .for_each(|launch| *crashing.entry(*launch).or_default() += 1);
        Self {
            health: Health::Current,
            objects: Some(objects),
            pull_secrets,
            crashing,
        }
    }

    /// Puts a fact in an object's place, or none, and returns the old one.
    fn set(&mut self, namespace: &str, name: &str, fact: Option<&Fact>) -> Option<Fact> {
        let old = set(self.objects.as_mut()?, namespace, name, fact);
        set(
            &mut self.pull_secrets,
            namespace,
            name,
            fact.filter(|fact| is_pull_secret(fact)),
        );
        fact.into_iter()
            .flat_map(crashes_in)
            .for_each(|launch| *self.crashing.entry(*launch).or_default() += 1);
        for launch in old.iter().flat_map(crashes_in) {
            match self.crashing.get_mut(launch) {
                Some(count @ 2..) => *count -= 1,
                _ => drop(self.crashing.remove(launch)),
            }
        }
        old
    }
}

fn crashes_in(fact: &Fact) -> &[u64] {
    PodFact::of(fact).map_or(&[], |pod| &pod.crashing)
}

fn is_pull_secret(fact: &Fact) -> bool {
    fact.keys().is_some_and(|keys| keys.keyring().is_some())
}

fn set(objects: &mut Objects, namespace: &str, name: &str, fact: Option<&Fact>) -> Option<Fact> {
    if let Some(fact) = fact {
        return objects
            .entry(namespace.to_owned())
            .or_default()
            .insert(name.to_owned(), fact.clone());
    }
    let named = objects.get_mut(namespace)?;
    let old = named.remove(name);
    if named.is_empty() {
        objects.remove(namespace);
    }
    old
}

/// Whose Secrets we may read. All others are unknown.
#[derive(Clone, Debug, PartialEq)]
pub enum SecretAccess {
    All,
    In(Vec<String>),
    None,
}

impl SecretAccess {
    pub fn name(&self) -> &'static str {
        match self {
            Self::All => "all",
            Self::In(_) => "listed",
            Self::None => "none",
        }
    }
}

pub struct Index {
    secret_access: SecretAccess,
    /// The Secrets of each listed namespace, which has a watch of its own.
    secret_parts: HashMap<String, Arc<Index>>,
    stores: HashMap<Kind, RwLock<Store>>,
    /// The namespaces whose evidence has changed, `""` for all. `None` until somebody asks.
    changed: Mutex<Option<HashSet<String>>>,
    /// Of every node since the last relist. One that has left only costs a scan.
    platforms: RwLock<NodePlatforms>,
    /// The ConfigMaps that reviews have lately read in full, by their digest, so that a rollout reads each one once.
    contents: moka::sync::Cache<u64, Arc<Keys>>,
    /// The workloads whose pods have been patched. It outlasts the pods, since a replacement may come after the last has gone.
    patched: moka::sync::Cache<u64, ()>,
}

impl Index {
    /// ReplicaSets are many and large, and seldom scaled by hand, so such a Scale's parent is read live.
    pub fn new(secret_access: SecretAccess) -> Self {
        let is_watched = |kind: &&Kind| match kind {
            Kind::ReplicaSet | Kind::ReplicationController => false,
            Kind::Secret => secret_access == SecretAccess::All,
            _ => true,
        };
        let mut index = Self::of_kinds(Kind::BUILT_IN.iter().filter(is_watched));
        if let SecretAccess::In(namespaces) = &secret_access {
            index.secret_parts = namespaces
                .iter()
                .map(|name| (name.clone(), Self::of_kinds([&Kind::Secret]).into()))
                .collect();
        }
        Self {
            secret_access,
            ..index
        }
    }

    pub fn secret_access(&self) -> &SecretAccess {
        &self.secret_access
    }

    pub fn secret_parts(&self) -> impl Iterator<Item = (&String, &Arc<Index>)> {
        self.secret_parts.iter()
    }

    fn store(&self, kind: &Kind, namespace: &str) -> Option<&RwLock<Store>> {
        match self.secret_parts.get(namespace) {
            Some(part) if *kind == Kind::Secret => part.stores.get(kind),
            _ => self.stores.get(kind),
        }
    }

    fn of_kinds<'a>(kinds: impl IntoIterator<Item = &'a Kind>) -> Self {
        let stores = kinds
            .into_iter()
            .map(|kind| (kind.clone(), RwLock::default()))
            .collect();
        let weigh = |_: &u64, keys: &Arc<Keys>| {
            keys.content
                .iter()
                .flat_map(|content| content.0.values())
                .map(|text| 128 + text.len() as u32)
                .sum()
        };
        let contents = moka::sync::Cache::builder()
            .max_capacity(4 << 20)
            .weigher(weigh)
            .time_to_live(Duration::from_secs(60))
            .build();
        let patched = moka::sync::Cache::builder()
            .max_capacity(20_000)
            .eviction_policy(EvictionPolicy::lru())
            .build();
        Self {
            secret_access: SecretAccess::None,
            secret_parts: HashMap::default(),
            stores,
            changed: Mutex::default(),
            platforms: RwLock::default(),
            contents,
            patched,
        }
    }

    /// Takes what a live read has found. A Secret's content is never kept.
    pub fn offer_content(&self, kind: &Kind, fact: &Fact) {
        if let (Kind::ConfigMap, Some(keys)) = (kind, fact.keys()) {
            self.contents.insert(keys.digest, keys.clone());
        }
    }

    fn with_content(&self, fact: Fact) -> Fact {
        let read = fact
            .keys()
            .filter(|keys| keys.secret.is_none())
            .and_then(|keys| {
                self.contents.get(&keys.digest).filter(|read| {
                    (&read.text, &read.binary, &read.filled_by)
                        == (&keys.text, &keys.binary, &keys.filled_by)
                })
            });
        read.map_or(fact, Fact::Keys)
    }

    pub fn kinds(&self) -> impl Iterator<Item = &Kind> {
        self.stores.keys()
    }

    pub fn health(&self, kind: &Kind) -> Health {
        self.stores
            .get(kind)
            .map_or(Health::Forbidden, |store| store.read().health)
    }

    pub fn has_synced(&self) -> bool {
        self.kinds()
            .all(|kind| self.health(kind) != Health::Syncing)
            && self.secret_parts.values().all(|part| part.has_synced())
    }

    pub fn count(&self, kind: &Kind) -> usize {
        self.stores.get(kind).map_or(0, |store| {
            store
                .read()
                .objects
                .iter()
                .flat_map(HashMap::values)
                .map(HashMap::len)
                .sum()
        })
    }

    pub fn take_changed(&self) -> HashSet<String> {
        let mut changed = self
            .changed
            .lock()
            .replace(HashSet::default())
            .unwrap_or_default();
        changed.extend(
            self.secret_parts()
                .filter(|(_, part)| !part.take_changed().is_empty())
                .map(|(name, _)| name.clone()),
        );
        changed
    }

    fn note_change(
        &self,
        kind: &Kind,
        namespace: &str,
        name: &str,
        old: Option<&Fact>,
        new: Option<&Fact>,
    ) {
        let is_derived_pod = |fact: &Fact| {
            PodFact::of(fact).is_some_and(|pod| pod.is_derived && pod.oom_kills.is_empty())
        };
        if let Some(changed) = self.changed.lock().as_mut()
            && old.zip(new).map_or_else(
                || !old.or(new).is_some_and(is_derived_pod),
                |(old, new)| new.matters_since(old),
            )
        {
            changed.insert(
                if *kind == Kind::Namespace {
                    name
                } else {
                    namespace
                }
                .to_owned(),
            );
        }
    }

    /// What `change` returns outlives the lock, so that freeing a large list holds up no review.
    fn change<T>(&self, kind: &Kind, change: impl FnOnce(&mut Store) -> T) -> Option<T> {
        self.stores
            .get(kind)
            .map(|store| change(&mut store.write()))
    }

    pub fn apply(&self, kind: &Kind, namespace: String, name: String, fact: Fact) {
        self.note_platforms([&fact], false);
        self.note_patch(&namespace, &fact);
        let old = self.change(kind, |store| store.set(&namespace, &name, Some(&fact)));
        self.note_change(kind, &namespace, &name, old.flatten().as_ref(), Some(&fact));
    }

    pub fn delete(&self, kind: &Kind, namespace: &str, name: &str) {
        let old = self.change(kind, |store| store.set(namespace, name, None));
        self.note_change(kind, namespace, name, old.flatten().as_ref(), None);
    }

    /// The stored fact if it is the same, so that a relist does not hold most of the cluster twice.
    pub fn shared(&self, kind: &Kind, namespace: &str, name: &str, fact: Fact) -> Fact {
        let stored = || {
            self.stores
                .get(kind)?
                .read()
                .objects
                .as_ref()?
                .get(namespace)?
                .get(name)
                .cloned()
        };
        stored().filter(|stored| *stored == fact).unwrap_or(fact)
    }

    /// A relist tells of no deletions, so it takes the old facts' place as a whole.
    pub fn replace(&self, kind: &Kind, objects: Objects) {
        if *kind == Kind::Node {
            self.note_platforms(objects.values().flat_map(HashMap::values), true);
        }
        for (namespace, named) in &objects {
            named
                .values()
                .for_each(|fact| self.note_patch(namespace, fact));
        }
        let listed = Store::listed(objects);
        self.change(kind, |store| std::mem::replace(store, listed));
        self.note_change(kind, "", "", None, None);
    }

    fn note_patch(&self, namespace: &str, fact: &Fact) {
        if let Some(pod) = PodFact::of(fact).filter(|pod| pod.is_patched) {
            self.patched.insert(hash(&(namespace, pod.workload)), ());
        }
    }

    fn note_platforms<'a>(&self, facts: impl IntoIterator<Item = &'a Fact>, are_all: bool) {
        let platform = |node: &Arc<Node>| {
            (
                node.label(OS_LABEL).map(str::to_owned),
                node.label(ARCHITECTURE_LABEL).map(str::to_owned),
            )
        };
        let mut found: BTreeSet<_> = facts
            .into_iter()
            .filter_map(Node::of)
            .map(platform)
            .collect();
        if are_all || !found.is_empty() {
            let mut platforms = self.platforms.write();
            found.extend(platforms.iter().filter(|_| !are_all).cloned());
            *platforms = found.into_iter().collect();
        }
    }

    pub fn mark_stale(&self, kind: &Kind) {
        self.change(kind, |store| {
            store.health = if store.objects.is_some() {
                Health::Stale
            } else {
                store.health
            }
        });
    }

    pub fn mark_forbidden(&self, kind: &Kind) {
        self.change(kind, |store| {
            std::mem::replace(
                store,
                Store {
                    health: Health::Forbidden,
                    ..Store::default()
                },
            )
        });
    }
}

impl Facts for Index {
    fn has_crashes_of(&self, launch: u64) -> bool {
        self.stores
            .get(&Kind::Pod)
            .is_some_and(|pods| pods.read().crashing.contains_key(&launch))
    }

    fn has_patched_pods(&self, namespace: &str, workload: u64) -> bool {
        self.patched.contains_key(&hash(&(namespace, workload)))
    }

    fn node_platforms(&self) -> Option<NodePlatforms> {
        Some(self.platforms.read().clone())
    }

    fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Lookup<Fact> {
        let Some(store) = self.store(kind, namespace).map(RwLock::read) else {
            return Lookup::Unknown;
        };
        let Some(objects) = &store.objects else {
            return Lookup::Unknown;
        };
        objects
            .get(namespace)
            .and_then(|named| named.get(name))
            .cloned()
            .map_or(Lookup::Absent, |fact| {
                Lookup::Present(self.with_content(fact))
            })
    }

    fn scan(&self, kind: &Kind, namespace: Option<&str>, visit: Visit) -> bool {
        let Some(store) = self
            .store(kind, namespace.unwrap_or_default())
            .map(RwLock::read)
        else {
            return false;
        };
        let Some(objects) = &store.objects else {
            return false;
        };
        scan_objects(
            if *kind == Kind::Secret {
                &store.pull_secrets
            } else {
                objects
            },
            namespace,
            visit,
        );
        store.health == Health::Current
    }
}

pub fn scan_objects(objects: &Objects, namespace: Option<&str>, visit: Visit) {
    let mut visit_all = |(home, named): (&String, &HashMap<String, Fact>)| {
        named
            .iter()
            .try_for_each(|(name, fact)| visit(home, name, fact))
    };
    let _ = match namespace {
        Some(namespace) => objects
            .get_key_value(namespace)
            .into_iter()
            .try_for_each(&mut visit_all),
        None => objects.iter().try_for_each(visit_all),
    };
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::analysis::summary::summarize;
    use crate::evidence::cluster::Cluster;
    use crate::k8s::keyring::CONFIG_JSON_TYPE;

    #[test]
    fn an_object_is_absent_only_while_its_kind_is_listed() {
        let (index, kind) = (Index::new(SecretAccess::All), Kind::ConfigMap);
        let state = || match index.get(&kind, "a", "b") {
            Lookup::Present(_) => "present",
            Lookup::Absent => "absent",
            Lookup::Unknown => "unknown",
        };
        assert_eq!(state(), "unknown");
        index.replace(&kind, Objects::default());
        assert_eq!(state(), "absent");
        index.apply(&kind, "a".into(), "b".into(), Fact::Exists);
        index.mark_stale(&kind);
        assert_eq!(state(), "present");
        index.replace(&kind, Objects::default());
        assert_eq!(state(), "absent");
        index.mark_forbidden(&kind);
        assert_eq!(state(), "unknown");
    }

    #[test]
    fn a_scan_of_secrets_follows_the_pull_secrets_alone() {
        let (index, kind) = (Index::new(SecretAccess::All), Kind::Secret);
        let of_type = |name: &str| summarize(&kind, &format!(r#"{{"type": "{name}"}}"#)).unwrap();
        let scanned = || {
            let mut names = Vec::new();
            Cluster::new(&index, "a").scan_secrets(|name, _| names.push(name.to_owned()));
            names.sort();
            names
        };
        let listed = [
            ("listed".to_owned(), of_type(CONFIG_JSON_TYPE)),
            ("plain".to_owned(), of_type("Opaque")),
        ];
        index.replace(
            &kind,
            Objects::from_iter([("a".to_owned(), HashMap::from_iter(listed))]),
        );
        index.apply(&kind, "a".into(), "new".into(), of_type(CONFIG_JSON_TYPE));
        assert_eq!(scanned(), ["listed", "new"]);
        index.apply(&kind, "a".into(), "listed".into(), of_type("Opaque"));
        index.delete(&kind, "a", "new");
        assert!(scanned().is_empty() && index.get(&kind, "a", "listed").is_present());
    }
}
