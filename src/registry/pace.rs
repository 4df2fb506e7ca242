//! The speed of a download: not too slow to be worth waiting for, and in the background not too fast or too much.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A download is given up if it has waited this long for fewer bytes than this.
const DRIP: (Duration, usize) = (Duration::from_secs(10), 256 << 10);
const DAY: Duration = Duration::from_secs(24 * 3600);

/// Fails a download that only drips. Time spent unpacking, or waiting for memory, does not count.
pub struct Steady<R> {
    blob: R,
    waited: Duration,
    received: usize,
}

impl<R> Steady<R> {
    pub fn new(blob: R) -> Self {
        Self {
            blob,
            waited: Duration::ZERO,
            received: 0,
        }
    }
}

impl<R: Read> Read for Steady<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let asked = Instant::now();
        let count = self.blob.read(buffer)?;
        (self.waited, self.received) = (self.waited + asked.elapsed(), self.received + count);
        if self.received >= DRIP.1 {
            (self.waited, self.received) = (Duration::ZERO, 0);
        } else if self.waited > DRIP.0 {
            return Err(io::Error::other("less than 256 KiB of it came in 10 s"));
        }
        Ok(count)
    }
}

/// Counts the reviews that wait for one layer: each holds a clone.
pub type Waiters = Arc<()>;

/// Holds a background download to a bandwidth, for as long as no review waits for it.
pub struct Throttled<R> {
    blob: R,
    bytes_a_second: Option<u64>,
    waiters: std::sync::Weak<()>,
    due: Instant,
}

impl<R> Throttled<R> {
    pub fn new(blob: R, bytes_a_second: Option<u64>, waiters: &Waiters) -> Self {
        Self {
            blob,
            bytes_a_second,
            waiters: Arc::downgrade(waiters),
            due: Instant::now(),
        }
    }
}

impl<R: Read> Read for Throttled<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.blob.read(buffer)?;
        if let Some(rate) = self
            .bytes_a_second
            .filter(|_| self.waiters.strong_count() <= 1)
        {
            self.due += Duration::from_secs_f64(count as f64 / rate.max(1) as f64);
            std::thread::sleep(self.due.saturating_duration_since(Instant::now()));
        }
        Ok(count)
    }
}

/// What background downloads have taken, in periods of 24 hours.
pub struct DailyUse(Mutex<(Instant, u64)>);

impl Default for DailyUse {
    fn default() -> Self {
        Self(Mutex::new((Instant::now(), 0)))
    }
}

impl DailyUse {
    /// Books the bytes if the limit has room for all of them.
    pub fn take(&self, bytes: u64, limit: u64) -> bool {
        let (since, used) = &mut *self.0.lock();
        if since.elapsed() >= DAY {
            (*since, *used) = (Instant::now(), 0);
        }
        let has_room = used.saturating_add(bytes) <= limit;
        *used += if has_room { bytes } else { 0 };
        has_room
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_throttle_is_lifted_by_a_review_that_waits() {
        let time = |waiters: &Waiters, bytes_a_second| {
            let started = Instant::now();
            let mut blob =
                Throttled::new(io::repeat(0).take(100_000), Some(bytes_a_second), waiters);
            io::copy(&mut blob, &mut io::sink()).unwrap();
            started.elapsed()
        };
        let waiters = Waiters::default();
        assert!(time(&waiters, 500_000) >= Duration::from_millis(199));
        let _review = waiters.clone();
        assert!(time(&waiters, 5_000) < Duration::from_secs(10));
    }

    #[test]
    fn a_day_has_room_only_for_whole_layers() {
        let used = DailyUse::default();
        assert_eq!(
            [60, 50, 40, 1].map(|bytes| used.take(bytes, 100)),
            [true, false, true, false]
        );
    }

    #[test]
    fn a_download_that_drips_is_given_up() {
        let read = |received| {
            Steady {
                blob: &b"x"[..],
                waited: 2 * DRIP.0,
                received,
            }
            .read(&mut [0])
        };
        assert!(read(0).is_err() && read(DRIP.1).is_ok());
    }
}
