//! A copy of a chart with its dependencies in place, so that nothing is written into the repository.

use std::path::Path;

use serde_json::Value;

use super::fetch::Fetcher;
use super::gap::{Cause, Failure, Lack};
use super::job::RemoteChart;
use super::repository::{read_text, read_yaml, real, shown};
use crate::k8s::json::{items, text};

const MAX_DEPTH: usize = 8;

pub struct ChartCopy<'a> {
    pub fetcher: &'a Fetcher,
    /// The dependencies that were taken out, since they could not be had.
    pub lacks: Vec<Lack>,
}

impl ChartCopy<'_> {
    pub fn make(
        &mut self,
        chart: &Path,
        top: &Path,
        copy: &Path,
        depth: usize,
    ) -> Result<(), Failure> {
        if depth > MAX_DEPTH {
            return Err(Failure::Fault("its dependencies form a cycle".to_owned()));
        }
        copy_files(chart, top, copy)?;
        for (list, lock) in [
            ("Chart.yaml", "Chart.lock"),
            ("requirements.yaml", "requirements.lock"),
        ] {
            let (mut document, locked) = (read_yaml(&copy.join(list)), read_yaml(&copy.join(lock)));
            let wanted = items(&document["dependencies"]).to_vec();
            let mut kept = Vec::new();
            for dependency in &wanted {
                match self.add_dependency(dependency, &locked, [chart, top, copy], depth) {
                    Ok(()) => kept.push(dependency.clone()),
                    Err(Failure::Lack(lack)) => self.lacks.push(lack),
                    Err(fault) => return Err(fault),
                }
            }
            if kept.len() < wanted.len() {
                document["dependencies"] = kept.into();
                std::fs::write(copy.join(list), document.to_string())?;
            }
        }
        Ok(())
    }

    fn add_dependency(
        &mut self,
        dependency: &Value,
        locked: &Value,
        [chart, top, copy]: [&Path; 3],
        depth: usize,
    ) -> Result<(), Failure> {
        let (name, repository) = (text(&dependency["name"]), text(&dependency["repository"]));
        let is_it = |path: &Path| {
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            let version = file
                .strip_prefix(&format!("{name}-"))
                .and_then(|rest| rest.strip_suffix(".tgz"));
            version.is_some_and(|version| {
                version
                    .trim_start_matches('v')
                    .starts_with(char::is_numeric)
            }) || read_yaml(&path.join("Chart.yaml"))["name"] == name
        };
        if copy
            .join("charts")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .any(|entry| is_it(&entry.path()))
        {
            return Ok(());
        }
        if name.is_empty() || name.contains('/') || name.starts_with('.') {
            return Err(Failure::Fault(format!(
                "{name:?} is no name for a dependency"
            )));
        }
        let into = copy.join("charts").join(name);
        if repository.is_empty() || repository.starts_with("file://") {
            let source = real(&chart.join(repository.trim_start_matches("file://")));
            if repository.is_empty()
                || !source.starts_with(top)
                || !source.join("Chart.yaml").is_file()
            {
                return Err(Cause::NotInCheckout
                    .because(format!("the dependency {name}"))
                    .into());
            }
            return self.make(&source, top, &into, depth + 1);
        }
        let pinned = items(&locked["dependencies"])
            .iter()
            .find(|entry| entry["name"] == name)
            .unwrap_or(dependency);
        let remote = RemoteChart {
            repository: repository.to_owned(),
            name: name.to_owned(),
            version: text(&pinned["version"]).to_owned(),
            is_plain_http: false,
        };
        let source = self.fetcher.chart(&remote)?;
        self.make(&source, &source, &into, depth + 1)
    }
}

fn copy_files(chart: &Path, top: &Path, copy: &Path) -> Result<(), Failure> {
    let walk = walkdir::WalkDir::new(chart).follow_links(true).into_iter();
    let mut entered = std::collections::HashSet::new();
    let is_wanted = |entry: &walkdir::DirEntry| {
        entry.file_name() != ".git"
            && (!entry.file_type().is_dir() || entered.insert(real(entry.path())))
    };
    for entry in walk.filter_entry(is_wanted).flatten() {
        if entry.path_is_symlink() && !real(entry.path()).starts_with(top) {
            return Err(Cause::OutsideFile
                .because(format!(
                    "the link {} leaves the repository",
                    shown(entry.path()).display()
                ))
                .into());
        }
        let target = copy.join(entry.path().strip_prefix(chart).unwrap_or(Path::new("")));
        if entry.file_type().is_dir() {
            std::fs::create_dir_all(target)?;
        } else if entry.file_type().is_file() && !is_schema_with_references(entry.path()) {
            std::io::copy(
                &mut std::fs::File::open(entry.path())?,
                &mut std::fs::File::create(target)?,
            )?;
        }
    }
    Ok(())
}

/// helm would fetch what such a schema refers to.
fn is_schema_with_references(file: &Path) -> bool {
    fn refers(value: &Value) -> bool {
        match value {
            Value::Object(map) => map.iter().any(|(key, inner)| {
                (key == "$ref" && !text(inner).starts_with('#')) || refers(inner)
            }),
            Value::Array(items) => items.iter().any(refers),
            _ => false,
        }
    }
    file.ends_with("values.schema.json")
        && read_text(file)
            .is_ok_and(|text| serde_json::from_str(&text).is_ok_and(|schema| refers(&schema)))
}
