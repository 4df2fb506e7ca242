//! What a shell script does.

pub mod script;
pub mod syntax;
