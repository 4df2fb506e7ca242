//! Does one job: finds its source, and builds it as its tool would.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::chart::Rendering;
use super::fetch::Fetcher;
use super::files::{Loaded, Problem, files};
use super::gap::{Cause, Failure, Gap};
use super::job::{Job, Listing, Options, Source, Tool};
use super::kustomize;
use super::plain::{add_found_files, is_encrypted_workload};
use super::repository::{
    Buildable, is_kustomization, is_left_out_of_checkout, kustomization_in, real, shown,
};
use super::staging::{Root, Staged, Staging, read_kustomization};
use super::unit::{Built, Unit, Values};
use crate::k8s::json::{items, text};
use crate::text::{glob, keep_ends};

/// The fields of a kustomization that leave its resources as they are written.
const HARMLESS_FIELDS: [&str; 6] = [
    "apiversion",
    "kind",
    "metadata",
    "resources",
    "bases",
    "namespace",
];

#[derive(Default)]
pub struct Outcome {
    pub unit: Unit,
    pub gaps: Vec<Gap>,
    /// The files that it accounts for. A chart counts by its Chart.yaml.
    pub used: Vec<PathBuf>,
    /// Directories in it that are built by themselves.
    pub parts: Vec<Job>,
    /// The top of its repository, if it has been found.
    pub top: Option<PathBuf>,
}

pub(super) fn build(job: &Job, options: &Options, fetcher: &Fetcher) -> Outcome {
    let mut builder = Builder {
        job,
        options,
        fetcher,
        outcome: Outcome::default(),
    };
    builder.outcome.unit.fidelity = job.fidelity;
    if let Err(failure) = builder.run() {
        builder.report(failure);
    }
    let mut outcome = builder.outcome;

    for manifest in &mut outcome.unit.loaded.manifests {
        manifest.namespace = manifest.namespace.take().or(job.namespace.clone());
    }
    outcome
}

struct Builder<'a> {
    job: &'a Job,
    options: &'a Options<'a>,
    fetcher: &'a Fetcher,
    outcome: Outcome,
}

impl Builder<'_> {
    fn run(&mut self) -> Result<(), Failure> {
        for values in &self.job.release.values {
            if let Values::File(file) = values {
                self.outcome.used.push(file.clone());
            }
        }
        let (directory, top) = self.locate()?;
        let root = Root {
            directory: &directory,
            top: &top,
        };
        self.outcome.top = Some(top.clone());
        for what in &self.job.unapplied {
            self.report(Cause::NotApplied.because(what).into());
        }
        let (is_chart, kustomization) = (
            directory.join("Chart.yaml").is_file(),
            kustomization_in(&directory),
        );
        let mut fields = match (&self.job.tool, kustomization) {
            (Tool::Helm, _) => return self.render(root),
            (Tool::Argo(_), _) if is_chart => return self.render(root),
            (_, Some(file)) => {
                self.outcome.used.push(file.clone());
                read_kustomization(&file)?
            }
            (Tool::Argo(listing), None) => {
                self.read_plain(&listed_by_argo(&directory, listing));
                let has_jsonnet = directory
                    .read_dir()?
                    .flatten()
                    .any(|entry| entry.path().extension().is_some_and(|end| end == "jsonnet"));
                return if has_jsonnet {
                    Err(Cause::Template.because("it has Jsonnet files").into())
                } else {
                    Ok(())
                };
            }
            (_, None) => {
                let mut fields =
                    Map::from_iter([("resources".to_owned(), listed_by_flux(&directory))]);
                if self.job.edits.keys().all(|name| name == "namespace") {
                    fields.extend(self.job.edits.clone());
                    self.take_apart(root, &fields);
                    return Ok(());
                }
                fields
            }
        };

        kustomize::apply_edits(&mut fields, &self.job.edits);
        let built = self.kustomize(root, fields.clone());
        if built.is_err() {
            self.take_apart(root, &fields);
            self.outcome
                .parts
                .iter_mut()
                .for_each(|part| part.is_remainder = true);
            // They have been reported with the failure.
            self.outcome
                .unit
                .loaded
                .problems
                .retain(|problem| problem.line.is_none());
        }
        built
    }

    fn locate(&self) -> Result<(PathBuf, PathBuf), Failure> {
        Ok(match &self.job.source {
            Source::Local { directory, top } => (directory.clone(), top.clone()),
            Source::Chart(chart) => self
                .fetcher
                .chart(chart)
                .map(|directory| (directory.clone(), directory))?,
            Source::Git {
                url,
                revision,
                path,
            } => {
                let top = self.fetcher.git(url, revision)?;
                let directory = real(&top.join(path.trim_start_matches('/')));
                if !directory.is_dir() || !directory.starts_with(&top) {
                    return Err(Cause::FetchFailed
                        .because(format!("{url} has no directory {path}"))
                        .into());
                }
                (directory, top)
            }
        })
    }

    fn report(&mut self, failure: Failure) {
        let subject = self.job.subject();
        match failure {
            _ if self.job.is_remainder => {}
            Failure::Lack(lack) => self
                .outcome
                .gaps
                .push(subject.lacks(lack.cause.because(keep_ends(&lack.reason, 300)))),
            Failure::Fault(fault) => {
                let fault = keep_ends(&fault, 1000);
                self.outcome
                    .unit
                    .loaded
                    .problems
                    .push(match &self.job.deployer {
                        Some(_) => Problem {
                            message: format!("{} {:?}: {fault}", subject.kind, subject.name),
                            file: subject.file,
                            line: subject.line,
                        },
                        None => Problem {
                            file: subject.name,
                            line: None,
                            message: fault,
                        },
                    });
            }
        }
    }

    fn render(&mut self, root: Root) -> Result<(), Failure> {
        self.outcome.used.push(root.directory.join("Chart.yaml"));
        let mut release = self.job.release.clone();
        if let Some(fault) = release.fault.take() {
            return Err(Failure::Fault(fault));
        }
        let own = self.own_values_files(root)?;
        self.outcome.used.extend(own.clone());
        release
            .values
            .splice(..0, own.into_iter().map(Values::File));
        let fidelity = self.outcome.unit.fidelity;
        let has_unresolved = self
            .job
            .deployer
            .as_ref()
            .is_some_and(|deployer| !deployer.manifest.unresolved.is_empty());
        let rendering = Rendering {
            chart: root.directory,
            top: root.top,
            release: &release,
            namespace: self
                .job
                .namespace
                .as_deref()
                .unwrap_or(self.options.namespace),
            lacks_values: fidelity.has_blanks || fidelity.is_partial || has_unresolved,
            time_limit: self.options.time_limit,
        };
        let mut lacks = Vec::new();
        let rendered = rendering.run(self.fetcher, &mut lacks);
        // A dependency has default values, which its parent may print.
        self.outcome.unit.fidelity.has_blanks |= !lacks.is_empty();
        self.outcome.unit.fidelity.is_from_helm = true;
        lacks.into_iter().for_each(|lack| self.report(lack.into()));
        self.take_output(&rendered?, root, Vec::new(), Some(release.values));
        Ok(())
    }

    fn own_values_files(&mut self, root: Root) -> Result<Vec<PathBuf>, Failure> {
        let mut found = Vec::new();
        for written in &self.job.release.own_files {
            let file = real(
                &written
                    .strip_prefix('/')
                    .map_or(root.directory.join(written), |path| root.top.join(path)),
            );
            if file.is_file() && file.starts_with(root.top) {
                found.push(file);
            } else if written.contains("://")
                || written.contains(['*', '$'])
                || is_left_out_of_checkout(&file, root.top)
            {
                self.outcome.unit.fidelity.is_partial = true;
                self.report(Cause::NotInCheckout.because(written).into());
            } else if !self.job.release.may_lack_files {
                let reason = format!("the values file {written} does not exist");
                // Its name may have been made from a blank.
                return Err(if self.job.fidelity.has_blanks {
                    Cause::NeedsValues.because(reason).into()
                } else {
                    Failure::Fault(reason)
                });
            }
        }
        Ok(found)
    }

    fn kustomize(&mut self, root: Root, fields: Map<String, Value>) -> Result<(), Failure> {
        let scratch = tempfile::tempdir()?;
        let scratch_path = real(scratch.path());
        let has_no_load_restrictor =
            self.job.has_no_load_restrictor || self.options.no_load_restrictor;
        let mut staging = Staging {
            scratch: &scratch_path,
            options: self.options,
            fetcher: self.fetcher,
            has_no_load_restrictor,
            found: Staged::default(),
        };
        staging.kustomization(root, fields)?;
        let staged = staging.found;
        let built = kustomize::run(&scratch_path, &staged, self.options.time_limit);
        staged
            .lacks
            .iter()
            .for_each(|lack| self.report(lack.clone().into()));
        for (directory, fault) in &staged.faults {
            let file = shown(&kustomization_in(directory).unwrap_or(directory.clone()))
                .display()
                .to_string();
            self.outcome.unit.loaded.problems.push(Problem {
                file,
                line: None,
                message: keep_ends(fault, 1000),
            });
        }
        self.outcome.used.extend(
            staged
                .files
                .iter()
                .cloned()
                .chain(staged.charts.iter().map(|chart| chart.join("Chart.yaml"))),
        );
        let built = built?;
        self.outcome.unit.fidelity.is_partial |= staged.is_partial;
        self.outcome.unit.fidelity.is_from_helm = staged.has_helm_output;
        let own_files = staged
            .files
            .iter()
            .filter(|file| file.starts_with(root.top) || !self.options.fetch);
        self.take_output(
            &built,
            root,
            own_files.map(|file| shown(file)).collect(),
            None,
        );
        Ok(())
    }

    /// `values`: those of a chart.
    fn take_output(
        &mut self,
        output: &str,
        root: Root,
        files: Vec<PathBuf>,
        values: Option<Vec<Values>>,
    ) {
        let (directory, deployer) = (shown(root.directory), self.job.deployer.clone());
        let is_fetched = self.job.local_directory().is_none();
        let subject = self.job.subject();
        let name = match (&deployer, is_fetched) {
            (None, _) => directory.display().to_string(),
            (Some(_), true) => format!("{} {}", subject.kind, subject.name),
            (Some(_), false) => format!(
                "{} by {} {}",
                directory.display(),
                subject.kind,
                subject.name
            ),
        };
        let loaded = &mut self.outcome.unit.loaded;
        loaded.add_text(&name, output);
        if loaded
            .manifests
            .extract_if(.., |manifest| is_encrypted_workload(manifest))
            .count()
            > 0
        {
            self.report(
                Cause::Plugin
                    .because("SOPS has encrypted some of its objects")
                    .into(),
            );
        }
        let built = Built {
            from: Buildable { directory, files },
            is_chart: values.is_some(),
            is_fetched,
            deployer,
            values: values.unwrap_or_default(),
        };
        self.outcome.unit.built = Some(Arc::new(built));
    }

    /// Reads a kustomization's own resources as plain files, and leaves each of its bases to a job of its own.
    fn take_apart(&mut self, root: Root, fields: &Map<String, Value>) {
        let is_changed = fields
            .keys()
            .any(|name| !HARMLESS_FIELDS.contains(&name.as_str()));
        let fidelity = &mut self.outcome.unit.fidelity;
        fidelity.is_partial |= is_changed;
        fidelity.is_fragment |= is_changed;
        let fidelity = *fidelity;
        let named = ["resources", "bases"]
            .into_iter()
            .filter_map(|name| fields.get(name))
            .flat_map(items);
        let mut plain = Vec::new();
        for path in named
            .map(|entry| real(&root.directory.join(text(entry))))
            .filter(|path| path.starts_with(root.top))
        {
            if path.is_file() {
                plain.push(shown(&path));
            } else if path != root.directory && kustomization_in(&path).is_some() {
                self.outcome.parts.push(Job {
                    source: Source::Local {
                        directory: path,
                        top: root.top.to_owned(),
                    },
                    tool: Tool::Kustomize,
                    edits: fields
                        .get("namespace")
                        .map(|namespace| ("namespace".to_owned(), namespace.clone()))
                        .into_iter()
                        .collect(),
                    fidelity,
                    ..self.job.clone()
                });
            }
        }
        self.read_plain(&plain);
        if let Some(namespace) = fields.get("namespace").and_then(Value::as_str) {
            self.outcome
                .unit
                .loaded
                .manifests
                .iter_mut()
                .for_each(|manifest| manifest.namespace = Some(namespace.to_owned()));
        }
    }

    fn read_plain(&mut self, files: &[PathBuf]) {
        let mut loaded = Loaded::default();
        add_found_files(&mut loaded, files, &mut self.outcome.gaps);
        self.outcome
            .unit
            .loaded
            .manifests
            .append(&mut loaded.manifests);
        self.outcome
            .unit
            .loaded
            .problems
            .append(&mut loaded.problems);
        self.outcome.used.extend_from_slice(files);
    }
}

fn files_below(directory: &Path) -> Vec<PathBuf> {
    let mut found = files(&[directory.to_owned()], &mut Vec::new());
    found.retain(|file| real(file).starts_with(directory));
    found
}

/// Every YAML file below it. A directory with a kustomization counts as a whole.
fn listed_by_flux(directory: &Path) -> Value {
    let mut entries = Vec::new();
    for file in files_below(directory)
        .iter()
        .filter(|file| file.extension().is_some_and(|end| end != "json"))
    {
        let above = || {
            file.ancestors()
                .skip(1)
                .take_while(|above| *above != directory)
        };
        let entry = above()
            .filter(|above| kustomization_in(above).is_some())
            .last()
            .unwrap_or(file);
        let is_of_chart = above().any(|above| above.join("Chart.yaml").is_file());
        let entry = Value::from(entry.display().to_string());
        if !is_of_chart && entries.last() != Some(&entry) {
            entries.push(entry);
        }
    }
    entries.into()
}

fn listed_by_argo(directory: &Path, listing: &Listing) -> Vec<PathBuf> {
    let matches = |patterns: &str, name: &str| {
        patterns
            .trim_matches(['{', '}'])
            .split(',')
            .any(|pattern| glob(pattern.trim(), name))
    };
    let is_listed = |file: &PathBuf| {
        let name = file
            .strip_prefix(directory)
            .unwrap_or(file)
            .to_string_lossy();
        let is_in_reach = listing.is_recursive || !name.contains('/');
        is_in_reach
            && !is_kustomization(file)
            && !matches(&listing.exclude, &name)
            && (listing.include.is_empty() || matches(&listing.include, &name))
    };
    files_below(directory)
        .into_iter()
        .filter(is_listed)
        .map(|file| shown(&file))
        .collect()
}
