//! One Job of a rehearsal: it is created or joined, watched until it tells something, and deleted.

use std::time::Duration;

use k8s_openapi::api::core::v1::{Pod, PodStatus};
use kube::api::{DeleteParams, DynamicObject, ListParams, LogParams};
use kube::{Api, Client};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::doubts::doubts_of_death;
use super::judge::{self, Exit, Sight, Times};
use super::last_words::{gist, masked_lines, telling_lines};
use super::observer::Observation;
use super::pod::{Cast, JOB_SECONDS, Layout, OBSERVER, OwnImage, Staging, stage};
use crate::cluster::client::{api_resource, describe, status_of};
use crate::evidence::rehearsal::{Death, Ending, REHEARSAL_NAMESPACE};
use crate::hash::{random_hex, sha256_hex};
use crate::k8s::kind::Kind;

const POLL: Duration = Duration::from_millis(120);
const MAX_OUTPUT_BYTES: usize = 256 << 10;

/// What is known so far.
#[derive(Clone, Debug)]
pub struct Progress {
    pub ending: Ending,
    pub has_job: bool,
    pub has_died: bool,
    pub is_final: bool,
}

pub struct JobRun<'a> {
    pub client: &'a Client,
    pub image: &'a OwnImage,
    pub cast: &'a Cast,
    /// It follows from all that the Job is made of, so another replica that reviews the same apply finds it.
    pub name: String,
    pub layout: Layout,
    /// Nobody waits for it after this, so it is not worth starting.
    pub start_by: Instant,
    /// How long the workload may run.
    pub time_to_run: Duration,
    pub progress: &'a watch::Sender<Progress>,
}

pub enum JobEnd {
    Ended(Ending),
    /// A container that a Deployment would restart has exited 0.
    NeedsRestart,
}

impl JobRun<'_> {
    fn api(&self, kind: &Kind) -> Api<DynamicObject> {
        Api::namespaced_with(
            self.client.clone(),
            REHEARSAL_NAMESPACE,
            &api_resource(kind.resource()),
        )
    }

    fn pods(&self) -> Api<Pod> {
        Api::namespaced(self.client.clone(), REHEARSAL_NAMESPACE)
    }

    async fn create(&self, kind: &Kind, object: Value) -> Result<Value, kube::Error> {
        let object = serde_json::from_value(object).map_err(kube::Error::SerdeError)?;
        serde_json::to_value(self.api(kind).create(&Default::default(), &object).await?)
            .map_err(kube::Error::SerdeError)
    }

    /// Writes that race for the namespace's quota are refused with a conflict.
    async fn create_copy(&self, kind: &Kind, object: Value) -> Result<Value, kube::Error> {
        for _ in 0..3 {
            match self.create(kind, object.clone()).await {
                Err(error) if status_of(&error) == Some(409) => sleep(POLL).await,
                answer => return answer,
            }
        }
        self.create(kind, object).await
    }

    /// Also returns whether the Job is ours to delete.
    pub async fn perform(&self) -> (JobEnd, bool) {
        let prefix = format!("copy-{}", random_hex(12));
        let staging = stage(self.cast, &self.name, &prefix, self.image, self.layout);
        let (job, is_ours) = match self.create_or_join(&staging).await {
            Ok(found) => found,
            Err(reason) => return (JobEnd::Ended(Ending::Unknown(reason)), false),
        };
        self.progress
            .send_modify(|progress| progress.has_job = true);
        let watched = async {
            let copies = self
                .cast
                .copies
                .iter()
                .chain(&staging.own_copies)
                .filter(|_| is_ours);
            futures::future::try_join_all(
                copies.map(|copy| self.create_copy(&copy.kind, copy.object(&prefix, &job))),
            )
            .await?;
            self.watch(
                &staging,
                job["metadata"]["uid"].as_str().unwrap_or_default(),
            )
            .await
        };
        // The API server's own words may quote a Secret that it refuses.
        let failed = |error| {
            JobEnd::Ended(Ending::Unknown(format!(
                "a request to the API server failed ({})",
                status_of(&error).map_or("no answer".to_owned(), |code| format!("HTTP {code}"))
            )))
        };
        (watched.await.unwrap_or_else(failed), is_ours)
    }

    async fn create_or_join(&self, staging: &Staging) -> Result<(Value, bool), String> {
        loop {
            let error = match self.create(&Kind::Job, staging.job.clone()).await {
                Ok(job) => return Ok((job, true)),
                Err(error) => error,
            };
            // The quota is checked before the name.
            let may_be_there = status_of(&error) == Some(409) || describe(&error).contains("quota");
            if !may_be_there {
                return Err(format!("its Job was refused: {}", describe(&error)));
            } else if let Ok(Some(job)) = self.api(&Kind::Job).get_opt(&self.name).await {
                return Ok((serde_json::to_value(job).unwrap_or_default(), false));
            } else if Instant::now() >= self.start_by {
                return Err("every slot for rehearsals was taken".to_owned());
            }
            sleep(2 * POLL).await;
        }
    }

    /// If this fails, the Job's deadline and time to live remove it.
    pub async fn delete(&self) {
        let _ = self
            .api(&Kind::Job)
            .delete(&self.name, &DeleteParams::background())
            .await;
    }

    async fn watch(&self, staging: &Staging, uid: &str) -> Result<JobEnd, kube::Error> {
        let selection =
            ListParams::default().labels(&format!("batch.kubernetes.io/controller-uid={uid}"));
        let (began, mut up_since, mut observed_since, mut first_death) =
            (Instant::now(), None::<Instant>, None::<Instant>, None);
        let mut has_had_pod = false;
        loop {
            let since =
                |start: Option<Instant>| start.map(|start| start.elapsed()).unwrap_or_default();
            if since(observed_since) >= self.time_to_run
                || began.elapsed().as_secs() >= JOB_SECONDS - 5
            {
                return Ok(JobEnd::Ended(self.progress.borrow().ending.clone()));
            }
            sleep(POLL).await;
            let pod = self
                .pods()
                .list(&selection)
                .await?
                .items
                .into_iter()
                .find(|pod| pod.metadata.deletion_timestamp.is_none());
            let Some(Pod {
                metadata,
                spec: Some(spec),
                status: Some(status),
            }) = pod
            else {
                if has_had_pod || began.elapsed() >= self.time_to_run {
                    return Ok(JobEnd::Ended(Ending::Unknown(
                        "its Pod was refused or removed".to_owned(),
                    )));
                }
                continue;
            };
            has_had_pod = true;
            let planned = &staging.job["spec"]["template"]["spec"];
            let count = |field: &str| planned[field].as_array().map_or(0, Vec::len);
            if spec.containers.len() + spec.init_containers.map_or(0, |inits| inits.len())
                != count("containers") + count("initContainers")
            {
                return Ok(JobEnd::Ended(Ending::Unknown(
                    "another webhook added a container to the rehearsed Pod".to_owned(),
                )));
            }
            let name = metadata.name.unwrap_or_default();
            let seen = if judge::is_observed(&status) {
                self.observation(&name).await
            } else {
                None
            };
            observed_since = observed_since.or(seen.as_ref().map(|_| Instant::now()));
            up_since = judge::is_up(&status).then(|| up_since.unwrap_or_else(Instant::now));
            let times = Times {
                up: since(up_since),
                observed: since(observed_since),
            };
            match judge::look(self.cast, staging, &status, seen.as_ref(), times) {
                Sight::Ended(ending) => return Ok(JobEnd::Ended(ending)),
                Sight::Pending(ending) => self
                    .progress
                    .send_modify(|progress| progress.ending = ending),
                Sight::Died(exit) if exit.count == 1 && first_death.is_some() => {}
                Sight::Died(exit) => {
                    if let Some(end) = self.on_death(&name, &status, &exit, &mut first_death).await
                    {
                        return Ok(end);
                    }
                }
            }
        }
    }

    /// `None` while the container is yet to be restarted. `first` holds the exit code and the last line of its first death.
    async fn on_death(
        &self,
        pod: &str,
        status: &PodStatus,
        exit: &Exit<'_>,
        first: &mut Option<(i32, String)>,
    ) -> Option<JobEnd> {
        let (name, code) = (&exit.status.name, exit.terminated.exit_code);
        self.progress
            .send_modify(|progress| progress.has_died = true);
        let (seen, lines) = tokio::join!(self.later_observation(pod), self.output(pod, exit));
        let has_own_limit = self.cast.limit(name, "memory").is_some();
        let is_out_of_memory = exit.terminated.reason.as_deref() == Some("OOMKilled");
        if !has_own_limit && (is_out_of_memory || code == 137) {
            return Some(JobEnd::Ended(Ending::Unknown(format!(
                "container {name:?} needs more memory than rehearsal.maxMemory"
            ))));
        }
        let times = exit
            .terminated
            .started_at
            .as_ref()
            .zip(exit.terminated.finished_at.as_ref());
        let last_line = lines.last().map(|line| gist(line)).unwrap_or_default();
        let mut death = Death {
            container: name.clone(),
            exit_code: code,
            is_out_of_memory,
            // A container that could not be started has 1970 for its start.
            seconds: times
                .map(|(start, end)| end.0.as_second() - start.0.as_second())
                .filter(|seconds| *seconds < JOB_SECONDS as i64)
                .unwrap_or(0),
            is_repeated: exit.count > 1,
            follows_a_packet: seen?.packets > 0,
            last_words: telling_lines(&lines),
            cause: sha256_hex(last_line.as_bytes())[..12].to_owned(),
            doubts: doubts_of_death(self.cast, status, name, &lines),
        };
        if let Some((first_code, first_line)) = first.as_ref().filter(|_| death.is_repeated)
            && (*first_code != code
                || !(first_line.is_empty() || lines.iter().any(|line| gist(line) == *first_line)))
        {
            death.doubts.push(
                "it died in another way the second time, so it may get further with each start"
                    .to_owned(),
            );
        }
        if death.is_repeated || death.follows_a_packet {
            return Some(JobEnd::Ended(Ending::Died(death)));
        }
        self.progress
            .send_modify(|progress| progress.ending = Ending::Died(death));
        *first = Some((code, last_line));
        let is_sidecar = self
            .cast
            .workload
            .pod_spec()
            .init_containers
            .iter()
            .any(|init| init.name == *name);
        (code == 0 && self.layout == Layout::Plain && !is_sidecar).then_some(JobEnd::NeedsRestart)
    }

    async fn log(&self, pod: &str, container: &str, previous: bool, lines: i64) -> Option<String> {
        let params = LogParams {
            container: Some(container.to_owned()),
            previous,
            tail_lines: Some(lines),
            limit_bytes: Some(MAX_OUTPUT_BYTES as i64),
            ..LogParams::default()
        };
        let mut bytes = Vec::new();
        futures::AsyncReadExt::read_to_end(
            &mut std::pin::pin!(self.pods().log_stream(pod, &params).await.ok()?),
            &mut bytes,
        )
        .await
        .ok()?;
        // Half of a Secret's value would not be masked.
        if bytes.len() >= MAX_OUTPUT_BYTES {
            bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').unwrap_or(0));
        }
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    async fn observation(&self, pod: &str) -> Option<Observation> {
        serde_json::from_str(self.log(pod, OBSERVER, false, 1).await?.trim()).ok()
    }

    /// One that was made after this call, and so after the death that it is for.
    async fn later_observation(&self, pod: &str) -> Option<Observation> {
        let earlier = self.observation(pod).await?.sequence;
        for _ in 0..40 {
            sleep(POLL / 2).await;
            if let Some(seen) = self
                .observation(pod)
                .await
                .filter(|seen| seen.sequence > earlier)
            {
                return Some(seen);
            }
        }
        None
    }

    async fn output(&self, pod: &str, exit: &Exit<'_>) -> Vec<String> {
        let text = match exit.terminated.reason.as_deref() {
            Some("StartError" | "ContainerCannotRun") => exit.terminated.message.clone(),
            _ => self.log(pod, &exit.status.name, false, 300).await,
        };
        let values: Vec<_> = self
            .cast
            .copies
            .iter()
            .flat_map(|copy| copy.secret_values())
            .collect();
        // Large Secrets take a while to look for.
        tokio::task::block_in_place(|| masked_lines(&text.unwrap_or_default(), &values))
    }
}
