//! Words a verdict for kubectl and for the audit log.

use std::collections::BTreeMap;

use super::response::Answer;
use crate::analysis::annotations::ALLOW_ANNOTATION;
use crate::analysis::certainty::Certainty;
use crate::engine::decide::Decision;
use crate::engine::evaluate::Found;
use crate::engine::verdict::Verdict;
use crate::k8s::workload::Workload;
use crate::policy::Policy;
use crate::policy::action::{Action, Mode};
use crate::text::{counted, printable, shorten};

/// Past 4096 characters in all, the API server cuts every warning to 256. The rest is room for other webhooks.
const WARNING_BUDGET: usize = 3200;
const MAX_NOTE_CHARS: usize = 450;
const MAX_DENIALS_SHOWN: usize = 25;
const MAX_NEXT_SHOWN: usize = 10;

pub fn respond(workload: &Workload, verdict: &Verdict, policy: &Policy) -> Answer {
    let (mode, decisions, notes) = (verdict.mode, &verdict.decisions, &verdict.trace.notes);
    let denials: Vec<_> = decisions
        .iter()
        .filter(|decision| decision.action == Action::Deny)
        .map(|decision| &decision.found)
        .collect();
    let shown = decisions.iter().filter(|decision| {
        mode != Mode::Audit && matches!(decision.action, Action::Warn | Action::Patch)
    });
    // Helm and GitOps tools show only the denial, so that names what would stop the workload next.
    let (next, warnings): (Vec<_>, Vec<_>) = shown.partition(|decision| {
        !denials.is_empty()
            && decision.action == Action::Warn
            && decision.found.finding.certainty == Certainty::Probable
    });
    let waived = verdict
        .waived
        .iter()
        .filter(|decision| decision.action >= Action::Warn && decision.enforced == Action::Deny);
    let told = (!notes.is_empty() && mode != Mode::Audit && denials.is_empty()).then(|| {
        format!(
            "seaworthy: {}",
            printable(&shorten(&notes.join(" "), MAX_NOTE_CHARS))
        )
    });
    Answer {
        denial: denials
            .first()
            .map(|first| denial(workload, &denials, &next, notes) + &help(&first.rule, policy)),
        warnings: fit(warnings
            .into_iter()
            .map(|decision| warning(workload, decision))
            .chain(waived.filter_map(|decision| waiver(workload, decision)))
            .collect())
        .into_iter()
        .chain(told)
        .collect(),
        patch: if verdict.makes_patches() {
            verdict.operations.clone()
        } else {
            Vec::new()
        },
        audit_annotations: audit_annotations(verdict),
    }
}

fn help(rule: &str, policy: &Policy) -> String {
    match &policy.help_url {
        Some(url) => format!("\n  More: {}", printable(&url.replace("{rule}", rule))),

        None => format!("\n  More: seaworthy explain {rule}"),
    }
}

fn audit_annotations(verdict: &Verdict) -> BTreeMap<&'static str, String> {
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for Decision {
        found,
        enforced,
        waiver,
        ..
    } in verdict.decisions.iter().chain(&verdict.waived)
    {
        match waiver {
            Some(waiver) => lines
                .entry("waived")
                .or_default()
                .push(format!("[{}] {waiver}", found.rule)),
            None => lines.entry(enforced.name()).or_default().push(found.line()),
        }
    }
    let mode = (!verdict.decisions.is_empty()).then(|| ("mode", verdict.mode.name().to_owned()));
    lines
        .into_iter()
        .map(|(key, lines)| (key, shorten(&lines.join(" | "), 4096).into_owned()))
        .chain(mode)
        .collect()
}

fn denial(workload: &Workload, denials: &[&Found], next: &[&Decision], notes: &[String]) -> String {
    // Events and Argo CD show only the first line, so that holds one whole finding.
    let Some((
        Found {
            rule,
            finding,
            outcome,
            ..
        },
        others,
    )) = denials.split_first()
    else {
        return String::new();
    };
    let (details, more) = (
        finding.details(),
        if others.is_empty() {
            String::new()
        } else {
            format!(" ({} in all)", counted(denials.len(), "finding"))
        },
    );
    let mut text = format!(
        "{} {:?} {outcome}{more}: [{rule}] {} {}",
        workload.kind,
        workload.name(),
        finding.message(),
        details[1]
    );
    text.extend(finding.output.iter().map(|line| format!("\n    | {line}")));
    text.extend(details[2..].iter().map(|hint| format!("\n    {hint}")));
    let block = |Found { rule, finding, .. }: &Found| {
        format!(
            "\n  [{rule}] {}\n    {}",
            finding.headline(),
            finding.details().join("\n    ")
        )
    };
    text.extend(
        others
            .iter()
            .take(MAX_DENIALS_SHOWN - 1)
            .map(|found| block(found)),
    );
    if let Some(more @ 1..) = denials.len().checked_sub(MAX_DENIALS_SHOWN) {
        text += &format!("\n  And {more} more, which `seaworthy check` lists.");
    }
    if !next.is_empty() {
        text += "\n  Not a reason for this denial, but likely to stop it next:";
        text.extend(
            next.iter()
                .take(MAX_NEXT_SHOWN)
                .map(|decision| block(&decision.found)),
        );
    }
    notes.iter().fold(text, |text, note| {
        format!("{text}\n  Note: {}", printable(note))
    })
}

fn warning(workload: &Workload, decision: &Decision) -> String {
    let done = match decision.enforced {
        Action::Deny => "would be denied: ".to_owned(),
        Action::Patch => format!(
            "{}: ",
            decision.patch_note(workload, decision.action == Action::Patch)
        ),
        _ if decision.found.is_old => "as before: ".to_owned(),
        _ => String::new(),
    };
    let output = &decision.found.finding.output;
    let said = if output.is_empty() {
        String::new()
    } else {
        format!(" It said: {}", shorten(&output.join(" | "), 1200))
    };
    printable(&format!(
        "{} {:?}: {done}{}{said}",
        workload.kind,
        workload.name(),
        decision.found.line()
    ))
    .into_owned()
}

/// A denial that the author has waived is still worth one line.
fn waiver(workload: &Workload, Decision { found, waiver, .. }: &Decision) -> Option<String> {
    waiver.as_ref().filter(|waiver| waiver.by == "annotation")?;
    let (kind, name, headline) = (&workload.kind, workload.name(), found.finding.headline());
    Some(
        printable(&format!(
            "{kind} {name:?}: would be denied, but {ALLOW_ANNOTATION} waives it: [{}] {headline}",
            found.rule
        ))
        .into_owned(),
    )
}

fn fit(mut warnings: Vec<String>) -> Vec<String> {
    let mut spent = 0;
    let kept = warnings.iter().take_while(|warning| {
        spent += warning.chars().count();
        spent <= WARNING_BUDGET
    });
    let (kept, total) = (kept.count(), warnings.len());
    warnings.truncate(kept);
    warnings.extend((kept < total).then(|| {
        format!(
            "seaworthy: and {} more, which `seaworthy check` lists.",
            total - kept
        )
    }));
    warnings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Evidence, decisions};

    #[test]
    fn many_warnings_stay_within_what_the_api_server_passes_on() {
        let args: Vec<_> = (0..40)
            .map(|index| format!("\"--config=/etc/a\\e{index}.yaml\""))
            .collect();
        let decisions = decisions(&format!("args: [{}]", args.join(", ")), Evidence::Spec, "");
        let warnings = respond(
            &Workload::default(),
            &Verdict {
                decisions,
                ..Verdict::default()
            },
            &Policy::default(),
        )
        .warnings;
        assert!(
            warnings.concat().chars().count() < 4096
                && !warnings.concat().contains(char::is_control)
        );
        assert!(
            warnings
                .last()
                .unwrap()
                .contains(&format!("and {} more", 41 - warnings.len()))
        );
    }
}
