//! The files that a script finds: by a test, by a wildcard, or with `find`.

use super::interpreter::Interpreter;
use super::patterns;
use super::state::State;
use crate::analysis::files::mount::Mount;
use crate::analysis::files::view::{FileKind, Located, Provider};
use crate::analysis::process::{UNKNOWN, Word};
use crate::evidence::lookup::Lookup;
use crate::k8s::volume::VolumeSource;
use crate::paths::{self, base_name};

const MAX_FOUND: usize = 64;

impl<'w> Interpreter<'w> {
    /// What is at a path as the script looks. It is unknown if an earlier step may have changed it.
    pub fn look_at(&mut self, path: &str) -> Located<'w> {
        let located = self.world.files.locate(path);
        let file = match &located.provider {
            _ if !self.is_unchanged(&located) => Lookup::Unknown,
            Provider::Mount { mount, .. }
                if located.file == Lookup::Unknown && self.starts_empty(mount) =>
            {
                Lookup::Absent
            }
            Provider::Mount {
                listing: Some(_), ..
            } => {
                self.run.rests_on_content |= located.file != Lookup::Unknown;
                located.file.clone()
            }
            _ => located.file.clone(),
        };
        Located { file, ..located }
    }

    fn starts_empty(&mut self, mount: &Mount) -> bool {
        let (spec, pod) = (self.world.files.spec, self.world.files.workload.pod_spec());
        let uses = pod
            .all_containers()
            .flat_map(|container| &container.volume_mounts)
            .filter(|other| other.name == mount.spec.name);
        let may_be_filled = uses.count() > 1
            || spec
                .handlers()
                .any(|(hook, _)| hook == crate::k8s::pod::Hook::PostStart);
        let is_claim = matches!(
            mount.source(),
            VolumeSource::Claim(_) | VolumeSource::Ephemeral(_)
        ) || mount.volume.is_none();
        self.has_looked_in_claim |= is_claim;
        !may_be_filled
            && (matches!(mount.source(), VolumeSource::EmptyDir)
                || (is_claim && self.world.has_empty_claims))
    }

    /// The names in a directory, if all of them are known.
    fn names_in(&mut self, directory: &str) -> Option<Vec<String>> {
        match self.look_at(directory).file {
            Lookup::Absent | Lookup::Present(FileKind::File { .. }) => Some(Vec::new()),
            Lookup::Unknown => None,
            Lookup::Present(_) => Some(
                self.world
                    .files
                    .list(directory)?
                    .iter()
                    .map(|path| base_name(path).to_owned())
                    .collect(),
            ),
        }
    }

    /// Puts in the place of each absolute pattern the files that it stands for, if those are known.
    pub fn with_pathnames(&mut self, words: Vec<Word>, state: &State) -> Vec<Word> {
        let mut expanded = Vec::new();
        for word in words {
            match self.pathnames(&word, state) {
                Some(found) => expanded.extend(found.into_iter().map(|path| word.with(path))),
                None => expanded.push(word),
            }
        }
        expanded
    }

    fn pathnames(&mut self, word: &Word, state: &State) -> Option<Vec<String>> {
        let is_plain = word.text.starts_with('/')
            && !word.text.contains(['{', UNKNOWN, ' '])
            && !word.text.contains("//");
        if !word.may_split || !is_plain || word.text.ends_with('/') || state.is_lost {
            return None;
        }
        let (gives_nothing, mut found) = (state.options.nullglob?, vec![String::new()]);
        for part in word.text[1..].split('/') {
            let mut deeper = Vec::new();
            for directory in found {
                if !part.contains(['*', '?', '[']) {
                    deeper.push(format!("{directory}/{part}"));
                    continue;
                }
                let (pattern, names) = (
                    patterns::compiled(part)?,
                    self.names_in(&paths::clean(&directory))?,
                );
                let is_meant = |name: &&String| {
                    (part.starts_with('.') || !name.starts_with('.'))
                        && patterns::is_match(&pattern, name)
                };
                deeper.extend(
                    names
                        .iter()
                        .filter(is_meant)
                        .map(|name| format!("{directory}/{name}")),
                );
            }
            found =
                Some(deeper).filter(|paths| paths.len() <= MAX_FOUND && !part.starts_with('.'))?;
        }
        let mut present = Vec::new();
        for path in found {
            match self.look_at(&paths::clean(&path)).file {
                Lookup::Present(_) => present.push(path),
                Lookup::Absent => {}
                Lookup::Unknown => return None,
            }
        }
        Some(if present.is_empty() && !gives_nothing {
            vec![word.text.clone()]
        } else {
            present
        })
    }

    /// What `find DIRECTORY` prints, where it only chooses among the plain files of one directory.
    pub fn found_by_find(&mut self, argv: &[Word]) -> Option<String> {
        let words: Vec<&str> = argv[1..].iter().map(Word::known).collect::<Option<_>>()?;
        let (directory, mut tests) = words
            .split_first()
            .filter(|(directory, _)| directory.starts_with('/'))?;
        let (mut name, mut only_files, mut is_flat, mut follows, mut most) =
            (None, false, false, false, MAX_FOUND);
        while !tests.is_empty() {
            match tests {
                ["-name", pattern, ..] if name.is_none() => {
                    name = Some(patterns::compiled(pattern)?)
                }
                ["-type", "f", ..] => only_files = true,
                ["-maxdepth", "1", ..] => is_flat = true,
                ["-follow", ..] => follows = true,
                ["-quit"] => most = 1,
                ["-mindepth", "1", ..] | ["-print", ..] => {}
                _ => return None,
            }
            tests = &tests[if ["-follow", "-print", "-quit"].contains(&tests[0]) {
                1
            } else {
                2
            }..];
        }
        let (files, clean) = (self.world.files, paths::clean(directory));
        // The files of a projected volume are links into a hidden directory.
        let is_projected = files.mount_at(&clean).is_some_and(Mount::is_projected);
        if (name.is_none() && !only_files)
            || (is_projected && (!is_flat || (only_files && !follows)))
        {
            return None;
        }
        let mut printed = String::new();
        let names = self
            .names_in(&clean)
            .filter(|names| names.len() <= MAX_FOUND)?;
        for file in names.iter().filter(|file| {
            !is_flat
                || name
                    .as_ref()
                    .is_none_or(|name| patterns::is_match(name, file))
        }) {
            let (written, located) = (
                paths::join(&clean, file),
                self.look_at(&paths::join(&clean, file)),
            );
            let is_link = located.path != paths::join(&files.resolve(&clean), file);
            if !matches!(located.file, Lookup::Present(FileKind::File { .. }))
                || (is_link && !follows)
            {
                return None;
            } else if name
                .as_ref()
                .is_none_or(|name| patterns::is_match(name, file))
                && printed.lines().count() < most
            {
                printed += &(written + "\n");
            }
        }
        Some(printed)
    }
}
