//! What the policy's injectors will add to a workload.

use std::collections::BTreeMap;

use crate::analysis::settings::{Injector, InjectorSelector};
use crate::evidence::cluster::Cluster;
use crate::evidence::image::ImageConfig;
use crate::evidence::lookup::Lookup;
use crate::k8s::metadata::Labels;
use crate::k8s::objects::Namespace;
use crate::k8s::workload::Workload;
use crate::paths;
use crate::text::glob;

#[derive(Debug, Default)]
pub struct Injected<'a> {
    injectors: Vec<&'a Injector>,
    annotated_paths: Vec<&'a str>,
    /// Whether an injector sets `runAsUser`. Unknown if that hangs on a namespace that we cannot see.
    pub user: Option<Lookup<()>>,
    /// An injector is known to set requests and limits.
    pub resources: bool,
    pub libraries: bool,
    pub probes: bool,
    /// An injector with a selector is known to match.
    pub is_selected: bool,
    /// The workload has asked for an injector, which may add containers.
    pub is_asked_for: bool,
}

impl<'a> Injected<'a> {
    pub fn to(
        workload: &'a Workload,
        injectors: &'a [Injector],
        cluster: &Cluster,
        images: &[&ImageConfig],
    ) -> Self {
        let namespace = match cluster.own_namespace() {
            // What a platform puts on every namespace, the new one will get too.
            Lookup::Absent => cluster.get::<Namespace>("default").present(),
            own => own.present(),
        };
        let mut supplied = Self::default();
        for injector in injectors {
            let selects = injector
                .selector
                .as_ref()
                .map_or(Lookup::Present(()), |selector| {
                    let asks_namespace = !(selector.namespace_annotations.is_empty()
                        && selector.namespace_labels.is_empty());
                    let by_namespace = namespace.as_ref().map(|namespace| {
                        any_pair(&selector.namespace_annotations, &namespace.annotations)
                            || any_pair(&selector.namespace_labels, &namespace.labels)
                    });
                    match by_namespace {
                        _ if selects_workload(selector, workload)
                            || selects_variables(selector, workload, images) =>
                        {
                            Lookup::Present(())
                        }
                        Some(true) => Lookup::Present(()),
                        None if asks_namespace => Lookup::Unknown,
                        _ => Lookup::Absent,
                    }
                });
            if selects.is_absent() {
                continue;
            }
            supplied.resources |=
                injector.resources && selects.is_present() && is_for_its_images(injector, workload);
            supplied.libraries |= injector.libraries;
            supplied.is_selected |= injector.selector.is_some() && selects.is_present();
            supplied.probes |= injector.probes;
            supplied.is_asked_for |= injector
                .selector
                .as_ref()
                .is_some_and(|selector| selects_workload(selector, workload));
            if injector.user && supplied.user != Some(Lookup::Present(())) {
                supplied.user = Some(selects);
            }
            let annotations = workload.pod_metadata().annotations.iter();
            let named = annotations.filter(|(key, _)| {
                injector
                    .path_annotations
                    .iter()
                    .any(|pattern| glob(pattern, key))
            });
            supplied
                .annotated_paths
                .extend(named.map(|(_, path)| path.as_str()));
            supplied.injectors.push(injector);
        }
        supplied
    }

    /// If an injector supplies the path: the length of the directory's name, by which nested mounts are ranked.
    pub fn directory_of(&self, path: &str) -> Option<usize> {
        let listed = self
            .injectors
            .iter()
            .flat_map(|injector| &injector.paths)
            .map(String::as_str);
        let supplies =
            |directory: &&str| paths::is_within(path, directory) || glob(directory, path);
        listed
            .chain(self.annotated_paths.iter().copied())
            .filter(supplies)
            .map(|directory| directory.trim_end_matches('/').len())
            .max()
    }

    /// Other webhooks add sidecars, mostly under such names.
    pub fn may_add_container(&self, name: &str) -> bool {
        self.is_asked_for
            || ["proxy", "sidecar", "agent", "daprd"]
                .iter()
                .any(|word| name.contains(word))
    }

    pub fn image(&self, image: &str) -> bool {
        self.injectors
            .iter()
            .any(|injector| replaces(injector, image))
    }

    pub fn variable(&self, name: &str) -> bool {
        self.injectors
            .iter()
            .flat_map(|injector| &injector.variables)
            .any(|pattern| glob(pattern, name))
    }
}

fn replaces(injector: &Injector, image: &str) -> bool {
    injector.images.iter().any(|pattern| glob(pattern, image))
}

fn is_for_its_images(injector: &Injector, workload: &Workload) -> bool {
    injector.images.is_empty()
        || workload
            .pod_spec()
            .all_containers()
            .any(|container| replaces(injector, &container.image))
}

fn any_pair(patterns: &BTreeMap<String, String>, found: &Labels) -> bool {
    // Injectors read `True` as `true`.
    let is_wanted =
        |pattern: &str, value: &str| glob(pattern, value) || pattern.eq_ignore_ascii_case(value);
    !found.is_empty()
        && patterns.iter().any(|(key, value)| {
            found
                .iter()
                .any(|pair| glob(key, pair.0) && is_wanted(value, pair.1))
        })
}

fn selects_variables(
    selector: &InjectorSelector,
    workload: &Workload,
    images: &[&ImageConfig],
) -> bool {
    selector.variables.iter().any(|name| {
        let mut own = workload
            .pod_spec()
            .all_containers()
            .flat_map(|container| &container.env);
        own.any(|variable| variable.name == *name)
            || images.iter().any(|image| image.variable(name).is_some())
    })
}

fn selects_workload(selector: &InjectorSelector, workload: &Workload) -> bool {
    let pod = workload.pod_spec();
    let resources = || {
        pod.all_containers()
            .flat_map(|container| container.resources.limits.keys())
    };
    [&workload.metadata, &workload.template.metadata]
        .iter()
        .any(|metadata| {
            any_pair(&selector.annotations, &metadata.annotations)
                || any_pair(&selector.labels, &metadata.labels)
        })
        || selector
            .resources
            .iter()
            .any(|pattern| resources().any(|name| glob(pattern, name)))
        || (selector.resource_claims && !pod.resource_claims.is_empty())
        || selector
            .runtime_classes
            .iter()
            .any(|pattern| glob(pattern, &pod.runtime_class_name))
}
