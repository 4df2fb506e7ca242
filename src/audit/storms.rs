//! Asks the breaker's rule whether each owner's next pod or workload would be refused.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use crate::analysis::summary::summarize;
use crate::cluster::api_server::ApiServer;
use crate::engine::request::{Purpose, Request};
use crate::engine::verdict::Verdict;
use crate::evidence::facts::Fact;
use crate::evidence::inventory::{Instance, Inventory};
use crate::evidence::pods::Lineage;
use crate::k8s::kind::Kind;
use crate::k8s::metadata::Metadata;
use crate::k8s::workload::Workload;
use crate::output::report::{Report, Row};
use crate::policy::Policy;
use crate::resolve::resolver::Resolver;
use crate::storm::counts::{Arrival, Counts};
use crate::storm::owners::OwnerChains;

struct Counted<'a> {
    kind: Kind,
    metadata: &'a Metadata,
    fact: Fact,
    node_name: &'a str,
}

fn of_instance(
    kind: Kind,
    Instance {
        metadata,
        fact,
        node_name,
        ..
    }: &Instance,
) -> Counted<'_> {
    Counted {
        kind,
        metadata,
        fact: fact.clone(),
        node_name,
    }
}

/// Workloads come first, since a Job tells who is behind its pods.
fn counted(inventory: &Inventory) -> Vec<Counted<'_>> {
    let replicated = inventory.workloads.iter().filter_map(|listed| {
        let workload = &listed.workload;
        let kind = [Kind::Deployment, Kind::StatefulSet]
            .into_iter()
            .find(|kind| workload.is("apps", kind.resource().kind))?;
        Some(Counted {
            fact: summarize(&kind, &workload.json).ok()?,
            kind,
            metadata: &workload.metadata,
            node_name: "",
        })
    });
    let jobs = inventory.jobs.iter().map(|job| of_instance(Kind::Job, job));
    replicated
        .chain(jobs)
        .chain(inventory.pods.iter().map(|pod| of_instance(Kind::Pod, pod)))
        .collect()
}

pub async fn add_storms(
    api_server: &dyn ApiServer,
    inventory: &Inventory,
    policy: &Policy,
    resolver: &mut Resolver<'_>,
    report: &mut Report,
) {
    let (mut counts, chains, now) = (Counts::default(), OwnerChains::default(), Instant::now());
    let all = counted(inventory);
    all.iter()
        .for_each(|one| _ = counts.observe(&one.kind, &one.metadata.namespace, &one.fact, now));

    let (mut seen, mut tops, mut samples) = (HashSet::new(), HashMap::new(), Vec::new());
    for one in &all {
        let (lineage, namespace) = (Lineage::of(one.metadata), &one.metadata.namespace);
        let Some(owner) = one
            .metadata
            .controller()
            .filter(|_| seen.insert((one.kind == Kind::Pod, lineage.owner)))
        else {
            continue;
        };
        if owner.may_lead_to_a_custom_resource() && counts.is_operated(lineage) {
            let top = chains
                .top_of(api_server, &policy.settings, namespace, owner)
                .await;
            if one.kind == Kind::Pod {
                counts.put_under(&top, namespace, lineage);
            }
            tops.insert(&owner.uid, top);
        }
        samples.push((one, owner, lineage));
    }

    let mut told = HashSet::new();
    for (
        Counted {
            kind,
            metadata,
            node_name,
            ..
        },
        owner,
        lineage,
    ) in samples
    {
        let (namespace, top) = (&metadata.namespace, tops.get(&owner.uid));
        let arrival = Arrival {
            kind,
            namespace,
            lineage,
            user: "",
            top: top.cloned(),
        };
        let (group, kind) = (kind.resource().group.into(), kind.to_string());
        let mut next = Workload {
            group,
            kind,
            metadata: Metadata::clone(metadata),
            ..Workload::default()
        };
        (
            next.template.spec.node_name,
            next.metadata.deletion_timestamp,
        ) = (node_name.to_string(), None);
        let pod_counts = Some(counts.siblings_of(&arrival, now));
        let request = Request {
            pod_counts,
            ..Request::new(Purpose::Audit, next, namespace, &policy.settings)
        };
        let Verdict { mut decisions, .. } = resolver.resolve(&request).await.verdict;
        let named = top.map_or(owner, |top| &top.object);
        // The limit on stuck owners is one for a whole group, and the others are for each top.
        decisions.retain(|decision| {
            let limit = decision.found.finding.value.clone();
            let is_of_group =
                request.workload.is_pod() && limit != "declared" && limit != "maxPodsPerOwner";
            told.insert((
                namespace,
                &named.kind,
                (!is_of_group).then_some(&named.name),
                limit,
            ))
        });
        report.add(
            &request,
            &Verdict {
                decisions,
                ..Verdict::default()
            },
            |row| {
                Row {
                    is_hurting: true,
                    ..row
                }
                .on_owner(Some(named))
            },
        );
    }
}
