//! Chooses what to keep of each file in a layer: only what a start depends on.

use std::io::{self, Read};

use super::elf_headers::read_elf;
use crate::evidence::layer::EntryKind;
use crate::paths;

const MAX_TEXT_BYTES: u64 = 128 << 10;
/// For scripts and configuration, in one layer.
const MAX_KEPT_BYTES: u64 = 1536 << 10;
/// Packages keep many scripts here, and none that a container starts with.
const PACKAGE_DIRECTORIES: &[&str] = &[
    "/usr/share",
    "/usr/lib",
    "/usr/libexec",
    "/usr/include",
    "/usr/local/lib",
    "/usr/local/go",
    "/var/lib/dpkg",
    "/lib",
];
const PROGRAM_DIRECTORIES: &[&str] = &["/bin", "/sbin", "/usr/bin", "/usr/sbin"];

#[derive(Default)]
pub struct Excerpts {
    kept: u64,
}

impl Excerpts {
    pub fn of(
        &mut self,
        path: &str,
        is_executable: bool,
        size: u64,
        mut file: impl Read,
    ) -> io::Result<(EntryKind, String)> {
        let is_account_file = matches!(path, "/etc/passwd" | "/etc/group");
        let has_room =
            size <= MAX_TEXT_BYTES && (is_account_file || self.kept + size <= MAX_KEPT_BYTES);
        let is_named_for_keeping = is_account_file
            || is_sourced(path)
            || is_configuration(path)
            || (path.ends_with(".sh") && may_start(path));
        if !(is_executable || is_named_for_keeping || paths::base_name(path).contains(".so")) {
            return Ok((EntryKind::File, String::new()));
        }
        let mut head = Vec::new();
        file.by_ref().take(256).read_to_end(&mut head)?;
        if head.starts_with(b"\x7fELF") {
            let json = read_elf(head, file)?
                .and_then(|elf| serde_json::to_string(&elf).ok())
                .filter(|json| json.len() < 8192);
            return Ok(json.map_or((EntryKind::File, String::new()), |json| {
                (EntryKind::Elf, json)
            }));
        }
        let first_line =
            String::from_utf8_lossy(head.split(|byte| *byte == b'\n').next().unwrap_or_default())
                .into_owned();
        let is_script = first_line.starts_with("#!");
        let is_shell_script = is_script
            && first_line
                .split([' ', '\r'])
                .any(|word| word.ends_with("sh"));
        if has_room && (is_named_for_keeping || (is_shell_script && may_start(path))) {
            file.read_to_end(&mut head)?;
            if let Ok(text) = String::from_utf8(head) {
                self.kept += size;
                return Ok((EntryKind::Text, text));
            }
        }
        Ok(if is_script {
            (EntryKind::Script, first_line)
        } else {
            (EntryKind::File, String::new())
        })
    }
}

fn is_in_any(path: &str, directories: &[&str]) -> bool {
    directories
        .iter()
        .any(|directory| paths::is_within(path, directory))
}

fn may_start(path: &str) -> bool {
    path.contains("entrypoint")
        || !(is_in_any(path, PACKAGE_DIRECTORIES)
            || path.contains("/node_modules/")
            || (is_in_any(path, PROGRAM_DIRECTORIES) && !path.ends_with(".sh")))
}

/// Files of variables that entrypoints or the loader read, and that nothing marks as scripts.
fn is_sourced(path: &str) -> bool {
    ["/etc/os-release", "/usr/lib/os-release"].contains(&path)
        || (path.starts_with("/etc/ld-musl-") && path.ends_with(".path"))
        || paths::parent(path) == "/etc/default"
        || (path.starts_with("/etc/") && path.ends_with("/envvars"))
        || (path.ends_with("-env") && may_start(path))
}

fn is_configuration(path: &str) -> bool {
    paths::extension(path).is_some_and(|end| {
        matches!(
            end,
            "conf" | "cfg" | "cnf" | "ini" | "toml" | "yaml" | "yml"
        )
    }) && paths::parts(path).any(|directory| matches!(directory, "etc" | "conf" | "config"))
        && !is_in_any(path, &["/etc/fonts", "/etc/security"])
        && may_start(path)
}
