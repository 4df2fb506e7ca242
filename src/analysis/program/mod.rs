//! What a program does with its flags, variables and configuration: as the program table says, or else as inferred.

pub mod certainty;
pub mod config;
mod entry_paths;
pub mod infer;
pub mod invocation;
pub mod listeners;
pub mod modules;
pub mod pairs;
pub mod path_use;
pub mod settings;
pub mod syntax_fault;
pub mod table;
mod tool_paths;
pub mod usage;
pub mod vocabulary;
mod xml;
