//! Manifests in files: as workloads to check, and as evidence.

mod application_set;
mod argo;
pub mod build;
mod chart;
mod chart_copy;
mod deployers;
pub mod facts;
mod fetch;
pub mod files;
mod flux;
pub mod gap;
pub mod gather;
pub mod job;
mod known;
mod kustomize;
mod label_index;
pub mod origins;
mod placeholders;
mod plain;
mod project;
mod remote_base;
pub mod repository;
mod staging;
mod substitution;
mod tools;
pub mod unit;
pub mod workloads;
