//! Writing to standard output and to files.

use std::fs::File;
use std::io::{Error, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;
use std::process::ExitCode;

use xattr::FileExt;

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

pub fn write_stdout(text: &[u8]) -> std::io::Result<()> {
    write_flushed(anstream::stdout(), text)
}

/// A reader that leaves early, as `head` does, is no error.
pub fn write_flushed(mut out: impl Write, bytes: &[u8]) -> std::io::Result<()> {
    let written = out.write_all(bytes).and_then(|()| out.flush());
    written.or_else(|error| {
        if error.kind() == ErrorKind::BrokenPipe {
            Ok(())
        } else {
            Err(error)
        }
    })
}

/// A crash leaves the old file or the new one, whole. A symbolic link stays a link. The file keeps its owner, mode,
/// ACL and extended attributes, or else it is not written.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    file.write_all(bytes)?;
    match target.metadata() {
        Ok(old) => copy_metadata(&target, &old, file.as_file())?,
        Err(_) => file
            .as_file()
            .set_permissions(PermissionsExt::from_mode(0o644))?,
    }
    file.as_file().sync_all()?;
    file.persist(target).map(drop).map_err(Into::into)
}

fn copy_metadata(path: &Path, old: &std::fs::Metadata, new: &File) -> std::io::Result<()> {
    if !old.is_file() || old.permissions().readonly() {
        return Err(Error::other("it is read-only, or no plain file"));
    } else if old.nlink() > 1 {
        return Err(Error::other(
            "it has other hard links, which would keep the old text",
        ));
    }
    let source = File::options().append(true).open(path)?;
    fchown(new, Some(old.uid()), Some(old.gid()))
        .map_err(|_| Error::other("it belongs to another user or group, and would become yours"))?;
    // An ACL is an extended attribute too, and the new file may have inherited one from its directory.
    let names = |file: &File| file.list_xattr().into_iter().flatten().collect::<Vec<_>>();
    for name in [names(new), names(&source)].concat() {
        let copied = match source.get_xattr(&name)? {
            same if same == new.get_xattr(&name)? => Ok(()),
            Some(value) => new.set_xattr(&name, &value),
            None => new.remove_xattr(&name),
        };
        copied.map_err(|error| {
            Error::other(format!(
                "its attribute {} cannot be kept: {error}",
                name.display()
            ))
        })?;
    }
    new.set_permissions(old.permissions())
}
