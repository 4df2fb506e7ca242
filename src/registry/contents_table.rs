//! The table of contents of an eStargz or zstd:chunked layer, fetched by range.
//!
//! Nothing ties a table to the archive that a runtime unpacks, so it may show that a file is there, and never that one is not.

use std::ops::Range;
use std::sync::Arc;

use super::documents::Descriptor;
use super::indexer::{Blob, Indexer, ServedBlob};
use super::session::Session;
use crate::evidence::layer::Layer;

const ESTARGZ_DIGEST: &str = "containerd.io/snapshot/stargz/toc.digest";
const ESTARGZ_FOOTER_BYTES: u64 = 51;
/// Podman writes the first, and stargz-snapshotter the second.
const CHUNKED_PREFIXES: [&str; 2] = [
    "io.github.containers.zstd-chunked",
    "io.containers.zstd-chunked",
];

pub struct ContentsTable<'a> {
    pub digest: &'a str,
    layer: &'a Descriptor,
    /// Where a zstd:chunked table lies. An eStargz layer says so in its footer.
    position: Option<Range<u64>>,
}

impl<'a> ContentsTable<'a> {
    pub fn of(layer: &'a Descriptor) -> Option<Self> {
        let chunked = |prefix: &str| {
            let annotation = |name| layer.annotations.get(&format!("{prefix}.manifest-{name}"));
            let mut numbers = annotation("position")?.split(':').map(str::parse::<u64>);
            let (offset, length) = (numbers.next()?.ok()?, numbers.next()?.ok()?);
            Some(Self {
                digest: annotation("checksum")?,
                layer,
                position: Some(offset..offset.checked_add(length)?),
            })
        };
        let estargz = || {
            Some(Self {
                digest: layer.annotations.get(ESTARGZ_DIGEST)?,
                layer,
                position: None,
            })
        };
        CHUNKED_PREFIXES
            .into_iter()
            .find_map(chunked)
            .or_else(estargz)
    }

    /// `None` if anything is amiss, since the layer itself is on its way.
    pub async fn fetch(&self, session: &Session, indexer: &Arc<Indexer>) -> Option<Layer> {
        let digest = self.digest.to_owned();
        let blob = if self.position.is_some() {
            Blob::ChunkedTable(digest)
        } else {
            Blob::EStargzTable(digest)
        };
        let served = ServedBlob {
            origin: session.origin.clone(),
            repository: session.repository.clone(),
            blob,
        };
        if indexer.is_fatal(&served).is_some() {
            return None;
        }
        let read = async |range| session.blob_range(&self.layer.digest, range).await.ok();
        let position = match self.position.clone() {
            Some(position) => position,
            None => {
                let footer_start = self.layer.size.checked_sub(ESTARGZ_FOOTER_BYTES)?;
                estargz_offset(&read(footer_start..self.layer.size).await?)?..footer_start
            }
        };
        let (compressed, indexer) = (read(position).await?, indexer.clone());
        tokio::task::spawn_blocking(move || indexer.index(&served, &compressed[..]).ok())
            .await
            .ok()?
    }
}

/// The footer is an empty gzip member, whose extra field has 16 hexadecimal digits and `STARGZ`.
fn estargz_offset(footer: &[u8]) -> Option<u64> {
    let digits = footer.get(16..38)?.strip_suffix(b"STARGZ")?;
    u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
