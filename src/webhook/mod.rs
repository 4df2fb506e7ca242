//! The admission server. [`routes`] takes a request, and [`review`] carries it through to its response.

pub mod admission;
pub mod body;
pub mod connections;
pub mod coverage;
pub mod extension;
pub mod follow_up;
pub mod listener;
pub mod live_policy;
pub mod messages;
pub mod policy_objects;
pub mod registration;
pub mod rehearsal_entry;
pub mod rehearsal_review;
pub mod reporting;
pub mod response;
pub mod review;
pub mod routes;
mod scale_from_zero;
pub mod server;
