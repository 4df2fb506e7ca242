//! The table of contents of an eStargz or zstd:chunked layer, fetched by range.
//!
//! Nothing ties a table to the archive that a runtime unpacks, so it may show that a file is there, and never that one is not.

use std::io::Read;
use std::ops::Range;

use serde::Deserialize;

use super::documents::Descriptor;
use super::session::Session;
use super::unpack::Hasher;
use crate::evidence::layer::{Attributes, EntryKind, Layer};

const ESTARGZ_DIGEST: &str = "containerd.io/snapshot/stargz/toc.digest";
const ESTARGZ_FOOTER_BYTES: u64 = 51;
/// Podman writes the first, and stargz-snapshotter the second.
const CHUNKED_PREFIXES: [&str; 2] = ["io.github.containers.zstd-chunked", "io.containers.zstd-chunked"];
const MAX_JSON_BYTES: u64 = 16 << 20;

pub struct ContentsTable<'a> {
    pub digest: &'a str,
    layer: &'a Descriptor,
    /// Where a zstd:chunked table lies. An eStargz layer says so in its footer.
    position: Option<Range<u64>>,
}

#[derive(Deserialize)]
struct Listed {
    entries: Vec<ListedEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ListedEntry {
    name: String,
    r#type: String,
    link_name: String,
    mode: u32,
}

impl<'a> ContentsTable<'a> {
    pub fn of(layer: &'a Descriptor) -> Option<Self> {
        let chunked = |prefix: &str| {
            let annotation = |name| layer.annotations.get(&format!("{prefix}.manifest-{name}"));
            let mut numbers = annotation("position")?.split(':').map(str::parse::<u64>);
            let (offset, length) = (numbers.next()?.ok()?, numbers.next()?.ok()?);
            Some(Self { digest: annotation("checksum")?, layer, position: Some(offset..offset.checked_add(length)?) })
        };
        let estargz = || Some(Self { digest: layer.annotations.get(ESTARGZ_DIGEST)?, layer, position: None });
        CHUNKED_PREFIXES.into_iter().find_map(chunked).or_else(estargz)
    }

    /// `None` if anything is amiss, since the layer itself is on its way.
    pub async fn fetch(&self, session: &Session) -> Option<Layer> {
        let read = async |range| session.blob_range(&self.layer.digest, range).await.ok();
        let is_genuine = |bytes: &Vec<u8>| Hasher::digest_of(self.digest, bytes) == self.digest;
        if let Some(position) = self.position.clone() {
            let compressed = read(position).await.filter(is_genuine)?;
            return tokio::task::block_in_place(|| index(&bounded(zstd::Decoder::new(&compressed[..]).ok()?)?));
        }
        let footer_start = self.layer.size.checked_sub(ESTARGZ_FOOTER_BYTES)?;
        let offset = estargz_offset(&read(footer_start..self.layer.size).await?)?;
        let compressed = read(offset..footer_start).await?;
        tokio::task::block_in_place(|| {
            let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(&compressed[..]).take(MAX_JSON_BYTES));
            index(&bounded(archive.entries().ok()?.next()?.ok()?).filter(is_genuine)?)
        })
    }
}

/// The footer is an empty gzip member, whose extra field has 16 hexadecimal digits and `STARGZ`.
fn estargz_offset(footer: &[u8]) -> Option<u64> {
    let digits = footer.get(16..38)?.strip_suffix(b"STARGZ")?;
    u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

fn bounded(reader: impl Read) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_JSON_BYTES).read_to_end(&mut bytes).ok().map(|_| bytes)
}

fn index(json: &[u8]) -> Option<Layer> {
    let mut layer = Layer::default();
    for entry in serde_json::from_slice::<Listed>(json).ok()?.entries {
        let kind = match entry.r#type.as_str() {
            "chunk" => continue,
            "reg" => EntryKind::File,
            "dir" => EntryKind::Directory,
            "symlink" => EntryKind::Symlink,
            "hardlink" => EntryKind::HardLink,
            _ => EntryKind::Special,
        };
        let attributes = Attributes { mode: (entry.mode & 0o7777) as u16, ..Attributes::default() };
        layer.add(&entry.name, kind, &entry.link_name, Some(attributes));
    }
    Some(layer.finish())
}
