//! Layer indexes, manifests and configs on disk. Whatever goes wrong with them costs only a download.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use moka::notification::RemovalCause;
use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use serde::Serialize;
use serde::de::DeserializeOwned;

const USER_CACHE_BYTES: u64 = 512 << 20;
/// Another format gets another directory, so that no release misreads what another one wrote.
const FORMAT_DIRECTORY: &str = "layers-v7";
const BLOCK_BYTES: u64 = 4096;

#[derive(Clone)]
pub struct DiskCache {
    directory: PathBuf,
    /// The size of each file. A file that is evicted from here is deleted.
    sizes: Cache<PathBuf, u64>,
}

impl DiskCache {
    pub fn of_user() -> Option<Self> {
        Self::open(&crate::user_cache::directory()?, USER_CACHE_BYTES).ok()
    }

    pub fn open(parent: &Path, capacity: u64) -> std::io::Result<Self> {
        let directory = parent.join(FORMAT_DIRECTORY);
        std::fs::create_dir_all(&directory)?;
        let sizes = Cache::builder()
            .max_capacity(capacity)
            .eviction_policy(EvictionPolicy::lru())
            .weigher(|_, size: &u64| {
                u32::try_from(size.next_multiple_of(BLOCK_BYTES)).unwrap_or(u32::MAX)
            })
            .eviction_listener(|path: std::sync::Arc<PathBuf>, _, cause| {
                if cause != RemovalCause::Replaced {
                    let _ = std::fs::remove_file(&*path);
                }
            })
            .build();
        let entries = std::fs::read_dir(&directory)?.flatten();
        let mut files: Vec<_> = entries
            .filter_map(|entry| Some((entry.metadata().ok()?, entry.path())))
            .collect();
        files.sort_by_key(|(metadata, _)| metadata.modified().ok());
        files
            .into_iter()
            .for_each(|(metadata, path)| sizes.insert(path, metadata.len()));
        sizes.run_pending_tasks();
        Ok(Self { directory, sizes })
    }

    pub fn has(&self, name: &str) -> bool {
        self.sizes.get(&self.directory.join(name)).is_some()
    }

    pub fn bytes(&self) -> u64 {
        self.sizes.weighted_size()
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let path = self.directory.join(name);
        let read = || serde_json::from_slice(&zstd::decode_all(File::open(&path).ok()?).ok()?).ok();
        read().or_else(|| {
            self.sizes.invalidate(&path);
            None
        })
    }

    pub fn store(&self, name: &str, value: &impl Serialize) -> std::io::Result<()> {
        let mut encoder = zstd::Encoder::new(tempfile::NamedTempFile::new_in(&self.directory)?, 1)?;
        encoder.include_checksum(true)?;
        let mut buffered = BufWriter::new(&mut encoder);
        serde_json::to_writer(&mut buffered, value)?;
        buffered.flush()?;
        drop(buffered);
        let path = self.directory.join(name);
        let size = encoder.finish()?.persist(&path)?.metadata()?.len();
        self.sizes.insert(path, size);
        self.sizes.run_pending_tasks();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_to_its_capacity_across_restarts_and_drops_what_is_damaged() {
        let parent = tempfile::tempdir().unwrap();
        let disk = DiskCache::open(parent.path(), 3 * BLOCK_BYTES).unwrap();
        for name in ["a", "b", "c", "d"] {
            disk.store(name, &name.repeat(20)).unwrap();
        }
        assert_eq!(std::fs::read_dir(&disk.directory).unwrap().count(), 3);

        let disk = DiskCache::open(parent.path(), 3 * BLOCK_BYTES).unwrap();
        assert_eq!(
            (disk.has("a"), disk.load::<String>("d")),
            (false, Some("d".repeat(20)))
        );
        let mut bytes = std::fs::read(disk.directory.join("c")).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        std::fs::write(disk.directory.join("c"), bytes).unwrap();
        assert_eq!((disk.load::<String>("c"), disk.has("c")), (None, false));
    }
}
