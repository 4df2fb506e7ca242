//! What the kubelet would do with a workload. Nothing here does I/O or words a finding.

pub mod annotations;
pub mod certainty;
pub mod container;
pub mod executables;
pub mod fidelity;
pub mod files;
pub mod forgotten_mount;
pub mod inherited;
pub mod keys;
pub mod launch;
pub mod pod;
pub mod pod_files;
pub mod privileges;
pub mod process;
pub mod program;
pub mod scope;
pub mod settings;
pub mod shell;
pub mod summary;
pub mod user;
pub mod variables;
