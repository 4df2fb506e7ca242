//! Short keys that stand in for names.

use std::hash::{DefaultHasher, Hash, Hasher};

use ring::rand::{SecureRandom, SystemRandom};

/// Replicas of one build agree on it. Builds may not, so it names only what can be written anew.
pub fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    hex(ring::digest::digest(&ring::digest::SHA256, bytes).as_ref())
}

/// Of so many bytes.
pub fn random_hex(bytes: usize) -> String {
    let mut random = vec![0; bytes];
    SystemRandom::new()
        .fill(&mut random)
        .expect("the system has a source of randomness");
    hex(&random)
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
