use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::scope::{PulledImage, Scope};
use crate::evidence::image::Access;
use crate::evidence::image::Obstacle;

pub const RULE: Rule = Rule {
    name: "image-not-found",
    outcome: "could not pull its image",
    advisory: false,
    manual: "\
The registry has no such tag or digest, or withholds the image.

The registry is asked again before each denial, since the image may just have been pushed. It only
warns where nodes may get the image in a way that we cannot see, on the same grounds as `pull-secret`.
Where the policy says `credentials: node`, it denies only on an answer to seaworthy's own login.

It warns if a policy of the registry's withholds the image, as Harbor does with one that is unsigned or vulnerable.",
    example: example!("image-not-found"),
    check: Check::Pod(check),
};

fn check(scope: &Scope, report: &mut Report) {
    scope
        .pulled_images()
        .for_each(|pulled| check_image(scope, &pulled, report));
}

fn check_image(scope: &Scope, pulled: &PulledImage, report: &mut Report) {
    let Some(pull) = pulled.pull else { return };
    if let Access::Obstacle(Obstacle::Withheld(reason)) = &pull.best.0 {
        let (evidence, fix) = (
            format!("{} withholds it: {reason}", pull.image.host),
            "sign or mend the image, as the registry asks.",
        );
        return report.add(|| {
            Finding::new(
                Certainty::Probable,
                pulled.location(scope),
                pulled.name,
                evidence,
                fix,
            )
        });
    }
    let is_believed = pull.is_absent_for_nodes(scope.settings);
    if !is_believed
        && (!matches!(pull.access, Access::NotFound) || matches!(pull.best.0, Access::Open(_)))
    {
        return;
    }
    let image = &pull.image;
    // Some registries say "not found" to those who may not look.
    let unseen = scope
        .pull_secrets
        .named
        .iter()
        .find(|(_, found)| !found.is_present())
        .map(|(name, _)| format!("pull secret {name:?}, which is not to be seen, may open it"));
    let unseen_account = || {
        let name = Some(scope.pod.account())
            .filter(|name| scope.pull_secrets.open_ended && *name != "default")?;
        Some(format!(
            "ServiceAccount {name:?}, which is not to be seen, may have a pull secret that opens it"
        ))
    };
    let untried = || {
        (!matches!(pull.best.0, Access::NotFound))
            .then(|| "another Secret of the namespace may open it".to_owned())
    };
    let of_secrets = if is_believed {
        None
    } else {
        unseen.or_else(unseen_account).or_else(untried)
    };
    let doubt = of_secrets.or_else(|| {
        pull.node_advantage(pulled.policy, scope.settings, scope.cluster, scope.images)
    });
    let what = if image.digest.is_some() {
        "digest"
    } else {
        "tag"
    };
    let aside = doubt
        .as_ref()
        .map(|why| format!(" It may still start: {why}."))
        .unwrap_or_default();
    let evidence = format!(
        "{} has no {what} {} in {}.{aside}",
        image.host,
        image.version(),
        image.repository
    );
    let fix = format!("correct the name or the {what}, or push the image first.");
    report.add(|| {
        Finding::new(
            Certainty::doomed_if(doubt.is_none()),
            pulled.location(scope),
            pulled.name,
            evidence,
            fix,
        )
    });
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect};

    #[test]
    fn only_a_plain_absence_denies() {
        expect(
            &super::RULE,
            Evidence::Image,
            &[
                (
                    Warn("already holds"),
                    "image: public.test/app:v9, given: [{node: a, images: [public.test/app:v9]}]",
                ),
                (
                    Warn("\"later\""),
                    "image: public.test/app:v9, imagePullSecrets: [{name: later}]",
                ),
                (
                    Warn("ServiceAccount"),
                    "image: public.test/app:v9, serviceAccountName: later",
                ),
                (Silent, "image: public.test/app:v9, imagePullPolicy: Never"),
                (Silent, "image: nowhere.test/app:v9"),
            ],
        );
    }
}
