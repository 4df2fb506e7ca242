//! What the server says of itself in its metrics.

use std::collections::BTreeMap;

use super::grade::{Diagnosis, Grade};
use crate::text::list;

pub fn diagnose(metrics: &str) -> Vec<Diagnosis> {
    let forbidden: Vec<_> = metrics
        .lines()
        .filter_map(|line| {
            line.strip_prefix("seaworthy_index_withheld{kind=\"")?
                .strip_suffix("\"} 1")
        })
        .collect();
    let mut results = vec![match forbidden.is_empty() {
        true => (
            Grade::Good,
            "RBAC",
            "It may watch every kind that it asks for.".to_owned(),
        ),
        false => (
            Grade::Bad,
            "RBAC",
            format!(
                "It may not watch {}, so the checks that need them are off. Grant get, list and watch.",
                list(forbidden)
            ),
        ),
    }];
    let has_bad_policy = metrics
        .lines()
        .any(|line| line == "seaworthy_policy_is_current 0");
    results.extend(has_bad_policy.then(|| {
        (
            Grade::Bad,
            "policy",
            "It has a mistake, which the server's log names. The last good one holds.".to_owned(),
        )
    }));
    results.extend(secrets(metrics));
    results.extend(images(metrics));
    results
}

fn secrets(metrics: &str) -> Option<Diagnosis> {
    let scope = metrics.lines().find_map(|line| {
        line.strip_prefix("seaworthy_secret_access{namespaces=\"")?
            .strip_suffix("\"} 1")
    })?;
    let place = match scope {
        "all" => return None,
        "listed" => "Outside the listed namespaces it",
        _ => "It",
    };
    let cost = "So it does not see a missing Secret or key, a fault in a mounted Secret, or an edit of a Secret that breaks a workload. \
    It also cannot read an image that needs a pull secret, or rehearse a Pod that uses a Secret.";
    Some((
        Grade::Unknown,
        "secrets",
        format!("{place} may not read Secrets. {cost}"),
    ))
}

/// A line for each registry.
fn images(metrics: &str) -> Vec<Diagnosis> {
    let sample = |line: &str| {
        let (host, rest) = line
            .strip_prefix("seaworthy_images{registry=\"")?
            .split_once("\",readable=\"")?;
        let (readable, count) = rest.split_once("\"} ")?;
        Some((
            host.to_owned(),
            readable == "true",
            count.parse::<u32>().ok()?,
        ))
    };
    let mut counts = BTreeMap::<String, (u32, u32)>::new();
    for (host, is_readable, count) in metrics.lines().filter_map(sample) {
        let (readable, all) = counts.entry(host).or_default();
        *readable += if is_readable { count } else { 0 };
        *all += count;
    }
    let line = |(host, (readable, all)): (String, (u32, u32))| {
        let share = format!(
            "It can read {readable} of the cluster's {all} images on {host} ({}%).",
            100 * readable / all.max(1)
        );
        match readable == all {
            true => (Grade::Good, "images", share),
            false => (
                Grade::Unknown,
                "images",
                format!(
                    "{share} The image rules are off for the others. If only the nodes log in there, set the chart's registryLogins."
                ),
            ),
        }
    };
    counts.into_iter().map(line).collect()
}
