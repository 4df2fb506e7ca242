//! Reads the table of contents of an eStargz or zstd:chunked layer into a list of files.

use std::fmt;
use std::io::{self, BufReader, Read};

use serde::Deserialize;
use serde::de::{
    DeserializeSeed, Deserializer, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor,
};

use super::unpack::{Hasher, Reserve, make_room};
use crate::evidence::layer::{Attributes, EntryKind, Layer};

const MAX_JSON_BYTES: u64 = 16 << 20;
const ZSTD_WINDOW_LOG: u32 = 23;

/// Its digest is that of the compressed bytes.
pub fn index_chunked_table(
    compressed: impl Read,
    digest: &str,
    reserve: Reserve,
) -> io::Result<Layer> {
    let mut hashed = Hasher::new(digest, compressed);
    let mut decoder = zstd::Decoder::new(&mut hashed)?;
    decoder.window_log_max(ZSTD_WINDOW_LOG)?;
    let mut reserve = |bytes: usize| reserve((1 << ZSTD_WINDOW_LOG) + bytes);
    reserve(1 << 20)?;
    let layer = index_json(decoder, &mut reserve)?;
    hashed.verify(digest)?;
    Ok(layer)
}

/// Its digest is that of the JSON, which is the only file of an archive.
pub fn index_estargz_table(
    compressed: impl Read,
    digest: &str,
    reserve: Reserve,
) -> io::Result<Layer> {
    let mut archive =
        tar::Archive::new(flate2::read::GzDecoder::new(compressed).take(MAX_JSON_BYTES));
    let file = archive
        .entries()?
        .raw(true)
        .next()
        .ok_or(io::ErrorKind::UnexpectedEof)??;
    let mut hashed = Hasher::new(digest, file);
    let layer = index_json(&mut hashed, reserve)?;
    hashed.verify(digest)?;
    Ok(layer)
}

pub fn index_json(json: impl Read, reserve: Reserve) -> io::Result<Layer> {
    let mut table = Table {
        layer: Layer::default(),
        reserve,
    };
    serde_json::Deserializer::from_reader(BufReader::new(json.take(MAX_JSON_BYTES)))
        .deserialize_map(&mut table)?;
    Ok(table.layer.finish())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListedEntry {
    name: String,
    #[serde(default)]
    r#type: String,
    #[serde(default)]
    link_name: String,
    #[serde(default)]
    mode: u32,
}

/// Takes the entries one by one, since a list of them all would be many times the size of the result.
struct Table<'a> {
    layer: Layer,
    reserve: Reserve<'a>,
}

impl<'de> DeserializeSeed<'de> for &mut Table<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, entries: D) -> Result<(), D::Error> {
        entries.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for &mut Table<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a table of contents")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut table: M) -> Result<(), M::Error> {
        let mut has_entries = false;
        while let Some(key) = table.next_key::<String>()? {
            if key == "entries" {
                table.next_value_seed(&mut *self)?;
                has_entries = true;
            } else {
                table.next_value::<IgnoredAny>()?;
            }
        }
        if has_entries {
            Ok(())
        } else {
            Err(M::Error::missing_field("entries"))
        }
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut entries: S) -> Result<(), S::Error> {
        let mut count = 0;
        while let Some(entry) = entries.next_element::<ListedEntry>()? {
            make_room(&self.layer, count, self.reserve).map_err(S::Error::custom)?;
            count += 1;
            let kind = match entry.r#type.as_str() {
                "chunk" => continue,
                "reg" => EntryKind::File,
                "dir" => EntryKind::Directory,
                "symlink" => EntryKind::Symlink,
                "hardlink" => EntryKind::HardLink,
                _ => EntryKind::Special,
            };
            let attributes = Attributes {
                mode: (entry.mode & 0o7777) as u16,
                ..Attributes::default()
            };
            self.layer
                .add(&entry.name, kind, &entry.link_name, Some(attributes));
        }
        Ok(())
    }
}
