//! Paths inside a Linux container, whatever system we run on.

use super::text::{Text, split_at_byte, split_at_last_byte};

/// Removes `.`, `..` and repeated slashes from a path, taking it as absolute.
pub fn clean(path: &str) -> Text {
    let has_only_names = !path.as_bytes().windows(2).any(|pair| matches!(pair, b"//" | b"/."));
    if path.starts_with('/') && !path.ends_with('/') && has_only_names {
        return path.into();
    }
    let mut cleaned = String::with_capacity(path.len() + 1);
    for part in parts(path) {
        if part == ".." {
            cleaned.truncate(cleaned.rfind('/').unwrap_or(0));
        } else {
            cleaned.push('/');
            cleaned.push_str(part);
        }
    }
    if cleaned.is_empty() { "/".into() } else { cleaned.into() }
}

pub fn parts(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(first_part(path), |(_, rest)| first_part(rest)).map(|(part, _)| part)
}

/// The first name in a path, and what follows it.
pub fn first_part(mut path: &str) -> Option<(&str, &str)> {
    while !path.is_empty() {
        let (part, rest) = split_at_byte(path, b'/').unwrap_or((path, ""));
        if !matches!(part, "" | ".") {
            return Some((part, rest));
        }
        path = rest;
    }
    None
}

/// What is left of `path` below `folder`; empty for the folder itself.
pub fn below<'a>(path: &'a str, mut folder: &str) -> Option<&'a str> {
    while let Some(shorter) = folder.strip_suffix('/') {
        folder = shorter;
    }
    // Most paths fail here, with no text compared.
    let is_at_a_boundary = path.as_bytes().get(folder.len()).is_none_or(|byte| *byte == b'/');
    (is_at_a_boundary && path.starts_with(folder)).then(|| path.get(folder.len() + 1..).unwrap_or_default())
}

pub fn is_within(path: &str, folder: &str) -> bool {
    below(path, folder).is_some()
}

/// Within the folder, and not the folder itself.
pub fn is_below(path: &str, folder: &str) -> bool {
    below(path, folder).is_some_and(|rest| !rest.is_empty())
}

pub fn base_name(path: &str) -> &str {
    split_at_last_byte(path, b'/').map_or(path, |(_, name)| name)
}

pub fn parent(path: &str) -> &str {
    split_at_last_byte(path, b'/').map(|(parent, _)| parent).filter(|parent| !parent.is_empty()).unwrap_or("/")
}

pub fn extension(path: &str) -> Option<&str> {
    let (stem, extension) = split_at_last_byte(base_name(path), b'.')?;
    (!stem.is_empty() && extension != "d" && extension.starts_with(char::is_alphabetic)).then_some(extension)
}

/// A folder that most images have and many programs share, so a mount on it says little and hides much.
pub fn is_shared_folder(path: &str) -> bool {
    const SHARED: &str = "/ /app /bin /etc /etc/ssl /etc/ssl/certs /home /lib /mnt /opt /root /run /sbin /srv /tmp \
        /usr /usr/bin /usr/lib /usr/local /usr/local/bin /usr/share /var /var/lib /var/log /var/run /var/tmp";
    SHARED.split(' ').any(|shared| shared == path)
}

/// Where images keep a program together with the files that it ships with.
pub fn is_where_programs_live(path: &str) -> bool {
    ["/app", "/code", "/opt", "/srv", "/usr"].iter().any(|folder| is_within(path, folder))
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
