//! The options, exit codes and runtime that commands share.

use std::path::PathBuf;

use clap::Args;
use kube::config::Kubeconfig;

use crate::cluster::client::ConnectError;
use crate::cluster::live::Live;
use crate::policy::Policy;
use crate::policy::PolicyError;

pub const FOUND: u8 = 1;

pub const UNUSABLE: u8 = 2;

#[derive(Args)]
pub struct PolicyOption {
    /// A policy to lay over the embedded one
    #[arg(long = "policy", value_name = "FILE")]
    pub path: Option<PathBuf>,
}

impl PolicyOption {
    pub fn load(&self) -> Result<Policy, PolicyError> {
        Policy::load(self.path.as_deref())
    }
}

#[derive(Args)]
pub struct ClusterOptions {
    /// The kubeconfig's context to use
    #[arg(long)]
    context: Option<String>,
    /// The kubeconfig to use [default: as kubectl finds it]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

impl ClusterOptions {
    /// The context's name.
    pub fn name(&self) -> String {
        let config = || {
            self.kubeconfig
                .as_ref()
                .map_or_else(Kubeconfig::read, Kubeconfig::read_from)
                .ok()
        };
        self.context
            .clone()
            .or_else(|| config()?.current_context)
            .unwrap_or_else(|| "of this Pod".to_owned())
    }

    pub async fn reach(&self) -> Result<Live, ConnectError> {
        Live::reach(self.context.clone(), self.kubeconfig.as_deref()).await
    }
}

/// Downloads that are still under way when the work is done are dropped, not awaited.
pub fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    // A webhook's work fits a few cores, and a thread for each of a large node's would only cost memory.
    let threads = std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(4);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(work);
    runtime.shutdown_background();
    outcome
}
