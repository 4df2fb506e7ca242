//! The caches as one judgement sees them. It never waits: it notes what it lacked, for the caller to fetch.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::{Reading, Registries, Want, document_key};
use crate::model::image::{Access, Image, Images, Login, Variant};
use crate::model::image_ref::ImageRef;
use crate::model::keyring::key_matches;

use crate::model::settings::Settings;

const TAG_LIFE: Duration = Duration::from_secs(30);
const ABSENCE_LIFE: Duration = Duration::from_secs(10);
pub const FAILURE_LIFE: Duration = Duration::from_secs(10);
/// An image that could not be read may be gigabytes, so it is not tried again as soon.
const UNREADABLE_LIFE: Duration = Duration::from_secs(60);
/// For an image named by its digest. Only the right to read it can change.
pub const LONGEST_LIFE: Duration = Duration::from_secs(20 * 60);

pub struct View<'a> {
    registries: &'a Registries,
    settings: &'a Settings,
    /// When the judgement began. Nothing that was good then runs out during it.
    began: Instant,
    /// Take only answers that came since then.
    pub is_strict: bool,
    /// The time for waiting is up.
    pub is_overdue: bool,
    lacking: Mutex<Vec<Want>>,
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
            lacking: Mutex::default(),
            failures: Mutex::default(),
        }
    }

    pub fn take_lacking(&self) -> Vec<Want> {
        std::mem::take(&mut self.lacking.lock())
    }

    /// A sentence for each image that could not be read.
    pub fn take_failures(&self) -> Vec<String> {
        std::mem::take(&mut self.failures.lock())
    }

    fn lack(&self, image: &ImageRef, login: &Login, variant: Option<&Variant>) {
        push_new(
            &self.lacking,
            Want { image: image.clone(), login: login.clone(), variant: variant.map(|variant| variant.digest.clone()) },
        );
    }

    fn fail(&self, image: &ImageRef, reason: &str) {
        push_new(&self.failures, format!("Image {image} could not be read, so it was judged without: {reason}."));
    }
}

fn push_new<T: PartialEq>(list: &Mutex<Vec<T>>, item: T) {
    let mut list = list.lock();
    if !list.contains(&item) {
        list.push(item);
    }
}

impl Images for View<'_> {
    fn access(&self, image: &ImageRef, login: &Login) -> Access {
        if *login == Login::User && self.registries.keychain.user.is_none() {
            return Access::Refused;
        } else if self
            .settings
            .images
            .only
            .as_ref()
            .is_some_and(|hosts| !hosts.iter().any(|host| key_matches(host, image)))
        {
            return Access::Unknown;
        }
        let is_good = |(at, access, _): &(Instant, Access, Arc<str>)| {
            let life = match access {
                Access::Failed { .. } => FAILURE_LIFE,
                Access::Open(_) if image.digest.is_some() => LONGEST_LIFE / 2,
                _ if self.is_strict => Duration::ZERO,
                Access::Open(_) => TAG_LIFE,
                _ => ABSENCE_LIFE,
            };
            *at + life >= self.began
        };
        let Some((_, access, _)) = self.registries.answers.get(&(image.clone(), login.clone())).filter(is_good) else {
            self.lack(image, login, None);
            return if self.is_overdue {
                Access::Failed { reason: "it did not answer in time".into(), is_outage: true }
            } else {
                Access::Unknown
            };
        };
        if let Access::Failed { reason, .. } = &access {
            self.fail(image, reason);
        }
        access
    }

    fn contents(&self, image: &ImageRef, login: &Login, variant: &Variant) -> Option<Image> {
        let key = document_key(image, &variant.digest);
        let Some(contents) = self.registries.contents.get(&key) else {
            match self.registries.failures.get(&key) {
                Some(reason) => self.fail(image, &reason),
                None => self.lack(image, login, Some(variant)),
            }
            return None;
        };
        let layers = match &contents.reading {
            Reading::Done(set) => self.registries.layers.get(set, self.began),
            _ => None,
        };
        match &contents.reading {
            Reading::Failed(at, reason) if *at + UNREADABLE_LIFE >= self.began => self.fail(image, reason),
            _ if layers.is_none() => self.lack(image, login, Some(variant)),
            _ => {}
        }
        Some(Image {
            config: contents.config,
            size: contents.descriptors.iter().fold(0, |sum, layer| layer.size.saturating_add(sum)),
            layers,
        })
    }
}
