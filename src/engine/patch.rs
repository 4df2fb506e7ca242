//! Makes the findings' patches, on the raw JSON so that fields that we do not know are kept.

use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, PatchOperation};
use serde_json::{Value, json};

use super::decide::Decision;
use super::evaluate::Evidence;
use super::request::Request;
use super::verdict::Verdict;
use crate::budget;
use crate::evidence::pods::PATCHED_ANNOTATION;
use crate::k8s::json::pointer;
use crate::policy::Policy;
use crate::policy::action::Action;
use crate::rules::finding::Edit;

const MAX_PATCHES: usize = 64;

/// Patches one finding at a time and evaluates again, since one patch may remove or move another's finding.
pub fn apply_due(
    mut verdict: Verdict,
    policy: &Policy,
    request: &Request,
    evidence: Evidence,
) -> Verdict {
    if !verdict
        .decisions
        .iter()
        .any(|decision| decision.patches(&request.workload))
    {
        return verdict;
    }
    let Ok(mut object) = serde_json::from_str::<Value>(&request.workload.json) else {
        return verdict;
    };
    let mut request = request.clone();
    // Outside `enforce`, the patches that are kept must not bring the others with them.
    let makes_patches = verdict.makes_patches();
    while verdict.patched.len() < MAX_PATCHES {
        let is_due = |decision: &&Decision| {
            decision.patches(&request.workload)
                && (decision.action == Action::Patch || !makes_patches)
                && !verdict
                    .patched
                    .iter()
                    .any(|done| done.found.identity() == decision.found.identity())
        };
        let Some(decision) = verdict.decisions.iter().find(is_due).cloned() else {
            break;
        };
        budget::spend(2 * request.workload.json.len());
        let mut changed = object.clone();
        let edits = decision
            .found
            .finding
            .patch
            .iter()
            .flat_map(|patch| &patch.edits);
        let Some(operations) = edits
            .map(|edit| apply(&mut changed, edit))
            .collect::<Option<Vec<_>>>()
        else {
            break;
        };
        let Some(workload) = request
            .workload
            .reread(&changed.to_string(), &policy.settings.workloads)
        else {
            break;
        };
        (object, request.workload) = (changed, workload.into());
        verdict.operations.extend(operations.into_iter().flatten());
        verdict.patched.push(decision);
        let Verdict {
            decisions,
            waived,
            trace,
            ..
        } = Verdict::of(policy, &request, evidence);
        (verdict.decisions, verdict.waived, verdict.trace.notes) = (decisions, waived, trace.notes);
        verdict.trace.rests_on.extend(trace.rests_on);
        verdict.trace.unanswered.extend(trace.unanswered);
    }
    if !request.workload.is_scale && !verdict.patched.is_empty() {
        let summary = |Decision { found, .. }: &Decision| {
            Some(format!(
                "{}: {}",
                found.rule,
                found.finding.patch.as_ref()?.summary
            ))
        };
        let record = verdict
            .patched
            .iter()
            .filter_map(summary)
            .collect::<Vec<_>>()
            .join("; ");
        verdict
            .operations
            .extend(annotate(&mut object, PATCHED_ANNOTATION, &record));
    }
    verdict
}

pub fn annotate(object: &mut Value, key: &str, value: &str) -> Option<PatchOperation> {
    add(
        object,
        PointerBuf::from_tokens(["metadata", "annotations", key]),
        value.into(),
    )
}

/// Makes an edit, and returns it as operations that are known to apply.
pub fn apply(object: &mut Value, edit: &Edit) -> Option<Vec<PatchOperation>> {
    let path = PointerBuf::parse(pointer(edit.field())).ok()?;
    let operation = match edit {
        Edit::Append { value, .. }
            if object.pointer(path.as_str()).is_some_and(Value::is_array) =>
        {
            add(object, path.with_trailing_token("-"), value.clone())
        }
        Edit::Append { value, .. } => add(object, path, json!([value])),
        Edit::Set { value, .. } => add(object, path, value.clone()),
        Edit::Split { index, items, .. } => {
            let removal = PatchOperation::Remove(json_patch::RemoveOperation {
                path: path.with_trailing_token(*index),
            });
            json_patch::patch(object, std::slice::from_ref(&removal)).ok()?;
            let added = items
                .iter()
                .zip(*index..)
                .map(|(item, at)| add(object, path.with_trailing_token(at), item.as_str().into()));
            return [Some(removal)].into_iter().chain(added).collect();
        }
    };
    Some(vec![operation?])
}

/// The API server answers 500 to an `add` under a missing map, so missing maps become part of the value.
fn add(object: &mut Value, mut path: PointerBuf, mut value: Value) -> Option<PatchOperation> {
    while path
        .parent()
        .is_some_and(|parent| object.pointer(parent.as_str()).is_none_or(Value::is_null))
    {
        value = json!({ path.pop_back()?.decoded(): value });
    }
    let operation = PatchOperation::Add(AddOperation { path, value });
    json_patch::patch(object, std::slice::from_ref(&operation)).ok()?;
    Some(operation)
}
