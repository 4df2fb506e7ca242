//! The files that a container sees.

pub mod listing;
pub mod mount;
pub mod view;
