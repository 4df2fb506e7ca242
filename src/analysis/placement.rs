//! Whether a Pod fits a node that has nothing else on it.

use std::sync::Arc;

use super::resources::{Amounts, Side, runtime_class};
use super::scope::Scope;
use crate::k8s::node::Node;
use crate::k8s::objects::RuntimeClass;
use crate::k8s::pod::PodSpec;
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
}

pub struct Fit<'a> {
    pod: &'a PodSpec,
    pub class: Option<Arc<RuntimeClass>>,
    pub requests: Amounts,
    added_tolerations: Vec<Toleration>,
}

impl<'a> Fit<'a> {
    pub fn of(scope: &'a Scope) -> Self {
        let (class, requests) = (runtime_class(scope.pod, scope.cluster), scope.demand.charged(Side::Requests));
        // Clouds taint GPU nodes with the resource's name, and add this toleration to the Pods that ask for it.
        let for_resources = requests.keys().filter(|name| name.contains('/')).map(|name| Toleration {
            key: name.clone(),
            operator: "Exists".into(),
            ..Toleration::default()
        });
        let added_tolerations =
            for_resources.chain(class.iter().flat_map(|class| class.scheduling.tolerations.clone())).collect();
        Self { pod: scope.pod, class, requests, added_tolerations }
    }

    pub fn misfit(&self, node: &Node) -> Option<Misfit> {
        let pod = self.pod;
        if !pod.node_name.is_empty() && pod.node_name != node.name {
            return Some(Misfit::Name);
        } else if !node.has_labels(&pod.node_selector)
            || self.class.as_ref().is_some_and(|class| !node.has_labels(&class.scheduling.node_selector))
        {
            return Some(Misfit::Selector);
        } else if !node.meets_affinity(pod) {
            return Some(Misfit::Affinity);
        } else if let Some(taint) = node.repels(pod, &self.added_tolerations) {
            return Some(Misfit::Taint(taint.clone()));
        }
        self.requests.iter().find_map(|(resource, wanted)| {
            // A node that has yet to report its size may be any size.
            let unreported = || (resource.contains('/') && !node.allocatable.is_empty()).then_some(0);
            let has = node.allocatable.get(resource).map(|amount| amount.millis).or_else(unreported)?;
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
            Self::Size(resource, has) => (4, *has, resource),
        }
    }
}
