//! The results of live reads, laid over other facts.

use foldhash::HashMap;

use crate::model::evidence::{Fact, Facts, Kind, Lookup, NodePlatforms, Query, Visit};

/// Facts by namespace and name.
pub type Objects = HashMap<String, HashMap<String, Fact>>;

pub enum Answer {
    One(Lookup<Fact>),
    /// `None` if the list could not be had.
    All(Option<Objects>),
}

impl Answer {
    pub fn unknown(query: &Query) -> Self {
        if query.name.is_some() { Self::One(Lookup::Unknown) } else { Self::All(None) }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::One(Lookup::Unknown) | Self::All(None))
    }
}

#[derive(Default)]
pub struct Answers(HashMap<Query, Answer>);

impl Answers {
    pub fn insert(&mut self, query: Query, answer: Answer) {
        self.0.insert(query, answer);
    }

    /// Whether a live read has answered it, or has tried to.
    pub fn has(&self, query: &Query) -> bool {
        self.0.contains_key(query)
            || (self.list(&query.kind, &query.namespace).is_some_and(|list| list.is_some())
                && (query.name.is_none() || query.kind != Kind::Secret))
    }

    /// The kinds that could not be read.
    pub fn unknown_kinds(&self) -> Vec<String> {
        let mut kinds: Vec<_> =
            self.0.iter().filter(|(_, answer)| answer.is_unknown()).map(|(query, _)| query.kind.to_string()).collect();
        kinds.sort();
        kinds.dedup();
        kinds
    }

    fn list(&self, kind: &Kind, namespace: &str) -> Option<Option<&Objects>> {
        let read = |namespace: &str| match self.0.get(&Query {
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
        Layered { answers: self, base }
    }
}

struct Layered<'a> {
    answers: &'a Answers,
    base: &'a dyn Facts,
}

impl Facts for Layered<'_> {
    fn node_platforms(&self) -> Option<NodePlatforms> {
        self.base.node_platforms()
    }

    fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Lookup<Fact> {
        if self.answers.0.is_empty() {
            return self.base.get(kind, namespace, name);
        }
        let query = Query { kind: kind.clone(), namespace: namespace.to_owned(), name: Some(name.to_owned()) };
        match (self.answers.0.get(&query), self.answers.list(kind, namespace).flatten()) {
            // A namespace that was last seen in a milder mode stays in it.
            (Some(Answer::One(Lookup::Unknown)), _) if *kind == Kind::Namespace => self.base.get(kind, namespace, name),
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
        match (!self.answers.0.is_empty()).then(|| self.answers.list(kind, namespace.unwrap_or(""))).flatten() {
            Some(Some(objects)) => {
                scan_objects(objects, namespace, visit);
                true
            }
            Some(None) => false,
            None => self.base.scan(kind, namespace, visit),
        }
    }
}

pub fn scan_objects(objects: &Objects, namespace: Option<&str>, visit: Visit) {
    let mut visit_all = |(home, named): (&String, &HashMap<String, Fact>)| {
        named.iter().try_for_each(|(name, fact)| visit(home, name, fact))
    };
    let _ = match namespace {
        Some(namespace) => objects.get_key_value(namespace).into_iter().try_for_each(&mut visit_all),
        None => objects.iter().try_for_each(visit_all),
    };
}
