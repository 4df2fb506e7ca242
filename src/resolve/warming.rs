//! Reads the images that the cluster uses before any review needs them, so that a new tag costs only its new layers.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use tokio::time::{Instant, sleep};

use crate::analysis::pod::pull::{Pull, PullSecrets};
use crate::analysis::settings::Settings;
use crate::cluster::index::Index;
use crate::evidence::cluster::Cluster;
use crate::evidence::facts::Facts;
use crate::evidence::image::{Access, Images};
use crate::evidence::spec_summary::SpecSummary;
use crate::k8s::image_ref::ImageRef;
use crate::k8s::kind::Kind;
use crate::policy::Policy;
use crate::registry::registries::Registries;
use crate::registry::view::View;

const BETWEEN_PASSES: Duration = Duration::from_secs(20);
const BETWEEN_IMAGES: Duration = Duration::from_millis(20);
/// A tag may move, and a registry may come back.
const AFTER_SUCCESS: Duration = Duration::from_secs(6 * 3600);
const AFTER_FAILURE: Duration = Duration::from_secs(30 * 60);
/// Access, perhaps with another Secret, and then the layers.
const MAX_FETCHES: usize = 8;

/// An image, and one of the specs that name it.
struct Use {
    image: ImageRef,
    namespace: String,
    spec: Arc<SpecSummary>,
}

/// `excluded`: the namespaces that no review comes from.
pub async fn run(
    policies: &ArcSwap<Policy>,
    index: &Index,
    registries: &Arc<Registries>,
    excluded: &[String],
) {
    let mut due = HashMap::<ImageRef, Instant>::new();
    loop {
        due.retain(|_, at| *at > Instant::now());
        let is_on = || policies.load().settings.images.warming.bytes_a_day() > 0;
        let uses = if is_on() {
            most_used_first(index, excluded, |image| !due.contains_key(image))
        } else {
            Vec::new()
        };
        for used in uses.into_iter().take_while(|_| is_on()) {
            let settings = policies.load().settings.clone();
            let rest = if warm(&used, index, registries, &settings).await {
                AFTER_SUCCESS
            } else {
                AFTER_FAILURE
            };
            due.insert(used.image, Instant::now() + rest);
            registries.shed_background_layers();
            sleep(BETWEEN_IMAGES).await;
        }
        registries.shed_background_layers();
        sleep(BETWEEN_PASSES).await;
    }
}

fn most_used_first(
    facts: &dyn Facts,
    excluded: &[String],
    is_due: impl Fn(&ImageRef) -> bool,
) -> Vec<Use> {
    let mut counted = HashMap::<ImageRef, (usize, String, Arc<SpecSummary>)>::new();
    for kind in Kind::WITH_TEMPLATE.iter().chain([&Kind::Pod]) {
        facts.scan(kind, None, &mut |namespace, _, fact| {
            let Some(spec) = fact
                .spec()
                .filter(|_| !excluded.iter().any(|name| name == namespace))
            else {
                return ControlFlow::Continue(());
            };
            for image in spec.images.iter().filter(|image| is_due(image)) {
                match counted.get_mut(image) {
                    Some((count, ..)) => *count += 1,
                    None => {
                        drop(counted.insert(image.clone(), (1, namespace.to_owned(), spec.clone())))
                    }
                }
            }
            ControlFlow::Continue(())
        });
    }
    let mut uses: Vec<_> = counted.into_iter().collect();
    uses.sort_by_key(|(_, (count, ..))| std::cmp::Reverse(*count));
    uses.into_iter()
        .map(|(image, (_, namespace, spec))| Use {
            image,
            namespace,
            spec,
        })
        .collect()
}

/// Returns whether the image has been read.
async fn warm(
    used: &Use,
    index: &Index,
    registries: &Arc<Registries>,
    settings: &Arc<Settings>,
) -> bool {
    let mut view = View::new(registries, settings, Instant::now());
    view.is_background = true;
    for _ in 0..MAX_FETCHES {
        let is_read = look_at(used, index, &view);
        let Some(flight) = view
            .take_lacking()
            .first()
            .and_then(|want| registries.fetch(want, settings))
        else {
            return is_read;
        };
        flight.done.await;
    }
    false
}

/// Asks for the image as a review would, for each architecture that the nodes have.
fn look_at(
    Use {
        image,
        namespace,
        spec,
    }: &Use,
    index: &Index,
    view: &View,
) -> bool {
    let cluster = Cluster::new(index, namespace);
    let secrets = PullSecrets::named(spec.pull_secrets.iter(), Some(&spec.account), &cluster);
    let (Access::Open(manifest), identity) = Pull::of(image.clone(), &secrets, &cluster, view).best
    else {
        return false;
    };
    let platforms = cluster.node_platforms().unwrap_or_default();
    let architectures = platforms
        .iter()
        .filter_map(|(_, architecture)| architecture.as_deref());
    let mut variants: Vec<_> = architectures
        .filter_map(|name| manifest.variant_for(name))
        .collect();
    variants.extend(manifest.usual_variant().filter(|_| variants.is_empty()));
    variants.iter().all(|variant| {
        view.contents(image, &identity, variant)
            .is_some_and(|read| read.layers.is_some())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::fakes::FakeApiServer;

    #[test]
    fn the_images_of_pods_and_of_templates_are_ranked_by_use() {
        let index = FakeApiServer::of(
            "{readyPod: a, container: {image: 'r.test/rare:1'}}, {readyPod: b, container: {image: 'r.test/common:1'}}, \
             {kind: CronJob, metadata: {name: c}, spec: {jobTemplate: {spec: {template: {spec: {containers: [{image: 'r.test/common:1'}]}}}}}}",
        )
        .index();
        let names = |excluded: &[String]| -> Vec<_> {
            most_used_first(&index, excluded, |_| true)
                .into_iter()
                .map(|used| used.image.repository)
                .collect()
        };
        assert_eq!(names(&[]), ["common", "rare"]);
        assert!(names(&["default".to_owned()]).is_empty());
    }
}
