//! Layer indexes: made once for each digest, shared between images, and bounded in bytes.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::TryStreamExt;
use moka::policy::EvictionPolicy;
use parking_lot::Mutex;
use reqwest::Method;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::disk::DiskCache;
use super::documents::Descriptor;
use super::failure::Failure;
use super::indexer::{Blob, IndexError, Indexer, ServedBlob};
use super::pace::{DailyUse, Steady, Throttled, Waiters};
use super::session::Session;
use super::unpack::{Hasher, MAX_LAYER_BYTES};
use crate::evidence::image::Identity;
use crate::evidence::layer::{Layer, Layers};
use crate::k8s::image_ref::is_valid_digest;
use crate::slots::Slots;

const PARALLEL_DOWNLOADS: usize = 12;
const PARALLEL_DOWNLOADS_A_HOST: usize = 4;
/// How often the store hears that an image in use still needs its layers.
const TOUCH_INTERVAL: Duration = Duration::from_secs(1);

/// A digest, and the registry that this copy is kept for. Empty for the first copy, whoever fetched it.
pub type LayerKey = (String, String);

/// The layers of one image, lowest first. It does not keep them in memory: only the store does.
pub struct LayerSet {
    layers: Vec<(LayerKey, Weak<Layer>)>,
    touched: Mutex<Instant>,
}

impl LayerSet {
    pub fn of(layers: Vec<(LayerKey, Arc<Layer>)>) -> Self {
        let layers = layers
            .into_iter()
            .map(|(key, layer)| (key, Arc::downgrade(&layer)))
            .collect();
        Self {
            layers,
            touched: Mutex::new(Instant::now()),
        }
    }
}

/// Whoever holds its lock downloads a layer, so that images which share that layer wait for one download.
#[derive(Default)]
struct Turn {
    lock: tokio::sync::Mutex<()>,
    waiters: Waiters,
}

/// What the store has of a layer for one session.
pub enum Kept {
    Present(LayerKey, Arc<Layer>),
    /// With the key to keep it under.
    Missing(LayerKey),
}

#[derive(Clone, Serialize, Deserialize)]
struct Fetched {
    layer: Arc<Layer>,
    origin: String,
    identity: Identity,
    /// A review has needed it since it came into memory.
    #[serde(skip)]
    is_wanted: Arc<AtomicBool>,
}

pub struct LayerStore {
    cache: moka::sync::Cache<LayerKey, Fetched>,
    turns: moka::sync::Cache<LayerKey, Arc<Turn>>,
    background_use: DailyUse,
    /// Each read holds an index several times over while it is decoded.
    disk_reads: tokio::sync::Semaphore,
    downloads: Slots,
    pub indexer: Arc<Indexer>,
    disk: Option<DiskCache>,
    pub capacity: u64,
    pub downloaded_bytes: Arc<AtomicU64>,
}

impl LayerStore {
    pub fn new(capacity: u64, disk: Option<DiskCache>) -> Self {
        let weigh = |_: &LayerKey, fetched: &Fetched| {
            u32::try_from(fetched.layer.bytes() + 512).unwrap_or(u32::MAX)
        };
        let cache = moka::sync::Cache::builder()
            .max_capacity(capacity)
            .weigher(weigh)
            .eviction_policy(EvictionPolicy::lru())
            .build();
        let turns = moka::sync::Cache::builder()
            .max_capacity(1024)
            .eviction_policy(EvictionPolicy::lru())
            .build();
        Self {
            cache,
            turns,
            background_use: DailyUse::default(),
            disk_reads: tokio::sync::Semaphore::new(2),
            downloads: Slots::new(PARALLEL_DOWNLOADS, PARALLEL_DOWNLOADS_A_HOST),
            indexer: Arc::default(),
            disk,
            capacity,
            downloaded_bytes: Arc::default(),
        }
    }

    /// `None` if one of them has been evicted.
    pub fn get(&self, set: &LayerSet, now: Instant) -> Option<Layers> {
        let due = set
            .touched
            .try_lock()
            .filter(|touched| **touched + TOUCH_INTERVAL < now);
        let is_due = due.map(|mut touched| *touched = now).is_some();
        let find = |(key, known): &(LayerKey, Weak<Layer>)| {
            known
                .upgrade()
                .filter(|_| !is_due)
                .or_else(|| Some(self.cache.get(key)?.layer))
        };
        set.layers
            .iter()
            .map(find)
            .collect::<Option<_>>()
            .map(Layers)
    }

    pub fn bytes(&self) -> u64 {
        self.cache.run_pending_tasks();
        self.cache.weighted_size()
    }

    /// Once a quarter of the memory is used, leaves to the disk what only the background has read.
    pub fn shed(&self) {
        let Some(disk) = self
            .disk
            .as_ref()
            .filter(|_| self.bytes() > self.capacity / 4)
        else {
            return;
        };
        for (key, fetched) in &self.cache {
            if !fetched.is_wanted.load(Ordering::Relaxed) && disk.has(&file_name(&key)) {
                self.cache.invalidate(&*key);
            }
        }
    }

    pub fn disk_bytes(&self) -> u64 {
        self.disk.as_ref().map_or(0, DiskCache::bytes)
    }

    /// Whether the layer can most likely be had without a download.
    pub fn holds(&self, digest: &str) -> bool {
        let key = (digest.to_owned(), String::new());
        self.cache.contains_key(&key)
            || self
                .disk
                .as_ref()
                .is_some_and(|disk| disk.has(&file_name(&key)))
    }

    /// Anyone can put any digest in a manifest of their own. So a layer that took credentials is shared only with
    /// those to whom the same registry would give it.
    pub async fn find(&self, session: &Session, descriptor: &Descriptor) -> Result<Kept, Failure> {
        let digest = &descriptor.digest;
        if descriptor.size > MAX_LAYER_BYTES {
            return Err(Failure::unusable("a layer is larger than 4 GiB"));
        } else if !descriptor.is_archive() || !is_valid_digest(digest) {
            return Err(Failure::unusable("a layer is not a tar archive"));
        }
        for kept_for in ["", &session.origin] {
            let key = (digest.clone(), kept_for.to_owned());
            let Some(known) = self.load(&key).await else {
                return Ok(Kept::Missing(key));
            };
            if known.identity == Identity::Anonymous || known.origin == session.origin {
                if ![&Identity::Anonymous, &session.identity].contains(&&known.identity) {
                    session
                        .request(Method::HEAD, &format!("blobs/{digest}"))
                        .await?;
                }
                known
                    .is_wanted
                    .fetch_or(!session.is_background, Ordering::Relaxed);
                return Ok(Kept::Present(key, known.layer));
            }
        }
        Err(Failure::unusable("a layer could not be kept"))
    }

    /// Downloads a layer that [`Self::find`] has missed, unless another image's read gets it first.
    pub async fn fetch(
        &self,
        session: &Session,
        descriptor: &Descriptor,
        key: LayerKey,
    ) -> Result<(LayerKey, Arc<Layer>), Failure> {
        let turn = self.turns.get_with_by_ref(&key, Arc::default);
        let _waiter = (!session.is_background).then(|| turn.waiters.clone());
        let _lock = turn.lock.lock().await;
        let key = match self.find(session, descriptor).await? {
            Kept::Present(key, layer) => return Ok((key, layer)),
            Kept::Missing(key) => key,
        };
        let allowed = session.settings.images.warming.bytes_a_day();
        if session.is_background && !self.background_use.take(descriptor.size, allowed) {
            return Err(Failure::unusable(
                "images.warming allows no further download today",
            ));
        }
        let fetched = self
            .download(session, descriptor, &key, &turn.waiters)
            .await?;
        fetched
            .is_wanted
            .store(!session.is_background, Ordering::Relaxed);
        self.keep(&key, &fetched);
        Ok((key, fetched.layer))
    }

    fn keep(&self, key: &LayerKey, fetched: &Fetched) {
        self.cache.insert(key.clone(), fetched.clone());
        self.cache.run_pending_tasks();
    }

    /// From memory, or else from the disk.
    async fn load(&self, key: &LayerKey) -> Option<Fetched> {
        if let Some(known) = self.cache.get(key) {
            return Some(known);
        }
        let (disk, name) = (self.disk.clone()?, file_name(key));
        let _slot = self.disk_reads.acquire().await;
        let loaded = tokio::task::spawn_blocking(move || disk.load(&name))
            .await
            .ok()??;
        self.keep(key, &loaded);
        Some(loaded)
    }

    async fn download(
        &self,
        session: &Session,
        Descriptor { digest, size, .. }: &Descriptor,
        key: &LayerKey,
        waiters: &Waiters,
    ) -> Result<Fetched, Failure> {
        let (origin, identity) = (session.origin.clone(), session.identity.clone());
        let served = ServedBlob {
            origin: origin.clone(),
            repository: session.repository.clone(),
            blob: Blob::Archive(digest.clone()),
        };
        let short_digest = digest[..19].to_owned();
        let unreadable = move |error: IndexError| {
            Failure::unusable(format!("layer {short_digest} cannot be read: {error}"))
        };
        if let Some(death) = self.indexer.is_fatal(&served) {
            return Err(unreadable(death.into()));
        }
        let slot = self.downloads.take(&session.origin).await;
        let counter = self.downloaded_bytes.clone();
        let chunks = session
            .part("blobs", digest)
            .await?
            .bytes_stream()
            .map_err(|error| std::io::Error::other(Failure::from(error)))
            .inspect_ok(move |chunk| _ = counter.fetch_add(chunk.len() as u64, Ordering::Relaxed));
        let bandwidth = session
            .is_background
            .then(|| session.settings.images.warming.bandwidth());
        let blob = Throttled::new(
            Steady::new(SyncIoBridge::new(StreamReader::new(chunks))),
            bandwidth,
            waiters,
        );
        // The day's allowance was charged with the size that the manifest gives.
        let blob = std::io::Read::take(
            blob,
            if session.is_background {
                *size
            } else {
                u64::MAX
            },
        );
        let (name, disk, indexer) = (file_name(key), self.disk.clone(), self.indexer.clone());
        let indexing = tokio::task::spawn_blocking(move || {
            // This goes on even if its caller has given up.
            let _slot = slot;
            let layer = indexer.index(&served, blob).map_err(unreadable)?;
            let fetched = Fetched {
                layer: layer.into(),
                origin,
                identity,
                is_wanted: Arc::default(),
            };
            if let Some(Err(error)) = disk.map(|disk| disk.store(&name, &fetched)) {
                tracing::warn!(
                    error = error.to_string(),
                    "cannot keep a layer's index on disk"
                );
            }
            Ok(fetched)
        });
        indexing.await.map_err(Failure::unusable)?
    }
}

fn file_name((digest, kept_for): &LayerKey) -> String {
    Hasher::digest_of("sha256:", format!("{digest} {kept_for}").as_bytes()).replace(':', "-")
}
