//! Whether a finding is waived, by an annotation or by the policy.

use crate::policy::waiver::AnnotationWaivers;
use jiff::Timestamp;
use jiff::{ToSpan, civil::Date, tz::TimeZone};

use super::evaluate::Found;
use super::request::Request;
use crate::analysis::annotations::ALLOW_ANNOTATION;
use crate::k8s::metadata::Labels;
use crate::k8s::workload::list_items;
use crate::policy::Policy;
use crate::policy::waiver::{Expiry, NoDate, Waiver};
use crate::text::glob;

const REASON_ANNOTATION: &str = "seaworthy.dev/allow-reason";
const UNTIL_ANNOTATION: &str = "seaworthy.dev/allow-until";

#[derive(Clone, Debug, serde::Serialize)]
pub struct GrantedWaiver {
    /// `annotation` or `policy`.
    pub by: &'static str,
    pub reason: String,
    pub expires: Option<String>,
}

impl std::fmt::Display for GrantedWaiver {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let until = self
            .expires
            .as_ref()
            .map(|end| format!(" until {end}"))
            .unwrap_or_default();
        write!(f, "Waived by {}{until}: {}", self.by, self.reason)
    }
}

/// Why a waiver that names a finding does not hold.
#[derive(Debug, thiserror::Error)]
pub enum Objection {
    #[error("Its waiver by {0} expired on {1}.")]
    Expired(&'static str, String),
    #[error("The policy does not let {ALLOW_ANNOTATION} waive this rule.")]
    NotAllowed,
    #[error("{ALLOW_ANNOTATION} cannot lift replicas.hardMax; only a waiver in the policy can.")]
    PastHardMax,
    #[error(
        "Its waiver does not hold, since the policy asks for a reason in the annotation {REASON_ANNOTATION}."
    )]
    NoReason,
    #[error(
        "Its waiver does not hold, since the policy asks for an end in the annotation {UNTIL_ANNOTATION}, no later than {0}."
    )]
    NoEnd(Date),
    #[error("Its waiver does not hold: {0}.")]
    Expiry(#[from] NoDate),
}

/// The first waiver that holds, or else the objection to the last that names the finding.
pub fn find(
    found: &Found,
    policy: &Policy,
    request: &Request,
    parent: &Labels,
    now: Timestamp,
) -> Result<Option<GrantedWaiver>, Objection> {
    let workload = &request.workload;
    let annotated = [
        &workload.metadata.annotations,
        &workload.template.metadata.annotations,
        parent,
    ];
    let by_annotation = annotated
        .into_iter()
        .filter_map(|annotations| annotation(annotations, found, policy, now));
    let covering = policy
        .waivers
        .iter()
        .filter(|waiver| covers(waiver, found, request));
    let by_policy =
        covering.map(|waiver| grant("policy", &waiver.reason, waiver.expires.as_ref(), now));
    by_policy
        .chain(by_annotation)
        .reduce(Result::or)
        .transpose()
}

fn grant(
    by: &'static str,
    reason: &str,
    expires: Option<&Expiry>,
    now: Timestamp,
) -> Result<GrantedWaiver, Objection> {
    match expires {
        Some(expiry) if expiry.has_passed(now) => Err(Objection::Expired(by, expiry.text.clone())),
        _ => Ok(GrantedWaiver {
            by,
            reason: reason.to_owned(),
            expires: expires.map(|expiry| expiry.text.clone()),
        }),
    }
}

fn annotation(
    annotations: &Labels,
    found: &Found,
    policy: &Policy,
    now: Timestamp,
) -> Option<Result<GrantedWaiver, Objection>> {
    let names_it = |item: &str| match item.split_once([':', '/']) {
        Some((rule, container)) => {
            rule == found.rule && found.finding.location.container.as_deref() == Some(container)
        }
        None => item == found.rule,
    };
    list_items(annotations.get(ALLOW_ANNOTATION)?)
        .any(names_it)
        .then(|| {
            is_waivable_by_annotation(found, policy)?;
            let expires = annotations
                .get(UNTIL_ANNOTATION)
                .cloned()
                .map(Expiry::try_from)
                .transpose()?;
            let reason = annotations
                .get(REASON_ANNOTATION)
                .filter(|reason| !reason.trim().is_empty());
            let AnnotationWaivers {
                require_reason,
                max_days,
            } = policy.annotation_waivers;
            if require_reason == Some(true) && reason.is_none() {
                return Err(Objection::NoReason);
            }
            if let Some(days @ 1..) = max_days {
                let last_day = TimeZone::UTC
                    .to_datetime(now)
                    .date()
                    .saturating_add(i64::from(days).days());
                if expires
                    .as_ref()
                    .is_none_or(|expiry| expiry.outlasts(last_day))
                {
                    return Err(Objection::NoEnd(last_day));
                }
            }
            grant(
                "annotation",
                reason.map_or("no reason given", String::as_str),
                expires.as_ref(),
                now,
            )
        })
}

pub fn is_waivable_by_annotation(found: &Found, policy: &Policy) -> Result<(), Objection> {
    let lacks_consent = policy
        .custom_rules
        .iter()
        .any(|rule| rule.name == found.rule && !rule.is_waivable);
    match lacks_consent || policy.bars_annotation_for(&found.rule) {
        true => Err(Objection::NotAllowed),
        false if found.finding.is_past_hard_max => Err(Objection::PastHardMax),
        false => Ok(()),
    }
}

fn covers(waiver: &Waiver, found: &Found, request: &Request) -> bool {
    fn admits<'a>(
        patterns: &Option<Vec<String>>,
        values: impl IntoIterator<Item = &'a str>,
    ) -> bool {
        patterns.as_ref().is_none_or(|patterns| {
            values
                .into_iter()
                .any(|value| patterns.iter().any(|pattern| glob(pattern, value)))
        })
    }
    let (workload, container) = (
        &request.workload,
        found.finding.location.container.as_deref(),
    );
    let images = workload
        .pod_spec()
        .all_containers()
        .filter(|other| container.is_none_or(|name| other.name == name))
        .map(|other| other.image.as_str());
    let has_label = |(key, pattern): (&String, &String)| {
        [&workload.metadata, &workload.template.metadata]
            .iter()
            .any(|metadata| {
                metadata
                    .labels
                    .get(key.as_str())
                    .is_some_and(|value| glob(pattern, value))
            })
    };
    admits(&waiver.rules, [&*found.rule])
        && admits(&waiver.containers, container)
        && admits(&waiver.namespaces, [request.namespace.as_str()])
        && admits(&waiver.images, images)
        && admits(
            &waiver.users,
            Some(request.user.username.as_str()).filter(|name| !name.is_empty()),
        )
        && admits(
            &waiver.groups,
            request.user.groups.iter().map(String::as_str),
        )
        && waiver
            .labels
            .as_ref()
            .is_none_or(|labels| !labels.is_empty() && labels.iter().all(has_label))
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
                (
                    Deny(""),
                    "annotations: {seaworthy.dev/allow: 'invalid-image:other'}",
                ),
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
                (
                    Deny(""),
                    "policy: {waivers: [{reason: r, namespaces: [default], rules: [bad-mount]}]}",
                ),
                (Deny(""), "policy: {waivers: [{reason: r, users: ['*']}]}"),
                (
                    Deny(""),
                    "policy: {waivers: [{reason: r, rules: null}, {reason: r, labels: null}, {reason: r, images: []}]}",
                ),
                (
                    Deny("by policy expired"),
                    "policy: {waivers: [{reason: r, expires: '2020-01-01T00:00:00Z'}]}",
                ),
            ],
        );
    }
}
