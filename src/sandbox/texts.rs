//! Scripts and configuration: parsed by two long-lived children, and kept by digest.

use std::any::Any;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use parking_lot::{Condvar, Mutex};
use ring::digest::{Context, SHA256};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::child::{Child, Death};
use super::memory;
use super::wire::{FromChild, Task};
use crate::budget;
use crate::json_size::JsonSize;

const CHILDREN: usize = 2;
/// An unoptimised build parses many times slower.
const CPU_TIME: Duration = Duration::from_millis(if cfg!(debug_assertions) { 1000 } else { 500 });
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const MAX_RESULT_BYTES: usize = 12 << 20;
const MAX_RESULT_DEPTH: usize = 256;
/// For decoding a result of that depth.
const DECODING_STACK_BYTES: usize = 1 << 20;
const CACHE_BYTES: u64 = 16 << 20;
/// After a result of this size, a child holds memory that only its end gives back.
const RETIRING_BYTES: usize = 1 << 20;

/// Its value holds its options, and is sent to the child.
pub trait Parser: Serialize + DeserializeOwned {
    const NAME: &str;
    type Output: Serialize + DeserializeOwned + Send + Sync + 'static;

    fn parse(&self, text: &str) -> Self::Output;
}

/// A text is unknown, since it could not be parsed within the limits.
#[derive(Debug)]
pub struct TooCostly;

#[derive(Clone)]
struct Kept {
    /// `None` for a text that has killed a fresh child too.
    output: Option<Arc<dyn Any + Send + Sync>>,
    bytes: usize,
}

static USES_CHILDREN: AtomicBool = AtomicBool::new(false);
static KEPT: LazyLock<Cache<Vec<u8>, Kept>> = LazyLock::new(|| {
    let weigh = |_: &_, kept: &Kept| u32::try_from(kept.bytes + 256).unwrap_or(u32::MAX);
    Cache::builder()
        .max_capacity(CACHE_BYTES)
        .eviction_policy(EvictionPolicy::lru())
        .weigher(weigh)
        .build()
});

/// For a program that can be its own child. Unit tests and fuzzers cannot, and parse in their own process.
pub fn use_children() {
    USES_CHILDREN.store(true, Ordering::Relaxed);
}

/// The child's part.
pub fn work<P: Parser>(task: &Task, text: Vec<u8>) -> io::Result<Vec<u8>> {
    let parser: P = serde_json::from_str(&task.options)?;
    Ok(serde_json::to_vec(&parser.parse(
        &String::from_utf8(text).map_err(io::Error::other)?,
    ))?)
}

pub fn parse<P: Parser>(parser: &P, text: &str) -> Result<Arc<P::Output>, TooCostly> {
    budget::spend(40 + text.len() / 8);
    let task = task_for(parser);
    let mut digest = Context::new(&SHA256);
    for part in [P::NAME, "\0", &task.options, "\0", text] {
        digest.update(part.as_bytes());
    }
    let digest = digest.finish();
    let kept = match KEPT.get(digest.as_ref()) {
        Some(kept) => kept,
        None => {
            let kept = parse_anew::<P>(&task, text)?;
            KEPT.insert(digest.as_ref().to_vec(), kept.clone());
            KEPT.run_pending_tasks();
            kept
        }
    };
    kept.output()
}

/// Nothing of the text is kept, not even its digest.
pub fn parse_secret<P: Parser>(parser: &P, text: &str) -> Result<Arc<P::Output>, TooCostly> {
    parse_anew::<P>(&task_for(parser), text)?.output()
}

fn task_for<P: Parser>(parser: &P) -> Task {
    Task {
        parser: P::NAME.to_owned(),
        options: serde_json::to_string(parser).unwrap_or_default(),
        memory: memory::for_each_text(),
        cpu_time: CPU_TIME,
    }
}

impl Kept {
    fn output<T: Send + Sync + 'static>(self) -> Result<Arc<T>, TooCostly> {
        self.output
            .and_then(|output| output.downcast().ok())
            .ok_or(TooCostly)
    }
}

/// An error says nothing of the text, which may be tried again.
fn parse_anew<P: Parser>(task: &Task, text: &str) -> Result<Kept, TooCostly> {
    let json = match USES_CHILDREN.load(Ordering::Relaxed) {
        true => in_a_child(task, text)?,
        false => work::<P>(task, text.into()).ok(),
    };
    let fatal = Kept {
        output: None,
        bytes: 0,
    };
    let Some(json) = json else { return Ok(fatal) };
    if JsonSize::of(&json).depth > MAX_RESULT_DEPTH {
        Death::TooLarge.counted();
        return Ok(fatal);
    }
    budget::keep(json.len());
    let mut decoder = serde_json::Deserializer::from_slice(&json);
    decoder.disable_recursion_limit();
    let decode = || <P::Output as serde::Deserialize>::deserialize(&mut decoder);
    let output = stacker::maybe_grow(DECODING_STACK_BYTES, 2 * DECODING_STACK_BYTES, decode)
        .map_err(|_| TooCostly)?;
    Ok(Kept {
        output: Some(Arc::new(output)),
        bytes: json.len(),
    })
}

/// `None` if the text kills a fresh child too.
fn in_a_child(task: &Task, text: &str) -> Result<Option<Vec<u8>>, TooCostly> {
    let deadline = budget::begin_parsing(LONGEST_WAIT).ok_or(TooCostly)?;
    let mut place = Place::take(deadline).ok_or(TooCostly)?;
    // The first death may be the work of an earlier text, or of whoever killed the child.
    match place
        .ask(task, text, deadline)
        .or_else(|_| place.ask(task, text, deadline))
    {
        Ok(json) => Ok(Some(json)),
        Err(Death::Stopped) => Err(TooCostly),
        Err(_) => Ok(None),
    }
}

/// One of the few places for a child. It is free again when it is dropped.
struct Place(Option<Child>);

static FREE_PLACES: LazyLock<Mutex<Vec<Option<Child>>>> =
    LazyLock::new(|| Mutex::new([const { None }; CHILDREN].into()));
static FREED: Condvar = Condvar::new();

impl Place {
    fn take(deadline: Instant) -> Option<Self> {
        let mut free = FREE_PLACES.lock();
        FREED.wait_while_until(&mut free, |free| free.is_empty(), deadline);
        free.pop().map(Self)
    }

    fn ask(&mut self, task: &Task, text: &str, deadline: Instant) -> Result<Vec<u8>, Death> {
        let patience = deadline
            .checked_duration_since(Instant::now())
            .ok_or(Death::Stopped)?;
        let mut child = self.0.take().map_or_else(Child::start, Ok)?;
        let started = Instant::now();
        let answer = child
            .begin(task, text.as_bytes(), patience)
            .and_then(|()| child.listen());
        let cpu_time = match answer {
            Ok(FromChild::Done { cpu_time }) => cpu_time,
            _ => started.elapsed().min(CPU_TIME),
        };
        budget::spend_parsing(cpu_time);
        answer?;
        let json = child.result(MAX_RESULT_BYTES)?;
        if json.len().max(8 * text.len()) < RETIRING_BYTES {
            self.0 = Some(child);
        }
        Ok(json)
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        FREE_PLACES.lock().push(self.0.take());
        FREED.notify_one();
    }
}
