//! The results of live reads, laid over other facts.

use std::collections::HashMap;
use std::sync::Arc;

use kube::api::ListParams;

use crate::analysis::summary::{summarize, summarize_with_content};
use crate::cluster::api_server::{ApiServer, Listed};
use crate::cluster::index::{Objects, scan_objects};
use crate::evidence::cluster::{Query, Seen};
use crate::evidence::facts::{Fact, Facts, NodePlatforms, Visit};
use crate::evidence::lookup::Lookup;
use crate::k8s::keyring::{CONFIG_JSON_TYPE, LEGACY_TYPE};
use crate::k8s::kind::Kind;

pub enum Answer {
    One(Lookup<Fact>),
    /// `None` if the list could not be had.
    All(Option<Objects>),
}

impl Answer {
    pub async fn read(
        api_server: &dyn ApiServer,
        Query {
            kind,
            namespace,
            name,
        }: &Query,
    ) -> Answer {
        if let Some(name) = name {
            return Self::One(
                api_server
                    .get(kind.resource(), namespace, name)
                    .await
                    .and_then(|json| summarize_with_content(kind, &json).ok()),
            );
        }
        // Secrets are only ever scanned for pull secrets, so the others need not be read.
        let selections = match kind {
            Kind::Secret => [CONFIG_JSON_TYPE, LEGACY_TYPE]
                .map(|name| ListParams::default().fields(&format!("type={name}")))
                .into(),
            _ => vec![ListParams::default()],
        };
        let (mut objects, mut is_whole) = (Objects::default(), true);
        for selection in selections {
            let mut keep = |listed: Listed, json: &str| match summarize(kind, json) {
                Ok(fact) => drop(
                    objects
                        .entry(listed.namespace)
                        .or_default()
                        .insert(listed.name, fact),
                ),
                Err(_) => is_whole = false,
            };
            let listed = api_server
                .list(kind.resource(), namespace, selection, &mut keep)
                .await;
            // A kind that is not installed has no objects.
            is_whole &=
                listed.is_ok() || (kind.is_optional() && !api_server.serves(kind.resource()).await);
        }
        Self::All(is_whole.then_some(objects))
    }

    /// Whether it says just what an evaluation was told. The index itself may have moved on since.
    pub fn confirms(&self, seen: Option<&Seen>) -> bool {
        matches!(self, Self::One(found) if Some(&found.clone().into()) == seen)
    }

    pub fn unknown(query: &Query) -> Self {
        if query.name.is_some() {
            Self::One(Lookup::Unknown)
        } else {
            Self::All(None)
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::One(Lookup::Unknown) | Self::All(None))
    }
}

#[derive(Clone, Default)]
pub struct Answers(HashMap<Query, Arc<Answer>>);

impl Answers {
    pub fn insert(&mut self, query: Query, answer: Answer) {
        self.0.insert(query, answer.into());
    }

    /// Whether a live read has answered it, or has tried to.
    pub fn has(&self, query: &Query) -> bool {
        self.0.contains_key(query)
            || (self
                .list(&query.kind, &query.namespace)
                .is_some_and(|list| list.is_some())
                && (query.name.is_none() || query.kind != Kind::Secret))
    }

    /// The kinds that could not be read.
    pub fn unknown_kinds(&self) -> Vec<String> {
        let mut kinds: Vec<_> = self
            .0
            .iter()
            .filter(|(query, answer)| answer.is_unknown() && !query.kind.is_optional())
            .map(|(query, _)| query.kind.to_string())
            .collect();
        kinds.sort();
        kinds.dedup();
        kinds
    }

    fn list(&self, kind: &Kind, namespace: &str) -> Option<Option<&Objects>> {
        let read = |namespace: &str| match &**self.0.get(&Query {
            kind: kind.clone(),
            namespace: namespace.to_owned(),
            name: None,
        })? {
            Answer::All(objects) => Some(objects.as_ref()),
            Answer::One(_) => None,
        };
        read(namespace).or_else(|| read("").filter(Option::is_some))
    }

    pub fn over<'a>(&'a self, base: &'a dyn Facts) -> impl Facts + 'a {
        Layered {
            answers: self,
            base,
        }
    }
}

struct Layered<'a> {
    answers: &'a Answers,
    base: &'a dyn Facts,
}

impl Facts for Layered<'_> {
    fn has_crashes_of(&self, launch: u64) -> bool {
        self.base.has_crashes_of(launch)
    }

    fn has_patched_pods(&self, namespace: &str, workload: u64) -> bool {
        self.base.has_patched_pods(namespace, workload)
    }

    fn node_platforms(&self) -> Option<NodePlatforms> {
        self.base.node_platforms()
    }

    fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Lookup<Fact> {
        if self.answers.0.is_empty() {
            return self.base.get(kind, namespace, name);
        }
        let query = Query {
            kind: kind.clone(),
            namespace: namespace.to_owned(),
            name: Some(name.to_owned()),
        };
        match (
            self.answers.0.get(&query).map(Arc::as_ref),
            self.answers.list(kind, namespace).flatten(),
        ) {
            // A namespace that was last seen in a milder mode stays in it.
            (Some(Answer::One(Lookup::Unknown)), _) if *kind == Kind::Namespace => {
                self.base.get(kind, namespace, name)
            }
            (Some(Answer::One(found)), _) => found.clone(),
            (_, Some(objects)) => match objects.get(namespace).and_then(|named| named.get(name)) {
                Some(fact) => Lookup::Present(fact.clone()),
                None if *kind == Kind::Secret => self.base.get(kind, namespace, name),
                None => Lookup::Absent,
            },
            _ => self.base.get(kind, namespace, name),
        }
    }

    fn scan(&self, kind: &Kind, namespace: Option<&str>, visit: Visit) -> bool {
        match self.answers.list(kind, namespace.unwrap_or("")) {
            Some(Some(objects)) => {
                scan_objects(objects, namespace, visit);
                true
            }
            Some(None) => false,
            None => self.base.scan(kind, namespace, visit),
        }
    }
}
