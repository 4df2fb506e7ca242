use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::scope::Scope;
use crate::evidence::lookup::Lookup;
use crate::k8s::location::Location;
use crate::k8s::objects::Crd;
use crate::text::list;

pub const RULE: Rule = Rule {
    name: "required-crd",
    outcome: "would not find an API that it needs",
    advisory: false,
    manual: "\
A CRD that the workload says it needs is absent, or does not serve the version that it needs.

List them in the annotation `seaworthy.dev/requires`, as `plural.group` or `plural.group/version`. An
absent CRD gets a warning, since it may be later in the same apply. One that does not serve the version
denies: Helm, for one, never upgrades the CRDs that it has installed.",
    example: example!("required-crd"),
    check: Check::Object(check),
};

const ANNOTATION: &str = "seaworthy.dev/requires";

fn check(scope: &Scope, report: &mut Report) {
    for wanted in scope.workload.annotation_items(ANNOTATION).take(64) {
        let (name, version) = wanted.split_once(['/', '@', ':']).unwrap_or((wanted, ""));
        let (certainty, evidence, fix) = match scope.cluster.get::<Crd>(name) {
            _ if !name.contains('.') || name.contains(char::is_uppercase) => (
                Certainty::Flawed,
                "That is not the name of a CRD.".to_owned(),
                "write it as kubectl get crd shows it: plural.group, with /version if one is needed.",
            ),
            Lookup::Absent => (
                Certainty::Waiting,
                "The cluster has no such CRD.".to_owned(),
                "install it first.",
            ),
            Lookup::Present(definition) if !version.is_empty() => {
                let served: Vec<_> = definition
                    .versions
                    .iter()
                    .filter(|found| found.served)
                    .map(|found| found.name.as_str())
                    .collect();
                if served.contains(&version) {
                    continue;
                }
                (
                    Certainty::Contradicted,
                    format!(
                        "The CRD does not serve {version}. It serves: {}.",
                        list(served)
                    ),
                    "apply the newer CRD first; helm upgrade does not.",
                )
            }
            _ => continue,
        };
        report.add(|| {
            Finding::new(
                certainty,
                Location {
                    short_field: ANNOTATION.to_owned(),
                    ..Location::at("metadata.annotations")
                },
                wanted,
                evidence,
                fix,
            )
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn requirements() {
        expect_with(
            &super::RULE,
            Evidence::Cluster,
            "given: [{crd: as.example.com, served: [v1]}]",
            &[
                (
                    Warn("bs.example.com"),
                    "annotations: {seaworthy.dev/requires: 'as.example.com, bs.example.com/v1'}",
                ),
                (
                    Warn("not the name"),
                    "annotations: {seaworthy.dev/requires: ServiceMonitor}",
                ),
            ],
        );
    }
}
