//! The ConfigMaps that hold the record: one for what may still change, and one for each earlier day.

use std::io::Read;

use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use jiff::Timestamp;
use jiff::civil::Date;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ListParams, ObjectMeta, PostParams};
use kube::{Api, Client, Resource, ResourceExt};

use super::record::{FormatError, KEPT_DAYS, OPEN_DAYS, Record, VERSION};
use crate::cluster::client::describe;

/// It holds the whole record in version 1, and only the version since.
const PLAIN_KEY: &str = "history.json";
const COMPRESSED_KEY: &str = "history.json.gz";
const LABEL: &str = "seaworthy.dev/holds";
const OF_OPEN_DAYS: &str = "history";
const OF_ONE_DAY: &str = "history-day";
/// A ConfigMap holds 1 MiB.
const MAX_STORED_BYTES: usize = 1000 << 10;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{}", describe(.0))]
    Api(#[from] kube::Error),
    #[error("the record in ConfigMap {0} cannot be used: {1}")]
    Format(String, FormatError),
    #[error(
        "there is no record in this cluster. The chart keeps one, and so do serve --history and serve --register"
    )]
    Absent,
}

pub struct Store {
    api: Api<ConfigMap>,
    namespace: String,
    name: String,
}

fn record_in(map: &ConfigMap) -> Result<Record, StoreError> {
    let parsed = if let Some(compressed) = map
        .binary_data
        .as_ref()
        .and_then(|data| data.get(COMPRESSED_KEY))
    {
        let text = std::io::read_to_string(GzDecoder::new(&compressed.0[..]));
        text.map_err(|error| serde_json::Error::io(error).into())
            .and_then(|json| Record::parse(&json))
    } else if let Some(json) = map.data.as_ref().and_then(|data| data.get(PLAIN_KEY)) {
        Record::parse(json)
    } else {
        Ok(Record::default())
    };
    let ObjectMeta {
        namespace, name, ..
    } = map.metadata.clone();
    parsed.map_err(|error| {
        StoreError::Format(
            format!(
                "{}/{}",
                namespace.unwrap_or_default(),
                name.unwrap_or_default()
            ),
            error,
        )
    })
}

fn compressed(record: &Record) -> Vec<u8> {
    let (json, mut bytes) = (serde_json::to_vec(record).unwrap_or_default(), Vec::new());
    GzEncoder::new(&json[..], Compression::default())
        .read_to_end(&mut bytes)
        .expect("memory can be read");
    bytes
}

fn put(record: &Record, map: &mut ConfigMap) {
    let mut bytes = compressed(record);
    if bytes.len() > MAX_STORED_BYTES {
        // The totals matter most, and a record that is refused would lose those too.
        let mut totals = record.clone();
        totals.rows.retain(|row, _| row.rule.is_none());
        bytes = compressed(&totals);
    }
    map.data = Some([(PLAIN_KEY.to_owned(), format!(r#"{{"version": {VERSION}}}"#))].into());
    map.binary_data = Some([(COMPRESSED_KEY.to_owned(), ByteString(bytes))].into());
}

/// The days take turns, so that RBAC can name each ConfigMap.
fn place_of(day: Date) -> i64 {
    day.duration_since(Date::ZERO).as_hours() / 24 % (KEPT_DAYS + 1)
}

impl Store {
    pub fn new(client: Client, namespace: &str, name: String) -> Self {
        Self {
            api: Api::namespaced(client, namespace),
            namespace: namespace.to_owned(),
            name,
        }
    }

    async fn get_or_new(&self, name: &str, holds: &str) -> Result<ConfigMap, StoreError> {
        let labels = Some([(LABEL.to_owned(), holds.to_owned())].into());
        let metadata = ObjectMeta {
            name: Some(name.to_owned()),
            labels,
            ..ObjectMeta::default()
        };
        Ok(self.api.get_opt(name).await?.unwrap_or(ConfigMap {
            metadata,
            ..ConfigMap::default()
        }))
    }

    /// The open days, with the object that [`Self::write`] is to replace.
    pub async fn read(&self) -> Result<(Record, ConfigMap), StoreError> {
        let mut map = self.get_or_new(&self.name, OF_OPEN_DAYS).await?;
        if map.metadata.resource_version.is_none() {
            self.let_chart_adopt(&mut map);
        }
        Ok((record_in(&map)?, map))
    }

    /// The chart has a ConfigMap of this name, and Helm refuses to install over one without these marks.
    fn let_chart_adopt(&self, map: &mut ConfigMap) {
        let Some(release) = self.name.strip_suffix("-history") else {
            return;
        };
        map.labels_mut()
            .insert("app.kubernetes.io/managed-by".to_owned(), "Helm".to_owned());
        map.annotations_mut().extend([
            ("meta.helm.sh/release-name".to_owned(), release.to_owned()),
            (
                "meta.helm.sh/release-namespace".to_owned(),
                self.namespace.clone(),
            ),
        ]);
    }

    /// Moves each day that no longer changes out of the record. One that is moved twice is the same both times.
    pub async fn close_days(
        &self,
        record: &mut Record,
        owner: &ConfigMap,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        while let Some((day, closed)) = record.take_day_before(Record::first_of(OPEN_DAYS, now)) {
            let mut map = self
                .get_or_new(&format!("{}-{}", self.name, place_of(day)), OF_ONE_DAY)
                .await?;
            // An outcome that comes late, after an outage, must not take the place of its whole day.
            let stored = record_in(&map)?
                .rows
                .into_iter()
                .filter(|(row, _)| row.day == day);
            let mut merged = closed;
            for (row, counts) in stored {
                let own = merged.rows.entry(row).or_insert(counts);
                *own = if own.applies >= counts.applies {
                    *own
                } else {
                    counts
                };
            }
            map.metadata.owner_references = owner.owner_ref(&()).map(|owner| vec![owner]);
            self.write(&merged, map).await?;
        }
        Ok(())
    }

    /// It fails if another replica has written since the read, so nothing is counted twice.
    pub async fn write(&self, record: &Record, mut map: ConfigMap) -> Result<(), StoreError> {
        put(record, &mut map);
        let params = PostParams {
            field_manager: Some("seaworthy".to_owned()),
            dry_run: false,
        };
        match map.metadata.resource_version {
            Some(_) => {
                self.api
                    .replace(
                        map.metadata.name.as_deref().unwrap_or_default(),
                        &params,
                        &map,
                    )
                    .await?
            }
            None => self.api.create(&params, &map).await?,
        };
        Ok(())
    }
}

/// The whole record of the server that runs in one of these namespaces, the first that has one. With `only`, it has
/// nothing of another namespace.
pub async fn find(
    client: &Client,
    namespaces: &[String],
    only: Option<&str>,
) -> Result<Record, StoreError> {
    let selection =
        ListParams::default().labels(&format!("{LABEL} in ({OF_OPEN_DAYS}, {OF_ONE_DAY})"));
    let mut refusal = None;
    for namespace in namespaces {
        match Api::<ConfigMap>::namespaced(client.clone(), namespace)
            .list(&selection)
            .await
        {
            Ok(found) if found.items.is_empty() => {}
            Ok(found) => {
                let only = only.map(str::to_owned);
                return tokio::task::spawn_blocking(move || joined(found.items, only.as_deref()))
                    .await
                    .unwrap_or(Err(StoreError::Absent));
            }
            Err(error) => refusal = refusal.or(Some(error)),
        }
    }
    Err(refusal.map_or(StoreError::Absent, StoreError::Api))
}

/// The open days' ConfigMap has the shortest name, and those of its days start with that.
fn joined(mut maps: Vec<ConfigMap>, only: Option<&str>) -> Result<Record, StoreError> {
    maps.sort_by(|one, other| one.metadata.name.cmp(&other.metadata.name));
    let prefix = format!("{}-", maps[0].metadata.name.as_deref().unwrap_or_default());
    let mut record = record_in(&maps[0])?;
    only.inspect(|only| record.keep_only(only));
    for map in maps.iter().filter(|map| {
        map.metadata
            .name
            .as_ref()
            .is_some_and(|name| name.starts_with(&prefix))
    }) {
        record.rows.extend(record_in(map)?.rows);
        only.inspect(|only| record.keep_only(only));
    }
    Ok(record)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::record::{Call, Counts, Row};

    #[test]
    fn the_open_days_of_two_thousand_busy_namespaces_fit_with_every_count() {
        let (mut record, mut random) = (Record::default(), fastrand::Rng::with_seed(1));
        let namespaces: Vec<String> = (0..2000)
            .map(|_| (0..20).map(|_| random.lowercase()).collect())
            .collect();
        for (day, namespace) in
            (1..=OPEN_DAYS as i8).flat_map(|day| namespaces.iter().map(move |name| (day, name)))
        {
            for (rule, action) in [None, Some("missing-key"), Some("probe-port")]
                .into_iter()
                .flat_map(|rule| [(rule, Call::Warn), (rule, Call::Deny)])
            {
                let row = Row {
                    day: jiff::civil::date(2027, 1, day),
                    namespace: namespace.clone(),
                    rule: rule.map(Into::into),
                    action,
                };
                record.rows.insert(
                    row,
                    Counts {
                        applies: random.u32(..999),
                        failed: random.u32(..99),
                        ran: random.u32(..99),
                    },
                );
            }
        }
        let mut map = ConfigMap::default();
        put(&record, &mut map);
        assert!(record_in(&map).unwrap() == record);
    }
}
