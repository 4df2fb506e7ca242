//! Image names: `[host[:port]/]path[:tag][@digest]`.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ImageRef {
    pub host: String,
    pub repository: String,
    pub tag: Option<String>,
    pub digest: Option<String>,
    /// The name did not say its host, and so means Docker Hub or an image loaded onto the node.
    pub hostless: bool,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum NameError {
    #[error("it holds white space")]
    Space,
    #[error("it holds a placeholder that nothing filled in")]
    Placeholder,
    #[error("an image name takes no URL scheme")]
    Scheme,
    #[error("{0:?} is not a host name")]
    Host(String),
    #[error("the repository {0:?} has capital letters")]
    Capitals(String),
    #[error(
        "the repository {0:?} is not lower-case words joined by '/', '.', '_' or '-', up to 255 characters"
    )]
    Repository(String),
    #[error(
        "the tag {0:?} is not 1 to 128 letters, digits, '_', '.' or '-' that begin with neither of the last two"
    )]
    Tag(String),
    #[error("the digest {0:?} is not sha256: and 64 lower-case hex digits")]
    Digest(String),
}

impl ImageRef {
    pub fn parse(text: &str) -> Result<Self, NameError> {
        if text.contains(['$', '{', '<', '%']) {
            return Err(NameError::Placeholder);
        } else if text.contains(char::is_whitespace) {
            return Err(NameError::Space);
        } else if text.contains("://") {
            return Err(NameError::Scheme);
        }
        let (name, digest) = text
            .split_once('@')
            .map_or((text, None), |(name, digest)| (name, Some(digest)));
        let is_host = |first: &str| {
            first.contains(['.', ':']) || first == "localhost" || first.contains(char::is_uppercase)
        };
        let (host, path) = name
            .split_once('/')
            .filter(|(first, _)| is_host(first))
            .map_or((None, name), |(host, path)| (Some(host), path));
        let (repository, tag) = path
            .split_once(':')
            .map_or((path, None), |(repository, tag)| (repository, Some(tag)));

        // The grammar also lets a first part such as `my_team.io` pass, as a piece of the path.
        if let Some(host) = host.filter(|host| !is_valid_host(host) && !is_valid_component(host)) {
            return Err(NameError::Host(host.to_owned()));
        } else if repository.contains(char::is_uppercase) {
            return Err(NameError::Capitals(repository.to_owned()));
        } else if repository.len() > 255 || !repository.split('/').all(is_valid_component) {
            return Err(NameError::Repository(repository.to_owned()));
        } else if let Some(tag) = tag.filter(|tag| !is_valid_tag(tag)) {
            return Err(NameError::Tag(tag.to_owned()));
        } else if let Some(digest) = digest.filter(|digest| !is_valid_digest(digest)) {
            return Err(NameError::Digest(digest.to_owned()));
        }
        let full_host = host
            .filter(|host| *host != "index.docker.io")
            .unwrap_or("docker.io");
        let library = if full_host == "docker.io" && !repository.contains('/') {
            "library/"
        } else {
            ""
        };
        Ok(Self {
            host: full_host.into(),
            repository: String::from_iter([library, repository]),
            tag: tag.map(String::from),
            digest: digest.map(String::from),
            hostless: host.is_none(),
        })
    }

    /// What to ask the registry for. A digest beats a tag.
    pub fn version(&self) -> &str {
        self.digest
            .as_deref()
            .or(self.tag.as_deref())
            .unwrap_or("latest")
    }

    /// The pull policy, given what the container says.
    pub fn pull_policy<'a>(&self, written: &'a str) -> &'a str {
        let is_latest = self
            .tag
            .as_deref()
            .map_or(self.digest.is_none(), |tag| tag == "latest");
        match written {
            "" if is_latest => "Always",
            "" => "IfNotPresent",
            written => written,
        }
    }
}

/// The full name, as a node lists it.
impl fmt::Display for ImageRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.digest.is_some() { '@' } else { ':' };
        write!(
            f,
            "{}/{}{separator}{}",
            self.host,
            self.repository,
            self.version()
        )
    }
}

fn is_valid_host(host: &str) -> bool {
    let is_port = |port: &str| !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| is_port(port))
        .map_or(host, |(name, _)| name);
    let is_label = |label: &str| {
        !(label.is_empty() || label.starts_with('-') || label.ends_with('-'))
            && label
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    match name
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
    {
        Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
        None => name.split('.').all(is_label),
    }
}

fn is_valid_component(part: &str) -> bool {
    let is_word = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    let is_joint = |joint: &[u8]| {
        matches!(joint, b"." | b"_" | b"__") || joint.iter().all(|byte| *byte == b'-')
    };
    let bytes = part.as_bytes();
    bytes.first().is_some_and(is_word)
        && bytes.last().is_some_and(is_word)
        && bytes.split(is_word).all(is_joint)
}

fn is_valid_tag(tag: &str) -> bool {
    (1..=128).contains(&tag.len())
        && !tag.starts_with(['.', '-'])
        && tag
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

pub fn is_valid_digest(digest: &str) -> bool {
    digest.split_once(':').is_some_and(|(algorithm, hex)| {
        matches!(
            (algorithm, hex.len()),
            ("sha256", 64) | ("sha384", 96) | ("sha512", 128)
        ) && hex
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_are_completed() {
        for (short, full) in [
            ("nginx", "docker.io/library/nginx:latest"),
            ("index.docker.io/a/b:V1_x", "docker.io/a/b:V1_x"),
            ("localhost:5000/a--b__c", "localhost:5000/a--b__c:latest"),
            ("Registry/a:1", "Registry/a:1"),
            ("[::1]:5000/a:1", "[::1]:5000/a:1"),
        ] {
            assert_eq!(ImageRef::parse(short).unwrap().to_string(), full);
        }
    }

    #[test]
    fn malformed_names_are_refused() {
        for name in [
            "",
            "a:",
            "a::1",
            "a:1:2",
            "a//b",
            "/a",
            "a/",
            "a:v1+2",
            "a:-1",
            "a@sha256:abc",
            "a.io:x/b",
            "a..b",
            "A",
        ] {
            assert!(ImageRef::parse(name).is_err(), "{name}");
        }
    }
}
