//! Starts one Pod of a workload with no network, and tells what became of it. `docs/rehearsal.md` explains it.
//!
//! [`pod`] and [`copies`] make its objects, [`rehearser`] runs them, and [`judge`] reads their status.
//! [`seal`] and [`observer`] are the two programs of ours that run inside the Pod.

pub mod copies;
mod doubts;
pub mod guards;
mod identity;
mod judge;
mod last_words;
pub mod observer;
pub mod pod;
pub mod rehearser;
pub mod revisions;
mod run;
#[cfg(target_os = "linux")]
pub mod seal;
pub mod surroundings;
