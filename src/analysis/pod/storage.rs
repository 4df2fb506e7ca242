//! What a claim will hold when a Pod first mounts it.

use crate::analysis::files::mount::Mount;
use crate::analysis::scope::Scope;
use crate::k8s::kind::Kind;
use crate::k8s::objects::StorageClass;
use crate::k8s::volume::{ClaimSpec, PersistentVolume, VolumeSource};
use crate::text::glob;

/// The claim behind a mount, if its volume has yet to be made, and is made empty.
pub fn new_claim(scope: &Scope, mount: &Mount) -> Option<ClaimSpec> {
    let template = scope
        .workload
        .controls
        .volume_claim_templates
        .iter()
        .find(|template| template.metadata.name == mount.spec.name);
    let claim = match (template, mount.source()) {
        (Some(template), _) => {
            let first = scope.claim_names(template).next()?;
            scope
                .cluster
                .find(&Kind::PersistentVolumeClaim, &first)
                .is_absent()
                .then(|| template.spec.clone())?
        }
        (None, VolumeSource::Ephemeral(template)) => template.spec.clone(),
        (None, VolumeSource::Claim(claim)) => {
            ClaimSpec::clone(&*scope.cluster.get(&claim.claim_name).present()?)
        }
        _ => return None,
    };
    (claim.volume_name.is_empty() && claim.data_source.is_none() && claim.data_source_ref.is_none())
        .then_some(claim)
}

/// The provisioner of a disk that is formatted anew for the mount. Its top belongs to root, and holds lost+found.
pub fn fresh_disk(scope: &Scope, mount: &Mount) -> Option<String> {
    let claim = new_claim(scope, mount)?;
    let provisioner = match &claim.storage_class_name {
        Some(name) => scope
            .cluster
            .get::<StorageClass>(name)
            .present()?
            .provisioner
            .clone(),
        None => {
            scope
                .cluster
                .collect(|class: &StorageClass| class.is_default.then(|| class.provisioner.clone()))
                .0
                .pop()?
                .1
        }
    };
    let is_block = scope
        .settings
        .block_provisioners
        .iter()
        .any(|pattern| glob(pattern, &provisioner));
    (is_block && !claim.is_shared()).then_some(provisioner)
}

/// Whether the claim names no class, and the cluster has neither a default one nor a volume without a class.
pub fn has_no_storage(scope: &Scope, claim: &ClaimSpec) -> bool {
    claim.storage_class_name.is_none()
        && claim.volume_name.is_empty()
        && scope
            .cluster
            .any(|class: &StorageClass| class.is_default)
            .is_absent()
        && scope
            .cluster
            .any(|volume: &PersistentVolume| {
                volume.storage_class_name.is_empty() && volume.claim_ref.is_none()
            })
            .is_absent()
}
