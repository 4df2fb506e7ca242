//! The ConfigMaps and Secrets that a rehearsal takes along, with only the keys that the Pod uses.

use crate::hash::random_hex;
use base64::prelude::*;
use serde_json::{Map, Value, json};

use crate::analysis::pod::rehearsal_plan::UsedObject;
use crate::hash::hash;
use crate::k8s::json::decode;
use crate::k8s::keyring::is_pull_type;
use crate::k8s::kind::Kind;
use crate::k8s::metadata::{Marker, Object};

#[derive(Clone)]
pub struct Copy {
    pub kind: Kind,
    /// The original's.
    pub name: String,
    /// In seconds since 1970. Zero for an object in a file.
    pub last_written: i64,
    /// The original's UID and version, or a random text if it has none.
    version: String,
    /// Its type and data.
    body: Value,
}

/// Every name in a template is replaced, known or not, so that no Pod can name the copies of another.
pub fn name_of_copy(prefix: &str, kind: &Kind, name: &str) -> String {
    format!("{prefix}-{:016x}", hash(&(*kind == Kind::Secret, name)))
}

impl Copy {
    pub fn of(used: &UsedObject, json: &str) -> Self {
        let original: Value = serde_json::from_str(json).unwrap_or_default();
        let kept = |field: &str| -> Map<String, Value> {
            let all = original[field].as_object().into_iter().flatten();
            let used =
                all.filter(|(key, _)| used.keys.as_ref().is_none_or(|keys| keys.contains(*key)));
            used.map(|(key, value)| (key.clone(), value.as_str().unwrap_or_default().into()))
                .collect()
        };
        let body = if used.kind == Kind::Secret {
            let mut data = kept("data");
            for (key, text) in kept("stringData") {
                data.insert(
                    key,
                    BASE64_STANDARD
                        .encode(text.as_str().unwrap_or_default())
                        .into(),
                );
            }
            // Any other type would demand keys that are left out, or have a controller fill it.
            let kept_type = original["type"]
                .as_str()
                .filter(|name| is_pull_type(name) && used.keys.is_none());
            json!({"type": kept_type.unwrap_or("Opaque"), "data": data})
        } else {
            json!({"data": kept("data"), "binaryData": kept("binaryData")})
        };
        let last_written =
            decode::<Object<Marker>>(json).map_or(0, |object| object.metadata.last_written());
        let version = match [
            &original["metadata"]["uid"],
            &original["metadata"]["resourceVersion"],
        ]
        .map(Value::as_str)
        {
            [Some(uid), Some(version)] => format!("{uid} {version}"),
            _ => random_hex(16),
        };
        Self {
            kind: used.kind.clone(),
            name: used.name.clone(),
            last_written,
            version,
            body,
        }
    }

    /// For values of our own making.
    pub fn of_texts(name: &str, texts: impl IntoIterator<Item = (String, String)>) -> Self {
        let body = json!({"data": Value::from_iter(texts), "binaryData": {}});
        Self {
            kind: Kind::ConfigMap,
            name: name.to_owned(),
            last_written: 0,
            version: String::new(),
            body,
        }
    }

    /// It goes into the Job's name, from which nobody must be able to guess a Secret's value.
    pub fn identity(&self) -> String {
        if self.kind == Kind::Secret {
            self.version.clone()
        } else {
            self.content()
        }
    }

    pub fn content(&self) -> String {
        self.body.to_string()
    }

    pub fn secret_values(&self) -> Vec<String> {
        let encoded = self.body["data"]
            .as_object()
            .filter(|_| self.kind == Kind::Secret)
            .into_iter()
            .flat_map(Map::values);
        let decoded = encoded.filter_map(|value| BASE64_STANDARD.decode(value.as_str()?).ok());
        decoded
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
            .collect()
    }

    /// The Job owns it, so it goes with the Job.
    pub fn object(&self, prefix: &str, job: &Value) -> Value {
        let owner = json!({"apiVersion": "batch/v1", "kind": "Job", "name": job["metadata"]["name"], "uid": job["metadata"]["uid"]});
        let metadata = json!({"name": name_of_copy(prefix, &self.kind, &self.name), "ownerReferences": [owner]});
        let mut object = json!({"apiVersion": "v1", "kind": self.kind.to_string(), "metadata": metadata, "immutable": true});
        json_patch::merge(&mut object, &self.body);
        object
    }
}
