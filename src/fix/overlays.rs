//! Whether a fix to a file is right for every overlay that is built from it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::due;
use crate::engine::evaluate::{Evidence, Found};
use crate::evidence::facts::NoFacts;
use crate::evidence::image::NoImages;
use crate::k8s::json::pointer;
use crate::manifests::build::objects_of;
use crate::manifests::facts::FileFacts;
use crate::manifests::files::Manifest;
use crate::manifests::job::Options;
use crate::manifests::repository::{Buildable, real};
use crate::policy::Policy;
use crate::rules::finding::Edit;

struct Overlay {
    name: String,
    /// The kind and name of each object that it builds, with the fixes that are due there. None if it cannot be built.
    objects: Vec<(String, String, Vec<Found>)>,
    /// The paths that its JSON patches name.
    patched_paths: Vec<String>,
}

#[derive(Default)]
pub struct Overlays {
    all: Vec<Overlay>,
    by_file: HashMap<PathBuf, Vec<usize>>,
}

impl Overlays {
    pub fn build(overlays: Vec<Buildable>, flags: &Options, policy: &Policy) -> Self {
        let mut built = Self::default();
        for overlay in overlays {
            for file in &overlay.files {
                built
                    .by_file
                    .entry(real(file))
                    .or_default()
                    .push(built.all.len());
            }
            let (name, patched_paths) = (
                overlay.directory.display().to_string(),
                patched_paths(&overlay),
            );
            let objects = objects_of(&overlay.directory, flags);
            let manifests = || objects.iter();
            let facts = FileFacts::of(manifests(), flags.namespace, &policy.settings.workloads);
            let evidence = Evidence {
                facts: &facts.over(&NoFacts),
                images: &NoImages,
            };
            let with_fixes = |manifest: &Manifest| {
                let (decisions, _) = due(manifest, flags.namespace, policy, evidence);
                (
                    manifest.kind.clone(),
                    manifest.name.clone(),
                    decisions
                        .into_iter()
                        .map(|decision| decision.found)
                        .collect(),
                )
            };
            built.all.push(Overlay {
                name,
                objects: manifests().map(with_fixes).collect(),
                patched_paths,
            });
        }
        built
    }

    /// Why a fix to an object of that file must not be made, if it must not.
    pub fn objection(&self, file: &Path, source: &Manifest, fix: &Found) -> Option<String> {
        let mut users = self
            .by_file
            .get(&real(file))?
            .iter()
            .map(|index| &self.all[*index]);
        users.find_map(|overlay| {
            Some(format!(
                "overlay {} {}",
                overlay.name,
                overlay.objection(source, fix)?
            ))
        })
    }
}

impl Overlay {
    fn objection(&self, source: &Manifest, fix: &Found) -> Option<&'static str> {
        // An overlay may add a prefix and a suffix to a name.
        let alike = || {
            self.objects
                .iter()
                .filter(|(kind, name, _)| *kind == source.kind && name.contains(&source.name))
        };
        let shortest = alike().map(|(_, name, _)| name.len()).min();
        let mut copies = alike().filter(|(_, name, _)| Some(name.len()) == shortest);
        let summary = |found: &Found| {
            found
                .finding
                .patch
                .as_ref()
                .map(|patch| patch.summary.clone())
        };
        let is_same =
            |other: &Found| other.identity() == fix.identity() && summary(other) == summary(fix);
        let edits = fix.finding.patch.iter().flat_map(|patch| &patch.edits);
        if self.objects.is_empty() {
            Some("uses this file, and cannot be built")
        } else if shortest.is_none() || !copies.all(|(_, _, due)| due.iter().any(is_same)) {
            Some("uses this file, and does not need that")
        } else if edits.into_iter().any(|edit| self.patches_by_path(edit)) {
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

fn patched_paths(overlay: &Buildable) -> Vec<String> {
    let texts = overlay
        .files
        .iter()
        .filter_map(|file| std::fs::read(file).ok());
    let in_text = |bytes: Vec<u8>| -> Vec<String> {
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let words = text.split(|c: char| c.is_whitespace() || "\"',}\\".contains(c));
        words
            .filter(|word| word.starts_with("/spec/"))
            .map(str::to_owned)
            .collect()
    };
    texts.flat_map(in_text).collect()
}
