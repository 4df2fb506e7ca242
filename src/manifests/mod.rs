//! Manifests in files: as workloads to check, and as evidence.

pub mod facts;
pub mod files;
pub mod workloads;
