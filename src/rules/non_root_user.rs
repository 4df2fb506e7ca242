use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::scope::Scope;
use crate::evidence::lookup::Lookup;

pub const RULE: Rule = Rule {
    name: "non-root-user",
    outcome: "would never start",
    advisory: false,
    manual: "\
`runAsNonRoot` is set, but the container's user is root or cannot be shown not to be.

`runAsUser` decides alone where it is set, and 0 fails. Otherwise the image's USER must be a number
other than 0: none, or a name, fails. Where an injector assigns user IDs, as OpenShift does, the
image's USER does not matter; if the namespace is unknown, the rule only warns about it.",
    example: example!("non-root-user"),
    check: Check::Container(check),
};

/// The customary ID of a `nonroot` user.
const SUGGESTED_ID: u32 = 65532;

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let (own, pod) = (
        &container.spec.security_context,
        &scope.pod.security_context,
    );
    if !scope.pod.must_run_as_non_root(container.spec) || scope.is_windows {
        return;
    }
    match own.run_as_user.or(pod.run_as_user) {
        Some(0) => {
            let field = "securityContext.runAsUser";
            let location = if own.run_as_user.is_some() {
                container.location(field)
            } else {
                scope.location(field)
            };
            let evidence = format!(
                "runAsNonRoot is true for container {:?}, so the kubelet refuses to run it as root.",
                container.spec.name
            );
            let fix =
                "set runAsUser to an ID other than 0, or set runAsNonRoot: false on the container.";
            report.add(|| {
                Finding::new(Certainty::Doomed, location, "0", evidence, fix)
                    .about(&container.spec.name)
            });
        }
        Some(_) => {}
        None => report.add(|| image_user(scope, container)),
    }
}

fn image_user(scope: &Scope, container: &ContainerContext) -> Option<Finding> {
    let image = container
        .image
        .as_ref()
        .filter(|_| scope.injected.user != Some(Lookup::Present(())))?;
    let user = image.config.user.split(':').next().unwrap_or_default();
    let known_id = image
        .layers
        .as_ref()
        .and_then(|layers| layers.user_id(user));
    let (fault, fix) = match (user, user.parse::<u32>()) {
        (_, Ok(1..)) => return None,
        ("" | "root", _) | (_, Ok(0)) => (
            "the image runs as root".to_owned(),
            format!(
                "set runAsUser to an ID that the program can run as, such as {SUGGESTED_ID}, or use a non-root image."
            ),
        ),
        _ => (
            format!("the image's USER is the name {user:?}, which the kubelet cannot check"),
            known_id.filter(|id| *id != 0).map_or_else(
                || format!("set runAsUser to the ID of {user:?}."),
                |id| format!("set runAsUser: {id}."),
            ),
        ),
    };
    let doubt = if scope.injected.user.is_some() {
        " It still starts if its namespace assigns user IDs, as on OpenShift."
    } else {
        ""
    };
    let evidence = format!("runAsNonRoot is true and no runAsUser is set, but {fault}.{doubt}");
    Some(
        Finding::new(
            Certainty::doomed_if(doubt.is_empty()),
            container.location("image"),
            &container.spec.image,
            evidence,
            fix,
        )
        .about("image user"),
    )
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect};

    #[test]
    fn the_container_overrides_the_pod() {
        expect(
            &super::RULE,
            Evidence::Image,
            &[
                (
                    Deny("runAsNonRoot"),
                    "securityContext: {runAsNonRoot: true}, podSecurityContext: {runAsUser: 0}",
                ),
                (
                    Silent,
                    "securityContext: {runAsNonRoot: false, runAsUser: 0}, podSecurityContext: {runAsNonRoot: true}",
                ),
                (
                    Silent,
                    "securityContext: {runAsUser: 1}, podSecurityContext: {runAsNonRoot: true, runAsUser: 0}",
                ),
                (
                    Deny("runAsUser: 1000"),
                    "image: public.test/app:named-user, securityContext: {runAsNonRoot: true}",
                ),
                (
                    Silent,
                    "image: public.test/app:root, securityContext: {runAsNonRoot: true}, given: [{apiVersion: v1, kind: Namespace, metadata: {name: default, annotations: {openshift.io/sa.scc.uid-range: 1000/10}}}]",
                ),
            ],
        );
    }
}
