//! The Secret that an ExternalSecret, a SealedSecret or a Certificate will make.

use super::json::items;
use std::collections::BTreeSet;

use serde_json::Value;

use super::keyring::is_pull_type;
use super::kind::Kind;

#[derive(Debug, Default, PartialEq)]
pub struct PlannedSecret {
    /// Empty if it makes none.
    pub name: String,
    /// As `its ExternalSecret`.
    pub maker: String,
    pub keys: BTreeSet<String>,
    /// It will have keys that we cannot know, or credentials that we cannot try.
    pub is_opaque_to_us: bool,
    /// It only adds to a Secret that something else makes.
    pub only_merges: bool,
}

fn names(map: &Value) -> impl Iterator<Item = String> {
    map.as_object()
        .into_iter()
        .flat_map(|map| map.keys().cloned())
}

impl PlannedSecret {
    pub fn of(kind: &Kind, object: &Value) -> Self {
        let (spec, text) = (&object["spec"], |value: &Value| {
            value.as_str().unwrap_or_default().to_owned()
        });
        let own = Self {
            name: text(&object["metadata"]["name"]),
            maker: format!("its {kind}"),
            ..Self::default()
        };
        match kind {
            Kind::ExternalSecret => own.of_external_secret(spec),
            Kind::SealedSecret => Self {
                keys: names(&spec["encryptedData"])
                    .chain(names(&spec["template"]["data"]))
                    .collect(),
                is_opaque_to_us: is_pull_type(&text(&spec["template"]["type"]))
                    || spec["encryptedData"].is_null(),
                ..own
            },
            _ => Self {
                name: text(&spec["secretName"]),
                keys: keys_of_certificate(spec),
                ..own
            },
        }
    }

    fn of_external_secret(self, spec: &Value) -> Self {
        let (target, template) = (&spec["target"], &spec["target"]["template"]);
        let is_templated = names(&template["data"]).next().is_some()
            || !items(&template["templateFrom"]).is_empty();
        let keeps_fetched = !is_templated || template["mergePolicy"] == "Merge";
        let fetched = items(&spec["data"])
            .iter()
            .filter_map(|entry| entry["secretKey"].as_str())
            .filter(|_| keeps_fetched);
        let makes_none = target["creationPolicy"] == "None" || !target["manifest"].is_null();
        Self {
            name: if makes_none {
                String::new()
            } else {
                target["name"].as_str().map_or(self.name, str::to_owned)
            },
            keys: fetched
                .map(str::to_owned)
                .chain(names(&template["data"]))
                .collect(),
            is_opaque_to_us: (keeps_fetched && !items(&spec["dataFrom"]).is_empty())
                || !items(&template["templateFrom"]).is_empty()
                || template["type"].as_str().is_some_and(is_pull_type),
            only_merges: target["creationPolicy"] == "Merge",
            maker: self.maker,
        }
    }
}

/// With those that it has only if its issuer gives a CA.
fn keys_of_certificate(spec: &Value) -> BTreeSet<String> {
    let mut keys = BTreeSet::from(["tls.crt", "tls.key", "ca.crt"].map(str::to_owned));
    for (store, extension) in [("pkcs12", "p12"), ("jks", "jks")] {
        if spec["keystores"][store]["create"] == true {
            keys.extend(["keystore", "truststore"].map(|name| format!("{name}.{extension}")));
        }
    }
    let formats = items(&spec["additionalOutputFormats"]).iter();
    keys.extend(formats.map(|format| {
        if format["type"] == "DER" {
            "key.der"
        } else {
            "tls-combined.pem"
        }
        .to_owned()
    }));
    keys
}
