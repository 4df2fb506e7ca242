//! Waivers in the policy, and when any waiver ends.

use jiff::SignedDuration;
use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

/// It holds where all that it names matches. Values may hold `*`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Waiver {
    /// A waiver replaces one of the same name in the embedded policy.
    pub name: Option<String>,
    pub reason: String,
    /// A date, which counts to its end in UTC, or an RFC 3339 time.
    #[schemars(with = "Option<String>")]
    pub expires: Option<Expiry>,
    #[serde(default, deserialize_with = "named")]
    pub rules: Option<Vec<String>>,
    #[serde(default, deserialize_with = "named")]
    pub containers: Option<Vec<String>>,
    #[serde(default, deserialize_with = "named")]
    pub namespaces: Option<Vec<String>>,
    #[serde(default, deserialize_with = "named")]
    pub labels: Option<BTreeMap<String, String>>,
    #[serde(default, deserialize_with = "named")]
    pub images: Option<Vec<String>>,
    #[serde(default, deserialize_with = "named")]
    pub users: Option<Vec<String>>,
    #[serde(default, deserialize_with = "named")]
    pub groups: Option<Vec<String>>,
}

/// What a waiver by annotation must have. What is unset comes from the policy below.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct AnnotationWaivers {
    /// It holds only with `seaworthy.dev/allow-reason`.
    pub require_reason: Option<bool>,
    /// It holds only with a `seaworthy.dev/allow-until` that is at most so many days away. Zero turns that off.
    pub max_days: Option<u16>,
}

impl AnnotationWaivers {
    pub fn are_governed(self) -> bool {
        self.require_reason == Some(true) || self.max_days.is_some_and(|days| days > 0)
    }

    pub fn or(self, base: Self) -> Self {
        Self {
            require_reason: self.require_reason.or(base.require_reason),
            max_days: self.max_days.or(base.max_days),
        }
    }
}

/// A key whose last entry was taken out must match nothing, where a key that is left out matches all.
fn named<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    source: D,
) -> Result<Option<T>, D::Error> {
    Ok(Some(Option::deserialize(source)?.unwrap_or_default()))
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Expiry {
    pub text: String,
    end: Timestamp,
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is no date such as 2030-01-31")]
pub struct NoDate(String);

impl TryFrom<String> for Expiry {
    type Error = NoDate;

    fn try_from(text: String) -> Result<Self, NoDate> {
        let end_of_day = || {
            Some(
                text.trim()
                    .parse::<Date>()
                    .ok()?
                    .tomorrow()
                    .ok()?
                    .to_zoned(TimeZone::UTC)
                    .ok()?
                    .timestamp(),
            )
        };
        let end = text
            .trim()
            .parse()
            .ok()
            .or_else(end_of_day)
            .ok_or_else(|| NoDate(text.clone()))?;
        Ok(Self { text, end })
    }
}

impl Expiry {
    /// Whether it lasts past the end of that day, in UTC.
    pub fn outlasts(&self, day: Date) -> bool {
        TimeZone::UTC
            .to_datetime(self.end - SignedDuration::from_nanos(1))
            .date()
            > day
    }

    pub fn has_passed(&self, now: Timestamp) -> bool {
        now >= self.end
    }
}
