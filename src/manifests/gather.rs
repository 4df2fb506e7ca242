//! Works out what the given paths deploy, and builds it.
//!
//! A chart or overlay that something deploys is built that way. Only what is left is built as it stands.

use crate::analysis::fidelity::Fidelity;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::build::{Outcome, build};
use super::deployers::{
    Written, deployers_in, is_deployer, jobs_of, lacks_source, mentions_deployer,
};
use super::fetch::Fetcher;
use super::files::{Loaded, Manifest, Problem, STDIN};
use super::gap::{Cause, Gap, Subject};
use super::job::{Job, Options, Release, Source, Tool, Variables};
use super::known::{Known, Surroundings};
use super::placeholders::{mark_certain, mark_template};
use super::plain::{add_found_files, hidden_directories_note, is_patch};
use super::project::{Exclusions, Project};
use super::repository::{
    Buildable, Repository, git_root, is_kustomization, kustomization_in, read_text, real, shown,
    top_of, with_overlays_for_files,
};
use super::substitution::substitute;
use super::unbuilt::unbuilt_workloads;
use super::unit::{Deployer, Unit, Values};
use crate::k8s::kind::CustomWorkload;
use crate::text::list;

/// A chart can generate Applications without end.
const MAX_ROUNDS: usize = 100;
const MAX_JOBS: usize = 20_000;

#[derive(Default)]
pub struct Gathered {
    pub units: Vec<Unit>,
    pub gaps: Vec<Gap>,
    pub problems: Vec<Problem>,
    pub notes: Vec<String>,
    /// How many files.
    pub excluded: usize,
    /// How many objects look like patches, and are used by nothing.
    pub unused_patches: usize,
}

/// Fails if the options cannot be used.
pub fn gather(
    paths: &[PathBuf],
    options: &Options,
    custom: &[CustomWorkload],
) -> Result<Gathered, String> {
    // A hook is given the files that have changed, and a base is not applied as it is written.
    let paths = &match options.only_manifests {
        true => with_overlays_for_files(paths),
        false => paths.to_vec(),
    };
    let mut gathered = Gathered::default();
    let places: Vec<_> = paths
        .iter()
        .filter(|path| **path != *STDIN)
        .map(|path| (real(path), top_of(path)))
        .collect();
    let Project {
        releases,
        mut exclusions,
    } = Project::of(&places, &mut gathered.problems);
    if options.is_under_policy && !exclusions.is_empty() {
        gathered.notes.push(
            "Under --policy, .seaworthy.yaml excludes nothing. Pass --exclude instead.".to_owned(),
        );
        exclusions = Exclusions::default();
    }
    exclusions.add(&real(Path::new(".")), options.exclude)?;
    let is_excluded = |path: &Path| exclusions.cover(path);
    let repository = Repository::under(paths, is_excluded, &mut gathered.problems);
    gathered.excluded = repository.excluded;
    gathered.notes.extend(hidden_directories_note(paths));
    if options.has_helm_flags() && repository.charts.is_empty() {
        return Err("--values, --set and --release-name are for a chart, and no directory here has a Chart.yaml".to_owned());
    }
    let (mut named, found): (Vec<_>, Vec<_>) = repository
        .plain
        .iter()
        .cloned()
        .partition(|file| paths.contains(file));
    if options.only_manifests {
        named.retain(|file| {
            *file == *STDIN || read_text(file).map_or(true, |text| text.contains("apiVersion"))
        });
    }
    let named = Loaded::from_paths(&named);
    let mut roots: Vec<_> = places
        .iter()
        .filter_map(|(path, _)| git_root(path).or(path.is_dir().then(|| path.clone())))
        .collect();
    // Plain files with no variables are the same whatever deploys them.
    let may_depend = |manifest: &Manifest| manifest.json.contains('$') || is_deployer(manifest);
    if !paths.iter().any(|path| path.is_dir()) && !named.manifests.iter().any(may_depend) {
        roots.clear();
    }
    roots.sort();
    roots.dedup();
    let written = Written::under(&roots, &named.manifests, |place| top_among(&places, place));
    let mut work = Work {
        options,
        custom,
        fetcher: Fetcher::new(options),
        places,
        exclusions,
        written,
        known: Known::default(),
        seen: HashSet::new(),
        done: Vec::new(),
        gaps: Vec::new(),
        used: HashSet::new(),
    };
    work.build_all(&repository, releases, &named.manifests, &found);
    work.finish(&repository, named, found, &mut gathered);
    Ok(gathered)
}

fn top_among(places: &[(PathBuf, PathBuf)], place: &Path) -> PathBuf {
    places
        .iter()
        .map(|(_, top)| top)
        .find(|top| place.starts_with(top))
        .map_or_else(|| top_of(place), Clone::clone)
}

/// A deployer, and the objects that are applied with it.
type Pending = (Arc<Deployer>, Arc<Known>);

struct Work<'a> {
    options: &'a Options<'a>,
    custom: &'a [CustomWorkload],
    fetcher: Fetcher,
    /// Each path, with the top of its repository.
    places: Vec<(PathBuf, PathBuf)>,
    exclusions: Exclusions,
    written: Written,
    known: Known,
    seen: HashSet<u64>,
    /// Each with whether it was built as it stands.
    done: Vec<(Job, Outcome, bool)>,
    gaps: Vec<Gap>,
    /// The files that the jobs so far account for.
    used: HashSet<PathBuf>,
}

impl Work<'_> {
    fn is_given(&self, path: &Path) -> bool {
        self.places.iter().any(|(given, _)| path.starts_with(given))
    }

    fn build_all(
        &mut self,
        repository: &Repository,
        releases: Vec<Job>,
        named: &[Manifest],
        found: &[PathBuf],
    ) {
        // Values on the command line say how to render a chart, whatever else deploys it.
        let is_wanted = |job: &Job| {
            let directory = job.local_directory().unwrap_or(Path::new(""));
            self.is_given(directory)
                && !(self.options.has_helm_flags() && directory.join("Chart.yaml").is_file())
        };
        let targets: HashSet<_> = self
            .written
            .jobs
            .iter()
            .filter(|job| is_wanted(job))
            .filter_map(|job| job.local_directory().map(Path::to_owned))
            .collect();
        let mut starts: Vec<_> = releases.into_iter().filter(is_wanted).collect();
        // No build finds a deployer that lies outside the given paths, or in its own target.
        for job in self.written.jobs.iter().filter(|job| is_wanted(job)) {
            let file = real(Path::new(&job.subject().file));
            if !self.is_given(&file) {
                // An overlay that we do not build may give it further values and variables.
                let fidelity = Fidelity {
                    has_blanks: matches!(job.tool, Tool::Helm),
                    ..job.fidelity
                };
                starts.push(Job {
                    variables: Variables::ByPlace,
                    fidelity,
                    ..job.clone()
                });
            } else if job
                .local_directory()
                .is_some_and(|target| file.starts_with(target))
            {
                starts.push(job.clone());
            }
        }
        let is_target = |path: &Path| real(path).ancestors().any(|above| targets.contains(above));
        let makes_deployers = |chart: &&Buildable| {
            chart
                .files
                .iter()
                .any(|file| read_text(file).is_ok_and(|text| mentions_deployer(&text)))
        };
        let (early, late): (Vec<_>, Vec<_>) = repository
            .charts
            .iter()
            .partition(|chart| makes_deployers(chart) && !is_target(&chart.directory));

        self.run(starts, Vec::new(), false);
        self.run(Vec::new(), self.pending_in(named.to_vec()), false);
        self.run_as_they_stand(&early, Tool::Helm);
        // What lies in a target is left until that has been built.
        for is_last in [false, true] {
            let files = found
                .iter()
                .filter(|file| is_last == is_target(file) && !self.used.contains(&real(file)));
            let with_deployers: Vec<_> = files
                .filter(|file| read_text(file).is_ok_and(|text| mentions_deployer(&text)))
                .cloned()
                .collect();
            self.run(
                Vec::new(),
                self.pending_in(Loaded::from_paths(&with_deployers).manifests),
                false,
            );
            let overlays: Vec<_> = repository
                .overlays
                .iter()
                .filter(|overlay| is_last == is_target(&overlay.directory))
                .collect();
            self.run_as_they_stand(&overlays, Tool::Kustomize);
        }
        self.run_as_they_stand(&late, Tool::Helm);
    }

    /// The deployers among plain files.
    fn pending_in(&self, mut manifests: Vec<Manifest>) -> Vec<Pending> {
        for manifest in &mut manifests {
            substitute(
                manifest,
                &self
                    .written
                    .post_builds_over(Path::new(&*manifest.file.clone())),
                self.custom,
            );
        }
        manifests.retain(|manifest| !lacks_source(manifest));
        let mut unit = Unit::default();
        unit.loaded.manifests = manifests;
        self.pending(&unit, None)
    }

    fn pending(&self, unit: &Unit, top: Option<&Path>) -> Vec<Pending> {
        let deployers = deployers_in(unit, |place| {
            top.map_or_else(|| top_among(&self.places, place), Path::to_owned)
        });
        let own = Arc::new(if deployers.is_empty() {
            Known::default()
        } else {
            Known::of(&unit.loaded.manifests)
        });
        deployers
            .into_iter()
            .map(|deployer| (deployer, own.clone()))
            .collect()
    }

    fn run_as_they_stand(&mut self, all: &[&Buildable], tool: Tool) {
        let is_chart = matches!(tool, Tool::Helm);
        let mut jobs = Vec::new();
        for buildable in all
            .iter()
            .filter(|buildable| !self.is_deployed(&real(&buildable.directory), is_chart))
        {
            let directory = real(&buildable.directory);
            let mut job = Job::new(
                Source::Local {
                    top: top_among(&self.places, &directory),
                    directory: directory.clone(),
                },
                tool.clone(),
            );
            job.has_no_load_restrictor = self.written.is_applied_by_flux(&directory);
            if is_chart {
                job.fidelity.has_blanks =
                    self.options.values.is_empty() && self.options.set.is_empty();
                job.release = Release {
                    name: self.options.release_name.map(str::to_owned),
                    values: self
                        .options
                        .values
                        .iter()
                        .cloned()
                        .map(Values::File)
                        .collect(),
                    flags: self
                        .options
                        .set
                        .iter()
                        .map(|setting| format!("--set={setting}"))
                        .collect(),
                    ..Release::default()
                };
            }
            jobs.push(job);
        }
        self.run(jobs, Vec::new(), true);
    }

    fn is_deployed(&self, directory: &Path, is_chart: bool) -> bool {
        if is_chart {
            return !self.options.has_helm_flags()
                && self.used.contains(&directory.join("Chart.yaml"));
        }
        kustomization_in(directory).is_some_and(|file| self.used.contains(&file))
    }

    /// Does the jobs, and then those of every deployer that turns up.
    fn run(&mut self, mut jobs: Vec<Job>, mut pending: Vec<Pending>, mut as_they_stand: bool) {
        for round in 0.. {
            if jobs.is_empty() {
                jobs = self.next_jobs(&mut pending);
                as_they_stand = false;
            }
            jobs.retain(|job| {
                !job.local_directory()
                    .is_some_and(|directory| self.exclusions.cover(directory))
                    && self.seen.insert(job.key())
            });
            if round > MAX_ROUNDS || self.seen.len() > MAX_JOBS {
                self.gaps.extend(jobs.drain(..).map(|job| {
                    job.subject()
                        .lacks(Cause::TooMany.because("it was not built"))
                }));
            }
            if jobs.is_empty() && pending.is_empty() {
                return;
            }
            let outcomes: Vec<_> = jobs.par_iter().map(|job| self.build(job)).collect();
            for (job, (mut outcome, found)) in std::mem::take(&mut jobs).into_iter().zip(outcomes) {
                jobs.append(&mut outcome.parts);
                pending.extend(found);
                self.known.add(&outcome.unit.loaded.manifests);
                // A pairing does not change what is installed, so under --policy it does not keep the defaults from being checked.
                let deploys =
                    !as_they_stand && (job.deployer.is_some() || !self.options.is_under_policy);
                let is_own_mark = |file: &Path| {
                    file.parent() == job.local_directory() && is_buildables_mark(file)
                };
                self.used.extend(
                    outcome
                        .used
                        .iter()
                        .filter(|file| deploys || !is_own_mark(file))
                        .map(|file| real(file)),
                );
                self.done.push((job, outcome, as_they_stand));
            }
        }
    }

    /// HelmReleases wait for the others, which may yet build their sources and values.
    fn next_jobs(&mut self, pending: &mut Vec<Pending>) -> Vec<Job> {
        let is_release = |(deployer, _): &Pending| deployer.manifest.kind == "HelmRelease";
        let only_releases = pending.iter().all(is_release);
        let mut jobs = Vec::new();
        for (deployer, own) in pending.extract_if(.., |next| only_releases || !is_release(next)) {
            for job in jobs_of(
                &deployer,
                Surroundings(&[&own, &self.known, &self.written.known]),
            ) {
                match job {
                    Ok(job) => jobs.push(job),
                    Err(lack) => self.gaps.push(deployer.subject.lacks(lack)),
                }
            }
        }
        jobs
    }

    fn build(&self, job: &Job) -> (Outcome, Vec<Pending>) {
        let mut outcome = build(job, self.options, &self.fetcher);
        let post_builds = match (&job.variables, job.local_directory()) {
            (Variables::Own(own), _) => Vec::from_iter(own.clone()),
            (Variables::ByPlace, Some(directory)) if !matches!(job.tool, Tool::Helm) => {
                self.written.post_builds_over(directory)
            }
            _ => Vec::new(),
        };
        let inherited = job
            .deployer
            .as_ref()
            .map_or(&[][..], |deployer| &deployer.manifest.unresolved);
        let is_by_flux = job
            .deployer
            .as_ref()
            .is_some_and(|deployer| deployer.manifest.group.contains("fluxcd"));
        outcome.unit.loaded.manifests.retain(|manifest| {
            outcome.unit.built.is_some() || !self.exclusions.cover(Path::new(&*manifest.file))
        });
        let mut told_unset = HashSet::new();
        for manifest in &mut outcome.unit.loaded.manifests {
            substitute(manifest, &post_builds, self.custom);
            mark_certain(manifest, inherited, self.custom);
            // One cause is told once. What the deployer itself holds was its parent's to set.
            manifest.unset.retain(|name| {
                !matches!(job.variables, Variables::ByPlace)
                    && !inherited.contains(&format!("${{{name}}}"))
                    && told_unset.insert(name.clone())
            });
            if !is_by_flux && let Some(placeholder) = mark_template(manifest, self.custom) {
                outcome.gaps.push(
                    job.subject()
                        .lacks(Cause::Template.because(format!("it holds {placeholder}"))),
                );
            }
        }
        let pending = self.pending(&outcome.unit, outcome.top.as_deref());
        (outcome, pending)
    }

    fn finish(
        mut self,
        repository: &Repository,
        named: Loaded,
        mut found: Vec<PathBuf>,
        gathered: &mut Gathered,
    ) {
        found.retain(|file| !self.used.contains(&real(file)));
        let mut walked = Loaded::default();
        add_found_files(&mut walked, &found, &mut self.gaps);
        gathered.unused_patches = walked
            .manifests
            .extract_if(.., |manifest| is_patch(manifest))
            .count();
        gathered.units.extend(self.plain_units(named, walked));
        for (job, mut outcome, as_it_stands) in std::mem::take(&mut self.done) {
            // What deploys it may have turned up only later.
            let is_superseded = job.local_directory().is_some_and(|directory| {
                self.is_deployed(directory, matches!(job.tool, Tool::Helm))
            });
            if !(as_it_stands && is_superseded) {
                gathered.gaps.append(&mut outcome.gaps);
                outcome.unit.inputs = outcome.used;
                outcome.unit.deployer = job.deployer;
                gathered.units.push(outcome.unit);
            }
        }
        if self.options.is_under_policy {
            let unbuilt = unbuilt_workloads(repository, &self.used, &gathered.units, self.custom);
            gathered.units.push(unbuilt);
        }
        gathered.gaps.append(&mut self.gaps);
        gathered.gaps.sort();
        gathered.gaps.dedup();
        let mut told = HashSet::new();
        let problems = gathered
            .units
            .iter_mut()
            .flat_map(|unit| unit.loaded.problems.drain(..));
        gathered
            .problems
            .extend(problems.filter(|problem| told.insert(problem.to_string())));
        let unused: Vec<_> = repository
            .charts
            .iter()
            .flat_map(Buildable::other_values_files)
            .filter(|file| !self.used.contains(&real(file)))
            .collect();
        if !unused.is_empty() && !self.options.has_helm_flags() {
            let names = list(unused.iter().map(|file| shown(file).display().to_string()));
            gathered.notes.push(format!("Nothing here deploys a chart with {names}. To check that, pass --values, or pair them in .seaworthy.yaml."));
        }
    }

    /// The whole objects, and the patches that were named on the command line.
    fn plain_units(&mut self, mut named: Loaded, mut walked: Loaded) -> [Unit; 2] {
        let mut patches = Unit::default();
        patches.fidelity.is_fragment = true;
        patches.loaded.manifests = named
            .manifests
            .extract_if(.., |manifest| is_patch(manifest))
            .collect();
        // Whoever names a file says that it is no template, but a hook names every file.
        let count_named = if self.options.only_manifests {
            0
        } else {
            named.manifests.len()
        };
        named.manifests.append(&mut walked.manifests);
        named.problems.append(&mut walked.problems);
        for (index, manifest) in named
            .manifests
            .iter_mut()
            .chain(&mut patches.loaded.manifests)
            .enumerate()
        {
            let file = manifest.file.clone();
            substitute(
                manifest,
                &self.written.post_builds_over(Path::new(&*file)),
                self.custom,
            );
            mark_certain(manifest, &[], self.custom);
            if index >= count_named
                && let Some(placeholder) = mark_template(manifest, self.custom)
            {
                self.gaps.push(
                    Subject::file(&file)
                        .lacks(Cause::Template.because(format!("it holds {placeholder}"))),
                );
            }
        }
        [
            Unit {
                loaded: named,
                ..Unit::default()
            },
            patches,
        ]
    }
}

/// The file that makes a directory a chart or an overlay.
fn is_buildables_mark(file: &Path) -> bool {
    file.ends_with("Chart.yaml") || is_kustomization(file)
}
