//! Holds each verdict against what then happened, and keeps a small record of that.
//!
//! [`record`] is the stored format, [`outcome`] reads an apply's outcome from its pods, and [`keeper`] joins the two.

pub mod keeper;
mod outcome;
pub mod record;
pub mod store;
pub mod summary;
