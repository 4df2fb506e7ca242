//! The files in an image's layers: names, owners and modes, and of a few the content that a start depends on.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::lookup::Lookup;
use crate::budget;
use crate::paths;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum EntryKind {
    Directory,
    /// A file of which nothing else is known.
    File,
    /// Its target is its whole text.
    Text,
    /// It begins with `#!`. Its target is that line.
    Script,
    /// Its target is an [`Elf`], as JSON.
    Elf,
    /// A pipe or a device.
    Special,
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
    /// `None` if the archive does not tell, or an ACL overrides them.
    pub attributes: Option<Attributes>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attributes {
    pub mode: u16,
    pub uid: u32,
    pub gid: u32,
    /// The file capabilities, of the first 32, without which the kernel will not run it.
    pub capabilities: u32,
}

/// What the kernel and the dynamic loader need in order to start a program or load a library.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Elf {
    pub machine: u16,
    pub loader: Option<String>,
    /// Its RPATH and RUNPATH.
    pub search: Vec<String>,
    pub libraries: Vec<String>,
    /// For some of those libraries, the symbol versions that it cannot do without.
    #[serde(default)]
    pub needed_versions: Vec<(String, Vec<String>)>,
    #[serde(default)]
    pub defined_versions: Vec<String>,
}

impl Entry<'_> {
    pub fn elf(&self) -> Option<Elf> {
        budget::spend(self.target.len());
        serde_json::from_str(self.target)
            .ok()
            .filter(|_| self.kind == EntryKind::Elf)
    }

    pub fn is_file(&self) -> bool {
        matches!(
            self.kind,
            EntryKind::File | EntryKind::Text | EntryKind::Script | EntryKind::Elf
        )
    }

    pub fn is_executable(&self) -> bool {
        self.attributes
            .is_none_or(|attributes| attributes.mode & 0o111 != 0)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Record {
    /// Records are sorted by it, so that a search compares numbers and not long, alike paths.
    hash: u32,
    start: u32,
    path_length: u16,
    target_length: u16,
    kind: EntryKind,
    /// An index into the layer's list of attributes, since most files share theirs.
    attributes: u16,
}

/// Linux opens no longer path, so such an entry cannot be in a container.
const MAX_PATH_BYTES: usize = 4096;
/// Files with yet other owners and modes than this many count as having unknown ones.
const MAX_ATTRIBUTES: usize = 1024;

/// FNV-1a. It must not change, since layers are kept on disk.
fn hash(path: &str) -> u32 {
    path.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

/// A path to look up, hashed once for all the layers.
#[derive(Clone, Copy)]
struct Key<'a> {
    path: &'a str,
    hash: u32,
}

impl<'a> Key<'a> {
    fn of(path: &'a str) -> Self {
        Self {
            path,
            hash: hash(path),
        }
    }
}

/// One layer. All its paths share one string, since an image may have hundreds of thousands.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Layer {
    text: String,
    records: Vec<Record>,
    attributes: Vec<Attributes>,
    /// The links so far, while it is built. A later entry may be written through one.
    #[serde(skip)]
    links: HashMap<String, String>,
    #[serde(skip)]
    link_bytes: usize,
}

impl Layer {
    /// Adds an archive entry. Call [`Self::finish`] after the last.
    pub fn add(
        &mut self,
        path: &str,
        kind: EntryKind,
        target: &str,
        attributes: Option<Attributes>,
    ) {
        let path = paths::clean(path);
        let is_link = matches!(kind, EntryKind::Symlink | EntryKind::HardLink);
        // Runtimes skip an entry for the root.
        if path == "/" || path.len() > MAX_PATH_BYTES || (is_link && target.len() > MAX_PATH_BYTES)
        {
            return;
        }
        let path = self.through_links(path);
        match kind {
            EntryKind::Symlink => {
                self.link_bytes += 64 + (path.len() + target.len()) / 2;
                self.links.insert(path.clone(), target.to_owned())
            }
            _ => self.links.remove(&path),
        };
        let directory = paths::parent(&path);
        self.imply(directory);
        match paths::base_name(&path).strip_prefix(".wh.") {
            Some(".wh..opq") => self.push(directory, EntryKind::Opaque, ""),
            Some(name) => self.push(
                &paths::clean(&format!("{directory}/{name}")),
                EntryKind::Whiteout,
                "",
            ),
            None if kind == EntryKind::HardLink => self.push(&path, kind, &paths::clean(target)),
            None => self.push(&path, kind, target),
        }
        let known =
            attributes.and_then(|new| self.attributes.iter().rposition(|known| *known == new));
        let new = attributes.filter(|_| known.is_none() && self.attributes.len() < MAX_ATTRIBUTES);
        let index = known.or(new.map(|_| self.attributes.len()));
        self.attributes.extend(new);
        if let (Some(record), Some(index)) = (self.records.last_mut(), index) {
            record.attributes = index as u16;
        }
    }

    fn through_links(&self, mut path: String) -> String {
        for _ in 0..8 {
            let mut directories = path.match_indices('/').map(|(at, _)| path.split_at(at));
            let Some((link, target, rest)) =
                directories.find_map(|(link, rest)| Some((link, self.links.get(link)?, rest)))
            else {
                break;
            };
            path = paths::clean(&format!(
                "{}/{rest}",
                paths::join(paths::parent(link), target)
            ));
        }
        path
    }

    /// Archives go directory by directory, so only the directories that the previous entry is not in can be new.
    fn imply(&mut self, directory: &str) {
        let previous = self.records.last().copied();
        let is_known = |directory: &str| {
            let Some(previous) = &previous else {
                return false;
            };
            let is_directory = matches!(
                previous.kind,
                EntryKind::Directory | EntryKind::ImpliedDirectory
            );
            paths::below(self.path(previous), directory)
                .is_some_and(|rest| is_directory || !rest.is_empty())
        };
        let upwards = [directory].into_iter().chain(paths::ancestors(directory));
        let new: Vec<&str> = upwards
            .take_while(|directory| *directory != "/" && !is_known(directory))
            .collect();
        // They share the text of the deepest, or a deep path would cost the square of its length.
        let start = self.text.len();
        self.text.extend(new.first().copied());
        for directory in new {
            self.record(start, directory, EntryKind::ImpliedDirectory, 0);
        }
    }

    fn push(&mut self, path: &str, kind: EntryKind, target: &str) {
        self.record(self.text.len(), path, kind, target.len());
        self.text.extend([path, target]);
    }

    fn record(&mut self, start: usize, path: &str, kind: EntryKind, target_length: usize) {
        let lengths = (
            u32::try_from(start),
            u16::try_from(path.len()),
            u16::try_from(target_length),
        );
        if let (Ok(start), Ok(path_length), Ok(target_length)) = lengths {
            let attributes = u16::MAX;
            self.records.push(Record {
                hash: hash(path),
                start,
                path_length,
                target_length,
                kind,
                attributes,
            });
        }
    }

    pub fn finish(mut self) -> Self {
        let mut records = std::mem::take(&mut self.records);
        records.sort_unstable_by_key(|record| (record.hash, record.start));
        Self {
            records,
            links: HashMap::new(),
            link_bytes: 0,
            ..self
        }
    }

    pub fn bytes(&self) -> usize {
        self.text.len() + self.records.len() * size_of::<Record>() + self.link_bytes
    }

    fn slice(&self, start: usize, length: u16) -> &str {
        self.text
            .get(start..start + usize::from(length))
            .unwrap_or_default()
    }

    fn path(&self, record: &Record) -> &str {
        self.slice(record.start as usize, record.path_length)
    }

    /// The entries for a path, in the archive's order.
    fn entries<'a>(&'a self, Key { path, hash }: Key) -> impl Iterator<Item = Entry<'a>> {
        budget::spend(8 + path.len() / 8);
        let alike = self.records[self.records.partition_point(|record| record.hash < hash)..]
            .iter()
            .take_while(move |record| record.hash == hash);
        alike
            .filter(move |record| self.path(record) == path)
            .map(|record| Entry {
                kind: record.kind,
                attributes: self.attributes.get(usize::from(record.attributes)).copied(),
                target: self.slice(
                    record.start as usize + usize::from(record.path_length),
                    record.target_length,
                ),
            })
    }

    fn own(&self, key: Key) -> Option<Entry<'_>> {
        let real = self
            .entries(key)
            .filter(|entry| !matches!(entry.kind, EntryKind::Whiteout | EntryKind::Opaque));
        real.reduce(|earlier, later| {
            if later.kind == EntryKind::ImpliedDirectory {
                earlier
            } else {
                later
            }
        })
    }

    /// Whether this layer removes what the layers below have at the path.
    fn hides(&self, path: &str) -> bool {
        let is_a_bar = |entry: Entry| {
            !matches!(
                entry.kind,
                EntryKind::Directory | EntryKind::ImpliedDirectory
            )
        };
        for (at, _) in path
            .bytes()
            .enumerate()
            .filter(|(at, byte)| *byte == b'/' && at + 1 < path.len())
        {
            let mut entries = self.entries(Key::of(&path[..at.max(1)])).peekable();
            // Every directory above an entry is listed or implied, so the layer has nothing below one that is neither.
            if at > 0 && entries.peek().is_none() {
                return false;
            } else if entries.any(is_a_bar) {
                return true;
            }
        }
        self.entries(Key::of(path))
            .any(|entry| entry.kind == EntryKind::Whiteout)
    }
}

/// An image's layers, lowest first.
#[derive(Clone, Debug, Default)]
pub struct Layers(pub Vec<Arc<Layer>>);

impl Layers {
    /// The lines of `/etc/passwd` or `/etc/group`, split at colons.
    pub fn accounts(&self, file: &str) -> Lookup<Vec<Vec<&str>>> {
        match self.entry(file) {
            Some(Entry {
                kind: EntryKind::Text,
                target,
                ..
            }) => Lookup::Present(
                target
                    .lines()
                    .map(|line| line.trim().split(':').collect())
                    .collect(),
            ),
            None if self
                .entry("/etc")
                .is_none_or(|directory| directory.kind != EntryKind::Symlink) =>
            {
                Lookup::Absent
            }
            _ => Lookup::Unknown,
        }
    }

    pub fn user_id(&self, name: &str) -> Option<u32> {
        self.accounts("/etc/passwd")
            .present()?
            .iter()
            .find(|fields| fields[0] == name)?
            .get(2)?
            .parse()
            .ok()
    }

    /// The paths that pass a test, and that no higher layer has removed.
    pub fn paths_where(&self, test: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
        budget::spend(self.0.iter().map(|layer| layer.records.len()).sum());
        let all = self
            .0
            .iter()
            .rev()
            .flat_map(|layer| layer.records.iter().map(|record| layer.path(record)));
        all.filter(move |path| test(path) && self.entry(path).is_some())
    }

    /// The path of some program with this file name.
    pub fn program_named(&self, name: &str) -> Option<&str> {
        let mut named = self.paths_where(|path| paths::base_name(path) == name);
        named.find(|path| {
            self.entry(path)
                .is_some_and(|entry| entry.is_file() && entry.is_executable())
        })
    }

    /// What is at a clean path that has no symbolic link among its directories.
    pub fn entry(&self, path: &str) -> Option<Entry<'_>> {
        Self::find(&self.0, path, 8)
    }

    /// Where a lower layer's link leads, if a higher layer wrote through it without naming a directory there.
    /// Runtimes differ on whether the link survives that.
    pub fn shadowed_link(&self, path: &str) -> Option<&str> {
        let key = Key::of(path);
        let named = self
            .0
            .iter()
            .rev()
            .filter_map(|layer| layer.own(key))
            .find(|entry| entry.kind != EntryKind::ImpliedDirectory)?;
        (named.kind == EntryKind::Symlink).then_some(named.target)
    }

    fn find<'a>(layers: &'a [Arc<Layer>], path: &str, links_left: u8) -> Option<Entry<'a>> {
        let key = Key::of(path);
        let (index, entry) = layers
            .iter()
            .enumerate()
            .rev()
            .find_map(|(index, layer)| Some((index, layer.own(key)?)))?;
        if layers[index + 1..].iter().any(|higher| higher.hides(path)) {
            return None;
        } else if entry.kind != EntryKind::HardLink {
            return Some(entry);
        }
        let target = links_left
            .checked_sub(1)
            .and_then(|left| Self::find(&layers[..=index], entry.target, left));
        target.or(Some(Entry {
            kind: EntryKind::File,
            target: "",
            attributes: None,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::EntryKind::*;
    use super::*;

    fn stack(layers: &[&[(&str, EntryKind, &str)]]) -> Layers {
        let build = |entries: &&[(&str, EntryKind, &str)]| {
            let mut layer = Layer::default();
            entries
                .iter()
                .for_each(|(path, kind, target)| layer.add(path, *kind, target, None));
            Arc::new(layer.finish())
        };
        Layers(layers.iter().map(build).collect())
    }

    #[test]
    fn whiteouts_remove_only_from_lower_layers() {
        let lower: &[_] = &[
            ("./a/b/old", File, ""),
            ("c/old", File, ""),
            ("d/old", File, ""),
        ];
        let layers = stack(&[
            lower,
            &[
                ("a/.wh.b", File, ""),
                ("c/new", File, ""),
                ("c/.wh..wh..opq", File, ""),
                ("d", File, ""),
            ],
        ]);
        let found = ["/a", "/a/b", "/a/b/old", "/c", "/c/old", "/c/new", "/d/old"]
            .map(|path| layers.entry(path).is_some());
        assert_eq!(found, [true, false, false, true, false, true, false]);
    }

    #[test]
    fn every_entry_of_a_large_layer_is_found_and_no_other() {
        let mut layer = Layer::default();
        (0..5000)
            .for_each(|number| layer.add(&format!("{}/{number}", number / 50), File, "", None));
        let layers = Layers(vec![Arc::new(layer.finish())]);
        let is_found = |number: usize| {
            layers
                .entry(&format!("/{}/{number}", number / 50))
                .is_some()
        };
        assert!((0..10_000).all(|number| is_found(number) == (number < 5000)));
    }

    #[test]
    fn a_hard_link_outlives_its_target() {
        let layers = stack(&[
            &[("a", File, ""), ("b", HardLink, "./a")],
            &[(".wh.a", File, "")],
        ]);
        assert_eq!(layers.entry("/b").unwrap().kind, File);
    }

    #[test]
    fn a_file_is_written_through_a_link_of_its_own_layer() {
        let layers = stack(&[&[
            ("opt/v2", Directory, ""),
            ("opt/current", Symlink, "v2"),
            ("opt/current/server", File, ""),
        ]]);
        assert!(
            layers.entry("/opt/v2/server").is_some()
                && layers.entry("/opt/current").unwrap().kind == Symlink
        );
    }
}
