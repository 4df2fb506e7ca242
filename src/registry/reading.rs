//! Reads one image's layers from the top down, and tells what is known while a long download goes on.

use std::sync::Arc;

use futures::stream::{self, StreamExt, TryStreamExt};
use moka::sync::Cache;
use tokio::sync::Semaphore;

use super::contents_table::ContentsTable;
use super::documents::Descriptor;
use super::failure::Failure;
use super::layers::{Kept, LayerKey, LayerSet, LayerStore};
use super::session::Session;
use crate::evidence::layer::{Layer, Layers};

const MAX_LAYERS: usize = 256;
/// A review waits for a rest of this size, since every check is worth a third of a second.
const SHORT_REST_BYTES: u64 = 16 << 20;
const TABLE_CACHE_BYTES: u64 = 4 << 20;

pub struct LayerReader {
    pub store: LayerStore,
    /// By origin, repository and the table's own digest, so that none is shown to a stranger or taken for its layer.
    tables: Cache<[String; 3], Arc<Layer>>,
    table_reads: Semaphore,
}

/// What is known of one layer.
#[derive(Clone)]
enum Known {
    Nothing,
    Table(Arc<Layer>),
    Whole(LayerKey, Arc<Layer>),
}

impl LayerReader {
    pub fn new(store: LayerStore) -> Self {
        let weigh =
            |_: &_, table: &Arc<Layer>| u32::try_from(table.bytes() + 512).unwrap_or(u32::MAX);
        let tables = Cache::builder()
            .max_capacity(TABLE_CACHE_BYTES)
            .weigher(weigh)
            .build();
        Self {
            store,
            tables,
            table_reads: Semaphore::new(2),
        }
    }

    /// `show_top` is given the highest layers whenever more of them are known.
    pub async fn read(
        &self,
        session: &Session,
        descriptors: &[Descriptor],
        show_top: impl Fn(Layers),
    ) -> Result<LayerSet, Failure> {
        if descriptors.len() > MAX_LAYERS {
            return Err(Failure::unusable("it has more than 256 layers"));
        }
        let (mut known, mut missing) = (vec![Known::Nothing; descriptors.len()], Vec::new());
        let searches: Vec<_> = descriptors
            .iter()
            .map(|layer| self.store.find(session, layer))
            .collect();
        let mut found = stream::iter(searches).buffered(8).enumerate();
        while let Some((index, kept)) = found.next().await {
            match kept? {
                Kept::Present(key, layer) => known[index] = Known::Whole(key, layer),
                Kept::Missing(key) => missing.insert(0, (index, key)),
            }
            self.check_size(&known)?;
        }

        let is_long = |known: &[Known]| {
            !session.is_background && rest_bytes(descriptors, known) > SHORT_REST_BYTES
        };
        let with_tables = missing.iter().filter(|_| is_long(&known));
        let tables: Vec<_> = with_tables
            .map(|(index, _)| self.table(session, descriptors, *index))
            .collect();
        let downloads: Vec<_> = missing
            .into_iter()
            .map(|(index, key)| self.download(session, descriptors, index, key))
            .collect();
        let mut arrivals = stream::select(
            stream::iter(downloads).buffer_unordered(if session.is_background { 1 } else { 2 }),
            stream::iter(tables).buffered(2).map(Ok),
        );
        while known.iter().any(|layer| !matches!(layer, Known::Whole(..))) {
            if is_long(&known) {
                show_top(top_layers(&known));
            }
            let Some((index, arrived)) = arrivals.try_next().await? else {
                break;
            };
            if !matches!(known[index], Known::Whole(..)) {
                known[index] = arrived;
            }
            self.check_size(&known)?;
        }
        let whole = |layer| {
            if let Known::Whole(key, layer) = layer {
                Some((key, layer))
            } else {
                None
            }
        };
        let layers = known.into_iter().map(whole).collect::<Option<_>>();
        layers
            .map(LayerSet::of)
            .ok_or_else(|| Failure::unusable("a layer did not arrive"))
    }

    fn check_size(&self, known: &[Known]) -> Result<(), Failure> {
        let bytes: usize = known
            .iter()
            .filter_map(Known::index)
            .map(|layer| layer.bytes() + 512)
            .sum();
        match bytes as u64 > self.store.capacity {
            true => Err(Failure::unusable(
                "its list of files is larger than images.cacheSize",
            )),
            false => Ok(()),
        }
    }

    async fn download(
        &self,
        session: &Session,
        descriptors: &[Descriptor],
        index: usize,
        key: LayerKey,
    ) -> Result<(usize, Known), Failure> {
        let (key, layer) = self.store.fetch(session, &descriptors[index], key).await?;
        Ok((index, Known::Whole(key, layer)))
    }

    async fn table(
        &self,
        session: &Session,
        descriptors: &[Descriptor],
        index: usize,
    ) -> (usize, Known) {
        let Some(table) = ContentsTable::of(&descriptors[index]) else {
            return (index, Known::Nothing);
        };
        let key = [
            session.origin.clone(),
            session.repository.clone(),
            table.digest.to_owned(),
        ];
        let mut found = self.tables.get(&key);
        if found.is_none() {
            let _slot = self.table_reads.acquire().await;
            found = table
                .fetch(session, &self.store.indexer)
                .await
                .map(Arc::new)
                .inspect(|layer| self.tables.insert(key, layer.clone()));
        }
        (index, found.map_or(Known::Nothing, Known::Table))
    }
}

impl Known {
    fn index(&self) -> Option<&Arc<Layer>> {
        match self {
            Self::Nothing => None,
            Self::Table(layer) | Self::Whole(_, layer) => Some(layer),
        }
    }
}

fn rest_bytes(descriptors: &[Descriptor], known: &[Known]) -> u64 {
    let unread = descriptors
        .iter()
        .zip(known)
        .filter(|(_, layer)| !matches!(layer, Known::Whole(..)));
    unread.map(|(descriptor, _)| descriptor.size).sum()
}

/// A layer counts only if all above it are known, since one of those might remove its files.
fn top_layers(known: &[Known]) -> Layers {
    let mut top: Vec<_> = known
        .iter()
        .rev()
        .map_while(Known::index)
        .cloned()
        .collect();
    top.reverse();
    Layers(top)
}
