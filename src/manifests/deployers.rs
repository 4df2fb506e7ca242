//! Finds the objects that deploy others, and turns each into jobs.

use super::repository::shown;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{Loaded, Manifest, files};
use super::gap::{Cause, Lack, Subject};
use super::job::Job;
use super::known::{Known, Surroundings};
use super::origins::Origins;
use super::repository::{read_text, real, tops_for};
use super::substitution::PostBuild;
use super::unit::{Deployer, Unit};
use super::{application_set, argo, flux};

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
        for file in files(roots, &mut Vec::new()) {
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
            let jobs = jobs_of(&deployer, Surroundings(&[&written.known]));
            let local: Vec<_> = jobs
                .into_iter()
                .flatten()
                .filter(|job| job.local_directory().is_some())
                .collect();
            if deployer.manifest.group == flux::KUSTOMIZE_GROUP {
                let place = local
                    .first()
                    .and_then(Job::local_directory)
                    .map_or(real(Path::new(&*deployer.manifest.file)), Path::to_owned);
                // A parent often patches a postBuild into all the Kustomizations below.
                let is_inherited = deployer.object["spec"]["patches"]
                    .to_string()
                    .contains("postBuild");
                let own = PostBuild::of(
                    &deployer.object,
                    deployer.manifest.namespace.as_deref(),
                    Surroundings(&[&written.known]),
                );
                written.post_builds.entry(place).or_default().extend(
                    own.into_iter()
                        .chain(is_inherited.then(PostBuild::default))
                        .map(Arc::new),
                );
            }
            written.jobs.extend(local);
        }
        written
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
