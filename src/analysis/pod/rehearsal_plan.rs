//! Whether a workload can be rehearsed, what the rehearsal needs, and how it may differ from a real start.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::pod_security::{Level, violations};
use super::resources::{Amounts, Side};
use super::storage;
use crate::analysis::container::{ContainerContext, ContainerKind};
use crate::analysis::files::mount::Mount;
use crate::analysis::scope::Scope;
use crate::evidence::image::Access;
use crate::k8s::kind::Kind;
use crate::k8s::objects::{Service, ServiceAccount};
use crate::k8s::pod::Hook;
use crate::k8s::quantity::show;
use crate::k8s::volume::{PersistentVolume, VolumeSource};
use crate::k8s::workload::is_built_in;

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The Pod, or its template: its metadata and its spec.
    pub template: Value,
    /// The requests and limits of each container, with its namespace's defaults.
    pub resources: Vec<(Amounts, Amounts)>,
    /// The ConfigMaps and Secrets that it uses.
    pub objects: Vec<UsedObject>,
    pub pull_secrets: Vec<String>,
    /// The Services that its containers get variables for.
    pub services: Vec<(String, Service)>,
    pub mounts_token: bool,
    /// The containers that the kubelet restarts even when they exit 0.
    pub restarted: BTreeSet<String>,
    /// `None` unless every image has been read.
    pub digests: Option<Vec<String>>,
    pub opens_all_images: bool,
    /// Where an emptyDir stands in for a claim that is new.
    pub new_claim_paths: Vec<String>,
    /// One of those claims is no template's, so another workload may write to it first.
    pub shares_new_claim: bool,
    pub doubts: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct UsedObject {
    pub kind: Kind,
    pub name: String,
    /// `None` for all of them.
    pub keys: Option<BTreeSet<String>>,
    pub is_optional: bool,
}

impl Plan {
    /// The error says why it is never rehearsed.
    pub fn of(scope: &Scope) -> Result<Self, String> {
        let (workload, pod) = (scope.workload, scope.pod);
        let mut template = match workload.written_template() {
            Some(template) if !scope.containers.is_empty() => template,
            _ => return Err("it has no containers that were analysed".to_owned()),
        };
        if let Some(obstacle) = obstacle(scope, &template) {
            return Err(obstacle);
        }
        for (label, value) in node_selector_of_namespace(scope) {
            template["spec"]["nodeSelector"][label] = value.into();
        }
        let account = scope.cluster.get::<ServiceAccount>(pod.account()).present();
        let mounts_token = pod
            .automount_service_account_token
            .or(account.and_then(|account| account.automount_service_account_token));
        let has_address =
            |service: &Service| service.cluster_ip != "None" && service.r#type != "ExternalName";
        let services = match pod.enable_service_links {
            Some(false) => Vec::new(),
            _ => {
                scope
                    .cluster
                    .collect(|service: &Service| has_address(service).then(|| service.clone()))
                    .0
            }
        };
        let restarted = scope.containers.iter().filter(|container| {
            scope.is_restarted(container) || container.kind == ContainerKind::Sidecar
        });
        let mut plan = Self {
            template,
            resources: scope
                .demand
                .containers
                .iter()
                .map(|own| (own.requests.clone(), own.limits.clone()))
                .collect(),
            objects: used_objects(scope),
            pull_secrets: pull_secrets(scope),
            services,
            mounts_token: mounts_token != Some(false),
            restarted: restarted
                .map(|container| container.spec.name.clone())
                .collect(),
            digests: scope.containers.iter().map(digests).collect(),
            opens_all_images: scope.pulled_images().all(|image| {
                image
                    .pull
                    .is_some_and(|pull| matches!(pull.best.0, Access::Open(_)))
            }),
            new_claim_paths: Vec::new(),
            shares_new_claim: false,
            doubts: doubts(scope),
        };
        for mount in scope
            .containers
            .iter()
            .flat_map(|container| &container.mounts)
        {
            plan.note_stand_in(scope, mount);
        }
        Ok(plan)
    }

    fn note_stand_in(&mut self, scope: &Scope, mount: &Mount) {
        if matches!(
            mount.source(),
            VolumeSource::EmptyDir | VolumeSource::Projected { .. } | VolumeSource::Image(_)
        ) {
            return;
        }
        // A volume that somebody has made by hand may be bound to a new claim, and hold anything.
        let is_new = storage::new_claim(scope, mount).is_some_and(|claim| {
            let may_be_bound = |volume: &PersistentVolume| {
                volume.claim_ref.is_none()
                    && claim
                        .storage_class_name
                        .as_ref()
                        .is_none_or(|class| *class == volume.storage_class_name)
            };
            let is_filled_by_another = mount.spec.read_only || claim.is_shared();
            !is_filled_by_another && scope.cluster.any(may_be_bound).is_absent()
        });
        let doubt = format!(
            "an empty directory stood in for volume {:?}",
            mount.spec.name
        );
        if is_new {
            self.new_claim_paths.push(mount.spec.mount_path.clone());
            self.shares_new_claim |= matches!(mount.source(), VolumeSource::Claim(_))
                && !scope.workload.has_claim_template(&mount.spec.name);
        } else if !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
        }
    }
}

/// The API server adds it to each Pod of the namespace, which may have nodes of its own.
fn node_selector_of_namespace(scope: &Scope) -> Vec<(String, String)> {
    const ANNOTATIONS: [&str; 2] = [
        "scheduler.alpha.kubernetes.io/node-selector",
        "openshift.io/node-selector",
    ];
    let namespace = scope.cluster.own_namespace().present().unwrap_or_default();
    ANNOTATIONS
        .iter()
        .filter_map(|key| namespace.annotations.get(*key))
        .flat_map(|selector| selector.split(','))
        .filter_map(|term| term.split_once('='))
        .map(|(label, value)| (label.trim().to_owned(), value.trim().to_owned()))
        .collect()
}

fn obstacle(scope: &Scope, template: &Value) -> Option<String> {
    let (pod, memory) = (scope.pod, scope.settings.rehearsal.max_memory());
    let namespace = scope.cluster.own_namespace().present().unwrap_or_default();
    let is_restricted = namespace
        .labels
        .get("pod-security.kubernetes.io/enforce")
        .is_some_and(|level| level == "restricted");
    let level = Level {
        is_restricted,
        allows_root_in_user_namespace: false,
    };
    let is_device = |name: &String| name.contains('/') || name.starts_with("hugepages-");
    let asks_for_device = !pod.resource_claims.is_empty()
        || scope
            .demand
            .containers
            .iter()
            .any(|own| own.requests.keys().any(is_device))
        || pod
            .all_containers()
            .any(|container| !container.volume_devices.is_empty());
    let is_absent = |kind: &Kind, name: &str| scope.cluster.find(kind, name).is_absent();
    let lacks_claim =
        scope.containers.iter().flat_map(|container| &container.mounts).any(|mount| matches!(mount.source(), VolumeSource::Claim(claim) if is_absent(&Kind::PersistentVolumeClaim, &claim.claim_name)));
    let needed =
        [Side::Requests, Side::Limits].map(|side| scope.demand.total(side).get("memory").copied());
    let reason = if scope.is_windows {
        "it runs on Windows"
    } else if !violations(template, level).is_empty() {
        if is_restricted {
            "it fails its namespace's Pod Security level"
        } else {
            "it fails Pod Security's baseline"
        }
    } else if asks_for_device {
        "it asks for a device"
    } else if scope
        .workload
        .pod_metadata()
        .annotations
        .keys()
        .any(|key| key.ends_with("cni.cncf.io/networks"))
    {
        "it asks for another network"
    } else if scope.injected.is_selected
        || scope
            .containers
            .iter()
            .any(|container| container.pull.is_none())
    {
        "an injector will change its Pods, or its image has no valid name yet"
    } else if lacks_claim || is_absent(&Kind::ServiceAccount, pod.account()) {
        "it names a claim or a ServiceAccount that is absent"
    } else if scope.containers.iter().any(needs_the_kubelet) {
        "the kubelet must reach it over the network before it can start"
    } else if needed.into_iter().flatten().any(|needed| needed > memory) {
        return Some(format!(
            "it may use more memory than rehearsal.maxMemory, {}",
            show("memory", memory)
        ));
    } else {
        return None;
    };
    Some(reason.to_owned())
}

fn needs_the_kubelet(container: &ContainerContext) -> bool {
    let is_awaited = |hook: Hook| {
        hook == Hook::PostStart
            || (hook == Hook::Startup && container.kind == ContainerKind::Sidecar)
    };
    container
        .spec
        .handlers()
        .any(|(hook, handler)| is_awaited(hook) && handler.endpoint().is_some())
}

fn doubts(scope: &Scope) -> Vec<String> {
    let (workload, pod) = (scope.workload, scope.pod);
    let is_indexed = workload.appends_variable("JOB_COMPLETION_INDEX");
    let has_restart_rules = pod
        .all_containers()
        .any(|container| container.restart_policy_rules.is_some());
    let all = [
        (
            workload.is("batch", "CronJob"),
            "a CronJob may depend on when it runs",
        ),
        (is_indexed, "an Indexed Job may depend on its index"),
        (
            !is_built_in(&workload.group, &workload.kind),
            "its operator may add to its Pods",
        ),
        (
            !pod.node_name.is_empty(),
            "it did not run on the node that it names",
        ),
        (has_restart_rules, "it has restart rules of its own"),
        (scope.fidelity.has_blanks, "its chart may get other values"),
        (
            pod.all_containers().any(|container| container.stdin),
            "nobody was attached to its standard input",
        ),
        (
            !scope.demand.has_all_ranges || !scope.demand.contested.is_empty(),
            "its namespace's default limits are not known",
        ),
    ];
    all.into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, doubt)| doubt.to_owned())
        .collect()
}

fn digests(container: &ContainerContext) -> Option<String> {
    match &container.pull.as_ref()?.best.0 {
        Access::Open(manifest) => Some(
            manifest
                .variants
                .iter()
                .map(|variant| variant.digest.as_str())
                .collect(),
        ),
        _ => container
            .spec
            .image
            .split_once('@')
            .map(|(_, digest)| digest.to_owned()),
    }
}

/// With those that the rule `pull-secret` would attach to its Pods.
fn pull_secrets(scope: &Scope) -> Vec<String> {
    let mut names: Vec<_> = scope
        .pull_secrets
        .named
        .iter()
        .map(|(name, _)| name.clone())
        .collect();
    for pull in scope
        .containers
        .iter()
        .filter_map(|container| container.pull.as_ref())
    {
        let attached = scope
            .settings
            .registry(&pull.image)
            .and_then(|registry| registry.attach.clone());
        names.extend(pull.rescuer.clone().or(attached));
    }
    names.sort();
    names.dedup();
    names
}

fn used_objects(scope: &Scope) -> Vec<UsedObject> {
    let mut used = BTreeMap::<(bool, &str), UsedObject>::new();
    let mut add = |kind: Kind, name, keys: Option<Vec<&String>>, is_optional: bool| {
        let first = || UsedObject {
            kind: kind.clone(),
            name: String::from(name),
            keys: Some(BTreeSet::new()),
            is_optional,
        };
        let object = used
            .entry((kind == Kind::Secret, name))
            .or_insert_with(first);
        object.is_optional &= is_optional;
        match (&mut object.keys, keys) {
            (Some(known), Some(more)) => known.extend(more.into_iter().cloned()),
            (all, _) => *all = None,
        }
    };
    for container in &scope.containers {
        for (_, kind, reference) in container.spec.env_keys() {
            add(
                kind,
                reference.name.as_str(),
                Some(vec![&reference.key]),
                reference.optional,
            );
        }
        for (_, _, kind, reference) in container.spec.env_sources() {
            add(kind, &reference.name, None, reference.optional);
        }
        for part in container
            .mounts
            .iter()
            .filter_map(|mount| mount.volume)
            .flat_map(|volume| volume.parts())
        {
            if let Some((kind, name)) = &part.object {
                let keys = (!part.items.is_empty())
                    .then(|| part.items.iter().map(|item| &item.key).collect());
                add(kind.clone(), name, keys, part.optional);
            }
        }
    }
    used.into_values().collect()
}
