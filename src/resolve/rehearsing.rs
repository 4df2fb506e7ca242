//! Fetches a rehearsal: it reads what must be copied, waits for the run, and compares a failure with the workload's earlier revision.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use crate::analysis::keys::keys;
use crate::analysis::pod::rehearsal_plan::{Plan, UsedObject};
use crate::cluster::access::may;
use crate::cluster::api_server::ApiServer;
use crate::engine::request::{Author, Purpose, Rehearse, Request};
use crate::evidence::lookup::Lookup;
use crate::evidence::rehearsal::{Ending, Rehearsal};
use crate::k8s::kind::Kind;
use crate::k8s::workload::Workload;
use crate::manifests::facts::FileFacts;
use crate::policy::Policy;
use crate::rehearsal::copies::Copy;
use crate::rehearsal::pod::{Cast, JOB_SECONDS};
use crate::rehearsal::rehearser::Rehearser;
use crate::rehearsal::revisions::{Revision, essence, revisions};
use crate::rehearsal::surroundings::additions;
use crate::text::shorten;

const MAX_COPIES: usize = 32;
/// An object that is younger has had its turn in this apply.
const JUST_WRITTEN_SECONDS: i64 = 5;

/// What became of the wish for a rehearsal.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Attempt {
    #[default]
    NotAsked,
    /// Why not.
    Never(String),
    /// With whether the run goes on in the background.
    Made(Ending, bool),
}

pub struct Rehearsing<'a> {
    pub policy: &'a Policy,
    pub rehearser: &'a Arc<Rehearser>,
    pub api_server: &'a dyn ApiServer,
    pub files: Option<&'a FileFacts<'a>>,
    pub request: &'a Request,
}

/// What a failure is compared with.
pub struct Earlier {
    pub workload: Arc<Workload>,
    /// When its revision was made, if its pods are ready now.
    ready_since: Option<i64>,
}

fn template_of(workload: &Workload) -> Value {
    workload
        .written_template()
        .as_ref()
        .map(essence)
        .unwrap_or_default()
}

/// Only a person's or a GitOps tool's change of the template is rehearsed.
pub fn is_new_launch(request: &Request) -> bool {
    let workload = &request.workload;
    let starts_pods = !workload.pod_spec().containers.is_empty()
        && !workload.is_stopped()
        && workload.metadata.deletion_timestamp.is_none();
    let is_changed =
        |old: &Arc<Workload>| !workload.is_pod() && template_of(old) != template_of(workload);
    request.author == Author::Person
        && starts_pods
        && !request.is_for_debugging()
        && request.previous.as_ref().is_none_or(is_changed)
}

impl Rehearsing<'_> {
    fn deadline(&self) -> Instant {
        let clock = self.request.clock;
        match self.request.purpose {
            Purpose::Validate => clock
                .end_of_evaluation()
                .min(clock.arrived + self.policy.settings.rehearsal.deadline()),
            Purpose::FollowUp => Instant::now() + Duration::from_secs(JOB_SECONDS),
            _ => Instant::now() + Duration::from_secs(24 * 3600),
        }
    }

    /// The error says that this is a rollback.
    pub async fn earlier(&self) -> Result<Option<Earlier>, String> {
        let Request {
            workload,
            namespace,
            previous,
            ..
        } = self.request;
        let live = match previous {
            Some(previous) => Some(previous.json.to_string()),
            None if self.request.is_live() => None,
            None => match Kind::named(&workload.group, &workload.kind, &[]) {
                Some(kind) => self
                    .api_server
                    .get(kind.resource(), namespace, workload.name())
                    .await
                    .present(),
                None => None,
            },
        };
        let Some(mut object) = live.and_then(|json| serde_json::from_str::<Value>(&json).ok())
        else {
            return Ok(None);
        };
        let mut all = timeout_at(
            self.deadline(),
            revisions(self.api_server, &workload.kind, &object, namespace),
        )
        .await
        .unwrap_or_default();
        let template = template_of(workload);
        if self.request.purpose == Purpose::FollowUp {
            // The apply has been admitted, and has made a revision of its own by now.
            all.retain(|revision| revision.template != template);
        } else if previous.is_some() && all.iter().any(|revision| revision.template == template) {
            return Err("it goes back to an earlier revision".to_owned());
        }
        let Some(Revision {
            template, created, ..
        }) = all
            .into_iter()
            .filter(|revision| revision.is_ready)
            .max_by_key(|revision| revision.created)
        else {
            return Ok(previous.clone().map(|workload| Earlier {
                workload,
                ready_since: None,
            }));
        };
        object["spec"]["template"] = template;
        let ready = workload.reread(&object.to_string(), &self.policy.settings.workloads);
        Ok(ready.map(|ready| Earlier {
            workload: ready.into(),
            ready_since: Some(created),
        }))
    }

    /// Text that a tool replaces before the apply, such as what SOPS has encrypted.
    fn placeholder_in(&self, json: &str) -> Option<&String> {
        let mut all = self.request.unresolved.iter();
        all.find(|placeholder| json.contains(*placeholder))
    }

    /// With whether the live object stands in for one in the files, whose values are not known.
    async fn object(&self, used: &UsedObject) -> (Lookup<String>, bool) {
        let namespace = &self.request.namespace;
        let written = self.files.map_or(Lookup::Absent, |files| {
            files.json(&used.kind, namespace, &used.name)
        });
        let stands_in = match &written {
            Lookup::Absent => false,
            Lookup::Present(json) if self.placeholder_in(json).is_some() => true,
            _ => return (written, false),
        };
        let live = self
            .api_server
            .get(used.kind.resource(), namespace, &used.name);
        let live = timeout_at(self.deadline(), live).await;
        (live.unwrap_or(Lookup::Unknown), stands_in)
    }

    /// The error says why it cannot be rehearsed.
    pub async fn cast(&self, workload: Arc<Workload>, mut plan: Plan) -> Result<Arc<Cast>, String> {
        // The kubelet would try our pull secret for the tenant's images too.
        if self.rehearser.has_pull_secrets() && !plan.opens_all_images {
            return Err("one of its images could not be read with its own credentials".to_owned());
        }
        if let Some(placeholder) = self.placeholder_in(&plan.template.to_string()) {
            let placeholder = shorten(placeholder, 60);
            return Err(format!(
                "it holds {placeholder}, which another tool replaces"
            ));
        }
        let mut used = plan.objects.clone();
        for name in &plan.pull_secrets {
            let is_optional = used.iter().all(|other| {
                other.kind != Kind::Secret || other.name != *name || other.is_optional
            });
            used.retain(|other| other.kind != Kind::Secret || other.name != *name);
            used.push(UsedObject {
                kind: Kind::Secret,
                name: name.clone(),
                keys: None,
                is_optional,
            });
        }
        if used.len() > MAX_COPIES {
            return Err(format!(
                "it uses more than {MAX_COPIES} ConfigMaps and Secrets"
            ));
        }
        let may_follow = self.request.is_by_kubectl_apply(self.policy);
        let just_now = jiff::Timestamp::now().as_second() - JUST_WRITTEN_SECONDS;
        let (mut copies, mut unsettled) = (Vec::new(), None);
        for (used, (found, stands_in)) in used
            .iter()
            .zip(join_all(used.iter().map(|used| self.object(used))).await)
        {
            let (UsedObject { kind, name, .. }, is_read) = (
                used,
                plan.objects
                    .iter()
                    .any(|read| read.kind == used.kind && read.name == used.name),
            );
            let may_change = match found {
                Lookup::Present(json) => {
                    let copy = Copy::of(used, &json);
                    // Flux and `kubectl diff` try a whole set before they write any of it.
                    let may_be_in_apply = self.request.dry_run
                        || stands_in
                        || (may_follow && copy.last_written < just_now);
                    let may_change = (may_be_in_apply && name != "kube-root-ca.crt")
                        || keys(kind, &json, false).is_ok_and(|keys| keys.may_grow());
                    copies.push(copy);
                    may_change
                }
                // A controller may be about to make it.
                Lookup::Absent if used.is_optional => true,
                Lookup::Absent => return Err(format!("it names {kind} {name:?}, which is absent")),
                Lookup::Unknown => return Err(format!("{kind} {name:?} could not be read")),
            };
            unsettled = unsettled.or((may_change && is_read)
                .then(|| format!("the same apply or a controller may yet change {kind} {name:?}")));
        }
        plan.doubts.extend(unsettled);
        let max_memory = self.policy.settings.rehearsal.max_memory();
        Ok(Arc::new(Cast {
            workload,
            namespace: self.request.namespace.clone(),
            plan,
            copies,
            max_memory,
        }))
    }

    /// The rehearsals of the workload and of the object that it replaces, and whether the first goes on in the background.
    pub async fn run(
        &self,
        cast: Arc<Cast>,
        earlier: Option<(Earlier, Arc<Cast>)>,
    ) -> Option<([Option<Rehearsal>; 2], bool)> {
        let (deadline, time_to_run) = (self.deadline(), self.policy.settings.rehearsal.deadline());
        let (ending, goes_on, earlier_ending) = if self.request.rehearse == Rehearse::IfRemembered {
            (
                self.rehearser.remembered(&cast)?,
                false,
                earlier
                    .as_ref()
                    .and_then(|(_, cast)| self.rehearser.remembered(cast)),
            )
        } else {
            // A run that starts in the last seconds would only take a slot from the next apply.
            let start = |cast: &Arc<Cast>| {
                self.rehearser
                    .start(cast.clone(), deadline - time_to_run / 4, time_to_run)
            };
            let mut own = start(&cast);
            let _ = timeout_at(
                deadline,
                own.wait_for(|progress| progress.is_final || progress.has_died),
            )
            .await;
            let may_fail = own.borrow().has_died || own.borrow().ending.is_failure();
            let mut other = earlier
                .as_ref()
                .filter(|_| may_fail)
                .map(|(_, cast)| start(cast));
            let _ = timeout_at(deadline, own.wait_for(|progress| progress.is_final)).await;
            let own = own.borrow().clone();
            if let Some(other) = other.as_mut().filter(|_| is_shown(&own.ending)) {
                let _ = timeout_at(deadline, other.wait_for(|progress| progress.is_final)).await;
            }
            let other = other
                .map(|other| other.borrow().clone())
                .filter(|other| other.is_final);
            (
                own.ending,
                own.has_job && !own.is_final,
                other.map(|other| other.ending),
            )
        };
        let mut rehearsal = Rehearsal {
            doubts: cast.plan.doubts.clone(),
            ..Rehearsal::of(ending)
        };
        if !is_shown(&rehearsal.ending) {
            self.hide_output(&cast, &mut rehearsal).await;
            return Some(([Some(rehearsal), None], goes_on));
        }
        let of_previous = self.compare(&mut rehearsal, earlier, earlier_ending).await;
        self.hide_output(&cast, &mut rehearsal).await;
        Some(([Some(rehearsal), of_previous], goes_on))
    }

    /// Returns the earlier ending if it may make the finding an old one.
    async fn compare(
        &self,
        rehearsal: &mut Rehearsal,
        earlier: Option<(Earlier, Arc<Cast>)>,
        ending: Option<Ending>,
    ) -> Option<Rehearsal> {
        let known = ending.filter(|ending| !matches!(ending, Ending::Unknown(_)));
        let ready = earlier
            .as_ref()
            .and_then(|(earlier, cast)| Some((earlier.ready_since?, cast)));
        match (ready, &known) {
            (Some((since, cast)), Some(ending)) if ending.is_failure() => {
                // Its pods started with what those objects held before.
                match cast.copies.iter().any(|copy| copy.last_written > since) {
                    true => rehearsal.doubts.push("the revision that is now ready fails too, with its ConfigMaps and Secrets as they are now".to_owned()),
                    false => rehearsal.ready_revision_fails = true,
                }
                return None;
            }
            // What the cluster adds to its Pods has not mattered so far, and will be the same.
            (Some((_, cast)), Some(_))
                if has_same_identity(&cast.workload, &self.request.workload) =>
            {
                return None;
            }
            (_, None) if earlier.is_some() => rehearsal
                .doubts
                .push("the earlier revision could not be rehearsed for comparison".to_owned()),
            _ => {}
        }
        let Request {
            workload,
            namespace,
            ..
        } = self.request;
        let added = timeout_at(
            self.deadline() + Duration::from_secs(1),
            additions(self.api_server, workload, namespace),
        )
        .await;
        rehearsal.doubts.extend(added.unwrap_or(Some(
            "the cluster's mutating webhooks could not be read".to_owned(),
        )));
        known.map(Rehearsal::of)
    }

    /// A program can spell out its Secrets in a form that we do not mask, even by the addresses that it listens on.
    async fn hide_output(&self, cast: &Cast, rehearsal: &mut Rehearsal) {
        let output = match &mut rehearsal.ending {
            Ending::Died(death) => &mut death.last_words,
            Ending::ListensElsewhere { addresses, .. } => addresses,
            _ => return,
        };
        let Request {
            user,
            namespace,
            purpose,
            ..
        } = self.request;
        let is_person = *purpose == Purpose::Validate
            && !user.is_machine()
            && !self.request.is_by_git_ops(self.policy);
        let may_read = async {
            let secrets = cast
                .copies
                .iter()
                .filter(|copy| copy.kind == Kind::Secret)
                .map(|copy| ("secrets", copy.name.as_str()));
            let asks = secrets.chain([("pods/log", "")]).map(|(resource, name)| {
                may(
                    &self.rehearser.client,
                    user,
                    "get",
                    resource,
                    namespace,
                    name,
                )
            });
            join_all(asks)
                .await
                .into_iter()
                .all(|is_allowed| is_allowed)
        };
        // The command line has read all of it with the user's own credentials.
        let is_shown = *purpose == Purpose::Check
            || (is_person
                && tokio::time::timeout(Duration::from_secs(1), may_read)
                    .await
                    .unwrap_or(false));
        if !is_shown {
            output.clear();
        }
    }
}

fn has_same_identity(one: &Workload, other: &Workload) -> bool {
    let marks = |workload: &Workload| {
        let template = template_of(workload);
        (
            workload.pod_spec().account().to_owned(),
            template["metadata"]["labels"].clone(),
            template["metadata"]["annotations"].clone(),
        )
    };
    marks(one) == marks(other)
}

fn is_shown(ending: &Ending) -> bool {
    ending.is_failure() && !matches!(ending, Ending::Died(death) if death.follows_a_packet)
}
