//! The ways in which a kustomization names something remote.

#[derive(Debug, PartialEq)]
pub enum RemoteBase {
    File(String),
    Git {
        url: String,
        revision: String,
        path: String,
    },
}

impl RemoteBase {
    /// `None` for a local path.
    pub fn parse(written: &str) -> Option<Self> {
        let written = written.strip_prefix("git::").unwrap_or(written);
        let (address, query) = written.split_once('?').unwrap_or((written, ""));
        let (scheme, rest) = match address.split_once("://") {
            Some((scheme, rest)) => (format!("{scheme}://"), rest),
            None if address.starts_with("github.com/") => ("https://".to_owned(), address),
            None if address.split('/').next()?.contains('@') && address.contains(':') => {
                (String::new(), address)
            }
            None => return None,
        };
        let revision = query
            .split('&')
            .find_map(|pair| pair.strip_prefix("ref=").or(pair.strip_prefix("version=")));
        let is_file = [".yaml", ".yml", ".json"]
            .iter()
            .any(|end| rest.ends_with(end));
        if scheme.starts_with("http") && is_file && !rest.contains("//") && revision.is_none() {
            return Some(Self::File(written.to_owned()));
        }
        // Without a mark, the repository is the host, an owner and a name.
        let slashes = if scheme.is_empty() { 1 } else { 2 };
        let after_name = rest
            .match_indices('/')
            .nth(slashes)
            .map_or(rest.len(), |(at, _)| at);
        let end = rest
            .find("//")
            .or(rest.find(".git/").map(|at| at + ".git".len()))
            .unwrap_or(after_name);
        Some(Self::Git {
            url: format!("{scheme}{}", &rest[..end]),
            revision: revision.unwrap_or("HEAD").to_owned(),
            path: rest[end..].trim_start_matches('/').to_owned(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_forms_that_kustomize_takes() {
        for (written, url, revision, path) in [
            (
                "github.com/o/r/deploy/base?ref=v1",
                "https://github.com/o/r",
                "v1",
                "deploy/base",
            ),
            (
                "https://git.test/group/sub/r//deploy?timeout=9&ref=main",
                "https://git.test/group/sub/r",
                "main",
                "deploy",
            ),
            (
                "git@git.test:o/r.git/deploy",
                "git@git.test:o/r.git",
                "HEAD",
                "deploy",
            ),
            (
                "git::ssh://git@git.test/o/r",
                "ssh://git@git.test/o/r",
                "HEAD",
                "",
            ),
        ] {
            assert_eq!(
                RemoteBase::parse(written),
                Some(RemoteBase::Git {
                    url: url.into(),
                    revision: revision.into(),
                    path: path.into()
                })
            );
        }
        assert!(matches!(
            RemoteBase::parse("https://a.test/o/r/v1/all.yaml"),
            Some(RemoteBase::File(_))
        ));
        assert_eq!(RemoteBase::parse("../base"), None);
    }
}
