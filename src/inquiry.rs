//! Runs the engine, fetches the evidence that it asked for and lacked, and runs it again.

use std::sync::Arc;
use std::time::Duration;

use futures::future::{join, join_all};
use tokio::time::{Instant, timeout_at};

use crate::cluster::answers::{Answer, Answers};
use crate::cluster::live::Live;
use crate::engine::patch::Mended;
use crate::engine::{Evidence, Verdict};
use crate::model::evidence::{Facts, Kind, Query};
use crate::model::finding::Claim;
use crate::model::image::{Images, NoImages};
use crate::model::settings::Settings;
use crate::model::text::list;
use crate::policy::Action;
use crate::registry::view::View;
use crate::registry::{CONTENTS_TIMEOUT, Registries, Want};

/// Each round can only bring up look-ups that hang on the last one's answers, and such chains are short.
const MAX_ROUNDS: usize = 16;
const MAX_READS_IN_A_REVIEW: usize = 48;

#[derive(Clone, Copy, PartialEq)]
pub enum Reads {
    /// Confirm what findings rest on, and fetch the few things without which we would judge wrongly.
    Confirming,
    /// For a controller's Pod, which comes in thousands and is never denied.
    Sparing,
    /// On the command line, where there is no index: fetch whatever is asked for.
    Everything,
}

/// How long an inquiry may wait.
#[derive(Clone, Copy)]
pub struct Patience {
    pub for_images: Duration,
    pub for_layers: bool,
    /// Before layers that were evicted, or could not be read, are downloaded again.
    pub between_downloads: Duration,
    pub for_a_read: Duration,
    pub in_all: Duration,
}

impl Patience {
    /// Where nobody's request is held up.
    pub const AMPLE: Self = Self {
        for_images: CONTENTS_TIMEOUT,
        for_layers: true,
        between_downloads: Duration::ZERO,
        for_a_read: Duration::from_secs(120),
        in_all: Duration::from_secs(3600),
    };

    /// Well inside the time-out that the API server gives us.
    pub fn of_review(timeout: Duration, settings: &Settings, for_layers: bool) -> Self {
        Self {
            for_images: settings.images.deadline().min(timeout / 2),
            for_layers,
            between_downloads: Duration::ZERO,
            for_a_read: Duration::from_secs(1),
            in_all: timeout * 4 / 5,
        }
    }
}

pub struct Inquiry<'a> {
    pub known: &'a dyn Facts,
    pub live: Option<&'a Live>,
    pub registries: Option<&'a Arc<Registries>>,
    pub settings: &'a Arc<Settings>,
    pub reads: Reads,
    pub patience: Patience,
    /// Kept from one object to the next.
    pub answers: Answers,
    /// Answers from registries since then count as a fresh look.
    pub began: Instant,
}

#[derive(Default)]
pub struct Outcome {
    pub mended: Mended,
    /// A sentence for each image that it had to do without.
    pub image_gaps: Vec<String>,
    /// Some of them are still being read.
    pub is_provisional: bool,
}

impl Inquiry<'_> {
    pub async fn settle(&mut self, judge: impl Fn(Evidence) -> Mended) -> Outcome {
        let start = Instant::now();
        let mut view = self.registries.map(|registries| View::new(registries, self.settings, self.began));
        if let Some(view) = &mut view {
            // A controller's Pod that misses its pull secret is never mended, and one too many does no harm.
            (view.takes_stale, view.between_downloads) =
                (self.reads == Reads::Sparing, self.patience.between_downloads);
        }
        let (mut fetched, mut reads_made) = (Vec::<(Want, bool)>::new(), 0);
        for round in 1.. {
            let images = view.as_ref().map_or(&NoImages as &dyn Images, |view| view);
            let mended = judge(Evidence { facts: &self.answers.over(self.known), images });
            let (lacking, mut image_gaps) =
                view.as_ref().map(|view| (view.take_lacking(), view.take_failures())).unwrap_or_default();
            if mended.verdict.is_plain() && lacking.is_empty() {
                return Outcome { mended, image_gaps, is_provisional: false };
            }
            let queries = self.wanted(&mended.verdict);
            let is_strict = view.as_ref().is_some_and(|view| view.is_strict);
            let wants: Vec<_> =
                lacking.iter().filter(|want| !fetched.contains(&((*want).clone(), is_strict))).cloned().collect();
            if round < MAX_ROUNDS && !(queries.is_empty() && wants.is_empty()) {
                // Boxed, or every review would carry room for a wait that few have.
                let (answers, ()) =
                    Box::pin(join(self.read(queries, reads_made, start), self.fetch(&wants, start))).await;
                reads_made += answers.len();
                answers.into_iter().for_each(|(query, answer)| self.answers.insert(query, answer));
                fetched.extend(wants.into_iter().map(|want| (want, is_strict)));
                view.iter_mut().for_each(|view| view.is_overdue = start.elapsed() >= self.patience.for_images);
                continue;
            }
            // The image may just have been pushed, so nothing is denied on an answer from before this request.
            let denies = self.reads != Reads::Sparing
                && mended.verdict.findings.iter().any(|judged| {
                    !matches!(judged.finding.claim, Claim::OverLimit)
                        && (judged.finding.claim.denies() || judged.action == Action::Deny)
                });
            if let Some(view) = view.as_mut().filter(|view| denies && !view.is_strict) {
                view.is_strict = true;
                continue;
            }
            if !lacking.is_empty() {
                let mut names: Vec<_> = lacking.iter().map(|want| want.image.to_string()).collect();
                names.dedup();
                image_gaps.push(format!(
                    "Image {} was not read in time, so it was judged without. The read goes on: try again shortly.",
                    list(names)
                ));
            }
            return Outcome { mended, image_gaps, is_provisional: !lacking.is_empty() };
        }
        Outcome::default()
    }

    /// What could not be read from the cluster, for a report's notes.
    pub fn cluster_gaps(&self) -> Option<String> {
        let kinds = self.answers.unknown_kinds();
        (!kinds.is_empty()).then(|| {
            format!("Some objects could not be read from the cluster, and count as unknown: {}.", kinds.join(", "))
        })
    }

    async fn read(&self, queries: Vec<Query>, made: usize, start: Instant) -> Vec<(Query, Answer)> {
        let deadline = (Instant::now() + self.patience.for_a_read).min(start + self.patience.in_all);
        let reads = queries.into_iter().enumerate().map(|(index, query)| async move {
            let live = self.live.filter(|_| self.reads == Reads::Everything || made + index < MAX_READS_IN_A_REVIEW);
            let answer = async { timeout_at(deadline, live?.answer(&query)).await.ok() }.await;
            let answer = answer.unwrap_or_else(|| Answer::unknown(&query));
            (query, answer)
        });
        join_all(reads).await
    }

    async fn fetch(&self, wants: &[Want], start: Instant) {
        let flights = wants.iter().filter_map(|want| Some((want, self.registries?.fetch(want, self.settings)?)));
        let Patience { for_images, for_layers, .. } = self.patience;
        // Behind a registry that hangs, only the first of a controller's pods is held up.
        let waits = flights.filter(|(want, _)| for_layers || want.variant.is_none()).map(|(_, flight)| {
            timeout_at(if for_layers { start } else { flight.started.min(start) } + for_images, flight.done)
        });
        join_all(waits.collect::<Vec<_>>()).await;
    }

    #[cold]
    fn wanted(&self, verdict: &Verdict) -> Vec<Query> {
        let is_small = |query: &&Query| !matches!(query.kind, Kind::Pod | Kind::Node);
        let is_essential = |query: &&Query| {
            let decides = matches!(query.kind, Kind::Namespace | Kind::ServiceAccount | Kind::HorizontalPodAutoscaler);
            query.kind.is_scalable() || (decides && !verdict.findings.is_empty())
        };
        let mut wanted: Vec<&Query> = match self.reads {
            _ if self.live.is_none() => Vec::new(),
            Reads::Everything => verdict.unanswered.iter().collect(),
            Reads::Confirming => {
                verdict.unanswered.iter().filter(is_essential).chain(verdict.rests_on.iter().filter(is_small)).collect()
            }
            Reads::Sparing => verdict.unanswered.iter().filter(is_essential).collect(),
        };
        let mut seen = std::collections::HashSet::new();
        wanted.retain(|query| !self.answers.has(query) && seen.insert(*query));
        wanted.into_iter().cloned().collect()
    }
}
