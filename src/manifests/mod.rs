//! Manifests in files: as workloads to check, and as evidence.

pub mod build;
pub mod facts;
pub mod files;
pub mod flux;
pub mod origins;
pub mod repository;
pub mod workloads;
