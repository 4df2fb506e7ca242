//! Registry credentials in a pull secret, matched to images as the kubelet matches them.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use serde::Deserialize;

use super::image_ref::ImageRef;
use super::json::decode;
use crate::text::glob;

pub const CONFIG_JSON_TYPE: &str = "kubernetes.io/dockerconfigjson";
pub const LEGACY_TYPE: &str = "kubernetes.io/dockercfg";

pub fn is_pull_type(secret_type: &str) -> bool {
    [CONFIG_JSON_TYPE, LEGACY_TYPE].contains(&secret_type)
}

/// The hosts of a pull secret, without its credentials.
#[derive(Debug, Default, PartialEq)]
pub struct Keyring {
    pub hosts: Vec<String>,
    /// An `auth` field does not decode, which fails every pull of a Pod that names this Secret.
    pub undecodable: bool,
}

impl Keyring {
    pub fn of_secret(json: &str) -> Self {
        let Credentials(entries) = Credentials::of_secret(json);
        let undecodable = entries.values().any(|entry| entry.password().is_none());
        let keys = entries.keys().filter_map(|key| host_and_path(key));
        Self {
            hosts: keys
                .map(|(host, path)| {
                    if path.is_empty() {
                        host.to_owned()
                    } else {
                        format!("{host}/{path}")
                    }
                })
                .collect(),
            undecodable,
        }
    }

    pub fn covers(&self, image: &ImageRef) -> bool {
        self.hosts.iter().any(|key| key_matches(key, image))
    }
}

/// A user name and password. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, PartialEq)]
pub struct Password {
    pub user: String,
    pub password: String,
}

/// Credentials by registry, as in the `auths` of a Docker config file.
#[derive(Clone, Default, Deserialize)]
pub struct Credentials(BTreeMap<String, Entry>);

/// The kubelet minds no key's case.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Entry {
    #[serde(alias = "Auth", alias = "AUTH")]
    auth: String,
    #[serde(
        alias = "Username",
        alias = "userName",
        alias = "UserName",
        alias = "USERNAME"
    )]
    username: String,
    #[serde(alias = "Password", alias = "PASSWORD")]
    password: String,
}

impl Entry {
    fn password(&self) -> Option<Password> {
        if self.auth.is_empty() {
            return Some(Password {
                user: self.username.clone(),
                password: self.password.clone(),
            });
        }
        let text = decode_base64(&self.auth)?;
        let (user, password) = text.split_once(':')?;
        Some(Password {
            user: user.to_owned(),
            password: password.to_owned(),
        })
    }
}

fn decode_base64(text: &str) -> Option<String> {
    let text = text.replace(['\r', '\n'], "");
    let bytes = BASE64_STANDARD
        .decode(&text)
        .or_else(|_| BASE64_STANDARD_NO_PAD.decode(&text))
        .ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

impl Credentials {
    /// Reads a Secret's JSON. One that the kubelet would ignore has no credentials.
    pub fn of_secret(json: &str) -> Self {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Secret {
            r#type: String,
            data: BTreeMap<String, String>,
            string_data: BTreeMap<String, String>,
        }
        #[derive(Deserialize)]
        struct Config {
            #[serde(alias = "Auths")]
            auths: Credentials,
        }
        let secret: Secret = decode(json).unwrap_or_default();
        let file = |key: &str| {
            secret
                .string_data
                .get(key)
                .cloned()
                .or_else(|| decode_base64(secret.data.get(key)?))
        };
        let credentials = match secret.r#type.as_str() {
            CONFIG_JSON_TYPE => {
                file(".dockerconfigjson").and_then(|text| Some(decode::<Config>(&text).ok()?.auths))
            }
            LEGACY_TYPE => file(".dockercfg").and_then(|text| decode(&text).ok()),
            _ => None,
        };
        credentials.unwrap_or_default()
    }

    /// The credentials to try for an image, the most specific first.
    pub fn for_image(&self, image: &ImageRef) -> Vec<Password> {
        let mut matching: Vec<_> = self
            .0
            .iter()
            .filter(|(key, _)| key_matches(key, image))
            .collect();
        matching
            .sort_by_key(|(key, _)| std::cmp::Reverse(split_key(key).map(|(_, path)| path.len())));
        matching
            .into_iter()
            .filter_map(|(_, entry)| entry.password())
            .filter(|entry| !entry.password.is_empty())
            .collect()
    }
}

/// The kubelet reads a key as a URL, and keeps only these two parts. The others may hold a password.
/// `None` for a key that can match no image.
fn host_and_path(key: &str) -> Option<(&str, &str)> {
    let key = key
        .strip_prefix("https://")
        .or(key.strip_prefix("http://"))
        .unwrap_or(key);
    let (url, query) = key.split_once(['?', '#']).unwrap_or((key, ""));
    let (authority, path) = url.split_once('/').unwrap_or((url, ""));
    let host = authority.rsplit('@').next()?;
    let port = host
        .rsplit(']')
        .next()?
        .split_once(':')
        .map_or("", |(_, port)| port);
    // An `@` further on means that a `/`, `?` or `#` has cut a password in two.
    let is_valid = port.bytes().all(|byte| byte.is_ascii_digit())
        && !path.contains(['@', ':'])
        && !query.contains('@');
    is_valid.then_some((host, path))
}

fn split_key(key: &str) -> Option<(&str, &str)> {
    let (host, path) = host_and_path(key)?;
    Some((
        host,
        path.strip_prefix("v1/")
            .or(path.strip_prefix("v2/"))
            .unwrap_or(path),
    ))
}

/// Whether a key such as `*.example.com:5000/team` covers an image.
pub fn key_matches(key: &str, image: &ImageRef) -> bool {
    let Some((host, path)) = split_key(key) else {
        return false;
    };
    let is_hub_default = host == "index.docker.io" && path.is_empty() && image.host == "docker.io";
    is_hub_default || (host_matches(host, &image.host) && image.repository.starts_with(path))
}

/// Globs match within one DNS label, and ports must be equal.
pub fn host_matches(pattern: &str, host: &str) -> bool {
    let (pattern, pattern_port) = pattern.rsplit_once(':').unwrap_or((pattern, ""));
    let (host, port) = host.rsplit_once(':').unwrap_or((host, ""));
    pattern_port == port
        && pattern.split('.').count() == host.split('.').count()
        && pattern
            .split('.')
            .zip(host.split('.'))
            .all(|(pattern, label)| glob(pattern, label))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_match_as_in_the_kubelet() {
        for (key, image, expected) in [
            ("https://r.example.com/v1/", "r.example.com/a", true),
            ("*.example.com", "r.example.com/a", true),
            ("*.com", "r.example.com/a", false),
            ("r.example.com", "r.example.com:5000/a", false),
            ("r.example.com/team", "r.example.com/team-b/a", true),
            ("r.example.com/team", "r.example.com/other/a", false),
            ("https://index.docker.io/v1/", "nginx", true),
            ("docker.io", "nginx", true),
            (
                "https://user:p@ss@r.io:5000/team?token=t",
                "r.io:5000/team/a",
                true,
            ),
            ("user:pa/ss@r.io", "r.io/a", false),
            ("registry-1.docker.io", "nginx", false),
        ] {
            assert_eq!(
                key_matches(key, &ImageRef::parse(image).unwrap()),
                expected,
                "{key} {image}"
            );
        }
    }

    #[test]
    fn auth_beats_a_password_and_longer_paths_come_first() {
        let file = r#"{"r.io": {"Username": "c", "Password": "d"}, "r.io/team": {"auth": "YTpi", "password": "x"}}"#;
        let secret = serde_json::json!({"type": LEGACY_TYPE, "stringData": {".dockercfg": file}})
            .to_string();
        let credentials =
            Credentials::of_secret(&secret).for_image(&ImageRef::parse("r.io/team/a").unwrap());
        assert_eq!(
            credentials
                .iter()
                .map(|entry| &entry.password)
                .collect::<Vec<_>>(),
            ["b", "d"]
        );
    }
}
