//! Edits of ConfigMaps, Secrets and ServiceAccounts that break the next start of a running workload.
//!
//! [`edit`] tells harmless edits from the rest, [`users`] finds the workloads, and [`review`] compares their findings.

pub mod edit;
pub mod review;
mod users;
