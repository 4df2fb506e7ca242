//! JSON, read as leniently as the API server reads it, with errors that name the field.

use serde::de::DeserializeOwned;
use serde_json::Value;

#[derive(Debug, thiserror::Error)]
#[error("{}: {reason}", if field.is_empty() { "object" } else { field })]
pub struct ParseError {
    pub field: String,
    pub reason: String,
}

/// The JSON pointer for a field written as `spec.containers[0].args`.
pub fn pointer(field: &str) -> String {
    field
        .split(['.', '['])
        .flat_map(|part| ["/", part.trim_end_matches(']')])
        .collect()
}

/// Empty if it is no string.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Empty if it is no list.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Reads JSON as the API server does, for which `null` is the same as leaving a field out.
pub fn decode<T: DeserializeOwned>(json: &str) -> Result<T, ParseError> {
    serde_json::from_str(json).or_else(|_| {
        let value = serde_json::from_str(json).map_err(|error| ParseError {
            field: String::new(),
            reason: error.to_string(),
        })?;
        decode_value(value, "")
    })
}

pub fn decode_at<T: DeserializeOwned>(
    object: &Value,
    field: &str,
) -> Result<Option<T>, ParseError> {
    let value = object
        .pointer(&pointer(field))
        .filter(|value| !value.is_null());
    value
        .map(|value| decode_value(value.clone(), field))
        .transpose()
}

fn decode_value<T: DeserializeOwned>(mut value: Value, field: &str) -> Result<T, ParseError> {
    drop_nulls(&mut value);
    serde_path_to_error::deserialize(value).map_err(|error| ParseError {
        field: format!("{field}.{}", error.path())
            .trim_matches('.')
            .to_owned(),
        reason: error.inner().to_string(),
    })
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(map) => {
            map.retain(|_, value| !value.is_null());
            for (key, value) in map {
                // A null item becomes its type's zero value, so that the items after it keep their index.
                let holds_text =
                    matches!(key.as_str(), "command" | "args" | "values" | "accessModes");
                for item in value
                    .as_array_mut()
                    .into_iter()
                    .flatten()
                    .filter(|item| item.is_null())
                {
                    *item = if holds_text {
                        Value::from("")
                    } else {
                        Value::Object(serde_json::Map::new())
                    };
                }
                drop_nulls(value);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
