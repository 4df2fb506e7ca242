//! A limited number of slots, of which no one namespace or host can take all.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub struct Slots {
    all: Arc<Semaphore>,
    each: usize,
    by_key: Mutex<HashMap<String, Weak<Semaphore>>>,
}

/// Frees its slot when it is dropped.
pub struct Slot {
    _permits: [Option<OwnedSemaphorePermit>; 2],
}

impl Slots {
    pub fn new(total: usize, each: usize) -> Self {
        Self {
            all: Semaphore::new(total).into(),
            each,
            by_key: Mutex::default(),
        }
    }

    /// Only a key's own share stands in the common queue, so keys take turns.
    pub async fn take(&self, key: &str) -> Slot {
        let own = self.share_of(key).acquire_owned().await.ok();
        Slot {
            _permits: [own, self.all.clone().acquire_owned().await.ok()],
        }
    }

    fn share_of(&self, key: &str) -> Arc<Semaphore> {
        let mut by_key = self.by_key.lock();
        by_key.retain(|_, share| share.strong_count() > 0);
        let share = by_key
            .get(key)
            .and_then(Weak::upgrade)
            .unwrap_or_else(|| Semaphore::new(self.each).into());
        by_key.insert(key.to_owned(), Arc::downgrade(&share));
        share
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_key_gets_only_its_share() {
        let slots = Slots::new(2, 1);
        let first = slots.take("a").await;
        assert!(slots.take("a").now_or_never().is_none());
        let _second = slots.take("b").await;
        assert!(slots.take("c").now_or_never().is_none());
        drop(first);
        assert!(slots.take("c").now_or_never().is_some());
    }
}
