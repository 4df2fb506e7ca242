use super::finding::{Edit, Finding, Patch};
use super::rule::{Check, Report, Rule, example};
use crate::analysis::annotations::MAX_REPLICAS_ANNOTATION;
use crate::analysis::certainty::Certainty;
use crate::analysis::pod::ceiling::{
    Ceiling, default_ceiling, is_derived_autoscaler, is_in_granted_range,
};
use crate::analysis::scope::Scope;
use crate::k8s::kind::CustomWorkload;
use crate::k8s::location::Location;
use crate::k8s::workload::{Count, Workload};

pub const RULE: Rule = Rule {
    name: "replica-ceiling",
    outcome: "asks for too many pods",
    advisory: false,
    manual: "\
Replicas, a Job's parallelism, `kubectl scale` or an autoscaler's maximum is above the ceiling.

The ceiling is `replicas.max` in the policy, 100 by default. The annotation `seaworthy.dev/max-replicas` on a Namespace
sets it for all in that namespace, and on a workload raises it for that one, in either case up to `replicas.hardMax`. Only a
waiver in the policy lifts `hardMax`. A Scale and an autoscaler go by the annotation on the workload that they scale; an
autoscaler may also have its own, which it needs where it is applied or dry-run before that workload, as by Flux.
If the policy's `neverWaiveByAnnotation` covers this rule, only the Namespace's annotation counts.

It covers the policy's custom kinds, such as those of KEDA, Knative and the GitHub Actions runners, and warns where a maximum
is left out and so is unlimited. An HPA that is derived from one of them is not checked again. Any other kind with a scale
subresource may count something other than Pods, so it warns above the ceiling and is denied only above `hardMax`.

Lowering a count always passes, and so does scaling within the range of an existing HPA. A Job counts
as no more pods than its `completions`.

Under `patch` it clamps the count to the ceiling, never below what is already running, and says so in
a warning.",
    example: example!("replica-ceiling"),
    check: Check::Count(check),
};

fn check(scope: &Scope, report: &mut Report) {
    let (workload, settings) = (scope.workload, scope.settings);
    let entry = CustomWorkload::find(&settings.workloads, &workload.group, &workload.kind);
    report.add(|| unlimited(scope, entry?));
    let Some(count) = &workload.count else {
        return;
    };
    let pods_of = |workload: &Workload| {
        let value = workload
            .count
            .as_ref()
            .filter(|_| !is_derived_autoscaler(workload, &settings.workloads))?
            .value;
        Some(
            value
                .saturating_mul(workload.parallelism.unwrap_or(1).max(1))
                .min(workload.controls.completions.unwrap_or(i64::MAX)),
        )
    };
    let (wanted, before) = (
        pods_of(workload).unwrap_or(0),
        scope.previous.and_then(pods_of).unwrap_or(0),
    );
    if wanted <= before || wanted <= default_ceiling(scope).0 {
        return;
    }
    let ceiling = Ceiling::of(scope);
    if wanted <= ceiling.replicas {
        return;
    }
    let in_range = is_in_granted_range(scope, wanted);
    if in_range.is_present() {
        return;
    }

    let is_past_hard_max = wanted > settings.hard_max_replicas;
    let is_unsure = match workload.is_scale {
        true if is_past_hard_max => scope.is_derived && !in_range.is_absent(),
        true => !ceiling.has_parent || !in_range.is_absent(),
        false => false,
    };
    let is_discovered = entry.is_some_and(|entry| entry.is_discovered);
    let (certainty, note) = match &ceiling.bad_annotation {
        _ if is_discovered && !is_past_hard_max => (
            Certainty::Flawed,
            " This kind may count something other than Pods, so it is admitted.".to_owned(),
        ),
        _ if is_unsure => (
            Certainty::Probable,
            " Its annotation or an HPA may allow it, but they could not be read.".to_owned(),
        ),
        Some(text) => (
            Certainty::OverLimit,
            format!(" Its {MAX_REPLICAS_ANNOTATION}, {text:?}, is not a whole number."),
        ),
        None => (Certainty::OverLimit, String::new()),
    };
    let source = if ceiling.is_namespaces {
        ", which the Namespace's annotation sets"
    } else {
        ""
    };
    let product = if wanted > count.value {
        format!("With its parallelism, that makes {wanted} Pods. ")
    } else {
        String::new()
    };
    let evidence = format!(
        "{product}That is above the ceiling of {}{source}.{note}",
        ceiling.replicas
    );
    let may_clamp = certainty == Certainty::OverLimit
        && !is_discovered
        && !scope.is_derived
        && !count.field.ends_with(']')
        && product.is_empty();
    let finding = Finding::new(
        certainty,
        Location::at(&count.field),
        count.value.to_string(),
        evidence,
        fix(scope, wanted, &ceiling),
    );
    let patch = may_clamp.then(|| clamp(workload, count, ceiling.replicas.max(before)));
    report.add(|| {
        Finding {
            is_past_hard_max,
            ..finding
        }
        .about(wanted.to_string())
        .patch(patch)
    });
}

fn fix(scope: &Scope, wanted: i64, Ceiling { replicas, .. }: &Ceiling) -> String {
    let (workload, hard_max) = (scope.workload, scope.settings.hard_max_replicas);
    if wanted > hard_max {
        return format!(
            "ask for {replicas} or fewer. Above {hard_max}, replicas.hardMax in the policy must be raised as well as {MAX_REPLICAS_ANNOTATION}."
        );
    }
    if scope.settings.is_ceiling_fixed {
        return format!(
            "ask for {replicas} or fewer, or ask the platform team to raise {MAX_REPLICAS_ANNOTATION} on the Namespace."
        );
    }
    let holder = if workload.is_scale {
        format!("{} {:?}", workload.kind, workload.name())
    } else {
        "it".to_owned()
    };
    format!(
        "ask for {replicas} or fewer, or annotate {holder} with {MAX_REPLICAS_ANNOTATION}: \"{wanted}\"."
    )
}

fn clamp(workload: &Workload, count: &Count, to: i64) -> Patch {
    let mut edits = vec![Edit::Set {
        field: count.field.clone(),
        value: to.into(),
    }];
    if workload
        .controls
        .min_replicas
        .is_some_and(|least| least > to)
    {
        edits.push(Edit::Set {
            field: "spec.minReplicas".to_owned(),
            value: to.into(),
        });
    }
    Patch::new(
        format!("clamped {} from {} to {to}", count.field, count.value),
        edits,
    )
}

fn unlimited(scope: &Scope, entry: &CustomWorkload) -> Option<Finding> {
    let field = entry.count_field().filter(|_| entry.unlimited_by_default)?;
    let workload = scope.workload;
    let written = entry
        .replicas_annotations
        .iter()
        .find_map(|key| workload.template.metadata.annotations.get(key));
    // A written 0 beats the cluster's default.
    let is_zero = written.is_some_and(|value| value.trim() == "0");
    let has_maximum = if entry.replicas.is_some() {
        workload.count.is_some()
    } else {
        written.is_some() && !is_zero
    };
    if has_maximum {
        return None;
    }
    let of_cluster = entry
        .default_from
        .as_ref()
        .filter(|_| !is_zero)
        .and_then(|key| scope.cluster.foreign_text(key)?.trim().parse::<i64>().ok());
    let fix = format!("set it, to {} or fewer.", default_ceiling(scope).0);
    let evidence = format!(
        "With no maximum, this {} has no limit on its pods.",
        entry.kind
    );
    let finding = Finding::new(
        Certainty::Flawed,
        Location::at(&field),
        if is_zero { "0" } else { "not set" },
        evidence,
        fix,
    );
    of_cluster
        .is_none_or(|maximum| maximum <= 0)
        .then(|| finding.outcome("has no maximum"))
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
                (
                    Deny("ceiling of 1000"),
                    "replicas: 2000, annotations: {seaworthy.dev/max-replicas: '5000'}",
                ),
                (
                    Deny("not a whole number"),
                    "replicas: 200, annotations: {seaworthy.dev/max-replicas: many}",
                ),
                (
                    Deny("jobTemplate.spec.parallelism"),
                    "kind: CronJob, parallelism: 200",
                ),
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
        assert_eq!(
            patched("replicas: 4000, was: {replicas: 150}", policy)["spec"]["replicas"],
            150
        );
    }
}
