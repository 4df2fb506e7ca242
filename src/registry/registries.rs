//! Fetches what reviews lack, each thing once, and keeps it in caches.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, OptionFuture, Shared};
use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use super::disk::DiskCache;
use super::documents::{Config, Descriptor, Document};
use super::failure::Failure;
use super::keychain::Keychain;
use super::layers::{LayerSet, LayerStore};
use super::reading::LayerReader;
use super::session::{Client, Session};
use super::transport::{SetupError, Transport};
use crate::analysis::settings::Settings;
use crate::evidence::image::{Access, Identity, ImageConfig, ImageManifest};
use crate::evidence::layer::Layers;
use crate::k8s::image_ref::ImageRef;
use crate::k8s::keyring::{Credentials, key_matches};
use crate::slots::Slots;

pub const FAILURE_LIFE: Duration = Duration::from_secs(10);

/// For an image named by its digest. Only the right to read it can change.
pub const LONGEST_LIFE: Duration = Duration::from_secs(20 * 60);

const MAX_FLIGHTS: usize = 768;
const MAX_FLIGHTS_A_HOST: usize = 256;
/// An image's finished layers stay in memory, past the cache's bound, until its last one is read.
const PARALLEL_IMAGES: usize = 40;
const PARALLEL_IMAGES_A_HOST: usize = 12;
const ACCESS_TIMEOUT: Duration = Duration::from_secs(30);
pub const CONTENTS_TIMEOUT: Duration = Duration::from_secs(15 * 60);
const BETWEEN_BACKGROUND_READS: Duration = Duration::from_secs(6 * 3600);
const DOCUMENT_CACHE_BYTES: u64 = 8 << 20;

/// Something to fetch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Want {
    pub image: ImageRef,
    pub identity: Identity,
    /// The digest of the platform whose contents are wanted; none if only access is.
    pub variant: Option<String>,
    /// No review waits for it, so it keeps to the limits of `images.warming`.
    pub is_background: bool,
}

/// A host, a repository and a digest. What is kept under one is served only to identities that have opened that repository.
type DocumentKey = (String, String, String);

#[derive(Clone)]
pub struct Contents {
    pub config: Arc<ImageConfig>,
    pub descriptors: Arc<[Descriptor]>,
    pub reading: Reading,
}

#[derive(Clone)]
pub enum Reading {
    /// With the top layers, while a long download goes on.
    Unfinished(Option<Layers>),
    Done(Arc<LayerSet>),
    Failed(Instant, Arc<str>),
}

#[derive(Clone)]
pub struct Flight {
    pub started: Instant,
    pub done: Shared<BoxFuture<'static, ()>>,
    /// How often more of the image has become known.
    pub steps: watch::Receiver<usize>,
}

pub struct Registries {
    client: Arc<Client>,
    pub(super) keychain: Keychain,
    /// With when each answer came, and the origin that gave it.
    pub(super) answers: Cache<(ImageRef, Identity), (Instant, Access, Arc<str>)>,
    manifests: Cache<DocumentKey, Arc<ImageManifest>>,
    pub(super) contents: Cache<DocumentKey, Contents>,
    /// Images whose config could not be read.
    pub(super) failures: Cache<DocumentKey, Arc<str>>,
    pub(super) layers: LayerReader,
    /// Whether each image that was lately read in the background could be read.
    pub(super) background_reads: Cache<DocumentKey, bool>,
    /// Whether each image that the cluster uses can be read, as far as warming has come.
    pub readable: Mutex<HashMap<ImageRef, bool>>,
    background_turn: tokio::sync::Mutex<()>,
    flights: Mutex<HashMap<Want, Flight>>,
    readings: Slots,
}

pub fn document_key(image: &ImageRef, digest: &str) -> DocumentKey {
    (
        image.host.clone(),
        image.repository.clone(),
        digest.to_owned(),
    )
}

impl Registries {
    pub fn new(
        settings: &Settings,
        keychain: Keychain,
        disk: Option<DiskCache>,
    ) -> Result<Arc<Self>, SetupError> {
        let weigh = |_: &DocumentKey, contents: &Contents| {
            let config = &contents.config;
            let text: usize = config
                .env
                .iter()
                .chain(&config.entrypoint)
                .chain(&config.cmd)
                .chain(config.volumes.keys())
                .chain(config.exposed_ports.keys())
                .map(|text| text.len() + 24)
                .sum();
            u32::try_from(
                512 + text
                    + config.user.len()
                    + config.working_dir.len()
                    + 400 * contents.descriptors.len(),
            )
            .unwrap_or(u32::MAX)
        };
        Ok(Arc::new(Self {
            client: Arc::new(Client::new(
                Transport::new(settings.images.ca_files.as_deref().unwrap_or_default())?,
                disk.clone(),
            )),
            keychain,
            answers: Cache::builder()
                .max_capacity(8192)
                .eviction_policy(EvictionPolicy::lru())
                .time_to_live(LONGEST_LIFE)
                .build(),
            manifests: Cache::builder()
                .max_capacity(2048)
                .eviction_policy(EvictionPolicy::lru())
                .build(),
            contents: Cache::builder()
                .max_capacity(DOCUMENT_CACHE_BYTES)
                .eviction_policy(EvictionPolicy::lru())
                .weigher(weigh)
                .build(),
            failures: Cache::builder()
                .max_capacity(1024)
                .eviction_policy(EvictionPolicy::lru())
                .time_to_live(FAILURE_LIFE)
                .build(),
            layers: LayerReader::new(LayerStore::new(settings.images.cache_bytes(), disk)),
            background_reads: Cache::builder()
                .max_capacity(8192)
                .time_to_live(BETWEEN_BACKGROUND_READS)
                .build(),
            readable: Mutex::default(),
            background_turn: Default::default(),
            flights: Mutex::default(),
            readings: Slots::new(PARALLEL_IMAGES, PARALLEL_IMAGES_A_HOST),
        }))
    }

    pub fn propose(&self, identity: Identity, credentials: Credentials) {
        self.keychain
            .proposed
            .0
            .insert(identity, credentials.into());
    }

    pub fn cached_bytes(&self) -> u64 {
        self.layers.store.bytes()
    }

    pub fn shed_background_layers(&self) {
        self.layers.store.shed();
    }

    pub fn disk_bytes(&self) -> u64 {
        self.layers.store.disk_bytes()
    }

    pub fn downloaded_bytes(&self) -> u64 {
        self.layers
            .store
            .downloaded_bytes
            .load(std::sync::atomic::Ordering::Relaxed)
    }

    /// Starts a fetch, or joins the one under way. It goes on whether or not anyone waits. `None` if too many are.
    pub fn fetch(self: &Arc<Self>, want: &Want, settings: &Arc<Settings>) -> Option<Flight> {
        let mut flights = self.flights.lock();
        let to_host = flights
            .keys()
            .filter(|other| other.image.host == want.image.host)
            .count();
        if flights.contains_key(want)
            || flights.len() >= MAX_FLIGHTS
            || to_host >= MAX_FLIGHTS_A_HOST
        {
            return flights.get(want).cloned();
        }
        let (this, own, settings) = (self.clone(), want.clone(), settings.clone());
        let (progress, steps) = watch::channel(0);
        let task = tokio::spawn(async move {
            let work = async {
                match &own.variant {
                    None => this.fetch_access(&own, &settings).await,
                    Some(digest) => {
                        this.fetch_contents(&own, digest, &settings, &progress)
                            .await
                    }
                }
            };
            let _ = std::panic::AssertUnwindSafe(work).catch_unwind().await;
            this.flights.lock().remove(&own);
        });
        Some(
            flights
                .entry(want.clone())
                .or_insert(Flight {
                    started: Instant::now(),
                    done: task.map(drop).boxed().shared(),
                    steps,
                })
                .clone(),
        )
    }

    /// `origin`: a mirror or the registry itself. Credentials are for the registry, and are never shown to its mirrors.
    async fn session(
        &self,
        want: &Want,
        origin: &str,
        settings: &Arc<Settings>,
    ) -> Result<Session, Failure> {
        let is_mirror = origins(&want.image, settings)
            .last()
            .is_some_and(|own| own != origin);
        let (base, prefix) = origin
            .match_indices('/')
            .nth(2)
            .map_or((origin, ""), |(at, _)| origin.split_at(at));
        let mirrored = ImageRef {
            host: base.rsplit('/').next().unwrap_or(base).into(),
            ..want.image.clone()
        };
        let (transport, asked) = (
            &self.client.transport,
            if is_mirror { &mirrored } else { &want.image },
        );
        let passwords = self
            .keychain
            .passwords(transport, base, &want.identity, asked)
            .await?;
        // With no password it would be no login, and its answer must not be believed as one's.
        if want.identity == Identity::Own && passwords.is_empty() {
            return Err(Failure::Refused);
        }
        let mut session = Session {
            client: self.client.clone(),
            settings: settings.clone(),
            origin: base.to_owned(),
            repository: format!("{prefix}/{}", want.image.repository)
                .trim_start_matches('/')
                .to_owned(),
            identity: want.identity.clone(),
            is_beside_nodes: !self.keychain.own.are_a_persons,
            is_background: want.is_background,
            passwords,
            mirrored: is_mirror.then(|| want.image.host.clone()),
            account: None,
        };
        if want.identity == Identity::Anonymous
            && session.is_beside_nodes
            && self.keychain.own.is_in_config(asked)
        {
            let passwords = self
                .keychain
                .own
                .passwords(transport, base, asked)
                .await
                .unwrap_or_default();
            session.account = Some(
                Session {
                    identity: Identity::Own,
                    passwords,
                    ..session.clone()
                }
                .into(),
            );
        }
        Ok(session)
    }

    /// Whether the image could be read. It costs one HEAD, which no rate limit counts.
    pub async fn opens(
        &self,
        image: &ImageRef,
        identity: Identity,
        settings: &Arc<Settings>,
    ) -> bool {
        if !self.may_ask(image, &identity, settings) {
            return false;
        }
        let want = Want {
            image: image.clone(),
            identity,
            variant: None,
            is_background: true,
        };
        for origin in origins(image, settings) {
            let head = async {
                self.session(&want, &origin, settings)
                    .await?
                    .digest_of(image.version())
                    .await
            };
            if let Ok(Ok(_)) = timeout(ACCESS_TIMEOUT, head).await {
                return true;
            }
        }
        false
    }

    /// The server's login must show a tenant no image that their Pod could not pull, so it is only for where the nodes log in.
    pub(super) fn may_ask(
        &self,
        image: &ImageRef,
        identity: &Identity,
        settings: &Settings,
    ) -> bool {
        let own = &self.keychain.own;
        let may_log_in =
            || (own.are_a_persons || settings.nodes_log_in_for(image)) && own.may_cover(image);
        settings.images.may_contact(image) && (*identity != Identity::Own || may_log_in())
    }

    async fn fetch_access(&self, want: &Want, settings: &Arc<Settings>) {
        let (mut access, mut source) = (Access::Unknown, String::new());
        for origin in origins(&want.image, settings) {
            let attempt = async {
                self.resolve(&self.session(want, &origin, settings).await?, &want.image)
                    .await
            };
            let answer = match timeout(ACCESS_TIMEOUT, attempt)
                .await
                .unwrap_or_else(|_| Err(Failure::Outage("it did not answer in time".into())))
            {
                Ok(manifest) => Access::Open(manifest),
                Err(Failure::Refused) => Access::Refused,
                Err(Failure::NotFound) => Access::NotFound,
                Err(Failure::Obstacle(obstacle)) => Access::Obstacle(obstacle),
                Err(failure) => Access::Failed {
                    is_outage: !matches!(failure, Failure::Unusable(_) | Failure::Status(_)),
                    reason: failure.to_string().into(),
                },
            };
            // A mirror that did not answer may have the image.
            if matches!(answer, Access::Open(_)) || !matches!(access, Access::Failed { .. }) {
                (access, source) = (answer, origin);
            }
            if matches!(access, Access::Open(_)) {
                break;
            }
        }
        self.answers.insert(
            (want.image.clone(), want.identity.clone()),
            (Instant::now(), access, source.into()),
        );
    }

    async fn resolve(
        &self,
        session: &Session,
        image: &ImageRef,
    ) -> Result<Arc<ImageManifest>, Failure> {
        let key = document_key(image, &session.digest_of(image.version()).await?);
        if let Some(known) = self.manifests.get(&key) {
            return Ok(known);
        }
        let remember = |digest: &str, document, config| {
            drop(self.contents.get_with(document_key(image, digest), || {
                Contents::new(document, config)
            }))
        };
        let manifest = Arc::new(session.manifest(&key.2, remember).await?);
        self.manifests.insert(key, manifest.clone());
        Ok(manifest)
    }

    async fn fetch_contents(
        &self,
        want: &Want,
        digest: &str,
        settings: &Arc<Settings>,
        progress: &watch::Sender<usize>,
    ) {
        let key = document_key(&want.image, digest);
        let Some((_, _, origin)) = self
            .answers
            .get(&(want.image.clone(), want.identity.clone()))
        else {
            return;
        };
        let _background_turn =
            OptionFuture::from(want.is_background.then(|| self.background_turn.lock())).await;
        let _turn = self.readings.take(&origin).await;
        let read = async {
            self.read(
                &self.session(want, &origin, settings).await?,
                &key,
                progress,
            )
            .await
        };
        let outcome = timeout(CONTENTS_TIMEOUT, read).await;
        let outcome = outcome
            .unwrap_or_else(|_| Err(Failure::unusable("reading it took more than 15 minutes")));
        if want.is_background {
            self.background_reads.insert(key.clone(), outcome.is_ok());
        }
        match (self.contents.contains_key(&key), outcome) {
            // The limits of the background do not hold for a review, which may try for itself.
            (_, Err(_)) if want.is_background => {}
            (true, Ok(layers)) => self.set_reading(&key, Reading::Done(layers.into())),
            (true, Err(failure)) => self.set_reading(
                &key,
                Reading::Failed(Instant::now(), failure.to_string().into()),
            ),
            (false, Ok(_)) => self.failures.insert(key, "its config is too large".into()),
            (false, Err(failure)) => self.failures.insert(key, failure.to_string().into()),
        }
    }

    fn set_reading(&self, key: &DocumentKey, reading: Reading) {
        if let Some(contents) = self.contents.get(key) {
            self.contents.insert(
                key.clone(),
                Contents {
                    reading,
                    ..contents
                },
            );
        }
    }

    async fn read(
        &self,
        session: &Session,
        key: &DocumentKey,
        progress: &watch::Sender<usize>,
    ) -> Result<LayerSet, Failure> {
        let contents = match self.contents.get(key) {
            Some(contents) => contents,
            None => {
                let document = session.document(&key.2).await?;
                let config = session.config(&document).await?;
                self.contents
                    .get_with_by_ref(key, || Contents::new(document, config))
            }
        };
        let show_top = |top| {
            self.set_reading(key, Reading::Unfinished(Some(top)));
            progress.send_modify(|steps| *steps += 1);
        };
        self.layers
            .read(session, &contents.descriptors, show_top)
            .await
    }
}

impl Contents {
    fn new(document: Document, config: Config) -> Self {
        Self {
            config: Arc::new(config.into_image_config()),
            descriptors: document.layers.into(),
            reading: Reading::Unfinished(None),
        }
    }
}

/// Where to ask for an image, as a node would: its mirrors, and then the registry.
fn origins(image: &ImageRef, settings: &Settings) -> Vec<String> {
    let entries = || {
        settings
            .registries
            .iter()
            .filter(|entry| key_matches(&entry.host, image))
    };
    let with_scheme = |mirror: &String| {
        if mirror.contains("://") {
            mirror.trim_end_matches('/').to_owned()
        } else {
            format!("https://{}", mirror.trim_end_matches('/'))
        }
    };
    let scheme = if entries().any(|entry| entry.plain_http) {
        "http"
    } else {
        "https"
    };
    let host = if image.host == "docker.io" {
        "registry-1.docker.io"
    } else {
        &image.host
    };
    entries()
        .flat_map(|entry| &entry.mirrors)
        .map(with_scheme)
        .chain([format!("{scheme}://{host}")])
        .collect()
}
