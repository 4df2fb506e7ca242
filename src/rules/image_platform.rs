use crate::analysis::pod::pull::Pull;
use crate::evidence::image::Obstacle;
use std::collections::BTreeSet;
use std::ops::ControlFlow;

use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::pod::placement::Fit;
use crate::analysis::scope::Scope;
use crate::evidence::image::{Access, ImageManifest};
use crate::k8s::node::Node;
use crate::k8s::pod::confined_to;
use crate::k8s::selector::{ARCHITECTURE_LABEL, OS_LABEL};
use crate::text::list;

pub const RULE: Rule = Rule {
    name: "image-platform",
    outcome: "could not pull its image",
    advisory: false,
    manual: "\
The image is not built for the nodes that the Pod can land on.

It denies if the Pod's own selector or affinity confines it to platforms that the image's index lacks.
It warns if some or all of today's nodes cannot run it. An image with no index is pulled whatever it
was built for and may run under emulation, so that only ever warns.

It warns of an index whose only amd64 image is for a newer CPU, such as amd64/v3, since runtimes do not choose that one.
A manifest of Docker's schema 1 is denied if every node runs containerd 2 or later, and else gets a warning.",
    example: example!("image-platform"),
    check: Check::Container(check),
};

/// `None` stands for any.
fn runs_on(manifest: &ImageManifest, os: Option<&str>, architecture: Option<&str>) -> bool {
    manifest
        .variants
        .iter()
        .map(|variant| &variant.platform)
        .any(|platform| {
            os.is_none_or(|os| platform.os == os || platform.os.is_empty())
                && architecture.is_none_or(|architecture| platform.runs_on(architecture))
        })
}

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let Some(pull) = &container.pull else { return };
    let manifest = match &pull.best.0 {
        Access::Open(manifest) => manifest,
        Access::Obstacle(Obstacle::Schema1) => {
            return report.add(|| of_schema_1(scope, container, pull));
        }
        _ => return,
    };
    report.add(|| for_newer_cpu(scope, container, manifest));
    let confined = |label| {
        confined_to(scope.pod, label)
            .map_or(vec![None], |values| values.into_iter().map(Some).collect())
    };
    let (systems, architectures) = (confined(OS_LABEL), confined(ARCHITECTURE_LABEL));
    let built_for = || {
        list(
            manifest
                .variants
                .iter()
                .map(|variant| variant.platform.to_string())
                .collect::<BTreeSet<_>>(),
        )
    };
    let (certainty, evidence) = if systems.iter().any(|os| {
        architectures
            .iter()
            .any(|architecture| runs_on(manifest, *os, *architecture))
    }) {
        let (unfit, some_fit) = unfit_nodes(scope, manifest);
        if unfit.is_empty() {
            return;
        }
        let (certainty, share) = if some_fit {
            (Certainty::Probable, "some of the")
        } else {
            (Certainty::Waiting, "all the")
        };
        (
            certainty,
            format!(
                "It is built for {}, and {share} nodes that it can land on are {}.",
                built_for(),
                list(unfit)
            ),
        )
    } else {
        let wanted = list(systems.iter().chain(&architectures).flatten());
        (
            Certainty::doomed_if(manifest.is_index && !manifest.variants.is_empty()),
            format!(
                "It is built for {}, and the Pod asks for nodes that are {wanted}.",
                built_for()
            ),
        )
    };
    let fix = format!(
        "build it for those nodes too, or select nodes that it runs on with {ARCHITECTURE_LABEL} and {OS_LABEL}."
    );
    report.add(|| {
        Finding::new(
            certainty,
            container.location("image"),
            &container.spec.image,
            evidence,
            fix,
        )
        .about(format!(
            "{} {systems:?} {architectures:?}",
            container.spec.image
        ))
    });
}

fn of_schema_1(scope: &Scope, container: &ContainerContext, pull: &Pull) -> Finding {
    let refuses = |node: &Node| {
        node.runtime
            .strip_prefix("containerd://")
            .is_some_and(|version| !version.trim_start_matches('v').starts_with("1."))
    };
    let do_all_refuse = scope.cluster.any(refuses).is_present()
        && scope.cluster.any(|node: &Node| !refuses(node)).is_absent();
    let certainty =
        Certainty::doomed_if(do_all_refuse && pull.is_on_a_node(scope.cluster).is_absent());
    let evidence =
        "Its manifest is of Docker's schema 1, which containerd 2 and later do not pull.";
    Finding::new(
        certainty,
        container.location("image"),
        &container.spec.image,
        evidence,
        "use a newer image, or push this one again with a current tool.",
    )
}

fn for_newer_cpu(
    scope: &Scope,
    container: &ContainerContext,
    manifest: &ImageManifest,
) -> Option<Finding> {
    let platform = &manifest.variant_for("amd64")?.platform;
    if !manifest.is_index || !platform.needs_newer_cpu() {
        return None;
    }
    let is_kept_off =
        confined_to(scope.pod, ARCHITECTURE_LABEL).is_some_and(|names| !names.contains(&"amd64"));
    if is_kept_off
        || scope
            .cluster
            .any(|node: &Node| node.label(ARCHITECTURE_LABEL) == Some("amd64"))
            .is_absent()
    {
        return None;
    }
    let evidence = format!(
        "Its only amd64 image is for amd64/{}, and a node asks for plain amd64, so the pull finds no match.",
        platform.variant
    );
    Some(Finding::new(
        Certainty::Probable,
        container.location("image"),
        &container.spec.image,
        evidence,
        "build it for linux/amd64 too.",
    ))
}

/// The platforms of the nodes that the Pod fits and the image does not, and whether it fits any other.
fn unfit_nodes(scope: &Scope, manifest: &ImageManifest) -> (BTreeSet<String>, bool) {
    let (mut unfit, mut some_fit) = (BTreeSet::new(), false);
    if scope.cluster.node_platforms().is_some_and(|platforms| {
        platforms
            .iter()
            .all(|(os, architecture)| runs_on(manifest, os.as_deref(), architecture.as_deref()))
    }) {
        return (unfit, true);
    }
    let fit = Fit::of(scope);
    scope.cluster.scan(|_, node: &Node| {
        let (os, architecture) = (node.label(OS_LABEL), node.label(ARCHITECTURE_LABEL));
        let runs = runs_on(manifest, os, architecture);
        if !(runs && some_fit) && fit.misfit(node).is_none() {
            some_fit |= runs;
            unfit.extend((!runs).then(|| {
                format!(
                    "{}/{}",
                    os.unwrap_or("linux"),
                    architecture.unwrap_or("any")
                )
            }));
        }
        ControlFlow::Continue(())
    });
    (unfit, some_fit)
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn a_mixed_cluster() {
        expect_with(
            &super::RULE,
            Evidence::Image,
            "given: [{node: a, labels: {pool: a}}, {node: b, labels: {kubernetes.io/arch: arm64}}]",
            &[
                (
                    Warn("some of the nodes that it can land on are linux/arm64"),
                    "",
                ),
                (Silent, "nodeSelector: {pool: a}"),
                (
                    Warn("all the nodes"),
                    "image: public.test/app:arm-only, nodeSelector: {pool: a}",
                ),
                (Deny("windows"), "nodeSelector: {kubernetes.io/os: windows}"),
            ],
        );
    }
}
