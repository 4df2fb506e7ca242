//! Reads the request of an AdmissionReview. An odd object cannot cost us the review's uid.

use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::response::{API_VERSION, KIND};
use crate::engine::{Request, User};
use crate::model::json::ParseError;
use crate::model::settings::Settings;
use crate::model::text::Text;
use crate::model::workload::{BUILT_IN, Workload, is_built_in};

/// An empty container is three bytes to send and hundreds to hold, so large objects are counted before they are read.
const MAX_VALUES: usize = 200_000;

#[derive(Default)]
pub struct Admission<'a> {
    pub uid: Text,
    pub kind: GroupVersion,
    pub operation: Text,
    pub dry_run: bool,
    resource: GroupVersion,
    sub_resource: Option<Text>,
    name: Option<Text>,
    namespace: Option<String>,
    user: User,
    object: Option<Content<'a>>,
    old_object: Option<Content<'a>>,
    body: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct GroupVersion {
    pub group: Text,
    pub version: Text,
    pub kind: Text,
    resource: Text,
}

enum Content<'a> {
    Json(&'a str),
    /// It was read on the way through the review, which spares a second pass.
    Read(Box<Workload>),
}

pub enum Unreadable {
    NoReview(String),
    /// It has a uid, so it can be answered.
    Odd {
        uid: Text,
        reason: String,
    },
}

/// Whether objects of a kind are to be read with [`Workload::read`].
type IsWanted<'w> = &'w dyn Fn(&GroupVersion) -> bool;

impl<'a> Admission<'a> {
    pub fn read(body: &'a [u8], is_wanted: IsWanted) -> Result<Self, Unreadable> {
        // Checking the encoding once, here, spares the parser doing so for each string.
        let body = std::str::from_utf8(body).map_err(|error| Unreadable::NoReview(error.to_string()))?;
        let mut review = Review { request: Self { body, ..Self::default() }, ..Review::default() };
        if body.len() > MAX_VALUES || review.fill(body, is_wanted).is_err() {
            review = Review { request: Self { body, ..Self::default() }, ..Review::default() };
            review.fill(body, &|_| false).map_err(|error| odd(body, &error))?;
        }
        check_envelope(&review.api_version, &review.kind, &review.request.uid)?;
        Ok(review.request)
    }

    /// The whole object, with the fields that no rule reads.
    pub fn whole_object(&self) -> Option<Value> {
        serde_json::from_str::<Value>(self.body).ok()?.pointer_mut("/request/object").map(Value::take)
    }

    /// `None` if it is not about anything that we judge.
    pub fn take_request(&mut self, settings: &Settings) -> Option<Result<Request, ParseError>> {
        let (object, old_object) = (self.object.take().unwrap_or(Content::Json("null")), self.old_object.take());
        Some(self.workload(object, settings)?.and_then(|mut workload| {
            // Custom kinds may do without a template, and a Scale and an HPA have none.
            let needs_containers =
                is_built_in(&workload.group, &workload.kind) && !workload.is_scale && !workload.is_autoscaler();
            if needs_containers && workload.pod_spec().containers.is_empty() {
                return Err(ParseError { field: workload.pod_field.into(), reason: "it has no containers".to_owned() });
            } else if workload.metadata.name.is_empty() {
                workload.metadata.name = self.name.take().unwrap_or_default();
            }
            let namespace = self
                .namespace
                .take()
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| workload.metadata.namespace.to_string());
            let mut request = Request::new(workload, namespace, std::mem::take(&mut self.user), settings);
            // Without the old object we could not tell new findings from old ones.
            request.previous = old_object.and_then(|old| self.workload(old, settings)).transpose()?;
            (request.dry_run, request.is_live, request.is_new) = (self.dry_run, true, request.previous.is_none());
            Ok(request)
        }))
    }

    fn workload(&self, content: Content, settings: &Settings) -> Option<Result<Box<Workload>, ParseError>> {
        let has_too_many_values = |json: &str| {
            json.len() > MAX_VALUES && json.bytes().filter(|byte| matches!(byte, b',' | b'{')).count() > MAX_VALUES
        };
        let parsed = match (content, self.sub_resource.as_deref().unwrap_or_default()) {
            (Content::Read(workload), "") => return Some(Ok(workload)),
            (Content::Json(json), _) if has_too_many_values(json) => {
                Err(ParseError { field: "object".to_owned(), reason: "it has more than 200,000 values".to_owned() })
            }
            (Content::Json(json), "") => Workload::parse(&self.kind.group, &self.kind.kind, json, settings)?,
            (Content::Json(json), "scale") => {
                let custom = settings.workloads.iter().map(|entry| (&*entry.group, &*entry.kind, &*entry.resource));
                let wanted = (self.resource.group.as_str(), self.resource.resource.as_str());
                let (group, kind, _) =
                    BUILT_IN.into_iter().chain(custom).find(|(group, _, resource)| (*group, *resource) == wanted)?;
                Workload::parse_scale(group, kind, json)
            }
            _ => return None,
        };
        Some(parsed.map(Box::new))
    }
}

fn check_envelope(api_version: &str, kind: &str, uid: &str) -> Result<(), Unreadable> {
    match api_version == API_VERSION && kind == KIND && !uid.is_empty() {
        true => Ok(()),
        false => Err(Unreadable::NoReview(format!(
            "it must be of kind {KIND} and version {API_VERSION}, with a request.uid"
        ))),
    }
}

/// What is left to say of a body that did not read as a review.
#[cold]
fn odd(body: &str, error: &serde_json::Error) -> Unreadable {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Envelope {
        api_version: Text,
        kind: Text,
        request: Uid,
    }
    #[derive(Deserialize)]
    struct Uid {
        uid: Text,
    }
    match serde_json::from_str(body) {
        Ok(Envelope { api_version, kind, request: Uid { uid } }) => check_envelope(&api_version, &kind, &uid)
            .err()
            .unwrap_or(Unreadable::Odd { uid, reason: error.to_string() }),
        Err(error) => Unreadable::NoReview(error.to_string()),
    }
}

#[derive(Default)]
struct Review<'a> {
    api_version: Text,
    kind: Text,
    request: Admission<'a>,
}

impl<'a> Review<'a> {
    fn fill(&mut self, body: &'a str, is_wanted: IsWanted) -> serde_json::Result<()> {
        let mut source = serde_json::Deserializer::from_str(body);
        source.deserialize_map(Filling(self, is_wanted))?;
        source.end()
    }
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "camelCase")]
enum Field {
    ApiVersion,
    Kind,
    Request,
    Uid,
    Resource,
    SubResource,
    Name,
    Namespace,
    Operation,
    UserInfo,
    Object,
    OldObject,
    DryRun,
    #[serde(other)]
    Other,
}

/// Written by hand, since how an object is read hangs on the `kind` before it.
struct Filling<'w, T>(&'w mut T, IsWanted<'w>);

impl<'a> Visitor<'a> for Filling<'_, Review<'a>> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an AdmissionReview")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        let Self(review, is_wanted) = self;
        while let Some(field) = map.next_key()? {
            match field {
                Field::ApiVersion => review.api_version = map.next_value()?,
                Field::Kind => review.kind = map.next_value()?,
                Field::Request => map.next_value_seed(Filling(&mut review.request, is_wanted))?,
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

impl<'a> DeserializeSeed<'a> for Filling<'_, Admission<'a>> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, source: D) -> Result<(), D::Error> {
        source.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for Filling<'_, Admission<'a>> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an admission request")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        let Self(request, is_wanted) = self;
        while let Some(field) = map.next_key()? {
            match field {
                Field::Uid => request.uid = map.next_value()?,
                Field::Kind => request.kind = map.next_value()?,
                Field::Resource => request.resource = map.next_value()?,
                Field::SubResource => request.sub_resource = map.next_value()?,
                Field::Name => request.name = map.next_value()?,
                Field::Namespace => request.namespace = map.next_value()?,
                Field::Operation => request.operation = map.next_value()?,
                Field::UserInfo => request.user = map.next_value()?,
                Field::Object => request.object = map.next_value_seed(ContentOf(&request.kind, is_wanted))?,
                Field::OldObject => request.old_object = map.next_value_seed(ContentOf(&request.kind, is_wanted))?,
                Field::DryRun => request.dry_run = map.next_value::<Option<bool>>()?.unwrap_or_default(),
                Field::ApiVersion | Field::Request | Field::Other => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

struct ContentOf<'w>(&'w GroupVersion, IsWanted<'w>);

impl<'a> DeserializeSeed<'a> for ContentOf<'_> {
    type Value = Option<Content<'a>>;

    fn deserialize<D: Deserializer<'a>>(self, source: D) -> Result<Self::Value, D::Error> {
        let Self(kind, is_wanted) = self;
        Ok(match is_wanted(kind) {
            true => Workload::read(&kind.group, &kind.kind, source)?.map(|workload| Content::Read(Box::new(workload))),
            false => Option::<&RawValue>::deserialize(source)?.map(|json| Content::Json(json.get())),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KIND_OF_POD: &str = r#""kind": {"group": "", "version": "v1", "kind": "Pod"}"#;

    fn args_in(fields: &str) -> (bool, Vec<String>) {
        let body =
            format!(r#"{{"apiVersion": "{API_VERSION}", "kind": "{KIND}", "request": {{"uid": "u", {fields}}}}}"#);
        let Ok(mut admission) = Admission::read(body.as_bytes(), &|kind| kind.kind == "Pod") else { panic!("{body}") };
        let took_one_pass = matches!(admission.object, Some(Content::Read(_)));
        assert_eq!(admission.whole_object().unwrap()["unread"], 1);
        let request = admission.take_request(&Settings::default()).unwrap().unwrap();
        (took_one_pass, request.workload.pod_spec().containers[0].args.clone())
    }

    #[test]
    fn one_pass_and_two_read_the_same() {
        let object =
            |env| format!(r#""object": {{"unread": 1, "spec": {{"containers": [{{"args": ["a"], "env": {env}}}]}}}}"#);
        let args = vec!["a".to_owned()];
        assert_eq!(args_in(&format!(r#"{KIND_OF_POD}, {}, "oldObject": null"#, object("[]"))), (true, args.clone()));
        assert_eq!(args_in(&format!("{}, {KIND_OF_POD}", object("[]"))), (false, args.clone()));
        assert_eq!(args_in(&format!("{KIND_OF_POD}, {}", object("null"))), (false, args));
    }
}
