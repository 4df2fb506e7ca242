use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::pod::resources::{Amounts, ContainerDemand, Demand, Side};
use crate::analysis::scope::Scope;
use crate::k8s::location::Location;
use crate::k8s::objects::Limit;
use crate::k8s::pod::PodSpec;
use crate::k8s::quantity::show;

pub const RULE: Rule = Rule {
    name: "limit-range",
    outcome: "would never get a Pod",
    advisory: false,
    manual: "\
A LimitRange will refuse the template's Pods or claims.

The API server accepts such a workload, and only its controller's events tell why no Pod appears. The
rule fills in defaults as the API server does, and checks minimums, maximums and ratios for each
container and for the Pod, a request above a defaulted limit, and the size of claim templates
whose claims are yet to be made. It only warns if the workload is suspended or has no replicas, or if
an injector sets its resources.",
    example: example!("limit-range"),
    check: Check::Pod(check),
};

fn check(scope: &Scope, report: &mut Report) {
    // The API server has put a Pod to its LimitRanges before we see it.
    if scope.is_admitted_pod {
        return;
    }
    let demand = &scope.demand;
    for (name, range) in &demand.ranges {
        for limit in &range.limits {
            let mut site = Site {
                demand,
                name,
                limit,
                refusal: scope.pod_refusal(),
                report,
            };
            match limit.r#type.as_str() {
                "Container" => {
                    scope
                        .containers
                        .iter()
                        .zip(&demand.containers)
                        .for_each(|(container, own)| {
                            site.bounds(own, &|side, resource| {
                                container
                                    .location(format_args!("resources.{}.{resource}", side.field()))
                            });
                            site.request_over_default(container, own);
                            site.default_over_pod(scope.pod, container, own);
                        })
                }
                "Pod" => {
                    let total = ContainerDemand {
                        requests: demand.total(Side::Requests),
                        limits: demand.total(Side::Limits),
                        is_init: false,
                    };
                    site.bounds(&total, &|_, _| scope.location("containers"));
                }
                "PersistentVolumeClaim" => site.claims(scope),
                _ => {}
            }
        }
    }
}

struct Site<'a> {
    demand: &'a Demand,
    name: &'a str,
    limit: &'a Limit,
    /// What a finding claims where the LimitRange leaves no doubt.
    refusal: Certainty,
    report: &'a mut Report,
}

impl Site<'_> {
    fn add(
        &mut self,
        certainty: Certainty,
        location: Location,
        resource: &str,
        subject: String,
        bound: String,
        fix: String,
    ) {
        if !self.demand.contested.contains(resource) {
            let evidence = format!(
                "LimitRange {:?} {bound} for a {}, so the API server will refuse it.",
                self.name, self.limit.r#type
            );
            let value = format!("{} {resource} {subject}", self.limit.r#type);
            self.report.add(|| {
                Finding::new(
                    certainty,
                    location,
                    subject,
                    evidence,
                    format!("{fix}, or change the LimitRange."),
                )
                .about(value)
            });
        }
    }

    fn bounds(&mut self, own: &ContainerDemand, location: &dyn Fn(Side, &str) -> Location) {
        let limit = self.limit;
        // Another admission step may add a container to the Pod, and another LimitRange a default.
        let if_too_low = if limit.r#type == "Pod" {
            Certainty::Probable
        } else {
            self.refusal
        };
        let if_unset = if self.demand.has_all_ranges {
            if_too_low
        } else {
            Certainty::Probable
        };
        for (bounds, needed, is_max) in [
            (&limit.max, Side::Limits, true),
            (&limit.min, Side::Requests, false),
        ] {
            for (resource, bound) in bounds {
                let says = format!(
                    "allows {} {bound} of {resource}",
                    if is_max { "at most" } else { "no less than" }
                );
                let is_past = |amount: &i128| {
                    if is_max {
                        *amount > bound.millis
                    } else {
                        *amount < bound.millis
                    }
                };
                let mut sides = [needed, Side::Requests, Side::Limits].into_iter();
                if let Some((side, amount)) = sides.find_map(|side| {
                    Some((
                        side,
                        *own.side(side)
                            .get(resource)
                            .filter(|amount| is_past(amount))?,
                    ))
                }) {
                    let (certainty, fix) = if is_max {
                        (self.refusal, "lower")
                    } else {
                        (if_too_low, "raise")
                    };
                    self.add(
                        certainty,
                        location(side, resource),
                        resource,
                        show(resource, amount),
                        says,
                        format!("{fix} it to {bound}"),
                    );
                } else if !own.side(needed).contains_key(resource) {
                    self.add(
                        if_unset,
                        location(needed, resource),
                        resource,
                        "not set".to_owned(),
                        says,
                        format!("set resources.{}.{resource}", needed.field()),
                    );
                }
            }
        }
        for (resource, ratio) in &limit.max_limit_request_ratio {
            let says = format!("allows a {resource} limit of at most {ratio} times the request");
            let amount = |side| {
                own.side(side)
                    .get(resource)
                    .copied()
                    .filter(|amount| *amount > 0)
            };
            let (certainty, subject) = match (amount(Side::Limits), amount(Side::Requests)) {
                (Some(most), Some(least))
                    if most.saturating_mul(1000) <= ratio.millis.saturating_mul(least) =>
                {
                    continue;
                }
                (Some(most), Some(least)) => (
                    if_too_low,
                    format!(
                        "{} with a request of {}",
                        show(resource, most),
                        show(resource, least)
                    ),
                ),
                _ => (if_unset, "not set".to_owned()),
            };
            self.add(
                certainty,
                location(Side::Limits, resource),
                resource,
                subject,
                says,
                "set the request and the limit closer together".to_owned(),
            );
        }
    }

    fn request_over_default(&mut self, container: &ContainerContext, own: &ContainerDemand) {
        for (resource, request) in &container.spec.resources.requests {
            let is_ours =
                self.limit.default.contains_key(resource) || self.limit.max.contains_key(resource);
            let default = own.limits.get(resource).filter(|limit| {
                is_ours
                    && **limit < request.millis
                    && !container.spec.resources.limits.contains_key(resource)
            });
            if let Some(default) = default {
                let says = format!(
                    "sets a default {resource} limit of {}, below that request,",
                    show(resource, *default)
                );
                let location = container.location(format_args!("resources.requests.{resource}"));
                self.add(
                    self.refusal,
                    location,
                    resource,
                    show(resource, request.millis),
                    says,
                    format!("set resources.limits.{resource} to {request} or more"),
                );
            }
        }
    }

    fn default_over_pod(
        &mut self,
        pod: &PodSpec,
        container: &ContainerContext,
        own: &ContainerDemand,
    ) {
        for (resource, most) in pod
            .resources
            .limits
            .iter()
            .filter(|(name, _)| !container.spec.resources.limits.contains_key(*name))
        {
            let is_ours =
                self.limit.default.contains_key(resource) || self.limit.max.contains_key(resource);
            let Some(default) = own
                .limits
                .get(resource)
                .filter(|limit| is_ours && **limit > most.millis)
            else {
                continue;
            };
            let says = format!(
                "sets a default {resource} limit of {}, above the Pod's own limit of {most},",
                show(resource, *default)
            );
            let location = container.location(format_args!("resources.limits.{resource}"));
            self.add(
                self.refusal,
                location,
                resource,
                "not set".to_owned(),
                says,
                format!("set it to {most} or less"),
            );
        }
    }

    fn claims(&mut self, scope: &Scope) {
        for (index, template) in scope
            .workload
            .controls
            .volume_claim_templates
            .iter()
            .enumerate()
        {
            let Some(refusal) = scope.claim_refusal(template) else {
                continue;
            };
            self.refusal = refusal;
            // Only the request counts for a claim, against both bounds.
            let requests: Amounts = template
                .spec
                .resources
                .requests
                .iter()
                .map(|(name, amount)| (name.clone(), amount.millis))
                .collect();
            let location = |_, resource: &str| {
                Location::at(format!(
                    "spec.volumeClaimTemplates[{index}].spec.resources.requests.{resource}"
                ))
            };
            self.bounds(
                &ContainerDemand {
                    limits: requests.clone(),
                    requests,
                    is_init: false,
                },
                &location,
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect;
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    fn under(limit: &str, cases: &[(Expect, &str)]) {
        let given = format!(
            "given: [{{apiVersion: v1, kind: LimitRange, metadata: {{name: r}}, spec: {{limits: [{limit}]}}}}]"
        );
        expect_with(&super::RULE, Evidence::Cluster, &given, cases);
    }

    #[test]
    fn containers_with_their_defaults() {
        under(
            "{type: Container, min: {cpu: 100m}, default: {memory: 128Mi}, maxLimitRequestRatio: {memory: 2}}",
            &[
                (Silent, ""),
                (Deny("no less than 100m"), "resources: {limits: {cpu: 50m}}"),
                (
                    Deny("default memory limit of 128Mi"),
                    "resources: {requests: {memory: 1Gi}}",
                ),
                (
                    Deny("128Mi with a request of 32Mi"),
                    "resources: {requests: {memory: 32Mi}}",
                ),
                (Silent, "resources: {limits: {memory: 1Gi}}"),
            ],
        );
    }

    #[test]
    fn a_pod_that_is_not_made_as_written_gets_a_warning() {
        let over = |case: &str| format!("resources: {{limits: {{cpu: 2}}}}, {case}");
        under(
            "{type: Container, max: {cpu: 1}}",
            &[
                (Deny("at most 1"), &over("kind: CronJob")),
                (Warn("at most 1"), &over("kind: Job, suspend: true")),
                (Warn("at most 1"), &over("replicas: 0")),
                (Warn("at most 1"), &over("image: auto")),
            ],
        );
    }

    #[test]
    fn claims_that_exist_are_not_made_again() {
        let case = "kind: StatefulSet, volumeClaimTemplates: [{metadata: {name: d}, spec: {resources: {requests: {storage: 2Gi}}}}], \
            given: [{apiVersion: v1, kind: LimitRange, metadata: {name: r}, spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 1Gi}}]}}, \
            {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: d-app-0}, spec: {}}]";
        expect_with(
            &super::RULE,
            Evidence::Cluster,
            case,
            &[(Silent, "replicas: 1"), (Deny("1Gi"), "replicas: 2")],
        );
    }

    #[test]
    fn pods_and_claims() {
        under(
            "{type: Pod, max: {cpu: 1}}",
            &[
                (Warn("not set"), ""),
                (
                    Silent,
                    "resources: {limits: {cpu: 600m}}, initContainers: [{name: i, image: a, resources: {limits: {cpu: 600m}}}]",
                ),
                (
                    Deny("1200m"),
                    "resources: {limits: {cpu: 600m}}, initContainers: [{name: i, image: a, restartPolicy: Always, resources: {limits: {cpu: 600m}}}]",
                ),
            ],
        );
        under(
            "{type: PersistentVolumeClaim, max: {storage: 1Gi}}",
            &[(
                Deny("at most 1Gi"),
                "kind: StatefulSet, volumeClaimTemplates: [{spec: {resources: {requests: {storage: 2Gi}}}}]",
            )],
        );
    }
}
