//! Chooses the rules for a request, and runs them so that one's fault cannot harm the others.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::json;

use super::{Author, Evidence, Judged, Pass, Request, Verdict};
use crate::model::evidence::Cluster;
use crate::model::scope::{Depth, Scope, Sources};
use crate::model::spec::Container;
use crate::model::text::shorten;
use crate::model::workload::Workload;
use crate::policy::{Action, Policy};
use crate::rules::custom::{CustomRule, Input};
use crate::rules::{self, Check, MAX_FINDINGS, Report, Rule};

pub struct Run<'a> {
    policy: &'a Policy,
    request: &'a Request,
    evidence: Evidence<'a>,
    rules: Vec<&'static Rule>,
    custom: Vec<&'a CustomRule>,
    pub is_traced: bool,
}

fn applies(rule: &Rule, action: Action, request: &Request, pass: Pass) -> bool {
    match (request.author, pass) {
        (_, Pass::Storm) => rule.name == rules::POD_STORM.name && action != Action::Off,
        (_, Pass::Patches) if rule.name == rules::PULL_SECRET.name => request.is_new_pod() && action >= Action::Patch,
        (Author::Controller, _) => false,
        (_, Pass::Patches) => action == Action::Patch,
        (_, Pass::All) => action != Action::Off,
    }
}

pub fn is_within_limits(workload: &Workload) -> bool {
    let pod = workload.pod_spec();
    let total = |count: fn(&Container) -> usize| pod.all_containers().map(count).sum::<usize>();
    total(|_| 1) <= 128
        && pod.volumes.len() + pod.image_pull_secrets.len() + workload.controls.volume_claim_templates.len() <= 1000
        && pod.volumes.iter().flat_map(|volume| volume.parts()).map(|part| 1 + part.items.len()).sum::<usize>() <= 5000
        && total(|container| container.volume_mounts.len() + container.ports.len()) <= 2000
        && pod.all_containers().all(|container| container.volume_mounts.len() <= 256)
        && total(|container| container.env.len() + container.env_from.len()) <= 10_000
        && total(|container| container.command.len() + container.args.len()) <= 10_000
}

impl<'a> Run<'a> {
    pub fn select(
        policy: &'a Policy,
        request: &'a Request,
        evidence: Evidence<'a>,
        pass: Pass,
        verdict: &mut Verdict,
    ) -> Self {
        let mut rules = Vec::with_capacity(rules::ALL.len());
        rules.extend(
            policy
                .built_in_rules()
                .filter(|(rule, action)| applies(rule, *action, request, pass))
                .map(|(rule, _)| rule),
        );
        let runs_custom = |rule: &&CustomRule| {
            pass == Pass::All && request.author != Author::Controller && policy.action(&rule.name) != Action::Off
        };
        let mut custom: Vec<_> = policy.custom_rules.iter().map(|rule| &**rule).filter(runs_custom).collect();
        if !rules.is_empty() && !is_within_limits(&request.workload) {
            verdict.notes.push("It has too many containers, volumes, variables or arguments to analyse, so only its count was checked.".to_owned());
            rules.retain(|rule| matches!(rule.check, Check::Object(_)));
            custom.clear();
        }
        Self { policy, request, evidence, rules, custom, is_traced: false }
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty() && self.custom.is_empty()
    }

    fn depth(&self) -> Depth {
        match self.rules.as_slice() {
            _ if !self.custom.is_empty() => Depth::Full,
            [only] if only.name == rules::PULL_SECRET.name => Depth::Attach,
            rules if rules.iter().all(|rule| matches!(rule.check, Check::Object(_))) => Depth::Object,
            _ => Depth::Full,
        }
    }

    pub fn findings(&self, workload: &Workload, previous: Option<&Workload>, verdict: &mut Verdict) -> Vec<Judged> {
        let Self { request, policy, evidence, .. } = self;
        let sources = Sources {
            settings: &policy.settings,
            cluster: Cluster::new(evidence.facts, &request.namespace).traced(self.is_traced),
            images: evidence.images,
            previous,
            is_new: request.is_new,
            is_admitted_pod: request.is_live && workload.is_pod(),
            census: request.census,
        };
        let scope = Scope::new(workload, self.depth(), sources);
        let shared = scope.cluster.take_asked();
        let past_limits =
            scope.containers.iter().filter_map(|container| Some((&container.spec.name, container.past_limit()?)));
        verdict.notes.extend(past_limits.take(4).map(|(name, what)| {
            format!("Container {:?} has {what}, which is more than is analysed.", shorten(name, 63))
        }));
        let mut tally = Findings { policy, scope: &scope, verdict, found: Vec::new() };
        for rule in &self.rules {
            tally.run(rule.name.into(), rule.outcome, rule.advisory, || (rule.run(&scope), None));
        }
        let input = LazyCell::new(|| self.input(&scope));
        for rule in self.custom.iter().filter(|rule| rule.applies_to(&scope)) {
            tally.run(rule.name.clone().into(), "breaks a rule of the policy", false, || rule.run(&scope, &input));
        }
        let found = tally.found;
        verdict.record(shared, !found.is_empty());
        found
    }

    fn input(&self, scope: &Scope) -> Input {
        let (request, workload) = (self.request, scope.workload);
        let described = json!({
            "operation": if scope.previous.is_some() { "UPDATE" } else { "CREATE" },
            "kind": {"group": workload.group, "kind": workload.kind},
            "name": workload.name(),
            "namespace": request.namespace,
            "userInfo": request.user,
            "dryRun": request.dry_run,
        });
        Input::new(
            scope,
            workload.json.as_deref().unwrap_or("null"),
            scope.previous.and_then(|old| old.json.as_deref()),
            described,
            request.is_live,
        )
    }
}

struct Findings<'a> {
    policy: &'a Policy,
    scope: &'a Scope<'a>,
    verdict: &'a mut Verdict,
    found: Vec<Judged>,
}

impl Findings<'_> {
    fn run(
        &mut self,
        rule: Cow<'static, str>,
        outcome: &'static str,
        is_advisory: bool,
        check: impl FnOnce() -> (Report, Option<String>),
    ) {
        let (report, error) = catch_unwind(AssertUnwindSafe(check)).unwrap_or_else(|_| {
            self.verdict.panicked.push(rule.clone());
            (Report::new(), Some("it has a fault".to_owned()))
        });
        if let Some(why) = error {
            self.verdict.notes.push(format!("The rule {rule} was left out: {why}."));
        }
        let asked = self.scope.cluster.take_asked();
        if !(report.is_empty() && asked.is_empty()) {
            self.verdict.record(asked, !report.is_empty());
            self.add(rule, outcome, is_advisory, report);
        }
    }

    #[cold]
    fn add(&mut self, rule: Cow<'static, str>, outcome: &'static str, is_advisory: bool, report: Report) {
        for finding in report.into_iter().take(MAX_FINDINGS) {
            let (action, outcome) = (self.policy.action(&rule), finding.outcome.unwrap_or(outcome));
            let denies = finding.claim.denies() || is_advisory || self.policy.also_deny.contains(&finding.claim);
            let unpatched = if denies && action >= Action::Patch { Action::Deny } else { action.min(Action::Warn) };
            let judged = Judged { rule: rule.clone(), action, unpatched, outcome, is_old: false, finding };
            match self.found.iter_mut().find(|earlier| earlier.is_same_as(&judged)) {
                Some(earlier) if earlier.unpatched < judged.unpatched => *earlier = judged,
                Some(_) => {}
                None => self.found.push(judged),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::Example;
    use crate::testing::{self, with_case};

    #[test]
    fn a_panic_costs_only_its_own_rule() {
        const FAULTY: Rule = Rule {
            name: "faulty",
            outcome: "",
            advisory: false,
            manual: "",
            example: Example { fails: "", passes: "" },
            check: Check::Pod(|_, _| panic!("on purpose")),
        };
        with_case("image: A", testing::Evidence::Spec, "", |policy, request, _, evidence| {
            let mut verdict = Verdict::default();
            let mut run = Run::select(policy, request, evidence, Pass::All, &mut verdict);
            run.rules.insert(0, &FAULTY);
            assert_eq!(run.findings(&request.workload, None, &mut verdict)[0].rule, "invalid-image");
            assert_eq!(verdict.panicked, ["faulty"]);
        });
    }
}
