//! The rules: one a file, each a pure function with its manual page and its tests.

mod bad_mount;
mod command_not_found;
pub mod custom;
mod endless;
mod exits_at_once;
mod forgotten_mount;
mod heap_over_limit;
mod image_not_found;
mod image_platform;
mod invalid_image;
mod job_sidecar;
mod joined_arguments;
mod limit_range;
mod listening;
mod missing_key;
mod missing_object;
mod never_ends;
mod never_pulled;
mod no_node_fits;
mod non_root_user;
mod not_executable;
mod oom_limit;
mod pod_storm;
mod port_conflict;
mod probe_port;
mod pull_secret;
mod pull_stall;
mod read_only_write;
mod replica_ceiling;
mod required_crd;
mod resource_quota;
mod resource_unit;
mod rollout_blocked;
mod unexpanded_variable;
mod unmounted_path;

use crate::model::finding::Finding;
use crate::model::scope::Scope;
use crate::model::subject::Subject;

pub use pod_storm::RULE as POD_STORM;
pub use pull_secret::RULE as PULL_SECRET;
pub use replica_ceiling::RULE as REPLICA_CEILING;

pub const ALL: &[&Rule] = &[
    &unmounted_path::RULE,
    &pull_secret::RULE,
    &replica_ceiling::RULE,
    &invalid_image::RULE,
    &joined_arguments::RULE,
    &unexpanded_variable::RULE,
    &exits_at_once::RULE,
    &not_executable::RULE,
    &non_root_user::RULE,
    &bad_mount::RULE,
    &read_only_write::RULE,
    &missing_key::RULE,
    &probe_port::RULE,
    &port_conflict::RULE,
    &resource_unit::RULE,
    &heap_over_limit::RULE,
    &never_ends::RULE,
    &job_sidecar::RULE,
    &missing_object::RULE,
    &limit_range::RULE,
    &resource_quota::RULE,
    &no_node_fits::RULE,
    &rollout_blocked::RULE,
    &oom_limit::RULE,
    &required_crd::RULE,
    &never_pulled::RULE,
    &pod_storm::RULE,
    &image_not_found::RULE,
    &image_platform::RULE,
    &command_not_found::RULE,
    &pull_stall::RULE,
];

/// Findings past this many, for one rule on one object, are dropped.
pub const MAX_FINDINGS: usize = 50;

pub type Report = Vec<Finding>;

pub struct Rule {
    pub name: &'static str,
    /// Completes `Deployment "app" …`.
    pub outcome: &'static str,
    /// It never claims enough to deny by itself, so setting it to `deny` turns its warnings into denials.
    pub advisory: bool,
    /// The first paragraph is its summary.
    pub manual: &'static str,
    pub example: Example,
    pub check: Check,
}

/// The fields that matter, from wherever they stand in a workload. `given` lists the other objects.
pub struct Example {
    pub fails: &'static str,
    pub passes: &'static str,
}

pub enum Check {
    /// Also called for objects without a Pod template, such as a Scale.
    Object(fn(&Scope, &mut Report)),
    Pod(fn(&Scope, &mut Report)),
    Container(fn(&Scope, &Subject, &mut Report)),
}

impl Rule {
    pub fn summary(&self) -> String {
        self.manual.split("\n\n").next().unwrap_or_default().replace('\n', " ")
    }

    pub fn run(&self, scope: &Scope) -> Report {
        let mut report = Report::new();
        match self.check {
            Check::Object(check) => check(scope, &mut report),
            Check::Pod(_) if scope.containers.is_empty() => {}
            Check::Pod(check) => check(scope, &mut report),
            Check::Container(check) => {
                for container in &scope.containers {
                    if report.len() < MAX_FINDINGS {
                        check(scope, container, &mut report);
                    }
                }
            }
        }
        report
    }
}

pub fn named(name: &str) -> Option<&'static Rule> {
    ALL.iter().copied().find(|rule| rule.name == name)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|rule| rule.name)
}

#[cfg(test)]
mod tests {
    use crate::testing::{Evidence, judge};

    #[test]
    fn every_rule_has_an_example_that_fails_and_one_that_passes() {
        let mut messages = String::new();
        for rule in super::ALL {
            let failing = judge(rule.example.fails, Evidence::Image, "");
            let found = failing
                .iter()
                .find(|judged| judged.rule == rule.name)
                .unwrap_or_else(|| panic!("{} finds nothing", rule.name));
            assert!(!(rule.advisory && found.finding.claim.denies()), "{}", rule.name);
            messages += &format!(
                "{} [{}] {}\n    {}\n",
                found.action,
                rule.name,
                found.finding.headline(),
                found.finding.details().join("\n    ")
            );
            let passing = judge(rule.example.passes, Evidence::Image, "");
            assert!(passing.is_empty(), "{}: {passing:#?}", rule.name);
        }
        insta::assert_snapshot!(messages);
    }
}
