//! What an edit changes, and whether that could break anything. Most edits end here.

use std::collections::HashSet;

use crate::analysis::files::view::TextSource;
use crate::analysis::program::config::{self, format_of};
use crate::analysis::program::table::Format;
use crate::analysis::summary::summarize_with_content;
use crate::engine::clock::Clock;
use crate::engine::request::User;
use crate::evidence::facts::{Fact, Keys};
use crate::k8s::kind::Kind;
use crate::paths;
use crate::text::list;

pub struct Edit<'a> {
    pub kind: Kind,
    /// The review's.
    pub uid: &'a str,
    pub namespace: &'a str,
    pub old: &'a str,
    /// `None` for a deletion.
    pub new: Option<&'a str>,
    pub user: &'a User,
    pub dry_run: bool,
    pub clock: Clock,
}

/// An edit that could break a workload.
pub struct Change {
    pub old: Fact,
    pub new: Option<Fact>,
    /// Keys, or a ServiceAccount's pull secrets.
    pub dropped: Vec<String>,
    /// The keys whose new values may be at fault.
    pub suspect: Vec<String>,
}

impl Edit<'_> {
    pub const KINDS: [Kind; 3] = [Kind::ConfigMap, Kind::Secret, Kind::ServiceAccount];

    /// `None` if it is harmless, or cannot be read.
    pub fn change(&self) -> Option<Change> {
        let read = |json| summarize_with_content(&self.kind, json).ok();
        let (old, new) = (read(self.old)?, self.new.map(read));
        let (dropped, suspect) = match (&old, &new) {
            (Fact::Keys(_), None) => {
                return Some(Change {
                    old,
                    new: None,
                    dropped: Vec::new(),
                    suspect: Vec::new(),
                });
            }
            (Fact::Keys(old), Some(Some(Fact::Keys(new)))) => {
                let is_dropped =
                    |key: &&str| !new.has(key) || (old.has_text(key) && !new.has_text(key));
                let suspect = new.all().filter(|key| is_suspect(key, old, new));
                (
                    old.all().filter(is_dropped).map(str::to_owned).collect(),
                    suspect.map(str::to_owned).collect(),
                )
            }
            (Fact::ServiceAccount(old), Some(Some(Fact::ServiceAccount(new)))) => {
                let lost = old
                    .image_pull_secrets
                    .iter()
                    .filter(|secret| !new.image_pull_secrets.contains(secret));
                (lost.map(|secret| secret.name.clone()).collect(), Vec::new())
            }
            _ => return None,
        };
        let change = Change {
            old,
            new: new.flatten(),
            dropped,
            suspect,
        };
        (!change.dropped.is_empty() || !change.suspect.is_empty()).then_some(change)
    }
}

impl Change {
    /// The field that it changes, and how.
    pub fn describe(&self) -> (&'static str, String) {
        match (&self.new, &self.dropped[..]) {
            (None, _) => ("metadata.name", "deleted".to_owned()),
            (Some(Fact::ServiceAccount(_)), dropped) => {
                ("imagePullSecrets", format!("drops {}", list(dropped)))
            }
            (_, []) => ("data", format!("changes {}", list(&self.suspect))),
            (_, dropped) => ("data", format!("drops {}", list(dropped))),
        }
    }
}

/// Whether a value has changed in a way that some rule looks at.
fn is_suspect(key: &str, old: &Keys, new: &Keys) -> bool {
    let [before, after] =
        [old, new].map(|keys| keys.content.as_ref().and_then(|content| content.0.get(key)));
    let [flaw_before, flaw] =
        [old, new].map(|keys| keys.flaws.iter().find(|(name, _)| **name == *key));
    let Some(after) = after.filter(|_| before != after) else {
        return flaw.is_some() && flaw != flaw_before;
    };
    let before = before.map_or("", |text| text);
    let is_script = [before, after].iter().any(|text| text.starts_with("#!"))
        || paths::extension(key).is_some_and(|end| matches!(end, "sh" | "bash"));
    let format = format_of(Format::ByExtension, key)
        .or_else(|| before.contains(';').then_some(Format::Nginx));
    let source = if new.secret.is_some() {
        TextSource::Secret
    } else {
        TextSource::ConfigMap
    };
    let parses = |text: &str| Some(config::read(text, format?, source).ok()?.is_ok());
    let stops_parsing = || parses(after) == Some(false) && parses(before) == Some(true);
    (flaw.is_some() && flaw != flaw_before)
        || new.keyring().is_some()
        || is_script
        || changes_a_telling_line(before, after)
        || stops_parsing()
}

/// A line that comes or goes, and names a path, a port or the way that a server starts.
fn changes_a_telling_line(before: &str, after: &str) -> bool {
    let is_telling = |line: &&str| {
        let mut words = line.split(|c: char| c.is_whitespace() || "=\"',".contains(c));
        words.any(|word| word.starts_with('/') || word.starts_with("./"))
            || [
                "port", "listen", "bind", "addr", "daemon", "include", "ssl", "tls",
            ]
            .iter()
            .any(|word| line.contains(word))
    };
    let [before, after] = [before, after].map(|text| text.lines().collect::<HashSet<_>>());
    before.symmetric_difference(&after).any(is_telling)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_a_rule_looks_at_is_suspect() {
        for (key, before, after, expected) in [
            ("LEVEL", "info", "debug", false),
            (
                "app.yaml",
                "level: info\nfile: /a\n",
                "level: debug\nfile: /a\n",
                false,
            ),
            ("app.yaml", "file: /a\n", "file: /b\n", true),
            ("app.yaml", "a: 1\n", "a: [1\n", true),
            ("app.conf", "port 80\n", "port 81\n", true),
            ("nginx.conf", "events { a 1; }", "events { a 1 }", true),
            ("start.sh", "a", "b", true),
            ("LEVEL", "info", "in\0fo", true),
        ] {
            let [old, new] = [before, after].map(|text| json!({"data": {key: text}}).to_string());
            let user = &User::default();
            let edit = Edit {
                kind: Kind::ConfigMap,
                uid: "",
                namespace: "",
                old: &old,
                new: Some(&new),
                user,
                dry_run: false,
                clock: Clock::default(),
            };
            assert_eq!(edit.change().is_some(), expected, "{key}: {after}");
        }
    }
}
