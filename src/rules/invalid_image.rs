use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::scope::Scope;
use crate::k8s::image_ref::{ImageRef, NameError};

pub const RULE: Rule = Rule {
    name: "invalid-image",
    outcome: "would never start",
    advisory: false,
    manual: "\
An image name is malformed.

The API server takes any text as an image. The kubelet then stops at InvalidImageName. Usual causes
are capital letters, a template variable that was not filled in, an empty tag and a URL scheme.
Names that an injector replaces, such as those under an OpenShift image trigger, are left alone.",
    example: example!("invalid-image"),
    check: Check::Container(check),
};

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let image = &container.spec.image;
    if container.pull.is_some() || scope.injected.image(image) {
        return;
    }
    let Err(error) = ImageRef::parse(image) else { return };
    let fix = match &error {
        NameError::Placeholder => "fill it in before applying: Kubernetes expands nothing in an image name.".to_owned(),
        NameError::Space => "remove the white space.".to_owned(),
        NameError::Scheme => format!("write {}.", image.split_once("://").map_or("", |(_, name)| name)),
        NameError::Capitals(repository) => {
            format!("write {}.", image.replacen(repository, &repository.to_lowercase(), 1))
        }
        _ => "write it as [host[:port]/]repository[:tag][@digest].".to_owned(),
    };
    report.add(|| {
        Finding::new(
            Certainty::Doomed,
            container.location("image"),
            format!("{image:?}"),
            format!("That is no image name: {error}."),
            fix,
        )
    });
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect};

    #[test]
    fn names() {
        expect(
            &super::RULE,
            Evidence::Spec,
            &[
                (Deny("write r.test/team/app:V1."), "image: r.test/Team/App:V1"),
                (Deny("write r.test/a."), "image: 'https://r.test/a'"),
                (Deny("white space"), "image: 'a:1 '"),
                (Silent, "image: ' ', annotations: {image.openshift.io/triggers: '[]'}"),
            ],
        );
    }
}
