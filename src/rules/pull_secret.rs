use serde_json::json;

use super::finding::{Edit, Finding, Patch};
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::pod::pull::Pull;
use crate::analysis::scope::{PulledImage, Scope};
use crate::analysis::settings::CredentialSource;
use crate::evidence::facts::Keys;
use crate::evidence::image::{Access, Identity};
use crate::evidence::lookup::Lookup;
use crate::k8s::keyring::CONFIG_JSON_TYPE;
use crate::k8s::kind::Kind;
use crate::text::{list, shell_word};

pub const RULE: Rule = Rule {
    name: "pull-secret",
    outcome: "could not pull its image",
    advisory: false,
    manual: "\
An image needs credentials that neither the Pod nor its ServiceAccount has.

It knows that from the registry's own answer, or from `credentials: required` in the policy. It tells
apart no secret, a Secret of the wrong type, one for another host, a stale password, and an `auth`
field that does not decode. On a dry run these only warn, since the same apply may add the secret to the ServiceAccount.

A refusal from the registry only warns where nodes may get the image in a way that we cannot see:
the policy says `credentials: node`, a node holds the image, the image has no host and is not pulled
`Always`, running pods have images from that host that their secrets do not open, a named secret
has yet to arrive, or the registry has not answered for another Secret that may open it.

Where the policy says `credentials: node`, it says nothing once a pod runs from that host with no pull secret.

The registry's `attach` secret is added to each Pod as it is created. Under `patch`, so is any Secret
in the namespace that really opens the image. The workload then depends on seaworthy, so every apply
of it gets a warning with the lasting fix.",
    example: example!("pull-secret"),
    check: Check::Credentials(check),
};

fn check(scope: &Scope, report: &mut Report) {
    scope
        .pulled_images()
        .for_each(|pulled| check_image(scope, &pulled, report));
}

fn check_image(scope: &Scope, pulled: &PulledImage, report: &mut Report) {
    let Some(pull) = pulled.pull.filter(|_| pulled.policy != "Never") else {
        return;
    };
    let site = Site {
        scope,
        pulled,
        pull,
    };
    report.add(|| site.undecodable().or_else(|| site.without_credentials()));
}

struct Site<'a> {
    scope: &'a Scope<'a>,
    pulled: &'a PulledImage<'a>,
    pull: &'a Pull,
}

impl Site<'_> {
    fn finding(&self, certainty: Certainty, evidence: String, fix: String) -> Finding {
        let finding = Finding::new(
            certainty,
            self.pulled.location(self.scope),
            self.pulled.name,
            evidence,
            fix,
        );
        // A new tag of the same repository is no new fault.
        finding.about(format!(
            "{}/{}",
            self.pull.image.host, self.pull.image.repository
        ))
    }

    fn present(&self) -> impl Iterator<Item = (&str, &Keys)> {
        self.scope
            .pull_secrets
            .named
            .iter()
            .filter_map(|(name, found)| match found {
                Lookup::Present(keys) => Some((name.as_str(), &**keys)),
                _ => None,
            })
    }

    fn undecodable(&self) -> Option<Finding> {
        let (name, _) = self
            .present()
            .find(|(_, keys)| keys.keyring().is_some_and(|keyring| keyring.undecodable))?;
        let always_pulls = self.pull.image.pull_policy(self.pulled.policy) == "Always";
        let must_pull = always_pulls
            || (!self.pull.image.hostless
                && self.pull.is_on_a_node(self.scope.cluster).is_absent());
        let evidence = format!(
            "Pull secret {name:?} has an auth field that is not base64 of user:password, which fails every pull of the Pod."
        );
        Some(self.finding(
            if must_pull {
                Certainty::Contradicted
            } else {
                Certainty::Probable
            },
            evidence,
            self.remake(name),
        ))
    }

    fn without_credentials(&self) -> Option<Finding> {
        let Self { scope, pull, .. } = self;
        let attaches_any = || {
            scope
                .settings
                .registries
                .iter()
                .any(|entry| entry.attach.is_some())
        };
        if matches!(pull.access, Access::Open(_)) && !attaches_any() {
            return None;
        }
        let entry = scope.settings.registry(&pull.image);
        let attach = entry.and_then(|entry| entry.attach.as_deref());
        let is_required = attach.is_some()
            || entry.is_some_and(|entry| entry.credentials == Some(CredentialSource::Required));
        let secrets = &scope.pull_secrets;
        let may_have_credentials = !secrets
            .identities(scope.cluster.namespace, &pull.image)
            .is_empty()
            || secrets
                .named
                .iter()
                .any(|(_, found)| matches!(found, Lookup::Unknown));
        let is_refused = match pull.access {
            Access::Refused => true,
            // Some registries say "not found" to those who may not look.
            Access::NotFound => pull.rescuer.is_some(),
            _ => false,
        };
        let is_open = matches!(pull.access, Access::Open(_)) && attach.is_none();
        let lacks_required_credentials = is_required && !may_have_credentials && !is_open;
        if !is_refused && !lacks_required_credentials {
            return None;
        }
        let reason = if is_refused {
            format!("{} refuses it", pull.image.host)
        } else {
            format!("The policy says that {} needs credentials", pull.image.host)
        };
        let (certainty, cause, fix) = self.diagnose();
        let attach = attach.filter(|name| !secrets.named.iter().any(|(named, _)| named == name));
        if let Some(name) = attach.or(pull.rescuer.as_deref()) {
            return Some(self.attached(
                name,
                attach.is_some(),
                certainty,
                &format!("{reason}, and {cause}."),
            ));
        }
        // `missing-object` says this, and an unknown secret may be the right one.
        if secrets.named.iter().any(|(_, found)| !found.is_present()) {
            return None;
        }
        if scope.settings.nodes_log_in_for(&pull.image)
            && (pull.is_absent_for_nodes(scope.settings)
                || pull.host_needs_no_secret(scope.cluster))
        {
            return None;
        }
        let advantage = (!is_required)
            .then(|| self.untried_secret().or_else(|| self.node_advantage()))
            .flatten();
        let evidence = format!(
            "{reason}, and {cause}.{}",
            advantage
                .as_ref()
                .map(|why| format!(" It may still start: {why}."))
                .unwrap_or_default()
        );
        let hint = is_refused.then(|| "A registry may answer the same for a repository that does not exist, so check the name too.".to_owned());
        Some(
            self.finding(
                if advantage.is_some() {
                    Certainty::Probable
                } else {
                    certainty
                },
                evidence,
                fix,
            )
            .hint(hint),
        )
    }

    fn untried_secret(&self) -> Option<String> {
        let (Access::Failed { .. } | Access::Unknown, Identity::Secret { name, .. }) =
            &self.pull.best
        else {
            return None;
        };
        Some(format!(
            "Secret {name:?} may open it, but the registry has not said"
        ))
    }

    fn node_advantage(&self) -> Option<String> {
        let scope = self.scope;
        self.pull.node_advantage(
            self.pulled.policy,
            scope.settings,
            scope.cluster,
            scope.images,
        )
    }

    /// Why the Pod's secrets do not open the image, and the fix.
    fn diagnose(&self) -> (Certainty, String, String) {
        let (image, secrets, account) = (
            &self.pull.image,
            &self.scope.pull_secrets,
            self.scope.pod.account(),
        );
        let of_account = if secrets.inherited {
            format!(" of ServiceAccount {account:?}")
        } else {
            String::new()
        };
        let rank = |keys: &Keys| {
            keys.keyring()
                .map_or(1, |keyring| if keyring.covers(image) { 0 } else { 2 })
        };
        let Some((name, keys)) = self.present().min_by_key(|(_, keys)| rank(keys)) else {
            let create = format!(
                "kubectl create secret docker-registry NAME --docker-server={} …",
                image.host
            );
            let fix = format!(
                "list a pull secret in imagePullSecrets, on the Pod or its ServiceAccount. To make one: {create}"
            );
            return match (secrets.named.first(), secrets.open_ended) {
                (Some((name, _)), _) => (
                    Certainty::Waiting,
                    format!("pull secret {name:?}{of_account} is not to be seen"),
                    fix,
                ),
                (None, true) => (
                    Certainty::Waiting,
                    format!(
                        "the Pod has no pull secret unless ServiceAccount {account:?}, which is not to be seen, has one"
                    ),
                    fix,
                ),
                // The ServiceAccount may get one in the same apply.
                (None, false) => (
                    if secrets.inherited {
                        Certainty::Contradicted
                    } else {
                        Certainty::Doomed
                    },
                    format!("neither the Pod nor ServiceAccount {account:?} has a pull secret"),
                    fix,
                ),
            };
        };
        let fault = match (keys.keyring(), &keys.secret) {
            (Some(keyring), _) if keyring.covers(image) => {
                "has credentials for it that are stale or lack access".to_owned()
            }
            (Some(keyring), _) => format!("has credentials only for: {}", list(&keyring.hosts)),
            (None, details) => format!(
                "is of type {}, not {CONFIG_JSON_TYPE}",
                details.as_ref().map_or("Opaque", |details| &details.r#type)
            ),
        };
        let certainty = if keys.may_grow() || !secrets.are_all_seen() {
            Certainty::Waiting
        } else {
            Certainty::Contradicted
        };
        (
            certainty,
            format!("pull secret {name:?}{of_account} {fault}"),
            self.remake(name),
        )
    }

    fn remake(&self, name: &str) -> String {
        format!(
            "make it anew: kubectl create secret docker-registry {} --docker-server={} …",
            shell_word(name),
            self.pull.image.host
        )
    }

    fn attached(
        &self,
        name: &str,
        requested: bool,
        certainty: Certainty,
        evidence: &str,
    ) -> Finding {
        let scope = self.scope;
        let is_absent = scope.cluster.keys(&Kind::Secret, name).is_absent();
        let state = match (requested, is_absent) {
            (true, true) => {
                "is the one that the policy attaches, but does not exist in this namespace yet"
            }
            (true, false) => "is the one that the policy attaches",
            (false, _) => "opens it",
        };
        // Naming a secret on a Pod that the API server has yet to see would cut off its ServiceAccount's.
        let inherited = scope
            .pull_secrets
            .named
            .iter()
            .filter(|_| scope.pull_secrets.inherited)
            .map(|(name, _)| name.as_str());
        let append = |name: &str| Edit::Append {
            field: scope.location("imagePullSecrets").field,
            value: json!({"name": name}),
        };
        let edits = inherited.chain([name]).map(append).collect();
        let patch = Patch {
            summary: format!("attached pull secret {name:?}"),
            edits,
            pods_only: true,
            requested,
        };
        let certainty = if !requested && certainty.denies() && self.node_advantage().is_some() {
            Certainty::Probable
        } else {
            certainty
        };
        let fix = format!(
            "add imagePullSecrets: [{{name: {name}}}] to the Pod spec or to ServiceAccount {:?}.",
            scope.pod.account()
        );
        self.finding(
            certainty,
            format!("{evidence} Secret {name:?} {state}."),
            fix,
        )
        .patch(Some(patch))
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Evidence::*;
    use crate::testing::Expect::*;
    use crate::testing::{expect, expect_with, patched};

    #[test]
    fn a_registry_that_the_policy_marks() {
        let base =
            "image: r.test/a:1, policy: {registries: [{host: r.test, credentials: required}]}";
        expect_with(
            &super::RULE,
            Cluster,
            base,
            &[
                (Deny("neither the Pod nor"), ""),
                (Warn("neither the Pod nor"), "dryRun: true"),
                (
                    Deny("only for: other.test"),
                    "imagePullSecrets: [{name: p}], given: [{pullsecret: p, host: other.test}]",
                ),
                (
                    Warn("ServiceAccount \"later\""),
                    "serviceAccountName: later",
                ),
                (Silent, "imagePullSecrets: [{name: later}]"),
                (Silent, "imagePullPolicy: Never"),
                (
                    Silent,
                    "serviceAccountName: a, given: [{pullsecret: p, host: r.test}, {apiVersion: v1, kind: ServiceAccount, metadata: {name: a}, imagePullSecrets: [{name: p}]}]",
                ),
            ],
        );
        expect_with(
            &super::RULE,
            Spec,
            base,
            &[
                (Warn("unless ServiceAccount"), ""),
                (Silent, "imagePullSecrets: [{name: p}]"),
            ],
        );
    }

    #[test]
    fn attach_patches_pods_and_leaves_templates_alone() {
        let policy = "{rules: {pull-secret: deny}, registries: [{host: r.test, credentials: required, attach: team}]}";
        assert_eq!(
            patched("kind: Pod, image: r.test/a:1", policy)["spec"]["imagePullSecrets"].to_string(),
            r#"[{"name":"team"}]"#
        );
        assert!(
            patched("image: r.test/a:1", policy)["spec"]["template"]["spec"]["imagePullSecrets"]
                .is_null()
        );
    }

    #[test]
    fn nodes_may_know_better_than_we_do() {
        let among_public = ["open/a", "open/b", "open/c", "open/d", "team/other"]
            .map(|name| {
                format!(
                    "{{readyPod: {}, container: {{image: private.test/{name}}}}}",
                    name.replace('/', "-")
                )
            })
            .join(", ");
        expect(
            &super::RULE,
            Image,
            &[
                (
                    Warn("credentials of their own"),
                    "image: private.test/team/app:1, policy: {registries: [{host: private.test, credentials: node}]}",
                ),
                (
                    Warn("already holds"),
                    "image: private.test/team/app:1, given: [{node: one, images: [private.test/team/app:1]}]",
                ),
                (
                    Deny("refuses"),
                    "image: private.test/team/app:1, imagePullPolicy: Always, given: [{node: one, images: [private.test/team/app:1]}]",
                ),
                (Warn("loaded onto"), "image: my-app:dev"),
                (
                    Warn("own secrets do not get us"),
                    "image: private.test/team/app:1, given: [{readyPod: p, container: {image: private.test/team/app:2}}]",
                ),
                (
                    Deny("stale"),
                    "image: private.test/team/app:1, imagePullSecrets: [{name: p}], given: [{pullsecret: p, password: old}]",
                ),
                (
                    Deny("refuses it"),
                    "image: private.test/team/app:1, given: [{apiVersion: v1, kind: Secret, metadata: {name: old, namespace: other}}, {apiVersion: v1, kind: Pod, metadata: {namespace: other}, spec: {imagePullSecrets: [{name: old}], containers: [{image: private.test/team/app:2}]}, status: {conditions: [{type: Ready, status: 'True'}]}}]",
                ),
                (
                    Warn("has not said"),
                    "image: private.test/team/app:1, given: [{pullsecret: p, password: slow}]",
                ),
                (
                    Warn("own secrets do not get us"),
                    &format!("image: private.test/team/app:1, given: [{among_public}]"),
                ),
                (
                    Deny("not base64"),
                    "imagePullSecrets: [{name: p}], given: [{pullsecret: p, auth: '!'}]",
                ),
            ],
        );
    }
}
