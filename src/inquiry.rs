//! Runs the engine, fetches the evidence that it asked for and lacked, and runs it again.

use std::time::Duration;

use futures::future::join_all;
use tokio::time::{Instant, timeout_at};

use crate::cluster::answers::{Answer, Answers};
use crate::cluster::live::Live;
use crate::engine::patch::Mended;
use crate::engine::{Evidence, Verdict};
use crate::model::evidence::{Facts, Kind, Query};
use crate::model::image::NoImages;

/// Each round can only bring up look-ups that hang on the last one's answers, and such chains are short.
const MAX_ROUNDS: usize = 12;
const MAX_READS_IN_A_REVIEW: usize = 32;
const READ_TIMEOUT_IN_A_REVIEW: Duration = Duration::from_secs(1);
const READ_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq)]
pub enum Reads {
    /// In a review: confirm what findings rest on, and fetch the few things without which we would judge wrongly.
    Bounded,
    /// For a controller's Pod, which must not wait for the API server that waits for us.
    Sparing,
    /// On the command line, where there is no index: fetch whatever is asked for.
    Everything,
}

pub struct Inquiry<'a> {
    pub known: &'a dyn Facts,
    pub live: Option<&'a Live>,
    pub reads: Reads,
    pub answers: Answers,
}

impl Inquiry<'_> {
    pub async fn settle(&mut self, judge: impl Fn(Evidence) -> Mended) -> Mended {
        let mut mended = self.run(&judge);
        let mut reads_left = if self.reads == Reads::Everything { usize::MAX } else { MAX_READS_IN_A_REVIEW };
        let mut deadline = None;
        for _ in 0..MAX_ROUNDS {
            let queries = self.wanted(&mended.verdict);
            let Some(live) = self.live.filter(|_| !queries.is_empty()) else { break };
            let patience = if self.reads == Reads::Everything { READ_TIMEOUT } else { READ_TIMEOUT_IN_A_REVIEW };
            let deadline = *deadline.get_or_insert(Instant::now() + patience);
            let reads = queries.into_iter().enumerate().map(|(index, query)| async move {
                let answer =
                    if index < reads_left { timeout_at(deadline, live.answer(&query)).await.ok() } else { None };
                (answer.unwrap_or_else(|| Answer::unknown(&query)), query)
            });
            let answers = join_all(reads).await;
            reads_left = reads_left.saturating_sub(answers.len());
            answers.into_iter().for_each(|(answer, query)| self.answers.insert(query, answer));
            mended = self.run(&judge);
        }
        mended
    }

    /// What could not be found out, for a report's notes.
    pub fn gaps(&self) -> Vec<String> {
        let kinds = self.answers.unknown_kinds();
        Vec::from_iter((!kinds.is_empty()).then(|| {
            format!("Some objects could not be read from the cluster, and count as unknown: {}.", kinds.join(", "))
        }))
    }

    fn run(&self, judge: &impl Fn(Evidence) -> Mended) -> Mended {
        judge(Evidence { facts: &self.answers.over(self.known), images: &NoImages })
    }

    fn wanted(&self, verdict: &Verdict) -> Vec<Query> {
        let is_small = |query: &&Query| !matches!(query.kind, Kind::Pod | Kind::Node);
        let is_essential = |query: &&Query| {
            let decides = matches!(query.kind, Kind::Namespace | Kind::ServiceAccount | Kind::HorizontalPodAutoscaler)
                || query.kind.is_scalable();
            decides && !verdict.findings.is_empty() || query.kind.is_scalable()
        };
        let mut wanted: Vec<&Query> = match self.reads {
            Reads::Everything => verdict.unanswered.iter().collect(),
            Reads::Bounded => {
                verdict.unanswered.iter().filter(is_essential).chain(verdict.rests_on.iter().filter(is_small)).collect()
            }
            Reads::Sparing => verdict.unanswered.iter().filter(is_essential).collect(),
        };
        let mut seen = std::collections::HashSet::new();
        wanted.retain(|query| !self.answers.has(query) && seen.insert(*query));
        wanted.into_iter().cloned().collect()
    }
}
