//! The admission server. [`routes`] takes a request, and [`review`] carries it through to its response.

pub mod admission;
mod answers;
pub mod body;
pub mod connections;
pub mod coverage;
pub mod extension;
pub mod follow_up;
pub mod listener;
pub mod live_policy;
pub mod messages;
pub mod policy_objects;
pub mod private_entry;
pub mod registration;
pub mod rehearsal_review;
pub mod reporting;
pub mod response;
pub mod review;
pub mod routes;
mod scale_from_zero;
pub mod server;
