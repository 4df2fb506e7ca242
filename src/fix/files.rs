//! Which files `fix` may edit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::manifests::files::{Problem, STDIN, files};
use crate::manifests::repository::{belongs_to_chart, real, tidy};

pub fn editable_files(
    paths: &[PathBuf],
    problems: &mut Vec<Problem>,
    notes: &mut Vec<String>,
) -> Vec<PathBuf> {
    let mut editable = files(paths, problems);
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
    editable
}
