//! What a Flux Kustomization or HelmRelease deploys.

use std::sync::Arc;

use serde_json::Value;

use super::gap::{Cause, Lack};
use super::job::{Job, Release, RemoteChart, Source, Tool, Variables};
use super::known::Surroundings;
use super::own_source::own_source;
use super::substitution::PostBuild;
use super::unit::{Deployer, Values};
use crate::k8s::json::{items, text};
use crate::k8s::yaml;

pub const KUSTOMIZE_GROUP: &str = "kustomize.toolkit.fluxcd.io";
pub const HELM_GROUP: &str = "helm.toolkit.fluxcd.io";

/// Each field of a Flux Kustomization, and the field of kustomize's that it sets.
const EDITS: [(&str, &str); 6] = [
    ("targetNamespace", "namespace"),
    ("images", "images"),
    ("patches", "patches"),
    ("components", "components"),
    ("namePrefix", "namePrefix"),
    ("nameSuffix", "nameSuffix"),
];

pub fn kustomization(deployer: &Deployer, around: Surroundings) -> Result<Job, Lack> {
    let spec = &deployer.object["spec"];
    let mut job = Job::new(
        in_repository(deployer, &spec["sourceRef"], text(&spec["path"]), around)?,
        Tool::Flux,
    );
    for (own, theirs) in EDITS {
        if !items(&spec[own]).is_empty() || !text(&spec[own]).is_empty() {
            job.edits.insert(theirs.to_owned(), spec[own].clone());
        }
    }
    for field in ["patchesStrategicMerge", "patchesJson6902"] {
        if !spec[field].is_null() {
            job.do_without(format!("its {field}"));
        }
    }
    job.variables = Variables::Own(
        PostBuild::of(
            &deployer.object,
            deployer.manifest.namespace.as_deref(),
            around,
        )
        .map(Arc::new),
    );
    Ok(job)
}

pub fn helm_release(deployer: &Deployer, around: Surroundings) -> Result<Job, Lack> {
    let (spec, manifest) = (&deployer.object["spec"], &deployer.manifest);
    let chart = match &spec["chartRef"] {
        Value::Null => &spec["chart"]["spec"],
        reference => source_object(deployer, reference, around)?,
    };
    let source = match text(&chart["sourceRef"]["kind"]) {
        _ if spec["chartRef"]["kind"] == "OCIRepository" => {
            let version = chart["ref"]["semver"]
                .as_str()
                .unwrap_or(text(&chart["ref"]["tag"]));
            let digest = chart["ref"]["digest"]
                .as_str()
                .filter(|_| version.is_empty())
                .map(|digest| format!("@{digest}"));
            remote_chart(chart, &digest.unwrap_or_default(), "", version)
        }
        "HelmRepository" => remote_chart(
            source_object(deployer, &chart["sourceRef"], around)?,
            "",
            text(&chart["chart"]),
            text(&chart["version"]),
        ),
        _ => in_repository(deployer, &chart["sourceRef"], text(&chart["chart"]), around)?,
    };
    if matches!(&source, Source::Local { directory, .. } if !directory.join("Chart.yaml").is_file())
    {
        return Err(
            Cause::UnknownSource.because(format!("{} has no Chart.yaml", text(&chart["chart"])))
        );
    }
    let target = spec["targetNamespace"].as_str();
    let default_name = target.map_or(manifest.name.clone(), |namespace| {
        format!("{namespace}-{}", manifest.name)
    });
    let mut job = Job::new(source, Tool::Helm);
    job.namespace = target.map(str::to_owned).or(manifest.namespace.clone());
    job.variables = Variables::Own(None);
    if !items(&spec["postRenderers"]).is_empty() {
        job.do_without("its postRenderers".to_owned());
    }
    job.release = Release {
        name: Some(
            spec["releaseName"]
                .as_str()
                .map_or(default_name, str::to_owned),
        ),
        own_files: items(&chart["valuesFiles"])
            .iter()
            .map(|file| format!("/{}", text(file)))
            .collect(),
        may_lack_files: chart["ignoreMissingValuesFiles"] == true,
        ..Release::default()
    };
    for reference in items(&spec["valuesFrom"]) {
        let data = around.find(
            text(&reference["kind"]),
            text(&reference["name"]),
            manifest.namespace.as_deref(),
        );
        let written = data.and_then(|data| {
            data[reference["valuesKey"].as_str().unwrap_or("values.yaml")].as_str()
        });
        match (written, reference["targetPath"].as_str()) {
            (Some(value), Some(path)) => job.release.flags.push(format!("--set={path}={value}")),
            (Some(values), None) => job.release.values.extend(
                yaml::first_document(values)
                    .and_then(Result::ok)
                    .map(|(values, _)| Values::Inline { values, field: "" }),
            ),
            (None, _) => {
                let (kind, name) = (text(&reference["kind"]), text(&reference["name"]));
                job.do_without(format!("the values of {kind} {name:?}"));
                job.fidelity.has_blanks = true;
            }
        }
    }
    if spec["values"].is_object() {
        job.release.values.push(Values::Inline {
            values: spec["values"].clone(),
            field: "spec.values",
        });
    }
    Ok(job)
}

fn source_object<'a>(
    deployer: &Deployer,
    reference: &Value,
    around: Surroundings<'a>,
) -> Result<&'a Value, Lack> {
    let (kind, name) = (text(&reference["kind"]), text(&reference["name"]));
    let namespace = reference["namespace"]
        .as_str()
        .or(deployer.manifest.namespace.as_deref());
    around.find(kind, name, namespace).ok_or_else(|| {
        Cause::UnknownSource.because(format!(
            "the files have no {kind} {name:?}, or several that differ"
        ))
    })
}

fn remote_chart(repository: &Value, digest: &str, name: &str, version: &str) -> Source {
    Source::Chart(RemoteChart {
        repository: format!("{}{digest}", text(&repository["url"])),
        name: name.to_owned(),
        version: version.to_owned(),
        is_plain_http: repository["insecure"] == true,
    })
}

/// A path in a GitRepository, or in an artifact that may be made from this repository.
fn in_repository(
    deployer: &Deployer,
    reference: &Value,
    path: &str,
    around: Surroundings,
) -> Result<Source, Lack> {
    let object = source_object(deployer, reference, around);
    let url = match &object {
        // Flux's bootstrap gives that name to the repository that it manages itself from.
        Ok(_) if reference["name"] == "flux-system" => None,
        // An artifact may have any name, so only its top is told by that.
        Ok(_) if reference["kind"] != "GitRepository" && !is_top(path) => None,
        Ok(object) => Some(text(&object["url"])),
        Err(_) => None,
    };
    // An artifact is cut from the repository, and usually has the name of its directory.
    let in_artifact = (reference["kind"] == "ExternalArtifact")
        .then(|| format!("{}/{path}", text(&reference["name"])));
    let revision = object.as_ref().ok().and_then(|object| {
        ["commit", "name", "tag", "branch"]
            .iter()
            .find_map(|field| object["ref"][field].as_str())
    });
    let revision = revision.unwrap_or("HEAD");
    let own_path = in_artifact.as_deref().unwrap_or(path);
    if let Some(source) = own_source(&deployer.tops, own_path, url, revision) {
        return source;
    }
    let object = object?;
    if reference["kind"] != "GitRepository" {
        return Err(Cause::UnknownSource.because(format!(
            "{path} is in the {} {}",
            text(&reference["kind"]),
            text(&object["url"])
        )));
    }
    Ok(Source::Git {
        url: text(&object["url"]).to_owned(),
        revision: revision.to_owned(),
        path: path.to_owned(),
    })
}

fn is_top(path: &str) -> bool {
    path.trim_matches(['.', '/']).is_empty()
}
