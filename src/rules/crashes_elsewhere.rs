use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::scope::Scope;
use crate::evidence::pods::workload_key;
use crate::evidence::spec_summary::launch_key;
use crate::text::{counted, list};

pub const RULE: Rule = Rule {
    name: "crashes-elsewhere",
    outcome: "would crash-loop",
    advisory: true,
    manual: "\
The same image and command line crash-loop wherever they run in the cluster, as when a broken build is promoted from staging.

One ready pod with that image and command line is enough to silence it, and the workload's own pods do not count. Another
namespace's crashes count only for a user who may list its pods. Only the webhook runs this rule.",
    example: example!("crashes-elsewhere"),
    check: Check::Container(check),
};

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let Some(visible) = scope.visible_namespaces else {
        return;
    };
    let own = workload_key(&scope.workload.kind, scope.workload.name());
    let mut crashes = scope.cluster.crashes_of(launch_key(container.spec), own);
    crashes
        .retain(|namespace, _| namespace == scope.cluster.namespace || visible.contains(namespace));
    let Some(first) = crashes.keys().next() else {
        return;
    };
    let places =
        list(crashes.iter().map(|(namespace, pods)| {
            format!("{} in namespace {namespace:?}", counted(*pods, "pod"))
        }));
    let evidence =
        format!("With this command line it crash-loops everywhere that it runs: {places}.");
    let fix = format!("find out why before you roll it out: seaworthy audit -n {first}");
    report.add(|| {
        Finding::new(
            Certainty::Probable,
            container.location("image"),
            &container.spec.image,
            evidence,
            fix,
        )
    });
}
