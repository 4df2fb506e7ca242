//! What particular programs do with their flags, variables and configuration, as the program table says.

pub mod config;
pub mod invocation;
pub mod modules;
pub mod options;
pub mod pairs;
pub mod syntax_fault;
pub mod table;
mod xml;
