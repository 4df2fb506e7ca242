//! Objects that are applied together, and what they were built from.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::files::{Loaded, Manifest};
use super::gap::Subject;
use super::repository::Buildable;
use crate::analysis::fidelity::Fidelity;

/// Its objects are evidence for each other.
#[derive(Default)]
pub struct Unit {
    pub loaded: Loaded,
    /// `None` for plain files.
    pub built: Option<Arc<Built>>,
    pub fidelity: Fidelity,
    /// The files that its build has read, even if that failed. A chart counts by its Chart.yaml.
    pub inputs: Vec<PathBuf>,
    pub deployer: Option<Arc<Deployer>>,
}

pub struct Built {
    pub from: Buildable,
    pub is_chart: bool,
    /// Its files are in the cache, so no finding points at them.
    pub is_fetched: bool,
    pub deployer: Option<Arc<Deployer>>,
    /// A later one overrides an earlier one.
    pub values: Vec<Values>,
}

/// A HelmRelease, a Flux Kustomization, or an Argo CD Application.
pub struct Deployer {
    pub subject: Subject,
    pub manifest: Manifest,
    pub object: Value,
    /// What the object itself was built from.
    pub built: Option<Arc<Built>>,
    /// The directories that its paths may start from, the likeliest first.
    pub tops: Vec<PathBuf>,
    pub fidelity: Fidelity,
}

#[derive(Clone, Debug)]
pub enum Values {
    File(PathBuf),
    /// `field`: where the deployer has them.
    Inline {
        values: Value,
        field: &'static str,
    },
}
