//! The resources that a Pod will ask for, once the API server has filled in its defaults.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::evidence::cluster::Cluster;
use crate::k8s::objects::{Limit, LimitRange, RuntimeClass};
use crate::k8s::pod::PodSpec;
use crate::k8s::quantity::{Requirements, Resources};

/// In thousandths, by resource.
pub type Amounts = BTreeMap<String, i128>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Requests,
    Limits,
}

impl Side {
    pub fn field(self) -> &'static str {
        if self == Self::Requests {
            "requests"
        } else {
            "limits"
        }
    }
}

#[derive(Debug, Default)]
pub struct ContainerDemand {
    pub requests: Amounts,
    pub limits: Amounts,
    /// It ends before the next container starts.
    pub is_init: bool,
}

impl ContainerDemand {
    pub fn side(&self, side: Side) -> &Amounts {
        if side == Side::Requests {
            &self.requests
        } else {
            &self.limits
        }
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
    pub contested: BTreeSet<String>,
    pod_level: Requirements,
    overhead: Resources,
}

fn amounts(resources: &Resources) -> impl Iterator<Item = (String, i128)> {
    resources
        .iter()
        .map(|(name, amount)| (name.clone(), amount.millis))
}

impl Limit {
    /// As the API server completes them: a maximum is the default limit, and that or a minimum the default request.
    fn defaults(&self, side: Side) -> Amounts {
        let limits = amounts(&self.max).chain(amounts(&self.default));
        match side {
            Side::Limits => limits.collect(),
            Side::Requests => amounts(&self.min)
                .chain(limits)
                .chain(amounts(&self.default_request))
                .collect(),
        }
    }
}

impl Demand {
    pub fn of(pod: &PodSpec, cluster: &Cluster) -> Self {
        let (ranges, has_all_ranges) = cluster.collect(|range: &LimitRange| Some(range.clone()));
        let class = runtime_class(pod, cluster);
        let overhead = class.map_or_else(
            || pod.overhead.clone(),
            |class| class.overhead.pod_fixed.clone(),
        );
        let mut demand = Self {
            ranges,
            has_all_ranges,
            overhead,
            pod_level: pod.resources.clone(),
            ..Self::default()
        };
        for (index, container) in pod.all_containers().enumerate() {
            let written = &container.resources;
            let unrequested =
                amounts(&written.limits).filter(|(name, _)| !written.requests.contains_key(name));
            let mut own = ContainerDemand {
                is_init: index < pod.init_containers.len() && container.restart_policy != "Always",
                limits: amounts(&written.limits).collect(),
                requests: amounts(&written.requests).chain(unrequested).collect(),
            };
            let sides = [
                (Side::Requests, &mut own.requests),
                (Side::Limits, &mut own.limits),
            ];
            for (side, filled) in sides.into_iter().filter(|_| !demand.ranges.is_empty()) {
                let entries = demand
                    .ranges
                    .iter()
                    .flat_map(|(_, range)| &range.limits)
                    .filter(|limit| limit.r#type == "Container");
                let mut added = BTreeMap::new();
                for limit in entries {
                    for (name, amount) in limit
                        .defaults(side)
                        .iter()
                        .filter(|(name, _)| !filled.contains_key(*name))
                    {
                        if added.entry(name.clone()).or_insert(*amount) != amount {
                            demand.contested.insert(name.clone());
                        }
                    }
                }
                filled.extend(added);
            }
            demand.containers.push(own);
        }
        demand
    }

    /// For the whole Pod: the larger of all that run together, and of each init container with the sidecars before it.
    pub fn total(&self, side: Side) -> Amounts {
        let pod_level = if side == Side::Requests {
            &self.pod_level.requests
        } else {
            &self.pod_level.limits
        };
        let (mut running, mut peak) = (
            BTreeMap::<String, i128>::new(),
            BTreeMap::<String, i128>::new(),
        );
        for demand in &self.containers {
            for (name, amount) in demand.side(side) {
                let together = running.get(name).unwrap_or(&0) + amount;
                if !demand.is_init {
                    running.insert(name.clone(), together);
                }
                let most = peak.entry(name.clone()).or_default();
                *most = together.max(*most);
            }
        }
        // A lone limit of the Pod becomes its request, unless its containers have some.
        let lone_limits: Vec<_> = amounts(&self.pod_level.limits)
            .filter(|(name, _)| side == Side::Requests && !peak.contains_key(name))
            .collect();
        peak.extend(lone_limits.into_iter().chain(amounts(pod_level)));
        peak.into_iter()
            .filter(|(name, _)| !self.contested.contains(name))
            .collect()
    }

    /// What the scheduler and quotas count: the total, and the runtime's overhead.
    pub fn charged(&self, side: Side) -> Amounts {
        let mut total = self.total(side);
        for (name, overhead) in amounts(&self.overhead) {
            if side == Side::Requests || total.contains_key(&name) {
                *total.entry(name).or_default() += overhead;
            }
        }
        total
    }
}

pub fn runtime_class(pod: &PodSpec, cluster: &Cluster) -> Option<Arc<RuntimeClass>> {
    (!pod.runtime_class_name.is_empty()).then(|| cluster.get(&pod.runtime_class_name).present())?
}
