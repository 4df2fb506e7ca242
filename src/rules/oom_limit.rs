use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::scope::Scope;
use crate::evidence::pods::PodFact;
use crate::k8s::quantity::show;
use crate::text::counted;

pub const RULE: Rule = Rule {
    name: "oom-limit",
    outcome: "would be OOM-killed",
    advisory: true,
    manual: "\
An update keeps or lowers a memory limit at which the workload's pods are being OOM-killed.

It goes by the last termination, within a day, of each container in the workload's present pods.",
    example: example!("oom-limit"),
    check: Check::Container(check),
};

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let Some(limit) = scope
        .memory_limit(container)
        .filter(|limit| !scope.is_new && limit.millis > 0)
    else {
        return;
    };
    let (kills, _) = scope.cluster.collect(|pod: &PodFact| {
        let kill = pod.oom_kills.iter().find(|kill| {
            kill.container == container.spec.name
                && kill.workload.0 == scope.workload.kind
                && kill.workload.1 == scope.workload.name()
        })?;
        (kill.limit >= limit.units()).then_some(kill.limit)
    });
    if let Some(highest) = kills.iter().map(|(_, limit)| *limit).max() {
        let evidence = format!(
            "It is being OOM-killed at {} in {}, and this limit is no higher.",
            show("memory", highest * 1000),
            counted(kills.len(), "pod")
        );
        let fix = format!(
            "raise the limit, to {} for a start, or find what uses the memory.",
            show("memory", highest * 2000)
        );
        report.add(|| {
            Finding::new(
                Certainty::Probable,
                container.location("resources.limits.memory"),
                &limit.text,
                evidence,
                fix,
            )
            .about(limit.millis.to_string())
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn only_this_workloads_pods_count() {
        expect_with(
            &super::RULE,
            Evidence::Cluster,
            "resources: {limits: {memory: 64Mi}}, was: {}",
            &[
                (
                    Warn("OOM-killed at 128Mi"),
                    "given: [{oomKilledPod: app, limit: 128Mi}]",
                ),
                (Silent, "given: [{oomKilledPod: app-worker, limit: 128Mi}]"),
            ],
        );
    }
}
