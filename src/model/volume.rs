//! Volumes, and the files that the kubelet puts in them.

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::evidence::{Cluster, Kind, Lookup};
use super::paths;
use super::spec::{Marker, api_structs};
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
        #[serde(alias = "secretName")]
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
        #[serde(rename = "downwardAPI")]
        downward_api: Option<Written>,
        #[serde(alias = "clusterTrustBundle")]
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

/// The files of a projected volume.
#[derive(Debug, Default)]
pub struct Listing {
    /// Paths below the volume with their modes; of two equal paths the later wins.
    pub files: Vec<(Text, i64)>,
    pub default_mode: i64,
    /// Some source is unknown, so there may be more files.
    pub open_ended: bool,
    /// The objects whose keys it rests on.
    pub objects: Vec<Described>,
    /// A source is optional, empty or filled by a controller, so the files may yet change.
    pub unsettled: bool,
}

#[derive(Debug)]
pub struct Described {
    kind: Kind,
    name: Text,
    is_absent: bool,
}

impl Listing {
    /// `ConfigMap "a", Secret "b"`
    pub fn sources(&self) -> String {
        let describe = |Described { kind, name, is_absent }: &Described| {
            format!("{}{kind} {name:?}", if *is_absent { "the absent, optional " } else { "" })
        };
        super::text::list(self.objects.iter().map(describe))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(name, _)| name.as_str())
    }

    pub fn mode(&self, path: &str) -> Option<i64> {
        self.files.iter().rev().find(|(name, _)| name == path).map(|(_, mode)| *mode)
    }

    pub fn has_folder(&self, path: &str) -> bool {
        path.is_empty() || self.names().any(|name| name != path && paths::is_within(name, path))
    }

    pub fn lacks(&self, path: &str) -> bool {
        !self.open_ended && self.mode(path).is_none() && !self.has_folder(path)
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

    pub fn listing(&self, cluster: &Cluster) -> Option<Listing> {
        let Source::Projected { parts, default_mode, .. } = &self.source else { return None };
        let default_mode = default_mode.unwrap_or(0o644);
        let mut listing = Listing { default_mode, ..Listing::default() };
        for part in parts {
            if !part.items.is_empty() {
                let file = |item: &Item| (paths::clean(&item.path)[1..].into(), item.mode.unwrap_or(default_mode));
                listing.files.extend(part.items.iter().map(file));
                continue;
            }
            let Some((kind, name)) = &part.object else {
                listing.open_ended = true;
                continue;
            };
            match cluster.keys(kind, name) {
                Lookup::Present(keys) => {
                    listing.files.extend(keys.all().map(|key| (key.into(), default_mode)));
                    listing.unsettled |= part.optional || keys.may_grow();
                    listing.objects.push(Described { kind: kind.clone(), name: name.clone(), is_absent: false });
                }
                Lookup::Absent if part.optional => {
                    listing.unsettled = true;
                    listing.objects.push(Described { kind: kind.clone(), name: name.clone(), is_absent: true });
                }
                Lookup::Absent | Lookup::Unknown => listing.open_ended = true,
            }
        }
        Some(listing)
    }
}
