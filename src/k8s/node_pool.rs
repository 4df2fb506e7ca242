//! Karpenter's NodePools, and whether one could make a node for a Pod.

use serde::Deserialize;

use super::metadata::{Labels, Object};
use super::pod::PodSpec;
use super::selector::{NodeTerm, Requirement, Taint, Toleration};

/// These are the cloud's to set, so a pool that does not name one allows any value. The host name is not among them.
const WELL_KNOWN_LABELS: &[&str] = &[
    "kubernetes.io/arch",
    "kubernetes.io/os",
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/os",
    "beta.kubernetes.io/instance-type",
    "node.kubernetes.io/instance-type",
    "node.kubernetes.io/windows-build",
    "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region",
    "topology.k8s.aws/zone-id",
    "topology.ebs.csi.aws.com/zone",
];

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct NodePool {
    template: Object<NodeClaim>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct NodeClaim {
    requirements: Vec<Requirement>,
    taints: Vec<Taint>,
}

impl NodePool {
    /// Sizes are the cloud's, so any will do.
    pub fn could_take(&self, name: &str, pod: &PodSpec, added: &[Toleration]) -> bool {
        let is_tolerated = |taint: &Taint| {
            taint.effect == "PreferNoSchedule"
                || pod
                    .tolerations
                    .iter()
                    .chain(added)
                    .any(|toleration| toleration.tolerates(taint))
        };
        let mut labels = self.template.metadata.labels.clone();
        labels.insert("karpenter.sh/nodepool".to_owned(), name.to_owned());
        let selected = |(key, value): (&String, &String)| Requirement {
            key: key.clone(),
            operator: "In".to_owned(),
            values: vec![value.clone()],
        };
        let meets = |term: &NodeTerm| {
            term.match_fields.is_empty()
                && term
                    .match_expressions
                    .iter()
                    .all(|wanted| self.allows(wanted, &labels))
        };
        let terms = &pod.affinity.node_affinity.required.node_selector_terms;
        pod.node_name.is_empty()
            && self.template.spec.taints.iter().all(is_tolerated)
            && pod
                .node_selector
                .iter()
                .all(|pair| self.allows(&selected(pair), &labels))
            && (terms.is_empty() || terms.iter().any(meets))
    }

    fn allows(&self, wanted: &Requirement, labels: &Labels) -> bool {
        if let Some(value) = labels.get(&wanted.key) {
            return wanted.admits(Some(value));
        }
        let own: Vec<_> = self
            .template
            .spec
            .requirements
            .iter()
            .filter(|own| own.key == wanted.key)
            .collect();
        if wanted.key == "kubernetes.io/hostname" {
            return wanted.operator != "In" && wanted.operator != "DoesNotExist";
        }
        let is_of_provider =
            wanted.key.starts_with("karpenter.") || wanted.key.starts_with("eks.amazonaws.com/");
        if own.is_empty() && !WELL_KNOWN_LABELS.contains(&wanted.key.as_str()) && !is_of_provider {
            return wanted.admits(None);
        }
        let suits_both = |value: &String| {
            wanted.admits(Some(value)) && own.iter().all(|own| own.admits(Some(value)))
        };
        let listing = own
            .iter()
            .copied()
            .chain([wanted])
            .find(|requirement| requirement.operator == "In");
        listing.is_none_or(|listing| listing.values.iter().any(suits_both))
    }
}
