//! Checks what is already running: once for the `audit` command, and continually in the server.

pub mod background;
pub mod lease;
pub mod listing;
pub mod pod_health;
pub mod reports;
pub mod scan;
mod storms;
