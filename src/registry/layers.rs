//! Layer indexes: made once for each digest, shared between images, and bounded in bytes.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::TryStreamExt;
use moka::policy::EvictionPolicy;
use parking_lot::Mutex;
use reqwest::Method;
use tokio::time::Instant;
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::disk::DiskCache;
use super::documents::Descriptor;
use super::failure::Failure;
use super::memory::DownloadMemory;
use super::session::Session;
use super::unpack::{MAX_LAYER_BYTES, index_layer};
use crate::evidence::image::Identity;
use crate::evidence::layer::{Layer, Layers};
use crate::k8s::image_ref::is_valid_digest;
use crate::slots::Slots;

const PARALLEL_DOWNLOADS: usize = 16;
const PARALLEL_DOWNLOADS_A_HOST: usize = 4;
/// A download is given up if it has waited this long for fewer bytes than this.
const DRIP: (Duration, usize) = (Duration::from_secs(10), 256 << 10);
/// How often the store hears that an image in use still needs its layers.
const TOUCH_INTERVAL: Duration = Duration::from_secs(1);

/// A digest, and the registry that this copy is kept for. Empty for the first copy, whoever fetched it.
pub type LayerKey = (String, String);

/// The layers of one image, lowest first. It does not keep them in memory: only the store does.
pub struct LayerSet {
    layers: Vec<(LayerKey, Weak<Layer>)>,
    touched: Mutex<Instant>,
    pub read: Instant,
}

impl LayerSet {
    pub fn of(layers: Vec<(LayerKey, Arc<Layer>)>) -> Self {
        let layers = layers.into_iter().map(|(key, layer)| (key, Arc::downgrade(&layer))).collect();
        Self { layers, touched: Mutex::new(Instant::now()), read: Instant::now() }
    }
}

#[derive(Clone)]
struct Fetched {
    layer: Arc<Layer>,
    origin: String,
    identity: Identity,
}

pub struct LayerStore {
    cache: moka::sync::Cache<LayerKey, Fetched>,
    /// A lock for each download, so that images which share a layer wait for one.
    turns: moka::sync::Cache<LayerKey, Arc<tokio::sync::Mutex<()>>>,
    downloads: Slots,
    memory: Arc<DownloadMemory>,
    disk: Option<DiskCache>,
    pub capacity: u64,
    pub downloaded_bytes: Arc<AtomicU64>,
}

impl LayerStore {
    pub fn new(capacity: u64, disk: Option<DiskCache>) -> Self {
        let weigh = |_: &LayerKey, fetched: &Fetched| u32::try_from(fetched.layer.bytes() + 512).unwrap_or(u32::MAX);
        let cache = moka::sync::Cache::builder()
            .max_capacity(capacity)
            .weigher(weigh)
            .eviction_policy(EvictionPolicy::lru())
            .build();
        let turns = moka::sync::Cache::builder().max_capacity(1024).eviction_policy(EvictionPolicy::lru()).build();
        Self {
            cache,
            turns,
            downloads: Slots::new(PARALLEL_DOWNLOADS, PARALLEL_DOWNLOADS_A_HOST),
            memory: DownloadMemory::of_container().into(),
            disk,
            capacity,
            downloaded_bytes: Arc::default(),
        }
    }

    /// `None` if one of them has been evicted.
    pub fn get(&self, set: &LayerSet, now: Instant) -> Option<Layers> {
        let due = set.touched.try_lock().filter(|touched| **touched + TOUCH_INTERVAL < now);
        let is_due = due.map(|mut touched| *touched = now).is_some();
        let find = |(key, known): &(LayerKey, Weak<Layer>)| {
            known.upgrade().filter(|_| !is_due).or_else(|| Some(self.cache.get(key)?.layer))
        };
        set.layers.iter().map(find).collect::<Option<_>>().map(Layers)
    }

    pub fn bytes(&self) -> u64 {
        self.cache.run_pending_tasks();
        self.cache.weighted_size()
    }

    /// Anyone can put any digest in a manifest of their own. So a layer that took credentials is shared only with
    /// those to whom the same registry would give it.
    pub async fn fetch(&self, session: &Session, descriptor: &Descriptor) -> Result<(LayerKey, Arc<Layer>), Failure> {
        let digest = &descriptor.digest;
        if descriptor.size > MAX_LAYER_BYTES {
            return Err(Failure::unusable("a layer is larger than 4 GiB"));
        } else if !descriptor.is_archive() || !is_valid_digest(digest) {
            return Err(Failure::unusable("a layer is not a tar archive"));
        }
        for kept_for in ["", &session.origin] {
            let key = (digest.clone(), kept_for.to_owned());
            let turn = self.turns.get_with_by_ref(&key, Arc::default);
            let _turn = turn.lock().await;
            let Some(known) = self.cache.get(&key) else {
                let layer = Arc::new(self.download(session, digest).await?);
                self.cache.insert(
                    key.clone(),
                    Fetched {
                        layer: layer.clone(),
                        origin: session.origin.clone(),
                        identity: session.identity.clone(),
                    },
                );
                self.cache.run_pending_tasks();
                return Ok((key, layer));
            };
            if known.identity == Identity::Anonymous || known.origin == session.origin {
                if ![&Identity::Anonymous, &session.identity].contains(&&known.identity) {
                    session.request(Method::HEAD, &format!("blobs/{digest}")).await?;
                }
                return Ok((key, known.layer));
            }
        }
        Err(Failure::unusable("a layer could not be kept"))
    }

    async fn download(&self, session: &Session, digest: &str) -> Result<Layer, Failure> {
        if let Some(layer) = self.disk.as_ref().and_then(|disk| disk.load(digest)) {
            return Ok(layer);
        }
        let slot = self.downloads.take(&session.origin).await;
        let counter = self.downloaded_bytes.clone();
        let chunks = session
            .part("blobs", digest)
            .await?
            .bytes_stream()
            .map_err(|error| std::io::Error::other(Failure::from(error)));
        let blob = SyncIoBridge::new(StreamReader::new(
            chunks.inspect_ok(move |chunk| _ = counter.fetch_add(chunk.len() as u64, Ordering::Relaxed)),
        ));
        let (digest, disk, memory) = (digest.to_owned(), self.disk.clone(), self.memory.clone());
        let indexing = tokio::task::spawn_blocking(move || {
            // This goes on even if its caller has given up.
            let (_slot, mut share) = (slot, memory.share());
            let blob = Steady { blob, waited: Duration::ZERO, received: 0 };
            let layer = index_layer(blob, &digest, &mut |bytes| share.grow_to(bytes))
                .map_err(|error| Failure::unusable(format!("layer {} cannot be read: {error}", &digest[..19])))?;
            disk.and_then(|disk| disk.store(&digest, &layer));
            Ok(layer)
        });
        indexing.await.map_err(Failure::unusable)?
    }
}

/// Fails a download that only drips. Time spent unpacking, or waiting for memory, does not count.
struct Steady<R> {
    blob: R,
    waited: Duration,
    received: usize,
}

impl<R: std::io::Read> std::io::Read for Steady<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let asked = Instant::now();
        let count = self.blob.read(buffer)?;
        (self.waited, self.received) = (self.waited + asked.elapsed(), self.received + count);
        if self.received >= DRIP.1 {
            (self.waited, self.received) = (Duration::ZERO, 0);
        } else if self.waited > DRIP.0 {
            return Err(std::io::Error::other("less than 256 KiB of it came in 10 s"));
        }
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_download_that_drips_is_given_up() {
        let read =
            |received| std::io::Read::read(&mut Steady { blob: &b"x"[..], waited: 2 * DRIP.0, received }, &mut [0]);
        assert!(read(0).is_err() && read(DRIP.1).is_ok());
    }
}
