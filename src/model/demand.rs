//! The resources that a Pod will ask for, once the API server has filled in its defaults.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::evidence::{Kind, Lookup};
use super::facts::{Limit, LimitRange, RuntimeClass};
use super::finding::Claim;
use super::quantity::Resources;
use super::scope::Scope;
use super::sorted_map::SortedMap;
use super::subject::Duty;
use super::text::Text;
use super::volume::ClaimTemplate;

/// In thousandths, by resource.
pub type Amounts = SortedMap<i128>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Requests,
    Limits,
}

impl Side {
    pub fn field(self) -> &'static str {
        if self == Self::Requests { "requests" } else { "limits" }
    }
}

#[derive(Debug, Default)]
pub struct ContainerDemand {
    pub requests: Amounts,
    pub limits: Amounts,
}

impl ContainerDemand {
    pub fn side(&self, side: Side) -> &Amounts {
        if side == Side::Requests { &self.requests } else { &self.limits }
    }
}

#[derive(Debug, Default)]
pub struct Demand {
    /// In the order of the scope's containers.
    pub containers: Vec<ContainerDemand>,
    pub ranges: Vec<(String, LimitRange)>,
    /// There can be no other LimitRange, so what is unset now stays unset.
    pub has_all_ranges: bool,
    /// Resources for which LimitRanges give different defaults. Which one wins is not defined.
    pub contested: BTreeSet<Text>,
}

fn amounts(resources: &Resources) -> impl Iterator<Item = (Text, i128)> {
    resources.iter().map(|(name, amount)| (name.clone(), amount.millis))
}

impl Limit {
    /// As the API server completes them: a maximum is the default limit, and that or a minimum the default request.
    fn defaults(&self, side: Side) -> Amounts {
        let limits = amounts(&self.max).chain(amounts(&self.default));
        match side {
            Side::Limits => limits.collect(),
            Side::Requests => amounts(&self.min).chain(limits).chain(amounts(&self.default_request)).collect(),
        }
    }
}

impl Demand {
    pub fn of(scope: &Scope) -> Self {
        let (ranges, has_all_ranges) =
            scope.cluster.collect(&Kind::LimitRange, |range: &LimitRange| Some(range.clone()));
        let mut demand = Self { ranges, has_all_ranges, ..Self::default() };
        for container in &scope.containers {
            let written = &container.spec.resources;
            let unrequested = amounts(&written.limits).filter(|(name, _)| !written.requests.contains_key(name));
            let mut own = ContainerDemand {
                limits: amounts(&written.limits).collect(),
                requests: amounts(&written.requests).chain(unrequested).collect(),
            };
            let sides = [(Side::Requests, &mut own.requests), (Side::Limits, &mut own.limits)];
            for (side, filled) in sides.into_iter().filter(|_| !demand.ranges.is_empty()) {
                let entries = demand
                    .ranges
                    .iter()
                    .flat_map(|(_, range)| &range.limits)
                    .filter(|limit| limit.r#type == "Container");
                let mut added = BTreeMap::new();
                for limit in entries {
                    for (name, amount) in limit.defaults(side).iter().filter(|(name, _)| !filled.contains_key(name)) {
                        if added.entry(name.clone()).or_insert(*amount) != amount {
                            demand.contested.insert(name.clone());
                        }
                    }
                }
                *filled = filled.iter().cloned().chain(added).collect();
            }
            demand.containers.push(own);
        }
        demand
    }

    /// For the whole Pod: the larger of all that run together, and of each init container with the sidecars before it.
    pub fn total(&self, scope: &Scope, side: Side) -> Cow<'_, Amounts> {
        let pod_level =
            if side == Side::Requests { &scope.pod.resources.requests } else { &scope.pod.resources.limits };
        if let ([only], true) = (self.containers.as_slice(), pod_level.is_empty() && self.contested.is_empty()) {
            return Cow::Borrowed(only.side(side));
        }
        let (mut running, mut peak) = (BTreeMap::<Text, i128>::new(), BTreeMap::<Text, i128>::new());
        for (container, demand) in scope.containers.iter().zip(&self.containers) {
            for (name, amount) in demand.side(side) {
                let together = running.get(name).unwrap_or(&0) + amount;
                if container.duty != Duty::Init {
                    running.insert(name.clone(), together);
                }
                let most = peak.entry(name.clone()).or_default();
                *most = together.max(*most);
            }
        }
        peak.extend(amounts(pod_level));
        Cow::Owned(peak.into_iter().filter(|(name, _)| !self.contested.contains(name)).collect())
    }

    /// What the scheduler and quotas count: the total, and the runtime's overhead.
    pub fn charged(&self, scope: &Scope, side: Side) -> Cow<'_, Amounts> {
        let (total, class) = (self.total(scope, side), runtime_class(scope).present());
        let overhead = class.as_ref().map_or(&scope.pod.overhead, |class| &class.overhead.pod_fixed);
        if overhead.is_empty() {
            return total;
        }
        let raised = amounts(overhead).filter_map(|(name, overhead)| {
            let own = total.get(&name).copied().or((side == Side::Requests).then_some(0))?;
            Some((name, own + overhead))
        });
        Cow::Owned(total.iter().cloned().chain(raised).collect())
    }
}

/// What it means that a LimitRange or quota would refuse the Pod as it is written.
pub fn pod_refusal(scope: &Scope) -> Claim {
    match (scope.supplied.resources, scope.workload.is_dormant()) {
        (true, _) => Claim::Probable,
        (_, true) => Claim::Waiting,
        _ => Claim::Contradicted,
    }
}

/// The same for a StatefulSet's claims. `None` if it finds them all made, as it does when it is installed again.
pub fn claim_refusal(scope: &Scope, template: &ClaimTemplate) -> Option<Claim> {
    const MAX_LOOKED_UP: i64 = 16;
    let replicas = scope.workload.count.as_ref().map_or(1, |count| count.value);
    let find = |ordinal: i64| {
        let name = format!("{}-{}-{ordinal}", template.metadata.name, scope.workload.name());
        scope.cluster.find(&Kind::PersistentVolumeClaim, &name)
    };
    match (0..replicas.clamp(1, MAX_LOOKED_UP)).map(find).find(|found| !found.is_present())? {
        _ if scope.workload.is_dormant() => Some(Claim::Waiting),
        Lookup::Absent => Some(Claim::Contradicted),
        _ => Some(Claim::Probable),
    }
}

pub fn runtime_class(scope: &Scope) -> Lookup<std::sync::Arc<RuntimeClass>> {
    match scope.pod.runtime_class_name.as_str() {
        "" => Lookup::Absent,
        name => scope.cluster.get(&Kind::RuntimeClass, name),
    }
}
