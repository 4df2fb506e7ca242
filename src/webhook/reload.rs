//! Takes up a changed policy file while serving.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::server::Server;
use crate::policy::Policy;
use crate::policy::action::Mode;

/// `mode`: the command line's, which overrides the file's.
pub async fn follow_policy(server: Arc<Server>, path: PathBuf, mode: Option<Mode>) {
    let mut seen = std::fs::read(&path).ok();
    let mut tried = seen.clone();
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        let bytes = std::fs::read(&path).ok();
        // A file that is being written can be empty or cut short, and still be a valid policy.
        let is_steady = std::mem::replace(&mut seen, bytes.clone()) == bytes;
        if !is_steady || bytes == tried {
            continue;
        }
        tried = bytes;
        let loaded = Policy::load(Some(&path))
            .inspect_err(|error| tracing::error!(error = error.to_string(), "keeping the last good policy"));
        server.metrics.policy_is_current.set(loaded.is_ok().into());
        if let Ok(mut policy) = loaded {
            policy.mode = mode.unwrap_or(policy.mode);
            tracing::info!(mode = policy.mode.name(), "loaded a new policy");
            server.policy.store(Arc::new(policy));
        }
    }
}
