use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::pod::pod_security::Level;
use crate::analysis::pod::pod_security::violations;
use crate::analysis::scope::Scope;
use crate::budget;
use crate::k8s::node::{Node, minor_version};

pub const RULE: Rule = Rule {
    name: "pod-security",
    outcome: "would never get a Pod",
    advisory: true,
    manual: "\
The namespace enforces a Pod Security level that the template does not meet.

The API server accepts such a workload and refuses its Pods. The rule goes by the namespace's label, and warns, since
exemptions and other webhooks' changes cannot be seen. It goes by the version that the namespace pins, or else by the nodes'.",
    example: example!("pod-security"),
    check: Check::Pod(check),
};

fn check(scope: &Scope, report: &mut Report) {
    // The API server has put a Pod to the real test before we see it.
    let Some(namespace) = scope
        .cluster
        .own_namespace()
        .present()
        .filter(|_| !scope.is_admitted_pod && scope.injected.user.is_none())
    else {
        return;
    };
    let Some(level) = namespace
        .labels
        .get("pod-security.kubernetes.io/enforce")
        .filter(|level| *level != "privileged")
    else {
        return;
    };
    report.add(|| {
        budget::keep(8 * scope.workload.json.len());
        let template = scope.workload.written_template()?;
        let pinned = namespace
            .labels
            .get("pod-security.kubernetes.io/enforce-version")
            .and_then(|version| minor_version(version));
        let are_nodes_old = || {
            let is_old = |node: &Node| node.minor_version.is_some_and(|minor| minor < 35);
            scope.cluster.any(is_old).is_present()
                && scope.cluster.any(|node: &Node| !is_old(node)).is_absent()
        };
        let allows_root_in_user_namespace = scope.pod.host_users == Some(false)
            && pinned.is_none_or(|minor| minor >= 35)
            && !are_nodes_old();
        let fixes = Some(violations(
            &template,
            Level {
                is_restricted: level == "restricted",
                allows_root_in_user_namespace,
            },
        ))
        .filter(|fixes| !fixes.is_empty())?;
        let evidence = format!(
            "Namespace {:?} enforces that level, so the API server will refuse these Pods.",
            scope.cluster.namespace
        );
        Some(Finding::new(
            Certainty::Probable,
            scope.location("securityContext"),
            format!("not {level}"),
            evidence,
            fixes.join("; ") + ".",
        ))
    });
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn faults_and_their_working_twins() {
        expect_with(
            &super::RULE,
            Evidence::Cluster,
            "",
            &[
                (
                    Warn("drop privileged"),
                    "securityContext: {privileged: true}, given: [{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {pod-security.kubernetes.io/enforce: baseline}}}]",
                ),
                (
                    Silent,
                    "given: [{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {pod-security.kubernetes.io/enforce: baseline}}}]",
                ),
                (
                    Warn("seccompProfile"),
                    "given: [{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {pod-security.kubernetes.io/enforce: restricted}}}]",
                ),
                (
                    Silent,
                    "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}, podSecurityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}, given: [{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {pod-security.kubernetes.io/enforce: restricted}}}]",
                ),
            ],
        );
    }
}
