//! The `${VAR}` references that a Flux Kustomization with `postBuild` replaces before it applies.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::build::Unit;
use super::files::{Loaded, Manifest, by_name, files};
use super::repository::git_root;
use crate::analysis::keys::keys;
use crate::k8s::json::pointer;
use crate::k8s::kind::{CustomWorkload, Kind};
use crate::k8s::workload::Workload;

const GROUP: &str = "kustomize.toolkit.fluxcd.io";
const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";
const MAX_RETYPED: usize = 32;

/// One Kustomization's `postBuild`.
struct PostBuild {
    /// The directory that it applies, or else the file that it is written in.
    covers: Result<PathBuf, String>,
    variables: BTreeMap<String, String>,
    /// All its sources are known, so a variable that none has gets its default.
    is_complete: bool,
}

impl PostBuild {
    fn of(kustomization: &Manifest, by_name: &HashMap<&str, Vec<&Manifest>>) -> Option<Self> {
        let object: Value =
            serde_json::from_str((kustomization.group == GROUP).then_some(&kustomization.json)?)
                .ok()?;
        let (spec, post_build) = (&object["spec"], &object["spec"]["postBuild"]);
        // A parent often patches it into all the Kustomizations below.
        let is_inherited = spec["patches"].to_string().contains("postBuild");
        (is_inherited
            || post_build
                .as_object()
                .is_some_and(|fields| !fields.is_empty()))
        .then_some(())?;
        let (mut variables, mut is_complete) = (BTreeMap::new(), !is_inherited);
        for source in post_build["substituteFrom"]
            .as_array()
            .into_iter()
            .flatten()
        {
            let named = by_name.get(source["name"].as_str().unwrap_or_default());
            let mut written = named
                .into_iter()
                .flatten()
                .filter(|other| source["kind"] == *other.kind);
            let only = written.next().filter(|first| {
                written.all(|other| other.json == first.json) && !first.json.contains("ENC[")
            });
            // A Secret's values must reach no message, so its variables stay unknown.
            match only
                .filter(|only| only.kind == "ConfigMap")
                .and_then(|only| keys(&Kind::ConfigMap, &only.json, true).ok()?.content)
            {
                Some(content) => variables.extend(
                    content
                        .0
                        .into_iter()
                        .map(|(name, text)| (name, text.replace('\n', ""))),
                ),
                // It may override any that came before.
                None => (variables, is_complete) = (BTreeMap::new(), false),
            }
        }
        let inline = post_build["substitute"].as_object().into_iter().flatten();
        variables.extend(inline.map(|(name, value)| {
            (
                name.clone(),
                value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned),
            )
        }));

        // Its path is from the top of the repository, which is some directory above it.
        let (file, path) = (
            Path::new(&*kustomization.file)
                .canonicalize()
                .unwrap_or_default(),
            spec["path"].as_str().unwrap_or("."),
        );
        let tops = git_root(&file)
            .into_iter()
            .chain(file.ancestors().skip(1).map(Path::to_owned));
        let directory = tops
            .filter_map(|top| top.join(path.trim_start_matches('/')).canonicalize().ok())
            .next();
        Some(Self {
            covers: directory.ok_or_else(|| kustomization.file.to_string()),
            variables,
            is_complete,
        })
    }

    /// `form`: what follows the name, such as `:=default`.
    fn value(&self, name: &str, form: &str) -> Option<String> {
        let (set, default) = (
            self.variables.get(name),
            [":=", ":-", "="]
                .iter()
                .find_map(|mark| form.strip_prefix(mark)),
        );
        match set.filter(|value| !value.is_empty() || default.is_none()) {
            Some(value) if form.is_empty() || default.is_some() => Some(value.clone()),
            None if self.is_complete || set.is_some() => default.map(str::to_owned),
            _ => None,
        }
    }
}

/// The Kustomizations are among the files, or elsewhere in the git repository that holds those.
pub fn substitute(units: &mut [Unit], custom: &[CustomWorkload]) {
    let all: Vec<_> = units
        .iter()
        .flat_map(|unit| &unit.loaded.manifests)
        .collect();
    let Some(first) = all.iter().find(|manifest| manifest.json.contains("${")) else {
        return;
    };
    let elsewhere = git_root(Path::new(&*first.file))
        .map(|top| flux_files(&top))
        .unwrap_or_default();
    let all: Vec<_> = all.iter().copied().chain(&elsewhere.manifests).collect();
    let by_name = by_name(all.iter().copied());
    let mut by_place = HashMap::<_, Vec<_>>::new();
    for post_build in all
        .iter()
        .filter_map(|manifest| PostBuild::of(manifest, &by_name))
    {
        by_place
            .entry(post_build.covers.clone())
            .or_default()
            .push(post_build);
    }
    for manifest in units
        .iter_mut()
        .flat_map(|unit| &mut unit.loaded.manifests)
        .filter(|manifest| manifest.json.contains("${"))
    {
        let file = Path::new(&*manifest.file)
            .canonicalize()
            .unwrap_or_default();
        let places = file
            .ancestors()
            .map(|directory| Ok(directory.to_owned()))
            .chain([Err(manifest.file.to_string())]);
        let covering: Vec<_> = places
            .filter_map(|place| by_place.get(&place))
            .flatten()
            .collect();
        if !covering.is_empty() {
            replace_references(manifest, &covering, custom);
        }
    }
}

fn flux_files(top: &Path) -> Loaded {
    let matters = |text: &str| text.contains(GROUP) || text.contains("kind: ConfigMap");
    let mut all = files(&[top.to_owned()], &mut Vec::new());
    all.retain(|file| std::fs::read_to_string(file).is_ok_and(|text| matters(&text)));
    Loaded::from_paths(&all)
}

/// Where several Kustomizations apply an object, as for several clusters, only what they agree on is known.
fn replace_references(manifest: &mut Manifest, covering: &[&PostBuild], custom: &[CustomWorkload]) {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(\$)?\$\{([A-Za-z_]\w*)([^}]*)\}").expect("the pattern is fixed")
    });
    let Ok(mut object) = serde_json::from_str::<Value>(&manifest.json) else {
        return;
    };
    if ["labels", "annotations"]
        .iter()
        .any(|field| object["metadata"][field][OPT_OUT] == "disabled")
    {
        return;
    }
    let (written, mut unresolved) = (object.clone(), Vec::new());
    let mut replace = |found: &Captures| {
        let mut values = covering
            .iter()
            .map(|post_build| post_build.value(&found[2], &found[3]));
        match values
            .next()
            .flatten()
            .filter(|first| values.all(|other| other.as_ref() == Some(first)))
        {
            _ if found.get(1).is_some() => found[0][1..].to_owned(),
            Some(value) => value,
            None => {
                unresolved.push(found[0].to_owned());
                found[0].to_owned()
            }
        }
    };
    for_each_string(&mut object, &mut |text| {
        *text = REFERENCE.replace_all(text, &mut replace).into_owned()
    });
    retype(&mut object, &written, manifest, custom);
    let text = |field: &str| object["metadata"][field].as_str().map(str::to_owned);
    (manifest.name, manifest.namespace) = (
        text("name").unwrap_or_default(),
        text("namespace").filter(|name| !name.is_empty()),
    );
    (manifest.json, manifest.unresolved) = (object.to_string(), unresolved);
}

fn for_each_string(value: &mut Value, change: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| for_each_string(item, change)),
        Value::Object(map) => map
            .values_mut()
            .for_each(|inner| for_each_string(inner, change)),
        _ => {}
    }
}

/// Flux replaces text, so `replicas: ${COUNT}` becomes a number. Where that is unknown, the field is left out.
fn retype(object: &mut Value, written: &Value, manifest: &Manifest, custom: &[CustomWorkload]) {
    for _ in 0..MAX_RETYPED {
        let Some(Err(error)) =
            Workload::parse(&manifest.group, &manifest.kind, &object.to_string(), custom)
        else {
            return;
        };
        let path = pointer(&error.field);
        let had_reference = written
            .pointer(&path)
            .is_some_and(|value| value.to_string().contains("${"));
        let Some(value) = object
            .pointer_mut(&path)
            .filter(|value| had_reference && !value.is_null())
        else {
            return;
        };
        *value = value
            .as_str()
            .and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_default();
    }
}
