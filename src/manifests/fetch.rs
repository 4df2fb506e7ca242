//! Downloads remote charts, repositories and files into the user's cache, and only with `--fetch`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use tempfile::TempDir;

use super::gap::{Cause, Lack};
use super::job::{Options, RemoteChart};
use super::tools::{ToolError, output_of};
use crate::hash::sha256_hex;

const MAX_FILE_BYTES: usize = 64 << 20;
const CONTENT: &str = "content";

type Fetched = Result<PathBuf, Lack>;

pub struct Fetcher {
    is_on: bool,
    time_limit: Duration,
    started: Mutex<HashMap<String, Arc<OnceLock<Fetched>>>>,
    /// A branch or a range of versions may mean something else next time, so these go when the run ends.
    unpinned: Mutex<Vec<TempDir>>,
}

impl Fetcher {
    pub fn new(options: &Options) -> Self {
        Self {
            is_on: options.fetch,
            time_limit: options.time_limit,
            started: Mutex::default(),
            unpinned: Mutex::default(),
        }
    }

    /// The chart's directory.
    pub fn chart(&self, chart: &RemoteChart) -> Fetched {
        let RemoteChart {
            repository,
            name,
            version,
            ..
        } = chart;
        let address = format!("{}/{name}", repository.trim_end_matches('/'));
        let address = address.trim_end_matches('/');
        let is_pinned = version
            .trim_start_matches('v')
            .split(['.', '-', '+'])
            .take_while(|part| part.parse::<u64>().is_ok())
            .count()
            >= 3
            && !version.contains(' ');
        let unpacked = self.once(
            format!("{address} {version}").trim_end(),
            is_pinned,
            |into| {
                let mut helm = Command::new("helm");
                helm.args(["pull", "--untar", "--untardir"])
                    .arg(into)
                    .arg(format!("--version={version}"));
                // As container tools do, since a registry on this machine seldom has a certificate.
                if chart.is_plain_http
                    || ["oci://127.0.0.1:", "oci://localhost:"]
                        .iter()
                        .any(|start| address.starts_with(start))
                {
                    helm.arg("--plain-http");
                }
                match repository
                    .strip_prefix('@')
                    .or(repository.strip_prefix("alias:"))
                {
                    Some(alias) => helm.arg("--").arg(format!("{alias}/{name}")),
                    None if address.starts_with("oci://") => helm.args(["--", address]),
                    None => helm.arg(format!("--repo={repository}")).args(["--", name]),
                };
                // helm also leaves files in its working directory.
                self.run(helm.current_dir(into))
            },
        )?;
        let mut inside = unpacked
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        inside
            .find(|path| path.join("Chart.yaml").is_file())
            .ok_or_else(|| Cause::FetchFailed.because(format!("{address} is no chart")))
    }

    /// The top of a checkout.
    pub fn git(&self, url: &str, revision: &str) -> Fetched {
        let revision = if revision.is_empty() {
            "HEAD"
        } else {
            revision
        };
        let is_commit =
            revision.len() == 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
        self.once(&format!("{url} {revision}"), is_commit, |into| {
            let git = |words: &[&str]| {
                let mut git = Command::new("git");
                // A git hook sets these, and they would point git at the user's own repository.
                for variable in [
                    "GIT_DIR",
                    "GIT_WORK_TREE",
                    "GIT_INDEX_FILE",
                    "GIT_COMMON_DIR",
                    "GIT_OBJECT_DIRECTORY",
                ] {
                    git.env_remove(variable);
                }
                self.run(
                    git.current_dir(into)
                        .env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git")
                        .env("GIT_TERMINAL_PROMPT", "0")
                        .args(words),
                )
            };
            git(&["init", "--quiet"])?;
            // A server of plain files cannot leave out the history.
            git(&["fetch", "--quiet", "--depth=1", "--", url, revision])
                .or_else(|_| git(&["fetch", "--quiet", "--", url, revision]))?;
            git(&["checkout", "--quiet", "FETCH_HEAD"])
        })
    }

    pub fn file(&self, url: &str) -> Fetched {
        const NAME: &str = "resource.yaml";
        let directory = self.once(url, false, |into| {
            // The caller's thread may be driving a runtime already.
            let downloaded =
                std::thread::scope(|scope| scope.spawn(|| download(url, self.time_limit)).join());
            let bytes = downloaded
                .map_err(|_| "the download failed".to_owned())?
                .map_err(|error| error.to_string())?;
            std::fs::write(into.join(NAME), bytes).map_err(|error| error.to_string())
        })?;
        Ok(directory.join(NAME))
    }

    fn run(&self, command: &mut Command) -> Result<(), String> {
        output_of(command, self.time_limit)
            .map(drop)
            .map_err(|error: ToolError| error.to_string())
    }

    fn once(
        &self,
        address: &str,
        is_pinned: bool,
        fill: impl FnOnce(&Path) -> Result<(), String>,
    ) -> Fetched {
        if !self.is_on {
            return Err(Cause::NotFetched.because(address));
        }
        let slot = self
            .started
            .lock()
            .entry(address.to_owned())
            .or_default()
            .clone();
        let fetch = || {
            self.store(address, is_pinned, fill)
                .map_err(|error| Cause::FetchFailed.because(format!("{address}: {error}")))
        };
        slot.get_or_init(fetch).clone()
    }

    fn store(
        &self,
        address: &str,
        is_pinned: bool,
        fill: impl FnOnce(&Path) -> Result<(), String>,
    ) -> std::io::Result<PathBuf> {
        let cache = crate::user_cache::directory()
            .unwrap_or_else(std::env::temp_dir)
            .join("sources");
        std::fs::create_dir_all(&cache)?;
        let cache = cache.canonicalize()?;
        let kept = cache.join(sha256_hex(address.as_bytes()));
        if is_pinned && kept.is_dir() {
            return Ok(kept);
        }
        let scratch = tempfile::tempdir_in(&cache)?;
        let filled = scratch.path().join(CONTENT);
        std::fs::create_dir(&filled)?;
        fill(&filled).map_err(std::io::Error::other)?;
        // Only a whole download gets its name. Another run may have given it first.
        if is_pinned && (std::fs::rename(&filled, &kept).is_ok() || kept.is_dir()) {
            return Ok(kept);
        }
        self.unpinned.lock().push(scratch);
        Ok(filled)
    }
}

fn download(
    url: &str,
    limit: Duration,
) -> Result<Vec<u8>, Box<dyn std::error::Error + Send + Sync>> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(async {
            let mut response = reqwest::Client::builder()
                .timeout(limit)
                .build()?
                .get(url)
                .send()
                .await?
                .error_for_status()?;
            let mut bytes = Vec::new();
            while let Some(chunk) = response.chunk().await? {
                bytes.extend(chunk);
                if bytes.len() > MAX_FILE_BYTES {
                    return Err("it is larger than 64 MiB".into());
                }
            }
            Ok(bytes)
        })
}
