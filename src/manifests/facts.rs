//! The other objects in the files, as evidence.

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;

use super::files::Manifest;
use super::label_index::LabelIndex;
use crate::analysis::summary::summarize_with_content;
use crate::evidence::facts::{Fact, Facts, NodePlatforms, Related, Visit};
use crate::evidence::lookup::Lookup;
use crate::k8s::json::decode;
use crate::k8s::kind::{CustomWorkload, Kind};
use crate::k8s::metadata::Object;
use crate::k8s::objects::Crd;

/// `None` for an object that the files give in two different forms, or in one that we cannot read.
type Written<'a> = Option<(Fact, &'a str)>;

#[derive(Default)]
pub struct FileFacts<'a> {
    objects: HashMap<(Kind, String), BTreeMap<&'a str, Written<'a>>>,
    by_label: HashMap<(Kind, String), LabelIndex<'a>>,
}

impl<'a> FileFacts<'a> {
    pub fn of(
        manifests: impl IntoIterator<Item = &'a Manifest>,
        default_namespace: &str,
        custom: &[CustomWorkload],
    ) -> Self {
        let (mut facts, manifests) = (Self::default(), Vec::from_iter(manifests));
        // Workloads are evidence only for what picks them out.
        let has_selector = manifests.iter().any(|manifest| {
            matches!(
                manifest.kind.as_str(),
                "HorizontalPodAutoscaler" | "Service" | "PodDisruptionBudget"
            ) || CustomWorkload::find(custom, &manifest.group, &manifest.kind).is_some()
        });
        let is_evidence = |kind: &Kind| {
            !matches!(
                kind,
                Kind::Pod | Kind::Job | Kind::DaemonSet | Kind::CronJob
            ) && (has_selector || !kind.is_scalable())
        };
        for manifest in manifests {
            // A Pod in a file is not running, so it proves nothing.
            let Some(kind) =
                Kind::named(&manifest.group, &manifest.kind, custom).filter(is_evidence)
            else {
                continue;
            };
            let namespace = if kind.resource().namespaced {
                manifest.namespace.as_deref().unwrap_or(default_namespace)
            } else {
                ""
            };
            let written = summarize_with_content(&kind, &manifest.json)
                .ok()
                .map(|fact| (fact, manifest.json.as_str()));
            let known = facts
                .objects
                .entry((kind, namespace.to_owned()))
                .or_default()
                .entry(&manifest.name)
                .or_insert(written);
            known.take_if(|(_, json)| *json != manifest.json);
        }
        for (key, objects) in &facts.objects {
            let ties = |written: &Written| {
                written
                    .as_ref()
                    .map(|(fact, _)| fact.ties())
                    .unwrap_or_default()
            };
            let index = LabelIndex::of(
                objects
                    .iter()
                    .map(|(name, written)| (*name, ties(written)))
                    .collect(),
            );
            facts.by_label.insert(key.clone(), index);
        }
        facts
    }

    fn written(&self, kind: &Kind, namespace: &str, name: &str) -> Option<&Written<'a>> {
        self.objects
            .get(&(kind.clone(), namespace.to_owned()))?
            .get(name)
    }

    /// `Absent` if the files do not hold it.
    pub fn json(&self, kind: &Kind, namespace: &str, name: &str) -> Lookup<String> {
        match self.written(kind, namespace, name) {
            Some(Some((_, json))) => Lookup::Present(json.to_string()),
            Some(None) => Lookup::Unknown,
            None => Lookup::Absent,
        }
    }

    /// These objects, with `base` answering for all others.
    pub fn over<'b>(&'b self, base: &'b dyn Facts) -> impl Facts + 'b {
        Layered {
            files: self,
            base,
            has_cluster: false,
        }
    }

    /// The same, where `cluster` can tell which objects exist already.
    pub fn over_cluster<'b>(&'b self, cluster: &'b dyn Facts) -> impl Facts + 'b {
        Layered {
            files: self,
            base: cluster,
            has_cluster: true,
        }
    }
}

struct Layered<'a> {
    files: &'a FileFacts<'a>,
    base: &'a dyn Facts,
    has_cluster: bool,
}

impl Facts for Layered<'_> {
    fn has_crashes_of(&self, launch: u64) -> bool {
        self.base.has_crashes_of(launch)
    }

    fn node_platforms(&self) -> Option<NodePlatforms> {
        self.base.node_platforms().filter(|_| {
            !self
                .files
                .objects
                .contains_key(&(Kind::Node, String::new()))
        })
    }

    fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Lookup<Fact> {
        // Applying a claim again leaves it bound to its volume, with the data there.
        if self.has_cluster && *kind == Kind::PersistentVolumeClaim {
            let live = self.base.get(kind, namespace, name);
            if !live.is_absent() {
                return live;
            }
        }
        match self.files.written(kind, namespace, name) {
            Some(Some((fact, _))) => Lookup::Present(fact.clone()),
            Some(None) => Lookup::Unknown,
            None => self.base.get(kind, namespace, name),
        }
    }

    fn scan_related(&self, kind: &Kind, namespace: &str, related: Related, visit: Visit) -> bool {
        let key = (kind.clone(), namespace.to_owned());
        let Some(names) = self
            .files
            .by_label
            .get(&key)
            .and_then(|index| index.candidates(related))
        else {
            return self.scan(kind, Some(namespace), visit);
        };
        let objects = &self.files.objects[&key];
        for name in names {
            if objects[name]
                .as_ref()
                .is_some_and(|(fact, _)| visit(namespace, name, fact).is_break())
            {
                return false;
            }
        }
        let rest_is_known = self
            .base
            .scan(kind, Some(namespace), &mut |home, name, fact| {
                if objects.contains_key(name) {
                    ControlFlow::Continue(())
                } else {
                    visit(home, name, fact)
                }
            });
        rest_is_known && objects.values().all(Option::is_some)
    }

    fn scan(&self, kind: &Kind, namespace: Option<&str>, visit: Visit) -> bool {
        let Some((home, objects)) = namespace.and_then(|home| {
            Some((
                home,
                self.files.objects.get(&(kind.clone(), home.to_owned()))?,
            ))
        }) else {
            return self.base.scan(kind, namespace, visit);
        };
        let stopped = objects.iter().any(|(name, written)| {
            written
                .as_ref()
                .is_some_and(|(fact, _)| visit(home, name, fact).is_break())
        });
        let rest_is_known =
            self.base
                .scan(kind, namespace, &mut |home, name, fact| match stopped {
                    true => ControlFlow::Break(()),
                    false if objects.contains_key(name) => ControlFlow::Continue(()),
                    false => visit(home, name, fact),
                });
        rest_is_known && objects.values().all(Option::is_some)
    }
}

pub fn definitions_among(manifests: &[&Manifest]) -> Vec<Crd> {
    let written = manifests
        .iter()
        .filter(|manifest| manifest.kind == "CustomResourceDefinition");
    written
        .filter_map(|manifest| Some(decode::<Object<Crd>>(&manifest.json).ok()?.spec))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::cluster::Cluster;
    use crate::k8s::volume::ClaimSpec;
    use crate::manifests::files::Loaded;
    use crate::testing::fakes::FakeApiServer;

    #[test]
    fn a_claim_that_exists_is_not_replaced_by_its_manifest() {
        let claim = |name: &str, volume: &str| {
            format!(
                "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {name}}}, spec: {{volumeName: '{volume}'}}}}"
            )
        };
        let (index, mut loaded) = (
            FakeApiServer::of(&claim("old", "disk")).index(),
            Loaded::default(),
        );
        loaded.add_text(
            "claims",
            &format!("{}\n---\n{}", claim("old", ""), claim("new", "")),
        );
        let files = FileFacts::of(&loaded.manifests, "default", &[]);
        let facts = files.over_cluster(&index);
        let cluster = Cluster::new(&facts, "default");
        let volume = |name| {
            cluster
                .get::<ClaimSpec>(name)
                .present()
                .unwrap()
                .volume_name
                .clone()
        };
        assert_eq!([volume("old"), volume("new")], ["disk", ""]);
    }

    #[test]
    fn the_indexs_summary_of_nodes_holds_unless_the_files_add_one() {
        let (index, mut loaded) = (FakeApiServer::of("{node: a}").index(), Loaded::default());
        assert!(FileFacts::default().over(&index).node_platforms().is_some());
        loaded.add_text("node", "{apiVersion: v1, kind: Node, metadata: {name: b}}");
        assert!(
            FileFacts::of(&loaded.manifests, "default", &[])
                .over(&index)
                .node_platforms()
                .is_none()
        );
    }
}
