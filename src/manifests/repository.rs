//! Sorts what is under some paths into charts, overlays and plain files, which are each checked apart from the others.

use super::tools::output_of;
use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use super::files::{Problem, files};
use crate::k8s::json::items;
use crate::k8s::yaml;

const KUSTOMIZATION_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

#[derive(Default)]
pub struct Repository {
    pub charts: Vec<Buildable>,
    pub overlays: Vec<Buildable>,
    pub plain: Vec<PathBuf>,
    /// Every manifest under the paths.
    pub all: Vec<PathBuf>,
    /// How many files.
    pub excluded: usize,
}

pub struct Buildable {
    pub directory: PathBuf,
    /// What it is made from. An overlay's own files come before those of its bases.
    pub files: Vec<PathBuf>,
}

/// Without `.` and `..`, so that one file has one name.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        match tidied.components().next_back() {
            Some(Component::Normal(_)) if part == Component::ParentDir => drop(tidied.pop()),
            _ => tidied.push(part),
        }
    }
    if tidied.as_os_str().is_empty() {
        ".".into()
    } else {
        tidied
    }
}

/// From the working directory, if it is inside that.
pub fn shown(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    tidy(path.strip_prefix(here).unwrap_or(path))
}

/// People also give that name to a file that holds a Flux Kustomization.
pub fn kustomization_in(directory: &Path) -> Option<PathBuf> {
    let is_of_flux = |text: String| {
        text.lines()
            .any(|line| line.starts_with("apiVersion: kustomize.toolkit"))
    };
    KUSTOMIZATION_NAMES
        .iter()
        .map(|name| directory.join(name))
        .find(|file| file.is_file() && !read_text(file).is_ok_and(is_of_flux))
}

pub fn read_text(file: &Path) -> std::io::Result<String> {
    Ok(encoding_rs::UTF_8
        .decode(&std::fs::read(file)?)
        .0
        .into_owned())
}

pub fn is_kustomization(file: &Path) -> bool {
    KUSTOMIZATION_NAMES.iter().any(|name| file.ends_with(name))
}

pub fn read_yaml(file: &Path) -> Value {
    yaml::first_document(&read_text(file).unwrap_or_default())
        .and_then(Result::ok)
        .map(|(value, _)| value)
        .unwrap_or_default()
}

pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

pub fn git_root(path: &Path) -> Option<PathBuf> {
    path.canonicalize()
        .ok()?
        .ancestors()
        .find(|directory| directory.join(".git").exists())
        .map(Path::to_owned)
}

/// Nothing above it is read. Without git, that is the working directory if it holds the path.
pub fn top_of(path: &Path) -> PathBuf {
    let here = real(Path::new("."));
    let path = here.join(real(path));
    match git_root(&path) {
        Some(top) => top,
        None if path.starts_with(&here) && here.parent().is_some() => here,
        None if path.is_dir() => path,
        None => path.parent().map_or(here, Path::to_owned),
    }
}

/// Where a path in an object of this place may start: the top, and else a directory between the two.
pub fn tops_for(place: &Path, top: &Path) -> Vec<PathBuf> {
    let between = place
        .ancestors()
        .take_while(|above| above.starts_with(top) && *above != top)
        .filter(|above| above.is_dir());
    [top]
        .into_iter()
        .chain(between)
        .map(Path::to_owned)
        .collect()
}

/// Whether a missing file is one that a pipeline would have: git ignores it, it is in a submodule, or it is made from another.
pub fn is_left_out_of_checkout(path: &Path, top: &Path) -> bool {
    let Some(existing) = path
        .ancestors()
        .find(|above| above.is_dir())
        .filter(|above| above.starts_with(top) && tidy(path).starts_with(top))
    else {
        return true;
    };
    let beside: Vec<_> = existing
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name())
        .collect();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_made_from = |other: &std::ffi::OsString| {
        let other = other.to_string_lossy();
        let ending = other.strip_prefix(&format!("{name}."));
        ending.is_some_and(|ending| !["bak", "old", "orig"].contains(&ending))
    };
    let is_ignored = || {
        output_of(
            Command::new("git")
                .current_dir(existing)
                .args(["check-ignore", "--"])
                .arg(path),
            Duration::from_secs(10),
        )
        .is_ok()
    };
    beside.is_empty() || beside.iter().any(is_made_from) || is_ignored()
}

impl Buildable {
    /// Of a chart: such files as `values-prod.yaml`.
    pub fn other_values_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter(|file| {
            let name = file.file_stem().unwrap_or_default().to_string_lossy();
            let is_values = name != "values"
                && name.split(['-', '_', '.']).any(|word| word == "values")
                && !name.ends_with(".schema");
            is_values && file.parent() == Some(&self.directory)
        })
    }
}

impl Repository {
    pub fn under(
        paths: &[PathBuf],
        is_excluded: impl Fn(&Path) -> bool,
        problems: &mut Vec<Problem>,
    ) -> Self {
        let mut found = Self::sort(paths, problems);
        found.leave_out(is_excluded);
        found.keep_outermost_overlays(paths);
        found
            .charts
            .retain(|chart| read_yaml(&chart.directory.join("Chart.yaml"))["type"] != "library");
        found
    }

    fn leave_out(&mut self, is_excluded: impl Fn(&Path) -> bool) {
        self.charts
            .retain(|chart| !is_excluded(&chart.directory.join("Chart.yaml")));
        self.overlays
            .retain(|overlay| !is_excluded(&overlay.files[0]));
        self.plain.retain(|file| !is_excluded(file));
        self.excluded = self.all.extract_if(.., |file| is_excluded(file)).count();
    }

    /// A base is built as a part of what includes it, unless it is one of the paths.
    fn keep_outermost_overlays(&mut self, paths: &[PathBuf]) {
        self.overlays
            .retain(|overlay| read_yaml(&overlay.files[0])["kind"] != "Component");
        let inputs =
            |overlay: &Buildable| Vec::from_iter(overlay.files[1..].iter().map(|file| real(file)));
        let included: HashSet<_> = self.overlays.iter().flat_map(inputs).collect();
        let is_base = |overlay: &mut Buildable| {
            included.contains(&real(&overlay.files[0]))
                && !paths
                    .iter()
                    .any(|path| real(path) == real(&overlay.directory))
        };
        let bases: Vec<_> = self.overlays.extract_if(.., is_base).collect();
        let mut built: HashSet<_> = self.overlays.iter().flat_map(inputs).collect();
        // Kustomizations that include each other have no outermost one.
        for base in bases {
            if !built.contains(&real(&base.files[0])) {
                built.extend(inputs(&base));
                self.overlays.push(base);
            }
        }
    }

    fn sort(paths: &[PathBuf], problems: &mut Vec<Problem>) -> Self {
        let all = files(paths, problems);
        let is_in_a_named_directory = |file: &&PathBuf| {
            paths
                .iter()
                .any(|path| path.is_dir() && file.starts_with(path))
        };
        let directories: BTreeSet<_> = all
            .iter()
            .filter(is_in_a_named_directory)
            .filter_map(|file| file.parent())
            .collect();
        let mut found = Self::default();
        for directory in &directories {
            if found
                .charts
                .iter()
                .any(|chart| is_read_by_helm(directory, &chart.directory))
            {
                continue;
            } else if directory.join("Chart.yaml").is_file() {
                let files = all
                    .iter()
                    .filter(|file| belongs_to_chart(file, directory))
                    .cloned()
                    .collect();
                found.charts.push(Buildable {
                    directory: directory.to_path_buf(),
                    files,
                });
            }
            if kustomization_in(directory).is_some() {
                let mut files = Vec::new();
                add_inputs(directory, &mut HashSet::new(), &mut files);
                found.overlays.push(Buildable {
                    directory: directory.to_path_buf(),
                    files,
                });
            }
        }
        let used: HashSet<_> = found
            .charts
            .iter()
            .chain(&found.overlays)
            .flat_map(|built| &built.files)
            .map(|file| real(file))
            .collect();
        found.plain = all
            .iter()
            .filter(|file| !used.contains(&real(file)))
            .cloned()
            .collect();
        found.all = all;
        found
    }
}

fn is_read_by_helm(path: &Path, chart: &Path) -> bool {
    ["templates", "charts"]
        .iter()
        .any(|directory| path.starts_with(chart.join(directory)))
}

/// A plain manifest beside a chart is applied by something else, and so is checked by itself.
pub fn belongs_to_chart(file: &Path, chart: &Path) -> bool {
    let is_plain_manifest = |text: String| {
        // A template is seldom valid YAML, and a values file has no kind.
        let is_object = |document: &yaml::Document| {
            document
                .as_ref()
                .is_ok_and(|(value, _)| value["kind"].is_string())
        };
        text.contains("apiVersion")
            && yaml::chunks(&text)
                .into_iter()
                .flat_map(|(range, line)| yaml::chunk(&text, range, line))
                .any(|document| is_object(&document))
            && !has_template_action(&text)
    };
    file.starts_with(chart)
        && (is_read_by_helm(file, chart) || !read_text(file).is_ok_and(is_plain_manifest))
}

/// Whether a line is one that only a template engine could read.
fn has_template_action(text: &str) -> bool {
    let is_broken = || {
        yaml::chunks(text)
            .into_iter()
            .flat_map(|(range, line)| yaml::chunk(text, range, line))
            .any(|document| document.is_err())
    };
    text.contains("{{") && is_broken()
}

/// A kustomization, the files that any of its fields name, and then those of the directories that it names.
fn add_inputs(directory: &Path, entered: &mut HashSet<PathBuf>, files: &mut Vec<PathBuf>) {
    let Some(kustomization) = kustomization_in(directory).map(|file| tidy(&file)) else {
        return;
    };
    if !entered.insert(real(directory)) {
        return;
    }
    let (document, mut texts) = (read_yaml(&kustomization), Vec::new());
    strings_in(&document, &mut texts);
    // A generator writes `key=path`.
    let named = texts
        .into_iter()
        .filter_map(|text| text.rsplit('=').next())
        .map(|path| tidy(&directory.join(path)));
    files.push(kustomization);
    files.extend(named.filter(|path| path.is_file()));
    let included = ["components", "resources", "bases"]
        .into_iter()
        .filter_map(|field| document[field].as_array())
        .flatten();
    included
        .filter_map(Value::as_str)
        .for_each(|path| add_inputs(&directory.join(path), entered, files));
}

fn strings_in<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => items.iter().for_each(|item| strings_in(item, found)),
        Value::Object(map) => map.values().for_each(|inner| strings_in(inner, found)),
        _ => {}
    }
}

/// The paths, with each file that overlays are built from replaced by the outermost of those.
pub fn with_overlays_for_files(paths: &[PathBuf]) -> Vec<PathBuf> {
    let tops: BTreeSet<_> = paths.iter().filter_map(|path| git_root(path)).collect();
    let overlays = Repository::under(&Vec::from_iter(tops), |_| false, &mut Vec::new()).overlays;
    let mut found = BTreeSet::new();
    for path in paths {
        let file = real(path);
        let users: Vec<_> = overlays
            .iter()
            .filter(|overlay| overlay.files.contains(&file))
            .map(|overlay| shown(&overlay.directory))
            .collect();
        found.extend(if users.is_empty() {
            vec![path.clone()]
        } else {
            users
        });
    }
    found.into_iter().collect()
}

/// The files that the kustomizations among these name as patches.
pub fn patches_among(files: &[PathBuf]) -> HashSet<PathBuf> {
    let mut found = HashSet::new();
    for file in files.iter().filter(|file| is_kustomization(file)) {
        let kustomization = read_yaml(file);
        let entries =
            ["patches", "patchesStrategicMerge"].map(|field| items(&kustomization[field]));
        for entry in entries.into_iter().flatten() {
            let path = entry.as_str().or(entry["path"].as_str());
            found.extend(path.map(|path| real(&file.with_file_name(path))));
        }
    }
    found
}
