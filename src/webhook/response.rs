//! The response of an AdmissionReview, on the wire.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use json_patch::PatchOperation;
use serde_json::{Value, json};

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
            Self { denial: Some(_), .. } => "denied",
            _ if !self.patch.is_empty() => "patched",
            _ if !self.warnings.is_empty() => "warned",
            _ => "allowed",
        }
    }

    pub fn into_review(self, uid: &str) -> Value {
        let mut response = json!({"uid": uid, "allowed": self.denial.is_none()});
        if let Some(message) = self.denial {
            // With the reason `Invalid`, kubectl would drop the message.
            response["status"] = json!({"code": 403, "reason": "Forbidden", "message": message});
        }
        if !self.patch.is_empty() {
            response["patch"] = BASE64_STANDARD.encode(json!(self.patch).to_string()).into();
            response["patchType"] = "JSONPatch".into();
        }
        if !self.warnings.is_empty() {
            response["warnings"] = self.warnings.into();
        }
        if !self.audit_annotations.is_empty() {
            response["auditAnnotations"] = json!(self.audit_annotations);
        }
        json!({"apiVersion": API_VERSION, "kind": KIND, "response": response})
    }
}
