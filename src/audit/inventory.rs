//! The workloads and pods that are in the cluster, listed page by page.

use std::collections::HashMap;

use super::pods::{Doing, Seen};
use crate::cluster::answers::{Answer, Objects};
use crate::cluster::live::Live;
use crate::cluster::{describe, status_of};
use crate::engine::{Author, Request, User};
use crate::model::evidence::{Kind, Resource};
use crate::model::facts::summarize;
use crate::model::text::Text;
use crate::model::workload::{BUILT_IN, Workload};
use crate::policy::Policy;

/// A workload that a person or an operator wrote.
pub struct Written {
    pub api_version: String,
    pub request: Request,
}

#[derive(Default)]
pub struct Inventory {
    pub written: Vec<Written>,
    pub pods: Vec<Seen>,
    pub jobs: Vec<Seen>,
    /// By uid: the controller of each ReplicaSet and Job that has one of ours.
    parents: HashMap<Text, Text>,
    pod_facts: Option<Objects>,
    pub kinds_listed: usize,
    /// A sentence for each kind that could not be listed.
    pub gaps: Vec<String>,
}

impl Inventory {
    pub async fn take(live: &Live, namespace: &str, policy: &Policy, with_pods: bool) -> Self {
        let built_in = BUILT_IN.map(|(group, kind, plural)| Resource {
            group,
            version: if group == "autoscaling" { "v2" } else { "v1" },
            kind,
            plural,
            namespaced: true,
        });
        let custom: Vec<_> = policy.settings.workloads.iter().map(|entry| Kind::Custom(entry.clone().into())).collect();
        let mut inventory = Self::default();
        for resource in built_in
            .into_iter()
            .filter(|resource| with_pods || resource.kind != "Pod")
            .chain(custom.iter().map(Kind::resource))
        {
            if resource.kind == "Pod" {
                inventory.pod_facts = Some(Objects::default());
            }
            match live
                .list(resource, namespace, "", |identity, json| {
                    inventory.add(resource, identity.namespace, json, policy)
                })
                .await
            {
                Ok(()) => inventory.kinds_listed += 1,
                // A custom kind that is not installed has no objects, and RBAC answers for it before that is known.
                Err(error)
                    if resource.group.contains('.')
                        && (status_of(&error) == Some(404) || !live.serves(resource).await) => {}
                Err(error) => {
                    inventory.pod_facts.take_if(|_| resource.kind == "Pod");
                    inventory.gaps.push(format!("{}s could not be listed: {}", resource.kind, describe(&error)));
                }
            }
        }
        inventory
    }

    fn add(&mut self, resource: Resource, namespace: String, json: &str, policy: &Policy) {
        let workload = match Workload::parse(resource.group, resource.kind, json, &policy.settings) {
            Some(Ok(workload)) => workload,
            failed => {
                return self.gaps.extend(
                    failed
                        .and_then(Result::err)
                        .map(|error| format!("A {} in {namespace} could not be read: {error}", resource.kind)),
                );
            }
        };
        if let Some(kind) =
            [Kind::Pod, Kind::Job].into_iter().find(|kind| workload.is(kind.resource().group, kind.resource().kind))
            && let Ok(fact) = summarize(&kind, json)
        {
            let (list, facts) =
                if kind == Kind::Pod { (&mut self.pods, self.pod_facts.as_mut()) } else { (&mut self.jobs, None) };
            facts.map(|facts| {
                facts.entry(namespace.clone()).or_default().insert(workload.metadata.name.to_string(), fact.clone())
            });
            list.push(Seen::new(&workload, json, fact));
        }
        let request = Request { is_live: true, ..Request::new(workload, namespace, User::default(), &policy.settings) };
        let metadata = &request.workload.metadata;
        match (request.author, metadata.controller()) {
            (Author::Controller, Some(owner)) if !request.workload.is_pod() => {
                drop(self.parents.insert(metadata.uid.clone(), owner.uid.clone()))
            }
            (Author::Controller, _) => {}
            _ => {
                self.written.push(Written { api_version: crate::cluster::api_resource(resource).api_version, request })
            }
        }
    }

    pub fn take_pod_facts(&mut self) -> Answer {
        Answer::All(self.pod_facts.take())
    }

    /// What the pods of each written workload are doing, by its uid. A Pod counts for itself too.
    pub fn doings(&self) -> HashMap<&str, Doing<'_>> {
        let mut doings = HashMap::<&str, Doing>::new();
        let written: std::collections::HashSet<&str> =
            self.written.iter().map(|written| written.request.workload.metadata.uid.as_str()).collect();
        for pod in &self.pods {
            let owners =
                std::iter::successors(pod.metadata.controller().map(|owner| &owner.uid), |uid| self.parents.get(*uid))
                    .take(4);
            if let Some(uid) = [&pod.metadata.uid].into_iter().chain(owners).find(|uid| written.contains(uid.as_str()))
            {
                doings.entry(uid).or_default().0.push(pod);
            }
        }
        doings
    }
}
