use super::finding::{Edit, Finding, Patch};
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::scope::Scope;
use crate::k8s::location::Location;
use crate::k8s::quantity::{MEBIBYTE, Quantity, Requirements, split_unit};

pub const RULE: Rule = Rule {
    name: "resource-unit",
    outcome: "would never start",
    advisory: false,
    manual: "\
A request or limit has the wrong unit, or none.

`128m` of memory is 0.128 bytes and `512` is 512 bytes. No container starts under a memory limit of 2Mi
or less, which denies, and few do under 4Mi, which warns. Such a request, such a limit on ephemeral storage, and CPU in `M` or `Mi` each get
a warning. Under `patch` it writes the unit that was meant, where that is plain.",
    example: example!("resource-unit"),
    check: Check::Pod(check),
};

/// In the lab, runc fails to start a container in 2Mi and succeeds in 4Mi.
const TOO_LITTLE_TO_START: i128 = 2 * MEBIBYTE;
/// A larger number before `m` was more likely worked out than mistyped.
const MOST_THAT_IS_MEANT: i128 = 100_000 * MEBIBYTE;

fn check(scope: &Scope, report: &mut Report) {
    check_resources(&scope.pod.resources, &|field| scope.location(field), report);
    for container in &scope.containers {
        check_resources(
            &container.spec.resources,
            &|field| container.location(field),
            report,
        );
    }
}

fn check_resources(
    resources: &Requirements,
    location: &dyn Fn(String) -> Location,
    report: &mut Report,
) {
    for (side, amounts) in [
        ("limits", &resources.limits),
        ("requests", &resources.requests),
    ] {
        for (name, amount) in amounts {
            let Some((certainty, evidence, meant)) = fault(side == "limits", name, amount) else {
                continue;
            };
            let location = location(format!("resources.{side}.{name}"));
            // A lone limit is copied to the request of a Pod, so the two are one mistake with one fix.
            let twin = resources
                .requests
                .get(name)
                .filter(|request| resources.limits.get(name) == Some(request));
            if twin.is_some() && side == "requests" {
                continue;
            }
            let fields = [
                Some(location.field.clone()),
                twin.map(|_| location.field.replace(".limits.", ".requests.")),
            ];
            let edits = fields
                .into_iter()
                .flatten()
                .map(|field| Edit::Set {
                    field,
                    value: meant.as_str().into(),
                })
                .collect();
            let limit = resources.limits.get(name).filter(|_| side == "requests");
            let most = limit.map_or(MOST_THAT_IS_MEANT, |limit| {
                limit.units().min(MOST_THAT_IS_MEANT)
            });
            let is_plain =
                amount.text.ends_with('m') && name != "cpu" && amount.millis * MEBIBYTE <= most;
            let patch = is_plain.then(|| {
                Patch::new(
                    format!("changed {} from {amount} to {meant}", location.short_field),
                    edits,
                )
            });
            let finding = Finding::new(
                certainty,
                location,
                &amount.text,
                evidence,
                format!("write {meant}, if that is what was meant."),
            );
            report.add(|| {
                finding
                    .about(format!("{side}.{name} {}", amount.millis))
                    .patch(patch)
            });
        }
    }
}

/// The certainty, the evidence, and the amount that was probably meant.
fn fault(is_limit: bool, name: &str, amount: &Quantity) -> Option<(Certainty, String, String)> {
    let (number, unit) = split_unit(&amount.text);
    if name == "cpu" && matches!(unit, "M" | "Mi" | "G" | "Gi") && amount.millis > 0 {
        let (certainty, effect) = if is_limit {
            (Certainty::Probable, "")
        } else {
            (Certainty::Waiting, ", which no node has")
        };
        let meant = if unit.starts_with('M') {
            format!("{number}m")
        } else {
            number.to_owned()
        };
        return Some((
            certainty,
            format!("That is {} cores{effect}.", amount.units()),
            meant,
        ));
    }
    if is_limit
        && name == "memory"
        && (TOO_LITTLE_TO_START + 1..=4 * MEBIBYTE).contains(&amount.units())
    {
        return Some((
            Certainty::Probable,
            "Very few programs fit in so little.".to_owned(),
            format!("{}Gi", amount.units() / MEBIBYTE),
        ));
    }
    let is_tiny = amount.units() < MEBIBYTE
        || (is_limit && name == "memory" && amount.units() <= TOO_LITTLE_TO_START);
    if !matches!(name, "memory" | "ephemeral-storage") || amount.millis <= 0 || !is_tiny {
        return None;
    }
    let (certainty, effect) = match (is_limit, name) {
        (true, "memory") => (Certainty::Doomed, "No container can start in so little."),
        (true, _) => (
            Certainty::Probable,
            "The Pod is evicted as soon as it has written more.",
        ),
        // A few kilobytes can be meant, to ask for next to nothing.
        (false, _) if matches!(unit, "Ki" | "k") && amount.units() > 16_000 => return None,
        (false, _) => (
            Certainty::Flawed,
            "The scheduler sets next to nothing aside for it.",
        ),
    };
    // The API server rewrites 2000m as 2, and 2000 as 2k.
    let meant = match (unit, number.parse::<f64>().unwrap_or(0.0)) {
        ("" | "M" | "Mi", ..=16.0) => format!("{number}Gi"),
        ("k", thousands @ ..=16.0) => format!("{}Mi", thousands * 1000.0),
        _ => format!("{number}Mi"),
    };
    let size = format!(
        "That is {} bytes{}.",
        amount.millis as f64 / 1000.0,
        if unit == "m" {
            ": m means a thousandth"
        } else {
            ""
        }
    );
    Some((certainty, format!("{size} {effect}"), meant))
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect, patched};

    #[test]
    fn units() {
        expect(
            &super::RULE,
            Evidence::Spec,
            &[
                (Deny("2Gi"), "resources: {limits: {memory: 2}}"),
                (Deny("256Mi"), "resources: {limits: {memory: 256Ki}}"),
                (
                    Deny("\"init\""),
                    "initContainers: [{name: init, image: a, resources: {limits: {memory: 64m}}}]",
                ),
                (
                    Warn("evicted"),
                    "resources: {limits: {ephemeral-storage: 500m}}",
                ),
                (Warn("write 500m"), "resources: {requests: {cpu: 500Mi}}"),
                (
                    Silent,
                    "resources: {limits: {memory: 128M, cpu: 100m}, requests: {memory: 134217728}}",
                ),
            ],
        );
    }

    #[test]
    fn the_patch_never_takes_a_request_past_its_limit_or_past_sense() {
        for (resources, request) in [
            ("limits: {memory: 256Mi}, requests: {memory: 400m}", "400m"),
            ("limits: {memory: 500m}, requests: {memory: 400m}", "400Mi"),
            ("requests: {memory: 107374182m}", "107374182m"),
        ] {
            let object = patched(
                &format!("kind: Pod, resources: {{{resources}}}"),
                "rules: {resource-unit: patch}",
            );
            assert_eq!(
                object["spec"]["containers"][0]["resources"]["requests"]["memory"],
                request
            );
        }
    }

    #[test]
    fn the_patch_mends_request_and_limit_together() {
        let object = patched(
            "kind: Pod, resources: {limits: {memory: 64m}, requests: {memory: 64m}}",
            "rules: {resource-unit: patch}",
        );
        assert_eq!(
            object["spec"]["containers"][0]["resources"].to_string(),
            r#"{"limits":{"memory":"64Mi"},"requests":{"memory":"64Mi"}}"#
        );
    }
}
