//! Everything that a rule may look at.

use std::ops::ControlFlow;

use super::certainty::Certainty;
use super::container::{ContainerContext, ContainerKind};
use super::env_from::EnvFrom;
use super::files::mount::{Listings, Mount};
use super::injected::Injected;
use super::launch::Launch;
use super::path_use;
use super::pull::{Pull, PullSecrets};
use super::resources::Demand;
use super::settings::Settings;
use crate::evidence::cluster::Cluster;
use crate::evidence::image::{Access, ImageManifest, Images, NoImages, Variant};
use crate::evidence::lookup::Lookup;
use crate::k8s::image_ref::ImageRef;
use crate::k8s::kind::Kind;
use crate::k8s::location::Location;
use crate::k8s::node::Node;
use crate::k8s::pod::{Container, Hook, PodSpec, confined_to};
use crate::k8s::selector::ARCHITECTURE_LABEL;
use crate::k8s::volume::ClaimTemplate;
use crate::k8s::workload::Workload;

pub struct Scope<'a> {
    pub workload: &'a Workload,
    /// The object that this one replaces.
    pub previous: Option<&'a Workload>,
    pub pod: &'a PodSpec,
    /// The API server has made this Pod, with its namespace's defaults.
    pub is_admitted_pod: bool,
    /// It is known to be created just now, so nothing in the cluster is its own.
    pub is_new: bool,
    pub settings: &'a Settings,
    pub cluster: &'a Cluster<'a>,
    pub images: &'a dyn Images,
    // The rest is filled in by `analyze_pod`.
    pub injected: Injected<'a>,
    pub pull_secrets: PullSecrets,
    pub containers: Vec<ContainerContext<'a>>,
    pub demand: Demand,
}

impl<'a> Scope<'a> {
    pub fn new(
        workload: &'a Workload,
        settings: &'a Settings,
        cluster: &'a Cluster<'a>,
        images: &'a dyn Images,
    ) -> Self {
        Self {
            workload,
            previous: None,
            pod: workload.pod_spec(),
            is_admitted_pod: false,
            is_new: false,
            settings,
            cluster,
            images,
            injected: Injected::default(),
            pull_secrets: PullSecrets::default(),
            containers: Vec::new(),
            demand: Demand::default(),
        }
    }

    /// Works out how each container is pulled and started, and what it asks for.
    pub fn analyze_pod(&mut self) {
        let pod = self.pod;
        if pod.containers.is_empty() {
            return;
        }
        self.injected = Injected::to(self.workload, &self.settings.injectors, self.cluster);
        self.pull_secrets = PullSecrets::of(pod, self.is_admitted_pod, self.cluster);
        let kind = |init: &Container| {
            if init.restart_policy == "Always" { ContainerKind::Sidecar } else { ContainerKind::Init }
        };
        let inits = pod.init_containers.iter().enumerate().map(|(index, spec)| (spec, kind(spec), index));
        let mains = pod.containers.iter().enumerate().map(|(index, spec)| (spec, ContainerKind::Main, index));
        let mounted = pod.volumes.iter().filter(|volume| pod.is_mounted(&volume.name));
        let listings =
            mounted.filter_map(|volume| Some((volume.name.as_str(), volume.listing(self.cluster)?.into()))).collect();
        self.containers = inits
            .chain(mains)
            .map(|(spec, kind, index)| self.analyze_container(spec, kind, index, &listings))
            .collect();
        self.demand = Demand::of(pod, self.cluster);
    }

    fn analyze_container(
        &self,
        spec: &'a Container,
        kind: ContainerKind,
        index: usize,
        listings: &Listings,
    ) -> ContainerContext<'a> {
        let name = ImageRef::parse(&spec.image).ok().filter(|_| !self.injected.image(&spec.image));
        let images = if spec.image_pull_policy == "Never" { &NoImages } else { self.images };
        let pull = name.map(|name| Pull::of(name, &self.pull_secrets, self.cluster, images));
        // Windows containers have another kind of path, which the file view does not model.
        let is_linux = !self.pod.is_windows();
        let image = pull.as_ref().filter(|_| is_linux).and_then(|pull| match &pull.best {
            (Access::Open(manifest), identity) => self.images.contents(&pull.image, identity, self.variant(manifest)?),
            _ => None,
        });
        let launch = Launch::of(spec, image.as_ref().map(|image| &*image.config));
        let layers = image.as_ref().and_then(|image| image.layers.as_ref());
        let (paths, mounts) = match is_linux {
            true => (path_use::collect(spec, &launch), Mount::all(self.workload, spec, layers, listings)),
            false => Default::default(),
        };
        let env_from = EnvFrom::of(spec, self.cluster);
        ContainerContext {
            spec,
            kind,
            index,
            pod_field: &self.workload.pod_field,
            pull,
            image,
            launch,
            paths,
            mounts,
            env_from,
        }
    }

    /// The Linux image that the Pod's nodes would run: the first node's, or the usual one if we know no node.
    fn variant<'m>(&self, manifest: &'m ImageManifest) -> Option<&'m Variant> {
        let linux = || manifest.variants.iter().filter(|variant| matches!(variant.platform.os.as_str(), "linux" | ""));
        let for_node = |architecture: &str| {
            let exact = linux().find(|variant| variant.platform.architecture() == architecture);
            exact.or_else(|| linux().find(|variant| variant.platform.runs_on(architecture)))
        };
        if linux().count() <= 1 {
            return linux().next();
        }
        if let Some(architectures) = confined_to(self.pod, ARCHITECTURE_LABEL) {
            return architectures.into_iter().find_map(for_node);
        }
        let mut chosen = None;
        self.cluster.scan(|_, node: &Node| {
            chosen = node.label(ARCHITECTURE_LABEL).filter(|_| node.admits(self.pod)).and_then(for_node);
            if chosen.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        chosen.or_else(|| for_node("amd64")).or_else(|| linux().next())
    }

    /// A field of the Pod spec.
    pub fn location(&self, field: impl std::fmt::Display) -> Location {
        Location {
            container: None,
            field: format!("{}.{field}", self.workload.pod_field),
            short_field: field.to_string(),
        }
    }

    /// What it means for the Pod when a probe or hook can never be run, and what would then happen.
    pub fn broken_hook(&self, container: &ContainerContext, hook: Hook) -> (Certainty, &'static str) {
        let is_awaited =
            !self.workload.runs_to_completion() || (hook == Hook::Startup && container.kind == ContainerKind::Sidecar);
        match hook {
            Hook::Startup | Hook::Readiness if is_awaited => {
                (Certainty::Doomed, "the probe never passes, and the Pod never becomes ready")
            }
            Hook::Startup | Hook::Readiness => (Certainty::Flawed, "the probe never passes"),
            Hook::Liveness => (Certainty::Flawed, "the probe never runs, and a hung container is never restarted"),
            Hook::PostStart => (Certainty::Doomed, "the hook fails, and the container is killed at each start"),
            Hook::PreStop => (Certainty::Flawed, "the hook fails, and the container is stopped without it"),
        }
    }

    /// What it means that a LimitRange or quota would refuse the Pod as it is written.
    pub fn pod_refusal(&self) -> Certainty {
        match (self.injected.resources, self.workload.is_dormant()) {
            (true, _) => Certainty::Probable,
            (_, true) => Certainty::Waiting,
            _ => Certainty::Contradicted,
        }
    }

    /// The same for a StatefulSet's claims. `None` if it finds them all made, as it does when it is installed again.
    pub fn claim_refusal(&self, template: &ClaimTemplate) -> Option<Certainty> {
        const MAX_LOOKED_UP: i64 = 16;
        let replicas = self.workload.count.as_ref().map_or(1, |count| count.value);
        let find = |ordinal: i64| {
            let name = format!("{}-{}-{ordinal}", template.metadata.name, self.workload.name());
            self.cluster.find(&Kind::PersistentVolumeClaim, &name)
        };
        match (0..replicas.clamp(1, MAX_LOOKED_UP)).map(find).find(|found| !found.is_present())? {
            _ if self.workload.is_dormant() => Some(Certainty::Waiting),
            Lookup::Absent => Some(Certainty::Contradicted),
            _ => Some(Certainty::Probable),
        }
    }
}
