//! `.seaworthy.yaml`, which says how a repository's charts are installed and which paths to leave out.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use serde::Deserialize;

use super::files::Problem;
use super::job::{Job, Release, Source, Tool};
use super::repository::{read_text, real, shown};
use super::unit::Values;

const NAME: &str = ".seaworthy.yaml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    charts: Vec<Pairing>,
    exclude: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Pairing {
    path: PathBuf,
    #[serde(default)]
    values: Vec<PathBuf>,
    release_name: Option<String>,
    namespace: Option<String>,
}

#[derive(Default)]
pub struct Project {
    pub releases: Vec<Job>,
    pub exclusions: Exclusions,
}

impl Project {
    /// Of the nearest such file at or above each path, up to the top of its repository.
    pub fn of(paths_and_tops: &[(PathBuf, PathBuf)], problems: &mut Vec<Problem>) -> Self {
        let (mut project, mut seen) = (Self::default(), Vec::new());
        for (path, top) in paths_and_tops {
            let home = path
                .ancestors()
                .take_while(|above| above.starts_with(top))
                .find(|above| above.join(NAME).is_file());
            let Some(home) = home.filter(|home| !seen.contains(home)) else {
                continue;
            };
            seen.push(home);
            if let Err(message) = project.read(home, top) {
                problems.push(Problem {
                    file: shown(&home.join(NAME)).display().to_string(),
                    line: None,
                    message,
                });
            }
        }
        project
    }

    fn read(&mut self, home: &Path, top: &Path) -> Result<(), String> {
        let text = read_text(&home.join(NAME)).map_err(|error| error.to_string())?;
        let written = crate::k8s::yaml::first_document(&text)
            .transpose()
            .map_err(|error| format!("line {}: {}", error.line, error.reason))?;
        let written: Written = match written {
            Some((value, _)) => {
                crate::k8s::json::decode(&value.to_string()).map_err(|error| error.to_string())?
            }
            None => Written::default(),
        };
        self.exclusions.add(home, &written.exclude)?;
        let inside = |path: &Path| match home.join(path).canonicalize() {
            Ok(found) if found.starts_with(top) => Ok(found),
            Ok(_) => Err(format!("{} is outside the repository", path.display())),
            Err(error) => Err(format!("{}: {error}", path.display())),
        };
        for pairing in written.charts {
            let directory = inside(&pairing.path)?;
            if !directory.join("Chart.yaml").is_file() {
                return Err(format!("{} has no Chart.yaml", pairing.path.display()));
            }
            let values = pairing
                .values
                .iter()
                .map(|file| inside(file).map(Values::File))
                .collect::<Result<_, _>>()?;
            self.releases.push(Job {
                release: Release {
                    name: pairing.release_name,
                    values,
                    ..Release::default()
                },
                namespace: pairing.namespace,
                ..Job::new(
                    Source::Local {
                        directory,
                        top: top.to_owned(),
                    },
                    Tool::Helm,
                )
            });
        }
        Ok(())
    }
}

/// Patterns, each with the directory that it starts from.
#[derive(Default)]
pub struct Exclusions(Vec<(PathBuf, Pattern)>);

impl Exclusions {
    pub fn add(&mut self, home: &Path, patterns: &[String]) -> Result<(), String> {
        for written in patterns {
            let plain = written.trim_start_matches("./").trim_end_matches('/');
            let pattern = Pattern::new(plain)
                .map_err(|error| format!("cannot exclude {written:?}: {}", error.msg))?;
            self.0.push((
                if plain.starts_with('/') {
                    PathBuf::new()
                } else {
                    home.to_owned()
                },
                pattern,
            ));
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a pattern matches it, or a directory that holds it.
    pub fn cover(&self, path: &Path) -> bool {
        let options = MatchOptions {
            require_literal_separator: true,
            ..MatchOptions::new()
        };
        self.0.iter().any(|(home, pattern)| {
            let path = real(path);
            path.strip_prefix(home).is_ok_and(|inside| {
                inside.ancestors().any(|above| {
                    !above.as_os_str().is_empty() && pattern.matches_path_with(above, options)
                })
            })
        })
    }
}
