use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::scope::Scope;
use crate::k8s::kind::Kind;
use crate::k8s::location::Location;
use crate::k8s::volume::{ClaimSpec, PersistentVolume, VolumeSource};

pub const RULE: Rule = Rule {
    name: "missing-object",
    outcome: "cannot start yet",
    advisory: true,
    manual: "\
The workload names an object that does not exist.

That is a ConfigMap, Secret, pull secret, ServiceAccount, claim, StorageClass, PriorityClass or
RuntimeClass. It warns, since the object may be later in the same apply. References marked `optional`,
and a ConfigMap or Secret volume that nothing mounts, are left alone.",
    example: example!("missing-object"),
    check: Check::Pod(check),
};

fn check(scope: &Scope, report: &mut Report) {
    let mut needs = Needs { scope, report };
    needs.of_containers();
    needs.of_volumes();
    needs.of_the_pod();
}

struct Needs<'a> {
    scope: &'a Scope<'a>,
    report: &'a mut Report,
}

impl Needs<'_> {
    fn object(
        &mut self,
        kind: &Kind,
        name: &str,
        effect: &str,
        location: impl FnOnce() -> Location,
    ) {
        // Controllers make these two in every namespace, a moment after the namespace itself.
        let is_automatic = matches!(
            (kind, name),
            (Kind::ServiceAccount, "default") | (Kind::ConfigMap, "kube-root-ca.crt")
        );
        if name.is_empty() || is_automatic || !self.scope.cluster.find(kind, name).is_absent() {
            return;
        }
        let home = if kind.resource().namespaced {
            format!("Namespace {:?}", self.scope.cluster.namespace)
        } else {
            "The cluster".to_owned()
        };
        let fix = format!(
            "create it, or correct the name (kubectl get {} lists them).",
            kind.resource().plural
        );
        self.report.add(|| {
            Finding::new(
                Certainty::Waiting,
                location(),
                name,
                format!("{home} has no such {kind}, so {effect}."),
                fix,
            )
            .about(format!("{kind}/{name}"))
        });
    }

    fn of_containers(&mut self) {
        const EFFECT: &str = "the container cannot be created";
        for container in &self.scope.containers {
            for (index, kind, reference) in container
                .spec
                .env_keys()
                .filter(|(.., reference)| !reference.optional)
            {
                self.object(&kind, &reference.name, EFFECT, || {
                    container.location(format_args!("env[{index}].valueFrom"))
                });
            }
            for (index, _, kind, reference) in container
                .spec
                .env_sources()
                .filter(|(.., reference)| !reference.optional)
            {
                self.object(&kind, &reference.name, EFFECT, || {
                    container.location(format_args!("envFrom[{index}]"))
                });
            }
        }
    }

    fn of_volumes(&mut self) {
        let scope = self.scope;
        let templates = &scope.workload.controls.volume_claim_templates;
        for (index, template) in templates.iter().enumerate() {
            self.storage_class(&template.spec, || {
                Location::at(format!(
                    "spec.volumeClaimTemplates[{index}].spec.storageClassName"
                ))
            });
        }
        for (index, volume) in scope.pod.volumes.iter().enumerate().filter(|(_, volume)| {
            !templates
                .iter()
                .any(|template| template.metadata.name == volume.name)
        }) {
            let location = |field: &str| scope.location(format_args!("volumes[{index}].{field}"));
            for part in volume
                .parts()
                .iter()
                .filter(|part| !part.optional && scope.pod.is_mounted(&volume.name))
            {
                part.object.iter().for_each(|(kind, name)| {
                    self.object(kind, name, "the Pod waits in ContainerCreating", || {
                        location(&part.field)
                    })
                });
            }
            match &volume.source {
                VolumeSource::Claim(claim) => {
                    let location = || location("persistentVolumeClaim.claimName");
                    self.object(
                        &Kind::PersistentVolumeClaim,
                        &claim.claim_name,
                        "the Pod cannot be scheduled",
                        location,
                    );
                    if let Some(spec) = scope.cluster.get::<ClaimSpec>(&claim.claim_name).present()
                    {
                        self.storage_class(&spec, location);
                    }
                }
                VolumeSource::Ephemeral(template) => self.storage_class(&template.spec, || {
                    location("ephemeral.volumeClaimTemplate.spec.storageClassName")
                }),
                _ => {}
            }
        }
    }

    fn storage_class(&mut self, claim: &ClaimSpec, location: impl FnOnce() -> Location) {
        if let Some(name) = claim
            .storage_class_name
            .as_ref()
            .filter(|_| claim.volume_name.is_empty())
        {
            // A class need be no more than a name that a claim and a ready-made volume share.
            let is_absent = self
                .scope
                .cluster
                .find(&Kind::StorageClass, name)
                .is_absent();
            if is_absent
                && self
                    .scope
                    .cluster
                    .any(|volume: &PersistentVolume| volume.storage_class_name == *name)
                    .is_present()
            {
                return;
            }
            self.object(
                &Kind::StorageClass,
                name,
                "the claim stays Pending unless a volume of that class is made by hand",
                location,
            );
        }
    }

    fn of_the_pod(&mut self) {
        const EFFECT: &str = "the API server will refuse its Pods";
        let (scope, pod) = (self.scope, self.scope.pod);
        self.object(&Kind::ServiceAccount, pod.account(), EFFECT, || {
            scope.location("serviceAccountName")
        });
        self.object(
            &Kind::PriorityClass,
            &pod.priority_class_name,
            EFFECT,
            || scope.location("priorityClassName"),
        );
        self.object(&Kind::RuntimeClass, &pod.runtime_class_name, EFFECT, || {
            scope.location("runtimeClassName")
        });
        for (index, (name, _)) in scope.pull_secrets.named.iter().enumerate() {
            let (effect, field) = match scope.pull_secrets.inherited {
                true => (
                    "images are pulled without this pull secret of the ServiceAccount",
                    "serviceAccountName".to_owned(),
                ),
                false => (
                    "images are pulled without it",
                    format!("imagePullSecrets[{index}]"),
                ),
            };
            self.object(&Kind::Secret, name, effect, || scope.location(field));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect};

    #[test]
    fn only_what_is_needed_and_known_to_be_absent() {
        expect(
            &super::RULE,
            Evidence::Cluster,
            &[
                (Warn("no such RuntimeClass"), "runtimeClassName: kata"),
                (
                    Warn("sources[0].secret"),
                    "volumeMounts: [{name: v, mountPath: /v}], volumes: [{name: v, projected: {sources: [{secret: {name: s}}]}}]",
                ),
                (Silent, "volumes: [{name: v, configMap: {name: unmounted}}]"),
                (
                    Warn("cannot be scheduled"),
                    "volumes: [{name: v, persistentVolumeClaim: {claimName: unmounted}}]",
                ),
                (
                    Warn("gp3"),
                    "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}], given: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c}, spec: {storageClassName: gp3}}]",
                ),
                (
                    Silent,
                    "kind: StatefulSet, volumes: [{name: v, persistentVolumeClaim: {claimName: v}}], volumeClaimTemplates: [{metadata: {name: v}, spec: {storageClassName: ''}}]",
                ),
            ],
        );
        expect(
            &super::RULE,
            Evidence::Spec,
            &[(Silent, "serviceAccountName: unseen")],
        );
    }
}
