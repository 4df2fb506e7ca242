//! What the API server demands of a workload's name, selector and template.

use super::fields::{Syntax, check_labels};
use super::place::{Place, Refusals};
use crate::k8s::json::decode;
use crate::k8s::selector::LabelSelector;

const LONGEST_CRON_JOB_NAME: usize = 52;

pub fn check(root: &Place, refusals: &mut Refusals) {
    let workload = refusals.scope.workload;
    check_name(&root.at("metadata"), refusals);
    check_metadata(&root.at("metadata"), refusals);
    if workload.is_pod() || workload.is_autoscaler() {
        return;
    }
    let pod = root.at_path(&workload.pod_field);
    check_metadata(
        &root
            .at_path(workload.pod_field.trim_end_matches(".spec"))
            .at("metadata"),
        refusals,
    );
    let restart = pod.at("restartPolicy");
    if workload.is_job() {
        if ["", "Always"].contains(&restart.text()) {
            refusals.add(
                &restart,
                "A Job's Pods may not always restart, which is the default.",
                "write restartPolicy: Never, or OnFailure.",
            );
        }
        return check_schedule(&root.at_path("spec.schedule"), refusals);
    }
    if ["Never", "OnFailure"].contains(&restart.text()) {
        refusals.add(
            &restart,
            &format!("The Pods of a {} always restart.", workload.kind),
            "remove it, or use a Job.",
        );
    }
    if pod.at("activeDeadlineSeconds").is_set() {
        refusals.add(
            &pod.at("activeDeadlineSeconds"),
            &format!("The Pods of a {} have no deadline.", workload.kind),
            "remove it, or use a Job.",
        );
    }
    if workload.group == "apps" {
        check_selector(&root.at_path("spec.selector"), refusals);
    }
}

fn check_name(metadata: &Place, refusals: &mut Refusals) {
    let (name, kind) = (metadata.at("name"), refusals.scope.workload.kind.as_str());
    if !metadata.at("generateName").is_set() {
        refusals.require(&name);
    }
    let syntax = if kind == "StatefulSet" {
        Syntax::Label
    } else {
        Syntax::Subdomain
    };
    syntax.check(name.text(), &name, refusals);
    Syntax::Label.check(
        metadata.at("namespace").text(),
        &metadata.at("namespace"),
        refusals,
    );
    if kind == "CronJob" && name.text().len() > LONGEST_CRON_JOB_NAME {
        refusals.add(
            &name,
            "The names of its Jobs would be too long.",
            "shorten it to 52 characters.",
        );
    }
}

fn check_metadata(metadata: &Place, refusals: &mut Refusals) {
    check_labels(&metadata.at("labels"), refusals);
    for (key, annotation) in metadata.at("annotations").entries() {
        Syntax::LabelKey.check(&key.to_lowercase(), &annotation, refusals);
    }
}

fn check_selector(place: &Place, refusals: &mut Refusals) {
    const FIX: &str = "write selector: {matchLabels: …} with labels of the Pod template.";
    let Ok(selector) = decode::<Option<LabelSelector>>(&place.value().to_string()) else {
        return;
    };
    let (selector, labels) = (
        selector.unwrap_or_default(),
        &refusals.scope.workload.pod_metadata().labels,
    );
    let unresolved = refusals.scope.fidelity.is_rewritten
        && (place.value().to_string() + &format!("{labels:?}")).contains(['$', '<']);
    if selector.match_labels.is_empty() && selector.match_expressions.is_empty() {
        refusals.add(place, "It must say which Pods are its own.", FIX);
    } else if !selector.matches(labels)
        && !unresolved
        && !selector.match_labels.values().any(String::is_empty)
    {
        let missing = selector
            .match_labels
            .iter()
            .find(|(key, value)| labels.get(*key) != Some(value));
        let subject = missing.map_or(place.shown(), |(key, value)| format!("{key}={value}"));
        refusals.add_if(
            true,
            place,
            &subject,
            "The labels of the Pod template do not match it.",
            FIX,
        );
    }
}

fn check_schedule(schedule: &Place, refusals: &mut Refusals) {
    let fields: Vec<_> = schedule.text().split_whitespace().collect();
    if fields.is_empty() || fields[0].starts_with('@') || fields[0].contains("TZ=") {
        return;
    }
    let is_in_range = |(field, most): (&&str, u32)| {
        let numbers = field
            .split(',')
            .flat_map(|part| part.split('/').next().unwrap_or_default().split('-'));
        numbers
            .filter_map(|number| number.parse::<u32>().ok())
            .all(|number| number <= most)
    };
    if fields.len() != 5 || !fields.iter().zip([59, 23, 31, 12, 6]).all(is_in_range) {
        refusals.add(
            schedule,
            "This is no cron schedule.",
            "write five fields: minute 0-59, hour 0-23, day 1-31, month 1-12 and weekday 0-6.",
        );
    }
}
