//! The few bytes that we keep of each Pod and Job.

use std::sync::Arc;

use jiff::Timestamp;

use super::spec_summary::{SpecSummary, launch_key};
use crate::hash::hash;
use crate::k8s::json::{ParseError, decode};
use crate::k8s::kind::Kind;
use crate::k8s::metadata::{Metadata, Owner};
use crate::k8s::pod::{Container, PodSpec};
use crate::k8s::status::{ContainerStatus, Observed, Status, Stopped};
use crate::k8s::volume::{Volume, VolumeSource};
use crate::k8s::workload::Workload;

/// Our record of the patches that we made.
pub const PATCHED_ANNOTATION: &str = "seaworthy.dev/patched";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PodState {
    /// Neither ready, finished nor gated.
    #[default]
    Starting,
    Ready,
    Gated,
    /// It has ended, or is being deleted.
    Finished,
    /// It failed without running a container. `by_kubelet`: for a reason that its replacement would meet too.
    Rejected {
        by_kubelet: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PodHealth {
    Undecided,
    Failing,
    /// In seconds since 1970. Only for a pod that is meant to keep running.
    ReadySince(u32),
    Succeeded,
}

pub fn workload_key(kind: &str, name: &str) -> u64 {
    hash(&(kind, name))
}

/// Who made an object, as hashes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lineage {
    /// Zero if it has none yet.
    pub uid: u64,
    /// Zero if it has no owner.
    pub owner: u64,
    pub owner_kind: u64,
    pub owner_uid: u64,
    /// Its owner is no built-in workload.
    pub is_operated: bool,
    /// The client that wrote it, by its name as a field manager.
    pub manager: u64,
    /// For a Job's pod: who is behind that Job. The breaker fills it in.
    pub source: u64,
}

/// A pod or a workload, as the breaker's watch shows it.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub lineage: Lineage,
    pub state: PodState,
    pub restarts: u32,
    pub created: i64,
}

impl Lineage {
    pub fn of(metadata: &Metadata) -> Self {
        let owner = metadata.owner();
        let manager = metadata
            .managed_fields
            .iter()
            .find(|entry| entry.subresource.is_empty());
        Self {
            uid: if metadata.uid.is_empty() {
                0
            } else {
                hash(&metadata.uid)
            },
            owner: owner.map_or(0, |owner| match cron_job_of(&owner.kind, &owner.name) {
                // Or one broken CronJob's runs would trip the breaker for all Jobs in its namespace.
                Some(name) => hash(&name),
                None => hash(&(&owner.uid, &owner.name)),
            }),
            owner_kind: owner.map_or(0, |owner| hash(&(owner.group(), &owner.kind))),
            owner_uid: owner.map_or(0, |owner| hash(&owner.uid)),
            is_operated: owner.is_some_and(|owner| !owner.is_built_in()),
            manager: manager.map_or(0, |entry| hash(&entry.manager)),
            source: 0,
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct PodFact {
    pub lineage: Lineage,
    pub state: PodState,
    pub restarts: u32,
    /// A built-in controller made it from a template.
    pub is_derived: bool,
    /// In seconds since 1970.
    pub created: i64,
    /// The [`workload_key`] of the workload that a person wrote.
    pub workload: u64,
    /// The index has that workload's template.
    pub has_template: bool,
    /// Stands for the template that it was made from. Zero if nothing says.
    pub revision: u32,
    /// It was patched as it was created.
    pub is_patched: bool,
    pub health: PodHealth,
    /// The [`launch_key`] of each container that crash-loops.
    pub crashing: Box<[u64]>,
    pub spec: Arc<SpecSummary>,
    /// Its owner, if it has not finished and a custom resource may stand above that.
    pub owner: Option<Box<Owner>>,
    pub oom_kills: Box<[OomKill]>,
    /// `None` unless it is on a node, and has not ended.
    pub footprint: Option<Footprint>,
}

/// What a pod takes of its node.
#[derive(Debug, PartialEq)]
pub struct Footprint {
    /// The hash of the node's name.
    pub node: u64,
    pub millicores: u32,
    pub kibibytes: u32,
    /// TCP only.
    pub host_ports: Box<[u16]>,
    /// The hashes of their names.
    pub claims: Box<[u64]>,
}

impl Footprint {
    fn of(pod: &PodSpec) -> Self {
        let requested = |name, unit: i128| {
            let total: i128 = pod
                .containers
                .iter()
                .filter_map(|container| container.resources.requests.get(name))
                .map(|amount| amount.millis)
                .sum();
            u32::try_from(total / unit).unwrap_or(u32::MAX)
        };
        let claim = |volume: &Volume| match &volume.source {
            VolumeSource::Claim(claim) => Some(hash(&claim.claim_name)),
            _ => None,
        };
        Self {
            node: hash(&pod.node_name),
            millicores: requested("cpu", 1),
            kibibytes: requested("memory", 1024 * 1000),
            host_ports: pod.host_ports().collect(),
            claims: pod.volumes.iter().filter_map(claim).collect(),
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct OomKill {
    /// The kind and name of the workload that a person wrote.
    pub workload: (String, String),
    pub container: String,
    pub limit: i128,
}

/// How far a Job, Deployment or StatefulSet has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    pub lineage: Lineage,
    /// As for a pod: ready if one of its pods is, and gated if it asks for none.
    pub state: PodState,
}

fn seconds(timestamp: Option<&String>) -> Option<i64> {
    Some(timestamp?.parse::<Timestamp>().ok()?.as_second())
}

impl PodFact {
    /// `unmounted` gives a container's part of [`SpecSummary::unmounted`].
    pub fn parse(json: &str, unmounted: fn(&Container) -> Vec<u64>) -> Result<Self, ParseError> {
        let pod: Observed<PodSpec> = decode(json)?;
        let status = &pod.status;
        let state = match status.phase.as_str() {
            "Failed"
                if status
                    .containers()
                    .all(|container| container.container_id.is_empty()) =>
            {
                let is_about_the_node = matches!(
                    status.reason.as_str(),
                    "" | "Evicted"
                        | "NodeLost"
                        | "NodeShutdown"
                        | "Terminated"
                        | "DeadlineExceeded"
                );
                PodState::Rejected {
                    by_kubelet: !is_about_the_node,
                }
            }
            "Failed" | "Succeeded" => PodState::Finished,
            _ if pod.metadata.deletion_timestamp.is_some() => PodState::Finished,
            _ if !pod.spec.scheduling_gates.is_empty() => PodState::Gated,
            _ if status.holds("Ready") => PodState::Ready,
            _ => PodState::Starting,
        };
        let restarts = status.restarts();
        // A pod of several steps, as Tekton makes, is not ready once the first has ended well.
        let mut ends = status
            .container_statuses
            .iter()
            .flat_map(|container| &container.state.terminated);
        let has_crashed = restarts > 0 || ends.any(|end| end.exit_code != 0);
        // A pod without probes is ready for a moment between its crashes, which proves nothing.
        let proven = pod
            .spec
            .all_containers()
            .filter(|_| state == PodState::Ready && !has_crashed);
        let ((kind, name), created) = (
            written_workload(&pod.metadata),
            seconds(pod.metadata.creation_timestamp.as_ref()).unwrap_or(0),
        );
        let crashes = |container: &&Container| {
            status
                .containers()
                .any(|seen| seen.name == container.name && seen.is_crash_looping())
        };
        Ok(Self {
            workload: workload_key(&kind, &name),
            has_template: Kind::WITH_TEMPLATE
                .iter()
                .any(|watched| watched.resource().kind == kind),
            revision: revision(&pod.metadata),
            is_patched: pod.metadata.annotations.contains_key(PATCHED_ANNOTATION),
            health: health(&pod, created),
            crashing: pod
                .spec
                .all_containers()
                .filter(crashes)
                .map(launch_key)
                .collect(),
            lineage: Lineage::of(&pod.metadata),
            state,
            is_derived: pod
                .metadata
                .controller()
                .is_some_and(|owner| owner.is_built_in()),
            restarts: restarts.max(u32::from(has_crashed)),
            created,
            spec: SpecSummary::shared(&pod.spec, proven.flat_map(unmounted).collect()),
            owner: pod
                .metadata
                .owner()
                .filter(|owner| {
                    state != PodState::Finished && owner.may_lead_to_a_custom_resource()
                })
                .cloned()
                .map(Box::new),
            oom_kills: oom_kills(&pod),
            footprint: (matches!(state, PodState::Starting | PodState::Ready)
                && !pod.spec.node_name.is_empty())
            .then(|| Footprint::of(&pod.spec)),
        })
    }

    /// Its spec, if it is ready and so proves that spec to work.
    pub fn running(&self) -> Option<&SpecSummary> {
        (self.state == PodState::Ready).then_some(&self.spec)
    }
}

fn revision(pod: &Metadata) -> u32 {
    let labels = [
        "controller-revision-hash",
        "pod-template-hash",
        "rollouts-pod-template-hash",
    ];
    // Each Job of a CronJob keeps the template that it was made with.
    let run = pod
        .controller()
        .filter(|owner| cron_job_of(&owner.kind, &owner.name).is_some())
        .map(|owner| &owner.name);
    labels
        .iter()
        .find_map(|label| pod.labels.get(*label))
        .or(run)
        .map_or(0, |name| hash(name) as u32)
}

fn health(
    Observed {
        metadata,
        spec,
        status,
    }: &Observed<PodSpec>,
    created: i64,
) -> PodHealth {
    // A container that is told to stop mostly ends with an error.
    let is_disrupted = metadata.deletion_timestamp.is_some() || status.holds("DisruptionTarget");
    match status.phase.as_str() {
        _ if is_disrupted => PodHealth::Undecided,
        "Succeeded" => PodHealth::Succeeded,
        _ if status.failure().is_some() => PodHealth::Failing,
        _ if status.holds("Ready")
            && !matches!(spec.restart_policy.as_str(), "Never" | "OnFailure") =>
        {
            PodHealth::ReadySince(
                status
                    .ready_since()
                    .map_or(created, Timestamp::as_second)
                    .try_into()
                    .unwrap_or(0),
            )
        }
        _ => PodHealth::Undecided,
    }
}

fn oom_kills(pod: &Observed<PodSpec>) -> Box<[OomKill]> {
    const STILL_HAPPENING_SECONDS: i64 = 24 * 3600;
    let is_recent = |end: &Stopped| {
        end.finished_at.is_none_or(|at| {
            Timestamp::now().as_second() - at.as_second() < STILL_HAPPENING_SECONDS
        })
    };
    let kill = |status: &ContainerStatus| {
        [&status.state, &status.last_state]
            .iter()
            .flat_map(|state| &state.terminated)
            .find(|end| end.reason == "OOMKilled" && is_recent(end))?;
        let limit = pod
            .spec
            .all_containers()
            .find(|container| container.name == *status.name)?
            .resources
            .limits
            .get("memory")
            .or(pod.spec.resources.limits.get("memory"))?;
        Some(OomKill {
            workload: written_workload(&pod.metadata),
            container: status.name.clone(),
            limit: limit.units(),
        })
    };
    pod.status.containers().filter_map(kill).collect()
}

/// Controllers name what they derive after its source, which spares us a look-up of each ReplicaSet and Job.
pub fn written_workload(pod: &Metadata) -> (String, String) {
    let Some(owner) = pod.controller() else {
        return ("Pod".to_owned(), pod.name.to_string());
    };
    let (stem, suffix) = owner.name.rsplit_once('-').unwrap_or_default();
    let is_labelled = |label: &str| pod.labels.get(label).is_some_and(|value| value == suffix);
    let (kind, name) = match owner.kind.as_str() {
        "ReplicaSet" if is_labelled("pod-template-hash") => ("Deployment", stem),
        "ReplicaSet" if is_labelled("rollouts-pod-template-hash") => ("Rollout", stem),
        kind => cron_job_of(kind, &owner.name)
            .map_or((kind, owner.name.as_str()), |name| ("CronJob", name)),
    };
    (kind.to_owned(), name.to_owned())
}

/// A CronJob names each Job after itself and the minute since 1970.
fn cron_job_of<'a>(kind: &str, name: &'a str) -> Option<&'a str> {
    let (stem, minute) = name.rsplit_once('-').filter(|_| kind == "Job")?;
    (minute.len() == 8
        && !minute.starts_with('0')
        && minute.bytes().all(|byte| byte.is_ascii_digit()))
    .then_some(stem)
}

impl Progress {
    pub fn of(workload: &Workload, status: &Status) -> Self {
        let state = match workload.metadata.deletion_timestamp {
            _ if status.holds("Complete") || status.holds("Failed") => PodState::Finished,
            Some(_) => PodState::Finished,
            None if workload.is_dormant() => PodState::Gated,
            None if status.ready_replicas > 0 => PodState::Ready,
            None => PodState::Starting,
        };
        let mut lineage = Lineage::of(&workload.metadata);
        // People share a field manager, such as kubectl's, so what they run must help to tell them apart.
        lineage.manager = hash(&(
            lineage.manager,
            workload
                .pod_spec()
                .containers
                .first()
                .map(|first| &first.image),
        ));
        Self { lineage, state }
    }
}
