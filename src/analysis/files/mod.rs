//! The files that a container sees.

pub mod access;
pub mod listing;
pub mod loading;
pub mod mount;
pub mod view;
