use super::{Check, Example, Report, Rule};
use crate::model::evidence::Kind;
use crate::model::finding::{Claim, Finding};
use crate::model::placement::Node;
use crate::model::scope::Scope;
use crate::model::subject::Subject;

pub const RULE: Rule = Rule {
    name: "never-pulled",
    outcome: "would not find its image",
    advisory: true,
    manual: "\
`imagePullPolicy` is `Never`, and no node lists the image.

It warns, because a node lists at most 50 of its images, and one may be loaded later.",
    example: Example {
        fails: "imagePullPolicy: Never",
        passes: "imagePullPolicy: Never\ngiven: [{node: a, images: [public.test/app:1]}]",
    },
    check: Check::Container(check),
};

fn check(scope: &Scope, container: &Subject, report: &mut Report) {
    let Some(pull) = container.pull.as_ref().filter(|_| container.spec.image_pull_policy == "Never") else { return };
    if pull.is_on_a_node(&scope.cluster).is_absent() && scope.cluster.any(&Kind::Node, |_: &Node| true).is_present() {
        let evidence =
            "imagePullPolicy is Never and no node lists this image, so the container stops at ErrImageNeverPull.";
        let fix = "load the image onto the nodes, or set imagePullPolicy: IfNotPresent.";
        report.push(Finding::new(Claim::Waiting, container.place("image"), &container.spec.image, evidence, fix));
    }
}
