//! Makes the findings' patches, on the raw JSON so that fields that we do not know are kept.

use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, PatchOperation};
use serde_json::{Value, json};

use super::{Evidence, Judged, Pass, Request, Verdict, evaluate};
use crate::model::finding::Edit;
use crate::model::json::pointer;
use crate::model::workload::Workload;
use crate::policy::{Action, Policy};

pub const PATCHED_ANNOTATION: &str = "seaworthy.dev/patched";

const MAX_PATCHES: usize = 64;

/// An object after its patches.
#[derive(Debug, Default)]
pub struct Mended {
    /// The verdict on the object as it then is.
    pub verdict: Verdict,
    /// The findings that were patched away.
    pub cured: Vec<Judged>,
    pub operations: Vec<PatchOperation>,
}

impl Judged {
    /// What its patch does, or would do, as a clause.
    pub fn patch_note(&self, workload: &Workload, is_made: bool) -> String {
        let summary = self.finding.patch.as_ref().map_or("", |patch| &patch.summary);
        match (self.patches(workload), is_made) {
            (true, true) => format!("seaworthy {summary}"),
            (true, false) => format!("seaworthy would have {summary}"),
            (false, true) => format!("each Pod will start only once seaworthy has {summary}"),
            (false, false) => format!("for each Pod, seaworthy would have {summary}"),
        }
    }

    /// Whether its patch changes this very object, and not the Pods that are made from it.
    pub fn patches(&self, workload: &Workload) -> bool {
        self.action == Action::Patch
            && self.finding.patch.as_ref().is_some_and(|patch| !patch.pods_only || workload.is_pod())
    }
}

/// Patches one finding at a time and judges again, since one patch may cure or move another's finding.
/// `object` gives the whole object, and is called only if there is something to patch.
pub fn mend(
    policy: &Policy,
    request: &Request,
    object: impl FnOnce() -> Option<Value>,
    evidence: Evidence,
    pass: Pass,
) -> Mended {
    let mut mended = Mended { verdict: evaluate(policy, request, evidence, pass), ..Mended::default() };
    if !mended.verdict.findings.iter().any(|judged| judged.patches(&request.workload)) {
        return mended;
    }
    let Some(mut object) = object() else { return mended };
    let mut request = request.clone();
    while mended.cured.len() < MAX_PATCHES {
        let is_due = |judged: &&Judged| {
            judged.patches(&request.workload) && !mended.cured.iter().any(|done| done.is_same_as(judged))
        };
        let Some(judged) = mended.verdict.findings.iter().find(is_due).cloned() else { break };
        let mut changed = object.clone();
        let edits = judged.finding.patch.iter().flat_map(|patch| &patch.edits);
        let Some(operations) = edits.map(|edit| apply(&mut changed, edit)).collect::<Option<Vec<_>>>() else { break };
        let Some(workload) = request.workload.reread(&changed.to_string(), &policy.settings) else { break };
        (object, *request.workload) = (changed, workload);
        mended.operations.extend(operations);
        mended.cured.push(judged);
        let earlier = std::mem::replace(&mut mended.verdict, evaluate(policy, &request, evidence, pass));
        mended.verdict.mode = earlier.mode;
        mended.verdict.rests_on.extend(earlier.rests_on);
        mended.verdict.unanswered.extend(earlier.unanswered);
    }
    if !request.workload.is_scale && !mended.cured.is_empty() {
        let summaries = mended
            .cured
            .iter()
            .filter_map(|judged| Some(format!("{}: {}", judged.rule, judged.finding.patch.as_ref()?.summary)));
        let record = summaries.collect::<Vec<_>>().join("; ");
        mended.operations.extend(annotate(&mut object, PATCHED_ANNOTATION, &record));
    }
    mended
}

pub fn annotate(object: &mut Value, key: &str, value: &str) -> Option<PatchOperation> {
    add(object, PointerBuf::from_tokens(["metadata", "annotations", key]), value.into())
}

/// Makes an edit, and returns it as an operation that is known to apply.
pub fn apply(object: &mut Value, edit: &Edit) -> Option<PatchOperation> {
    let (Edit::Set { field, value } | Edit::Append { field, value }) = edit;
    let path = PointerBuf::parse(pointer(field)).ok()?;
    match edit {
        Edit::Append { .. } if object.pointer(path.as_str()).is_some_and(Value::is_array) => {
            add(object, path.with_trailing_token("-"), value.clone())
        }
        Edit::Append { .. } => add(object, path, json!([value])),
        Edit::Set { .. } => add(object, path, value.clone()),
    }
}

/// The API server answers 500 to an `add` under a missing map, so missing maps become part of the value.
fn add(object: &mut Value, mut path: PointerBuf, mut value: Value) -> Option<PatchOperation> {
    while path.parent().is_some_and(|parent| object.pointer(parent.as_str()).is_none_or(Value::is_null)) {
        value = json!({ path.pop_back()?.decoded(): value });
    }
    let operation = PatchOperation::Add(AddOperation { path, value });
    json_patch::patch(object, std::slice::from_ref(&operation)).ok()?;
    Some(operation)
}
