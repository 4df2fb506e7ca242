//! Parses other people's bytes in child processes of our own program, where a crash, a loop or an allocation cannot
//! hurt the server.
//!
//! [`child`] is the server's end and [`worker`] the child's. [`texts`] keeps children for scripts and configuration,
//! and remembers their results.

pub mod child;
pub mod memory;
pub mod texts;
pub mod wire;
pub mod worker;
