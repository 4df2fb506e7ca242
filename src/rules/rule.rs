//! What a rule is made of.

use super::finding::{Finding, ObjectFinding};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::executables::Start;
use crate::analysis::scope::Scope;
use crate::budget;
use crate::evidence::inventory::Inventory;
use crate::evidence::pod_counts::PodCounts;
use crate::evidence::rehearsal::Rehearsal;
use crate::evidence::written::WrittenFiles;

/// The findings of one rule on one object.
pub struct Report {
    pub findings: Vec<Finding>,
    capacity: usize,
    /// The [`weight`] of the worst that the rule can find.
    heaviest: u8,
}

fn weight(finding: &Finding) -> u8 {
    u8::from(finding.certainty != Certainty::Faint) + u8::from(finding.certainty.denies())
}

impl Report {
    pub fn holding(capacity: usize, rule: &Rule) -> Self {
        Self {
            findings: Vec::new(),
            capacity,
            heaviest: if rule.advisory { 1 } else { 2 },
        }
    }

    /// A full report keeps the worst. Once nothing could be worse, `build` is not called, so put the costly wording inside it.
    pub fn add<Built: Into<Option<Finding>>>(&mut self, build: impl FnOnce() -> Built) {
        budget::spend(1);
        if self.findings.len() < self.capacity {
            return self.findings.extend(build().into());
        }
        if let Some(lightest) = self
            .findings
            .iter_mut()
            .rev()
            .min_by_key(|finding| weight(finding))
            && weight(lightest) < self.heaviest
            && let Some(worse) = build().into().filter(|new| weight(new) > weight(lightest))
        {
            *lightest = worse;
        }
    }
}

pub struct Rule {
    pub name: &'static str,
    /// Completes `Deployment "app" …`.
    pub outcome: &'static str,
    /// It is never certain enough to deny by itself, so setting it to `deny` turns its warnings into denials.
    pub advisory: bool,
    /// The first paragraph is its summary.
    pub manual: &'static str,
    pub example: Example,
    pub check: Check,
}

/// Two manifests. The first line of each is a comment with the command that shows the finding, or its absence.
pub struct Example {
    pub fails: &'static str,
    pub passes: &'static str,
}

/// The [`Example`] in `examples/rules/NAME/`.
macro_rules! example {
    ($name:literal) => {
        $crate::rules::rule::Example {
            fails: include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/examples/rules/",
                $name,
                "/fails.yaml"
            )),
            passes: include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/examples/rules/",
                $name,
                "/passes.yaml"
            )),
        }
    };
}
pub(super) use example;

/// What a rule is given.
pub enum Check {
    /// Any workload, also one without a Pod template, such as a Scale. Its containers are not analysed.
    Object(fn(&Scope, &mut Report)),
    /// As `Object`. It holds for a controller's object too, and past every limit of the analysis.
    Count(fn(&Scope, &mut Report)),
    Pod(fn(&Scope, &mut Report)),
    /// As `Pod`, for the credentials of its pulls. Only Pods are patched for it, those of controllers too.
    Credentials(fn(&Scope, &mut Report)),
    Container(fn(&Scope, &ContainerContext, &mut Report)),
    /// A container, with the programs that its command, probes and hooks start.
    Start(fn(&Start, &mut Report)),
    /// A new Pod or workload, with the storm breaker's counts of its siblings.
    Counts(fn(&Scope, &PodCounts, &mut Report)),
    /// A workload, with what became of its rehearsal.
    Rehearsal(fn(&Scope, &Rehearsal, &mut Report)),
    /// A running cluster. Only `audit` has one.
    Inventory(fn(&Inventory) -> Vec<ObjectFinding>),
    /// A built-in workload as it is written, before the API server has seen it. Only `check` has one.
    Written(fn(&Scope, &mut Report)),
    /// All the objects that are applied together. Each finding comes with the index of its object. Only `check` has them.
    Files(fn(&WrittenFiles) -> Vec<(usize, Finding)>),
    /// Nothing: it speaks for what the other rules find after an edit of an object that workloads use.
    Edit,
}

impl Rule {
    pub fn summary(&self) -> String {
        self.manual
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .replace('\n', " ")
    }

    pub fn patches_only_pods(&self) -> bool {
        matches!(self.check, Check::Credentials(_))
    }

    pub fn reads_containers(&self) -> bool {
        matches!(
            self.check,
            Check::Pod(_)
                | Check::Credentials(_)
                | Check::Container(_)
                | Check::Start(_)
                | Check::Rehearsal(_)
        )
    }

    pub fn run(
        &self,
        scope: &Scope,
        starts: &[Start],
        counts: Option<&PodCounts>,
        mut report: Report,
    ) -> Vec<Finding> {
        match (&self.check, counts) {
            (Check::Object(check) | Check::Count(check) | Check::Written(check), _) => {
                check(scope, &mut report)
            }
            (Check::Pod(check) | Check::Credentials(check), _) if !scope.containers.is_empty() => {
                check(scope, &mut report)
            }
            (Check::Container(check), _) => scope
                .containers
                .iter()
                .for_each(|container| check(scope, container, &mut report)),
            (Check::Start(check), _) => starts.iter().for_each(|start| check(start, &mut report)),
            (Check::Counts(check), Some(counts)) => check(scope, counts, &mut report),
            (Check::Rehearsal(check), _) if let Some(rehearsal) = scope.rehearsal => {
                check(scope, rehearsal, &mut report)
            }
            _ => {}
        }
        report.findings
    }
}
