//! What an expression may cost. The interpreter has no limit of its own, so calls of the meter are built into its tree.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use cel::common::types::{CelBytes, CelInt, CelList, CelMap, CelOptional, CelString};
use cel::common::value::{CowVal, Val};
use cel::{Context, ExecutionError, FunctionContext};

use super::patterns;
use crate::budget;

/// Called at each turn of a loop.
pub const TURN: &str = "@turn";
/// These three give their argument back, and charge for its size.
pub const BUILT: &str = "@built";
pub const READ: &str = "@read";
pub const COPIED: &str = "@copied";
/// Takes the name and the operands of a call that may cost far more than their size, and charges before it runs.
pub const FORESEE: &str = "@foresee";
pub const FORESEEN: [&str; 11] = [
    "replace",
    "join",
    "split",
    "range",
    "distinct",
    "matches",
    "find",
    "findAll",
    "sets.contains",
    "sets.equivalent",
    "sets.intersects",
];

/// For one rule on one object. A loop's turn counts as one, and so does each item, or 64 bytes, that it builds.
const MAX_BUILT: usize = 20_000;
/// The same for what it reads, which takes less time and no memory.
const MAX_READ: usize = 1_000_000;
const READS_IN_A_COPY: usize = 4;
const BYTES_IN_AN_ITEM: usize = 64;

type Function = Box<
    dyn for<'context, 'call> Fn(
            &mut FunctionContext<'context, 'call>,
        ) -> Result<CowVal<'context, 'call>, ExecutionError>
        + Send
        + Sync,
>;

#[derive(Default)]
pub struct Meter {
    built: AtomicUsize,
    read: AtomicUsize,
}

enum Cost {
    Built(usize),
    Read(usize),
}

impl Meter {
    pub fn is_spent(&self) -> bool {
        self.built.load(Ordering::Relaxed) > MAX_BUILT
            || self.read.load(Ordering::Relaxed) > MAX_READ
    }

    /// Returns whether the expression may go on.
    fn charge(&self, cost: Cost) -> bool {
        let (total, limit, amount, steps_each) = match cost {
            Cost::Built(amount) => (&self.built, MAX_BUILT, amount, 100),
            Cost::Read(amount) => (&self.read, MAX_READ, amount, 4),
        };
        let amount = amount.min(limit + 1);
        total.fetch_add(amount, Ordering::Relaxed);
        budget::spend(amount * steps_each);
        !self.is_spent()
    }

    pub fn install(self: &Arc<Self>, context: &mut Context) {
        let meter = self.clone();
        let mut added = vec![context.add_function(TURN, move || meter.charge(Cost::Built(1)))];
        for name in [BUILT, READ, COPIED, FORESEE] {
            let meter = self.clone();
            let function: Function = Box::new(move |call| {
                let too_costly = || ExecutionError::function_error(name, "too costly");
                if meter.is_spent() || !meter.charge(cost_of(name, &call.args)) {
                    return Err(too_costly());
                }
                call.args.drain(..).next().ok_or_else(too_costly)
            });
            added.push(context.add_function(name, function));
        }
        debug_assert!(added.iter().all(Result::is_ok));
    }
}

fn cost_of(function: &str, arguments: &[CowVal]) -> Cost {
    let arguments: Vec<&dyn Val> = arguments.iter().map(AsRef::as_ref).collect();
    match (function, &arguments[..]) {
        (BUILT, [value]) => Cost::Built(weight(*value)),
        (COPIED, [value]) => Cost::Read(READS_IN_A_COPY * weight(*value)),
        (READ, [value]) => Cost::Read(weight(*value)),
        (_, [name, operands @ ..]) => text(*name)
            .and_then(|name| foreseen(name, operands))
            .unwrap_or(Cost::Read(1)),
        _ => Cost::Read(1),
    }
}

fn text(value: &dyn Val) -> Option<&str> {
    value.downcast_ref::<CelString>().map(CelString::inner)
}

fn length(list: &dyn Val) -> Option<usize> {
    Some(list.downcast_ref::<CelList>()?.inner().len())
}

/// `None` for operands that the function will refuse.
fn foreseen(function: &str, operands: &[&dyn Val]) -> Option<Cost> {
    let of_bytes = |bytes: usize| Cost::Built(1 + bytes / BYTES_IN_AN_ITEM);
    let number = |value: &dyn Val| usize::try_from(*value.downcast_ref::<CelInt>()?.inner()).ok();
    let occurrences = |whole: &dyn Val, part: &dyn Val, most: &[&dyn Val]| {
        let most = most
            .first()
            .and_then(|most| number(*most))
            .unwrap_or(usize::MAX);
        Some(text(whole)?.matches(text(part)?).take(most).count())
    };
    Some(match (function, operands) {
        ("replace", [whole, old, new, most @ ..]) => {
            of_bytes(text(*whole)?.len() + occurrences(*whole, *old, most)? * text(*new)?.len())
        }
        ("split", [whole, separator, most @ ..]) => {
            Cost::Built(occurrences(*whole, *separator, most)? + weight(*whole))
        }
        ("join", [items, separator @ ..]) => {
            let separator = separator
                .first()
                .and_then(|separator| text(*separator))
                .unwrap_or_default();
            Cost::Built(weight(*items) + length(*items)? * separator.len() / BYTES_IN_AN_ITEM)
        }
        ("range", [count]) => Cost::Built(number(*count)?),
        ("distinct", [items]) => Cost::Read(length(*items)? * weight(*items) / 2),
        ("matches" | "find" | "findAll", [whole, pattern, ..]) => {
            let size = patterns::compiled(text(*pattern)?)?.size;
            Cost::Read(size.saturating_mul(text(*whole)?.len()) / 16)
        }
        (_, [items, others]) => Cost::Read(length(*items)? * weight(*others)),
        _ => return None,
    })
}

fn weight(value: &dyn Val) -> usize {
    let inner = if let Some(text) = text(value) {
        text.len() / BYTES_IN_AN_ITEM
    } else if let Some(list) = value.downcast_ref::<CelList>() {
        list.inner().iter().map(|item| weight(&**item)).sum()
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        map.inner()
            .iter()
            .map(|(key, value)| weight(key.inner()) - 1 + weight(&**value))
            .sum()
    } else if let Some(bytes) = value.downcast_ref::<CelBytes>() {
        bytes.inner().len() / BYTES_IN_AN_ITEM
    } else {
        value
            .downcast_ref::<CelOptional>()
            .and_then(CelOptional::inner)
            .map_or(0, weight)
    };
    1 + inner
}
