//! Reads a layer's archive as it streams by, and keeps its list of files and a few excerpts.

use std::cell::Cell;
use std::io::{self, BufReader, Read};

use ring::digest::{Context, SHA256, SHA384, SHA512};
use tar::EntryType;

use super::elf_headers::MAX_BUFFERED_BYTES;
use super::excerpts::Excerpts;
use crate::evidence::layer::{Attributes, EntryKind, Layer};
use crate::paths;

pub const MAX_LAYER_BYTES: u64 = 4 << 30;
const MAX_UNPACKED_BYTES: u64 = 16 << 30;
const MAX_ENTRIES: usize = 500_000;
pub const MAX_INDEX_BYTES: usize = 44 << 20;
/// The archive reader holds an entry's long name and extended headers in memory, so it gets no more than this for them.
const MAX_HEADER_BYTES: u64 = 1 << 20;
/// What reading one entry may take.
const ENTRY_BYTES: usize = MAX_HEADER_BYTES as usize + MAX_BUFFERED_BYTES;
const BUFFER_BYTES: usize = 128 << 10;

/// Hashes what is read through it.
pub struct Hasher<R> {
    inner: R,
    algorithm: &'static str,
    context: Context,
}

impl<R> Hasher<R> {
    /// With the algorithm that `like` uses.
    pub fn new(like: &str, inner: R) -> Self {
        let known = [("sha512", &SHA512), ("sha384", &SHA384)]
            .into_iter()
            .find(|(name, _)| like.starts_with(name));
        let (algorithm, function) = known.unwrap_or(("sha256", &SHA256));
        Self {
            inner,
            algorithm,
            context: Context::new(function),
        }
    }

    fn finish(self) -> String {
        self.context
            .finish()
            .as_ref()
            .iter()
            .fold(format!("{}:", self.algorithm), |text, byte| {
                text + &format!("{byte:02x}")
            })
    }
}

impl<R: Read> Hasher<R> {
    /// Reads to the end, and fails unless all that it has read has this digest.
    pub fn verify(mut self, digest: &str) -> io::Result<()> {
        io::copy(&mut self, &mut io::sink())?;
        if self.finish() == digest {
            Ok(())
        } else {
            Err(io::Error::other("its content does not match its digest"))
        }
    }
}

impl Hasher<()> {
    pub fn digest_of(like: &str, bytes: &[u8]) -> String {
        let mut hasher = Self::new(like, ());
        hasher.context.update(bytes);
        hasher.finish()
    }
}

impl<R: Read> Read for Hasher<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner
            .read(buffer)
            .inspect(|count| self.context.update(&buffer[..*count]))
    }
}

/// Fails, where `Read::take` would look like a clean end, once its allowance is spent.
struct Allowance<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Allowance<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.set(
            self.1
                .get()
                .checked_sub(count as u64)
                .ok_or_else(|| io::Error::other("an entry's headers are larger than 1 MiB"))?,
        );
        Ok(count)
    }
}

/// Is told how many bytes of memory the reading needs in all, before it takes them.
pub type Reserve<'a> = &'a mut dyn FnMut(usize) -> io::Result<()>;

/// The window that the first zstd frame declares, as a power of two, and at least the usual 8 MiB.
fn zstd_window_log(head: &[u8]) -> u32 {
    let declared = match head {
        // A frame in a single segment has its content's size for a window.
        [0x28, _, _, _, flags, rest @ ..] if flags & 0x20 != 0 => {
            let size = rest
                .iter()
                .skip([0, 1, 2, 4][usize::from(flags & 3)])
                .take(1 << (flags >> 6));
            size.rev()
                .fold(0, |size: u64, byte| size << 8 | u64::from(*byte))
                .max(1)
                .ilog2()
                + 1
        }
        [0x28, _, _, _, _, window, ..] => 10 + u32::from(window >> 3) + u32::from(window & 7 != 0),
        _ => 0,
    };
    declared.clamp(23, 27)
}

pub fn index_layer(blob: impl Read, digest: &str, reserve: Reserve) -> io::Result<Layer> {
    let mut hashed = BufReader::with_capacity(
        BUFFER_BYTES,
        Hasher::new(digest, blob.take(MAX_LAYER_BYTES)),
    );
    let mut magic = Vec::new();
    hashed.by_ref().take(18).read_to_end(&mut magic)?;
    let whole = magic.as_slice().chain(&mut hashed);
    // Media types are sometimes wrong, and the first bytes never are.
    let layer = match magic.as_slice() {
        [0x1f, 0x8b, ..] => index_archive(flate2::bufread::MultiGzDecoder::new(whole), reserve),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let (window_log, mut decoder) =
                (zstd_window_log(&magic), zstd::Decoder::with_buffer(whole)?);
            decoder.window_log_max(window_log)?;
            reserve((1 << window_log) + ENTRY_BYTES)?;
            index_archive(decoder, &mut |bytes| reserve((1 << window_log) + bytes))
        }
        _ => index_archive(whole, reserve),
    }?;
    hashed.into_inner().verify(digest)?;
    Ok(layer)
}

/// To be called before each entry, with the number of those so far.
pub fn make_room(layer: &Layer, count: usize, reserve: Reserve) -> io::Result<()> {
    if count >= MAX_ENTRIES || layer.bytes() > MAX_INDEX_BYTES {
        return Err(io::Error::other(
            "it has more than 500,000 entries, or 44 MiB of names",
        ));
    }
    // A buffer that doubles is held three times over while it is copied.
    reserve((3 * layer.bytes()).next_multiple_of(1 << 20) + ENTRY_BYTES)
}

fn index_archive(unpacked: impl Read, reserve: Reserve) -> io::Result<Layer> {
    let allowance = Cell::new(MAX_HEADER_BYTES);
    let mut archive = tar::Archive::new(Allowance(
        BufReader::with_capacity(BUFFER_BYTES, unpacked),
        &allowance,
    ));
    let (mut layer, mut unpacked_bytes, mut excerpts) =
        (Layer::default(), 0u64, Excerpts::default());
    for (count, entry) in archive.entries()?.enumerate() {
        let mut entry = entry?;
        let entry_type = entry.header().entry_type();
        let stored = if entry_type.is_gnu_sparse() {
            entry.header().entry_size()?
        } else {
            entry.size()
        };
        unpacked_bytes = unpacked_bytes
            .saturating_add(stored)
            .saturating_add(MAX_HEADER_BYTES.saturating_sub(allowance.get()));
        if unpacked_bytes > MAX_UNPACKED_BYTES {
            return Err(io::Error::other("it unpacks to more than 16 GiB"));
        }
        make_room(&layer, count, reserve)?;
        allowance.set(stored + MAX_HEADER_BYTES);
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let link = entry
            .link_name_bytes()
            .map(|name| String::from_utf8_lossy(&name).into_owned())
            .unwrap_or_default();
        let attributes = attributes(&mut entry);
        let sparse_name = sparse_name(&mut entry);
        match entry_type {
            _ if let Some(name) = sparse_name => layer.add(&name, EntryKind::File, "", attributes),
            EntryType::XGlobalHeader => {}
            EntryType::Directory => layer.add(&path, EntryKind::Directory, "", attributes),
            EntryType::Symlink => layer.add(&path, EntryKind::Symlink, &link, None),
            EntryType::Link => layer.add(&path, EntryKind::HardLink, &link, None),
            _ if path.ends_with('/') => layer.add(&path, EntryKind::Directory, "", attributes),
            EntryType::Fifo | EntryType::Char | EntryType::Block => {
                layer.add(&path, EntryKind::Special, "", attributes)
            }
            _ => {
                let is_executable =
                    attributes.is_none_or(|attributes| attributes.mode & 0o111 != 0);
                let (kind, excerpt) = excerpts.of(
                    &paths::clean(&path),
                    is_executable,
                    entry.size(),
                    &mut entry,
                )?;
                layer.add(&path, kind, &excerpt, attributes);
            }
        }
    }
    Ok(layer.finish())
}

/// A PAX sparse file is listed under a made-up name, and its content begins with a map.
fn sparse_name(entry: &mut tar::Entry<impl Read>) -> Option<String> {
    let name = entry
        .pax_extensions()
        .ok()??
        .flatten()
        .find(|extension| extension.key() == Ok("GNU.sparse.name"))?;
    Some(String::from_utf8_lossy(name.value_bytes()).into_owned())
}

fn attributes(entry: &mut tar::Entry<impl Read>) -> Option<Attributes> {
    let header = entry.header();
    let (mode, uid, gid) = (
        header.mode().ok()? & 0o7777,
        header.uid().unwrap_or(0),
        header.gid().unwrap_or(0),
    );
    let mut attributes = Attributes {
        mode: mode as u16,
        uid: uid.try_into().ok()?,
        gid: gid.try_into().ok()?,
        capabilities: 0,
    };
    for extension in entry.pax_extensions().ok()?.into_iter().flatten() {
        let extension = extension.ok()?;
        match (extension.key().ok()?, extension.value_bytes()) {
            // The kernel ignores those of version 3 that are for the root of another user namespace.
            ("SCHILY.xattr.security.capability", [_, _, _, 3, rest @ ..])
                if !rest.ends_with(&[0; 4]) => {}
            // The lowest bit of its first word says that the permitted set, its second word, must take effect.
            ("SCHILY.xattr.security.capability", [flags, _, _, _, permitted @ ..])
                if flags & 1 == 1 =>
            {
                attributes.capabilities = u32::from_le_bytes(*permitted.first_chunk()?)
            }
            (key, _) if key.contains("acl") => return None,
            _ => {}
        }
    }
    Some(attributes)
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::sync::Arc;

    use super::*;
    use crate::evidence::layer::Layers;

    fn archive(files: &[(&str, u32, &str)]) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for (path, mode, content) in files {
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            header.set_mode(*mode);
            builder
                .append_data(&mut header, path, content.as_bytes())
                .unwrap();
        }
        builder.into_inner().unwrap()
    }

    fn index(blob: &[u8]) -> io::Result<Layer> {
        index_layer(blob, &Hasher::digest_of("sha256", blob), &mut |_| Ok(()))
    }

    #[test]
    fn each_compression_gives_the_same_files() {
        let long = "d/".repeat(100) + "file";
        let plain = archive(&[
            ("run", 0o755, "#! /bin/sh\r\n"),
            (&long, 0o644, ""),
            ("etc/passwd", 0o644, "app:x:7:7::/:/bin/sh\n"),
        ]);
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        gzip.write_all(&plain).unwrap();
        for blob in [
            gzip.finish().unwrap(),
            zstd::encode_all(plain.as_slice(), 1).unwrap(),
            plain,
        ] {
            let layers = Layers(vec![Arc::new(index(&blob).unwrap())]);
            assert_eq!(layers.entry("/run").unwrap().target, "#! /bin/sh\r\n");
            assert_eq!(
                layers.entry(&format!("/{long}")).unwrap().kind,
                EntryKind::File
            );
            assert_eq!(layers.user_id("app"), Some(7));
        }
    }

    #[test]
    fn a_layer_that_is_cut_short_or_has_a_huge_name_is_an_error() {
        let whole = archive(&[("a", 0o644, "x"), ("b", 0o644, "y")]);
        assert!(
            index_layer(
                &whole[..1024],
                &Hasher::digest_of("sha256", &whole),
                &mut |_| Ok(())
            )
            .is_err()
        );
        assert!(
            index(&archive(&[(&"a".repeat(2 << 20), 0o644, "")]))
                .unwrap_err()
                .to_string()
                .contains("1 MiB")
        );
    }

    #[test]
    fn a_zstd_window_is_reserved_before_it_is_used() {
        let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
        encoder.window_log(27).unwrap();
        encoder.write_all(&archive(&[("a", 0o644, "x")])).unwrap();
        let (blob, mut asked) = (encoder.finish().unwrap(), Vec::new());
        index_layer(
            &blob[..],
            &Hasher::digest_of("sha256", &blob),
            &mut |bytes| {
                asked.push(bytes >> 20);
                Ok(())
            },
        )
        .unwrap();
        assert_eq!(asked, [131, 131]);
    }
}
