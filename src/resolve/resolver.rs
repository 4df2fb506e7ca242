//! Gets a verdict from the engine, fetches the evidence that it lacked or rests on, and asks again if that is news.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{join, join_all};
use tokio::time::{Instant, timeout_at};

use super::answers::{Answer, Answers};
use super::gaps::Gap;
use super::image_waits::ImageWaits;
use super::pacing::Pacing;
use super::rehearsing::{Attempt, Rehearsing};
use super::timeouts::Timeouts;
use crate::analysis::certainty::Certainty;
use crate::analysis::pod::rehearsal_plan::Plan;
use crate::budget::{Budget, Exhausted};
use crate::cluster::api_server::ApiServer;
use crate::cluster::connection::Connection;
use crate::cluster::index::Index;
use crate::engine;
use crate::engine::clock::Clock;
use crate::engine::decide::Decision;
use crate::engine::evaluate::{Evidence, Found, Trace};
use crate::engine::request::Rehearse;
use crate::engine::request::{Author, Purpose, Request};
use crate::engine::verdict::Verdict;
use crate::evidence::cluster::{Cluster, Query};
use crate::evidence::facts::{Facts, NoFacts};
use crate::evidence::image::{Images, NoImages};
use crate::evidence::lookup::Lookup;
use crate::k8s::kind::Kind;
use crate::manifests::facts::FileFacts;
use crate::policy::Policy;
use crate::policy::action::Action;
use crate::registry::registries::{Registries, Want};
use crate::registry::view::View;
use crate::rehearsal::rehearser::Rehearser;
use crate::text::list;

/// Each round can only bring up look-ups that hang on the last one's answers, and such chains are short.
const MAX_ROUNDS: usize = 16;
const MAX_READS_IN_A_REVIEW: usize = 48;

/// Where evidence comes from. What a missing source would tell is unknown.
#[derive(Clone, Copy, Default)]
pub struct Sources<'a> {
    /// The objects among `check`'s files, which take the place of the cluster's.
    pub files: Option<&'a FileFacts<'a>>,
    pub index: Option<&'a Index>,
    pub api_server: Option<&'a dyn ApiServer>,
    pub registries: Option<&'a Arc<Registries>>,
    pub rehearser: Option<&'a Arc<Rehearser>>,
}

impl<'a> Sources<'a> {
    pub fn of_server(
        cluster: Option<&'a Connection>,
        registries: Option<&'a Arc<Registries>>,
    ) -> Self {
        Self {
            files: None,
            index: cluster.map(|cluster| &*cluster.index),
            api_server: cluster.map(|cluster| &cluster.live as _),
            registries,
            rehearser: None,
        }
    }
}

#[derive(Clone)]
pub struct Resolver<'a> {
    policy: &'a Policy,
    sources: Sources<'a>,
    /// Kept from one object to the next.
    pub answers: Answers,
    /// A registry's answer since then counts as fresh.
    began: Instant,
}

pub struct Resolved {
    pub verdict: Verdict,
    /// A sentence for each image or object that the verdict had to do without.
    pub gaps: Vec<(Gap, String)>,
    /// Some image is still being read.
    pub is_provisional: bool,
    pub rehearsal: Attempt,
}

impl<'a> Resolver<'a> {
    pub fn new(policy: &'a Policy, sources: Sources<'a>) -> Self {
        Self {
            policy,
            sources,
            answers: Answers::default(),
            began: Instant::now(),
        }
    }

    /// `None` unless some Policy object selects the namespace.
    pub async fn policy_in(&mut self, namespace: &str, clock: Clock) -> Option<Arc<Policy>> {
        (self.policy.varies_by_namespace() && !namespace.is_empty()).then_some(())?;
        let find = |resolver: &Self| {
            resolver.with_evidence(None, |evidence| {
                Cluster::new(evidence.facts, namespace)
                    .own_namespace()
                    .present()
            })
        };
        let query = Query {
            kind: Kind::Namespace,
            namespace: String::new(),
            name: Some(namespace.to_owned()),
        };
        // It may have been created a moment ago.
        if let Some(api_server) = self
            .sources
            .api_server
            .filter(|_| find(self).is_none() && !self.answers.has(&query))
        {
            let answer =
                timeout_at(clock.end_of_preparation(), Answer::read(api_server, &query)).await;
            self.answers.insert(
                query.clone(),
                answer.unwrap_or_else(|_| Answer::unknown(&query)),
            );
        }
        self.policy
            .in_namespace(namespace, &find(self).unwrap_or_default().labels)
    }

    /// By the policy that holds in the request's namespace.
    pub async fn resolve(&mut self, request: &Request) -> Resolved {
        let Some(policy) = self.policy_in(&request.namespace, request.clock).await else {
            return self.run(request).await;
        };
        let mut scoped = Resolver {
            policy: &policy,
            answers: std::mem::take(&mut self.answers),
            ..*self
        };
        let resolved = scoped.run(request).await;
        self.answers = scoped.answers;
        resolved
    }

    async fn run(&mut self, request: &Request) -> Resolved {
        let mut resolved = self.gather(request).await;
        // Where the rehearsal costs no apply any time, it may overrule a guess.
        let may_overrule =
            request.purpose == Purpose::Check || request.rehearse == Rehearse::IfRemembered;
        let is_settled = |decision: &Decision| {
            decision.enforced == Action::Deny && !(may_overrule && decision.found.finding.is_guess)
        };
        let Some(plan) = resolved
            .verdict
            .trace
            .plan
            .take()
            .filter(|_| !resolved.verdict.decisions.iter().any(is_settled))
        else {
            return resolved;
        };
        match self.rehearse(request, plan).await {
            Ok(Some((rehearsed, attempt))) => Resolved {
                rehearsal: attempt,
                ..self.gather(&rehearsed).await
            },
            Ok(None) => resolved,
            Err(why) => Resolved {
                rehearsal: Attempt::Never(why),
                ..resolved
            },
        }
    }

    /// The request with its rehearsals. The error says why it is never rehearsed.
    async fn rehearse(
        &mut self,
        request: &Request,
        plan: Result<Plan, String>,
    ) -> Result<Option<(Request, Attempt)>, String> {
        let Sources {
            rehearser: Some(rehearser),
            api_server: Some(api_server),
            files,
            ..
        } = self.sources
        else {
            return Ok(None);
        };
        let rehearsing = Rehearsing {
            policy: self.policy,
            rehearser,
            api_server,
            files,
            request,
        };
        let cast = rehearsing.cast(request.workload.clone(), plan?).await?;
        let mut comparison = None;
        if let Some(earlier) = rehearsing.earlier().await? {
            let of_earlier = Request {
                workload: earlier.workload.clone(),
                previous: None,
                ..request.clone()
            };
            if let Some(Ok(plan)) = self.gather(&of_earlier).await.verdict.trace.plan {
                comparison = rehearsing
                    .cast(of_earlier.workload, plan)
                    .await
                    .ok()
                    .map(|cast| (earlier, cast));
            }
        }
        let Some((rehearsals, goes_on)) = rehearsing.run(cast, comparison).await else {
            return Ok(None);
        };
        let attempt = rehearsals[0]
            .as_ref()
            .map(|own| Attempt::Made(own.ending.clone(), goes_on))
            .unwrap_or_default();
        // The wait has used up the review's own time.
        let clock = Clock::start(Duration::from_secs(2));
        Ok(Some((
            Request {
                rehearsals: rehearsals.map(|run| run.map(Arc::new)),
                rehearse: Rehearse::No,
                clock,
                ..request.clone()
            },
            attempt,
        )))
    }

    async fn gather(&mut self, request: &Request) -> Resolved {
        let timeouts = Timeouts::of(request, &self.policy.settings);
        let mut pacing = Pacing::new(
            &request.namespace,
            request.workload.json.len(),
            timeouts.start + timeouts.total,
        );
        let mut view = self.view(request);
        let mut waits = ImageWaits::new(self.sources.registries, &self.policy.settings, timeouts);
        let (mut reads_made, mut rounds, mut unread) = (0, 0, BTreeSet::new());
        loop {
            let verdict = self.evaluate(request, view.as_ref(), &mut pacing).await;
            let (mut lacking, failures) = view
                .as_ref()
                .map(|view| (view.take_lacking(), view.take_failures()))
                .unwrap_or_default();
            let unconfirmed = view
                .as_ref()
                .map(View::take_unconfirmed)
                .unwrap_or_default();
            // The image may just have been pushed, so nothing is denied on an answer from before this request.
            if let Some(view) = view
                .as_mut()
                .filter(|_| request.author != Author::Controller && may_deny(&verdict))
            {
                view.is_strict = true;
                lacking.extend(unconfirmed);
            }
            let is_strict = view.as_ref().is_some_and(|view| view.is_strict);
            let lacks_only_layers = lacking.iter().all(|want| want.variant.is_some());
            let is_early = lacks_only_layers && can_do_without_layers(request, &verdict);
            let flights = Some(waits.start(&lacking, is_strict))
                .filter(|_| !is_early)
                .unwrap_or_default();
            let (queries, has_flights) = (self.reads_for(request, &verdict), !flights.is_empty());

            rounds += usize::from(!queries.is_empty() || !lacks_only_layers);
            let mut is_final = rounds >= MAX_ROUNDS;
            if !is_final {
                let reads = self.read(queries, reads_made, timeouts);
                let (answers, ()) = join(reads, waits.wait(flights, is_strict)).await;
                reads_made += answers.len();
                is_final = self.take_answers(answers, &verdict, &mut unread) && !has_flights;
            }
            if is_final {
                let late = if is_early { &[][..] } else { &lacking };
                return Resolved {
                    verdict,
                    gaps: gaps(failures, late, unread),
                    is_provisional: !lacking.is_empty(),
                    rehearsal: Attempt::NotAsked,
                };
            }
            view.iter_mut()
                .for_each(|view| view.is_overdue = timeouts.start.elapsed() >= timeouts.images);
        }
    }

    async fn evaluate(
        &self,
        request: &Request,
        view: Option<&View<'_>>,
        pacing: &mut Pacing<'_>,
    ) -> Verdict {
        let within = |budget: &mut Budget| {
            self.with_evidence(view, |evidence| {
                engine::run_within(budget, self.policy, request, evidence)
            })
        };
        pacing.run(within).await.unwrap_or_else(|Exhausted| {
            pacing.finish(|deadline| {
                self.with_evidence(view, |evidence| {
                    engine::past_budget(Some(deadline), self.policy, request, evidence)
                })
            })
        })
    }

    /// Returns whether they confirm the verdict. `unread` gets the objects that a denial needed and that could not be read.
    fn take_answers(
        &mut self,
        answers: Vec<(Query, Answer)>,
        verdict: &Verdict,
        unread: &mut BTreeSet<String>,
    ) -> bool {
        let is_confirmed = answers
            .iter()
            .all(|(query, answer)| answer.confirms(verdict.trace.rests_on.get(query)));
        for (query, answer) in answers {
            if let (Some(index), Answer::One(Lookup::Present(fact))) = (self.sources.index, &answer)
            {
                index.offer_content(&query.kind, fact);
            }
            let Query {
                kind,
                namespace,
                name,
            } = &query;
            let was_evidence = may_deny(verdict) && verdict.trace.rests_on.contains_key(&query);
            if answer.is_unknown()
                && *kind != Kind::Namespace
                && (was_evidence || self.lacks_content(&query, verdict))
            {
                let all = || format!("the {kind}s of {namespace:?}");
                unread.insert(
                    name.as_ref()
                        .map_or_else(all, |name| format!("{kind} {name:?}")),
                );
            }
            self.answers.insert(query, answer);
        }
        is_confirmed
    }

    /// Whether the index has the object, and the evaluation still found no answer in it.
    fn lacks_content(&self, query: &Query, verdict: &Verdict) -> bool {
        let is_indexed = |name: &String| {
            self.indexed()
                .get(&query.kind, &query.namespace, name)
                .is_present()
        };
        verdict.trace.unanswered.contains(query) && query.name.as_ref().is_some_and(is_indexed)
    }

    fn indexed(&self) -> &'a dyn Facts {
        self.sources.index.map_or(&NoFacts, |index| index)
    }

    fn view(&self, request: &Request) -> Option<View<'a>> {
        let mut view = View::new(self.sources.registries?, &self.policy.settings, self.began);
        // A controller's Pod that misses its pull secret is never patched later, and one secret too many does no harm.
        view.takes_stale = request.author == Author::Controller;
        view.reads_contents = request.purpose != Purpose::Mutate
            || (request.author != Author::Controller && self.policy.patches_workloads());
        view.is_background = request.purpose == Purpose::BackgroundAudit;
        Some(view)
    }

    fn with_evidence<T>(&self, view: Option<&View>, run: impl FnOnce(Evidence) -> T) -> T {
        let live = self.answers.over(self.indexed());
        let images = view.map_or(&NoImages as &dyn Images, |view| view);
        match self.sources.files {
            Some(files) if self.sources.api_server.is_some() => run(Evidence {
                facts: &files.over_cluster(&live),
                images,
            }),
            Some(files) => run(Evidence {
                facts: &files.over(&live),
                images,
            }),
            None => run(Evidence {
                facts: &live,
                images,
            }),
        }
    }

    fn reads_for(&self, request: &Request, verdict: &Verdict) -> Vec<Query> {
        let Trace {
            unanswered,
            rests_on,
            ..
        } = &verdict.trace;
        let is_essential = |query: &&Query| {
            let decides = matches!(
                query.kind,
                Kind::Namespace | Kind::ServiceAccount | Kind::HorizontalPodAutoscaler
            );
            query.kind.is_scalable() || (decides && !verdict.decisions.is_empty())
        };
        let wants_content = request.purpose != Purpose::Mutate || self.policy.patches_workloads();
        let lacks_content = |query: &&Query| wants_content && self.lacks_content(query, verdict);
        let is_small = |query: &&Query| {
            !matches!(query.kind, Kind::Pod | Kind::Node) && !query.kind.is_optional()
        };
        let wanted: indexmap::IndexSet<&Query> = match (self.sources.api_server, self.sources.index)
        {
            (None, _) => Default::default(),
            (_, None) => unanswered.iter().collect(),
            // A controller's Pods come in thousands, and are never denied for what the index says.
            _ if request.author == Author::Controller => {
                unanswered.iter().filter(is_essential).collect()
            }
            _ => unanswered
                .iter()
                .filter(is_essential)
                .chain(rests_on.keys().filter(is_small))
                .chain(unanswered.iter().filter(lacks_content))
                .collect(),
        };
        wanted
            .into_iter()
            .filter(|query| !self.answers.has(query))
            .cloned()
            .collect()
    }

    async fn read(
        &self,
        queries: Vec<Query>,
        made: usize,
        timeouts: Timeouts,
    ) -> Vec<(Query, Answer)> {
        let deadline = (Instant::now() + timeouts.live_read).min(timeouts.start + timeouts.total);
        let reads = queries
            .into_iter()
            .enumerate()
            .map(|(index, query)| async move {
                let api_server = self.sources.api_server.filter(|_| {
                    self.sources.index.is_none() || made + index < MAX_READS_IN_A_REVIEW
                });
                let answer = async {
                    timeout_at(deadline, Answer::read(api_server?, &query))
                        .await
                        .ok()
                }
                .await;
                let answer = answer.unwrap_or_else(|| Answer::unknown(&query));
                (query, answer)
            });
        join_all(reads).await
    }
}

fn may_deny(verdict: &Verdict) -> bool {
    verdict.decisions.iter().any(|decision| {
        let certainty = decision.found.finding.certainty;
        certainty != Certainty::OverLimit
            && (certainty.denies() || decision.enforced == Action::Deny)
    })
}

/// With nothing suspect in the spec and its programs found, an apply is not held for the rest of a long download.
fn can_do_without_layers(request: &Request, verdict: &Verdict) -> bool {
    let is_suspect =
        |found: &Found| found.finding.location.container.is_some() && !found.is_about_credentials;
    matches!(
        request.purpose,
        Purpose::Mutate | Purpose::Validate | Purpose::Edit
    ) && !verdict
        .decisions
        .iter()
        .any(|decision| is_suspect(&decision.found))
        && !(verdict.trace.awaits_layers && request.changes_pod_spec())
}

fn gaps(failures: Vec<String>, late: &[Want], unread: BTreeSet<String>) -> Vec<(Gap, String)> {
    let late: BTreeSet<_> = late.iter().map(|want| want.image.to_string()).collect();
    let of_late = (!late.is_empty()).then(|| {
        format!(
            "Image {} was not read in time, so the workload was checked without its files.",
            list(late)
        )
    });
    let of_unread = (!unread.is_empty()).then(|| {
        format!(
            "The API server did not answer for {}, so the workload was checked without it.",
            list(unread)
        )
    });
    let of_failures = failures
        .into_iter()
        .map(|text| (Gap::UnreadableImage, text));
    of_failures
        .chain(of_late.map(|text| (Gap::SlowImage, text)))
        .chain(of_unread.map(|text| (Gap::FailedRead, text)))
        .collect()
}

impl Resolved {
    pub fn image_notes(&self) -> impl Iterator<Item = String> {
        self.gaps
            .iter()
            .filter(|(gap, _)| gap.is_of_image())
            .map(|(_, text)| text.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::fakes::FakeApiServer;
    use crate::testing::with_case;

    const READS_KEY: &str = "env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: b}}}]";

    /// The actions, and how many live reads were made. The index holds a Secret that lacks the key.
    async fn resolve(api_server: FakeApiServer, has_index: bool) -> (Vec<Action>, usize) {
        let index = FakeApiServer::of("{secret: s, keys: [a]}").index();
        let (policy, request) = with_case(
            READS_KEY,
            crate::testing::Evidence::Spec,
            "",
            |policy, request, _, _| (policy.clone(), request.clone()),
        );
        let sources = Sources {
            index: has_index.then_some(&index),
            api_server: Some(&api_server),
            ..Sources::default()
        };
        let verdict = Resolver::new(&policy, sources)
            .resolve(&request)
            .await
            .verdict;
        (
            verdict
                .decisions
                .iter()
                .map(|decision| decision.action)
                .collect(),
            api_server.reads_of("secrets"),
        )
    }

    #[tokio::test]
    async fn a_denial_stands_only_if_a_live_read_confirms_it() {
        assert_eq!(
            resolve(FakeApiServer::of("{secret: s, keys: [a]}"), true).await,
            (vec![Action::Deny], 1)
        );
        assert_eq!(
            resolve(FakeApiServer::of("{secret: s, keys: [a, b]}"), true).await,
            (vec![], 1)
        );
        assert_eq!(
            resolve(
                FakeApiServer::of("{secret: s, keys: [a]}").forbidding("secrets"),
                true
            )
            .await,
            (vec![], 1)
        );
    }

    #[tokio::test]
    async fn without_an_index_whatever_is_lacking_is_read() {
        assert_eq!(
            resolve(FakeApiServer::of("{secret: s, keys: [a]}"), false).await,
            (vec![Action::Deny], 1)
        );
    }

    #[tokio::test]
    async fn a_confirming_read_that_fails_is_told() {
        let (index, api_server) = (
            FakeApiServer::of("{secret: s, keys: [a]}").index(),
            FakeApiServer::default().forbidding("secrets"),
        );
        let (policy, request) = with_case(
            READS_KEY,
            crate::testing::Evidence::Spec,
            "",
            |policy, request, _, _| (policy.clone(), request.clone()),
        );
        let sources = Sources {
            index: Some(&index),
            api_server: Some(&api_server),
            ..Sources::default()
        };
        let gaps = Resolver::new(&policy, sources).resolve(&request).await.gaps;
        assert!(
            matches!(&gaps[..], [(Gap::FailedRead, text)] if text.contains("Secret \"s\"")),
            "{gaps:?}"
        );
    }
}
