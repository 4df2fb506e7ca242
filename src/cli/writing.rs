//! Writing to standard output and to files.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

/// Writes to standard output, in colour if that is a terminal.
pub fn print(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> std::io::Result<()> {
    let mut text = Vec::new();
    write(&mut text)?;
    write_stdout(&text)
}

pub fn show(write: impl FnOnce(&mut Vec<u8>)) -> anyhow::Result<ExitCode> {
    let mut text = Vec::new();
    write(&mut text);
    Ok(write_stdout(&text).map(|()| ExitCode::SUCCESS)?)
}

/// A reader that leaves early, as `head` does, is no error.
pub fn write_stdout(text: &[u8]) -> std::io::Result<()> {
    anstream::stdout()
        .write_all(text)
        .or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// A crash leaves the old file or the new one, whole. A link stays a link, and a file keeps its mode and owner.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let old = target.metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file() || old.permissions().readonly()) {
        return Err(std::io::Error::other("it is read-only, or no plain file"));
    }
    let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    file.write_all(bytes)?;
    // Only root may give a file away, and for anyone else it is theirs already.
    let _ = old.as_ref().map(|old| std::os::unix::fs::fchown(file.as_file(), Some(old.uid()), Some(old.gid())));
    file.as_file().set_permissions(old.map_or(PermissionsExt::from_mode(0o644), |old| old.permissions()))?;
    file.as_file().sync_all()?;
    file.persist(target).map(drop).map_err(Into::into)
}
