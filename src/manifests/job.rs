//! One thing to build, and how.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use super::gap::Subject;
use super::repository::{shown, tidy};
use super::substitution::PostBuild;
use super::unit::{Deployer, Values};
use crate::analysis::fidelity::Fidelity;

pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);

/// What the command line says.
#[derive(Default)]
pub struct Options<'a> {
    pub namespace: &'a str,
    pub release_name: Option<&'a str>,
    pub values: &'a [PathBuf],
    pub set: &'a [String],
    /// For each run of a tool.
    pub time_limit: Duration,
    pub fetch: bool,
    pub no_load_restrictor: bool,
    pub exclude: &'a [String],
    /// Nothing among the files may leave a path unchecked.
    pub is_under_policy: bool,
    pub only_manifests: bool,
}

impl Options<'_> {
    pub fn has_helm_flags(&self) -> bool {
        self.release_name.is_some() || !self.values.is_empty() || !self.set.is_empty()
    }
}

#[derive(Clone, Debug)]
pub enum Source {
    /// `top`: that of its repository.
    Local {
        directory: PathBuf,
        top: PathBuf,
    },
    Git {
        url: String,
        revision: String,
        path: String,
    },
    Chart(RemoteChart),
}

#[derive(Clone, Debug, Default)]
pub struct RemoteChart {
    pub repository: String,
    /// Empty if `repository` is the chart's own OCI address.
    pub name: String,
    pub version: String,
    pub is_plain_http: bool,
}

#[derive(Clone, Debug)]
pub enum Tool {
    Helm,
    Kustomize,
    /// kustomize, over every file below the directory if that has no kustomization.
    Flux,
    /// Helm, kustomize or plain files, by what the directory holds.
    Argo(Listing),
}

/// Which files of a plain directory Argo CD applies.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub is_recursive: bool,
    pub include: String,
    pub exclude: String,
}

#[derive(Clone, Debug, Default)]
pub struct Release {
    pub name: Option<String>,
    /// Values files that come with the source: from the chart's directory, or from its top if they start with `/`.
    pub own_files: Vec<String>,
    pub may_lack_files: bool,
    pub values: Vec<Values>,
    /// Whole flags, such as `--set=a=b`.
    pub flags: Vec<String>,
    /// Why its deployer's values cannot be read by any tool.
    pub fault: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub enum Variables {
    /// Those of the Flux Kustomizations whose paths hold it, if there are any.
    #[default]
    ByPlace,
    Own(Option<Arc<PostBuild>>),
}

#[derive(Clone)]
pub struct Job {
    pub source: Source,
    pub tool: Tool,
    pub release: Release,
    /// Fields that the deployer adds to the kustomization.
    pub edits: Map<String, Value>,
    /// For objects that name none.
    pub namespace: Option<String>,
    pub variables: Variables,
    pub deployer: Option<Arc<Deployer>>,
    pub fidelity: Fidelity,
    /// What its deployer would apply, and we cannot.
    pub unapplied: Vec<String>,
    pub has_no_load_restrictor: bool,
    /// It is a part of something that could not be built, which has been reported.
    pub is_remainder: bool,
}

impl Job {
    pub fn new(source: Source, tool: Tool) -> Self {
        Self {
            source,
            has_no_load_restrictor: matches!(tool, Tool::Flux),
            tool,
            release: Release::default(),
            edits: Map::new(),
            namespace: None,
            variables: Variables::default(),
            deployer: None,
            fidelity: Fidelity::default(),
            unapplied: Vec::new(),
            is_remainder: false,
        }
    }

    pub fn do_without(&mut self, what: String) {
        self.fidelity.is_partial = true;
        self.unapplied.push(what);
    }

    pub fn local_directory(&self) -> Option<&Path> {
        match &self.source {
            Source::Local { directory, .. } => Some(directory),
            _ => None,
        }
    }

    /// Two jobs with one key give the same objects.
    pub fn key(&self) -> u64 {
        let Self {
            source,
            tool,
            release,
            edits,
            namespace,
            variables,
            fidelity,
            ..
        } = self;
        crate::hash::hash(&format!(
            "{:?}",
            (source, tool, release, edits, namespace, variables, fidelity)
        ))
    }

    pub fn subject(&self) -> Subject {
        if let Some(deployer) = &self.deployer {
            return deployer.subject.clone();
        }
        let directory = shown(self.local_directory().unwrap_or(Path::new(".")));
        let (kind, file) = match self.tool {
            Tool::Helm => ("chart", "Chart.yaml"),
            _ => ("overlay", "kustomization.yaml"),
        };
        Subject {
            kind: kind.to_owned(),
            name: directory.display().to_string(),
            file: tidy(&directory.join(file)).display().to_string(),
            line: None,
        }
    }
}
