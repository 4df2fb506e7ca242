//! Look-ups of what a workload will find in the cluster.

use std::any::Any;
use std::cell::RefCell;
use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::facts::{Keys, Namespace, Scalable, ServiceAccount};
use super::pod_fact::PodFact;
use super::settings::CustomWorkload;
use super::workload::Workload;

/// The answer to every look-up. No rule may read `Unknown` as `Absent`.
#[derive(Clone, Debug, PartialEq)]
pub enum Lookup<T> {
    Present(T),
    Absent,
    Unknown,
}

impl<T> Lookup<T> {
    pub fn present(self) -> Option<T> {
        match self {
            Self::Present(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    pub fn is_present(&self) -> bool {
        matches!(self, Self::Present(_))
    }
}

/// Where the API server keeps a kind of object.
#[derive(Clone, Copy, Debug)]
pub struct Resource<'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
    pub plural: &'a str,
    pub namespaced: bool,
}

macro_rules! kinds {
    ($($kind:ident: $group:literal $version:literal $plural:literal $namespaced:literal,)*) => {
        /// The kinds of object that are evidence.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum Kind {
            $($kind,)*
            Custom(Arc<CustomWorkload>),
        }

        impl Kind {
            pub const BUILT_IN: &[Self] = &[$(Self::$kind,)*];

            pub fn resource(&self) -> Resource<'_> {
                let (group, version, kind, plural, namespaced) = match self {
                    $(Self::$kind => ($group, $version, stringify!($kind), $plural, $namespaced),)*
                    Self::Custom(entry) => (&*entry.group, &*entry.version, &*entry.kind, &*entry.resource, true),
                };
                Resource { group, version, kind, plural, namespaced }
            }
        }
    };
}

kinds! {
    ConfigMap: "" "v1" "configmaps" true,
    Secret: "" "v1" "secrets" true,
    ServiceAccount: "" "v1" "serviceaccounts" true,
    PersistentVolumeClaim: "" "v1" "persistentvolumeclaims" true,
    LimitRange: "" "v1" "limitranges" true,
    ResourceQuota: "" "v1" "resourcequotas" true,
    Service: "" "v1" "services" true,
    Pod: "" "v1" "pods" true,
    ReplicationController: "" "v1" "replicationcontrollers" true,
    Deployment: "apps" "v1" "deployments" true,
    StatefulSet: "apps" "v1" "statefulsets" true,
    ReplicaSet: "apps" "v1" "replicasets" true,
    DaemonSet: "apps" "v1" "daemonsets" true,
    CronJob: "batch" "v1" "cronjobs" true,
    Job: "batch" "v1" "jobs" true,
    HorizontalPodAutoscaler: "autoscaling" "v2" "horizontalpodautoscalers" true,
    Namespace: "" "v1" "namespaces" false,
    Node: "" "v1" "nodes" false,
    StorageClass: "storage.k8s.io" "v1" "storageclasses" false,
    PriorityClass: "scheduling.k8s.io" "v1" "priorityclasses" false,
    RuntimeClass: "node.k8s.io" "v1" "runtimeclasses" false,
    CustomResourceDefinition: "apiextensions.k8s.io" "v1" "customresourcedefinitions" false,
}

impl Kind {
    pub fn named(group: &str, kind: &str, custom: &[CustomWorkload]) -> Option<Self> {
        let built_in =
            Self::BUILT_IN.iter().find(|known| (known.resource().group, known.resource().kind) == (group, kind));
        let custom = || custom.iter().find(|entry| entry.group == group && entry.kind == kind);
        built_in.cloned().or_else(|| Some(Self::Custom(Arc::new(custom()?.clone()))))
    }

    pub fn is_scalable(&self) -> bool {
        matches!(
            self,
            Self::Deployment | Self::StatefulSet | Self::ReplicaSet | Self::ReplicationController | Self::Custom(_)
        )
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.resource().kind)
    }
}

/// What is kept of one object: the type in [`super::facts`] that goes with its [`Kind`].
pub type Fact = Arc<dyn Any + Send + Sync>;

/// Called with an object's namespace, name and fact. It must make no look-up of its own.
pub type Visit<'a> = &'a mut dyn FnMut(&str, &str, &Fact) -> ControlFlow<()>;

/// Operating systems and architectures, as node labels give them.
pub type NodePlatforms = Arc<[(Option<String>, Option<String>)]>;

/// A store of facts. Objects outside any namespace have the namespace `""`.
pub trait Facts: Send + Sync {
    fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Lookup<Fact>;

    /// Visits the known objects of one namespace, or of all. Returns whether there can be no others.
    /// Of Secrets, it may leave out all but pull secrets.
    fn scan(&self, kind: &Kind, namespace: Option<&str>, visit: Visit) -> bool;

    /// The platforms of all nodes, if it can say so without a scan.
    fn node_platforms(&self) -> Option<NodePlatforms> {
        None
    }
}

/// Cluster evidence that is turned off.
pub struct NoFacts;

impl Facts for NoFacts {
    fn get(&self, _: &Kind, _: &str, _: &str) -> Lookup<Fact> {
        Lookup::Unknown
    }

    fn scan(&self, _: &Kind, _: Option<&str>, _: Visit) -> bool {
        false
    }
}

/// A look-up that was made, so that a live read can repeat it. No name means the whole list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    pub kind: Kind,
    pub namespace: String,
    pub name: Option<String>,
}

/// A look-up, and whether it had an answer.
pub struct Asked {
    pub query: Query,
    pub answered: bool,
}

/// The cluster as one namespace sees it. It remembers what was asked.
pub struct Cluster<'a> {
    facts: &'a dyn Facts,
    pub namespace: &'a str,
    /// Remember the look-ups that had an answer too. Only a finding makes them worth the cost.
    pub is_traced: bool,
    asked: RefCell<Vec<Asked>>,
}

impl<'a> Cluster<'a> {
    pub fn new(facts: &'a dyn Facts, namespace: &'a str) -> Self {
        Self { facts, namespace, is_traced: false, asked: RefCell::default() }
    }

    pub fn traced(self, is_traced: bool) -> Self {
        Self { is_traced, ..self }
    }

    pub fn take_asked(&self) -> Vec<Asked> {
        self.asked.take()
    }

    fn home_of(&self, kind: &Kind) -> &'a str {
        if kind.resource().namespaced { self.namespace } else { "" }
    }

    fn remember(&self, kind: &Kind, name: Option<&str>, answered: bool) {
        if answered && !self.is_traced {
            return;
        }
        let query =
            Query { kind: kind.clone(), namespace: self.home_of(kind).to_owned(), name: name.map(str::to_owned) };
        self.asked.borrow_mut().push(Asked { query, answered });
    }

    pub fn find(&self, kind: &Kind, name: &str) -> Lookup<Fact> {
        let found = self.facts.get(kind, self.home_of(kind), name);
        self.remember(kind, Some(name), !matches!(found, Lookup::Unknown));
        found
    }

    pub fn get<T: Any + Send + Sync>(&self, kind: &Kind, name: &str) -> Lookup<Arc<T>> {
        match self.find(kind, name) {
            Lookup::Present(fact) => fact.downcast().map_or(Lookup::Unknown, Lookup::Present),
            Lookup::Absent => Lookup::Absent,
            Lookup::Unknown => Lookup::Unknown,
        }
    }

    /// Visits the known objects of a kind by name. Returns whether there can be no others.
    pub fn scan<T: Any>(&self, kind: &Kind, mut visit: impl FnMut(&str, &T) -> ControlFlow<()>) -> bool {
        let complete = self.facts.scan(kind, Some(self.home_of(kind)), &mut |_, name, fact| {
            fact.downcast_ref().map_or(ControlFlow::Continue(()), |fact| visit(name, fact))
        });
        self.remember(kind, None, complete);
        complete
    }

    /// Whether an object passes the test: `Absent` only if every one is known to fail it.
    pub fn any<T: Any>(&self, kind: &Kind, mut test: impl FnMut(&T) -> bool) -> Lookup<()> {
        let mut found = false;
        let complete = self.scan(kind, |_, fact| {
            found = test(fact);
            if found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        match (found, complete) {
            (true, _) => Lookup::Present(()),
            (false, true) => Lookup::Absent,
            (false, false) => Lookup::Unknown,
        }
    }

    /// What `pick` makes of each known object, in the order of their names, and whether there can be no others.
    pub fn collect<T: Any, R>(&self, kind: &Kind, mut pick: impl FnMut(&T) -> Option<R>) -> (Vec<(String, R)>, bool) {
        let mut picked = Vec::new();
        let complete = self.scan(kind, |name, fact| {
            picked.extend(pick(fact).map(|value| (name.to_owned(), value)));
            ControlFlow::Continue(())
        });
        picked.sort_by(|a, b| a.0.cmp(&b.0));
        (picked, complete)
    }

    /// Visits the pods of every namespace, with their namespace's name.
    pub fn scan_all_pods(&self, mut visit: impl FnMut(&str, &PodFact)) {
        let answered = self.facts.scan(&Kind::Pod, None, &mut |namespace, _, fact| {
            fact.downcast_ref().into_iter().for_each(|pod| visit(namespace, pod));
            ControlFlow::Continue(())
        });
        self.asked
            .borrow_mut()
            .push(Asked { query: Query { kind: Kind::Pod, namespace: String::new(), name: None }, answered });
    }

    /// A Secret of another namespace. What it opens is only ever used to soften a finding.
    pub fn foreign_secret(&self, namespace: &str, name: &str) -> Lookup<Arc<Keys>> {
        let theirs = Cluster::new(self.facts, namespace).traced(self.is_traced);
        let found = theirs.keys(&Kind::Secret, name);
        self.asked.borrow_mut().extend(theirs.take_asked());
        found
    }

    pub fn node_platforms(&self) -> Option<NodePlatforms> {
        self.facts.node_platforms()
    }

    pub fn keys(&self, kind: &Kind, name: &str) -> Lookup<Arc<Keys>> {
        self.get(kind, name)
    }

    pub fn service_account(&self, name: &str) -> Lookup<Arc<ServiceAccount>> {
        self.get(&Kind::ServiceAccount, name)
    }

    /// The workload that a Scale or an HPA scales.
    pub fn parent_of(&self, workload: &Workload, custom: &[CustomWorkload]) -> Option<Arc<Scalable>> {
        let (group, kind, name) = workload.scaled();
        let kind = (workload.is_scale || workload.is_autoscaler())
            .then(|| Kind::named(group, kind, custom))?
            .filter(Kind::is_scalable)?;
        self.get(&kind, name).present()
    }

    pub fn own_namespace(&self) -> Lookup<Arc<Namespace>> {
        self.get(&Kind::Namespace, self.namespace)
    }
}
