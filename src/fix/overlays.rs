//! Whether a fix to a file is right for every overlay that is built from it.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::due;
use crate::engine::evaluate::{Evidence, Found};
use crate::evidence::facts::NoFacts;
use crate::evidence::image::NoImages;
use crate::k8s::json::pointer;
use crate::manifests::facts::FileFacts;
use crate::manifests::files::{Loaded, Manifest, STDIN};
use crate::manifests::gather::gather;
use crate::manifests::job::{DEFAULT_TIME_LIMIT, Options};
use crate::manifests::repository::{git_root, is_kustomization, read_text, real, shown};
use crate::manifests::unit::Unit;
use crate::policy::Policy;
use crate::rules::finding::Edit;

const NAMESPACE: &str = "default";

/// What kustomize, Flux or Argo CD builds from some files.
struct Overlay {
    unit: Unit,
    /// The fixes that are due for each of its objects.
    fixes: OnceCell<Vec<Vec<Found>>>,
    /// The objects in its files, as they are written.
    written: Loaded,
    /// The paths that its JSON patches name.
    patched_paths: Vec<String>,
}

pub struct Overlays<'a> {
    policy: &'a Policy,
    all: Vec<Overlay>,
    by_file: HashMap<PathBuf, Vec<usize>>,
}

impl<'a> Overlays<'a> {
    /// Builds what `check` would. An overlay may be anywhere in the same git repository as the paths.
    pub fn build(paths: &[PathBuf], policy: &'a Policy) -> Self {
        let roots: BTreeSet<_> = paths
            .iter()
            .filter(|path| **path != *STDIN)
            .map(|path| git_root(path).unwrap_or_else(|| path.clone()))
            .collect();
        let options = Options {
            namespace: NAMESPACE,
            time_limit: DEFAULT_TIME_LIMIT,
            no_load_restrictor: true,
            // An overlay that is excluded from the check is still deployed.
            is_under_policy: true,
            ..Options::default()
        };
        let gathered = gather(&Vec::from_iter(roots), &options, &policy.settings.workloads);
        let mut units = gathered.unwrap_or_default().units;
        units.retain(changes_its_inputs);
        let mut by_file = HashMap::<_, Vec<_>>::new();
        for (index, unit) in units.iter().enumerate() {
            for file in &unit.inputs {
                by_file.entry(real(file)).or_default().push(index);
            }
        }
        let all = units.into_iter().map(Overlay::of).collect();
        Self {
            policy,
            all,
            by_file,
        }
    }

    /// Why a fix to an object of that file must not be made, if it must not.
    pub fn objection(&self, file: &Path, source: &Manifest, fix: &Found) -> Option<String> {
        let users = self.by_file.get(&real(file))?;
        users.iter().find_map(|index| {
            let overlay = &self.all[*index];
            let reason = overlay.objection(source, fix, self.policy)?;
            Some(format!("{} {reason}", overlay.name()))
        })
    }
}

fn changes_its_inputs(unit: &Unit) -> bool {
    match &unit.built {
        Some(built) => !built.is_chart,
        None => unit.fidelity.is_partial,
    }
}

impl Overlay {
    fn of(unit: Unit) -> Self {
        let mut written = Loaded::default();
        let mut patched_paths = Vec::new();
        for text in unit.inputs.iter().filter_map(|file| read_text(file).ok()) {
            written.add_text("", &text);
            patched_paths.extend(json_pointers_in(&text));
        }
        if let Some(deployer) = &unit.deployer {
            patched_paths.extend(json_pointers_in(&deployer.manifest.json));
        }
        Self {
            unit,
            fixes: OnceCell::new(),
            written,
            patched_paths,
        }
    }

    fn name(&self) -> String {
        let mut inputs = self.unit.inputs.iter();
        let directory = inputs
            .find(|file| is_kustomization(file))
            .and_then(|file| file.parent());
        match (&self.unit.deployer, directory) {
            (Some(deployer), _) => format!("{} {}", deployer.subject.kind, deployer.subject.name),
            (None, Some(directory)) => format!("overlay {}", shown(directory).display()),
            (None, None) => "an overlay".to_owned(),
        }
    }

    fn fixes(&self, policy: &Policy) -> &[Vec<Found>] {
        self.fixes.get_or_init(|| {
            let manifests = &self.unit.loaded.manifests;
            let facts = FileFacts::of(manifests, NAMESPACE, &policy.settings.workloads);
            let evidence = Evidence {
                facts: &facts.over(&NoFacts),
                images: &NoImages,
            };
            let fixes_of = |manifest| {
                let (decisions, _) = due(manifest, NAMESPACE, policy, evidence);
                decisions
                    .into_iter()
                    .map(|decision| decision.found)
                    .collect()
            };
            manifests.iter().map(fixes_of).collect()
        })
    }

    /// An overlay may add a prefix and a suffix to a name. Of `web` and `web-api`, the longer is behind `dev-web-api`.
    fn is_copy(&self, built: &Manifest, source: &Manifest) -> bool {
        let may_be_behind =
            |written: &Manifest| written.kind == built.kind && built.name.contains(&written.name);
        let is_likelier = |other: &Manifest| {
            may_be_behind(other) && other.name != source.name && other.name.contains(&source.name)
        };
        may_be_behind(source) && !self.written.manifests.iter().any(is_likelier)
    }

    fn objection(&self, source: &Manifest, fix: &Found, policy: &Policy) -> Option<&'static str> {
        if self.unit.fidelity.is_partial {
            return Some("uses this file, and cannot be built");
        }
        let summary = |found: &Found| Some(found.finding.patch.as_ref()?.summary.clone());
        let is_same =
            |other: &Found| other.identity() == fix.identity() && summary(other) == summary(fix);
        let built = self.unit.loaded.manifests.iter().zip(self.fixes(policy));
        let copies: Vec<_> = built
            .filter(|(built, _)| self.is_copy(built, source))
            .collect();
        let mut edits = fix.finding.patch.iter().flat_map(|patch| &patch.edits);
        if copies.is_empty() || !copies.iter().all(|(_, due)| due.iter().any(is_same)) {
            Some("uses this file, and does not need that")
        } else if edits.any(|edit| self.patches_by_path(edit)) {
            Some("patches that field by its path")
        } else {
            None
        }
    }

    fn patches_by_path(&self, edit: &Edit) -> bool {
        let edited = pointer(edit.field());
        let moves_items = matches!(edit, Edit::Split { .. });
        self.patched_paths.iter().any(|path| {
            Path::new(&edited).starts_with(path)
                || (moves_items && Path::new(path).starts_with(&edited))
        })
    }
}

fn json_pointers_in(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| c.is_whitespace() || "\"',}\\".contains(c))
        .filter(|word| word.starts_with("/spec/"))
        .map(str::to_owned)
}
