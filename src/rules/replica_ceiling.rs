use super::finding::{Edit, Finding, Patch};
use super::rule::{Check, Report, Rule, example};
use crate::analysis::annotations::MAX_REPLICAS_ANNOTATION;
use crate::analysis::certainty::Certainty;
use crate::analysis::scope::Scope;
use crate::evidence::lookup::Lookup;
use crate::k8s::location::Location;
use crate::k8s::objects::Autoscaler;

pub const RULE: Rule = Rule {
    name: "replica-ceiling",
    outcome: "asks for too many pods",
    advisory: false,
    manual: "\
Replicas, a Job's parallelism, `kubectl scale` or an HPA's maxReplicas is above the ceiling.

The ceiling is `replicas.max` in the policy, 100 by default. The annotation
`seaworthy.dev/max-replicas` raises it for one workload, up to `replicas.hardMax`. A Scale and an HPA
go by the annotation on the workload that they scale; an HPA may also have its own, which it needs
where it is applied or dry-run before that workload, as by Flux.

Lowering a count always passes, and so does scaling within the range of an existing HPA. A Job counts
as no more pods than its `completions`.

Under `patch` it clamps the count to the ceiling, never below what is already running, and says so in
a warning.",
    example: example!("replica-ceiling"),
    check: Check::Object(check),
};

fn check(scope: &Scope, report: &mut Report) {
    let (workload, settings) = (scope.workload, scope.settings);
    let Some(count) = &workload.count else { return };
    let pods_of = |value: i64, completions: Option<i64>| value.min(completions.unwrap_or(i64::MAX));
    let wanted = pods_of(count.value, workload.controls.completions);
    let before =
        scope.previous.and_then(|old| Some(pods_of(old.count.as_ref()?.value, old.controls.completions))).unwrap_or(0);
    let own = workload.annotations(MAX_REPLICAS_ANNOTATION).next();
    if wanted <= before || wanted <= settings.max_replicas {
        return;
    }
    let (is_autoscaler, (_, kind, name)) = (workload.is_autoscaler(), workload.scaled());
    let parent = scope.cluster.parent_of(workload, &settings.workloads);
    let annotation =
        own.or(parent.as_ref().and_then(|parent| Some(parent.annotations.get(MAX_REPLICAS_ANNOTATION)?.as_str())));
    let raised = annotation.and_then(|text| text.trim().parse::<i64>().ok()).filter(|number| *number >= 0);
    let ceiling = raised.unwrap_or(0).max(settings.max_replicas).min(settings.hard_max_replicas);
    if wanted <= ceiling {
        return;
    }
    let covers = |autoscaler: &Autoscaler| {
        let target = &autoscaler.scale_target_ref;
        target.kind == kind && target.name == name && wanted <= autoscaler.max_replicas
    };
    let in_range = if is_autoscaler || workload.is_job() { Lookup::Absent } else { scope.cluster.any(covers) };
    if in_range.is_present() {
        return;
    }

    let is_past_all = wanted > settings.hard_max_replicas;
    let is_unsure = workload.is_scale && !is_past_all && (parent.is_none() || !in_range.is_absent());
    let note = match (annotation, raised) {
        _ if is_unsure => " Its annotation or an HPA may allow it, but they could not be read.".to_owned(),
        (Some(text), None) => format!(" Its {MAX_REPLICAS_ANNOTATION}, {text:?}, is not a whole number."),
        _ => String::new(),
    };
    let holder = if workload.is_scale { format!("{kind} {name:?}") } else { "it".to_owned() };
    let fix = match is_past_all {
        true => format!(
            "ask for {ceiling} or fewer. Above {}, replicas.hardMax in the policy must be raised as well as {MAX_REPLICAS_ANNOTATION}.",
            settings.hard_max_replicas
        ),
        false => {
            format!("ask for {ceiling} or fewer, or annotate {holder} with {MAX_REPLICAS_ANNOTATION}: \"{wanted}\".")
        }
    };
    let clamped = ceiling.max(before);
    let mut edits = vec![Edit::Set { field: count.field.to_string(), value: clamped.into() }];
    if is_autoscaler && workload.controls.min_replicas.is_some_and(|least| least > clamped) {
        edits.push(Edit::Set { field: "spec.minReplicas".to_owned(), value: clamped.into() });
    }
    // Knative writes this for "no maximum", and nobody would read a refusal.
    let is_unsure = is_unsure
        || (is_autoscaler
            && count.value == i64::from(i32::MAX)
            && workload.metadata.controller().is_some_and(|owner| !owner.is_built_in()));
    let patch =
        (!is_unsure).then(|| Patch::new(format!("clamped {} from {} to {clamped}", count.field, count.value), edits));
    let certainty = if is_unsure { Certainty::Probable } else { Certainty::OverLimit };
    let evidence = format!("That is above the ceiling of {ceiling}.{note}");
    report.add(|| {
        Finding::new(certainty, Location::at(&count.field), count.value.to_string(), evidence, fix)
            .about(wanted.to_string())
            .patch(patch)
    });
}

#[cfg(test)]
mod tests {
    use crate::testing::Evidence::*;
    use crate::testing::Expect::*;
    use crate::testing::{expect, patched};

    #[test]
    fn ceilings() {
        expect(
            &super::RULE,
            Cluster,
            &[
                (Silent, "replicas: 100"),
                (Deny("ceiling of 100"), "replicas: 101"),
                (Deny("ceiling of 1000"), "replicas: 2000, annotations: {seaworthy.dev/max-replicas: '5000'}"),
                (Deny("not a whole number"), "replicas: 200, annotations: {seaworthy.dev/max-replicas: many}"),
                (Deny("jobTemplate.spec.parallelism"), "kind: CronJob, parallelism: 200"),
                (Silent, "kind: Job, parallelism: 5000, completions: 10"),
                (Silent, "replicas: 150, was: {replicas: 200}"),
                (Deny("201"), "replicas: 201, was: {replicas: 200}"),
                (
                    Silent,
                    "replicas: 150, given: [{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: h}, spec: {maxReplicas: 150, scaleTargetRef: {kind: Deployment, name: app}}}]",
                ),
            ],
        );
    }

    #[test]
    fn clamping_never_scales_down() {
        let policy = "rules: {replica-ceiling: patch}";
        assert_eq!(patched("replicas: 4000", policy)["spec"]["replicas"], 100);
        assert_eq!(patched("replicas: 4000, was: {replicas: 150}", policy)["spec"]["replicas"], 150);
    }
}
