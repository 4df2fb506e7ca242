//! The list of files in an image's layers, without their contents.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::budget;
use crate::paths;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum EntryKind {
    Directory,
    File,
    /// A file with an execute bit.
    Program,
    /// A program that begins with `#!`. Its target is the interpreter.
    Script,
    Symlink,
    /// Its target is another entry, which says what it is.
    HardLink,
    /// It removes its path from the layers below.
    Whiteout,
    /// It empties its directory in the layers below.
    Opaque,
    /// A directory that the archive implies but does not list.
    ImpliedDirectory,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry<'a> {
    pub kind: EntryKind,
    pub target: &'a str,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Record {
    /// Records are sorted by it, so that a search compares numbers and not long, alike paths.
    hash: u32,
    start: u32,
    path_length: u16,
    target_length: u16,
    kind: EntryKind,
}

/// FNV-1a. It must not change, since layers are kept on disk.
fn hash(path: &str) -> u32 {
    path.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// One layer. All its paths share one string, since an image may have hundreds of thousands.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Layer {
    text: String,
    records: Vec<Record>,
    /// The names and IDs in its `/etc/passwd`, if it has one.
    pub users: Vec<(String, u32)>,
}

impl Layer {
    /// With room for a large layer. Pages that it never fills cost nothing, while each buffer that it outgrew would.
    pub fn roomy() -> Self {
        Self { text: String::with_capacity(8 << 20), records: Vec::with_capacity(128 << 10), users: Vec::new() }
    }

    /// Adds an archive entry. Call [`Self::finish`] after the last.
    pub fn add(&mut self, path: &str, kind: EntryKind, target: &str) {
        let path = paths::clean(path);
        let directory = paths::parent(&path);
        self.imply(directory);
        match paths::base_name(&path).strip_prefix(".wh.") {
            Some(".wh..opq") => self.push(directory, EntryKind::Opaque, ""),
            Some(name) => self.push(&paths::clean(&format!("{directory}/{name}")), EntryKind::Whiteout, ""),
            None if kind == EntryKind::HardLink => self.push(&path, kind, &paths::clean(target)),
            None => self.push(&path, kind, target),
        }
    }

    /// Archives go directory by directory, so only the directories that the previous entry is not in can be new.
    fn imply(&mut self, mut directory: &str) {
        let nothing = Record { hash: 0, start: 0, path_length: 0, target_length: 0, kind: EntryKind::Directory };
        let previous = self.records.last().copied().unwrap_or(nothing);
        let is_directory = matches!(previous.kind, EntryKind::Directory | EntryKind::ImpliedDirectory);
        while directory != "/"
            && !paths::below(self.path(&previous), directory).is_some_and(|rest| is_directory || !rest.is_empty())
        {
            self.push(directory, EntryKind::ImpliedDirectory, "");
            directory = paths::parent(directory);
        }
    }

    fn push(&mut self, path: &str, kind: EntryKind, target: &str) {
        let lengths = (u32::try_from(self.text.len()), u16::try_from(path.len()), u16::try_from(target.len()));
        // No file system takes a path of 64 KiB, so such an entry cannot be in a container.
        if let (Ok(start), Ok(path_length), Ok(target_length)) = lengths {
            self.text.extend([path, target]);
            self.records.push(Record { hash: hash(path), start, path_length, target_length, kind });
        }
    }

    pub fn finish(mut self) -> Self {
        let mut records = std::mem::take(&mut self.records);
        records.sort_unstable_by_key(|record| (record.hash, record.start));
        records.shrink_to_fit();
        self.text.shrink_to_fit();
        Self { records, ..self }
    }

    pub fn bytes(&self) -> usize {
        self.text.len() + self.records.len() * size_of::<Record>()
    }

    fn slice(&self, start: usize, length: u16) -> &str {
        self.text.get(start..start + usize::from(length)).unwrap_or_default()
    }

    fn path(&self, record: &Record) -> &str {
        self.slice(record.start as usize, record.path_length)
    }

    /// The entries for a path, in the archive's order.
    fn entries<'a>(&'a self, path: &str) -> impl Iterator<Item = Entry<'a>> {
        budget::spend(8 + path.len() / 8);
        let hash = hash(path);
        let alike = self.records[self.records.partition_point(|record| record.hash < hash)..]
            .iter()
            .take_while(move |record| record.hash == hash);
        alike.filter(move |record| self.path(record) == path).map(|record| Entry {
            kind: record.kind,
            target: self.slice(record.start as usize + usize::from(record.path_length), record.target_length),
        })
    }

    fn own(&self, path: &str) -> Option<Entry<'_>> {
        let real = self.entries(path).filter(|entry| !matches!(entry.kind, EntryKind::Whiteout | EntryKind::Opaque));
        real.reduce(|earlier, later| if later.kind == EntryKind::ImpliedDirectory { earlier } else { later })
    }

    /// Whether this layer removes what the layers below have at the path.
    fn hides(&self, path: &str) -> bool {
        let is_a_bar = |entry: Entry| !matches!(entry.kind, EntryKind::Directory | EntryKind::ImpliedDirectory);
        for (at, _) in path.bytes().enumerate().filter(|(at, byte)| *byte == b'/' && at + 1 < path.len()) {
            let mut entries = self.entries(&path[..at.max(1)]).peekable();
            // Every directory above an entry is listed or implied, so the layer has nothing below one that is neither.
            if at > 0 && entries.peek().is_none() {
                return false;
            } else if entries.any(is_a_bar) {
                return true;
            }
        }
        self.entries(path).any(|entry| entry.kind == EntryKind::Whiteout)
    }
}

/// An image's layers, lowest first.
#[derive(Clone, Debug, Default)]
pub struct Layers(pub Vec<Arc<Layer>>);

impl Layers {
    pub fn user_id(&self, name: &str) -> Option<u32> {
        let users = &self.0.iter().rev().find(|layer| !layer.users.is_empty())?.users;
        users.iter().find(|(user, _)| user == name).map(|(_, id)| *id)
    }

    /// The path of some program with this file name.
    pub fn program_named(&self, name: &str) -> Option<&str> {
        let all = self.0.iter().rev().flat_map(|layer| layer.records.iter().map(|record| layer.path(record)));
        budget::spend(self.0.iter().map(|layer| layer.records.len()).sum());
        let is_program = |path: &&str| {
            self.entry(path).is_some_and(|entry| matches!(entry.kind, EntryKind::Program | EntryKind::Script))
        };
        all.filter(|path| path.strip_suffix(name).is_some_and(|directory| directory.ends_with('/'))).find(is_program)
    }

    /// What is at a clean path that has no symbolic link among its directories.
    pub fn entry(&self, path: &str) -> Option<Entry<'_>> {
        Self::find(&self.0, path, 8)
    }

    /// Where a lower layer's link leads, if a higher layer wrote through it without naming a directory there.
    /// Runtimes differ on whether the link survives that.
    pub fn shadowed_link(&self, path: &str) -> Option<&str> {
        let named = self
            .0
            .iter()
            .rev()
            .filter_map(|layer| layer.own(path))
            .find(|entry| entry.kind != EntryKind::ImpliedDirectory)?;
        (named.kind == EntryKind::Symlink).then_some(named.target)
    }

    fn find<'a>(layers: &'a [Arc<Layer>], path: &str, links_left: u8) -> Option<Entry<'a>> {
        let (index, entry) =
            layers.iter().enumerate().rev().find_map(|(index, layer)| Some((index, layer.own(path)?)))?;
        if layers[index + 1..].iter().any(|higher| higher.hides(path)) {
            return None;
        } else if entry.kind != EntryKind::HardLink {
            return Some(entry);
        }
        let target = links_left.checked_sub(1).and_then(|left| Self::find(&layers[..=index], entry.target, left));
        target.or(Some(Entry { kind: EntryKind::Program, target: "" }))
    }
}

#[cfg(test)]
mod tests {
    use super::EntryKind::*;
    use super::*;

    fn stack(layers: &[&[(&str, EntryKind, &str)]]) -> Layers {
        let build = |entries: &&[(&str, EntryKind, &str)]| {
            let mut layer = Layer::default();
            entries.iter().for_each(|(path, kind, target)| layer.add(path, *kind, target));
            Arc::new(layer.finish())
        };
        Layers(layers.iter().map(build).collect())
    }

    #[test]
    fn whiteouts_remove_only_from_lower_layers() {
        let lower: &[_] = &[("./a/b/old", File, ""), ("c/old", File, ""), ("d/old", File, "")];
        let layers = stack(&[
            lower,
            &[("a/.wh.b", File, ""), ("c/new", File, ""), ("c/.wh..wh..opq", File, ""), ("d", File, "")],
        ]);
        let found =
            ["/a", "/a/b", "/a/b/old", "/c", "/c/old", "/c/new", "/d/old"].map(|path| layers.entry(path).is_some());
        assert_eq!(found, [true, false, false, true, false, true, false]);
    }

    #[test]
    fn every_entry_of_a_large_layer_is_found_and_no_other() {
        let mut layer = Layer::default();
        (0..5000).for_each(|number| layer.add(&format!("{}/{number}", number / 50), File, ""));
        let layers = Layers(vec![Arc::new(layer.finish())]);
        let is_found = |number: usize| layers.entry(&format!("/{}/{number}", number / 50)).is_some();
        assert!((0..10_000).all(|number| is_found(number) == (number < 5000)));
    }

    #[test]
    fn a_hard_link_outlives_its_target() {
        let layers = stack(&[&[("a", File, ""), ("b", HardLink, "./a")], &[(".wh.a", File, "")]]);
        assert_eq!(layers.entry("/b").unwrap().kind, File);
    }
}
