use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::scope::{PulledImage, Scope};
use crate::k8s::image_ref::{ImageRef, NameError};
use crate::text::masked;

pub const RULE: Rule = Rule {
    name: "invalid-image",
    outcome: "would never start",
    advisory: false,
    manual: "\
The name of a container's or a volume's image is malformed.

The API server takes any text as an image. The kubelet then stops at InvalidImageName. Usual causes
are capital letters, a template variable that was not filled in, an empty tag and a URL scheme.
Names that an injector replaces, such as those under an OpenShift image trigger, are left alone.",
    example: example!("invalid-image"),
    check: Check::Pod(check),
};

fn check(scope: &Scope, report: &mut Report) {
    for pulled in scope.pulled_images().filter(|pulled| pulled.pull.is_none()) {
        check_name(scope, &pulled, report);
    }
}

fn check_name(scope: &Scope, pulled: &PulledImage, report: &mut Report) {
    let image = pulled.name;
    if scope.injected.image(image) {
        return;
    }
    let Err(error) = ImageRef::parse(image) else {
        return;
    };
    let fix = match &error {
        NameError::Placeholder => {
            "fill it in before applying: Kubernetes expands nothing in an image name.".to_owned()
        }
        NameError::Space => "remove the white space.".to_owned(),
        NameError::Scheme if masked(image) != image => {
            "leave out the scheme and the login, and put the login in a pull secret.".to_owned()
        }
        NameError::Scheme => format!(
            "write {}.",
            image.split_once("://").map_or("", |(_, name)| name)
        ),
        NameError::Capitals(repository) => {
            format!(
                "write {}.",
                image.replacen(repository, &repository.to_lowercase(), 1)
            )
        }
        _ => "write it as [host[:port]/]repository[:tag][@digest].".to_owned(),
    };
    report.add(|| {
        Finding::new(
            Certainty::Doomed,
            pulled.location(scope),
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
                (
                    Deny("write r.test/team/app:V1."),
                    "image: r.test/Team/App:V1",
                ),
                (Deny("write r.test/a."), "image: 'https://r.test/a'"),
                (Deny("in a pull secret"), "image: 'https://u:pw@r.test/a'"),
                (Deny("white space"), "image: 'a:1 '"),
                (
                    Silent,
                    "image: ' ', annotations: {image.openshift.io/triggers: '[]'}",
                ),
            ],
        );
    }
}
