//! What an Argo CD Application deploys.

use serde_json::{Map, Value, json};

use super::gap::{Cause, Lack};
use super::job::{Job, Listing, Release, RemoteChart, Source, Tool, Variables};
use super::own_source::own_source;
use super::placeholders::has_placeholder;
use super::repository::real;
use super::unit::{Deployer, Values};
use crate::k8s::json::{items, text};
use crate::k8s::yaml;

pub const GROUP: &str = "argoproj.io";

/// One for each source. `application` is the deployer's own object, or one that it generates.
pub fn jobs(deployer: &Deployer, application: &Value) -> Vec<Result<Job, Lack>> {
    let spec = &application["spec"];
    let sources = match items(&spec["sources"]) {
        [] => std::slice::from_ref(&spec["source"]),
        several => several,
    };
    // A source with neither only lends its values files to the others.
    let deploys = |source: &&Value| source["path"].is_string() || source["chart"].is_string();
    sources
        .iter()
        .filter(deploys)
        .map(|source| job(deployer, application, source))
        .collect()
}

fn job(deployer: &Deployer, application: &Value, source: &Value) -> Result<Job, Lack> {
    let (url, revision, path) = (
        text(&source["repoURL"]),
        text(&source["targetRevision"]).to_owned(),
        text(&source["path"]),
    );
    let found = match source["chart"].as_str() {
        Some(name) => {
            let repository = if url.contains("://") {
                url.to_owned()
            } else {
                format!("oci://{url}")
            };
            Source::Chart(RemoteChart {
                repository,
                name: name.to_owned(),
                version: revision,
                is_plain_http: false,
            })
        }
        None if url.starts_with("oci://") => Source::Chart(RemoteChart {
            repository: url.to_owned(),
            version: revision,
            ..RemoteChart::default()
        }),
        None => match own_source(&deployer.tops, path, Some(url), &revision) {
            Some(own) => own?,
            None => Source::Git {
                url: url.to_owned(),
                revision,
                path: path.to_owned(),
            },
        },
    };
    if source["plugin"].is_object() {
        return Err(Cause::Plugin.because(format!("an Argo CD plugin builds {path}")));
    }
    let directory = &source["directory"];
    let listing = Listing {
        is_recursive: directory["recurse"] == true,
        include: text(&directory["include"]).to_owned(),
        exclude: text(&directory["exclude"]).to_owned(),
    };
    let mut job = Job::new(found, Tool::Argo(listing));
    job.namespace = application["spec"]["destination"]["namespace"]
        .as_str()
        .filter(|name| !name.is_empty())
        .map(str::to_owned);
    job.variables = Variables::Own(None);
    job.edits = edits(&source["kustomize"]);
    add_release(&mut job, deployer, application, &source["helm"]);
    Ok(job)
}

fn add_release(job: &mut Job, deployer: &Deployer, application: &Value, helm: &Value) {
    let name = helm["releaseName"]
        .as_str()
        .unwrap_or(text(&application["metadata"]["name"]));
    let mut release = Release {
        name: Some(name.to_owned()),
        may_lack_files: helm["ignoreMissingValueFiles"] == true,
        ..Release::default()
    };
    for file in items(&helm["valueFiles"]).iter().map(text) {
        // `$name/path` is in another source, which is usually this repository.
        let Some((_, path)) = file.strip_prefix('$').and_then(|rest| rest.split_once('/')) else {
            release.own_files.push(file.to_owned());
            continue;
        };
        let mut candidates = deployer.tops.iter().map(|top| (real(&top.join(path)), top));
        match candidates.find(|(file, top)| file.is_file() && file.starts_with(top)) {
            Some((file, _)) => release.values.push(Values::File(file)),
            None if release.may_lack_files => {}
            None => release.own_files.push(file.to_owned()),
        }
    }
    let is_single =
        application["spec"]["source"].is_object() && deployer.manifest.kind == "Application";
    if helm["valuesObject"].is_object() {
        let field = if is_single {
            "spec.source.helm.valuesObject"
        } else {
            ""
        };
        release.values.push(Values::Inline {
            values: helm["valuesObject"].clone(),
            field,
        });
    } else {
        let written = text(&helm["values"]);
        match yaml::first_document(written) {
            Some(Ok((values @ Value::Object(_), _))) => {
                release.values.push(Values::Inline { values, field: "" });
            }
            Some(Err(_)) if has_placeholder(written) => {
                job.do_without("its helm.values, which another tool fills in".to_owned());
            }
            Some(Err(error)) => {
                release.fault = Some(format!(
                    "line {} of helm.values: {}",
                    error.line, error.reason
                ));
            }
            _ => {}
        }
    }
    for parameter in items(&helm["parameters"]) {
        let flag = if parameter["forceString"] == true {
            "--set-string"
        } else {
            "--set"
        };
        let value = text(&parameter["value"])
            .replace("$ARGOCD_APP_NAME", text(&application["metadata"]["name"]));
        let is_list = value.starts_with('{') && value.ends_with('}');
        release.flags.push(format!(
            "{flag}={}={}",
            text(&parameter["name"]),
            if is_list {
                value
            } else {
                value.replace(',', "\\,")
            }
        ));
    }
    if !items(&helm["fileParameters"]).is_empty() {
        job.do_without("its fileParameters".to_owned());
    }
    job.release = release;
}

fn edits(kustomize: &Value) -> Map<String, Value> {
    let same = [
        "namespace",
        "namePrefix",
        "nameSuffix",
        "patches",
        "components",
        "replicas",
        "commonLabels",
    ];
    let mut edits: Map<_, _> = same
        .into_iter()
        .filter(|name| !kustomize[name].is_null())
        .map(|name| (name.to_owned(), kustomize[name].clone()))
        .collect();
    if kustomize["images"].is_array() {
        edits.insert(
            "images".to_owned(),
            items(&kustomize["images"])
                .iter()
                .map(|written| image(text(written)))
                .collect(),
        );
    }
    edits
}

/// `[OLD=]NEW[:TAG][@DIGEST]`, as kustomize's `images` has it.
fn image(written: &str) -> Value {
    let (old, new) = written.split_once('=').unwrap_or(("", written));
    let (new, digest) = new.split_once('@').unwrap_or((new, ""));
    let (name, tag) = new
        .rsplit_once(':')
        .filter(|(_, tag)| !tag.contains('/'))
        .unwrap_or((new, ""));
    json!({"name": if old.is_empty() { name } else { old }, "newName": name, "newTag": tag, "digest": digest})
}
