//! Whether a finding is waived, by an annotation or by the policy.

use super::{Judged, Request};
use crate::model::spec::Labels;
use crate::model::text::{Text, glob};
use crate::model::workload::{ALLOW_ANNOTATION, list_items};
use crate::policy::Policy;
use crate::policy::waiver::{Expiry, Waiver};

const REASON_ANNOTATION: &str = "seaworthy.dev/allow-reason";
const UNTIL_ANNOTATION: &str = "seaworthy.dev/allow-until";

#[derive(Clone, Debug, serde::Serialize)]
pub struct Grant {
    /// `annotation` or `policy`.
    pub by: &'static str,
    pub reason: String,
    pub expires: Option<String>,
}

impl std::fmt::Display for Grant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let until = self.expires.as_ref().map(|end| format!(" until {end}")).unwrap_or_default();
        write!(f, "Waived by {}{until}: {}", self.by, self.reason)
    }
}

/// `Ok` if it is waived. Otherwise, why a waiver that names it does not hold, if one does.
pub fn find(
    judged: &Judged,
    policy: &Policy,
    request: &Request,
    parent: Option<&Labels>,
) -> Result<Grant, Option<String>> {
    let workload = &request.workload;
    let annotated = [&workload.metadata.annotations, &workload.template.metadata.annotations].into_iter().chain(parent);
    let by_annotation = annotated.filter_map(|annotations| annotation(annotations, judged, policy));
    let by_policy = policy
        .waivers
        .iter()
        .filter(|waiver| covers(waiver, judged, request))
        .map(|waiver| grant("policy", &waiver.reason, waiver.expires.as_ref()));
    let mut objection = None;
    for candidate in by_policy.chain(by_annotation) {
        match candidate {
            Ok(grant) => return Ok(grant),
            Err(why) => objection = Some(why),
        }
    }
    Err(objection)
}

fn grant(by: &'static str, reason: &str, expires: Option<&Expiry>) -> Result<Grant, String> {
    match expires {
        Some(expiry) if expiry.has_passed() => Err(format!("Its waiver by {by} expired on {}.", expiry.text)),
        _ => Ok(Grant { by, reason: reason.to_owned(), expires: expires.map(|expiry| expiry.text.clone()) }),
    }
}

fn annotation(annotations: &Labels, judged: &Judged, policy: &Policy) -> Option<Result<Grant, String>> {
    let names_it = |item: &str| match item.split_once([':', '/']) {
        Some((rule, container)) => rule == judged.rule && judged.finding.place.container.as_deref() == Some(container),
        None => item == judged.rule,
    };
    list_items(annotations.get(ALLOW_ANNOTATION)?).any(names_it).then(|| {
        if policy.never_waive_by_annotation.iter().any(|pattern| glob(pattern, &judged.rule)) {
            return Err(format!("The policy does not let {ALLOW_ANNOTATION} waive this rule."));
        }
        let expires = annotations
            .get(UNTIL_ANNOTATION)
            .map(|text| Expiry::try_from(text.to_string()))
            .transpose()
            .map_err(|why| format!("Its waiver does not hold: {why}."))?;
        grant(
            "annotation",
            annotations.get(REASON_ANNOTATION).map_or("no reason given", Text::as_str),
            expires.as_ref(),
        )
    })
}

fn covers(waiver: &Waiver, judged: &Judged, request: &Request) -> bool {
    fn admits<'a>(patterns: &Option<Vec<String>>, values: impl IntoIterator<Item = &'a str>) -> bool {
        patterns
            .as_ref()
            .is_none_or(|patterns| values.into_iter().any(|value| patterns.iter().any(|pattern| glob(pattern, value))))
    }
    let (workload, container) = (&request.workload, judged.finding.place.container.as_deref());
    let images = workload
        .pod_spec()
        .all_containers()
        .filter(|found| container.is_none_or(|name| found.name == name))
        .map(|found| found.image.as_str());
    let has_label = |(key, pattern): (&String, &String)| {
        [&workload.metadata, &workload.template.metadata]
            .iter()
            .any(|metadata| metadata.labels.get(key.as_str()).is_some_and(|value| glob(pattern, value)))
    };
    admits(&waiver.rules, [&*judged.rule])
        && admits(&waiver.containers, container)
        && admits(&waiver.namespaces, [request.namespace.as_str()])
        && admits(&waiver.images, images)
        && admits(&waiver.users, Some(request.user.username.as_str()).filter(|name| !name.is_empty()))
        && admits(&waiver.groups, request.user.groups.iter().map(Text::as_str))
        && waiver.labels.as_ref().is_none_or(|labels| !labels.is_empty() && labels.iter().all(has_label))
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn waivers_hold_only_where_and_while_they_say() {
        expect_with(
            crate::rules::named("invalid-image").unwrap(),
            Evidence::Spec,
            "image: r.test/A",
            &[
                (
                    Silent,
                    "annotations: {seaworthy.dev/allow: 'invalid-image:app', seaworthy.dev/allow-until: 2999-01-01}",
                ),
                (Deny(""), "annotations: {seaworthy.dev/allow: 'invalid-image:other'}"),
                (
                    Deny("expired on 2020-01-01"),
                    "annotations: {seaworthy.dev/allow: invalid-image, seaworthy.dev/allow-until: 2020-01-01}",
                ),
                (
                    Deny("is no date"),
                    "annotations: {seaworthy.dev/allow: invalid-image, seaworthy.dev/allow-until: soon}",
                ),
                (
                    Deny("does not let"),
                    "annotations: {seaworthy.dev/allow: invalid-image}, policy: {neverWaiveByAnnotation: [invalid-image]}",
                ),
                (
                    Silent,
                    "policy: {waivers: [{reason: r, namespaces: [def*], labels: {app: app}, images: [r.test/*], containers: [app]}]}",
                ),
                (Deny(""), "policy: {waivers: [{reason: r, namespaces: [default], rules: [bad-mount]}]}"),
                (Deny(""), "policy: {waivers: [{reason: r, users: ['*']}]}"),
                (
                    Deny(""),
                    "policy: {waivers: [{reason: r, rules: null}, {reason: r, labels: null}, {reason: r, images: []}]}",
                ),
                (Deny("by policy expired"), "policy: {waivers: [{reason: r, expires: '2020-01-01T00:00:00Z'}]}"),
            ],
        );
    }
}
