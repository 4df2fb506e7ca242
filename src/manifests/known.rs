//! The objects that a Flux object may refer to: its sources, and ConfigMaps with values or variables.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::files::Manifest;

const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";

type Versions = Vec<(Option<String>, Value)>;

/// By kind and name: the namespace, and the `data` or `spec`, of each form that it is written in.
#[derive(Default)]
pub struct Known(HashMap<(String, String), Versions>);

impl Known {
    pub fn of<'a>(manifests: impl IntoIterator<Item = &'a Manifest>) -> Self {
        let mut known = Self::default();
        known.add(manifests);
        known
    }

    pub fn add<'a>(&mut self, manifests: impl IntoIterator<Item = &'a Manifest>) {
        for manifest in manifests {
            let content = match (manifest.group.as_str(), manifest.kind.as_str()) {
                ("", "ConfigMap") if manifest.json.contains("ENC[") => Value::Null,
                ("", "ConfigMap") => manifest.value()["data"].take(),
                (SOURCE_GROUP, _) => essentials(&manifest.value()["spec"]),
                _ => continue,
            };
            let versions = self
                .0
                .entry((manifest.kind.clone(), manifest.name.clone()))
                .or_default();
            let version = (manifest.namespace.clone(), content);
            if !versions.contains(&version) {
                versions.push(version);
            }
        }
    }

    fn versions(&self, kind: &str, name: &str, namespace: Option<&str>) -> Vec<&Value> {
        let all = self
            .0
            .get(&(kind.to_owned(), name.to_owned()))
            .into_iter()
            .flatten();
        let may_be_it = |home: &Option<String>| {
            home.is_none() || namespace.is_none() || home.as_deref() == namespace
        };
        all.filter(|(home, _)| may_be_it(home))
            .map(|(_, content)| content)
            .collect()
    }
}

fn essentials(spec: &Value) -> Value {
    let fields = [
        "url",
        "ref",
        "insecure",
        "chart",
        "version",
        "sourceRef",
        "valuesFiles",
    ];
    Value::Object(
        fields
            .into_iter()
            .map(|field| (field.to_owned(), json!(spec[field])))
            .collect(),
    )
}

/// Where to look, the nearest first.
#[derive(Clone, Copy)]
pub struct Surroundings<'a>(pub &'a [&'a Known]);

impl<'a> Surroundings<'a> {
    /// `None` if it is nowhere, is encrypted, or is written in several ways, as for several clusters.
    pub fn find(self, kind: &str, name: &str, namespace: Option<&str>) -> Option<&'a Value> {
        let versions = self
            .0
            .iter()
            .map(|known| known.versions(kind, name, namespace))
            .find(|versions| !versions.is_empty())?;
        let is_agreed = versions.iter().all(|other| *other == versions[0]);
        (is_agreed && !versions[0].is_null()).then_some(versions[0])
    }
}
