//! The caches as one verdict sees them. It never waits: it notes what it lacked, for the caller to fetch.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::registries::{FAILURE_LIFE, LONGEST_LIFE, Reading, Registries, Want, document_key};
use crate::analysis::settings::Settings;
use crate::evidence::image::{Access, Identity, Image, Images, Variant};
use crate::k8s::image_ref::ImageRef;

const TAG_LIFE: Duration = Duration::from_secs(30);
const ABSENCE_LIFE: Duration = Duration::from_secs(10);
/// An image that could not be read may be gigabytes, so it is not tried again as soon.
const UNREADABLE_LIFE: Duration = Duration::from_secs(60);

pub struct View<'a> {
    registries: &'a Registries,
    settings: &'a Settings,
    /// When the request for a verdict began. Nothing that was good then runs out during it.
    began: Instant,
    /// Take only answers that came since then.
    pub is_strict: bool,
    /// The time for waiting is up.
    pub is_overdue: bool,
    /// An answer that has run out stands in until the new one comes.
    pub takes_stale: bool,
    /// Otherwise only access to an image is asked about.
    pub reads_contents: bool,
    /// Nobody waits for the verdict.
    pub is_background: bool,
    lacking: Mutex<Vec<Want>>,
    /// The answers that were used and that a strict view would not take.
    unconfirmed: Mutex<Vec<Want>>,
    failures: Mutex<Vec<String>>,
}

impl<'a> View<'a> {
    pub fn new(registries: &'a Registries, settings: &'a Settings, began: Instant) -> Self {
        Self {
            registries,
            settings,
            began,
            is_strict: false,
            is_overdue: false,
            takes_stale: false,
            reads_contents: true,
            is_background: false,
            lacking: Mutex::default(),
            unconfirmed: Mutex::default(),
            failures: Mutex::default(),
        }
    }

    pub fn take_lacking(&self) -> Vec<Want> {
        std::mem::take(&mut self.lacking.lock())
    }

    pub fn take_unconfirmed(&self) -> Vec<Want> {
        std::mem::take(&mut self.unconfirmed.lock())
    }

    /// A sentence for each image that could not be read.
    pub fn take_failures(&self) -> Vec<String> {
        std::mem::take(&mut self.failures.lock())
    }

    fn lack(&self, image: &ImageRef, identity: &Identity, variant: Option<&Variant>) {
        push_new(
            &self.lacking,
            Want {
                image: image.clone(),
                identity: identity.clone(),
                variant: variant.map(|variant| variant.digest.clone()),
                is_background: self.is_background,
            },
        );
    }

    /// `are_kept`: they need no download, only a read from the disk.
    fn lack_layers(
        &self,
        image: &ImageRef,
        identity: &Identity,
        variant: &Variant,
        are_kept: bool,
    ) {
        let key = document_key(image, &variant.digest);
        // If the cluster's images do not all fit the cache, each pass would otherwise download most of them.
        match self
            .registries
            .background_reads
            .get(&key)
            .filter(|_| self.is_background)
        {
            Some(false) => self.fail(
                image,
                "its read in the background failed, or images.warming did not allow it",
            ),
            Some(true) if !are_kept => {
                self.fail(image, "the cache had no room to keep its list of files")
            }
            _ => self.lack(image, identity, Some(variant)),
        }
    }

    fn known_access(&self, image: &ImageRef, identity: &Identity) -> Access {
        let is_good = |(at, access, _): &(Instant, Access, Arc<str>), is_strict: bool| {
            let life = match access {
                Access::Failed { .. } => FAILURE_LIFE,
                Access::Open(_) if image.digest.is_some() => LONGEST_LIFE / 2,
                _ if is_strict => Duration::ZERO,
                Access::Open(_) => TAG_LIFE,
                _ => ABSENCE_LIFE,
            };
            *at + life >= self.began
        };
        let known = self
            .registries
            .answers
            .get(&(image.clone(), identity.clone()));
        let is_fresh = known
            .as_ref()
            .is_some_and(|known| is_good(known, self.is_strict));
        if !is_fresh {
            self.lack(image, identity, None);
        } else if known.as_ref().is_some_and(|known| !is_good(known, true)) {
            push_new(
                &self.unconfirmed,
                Want {
                    image: image.clone(),
                    identity: identity.clone(),
                    variant: None,
                    is_background: self.is_background,
                },
            );
        }
        let Some((_, access, _)) = known.filter(|_| is_fresh || self.takes_stale) else {
            return if self.is_overdue {
                Access::Failed {
                    reason: "it did not answer in time".into(),
                    is_outage: true,
                }
            } else {
                Access::Unknown
            };
        };
        if let Access::Failed { reason, .. } = &access {
            self.fail(image, reason);
        }
        access
    }

    fn fail(&self, image: &ImageRef, reason: &str) {
        push_new(
            &self.failures,
            format!(
                "Image {image} could not be read, so the workload was checked without it: {reason}."
            ),
        );
    }
}

fn push_new<T: PartialEq>(list: &Mutex<Vec<T>>, item: T) {
    let mut list = list.lock();
    if !list.contains(&item) {
        list.push(item);
    }
}

impl Images for View<'_> {
    fn access(&self, image: &ImageRef, identity: &Identity) -> Access {
        if !self.settings.images.may_contact(image) {
            return Access::Unknown;
        }
        let access = match self.registries.may_ask(image, identity, self.settings) {
            true => self.known_access(image, identity),
            false => Access::Refused,
        };
        if *identity == Identity::Own
            && matches!(access, Access::Refused)
            && self.settings.nodes_log_in_for(image)
        {
            push_new(&self.failures, self.registries.keychain.own.advice(image));
        }
        access
    }

    fn contents(&self, image: &ImageRef, identity: &Identity, variant: &Variant) -> Option<Image> {
        let key = self
            .reads_contents
            .then(|| document_key(image, &variant.digest))?;
        let Some(contents) = self.registries.contents.get(&key) else {
            match self.registries.failures.get(&key) {
                Some(reason) => self.fail(image, &reason),
                None => self.lack_layers(image, identity, variant, false),
            }
            return None;
        };
        let layers = match &contents.reading {
            Reading::Done(set) => self.registries.layers.store.get(set, self.began),
            _ => None,
        };
        let mut top_layers = None;
        match &contents.reading {
            _ if layers.is_some() => {}
            Reading::Failed(at, reason) if *at + UNREADABLE_LIFE >= self.began => {
                self.fail(image, reason)
            }
            reading => {
                let are_kept = contents
                    .descriptors
                    .iter()
                    .all(|layer| self.registries.layers.store.holds(&layer.digest));
                self.lack_layers(image, identity, variant, are_kept);
                if let Reading::Unfinished(top) = reading {
                    top_layers.clone_from(top);
                }
            }
        }
        Some(Image {
            architecture: variant.platform.architecture().to_owned(),
            config: contents.config,
            size: contents
                .descriptors
                .iter()
                .fold(0, |sum, layer| layer.size.saturating_add(sum)),
            layers,
            top_layers,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::registry::keychain::Keychain;
    use crate::registry::layers::LayerSet;
    use crate::registry::registries::Contents;

    #[test]
    fn evicted_layers_are_asked_for_again_by_a_review_and_not_at_once_in_the_background() {
        let settings = Settings::default();
        let registries = Registries::new(&settings, Keychain::default(), None).unwrap();
        let image = ImageRef::parse("r.test/app:1").unwrap();
        let variant = Variant {
            platform: Default::default(),
            digest: "d".to_owned(),
        };
        let evicted = LayerSet::of(vec![Default::default()]);
        let contents = Contents {
            config: Arc::default(),
            descriptors: [Default::default()].into(),
            reading: Reading::Done(evicted.into()),
        };
        registries
            .contents
            .insert(document_key(&image, "d"), contents);
        registries
            .background_reads
            .insert(document_key(&image, "d"), true);
        let asks_again = |is_background| {
            let view = View {
                is_background,
                ..View::new(&registries, &settings, Instant::now())
            };
            assert!(
                view.contents(&image, &Identity::Anonymous, &variant)
                    .unwrap()
                    .layers
                    .is_none()
            );
            !view.take_lacking().is_empty()
        };
        assert_eq!([false, true].map(asks_again), [true, false]);
    }
}
