//! What the kubelet would do with a workload. Nothing here does I/O or words a finding.

pub mod annotations;
pub mod certainty;
pub mod container;
pub mod endless;
pub mod env_from;
pub mod executables;
pub mod files;
pub mod forgotten_mount;
pub mod injected;
pub mod launch;
pub mod listening;
pub mod path_role;
pub mod path_use;
pub mod placement;
pub mod pull;
pub mod resources;
pub mod scope;
pub mod settings;
pub mod shell;
pub mod summary;
pub mod variables;
