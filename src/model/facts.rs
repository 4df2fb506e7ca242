//! What we keep of each kind of object: only what a decision needs, and never a Secret's value.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::IgnoredAny;

use super::api_structs::api_structs;
use super::evidence::{Fact, Kind};
use super::json::{ParseError, decode};
use super::keyring::{self, Keyring};
use super::placement::{Node, Requirement, Toleration};
use super::pod_fact::{JobFact, PodFact};
use super::quantity::Resources;
use super::spec::{Labels, Metadata, Named};
use super::volume::ClaimSpec;
use super::workload::{Object, Target, Workload};

/// The key names of a ConfigMap or Secret.
#[derive(Debug, Default)]
pub struct Keys {
    pub text: Box<[Box<str>]>,
    /// A ConfigMap's `binaryData`, which volumes see and variables do not.
    pub binary: Box<[Box<str>]>,
    /// The kind of controller that fills it.
    pub filled_by: Option<Box<str>>,
    pub secret: Option<Box<SecretDetails>>,
}

#[derive(Debug)]
pub struct SecretDetails {
    pub r#type: Box<str>,
    /// The registries that it has logins for, if it is of a type that the kubelet pulls with.
    pub keyring: Option<Keyring>,
    /// Changes whenever the Secret does.
    pub version: Box<str>,
}

impl Keys {
    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.text.iter().chain(&self.binary).map(|key| &**key)
    }

    pub fn may_grow(&self) -> bool {
        self.filled_by.is_some() || self.all().next().is_none()
    }
}

/// What is kept of a workload.
#[derive(Debug, Default, PartialEq)]
pub struct Scalable {
    /// Ours, on it or its template. Its `scale` subresource and its HPA obey them.
    pub annotations: Labels,
    generation: i64,
}

api_structs! {
    pub struct ServiceAccount {
        pub image_pull_secrets: Vec<Named>,
        pub automount_service_account_token: Option<bool>,
    }

    pub struct Namespace {
        pub labels: Labels,
        pub annotations: Labels,
    }

    pub struct Autoscaler {
        pub scale_target_ref: Target,
        pub max_replicas: i64,
    }

    pub struct Service {
        #[keys("clusterIP")]
        pub cluster_ip: String,
        pub r#type: String,
    }

    pub struct LimitRange {
        pub limits: Vec<Limit>,
    }

    pub struct Limit {
        pub r#type: String,
        pub min: Resources,
        pub max: Resources,
        pub default: Resources,
        pub default_request: Resources,
        pub max_limit_request_ratio: Resources,
    }

    pub struct Quota {
        pub spec: QuotaSpec,
        pub status: QuotaStatus,
    }

    pub struct QuotaSpec {
        pub hard: Resources,
        pub scopes: Vec<String>,
        pub scope_selector: ScopeSelector,
    }

    pub struct ScopeSelector {
        pub match_expressions: Vec<Requirement>,
    }

    pub struct QuotaStatus {
        pub used: Resources,
    }

    pub struct PriorityClass {
        pub global_default: bool,
    }

    pub struct RuntimeClass {
        pub overhead: Overhead,
        pub scheduling: Scheduling,
    }

    pub struct Overhead {
        pub pod_fixed: Resources,
    }

    pub struct Scheduling {
        pub node_selector: Labels,
        pub tolerations: Vec<Toleration>,
    }

    pub struct Definition {
        pub versions: Vec<DefinitionVersion>,
    }

    pub struct DefinitionVersion {
        pub name: String,
        pub served: bool,
    }

    struct Data {
        metadata: Metadata,
        r#type: String,
        data: BTreeMap<String, IgnoredAny>,
        string_data: BTreeMap<String, IgnoredAny>,
        binary_data: BTreeMap<String, IgnoredAny>,
    }

    struct WithTemplate {
        template: TemplateMetadata,
    }

    struct TemplateMetadata {
        metadata: Metadata,
    }
}

/// Reduces an object's JSON to the fact for its kind.
pub fn summarize(kind: &Kind, json: &str) -> Result<Fact, ParseError> {
    fn spec<T: serde::de::DeserializeOwned + Default + Send + Sync + 'static>(json: &str) -> Result<Fact, ParseError> {
        Ok(Arc::new(decode::<Object<T>>(json)?.spec))
    }
    Ok(match kind {
        Kind::ConfigMap | Kind::Secret => Arc::new(keys(kind, json)?),
        Kind::ServiceAccount => Arc::new(decode::<ServiceAccount>(json)?),
        Kind::ResourceQuota => Arc::new(decode::<Quota>(json)?),
        Kind::PriorityClass => Arc::new(decode::<PriorityClass>(json)?),
        Kind::RuntimeClass => Arc::new(decode::<RuntimeClass>(json)?),
        Kind::PersistentVolumeClaim => spec::<ClaimSpec>(json)?,
        Kind::LimitRange => spec::<LimitRange>(json)?,
        Kind::Service => spec::<Service>(json)?,
        Kind::HorizontalPodAutoscaler => spec::<Autoscaler>(json)?,
        Kind::CustomResourceDefinition => spec::<Definition>(json)?,
        Kind::StorageClass => Arc::new(()),
        Kind::Node => Arc::new(Node::parse(json)?),
        Kind::Pod => Arc::new(PodFact::parse(json)?),
        Kind::Job => Arc::new(JobFact::parse(json)?),
        Kind::Namespace => {
            let Metadata { labels, mut annotations, .. } = decode::<TemplateMetadata>(json)?.metadata;
            annotations.retain(|key| key != "kubectl.kubernetes.io/last-applied-configuration");
            Arc::new(Namespace { labels, annotations })
        }
        Kind::Deployment
        | Kind::StatefulSet
        | Kind::DaemonSet
        | Kind::CronJob
        | Kind::ReplicaSet
        | Kind::ReplicationController => {
            let object = decode::<Object<WithTemplate>>(json)?;
            Arc::new(scalable([&object.metadata, &object.spec.template.metadata]))
        }
        Kind::Custom(entry) => {
            let workload = Workload::custom(entry, json)?;
            Arc::new(scalable([&workload.metadata, &workload.template.metadata]))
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

/// Whether an object's change could change a finding. Most are only news of its status.
pub fn differs(old: &Fact, new: &Fact) -> bool {
    fn by<T: 'static>(old: &Fact, new: &Fact, is_same: fn(&T, &T) -> bool) -> Option<bool> {
        Some(is_same(old.downcast_ref()?, new.downcast_ref()?))
    }
    let is_same = by::<Keys>(old, new, |old, new| {
        (&old.text, &old.binary) == (&new.text, &new.binary)
            && new.secret.as_ref().is_none_or(|secret| secret.keyring.is_none())
    })
    .or_else(|| by::<Scalable>(old, new, PartialEq::eq))
    .or_else(|| by::<Autoscaler>(old, new, PartialEq::eq))
    .or_else(|| by::<Quota>(old, new, |old, new| old.spec == new.spec))
    .or_else(|| {
        by::<Node>(old, new, |old, new| {
            (&old.labels, &old.taints, &old.allocatable) == (&new.labels, &new.taints, &new.allocatable)
        })
    })
    .or_else(|| by::<PodFact>(old, new, |old, new| old.oom_kills.len() == new.oom_kills.len()))
    .or_else(|| by::<JobFact>(old, new, |_, _| true));
    is_same != Some(true)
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
