//! Our own logins to registries. They let us read an image, and prove nothing about a node's pull.

mod aws;
mod azure;
pub mod cloud;
pub mod docker_config;
mod google;
mod grant;
pub mod own;
