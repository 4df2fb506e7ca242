//! Policy objects, laid over the file: first those without a selector and then those with one, each in the order of their names.

use std::sync::Arc;

use serde_json::Value;

use super::file::{Mistake, PolicyFile};
use super::{Policy, PolicyError, Scoped};
use crate::k8s::metadata::Labels;

/// Past so many combinations of objects, the merged policies are made anew.
const MAX_MERGED: usize = 256;

#[derive(Clone, Debug)]
pub struct PolicyObject {
    pub name: String,
    pub json: Value,
}

impl PolicyObject {
    /// `None` if it has no name.
    pub fn parse(json: &str) -> Option<Self> {
        let json: Value = serde_json::from_str(json).ok()?;
        Some(Self {
            name: json["metadata"]["name"]
                .as_str()
                .filter(|name| !name.is_empty())?
                .to_owned(),
            json,
        })
    }

    pub fn is_scoped(&self) -> bool {
        !self.json["namespaceSelector"].is_null()
    }

    /// All but what changes without changing the policy.
    pub fn settings(&self) -> Value {
        let mut settings = self.json.clone();
        settings
            .as_object_mut()
            .into_iter()
            .for_each(|all| all.retain(|key, _| key != "metadata" && key != "status"));
        settings
    }
}

impl Policy {
    /// Returns each object that is invalid, and so is ignored, with its mistake.
    pub fn add_objects(&mut self, objects: &[PolicyObject]) -> Vec<(String, PolicyError)> {
        let mut ordered: Vec<_> = objects.iter().collect();
        ordered.sort_by_key(|object| (object.is_scoped(), &object.name));
        let mut ignored = Vec::new();
        for object in ordered {
            ignored.extend(
                self.add_object(object)
                    .err()
                    .map(|error| (object.name.clone(), error)),
            );
        }
        self.for_namespaces = Arc::default();
        ignored
    }

    fn add_object(&mut self, object: &PolicyObject) -> Result<(), PolicyError> {
        let (source, json) = (
            format!("Policy {:?}", object.name),
            object.settings().to_string(),
        );
        let mut file = PolicyFile::parse(&json, &source)?;
        let Some(selector) = file.namespace_selector.take() else {
            return self.lay_over(file, &source);
        };
        let cluster_wide = [
            ("images", file.images.is_some()),
            ("workloads", file.workloads.is_some()),
            ("discovery", file.discovery.is_some()),
        ];
        if let Some((key, _)) = cluster_wide.into_iter().find(|(_, is_set)| *is_set) {
            return Err(PolicyError::new(&source, None, Mistake::ClusterWide(key)));
        }
        self.check(&mut file, &source)?;
        let patches_workloads = file
            .rules
            .iter()
            .flatten()
            .any(|(rule, action)| super::patches_workloads(&rule.0, *action));
        self.scoped.push(
            Scoped {
                selector: selector.value.into(),
                source,
                json,
                patches_workloads,
            }
            .into(),
        );
        Ok(())
    }

    pub fn varies_by_namespace(&self) -> bool {
        !self.scoped.is_empty()
    }

    /// `None` if no object selects the namespace, so that this policy holds there as it is.
    pub fn in_namespace(&self, name: &str, labels: &Labels) -> Option<Arc<Self>> {
        let mut labels = labels.clone();
        labels.insert("kubernetes.io/metadata.name".to_owned(), name.to_owned());
        let selecting: Vec<_> = (0..self.scoped.len())
            .filter(|index| self.scoped[*index].selector.matches(&labels))
            .collect();
        selecting.first()?;
        let mut merged = self.for_namespaces.lock();
        if merged.len() >= MAX_MERGED {
            merged.clear();
        }
        Some(
            merged
                .entry(selecting)
                .or_insert_with_key(|selecting| self.merged_with(selecting).into())
                .clone(),
        )
    }

    /// An object that is valid by itself may still clash with an earlier one, and is then left out.
    fn merged_with(&self, selecting: &[usize]) -> Self {
        let mut merged = Self {
            scoped: Vec::new(),
            for_namespaces: Arc::default(),
            ..self.clone()
        };
        for Scoped { json, source, .. } in selecting.iter().map(|index| &*self.scoped[*index]) {
            if let Err(error) =
                PolicyFile::parse(json, source).and_then(|file| merged.lay_over(file, source))
            {
                tracing::warn!(
                    error = error.to_string(),
                    "leaving out a Policy that clashes with another"
                );
            }
        }
        merged
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::policy::action::{Action, Mode};

    fn object(name: &str, json: Value) -> PolicyObject {
        PolicyObject {
            name: name.to_owned(),
            json,
        }
    }

    #[test]
    fn objects_overlay_the_file_in_their_order_and_invalid_ones_are_ignored() {
        let team = json!({"matchLabels": {"team": "a"}});
        let mut policy = Policy::parse("{mode: audit, replicas: {max: 5}}", "file").unwrap();
        let ignored = policy.add_objects(&[
            object("a", json!({"namespaceSelector": team, "replicas": {"max": 30}, "mode": "enforce", "rules": {"missing-key": false}})),
            object("c", json!({"replicas": {"max": 20}})),
            object("b", json!({"replicas": {"max": 10}})),
            object("typo", json!({"replicas": {"max": 1}, "rules": {"mising-key": "warn"}})),
            object("selector", json!({"namespaceSelector": {"matchLabel": {}}})),
            object("wide", json!({"namespaceSelector": team, "images": {}})),
        ]);
        let reasons: Vec<_> = ignored.iter().map(|(_, error)| error.reason()).collect();
        assert!(
            reasons
                .iter()
                .zip(["missing-key", "matchLabels", "whole cluster"])
                .filter(|(reason, part)| reason.contains(part))
                .count()
                == 3,
            "{reasons:?}"
        );
        assert_eq!(
            (policy.settings.max_replicas, policy.mode),
            (20, Mode::Audit)
        );
        assert!(policy.in_namespace("other", &Labels::new()).is_none());
        let there = policy
            .in_namespace("shop", &[("team".to_owned(), "a".to_owned())].into())
            .unwrap();
        assert_eq!(
            (
                there.settings.max_replicas,
                there.mode,
                there.action("missing-key")
            ),
            (30, Mode::Enforce, Action::Off)
        );
        assert_eq!(
            there.origin(),
            r#"file, Policy "b", Policy "c", Policy "a""#
        );
    }
}
