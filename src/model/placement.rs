//! Nodes, and which of them a Pod may land on.

use super::api_structs::api_structs;
use super::hash::hash;
use super::image_ref::ImageRef;
use super::json::{ParseError, decode};
use super::quantity::Resources;
use super::spec::{Labels, Metadata, PodSpec};
use super::text::Text;

pub const ARCHITECTURE_LABEL: &str = "kubernetes.io/arch";
pub const OS_LABEL: &str = "kubernetes.io/os";

api_structs! {
    pub struct Affinity {
        pub node_affinity: Required<NodeSelector>,
        pub pod_affinity: Required<Vec<PodTerm>>,
        pub pod_anti_affinity: Required<Vec<PodTerm>>,
    }

    pub struct Required<T: Default> {
        #[keys("requiredDuringSchedulingIgnoredDuringExecution")]
        pub required: T,
    }

    pub struct NodeSelector {
        pub node_selector_terms: Vec<NodeTerm>,
    }

    pub struct NodeTerm {
        pub match_expressions: Vec<Requirement>,
        pub match_fields: Vec<Requirement>,
    }

    pub struct PodTerm {
        pub topology_key: String,
        pub label_selector: Option<LabelSelector>,
        pub namespaces: Vec<String>,
        pub namespace_selector: Option<LabelSelector>,
        pub match_label_keys: Vec<String>,
        pub mismatch_label_keys: Vec<String>,
    }

    pub struct LabelSelector {
        pub match_labels: Labels,
        pub match_expressions: Vec<Requirement>,
    }

    pub struct Requirement {
        #[keys("key", "scopeName")]
        pub key: String,
        pub operator: String,
        pub values: Vec<String>,
    }

    pub struct Toleration {
        pub key: Text,
        pub operator: Text,
        pub value: Text,
        pub effect: Text,
    }

    pub struct Taint {
        pub key: Text,
        pub value: Text,
        pub effect: Text,
    }

    struct NodeObject {
        metadata: Metadata,
        spec: NodeSpec,
        status: NodeStatus,
    }

    struct NodeSpec {
        taints: Vec<Taint>,
    }

    struct NodeStatus {
        allocatable: Resources,
        images: Vec<NodeImage>,
    }

    struct NodeImage {
        names: Vec<String>,
    }
}

#[derive(Debug, Default)]
pub struct Node {
    pub name: Text,
    pub labels: Labels,
    /// Those that keep pods off and will not pass by themselves.
    pub taints: Vec<Taint>,
    pub allocatable: Resources,
    /// The [`Node::image_key`] of each image that it lists.
    pub images: Vec<u64>,
}

impl Node {
    pub fn parse(json: &str) -> Result<Self, ParseError> {
        let NodeObject { metadata, spec: NodeSpec { mut taints }, status } = decode(json)?;
        taints.retain(|taint| taint.effect != "PreferNoSchedule" && !taint.key.starts_with("node.kubernetes.io/"));
        let names = status.images.iter().flat_map(|image| &image.names).filter_map(|name| ImageRef::parse(name).ok());
        let images = names.map(|name| Self::image_key(&name)).collect();
        Ok(Self { name: metadata.name, labels: metadata.labels, taints, allocatable: status.allocatable, images })
    }

    pub fn image_key(image: &ImageRef) -> u64 {
        hash(&(&image.host, &image.repository, image.version()))
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(Text::as_str)
    }

    pub fn has_labels(&self, wanted: &Labels) -> bool {
        wanted.iter().all(|(key, value)| self.label(key) == Some(value))
    }

    pub fn meets_affinity(&self, pod: &PodSpec) -> bool {
        let terms = &pod.affinity.node_affinity.required.node_selector_terms;
        let meets = |term: &NodeTerm| {
            !(term.match_expressions.is_empty() && term.match_fields.is_empty())
                && term.match_expressions.iter().all(|wanted| wanted.admits(self.label(&wanted.key)))
                && term.match_fields.iter().all(|wanted| wanted.admits(Some(&self.name)))
        };
        terms.is_empty() || terms.iter().any(meets)
    }

    /// The first taint that keeps the Pod off. A Pod that names its node skips the scheduler, and so `NoSchedule`.
    pub fn repels<'a>(&self, pod: &'a PodSpec, more: &'a [Toleration]) -> Option<&Taint> {
        let counts = |taint: &&Taint| pod.node_name.is_empty() || taint.effect == "NoExecute";
        self.taints
            .iter()
            .filter(counts)
            .find(|taint| !pod.tolerations.iter().chain(more).any(|toleration| toleration.tolerates(taint)))
    }

    /// Whether the Pod may land here, size aside.
    pub fn admits(&self, pod: &PodSpec) -> bool {
        (pod.node_name.is_empty() || pod.node_name == self.name)
            && self.has_labels(&pod.node_selector)
            && self.meets_affinity(pod)
            && self.repels(pod, &[]).is_none()
    }
}

/// The values of a node label to which the spec itself confines a Pod, if it does.
pub fn confined_to<'a>(pod: &'a PodSpec, label: &str) -> Option<Vec<&'a str>> {
    let is_label = |key: &str| key.strip_prefix("beta.").unwrap_or(key) == label;
    if let Some((_, value)) = pod.node_selector.iter().find(|(key, _)| is_label(key)) {
        return Some(vec![value]);
    }
    let mut values = Vec::new();
    for term in &pod.affinity.node_affinity.required.node_selector_terms {
        let wanted = term.match_expressions.iter().find(|wanted| is_label(&wanted.key) && wanted.operator == "In")?;
        values.extend(wanted.values.iter().map(String::as_str));
    }
    (!values.is_empty()).then_some(values)
}

impl Requirement {
    pub fn admits(&self, value: Option<&str>) -> bool {
        let is_listed = || value.is_some_and(|value| self.values.iter().any(|listed| listed == value));
        let numbers = || Some((value?.parse::<i64>().ok()?, self.values.first()?.parse::<i64>().ok()?));
        match self.operator.as_str() {
            "In" => is_listed(),
            "NotIn" => !is_listed(),
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            "Gt" => numbers().is_some_and(|(value, bound)| value > bound),
            "Lt" => numbers().is_some_and(|(value, bound)| value < bound),
            _ => true,
        }
    }
}

impl LabelSelector {
    pub fn matches(&self, labels: &Labels) -> bool {
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self
                .match_expressions
                .iter()
                .all(|wanted| wanted.admits(labels.get(wanted.key.as_str()).map(Text::as_str)))
    }
}

impl Toleration {
    fn tolerates(&self, taint: &Taint) -> bool {
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && (!matches!(self.operator.as_str(), "" | "Equal") || self.value == taint.value)
    }
}
