//! Rewrites a tree of kustomizations into a scratch directory, so that kustomize reads only what we have allowed.
//!
//! Every file is named by its absolute path there. What is remote, needs a plugin or is missing is fetched or taken out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::chart::Rendering;
use super::fetch::Fetcher;
use super::gap::{Cause, Failure, Lack};
use super::job::{Options, Release, RemoteChart};
use super::placeholders::has_placeholder;
use super::plain::is_template;
use super::remote_base::RemoteBase;
use super::repository::{
    is_left_out_of_checkout, kustomization_in, read_text, read_yaml, real, shown, tidy,
};
use super::unit::Values;
use crate::k8s::json::{items, text};
use crate::k8s::yaml;

const MAX_DEPTH: usize = 64;

/// A kustomization's directory, and the top of its repository.
#[derive(Clone, Copy)]
pub struct Root<'a> {
    pub directory: &'a Path,
    pub top: &'a Path,
}

pub struct Staging<'a> {
    pub scratch: &'a Path,
    pub options: &'a Options<'a>,
    pub fetcher: &'a Fetcher,
    pub has_no_load_restrictor: bool,
    pub found: Staged,
}

#[derive(Default)]
pub struct Staged {
    /// The directory that each staged one stands for. Its index is its name.
    pub directories: Vec<PathBuf>,
    /// `None` while it is being staged.
    done: HashMap<PathBuf, Option<usize>>,
    depth: usize,
    written: usize,
    pub files: Vec<PathBuf>,
    pub charts: Vec<PathBuf>,
    pub lacks: Vec<Lack>,
    /// Each with the kustomization that has it.
    pub faults: Vec<(PathBuf, String)>,
    /// Something that changes other objects was taken out.
    pub is_partial: bool,
    pub has_helm_output: bool,
}

pub fn read_kustomization(file: &Path) -> Result<Map<String, Value>, Failure> {
    let written = read_text(file)?;
    match yaml::first_document(&written) {
        Some(Ok((Value::Object(fields), _))) => Ok(fields
            .into_iter()
            .map(|(name, value)| (folded(&name), value))
            .collect()),
        None => Ok(Map::new()),
        Some(Ok(_)) => Err(Failure::Fault("it is no kustomization".to_owned())),
        Some(Err(_)) if is_template(&written) => Err(Cause::Template
            .because(shown(file).display().to_string())
            .into()),
        Some(Err(error)) => Err(Failure::Fault(format!(
            "line {}: {}",
            error.line, error.reason
        ))),
    }
}

/// kustomize reads most fields as Go does, in any case.
fn folded(name: &str) -> String {
    name.to_uppercase().to_lowercase()
}

/// With one spelling for each field that may name a file. A plugin may insist on the spelling of the others.
fn with_folded_paths(fields: &Map<String, Value>) -> Map<String, Value> {
    const NAMES: [&str; 7] = [
        "path",
        "paths",
        "files",
        "envs",
        "env",
        "replacements",
        "targetFilePath",
    ];
    let usual = |name: &str| {
        NAMES
            .into_iter()
            .find(|usual| folded(usual) == folded(name))
            .unwrap_or(name)
            .to_owned()
    };
    fields
        .iter()
        .map(|(name, value)| (usual(name), value.clone()))
        .collect()
}

impl Staging<'_> {
    /// Returns the name of its staged directory.
    pub fn kustomization(
        &mut self,
        root: Root,
        mut fields: Map<String, Value>,
    ) -> Result<usize, Failure> {
        let index = self.found.directories.len();
        self.found.directories.push(root.directory.to_owned());
        self.found.done.insert(root.directory.to_owned(), None);
        self.found.files.extend(kustomization_in(root.directory));
        let mut take = |name: &str| match fields.remove(name) {
            Some(Value::Array(entries)) => Ok(entries),
            None | Some(Value::Null) => Ok(Vec::new()),
            Some(_) => Err(Failure::Fault(format!("{name} must be a list"))),
        };
        let (resources, components) = (
            [take("resources")?, take("bases")?].concat(),
            take("components")?,
        );
        let charts = [take("helmcharts")?, take("helmchartinflationgenerator")?].concat();
        let plugins = [
            ("generators", take("generators")?),
            ("transformers", take("transformers")?),
            ("validators", take("validators")?),
        ];
        let chart_home = fields.remove("helmglobals").unwrap_or_default()["chartHome"]
            .as_str()
            .unwrap_or("charts")
            .to_owned();
        self.name_files(root, &mut fields);
        let components = self.each(root, &components, true, |this, entry| {
            this.resource(root, text(entry))
        });
        let mut resources = self.each(root, &resources, false, |this, entry| {
            this.resource(root, text(entry))
        });
        resources.extend(self.each(root, &charts, false, |this, entry| {
            this.helm_chart(root, &chart_home, entry)
        }));
        fields.extend([
            ("resources".to_owned(), resources.into()),
            ("components".to_owned(), components.into()),
        ]);
        for (name, entries) in plugins {
            let kept = self.each(root, &entries, name == "transformers", |this, entry| {
                this.plugin(root, text(entry))
            });
            fields.insert(name.to_owned(), kept.into());
        }
        let directory = self.scratch.join(index.to_string());
        std::fs::create_dir(&directory)?;
        std::fs::write(
            directory.join("kustomization.yaml"),
            Value::Object(fields).to_string(),
        )?;
        Ok(index)
    }

    /// The entries that can be staged. `changes_others`: leaving one out may change the other objects.
    fn each(
        &mut self,
        root: Root,
        entries: &[Value],
        changes_others: bool,
        mut stage: impl FnMut(&mut Self, &Value) -> Result<Value, Failure>,
    ) -> Vec<Value> {
        let mut kept = Vec::new();
        for entry in entries.iter().filter(|entry| !entry.is_null()) {
            match stage(self, entry) {
                Ok(staged) => {
                    kept.push(staged);
                    continue;
                }
                Err(Failure::Lack(lack)) => self.found.lacks.push(lack),
                Err(Failure::Fault(fault)) => {
                    self.found.faults.push((root.directory.to_owned(), fault))
                }
            }
            self.found.is_partial |= changes_others;
        }
        kept
    }

    fn resource(&mut self, root: Root, written: &str) -> Result<Value, Failure> {
        let path = root.directory.join(written);
        match RemoteBase::parse(written).filter(|_| !path.exists()) {
            Some(RemoteBase::Git {
                url,
                revision,
                path,
            }) => {
                let top = self.fetcher.git(&url, &revision)?;
                let inside = real(&top.join(path));
                if !inside.starts_with(&top) || !inside.exists() {
                    return Err(Cause::FetchFailed
                        .because(format!("{written} has no such path"))
                        .into());
                }
                if inside.is_dir() {
                    self.base(Root {
                        directory: &inside,
                        top: &top,
                    })
                } else {
                    Ok(json!(inside))
                }
            }
            None if path.is_dir() && kustomization_in(&path).is_some() => self.base(Root {
                directory: &real(&path),
                top: root.top,
            }),
            None if path.is_dir() && !is_left_out_of_checkout(&path, root.top) => Err(
                Failure::Fault(format!("{written} is a directory with no kustomization")),
            ),
            _ => self.file(root, written),
        }
    }

    fn base(&mut self, root: Root) -> Result<Value, Failure> {
        let name = shown(root.directory).display().to_string();
        let index = match self.found.done.get(root.directory) {
            Some(Some(index)) => *index,
            Some(None) => return Err(Failure::Fault(format!("{name} includes itself"))),
            None if self.found.depth > MAX_DEPTH => {
                return Err(Failure::Fault(format!(
                    "{name} is more than {MAX_DEPTH} bases deep"
                )));
            }
            None => {
                let file = kustomization_in(root.directory).ok_or_else(|| {
                    Cause::FetchFailed.because(format!("{name} has no kustomization"))
                })?;
                self.found.depth += 1;
                let staged =
                    read_kustomization(&file).and_then(|fields| self.kustomization(root, fields));
                self.found.depth -= 1;
                self.found.done.remove(root.directory);
                let index = staged.map_err(|failure| match failure {
                    Failure::Fault(fault) => {
                        Failure::Fault(format!("{}: {fault}", shown(&file).display()))
                    }
                    lack => lack,
                })?;
                self.found
                    .done
                    .insert(root.directory.to_owned(), Some(index));
                index
            }
        };
        Ok(format!("../{index}").into())
    }

    /// Its absolute path.
    fn file(&mut self, root: Root, written: &str) -> Result<Value, Failure> {
        if written.contains("://") {
            return Ok(json!(self.fetcher.file(written)?));
        }
        let path = tidy(&root.directory.join(written));
        let name = shown(&path).display().to_string();
        if !path.is_file() {
            return Err(match has_placeholder(written) {
                true => Cause::Template.because(written).into(),
                false if is_left_out_of_checkout(&path, root.top) => {
                    Cause::NotInCheckout.because(name).into()
                }
                false => Failure::Fault(format!("{written} does not exist")),
            });
        }
        let is_allowed = real(&path).starts_with(root.directory)
            || (self.has_no_load_restrictor && real(&path).starts_with(root.top));
        if !is_allowed {
            return Err(Cause::OutsideFile.because(name).into());
        }
        self.found.files.push(path.clone());
        Ok(json!(path))
    }

    /// For the fields of a kustomization, and those of a built-in plugin's configuration, which have the same names.
    fn name_files(&mut self, root: Root, fields: &mut Map<String, Value>) {
        for (name, value) in fields {
            let entries = value.as_array().cloned().unwrap_or_default();
            match name.as_str() {
                "crds"
                | "configurations"
                | "paths"
                | "patchesstrategicmerge"
                | "patches"
                | "patchesjson6902"
                | "replacements"
                    if value.is_array() =>
                {
                    *value = self
                        .each(root, &entries, true, |this, entry| this.patch(root, entry))
                        .into();
                }
                "configmapgenerator" | "secretgenerator" if value.is_array() => {
                    let changes_others = entries.iter().any(|entry| entry["behavior"].is_string());
                    *value = self
                        .each(root, &entries, changes_others, |this, entry| {
                            this.generator(root, entry, name == "secretgenerator")
                        })
                        .into();
                }
                "openapi" => {
                    *value = self
                        .each(root, std::slice::from_ref(value), false, |this, entry| {
                            this.patch(root, entry)
                        })
                        .pop()
                        .unwrap_or_default()
                }
                _ => {}
            }
        }
    }

    /// A path, a patch written in place, or an object that may have a path.
    fn patch(&mut self, root: Root, entry: &Value) -> Result<Value, Failure> {
        let Value::Object(fields) = entry else {
            let is_inline = yaml::first_document(text(entry))
                .is_some_and(|document| document.is_ok_and(|(value, _)| value.is_object()));
            return if is_inline && !root.directory.join(text(entry)).exists() {
                Ok(entry.clone())
            } else {
                self.file(root, text(entry))
            };
        };
        let mut fields = with_folded_paths(fields);
        for name in ["path", "targetFilePath"] {
            if let Some(path) = fields.get_mut(name).filter(|path| !text(path).is_empty()) {
                *path = self.file(root, text(path))?;
            }
        }
        Ok(fields.into())
    }

    fn generator(&mut self, root: Root, entry: &Value, is_secret: bool) -> Result<Value, Failure> {
        let mut fields = entry.as_object().map(with_folded_paths).unwrap_or_default();
        for (name, value) in fields
            .iter_mut()
            .filter(|(name, _)| ["files", "envs", "env"].contains(&name.as_str()))
        {
            let sources = match value {
                Value::Array(sources) => sources.iter_mut().collect(),
                Value::Null => Vec::new(),
                only => vec![only],
            };
            for source in sources {
                let keyed = text(source).split_once('=').filter(|_| name == "files");
                let (key, written) = keyed
                    .map_or((String::new(), text(source)), |(key, written)| {
                        (format!("{key}="), written)
                    });
                *source = match self.file(root, written) {
                    Ok(path) => format!("{key}{}", text(&path)).into(),
                    // Secrets are kept out of git on purpose.
                    Err(Failure::Fault(_)) if is_secret => {
                        return Err(Cause::NotInCheckout.because(written).into());
                    }
                    Err(failure) => return Err(failure),
                };
            }
        }
        Ok(fields.into())
    }

    /// A generator, transformer or validator. Only kustomize's built-in ones are run.
    fn plugin(&mut self, root: Root, written: &str) -> Result<Value, Failure> {
        let directory = real(&root.directory.join(written));
        let texts = match kustomization_in(&directory) {
            _ if written.contains('\n') => vec![written.to_owned()],
            Some(file) => {
                let inner = Root {
                    directory: &directory,
                    top: root.top,
                };
                let resources = read_yaml(&file)["resources"].take();
                self.found.files.push(file);
                let read = |entry: &Value| {
                    Ok(read_text(Path::new(text(&self.file(inner, text(entry))?)))?)
                };
                items(&resources)
                    .iter()
                    .map(read)
                    .collect::<Result<_, Failure>>()
                    .map_err(|_| Cause::Plugin.because(written))?
            }
            None => vec![read_text(Path::new(text(&self.file(root, written)?)))?],
        };
        let mut staged = Vec::new();
        for document in texts.iter().flat_map(|text| yaml::documents(text)) {
            let (config, _) = document.map_err(|error| {
                Failure::Fault(format!("{written}: line {}: {}", error.line, error.reason))
            })?;
            let kind = text(&config["kind"]);
            if config.is_null() {
                continue;
            } else if config["apiVersion"] != "builtin"
                || kind == "HelmChartInflationGenerator"
                || config["metadata"].to_string().contains("function")
            {
                return Err(Cause::Plugin
                    .because(format!("the kustomize plugin {kind}"))
                    .into());
            }
            let named = self.patch(root, &config)?;
            let Value::Object(mut fields) =
                self.generator(root, &named, kind == "SecretGenerator")?
            else {
                continue;
            };
            self.name_files(root, &mut fields);

            staged.push(Value::Object(fields).to_string());
        }
        self.write(&staged.join("\n---\n"))
    }

    fn helm_chart(&mut self, root: Root, home: &str, entry: &Value) -> Result<Value, Failure> {
        let (name, version) = (text(&entry["name"]), text(&entry["version"]));
        let home = root.directory.join(home);
        let local = [
            home.join(name),
            home.join(format!("{name}-{version}")).join(name),
        ]
        .into_iter()
        .map(|path| real(&path));
        let (chart, top) = match local
            .into_iter()
            .find(|path| path.starts_with(root.top) && path.join("Chart.yaml").is_file())
        {
            Some(chart) => (chart, root.top.to_owned()),
            None if name.is_empty() => {
                return Err(Cause::Plugin.because("helmChartInflationGenerator").into());
            }
            None if entry["repo"].is_null() => {
                return Err(Cause::NotInCheckout
                    .because(format!("the chart {name}"))
                    .into());
            }
            None => {
                let remote = RemoteChart {
                    repository: text(&entry["repo"]).to_owned(),
                    name: name.to_owned(),
                    version: version.to_owned(),
                    is_plain_http: false,
                };
                self.fetcher
                    .chart(&remote)
                    .map(|chart| (chart.clone(), chart))
                    .inspect_err(|_| self.note_values_files(root, entry))?
            }
        };
        self.found.charts.push(chart.clone());
        let mut values = vec![Values::Inline {
            values: entry["valuesInline"]
                .as_object()
                .cloned()
                .unwrap_or_default()
                .into(),
            field: "",
        }];
        if entry["valuesFile"].is_string() && entry["valuesMerge"] != "replace" {
            let file = Values::File(text(&self.file(root, text(&entry["valuesFile"]))?).into());
            values.insert(usize::from(entry["valuesMerge"] == "merge"), file);
        }
        for file in items(&entry["additionalValuesFiles"]) {
            values.push(Values::File(text(&self.file(root, text(file))?).into()));
        }
        let release = Release {
            name: entry["releaseName"].as_str().map(str::to_owned),
            values,
            ..Release::default()
        };
        let namespace = entry["namespace"]
            .as_str()
            .unwrap_or(self.options.namespace);
        let rendering = Rendering {
            chart: &chart,
            top: &top,
            release: &release,
            namespace,
            lacks_values: false,
            time_limit: self.options.time_limit,
        };
        let rendered = rendering.run(self.fetcher, &mut self.found.lacks)?;
        self.found.has_helm_output = true;
        self.write(&rendered)
    }

    /// So that they are not taken for files that nothing uses.
    fn note_values_files(&mut self, root: Root, entry: &Value) {
        let files = items(&entry["additionalValuesFiles"])
            .iter()
            .chain([&entry["valuesFile"]])
            .filter_map(Value::as_str);
        self.found.files.extend(
            files
                .map(|file| root.directory.join(file))
                .filter(|file| real(file).starts_with(root.top)),
        );
    }

    fn write(&mut self, content: &str) -> Result<Value, Failure> {
        self.found.written += 1;
        let file = self
            .scratch
            .join(format!("rendered-{}.yaml", self.found.written));
        std::fs::write(&file, content)?;
        Ok(json!(file))
    }
}
