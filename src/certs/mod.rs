//! Serving certificates, their rotation, and the trust that the API server puts in them.

pub mod certificate;
pub mod keeper;
pub mod rotation;
pub mod trust;
