//! What we keep of each kind of object: only what a decision needs, and never a Secret's value.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::lookup::Lookup;
use super::pods::{PodFact, Progress, Sighting};
use super::spec_summary::SpecSummary;
use crate::budget;
use crate::k8s::keyring::Keyring;
use crate::k8s::kind::Kind;
use crate::k8s::metadata::Labels;
use crate::k8s::node::Node;
use crate::k8s::node_pool::NodePool;
use crate::k8s::objects::{
    Autoscaler, Crd, DisruptionBudget, LimitRange, Namespace, PriorityClass, Quota, RuntimeClass,
    Service, ServiceAccount,
};
use crate::k8s::objects::{DeviceClass, StorageClass};
use crate::k8s::planned_secret::PlannedSecret;
use crate::k8s::volume::{ClaimSpec, PersistentVolume};

macro_rules! facts {
    ($($kind:ident($type:ty),)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub enum Fact {
            /// A ConfigMap or a Secret.
            Keys(Arc<Keys>),
            Workload(Arc<Scalable>),
            PlannedSecret(Arc<PlannedSecret>),
            /// Its whole JSON.
            Policy(Arc<str>),
            /// Nothing else is known of the object.
            Exists,
            $($kind(Arc<$type>),)*
        }

        $(impl OfKind for $type {
            const KIND: Kind = Kind::$kind;

            fn of(fact: &Fact) -> Option<&Arc<Self>> {
                if let Fact::$kind(inner) = fact { Some(inner) } else { None }
            }
        })*
    };
}

facts! {
    ServiceAccount(ServiceAccount),
    PersistentVolumeClaim(ClaimSpec),
    LimitRange(LimitRange),
    ResourceQuota(Quota),
    Service(Service),
    Pod(PodFact),
    Job(Progress),
    HorizontalPodAutoscaler(Autoscaler),
    PodDisruptionBudget(DisruptionBudget),
    PersistentVolume(PersistentVolume),
    Namespace(Namespace),
    Node(Node),
    NodePool(NodePool),
    PriorityClass(PriorityClass),
    StorageClass(StorageClass),
    DeviceClass(DeviceClass),
    RuntimeClass(RuntimeClass),
    CustomResourceDefinition(Crd),
}

/// The type that is kept for the objects of one kind.
pub trait OfKind {
    const KIND: Kind;

    fn of(fact: &Fact) -> Option<&Arc<Self>>;
}

impl Fact {
    pub fn keys(&self) -> Option<&Arc<Keys>> {
        if let Self::Keys(keys) = self {
            Some(keys)
        } else {
            None
        }
    }

    /// Of a Pod, or of a workload's template.
    pub fn spec(&self) -> Option<&Arc<SpecSummary>> {
        match self {
            Self::Pod(pod) => Some(&pod.spec),
            Self::Workload(workload) => Some(&workload.spec),
            _ => None,
        }
    }

    /// What ties it to other objects: its selector, its Pods' labels, or the kind and name of what it scales.
    pub fn ties(&self) -> Labels {
        match self {
            Self::Service(service) => service.selector.clone(),
            Self::PodDisruptionBudget(budget) => budget
                .selector
                .clone()
                .unwrap_or_default()
                .required_labels(),
            Self::HorizontalPodAutoscaler(autoscaler) => [(
                autoscaler.scale_target_ref.kind.clone(),
                autoscaler.scale_target_ref.name.clone(),
            )]
            .into(),
            Self::Workload(workload) => workload.pod_labels.clone(),
            _ => Labels::new(),
        }
    }

    pub fn sighting(&self) -> Option<Sighting> {
        let Progress { lineage, state } = match self {
            Self::Pod(pod) => {
                return Some(Sighting {
                    lineage: pod.lineage,
                    state: pod.state,
                    restarts: pod.restarts,
                    created: pod.created,
                });
            }
            Self::Job(progress) => **progress,
            Self::Workload(workload) => workload.progress,
            _ => return None,
        };
        Some(Sighting {
            lineage,
            state,
            restarts: 0,
            created: 0,
        })
    }

    /// Whether the change from `old` could change a finding. Most changes are only news of an object's status.
    pub fn matters_since(&self, old: &Self) -> bool {
        match (old, self) {
            (Self::Keys(old), Self::Keys(new)) => {
                (&old.text, &old.binary, &old.flaws, old.digest)
                    != (&new.text, &new.binary, &new.flaws, new.digest)
                    || new.keyring().is_some()
            }
            (Self::ResourceQuota(old), Self::ResourceQuota(new)) => old.spec != new.spec,
            (Self::Node(old), Self::Node(new)) => {
                (&old.labels, &old.taints, &old.allocatable)
                    != (&new.labels, &new.taints, &new.allocatable)
            }
            (Self::Pod(old), Self::Pod(new)) => old.oom_kills.len() != new.oom_kills.len(),
            (Self::Job(_), Self::Job(_)) => false,
            (Self::Workload(old), Self::Workload(new)) => {
                (old.generation, &old.annotations) != (new.generation, &new.annotations)
            }
            _ => old != self,
        }
    }
}

/// The key names of a ConfigMap or Secret.
#[derive(Debug, Default, PartialEq)]
pub struct Keys {
    /// Sorted.
    pub text: Box<[Box<str>]>,
    /// A ConfigMap's `binaryData`, which volumes see and variables do not.
    pub binary: Box<[Box<str>]>,
    /// The kind of controller that fills it.
    pub filled_by: Option<Box<str>>,
    pub secret: Option<Box<SecretDetails>>,
    /// The keys whose values would make a faulty variable.
    pub flaws: Box<[(Box<str>, ValueFlaw)]>,
    /// The sizes of the values of 16 KiB and more.
    pub large: Box<[(Box<str>, usize)]>,
    /// Changes with a ConfigMap's values. Zero for a Secret.
    pub digest: u64,
    /// In seconds since 1970.
    pub last_written: i64,
    /// Only from a live read or a file, and never in the index.
    pub content: Option<Content>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueFlaw {
    Nul,
    TooLong,
    /// A Secret's value of one line ends in a line break.
    LineBreak,
    /// A ConfigMap's value is a whole number, printed as a float.
    Exponent,
}

/// The values that are text, by key.
#[derive(PartialEq)]
pub struct Content(pub BTreeMap<String, Arc<str>>);

impl fmt::Debug for Content {
    // They may be a Secret's.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.keys()).finish()
    }
}

#[derive(Debug, PartialEq)]
pub struct SecretDetails {
    pub r#type: Box<str>,
    /// The registries that it has credentials for, if it is of a type that the kubelet pulls with.
    pub keyring: Option<Keyring>,
    /// Changes whenever the Secret does.
    pub version: Box<str>,
}

impl Keys {
    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.text.iter().chain(&self.binary).map(|key| &**key)
    }

    pub fn has_text(&self, key: &str) -> bool {
        budget::spend(4);
        self.text
            .binary_search_by(|known| (**known).cmp(key))
            .is_ok()
    }

    pub fn has(&self, key: &str) -> bool {
        self.has_text(key)
            || self
                .binary
                .binary_search_by(|known| (**known).cmp(key))
                .is_ok()
    }

    pub fn keyring(&self) -> Option<&Keyring> {
        self.secret.as_ref()?.keyring.as_ref()
    }

    pub fn may_grow(&self) -> bool {
        self.filled_by.is_some() || self.all().next().is_none()
    }
}

/// What is kept of a workload.
#[derive(Debug, Default, PartialEq)]
pub struct Scalable {
    /// Ours, on it or its template. Its `scale` subresource and its HPA obey them.
    pub annotations: Labels,
    pub generation: i64,
    /// In seconds since 1970, or 0 if it does not say.
    pub last_edited: i64,
    pub pod_labels: Labels,
    pub spec: Arc<SpecSummary>,
    pub count: Option<i64>,
    pub min_count: Option<i64>,
    /// The kind and name of what it scales, if it is an autoscaler.
    pub target: Option<Box<(String, String)>>,
    pub progress: Progress,
    /// The API server refuses its pods.
    pub has_replica_failure: bool,
}

/// Called with an object's namespace, name and fact. It must make no look-up of its own.
pub type Visit<'a> = &'a mut dyn FnMut(&str, &str, &Fact) -> ControlFlow<()>;

/// Operating systems and architectures, as node labels give them.
pub type NodePlatforms = Arc<[(Option<String>, Option<String>)]>;

/// How the wanted objects' [`Fact::ties`] stand to some labels.
#[derive(Clone, Copy)]
pub enum Related<'a> {
    /// All their ties are among these.
    Selecting(&'a Labels),
    SharingOneOf(&'a Labels),
    /// All these are among their ties.
    SelectedBy(&'a Labels),
}

/// A store of facts. Objects outside any namespace have the namespace `""`.
pub trait Facts: Send + Sync {
    fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Lookup<Fact>;

    /// Visits the known objects of one namespace, or of all. Returns whether there can be no others.
    /// Of Secrets, it may leave out all but pull secrets.
    fn scan(&self, kind: &Kind, namespace: Option<&str>, visit: Visit) -> bool;

    /// As [`Self::scan`], but it may leave out the objects that are not related so.
    fn scan_related(&self, kind: &Kind, namespace: &str, _: Related, visit: Visit) -> bool {
        self.scan(kind, Some(namespace), visit)
    }

    /// Whether some pod crash-loops with this `launch_key`. Only a store that can say so without a scan ever does.
    fn has_crashes_of(&self, _launch: u64) -> bool {
        false
    }

    /// Whether a pod of the workload with this `workload_key` has been seen with a patch, even if it is gone by now.
    fn has_patched_pods(&self, _namespace: &str, _workload: u64) -> bool {
        false
    }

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
