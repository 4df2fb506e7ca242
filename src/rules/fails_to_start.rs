use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::scope::Scope;
use crate::evidence::rehearsal::{Death, Ending, Rehearsal};
use crate::k8s::location::Location;
use crate::text::list;

pub const RULE: Rule = Rule {
    name: "fails-to-start",
    outcome: "fails to start",
    advisory: false,
    manual: "\
The Pod was started with no network, and a container died by itself.

This rule runs in `seaworthy rehearse`, and in the webhook where the chart turns rehearsal on. A program that dies before it has
sent a packet cannot have been waiting for a database.

It denies if the container dies again when it is restarted. It only warns if the rehearsal may differ from a real start, and says
how. It also warns if the program lives and listens, but not where a probe asks. Nothing is shown if the program had tried to
reach the network, or if the revision that is now ready fails in a rehearsal too.

The program's own output is shown only to a person who may read the namespace's logs and the Secrets that the Pod uses.",
    example: example!("fails-to-start"),
    check: Check::Rehearsal(check),
};

fn check(scope: &Scope, rehearsal: &Rehearsal, report: &mut Report) {
    let finding = match &rehearsal.ending {
        Ending::Died(death) => died(scope, death, &rehearsal.doubts),
        Ending::ListensElsewhere {
            container,
            probe,
            port,
            has_port,
            addresses,
        } => {
            let evidence = "In a rehearsal with no network, the Pod listened, but not there.";
            let fix = "probe a port that it listens on, at an address other than 127.0.0.1.";
            // A slow program opens its ports one after another, and its image says that this one is to come.
            let mut configs = scope
                .containers
                .iter()
                .filter_map(|container| container.config());
            let is_to_come = !has_port
                && configs.any(|config| {
                    config
                        .exposed("tcp")
                        .any(|exposed| exposed == i64::from(*port))
                });
            let certainty = if is_to_come {
                Certainty::Faint
            } else {
                Certainty::Probable
            };
            let finding = Finding::new(
                certainty,
                location(scope, container, probe),
                port.to_string(),
                evidence,
                fix,
            );
            let output = if addresses.is_empty() {
                Vec::new()
            } else {
                vec![format!("listening on {}", list(addresses))]
            };
            Finding { output, ..finding }.outcome("would never become ready")
        }
        _ => return,
    };
    report.add(|| match rehearsal.ready_revision_fails {
        true => Finding {
            certainty: Certainty::Faint,
            evidence: finding.evidence + " So does the revision that is now ready.",
            ..finding
        },
        false => finding,
    });
}

fn location(scope: &Scope, name: &str, field: &str) -> Location {
    let container = scope
        .containers
        .iter()
        .find(|container| container.spec.name == name);
    container.map_or_else(
        || scope.location("containers"),
        |container| container.location(field),
    )
}

fn died(scope: &Scope, death: &Death, doubts: &[String]) -> Finding {
    let ended = if death.is_out_of_memory {
        "was killed at its memory limit".to_owned()
    } else {
        format!("exited {}", death.exit_code)
    };
    let when = if death.seconds < 2 {
        "within 2 s".to_owned()
    } else {
        format!("after {} s", death.seconds)
    };
    let twice = if death.is_repeated { ", twice," } else { "" };
    let mut evidence = format!("It {ended} {when}{twice} in a rehearsal with no network.");
    let doubts: Vec<_> = doubts
        .iter()
        .chain(&death.doubts)
        .map(String::as_str)
        .collect();
    let certainty = if death.follows_a_packet {
        evidence += " It had tried to reach the network, which may be why.";
        Certainty::Faint
    } else if !doubts.is_empty() {
        evidence += &format!(" A real start may go better: {}.", doubts.join("; "));
        Certainty::Probable
    } else {
        Certainty::doomed_if(death.is_repeated)
    };
    let fix = match death.exit_code {
        _ if death.is_out_of_memory => "raise its memory limit.",
        0 => "run a command that keeps running, or make it a Job.",
        _ if death.last_words.is_empty() => {
            "correct its command, settings or files. `seaworthy rehearse` shows any output."
        }
        _ => "correct the error in the program's output.",
    };
    let image = scope
        .pod
        .all_containers()
        .find(|container| container.name == death.container)
        .map_or("", |container| &container.image);
    let finding = Finding::new(
        certainty,
        location(scope, &death.container, "image"),
        image,
        evidence,
        fix,
    );
    Finding {
        output: death.last_words.clone(),
        ..finding
    }
    .about(format!("exit {} {}", death.exit_code, death.cause))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::verdict::Verdict;
    use crate::policy::action::Action;
    use crate::testing::{Evidence, with_case};

    fn death() -> Death {
        Death {
            container: "app".into(),
            exit_code: 1,
            is_repeated: true,
            last_words: vec!["no such flag".into()],
            ..Death::default()
        }
    }

    fn verdict(case: &str, new: Rehearsal, old: Option<Death>) -> Verdict {
        with_case(
            case,
            Evidence::Cluster,
            "",
            |policy, request, _, evidence| {
                let mut request = request.clone();
                request.rehearsals = [
                    Some(new),
                    old.map(|death| Rehearsal::of(Ending::Died(death))),
                ]
                .map(|run| run.map(Into::into));
                Verdict::of(policy, &request, evidence)
            },
        )
    }

    #[test]
    fn only_a_repeated_death_with_no_packet_and_no_doubt_denies() {
        let of = |death| Rehearsal::of(Ending::Died(death));
        let cases = [
            (Action::Deny, of(death())),
            (
                Action::Warn,
                of(Death {
                    is_repeated: false,
                    ..death()
                }),
            ),
            (
                Action::Warn,
                Rehearsal {
                    doubts: vec!["it is odd".into()],
                    ..of(death())
                },
            ),
            (
                Action::Audit,
                of(Death {
                    follows_a_packet: true,
                    ..death()
                }),
            ),
            (
                Action::Audit,
                Rehearsal {
                    ready_revision_fails: true,
                    ..of(death())
                },
            ),
        ];
        for (action, rehearsal) in cases {
            let decision = verdict("args: [a]", rehearsal.clone(), None)
                .decisions
                .remove(0);
            assert_eq!(decision.action, action, "{rehearsal:?}");
            assert!(!decision.found.line().contains("no such flag"));
        }
    }

    #[test]
    fn an_update_is_denied_only_for_another_cause() {
        for (cause, denies) in [("", false), ("another", true)] {
            let (new, old) = (
                Rehearsal::of(Ending::Died(death())),
                Death {
                    cause: cause.into(),
                    ..death()
                },
            );
            assert_eq!(
                verdict("args: [a], was: {args: [b]}", new, Some(old)).denies(),
                denies
            );
        }
    }

    #[test]
    fn a_pod_that_became_ready_overrules_a_guess_and_nothing_else() {
        let found = |case, ending| verdict(case, Rehearsal::of(ending), None).decisions.len();
        let guess = "args: [--config=/etc/a.yaml]";
        assert_eq!(
            (found(guess, Ending::Alive), found(guess, Ending::Ready)),
            (1, 0)
        );
        assert_eq!(found("replicas: 500", Ending::Ready), 1);
    }

    #[test]
    fn a_port_that_the_image_exposes_may_only_be_late() {
        let action = |port: u16, has_port: bool| {
            with_case(
                "image: public.test/app:exposed",
                Evidence::Image,
                "",
                |policy, request, _, evidence| {
                    let ending = Ending::ListensElsewhere {
                        container: "app".into(),
                        probe: "readinessProbe".into(),
                        port,
                        has_port,
                        addresses: Vec::new(),
                    };
                    let request = crate::engine::request::Request {
                        rehearsals: [Some(Rehearsal::of(ending).into()), None],
                        ..request.clone()
                    };
                    let decisions = Verdict::of(policy, &request, evidence).decisions;
                    decisions
                        .iter()
                        .find(|decision| decision.found.is_rehearsed)
                        .unwrap()
                        .action
                },
            )
        };
        assert_eq!(
            [action(7000, false), action(7000, true), action(8080, false)],
            [Action::Audit, Action::Warn, Action::Warn]
        );
    }
}
