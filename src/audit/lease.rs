//! Chooses the one replica that runs the background audit.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta};
use kube::{Api, Client};
use tokio::time::{sleep, timeout};

use crate::cluster::client::describe;
use crate::cluster::client::status_of;

const TERM: Duration = Duration::from_secs(15);
const RENEWAL: Duration = Duration::from_secs(4);

pub struct Election {
    api: Api<Lease>,
    name: String,
    identity: String,
    /// The last version of the Lease that we saw, and when. Another machine's clock is not ours to trust.
    observed: Option<(Option<String>, Instant)>,
    has_created: bool,
    has_complained: bool,
}

impl Election {
    pub fn new(client: Client, namespace: &str, name: String) -> Self {
        let identity = std::env::var("POD_NAME").unwrap_or_else(|_| {
            format!(
                "seaworthy-{}-{}",
                std::process::id(),
                Timestamp::now().subsec_nanosecond()
            )
        });
        Self {
            api: Api::namespaced(client, namespace),
            name,
            identity,
            observed: None,
            has_created: false,
            has_complained: false,
        }
    }

    /// Runs `work` from the start whenever we lead, and drops it as soon as we may not.
    pub async fn lead(&mut self, work: impl AsyncFn()) {
        loop {
            if self.claim().await {
                tracing::info!("leading the background audit");
                let keep = async {
                    sleep(RENEWAL).await;
                    while self.claim().await {
                        sleep(RENEWAL).await;
                    }
                };
                tokio::select! { () = work() => {}, () = keep => {} }
            }
            sleep(RENEWAL).await;
        }
    }

    async fn claim(&mut self) -> bool {
        match timeout(RENEWAL, self.try_claim()).await {
            Ok(Ok(leads)) => return leads,
            Ok(Err(error))
                if status_of(&error) != Some(409)
                    && !std::mem::replace(&mut self.has_complained, true) =>
            {
                tracing::warn!(
                    error = describe(&error),
                    "cannot take the Lease, so there is no background audit"
                );
            }
            _ => {}
        }
        false
    }

    async fn try_claim(&mut self) -> Result<bool, kube::Error> {
        let spec = Some(LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: Some(TERM.as_secs() as i32),
            renew_time: Some(MicroTime(Timestamp::now())),
            ..LeaseSpec::default()
        });
        let Some(lease) = self.api.get_opt(&self.name).await? else {
            self.api
                .create(
                    &Default::default(),
                    &Lease {
                        metadata: ObjectMeta {
                            name: Some(self.name.clone()),
                            ..ObjectMeta::default()
                        },
                        spec,
                    },
                )
                .await?;
            self.has_created = true;
            return Ok(true);
        };
        self.observed
            .take_if(|(version, _)| *version != lease.metadata.resource_version);
        let (_, since) = self
            .observed
            .get_or_insert_with(|| (lease.metadata.resource_version.clone(), Instant::now()));
        if holder(&lease).is_some_and(|holder| holder != self.identity) && since.elapsed() < TERM {
            return Ok(false);
        }
        self.api
            .replace(&self.name, &Default::default(), &Lease { spec, ..lease })
            .await
            .map(|_| true)
    }

    /// Lets another replica take over at once, and removes a Lease of our own making.
    pub async fn resign(&self) -> Result<(), kube::Error> {
        match self
            .api
            .get_opt(&self.name)
            .await?
            .filter(|lease| holder(lease) == Some(&self.identity))
        {
            Some(_) if self.has_created => self
                .api
                .delete(&self.name, &Default::default())
                .await
                .map(drop),
            Some(lease) => self
                .api
                .replace(
                    &self.name,
                    &Default::default(),
                    &Lease {
                        spec: None,
                        ..lease
                    },
                )
                .await
                .map(drop),
            None => Ok(()),
        }
    }
}

fn holder(lease: &Lease) -> Option<&str> {
    lease
        .spec
        .as_ref()?
        .holder_identity
        .as_deref()
        .filter(|holder| !holder.is_empty())
}
