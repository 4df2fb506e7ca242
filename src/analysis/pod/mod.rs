//! What the API server, the scheduler and the kubelet do with a Pod.

pub mod ceiling;
pub mod injected;
pub mod placement;
pub mod pod_security;
pub mod pull;
pub mod rehearsal_plan;
pub mod resources;
pub mod storage;
pub mod sysctls;
