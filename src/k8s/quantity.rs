//! Kubernetes resource quantities.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde_json::Value;

pub const MEBIBYTE: i128 = 1 << 20;

pub type Resources = BTreeMap<String, Quantity>;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Requirements {
    pub requests: Resources,
    pub limits: Resources,
}

/// An amount as it was written, and its value in thousandths.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Quantity {
    pub text: String,
    pub millis: i128,
}

impl Quantity {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        Some(Self {
            text: text.into(),
            millis: scaled(text, 3)?,
        })
    }

    /// Whole bytes or cores, rounded up as the kubelet does.
    pub fn units(&self) -> i128 {
        (self.millis + 999) / 1000
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.millis == other.millis
    }
}

/// A quantity times ten to the power of `decimals`, rounded away from zero.
pub fn scaled(text: &str, decimals: u32) -> Option<i128> {
    let (number, suffix) = split_unit(text.trim());
    let digits = number.strip_prefix(['+', '-']).unwrap_or(number);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let (binary, decimal) = scale(suffix)?;
    let mut digits = whole
        .bytes()
        .chain(fraction.bytes())
        .map(|byte| char::from(byte).to_digit(10).map(u64::from));
    let first = digits.next()??;
    let mantissa = digits.try_fold(first, |number, digit| {
        number.checked_mul(10)?.checked_add(digit?)
    })?;
    let shifted = u128::from(mantissa) << binary;
    let exponent = i64::from(decimal) + i64::from(decimals) - fraction.len() as i64;
    let power = 10u128.saturating_pow(exponent.unsigned_abs().min(64) as u32);
    let size = if exponent < 0 {
        shifted.div_ceil(power)
    } else {
        shifted.saturating_mul(power)
    };
    // The API server's own cap, which also keeps sums and products of quantities from overflowing.
    let size = size.min(i64::MAX as u128 * 10u128.pow(decimals)) as i128;
    Some(if number.starts_with('-') { -size } else { size })
}

pub fn split_unit(text: &str) -> (&str, &str) {
    text.split_at(
        text.find(|c: char| !matches!(c, '0'..='9' | '.' | '+' | '-'))
            .unwrap_or(text.len()),
    )
}

/// The powers of two and of ten that a suffix stands for.
fn scale(suffix: &str) -> Option<(u32, i32)> {
    if let Some(step) = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]
        .iter()
        .position(|unit| *unit == suffix)
    {
        return Some((10 * (step as u32 + 1), 0));
    }
    match ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]
        .iter()
        .position(|unit| *unit == suffix)
    {
        Some(step) => Some((0, 3 * step as i32 - 9)),
        None => Some((0, suffix.strip_prefix(['e', 'E'])?.parse().ok()?)),
    }
}

/// Shows an amount of `resource` in the unit that people use for it.
pub fn show(resource: &str, millis: i128) -> String {
    if millis % 1000 != 0 {
        return format!("{millis}m");
    }
    let units = millis / 1000;
    let is_bytes = ["memory", "storage", "hugepages"]
        .iter()
        .any(|name| resource.contains(name));
    let unit = [(30, "Gi"), (20, "Mi"), (10, "Ki")]
        .into_iter()
        .find(|(shift, _)| units % (1 << shift) == 0);
    match unit {
        Some((shift, name)) if is_bytes && units != 0 => format!("{}{name}", units >> shift),
        _ => units.to_string(),
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl schemars::JsonSchema for Quantity {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": ["string", "number"]})
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0} is not a quantity such as 128Mi or 500m")]
pub struct NoQuantity(Value);

impl TryFrom<Value> for Quantity {
    type Error = NoQuantity;

    fn try_from(value: Value) -> Result<Self, NoQuantity> {
        value
            .as_str()
            .map_or_else(|| Self::parse(&value.to_string()), Self::parse)
            .ok_or(NoQuantity(value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_notation_gives_its_value() {
        let cases = [
            ("128m", 128),
            ("1", 1000),
            (".5", 500),
            ("1.5Ki", 1_536_000),
            ("2e3", 2_000_000),
            ("1n", 1),
            ("+1k", 1_000_000),
        ];
        for (text, millis) in cases {
            assert_eq!(Quantity::parse(text).unwrap().millis, millis, "{text}");
        }
    }

    #[test]
    fn malformed_amounts_are_refused() {
        for text in ["", "Mi", "1MB", "1.2.3", "1K", "1 Gi"] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }

    #[test]
    fn amounts_are_shown_in_their_usual_unit() {
        assert_eq!(show("limits.memory", 256 * MEBIBYTE * 1000), "256Mi");
        assert_eq!(show("cpu", 1500), "1500m");
        assert_eq!(show("cpu", 1_024_000), "1024");
    }
}
