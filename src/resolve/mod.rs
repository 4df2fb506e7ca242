//! Fetches the evidence that an evaluation lacked, within one set of time-outs.

pub mod answers;
pub mod gaps;
mod image_waits;
pub mod pacing;
pub mod rehearsing;
pub mod resolver;
pub mod timeouts;
pub mod visibility;
pub mod warming;
