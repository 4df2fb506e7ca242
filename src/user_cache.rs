//! Where the command line keeps what it has downloaded.

use std::path::PathBuf;

pub fn directory() -> Option<PathBuf> {
    let base = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    Some(
        base.or_else(|| Some(std::env::home_dir()?.join(".cache")))?
            .join("seaworthy"),
    )
}
