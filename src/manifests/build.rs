//! Builds charts and overlays with the user's own helm, kustomize or kubectl.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::files::{Loaded, Problem};
use super::repository::{Buildable, Repository, tidy};
use crate::text::shorten;

#[derive(Default)]
pub struct HelmFlags<'a> {
    pub namespace: &'a str,
    pub values: &'a [PathBuf],
    pub set: &'a [String],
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

#[derive(Debug, thiserror::Error)]
enum BuildError {
    #[error("the tool is not installed")]
    NoTool,
    #[error("{0}")]
    Failed(String),
}

fn output_of(command: &mut Command) -> Result<String, BuildError> {
    let program = command.get_program().to_string_lossy().into_owned();
    match command.stdin(Stdio::null()).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => Err(BuildError::NoTool),
        Err(error) => Err(BuildError::Failed(format!("cannot run {program}: {error}"))),
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Ok(output) => {
            let said = String::from_utf8_lossy(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
            Err(BuildError::Failed(format!("{program} failed: {}", shorten(&said, 1000))))
        }
    }
}

/// A directory's name must never be taken for a flag, or for a chart in a repository.
fn local(directory: &Path) -> PathBuf {
    Path::new(".").join(directory)
}

fn render(chart: &Path, flags: &HelmFlags) -> Result<String, BuildError> {
    let mut helm = Command::new("helm");
    helm.arg("template").arg(local(chart)).arg(format!("--namespace={}", flags.namespace));
    flags.values.iter().for_each(|file| _ = helm.arg("--values").arg(file));
    output_of(helm.args(flags.set.iter().map(|setting| format!("--set={setting}"))))
}

fn kustomize(overlay: &Path) -> Result<String, BuildError> {
    match output_of(Command::new("kustomize").arg("build").arg(local(overlay))) {
        Err(BuildError::NoTool) => output_of(Command::new("kubectl").arg("kustomize").arg(local(overlay))),
        built => built,
    }
}

/// `notes` gets a sentence for each chart or overlay whose tool is missing.
pub fn load_units(
    Repository { charts, overlays, mut plain, all }: Repository,
    flags: &HelmFlags,
    notes: &mut Vec<String>,
) -> Vec<Unit> {
    let mut units = Vec::new();
    for (from, is_chart) in
        charts.into_iter().map(|chart| (chart, true)).chain(overlays.into_iter().map(|overlay| (overlay, false)))
    {
        let (name, mut loaded) = (tidy(&from.directory).display().to_string(), Loaded::default());
        match if is_chart { render(&from.directory, flags) } else { kustomize(&from.directory) } {
            Ok(text) => loaded.add_text(&name, &text),
            Err(BuildError::Failed(message)) => loaded.problems.push(Problem { file: name, line: None, message }),
            Err(BuildError::NoTool) if is_chart => {
                notes.push(format!("{name} is a chart, and helm is not on PATH. Its templates were left out."));
                let is_template =
                    |file: &PathBuf| std::fs::read(file).is_ok_and(|bytes| bytes.windows(2).any(|pair| pair == b"{{"));
                plain.extend(from.files.into_iter().filter(|file| !is_template(file)));
                continue;
            }
            Err(BuildError::NoTool) => {
                notes.push(format!("{name} has a kustomization, and neither kustomize nor kubectl is on PATH. Its bases elsewhere, patches and generators were left out."));
                plain.extend(all.iter().filter(|file| from.files.contains(&tidy(file))).cloned());
                continue;
            }
        }
        units.push(Unit { loaded, built: Some(Built { from, is_chart }) });
    }
    units.insert(0, Unit { loaded: Loaded::from_paths(&plain), built: None });
    units
}
