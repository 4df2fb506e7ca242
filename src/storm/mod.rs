//! The storm breaker: counts of pods and Jobs, and the limits on them.

pub mod breaker;
pub mod counts;
pub mod owners;
mod tally;
