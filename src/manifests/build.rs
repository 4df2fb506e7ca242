//! Builds charts and overlays with the user's own helm, kustomize or kubectl.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::files::{Loaded, Problem};
use super::repository::{Buildable, Repository, is_kustomization, read_yaml, tidy};
use super::tools::{ToolError, output_of};
use crate::text::shorten;

pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct HelmFlags<'a> {
    pub namespace: &'a str,
    pub values: &'a [PathBuf],
    pub set: &'a [String],
    /// For each chart or overlay.
    pub time_limit: Duration,
}

/// Objects that are applied together, and so are evidence for each other.
pub struct Unit {
    pub loaded: Loaded,
    /// `None` for plain files.
    pub built: Option<Built>,
}

pub struct Built {
    pub from: Buildable,
    pub is_chart: bool,
}

/// A directory's name must never be taken for a flag, or for a chart in a repository.
fn local(directory: &Path) -> PathBuf {
    Path::new(".").join(directory)
}

fn render(chart: &Path, flags: &HelmFlags) -> Result<String, ToolError> {
    let mut helm = Command::new("helm");
    helm.arg("template")
        .arg(local(chart))
        .arg(format!("--namespace={}", flags.namespace));
    flags
        .values
        .iter()
        .for_each(|file| _ = helm.arg("--values").arg(file));
    output_of(
        helm.args(flags.set.iter().map(|setting| format!("--set={setting}"))),
        flags.time_limit,
    )
}

fn kustomize(overlay: &Path, limit: Duration) -> Result<String, ToolError> {
    match output_of(
        Command::new("kustomize").arg("build").arg(local(overlay)),
        limit,
    ) {
        Err(ToolError::NotInstalled(_)) => output_of(
            Command::new("kubectl").arg("kustomize").arg(local(overlay)),
            limit,
        ),
        built => built,
    }
}

/// kustomize quotes a generator's literals in its errors, as they are or in base64.
fn without_literals(said: &str, overlay: &Buildable) -> String {
    let mut secrets = Vec::new();
    for document in overlay
        .files
        .iter()
        .filter(|file| is_kustomization(file))
        .map(|file| read_yaml(file))
    {
        let generators = document["secretGenerator"].as_array().into_iter().flatten();
        for literal in generators
            .filter_map(|generator| generator["literals"].as_array())
            .flatten()
            .filter_map(Value::as_str)
        {
            let value = literal
                .split_once('=')
                .map_or(literal, |(_, value)| value)
                .trim_matches(['"', '\'']);
            secrets.extend(
                value
                    .split_whitespace()
                    .map(str::to_owned)
                    .chain([BASE64_STANDARD.encode(value)]),
            );
        }
    }
    secrets.sort_by_key(|secret| Reverse(secret.len()));
    secrets
        .iter()
        .filter(|secret| secret.len() > 2)
        .fold(said.to_owned(), |text, secret| text.replace(secret, "***"))
}

/// `notes` gets a sentence for each chart or overlay whose tool is missing.
pub fn load_units(
    Repository {
        charts,
        overlays,
        mut plain,
        all,
    }: Repository,
    flags: &HelmFlags,
    notes: &mut Vec<String>,
) -> Vec<Unit> {
    let mut units = Vec::new();
    for (from, is_chart) in charts
        .into_iter()
        .map(|chart| (chart, true))
        .chain(overlays.into_iter().map(|overlay| (overlay, false)))
    {
        let (name, mut loaded) = (
            tidy(&from.directory).display().to_string(),
            Loaded::default(),
        );
        match if is_chart {
            render(&from.directory, flags)
        } else {
            kustomize(&from.directory, flags.time_limit)
        } {
            Ok(text) => loaded.add_text(&name, &text),
            Err(ToolError::NotInstalled(_)) if is_chart => {
                notes.push(format!(
                    "{name} is a chart, and helm is not on PATH. Its templates were left out."
                ));
                let is_template = |file: &PathBuf| {
                    std::fs::read(file)
                        .is_ok_and(|bytes| bytes.windows(2).any(|pair| pair == b"{{"))
                };
                plain.extend(from.files.into_iter().filter(|file| !is_template(file)));
                continue;
            }
            Err(ToolError::NotInstalled(_)) => {
                notes.push(format!("{name} has a kustomization, and neither kustomize nor kubectl is on PATH. Its bases elsewhere, patches and generators were left out."));
                plain.extend(
                    all.iter()
                        .filter(|file| from.files.contains(&tidy(file)))
                        .cloned(),
                );
                continue;
            }
            Err(error) => loaded.problems.push(Problem {
                file: name,
                line: None,
                message: shorten(&without_literals(&error.to_string(), &from), 1000).into_owned(),
            }),
        }
        units.push(Unit {
            loaded,
            built: Some(Built { from, is_chart }),
        });
    }
    units.insert(
        0,
        Unit {
            loaded: Loaded::from_paths(&plain),
            built: None,
        },
    );
    units
}
