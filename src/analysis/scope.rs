//! Everything that a rule may look at.

use super::fidelity::Fidelity;
use std::ops::ControlFlow;
use std::rc::Rc;

use super::certainty::Certainty;
use super::container::{ContainerContext, ContainerKind};
use super::files::mount::{Listings, Mount};
use super::files::view::{FileSystem, Search};
use super::inherited::{EnvFrom, Inherited};
use super::launch::Launch;
use super::pod::injected::Injected;
use super::pod::pull::{Pull, PullSecrets};
use super::pod::resources::{Demand, runtime_class};
use super::program::usage::Usage;
use super::settings::Settings;
use super::shell::follow_container;
use super::shell::state::World;
use super::user::User;
use crate::evidence::cluster::Cluster;
use crate::evidence::image::Image;
use crate::evidence::image::{Access, ImageManifest, Images, NoImages, Variant};
use crate::evidence::lookup::Lookup;
use crate::evidence::rehearsal::Rehearsal;
use crate::k8s::image_ref::ImageRef;
use crate::k8s::kind::CustomWorkload;
use crate::k8s::kind::Kind;
use crate::k8s::location::Location;
use crate::k8s::node::Node;
use crate::k8s::pod::{Container, Hook, PodSpec, confined_to};
use crate::k8s::quantity::Quantity;
use crate::k8s::selector::{ARCHITECTURE_LABEL, OS_LABEL};
use crate::k8s::volume::{ClaimTemplate, ImageSource, VolumeSource};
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
    /// A controller made it from an object that has been evaluated already.
    pub is_derived: bool,
    /// Other namespaces whose pods its author may list. `None` unless a person is applying it.
    pub visible_namespaces: Option<&'a [String]>,
    pub rehearsal: Option<&'a Rehearsal>,
    pub fidelity: Fidelity,
    pub settings: &'a Settings,
    pub cluster: &'a Cluster<'a>,
    pub images: &'a dyn Images,
    // The rest is filled in by `analyze_pod`.
    pub injected: Injected<'a>,
    pub pull_secrets: PullSecrets,
    pub containers: Vec<ContainerContext<'a>>,
    /// The image volumes, by their index among the volumes.
    image_volumes: Vec<(usize, &'a ImageSource, Option<Pull>)>,
    pub demand: Demand,
    /// Its Pods run on Windows nodes, by their own selector or their RuntimeClass's.
    pub is_windows: bool,
}

pub struct PulledImage<'a> {
    pub name: &'a str,
    /// As it is written.
    pub policy: &'a str,
    /// `None` if the name is malformed, or is replaced later.
    pub pull: Option<&'a Pull>,
    written_in: ImageUser<'a>,
}

enum ImageUser<'a> {
    Container(&'a ContainerContext<'a>),
    /// By its index.
    Volume(usize),
}

impl PulledImage<'_> {
    pub fn location(&self, scope: &Scope) -> Location {
        match self.written_in {
            ImageUser::Container(container) => container.location("image"),
            ImageUser::Volume(index) => {
                scope.location(format_args!("volumes[{index}].image.reference"))
            }
        }
    }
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
            is_derived: false,
            visible_namespaces: None,
            rehearsal: None,
            fidelity: Fidelity::default(),
            settings,
            cluster,
            images,
            injected: Injected::default(),
            pull_secrets: PullSecrets::default(),
            containers: Vec::new(),
            demand: Demand::default(),
            is_windows: false,
            image_volumes: Vec::new(),
        }
    }

    /// Works out how each container is pulled and started, and what it asks for.
    pub fn analyze_pod(&mut self) {
        let pod = self.pod;
        if pod.containers.is_empty() {
            return;
        }
        self.injected = Injected::to(self.workload, &self.settings.injectors, self.cluster, &[]);
        let class = runtime_class(pod, self.cluster);
        self.is_windows = pod.is_windows()
            || class.is_some_and(|class| {
                class
                    .scheduling
                    .node_selector
                    .get(OS_LABEL)
                    .is_some_and(|os| os == "windows")
            });
        self.pull_secrets = PullSecrets::of(pod, self.is_admitted_pod, self.cluster);
        let kind = |init: &Container| {
            if init.restart_policy == "Always" {
                ContainerKind::Sidecar
            } else {
                ContainerKind::Init
            }
        };
        let inits = pod
            .init_containers
            .iter()
            .enumerate()
            .map(|(index, spec)| (spec, kind(spec), index));
        let mains = pod
            .containers
            .iter()
            .enumerate()
            .map(|(index, spec)| (spec, ContainerKind::Main, index));
        let mounted = pod
            .volumes
            .iter()
            .filter(|volume| pod.is_mounted(&volume.name));
        let listings = mounted
            .filter_map(|volume| Some((volume.name.as_str(), volume.listing(self.cluster)?.into())))
            .collect();
        let pulled: Vec<_> = pod
            .all_containers()
            .map(|spec| self.pull_and_read(spec))
            .collect();
        let configs: Vec<_> = pulled
            .iter()
            .filter_map(|(_, image)| Some(&*image.as_ref()?.config))
            .collect();
        if !configs.is_empty() {
            self.injected = Injected::to(
                self.workload,
                &self.settings.injectors,
                self.cluster,
                &configs,
            );
        }
        self.containers = inits
            .chain(mains)
            .zip(pulled)
            .map(|((spec, kind, index), pulled)| {
                self.analyze_container(spec, kind, index, pulled, &listings)
            })
            .collect();
        let images = pod
            .volumes
            .iter()
            .enumerate()
            .filter_map(|(index, volume)| match &volume.source {
                VolumeSource::Image(image) => Some((
                    index,
                    image,
                    self.pull(&image.reference, &image.pull_policy),
                )),
                _ => None,
            });
        self.image_volumes = images.collect();
        self.demand = Demand::of(pod, self.cluster);
    }

    /// Windows containers have another kind of path, and a Wasm module is no Linux program.
    fn is_linux(&self, spec: &Container) -> bool {
        !self.is_windows && !self.runs_wasm(spec)
    }

    fn pull_and_read(&self, spec: &Container) -> (Option<Pull>, Option<Image>) {
        let pull = self.pull(&spec.image, &spec.image_pull_policy);
        let is_ambiguous = |pull: &Pull| pull.image.hostless && self.cluster.has_cri_o();
        let image =
            pull.as_ref()
                .filter(|_| self.is_linux(spec))
                .and_then(|pull| match &pull.best {
                    (Access::Open(manifest), identity) if !is_ambiguous(pull) => self
                        .images
                        .contents(&pull.image, identity, self.variant(manifest)?),
                    _ => None,
                });
        (pull, image)
    }

    fn analyze_container(
        &self,
        spec: &'a Container,
        kind: ContainerKind,
        index: usize,
        (pull, image): (Option<Pull>, Option<Image>),
        listings: &Listings,
    ) -> ContainerContext<'a> {
        let is_linux = self.is_linux(spec);
        let config = image.as_ref().map(|image| &*image.config);
        let (launch, env_from) = (
            Launch::of(spec, config, &self.settings.programs),
            EnvFrom::of(spec, self.cluster),
        );
        let layers = image.as_ref().and_then(|image| image.layers.as_ref());
        let mounts = if is_linux {
            Mount::all(self.workload, spec, layers, listings)
        } else {
            Vec::new()
        };

        let variables = Inherited {
            environment: &launch.environment,
            env_from: &env_from,
            image: config,
            injected: &self.injected,
        };
        let search = Search {
            path: variables.search_path().map(Rc::from),
            directory: launch.working_dir.as_deref().map(Rc::from),
        };
        let world = World {
            files: FileSystem {
                workload: self.workload,
                spec,
                cluster: self.cluster,
                injected: &self.injected,
                image: image.as_ref(),
                mounts: &mounts,
            },
            variables,
            programs: &self.settings.programs,
            search: search.clone(),
            has_empty_claims: false,
            user: User::of_container(self.pod, spec, image.as_ref(), &self.injected).map(Rc::new),
        };
        let (run, hook_runs) = if is_linux {
            follow_container(&world, &launch)
        } else {
            Default::default()
        };
        let usage = Usage::of(&world, &run);
        ContainerContext {
            spec,
            kind,
            index,
            pod_field: &self.workload.pod_field,
            pull,
            image,
            launch,
            run,
            hook_runs,
            usage,
            search,
            mounts,
            env_from,
        }
    }

    fn pull(&self, image: &str, policy: &str) -> Option<Pull> {
        let name = ImageRef::parse(image)
            .ok()
            .filter(|_| !self.injected.image(image))?;
        Some(Pull::of(
            name,
            &self.pull_secrets,
            self.cluster,
            if policy == "Never" {
                &NoImages
            } else {
                self.images
            },
        ))
    }

    /// Those of the containers, and then those of the volumes.
    pub fn pulled_images(&self) -> impl Iterator<Item = PulledImage<'_>> {
        let of_containers = self.containers.iter().map(|container| PulledImage {
            name: &container.spec.image,
            policy: &container.spec.image_pull_policy,
            pull: container.pull.as_ref(),
            written_in: ImageUser::Container(container),
        });
        of_containers.chain(
            self.image_volumes
                .iter()
                .map(|(index, image, pull)| PulledImage {
                    name: &image.reference,
                    policy: &image.pull_policy,
                    pull: pull.as_ref(),
                    written_in: ImageUser::Volume(*index),
                }),
        )
    }

    fn runs_wasm(&self, spec: &Container) -> bool {
        let handler = runtime_class(self.pod, self.cluster)
            .map(|class| class.handler.clone())
            .unwrap_or_default();
        let is_wasm = |name: &str| {
            ["wasm", "spin", "slight", "wws", "lunatic"]
                .iter()
                .any(|word| name.contains(word))
        };
        let annotations = &self.workload.pod_metadata().annotations;
        is_wasm(&handler)
            || is_wasm(&self.pod.runtime_class_name)
            || spec
                .command
                .first()
                .is_some_and(|module| module.contains(".wasm"))
            || annotations.contains_key("module.wasm.image/variant")
            || annotations.contains_key("run.oci.handler")
    }

    /// The Linux image that the Pod's nodes would run: the first node's, or the usual one if we know no node.
    fn variant<'m>(&self, manifest: &'m ImageManifest) -> Option<&'m Variant> {
        let for_node = |architecture: &str| manifest.variant_for(architecture);
        if manifest.linux_variants().count() <= 1 {
            return manifest.usual_variant();
        }
        if let Some(architectures) = confined_to(self.pod, ARCHITECTURE_LABEL) {
            return architectures.into_iter().find_map(for_node);
        }
        let mut chosen = None;
        self.cluster.scan(|_, node: &Node| {
            chosen = node
                .label(ARCHITECTURE_LABEL)
                .filter(|_| node.admits(self.pod))
                .and_then(for_node);
            if chosen.is_some() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        chosen.or_else(|| manifest.usual_variant())
    }

    /// Whether the kubelet starts the container again whenever it ends, and somebody minds.
    pub fn is_restarted(&self, container: &ContainerContext) -> bool {
        let spec = container.spec;
        // As `kubectl run -i` makes it: its output is the point, and it is removed afterwards.
        let is_attached = self.workload.is_pod() && spec.stdin && spec.stdin_once;
        let is_always = match (container.kind, spec.restart_policy.as_str()) {
            (ContainerKind::Main, "Always") => !self.workload.is_job(),
            (ContainerKind::Main, "") | (ContainerKind::Sidecar, _) => {
                !self.workload.runs_to_completion()
            }
            _ => false,
        };
        is_always && !is_attached && spec.restart_policy_rules.is_none()
    }

    /// Whether the workload is known not to exist yet.
    pub fn is_first_apply(&self) -> bool {
        let workload = self.workload;
        let is_absent = |kind: Kind| self.cluster.find(&kind, workload.name()).is_absent();
        self.is_new
            || (self.previous.is_none()
                && Kind::named(&workload.group, &workload.kind, &[]).is_some_and(is_absent))
    }

    /// Whether a proxy in the Pod makes the probe, and so reaches the loopback address.
    pub fn probes_from_inside(&self, hook: Hook) -> bool {
        let entry = CustomWorkload::find(
            &self.settings.workloads,
            &self.workload.group,
            &self.workload.kind,
        );
        self.injected.probes
            || (hook == Hook::Readiness && entry.is_some_and(|entry| entry.proxies_readiness))
    }

    /// A container with none of its own runs under the Pod's.
    pub fn memory_limit(&self, container: &ContainerContext<'a>) -> Option<&'a Quantity> {
        container
            .spec
            .resources
            .limits
            .get("memory")
            .or(self.pod.resources.limits.get("memory"))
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
    pub fn broken_hook(
        &self,
        container: &ContainerContext,
        hook: Hook,
    ) -> (Certainty, &'static str) {
        let is_awaited = !self.workload.runs_to_completion()
            || (hook == Hook::Startup && container.kind == ContainerKind::Sidecar);
        match hook {
            Hook::Startup | Hook::Readiness if is_awaited => (
                Certainty::Doomed,
                "the probe never passes, and the Pod never becomes ready",
            ),
            Hook::Startup | Hook::Readiness => (Certainty::Flawed, "the probe never passes"),
            Hook::Liveness => (
                Certainty::Flawed,
                "the probe never runs, and a hung container is never restarted",
            ),
            Hook::PostStart => (
                Certainty::Doomed,
                "the hook fails, and the container is killed at each start",
            ),
            Hook::PreStop => (
                Certainty::Flawed,
                "the hook fails, and the container is stopped without it",
            ),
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

    /// The claims that a StatefulSet's first Pods take for a template.
    pub fn claim_names(&self, template: &ClaimTemplate) -> impl Iterator<Item = String> {
        const MAX_LOOKED_UP: i64 = 16;
        let replicas = self.workload.count.as_ref().map_or(1, |count| count.value);
        let ordinals = (0..replicas.clamp(1, MAX_LOOKED_UP))
            .map(|index| self.workload.controls.ordinals.start.saturating_add(index));
        ordinals.map(|ordinal| {
            format!(
                "{}-{}-{ordinal}",
                template.metadata.name,
                self.workload.name()
            )
        })
    }

    /// What it means that a StatefulSet's claims would be refused. `None` if it finds them all made, as it does when it is installed again.
    pub fn claim_refusal(&self, template: &ClaimTemplate) -> Option<Certainty> {
        let mut found = self
            .claim_names(template)
            .map(|name| self.cluster.find(&Kind::PersistentVolumeClaim, &name));
        match found.find(|found| !found.is_present())? {
            _ if self.workload.is_dormant() => Some(Certainty::Waiting),
            Lookup::Absent => Some(Certainty::Contradicted),
            _ => Some(Certainty::Probable),
        }
    }
}
