//! Nodes, and which of them a Pod may land on.

use serde::Deserialize;

use super::image_ref::ImageRef;
use super::json::{ParseError, decode};
use super::metadata::{Labels, Metadata};
use super::pod::PodSpec;
use super::quantity::Resources;
use super::selector::{NodeSelector, NodeTerm, Taint, Toleration};
use crate::hash::hash;

#[derive(Debug, Default, PartialEq)]
pub struct Node {
    pub name: String,
    pub labels: Labels,
    /// Those that keep pods off and will not pass by themselves.
    pub taints: Vec<Taint>,
    pub allocatable: Resources,
    /// The [`Node::image_key`] of each image that it lists.
    pub images: Vec<u64>,
    /// Such as `containerd://2.0.1`.
    pub runtime: String,
    /// The 34 of its kubelet's v1.34.3.
    pub minor_version: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeObject {
    metadata: Metadata,
    spec: NodeSpec,
    status: NodeStatus,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeSpec {
    taints: Vec<Taint>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeStatus {
    allocatable: Resources,
    images: Vec<NodeImage>,
    node_info: NodeInfo,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeInfo {
    container_runtime_version: String,
    kubelet_version: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeImage {
    names: Vec<String>,
}

pub fn minor_version(version: &str) -> Option<u32> {
    version.strip_prefix("v1.")?.split('.').next()?.parse().ok()
}

impl Node {
    pub fn parse(json: &str) -> Result<Self, ParseError> {
        let NodeObject {
            metadata,
            spec: NodeSpec { mut taints },
            status,
        } = decode(json)?;
        taints.retain(|taint| {
            taint.effect != "PreferNoSchedule" && !taint.key.starts_with("node.kubernetes.io/")
        });
        let names = status
            .images
            .iter()
            .flat_map(|image| &image.names)
            .filter_map(|name| ImageRef::parse(name).ok());
        let images = names.map(|name| Self::image_key(&name)).collect();
        Ok(Self {
            name: metadata.name,
            labels: metadata.labels,
            taints,
            allocatable: status.allocatable,
            images,
            minor_version: minor_version(&status.node_info.kubelet_version),
            runtime: status.node_info.container_runtime_version,
        })
    }

    pub fn image_key(image: &ImageRef) -> u64 {
        hash(&(&image.host, &image.repository, image.version()))
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(String::as_str)
    }

    pub fn has_labels(&self, wanted: &Labels) -> bool {
        wanted
            .iter()
            .all(|(key, value)| self.label(key) == Some(value))
    }

    pub fn meets_affinity(&self, pod: &PodSpec) -> bool {
        self.meets(&pod.affinity.node_affinity.required)
    }

    pub fn meets(&self, selector: &NodeSelector) -> bool {
        let terms = &selector.node_selector_terms;
        let meets = |term: &NodeTerm| {
            !(term.match_expressions.is_empty() && term.match_fields.is_empty())
                && term
                    .match_expressions
                    .iter()
                    .all(|wanted| wanted.admits(self.label(&wanted.key)))
                && term
                    .match_fields
                    .iter()
                    .all(|wanted| wanted.admits(Some(&self.name)))
        };
        terms.is_empty() || terms.iter().any(meets)
    }

    /// The first taint that keeps the Pod off. A Pod that names its node skips the scheduler, and so `NoSchedule`.
    pub fn repels<'a>(&self, pod: &'a PodSpec, more: &'a [Toleration]) -> Option<&Taint> {
        let counts = |taint: &&Taint| pod.node_name.is_empty() || taint.effect == "NoExecute";
        self.taints.iter().filter(counts).find(|taint| {
            !pod.tolerations
                .iter()
                .chain(more)
                .any(|toleration| toleration.tolerates(taint))
        })
    }

    /// Whether the Pod may land here, size aside.
    pub fn admits(&self, pod: &PodSpec) -> bool {
        (pod.node_name.is_empty() || pod.node_name == self.name)
            && self.has_labels(&pod.node_selector)
            && self.meets_affinity(pod)
            && self.repels(pod, &[]).is_none()
    }
}
