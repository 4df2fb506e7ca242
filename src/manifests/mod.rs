//! Manifests in files: as workloads to check, and as evidence.

pub mod build;
pub mod facts;
pub mod files;
pub mod flux;
mod label_index;
pub mod origins;
pub mod repository;
mod tools;
pub mod workloads;
