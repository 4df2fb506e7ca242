//! What is known about the cluster and about images, as present, absent or unknown, and the traits that serve it.

pub mod cluster;
pub mod facts;
pub mod image;
pub mod inventory;
pub mod layer;
pub mod lookup;
mod planned_secret;
pub mod pod_counts;
pub mod pods;
pub mod rehearsal;
pub mod spec_summary;
pub mod written;
