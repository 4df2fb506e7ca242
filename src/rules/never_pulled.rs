use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::scope::Scope;
use crate::k8s::node::Node;

pub const RULE: Rule = Rule {
    name: "never-pulled",
    outcome: "would not find its image",
    advisory: true,
    manual: "\
`imagePullPolicy` is `Never`, and no node lists the image.

It warns, because a node lists at most 50 of its images, and one may be loaded later.",
    example: example!("never-pulled"),
    check: Check::Container(check),
};

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let Some(pull) = container
        .pull
        .as_ref()
        .filter(|_| container.spec.image_pull_policy == "Never")
    else {
        return;
    };
    if pull.is_on_a_node(scope.cluster).is_absent()
        && scope.cluster.any(|_: &Node| true).is_present()
    {
        let evidence = "imagePullPolicy is Never and no node lists this image, so the container stops at ErrImageNeverPull.";
        let fix = "load the image onto the nodes, or set imagePullPolicy: IfNotPresent.";
        report.add(|| {
            Finding::new(
                Certainty::Waiting,
                container.location("image"),
                &container.spec.image,
                evidence,
                fix,
            )
        });
    }
}
