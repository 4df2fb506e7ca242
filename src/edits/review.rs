//! Evaluates the workloads that use an object with its old and its new version, and reports what the edit adds.

use std::sync::Arc;

use futures::StreamExt;
use tokio::time::timeout_at;

use super::edit::{Change, Edit};
use super::users::{ObjectUser, users_of};
use crate::engine::clock::Clock;
use crate::engine::decide::Decision;
use crate::engine::evaluate::{Found, Trace};
use crate::engine::request::{Author, Purpose, Request};
use crate::engine::verdict::Verdict;
use crate::evidence::cluster::Query;
use crate::evidence::facts::{Fact, Keys, SecretDetails};
use crate::evidence::image::Identity;
use crate::evidence::lookup::Lookup;
use crate::evidence::pods::written_workload;
use crate::k8s::json::decode;
use crate::k8s::keyring::Credentials;
use crate::k8s::metadata::{Marker, Object};
use crate::k8s::workload::Workload;
use crate::policy::Policy;
use crate::policy::action::Action;
use crate::resolve::answers::Answer;
use crate::resolve::pacing::Pacing;
use crate::resolve::resolver::{Resolver, Sources};
use crate::rules::breaking_edit::{self, Broken};
use crate::text::counted;

const MAX_WORKLOADS: usize = 100;
const PARALLEL_WORKLOADS: usize = 8;

/// The verdict, and the edited object in the place of a workload. `None` if the edit is harmless.
pub async fn review(
    policy: &Policy,
    sources: Sources<'_>,
    edit: &Edit<'_>,
) -> Option<(Request, Verdict)> {
    let (rule, index) = (&breaking_edit::RULE, sources.index?);
    policy
        .built_in_rules()
        .find(|(other, _)| other.name == rule.name)?;
    let bytes = edit.old.len() + edit.new.map_or(0, str::len);
    let mut pacing = Pacing::new(edit.namespace, bytes, edit.clock.end_of_preparation());
    let mut change = pacing
        .run(|budget| budget.run(|| edit.change()))
        .await
        .ok()??;
    let metadata = decode::<Object<Marker>>(edit.new.unwrap_or(edit.old))
        .ok()?
        .metadata;
    let users =
        Some(users_of(edit, &metadata.name, &change, index)).filter(|users| !users.is_empty())?;
    propose_credentials(edit, &metadata.name, &mut change, sources);

    let query = Query {
        kind: edit.kind.clone(),
        namespace: edit.namespace.to_owned(),
        name: Some(metadata.name.clone()),
    };
    let comparison = Comparison {
        policy,
        sources,
        edit,
        change: &change,
        query,
    };
    let (broken, checked) = comparison.of_all(&users).await;

    let (field, what) = change.describe();
    let drops_keys = !change.dropped.is_empty() && change.old.keys().is_some();
    // A deletion is never denied.
    let found = |broken| Found {
        is_observation: edit.new.is_none(),
        ..Found::new(
            rule,
            breaking_edit::finding(field, &what, drops_keys, broken),
        )
    };
    let note = (checked < users.len()).then(|| {
        format!(
            "Only {checked} of the {} that use it could be checked.",
            counted(users.len(), "workload")
        )
    });
    let object = Workload {
        kind: edit.kind.to_string(),
        metadata,
        ..Workload::default()
    };
    let request = Request {
        user: edit.user.clone(),
        dry_run: edit.dry_run,
        ..Request::new(Purpose::Validate, object, edit.namespace, &policy.settings)
    };
    let trace = Trace {
        notes: Vec::from_iter(note),
        ..Trace::default()
    };
    let verdict = Verdict::on_findings(
        broken.iter().map(found).collect(),
        trace,
        policy,
        &request,
        index,
    );
    Some((request, verdict))
}

/// The new password of a pull secret is not stored yet, so the registry client gets it from us, under a version of its own.
fn propose_credentials(edit: &Edit, name: &str, change: &mut Change, sources: Sources) {
    let (Some(Fact::Keys(keys)), Some(json), Some(registries)) =
        (&mut change.new, edit.new, sources.registries)
    else {
        return;
    };
    if let Some(Keys {
        secret: Some(details),
        ..
    }) = Arc::get_mut(keys).filter(|keys| keys.keyring().is_some())
    {
        let SecretDetails { version, .. } = &mut **details;
        *version = format!("proposed in {}", edit.uid).into();
        let identity = Identity::Secret {
            namespace: edit.namespace.to_owned(),
            name: name.to_owned(),
            version: version.to_string(),
        };
        registries.propose(identity, Credentials::of_secret(json));
    }
}

struct Comparison<'a> {
    policy: &'a Policy,
    sources: Sources<'a>,
    edit: &'a Edit<'a>,
    change: &'a Change,
    query: Query,
}

impl Comparison<'_> {
    /// With how many of them were checked in time.
    async fn of_all(&self, users: &[ObjectUser]) -> (Vec<Broken>, usize) {
        let deadline = self.edit.clock.end_of_evaluation();
        let comparisons: Vec<_> = users
            .iter()
            .take(MAX_WORKLOADS)
            .map(|user| self.of_one(user))
            .collect();
        let (mut results, mut all, mut checked) = (
            futures::stream::iter(comparisons).buffered(PARALLEL_WORKLOADS),
            Vec::<Broken>::new(),
            0,
        );
        while let Ok(Some(result)) = timeout_at(deadline, results.next()).await {
            checked += usize::from(result.is_some());
            for new in result.into_iter().flatten() {
                match all.iter_mut().find(|known| {
                    (&known.rule, &known.finding.evidence) == (&new.rule, &new.finding.evidence)
                }) {
                    Some(known) if known.workloads.ends_with(&new.workloads) => {}
                    Some(known) => known.workloads.extend(new.workloads),
                    None => all.push(new),
                }
            }
        }
        (all, checked)
    }

    /// `None` if the workload could not be read.
    async fn of_one(&self, user: &ObjectUser) -> Option<Vec<Broken>> {
        let Some(workload) = user
            .read(self.sources.api_server?, self.edit.namespace)
            .await
            .ok()?
        else {
            return Some(Vec::new());
        };
        let (kind, name) = if workload.is_pod() {
            written_workload(&workload.metadata)
        } else {
            (workload.kind.clone(), workload.name().to_owned())
        };
        let request = Request::new(
            Purpose::Edit,
            workload,
            self.edit.namespace,
            &self.policy.settings,
        );
        let request = Request {
            author: Author::Person,
            clock: Clock::start(self.edit.clock.timeout / 2),
            ..request
        };

        let after = self.findings(&request, self.change.new.clone()).await;
        let before = if after.is_empty() {
            Vec::new()
        } else {
            self.findings(&request, Some(self.change.old.clone())).await
        };
        // Evidence may have arrived between the two, so whatever seems new must be found once more.
        let is_old = |new: &Found| before.iter().any(|old| old.identity() == new.identity());
        let after = if after.iter().all(is_old) {
            Vec::new()
        } else {
            self.findings(&request, self.change.new.clone()).await
        };
        let added = after.into_iter().filter(|found| !is_old(found));
        let broken = |Found {
                          rule,
                          outcome,
                          finding,
                          ..
                      }| Broken {
            workloads: vec![format!("{kind} {name:?}")],
            rule,
            outcome,
            finding,
        };
        Some(added.map(broken).collect())
    }

    async fn findings(&self, request: &Request, object: Option<Fact>) -> Vec<Found> {
        let mut resolver = Resolver::new(self.policy, self.sources);
        resolver.answers.insert(
            self.query.clone(),
            Answer::One(object.map_or(Lookup::Absent, Lookup::Present)),
        );
        let decisions = resolver
            .resolve(request)
            .await
            .verdict
            .decisions
            .into_iter();
        decisions
            .filter(|decision| decision.enforced >= Action::Warn)
            .map(|Decision { found, .. }| found)
            .collect()
    }
}
