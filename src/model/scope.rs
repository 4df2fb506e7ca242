//! Everything that a rule may look at.

use std::ops::ControlFlow;

use super::census::Census;
use super::demand::Demand;
use super::evidence::{Cluster, Kind};
use super::file_view::{self, FileView, Mount};
use super::finding::{Claim, Place};
use super::image::{Access, Images, Manifest, NoImages, Variant};
use super::image_ref::ImageRef;
use super::launch::Launch;
use super::path_use;
use super::paths;
use super::placement::{ARCHITECTURE_LABEL, Node, confined_to};
use super::programs;
use super::pull::{Pull, PullSecrets};
use super::settings::Settings;
use super::spec::{Container, Hook, PodSpec};
use super::subject::{Duty, Subject};
use super::supplied::Supplied;
use super::workload::{IMAGE_PATHS_ANNOTATION, Workload};

pub struct Scope<'a> {
    pub workload: &'a Workload,
    /// The object that this one replaces.
    pub previous: Option<&'a Workload>,
    pub pod: &'a PodSpec,
    /// The API server has made this Pod, with its namespace's defaults.
    pub is_admitted_pod: bool,
    pub settings: &'a Settings,
    pub cluster: Cluster<'a>,
    pub images: &'a dyn Images,
    pub supplied: Supplied<'a>,
    pub pull_secrets: PullSecrets,
    pub containers: Vec<Subject<'a>>,
    pub demand: Demand,
    /// It is known to be created just now, so nothing in the cluster is its own.
    pub is_new: bool,
    /// Only for an object that the storm breaker counts.
    pub census: Option<Census>,
}

/// How deep to look.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Not into the Pod spec.
    Object,
    /// Only as far as needed to tell whether a pull secret should be attached. It never waits on layers.
    Attach,
    Full,
}

/// What a scope needs besides the workload.
pub struct Sources<'a> {
    pub settings: &'a Settings,
    pub cluster: Cluster<'a>,
    pub images: &'a dyn Images,
    pub previous: Option<&'a Workload>,
    pub is_new: bool,
    pub is_admitted_pod: bool,
    pub census: Option<Census>,
}

impl<'a> Scope<'a> {
    pub fn new(workload: &'a Workload, depth: Depth, sources: Sources<'a>) -> Self {
        let Sources { settings, cluster, images, previous, is_new, is_admitted_pod, census } = sources;
        let pod = workload.pod_spec();
        let has_pods = !pod.containers.is_empty() && depth != Depth::Object;
        let mut scope = Self {
            supplied: if has_pods {
                Supplied::to(workload, &settings.injectors, &cluster)
            } else {
                Supplied::default()
            },
            pull_secrets: if has_pods {
                PullSecrets::of(pod, is_admitted_pod, &cluster)
            } else {
                PullSecrets::default()
            },
            containers: Vec::new(),
            demand: Demand::default(),
            workload,
            previous,
            pod,
            is_new,
            is_admitted_pod,
            census,
            settings,
            cluster,
            images,
        };
        let duty = |init: &Container| if init.restart_policy == "Always" { Duty::Sidecar } else { Duty::Init };
        let inits = pod.init_containers.iter().enumerate().map(|(index, spec)| (spec, duty(spec), index));
        let mains = pod.containers.iter().enumerate().map(|(index, spec)| (spec, Duty::Main, index));
        scope.containers = inits
            .chain(mains)
            .filter(|_| has_pods)
            .map(|(spec, duty, index)| scope.subject(spec, duty, index, depth))
            .collect();
        if has_pods && depth == Depth::Full {
            scope.demand = Demand::of(&scope);
        }
        scope
    }

    fn subject(&self, spec: &'a Container, duty: Duty, index: usize, depth: Depth) -> Subject<'a> {
        let name = ImageRef::parse(&spec.image).ok().filter(|_| !self.supplied.image(&spec.image));
        let never_pulls = spec.image_pull_policy == "Never";
        let pull = name.map(|name| {
            let is_worth_asking = self.images.is_enabled()
                && (depth == Depth::Full || !self.pull_secrets.others_for(&name, &self.cluster).is_empty());
            Pull::of(
                name,
                &self.pull_secrets,
                &self.cluster,
                if is_worth_asking && !never_pulls { self.images } else { &NoImages },
            )
        });
        // Windows containers have another kind of path, which the file view does not model.
        let reads_files = depth == Depth::Full && !self.pod.is_windows();
        let image = pull.as_ref().filter(|_| reads_files).and_then(|pull| match &pull.best {
            (Access::Open(manifest), login) => self.images.contents(&pull.image, login, self.variant(manifest)?),
            _ => None,
        });
        let launch = if depth == Depth::Full {
            Launch::of(spec, image.as_ref().map(|image| &*image.config))
        } else {
            Launch::default()
        };
        let paths = if reads_files { path_use::collect(spec, &launch) } else { Vec::new() };
        let layers = image.as_ref().and_then(|image| image.layers.as_ref());
        let is_claim_template =
            |name: &str| self.workload.controls.volume_claim_templates.iter().any(|claim| claim.metadata.name == name);
        let is_in_another_mount =
            |path: &str| spec.volume_mounts.iter().any(|outer| paths::is_below(path, &outer.mount_path));
        let mounts = spec.volume_mounts.iter().filter(|_| reads_files).enumerate().map(|(index, mount)| Mount {
            spec: mount,
            known_listing: Default::default(),
            index,
            path: file_view::resolve(layers, &paths::clean(&mount.mount_path), &is_in_another_mount),
            volume: self.pod.volumes.iter().find(|volume| volume.name == mount.name && !is_claim_template(&mount.name)),
        });
        let mounts = mounts.collect();
        let pod_field = &self.workload.pod_field;
        let mut subject =
            Subject { spec, duty, index, pod_field, pull, image, launch, paths, mounts, doubtful_runs: Vec::new() };
        if reads_files {
            subject.doubtful_runs = programs::doubtful_runs(self, &subject);
        }
        subject
    }

    /// The Linux image that the Pod's nodes would run: the first node's, or the usual one if we know no node.
    fn variant<'m>(&self, manifest: &'m Manifest) -> Option<&'m Variant> {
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
        self.cluster.scan(&Kind::Node, |_, node: &Node| {
            chosen = node.label(ARCHITECTURE_LABEL).filter(|_| node.admits(self.pod)).and_then(for_node);
            if chosen.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        chosen.or_else(|| for_node("amd64")).or_else(|| linux().next())
    }

    pub fn files<'v>(&'v self, container: &'v Subject<'v>) -> FileView<'v> {
        FileView { scope: self, container }
    }

    /// A field of the Pod spec.
    #[cold]
    pub fn place(&self, field: impl std::fmt::Display) -> Place {
        Place { container: None, field: format!("{}.{field}", self.workload.pod_field), short_field: field.to_string() }
    }

    /// Whether the author says that the image has this path.
    pub fn is_vouched_for(&self, path: &str) -> bool {
        self.workload
            .annotation_items(IMAGE_PATHS_ANNOTATION)
            .any(|listed| paths::is_within(path, &paths::clean(listed)))
    }

    /// What it means for the Pod when a probe or hook can never be run, and what would then happen.
    pub fn broken_hook(&self, container: &Subject, hook: Hook) -> (Claim, &'static str) {
        let is_awaited =
            !self.workload.runs_to_completion() || (hook == Hook::Startup && container.duty == Duty::Sidecar);
        match hook {
            Hook::Startup | Hook::Readiness if is_awaited => {
                (Claim::Doomed, "the probe never passes, and the Pod never becomes ready")
            }
            Hook::Startup | Hook::Readiness => (Claim::Flawed, "the probe never passes"),
            Hook::Liveness => (Claim::Flawed, "the probe never runs, and a hung container is never restarted"),
            Hook::PostStart => (Claim::Doomed, "the hook fails, and the container is killed at each start"),
            Hook::PreStop => (Claim::Flawed, "the hook fails, and the container is stopped without it"),
        }
    }
}
