//! Puts together the policy for a command: a file or the installed one, Policy objects, and discovered kinds.

use crate::output::report::Report;
use std::sync::Arc;

use anyhow::Context;
use anyhow::bail;

use super::shared::PolicyOption;
use crate::cluster::api_server::ApiServer;
use crate::cluster::definitions::installed_definitions;
use crate::cluster::installed_policy::InstalledPolicy;
use crate::cluster::live::Live;
use crate::evidence::lookup::Lookup;
use crate::k8s::json::decode;
use crate::k8s::kind::Kind;
use crate::k8s::metadata::{Marker, Metadata, Object};
use crate::manifests::facts::definitions_among;
use crate::manifests::files::{Manifest, Problem};
use crate::policy::Policy;
use crate::policy::action::Mode;
use crate::policy::objects::PolicyObject;

/// What a pull request must not be able to set: it could turn its own check green, or send look-ups anywhere.
const NOT_FROM_FILES: [&str; 3] = ["mode", "images", "registries"];

#[derive(Default)]
pub struct ChosenPolicy {
    pub policy: Policy,
    /// Says what it is made of, where the user has not named all of that.
    pub in_use: Option<String>,
    pub notes: Vec<String>,
    pub problems: Vec<Problem>,
    /// A sentence for each part of the installed policy that could not be read.
    pub gaps: Vec<String>,
}

impl ChosenPolicy {
    /// `installed_mode`: what takes the place of an installed policy's mode.
    pub async fn of(
        option: &PolicyOption,
        live: Option<&Live>,
        namespace: Option<&str>,
        files: &[&Manifest],
        installed_mode: Option<Mode>,
    ) -> anyhow::Result<Self> {
        let (mut chosen, mut objects) = (
            Self {
                policy: option.load()?,
                ..Self::default()
            },
            Vec::new(),
        );
        if let Some(live) = live.filter(|_| option.path.is_none()) {
            let installed =
                InstalledPolicy::read(live, namespace.unwrap_or(live.0.default_namespace()))
                    .await
                    .context("cannot use the installed policy; --policy takes another")?;
            (chosen.policy, objects, chosen.gaps) =
                (installed.of_file, installed.objects, installed.gaps);
            chosen.policy.force_mode(installed_mode);
        }
        let written: Vec<_> = files
            .iter()
            .filter_map(|manifest| Some((*manifest, written_object(manifest)?)))
            .collect();
        for (_, new) in &written {
            objects.retain(|old| old.name != new.name);
            objects.push(new.clone());
        }
        for (name, error) in chosen.policy.add_objects(&objects) {
            match written.iter().find(|(_, object)| object.name == name) {
                Some((manifest, _)) => {
                    let message = format!("Policy {name:?} is invalid: {}", error.reason());
                    chosen.problems.push(Problem {
                        file: manifest.file.to_string(),
                        line: Some(manifest.line),
                        message,
                    });
                }
                None => chosen.notes.push(format!(
                    "Policy {name:?} is invalid, so the server ignores it too: {}",
                    error.reason()
                )),
            }
        }
        if option.path.is_none() {
            // They are paths in the server's container.
            Arc::make_mut(&mut chosen.policy.settings).images.ca_files = None;
        }
        if (option.path.is_none() && !chosen.policy.sources.is_empty()) || !objects.is_empty() {
            chosen.in_use = Some(format!("Policy in use: {}.", chosen.policy.origin()));
        }
        chosen.policy.discover(definitions_among(files));
        if let Some(live) = live {
            chosen.policy.discover(installed_definitions(live).await);
        }
        Ok(chosen)
    }
}

/// A report that goes by less than the webhook does must not look clean.
pub fn warn_of_gaps(gaps: &[String], report: &mut Report) {
    if !gaps.is_empty() {
        let evidence = format!("{} The webhook may deny what passes here.", gaps.join(" "));
        report.add_unchecked("Policy", "the installed policy", &evidence, "ask the platform team to add your group to the chart's teams.policyReaders, or pass --policy.");
    }
}

fn written_object(manifest: &Manifest) -> Option<PolicyObject> {
    let mut object = PolicyObject::parse(
        (manifest.group == "seaworthy.dev" && manifest.kind == "Policy")
            .then_some(&manifest.json)?,
    )?;
    object
        .json
        .as_object_mut()?
        .retain(|key, _| !NOT_FROM_FILES.contains(&key.as_str()));
    Some(object)
}

/// The policy that holds in a namespace, and that namespace's metadata.
pub async fn in_namespace(
    policy: Policy,
    live: &Live,
    name: &str,
) -> anyhow::Result<(Policy, Metadata)> {
    let namespace = match live.get(Kind::Namespace.resource(), "", name).await {
        Lookup::Present(json) => decode::<Object<Marker>>(&json)?.metadata,
        Lookup::Absent => bail!("there is no namespace {name:?}"),
        Lookup::Unknown => {
            bail!("namespace {name:?} could not be read, and its labels say what holds there")
        }
    };
    Ok((
        policy
            .in_namespace(name, &namespace.labels)
            .map_or(policy, Arc::unwrap_or_clone),
        namespace,
    ))
}
