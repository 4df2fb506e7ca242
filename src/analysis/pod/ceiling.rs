//! How many replicas a workload may ask for, and what lifts that.

use crate::analysis::annotations::MAX_REPLICAS_ANNOTATION;
use crate::analysis::scope::Scope;
use crate::evidence::facts::Scalable;
use crate::evidence::lookup::Lookup;
use crate::k8s::kind::{CustomWorkload, Kind};
use crate::k8s::objects::Autoscaler;
use crate::k8s::workload::Workload;

pub struct Ceiling {
    pub replicas: i64,
    /// The Namespace's annotation sets it.
    pub is_namespaces: bool,
    /// An annotation of the workload's that is no whole number.
    pub bad_annotation: Option<String>,
    /// The workload that a Scale or an autoscaler scales could be read.
    pub has_parent: bool,
}

fn whole_number(text: &str) -> Option<i64> {
    text.trim().parse().ok().filter(|number| *number >= 0)
}

/// For a workload with no annotation of its own, and whether the Namespace sets it.
pub fn default_ceiling(scope: &Scope) -> (i64, bool) {
    let namespace = (!scope.cluster.namespace.is_empty())
        .then(|| scope.cluster.own_namespace().present())
        .flatten();
    let set = namespace
        .and_then(|namespace| whole_number(namespace.annotations.get(MAX_REPLICAS_ANNOTATION)?));
    (
        set.unwrap_or(scope.settings.max_replicas)
            .min(scope.settings.hard_max_replicas),
        set.is_some(),
    )
}

impl Ceiling {
    pub fn of(scope: &Scope) -> Self {
        let (default, is_namespaces) = default_ceiling(scope);
        let parent = scope
            .cluster
            .parent_of(scope.workload, &scope.settings.workloads);
        let of_parent = parent
            .as_ref()
            .and_then(|parent| parent.annotations.get(MAX_REPLICAS_ANNOTATION));
        let annotation = scope
            .workload
            .annotations(MAX_REPLICAS_ANNOTATION)
            .next()
            .or(of_parent.map(String::as_str));
        let raised = annotation.and_then(whole_number);
        let replicas = if scope.settings.is_ceiling_fixed {
            default
        } else {
            raised
                .unwrap_or(0)
                .max(default)
                .min(scope.settings.hard_max_replicas)
        };
        Self {
            replicas,
            is_namespaces: is_namespaces && replicas == default,
            bad_annotation: annotation.filter(|_| raised.is_none()).map(str::to_owned),
            has_parent: parent.is_some(),
        }
    }
}

/// Whether it is the HPA that an operator derives from an object whose maximum has been checked already.
pub fn is_derived_autoscaler(workload: &Workload, custom: &[CustomWorkload]) -> bool {
    let owner = workload
        .metadata
        .operator()
        .filter(|_| workload.is("autoscaling", "HorizontalPodAutoscaler"));
    owner.is_some_and(|owner| {
        custom
            .iter()
            .any(|entry| entry.autoscaler_owner.as_ref() == Some(&owner.kind))
    })
}

/// Whether an autoscaler of the workload, or the object that it is derived from, already asks for so many.
pub fn is_in_granted_range(scope: &Scope, wanted: i64) -> Lookup<()> {
    let (workload, settings) = (scope.workload, scope.settings);
    let (group, kind, name) = workload.scaled();
    let is_within_hard_max = wanted <= settings.hard_max_replicas;
    let owner = workload.metadata.operator().filter(|_| scope.is_derived);
    let source = owner.and_then(|owner| {
        scope.cluster.scalable(
            &Kind::named(owner.group(), &owner.kind, &settings.workloads)?,
            &owner.name,
        )
    });
    let covers = |other: &Scalable| {
        other.count >= Some(wanted)
            && other
                .target
                .as_deref()
                .is_some_and(|target| target.0 == kind && target.1 == name)
    };
    let mut custom = settings
        .workloads
        .iter()
        .filter(|entry| entry.target.is_some() && entry.group == group);
    if source.is_some_and(|source| source.count >= Some(wanted)) {
        return Lookup::Present(());
    } else if workload.is_autoscaler() || workload.is_job() {
        return Lookup::Absent;
    } else if custom.any(|entry| scope.cluster.has_custom(entry, covers)) {
        return Lookup::Present(());
    }
    // Anyone can forge an HPA's owner, and with one its maximum is not checked.
    scope.cluster.any(|autoscaler: &Autoscaler| {
        autoscaler.scales(workload)
            && wanted <= autoscaler.max_replicas
            && (is_within_hard_max || !autoscaler.is_derived)
    })
}
