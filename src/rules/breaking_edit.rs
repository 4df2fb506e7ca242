use super::finding::Finding;
use super::rule::{Check, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::k8s::location::Location;
use crate::text::list;

pub const RULE: Rule = Rule {
    name: "breaking-edit",
    outcome: "would break the next start of what uses it",
    advisory: false,
    manual: "\
An edit or deletion of a ConfigMap or Secret, or a ServiceAccount's loss of a pull secret, breaks a workload that uses it.

The pods that run are not harmed, so the fault would show only at their next start. Each workload that uses the object is
evaluated with its old and its new version, and only the findings that the edit adds are reported: a dropped or renamed key, a
script or configuration that no longer parses, a pull secret that no longer opens the image.

It warns by default, since an upgrade changes a ConfigMap before its Deployment. Under `deny` it refuses an update whose
finding is certain, and never a deletion or a dry run.",
    example: example!("breaking-edit"),
    check: Check::Edit,
};

/// A finding that an edit adds to one or more workloads.
pub struct Broken {
    /// As `Deployment "app"`.
    pub workloads: Vec<String>,
    pub rule: String,
    pub outcome: &'static str,
    pub finding: Finding,
}

/// `field` and `change` say what the edit does.
pub fn finding(
    field: &str,
    change: &str,
    drops_keys: bool,
    Broken {
        workloads,
        rule,
        outcome,
        finding,
    }: &Broken,
) -> Finding {
    let certainty = if finding.certainty.denies() {
        Certainty::Contradicted
    } else {
        Certainty::Probable
    };
    let evidence = format!(
        "At its next start, {} {outcome}: [{rule}] {}",
        list(workloads),
        finding.message()
    );
    let fix = match drops_keys {
        true => "keep the key until no workload uses it. To rename one, add the new key first, change the workloads, and then drop the old one.".to_owned(),
        false => format!("undo this, or change the workload too: {}", finding.fix),
    };
    Finding::new(certainty, Location::at(field), change, evidence, fix)
        .about(format!("{rule} {}", finding.value))
}
