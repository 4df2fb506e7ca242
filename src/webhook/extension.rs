//! Keeps the rules of the chart's second pair of webhook configurations, for what only the running server can know.
//!
//! The chart ships them with no rules, so that Helm and GitOps tools never compare or overwrite that field.

use std::time::Duration;

use kube::Client;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::coverage::Coverage;
use super::server::Server;
use crate::cluster::client::describe;
use crate::cluster::webhooks::{MUTATING, VALIDATING, configurations};

const TICK: Duration = Duration::from_millis(500);
/// For when an upgrade or a person has changed either configuration.
const RECHECK: Duration = Duration::from_secs(10);

pub struct Extension {
    client: Client,
    /// The name of the configurations whose rules the chart writes.
    main: String,
    pub name: String,
}

impl Extension {
    pub fn of(client: Client, main: String) -> Self {
        Self {
            client,
            name: format!("{main}-discovered"),
            main,
        }
    }

    pub async fn follow(&self, server: &Server) {
        let (mut last, mut due, mut complaint) = (None, Instant::now(), None);
        loop {
            let policy = server.policy.load_full();
            let wanted = [
                (MUTATING, Coverage::of_mutation(&policy).rules),
                (VALIDATING, Coverage::of_validation(&policy).rules),
            ];
            if last.as_ref() != Some(&wanted) || Instant::now() >= due {
                let kept = futures::future::try_join_all(
                    wanted.iter().map(|(kind, rules)| self.keep(kind, rules)),
                );
                let error = kept.await.err().map(|error| describe(&error));
                if let Some(error) = error.as_ref().filter(|_| error != complaint) {
                    tracing::warn!(error, "cannot update the rules for discovered kinds");
                }
                (last, due, complaint) = (Some(wanted), Instant::now() + RECHECK, error);
            }
            sleep(TICK).await;
        }
    }

    async fn keep(&self, kind: &str, wanted: &[Value]) -> Result<(), kube::Error> {
        let api = configurations(&self.client, kind);
        let (main, Some(own)) = (
            api.get_opt(&self.main).await?,
            api.get_opt(&self.name).await?,
        ) else {
            return Ok(());
        };
        let rules = |configuration: &Value| {
            configuration["webhooks"][0]["rules"]
                .as_array()
                .cloned()
                .unwrap_or_default()
        };
        // Whoever deletes the main one, as in an emergency, means to turn us off.
        let covered = main.map_or_else(|| wanted.to_vec(), |main| rules(&main.data));
        let rest: Vec<_> = wanted
            .iter()
            .filter(|rule| !covered.contains(rule))
            .cloned()
            .collect();
        if rules(&own.data) != rest {
            let patch =
                json!({"webhooks": [{"name": own.data["webhooks"][0]["name"], "rules": rest}]});
            let params = PatchParams {
                field_manager: Some("seaworthy".to_owned()),
                ..PatchParams::default()
            };
            api.patch(&self.name, &params, &Patch::Strategic(patch))
                .await?;
            tracing::info!(
                kind,
                rules = rest.len(),
                "wrote the rules for discovered kinds"
            );
        }
        Ok(())
    }
}
