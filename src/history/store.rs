//! The ConfigMap that holds the record.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ListParams, ObjectMeta, PostParams};
use kube::{Api, Client};

use super::record::{FormatError, Record};
use crate::cluster::client::describe;

const KEY: &str = "history.json";
const LABEL: (&str, &str) = ("seaworthy.dev/holds", "history");

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{}", describe(.0))]
    Api(#[from] kube::Error),
    #[error("the record in ConfigMap {0} cannot be used: {1}")]
    Format(String, FormatError),
    #[error("there is no record in this cluster. The chart keeps one, and so do serve --history and serve --register")]
    Absent,
}

pub struct Store {
    api: Api<ConfigMap>,
    name: String,
}

fn record_in(map: &ConfigMap) -> Result<Record, StoreError> {
    let Some(json) = map.data.as_ref().and_then(|data| data.get(KEY)) else { return Ok(Record::default()) };
    let ObjectMeta { namespace, name, .. } = map.metadata.clone();
    Record::parse(json).map_err(|error| {
        StoreError::Format(format!("{}/{}", namespace.unwrap_or_default(), name.unwrap_or_default()), error)
    })
}

impl Store {
    pub fn new(client: Client, namespace: &str, name: String) -> Self {
        Self { api: Api::namespaced(client, namespace), name }
    }

    /// With the object that [`Self::write`] is to replace.
    pub async fn read(&self) -> Result<(Record, ConfigMap), StoreError> {
        let labels = Some([(LABEL.0.to_owned(), LABEL.1.to_owned())].into());
        let new = || ConfigMap {
            metadata: ObjectMeta { name: Some(self.name.clone()), labels, ..ObjectMeta::default() },
            ..ConfigMap::default()
        };
        let map = self.api.get_opt(&self.name).await?.unwrap_or_else(new);
        Ok((record_in(&map)?, map))
    }

    /// It fails if another replica has written since the read, so nothing is counted twice.
    pub async fn write(&self, record: &Record, mut map: ConfigMap) -> Result<(), StoreError> {
        let json = serde_json::to_string(record).map_err(kube::Error::SerdeError)?;
        map.data.get_or_insert_default().insert(KEY.to_owned(), json);
        let params = PostParams { field_manager: Some("seaworthy".to_owned()), dry_run: false };
        match map.metadata.resource_version {
            Some(_) => self.api.replace(&self.name, &params, &map).await?,
            None => self.api.create(&params, &map).await?,
        };
        Ok(())
    }
}

/// The record of the server that runs in one of these namespaces, the first that has one.
pub async fn find(client: &Client, namespaces: &[String]) -> Result<Record, StoreError> {
    let (selection, mut refusal) = (ListParams::default().labels(&format!("{}={}", LABEL.0, LABEL.1)), None);
    for namespace in namespaces {
        match Api::<ConfigMap>::namespaced(client.clone(), namespace).list(&selection).await {
            Ok(found) if found.items.is_empty() => {}
            Ok(found) => return record_in(&found.items[0]),
            Err(error) => refusal = refusal.or(Some(error)),
        }
    }
    Err(refusal.map_or(StoreError::Absent, StoreError::Api))
}
