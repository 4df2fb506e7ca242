//! The `${VAR}` references that a Flux Kustomization with `postBuild` replaces before it applies.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use serde_json::Value;

use super::files::Manifest;
use super::known::Surroundings;
use super::placeholders::store_with_unresolved;
use crate::k8s::json::{items, text};
use crate::k8s::kind::CustomWorkload;

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\$|\$\{([A-Za-z_]\w*)([^}]*)\}").expect("the pattern is fixed")
});

/// One Kustomization's `postBuild`.
#[derive(Debug, Default)]
pub struct PostBuild {
    variables: BTreeMap<String, String>,
    /// All its sources are known, so a variable that none has gets its default.
    is_complete: bool,
}

impl PostBuild {
    pub fn of(
        kustomization: &Value,
        namespace: Option<&str>,
        around: Surroundings,
    ) -> Option<Self> {
        let post_build = &kustomization["spec"]["postBuild"];
        let (inline, sources) = (
            post_build["substitute"].as_object(),
            items(&post_build["substituteFrom"]),
        );
        if inline.is_none_or(serde_json::Map::is_empty) && sources.is_empty() {
            return None;
        }
        let mut found = Self {
            variables: BTreeMap::new(),
            is_complete: true,
        };
        for source in sources {
            // A Secret is never known, since its values must reach no message.
            match around
                .find(text(&source["kind"]), text(&source["name"]), namespace)
                .and_then(Value::as_object)
            {
                Some(data) => found.set(data),
                // It may override any that came before.
                None => found = Self::default(),
            }
        }
        inline
            .into_iter()
            .for_each(|variables| found.set(variables));
        Some(found)
    }

    fn set(&mut self, variables: &serde_json::Map<String, Value>) {
        for (name, value) in variables {
            let value = value
                .as_str()
                .map_or_else(|| value.to_string(), |text| text.replace('\n', ""));
            self.variables.insert(name.clone(), value);
        }
    }

    /// `form`: what follows the name, such as `:=default`.
    fn value(&self, name: &str, form: &str) -> Option<String> {
        let set = self.variables.get(name);
        let default = [":=", ":-", "="]
            .iter()
            .find_map(|mark| form.strip_prefix(mark));
        match set.filter(|value| !value.is_empty() || default.is_none()) {
            Some(value) if form.is_empty() || default.is_some() => Some(value.clone()),
            None if self.is_complete || set.is_some() => default.map(str::to_owned),
            _ => None,
        }
    }

    fn lacks(&self, name: &str) -> bool {
        self.is_complete && !self.variables.contains_key(name)
    }
}

/// Where several Kustomizations apply an object, as for several clusters, only what they agree on is known.
pub fn substitute(manifest: &mut Manifest, covering: &[Arc<PostBuild>], custom: &[CustomWorkload]) {
    if covering.is_empty() || !REFERENCE.is_match(&manifest.json) {
        return;
    }
    let mut object = manifest.value();
    if ["labels", "annotations"]
        .iter()
        .any(|field| object["metadata"][field][OPT_OUT] == "disabled")
    {
        return;
    }
    let (written, mut unresolved, mut unset) = (object.clone(), Vec::new(), Vec::new());
    let mut replace = |found: &Captures| {
        let Some(name) = found.get(1).map(|name| name.as_str()) else {
            return "$".to_owned();
        };
        let mut values = covering
            .iter()
            .map(|post_build| post_build.value(name, &found[2]));
        let agreed = values
            .next()
            .flatten()
            .filter(|first| values.all(|other| other.as_ref() == Some(first)));
        if agreed.is_none()
            && found[2].is_empty()
            && covering.iter().all(|post_build| post_build.lacks(name))
        {
            unset.push(name.to_owned());
        }
        // A value may itself hold what a parent could not resolve.
        let value = agreed.unwrap_or_else(|| found[0].to_owned());
        unresolved.extend(references_in(&value));
        value
    };
    // Flux replaces text, so in a chart's values, which have no types, `${COUNT}` becomes a number.
    let is_untyped = manifest.kind == "HelmRelease";
    for_each_string(&mut object, &mut |value| {
        let replaced = REFERENCE
            .replace_all(text(value), &mut replace)
            .into_owned();
        let scalar = serde_json::from_str(&replaced)
            .ok()
            .filter(|parsed: &Value| parsed.is_number() || parsed.is_boolean());
        *value = match scalar {
            Some(scalar) if is_untyped && replaced != text(value) => scalar,
            _ => replaced.into(),
        };
    });
    // A Secret's content may not be shown, not even a name in it.
    if manifest.kind != "Secret" {
        manifest.unset = unset;
    }
    store_with_unresolved(manifest, object, &written, unresolved, custom);
}

fn references_in(text: &str) -> impl Iterator<Item = String> {
    REFERENCE
        .find_iter(text)
        .map(|found| found.as_str().to_owned())
        .filter(|found| found != "$$")
}

fn for_each_string(value: &mut Value, change: &mut impl FnMut(&mut Value)) {
    match value {
        Value::String(_) => change(value),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| for_each_string(item, change)),
        Value::Object(map) => map
            .values_mut()
            .for_each(|inner| for_each_string(inner, change)),
        _ => {}
    }
}
