//! One pass over a cluster, for the `audit` command.

use crate::resolve::gaps::unread_kinds;
use std::collections::{HashMap, HashSet};

use futures::StreamExt;
use indicatif::ProgressBar;

use super::failing::diagnose;
use super::listing::Listing;
use super::pod_health::PodHealth;
use super::storms::add_storms;
use super::target::Target;
use crate::cluster::api_server::ApiServer;
use crate::cluster::index::Objects;
use crate::engine::clock::Clock;
use crate::engine::evaluate::{Found, Trace};
use crate::engine::request::{Author, Purpose, Request};
use crate::engine::verdict::Verdict;
use crate::evidence::cluster::Query;
use crate::evidence::facts::NoFacts;
use crate::evidence::inventory::{Instance, Inventory};
use crate::k8s::kind::Kind;
use crate::k8s::workload::Workload;
use crate::output::report::{Report, Row};
use crate::policy::Policy;
use crate::policy::action::Action;
use crate::resolve::answers::Answer;
use crate::resolve::resolver::{Resolver, Sources};
use crate::rules;
use crate::rules::finding::ObjectFinding;
use crate::rules::rule::Check;

#[derive(Debug, thiserror::Error)]
pub enum ScanError {
    #[error("cannot list any workload: {0}")]
    NothingListed(String),
    #[error("there is no {} {:?} in namespace {namespace:?}{gaps}", .target.kind, .target.name)]
    NoTarget {
        target: Target,
        namespace: String,
        gaps: String,
    },
}

/// The namespace `""` means all.
pub async fn scan(
    api_server: &dyn ApiServer,
    sources: Sources<'_>,
    namespace: &str,
    target: Option<&Target>,
    reads_logs: bool,
    policy: &Policy,
    progress: &ProgressBar,
) -> Result<Report, ScanError> {
    let mut listing =
        Listing::of_workloads(api_server, namespace, &policy.settings, true, true).await;
    if listing.kinds_listed == 0 {
        return Err(ScanError::NothingListed(listing.gaps.pop().unwrap_or_else(
            || "your role does not allow it. Name a namespace of yours with -n".to_owned(),
        )));
    }
    if target.is_none() {
        listing.add_namespaces(api_server, namespace).await;
        listing.add_webhooks(api_server).await;
    }
    let Listing {
        mut inventory,
        gaps,
        forbidden,
        has_all_pods,
        ..
    } = listing;
    if let Some(target) = target {
        let all = std::mem::take(&mut inventory.workloads);
        inventory.workloads = all
            .into_iter()
            .filter(|listed| target.selects(listed, &inventory))
            .collect();
        if inventory.workloads.is_empty() {
            let gaps = gaps
                .into_iter()
                .chain(unread_kinds(forbidden))
                .map(|gap| format!(". {gap}"))
                .collect();
            return Err(ScanError::NoTarget {
                target: target.clone(),
                namespace: namespace.to_owned(),
                gaps,
            });
        }
    }
    let mut resolver = Resolver::new(policy, sources);
    let all_pods = Query {
        kind: Kind::Pod,
        namespace: namespace.to_owned(),
        name: None,
    };
    resolver.answers.insert(
        all_pods,
        Answer::All(has_all_pods.then(|| pod_facts(&inventory))),
    );

    let mut report = Report {
        workloads: inventory.workloads.len(),
        is_audit: true,
        notes: gaps,
        ..Report::default()
    };
    progress.set_length(inventory.workloads.len() as u64);
    for listed in progress.wrap_iter(inventory.workloads.iter()) {
        let metadata = &listed.workload.metadata;
        let request = Request::new(
            Purpose::Audit,
            listed.workload.clone(),
            &metadata.namespace,
            &policy.settings,
        );
        let resolved = resolver.resolve(&request).await;
        let verdict = &resolved.verdict;
        let health = PodHealth::of(inventory.pods_of(listed));
        let owner = metadata
            .controller()
            .filter(|_| listed.workload.is_pod() && request.author == Author::Operator);
        report.add(&request, verdict, |row| {
            Row {
                pods: Some(health.to_string()),
                is_hurting: health.is_hurting(),
                ..row
            }
            .on_owner(owner)
        });
        report.note_once(resolved.image_notes().collect());
    }
    let diagnoses: Vec<_> = inventory
        .workloads
        .iter()
        .map(|listed| diagnose(api_server, &inventory, listed, reads_logs))
        .collect();
    report.failing = futures::stream::iter(diagnoses)
        .buffered(8)
        .filter_map(async |failing| failing)
        .collect()
        .await;
    progress.finish_and_clear();
    add_observations(&inventory, policy, &mut resolver, &mut report).await;
    add_storms(api_server, &inventory, policy, &mut resolver, &mut report).await;
    if target.is_some() {
        let is_selected = |row: &Row| {
            inventory.workloads.iter().any(|listed| {
                (&listed.workload.kind, listed.workload.name()) == (&row.kind, &row.name)
            })
        };
        [&mut report.findings, &mut report.waived]
            .into_iter()
            .for_each(|rows| rows.retain(is_selected));
    }
    report.notes.extend(unread_kinds(
        [forbidden, resolver.answers.unknown_kinds()].concat(),
    ));
    put_worst_first(&mut report.findings);
    Ok(report)
}

fn pod_facts(inventory: &Inventory) -> Objects {
    let mut objects = Objects::default();
    for Instance { metadata, fact, .. } in &inventory.pods {
        objects
            .entry(metadata.namespace.clone())
            .or_default()
            .insert(metadata.name.clone(), fact.clone());
    }
    objects
}

/// Runs the rules that look at the whole inventory.
async fn add_observations(
    inventory: &Inventory,
    policy: &Policy,
    resolver: &mut Resolver<'_>,
    report: &mut Report,
) {
    let by_uid: HashMap<_, _> = inventory
        .workloads
        .iter()
        .map(|listed| (&listed.workload.metadata.uid, listed))
        .collect();
    for rule in rules::ALL {
        let Check::Inventory(check) = rule.check else {
            continue;
        };
        for ObjectFinding {
            kind,
            metadata,
            is_hurting,
            finding,
        } in check(inventory)
        {
            let listed = by_uid.get(&metadata.uid);
            let object = listed.map_or_else(
                || {
                    Workload {
                        kind,
                        metadata,
                        ..Workload::default()
                    }
                    .into()
                },
                |listed| listed.workload.clone(),
            );
            let request = Request::new(
                Purpose::Audit,
                object.clone(),
                &object.metadata.namespace,
                &policy.settings,
            );
            let scoped = resolver
                .policy_in(&request.namespace, Clock::default())
                .await;
            let policy = scoped.as_deref().unwrap_or(policy);
            if !policy
                .built_in_rules()
                .any(|(other, _)| other.name == rule.name)
            {
                continue;
            }
            let verdict = Verdict::on_findings(
                vec![Found::new(rule, finding)],
                Trace::default(),
                policy,
                &request,
                &NoFacts,
            );
            let pods = listed
                .filter(|listed| !listed.pods.is_empty())
                .map(|listed| PodHealth::of(inventory.pods_of(listed)).to_string());
            report.add(&request, &verdict, |row| Row {
                pods: pods.clone(),
                is_hurting,
                ..row
            });
        }
    }
    // A patch that has been made need not also be told as one that is due.
    let made: HashSet<_> = report
        .findings
        .iter()
        .filter(|row| row.rule == rules::RELIES_ON_PATCH.name)
        .map(Row::object)
        .collect();
    report
        .findings
        .retain(|row| row.action != Action::Patch || !made.contains(&row.object()));
}

/// Each finding once, and each object's findings together.
fn put_worst_first(rows: &mut Vec<Row>) {
    let mut seen = HashSet::new();
    rows.retain(|row| seen.insert(row.identity()));
    let object = |row: &Row| (row.namespace.clone(), row.kind.clone(), row.name.clone());
    let mut worst = HashMap::new();
    for row in rows.iter() {
        let rank = worst
            .entry(object(row))
            .or_insert((false, false, Action::Off));
        *rank = (
            row.is_hurting && row.action == Action::Deny,
            row.is_hurting || row.action == Action::Deny,
            row.action,
        )
            .max(*rank);
    }
    rows.sort_by_cached_key(|row| {
        (
            std::cmp::Reverse(worst[&object(row)]),
            object(row),
            std::cmp::Reverse(row.action),
        )
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::fakes::{FakeApiServer, audit};

    #[tokio::test]
    async fn the_policy_and_waivers_govern_the_rules_of_audit() {
        let cluster =
            FakeApiServer::of_manifests(rules::named("overdue-job").unwrap().example.fails);
        let actions = async |policy| {
            let report = audit(&cluster, policy).await;
            (
                report
                    .findings
                    .iter()
                    .map(|row| row.action)
                    .collect::<Vec<_>>(),
                report.waived.len(),
            )
        };
        assert_eq!(actions("").await, (vec![Action::Warn], 0));
        assert_eq!(
            actions("rules: {overdue-job: deny}").await,
            (vec![Action::Warn], 0)
        );
        assert_eq!(actions("rules: {overdue-job: off}").await, (vec![], 0));
        assert_eq!(
            actions("waivers: [{reason: r, rules: [overdue-job]}]").await,
            (vec![], 1)
        );
    }

    #[tokio::test]
    async fn a_forbidden_kind_is_told_and_the_rest_is_checked() {
        let cluster =
            FakeApiServer::of_manifests(rules::named("invalid-image").unwrap().example.fails)
                .forbidding("pods");
        let report = audit(&cluster, "").await;
        assert!(report.findings[0].rule == "invalid-image" && report.notes[0].contains("Pod"));
    }
}
