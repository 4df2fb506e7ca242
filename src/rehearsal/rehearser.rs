//! Gives each rehearsal a slot, runs it in the background, and remembers how it ended.

use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::task::TaskTracker;

use super::pod::{Cast, Layout, OwnImage};
pub use super::run::Progress;
use super::run::{JobEnd, JobRun};
use crate::evidence::rehearsal::Ending;
use crate::hash::sha256_hex;
use crate::slots::Slots;

/// Another replica that watches the same Job needs a last look at it.
const LAST_LOOK: Duration = Duration::from_millis(700);

pub struct Rehearser {
    pub client: Client,
    image: OwnImage,
    slots: Slots,
    /// Those that are under way, and those that have ended, by [`Cast::key`].
    runs: moka::sync::Cache<String, watch::Receiver<Progress>>,
    tasks: TaskTracker,
}

impl Cast {
    /// A digest of all that its ending depends on. Nobody can find another workload with the same one.
    fn key(&self) -> String {
        let (workload, plan) = (&self.workload, &self.plan);
        let copies: Vec<_> = self
            .copies
            .iter()
            .map(|copy| (&copy.name, copy.identity()))
            .collect();
        // The API server labels a Job's template with a new UID on each attempt to create it.
        let template = plan.template["spec"].to_string()
            + &workload
                .pod_metadata()
                .annotations
                .iter()
                .map(|pair| format!("{pair:?}"))
                .collect::<String>();
        let labels: Vec<_> = workload
            .pod_metadata()
            .labels
            .iter()
            .filter(|(key, _)| !key.ends_with("controller-uid"))
            .collect();
        let identity = (
            &self.namespace,
            &workload.kind,
            workload.name(),
            &workload.controls.service_name,
            labels,
        );
        let surroundings = (
            &plan.resources,
            &plan.services,
            plan.mounts_token,
            &plan.digests,
            &plan.new_claim_paths,
            plan.shares_new_claim,
            self.max_memory,
        );
        sha256_hex(format!("{:?}", (identity, template, copies, surroundings)).as_bytes())
    }
}

impl Rehearser {
    /// No namespace gets more than `each` of the `slots`.
    pub fn new(client: Client, image: OwnImage, slots: usize, each: usize) -> Arc<Self> {
        let runs = moka::sync::Cache::builder()
            .max_capacity(2000)
            .time_to_live(Duration::from_secs(3600))
            .build();
        Arc::new(Self {
            client,
            image,
            slots: Slots::new(slots, each),
            runs,
            tasks: TaskTracker::new(),
        })
    }

    pub fn has_pull_secrets(&self) -> bool {
        !self.image.pull_secrets.is_empty()
    }

    pub fn remembers_any(&self) -> bool {
        self.runs.iter().next().is_some()
    }

    pub fn remembered(&self, cast: &Cast) -> Option<Ending> {
        let progress = self.runs.get(&cast.key())?.borrow().clone();
        progress.is_final.then_some(progress.ending)
    }

    /// Joins the same rehearsal if it is under way or remembered. It is not started after `start_by`.
    pub fn start(
        self: &Arc<Self>,
        cast: Arc<Cast>,
        start_by: Instant,
        time_to_run: Duration,
    ) -> watch::Receiver<Progress> {
        let key = cast.key();
        self.runs.get_with(key.clone(), || {
            let ending = Ending::Unknown("every slot for rehearsals was taken".to_owned());
            let (progress, receiver) = watch::channel(Progress {
                ending,
                has_job: false,
                has_died: false,
                is_final: false,
            });
            let this = self.clone();
            self.tasks.spawn(async move {
                this.rehearse(&cast, &key, start_by, time_to_run, &progress)
                    .await
            });
            receiver
        })
    }

    async fn rehearse(
        &self,
        cast: &Cast,
        key: &str,
        start_by: Instant,
        time_to_run: Duration,
        progress: &watch::Sender<Progress>,
    ) {
        let finish = |ending: Ending| {
            // A tag may move, so a result is kept only for known digests.
            if matches!(ending, Ending::Unknown(_)) || cast.plan.digests.is_none() {
                self.runs.invalidate(key);
            }
            progress.send_modify(|progress| (progress.ending, progress.is_final) = (ending, true));
        };
        let Ok(_slot) = timeout_at(start_by, self.slots.take(&cast.namespace)).await else {
            let ending = progress.borrow().ending.clone();
            return finish(ending);
        };
        progress.send_modify(|progress| {
            progress.ending = Ending::Unknown("its Pod was still starting".to_owned())
        });
        for (layout, suffix) in [(Layout::Plain, "a"), (Layout::AsSidecars, "b")] {
            let name = format!("rehearsal-{}{suffix}", &key[..40]);
            let run = JobRun {
                client: &self.client,
                image: &self.image,
                cast,
                name,
                layout,
                start_by,
                time_to_run,
                progress,
            };
            let (end, is_ours) = run.perform().await;
            if let JobEnd::Ended(ending) = &end {
                finish(ending.clone());
                sleep(LAST_LOOK).await;
            }
            if is_ours {
                run.delete().await;
            }
            if matches!(end, JobEnd::Ended(_)) {
                return;
            }
        }
    }

    /// Waits until each Job has been deleted.
    pub async fn clean_up(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }
}
