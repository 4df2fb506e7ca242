//! The command line's cache of layer indexes. Whatever goes wrong with it costs only a download.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use crate::evidence::layer::Layer;

const MAX_BYTES: u64 = 512 << 20;

#[derive(Clone)]
pub struct DiskCache(PathBuf);

impl DiskCache {
    pub fn of_user() -> Option<Self> {
        let base = std::env::var_os("XDG_CACHE_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
        let directory = base.join("seaworthy/layers-v3");
        std::fs::create_dir_all(&directory).ok()?;
        Some(Self(directory)).inspect(Self::prune)
    }

    fn path(&self, digest: &str) -> PathBuf {
        self.0.join(digest.replace(':', "-"))
    }

    pub fn load(&self, digest: &str) -> Option<Layer> {
        serde_json::from_slice(&std::fs::read(self.path(digest)).ok()?).ok()
    }

    pub fn store(&self, digest: &str, layer: &Layer) -> Option<()> {
        let mut file = BufWriter::new(tempfile::NamedTempFile::new_in(&self.0).ok()?);
        serde_json::to_writer(&mut file, layer).ok()?;
        file.flush().ok()?;
        file.into_inner().ok()?.persist(self.path(digest)).ok().map(drop)
    }

    fn prune(&self) {
        let entries = std::fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
        files.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
        let mut total = 0;
        for (metadata, path) in files {
            total += metadata.len();
            if total > MAX_BYTES {
                let _ = std::fs::remove_file(path);
            }
        }
    }
}
