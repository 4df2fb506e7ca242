//! The one place where a finding gets its action. `docs/verdicts.md` says the same in words.

use crate::analysis::fidelity::STAND_IN_RELEASE;
use jiff::Timestamp;

use super::evaluate::Found;
use super::request::{Author, Purpose, Request};
use super::waivers::{self, GrantedWaiver};
use crate::analysis::annotations::was_patched;
use crate::analysis::certainty::Certainty;
use crate::k8s::metadata::Labels;
use crate::k8s::workload::Workload;
use crate::policy::Policy;
use crate::policy::action::{Action, Mode};

/// What the cluster and the clock add to a decision.
#[derive(Default)]
pub struct Circumstances {
    /// From the namespace's label.
    pub namespace_mode: Option<Mode>,
    /// Those of the workload that a Scale or an HPA scales.
    pub parent_annotations: Labels,
    /// Pods of this workload have had a pull secret attached.
    pub has_patched_pods: bool,
    pub now: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub found: Found,
    /// What is done, in the mode that holds.
    pub action: Action,
    /// What the mode `enforce` does. Logs, metrics and Reports show this.
    pub enforced: Action,
    pub waiver: Option<GrantedWaiver>,
}

pub fn decide(
    mut found: Found,
    policy: &Policy,
    request: &Request,
    circumstances: &Circumstances,
) -> Decision {
    let (configured, certainty, mode) = (
        policy.action(&found.rule),
        found.finding.certainty,
        mode(policy, request, circumstances),
    );

    let is_certain = certainty.denies()
        || (found.is_advisory && certainty != Certainty::Faint)
        || policy.also_deny.contains(&certainty);
    // Anyone can pose as `kubectl debug` or as an operator, or add what we cannot build. So those
    // lift only the findings that an annotation could waive.
    let is_waivable = certainty != Certainty::OverLimit
        && !policy.has_custom_rule(&found.rule)
        && waivers::is_waivable_by_annotation(&found, policy).is_ok();
    let is_of_stand_in = !request.is_live()
        && found.finding.location.field == "metadata.name"
        && request.workload.name().contains(STAND_IN_RELEASE);
    if is_of_stand_in {
        found.finding.hint = Some(format!(
            "{STAND_IN_RELEASE} is helm's stand-in for the name of the release: pass --release-name."
        ));
    }
    let is_limit = certainty == Certainty::OverLimit;
    // Whoever writes an owner reference by hand gives no reason and no end for the exception.
    let has_no_reader = request.author != Author::Person
        && !is_limit
        && (!request.is_written_by_hand(policy)
            || (is_waivable && !policy.annotation_waivers.are_governed()));
    // It is judged as new when it is started.
    let starts_nothing =
        request.workload.is_stopped() && !is_limit && !policy.has_custom_rule(&found.rule);
    let may_change_in_same_apply = request.dry_run && certainty == Certainty::Contradicted;
    // What we could not apply may cure it.
    let may_be_cured_unseen = request.fidelity.is_partial && is_waivable;
    let is_spared = found.is_old
        || found.is_observation
        || has_no_reader
        || starts_nothing
        || may_change_in_same_apply
        || may_be_cured_unseen
        || is_of_stand_in
        || (request.is_for_debugging() && is_waivable);
    let denies = configured >= Action::Patch && is_certain && !is_spared;

    let patches = found.finding.patch.as_ref().is_some_and(|patch| {
        let is_wanted =
            configured == Action::Patch || (patch.requested && configured == Action::Deny);
        // A running Pod's spec cannot change, and an operator would undo our change to its template.
        let is_possible = if request.workload.is_pod() {
            request.is_new_pod()
        } else {
            patch.pods_only || !is_spared
        };
        // A patch that is still due at validation was not made, or was undone by a later webhook.
        let is_too_late = request.purpose == Purpose::Validate
            && mode == Mode::Enforce
            && patch.changes(&request.workload);
        is_wanted && is_possible && !is_too_late
    });

    let enforced = match (patches, denies) {
        (true, _) => Action::Patch,
        (_, true) => Action::Deny,
        _ if certainty == Certainty::Faint => configured.min(Action::Audit),
        _ => configured.min(Action::Warn),
    };
    let action = match mode {
        _ if enforced == Action::Patch && is_relied_on(&found, request, circumstances) => enforced,
        Mode::Enforce => enforced,
        Mode::Warn => enforced.min(Action::Warn),
        Mode::Audit => enforced.min(Action::Audit),
    };
    let waiver = waivers::find(
        &found,
        policy,
        request,
        &circumstances.parent_annotations,
        circumstances.now,
    );
    if let Err(objection) = &waiver {
        found.finding.evidence += &format!(" {objection}");
    }
    Decision {
        found,
        action,
        enforced,
        waiver: waiver.ok().flatten(),
    }
}

/// Leaving `enforce` is the step for an emergency, and must not break the next start of what runs thanks to a patch.
fn is_relied_on(found: &Found, request: &Request, circumstances: &Circumstances) -> bool {
    if found
        .finding
        .patch
        .as_ref()
        .is_some_and(|patch| patch.pods_only)
    {
        return circumstances.has_patched_pods && request.workload.is_pod();
    }
    let was_made = request
        .previous
        .as_ref()
        .is_some_and(|old| was_patched(&old.metadata, &found.rule));
    was_made
        && request.purpose == Purpose::Mutate
        && found.finding.certainty != Certainty::OverLimit
}

pub fn mode(policy: &Policy, request: &Request, circumstances: &Circumstances) -> Mode {
    let is_platforms = policy.only_warns_in(&request.namespace);
    match (request.purpose, circumstances.namespace_mode) {
        // `audit` says what enforcing would do, and the webhook never sees kube-system.
        (Purpose::Audit, _) if is_platforms || request.namespace == "kube-system" => Mode::Warn,
        (Purpose::Audit, _) => Mode::Enforce,
        (_, Some(labelled)) if !policy.ignores_mode_labels => labelled,
        _ if is_platforms && policy.mode == Mode::Enforce => Mode::Warn,
        _ => policy.mode,
    }
}

impl Decision {
    pub fn denies(&self) -> bool {
        self.action == Action::Deny
    }

    /// Whether a patch of this very object is due, and not one of the Pods that are made from it.
    pub fn patches(&self, workload: &Workload) -> bool {
        self.enforced == Action::Patch
            && self
                .found
                .finding
                .patch
                .as_ref()
                .is_some_and(|patch| patch.changes(workload))
    }

    /// What its patch does, or would do, as a clause.
    pub fn patch_note(&self, workload: &Workload, is_made: bool) -> String {
        let summary = self
            .found
            .finding
            .patch
            .as_ref()
            .map_or("", |patch| &patch.summary);
        match (self.patches(workload), is_made) {
            (true, true) => format!("seaworthy {summary}"),
            (true, false) => format!("seaworthy would have {summary}"),
            (false, true) => format!("each Pod will start only once seaworthy has {summary}"),
            (false, false) => format!("for each Pod, seaworthy would have {summary}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::certainty::Certainty::*;
    use crate::k8s::location::Location;
    use crate::policy::action::Action::{Audit, Deny, Warn};
    use crate::rules;
    use crate::rules::finding::{Finding, Patch};

    /// A finding of a rule that is set to `deny`, on a person's new Deployment, with these differences.
    fn action(certainty: Certainty, differences: &str) -> Action {
        let has = |word: &str| differences.split(", ").any(|difference| difference == word);
        let setting = differences
            .split(", ")
            .find_map(|difference| difference.strip_prefix("policy "))
            .unwrap_or_default();
        let policy = Policy::parse(setting, "test").unwrap();
        let kind = if has("Pod") { "Pod" } else { "Deployment" };
        let count = has("stopped").then(|| crate::k8s::workload::Count {
            value: 0,
            field: String::new(),
        });
        let workload = Workload {
            kind: kind.to_owned(),
            count,
            ..Workload::default()
        };
        let purpose = [("mutating", Purpose::Mutate), ("audit", Purpose::Audit)]
            .into_iter()
            .find(|(word, _)| has(word));
        let namespace = if has("platform") {
            "openshift-dns"
        } else {
            "team"
        };
        let mut request = Request::new(
            purpose.map_or(Purpose::Validate, |found| found.1),
            workload,
            namespace,
            &policy.settings,
        );
        request.author = if has("operator") {
            Author::Operator
        } else {
            Author::Person
        };
        if has("by hand") {
            request.user.username = "someone".to_owned();
        } else if has("by Flux") {
            request.field_manager = "kustomize-controller".to_owned();
        }
        (request.dry_run, request.previous) = (
            has("dry run"),
            has("update").then(|| request.workload.clone()),
        );
        let patch = has("patchable").then(|| Patch {
            pods_only: has("for Pods"),
            ..Patch::new(String::new(), Vec::new())
        });
        let rule = rules::named(if has("advisory") {
            "port-conflict"
        } else {
            "bad-mount"
        })
        .unwrap();
        let found = Found::new(
            rule,
            Finding::new(certainty, Location::default(), "", "", "").patch(patch),
        );
        let found = Found {
            is_old: has("old fault"),
            is_observation: has("observation"),
            ..found
        };
        let namespace_mode = differences
            .split(", ")
            .find_map(|difference| Mode::named(difference.strip_prefix("label ")?));
        decide(
            found,
            &policy,
            &request,
            &Circumstances {
                namespace_mode,
                ..Circumstances::default()
            },
        )
        .action
    }

    #[test]
    fn the_table_of_verdicts() {
        let table = [
            // From finding to action.
            (Doomed, "", Deny),
            (OverLimit, "", Deny),
            (Contradicted, "", Deny),
            (Contradicted, "dry run", Warn),
            (Doomed, "dry run", Deny),
            (Waiting, "", Warn),
            (Probable, "", Warn),
            (Flawed, "", Warn),
            (Faint, "", Audit),
            // What the policy changes.
            (Waiting, "policy alsoDeny: [waiting]", Deny),
            (Doomed, "policy rules: {bad-mount: warn}", Warn),
            (Doomed, "policy rules: {bad-mount: audit}", Audit),
            (
                Probable,
                "advisory, policy rules: {port-conflict: deny}",
                Deny,
            ),
            // What is never denied.
            (Doomed, "update, old fault", Warn),
            (Doomed, "stopped", Warn),
            (OverLimit, "stopped", Deny),
            (Doomed, "operator", Warn),
            (OverLimit, "operator", Deny),
            (Doomed, "operator, by hand", Warn),
            (
                Doomed,
                "operator, policy annotationWaivers: {maxDays: 30}",
                Warn,
            ),
            (
                Doomed,
                "operator, by hand, policy annotationWaivers: {maxDays: 30}",
                Deny,
            ),
            (
                Doomed,
                "operator, by Flux, policy neverWaiveByAnnotation: [bad-mount]",
                Deny,
            ),
            (OverLimit, "audit, observation", Warn),
            // Modes.
            (Doomed, "policy mode: warn", Warn),
            (Doomed, "policy mode: audit", Audit),
            (Doomed, "policy mode: audit, label enforce", Deny),
            (Doomed, "label warn", Warn),
            (Doomed, "platform", Warn),
            (Doomed, "platform, label enforce", Deny),
            (Doomed, "audit, policy mode: audit, label warn", Deny),
            // Patches.
            (Doomed, "mutating, patchable", Deny),
            (Doomed, "mutating, policy rules: {bad-mount: patch}", Deny),
            (
                Doomed,
                "mutating, patchable, policy rules: {bad-mount: patch}",
                Action::Patch,
            ),
            (
                Doomed,
                "mutating, patchable, policy rules: {bad-mount: patch}, operator",
                Warn,
            ),
            (
                Doomed,
                "mutating, patchable, policy rules: {bad-mount: patch}, Pod, update",
                Deny,
            ),
            (Doomed, "patchable, policy rules: {bad-mount: patch}", Deny),
            (
                Doomed,
                "patchable, policy rules: {bad-mount: patch}, for Pods",
                Action::Patch,
            ),
        ];
        for (certainty, differences, expected) in table {
            assert_eq!(
                action(certainty, differences),
                expected,
                "{certainty:?}: {differences}"
            );
        }
    }
}
