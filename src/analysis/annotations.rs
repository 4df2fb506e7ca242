//! The annotations by which a workload's author speaks to seaworthy.

pub const MAX_REPLICAS_ANNOTATION: &str = "seaworthy.dev/max-replicas";
pub const IMAGE_PATHS_ANNOTATION: &str = "seaworthy.dev/image-paths";
pub const ALLOW_ANNOTATION: &str = "seaworthy.dev/allow";
/// Our record of the patches that we made.
pub const PATCHED_ANNOTATION: &str = "seaworthy.dev/patched";
