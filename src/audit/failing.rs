//! Why a workload's pods are failing, from their status, their log and their Events.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Event;
use kube::api::ListParams;

use super::pod_health::PodHealth;
use super::revisions::changes_since_last_run;
use crate::cluster::api_server::ApiServer;
use crate::cluster::client::describe;
use crate::evidence::inventory::{Instance, Inventory, ListedWorkload};
use crate::k8s::json::decode;
use crate::k8s::kind::Resource;
use crate::k8s::metadata::Marker;
use crate::k8s::status::{ContainerStatus, Observed};
use crate::output::failing::Failing;
use crate::text::{masked, shorten};

const EVENTS: Resource = Resource {
    group: "",
    version: "v1",
    kind: "Event",
    plural: "events",
    namespaced: true,
};
/// A pod that shows no error may just be starting.
const STARTING_SECONDS: i64 = 30;
/// A pod without probes looks well between its crashes.
const BETWEEN_CRASHES_SECONDS: i64 = 60;

/// `None` if nothing shows it to be failing.
pub async fn diagnose(
    api_server: &dyn ApiServer,
    inventory: &Inventory,
    listed: &ListedWorkload,
    reads_logs: bool,
) -> Option<Failing> {
    let workload = &listed.workload;
    let (namespace, status) = (
        &workload.metadata.namespace,
        decode::<Observed<Marker>>(&workload.json)
            .unwrap_or_default()
            .status,
    );
    let mut failing = Failing {
        kind: workload.kind.clone(),
        namespace: namespace.clone(),
        name: workload.name().to_owned(),
        pods: PodHealth::of(inventory.pods_of(listed)).to_string(),
        ..Failing::default()
    };
    match telling_pod(inventory, listed).filter(|_| !status.holds("Complete")) {
        Some((pod, (state, container))) => {
            (failing.pod, failing.state) = (Some(pod.metadata.name.clone()), state.to_owned());
            failing.event = telling_event(api_server, namespace, &pod.metadata.uid).await;
            if let Some(container) = container {
                add_container(container, &mut failing, reads_logs);
                if reads_logs {
                    add_log(api_server, pod, container, &mut failing).await;
                }
            }
        }
        None => {
            let refusal = status.conditions.iter().find(|condition| {
                condition.r#type == "ReplicaFailure" && condition.status == "True"
            });
            let wants_pods = matches!(workload.kind.as_str(), "StatefulSet" | "DaemonSet" | "Job")
                && !workload.is_dormant()
                && !status.holds("Complete");
            failing.state = "Its pods cannot be created".to_owned();
            failing.event = match refusal {
                Some(condition) => Some(format!("{}: {}", condition.reason, condition.message)),
                None if wants_pods && listed.pods.is_empty() => {
                    telling_event(api_server, namespace, &workload.metadata.uid).await
                }
                None => None,
            };
            failing
                .event
                .as_ref()
                .filter(|event| event.starts_with("FailedCreate"))?;
        }
    }
    if let Some((revision, changes)) = changes_since_last_run(api_server, inventory, listed).await {
        (failing.changed_since, failing.changes) = (
            Some(revision),
            changes
                .iter()
                .map(|change| masked(change).into_owned())
                .collect(),
        );
    }
    Some(failing)
}

type Trouble<'a> = (&'a str, Option<&'a ContainerStatus>);

/// The newest pod that fails. Of a Job's or CronJob's, only the newest of all counts, since failed ones stay.
fn telling_pod<'a>(
    inventory: &'a Inventory,
    listed: &'a ListedWorkload,
) -> Option<(&'a Instance, Trouble<'a>)> {
    let mut pods: Vec<_> = inventory
        .pods_of(listed)
        .filter(|pod| pod.metadata.deletion_timestamp.is_none())
        .collect();
    pods.sort_by(|a, b| {
        b.metadata
            .creation_timestamp
            .cmp(&a.metadata.creation_timestamp)
    });
    let ends = listed.workload.runs_to_completion() || listed.workload.is_pod();
    let has_successor = |pod: &Instance| {
        pod.status.phase == "Failed" && pods.iter().any(|other| other.status.holds("Ready"))
    };
    let current = pods
        .iter()
        .take(if ends { 1 } else { usize::MAX })
        .filter(|pod| !has_successor(pod));
    current.filter_map(|pod| Some((*pod, trouble(pod)?))).next()
}

fn trouble(
    Instance {
        metadata, status, ..
    }: &Instance,
) -> Option<Trouble<'_>> {
    let age = |time: Option<Timestamp>| {
        time.map_or(i64::MAX, |time| {
            Timestamp::now().as_second() - time.as_second()
        })
    };
    let keeps_crashing = |container: &&ContainerStatus| {
        container.restart_count > 1
            && container.state.terminated.is_none()
            && age(container.last_end().and_then(|end| end.finished_at)) < BETWEEN_CRASHES_SECONDS
    };
    let is_gated = status
        .conditions
        .iter()
        .any(|condition| condition.reason == "SchedulingGated");
    let is_stuck = !status.holds("Ready")
        && status.phase != "Succeeded"
        && !status.conditions.is_empty()
        && !is_gated
        && age(metadata
            .creation_timestamp
            .as_ref()
            .and_then(|time| time.parse().ok()))
            > STARTING_SECONDS;
    let stuck = || {
        let container = status
            .containers()
            .find(|container| !container.ready && container.state.terminated.is_none());
        let waiting = container.and_then(|container| container.state.waiting.as_ref());
        (
            waiting.map_or("not ready", |waiting| &waiting.reason),
            container,
        )
    };
    let restarting = || {
        status
            .containers()
            .find(keeps_crashing)
            .map(|container| ("restarting", Some(container)))
    };
    status
        .failure()
        .or_else(restarting)
        .or_else(|| is_stuck.then(stuck))
}

fn add_container(container: &ContainerStatus, failing: &mut Failing, reads_logs: bool) {
    let (end, waiting) = (container.last_end(), container.state.waiting.as_ref());
    failing.container = Some(container.name.clone());
    (failing.exit_code, failing.exit_reason) = (
        end.map(|end| end.exit_code),
        end.map(|end| end.reason.clone()),
    );
    // A termination message can be the end of the log. Only that of a container which never started is the runtime's.
    failing.message = end
        .filter(|end| reads_logs || end.reason == "StartError")
        .or(waiting)
        .map(|stopped| shorten(&masked(stopped.message.trim()), 500).into_owned())
        .filter(|text| !text.is_empty());
}

async fn add_log(
    api_server: &dyn ApiServer,
    pod: &Instance,
    container: &ContainerStatus,
    failing: &mut Failing,
) {
    let (end, waiting) = (container.last_end(), container.state.waiting.as_ref());
    if end.is_none() && waiting.is_some() {
        return;
    }
    // While it waits to be restarted, the kubelet's current log is that of the last run.
    let is_running_again =
        end.is_some() && waiting.is_none() && container.state.terminated.is_none();
    match api_server
        .log(
            &pod.metadata.namespace,
            &pod.metadata.name,
            &container.name,
            is_running_again,
        )
        .await
    {
        Ok(log) => {
            failing.log = log
                .lines()
                .map(|line| shorten(&masked(line).replace('\t', "    "), 300).into_owned())
                .collect()
        }
        Err(error) => failing.log_error = Some(describe(&error)),
    }
}

/// The latest warning that says more than that the kubelet backs off.
async fn telling_event(api_server: &dyn ApiServer, namespace: &str, uid: &str) -> Option<String> {
    let mut events = Vec::new();
    let selection = ListParams::default().fields(&format!("involvedObject.uid={uid},type=Warning"));
    api_server
        .list(EVENTS, namespace, selection, &mut |_, json| {
            events.extend(decode::<Event>(json))
        })
        .await
        .ok()?;
    events.retain(|event| {
        event
            .source
            .as_ref()
            .and_then(|source| source.component.as_deref())
            != Some("seaworthy")
    });
    let rank = |event: &Event| {
        let message = event.message.as_deref().unwrap_or_default();
        let is_telling = !message.starts_with("Back-off")
            && !matches!(
                message.trim_start_matches("Error: "),
                "ErrImagePull" | "ImagePullBackOff"
            );
        (
            is_telling,
            event
                .last_timestamp
                .clone()
                .map(|time| time.0)
                .or(event.event_time.clone().map(|time| time.0)),
        )
    };
    let Event {
        reason, message, ..
    } = events.into_iter().max_by_key(rank)?;
    Some(format!(
        "{}: {}",
        reason?,
        shorten(&masked(message?.trim()), 500)
    ))
}
