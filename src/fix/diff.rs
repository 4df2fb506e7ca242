//! What `fix --diff` prints.

use std::time::Duration;

use crate::manifests::files::Loaded;
use crate::text::printable;

/// A unified diff that shows no line of a Secret. `None` if a changed line holds one.
pub fn diff(name: &str, old: &str, new: &str) -> Option<String> {
    let mut loaded = Loaded::default();
    loaded.add_text("", old);
    let secrets = loaded
        .manifests
        .iter()
        .filter(|manifest| manifest.kind == "Secret");
    let secrets: Vec<_> = secrets
        .map(|secret| secret.position().bytes.clone())
        .collect();
    let line_starts: Vec<_> = [0]
        .into_iter()
        .chain(old.match_indices('\n').map(|(at, _)| at + 1))
        .collect();
    let start_of = |line: usize| line_starts.get(line).copied().unwrap_or(old.len());

    let diff = similar::TextDiff::configure()
        .timeout(Duration::from_millis(300))
        .diff_lines(old, new);
    let hides_secrets = |context: &usize| {
        diff.grouped_ops(*context)
            .iter()
            .flatten()
            .map(|part| part.old_range())
            .filter(|lines| !lines.is_empty())
            .all(|lines| {
                secrets.iter().all(|secret| {
                    secret.end <= start_of(lines.start) || start_of(lines.end) <= secret.start
                })
            })
    };
    // A document that cannot be read may be a Secret too.
    let most_context = if loaded.problems.is_empty() { 3 } else { 0 };
    let (context, name) = (
        (0..=most_context).rev().find(hides_secrets)?,
        printable(name),
    );
    Some(
        diff.unified_diff()
            .context_radius(context)
            .header(&name, &name)
            .to_string(),
    )
}
