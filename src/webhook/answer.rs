//! Words a verdict for kubectl and for the audit log.

use super::response::Response;
use crate::engine::{Judged, Verdict};
use crate::model::text::{printable, shorten};
use crate::model::workload::Workload;
use crate::policy::{Action, Mode};

/// Past 4096 characters in all, the API server cuts every warning to 256. The rest is room for other webhooks.
const WARNING_BUDGET: usize = 3600;
const MAX_DENIALS_SHOWN: usize = 25;

pub fn respond(workload: &Workload, verdict: &Verdict) -> Response {
    let (mode, findings, notes) = (verdict.mode, &verdict.findings, &verdict.notes);
    let mut response = Response::default();
    if findings.is_empty() && notes.is_empty() && verdict.waived.is_empty() {
        return response;
    }
    let denials: Vec<_> = findings.iter().filter(|judged| mode.soften(judged.action) == Action::Deny).collect();
    response.denial = denials.first().map(|first| denial(workload, first.outcome, &denials, notes));

    let is_warning = |judged: &&Judged| matches!(mode.soften(judged.action), Action::Warn | Action::Patch);
    let notes = notes
        .iter()
        .filter(|_| mode != Mode::Audit && denials.is_empty())
        .map(|note| format!("seaworthy: {}", printable(note)));
    response.warnings =
        fit(findings.iter().filter(is_warning).map(|judged| warning(workload, mode, judged)).chain(notes).collect());

    for action in [Action::Deny, Action::Patch, Action::Warn, Action::Audit] {
        let lines: Vec<_> = findings.iter().filter(|judged| judged.action == action).map(Judged::line).collect();
        if !lines.is_empty() {
            response.audit_annotations.insert("mode", mode.name().to_owned());
            response.audit_annotations.insert(action.name(), shorten(&lines.join(" | "), 4096).into_owned());
        }
    }
    let waived: Vec<_> = verdict.waived.iter().map(|(judged, grant)| format!("[{}] {grant}", judged.rule)).collect();
    response
        .audit_annotations
        .extend((!waived.is_empty()).then(|| ("waived", shorten(&waived.join(" | "), 4096).into_owned())));
    response
}

fn denial(workload: &Workload, outcome: &str, denials: &[&Judged], notes: &[String]) -> String {
    let mut text = format!("\n{} {:?} {outcome}:", workload.kind, workload.name());
    for judged in denials.iter().take(MAX_DENIALS_SHOWN) {
        text += &format!(
            "\n  [{}] {}\n    {}",
            judged.rule,
            judged.finding.headline(),
            judged.finding.details().join("\n    ")
        );
    }
    if let Some(more @ 1..) = denials.len().checked_sub(MAX_DENIALS_SHOWN) {
        text += &format!("\n  And {more} more, which `seaworthy check` lists.");
    }
    notes.iter().fold(text, |text, note| format!("{text}\n  Note: {}", printable(note)))
}

fn warning(workload: &Workload, mode: Mode, judged: &Judged) -> String {
    let done = match (judged.action, mode) {
        (Action::Deny, _) => "would be denied: ".to_owned(),
        (Action::Patch, _) => format!("{}: ", judged.patch_note(workload, mode == Mode::Enforce)),
        _ if judged.is_old => "as before: ".to_owned(),
        _ => String::new(),
    };
    printable(&format!("{} {:?}: {done}{}", workload.kind, workload.name(), judged.line())).into_owned()
}

fn fit(mut warnings: Vec<String>) -> Vec<String> {
    let mut spent = 0;
    let kept = warnings.iter().take_while(|warning| {
        spent += warning.chars().count();
        spent <= WARNING_BUDGET
    });
    let (kept, total) = (kept.count(), warnings.len());
    warnings.truncate(kept);
    warnings.extend(
        (kept < total).then(|| format!("seaworthy: and {} more, which `seaworthy check` lists.", total - kept)),
    );
    warnings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Evidence, judge};

    #[test]
    fn many_warnings_stay_within_what_the_api_server_passes_on() {
        let args: Vec<_> = (0..40).map(|index| format!("\"--flag{index} a\\tb\"")).collect();
        let findings = judge(&format!("args: [{}]", args.join(", ")), Evidence::Spec, "");
        let warnings = respond(&Workload::default(), &Verdict { findings, ..Verdict::default() }).warnings;
        assert!(warnings.concat().chars().count() < 4096 && !warnings.concat().contains(char::is_control));
        assert!(warnings.last().unwrap().contains(&format!("and {} more", 41 - warnings.len())));
    }
}
