//! Chooses the rules for a request and runs them, so that a fault in one cannot harm the others.

use std::cell::LazyCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::json;

use super::request::Rehearse;
use super::request::{Author, Purpose, Request};
use crate::analysis::certainty::Certainty;
use crate::analysis::executables::{Start, awaits_layers};
use crate::analysis::pod::pull::has_secret_to_attach;
use crate::analysis::pod::rehearsal_plan::Plan;
use crate::analysis::pod_files::FileView;
use crate::analysis::program::table::Program;
use crate::analysis::scope::Scope;
use crate::budget;
use crate::evidence::cluster::{Cluster, Query, Seen};
use crate::evidence::facts::Facts;
use crate::evidence::image::Images;
use crate::evidence::rehearsal::Ending;
use crate::k8s::pod::Container;
use crate::k8s::workload::Workload;
use crate::policy::Policy;
use crate::policy::action::Action;
use crate::rules::custom::functions::EvaluationError;
use crate::rules::custom::{CustomRule, Input};
use crate::rules::finding::Finding;
use crate::rules::rule::{Check, Report, Rule};
use crate::text::shorten;

/// For one rule on one object. `fix` has no such limit, since it must leave nothing for a second run.
const MAX_FINDINGS: usize = 50;

#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub facts: &'a dyn Facts,
    pub images: &'a dyn Images,
}

/// A finding, and what [`super::decide`] needs to know of the rule that made it.
#[derive(Clone, Debug)]
pub struct Found {
    pub rule: String,
    pub is_advisory: bool,
    /// Completes `Deployment "app" …`.
    pub outcome: &'static str,
    /// It is about what already runs, and not about anything that could be admitted.
    pub is_observation: bool,
    pub is_rehearsed: bool,
    /// What an image holds has no bearing on it.
    pub is_about_credentials: bool,
    /// The object that this one replaces had it too.
    pub is_old: bool,
    /// It is not certain only because the rest of the same apply is still to come.
    pub may_be_cured: bool,
    pub finding: Finding,
}

impl Found {
    pub fn new(rule: &Rule, finding: Finding) -> Self {
        let (is_advisory, outcome) = (rule.advisory, finding.outcome.unwrap_or(rule.outcome));
        let is_observation = matches!(rule.check, Check::Inventory(_));
        Self {
            rule: rule.name.to_owned(),
            is_advisory,
            outcome,
            is_observation,
            is_rehearsed: matches!(rule.check, Check::Rehearsal(_)),
            is_about_credentials: matches!(rule.check, Check::Credentials(_)),
            is_old: false,
            may_be_cured: false,
            finding,
        }
    }

    /// What makes two findings the same. It holds no index or message, so that moving a field changes nothing.
    pub fn identity(&self) -> (&str, &Option<String>, &str) {
        (
            &self.rule,
            &self.finding.location.container,
            &self.finding.value,
        )
    }

    /// All that it says, on one line.
    pub fn line(&self) -> String {
        format!(
            "[{}] {} Fix: {}",
            self.rule,
            self.finding.message(),
            self.finding.full_fix()
        )
    }
}

/// What an evaluation rested on, and what it had to do without.
#[derive(Debug, Default)]
pub struct Trace {
    /// The look-ups behind its findings, which a live read should confirm.
    pub rests_on: indexmap::IndexMap<Query, Seen>,
    pub unanswered: indexmap::IndexSet<Query>,
    /// A sentence for each check that was left out.
    pub notes: Vec<String>,
    pub panicked: Vec<String>,
    /// Some check needs more of an image's layers than have come.
    pub awaits_layers: bool,
    /// If a rehearsal is wanted: its plan, or why there is none.
    pub plan: Option<Result<Plan, String>>,
    /// For the command line: the entry that was inferred for each container.
    pub inferred: Vec<(String, Program)>,
}

impl Trace {
    pub fn record(&mut self, queries: Vec<(Query, Seen)>, led_to_finding: bool) {
        for (query, seen) in queries {
            if seen == Seen::Unknown {
                self.unanswered.insert(query);
            } else if led_to_finding {
                self.rests_on.entry(query).or_insert(seen);
            }
        }
    }
}

/// Runs the rules once. Only if they find something do they also run on the object that an update replaces.
pub fn evaluate(
    policy: &Policy,
    request: &Request,
    evidence: Evidence,
    trace: &mut Trace,
) -> Vec<Found> {
    let mut run = Run::select(policy, request, evidence, trace);
    let mut found = run.on(&request.workload, request.previous.as_deref(), trace);
    if let Some(previous) = request.previous.as_deref()
        && !found.is_empty()
        && !previous.is_outline
    {
        let told = trace.notes.len();
        if !is_within_limits(previous) {
            run.leave_out_containers();
        }
        let old = run.on(previous, None, trace);
        trace.notes.truncate(told);
        let only_scales_down = request.only_scales_down();
        // The ceiling compares the counts itself, and reports only a rise.
        for new in found
            .iter_mut()
            .filter(|new| new.finding.certainty != Certainty::OverLimit)
        {
            let is_unchanged =
                |old: &Found| old.finding.inputs == new.finding.inputs || only_scales_down;
            // A stopped workload was only warned of, but a custom rule has had its say.
            let is_judged_anew =
                request.is_started_by_hand(policy) && !policy.has_custom_rule(&new.rule);
            new.is_old = !is_judged_anew
                && old
                    .iter()
                    .any(|old| old.identity() == new.identity() && is_unchanged(old));
        }
    }
    let is_ready = request.rehearsals[0]
        .as_ref()
        .is_some_and(|rehearsal| rehearsal.ending == Ending::Ready);
    found.retain(|found| !(is_ready && found.finding.is_guess));
    found.retain_mut(|found| holds_despite_unresolved(&mut found.finding, request));
    found.retain(|found| {
        !(request.fidelity.has_blanks
            && !policy.has_custom_rule(&found.rule)
            && is_about_a_blank(&found.finding))
    });
    found
}

/// Whether the offending text is empty, or has lost a part, as `repository:tag` has in `:stable`.
fn is_about_a_blank(finding: &Finding) -> bool {
    let text = finding.subject.trim_matches('"');
    let has_lost_part = text.starts_with([':', '@'])
        || text.ends_with([':', '=', '/', '@', '-'])
        || ["/:", ":@", "<no value>", "<nil>"]
            .iter()
            .any(|mark| text.contains(mark));
    let is_name_without_start = finding.location.short_field == "image" && text.starts_with('/');
    finding.certainty != Certainty::OverLimit
        && (text.is_empty() || has_lost_part || is_name_without_start)
}

/// A finding that quotes such text is void. Any other in a container that it may change is no longer certain.
fn holds_despite_unresolved(
    finding: &mut Finding,
    Request {
        unresolved,
        workload,
        ..
    }: &Request,
) -> bool {
    let has_some = |text: &String| unresolved.iter().any(|reference| text.contains(reference));
    let may_change = |container: &Container| {
        let mounts = container
            .volume_mounts
            .iter()
            .flat_map(|mount| [&mount.mount_path, &mount.sub_path]);
        container
            .command
            .iter()
            .chain(&container.args)
            .chain([&container.working_dir])
            .chain(mounts)
            .any(has_some)
    };
    let is_of_launch = ["command", "args"]
        .iter()
        .any(|field| finding.location.short_field.starts_with(field));
    let mut own = workload
        .pod_spec()
        .all_containers()
        .filter(|container| finding.location.container.as_ref() == Some(&container.name));
    if finding.certainty.denies() && is_of_launch && own.any(may_change) {
        finding.certainty = Certainty::Probable;
    }
    ![&finding.subject, &finding.value, &finding.evidence]
        .into_iter()
        .any(has_some)
}

fn is_within_limits(workload: &Workload) -> bool {
    let pod = workload.pod_spec();
    let total = |count: fn(&Container) -> usize| pod.all_containers().map(count).sum::<usize>();
    !workload.is_outline
        && total(|_| 1) <= 128
        && pod.volumes.len()
            + pod.image_pull_secrets.len()
            + workload.controls.volume_claim_templates.len()
            <= 1000
        && pod
            .volumes
            .iter()
            .flat_map(|volume| volume.parts())
            .map(|part| 1 + part.items.len())
            .sum::<usize>()
            <= 5000
        && total(|container| container.volume_mounts.len() + container.ports.len()) <= 2000
        && pod
            .all_containers()
            .all(|container| container.volume_mounts.len() <= 256)
        && total(|container| container.env.len() + container.env_from.len()) <= 10_000
        && total(|container| container.command.len() + container.args.len()) <= 10_000
}

struct Run<'a> {
    policy: &'a Policy,
    request: &'a Request,
    evidence: Evidence<'a>,
    rules: Vec<&'static Rule>,
    custom: Vec<&'a CustomRule>,
    /// Its containers are not analysed.
    is_past_limits: bool,
}

impl<'a> Run<'a> {
    fn select(
        policy: &'a Policy,
        request: &'a Request,
        evidence: Evidence<'a>,
        trace: &mut Trace,
    ) -> Self {
        let only_patches = matches!(request.purpose, Purpose::Mutate | Purpose::Fix);
        let is_written = request.author != Author::Controller && request.pod_counts.is_none();
        // A built-in controller only copies a count that was checked, except where it scales for an HPA.
        let is_derived_and_vast = request.author == Author::Controller
            && request.pod_counts.is_none()
            && (request.workload.is_scale
                || !request.user.is_built_in_controller()
                    && request.workload.metadata.operator().is_some())
            && request
                .workload
                .count
                .as_ref()
                .is_some_and(|count| count.value > policy.settings.hard_max_replicas);
        let may_attach = || {
            let cluster = Cluster::new(evidence.facts, &request.namespace);
            request.is_new_pod()
                && has_secret_to_attach(request.workload.pod_spec(), &policy.settings, &cluster)
        };
        let applies = |(rule, action): &(&Rule, Action)| match rule.check {
            Check::Inventory(_) | Check::Files(_) | Check::Edit => false,
            Check::Written(_) => request.purpose == Purpose::Check && !request.fidelity.is_fragment,
            Check::Rehearsal(_) => {
                request.rehearse != Rehearse::No || request.rehearsals[0].is_some()
            }
            Check::Counts(_) => request.pod_counts.is_some(),
            Check::Count(_) if is_derived_and_vast => !only_patches,
            // The one rule that a controller's Pod gets.
            Check::Credentials(_) if only_patches => *action >= Action::Patch && may_attach(),
            _ => is_written && (!only_patches || *action == Action::Patch),
        };
        let rules: Vec<_> = policy
            .built_in_rules()
            .filter(applies)
            .map(|(rule, _)| rule)
            .collect();
        let runs = |rule: &&CustomRule| {
            is_written && !only_patches && policy.action(&rule.name) != Action::Off
        };
        let custom: Vec<_> = policy
            .custom_rules
            .iter()
            .map(|rule| &**rule)
            .filter(runs)
            .collect();
        let excess = match request.is_over_budget {
            true => Some("It takes more work, memory or time to analyse than one object is given"),
            false => (!is_within_limits(&request.workload)).then_some(
                "It has too many containers, volumes, variables or arguments to analyse",
            ),
        };
        if let Some(excess) = excess.filter(|_| !rules.is_empty()) {
            let checked = if custom.is_empty() || request.workload.is_outline {
                "its count was"
            } else {
                "its count and the custom rules were"
            };
            trace
                .notes
                .push(format!("{excess}, so only {checked} checked."));
        }
        let mut run = Self {
            policy,
            request,
            evidence,
            rules,
            custom,
            is_past_limits: false,
        };
        if excess.is_some() {
            run.leave_out_containers();
        }
        run
    }

    fn leave_out_containers(&mut self) {
        self.rules.retain(|rule| !rule.reads_containers());
        self.is_past_limits = true;
    }

    fn on(
        &self,
        workload: &Workload,
        previous: Option<&Workload>,
        trace: &mut Trace,
    ) -> Vec<Found> {
        let Self {
            policy,
            request,
            evidence,
            ..
        } = self;
        let cluster = Cluster::new(evidence.facts, &request.namespace);
        let mut scope = Scope::new(workload, &policy.settings, &cluster, evidence.images);
        (scope.previous, scope.is_new, scope.is_admitted_pod) = (
            previous,
            request.is_new(),
            request.is_live() && workload.is_pod(),
        );
        scope.visible_namespaces = request.visible_namespaces.as_deref();
        let is_own = std::ptr::eq(workload, &*request.workload);
        scope.rehearsal = request.rehearsals[usize::from(!is_own)].as_deref();
        scope.is_derived = request.author == Author::Controller;
        scope.fidelity = request.fidelity;
        if !self.is_past_limits
            && (!self.custom.is_empty() || self.rules.iter().any(|rule| rule.reads_containers()))
        {
            budget::spend(workload.json.len());
            scope.analyze_pod();
        }
        let starts: Vec<_> = scope
            .containers
            .iter()
            .map(|container| Start::of(FileView::of(&scope, container)))
            .collect();
        trace.awaits_layers |= self.custom.iter().any(|rule| rule.reads_image_files())
            || starts.iter().any(awaits_layers);
        if is_own
            && self
                .rules
                .iter()
                .any(|rule| matches!(rule.check, Check::Rehearsal(_)))
        {
            trace.plan = Some(Plan::of(&scope));
        }
        if is_own && request.purpose == Purpose::Check {
            trace.inferred = scope
                .containers
                .iter()
                .filter_map(|container| {
                    Some((
                        container.spec.name.clone(),
                        container.usage.inferred.clone()?,
                    ))
                })
                .collect();
        }
        let of_analysis = cluster.take_queries();
        let past_limits = scope
            .containers
            .iter()
            .filter_map(|container| Some((&container.spec.name, container.past_limit()?)));
        trace.notes.extend(past_limits.take(4).map(|(name, what)| {
            format!(
                "Container {:?} has {what}, so that part was not checked.",
                shorten(name, 63)
            )
        }));

        let is_for_fix = request.purpose == Purpose::Fix;
        let capacity = if is_for_fix { usize::MAX } else { MAX_FINDINGS };
        let mut found = Vec::new();
        for rule in &self.rules {
            let report = isolated(rule.name, &cluster, trace, || {
                (
                    rule.run(
                        &scope,
                        &starts,
                        request.pod_counts.as_ref(),
                        Report::holding(capacity, rule),
                    ),
                    None,
                )
            });
            // In an audit, the breaker's rule tells of a storm that is under way.
            let is_observation = request.purpose == Purpose::Audit && request.pod_counts.is_some();
            found.extend(report.into_iter().map(|finding| Found {
                is_observation,
                ..Found::new(rule, finding)
            }));
        }
        let input = LazyCell::new(|| self.input(&scope));
        for rule in self.custom.iter().filter(|rule| rule.applies_to(&scope)) {
            let report = isolated(&rule.name, &cluster, trace, || rule.run(&scope, &input));
            found.extend(report.into_iter().map(|finding| Found {
                rule: rule.name.clone(),
                is_advisory: false,
                outcome: "breaks a rule of the policy",
                is_observation: false,
                is_rehearsed: false,
                is_about_credentials: false,
                is_old: false,
                may_be_cured: false,
                finding,
            }));
        }
        trace.record(of_analysis, !found.is_empty());
        if is_for_fix { found } else { each_once(found) }
    }

    fn input(&self, scope: &Scope) -> Input {
        let (request, workload) = (self.request, scope.workload);
        let described = json!({
            "operation": if scope.previous.is_some() { "UPDATE" } else { "CREATE" },

            "name": workload.name(),
            "namespace": request.namespace,
            "userInfo": request.user,
            "dryRun": request.dry_run,
        });
        Input::new(scope, described, request.is_live())
    }
}

fn isolated(
    rule: &str,
    cluster: &Cluster,
    trace: &mut Trace,
    check: impl FnOnce() -> (Vec<Finding>, Option<EvaluationError>),
) -> Vec<Finding> {
    let (report, error) = catch_unwind(AssertUnwindSafe(check)).unwrap_or_else(|panic| {
        budget::pass_on(panic);
        trace.panicked.push(rule.to_owned());
        trace
            .notes
            .push(format!("The rule {rule} was left out: it has a fault."));
        Default::default()
    });
    trace
        .notes
        .extend(error.map(|error| format!("The rule {rule} was left out: {error}.")));
    trace.record(cluster.take_queries(), !report.is_empty());
    report
}

/// Of findings with one identity, the first that is certain stays, or else the first.
fn each_once(all: Vec<Found>) -> Vec<Found> {
    let mut kept = Vec::<Found>::new();
    for found in all {
        match kept
            .iter_mut()
            .find(|earlier| earlier.identity() == found.identity())
        {
            Some(earlier)
                if !earlier.finding.certainty.denies() && found.finding.certainty.denies() =>
            {
                *earlier = found
            }
            Some(_) => {}
            None => kept.push(found),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::rule::Example;
    use crate::testing::{self, with_case};

    #[test]
    fn a_panic_costs_only_its_own_rule() {
        const FAULTY: Rule = Rule {
            name: "faulty",
            outcome: "",
            advisory: false,
            manual: "",
            example: Example {
                fails: "",
                passes: "",
            },
            check: Check::Pod(|_, _| panic!("on purpose")),
        };
        with_case(
            "image: A",
            testing::Evidence::Spec,
            "",
            |policy, request, _, evidence| {
                let mut trace = Trace::default();
                let mut run = Run::select(policy, request, evidence, &mut trace);
                run.rules.insert(0, &FAULTY);
                assert_eq!(
                    run.on(&request.workload, None, &mut trace)[0].rule,
                    "invalid-image"
                );
                assert_eq!(trace.panicked, ["faulty"]);
            },
        );
    }
}
