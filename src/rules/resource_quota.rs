use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::pod::resources::Side;
use crate::analysis::scope::Scope;
use crate::k8s::location::Location;
use crate::k8s::objects::{PriorityClass, Quota};
use crate::k8s::quantity::{Quantity, show};
use crate::k8s::selector::Requirement;

pub const RULE: Rule = Rule {
    name: "resource-quota",
    outcome: "would never get a Pod",
    advisory: false,
    manual: "\
A ResourceQuota will refuse the template's Pods.

It denies if a container leaves unset a CPU or memory value that the quota tracks and no LimitRange
fills in, or if a single Pod or claim is larger than the whole quota. It warns if the replicas together
are, or if a new workload does not fit in what is left. Quotas apply by their scopes. It only warns if
the workload is suspended or has no replicas, or if an injector sets its resources.",
    example: example!("resource-quota"),
    check: Check::Pod(check),
};

fn check(scope: &Scope, report: &mut Report) {
    // The API server refuses a Pod by itself, right after us.
    if scope.is_admitted_pod {
        return;
    }
    let (quotas, _) = scope.cluster.collect(|quota: &Quota| Some(quota.clone()));
    for (name, quota) in quotas.iter().filter(|(_, quota)| covers(scope, quota)) {
        for (key, hard) in &quota.spec.hard {
            let site = Site {
                scope,
                name,
                key,
                hard,
                used: quota.status.used.get(key).map_or(0, |used| used.millis),
            };
            let tracked = match key.split_once('.') {
                Some(("requests", resource)) if !resource.contains("kubernetes.io/") => {
                    Some((Side::Requests, resource))
                }
                // The API server takes a quota on any other limit, but never charges it.
                Some(("limits", resource @ ("cpu" | "memory" | "ephemeral-storage"))) => {
                    Some((Side::Limits, resource))
                }
                _ if matches!(key.as_str(), "cpu" | "memory" | "ephemeral-storage")
                    || key.starts_with("hugepages-") =>
                {
                    Some((Side::Requests, key.as_str()))
                }
                _ => None,
            };
            match tracked {
                Some((Side::Requests, "storage")) => site.oversized_claims(report),
                Some((side, resource)) => {
                    site.unset(side, resource, report);
                    report.add(|| {
                        scope
                            .demand
                            .charged(side)
                            .get(resource)
                            .and_then(|each| site.exceeded(*each))
                    });
                }
                None if matches!(key.as_str(), "pods" | "count/pods") => {
                    report.add(|| site.exceeded(1000))
                }
                None => {}
            }
        }
    }
}

/// Whether the quota is known to apply to the Pod.
fn covers(scope: &Scope, quota: &Quota) -> bool {
    let (pod, demand) = (scope.pod, &scope.demand);
    let is_best_effort = [Side::Requests, Side::Limits]
        .iter()
        .map(|side| demand.total(*side))
        .all(|total| {
            ["cpu", "memory"]
                .iter()
                .all(|name| total.get(*name).is_none_or(|amount| *amount == 0))
        });
    let holds = |wanted: &Requirement| match wanted.key.as_str() {
        "Terminating" => pod.active_deadline_seconds.is_some(),
        "NotTerminating" => pod.active_deadline_seconds.is_none(),
        "BestEffort" => is_best_effort && demand.has_all_ranges && demand.contested.is_empty(),
        "NotBestEffort" => !is_best_effort,
        "PriorityClass" if !pod.priority_class_name.is_empty() => {
            wanted.admits(Some(&pod.priority_class_name))
        }
        "PriorityClass" => {
            let (defaults, is_known) = scope
                .cluster
                .collect(|class: &PriorityClass| class.global_default.then_some(()));
            is_known && wanted.admits(defaults.first().map(|(name, ())| name.as_str()))
        }
        "CrossNamespacePodAffinity" => {
            let mut terms = pod
                .affinity
                .pod_affinity
                .required
                .iter()
                .chain(&pod.affinity.pod_anti_affinity.required);
            terms.any(|term| !term.namespaces.is_empty() || term.namespace_selector.is_some())
        }
        _ => false,
    };
    let plain = quota.spec.scopes.iter().map(|name| Requirement {
        key: name.clone(),
        operator: "Exists".to_owned(),
        values: Vec::new(),
    });
    plain
        .chain(quota.spec.scope_selector.match_expressions.iter().cloned())
        .all(|wanted| holds(&wanted))
}

struct Site<'a> {
    scope: &'a Scope<'a>,
    name: &'a str,
    key: &'a str,
    hard: &'a Quantity,
    used: i128,
}

impl Site<'_> {
    fn unset(&self, side: Side, resource: &str, report: &mut Report) {
        let Self {
            scope, name, key, ..
        } = self;
        if !matches!(resource, "cpu" | "memory") || scope.pod.resources != Default::default() {
            return;
        }
        let demand = &scope.demand;
        let (certainty, doubt) = if demand.has_all_ranges {
            (scope.pod_refusal(), "no LimitRange fills it in")
        } else {
            (Certainty::Probable, "no LimitRange in sight fills it in")
        };
        for (container, _) in scope
            .containers
            .iter()
            .zip(&demand.containers)
            .filter(|(_, own)| !own.side(side).contains_key(resource))
        {
            let field = format!("resources.{}.{resource}", side.field());
            let evidence = format!(
                "ResourceQuota {name:?} tracks {key} and {doubt}, so the API server will refuse its Pods."
            );
            report.add(|| {
                Finding::new(
                    certainty,
                    container.location(&field),
                    "not set",
                    evidence,
                    format!("set {field}, or give the namespace a LimitRange with a default."),
                )
                .about(field)
            });
        }
    }

    fn oversized_claims(&self, report: &mut Report) {
        let Self {
            scope, name, hard, ..
        } = self;
        for (index, template) in scope
            .workload
            .controls
            .volume_claim_templates
            .iter()
            .enumerate()
        {
            let size = template
                .spec
                .resources
                .requests
                .get("storage")
                .filter(|size| size.millis > hard.millis);
            let Some((size, certainty)) =
                size.and_then(|size| Some((size, scope.claim_refusal(template)?)))
            else {
                continue;
            };
            let location = Location::at(format!(
                "spec.volumeClaimTemplates[{index}].spec.resources.requests.storage"
            ));
            let evidence = format!(
                "ResourceQuota {name:?} allows {hard} in all, so the API server will refuse the claim."
            );
            report.add(|| {
                Finding::new(
                    certainty,
                    location,
                    size.to_string(),
                    evidence,
                    "ask for less, or raise the quota.",
                )
            });
        }
    }

    fn exceeded(&self, each: i128) -> Option<Finding> {
        let Self {
            scope,
            name,
            key,
            hard,
            used,
        } = self;
        let count = scope.workload.count.as_ref();
        let pods = i128::from(count.map_or(1, |count| {
            count
                .value
                .min(scope.workload.controls.completions.unwrap_or(i64::MAX))
        }));
        let total = each.saturating_mul(pods);
        // What is in use may be this workload's own, unless we know that it is new.
        let left = if scope.is_new && !scope.workload.is("batch", "CronJob") {
            hard.millis - used
        } else {
            hard.millis
        };
        if total <= left || total == 0 {
            return None;
        }
        let finding = if each > hard.millis {
            let evidence = format!(
                "One Pod needs that, and ResourceQuota {name:?} allows {hard} in all, so the API server will refuse every one."
            );
            Finding::new(
                scope.pod_refusal(),
                scope.location("containers"),
                format!("{key} {}", show(key, each)),
                evidence,
                "ask for less, or raise the quota.",
            )
        } else {
            let room = if total > hard.millis {
                format!("allows {hard} in all")
            } else {
                format!("has {} of {hard} left", show(key, left.max(0)))
            };
            let evidence = format!(
                "ResourceQuota {name:?} {room}, so the API server will refuse the Pods that do not fit."
            );
            let location = count.map_or_else(
                || scope.location("containers"),
                |count| Location::at(&count.field),
            );
            Finding::new(
                Certainty::Waiting,
                location,
                format!("{pods} × {key} {}", show(key, each)),
                evidence,
                "ask for fewer or smaller Pods, or raise the quota.",
            )
        };
        Some(finding.about(format!("{key} {each}")))
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect;
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    fn under(quota: &str, cases: &[(Expect, &str)]) {
        expect_with(
            &super::RULE,
            Evidence::Cluster,
            &format!(
                "given: [{{apiVersion: v1, kind: ResourceQuota, metadata: {{name: q}}, {quota}}}]"
            ),
            cases,
        );
    }

    #[test]
    fn amounts() {
        under(
            "spec: {hard: {cpu: 2}}, status: {used: {cpu: 1}}",
            &[
                (Silent, "resources: {limits: {cpu: 1}}"),
                (Deny("One Pod needs"), "resources: {requests: {cpu: 3}}"),
                (
                    Warn("allows 2 in all"),
                    "replicas: 3, resources: {requests: {cpu: 1}}",
                ),
                (
                    Warn("has 1 of 2 left"),
                    "replicas: 2, resources: {requests: {cpu: 1}}",
                ),
                (
                    Silent,
                    "replicas: 2, resources: {requests: {cpu: 1}}, was: {replicas: 1}",
                ),
                (
                    Deny("\"init\""),
                    "resources: {requests: {cpu: 1}}, initContainers: [{name: init, image: a}]",
                ),
            ],
        );
    }

    #[test]
    fn only_what_is_charged_denies() {
        under(
            "spec: {hard: {limits.nvidia.com/gpu: 1}}",
            &[(Silent, "resources: {limits: {nvidia.com/gpu: 2}}")],
        );
        under(
            "spec: {hard: {cpu: 1}}",
            &[(Warn("requests.cpu"), "image: auto")],
        );
        under(
            "spec: {hard: {pods: 0}}",
            &[
                (Warn("pods 1"), "kind: CronJob, suspend: true"),
                (Silent, "replicas: 0"),
            ],
        );
    }

    #[test]
    fn claim_templates() {
        let asking = |size| {
            format!(
                "kind: StatefulSet, volumeClaimTemplates: [{{spec: {{resources: {{requests: {{storage: {size}}}}}}}}}]"
            )
        };
        under(
            "spec: {hard: {requests.storage: 1Gi}}",
            &[(Deny("2Gi"), &asking("2Gi")), (Silent, &asking("1Gi"))],
        );
    }

    #[test]
    fn scopes() {
        under(
            "spec: {hard: {pods: 0}, scopes: [BestEffort]}",
            &[
                (Deny("pods 1"), ""),
                (Silent, "resources: {requests: {cpu: 1}}"),
            ],
        );
        under(
            "spec: {hard: {cpu: 1}, scopes: [Terminating]}",
            &[(Silent, "kind: Job, activeDeadlineSeconds: 5")],
        );
        under(
            "spec: {hard: {cpu: 1}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}}",
            &[
                (Silent, ""),
                (Deny("requests.cpu"), "priorityClassName: high"),
            ],
        );
    }
}
