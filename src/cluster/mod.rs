//! All I/O with the API server.

pub mod access;
pub mod api_server;
pub mod canary;
pub mod client;
pub mod connection;
pub mod definitions;
pub mod events;
pub mod index;
pub mod installed_policy;
pub mod live;
pub mod questions;
pub mod watch;
pub mod webhooks;
