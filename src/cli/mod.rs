//! The command line: one file a command.

mod audit;
mod certs;
mod check;
mod clients;
mod doctor;
mod explain;
mod fix;
mod log;
mod parse_worker;
mod policies;
mod rehearse;
mod reporting;
mod rules;
mod serve;
mod shared;
mod test;
mod writing;

use crate::cluster::client::describe;
use crate::text::printable;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use shared::UNUSABLE;
use writing::show;

use crate::sandbox::{texts, wire};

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
    Serve(Box<serve::Options>),
    /// Check manifests. Exits 1 if any would be denied, 2 if some input is unusable
    Check(check::Options),
    /// Check manifests, and start each Pod in your cluster with no network to see whether it dies
    Rehearse(rehearse::Options),
    #[cfg(target_os = "linux")]
    #[command(hide = true)]
    RehearsalSeal,
    #[command(hide = true)]
    RehearsalObserver(rehearse::ObserverOptions),
    #[command(hide = true)]
    RehearsalDial,
    /// Scan a live cluster, read-only, and say what enforcing would refuse
    Audit(audit::Options),
    /// Make the safe fixes to manifests, and leave every other byte as it is
    Fix(fix::Options),
    /// Run the examples of a policy's custom rules
    Test(test::Options),
    /// Print the JSON Schema of a policy file
    Schema,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// List the rules, and what the policy does about each
    Rules(rules::Options),
    /// Show a rule's manual page, or what is inferred of the programs in a manifest
    Explain(explain::Options),
    /// Make a CA and a serving certificate for `serve --cert-dir`
    Certs(certs::Options),
    /// Send a canary through the API server, and say why if it does not reach the webhook
    Doctor(doctor::Options),
}

/// `kubectl seaworthy -A` means `seaworthy audit -A`.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    let is_plugin = arguments
        .first()
        .and_then(|program| Path::new(program).file_stem())
        .is_some_and(|name| name == "kubectl-seaworthy");
    let is_audit_flag = |word: &str| {
        word.contains('/')
            || word.starts_with('-') && !matches!(word, "-h" | "--help" | "-V" | "--version")
    };
    if is_plugin
        && arguments
            .get(1)
            .is_none_or(|word| is_audit_flag(&word.to_string_lossy()))
    {
        arguments.insert(1, "audit".into());
    }
    arguments
}

/// The client library's own words are a dump of its types.
fn in_words(error: &anyhow::Error) -> String {
    let mut parts = Vec::<String>::new();
    for cause in error.chain() {
        let is_of_client = cause.is::<kube::Error>();
        let text = if is_of_client {
            describe(cause)
        } else {
            cause.to_string()
        };
        if parts.last().is_none_or(|last| !last.contains(&text)) {
            parts.push(text);
        }
        if is_of_client {
            break;
        }
    }
    parts.join(": ")
}

/// Runs the `seaworthy` program with this process's arguments.
pub fn run() -> ExitCode {
    if std::env::args_os()
        .nth(1)
        .is_some_and(|word| word == wire::SUBCOMMAND)
    {
        return parse_worker::run().unwrap_or(ExitCode::FAILURE);
    }
    texts::use_children();
    // It fails only if the program that embeds us has chosen a provider, which then serves as well.
    let _ = (*crate::tls::provider()).clone().install_default();
    let outcome = match Cli::parse_from(arguments()).command {
        Command::Serve(options) => serve::run(*options),
        Command::Check(options) => check::run(options),
        Command::Rehearse(options) => rehearse::run(options),
        #[cfg(target_os = "linux")]
        Command::RehearsalSeal => rehearse::seal(),
        Command::RehearsalObserver(options) => rehearse::observe(options),
        Command::RehearsalDial => rehearse::dial(),
        Command::Audit(options) => audit::run(options),
        Command::Fix(options) => fix::run(options),
        Command::Test(options) => test::run(options),
        Command::Schema => {
            show(|out| out.extend(format!("{:#}\n", crate::policy::schema()).bytes()))
        }
        Command::Completions { shell } => {
            show(|out| clap_complete::generate(shell, &mut Cli::command(), "seaworthy", out))
        }
        Command::Rules(options) => rules::run(options),
        Command::Explain(options) => explain::run(options),
        Command::Doctor(options) => doctor::run(options),
        Command::Certs(options) => certs::run(options),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {}", printable(&in_words(&error)));
        ExitCode::from(UNUSABLE)
    })
}
