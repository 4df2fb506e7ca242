//! Whether a deployer's git source is this repository, and which directory it names here.

use std::path::{Path, PathBuf};

use super::gap::{Cause, Lack};
use super::job::Source;
use super::placeholders::has_placeholder;
use super::repository::{read_text, real, tidy};

/// The revisions that a checkout stands for. Another may have other directories.
const USUAL_REVISIONS: [&str; 4] = ["", "HEAD", "main", "master"];

#[derive(PartialEq)]
enum Kinship {
    Own,
    Foreign,
    Unknown,
}

/// `None` if it must be fetched. `tops`: where its path may start, the repository's top first.
pub fn own_source(
    tops: &[PathBuf],
    path: &str,
    url: Option<&str>,
    revision: &str,
) -> Option<Result<Source, Lack>> {
    let outermost = tops.first()?;
    let kinship = url.map_or(Kinship::Unknown, |url| kinship(outermost, url));
    let local = |directory, top: &PathBuf| {
        Some(Ok(Source::Local {
            directory,
            top: top.clone(),
        }))
    };
    let inside = tidy(Path::new(path.trim_start_matches('/')));
    if kinship == Kinship::Foreign {
        return None;
    } else if inside == Path::new(".") {
        // Every repository has that path.
        let is_this =
            url.is_none() || kinship == Kinship::Own || outermost.join("Chart.yaml").is_file();
        return if is_this {
            local(outermost.clone(), outermost)
        } else {
            None
        };
    }
    for top in tops {
        let directory = real(&top.join(&inside));
        if directory.is_dir() && directory.starts_with(outermost) {
            return local(directory, top);
        }
    }
    let is_absent = kinship == Kinship::Own && USUAL_REVISIONS.contains(&revision);
    is_absent.then(|| Err(Cause::NotInCheckout.because(format!("the directory {path}"))))
}

/// A fork or a mirror has another host and owner, so it goes by the repository's name.
fn kinship(top: &Path, url: &str) -> Kinship {
    let name = repository_name(url);
    let config = read_text(&top.join(".git/config")).unwrap_or_default();
    // A remote that is a path on this machine tells nothing.
    let remotes: Vec<_> = config
        .lines()
        .filter_map(|line| line.trim().strip_prefix("url = "))
        .filter(|remote| remote.contains(':') && !remote.starts_with("file:"))
        .map(repository_name)
        .collect();
    if name.is_empty() || has_placeholder(url) {
        Kinship::Unknown
    } else if remotes.contains(&name) || repository_name(&top.to_string_lossy()) == name {
        Kinship::Own
    } else if remotes.is_empty() {
        Kinship::Unknown
    } else {
        Kinship::Foreign
    }
}

fn repository_name(url: &str) -> String {
    let path = url.trim_end_matches('/').trim_end_matches(".git");
    path.rsplit(['/', ':'])
        .next()
        .unwrap_or(path)
        .to_lowercase()
}
