//! A value with its path, and the findings that are made at one.

use serde_json::Value;

use crate::analysis::certainty::Certainty;
use crate::analysis::scope::Scope;
use crate::k8s::json::{items, text};
use crate::k8s::location::Location;
use crate::rules::finding::Finding;
use crate::rules::rule::Report;

#[derive(Clone)]
pub struct Place<'a> {
    /// `None` if its key is not written at all.
    written: Option<&'a Value>,
    pub path: String,
}

impl<'a> Place<'a> {
    pub fn root(object: &'a Value) -> Self {
        Self {
            written: Some(object),
            path: String::new(),
        }
    }

    pub fn value(&self) -> &'a Value {
        self.written.unwrap_or(&Value::Null)
    }

    pub fn at(&self, key: &str) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        Self {
            written: self.value().get(key),
            path: format!("{}{dot}{key}", self.path),
        }
    }

    pub fn at_path(&self, path: &str) -> Self {
        path.split('.')
            .fold(self.clone(), |place, key| place.at(key))
    }

    pub fn items(&self) -> Vec<Self> {
        let item = |(index, value)| Self {
            written: Some(value),
            path: format!("{}[{index}]", self.path),
        };
        items(self.value()).iter().enumerate().map(item).collect()
    }

    pub fn entries(&self) -> Vec<(&'a str, Self)> {
        self.value()
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, _)| (key.as_str(), self.at(key)))
            .collect()
    }

    pub fn text(&self) -> &'a str {
        text(self.value())
    }

    pub fn number(&self) -> Option<i64> {
        self.value().as_i64()
    }

    pub fn is_set(&self) -> bool {
        !self.value().is_null() && self.value() != ""
    }

    /// Empty for a blank that is written out.
    pub fn shown(&self) -> String {
        match self.written {
            None => "not set".to_owned(),
            Some(Value::Null) => String::new(),
            Some(Value::String(text)) => text.clone(),
            Some(Value::Object(map)) => format!(
                "{{{}}}",
                Vec::from_iter(map.keys().map(String::as_str)).join(", ")
            ),
            Some(Value::Array(items)) => format!("a list of {}", items.len()),
            Some(other) => other.to_string(),
        }
    }
}

pub struct Refusals<'a> {
    pub scope: &'a Scope<'a>,
    pub report: &'a mut Report,
}

impl Refusals<'_> {
    pub fn add(&mut self, place: &Place, evidence: &str, fix: &str) {
        // The field that looks absent may hold what another tool will fill in.
        if place.is_set() || !self.scope.fidelity.is_rewritten || place.written.is_none() {
            self.add_if(true, place, &place.shown(), evidence, fix);
        }
    }

    pub fn require(&mut self, place: &Place) {
        if !place.is_set() {
            self.add(place, "This field is required.", "give it a value.");
        }
    }

    /// It only warns unless `is_certain`.
    pub fn add_if(
        &mut self,
        is_certain: bool,
        place: &Place,
        subject: &str,
        evidence: &str,
        fix: &str,
    ) {
        let location = self.location(&place.path);
        // With no index, so that a baseline outlives a change of order.
        let identity = format!(
            "{} {subject}",
            location
                .short_field
                .replace(|c: char| c.is_ascii_digit(), "")
        );
        let subject = if subject.is_empty() { "\"\"" } else { subject };
        self.report.add(|| {
            Finding::new(
                Certainty::doomed_if(is_certain),
                location,
                subject,
                evidence,
                fix,
            )
            .about(identity)
        });
    }

    fn location(&self, path: &str) -> Location {
        let (pod, whole) = (self.scope.pod, Location::at(path));
        let Some(in_pod) = path
            .strip_prefix(&self.scope.workload.pod_field)
            .and_then(|rest| rest.strip_prefix('.'))
        else {
            return whole;
        };
        let in_container = || {
            let (list, rest) = in_pod.split_once('[')?;
            let (index, field) = rest.split_once("].")?;
            let containers = match list {
                "containers" => &pod.containers,
                "initContainers" => &pod.init_containers,
                _ => return None,
            };
            Some((
                containers.get(index.parse::<usize>().ok()?)?.name.clone(),
                field,
            ))
        };
        match in_container() {
            Some((name, field)) => Location {
                container: Some(name),
                short_field: field.to_owned(),
                ..whole
            },
            None => Location {
                short_field: in_pod.to_owned(),
                ..whole
            },
        }
    }
}
