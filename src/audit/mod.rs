//! Checks what is already running: once for the `audit` command, and continually in the server.

pub mod background;
mod failing;
pub mod lease;
pub mod listing;
pub mod pod_health;
pub mod reports;
mod revisions;
pub mod scan;
mod storms;
pub mod target;
