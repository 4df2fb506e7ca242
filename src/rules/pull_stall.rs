use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::scope::Scope;
use crate::evidence::image::Access;
use crate::k8s::quantity::MEBIBYTE;

pub const RULE: Rule = Rule {
    name: "pull-stall",
    outcome: "would stall on its pull",
    advisory: true,
    manual: "\
A pull will hang, or outlast the workload's deadline.

With `imagePullPolicy: Always` a pod needs the registry even for an image that its node holds, so the
rule warns while that registry does not answer. If the policy gives `images.pullBandwidth`, it also warns
of an image that no node holds and that takes longer to pull than a Deployment's
`progressDeadlineSeconds` or a Job's `activeDeadlineSeconds`.",
    example: example!("pull-stall"),
    check: Check::Container(check),
};

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let Some(pull) = &container.pull else { return };
    let mut add = |evidence: String, fix: String| {
        report.add(|| {
            Finding::new(
                Certainty::Probable,
                container.location("image"),
                &container.spec.image,
                evidence,
                fix,
            )
        })
    };
    if let Access::Failed {
        reason,
        is_outage: true,
    } = &pull.access
        && pull.image.pull_policy(&container.spec.image_pull_policy) == "Always"
        && pull.is_on_a_node(scope.cluster).is_present()
    {
        let evidence = format!(
            "A node holds it, but imagePullPolicy Always needs {}, which is not answering us: {reason}.",
            pull.image.host
        );
        add(evidence, "set imagePullPolicy: IfNotPresent.".to_owned());
    }
    let controls = &scope.workload.controls;
    let deadline = match scope.workload.is("apps", "Deployment") {
        true => Some((
            "progressDeadlineSeconds",
            controls.progress_deadline_seconds.unwrap_or(600),
        )),
        false => controls
            .active_deadline_seconds
            .map(|seconds| ("activeDeadlineSeconds", seconds)),
    };
    let bandwidth = scope
        .settings
        .images
        .pull_bandwidth
        .as_ref()
        .filter(|bandwidth| bandwidth.units() > 0);
    let (Some((field, deadline)), Some(bandwidth), Some(image)) =
        (deadline, bandwidth, &container.image)
    else {
        return;
    };
    let seconds = i128::from(image.size) / bandwidth.units();
    if seconds > deadline.into() && !pull.is_on_a_node(scope.cluster).is_present() {
        let evidence = format!(
            "Its {} MiB take {seconds} s at {bandwidth} a second, and {field} is {deadline}.",
            i128::from(image.size) / MEBIBYTE
        );
        add(
            evidence,
            format!("pull it onto the nodes first, or raise {field} above {seconds}."),
        );
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn a_gibibyte_at_a_mebibyte_a_second() {
        expect_with(
            &super::RULE,
            Evidence::Image,
            "policy: {images: {pullBandwidth: 1Mi}}",
            &[
                (Warn("take 1024 s"), ""),
                (Silent, "progressDeadlineSeconds: 1200"),
                (Silent, "given: [{node: a, images: [public.test/app:1]}]"),
            ],
        );
    }
}
