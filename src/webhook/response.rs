//! The response of an AdmissionReview, on the wire.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use json_patch::PatchOperation;
use serde::Serialize;
use serde_json::json;

pub const API_VERSION: &str = "admission.k8s.io/v1";
pub const KIND: &str = "AdmissionReview";

#[derive(Debug, Default)]
pub struct Answer {
    pub denial: Option<String>,
    pub warnings: Vec<String>,
    pub patch: Vec<PatchOperation>,
    pub audit_annotations: BTreeMap<&'static str, String>,
}

impl Answer {
    pub fn verdict_name(&self) -> &'static str {
        match self {
            Self {
                denial: Some(_), ..
            } => "denied",
            _ if !self.patch.is_empty() => "patched",
            _ if !self.warnings.is_empty() => "warned",
            _ => "allowed",
        }
    }

    pub fn into_review(self, uid: &str) -> Review<'_> {
        let patch =
            (!self.patch.is_empty()).then(|| BASE64_STANDARD.encode(json!(self.patch).to_string()));
        let response = Response {
            uid,
            allowed: self.denial.is_none(),
            // With the reason `Invalid`, kubectl would drop the message.
            status: self.denial.map(|message| Status {
                code: 403,
                reason: "Forbidden",
                message,
            }),
            patch_type: patch.is_some().then_some("JSONPatch"),
            patch,
            warnings: self.warnings,
            audit_annotations: self.audit_annotations,
        };
        Review {
            api_version: API_VERSION,
            kind: KIND,
            response,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Review<'a> {
    api_version: &'static str,
    kind: &'static str,
    response: Response<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    audit_annotations: BTreeMap<&'static str, String>,
}

#[derive(Serialize)]
struct Status {
    code: u16,
    reason: &'static str,
    message: String,
}
