//! Reads the images that the cluster uses before any review needs them, so that a new tag costs only its new layers.
//! It also finds out which of them can be read at all.

use crate::evidence::facts::Fact;
use crate::evidence::pods::workload_key;
use crate::hash::hash;
use std::collections::HashMap;
use std::collections::HashSet;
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

/// A workload that has not changed for longer is unlikely to get a new release.
const RECENT_SECONDS: i64 = 30 * 24 * 3600;

/// An image, and one of the specs that name it.
struct Use {
    image: ImageRef,
    namespace: String,
    spec: Arc<SpecSummary>,
    count: usize,
    /// Some workload that names it has changed lately.
    is_recent: bool,
}

/// `excluded`: the namespaces that no review comes from.
pub async fn run(
    policies: &ArcSwap<Policy>,
    index: &Index,
    registries: &Arc<Registries>,
    excluded: &[String],
) {
    // When to look at each image again, and whether it had changed lately at the last look.
    let mut due = HashMap::<ImageRef, (Instant, bool)>::new();
    loop {
        let is_on = || policies.load().settings.images.warming.bytes_a_day() > 0;
        let uses = if is_on() {
            most_used_first(index, excluded)
        } else {
            Vec::new()
        };
        let in_use: HashSet<_> = uses.iter().map(|used| &used.image).collect();
        due.retain(|image, (at, _)| *at > Instant::now() && in_use.contains(image));
        registries
            .readable
            .lock()
            .retain(|image, _| in_use.contains(image));
        for used in uses.iter().take_while(|_| is_on()) {
            if due
                .get(&used.image)
                .is_some_and(|(_, was_recent)| *was_recent || !used.is_recent)
            {
                continue;
            }
            let settings = policies.load().settings.clone();
            let is_read = used.is_recent && warm(used, index, registries, &settings).await;
            let is_readable = is_read || opens(used, index, registries, &settings).await;
            registries
                .readable
                .lock()
                .insert(used.image.clone(), is_readable);
            let rest = if is_read || (is_readable && !used.is_recent) {
                AFTER_SUCCESS
            } else {
                AFTER_FAILURE
            };
            due.insert(used.image.clone(), (Instant::now() + rest, used.is_recent));
            registries.shed_background_layers();
            sleep(BETWEEN_IMAGES).await;
        }
        registries.shed_background_layers();
        sleep(BETWEEN_PASSES).await;
    }
}

fn most_used_first(facts: &dyn Facts, excluded: &[String]) -> Vec<Use> {
    let is_old = |time: i64| time > 0 && time < jiff::Timestamp::now().as_second() - RECENT_SECONDS;
    let (mut uses, mut old_workloads) = (HashMap::<ImageRef, Use>::new(), HashSet::new());
    for kind in Kind::WITH_TEMPLATE.iter().chain([&Kind::Pod]) {
        facts.scan(kind, None, &mut |namespace, name, fact| {
            let Some(spec) = fact
                .spec()
                .filter(|_| !excluded.iter().any(|name| name == namespace))
            else {
                return ControlFlow::Continue(());
            };
            let is_recent = match fact {
                Fact::Workload(workload) if is_old(workload.last_edited) => {
                    old_workloads
                        .insert(hash(&(namespace, workload_key(kind.resource().kind, name))));
                    false
                }
                // A new pod of an old workload is no new release.
                Fact::Pod(pod) => {
                    !is_old(pod.created)
                        && !old_workloads.contains(&hash(&(namespace, pod.workload)))
                }
                _ => true,
            };
            for image in &spec.images {
                if let Some(known) = uses.get_mut(image) {
                    known.count += 1;
                    known.is_recent |= is_recent;
                } else {
                    uses.insert(
                        image.clone(),
                        Use {
                            image: image.clone(),
                            namespace: namespace.to_owned(),
                            spec: spec.clone(),
                            count: 1,
                            is_recent,
                        },
                    );
                }
            }
            ControlFlow::Continue(())
        });
    }
    let mut uses: Vec<_> = uses.into_values().collect();
    uses.sort_by_key(|used| std::cmp::Reverse(used.count));
    uses
}

async fn opens(
    Use {
        image,
        namespace,
        spec,
        ..
    }: &Use,
    index: &Index,
    registries: &Registries,
    settings: &Arc<Settings>,
) -> bool {
    let identities = {
        let cluster = Cluster::new(index, namespace);
        PullSecrets::named(spec.pull_secrets.iter(), Some(&spec.account), &cluster)
            .all_identities(image, &cluster)
    };
    for identity in identities {
        if registries.opens(image, identity, settings).await {
            return true;
        }
    }
    false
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
        ..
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
            most_used_first(&index, excluded)
                .into_iter()
                .map(|used| used.image.repository)
                .collect()
        };
        assert_eq!(names(&[]), ["common", "rare"]);
        assert!(names(&["default".to_owned()]).is_empty());
    }

    #[test]
    fn only_a_workload_that_has_changed_lately_makes_its_images_recent() {
        let workload = |name: &str, edited: &str| {
            format!(
                "{{kind: Deployment, metadata: {{name: {name}, creationTimestamp: '2020-01-01T00:00:00Z', managedFields: [{{time: '{edited}'}}, \
 {{subresource: status, time: '2999-01-01T00:00:00Z'}}]}}, spec: {{template: {{spec: {{containers: [{{image: r.test/{name}}}]}}}}}}}}"
            )
        };
        let new_pod_of_old = "{kind: Pod, metadata: {name: p, creationTimestamp: '2999-01-01T00:00:00Z', labels: {pod-template-hash: a}, \
 ownerReferences: [{kind: ReplicaSet, name: old-a, controller: true}]}, spec: {containers: [{image: r.test/old}]}}";
        let given = [
            &workload("old", "2020-02-01T00:00:00Z"),
            &workload("new", "2999-01-01T00:00:00Z"),
            new_pod_of_old,
        ]
        .join(", ");
        let uses = most_used_first(&FakeApiServer::of(&given).index(), &[]);
        let found: Vec<_> = uses
            .iter()
            .map(|used| (used.image.repository.as_str(), used.is_recent))
            .collect();
        assert_eq!(found, [("old", false), ("new", true)]);
    }
}
