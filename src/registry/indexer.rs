//! Makes a layer's list of files in a child process. Each layer gets a fresh one, so that its memory goes back to the
//! system, and a slow registry holds up no other.

use std::io::{self, Read};
use std::time::Duration;

use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use serde::{Deserialize, Serialize};

use super::memory::{DownloadMemory, Share};
use super::table_formats::{index_chunked_table, index_estargz_table};
use super::unpack::{MAX_INDEX_BYTES, index_layer};
use crate::evidence::layer::Layer;
use crate::sandbox::child::{Child, Death};
use crate::sandbox::memory;
use crate::sandbox::wire::{FromChild, Task};
use crate::sandbox::worker::Server;

pub const PARSER: &str = "layer";
/// Before what the length of its input earns.
const CPU_TIME: Duration = Duration::from_secs(2);
const LONGEST_SILENCE: Duration = Duration::from_secs(120);
const CHUNK_BYTES: usize = 128 << 10;
const FIRST_MEMORY: usize = memory::AT_REST + (4 << 20);
const DEATHS_TO_GIVE_UP: u8 = 2;

/// What is to be read, with the digest that it must have.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Blob {
    Archive(String),
    ChunkedTable(String),
    EStargzTable(String),
}

/// A child may die before the digest is checked, so a death counts only for the repository that served the bytes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ServedBlob {
    pub origin: String,
    pub repository: String,
    pub blob: Blob,
}

#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    #[error(transparent)]
    Died(#[from] Death),
    #[error(transparent)]
    Interrupted(#[from] io::Error),
    #[error("{0}")]
    Malformed(String),
}

pub struct Indexer {
    memory: DownloadMemory,
    deaths: Cache<ServedBlob, (u8, Death)>,
}

impl Default for Indexer {
    fn default() -> Self {
        Self {
            memory: DownloadMemory::new(memory::for_all_layers()),
            deaths: Cache::builder()
                .max_capacity(4096)
                .eviction_policy(EvictionPolicy::lru())
                .build(),
        }
    }
}

impl Indexer {
    /// Why it is not worth another download, if it is not.
    pub fn is_fatal(&self, served: &ServedBlob) -> Option<Death> {
        let (count, death) = self.deaths.get(served)?;
        (count >= DEATHS_TO_GIVE_UP).then_some(death)
    }

    /// It blocks.
    pub fn index(&self, served: &ServedBlob, bytes: impl Read) -> Result<Layer, IndexError> {
        let mut share = self.memory.share();
        let outcome = feed_child(&served.blob, bytes, &mut share);
        if let Err(IndexError::Died(death)) = outcome
            && death != Death::Stopped
        {
            let earlier = self.deaths.get(served).map_or(0, |(count, _)| count);
            self.deaths
                .insert(served.clone(), (earlier.saturating_add(1), death));
        }
        // The child has ended, and its share now covers the decoding.
        let decoded: Result<Layer, String> =
            postcard::from_bytes(&outcome?).map_err(io::Error::other)?;
        decoded.map_err(IndexError::Malformed)
    }
}

fn feed_child(blob: &Blob, mut bytes: impl Read, share: &mut Share) -> Result<Vec<u8>, IndexError> {
    share.grow_to(FIRST_MEMORY)?;
    let options = serde_json::to_string(blob).map_err(io::Error::other)?;
    let task = Task {
        parser: PARSER.to_owned(),
        options,
        memory: FIRST_MEMORY,
        cpu_time: CPU_TIME,
    };
    let mut child = Child::start()?;
    child.begin(&task, &[], LONGEST_SILENCE)?;
    let mut chunk = vec![0; CHUNK_BYTES];
    loop {
        match child.listen()? {
            FromChild::WantsInput => {
                let count = bytes.read(&mut chunk)?;
                child.reply(&chunk[..count])?;
            }
            FromChild::WantsMemory(wanted) => {
                share.grow_to(wanted)?;
                child.reply(&[])?;
            }
            FromChild::Done { .. } => return Ok(child.result(2 * MAX_INDEX_BYTES)?),
        }
    }
}

/// The child's part.
pub fn work(task: &Task, server: &Server) -> io::Result<Vec<u8>> {
    let mut granted = task.memory;
    let mut reserve = |bytes: usize| {
        let wanted = memory::AT_REST + bytes;
        if wanted > granted {
            server.raise_memory_to(wanted)?;
            granted = wanted;
        }
        Ok(())
    };
    let layer = match serde_json::from_str(&task.options)? {
        Blob::Archive(digest) => index_layer(server.input(), &digest, &mut reserve),
        Blob::ChunkedTable(digest) => index_chunked_table(server.input(), &digest, &mut reserve),
        Blob::EStargzTable(digest) => index_estargz_table(server.input(), &digest, &mut reserve),
    };
    let room = Vec::with_capacity(layer.as_ref().map_or(0, |layer| layer.bytes() / 8 * 9));
    postcard::to_extend(&layer.map_err(|error| error.to_string()), room).map_err(io::Error::other)
}
