//! The resources that a Pod will ask for, once the API server has filled in its defaults.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::evidence::{Kind, Lookup};
use super::facts::{Limit, LimitRange, RuntimeClass};
use super::quantity::Resources;
use super::scope::Scope;
use super::subject::Duty;
use super::text::Text;

/// In thousandths, by resource.
pub type Amounts = BTreeMap<Text, i128>;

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
            let mut own = ContainerDemand::default();
            own.limits.extend(amounts(&written.limits));
            own.requests.extend(amounts(&written.limits).chain(amounts(&written.requests)));
            let sides = [(Side::Requests, &mut own.requests), (Side::Limits, &mut own.limits)];
            for (side, filled) in sides.into_iter().filter(|_| !demand.ranges.is_empty()) {
                let entries = demand
                    .ranges
                    .iter()
                    .flat_map(|(_, range)| &range.limits)
                    .filter(|limit| limit.r#type == "Container");
                let defaults: Vec<_> = entries
                    .flat_map(|limit| limit.defaults(side))
                    .filter(|(name, _)| !filled.contains_key(name))
                    .collect();
                for (name, amount) in defaults {
                    if *filled.entry(name.clone()).or_insert(amount) != amount {
                        demand.contested.insert(name);
                    }
                }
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
        let (mut running, mut peak) = (Amounts::new(), Amounts::new());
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
        peak.retain(|name, _| !self.contested.contains(name));
        Cow::Owned(peak)
    }

    /// What the scheduler and quotas count: the total, and the runtime's overhead.
    pub fn charged(&self, scope: &Scope, side: Side) -> Cow<'_, Amounts> {
        let mut total = self.total(scope, side);
        let class = runtime_class(scope).present();
        for (name, overhead) in amounts(class.as_ref().map_or(&scope.pod.overhead, |class| &class.overhead.pod_fixed)) {
            if side == Side::Requests || total.contains_key(&name) {
                *total.to_mut().entry(name).or_default() += overhead;
            }
        }
        total
    }
}

pub fn runtime_class(scope: &Scope) -> Lookup<std::sync::Arc<RuntimeClass>> {
    match scope.pod.runtime_class_name.as_str() {
        "" => Lookup::Absent,
        name => scope.cluster.get(&Kind::RuntimeClass, name),
    }
}
