//! Paths inside a Linux container, whatever system we run on.

use crate::budget;

/// Removes `.`, `..` and repeated slashes from a path, taking it as absolute.
pub fn clean(path: &str) -> String {
    budget::spend(4 + path.len() / 4);
    let mut cleaned = String::with_capacity(path.len() + 1);
    for part in parts(path) {
        if part == ".." {
            cleaned.truncate(cleaned.rfind('/').unwrap_or(0));
        } else {
            cleaned.push('/');
            cleaned.push_str(part);
        }
    }
    if cleaned.is_empty() {
        "/".into()
    } else {
        cleaned
    }
}

/// The clean path that `path` means in `directory`.
pub fn join(directory: &str, path: &str) -> String {
    if path.starts_with('/') {
        clean(path)
    } else {
        clean(&[directory, "/", path].concat())
    }
}

/// The directories above a clean path, the nearest first.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (*path != "/").then(|| parent(path))).skip(1)
}

pub fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}

/// The first name in a path, and what follows it.
pub fn first_part(mut path: &str) -> Option<(&str, &str)> {
    while !path.is_empty() {
        let (part, rest) = path.split_once('/').unwrap_or((path, ""));
        if !matches!(part, "" | ".") {
            return Some((part, rest));
        }
        path = rest;
    }
    None
}

/// What is left of `path` below `directory`; empty for the directory itself.
pub fn below<'a>(path: &'a str, directory: &str) -> Option<&'a str> {
    budget::spend(1 + directory.len() / 64);
    let rest = path.strip_prefix(directory.trim_end_matches('/'))?;
    if rest.is_empty() {
        Some(rest)
    } else {
        rest.strip_prefix('/')
    }
}

pub fn is_within(path: &str, directory: &str) -> bool {
    below(path, directory).is_some()
}

/// Within the directory, and not the directory itself.
pub fn is_below(path: &str, directory: &str) -> bool {
    below(path, directory).is_some_and(|rest| !rest.is_empty())
}

pub fn base_name(path: &str) -> &str {
    path.rfind('/').map_or(path, |at| &path[at + 1..])
}

pub fn parent(path: &str) -> &str {
    path.rfind('/')
        .filter(|at| *at > 0)
        .map_or("/", |at| &path[..at])
}

pub fn extension(path: &str) -> Option<&str> {
    let (stem, extension) = base_name(path).rsplit_once('.')?;
    (!stem.is_empty() && extension != "d" && extension.starts_with(char::is_alphabetic))
        .then_some(extension)
}

/// A directory that most images have and many programs share, so a mount on it says little and hides much.
pub fn is_shared_directory(path: &str) -> bool {
    const SHARED: &[&str] = &[
        "/",
        "/app",
        "/bin",
        "/etc",
        "/etc/ssl",
        "/etc/ssl/certs",
        "/home",
        "/lib",
        "/mnt",
        "/opt",
        "/root",
        "/run",
        "/sbin",
        "/srv",
        "/tmp",
        "/usr",
        "/usr/bin",
        "/usr/lib",
        "/usr/local",
        "/usr/local/bin",
        "/usr/share",
        "/var",
        "/var/lib",
        "/var/log",
        "/var/run",
        "/var/tmp",
    ];
    SHARED.contains(&path)
}

/// Where images keep a program together with the files that it ships with.
pub fn is_where_programs_live(path: &str) -> bool {
    ["/app", "/code", "/opt", "/srv", "/usr"]
        .iter()
        .any(|directory| is_within(path, directory))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn untidy_paths_are_cleaned() {
        assert_eq!(clean("/etc//app/./x/../a.yaml/"), "/etc/app/a.yaml");
        assert_eq!(clean("/../.."), "/");
    }

    #[test]
    fn a_string_prefix_is_not_a_parent() {
        assert_eq!(below("/etc/app/a", "/etc/app"), Some("a"));
        assert_eq!(below("/etc/app", "/"), Some("etc/app"));
        assert_eq!(below("/etc/app-tls/a", "/etc/app"), None);
    }
}
