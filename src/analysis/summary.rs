//! Reduces an object to the fact that is kept of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::launch::Launch;
use super::path_use;
use crate::evidence::facts::{Fact, Keys, Scalable, SecretDetails};
use crate::evidence::pods::{JobFact, PodFact, unmounted_key};
use crate::k8s::json::{ParseError, decode};
use crate::k8s::keyring::{self, Keyring};
use crate::k8s::kind::Kind;
use crate::k8s::metadata::{Metadata, Object};
use crate::k8s::node::Node;
use crate::k8s::objects::Namespace;
use crate::k8s::pod::Container;
use crate::k8s::workload::Workload;
use crate::paths;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    metadata: Metadata,
    r#type: String,
    data: BTreeMap<String, IgnoredAny>,
    string_data: BTreeMap<String, IgnoredAny>,
    binary_data: BTreeMap<String, IgnoredAny>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WithTemplate {
    template: TemplateMetadata,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TemplateMetadata {
    metadata: Metadata,
}

/// Reduces an object's JSON to the fact for its kind.
pub fn summarize(kind: &Kind, json: &str) -> Result<Fact, ParseError> {
    fn spec<T: serde::de::DeserializeOwned + Default>(json: &str) -> Result<Arc<T>, ParseError> {
        Ok(Arc::new(decode::<Object<T>>(json)?.spec))
    }
    Ok(match kind {
        Kind::ConfigMap | Kind::Secret => Fact::Keys(keys(kind, json)?.into()),
        Kind::ServiceAccount => Fact::ServiceAccount(decode(json)?),
        Kind::ResourceQuota => Fact::ResourceQuota(decode(json)?),
        Kind::PriorityClass => Fact::PriorityClass(decode(json)?),
        Kind::RuntimeClass => Fact::RuntimeClass(decode(json)?),
        Kind::PersistentVolumeClaim => Fact::PersistentVolumeClaim(spec(json)?),
        Kind::LimitRange => Fact::LimitRange(spec(json)?),
        Kind::Service => Fact::Service(spec(json)?),
        Kind::HorizontalPodAutoscaler => Fact::HorizontalPodAutoscaler(spec(json)?),
        Kind::CustomResourceDefinition => Fact::CustomResourceDefinition(spec(json)?),
        Kind::StorageClass => Fact::Exists,
        Kind::Node => Fact::Node(Node::parse(json)?.into()),
        Kind::Pod => Fact::Pod(PodFact::parse(json, unmounted_inputs)?.into()),
        Kind::Job => Fact::Job(JobFact::parse(json)?.into()),
        Kind::Namespace => {
            let Metadata { labels, mut annotations, .. } = decode::<TemplateMetadata>(json)?.metadata;
            annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
            Fact::Namespace(Namespace { labels, annotations }.into())
        }
        Kind::Deployment
        | Kind::StatefulSet
        | Kind::DaemonSet
        | Kind::CronJob
        | Kind::ReplicaSet
        | Kind::ReplicationController => {
            let object = decode::<Object<WithTemplate>>(json)?;
            Fact::Workload(scalable([&object.metadata, &object.spec.template.metadata]).into())
        }
        Kind::Custom(entry) => {
            let workload = Workload::custom(entry, json)?;
            Fact::Workload(scalable([&workload.metadata, &workload.template.metadata]).into())
        }
    })
}

fn scalable([own, template]: [&Metadata; 2]) -> Scalable {
    let ours = template.annotations.iter().chain(&own.annotations).filter(|(key, _)| key.starts_with("seaworthy.dev/"));
    Scalable {
        annotations: ours.map(|(key, value)| (key.clone(), value.clone())).collect(),
        generation: own.generation,
    }
}

fn keys(kind: &Kind, json: &str) -> Result<Keys, ParseError> {
    // A key with a null value is still a key, so nulls are only dropped if they are in the way.
    let Data { metadata, r#type, mut data, string_data, binary_data } = decode(json).map_err(without_values)?;
    data.extend(string_data);
    let secret = (*kind == Kind::Secret).then(|| SecretDetails {
        keyring: keyring::is_pull_type(&r#type).then(|| Keyring::of_secret(json)),
        r#type: if r#type.is_empty() { "Opaque".into() } else { r#type.as_str().into() },
        version: metadata.resource_version.as_str().into(),
    });
    let names = |map: BTreeMap<String, IgnoredAny>| map.into_keys().map(String::into_boxed_str).collect();
    Ok(Keys {
        text: names(data),
        binary: names(binary_data),
        filled_by: filler(&metadata, &r#type),
        secret: secret.map(Box::new),
    })
}

/// A parser quotes what it stumbles on, and that may be a Secret's value.
fn without_values(error: ParseError) -> ParseError {
    ParseError { reason: "it is not of the type that this field takes".to_owned(), ..error }
}

fn filler(metadata: &Metadata, secret_type: &str) -> Option<Box<str>> {
    const MARKS: [(&str, &str); 10] = [
        ("cert-manager.io/", "cert-manager"),
        ("reconcile.external-secrets.io/", "External Secrets"),
        ("sealedsecrets.bitnami.com/", "Sealed Secrets"),
        ("secrets-store.csi.k8s.io/", "the Secrets Store CSI driver"),
        ("secret-generator.v1.mittwald.de/", "the secret generator"),
        ("replicator.v1.mittwald.de/replicate-from", "the replicator"),
        ("reflector.v1.k8s.emberstack.com/reflects", "Reflector"),
        ("service.beta.openshift.io/", "OpenShift"),
        ("config.openshift.io/inject-", "OpenShift"),
        ("trust.cert-manager.io/", "trust-manager"),
    ];
    let marks = || metadata.annotations.keys().chain(metadata.labels.keys());
    let marked = || MARKS.iter().find(|(prefix, _)| marks().any(|key| key.starts_with(prefix))).map(|(_, name)| *name);
    let token = (secret_type == "kubernetes.io/service-account-token").then_some("the token controller");
    let owner = metadata.owner_references.iter().find(|owner| owner.controller || !owner.is_built_in());
    owner.map(|owner| format!("its {}", owner.kind).into()).or_else(|| marked().or(token).map(Box::from))
}

fn unmounted_inputs(container: &Container) -> Vec<u64> {
    let is_mounted = |path: &str| {
        container.volume_mounts.iter().any(|mount| paths::is_within(path, &paths::clean(&mount.mount_path)))
    };
    let uses = path_use::collect(container, &Launch::of(container, None));
    let inputs = uses.iter().filter(|found| !found.is_written() && !is_mounted(&found.path));
    inputs.map(|found| unmounted_key(&container.image, &found.path)).collect()
}
