//! The real program, driven as its users drive it: from a shell, and through kubectl and a real API server.

mod admission;
mod audit;
mod ceilings;
mod ci;
mod command_line;
mod cost;
mod edits;
mod evidence;
mod faults;
mod first_apply;
mod floods;
mod git_ops;
mod harness;
mod images;
mod install;
mod outcomes;
mod policy_objects;
mod properties;
mod registries;
mod released;
mod repositories;
mod secrets;
mod server;
mod storms;
mod synthetic;
mod upstream;
