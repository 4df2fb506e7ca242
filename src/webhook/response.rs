//! The response of an AdmissionReview, on the wire.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use json_patch::PatchOperation;
use serde::Serialize;

pub const API_VERSION: &str = "admission.k8s.io/v1";
pub const KIND: &str = "AdmissionReview";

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
    pub fn to_json(&self, uid: &str) -> serde_json::Result<Vec<u8>> {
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
        let mut json = Vec::with_capacity(192);
        for piece in [r#"{"apiVersion":""#, API_VERSION, r#"","kind":""#, KIND, r#"","response":"#] {
            json.extend_from_slice(piece.as_bytes());
        }
        serde_json::to_writer(&mut json, &response)?;
        json.push(b'}');
        Ok(json)
    }
}
