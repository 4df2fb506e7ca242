//! Whether a Pod fits a node.

use std::ops::ControlFlow;
use std::sync::Arc;

use foldhash::HashSet;

use super::resources::{Amounts, Side, runtime_class};
use crate::analysis::scope::Scope;
use crate::evidence::cluster::Cluster;
use crate::hash::hash;
use crate::k8s::node::Node;
use crate::k8s::node_pool::NodePool;
use crate::k8s::objects::DeviceClass;
use crate::k8s::objects::RuntimeClass;
use crate::k8s::pod::PodSpec;
use crate::k8s::quantity::show;
use crate::k8s::selector::{Taint, Toleration};

/// In the order in which they are tested, so a later one is a nearer miss.
#[derive(Clone, Debug, PartialEq)]
pub enum Misfit {
    Name,
    Selector,
    Affinity,
    Taint(Taint),
    /// A resource, and how much of it the node has.
    Size(String, i128),
    /// A label that the Pod must be spread over, or stay together by.
    Topology(String),
}

pub struct Fit<'a> {
    pod: &'a PodSpec,
    pub class: Option<Arc<RuntimeClass>>,
    pub requests: Amounts,
    added_tolerations: Vec<Toleration>,
}

impl<'a> Fit<'a> {
    pub fn of(scope: &'a Scope) -> Self {
        let (class, requests) = (
            runtime_class(scope.pod, scope.cluster),
            scope.demand.charged(Side::Requests),
        );
        // Clouds taint GPU nodes with the resource's name, and add this toleration to the Pods that ask for it.
        let for_resources = requests
            .keys()
            .filter(|name| name.contains('/'))
            .map(|name| Toleration {
                key: name.clone(),
                operator: "Exists".into(),
                ..Toleration::default()
            });
        let added_tolerations = for_resources
            .chain(
                class
                    .iter()
                    .flat_map(|class| class.scheduling.tolerations.clone()),
            )
            .collect();
        // Devices that a DeviceClass stands behind are in no node's list.
        let is_served_by_dra = |name: &str| {
            name.starts_with("deviceclass.resource.kubernetes.io/")
                || (name.contains('/')
                    && scope
                        .cluster
                        .any(|class: &DeviceClass| class.extended_resource_name == name)
                        .is_present())
        };
        let requests = requests
            .into_iter()
            .filter(|(name, _)| !is_served_by_dra(name))
            .collect();
        Self {
            pod: scope.pod,
            class,
            requests,
            added_tolerations,
        }
    }

    /// Whether Karpenter would add a node for it.
    pub fn has_node_pool(&self, cluster: &Cluster) -> bool {
        let mut is_found = false;
        cluster.scan(|name, pool: &NodePool| {
            is_found |= pool.could_take(name, self.pod, &self.added_tolerations);
            ControlFlow::Continue(())
        });
        is_found
    }

    pub fn misfit(&self, node: &Node) -> Option<Misfit> {
        let pod = self.pod;
        if !pod.node_name.is_empty() && pod.node_name != node.name {
            return Some(Misfit::Name);
        } else if !node.has_labels(&pod.node_selector)
            || self
                .class
                .as_ref()
                .is_some_and(|class| !node.has_labels(&class.scheduling.node_selector))
        {
            return Some(Misfit::Selector);
        } else if !node.meets_affinity(pod) {
            return Some(Misfit::Affinity);
        } else if let Some(taint) = node.repels(pod, &self.added_tolerations) {
            return Some(Misfit::Taint(taint.clone()));
        }
        let spread = pod
            .topology_spread_constraints
            .iter()
            .filter(|spread| spread.when_unsatisfiable == "DoNotSchedule")
            .map(|spread| &spread.topology_key);
        let mut keys = spread.chain(
            pod.affinity
                .pod_affinity
                .required
                .iter()
                .map(|term| &term.topology_key),
        );
        if let Some(key) = keys.find(|key| pod.node_name.is_empty() && node.label(key).is_none()) {
            return Some(Misfit::Topology(key.clone()));
        }
        self.requests.iter().find_map(|(resource, wanted)| {
            // A node that has yet to report its size may be any size.
            let unreported =
                || (resource.contains('/') && !node.allocatable.is_empty()).then_some(0);
            let has = node
                .allocatable
                .get(resource)
                .map(|amount| amount.millis)
                .or_else(unreported)?;
            (has < *wanted).then(|| Misfit::Size(resource.clone(), has))
        })
    }
}

impl Misfit {
    /// The higher, the nearer the node came to fitting.
    pub fn nearness(&self) -> (u8, i128, &str) {
        match self {
            Self::Name => (0, 0, ""),
            Self::Selector => (1, 0, ""),
            Self::Affinity => (2, 0, ""),
            Self::Taint(taint) => (3, 0, &taint.key),
            Self::Topology(key) => (4, 0, key),
            Self::Size(resource, has) => (5, *has, resource),
        }
    }

    /// No device plugin can fix it.
    pub fn is_for_good(&self) -> bool {
        matches!(self, Self::Size(resource, _) if !resource.contains('/'))
    }
}

/// A node that a Pod would fit if it were empty.
pub struct Room {
    /// The hash of its name.
    node: u64,
    cpu: Option<i128>,
    memory: Option<i128>,
}

impl Room {
    pub fn of(node: &Node) -> Self {
        let millis = |name| node.allocatable.get(name).map(|amount| amount.millis);
        Self {
            node: hash(&node.name),
            cpu: millis("cpu"),
            memory: millis("memory"),
        }
    }
}

/// What other pods have taken of one node.
#[derive(Default)]
struct Taken {
    millicores: i128,
    kibibytes: i128,
    host_port: Option<u16>,
}

impl Fit<'_> {
    /// What keeps the Pod off each of these nodes as they are now, if something does.
    pub fn lack_of_room(&self, nodes: &[Room], cluster: &Cluster) -> Option<String> {
        let (ports, wanted) = (self.pod.host_ports().collect::<HashSet<_>>(), |name| {
            self.requests.get(name).copied().unwrap_or(0)
        });
        (!nodes.is_empty() && (!ports.is_empty() || wanted("cpu") > 0 || wanted("memory") > 0))
            .then_some(())?;
        let mut taken: Vec<Taken> = nodes.iter().map(|_| Taken::default()).collect();
        cluster.scan_all_pods(|_, pod| {
            let Some((footprint, at)) = pod
                .footprint
                .as_ref()
                .and_then(|own| Some((own, nodes.iter().position(|room| room.node == own.node)?)))
            else {
                return;
            };
            taken[at].millicores += i128::from(footprint.millicores);
            taken[at].kibibytes += i128::from(footprint.kibibytes);
            taken[at].host_port = taken[at].host_port.or(footprint
                .host_ports
                .iter()
                .copied()
                .find(|port| ports.contains(port)));
        });
        let lack = |(room, taken): (&Room, &Taken)| {
            let short = [
                ("cpu", room.cpu, taken.millicores),
                ("memory", room.memory, taken.kibibytes * 1024 * 1000),
            ]
            .into_iter()
            .find_map(|(name, size, used)| {
                let free = size? - used;
                (wanted(name) > free.max(0))
                    .then(|| format!("{} of {name} free", show(name, wanted(name))))
            });
            taken
                .host_port
                .map(|port| format!("host port {port} free"))
                .or(short)
        };
        nodes
            .iter()
            .zip(&taken)
            .map(lack)
            .collect::<Option<Vec<_>>>()?
            .pop()
    }
}
