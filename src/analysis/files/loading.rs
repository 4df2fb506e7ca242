//! Whether the kernel and the dynamic loader can start a file that is there.

use std::sync::Arc;

use foldhash::HashSet;

use super::mount::Mount;
use super::view::{FileSystem, Located, Search};
use crate::evidence::layer::{Elf, EntryKind};
use crate::evidence::lookup::Lookup;
use crate::paths;
use crate::text::is_one_of;

const MAX_LIBRARIES: usize = 200;
/// The loader searches these and more, so a library counts as missing only if the image has none of that name anywhere.
const USUAL_DIRECTORIES: &str = "/usr/lib/x86_64-linux-gnu /usr/lib/aarch64-linux-gnu /usr/lib64 /usr/lib /lib /usr/local/lib \
    /lib/x86_64-linux-gnu /lib/aarch64-linux-gnu /lib64";
/// musl's loader stands in for these itself.
const PARTS_OF_MUSL: &str = "libc libpthread librt libm libdl libutil libxnet";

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

    /// Of a program, or of a script's interpreter. `library_path` is LD_LIBRARY_PATH, if that is known.
    pub fn program_fault(
        &self,
        file: &Located,
        search: &Search,
        library_path: Option<&str>,
    ) -> Option<LoadFault> {
        let interpreter = self
            .first_lines(file)
            .and_then(|text| self.interpreter(&text, search).present());
        let program = interpreter.as_ref().unwrap_or(file);
        self.elf_fault(&program.path, self.entry(program)?.elf()?, library_path)
    }

    fn elf_fault(&self, path: &str, elf: Elf, library_path: Option<&str>) -> Option<LoadFault> {
        let built_for = architecture(elf.machine);
        let platform = self.image?.architecture.as_str();
        if built_for != platform
            && [built_for, platform]
                .iter()
                .all(|name| is_one_of(name, "amd64 arm64 s390x riscv64 ppc64le"))
        {
            return Some(LoadFault::OtherMachine(built_for));
        }
        let loader = elf
            .loader
            .clone()
            .filter(|loader| loader.starts_with('/'))?;
        let located = self.locate(&loader);
        if located.file.is_absent() {
            return Some(LoadFault::AbsentLoader(loader));
        }
        let is_musl = located.path.contains("musl");
        // gcompat answers to the name of glibc's loader, and stands in for its libraries.
        let is_plain = is_musl
            || self.entry(&located)?.elf()?.libraries.is_empty()
                && self.locate("/lib/libgcompat.so.0").file.is_absent();
        self.absent_library(
            path,
            elf,
            library_path.filter(|_| is_plain && !self.injected.libraries)?,
            is_musl,
        )
    }

    fn absent_library(
        &self,
        program: &str,
        elf: Elf,
        library_path: &str,
        is_musl: bool,
    ) -> Option<LoadFault> {
        let listed = |list: &str| {
            list.split(':')
                .filter(|directory| !directory.is_empty())
                .map(paths::clean)
                .collect::<Vec<_>>()
        };
        let mut directories = [
            listed(library_path),
            listed(&USUAL_DIRECTORIES.replace(' ', ":")),
        ]
        .concat();
        let (mut pending, mut seen) = (vec![(program.to_owned(), elf)], HashSet::default());
        while let Some((path, elf)) = pending.pop().filter(|_| seen.len() < MAX_LIBRARIES) {
            let origin = paths::parent(&path);
            directories.splice(
                ..0,
                elf.search.iter().flat_map(|list| {
                    listed(&list.replace("${ORIGIN}", origin).replace("$ORIGIN", origin))
                }),
            );
            let is_built_in = |name: &str| {
                name.starts_with("ld-")
                    || (is_musl && is_one_of(name.split('.').next().unwrap_or(name), PARTS_OF_MUSL))
            };
            for name in elf.libraries.into_iter().filter(|name| {
                !name.contains('/') && !is_built_in(name) && seen.insert(name.clone())
            }) {
                match directories
                    .iter()
                    .map(|directory| self.locate(&paths::join(directory, &name)))
                    .find(|found| !found.file.is_absent())
                {
                    Some(found) => pending.extend(
                        self.entry(&found)
                            .and_then(|entry| entry.elf())
                            .map(|elf| (found.path, elf)),
                    ),
                    None if self.may_have_library(&name) => {}
                    None => {
                        return Some(LoadFault::AbsentLibrary {
                            name,
                            needed_by: path,
                        });
                    }
                }
            }
        }
        None
    }

    fn may_have_library(&self, name: &str) -> bool {
        // ld.so.conf may name a directory that a volume fills, and the loader's cache goes by names inside the files.
        let is_for_libraries = |mount: &Mount| {
            mount.path.contains("lib") && !paths::is_within(&mount.path, "/var")
                || mount.path.contains("ld.so")
        };
        self.mounts.iter().any(is_for_libraries)
            || self.layers().is_none_or(|layers| {
                layers
                    .paths_where(|path| paths::base_name(path) == name)
                    .next()
                    .is_some()
            })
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
