//! Short keys that stand in for names.

use std::hash::{DefaultHasher, Hash, Hasher};

/// Replicas of one build agree on it. Builds may not, so it names only what can be written anew.
pub fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
