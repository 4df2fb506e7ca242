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

mod analysis;
mod audit;
mod budget;
mod certs;
mod check;
mod cli;
mod cluster;
mod doctor;
mod edits;
mod engine;
mod evidence;
mod fix;
mod hash;
mod history;
mod json_size;
mod k8s;
mod manifests;
mod output;
mod paths;
mod policy;
mod registry;
mod rehearsal;
mod resolve;
mod rules;
mod sandbox;
mod slots;
mod storm;
#[cfg(test)]
mod testing;
mod text;
mod tls;
mod user_cache;
mod webhook;

pub use cli::run;
