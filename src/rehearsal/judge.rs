//! Reads a rehearsed Pod's status and its observer's report.

use std::time::Duration;

use k8s_openapi::api::core::v1::{ContainerStateTerminated, ContainerStatus, PodStatus};

use super::observer::{Observation, ProbeState};
use super::pod::{Cast, KEEPER, OBSERVER, SEAL, Staging};
use crate::evidence::rehearsal::Ending;

/// How long a Pod must stay up, where no probe can say more.
const STEADY: Duration = Duration::from_secs(5);

/// A container has ended in a way that counts as a death.
pub struct Exit<'a> {
    pub status: &'a ContainerStatus,
    pub terminated: &'a ContainerStateTerminated,
    /// How often it has died.
    pub count: i32,
}

pub enum Sight<'a> {
    /// It is still under way. This is what would be said if time ran out now.
    Pending(Ending),
    Ended(Ending),
    Died(Exit<'a>),
}

fn all(pod: &PodStatus) -> impl Iterator<Item = &ContainerStatus> {
    pod.init_container_statuses
        .iter()
        .chain(&pod.container_statuses)
        .flatten()
}

fn of_workload(pod: &PodStatus) -> impl Iterator<Item = &ContainerStatus> {
    all(pod).filter(|status| ![SEAL, OBSERVER, KEEPER].contains(&status.name.as_str()))
}

fn is_running(status: &ContainerStatus) -> bool {
    status
        .state
        .as_ref()
        .is_some_and(|state| state.running.is_some())
}

fn terminated(status: &ContainerStatus) -> Option<&ContainerStateTerminated> {
    status.state.as_ref()?.terminated.as_ref()
}

fn last_exit(status: &ContainerStatus) -> Option<&ContainerStateTerminated> {
    terminated(status).or(status.last_state.as_ref()?.terminated.as_ref())
}

fn has_succeeded(status: &ContainerStatus) -> bool {
    terminated(status).is_some_and(|exit| exit.exit_code == 0)
}

pub fn is_observed(pod: &PodStatus) -> bool {
    all(pod).any(|status| {
        status.name == OBSERVER && (is_running(status) || terminated(status).is_some())
    })
}

/// Whether each of the workload's containers runs, or has done its work.
pub fn is_up(pod: &PodStatus) -> bool {
    of_workload(pod).next().is_some()
        && of_workload(pod).all(|status| is_running(status) || has_succeeded(status))
}

/// Why the Pod will not start, through no fault of its programs.
fn hindrance(pod: &PodStatus) -> Option<String> {
    if let Some(exit) = all(pod)
        .filter(|status| status.name == SEAL)
        .find_map(last_exit)
        .filter(|exit| exit.exit_code != 0)
    {
        return Some(format!(
            "the seal failed, so nothing was started: {}",
            exit.message
                .as_deref()
                .unwrap_or("it gave no reason")
                .trim()
        ));
    }
    if pod
        .conditions
        .iter()
        .flatten()
        .any(|condition| condition.reason.as_deref() == Some("Unschedulable"))
    {
        return Some("no node has room for it".to_owned());
    }
    if pod.phase.as_deref() == Some("Failed") {
        return Some(format!(
            "the kubelet gave it up ({})",
            pod.reason.as_deref().unwrap_or("Failed")
        ));
    }
    all(pod).find_map(|status| {
        let reason = status.state.as_ref()?.waiting.as_ref()?.reason.as_deref()?;
        let is_for_good = matches!(
            reason,
            "ErrImagePull"
                | "ImagePullBackOff"
                | "ErrImageNeverPull"
                | "InvalidImageName"
                | "CreateContainerConfigError"
                | "CreateContainerError"
        );
        is_for_good.then(|| format!("container {:?} is in {reason}", status.name))
    })
}

/// How long things have been so.
#[derive(Clone, Copy, Default)]
pub struct Times {
    pub up: Duration,
    pub observed: Duration,
}

pub fn look<'a>(
    cast: &Cast,
    staging: &Staging,
    pod: &'a PodStatus,
    seen: Option<&Observation>,
    times: Times,
) -> Sight<'a> {
    let is_main = |status: &&ContainerStatus| {
        cast.workload
            .pod_spec()
            .containers
            .iter()
            .any(|main| main.name == status.name)
    };
    let mains: Vec<_> = of_workload(pod).filter(is_main).collect();
    if !mains.is_empty()
        && mains
            .iter()
            .all(|main| has_succeeded(main) && !cast.plan.restarted.contains(&main.name))
    {
        return Sight::Ended(Ending::Ready);
    }
    let exits = of_workload(pod)
        .filter(|status| !is_running(status))
        .filter_map(|status| {
            let terminated = last_exit(status)
                .filter(|exit| exit.exit_code != 0 || cast.plan.restarted.contains(&status.name))?;
            Some(Exit {
                status,
                terminated,
                count: status.restart_count + 1,
            })
        });
    if let Some(exit) = exits.max_by_key(|exit| exit.count) {
        return Sight::Died(exit);
    } else if let Some(reason) = hindrance(pod) {
        return Sight::Ended(Ending::Unknown(reason));
    }
    let Some(seen) = seen else {
        return Sight::Pending(Ending::Unknown(
            "its Pod was still starting, or its image was still being pulled".to_owned(),
        ));
    };
    let unready = staging
        .probes
        .iter()
        .zip(&seen.probes)
        .find(|(_, state)| **state != ProbeState::Passed);
    let awaits_exec =
        of_workload(pod).any(|status| staging.exec_probed.contains(&status.name) && !status.ready);
    let has_probes = !staging.probes.is_empty() || !staging.exec_probed.is_empty();
    if is_up(pod) && has_probes && unready.is_none() && !awaits_exec {
        return Sight::Ended(Ending::Ready);
    } else if (times.up >= STEADY && !has_probes) || (times.observed >= STEADY && seen.packets > 0)
    {
        return Sight::Ended(Ending::Alive);
    }
    Sight::Pending(match unready {
        _ if seen.packets > 0 => Ending::Alive,
        _ if !is_up(pod) => Ending::Unknown("its containers had not all started".to_owned()),
        Some((probe, ProbeState::Closed)) if times.up >= STEADY && !seen.listening.is_empty() => {
            Ending::ListensElsewhere {
                container: probe.container.clone(),
                probe: probe.field.clone(),
                port: probe.port,
                has_port: seen
                    .listening
                    .iter()
                    .any(|address| address.port() == probe.port),
                addresses: seen.listening.iter().map(ToString::to_string).collect(),
            }
        }
        Some((probe, ProbeState::Failing(status))) => {
            let why = status
                .map(|status| format!(": it gets HTTP {status}"))
                .unwrap_or_default();
            Ending::Unknown(format!(
                "it runs, but the {} of container {:?} does not pass yet{why}",
                probe.field, probe.container
            ))
        }
        _ if has_probes => Ending::Unknown("it runs, but was not ready yet".to_owned()),
        _ => Ending::Alive,
    })
}
