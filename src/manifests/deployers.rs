//! Finds the objects that deploy others, and turns each into jobs.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{Loaded, Manifest, files};
use super::gap::{Cause, Lack, Subject};
use super::job::Job;
use super::known::{Known, Surroundings};
use super::origins::Origins;
use super::repository::{patches_among, read_text, real, shown, tops_for};
use super::substitution::PostBuild;
use super::unit::{Deployer, Unit};
use super::{application_set, argo, flux};
use crate::k8s::json::text;

/// Kinds whose controllers make workloads in ways that we do not follow.
const OTHER_GENERATORS: [(&str, &str); 3] = [
    ("fluxcd.controlplane.io", "ResourceSet"),
    ("helm.cattle.io", "HelmChart"),
    ("helm.fluxcd.io", "HelmRelease"),
];

pub fn is_deployer(manifest: &Manifest) -> bool {
    let kind = (manifest.group.as_str(), manifest.kind.as_str());
    matches!(
        kind,
        (flux::KUSTOMIZE_GROUP, "Kustomization")
            | (flux::HELM_GROUP, "HelmRelease")
            | (argo::GROUP, "Application" | "ApplicationSet")
    ) || OTHER_GENERATORS.contains(&kind)
}

/// Whether it is a Flux object that names no source, as a patch of one does not.
pub fn lacks_source(manifest: &Manifest) -> bool {
    if ![flux::KUSTOMIZE_GROUP, flux::HELM_GROUP].contains(&manifest.group.as_str()) {
        return false;
    }
    let object = manifest.value();
    [
        "/spec/sourceRef",
        "/spec/chartRef",
        "/spec/chart/spec/sourceRef",
    ]
    .iter()
    .all(|field| object.pointer(field).is_none())
}

pub fn mentions_deployer(text: &str) -> bool {
    let is_of_argo = text.contains(argo::GROUP) && text.contains("Application");
    is_of_argo || text.contains("fluxcd.") || text.contains("helm.cattle.io")
}

/// `top`: that of the repository that the unit is in.
pub fn deployers_in(unit: &Unit, top: impl Fn(&Path) -> PathBuf) -> Vec<Arc<Deployer>> {
    let origins = Origins::of(unit.built.as_deref());
    let deployer = |manifest: &Manifest| {
        let origin = origins.find(manifest, "metadata.name");
        let place = real(
            unit.built
                .as_ref()
                .map_or(Path::new(&*manifest.file), |built| &built.from.directory),
        );
        Arc::new(Deployer {
            subject: Subject {
                kind: manifest.kind.clone(),
                name: manifest.name.clone(),
                file: origin.file,
                line: origin.line,
            },
            object: manifest.value(),
            manifest: manifest.clone(),
            built: unit.built.clone(),
            tops: tops_for(&place, &top(&place)),
            fidelity: unit.fidelity,
        })
    };
    unit.loaded
        .manifests
        .iter()
        .filter(|manifest| is_deployer(manifest))
        .map(deployer)
        .collect()
}

pub fn jobs_of(deployer: &Arc<Deployer>, around: Surroundings) -> Vec<Result<Job, Lack>> {
    let mut jobs = match (
        deployer.manifest.group.as_str(),
        deployer.manifest.kind.as_str(),
    ) {
        (flux::KUSTOMIZE_GROUP, _) => vec![flux::kustomization(deployer, around)],
        (flux::HELM_GROUP, _) => vec![flux::helm_release(deployer, around)],
        (argo::GROUP, "Application") => argo::jobs(deployer, &deployer.object),
        (argo::GROUP, _) => {
            let generated =
                application_set::applications(&deployer.object, &deployer.tops).into_iter();
            generated
                .flat_map(|application| {
                    application.map_or_else(
                        |lack| vec![Err(lack)],
                        |application| argo::jobs(deployer, &application),
                    )
                })
                .collect()
        }
        _ => vec![Err(
            Cause::Generator.because("its controller makes the objects")
        )],
    };
    for job in jobs.iter_mut().flatten() {
        job.deployer = Some(deployer.clone());
        job.fidelity.has_blanks |= deployer.fidelity.has_blanks;
        job.fidelity.is_partial |= deployer.fidelity.is_partial;
    }
    jobs
}

/// The deployers of whole repositories as they are written, before anything is built.
#[derive(Default)]
pub struct Written {
    pub known: Known,
    /// Those with a source in the repository.
    pub jobs: Vec<Job>,
    /// By the directory that a Flux Kustomization applies, or else by the file that it is written in.
    post_builds: HashMap<PathBuf, Vec<Arc<PostBuild>>>,
}

impl Written {
    /// `named`: objects that are not below `roots`, such as those of standard input.
    pub fn under(roots: &[PathBuf], named: &[Manifest], top: impl Fn(&Path) -> PathBuf) -> Self {
        let (mut unit, mut config_maps) = (Unit::default(), Vec::new());
        let all = files(roots, &mut Vec::new());
        let patches = patches_among(&all);
        for file in all {
            let text = read_text(&file).unwrap_or_default();
            if mentions_deployer(&text) {
                unit.loaded
                    .add_text(&shown(&file).display().to_string(), &text);
            } else if text.contains("ConfigMap") {
                config_maps.push(file);
            }
        }
        unit.loaded.manifests.extend(
            named
                .iter()
                .filter(|manifest| is_deployer(manifest))
                .cloned(),
        );
        let mut written = Self {
            known: Known::of(unit.loaded.manifests.iter().chain(named)),
            ..Self::default()
        };
        if unit.loaded.manifests.iter().any(|manifest| {
            manifest.json.contains("substituteFrom") || manifest.json.contains("valuesFrom")
        }) {
            written
                .known
                .add(&Loaded::from_paths(&config_maps).manifests);
        }
        for deployer in deployers_in(&unit, top) {
            let file = real(Path::new(&*deployer.manifest.file));
            let is_kustomization = deployer.manifest.group == flux::KUSTOMIZE_GROUP;
            // With no path it would apply the whole repository, but a patch may yet give it one.
            let is_part = patches.contains(&file)
                || (is_kustomization && deployer.object["spec"]["path"].is_null());
            let mut jobs = Vec::new();
            if !is_part {
                let all = jobs_of(&deployer, Surroundings(&[&written.known]));
                jobs.extend(
                    all.into_iter()
                        .flatten()
                        .filter(|job| job.local_directory().is_some()),
                );
            }
            if is_kustomization {
                match jobs.first().and_then(Job::local_directory) {
                    Some(directory) => written.add_post_build(&deployer, directory),
                    None => written.add_unknown_variables(&deployer, file),
                }
            }
            written.jobs.extend(jobs);
        }
        written
    }

    fn add_post_build(&mut self, deployer: &Deployer, directory: &Path) {
        // A parent often patches a postBuild into all the Kustomizations below.
        let is_inherited = deployer.object["spec"]["patches"]
            .to_string()
            .contains("postBuild");
        let own = PostBuild::of(
            &deployer.object,
            deployer.manifest.namespace.as_deref(),
            Surroundings(&[&self.known]),
        );
        let all = own.into_iter().chain(is_inherited.then(PostBuild::default));
        self.post_builds
            .entry(directory.to_owned())
            .or_default()
            .extend(all.map(Arc::new));
    }

    /// For a Kustomization that is a patch, or has a variable in its path, or applies another repository.
    fn add_unknown_variables(&mut self, deployer: &Deployer, file: PathBuf) {
        let spec = &deployer.object["spec"];
        let path = text(&spec["path"]);
        let fixed: PathBuf = path
            .split('/')
            .take_while(|step| !step.contains('$'))
            .collect();
        let is_own = path.contains('$') || spec["sourceRef"].is_null();
        let directory = deployer.tops.first().map(|top| real(&top.join(&fixed)));
        let directory = directory.filter(|directory| {
            is_own && directory.is_dir() && deployer.tops.first() != Some(directory)
        });
        let has_variables = path.contains('$') || !spec["postBuild"].is_null();
        for place in directory.into_iter().chain([file]) {
            let unknown = has_variables.then(Arc::default);
            self.post_builds.entry(place).or_default().extend(unknown);
        }
    }

    pub fn is_applied_by_flux(&self, path: &Path) -> bool {
        path.ancestors()
            .any(|above| self.post_builds.contains_key(above))
    }

    pub fn post_builds_over(&self, path: &Path) -> Vec<Arc<PostBuild>> {
        if self.post_builds.is_empty() {
            return Vec::new();
        }
        real(path)
            .ancestors()
            .filter_map(|above| self.post_builds.get(above))
            .flatten()
            .cloned()
            .collect()
    }
}
