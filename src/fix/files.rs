//! Which files `fix` may edit.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::manifests::files::{Problem, STDIN};
use crate::manifests::repository::{Buildable, Repository, belongs_to_chart, git_root, real, tidy};

/// With the overlays that use them, which may be anywhere in the same git repository.
pub fn editable_files(
    paths: &[PathBuf],
    problems: &mut Vec<Problem>,
    notes: &mut Vec<String>,
) -> (Vec<PathBuf>, Vec<Buildable>) {
    let Repository {
        all: mut editable,
        mut overlays,
        ..
    } = Repository::under(paths, problems);
    let (real_paths, mut charts) = (
        Vec::from_iter(paths.iter().map(|path| real(path))),
        BTreeSet::new(),
    );
    editable.retain(|file| {
        let chart = file
            .ancestors()
            .find(|above| above.join("Chart.yaml").is_file() && belongs_to_chart(file, above));
        if file == Path::new(STDIN) {
            return true;
        } else if let Some(chart) = chart {
            charts.insert(tidy(chart));
            return false;
        }
        let is_inside = real_paths.iter().any(|path| real(file).starts_with(path));
        if !is_inside {
            notes.push(format!(
                "{} is left alone, since a link leads out of the given paths to it.",
                file.display()
            ));
        }
        is_inside
    });
    notes.extend(charts.iter().map(|chart| {
        format!(
            "{} is a chart, and its templates are left alone.",
            chart.display()
        )
    }));

    let roots: BTreeSet<_> = paths.iter().filter_map(|path| git_root(path)).collect();
    if !roots.is_empty() {
        overlays.extend(Repository::under(&Vec::from_iter(roots), &mut Vec::new()).overlays);
    }
    let (real_files, mut seen): (HashSet<_>, _) = (
        editable.iter().map(|file| real(file)).collect(),
        HashSet::new(),
    );
    overlays.retain(|overlay| {
        overlay
            .files
            .iter()
            .any(|file| real_files.contains(&real(file)))
            && seen.insert(real(&overlay.directory))
    });
    (editable, overlays)
}
