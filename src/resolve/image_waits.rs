//! Starts the fetches that an evaluation lacked, and waits until there is reason to evaluate again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures::FutureExt;
use futures::future::{join_all, select_all};
use tokio::time::timeout_at;

use super::timeouts::Timeouts;
use crate::analysis::settings::Settings;
use crate::registry::registries::{Flight, Registries, Want};

/// The waits of one verdict.
pub struct ImageWaits<'a> {
    registries: Option<&'a Arc<Registries>>,
    settings: &'a Arc<Settings>,
    timeouts: Timeouts,
    /// Fetched or given up on, each with whether only an answer from this request would do.
    ended: HashSet<(Want, bool)>,
    /// The steps of each read that an evaluation has seen.
    steps_seen: HashMap<Want, usize>,
}

impl<'a> ImageWaits<'a> {
    pub fn new(
        registries: Option<&'a Arc<Registries>>,
        settings: &'a Arc<Settings>,
        timeouts: Timeouts,
    ) -> Self {
        Self {
            registries,
            settings,
            timeouts,
            ended: HashSet::new(),
            steps_seen: HashMap::new(),
        }
    }

    /// Starts each fetch that has not been tried. It goes on whether or not anyone waits.
    pub fn start(&self, lacking: &[Want], is_strict: bool) -> Vec<(Want, Flight)> {
        let untried = lacking
            .iter()
            .filter(|want| !self.ended.contains(&((*want).clone(), is_strict)));
        untried
            .filter_map(|want| Some((want.clone(), self.registries?.fetch(want, self.settings)?)))
            .collect()
    }

    /// Waits for all answers about access, which are quick, or else for news of any image's layers.
    pub async fn wait(&mut self, flights: Vec<(Want, Flight)>, is_strict: bool) {
        let Timeouts {
            images,
            waits_for_layers,
            ..
        } = self.timeouts;
        let (of_access, of_layers): (Vec<_>, Vec<_>) = flights
            .into_iter()
            .partition(|(want, _)| want.variant.is_none());
        let ended = if !of_access.is_empty() {
            // Behind a registry that hangs, only the first of a controller's pods is held up.
            let since = |flight: &Flight| {
                if waits_for_layers {
                    self.timeouts.start
                } else {
                    flight.started.min(self.timeouts.start)
                }
            };
            let waits = of_access
                .iter()
                .map(|(_, flight)| timeout_at(since(flight) + images, flight.done.clone()));
            join_all(waits.collect::<Vec<_>>()).await;
            of_access
        } else if waits_for_layers && !of_layers.is_empty() {
            self.wait_for_layers(of_layers).await
        } else {
            of_layers
        };
        self.ended
            .extend(ended.into_iter().map(|(want, _)| (want, is_strict)));
    }

    /// Returns the flights that need no further wait.
    async fn wait_for_layers(&mut self, mut flights: Vec<(Want, Flight)>) -> Vec<(Want, Flight)> {
        let news = flights.iter().map(|(want, flight)| {
            let (seen, mut steps) = (
                self.steps_seen.get(want).copied().unwrap_or(0),
                flight.steps.clone(),
            );
            // The sender goes when the read has ended.
            async move {
                steps
                    .wait_for(|steps| *steps > seen)
                    .await
                    .map(|steps| *steps)
                    .ok()
            }
            .boxed()
        });
        match timeout_at(
            self.timeouts.start + self.timeouts.images,
            select_all(news.collect::<Vec<_>>()),
        )
        .await
        {
            Ok((Some(steps), index, _)) => {
                self.steps_seen.insert(flights.swap_remove(index).0, steps);
                Vec::new()
            }
            Ok((None, index, _)) => vec![flights.swap_remove(index)],
            Err(_) => flights,
        }
    }
}
