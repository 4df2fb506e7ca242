//! The annotations by which a workload's author speaks to seaworthy.

use crate::evidence::pods::PATCHED_ANNOTATION;
use crate::k8s::metadata::Metadata;

pub const MAX_REPLICAS_ANNOTATION: &str = "seaworthy.dev/max-replicas";
pub const IMAGE_PATHS_ANNOTATION: &str = "seaworthy.dev/image-paths";
pub const ALLOW_ANNOTATION: &str = "seaworthy.dev/allow";

/// Whether the record of an object's patches names a rule.
pub fn was_patched(metadata: &Metadata, rule: &str) -> bool {
    let record = metadata.annotations.get(PATCHED_ANNOTATION);
    record.is_some_and(|record| {
        record
            .split("; ")
            .any(|entry| entry.split(':').next() == Some(rule))
    })
}
