//! Whether the kernel and the dynamic loader can start a file that is there.

use std::sync::Arc;

use foldhash::HashSet;

use super::mount::Mount;
use super::view::Provider;
use super::view::{FileSystem, Located, Search};
use crate::evidence::layer::{Elf, EntryKind};
use crate::evidence::lookup::Lookup;
use crate::paths;

const MAX_LIBRARIES: usize = 200;
/// The loader searches these and more, so a library counts as missing only if the image has none of that name anywhere.
const USUAL_DIRECTORIES: &[&str] = &[
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
    "/lib",
    "/usr/local/lib",
    "/lib/x86_64-linux-gnu",
    "/lib/aarch64-linux-gnu",
    "/lib64",
];
/// musl's loader stands in for these itself.
const PARTS_OF_MUSL: &[&str] = &[
    "libc",
    "libpthread",
    "librt",
    "libm",
    "libdl",
    "libutil",
    "libxnet",
];

#[derive(Debug, PartialEq)]
pub enum LoadFault {
    /// A text file with no `#!` line.
    NoInterpreterLine,
    CarriageReturn,
    AbsentInterpreter(String),
    /// The architecture that it is built for.
    OtherMachine(&'static str),
    AbsentLoader(String),
    AbsentLibrary {
        name: String,
        needed_by: String,
    },
    /// Only the image's own LD_LIBRARY_PATH leads to it.
    UnsearchedLibrary {
        path: String,
    },
    AbsentVersion {
        version: String,
        library: String,
        needed_by: String,
    },
}

/// What the dynamic loader goes by, beside the files.
pub struct LoaderSettings<'a> {
    pub search: &'a Search,
    /// LD_LIBRARY_PATH, if that is known.
    pub library_path: Option<&'a str>,
    /// Whether an earlier step may have put something at a path.
    pub is_made: &'a dyn Fn(&str) -> bool,
}

/// The words of a `#!` line, without an `env` before the program. A carriage return stays part of them, as it does for the kernel.
pub fn interpreter_line(text: &str) -> Option<(Vec<&str>, bool)> {
    let line = text.strip_prefix("#!")?.split('\n').next()?;
    let words: Vec<_> = line
        .split([' ', '\t'])
        .filter(|word| !word.is_empty())
        .collect();
    match words[..] {
        [env, program] if paths::base_name(env) == "env" && !program.starts_with('-') => {
            Some((vec![program], true))
        }
        [] => None,
        _ => Some((words, false)),
    }
}

impl FileSystem<'_> {
    fn first_lines(&self, file: &Located) -> Option<Arc<str>> {
        let line = self
            .entry(file)
            .filter(|entry| entry.kind == EntryKind::Script)
            .map(|entry| entry.target.into());
        line.or_else(|| Some(self.text(file)?.text))
    }

    fn interpreter(&self, text: &str, search: &Search) -> Lookup<Located<'_>> {
        let line = interpreter_line(text)
            .filter(|(words, is_on_path)| *is_on_path || words[0].starts_with('/'));
        line.map_or(Lookup::Unknown, |(words, _)| {
            self.find_program(words[0], search)
        })
    }

    pub fn script_fault(&self, file: &Located, search: &Search) -> Option<LoadFault> {
        let text = self.first_lines(file)?;
        match interpreter_line(&text) {
            None => Some(LoadFault::NoInterpreterLine),
            Some((words, _)) if words[0].ends_with('\r') => Some(LoadFault::CarriageReturn),
            Some((words, _)) => self
                .interpreter(&text, search)
                .is_absent()
                .then(|| LoadFault::AbsentInterpreter(words[0].to_owned())),
        }
    }

    /// Of a program, or of a script's interpreter.
    pub fn program_fault(&self, file: &Located, settings: &LoaderSettings) -> Option<LoadFault> {
        let interpreter = self
            .first_lines(file)
            .and_then(|text| self.interpreter(&text, settings.search).present());
        let program = interpreter.as_ref().unwrap_or(file);
        self.elf_fault(&program.path, self.entry(program)?.elf()?, settings)
    }

    fn elf_fault(&self, path: &str, elf: Elf, settings: &LoaderSettings) -> Option<LoadFault> {
        let built_for = architecture(elf.machine);
        let platform = self.image?.architecture.as_str();
        if built_for != platform
            && [built_for, platform]
                .iter()
                .all(|name| matches!(*name, "amd64" | "arm64" | "s390x" | "riscv64" | "ppc64le"))
        {
            return Some(LoadFault::OtherMachine(built_for));
        }
        let loader = elf
            .loader
            .clone()
            .filter(|loader| loader.starts_with('/'))?;
        let located = self.locate(&loader);
        if (settings.is_made)(&located.path) {
            return None;
        } else if located.file.is_absent() {
            return Some(LoadFault::AbsentLoader(loader));
        }
        let is_musl = located.path.contains("musl");
        // gcompat answers to the name of glibc's loader, and stands in for its libraries.
        let is_plain = is_musl
            || self.entry(&located)?.elf()?.libraries.is_empty()
                && self.locate("/lib/libgcompat.so.0").file.is_absent();
        if !is_plain || self.injected.libraries {
            return None;
        }
        let musl_path_file = is_musl.then(|| {
            format!(
                "/etc/{}",
                paths::base_name(&loader).replace(".so.1", ".path")
            )
        });
        self.library_fault(path, elf, settings, musl_path_file)
    }

    fn library_fault(
        &self,
        program: &str,
        elf: Elf,
        settings: &LoaderSettings,
        musl_path_file: Option<String>,
    ) -> Option<LoadFault> {
        // A relative or empty entry counts from the working directory.
        let listed = |list: &str| -> Option<Vec<String>> {
            let entries = list.split([':', '\n']).filter(|_| !list.is_empty());
            entries
                .map(|directory| settings.search.absolute(directory))
                .collect()
        };
        let mut directories = listed(settings.library_path?)?;
        if let Some(file) = musl_path_file
            .as_ref()
            .map(|path| self.locate(path))
            .filter(|found| !found.file.is_absent())
        {
            directories.extend(listed(&self.text(&file)?.text)?);
        }
        directories.extend(USUAL_DIRECTORIES.iter().map(ToString::to_string));
        let is_built_in = |name: &str| {
            name.starts_with("ld-")
                || (musl_path_file.is_some()
                    && PARTS_OF_MUSL.contains(&name.split('.').next().unwrap_or(name)))
        };
        let (mut pending, mut seen) = (vec![(program.to_owned(), elf)], HashSet::default());
        while let Some((needed_by, elf)) = pending.pop().filter(|_| seen.len() < MAX_LIBRARIES) {
            let origin = paths::parent(&needed_by);
            for list in &elf.search {
                directories.splice(
                    ..0,
                    listed(&list.replace("${ORIGIN}", origin).replace("$ORIGIN", origin))?,
                );
            }
            for name in elf.libraries.iter().filter(|name| {
                !name.contains('/') && !is_built_in(name) && seen.insert(name.to_string())
            }) {
                let candidates: Vec<_> = directories
                    .iter()
                    .map(|directory| self.locate(&paths::join(directory, name)))
                    .collect();
                if candidates
                    .iter()
                    .any(|candidate| (settings.is_made)(&candidate.path))
                {
                    continue;
                }
                let Some(found) = candidates
                    .into_iter()
                    .find(|candidate| self.may_be_there(candidate))
                else {
                    match self.library_elsewhere(name, &needed_by, settings) {
                        Some(fault) => return Some(fault),
                        None => continue,
                    }
                };
                let Some(library) = self.entry(&found).and_then(|entry| entry.elf()) else {
                    continue;
                };
                // musl pays no heed to versions.
                if musl_path_file.is_none()
                    && let Some(version) = self.absent_version(&elf, name, &library)
                {
                    return Some(LoadFault::AbsentVersion {
                        version,
                        library: found.path,
                        needed_by,
                    });
                }
                pending.push((found.path, library));
            }
        }
        None
    }

    fn may_be_there(&self, located: &Located) -> bool {
        let is_hidden = matches!(located.provider, Provider::Mount { mount, .. } if self.is_private_empty_dir(mount));
        !located.file.is_absent() && !is_hidden
    }

    /// The files of that name in the image that nothing hides. `None` if a volume may hold another.
    fn copies_of(&self, name: &str) -> Option<Vec<Located<'_>>> {
        // ld.so.conf may name a directory that a volume fills, and the loader's cache goes by names inside the files.
        let is_for_libraries = |mount: &Mount| {
            mount.path.contains("lib") && !paths::is_within(&mount.path, "/var")
                || mount.path.contains("ld.so")
        };
        if self.mounts.iter().any(is_for_libraries) {
            return None;
        }
        let named = self
            .layers()?
            .paths_where(|path| paths::base_name(path) == name);
        Some(
            named
                .map(|path| self.locate(path))
                .filter(|copy| self.may_be_there(copy))
                .collect(),
        )
    }

    fn library_elsewhere(
        &self,
        name: &str,
        needed_by: &str,
        settings: &LoaderSettings,
    ) -> Option<LoadFault> {
        let copies = self.copies_of(name)?;
        let of_image = self
            .image?
            .config
            .variable("LD_LIBRARY_PATH")
            .filter(|own| Some(*own) != settings.library_path);
        let is_in_replaced_path = |copy: &Located| {
            of_image.is_some_and(|list| {
                list.split(':')
                    .any(|directory| self.locate(&paths::join(directory, name)).path == copy.path)
            })
        };
        match copies.first() {
            None => Some(LoadFault::AbsentLibrary {
                name: name.to_owned(),
                needed_by: needed_by.to_owned(),
            }),
            Some(first) if copies.iter().all(is_in_replaced_path) => {
                Some(LoadFault::UnsearchedLibrary {
                    path: first.path.clone(),
                })
            }
            Some(_) => None,
        }
    }

    /// The loader may choose another copy than we would, so all must lack the version. One with no versions at all will do.
    fn absent_version(&self, user: &Elf, name: &str, library: &Elf) -> Option<String> {
        let (_, needed) = user
            .needed_versions
            .iter()
            .find(|(library, _)| library == name)?;
        let lacks = |library: &Elf, version: &String| {
            !library.defined_versions.is_empty() && !library.defined_versions.contains(version)
        };
        let version = needed.iter().find(|version| lacks(library, version))?;
        let is_too_old = |copy: &Located| {
            self.entry(copy)
                .and_then(|entry| entry.elf())
                .is_some_and(|copy| lacks(&copy, version))
        };
        self.copies_of(name)?
            .iter()
            .all(is_too_old)
            .then(|| version.clone())
    }
}

fn architecture(machine: u16) -> &'static str {
    match machine {
        21 => "ppc64le",
        22 => "s390x",
        62 => "amd64",
        183 => "arm64",
        243 => "riscv64",
        _ => "",
    }
}
