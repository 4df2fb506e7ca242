//! Look-ups of what a registry holds.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::layer::Layers;
use crate::k8s::image_ref::ImageRef;

/// Whose credentials a registry is asked with.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Identity {
    Anonymous,
    Secret {
        namespace: String,
        name: String,
        version: String,
    },
    /// The server's own login, or that of the person who runs the command line. It lets us read an image, and says nothing
    /// about the cluster's pulls.
    Own,
}

/// How a registry answers a request for an image.
#[derive(Clone, Debug)]
pub enum Access {
    Open(Arc<ImageManifest>),
    Refused,
    NotFound,
    Obstacle(Obstacle),
    /// It gave no answer that we can use. `is_outage`: a node would fare no better.
    Failed {
        reason: Arc<str>,
        is_outage: bool,
    },
    /// It was not asked, or the answer is still on its way.
    Unknown,
}

/// The image is there, and a pull may still fail.
#[derive(Clone, Debug)]
pub enum Obstacle {
    /// A policy of the registry's withholds it, for the reason that the registry gives.
    Withheld(Arc<str>),
    /// Its manifest is of Docker's first schema.
    Schema1,
}

#[derive(Debug)]
pub struct ImageManifest {
    pub variants: Vec<Variant>,
    /// The runtime chooses from an index, and takes a bare manifest whatever it was built for.
    pub is_index: bool,
}

impl ImageManifest {
    pub fn linux_variants(&self) -> impl Iterator<Item = &Variant> {
        self.variants
            .iter()
            .filter(|variant| matches!(variant.platform.os.as_str(), "linux" | ""))
    }

    /// The one that a Linux node of this architecture would pull.
    pub fn variant_for(&self, architecture: &str) -> Option<&Variant> {
        let exact = self
            .linux_variants()
            .filter(|variant| variant.platform.architecture() == architecture);
        exact
            .min_by_key(|variant| variant.platform.needs_newer_cpu())
            .or_else(|| {
                self.linux_variants()
                    .find(|variant| variant.platform.runs_on(architecture))
            })
    }

    pub fn usual_variant(&self) -> Option<&Variant> {
        self.variant_for("amd64")
            .or_else(|| self.linux_variants().next())
    }
}

/// The image for one platform.
#[derive(Clone, Debug)]
pub struct Variant {
    pub platform: Platform,
    pub digest: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(default)]
pub struct Platform {
    pub os: String,
    pub architecture: String,
    pub variant: String,
}

impl Platform {
    pub fn architecture(&self) -> &str {
        match self.architecture.as_str() {
            "x86_64" | "x86-64" => "amd64",
            "aarch64" => "arm64",
            "i386" => "386",
            "armhf" | "armel" => "arm",
            other => other,
        }
    }

    /// Such as amd64/v3, which a runtime does not choose unless it is told to.
    pub fn needs_newer_cpu(&self) -> bool {
        self.architecture() == "amd64" && !matches!(self.variant.as_str(), "" | "v1")
    }

    /// Whether a node of this architecture runs it.
    pub fn runs_on(&self, architecture: &str) -> bool {
        let own = self.architecture();
        own == architecture
            || own.is_empty()
            || matches!((architecture, own), ("amd64", "386") | ("arm64", "arm"))
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.os, self.architecture())
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct ImageConfig {
    pub entrypoint: Vec<String>,
    pub cmd: Vec<String>,
    pub env: Vec<String>,
    pub user: String,
    pub working_dir: String,
    /// The runtime mounts a writable directory on each.
    pub volumes: std::collections::BTreeMap<String, serde::de::IgnoredAny>,
    /// As `80/tcp`.
    pub exposed_ports: std::collections::BTreeMap<String, serde::de::IgnoredAny>,
    /// No layer was added after the last EXPOSE, so those ports are not merely a base image's.
    #[serde(skip)]
    pub has_own_ports: bool,
}

impl ImageConfig {
    /// What it starts when the container gives neither `command` nor `args`.
    pub fn command(&self) -> impl Iterator<Item = &String> {
        self.entrypoint.iter().chain(&self.cmd)
    }

    pub fn exposed(&self, protocol: &str) -> impl Iterator<Item = i64> {
        let ports = self
            .exposed_ports
            .keys()
            .map(|port| port.split_once('/').unwrap_or((port, "tcp")));
        ports
            .filter(move |(_, own)| *own == protocol)
            .filter_map(|(number, _)| number.parse().ok())
    }

    pub fn exposes(&self, port: i64, protocol: &str) -> bool {
        self.exposed(protocol).any(|exposed| exposed == port)
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.env
            .iter()
            .rev()
            .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Image {
    pub config: Arc<ImageConfig>,
    /// The bytes that a node downloads.
    pub size: u64,
    /// `None` until every layer has been read.
    pub layers: Option<Layers>,
    /// While a long read goes on: the highest layers, or their tables of contents. They prove only that a path is there.
    pub top_layers: Option<Layers>,
    /// What its manifest says that it is for. Empty if it does not say.
    pub architecture: String,
}

pub trait Images: Send + Sync {
    fn access(&self, image: &ImageRef, identity: &Identity) -> Access;

    /// Only for an identity that [`Self::access`] has found to open the image.
    fn contents(&self, image: &ImageRef, identity: &Identity, variant: &Variant) -> Option<Image>;
}

/// Image evidence that is turned off.
pub struct NoImages;

impl Images for NoImages {
    fn access(&self, _: &ImageRef, _: &Identity) -> Access {
        Access::Unknown
    }

    fn contents(&self, _: &ImageRef, _: &Identity, _: &Variant) -> Option<Image> {
        None
    }
}
