//! Reduces a ConfigMap or Secret to its key names, and to what is wrong with its values.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::Value;

use crate::evidence::facts::{Content, Keys, SecretDetails, ValueFlaw};
use crate::hash::hash;
use crate::k8s::json::{ParseError, decode};
use crate::k8s::keyring::{self, Keyring};
use crate::k8s::kind::Kind;
use crate::k8s::metadata::Metadata;
use crate::text::number_with_exponent;

/// The kernel takes no longer variable.
const MAX_VARIABLE_BYTES: usize = 128 << 10;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    metadata: Metadata,
    r#type: String,
    data: BTreeMap<String, Value>,
    string_data: BTreeMap<String, Value>,
    binary_data: BTreeMap<String, Value>,
}

pub fn keys(kind: &Kind, json: &str, keeps_content: bool) -> Result<Keys, ParseError> {
    // A key with a null value is still a key, so nulls are only dropped if they are in the way.
    let Data {
        metadata,
        r#type,
        mut data,
        string_data,
        binary_data,
    } = decode(json).map_err(without_values)?;
    let is_secret = *kind == Kind::Secret;
    let bytes = |(key, value): (&String, &Value), is_encoded: bool| {
        let text = value.as_str()?;
        Some((
            key.clone(),
            if is_encoded {
                BASE64_STANDARD.decode(text).ok()?
            } else {
                text.into()
            },
        ))
    };
    let written = data.iter().filter_map(|pair| bytes(pair, is_secret));
    let values: BTreeMap<String, Vec<u8>> = written
        .chain(string_data.iter().filter_map(|pair| bytes(pair, false)))
        .collect();
    data.extend(string_data);
    if r#type == "kubernetes.io/service-account-token" {
        data.extend(["token", "ca.crt", "namespace"].map(|key| (key.to_owned(), Value::Null)));
    }
    let secret = is_secret.then(|| SecretDetails {
        keyring: keyring::is_pull_type(&r#type).then(|| Keyring::of_secret(json)),
        r#type: if r#type.is_empty() {
            "Opaque".into()
        } else {
            r#type.as_str().into()
        },
        version: metadata.resource_version.as_str().into(),
    });
    let names =
        |map: BTreeMap<String, Value>| map.into_keys().map(String::into_boxed_str).collect();
    Ok(Keys {
        text: names(data),
        binary: names(binary_data),
        filled_by: filler(&metadata, &r#type),
        secret: secret.map(Box::new),
        flaws: values
            .iter()
            .filter_map(|(key, value)| Some((key.as_str().into(), flaw(value, is_secret)?)))
            .collect(),
        large: values
            .iter()
            .filter(|(_, value)| value.len() >= 16 << 10)
            .map(|(key, value)| (key.as_str().into(), value.len()))
            .collect(),
        last_written: metadata.last_written(),
        digest: if is_secret { 0 } else { hash(&values) },
        content: keeps_content.then(|| {
            Content(
                values
                    .into_iter()
                    .filter_map(|(key, value)| Some((key, String::from_utf8(value).ok()?.into())))
                    .collect(),
            )
        }),
    })
}

/// A parser quotes what it stumbles on, and that may be a Secret's value.
fn without_values(error: ParseError) -> ParseError {
    ParseError {
        reason: "it is not of the type that this field takes".to_owned(),
        ..error
    }
}

fn filler(metadata: &Metadata, secret_type: &str) -> Option<Box<str>> {
    const MARKS: [(&str, &str); 10] = [
        ("cert-manager.io/", "cert-manager"),
        ("reconcile.external-secrets.io/", "External Secrets"),
        ("sealedsecrets.bitnami.com/", "Sealed Secrets"),
        ("secrets-store.csi.k8s.io/", "the Secrets Store CSI driver"),
        ("secret-generator.v1.mittwald.de/", "the secret generator"),
        ("replicator.v1.mittwald.de/replicate-from", "the replicator"),
        ("reflector.v1.k8s.emberstack.com/reflects", "Reflector"),
        ("service.beta.openshift.io/", "OpenShift"),
        ("config.openshift.io/inject-", "OpenShift"),
        ("trust.cert-manager.io/", "trust-manager"),
    ];
    let marks = || metadata.annotations.keys().chain(metadata.labels.keys());
    let marked = || {
        MARKS
            .iter()
            .find(|(prefix, _)| marks().any(|key| key.starts_with(prefix)))
            .map(|(_, name)| *name)
    };
    let token =
        (secret_type == "kubernetes.io/service-account-token").then_some("the token controller");
    let owner = metadata
        .owner_references
        .iter()
        .find(|owner| owner.controller || !owner.is_built_in());
    owner
        .map(|owner| format!("its {}", owner.kind).into())
        .or_else(|| marked().or(token).map(Box::from))
}

fn flaw(value: &[u8], is_secret: bool) -> Option<ValueFlaw> {
    let is_one_line = value
        .strip_suffix(b"\n")
        .is_some_and(|line| !line.is_empty() && !line.contains(&b'\n'));
    match value.len() {
        MAX_VARIABLE_BYTES.. => Some(ValueFlaw::TooLong),
        _ if value.contains(&0) => Some(ValueFlaw::Nul),
        ..32 if !is_secret
            && str::from_utf8(value)
                .ok()
                .and_then(number_with_exponent)
                .is_some() =>
        {
            Some(ValueFlaw::Exponent)
        }
        // JSON, and other text with spaces in it, does not mind.
        _ => (is_secret && is_one_line && !value.contains(&b' ') && !value.starts_with(b"{"))
            .then_some(ValueFlaw::LineBreak),
    }
}
