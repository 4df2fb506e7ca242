//! Decodes an AdmissionReview. Its objects are decoded apart from it, so that an odd one cannot cost us the uid.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::response::{API_VERSION, KIND};
use crate::analysis::settings::Settings;
use crate::edits::edit::Edit;
use crate::engine::clock::Clock;
use crate::engine::request::Rehearse;
use crate::engine::request::{Author, NODE_USERS, Purpose, Request, User};
use crate::json_size::JsonSize;
use crate::k8s::json::{ParseError, decode};
use crate::k8s::kind::Kind;
use crate::k8s::metadata::{Marker, Object};
use crate::k8s::outline::MAX_VALUES;
use crate::k8s::workload::{BUILT_IN, Workload, is_built_in};
use crate::policy::objects::PolicyObject;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Review<Request> {
    api_version: String,
    kind: String,
    request: Request,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Admission<'a> {
    pub uid: String,
    kind: GroupVersion,
    pub operation: String,
    dry_run: Option<bool>,
    resource: GroupVersion,
    sub_resource: Option<String>,
    name: Option<String>,
    namespace: Option<String>,
    user_info: User,
    options: Option<Options>,
    #[serde(borrow)]
    object: Option<&'a RawValue>,
    #[serde(borrow)]
    old_object: Option<&'a RawValue>,
    /// Why no more than the uid could be decoded.
    #[serde(skip)]
    oddity: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GroupVersion {
    group: String,
    version: String,
    kind: String,
    resource: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Options {
    field_manager: String,
}

/// How much of an object there is time to decode.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Whole,
    Outline,
}

#[derive(Debug, thiserror::Error)]
pub enum NoReview {
    #[error(transparent)]
    Malformed(#[from] serde_json::Error),
    #[error("it must be of kind {KIND} and version {API_VERSION}, with a request.uid")]
    Envelope,
}

impl<'a> Admission<'a> {
    pub fn decode(body: &'a [u8]) -> Result<Self, NoReview> {
        #[derive(Deserialize)]
        struct Uid {
            uid: String,
        }
        let review: Review<Self> = serde_json::from_slice(body).or_else(|error| {
            let Review {
                api_version,
                kind,
                request: Uid { uid },
            } = serde_json::from_slice(body)?;
            Ok::<_, NoReview>(Review {
                api_version,
                kind,
                request: Self {
                    uid,
                    oddity: Some(error.to_string()),
                    ..Self::default()
                },
            })
        })?;
        let is_review = review.api_version == API_VERSION
            && review.kind == KIND
            && !review.request.uid.is_empty();
        is_review
            .then_some(review.request)
            .ok_or(NoReview::Envelope)
    }

    /// About how many values its objects will be decoded into.
    pub fn values(&self) -> usize {
        self.object
            .iter()
            .chain(&self.old_object)
            .map(|object| JsonSize::of(object.get().as_bytes()).values.min(MAX_VALUES))
            .sum()
    }

    pub fn api_version(&self) -> String {
        // The kind of a subresource is Scale, and its resource is the workload's.
        let GroupVersion { group, version, .. } = if self.sub_resource.as_deref() == Some("scale") {
            &self.resource
        } else {
            &self.kind
        };
        format!("{group}/{version}")
            .trim_start_matches('/')
            .to_owned()
    }

    /// `None` if it is no creation or update of a workload.
    pub fn request(
        &self,
        purpose: Purpose,
        clock: Clock,
        detail: Detail,
        settings: &Settings,
    ) -> Result<Option<Request>, ParseError> {
        if let Some(reason) = self.oddity.clone() {
            return Err(ParseError {
                field: "request".to_owned(),
                reason,
            });
        } else if !matches!(self.operation.as_str(), "CREATE" | "UPDATE") {
            return Ok(None);
        } else if self.user_info.username.starts_with(NODE_USERS) {
            // A mirror Pod only shows what its node already runs.
            return Ok(None);
        }
        let Some(mut workload) = self
            .workload(self.object.map_or("null", RawValue::get), detail, settings)
            .transpose()?
        else {
            return Ok(None);
        };
        // Custom kinds may do without a template, and a Scale and an HPA have none.
        let needs_containers = is_built_in(&workload.group, &workload.kind)
            && !workload.is_scale
            && !workload.is_autoscaler();
        if needs_containers && !workload.is_outline && workload.pod_spec().containers.is_empty() {
            return Err(ParseError {
                field: workload.pod_field,
                reason: "it has no containers".to_owned(),
            });
        } else if workload.metadata.name.is_empty() {
            workload.metadata.name = self.name.clone().unwrap_or_default();
        }
        Ok(Some(Request {
            fidelity: Default::default(),
            purpose,
            // Without the old object we could not tell new findings from old ones.
            previous: self
                .old_object
                .and_then(|old| self.workload(old.get(), detail, settings))
                .transpose()?
                .map(Arc::new),
            namespace: self
                .namespace
                .clone()
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| workload.metadata.namespace.clone()),
            user: self.user_info.clone(),
            field_manager: self.field_manager().to_owned(),
            author: Author::of_request(&workload, &self.user_info, settings),
            dry_run: self.dry_run == Some(true),
            clock,
            pod_counts: None,
            is_over_budget: false,
            unresolved: Arc::default(),
            visible_namespaces: None,
            rehearse: Rehearse::No,
            rehearsals: Default::default(),
            workload: workload.into(),
        }))
    }

    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or_default()
    }

    /// The client's name for itself.
    pub fn field_manager(&self) -> &str {
        self.options
            .as_ref()
            .map_or("", |options| &options.field_manager)
    }

    /// The new Policy, and the one that it replaces.
    pub fn policy_objects(&self) -> Option<(PolicyObject, Option<PolicyObject>)> {
        let (parse, policy) = (
            |json: Option<&RawValue>| PolicyObject::parse(json?.get()),
            Kind::Policy.resource(),
        );
        (self.kind.group == policy.group && self.kind.kind == policy.kind)
            .then(|| Some((parse(self.object)?, parse(self.old_object))))?
    }

    /// `None` if it is no update or deletion of an object that workloads use.
    pub fn edit(&self, clock: Clock) -> Option<Edit<'_>> {
        let kind = Edit::KINDS
            .into_iter()
            .find(|kind| self.kind.group.is_empty() && kind.resource().kind == self.kind.kind)?;
        Some(Edit {
            kind,
            uid: &self.uid,
            namespace: self.namespace.as_deref()?,
            old: self.old_object?.get(),
            new: self.object.map(RawValue::get),
            user: &self.user_info,
            dry_run: self.dry_run == Some(true),
            clock,
        })
    }

    fn workload(
        &self,
        json: &str,
        detail: Detail,
        settings: &Settings,
    ) -> Option<Result<Workload, ParseError>> {
        match self.sub_resource.as_deref().unwrap_or_default() {
            // Only its labels and annotations are checked.
            "" if self.kind.group.is_empty() && self.kind.kind == "Namespace" => Some(
                decode::<Object<Marker>>(json).map(|Object { metadata, .. }| Workload {
                    kind: "Namespace".to_owned(),
                    metadata,
                    json: json.into(),
                    ..Workload::default()
                }),
            ),
            "" if detail == Detail::Outline => Workload::parse_outline(
                &self.kind.group,
                &self.kind.kind,
                json,
                &settings.workloads,
            ),
            "" => Workload::parse(&self.kind.group, &self.kind.kind, json, &settings.workloads),
            "scale" => {
                let custom = settings
                    .workloads
                    .iter()
                    .map(|entry| (&*entry.group, &*entry.kind, &*entry.resource));
                let wanted = (
                    self.resource.group.as_str(),
                    self.resource.resource.as_str(),
                );
                let (group, kind, _) = BUILT_IN
                    .into_iter()
                    .chain(custom)
                    .find(|(group, _, resource)| (*group, *resource) == wanted)?;
                Some(Workload::parse_scale(group, kind, json))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    const KIND_OF_POD: &str = r#""kind": {"group": "", "version": "v1", "kind": "Pod"}"#;

    fn args_in(fields: &str) -> Vec<String> {
        let body = format!(
            r#"{{"apiVersion": "{API_VERSION}", "kind": "{KIND}", "request": {{"uid": "u", "operation": "CREATE", {fields}}}}}"#
        );
        let admission = Admission::decode(body.as_bytes()).unwrap();
        let request = admission
            .request(
                Purpose::Validate,
                Clock::default(),
                Detail::Whole,
                &Settings::default(),
            )
            .unwrap()
            .unwrap();
        assert_eq!(
            serde_json::from_str::<Value>(&request.workload.json).unwrap()["unread"],
            1
        );
        request.workload.pod_spec().containers[0].args.clone()
    }

    #[test]
    fn the_order_of_fields_and_their_nulls_do_not_matter() {
        let object = |env| {
            format!(
                r#""object": {{"unread": 1, "spec": {{"containers": [{{"args": ["a"], "env": {env}}}]}}}}"#
            )
        };
        assert_eq!(
            args_in(&format!(
                r#"{KIND_OF_POD}, {}, "oldObject": null"#,
                object("[]")
            )),
            ["a"]
        );
        assert_eq!(args_in(&format!("{}, {KIND_OF_POD}", object("[]"))), ["a"]);
        assert_eq!(
            args_in(&format!("{KIND_OF_POD}, {}", object("null"))),
            ["a"]
        );
    }
}
