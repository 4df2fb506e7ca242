//! Kubernetes objects as we read them: only the fields that rules need. Nothing here knows of seaworthy.

pub mod image_ref;
pub mod json;
pub mod keyring;
pub mod kind;
pub mod location;
pub mod metadata;
pub mod node;
pub mod node_pool;
pub mod objects;
pub mod outline;
pub mod planned_secret;
pub mod pod;
pub mod quantity;
pub mod selector;
pub mod status;
pub mod volume;
pub mod workload;
pub mod yaml;
pub mod yaml_dialect;
