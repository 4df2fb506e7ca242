//! Fetches the evidence that an evaluation lacked, within one set of time-outs.

pub mod answers;
mod pacing;
pub mod resolver;
pub mod timeouts;
