//! Whether the kubelet would get a container's image, and with which secret.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::evidence::{Cluster, Kind, Lookup};
use super::facts::Keys;
use super::image::{Access, Images, Login};
use super::image_ref::ImageRef;
use super::keyring::Keyring;
use super::placement::Node;
use super::settings::{Credentials, Settings};
use super::spec::PodSpec;
use super::text::Text;

/// How many other Secrets, or other pods' images, are tried for one image.
const MAX_TRIALS: usize = 4;

/// The pull secrets that a Pod will have.
#[derive(Debug, Default)]
pub struct PullSecrets {
    pub named: Vec<(Text, Lookup<Arc<Keys>>)>,
    /// They are the ServiceAccount's.
    pub inherited: bool,
    /// The ServiceAccount is absent or unknown, so there may be others.
    pub open_ended: bool,
}

impl PullSecrets {
    /// `is_admitted_pod`: the API server has already copied in the ServiceAccount's.
    pub fn of(pod: &PodSpec, is_admitted_pod: bool, cluster: &Cluster) -> Self {
        let inherited = pod.image_pull_secrets.is_empty() && !is_admitted_pod;
        let account = inherited.then(|| cluster.service_account(pod.account()).present()).flatten();
        let names = account.as_ref().map_or(&pod.image_pull_secrets, |account| &account.image_pull_secrets);
        let named = names.iter().filter(|secret| !secret.name.is_empty());
        let named = named.map(|secret| (secret.name.clone(), cluster.keys(&Kind::Secret, &secret.name))).collect();
        Self { named, inherited, open_ended: inherited && account.is_none() }
    }

    /// Whether every one of them is in the cluster and known to us.
    pub fn are_all_seen(&self) -> bool {
        !self.open_ended && self.named.iter().all(|(_, found)| found.is_present())
    }

    /// The namespace's other Secrets that have a login for the image.
    pub fn others_for(&self, image: &ImageRef, cluster: &Cluster) -> Vec<Login> {
        let mut found = Vec::new();
        cluster.scan(&Kind::Secret, |name, keys: &Keys| {
            found.extend(
                login(cluster.namespace, name, keys, image)
                    .filter(|_| !self.named.iter().any(|(named, _)| named == name)),
            );
            ControlFlow::Continue(())
        });
        found.sort();
        found.truncate(MAX_TRIALS);
        found
    }

    pub fn logins(&self, namespace: &str, image: &ImageRef) -> Vec<Login> {
        self.named
            .iter()
            .filter_map(|(name, found)| login(namespace, name, found.clone().present()?.as_ref(), image))
            .collect()
    }
}

pub fn keyring(keys: &Keys) -> Option<&Keyring> {
    keys.secret.as_ref()?.keyring.as_ref()
}

fn login(namespace: &str, name: &str, keys: &Keys, image: &ImageRef) -> Option<Login> {
    keyring(keys).filter(|keyring| keyring.covers(image) && !keyring.undecodable)?;
    let version = keys.secret.as_ref()?.version.to_string();
    Some(Login::Secret { namespace: namespace.to_owned(), name: name.to_owned(), version })
}

/// Tries each login as the kubelet does, or none if there are none.
fn first_open(images: &dyn Images, image: &ImageRef, mut logins: Vec<Login>) -> (Access, Login) {
    if logins.is_empty() {
        logins.push(Login::Anonymous);
    }
    let mut best = (Access::Refused, Login::Anonymous);
    for login in logins {
        match (images.access(image, &login), &best.0) {
            (open @ Access::Open(_), _) => return (open, login),
            (Access::Refused, _) | (Access::NotFound, Access::Failed { .. } | Access::Unknown) => {}
            (answer, _) => best = (answer, login),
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
    pub best: (Access, Login),
}

impl Pull {
    pub fn of(image: ImageRef, secrets: &PullSecrets, cluster: &Cluster, images: &dyn Images) -> Self {
        let mut best = first_open(images, &image, secrets.logins(cluster.namespace, &image));
        let access = best.0.clone();
        let mut rescuer = None;
        if matches!(access, Access::Refused | Access::NotFound) {
            let logins = secrets.others_for(&image, cluster).into_iter().chain([Login::User]).collect();
            match first_open(images, &image, logins) {
                (Access::Refused, _) => {}
                other => best = other,
            }
            if let (Access::Open(_), Login::Secret { name, .. }) = &best {
                rescuer = Some(name.clone());
            }
        }
        Self { image, access, rescuer, best }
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
        if credentials == Some(Credentials::Node) {
            Some(format!("nodes often have a login of their own for {}", image.host))
        } else if image.hostless && !always_pulls {
            Some("an image with no host may have been loaded onto the nodes".to_owned())
        } else if !always_pulls && self.is_on_a_node(cluster).is_present() {
            Some("a node already holds it".to_owned())
        } else if credentials != Some(Credentials::Required) && self.pods_run_what_we_cannot_fetch(cluster, images) {
            Some(format!(
                "pods run images from {} that their own secrets do not get us, so nodes may have a login or a mirror",
                image.host
            ))
        } else {
            None
        }
    }

    pub fn is_on_a_node(&self, cluster: &Cluster) -> Lookup<()> {
        let name = Node::image_key(&self.image);
        cluster.any(&Kind::Node, |node: &Node| node.images.contains(&name))
    }

    fn pods_run_what_we_cannot_fetch(&self, cluster: &Cluster, images: &dyn Images) -> bool {
        let mut samples = BTreeMap::<_, (String, ImageRef, Vec<Text>)>::new();
        cluster.scan_all_pods(|namespace, pod| {
            let Some(running) = pod.running() else { return };
            for image in running.images.iter().filter(|image| image.host == self.image.host) {
                // Those with no secret say most about the nodes, and those of a like name are most likely private too.
                let shared = image.repository.bytes().zip(self.image.repository.bytes()).take_while(|(a, b)| a == b);
                let rank = (!running.pull_secrets.is_empty(), Reverse(shared.count()), image.repository.clone());
                // The same few each time, in whatever order the pods come.
                if samples.get(&rank).is_none_or(|kept| (namespace, image.version()) < (&kept.0, kept.1.version())) {
                    samples.insert(rank, (namespace.to_owned(), image.clone(), running.pull_secrets.clone()));
                }
                if samples.len() > MAX_TRIALS {
                    samples.pop_last();
                }
            }
        });
        let is_out_of_reach = |(namespace, image, names): &(String, ImageRef, Vec<Text>)| {
            let named = names.iter().map(|name| (name.clone(), cluster.foreign_secret(namespace, name))).collect();
            let secrets = PullSecrets { named, ..PullSecrets::default() };
            // An answer that is still on its way might be a refusal.
            secrets.are_all_seen()
                && !matches!(first_open(images, image, secrets.logins(namespace, image)).0, Access::Open(_))
        };
        // All are asked for at once, so that they are fetched side by side.
        samples.values().filter(|sample| is_out_of_reach(sample)).count() > 0
    }
}
