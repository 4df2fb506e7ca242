//! Reduces an object to the fact that is kept of it.

use std::sync::Arc;

use serde::Deserialize;

use super::keys::keys;
use crate::evidence::facts::{Fact, Scalable};
use crate::evidence::pods::{PodFact, Progress};
use crate::evidence::spec_summary::{SpecSummary, unmounted_key};
use crate::k8s::json::{ParseError, decode};
use crate::k8s::kind::Kind;
use crate::k8s::metadata::{Metadata, Object};
use crate::k8s::node::Node;
use crate::k8s::objects::StorageClass;
use crate::k8s::objects::{Autoscaler, Namespace, ServiceAccount};
use crate::k8s::planned_secret::PlannedSecret;
use crate::k8s::pod::Container;
use crate::k8s::status::{Observed, Status};
use crate::k8s::workload::Workload;
use crate::paths;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WithMetadata {
    metadata: Metadata,
}

/// As [`summarize`], but a ConfigMap or Secret keeps its text. Such a fact is not for the index.
pub fn summarize_with_content(kind: &Kind, json: &str) -> Result<Fact, ParseError> {
    match kind {
        Kind::ConfigMap | Kind::Secret => Ok(Fact::Keys(keys(kind, json, true)?.into())),
        _ => summarize(kind, json),
    }
}

/// Reduces an object's JSON to the fact for its kind.
pub fn summarize(kind: &Kind, json: &str) -> Result<Fact, ParseError> {
    fn spec<T: serde::de::DeserializeOwned + Default>(json: &str) -> Result<Arc<T>, ParseError> {
        Ok(Arc::new(decode::<Object<T>>(json)?.spec))
    }
    Ok(match kind {
        Kind::ConfigMap | Kind::Secret => Fact::Keys(keys(kind, json, false)?.into()),
        Kind::ServiceAccount => {
            let last_written = decode::<WithMetadata>(json)?.metadata.last_written();
            Fact::ServiceAccount(
                ServiceAccount {
                    last_written,
                    ..decode(json)?
                }
                .into(),
            )
        }
        Kind::ResourceQuota => Fact::ResourceQuota(decode(json)?),
        Kind::PriorityClass => Fact::PriorityClass(decode(json)?),
        Kind::RuntimeClass => Fact::RuntimeClass(decode(json)?),
        Kind::PersistentVolumeClaim => Fact::PersistentVolumeClaim(spec(json)?),
        Kind::LimitRange => Fact::LimitRange(spec(json)?),
        Kind::Service => Fact::Service(spec(json)?),
        Kind::HorizontalPodAutoscaler => {
            let Object { metadata, spec } = decode::<Object<Autoscaler>>(json)?;
            Fact::HorizontalPodAutoscaler(
                Autoscaler {
                    is_derived: metadata.operator().is_some(),
                    ..spec
                }
                .into(),
            )
        }
        Kind::CustomResourceDefinition => Fact::CustomResourceDefinition(spec(json)?),
        Kind::PersistentVolume => Fact::PersistentVolume(spec(json)?),
        Kind::PodDisruptionBudget => Fact::PodDisruptionBudget(spec(json)?),
        Kind::StorageClass => {
            let annotations = decode::<WithMetadata>(json)?.metadata.annotations;
            let is_default = annotations.iter().any(|(key, value)| {
                key.ends_with("kubernetes.io/is-default-class") && value == "true"
            });
            Fact::StorageClass(
                StorageClass {
                    is_default,
                    ..decode(json)?
                }
                .into(),
            )
        }
        Kind::DeviceClass => Fact::DeviceClass(spec(json)?),
        Kind::NodePool => Fact::NodePool(spec(json)?),
        Kind::Policy => Fact::Policy(json.into()),
        Kind::ExternalSecret | Kind::SealedSecret | Kind::Certificate => {
            Fact::PlannedSecret(PlannedSecret::of(kind, &decode(json)?).into())
        }
        Kind::Node => Fact::Node(Node::parse(json)?.into()),
        Kind::Pod => Fact::Pod(PodFact::parse(json, unmounted_inputs)?.into()),
        Kind::Job => {
            let (job, status) = with_status(kind, json)?;
            Fact::Job(Progress::of(&job, &status).into())
        }
        Kind::Namespace => {
            let Metadata {
                labels,
                mut annotations,
                ..
            } = decode::<WithMetadata>(json)?.metadata;
            annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
            Fact::Namespace(
                Namespace {
                    labels,
                    annotations,
                }
                .into(),
            )
        }
        Kind::Deployment
        | Kind::StatefulSet
        | Kind::DaemonSet
        | Kind::CronJob
        | Kind::ReplicaSet
        | Kind::ReplicationController => {
            let (workload, status) = with_status(kind, json)?;
            Fact::Workload(scalable(&workload, &status).into())
        }
        Kind::Custom(entry) => {
            Fact::Workload(scalable(&Workload::custom(entry, json)?, &Status::default()).into())
        }
    })
}

fn with_status(kind: &Kind, json: &str) -> Result<(Workload, Status), ParseError> {
    let (
        Observed {
            metadata,
            spec,
            status,
        },
        resource,
    ) = (decode(json)?, kind.resource());
    Ok((
        Workload::controller(resource.group, resource.kind, Object { metadata, spec }),
        status,
    ))
}

fn scalable(workload: &Workload, status: &Status) -> Scalable {
    let (own, template) = (&workload.metadata, &workload.template.metadata);
    let ours = template
        .annotations
        .iter()
        .chain(&own.annotations)
        .filter(|(key, _)| key.starts_with("seaworthy.dev/"));
    Scalable {
        annotations: ours
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect(),
        generation: own.generation,
        last_edited: own.last_edited(),
        pod_labels: template.labels.clone(),
        spec: SpecSummary::shared(workload.pod_spec(), Vec::new()),
        count: workload.count.as_ref().map(|count| count.value),
        min_count: workload.min_count,
        target: workload.is_autoscaler().then(|| {
            (
                workload.scaled().1.to_owned(),
                workload.scaled().2.to_owned(),
            )
                .into()
        }),
        progress: Progress::of(workload, status),
        has_replica_failure: status.holds("ReplicaFailure"),
    }
}

fn unmounted_inputs(container: &Container) -> Vec<u64> {
    let is_mounted = |path: &str| {
        container
            .volume_mounts
            .iter()
            .any(|mount| paths::is_within(path, &paths::clean(&mount.mount_path)))
    };
    let values = container.env.iter().map(|variable| &variable.value);
    let words = container
        .command
        .iter()
        .chain(&container.args)
        .chain(values)
        .flat_map(|text| text.split([' ', '\n', '=', ',', '"', '\'', ';']));
    let named = words
        .filter(|word| word.starts_with('/'))
        .take(256)
        .map(paths::clean);
    named
        .filter(|path| !is_mounted(path))
        .map(|path| unmounted_key(&container.image, &path))
        .collect()
}
