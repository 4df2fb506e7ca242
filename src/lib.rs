//! An admission webhook and command line that refuse Kubernetes workloads which could never run.
//!
//! The interface is the `seaworthy` program; the library only lets another binary embed it.
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     seaworthy::run()
//! }
//! ```
#![forbid(unsafe_code)]

mod audit;
mod cli;
mod cluster;
mod engine;
mod fix;
mod inquiry;
mod manifests;
mod model;
mod output;
mod policy;
mod registry;
mod rules;
#[cfg(test)]
mod testing;
mod tls;
mod webhook;

pub use cli::run;
