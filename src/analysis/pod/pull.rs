//! Whether the kubelet would get a container's image, and with which secret.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::analysis::settings::{CredentialSource, Settings};
use crate::evidence::cluster::Cluster;
use crate::evidence::facts::Keys;
use crate::evidence::image::{Access, Identity, Images};
use crate::evidence::lookup::Lookup;
use crate::k8s::image_ref::ImageRef;
use crate::k8s::kind::Kind;
use crate::k8s::node::Node;
use crate::k8s::objects::ServiceAccount;
use crate::k8s::pod::PodSpec;

/// How many other Secrets, or other pods' images, are tried for one image.
const MAX_TRIALS: usize = 4;

/// The pull secrets that a Pod will have.
#[derive(Debug, Default)]
pub struct PullSecrets {
    pub named: Vec<(String, Lookup<Arc<Keys>>)>,
    /// They are the ServiceAccount's.
    pub inherited: bool,
    /// The ServiceAccount is absent or unknown, so there may be others.
    pub open_ended: bool,
}

impl PullSecrets {
    /// `is_admitted_pod`: the API server has already copied in the ServiceAccount's.
    pub fn of(pod: &PodSpec, is_admitted_pod: bool, cluster: &Cluster) -> Self {
        let names = pod.image_pull_secrets.iter().map(|secret| &secret.name);
        Self::named(names, (!is_admitted_pod).then(|| pod.account()), cluster)
    }

    /// With no names, those of the ServiceAccount count, if one is given.
    pub fn named<'a>(
        names: impl Iterator<Item = &'a String>,
        account: Option<&str>,
        cluster: &Cluster,
    ) -> Self {
        let mut names: Vec<_> = names.collect();
        let inherited = names.is_empty() && account.is_some();
        let account = account
            .filter(|_| inherited)
            .and_then(|name| cluster.get::<ServiceAccount>(name).present());
        names.extend(
            account
                .iter()
                .flat_map(|account| &account.image_pull_secrets)
                .map(|secret| &secret.name),
        );
        let named = names.into_iter().filter(|name| !name.is_empty());
        let named = named
            .map(|name| (name.clone(), cluster.keys(&Kind::Secret, name)))
            .collect();
        Self {
            named,
            inherited,
            open_ended: inherited && account.is_none(),
        }
    }

    /// Whether every one of them is in the cluster and known to us.
    pub fn are_all_seen(&self) -> bool {
        !self.open_ended && self.named.iter().all(|(_, found)| found.is_present())
    }

    /// The namespace's other Secrets that have credentials for the image.
    pub fn others_for(&self, image: &ImageRef, cluster: &Cluster) -> Vec<Identity> {
        let mut found = Vec::new();
        cluster.scan_secrets(|name, keys| {
            found.extend(
                identity(cluster.namespace, name, keys, image)
                    .filter(|_| !self.named.iter().any(|(named, _)| named == name)),
            );
        });
        found.sort();
        found.truncate(MAX_TRIALS);
        found
    }

    /// Everyone whom [`Pull::of`] may ask as.
    pub fn all_identities(&self, image: &ImageRef, cluster: &Cluster) -> Vec<Identity> {
        [
            self.identities(cluster.namespace, image),
            vec![Identity::Anonymous],
            self.others_for(image, cluster),
            vec![Identity::Own],
        ]
        .concat()
    }

    pub fn identities(&self, namespace: &str, image: &ImageRef) -> Vec<Identity> {
        self.named
            .iter()
            .filter_map(|(name, found)| {
                identity(namespace, name, found.clone().present()?.as_ref(), image)
            })
            .collect()
    }
}

fn identity(namespace: &str, name: &str, keys: &Keys, image: &ImageRef) -> Option<Identity> {
    keys.keyring()
        .filter(|keyring| keyring.covers(image) && !keyring.undecodable)?;
    let version = keys.secret.as_ref()?.version.to_string();
    Some(Identity::Secret {
        namespace: namespace.to_owned(),
        name: name.to_owned(),
        version,
    })
}

/// Tries each pull secret as the kubelet does, or none if there are none.
fn first_open(
    images: &dyn Images,
    image: &ImageRef,
    mut identities: Vec<Identity>,
) -> (Access, Identity) {
    if identities.is_empty() {
        identities.push(Identity::Anonymous);
    }
    let mut best = (Access::Refused, Identity::Anonymous);
    for identity in identities {
        match (images.access(image, &identity), &best.0) {
            (open @ Access::Open(_), _) => return (open, identity),
            (Access::Refused, _) | (Access::NotFound, Access::Failed { .. } | Access::Unknown) => {}
            (answer, _) => best = (answer, identity),
        }
    }
    best
}

#[derive(Debug)]
pub struct Pull {
    pub image: ImageRef,
    /// What the registry says to the Pod's own secrets.
    pub access: Access,
    /// A Secret in the namespace that the Pod does not name, and that opens the image when its own do not.
    pub rescuer: Option<String>,
    /// The best answer to anyone that we may ask as, and who that was.
    pub best: (Access, Identity),
}

impl Pull {
    pub fn of(
        image: ImageRef,
        secrets: &PullSecrets,
        cluster: &Cluster,
        images: &dyn Images,
    ) -> Self {
        let mut best = first_open(
            images,
            &image,
            secrets.identities(cluster.namespace, &image),
        );
        let access = best.0.clone();
        let mut rescuer = None;
        if matches!(access, Access::Refused | Access::NotFound) {
            let identities = secrets
                .others_for(&image, cluster)
                .into_iter()
                .chain([Identity::Own])
                .collect();
            match first_open(images, &image, identities) {
                (Access::Refused, _) => {}
                other => best = other,
            }
            if let (Access::Open(_), Identity::Secret { name, .. }) = &best {
                rescuer = Some(name.clone());
            }
        }
        Self {
            image,
            access,
            rescuer,
            best,
        }
    }

    /// Whether our own login has been told that it is absent, on a host where the nodes log in as we do.
    pub fn is_absent_for_nodes(&self, settings: &Settings) -> bool {
        matches!(self.best, (Access::NotFound, Identity::Own))
            && settings.nodes_log_in_for(&self.image)
    }

    /// Whether a pod that has no pull secret runs an image from this host.
    pub fn host_needs_no_secret(&self, cluster: &Cluster) -> bool {
        cluster.has_pod(|pod| {
            pod.running().is_some_and(|spec| {
                spec.pull_secrets.is_empty()
                    && spec
                        .images
                        .iter()
                        .any(|image| image.host == self.image.host)
            })
        })
    }

    /// Why a node might get the image although the registry does not give it to us.
    pub fn node_advantage(
        &self,
        written_policy: &str,
        settings: &Settings,
        cluster: &Cluster,
        images: &dyn Images,
    ) -> Option<String> {
        let image = &self.image;
        let credentials = settings.registry(image).and_then(|entry| entry.credentials);
        let always_pulls = image.pull_policy(written_policy) == "Always";
        let is_believed = self.is_absent_for_nodes(settings);
        if credentials == Some(CredentialSource::Node) && !is_believed {
            Some(format!(
                "nodes often have credentials of their own for {}",
                image.host
            ))
        } else if image.hostless && cluster.has_cri_o() {
            Some("CRI-O may look for an image with no host in other registries".to_owned())
        } else if image.hostless && !always_pulls {
            Some("an image with no host may have been loaded onto the nodes".to_owned())
        } else if !always_pulls && self.is_on_a_node(cluster).is_present() {
            Some(self.hope_of_a_held_image(cluster).to_owned())
        } else if credentials.is_none() && self.pods_run_what_we_cannot_fetch(cluster, images) {
            Some(format!(
                "pods run images from {} that their own secrets do not get us, so nodes may have credentials or a mirror",
                image.host
            ))
        } else {
            None
        }
    }

    /// From 1.35 the kubelet asks for credentials before it reuses an image that it has pulled with some.
    fn hope_of_a_held_image(&self, cluster: &Cluster) -> &'static str {
        let name = Node::image_key(&self.image);
        let has_older_holder = cluster
            .any(|node: &Node| node.images.contains(&name) && node.minor_version < Some(35))
            .is_present();
        match self.access {
            Access::Refused if !has_older_holder => {
                "a node holds it, which helps only if it was loaded there and not pulled with a secret"
            }
            _ => "a node already holds it",
        }
    }

    pub fn is_on_a_node(&self, cluster: &Cluster) -> Lookup<()> {
        let name = Node::image_key(&self.image);
        cluster.any(|node: &Node| node.images.contains(&name))
    }

    fn pods_run_what_we_cannot_fetch(&self, cluster: &Cluster, images: &dyn Images) -> bool {
        let mut samples = BTreeMap::<_, (String, ImageRef, Vec<String>)>::new();
        cluster.scan_all_pods(|namespace, pod| {
            // Another namespace's password may have gone stale since its pods started, which says nothing about the nodes.
            let Some(running) = pod.running().filter(|running| {
                running.pull_secrets.is_empty() || namespace == cluster.namespace
            }) else {
                return;
            };
            for image in running
                .images
                .iter()
                .filter(|image| image.host == self.image.host)
            {
                // Those with no secret say most about the nodes, and those of a like name are most likely private too.
                let shared = image
                    .repository
                    .bytes()
                    .zip(self.image.repository.bytes())
                    .take_while(|(a, b)| a == b);
                let rank = (
                    !running.pull_secrets.is_empty(),
                    Reverse(shared.count()),
                    image.repository.clone(),
                );
                // The same few each time, in whatever order the pods come.
                if samples
                    .get(&rank)
                    .is_none_or(|kept| (namespace, image.version()) < (&kept.0, kept.1.version()))
                {
                    samples.insert(
                        rank,
                        (
                            namespace.to_owned(),
                            image.clone(),
                            running.pull_secrets.to_vec(),
                        ),
                    );
                }
                if samples.len() > MAX_TRIALS {
                    samples.pop_last();
                }
            }
        });
        let is_out_of_reach = |(namespace, image, names): &(String, ImageRef, Vec<String>)| {
            let named = names
                .iter()
                .map(|name| (name.clone(), cluster.foreign_secret(namespace, name)))
                .collect();
            let secrets = PullSecrets {
                named,
                ..PullSecrets::default()
            };
            // An answer that is still on its way might be a refusal.
            secrets.are_all_seen()
                && !matches!(
                    first_open(images, image, secrets.identities(namespace, image)).0,
                    Access::Open(_)
                )
        };
        // All are asked for at once, so that they are fetched side by side.
        samples
            .values()
            .filter(|sample| is_out_of_reach(sample))
            .count()
            > 0
    }
}

/// Whether the namespace or the policy has a pull secret that the Pod lacks and might need.
pub fn has_secret_to_attach(pod: &PodSpec, settings: &Settings, cluster: &Cluster) -> bool {
    let secrets = PullSecrets::of(pod, true, cluster);
    pod.all_containers()
        .filter_map(|container| ImageRef::parse(&container.image).ok())
        .any(|image| {
            settings
                .registry(&image)
                .is_some_and(|entry| entry.attach.is_some())
                || !secrets.others_for(&image, cluster).is_empty()
        })
}
