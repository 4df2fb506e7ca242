//! Kubernetes' CEL libraries: quantities, URLs, IP addresses, lists, sets and regular expressions.
//!
//! A URL, an address or a CIDR range is its canonical text, so `==` and `string()` work on it as they are.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use std::cmp::Ordering;
use std::net::IpAddr;
use std::sync::Arc;

use cel::objects::{Opaque, OptionalValue};
use cel::{ExecutionError, Value};
use ipnet::IpNet;
use url::Url;

use crate::k8s::quantity::{Quantity, scaled};

/// Each call of one of [`FUNCTIONS`] becomes a call of this, with that name and any receiver as its first arguments.
pub const DISPATCH: &str = "@library";
pub const FUNCTIONS: &[&str] = &[
    "quantity",
    "isQuantity",
    "sign",
    "isInteger",
    "asInteger",
    "asApproximateFloat",
    "add",
    "sub",
    "isGreaterThan",
    "isLessThan",
    "compareTo",
    "url",
    "isURL",
    "getScheme",
    "getHost",
    "getHostname",
    "getPort",
    "getEscapedPath",
    "getQuery",
    "ip",
    "isIP",
    "ip.isCanonical",
    "family",
    "isUnspecified",
    "isLoopback",
    "isLinkLocalMulticast",
    "isLinkLocalUnicast",
    "isGlobalUnicast",
    "cidr",
    "isCIDR",
    "containsIP",
    "containsCIDR",
    "masked",
    "prefixLength",
    "isSorted",
    "sum",
    "min",
    "max",
    "indexOf",
    "lastIndexOf",
    "first",
    "last",
    "includes",
    "optional.unwrap",
    "unwrapOpt",
    "sets.contains",
    "sets.equivalent",
    "sets.intersects",
    "matches",
    "find",
    "findAll",
];
/// For two-variable comprehensions.
pub const PAIRS: &str = "@pairs";
pub const MERGE: &str = "@merge";

const UNIT: i128 = 1_000_000_000;

/// In billionths, as Kubernetes keeps it.
#[derive(Debug, PartialEq, Eq)]
struct Amount(i128);

impl Opaque for Amount {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.Quantity"
    }
}

pub fn call(arguments: &[Value]) -> Result<Value, ExecutionError> {
    let Some((Value::String(name), arguments)) = arguments.split_first() else {
        return Ok(Value::Null);
    };
    let libraries = [quantities, lists, patterns, urls, addresses];
    let result = libraries
        .into_iter()
        .find_map(|library| library(name, arguments));
    result.ok_or_else(|| ExecutionError::function_error(name, "it does not take these arguments"))
}

fn quantities(name: &str, arguments: &[Value]) -> Option<Value> {
    let amount = |value: &Value| match value {
        Value::Opaque(opaque) => Some(opaque.downcast_ref::<Amount>()?.0),
        Value::Int(whole) => Some(i128::from(*whole) * UNIT),
        _ => None,
    };
    let quantity = |nanos| Value::Opaque(Arc::new(Amount(nanos)));
    let whole = |nanos: i128| {
        if nanos % UNIT == 0 {
            i64::try_from(nanos / UNIT).ok()
        } else {
            None
        }
    };
    Some(match (name, arguments) {
        ("quantity", [Value::String(text)]) => quantity(scaled(text, 9)?),
        // A file may have `cpu: 1`, where the API server would send a string.
        ("quantity", [Value::Int(number)]) => quantity(i128::from(*number) * UNIT),
        ("quantity", [Value::Float(number)]) => quantity(scaled(&number.to_string(), 9)?),
        ("isQuantity", [Value::String(text)]) => Quantity::parse(text).is_some().into(),
        ("sign", [one]) => (amount(one)?.signum() as i64).into(),
        ("isInteger", [one]) => whole(amount(one)?).is_some().into(),
        ("asInteger", [one]) => whole(amount(one)?)?.into(),
        ("asApproximateFloat", [one]) => (amount(one)? as f64 / UNIT as f64).into(),
        ("add", [one, other]) => quantity(amount(one)?.checked_add(amount(other)?)?),
        ("sub", [one, other]) => quantity(amount(one)?.checked_sub(amount(other)?)?),
        ("isGreaterThan", [one, other]) => (amount(one)? > amount(other)?).into(),
        ("isLessThan", [one, other]) => (amount(one)? < amount(other)?).into(),
        ("compareTo", [one, other]) => (amount(one)?.cmp(&amount(other)?) as i64).into(),
        _ => return None,
    })
}

fn optional(value: Option<&Value>) -> Value {
    Value::Opaque(Arc::new(
        value
            .cloned()
            .map_or_else(OptionalValue::none, OptionalValue::of),
    ))
}

fn lists(name: &str, arguments: &[Value]) -> Option<Value> {
    let extreme = |items: &[Value], wanted: Ordering| {
        let better = |best: &'_ Value, item: &Value| {
            Some(if item.partial_cmp(best)? == wanted {
                item.clone()
            } else {
                best.clone()
            })
        };
        items
            .iter()
            .try_fold(items.first()?.clone(), |best, item| better(&best, item))
    };
    let index = |found: Option<usize>| found.map_or(-1, |index| index as i64).into();
    let holds_all =
        |items: &[Value], others: &[Value]| others.iter().all(|other| items.contains(other));
    Some(match (name, arguments) {
        ("isSorted", [Value::List(items)]) => items.is_sorted_by(|a, b| a <= b).into(),
        ("sum", [Value::List(items)]) => match items.split_first() {
            Some((first, rest)) => rest
                .iter()
                .try_fold(first.clone(), |sum, item| (sum + item.clone()).ok())?,
            None => 0.into(),
        },
        ("min", [Value::List(items)]) => extreme(items, Ordering::Less)?,
        ("max", [Value::List(items)]) => extreme(items, Ordering::Greater)?,
        ("indexOf", [Value::List(items), item]) => {
            index(items.iter().position(|other| other == item))
        }
        ("lastIndexOf", [Value::List(items), item]) => {
            index(items.iter().rposition(|other| other == item))
        }
        ("indexOf", [Value::String(text), Value::String(part)]) => {
            index(text.find(&**part).map(|at| text[..at].chars().count()))
        }
        ("lastIndexOf", [Value::String(text), Value::String(part)]) => {
            index(text.rfind(&**part).map(|at| text[..at].chars().count()))
        }
        ("first", [Value::List(items)]) => optional(items.first()),
        ("last", [Value::List(items)]) => optional(items.last()),
        ("includes", [Value::List(items), item]) => items.contains(item).into(),
        ("includes", [one, other]) => (one == other).into(),
        ("optional.unwrap" | "unwrapOpt", [Value::List(items)]) => {
            let mut present = Vec::new();
            for item in items.iter() {
                present.extend(<&OptionalValue>::try_from(item).ok()?.value().cloned());
            }
            present.into()
        }
        ("sets.contains", [Value::List(items), Value::List(others)]) => {
            holds_all(items, others).into()
        }
        ("sets.equivalent", [Value::List(items), Value::List(others)]) => {
            (holds_all(items, others) && holds_all(others, items)).into()
        }
        ("sets.intersects", [Value::List(items), Value::List(others)]) => {
            others.iter().any(|other| items.contains(other)).into()
        }
        (PAIRS, [Value::List(items)]) => Vec::from_iter(
            items
                .iter()
                .zip(0..)
                .map(|(item, at)| Value::from(vec![Value::Int(at), item.clone()])),
        )
        .into(),
        (PAIRS, [Value::Map(map)]) => Vec::from_iter(
            map.map
                .iter()
                .map(|(key, value)| Value::from(vec![Value::from(key), value.clone()])),
        )
        .into(),
        (MERGE, [Value::List(maps)]) => {
            let maps: Vec<_> = maps
                .iter()
                .map(|map| {
                    if let Value::Map(map) = map {
                        Some(map)
                    } else {
                        None
                    }
                })
                .collect::<Option<_>>()?;
            let entries = maps
                .iter()
                .flat_map(|map| map.map.iter())
                .map(|(key, value)| (key.clone(), value.clone()));
            let merged: std::collections::HashMap<_, _> = entries.collect();
            (merged.len() == maps.iter().map(|map| map.map.len()).sum::<usize>())
                .then_some(merged)?
                .into()
        }
        _ => return None,
    })
}

fn patterns(name: &str, arguments: &[Value]) -> Option<Value> {
    let ("matches" | "find" | "findAll", [Value::String(text), Value::String(pattern), rest @ ..]) =
        (name, arguments)
    else {
        return None;
    };
    let pattern = super::patterns::compiled(pattern)?;
    let mut found = pattern.regex.find_iter(text).map(|found| {
        // Each search may read on to the end of the text.
        crate::budget::spend(50 + text.len() / 64);
        Value::from(found.as_str())
    });
    Some(match (name, rest) {
        ("matches", []) => pattern.regex.is_match(text).into(),
        ("find", []) => found.next().unwrap_or_else(|| "".into()),
        ("findAll", []) => Vec::from_iter(found).into(),
        ("findAll", [Value::Int(most)]) => {
            Vec::from_iter(found.take(usize::try_from(*most).unwrap_or(usize::MAX))).into()
        }
        _ => return None,
    })
}

const ESCAPED_IN_PATH: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

fn urls(name: &str, arguments: &[Value]) -> Option<Value> {
    let [Value::String(text)] = arguments else {
        return None;
    };
    // As in Go, an absolute path is a URL too.
    let is_path = text.starts_with('/');
    let parsed = Url::parse(&if is_path {
        format!("path:{text}")
    } else {
        text.to_string()
    })
    .ok();
    // The parser drops a scheme's default port and tidies the path, and Kubernetes does neither.
    let after_scheme = text
        .split_once("://")
        .filter(|_| !is_path)
        .map_or("", |(_, rest)| rest);
    let (authority, rest) = after_scheme.split_at(
        after_scheme
            .find(['/', '?', '#'])
            .unwrap_or(after_scheme.len()),
    );
    let host = authority.rsplit('@').next().unwrap_or_default();
    let (hostname, port) = host
        .rsplit_once(':')
        .filter(|(_, port)| !port.contains(']'))
        .unwrap_or((host, ""));
    Some(match (name, parsed) {
        ("isURL", parsed) => parsed.is_some().into(),
        ("url", Some(_)) => Value::String(text.clone()),
        ("getScheme", Some(url)) => if is_path { "" } else { url.scheme() }.into(),
        ("getHost", Some(_)) => host.into(),
        ("getHostname", Some(_)) => hostname.trim_matches(['[', ']']).into(),
        ("getPort", Some(_)) => port.into(),
        ("getEscapedPath", Some(_)) => {
            let path = if is_path { text } else { rest }.split(['?', '#']).next()?;
            utf8_percent_encode(path, ESCAPED_IN_PATH)
                .to_string()
                .into()
        }
        ("getQuery", Some(url)) => {
            let mut query = std::collections::HashMap::<String, Vec<String>>::new();
            url.query_pairs().for_each(|(key, value)| {
                query
                    .entry(key.into_owned())
                    .or_default()
                    .push(value.into_owned())
            });
            query.into()
        }
        _ => return None,
    })
}

fn addresses(name: &str, arguments: &[Value]) -> Option<Value> {
    let address = |text: &str| {
        text.parse::<IpAddr>()
            .ok()
            .filter(|address| address.to_canonical() == *address)
    };
    let range = |text: &str| text.parse::<IpNet>().ok();
    let is_link_local = |address| match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    };
    let (Value::String(text), other) = (arguments.first()?, arguments.get(1)) else {
        return None;
    };
    Some(match (name, other) {
        ("isIP", None) => address(text).is_some().into(),
        ("ip", None) => address(text)
            .or_else(|| Some(range(text)?.addr()))?
            .to_string()
            .into(),
        ("ip.isCanonical", None) => (address(text)?.to_string() == **text).into(),
        ("family", None) => if address(text)?.is_ipv4() { 4 } else { 6 }.into(),
        ("isUnspecified", None) => address(text)?.is_unspecified().into(),
        ("isLoopback", None) => address(text)?.is_loopback().into(),
        ("isLinkLocalUnicast", None) => is_link_local(address(text)?).into(),
        ("isLinkLocalMulticast", None) => match address(text)? {
            IpAddr::V4(address) => address.octets()[..3] == [224, 0, 0],
            IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
        }
        .into(),
        ("isGlobalUnicast", None) => {
            let (address, broadcast) = (address(text)?, IpAddr::from([255; 4]));
            (!(address.is_unspecified()
                || address.is_loopback()
                || address.is_multicast()
                || is_link_local(address)
                || address == broadcast))
                .into()
        }
        ("isCIDR", None) => range(text).is_some().into(),
        ("cidr", None) => range(text)?.to_string().into(),
        ("masked", None) => range(text)?.trunc().to_string().into(),
        ("prefixLength", None) => i64::from(range(text)?.prefix_len()).into(),
        ("containsIP", Some(Value::String(other))) => {
            range(text)?.contains(&address(other)?).into()
        }
        ("containsCIDR", Some(Value::String(other))) => {
            range(text)?.contains(&range(other)?).into()
        }
        _ => return None,
    })
}
