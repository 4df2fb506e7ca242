use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::ensure;
use serde_json::{Value, json};

use super::shared::{FOUND, PolicyOption};
use super::writing::print;
use crate::engine;
use crate::engine::evaluate::Evidence;
use crate::engine::request::{Purpose, Request};
use crate::evidence::facts::NoFacts;
use crate::evidence::image::{Access, Identity, Image, ImageManifest, Images, Variant};
use crate::evidence::layer::{EntryKind, Layer, Layers};
use crate::k8s::image_ref::ImageRef;
use crate::k8s::metadata::api_group;
use crate::k8s::workload::Workload;
use crate::manifests::facts::FileFacts;
use crate::manifests::files::Loaded;
use crate::policy::Policy;
use crate::rules::custom::{CustomExample, ExampleImage};
use crate::text::printable;

#[derive(clap::Args)]
pub struct Options {
    /// Policy files
    #[arg(value_name = "FILE", required_unless_present = "path")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    policy: PolicyOption,
}

pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    let (mut lines, mut passed) = (Vec::new(), 0);
    for path in options.files.iter().chain(&options.policy.path) {
        let policy = Policy::load_where_selected(path)?;
        for rule in &policy.custom_rules {
            let alone = policy.with_only(&rule.name);
            for (list, examples) in [
                ("fails", &rule.examples.fails),
                ("passes", &rule.examples.passes),
            ] {
                let mut fail = |what: String| {
                    lines.push(format!(
                        "FAIL {}: {}: examples.{list}{what}",
                        path.display(),
                        rule.name
                    ))
                };
                if examples.is_empty() {
                    fail(" is empty".to_owned());
                }
                for (index, example) in examples.iter().enumerate() {
                    match is_found(&alone, example) {
                        Ok(found) if found == (list == "fails") => passed += 1,
                        Ok(found) => fail(format!(
                            "[{index}] {}",
                            if found { "fails" } else { "passes" }
                        )),
                        Err(error) => fail(format!("[{index}]: {error}")),
                    }
                }
            }
        }
    }
    print(|out| {
        lines
            .iter()
            .try_for_each(|line| writeln!(out, "{}", printable(line)))?;
        writeln!(out, "Examples: {passed} right, {} wrong.", lines.len())
    })?;
    Ok(if lines.is_empty() {
        ExitCode::SUCCESS
    } else {
        FOUND.into()
    })
}

fn is_found(policy: &Policy, example: &CustomExample) -> anyhow::Result<bool> {
    let deployment = |pod: &Value| json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "example"}, "spec": {"template": {"spec": pod}}});
    let object = example
        .object
        .clone()
        .or(example.pod_spec.as_ref().map(deployment))
        .unwrap_or_default();
    let parse = |object: &Value| {
        let (version, kind) = (
            object["apiVersion"].as_str().unwrap_or_default(),
            object["kind"].as_str().unwrap_or_default(),
        );
        let parsed = Workload::parse(
            api_group(version),
            kind,
            &object.to_string(),
            &policy.settings.workloads,
        );
        anyhow::Ok(parsed.ok_or_else(|| {
            anyhow::anyhow!("it needs a podSpec, or an object of a kind of workload")
        })??)
    };
    let namespace = object["metadata"]["namespace"]
        .as_str()
        .unwrap_or("default");
    let mut request = Request::new(Purpose::Check, parse(&object)?, namespace, &policy.settings);
    request.previous = example
        .old_object
        .as_ref()
        .map(parse)
        .transpose()?
        .map(Arc::new);
    let mut given = Loaded::default();
    given.add_text("given", &Value::from(example.given.clone()).to_string());
    let files = FileFacts::of(&given.manifests, namespace, &policy.settings.workloads);
    let verdict = engine::run(
        policy,
        &request,
        Evidence {
            facts: &files.over(&NoFacts),
            images: &Described(&example.images),
        },
    );
    ensure!(
        verdict.trace.notes.is_empty(),
        "{}",
        verdict.trace.notes.join(" ")
    );
    Ok(!verdict.decisions.is_empty() || !verdict.waived.is_empty())
}

/// The images that an example describes. All others are unknown.
struct Described<'a>(&'a BTreeMap<String, ExampleImage>);

impl Images for Described<'_> {
    fn access(&self, _: &ImageRef, _: &Identity) -> Access {
        Access::Open(Arc::new(ImageManifest {
            variants: vec![Variant {
                platform: Default::default(),
                digest: String::new(),
            }],
            is_index: false,
        }))
    }

    fn contents(&self, image: &ImageRef, _: &Identity, _: &Variant) -> Option<Image> {
        let (_, described) = self
            .0
            .iter()
            .find(|(name, _)| ImageRef::parse(name).as_ref() == Ok(image))?;
        let mut layer = Layer::default();
        described
            .files
            .iter()
            .for_each(|path| layer.add(path, EntryKind::File, "", None));
        Some(Image {
            architecture: String::new(),
            config: Arc::new(described.config.clone()),
            size: 0,
            top_layers: None,
            layers: Some(Layers(vec![Arc::new(layer.finish())])),
        })
    }
}
