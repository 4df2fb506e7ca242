//! One memory budget for all the children that read layers. None may raise its limit before this has granted it.

use std::io;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// A download that needs more than this must leave as much again, twice over, for the others.
const SMALL_SHARE: usize = 24 << 20;
/// Downloads that each wait for the other's memory give up after this.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub struct DownloadMemory {
    capacity: usize,
    used: Mutex<usize>,
    freed: Condvar,
}

/// What one download holds. It is freed on drop.
pub struct Share<'a> {
    memory: &'a DownloadMemory,
    bytes: usize,
}

impl DownloadMemory {
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            used: Mutex::new(0),
            freed: Condvar::new(),
        }
    }

    pub fn share(&self) -> Share<'_> {
        Share {
            memory: self,
            bytes: 0,
        }
    }
}

impl Share<'_> {
    /// Blocks until there is room. Nothing queues, so a large download that waits does not hold up small ones.
    pub fn grow_to(&mut self, bytes: usize) -> io::Result<()> {
        let DownloadMemory {
            capacity,
            used,
            freed,
        } = self.memory;
        let Some(more) = bytes.checked_sub(self.bytes).filter(|more| *more > 0) else {
            return Ok(());
        };
        let room = capacity.saturating_sub(if bytes > SMALL_SHARE {
            2 * SMALL_SHARE
        } else {
            0
        });
        let mut used = used.lock();
        if bytes > room
            || freed
                .wait_while_for(&mut used, |used| *used + more > room, LONGEST_WAIT)
                .timed_out()
        {
            return Err(io::Error::other(format!(
                "it needs {} MiB of memory, which is not free",
                bytes >> 20
            )));
        }
        (*used, self.bytes) = (*used + more, bytes);
        Ok(())
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        *self.memory.used.lock() -= self.bytes;
        self.memory.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_downloads_take_turns_and_leave_room_for_small_ones() {
        let memory = DownloadMemory::new(192 << 20);
        assert!(memory.share().grow_to(160 << 20).is_err());
        let mut first = memory.share();
        first.grow_to(128 << 20).unwrap();
        std::thread::scope(|threads| {
            let second = threads.spawn(|| memory.share().grow_to(128 << 20));
            std::thread::sleep(Duration::from_millis(50));
            assert!(memory.share().grow_to(10 << 20).is_ok() && !second.is_finished());
            drop(first);
            assert!(second.join().unwrap().is_ok());
        });
    }
}
