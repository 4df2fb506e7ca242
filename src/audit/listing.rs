//! Lists the workloads and pods of a cluster, page by page.

use std::collections::HashMap;

use kube::api::ListParams;

use crate::analysis::settings::Settings;
use crate::analysis::summary::summarize;
use crate::cluster::api_server::ApiServer;
use crate::cluster::client::{api_resource, describe, status_of};
use crate::cluster::webhooks::{backing, list_webhooks};
use crate::engine::request::Author;
use crate::evidence::inventory::{Instance, Inventory, ListedWorkload, ServiceWebhook};
use crate::k8s::json::decode;
use crate::k8s::kind::{CustomWorkload, Kind, Resource};
use crate::k8s::metadata::Marker;
use crate::k8s::status::Observed;
use crate::k8s::workload::{BUILT_IN, Workload};

#[derive(Default)]
pub struct Listing {
    pub inventory: Inventory,
    pub kinds_listed: usize,
    pub has_all_pods: bool,
    /// A sentence for each thing that could not be listed or read.
    pub gaps: Vec<String>,
    /// The kinds that RBAC withholds.
    pub forbidden: Vec<String>,
    /// By uid: the controller of each ReplicaSet and Job that is derived from a workload.
    parents: HashMap<String, String>,
}

impl Listing {
    /// The namespace `""` means all.
    pub async fn of_workloads(
        api_server: &dyn ApiServer,
        namespace: &str,
        settings: &Settings,
        with_pods: bool,
        is_for_user: bool,
    ) -> Self {
        let version = |group| if group == "autoscaling" { "v2" } else { "v1" };
        let built_in = BUILT_IN.map(|(group, kind, plural)| Resource {
            group,
            version: version(group),
            kind,
            plural,
            namespaced: true,
        });
        // They can be dozens, and the server has no right to list them.
        let is_listed = |entry: &&CustomWorkload| !entry.is_discovered || is_for_user;
        let custom: Vec<_> = settings
            .workloads
            .iter()
            .filter(is_listed)
            .map(|entry| Kind::Custom(entry.clone().into()))
            .collect();
        let mut listing = Self::default();
        for resource in built_in
            .into_iter()
            .filter(|resource| with_pods || resource.kind != "Pod")
            .chain(custom.iter().map(Kind::resource))
        {
            let mut add = |_, json: &str| listing.add(resource, json, settings);
            match api_server
                .list(resource, namespace, ListParams::default(), &mut add)
                .await
            {
                Ok(()) => {
                    listing.kinds_listed += 1;
                    listing.has_all_pods |= resource.kind == "Pod";
                }
                // A custom kind that is not installed has no objects, and RBAC answers for it before that is known.
                Err(error)
                    if resource.group.contains('.')
                        && (status_of(&error) == Some(404)
                            || !api_server.serves(resource).await) => {}
                Err(error) => listing.note_failure(resource.kind, &error),
            }
        }
        listing.assign_pods();
        listing
    }

    fn note_failure(&mut self, kind: &str, error: &kube::Error) {
        match status_of(error) {
            Some(403) => self.forbidden.push(kind.to_owned()),
            _ => self
                .gaps
                .push(format!("No {kind} could be listed: {}", describe(error))),
        }
    }

    pub async fn add_namespaces(&mut self, api_server: &dyn ApiServer, only: &str) {
        let (resource, namespaces) = (Kind::Namespace.resource(), &mut self.inventory.namespaces);
        if !only.is_empty() {
            return namespaces.extend(
                api_server
                    .get(resource, "", only)
                    .await
                    .present()
                    .and_then(|json| decode(&json).ok()),
            );
        }
        let mut add = |_, json: &str| namespaces.extend(decode(json).ok());
        if let Err(error) = api_server
            .list(resource, "", ListParams::default(), &mut add)
            .await
        {
            self.note_failure("Namespace", &error);
        }
    }

    pub async fn add_webhooks(&mut self, api_server: &dyn ApiServer) {
        let webhooks = match list_webhooks(api_server).await {
            Ok(webhooks) => webhooks,
            Err(error) => {
                return self.note_failure("webhook configuration", &error);
            }
        };
        for webhook in webhooks {
            let Some(service) = &webhook.spec.client_config.service else {
                continue;
            };
            self.inventory.webhooks.push(ServiceWebhook {
                service: format!("{}/{}", service.namespace, service.name),
                backing: backing(api_server, service).await,
                fails_closed: webhook.fails_closed(),
                kind: webhook.kind,
                configuration: webhook.configuration,
                name: webhook.spec.name,
            });
        }
    }

    fn add(&mut self, resource: Resource, json: &str, settings: &Settings) {
        let workload =
            match Workload::parse(resource.group, resource.kind, json, &settings.workloads) {
                Some(Ok(workload)) => workload,
                Some(Err(error)) => {
                    return self
                        .gaps
                        .push(format!("A {} could not be read: {error}", resource.kind));
                }
                None => return,
            };
        if workload.is_pod() {
            self.inventory.pods.extend(instance(&Kind::Pod, &workload));
        } else if workload.is("batch", "Job") {
            self.inventory.jobs.extend(instance(&Kind::Job, &workload));
        }
        if Author::by_owner(&workload, settings) != Author::Controller {
            let api_version = api_resource(resource).api_version;
            self.inventory.workloads.push(ListedWorkload {
                api_version,
                workload: workload.into(),
                pods: Vec::new(),
            });
        } else if let Some(owner) = workload
            .metadata
            .controller()
            .filter(|_| !workload.is_pod())
        {
            self.parents
                .insert(workload.metadata.uid.clone(), owner.uid.clone());
        }
    }

    fn assign_pods(&mut self) {
        let Inventory {
            workloads, pods, ..
        } = &mut self.inventory;
        let by_uid: HashMap<String, usize> = workloads
            .iter()
            .map(|listed| listed.workload.metadata.uid.clone())
            .zip(0..)
            .collect();
        for (index, Instance { metadata, .. }) in pods.iter().enumerate() {
            let owners =
                std::iter::successors(metadata.controller().map(|owner| &owner.uid), |uid| {
                    self.parents.get(*uid)
                });
            if let Some(owner) = [&metadata.uid]
                .into_iter()
                .chain(owners.take(4))
                .find_map(|uid| by_uid.get(uid))
            {
                workloads[*owner].pods.push(index);
            }
        }
    }
}

fn instance(kind: &Kind, workload: &Workload) -> Option<Instance> {
    let mut metadata = workload.metadata.clone();
    metadata
        .annotations
        .retain(|key, _| key.starts_with("seaworthy.dev/"));
    Some(Instance {
        metadata,
        status: decode::<Observed<Marker>>(&workload.json)
            .unwrap_or_default()
            .status,
        fact: summarize(kind, &workload.json).ok()?,
        node_name: workload.pod_spec().node_name.clone(),
        has_deadline: workload
            .controls
            .active_deadline_seconds
            .or(workload.pod_spec().active_deadline_seconds)
            .is_some(),
    })
}
