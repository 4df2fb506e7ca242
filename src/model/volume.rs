//! Volumes, as they are declared.

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::api_structs::api_structs;
use super::evidence::Kind;
use super::spec::Marker;
use super::text::Text;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Volume {
    pub name: Text,
    pub source: Source,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Source {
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
    /// Storage that we cannot look into.
    Other,
}

/// One ConfigMap, Secret or set of generated files within a projected volume.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub object: Option<(Kind, Text)>,
    pub items: Vec<Item>,
    pub optional: bool,
    /// Where it is written, below the volume.
    pub field: Text,
}

api_structs! {
    pub struct Item {
        pub key: Text,
        pub path: Text,
        pub mode: Option<i64>,
    }

    pub struct ClaimRef {
        pub claim_name: Text,
        pub read_only: bool,
    }

    pub struct ClaimTemplate {
        pub metadata: super::spec::Metadata,
        pub spec: ClaimSpec,
    }

    pub struct ClaimSpec {
        pub storage_class_name: Option<Text>,
        pub access_modes: Vec<Text>,
        pub volume_name: Text,
        pub resources: super::spec::Requirements,
    }

    struct Ephemeral {
        volume_claim_template: Box<ClaimTemplate>,
    }

    struct Written {
        #[keys("name", "secretName")]
        name: Text,
        items: Vec<Item>,
        path: Text,
        optional: bool,
        default_mode: Option<i64>,
        sources: Vec<WrittenSource>,
    }

    struct WrittenSource {
        config_map: Option<Written>,
        secret: Option<Written>,
        #[keys("downwardAPI")]
        downward_api: Option<Written>,
        #[keys("serviceAccountToken", "clusterTrustBundle")]
        service_account_token: Option<Written>,
        pod_certificate: Marker,
    }
}

impl Written {
    fn into_part(mut self, kind: Option<Kind>, field: Text) -> Part {
        if !self.path.is_empty() {
            self.items.push(Item { path: self.path, ..Item::default() });
        }
        Part { object: kind.map(|kind| (kind, self.name)), items: self.items, optional: self.optional, field }
    }

    fn into_source(self, kind: Option<Kind>, field: &'static str) -> Source {
        Source::Projected { default_mode: self.default_mode, parts: vec![self.into_part(kind, field.into())], field }
    }

    fn into_projection(self) -> Source {
        let part = |(index, source): (usize, WrittenSource)| {
            let field = |name: &str| format!("projected.sources[{index}].{name}").into();
            match source {
                WrittenSource { config_map: Some(map), .. } => map.into_part(Some(Kind::ConfigMap), field("configMap")),
                WrittenSource { secret: Some(secret), .. } => secret.into_part(Some(Kind::Secret), field("secret")),
                other => other
                    .downward_api
                    .or(other.service_account_token)
                    .unwrap_or_default()
                    .into_part(None, Text::default()),
            }
        };
        let parts = self.sources.into_iter().enumerate().map(part).collect();
        Source::Projected { parts, default_mode: self.default_mode, field: "projected" }
    }
}

// By hand, because a source that we do not know must read as `Other` and no source at all as `EmptyDir`.
impl<'de> Deserialize<'de> for Volume {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(VolumeVisitor)
    }
}

struct VolumeVisitor;

impl<'de> Visitor<'de> for VolumeVisitor {
    type Value = Volume;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a volume")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Volume, A::Error> {
        let mut volume = Volume::default();
        while let Some(key) = map.next_key::<Text>()? {
            volume.source = match key.as_str() {
                "name" => {
                    volume.name = map.next_value()?;
                    continue;
                }
                "configMap" => map.next_value::<Written>()?.into_source(Some(Kind::ConfigMap), "configMap"),
                "secret" => map.next_value::<Written>()?.into_source(Some(Kind::Secret), "secret"),
                "downwardAPI" => map.next_value::<Written>()?.into_source(None, "downwardAPI"),
                "projected" => map.next_value::<Written>()?.into_projection(),
                "persistentVolumeClaim" => Source::Claim(map.next_value()?),
                "ephemeral" => Source::Ephemeral(map.next_value::<Ephemeral>()?.volume_claim_template),
                "emptyDir" => map.next_value::<IgnoredAny>().map(|_| Source::EmptyDir)?,
                "hostPath" => map.next_value::<IgnoredAny>().map(|_| Source::HostPath)?,
                _ => map.next_value::<IgnoredAny>().map(|_| Source::Other)?,
            };
        }
        Ok(volume)
    }
}

impl Volume {
    pub fn parts(&self) -> &[Part] {
        match &self.source {
            Source::Projected { parts, .. } => parts,
            _ => &[],
        }
    }

    pub fn is_projected(&self) -> bool {
        matches!(self.source, Source::Projected { .. })
    }
}
