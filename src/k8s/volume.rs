//! Volumes, as they are declared.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::kind::Kind;
use super::metadata::{Marker, Metadata};
use super::quantity::Requirements;
use super::selector::NodeSelector;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "WrittenVolume")]
pub struct Volume {
    pub name: String,
    pub source: VolumeSource,
    /// By its kind, or by its own `readOnly`.
    pub is_read_only: bool,
    /// The owner of a projected volume's files, if not root.
    pub default_user: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum VolumeSource {
    /// Also what the API server makes of a volume with no source.
    #[default]
    EmptyDir,
    /// ConfigMap, Secret, downwardAPI and projected volumes: read-only, and filled by the kubelet.
    Projected {
        parts: Vec<Part>,
        default_mode: Option<i64>,
        field: &'static str,
    },
    Claim(ClaimRef),
    Ephemeral(Box<ClaimTemplate>),
    HostPath,
    Nfs,
    Image(ImageSource),
    /// Storage that we cannot look into.
    Other,
}

/// One ConfigMap, Secret or set of generated files within a projected volume.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub object: Option<(Kind, String)>,
    pub items: Vec<Item>,
    pub optional: bool,
    /// Where it is written, below the volume.
    pub field: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Item {
    pub key: String,
    pub path: String,
    pub mode: Option<i64>,
    pub user: Option<i64>,
    pub resource_field_ref: Option<Box<ResourceRef>>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ResourceRef {
    pub container_name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimRef {
    pub claim_name: String,
    pub read_only: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimTemplate {
    pub metadata: Metadata,
    pub spec: ClaimSpec,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimSpec {
    pub storage_class_name: Option<String>,
    pub access_modes: Vec<String>,
    pub volume_name: String,
    pub volume_mode: String,
    pub resources: Requirements,
    pub data_source: Marker,
    pub data_source_ref: Marker,
}

impl ClaimSpec {
    /// Whether Pods on several nodes may mount it at once.
    pub fn is_shared(&self) -> bool {
        self.access_modes.iter().any(|mode| mode.ends_with("Many"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Ephemeral {
    volume_claim_template: Box<ClaimTemplate>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Written {
    name: String,
    secret_name: String,
    items: Vec<Item>,
    path: String,
    optional: bool,
    default_mode: Option<i64>,
    default_user: Option<i64>,
    read_only: bool,
    key_path: String,
    certificate_chain_path: String,
    credential_bundle_path: String,
    sources: Vec<WrittenSource>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WrittenSource {
    config_map: Option<Written>,
    secret: Option<Written>,
    #[serde(rename = "downwardAPI")]
    downward_api: Option<Written>,
    #[serde(alias = "clusterTrustBundle", alias = "podCertificate")]
    service_account_token: Option<Written>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WrittenVolume {
    name: String,
    config_map: Option<Written>,
    secret: Option<Written>,
    #[serde(rename = "downwardAPI")]
    downward_api: Option<Written>,
    projected: Option<Written>,
    persistent_volume_claim: Option<ClaimRef>,
    ephemeral: Option<Ephemeral>,
    image: Option<ImageSource>,
    nfs: Option<Written>,
    csi: Option<Written>,
    #[serde(flatten)]
    other: BTreeMap<String, IgnoredAny>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ImageSource {
    pub reference: String,
    pub pull_policy: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PersistentVolume {
    pub storage_class_name: String,
    pub node_affinity: VolumeAffinity,
    pub csi: Marker,
    pub claim_ref: Marker,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct VolumeAffinity {
    pub required: NodeSelector,
}

impl Written {
    fn into_part(mut self, kind: Option<Kind>, field: String) -> Part {
        let generated = [
            self.path,
            self.key_path,
            self.certificate_chain_path,
            self.credential_bundle_path,
        ];
        self.items.extend(
            generated
                .into_iter()
                .filter(|path| !path.is_empty())
                .map(|path| Item {
                    path,
                    ..Item::default()
                }),
        );
        Part {
            object: kind.map(|kind| (kind, self.name)),
            items: self.items,
            optional: self.optional,
            field,
        }
    }

    fn into_source(self, kind: Option<Kind>, field: &'static str) -> VolumeSource {
        VolumeSource::Projected {
            default_mode: self.default_mode,
            parts: vec![self.into_part(kind, field.into())],
            field,
        }
    }

    fn into_projection(self) -> VolumeSource {
        let part = |(index, source): (usize, WrittenSource)| {
            let field = |name: &str| format!("projected.sources[{index}].{name}");
            match source {
                WrittenSource {
                    config_map: Some(map),
                    ..
                } => map.into_part(Some(Kind::ConfigMap), field("configMap")),
                WrittenSource {
                    secret: Some(secret),
                    ..
                } => secret.into_part(Some(Kind::Secret), field("secret")),
                other => other
                    .downward_api
                    .or(other.service_account_token)
                    .unwrap_or_default()
                    .into_part(None, String::default()),
            }
        };
        let parts = self.sources.into_iter().enumerate().map(part).collect();
        VolumeSource::Projected {
            parts,
            default_mode: self.default_mode,
            field: "projected",
        }
    }
}

impl From<WrittenVolume> for Volume {
    fn from(written: WrittenVolume) -> Self {
        let name = written.name.clone();
        let projected = [
            &written.config_map,
            &written.secret,
            &written.downward_api,
            &written.projected,
        ]
        .into_iter()
        .flatten()
        .next();
        let default_user = projected.and_then(|projected| projected.default_user);
        let is_read_only = projected.is_some()
            || written.image.is_some()
            || written
                .persistent_volume_claim
                .as_ref()
                .is_some_and(|claim| claim.read_only)
            || written
                .nfs
                .iter()
                .chain(&written.csi)
                .any(|storage| storage.read_only);
        let source = match written {
            WrittenVolume { nfs: Some(_), .. } => VolumeSource::Nfs,
            WrittenVolume { csi: Some(_), .. } => VolumeSource::Other,
            WrittenVolume {
                config_map: Some(map),
                ..
            } => map.into_source(Some(Kind::ConfigMap), "configMap"),
            WrittenVolume {
                secret: Some(secret),
                ..
            } => Written {
                name: secret.secret_name.clone(),
                ..secret
            }
            .into_source(Some(Kind::Secret), "secret"),
            WrittenVolume {
                downward_api: Some(fields),
                ..
            } => fields.into_source(None, "downwardAPI"),
            WrittenVolume {
                projected: Some(projected),
                ..
            } => projected.into_projection(),
            WrittenVolume {
                persistent_volume_claim: Some(claim),
                ..
            } => VolumeSource::Claim(claim),
            WrittenVolume {
                ephemeral: Some(ephemeral),
                ..
            } => VolumeSource::Ephemeral(ephemeral.volume_claim_template),
            WrittenVolume {
                image: Some(image), ..
            } => VolumeSource::Image(image),
            WrittenVolume { other, .. } if other.contains_key("hostPath") => VolumeSource::HostPath,
            WrittenVolume { other, .. } if other.keys().all(|key| key == "emptyDir") => {
                VolumeSource::EmptyDir
            }
            _ => VolumeSource::Other,
        };
        Self {
            name,
            source,
            is_read_only,
            default_user,
        }
    }
}

impl Volume {
    pub fn parts(&self) -> &[Part] {
        match &self.source {
            VolumeSource::Projected { parts, .. } => parts,
            _ => &[],
        }
    }

    pub fn is_projected(&self) -> bool {
        matches!(self.source, VolumeSource::Projected { .. })
    }
}
