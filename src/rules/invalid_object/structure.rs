//! Fields and their types, from Kubernetes' own schema.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use k8s_openapi::api::{apps, autoscaling, batch, core};
use schemars::SchemaGenerator;
use serde_json::{Map, Value};

use super::fields;
use super::place::{Place, Refusals};
use crate::k8s::json::text;
use crate::text::{distance, list};

struct Schemas {
    types: Map<String, Value>,
    /// Each kind and apiVersion that is served, the newest version last.
    served: Vec<(&'static str, &'static str, Value)>,
    /// For each name of a field, the types that have it.
    homes: BTreeMap<String, Vec<String>>,
}

static SCHEMAS: LazyLock<Schemas> = LazyLock::new(|| {
    fn served<T: k8s_openapi::Resource + schemars::JsonSchema>(
        generator: &mut SchemaGenerator,
    ) -> (&'static str, &'static str, Value) {
        (
            T::KIND,
            T::API_VERSION,
            generator.subschema_for::<T>().to_value(),
        )
    }
    let mut generator = SchemaGenerator::default();
    let kinds = [
        served::<core::v1::Pod>,
        served::<core::v1::ReplicationController>,
        served::<apps::v1::Deployment>,
        served::<apps::v1::StatefulSet>,
        served::<apps::v1::DaemonSet>,
        served::<apps::v1::ReplicaSet>,
        served::<batch::v1::Job>,
        served::<batch::v1::CronJob>,
        served::<autoscaling::v1::HorizontalPodAutoscaler>,
        served::<autoscaling::v2::HorizontalPodAutoscaler>,
    ];
    let served = kinds.map(|kind| kind(&mut generator)).to_vec();
    let (types, mut homes) = (
        generator.take_definitions(false),
        BTreeMap::<_, Vec<_>>::new(),
    );
    for (name, schema) in types
        .iter()
        .filter(|(name, _)| !name.ends_with("Status") && !name.ends_with("Condition"))
    {
        for field in schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(Map::keys)
        {
            homes
                .entry(field.clone())
                .or_default()
                .push(short(name).to_owned());
        }
    }
    Schemas {
        types,
        served,
        homes,
    }
});

fn short(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// The error is the version to use.
pub fn schema_of(kind: &str, version: &str) -> Result<&'static Value, &'static str> {
    let of_kind = || SCHEMAS.served.iter().filter(|served| served.0 == kind);
    let newest = of_kind().next_back().map_or("", |served| served.1);
    // The core group may also be written with its empty name.
    of_kind()
        .find(|served| served.1 == version.trim_start_matches('/'))
        .map(|served| &served.2)
        .ok_or(newest)
}

pub fn check(schema: &Value, place: &Place, refusals: &mut Refusals) {
    let reference = text(&schema["$ref"]).rsplit('/').next().unwrap_or_default();
    let (name, schema, value) = (
        short(reference),
        SCHEMAS.types.get(reference).unwrap_or(schema),
        place.value(),
    );
    if value.is_null() || place.path == "status" || place.path.ends_with("metadata.managedFields") {
        return;
    }
    let is_whole_number = value.as_f64().is_some_and(|number| number.fract() == 0.0);
    let (fits, wanted) = match (name, text(&schema["type"])) {
        ("Quantity", _) => (value.is_string() || value.is_number(), "a quantity"),
        ("IntOrString", _) => (
            value.is_string() || is_whole_number,
            "a whole number or a string",
        ),
        (_, "string") => (value.is_string(), "a string, in quotes"),
        (_, "integer") => (is_whole_number, "a whole number, with no quotes"),
        (_, "boolean") => (value.is_boolean(), "true or false, with no quotes"),
        (_, "array") => (value.is_array(), "a list"),
        (_, "object") => (value.is_object(), "a map"),
        _ => return,
    };
    if !fits {
        if !refusals.scope.fidelity.is_rewritten {
            refusals.add(
                place,
                "This field has another type.",
                &format!("write {wanted}."),
            );
        }
        return;
    }
    for item in place.items() {
        check(&schema["items"], &item, refusals);
    }
    let Some(known) = schema["properties"].as_object() else {
        return place
            .entries()
            .iter()
            .for_each(|(_, entry)| check(&schema["additionalProperties"], entry, refusals));
    };
    let mut has_unknown = false;
    for (key, entry) in place.entries() {
        match known.get(key) {
            Some(inner) => check(inner, &entry, refusals),
            // A client-side apply drops such a field before it is sent.
            None if entry.value().is_null() => {}
            None => {
                has_unknown = true;
                unknown_field(name, known, key, &entry, refusals);
            }
        }
    }
    // What seems to be missing is then likely to be that field.
    if !has_unknown {
        fields::check(name, place, refusals);
    }
}

fn unknown_field(
    type_name: &str,
    known: &Map<String, Value>,
    key: &str,
    place: &Place,
    refusals: &mut Refusals,
) {
    let slips = if key.len() > 8 { 2 } else { 1 };
    let meant = known
        .keys()
        .map(|field| (distance(&field.to_lowercase(), &key.to_lowercase()), field))
        .min();
    let (is_wrong, fix) = match (meant, SCHEMAS.homes.get(key)) {
        (Some((unlikeness, field)), _) if unlikeness <= slips => (true, format!("write {field}.")),
        (_, Some(homes)) => (
            true,
            format!(
                "move it to where it belongs, or remove it. It is a field of: {}.",
                list(homes)
            ),
        ),
        _ => (
            false,
            "remove it, unless your cluster is newer than Kubernetes 1.37 and knows it.".to_owned(),
        ),
    };
    let evidence = format!(
        "{type_name} has no such field. kubectl refuses it, and a lenient client drops it."
    );
    refusals.add_if(
        is_wrong && !refusals.scope.fidelity.is_from_helm,
        place,
        "unknown field",
        &evidence,
        &fix,
    );
}
