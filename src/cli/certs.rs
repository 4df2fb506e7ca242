use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};

use super::writing::print;
use crate::certs::certificate::{Bundle, CA_FILE, CERTIFICATE_FILE, KEY_FILE};

#[derive(clap::Args)]
pub struct Options {
    /// Where to write ca.crt, tls.crt and tls.key
    #[arg(
        long,
        visible_alias = "cert-dir",
        value_name = "DIR",
        default_value = "certs"
    )]
    out: PathBuf,
    /// A DNS name or address that the certificate is for; may be repeated
    #[arg(long = "host", value_name = "NAME", default_values = ["localhost", "127.0.0.1", "::1", "seaworthy.seaworthy-system.svc"])]
    hosts: Vec<String>,
    /// How long it is valid
    #[arg(long, default_value_t = 365, value_parser = clap::value_parser!(u32).range(1..=36500))]
    days: u32,
    /// Replace files that are there
    #[arg(long)]
    force: bool,
}

pub fn run(
    Options {
        out,
        hosts,
        days,
        force,
    }: Options,
) -> anyhow::Result<ExitCode> {
    let bundle = Bundle::generate(&hosts, days)?;
    let files = [
        (CA_FILE, &bundle.ca),
        (CERTIFICATE_FILE, &bundle.certificate),
        (KEY_FILE, &bundle.key),
    ]
    .map(|(name, pem)| (out.join(name), pem));
    if let Some((path, _)) = files.iter().find(|(path, _)| !force && path.exists()) {
        bail!(
            "{} is there already; pass --force to replace it",
            path.display()
        );
    }
    std::fs::create_dir_all(&out).with_context(|| format!("cannot make {}", out.display()))?;
    for (path, pem) in files {
        // A temporary file is readable by its owner alone from its first byte on.
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(&out)?;
            file.write_all(pem.as_bytes())?;
            file.persist(&path).map_err(std::io::Error::from)
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
    }
    print(|text| {
        writeln!(
            text,
            "Wrote {CA_FILE}, {CERTIFICATE_FILE} and {KEY_FILE} to {}, valid for {days} days for {}.",
            out.display(),
            hosts.join(", ")
        )
    })?;
    Ok(ExitCode::SUCCESS)
}
