//! The workloads that an edit could break.

use std::collections::HashSet;
use std::ops::ControlFlow;

use kube::api::ListParams;

use super::edit::{Change, Edit};
use crate::cluster::api_server::ApiServer;
use crate::evidence::cluster::Cluster;
use crate::evidence::facts::{Fact, Facts};
use crate::evidence::pods::PodState;
use crate::evidence::spec_summary::{ObjectUse, SpecSummary, use_key};
use crate::k8s::kind::Kind;
use crate::k8s::objects::ServiceAccount;
use crate::k8s::workload::Workload;

pub struct ObjectUser {
    kind: Kind,
    name: String,
}

/// Those that name a changed key come first. One pod stands for each workload whose template the index lacks.
pub fn users_of(edit: &Edit, name: &str, change: &Change, facts: &dyn Facts) -> Vec<ObjectUser> {
    let key = |how| use_key(&edit.kind, name, how);
    let named: Vec<_> = change
        .dropped
        .iter()
        .chain(&change.suspect)
        .map(|changed| key(ObjectUse::Key(changed)))
        .collect();
    let in_general = key(if change.new.is_some() {
        ObjectUse::Whole
    } else {
        ObjectUse::Any
    });
    let accounts = match edit.kind {
        Kind::ServiceAccount => vec![name.to_owned()],
        _ if change
            .old
            .keys()
            .is_some_and(|keys| keys.keyring().is_some()) =>
        {
            accounts_with(name, &Cluster::new(facts, edit.namespace))
        }
        _ => Vec::new(),
    };
    let inherits = |spec: &SpecSummary| {
        spec.pull_secrets.is_empty() && accounts.iter().any(|account| **account == *spec.account)
    };

    let (mut found, mut workloads_of_pods) = (Vec::new(), HashSet::new());
    for kind in Kind::WITH_TEMPLATE.iter().chain([&Kind::Pod]) {
        facts.scan(kind, Some(edit.namespace), &mut |_, name, fact| {
            let spec = match fact {
                Fact::Pod(pod) if pod.has_template || pod.state == PodState::Finished => None,
                _ => fact.spec(),
            };
            let Some(spec) = spec else {
                return ControlFlow::Continue(());
            };
            let names_a_key = named.iter().any(|key| spec.has_use(*key));
            let is_user = names_a_key || spec.has_use(in_general) || inherits(spec);
            if is_user
                && (if let Fact::Pod(pod) = fact {
                    workloads_of_pods.insert(pod.workload)
                } else {
                    true
                })
            {
                found.push((
                    !names_a_key,
                    ObjectUser {
                        kind: kind.clone(),
                        name: name.to_owned(),
                    },
                ));
            }
            ControlFlow::Continue(())
        });
    }
    found.sort_by(|a, b| (a.0, &a.1.name).cmp(&(b.0, &b.1.name)));
    found.into_iter().map(|(_, user)| user).collect()
}

fn accounts_with(secret: &str, cluster: &Cluster) -> Vec<String> {
    let has_it = |account: &ServiceAccount| {
        account
            .image_pull_secrets
            .iter()
            .find(|named| named.name == secret)
            .map(drop)
    };
    cluster
        .collect(has_it)
        .0
        .into_iter()
        .map(|(name, ())| name)
        .collect()
}

impl ObjectUser {
    /// `Ok(None)` if it is gone. It is listed, since we have no right to get pods.
    pub async fn read(
        &self,
        api_server: &dyn ApiServer,
        namespace: &str,
    ) -> Result<Option<Workload>, kube::Error> {
        let (resource, mut found) = (self.kind.resource(), None);
        let mut keep = |_, json: &str| {
            found = Workload::parse(resource.group, resource.kind, json, &[]).and_then(Result::ok)
        };
        let by_name = ListParams::default().fields(&format!("metadata.name={}", self.name));
        api_server
            .list(resource, namespace, by_name, &mut keep)
            .await?;
        Ok(found.filter(|workload| workload.metadata.deletion_timestamp.is_none()))
    }
}
