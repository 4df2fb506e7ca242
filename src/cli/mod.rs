//! The command line: one file a command.

mod certs;
mod check;
mod doctor;
mod explain;
mod log;
mod rules;
mod serve;
mod sources;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use crate::policy::{Policy, PolicyError};

const FOUND: u8 = 1;
const UNUSABLE: u8 = 2;

/// Refuses Kubernetes workloads that could never run, and says why
#[derive(Parser)]
#[command(name = "seaworthy", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the admission webhook
    Serve(serve::Options),
    /// Check manifests. Exits 1 if any would be denied, 2 if some input is unusable
    Check(check::Options),
    /// List the rules, and what the policy does about each
    Rules(rules::Options),
    /// Show a rule's manual page
    Explain(explain::Options),
    /// Make a CA and a serving certificate for `serve --cert-dir`
    Certs(certs::Options),
    /// Send a canary through the API server, and say why if it does not reach the webhook
    Doctor(doctor::Options),
}

#[derive(Args)]
struct PolicyOption {
    /// A policy to lay over the embedded one
    #[arg(long = "policy", value_name = "FILE")]
    path: Option<PathBuf>,
}

impl PolicyOption {
    fn load(&self) -> Result<Policy, PolicyError> {
        Policy::load(self.path.as_deref())
    }
}

/// Runs the `seaworthy` program with this process's arguments.
pub fn run() -> ExitCode {
    // It fails only if the program that embeds us has chosen a provider, which then serves as well.
    let _ = (*crate::tls::provider()).clone().install_default();
    let outcome = match Cli::parse().command {
        Command::Serve(options) => serve::run(options),
        Command::Check(options) => check::run(options),
        Command::Rules(options) => rules::run(options),
        Command::Explain(options) => explain::run(options),
        Command::Doctor(options) => doctor::run(options),
        Command::Certs(options) => certs::run(options),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(UNUSABLE)
    })
}

/// Writes to standard output, in colour if that is a terminal. A reader that leaves early, as `head` does, is no error.
fn print(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> std::io::Result<()> {
    let mut text = Vec::new();
    write(&mut text)?;
    anstream::stdout()
        .write_all(&text)
        .or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Downloads that are still under way when the work is done are dropped, not awaited.
fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    // A webhook's work fits a few cores, and a thread for each of a large node's would only cost memory.
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(4);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
    let outcome = runtime.block_on(work);
    runtime.shutdown_background();
    outcome
}
