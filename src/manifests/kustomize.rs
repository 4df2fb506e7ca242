//! Builds a staged kustomization with the user's own kustomize or kubectl.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

use super::gap::{Cause, Failure};
use super::plain::is_template;
use super::repository::{is_kustomization, read_text, read_yaml, shown};
use super::staging::Staged;
use super::tools::{ToolError, offline, output_of};
use crate::k8s::json::{items, text};

/// Adds a deployer's fields to a kustomization, as Flux and Argo CD do before they build it.
pub fn apply_edits(fields: &mut Map<String, Value>, edits: &Map<String, Value>) {
    for (name, edit) in edits {
        let field = fields.entry(name.to_lowercase()).or_insert(Value::Null);
        let Value::Array(added) = edit else {
            *field = edit.clone();
            continue;
        };
        let is_replaced = |old: &Value| {
            old["name"].is_string() && added.iter().any(|new| new["name"] == old["name"])
        };
        *field = items(field)
            .iter()
            .filter(|old| !is_replaced(old))
            .chain(added)
            .cloned()
            .collect();
    }
}

pub fn run(scratch: &Path, staged: &Staged, limit: Duration) -> Result<String, Failure> {
    let build = |program: &str, verb: &str| {
        output_of(
            offline(
                Command::new(program)
                    .args([verb, "--load-restrictor=LoadRestrictionsNone"])
                    .arg(scratch.join("0")),
            ),
            limit,
        )
    };
    let built = match build("kustomize", "build") {
        Err(ToolError::NotInstalled(_)) => build("kubectl", "kustomize"),
        built => built,
    };
    match built {
        Ok(text) => Ok(text),
        Err(ToolError::NotInstalled(_)) => Err(Cause::NoKustomize
            .because("its patches and generators were left out")
            .into()),
        Err(ToolError::Failed { said, .. }) => Err(explain(
            &without_literals(&with_own_paths(&said, scratch, staged), &staged.files),
            staged,
        )),
        Err(error) => Err(Failure::Fault(error.to_string())),
    }
}

fn explain(said: &str, staged: &Staged) -> Failure {
    // A patch may have lost its target with what we took out.
    if let Some(lack) = staged.lacks.first()
        && !said.contains("unknown field")
    {
        return lack.clone().into();
    }
    for file in &staged.files {
        let (name, content) = (
            shown(file).display().to_string(),
            read_text(file).unwrap_or_default(),
        );
        if said.contains(&name) && is_template(&content) {
            return Cause::Template.because(name).into();
        } else if said.contains(&name) && content.contains("ENC[AES") {
            return Cause::Plugin
                .because(format!("SOPS has encrypted {name}"))
                .into();
        }
    }
    Failure::Fault(format!("kustomize failed: {said}"))
}

fn with_own_paths(said: &str, scratch: &Path, staged: &Staged) -> String {
    // Its warnings come first, and are about how we wrote the fields.
    let mut said = said
        .find("Error: ")
        .or(said.find("error: "))
        .map_or(said, |at| &said[at..])
        .to_owned();
    for (index, directory) in staged.directories.iter().enumerate().rev() {
        let own = shown(directory).display().to_string();
        said = said
            .replace(&scratch.join(index.to_string()).display().to_string(), &own)
            .replace(&format!("'../{index}'"), &format!("'{own}'"));
    }
    // It tries each base as a file first, and says so at every level.
    let steps: Vec<_> = said.split("recursed accumulation of path ").collect();
    if let [_, .., last] = steps[..] {
        said = format!("in {last}");
    }
    let here = std::env::current_dir()
        .ok()
        .filter(|here| here.parent().is_some());
    here.map_or(said.clone(), |here| {
        said.replace(&format!("{}/", here.display()), "")
    })
}

/// kustomize quotes a generator's literals in its errors, as they are or in base64.
fn without_literals(said: &str, files: &[PathBuf]) -> String {
    let mut secrets = Vec::new();
    for document in files
        .iter()
        .filter(|file| is_kustomization(file))
        .map(|file| read_yaml(file))
    {
        for literal in items(&document["secretGenerator"])
            .iter()
            .flat_map(|generator| items(&generator["literals"]))
            .map(text)
        {
            let value = literal
                .split_once('=')
                .map_or(literal, |(_, value)| value)
                .trim_matches(['"', '\'']);
            secrets.extend(
                value
                    .split_whitespace()
                    .map(str::to_owned)
                    .chain([BASE64_STANDARD.encode(value)]),
            );
        }
    }
    secrets.sort_by_key(|secret| Reverse(secret.len()));
    secrets
        .iter()
        .filter(|secret| secret.len() > 2)
        .fold(said.to_owned(), |text, secret| text.replace(secret, "***"))
}
