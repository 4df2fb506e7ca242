//! All I/O with registries, and the caches that spare it.

mod challenge;
mod contents_table;
pub mod disk;
pub mod documents;
mod elf_headers;
mod excerpts;
pub mod failure;
pub mod guard;
pub mod indexer;
pub mod keychain;
pub mod layers;
pub mod login;
mod memory;
mod pace;
mod reading;
pub mod registries;
pub mod session;
mod table_formats;
pub mod transport;
pub mod unpack;
pub mod view;
