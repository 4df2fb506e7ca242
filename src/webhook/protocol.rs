//! AdmissionReview on the wire. The objects stay raw, so that an odd one cannot cost us the review's uid.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use json_patch::PatchOperation;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::engine::User;

const API_VERSION: &str = "admission.k8s.io/v1";
const KIND: &str = "AdmissionReview";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<Request> {
    api_version: String,
    kind: String,
    request: Request,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AdmissionRequest<'a> {
    pub uid: String,
    pub kind: GroupVersion,
    pub resource: GroupVersion,
    pub sub_resource: Option<String>,
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub operation: String,
    pub user_info: User,
    #[serde(borrow)]
    pub object: Option<&'a RawValue>,
    #[serde(borrow)]
    pub old_object: Option<&'a RawValue>,
    pub dry_run: Option<bool>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct GroupVersion {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub resource: String,
}

pub enum Unreadable {
    NoReview(String),
    /// It has a uid, so it can be answered.
    Odd {
        uid: String,
        reason: String,
    },
}

pub fn read(body: &[u8]) -> Result<AdmissionRequest<'_>, Unreadable> {
    #[derive(Deserialize)]
    struct Uid {
        uid: String,
    }
    fn open<T>(envelope: Envelope<T>, uid: fn(&T) -> &str) -> Result<T, Unreadable> {
        match envelope.api_version == API_VERSION && envelope.kind == KIND && !uid(&envelope.request).is_empty() {
            true => Ok(envelope.request),
            false => Err(Unreadable::NoReview(format!(
                "it must be of kind {KIND} and version {API_VERSION}, with a request.uid"
            ))),
        }
    }
    // Checking the encoding once, here, spares the parser doing so for each string and each raw object.
    let body = std::str::from_utf8(body).map_err(|error| Unreadable::NoReview(error.to_string()))?;
    match serde_json::from_str::<Envelope<AdmissionRequest>>(body) {
        Ok(envelope) => open(envelope, |request| &request.uid),
        Err(error) => {
            let envelope =
                serde_json::from_str::<Envelope<Uid>>(body).map_err(|error| Unreadable::NoReview(error.to_string()))?;
            Err(Unreadable::Odd { uid: open(envelope, |request| &request.uid)?.uid, reason: error.to_string() })
        }
    }
}

#[derive(Debug, Default)]
pub struct Response {
    pub denial: Option<String>,
    pub warnings: Vec<String>,
    pub patch: Vec<PatchOperation>,
    pub audit_annotations: BTreeMap<&'static str, String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WireResponse<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    audit_annotations: &'a BTreeMap<&'static str, String>,
}

impl Response {
    pub fn to_json(&self, uid: &str) -> serde_json::Result<String> {
        let patch = (!self.patch.is_empty())
            .then(|| serde_json::to_vec(&self.patch))
            .transpose()?
            .map(|json| BASE64_STANDARD.encode(json));
        let response = WireResponse {
            uid,
            allowed: self.denial.is_none(),
            // With the reason `Invalid`, kubectl would drop the message.
            status: self
                .denial
                .as_ref()
                .map(|message| serde_json::json!({"code": 403, "reason": "Forbidden", "message": message})),
            warnings: &self.warnings,
            patch_type: patch.is_some().then_some("JSONPatch"),
            patch,
            audit_annotations: &self.audit_annotations,
        };
        Ok(format!(
            r#"{{"apiVersion":"{API_VERSION}","kind":"{KIND}","response":{}}}"#,
            serde_json::to_string(&response)?
        ))
    }
}
