use super::finding::{Finding, ObjectFinding};
use super::rule::{Check, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::evidence::inventory::{Backing, Inventory, ServiceWebhook};
use crate::k8s::location::Location;
use crate::k8s::metadata::Metadata;
use crate::text::shell_word;

pub const RULE: Rule = Rule {
    name: "dead-webhook",
    outcome: "cannot be reached",
    advisory: true,
    manual: "\
An admission webhook's Service is gone, or has no ready endpoints.

If the webhook fails closed, every request that it matches is refused. If it fails open, those requests
pass unchecked. Only `audit` runs this rule, and it looks at all webhooks whichever namespace is scanned.",
    example: example!("dead-webhook"),
    check: Check::Inventory(check),
};

fn check(inventory: &Inventory) -> Vec<ObjectFinding> {
    inventory.webhooks.iter().filter_map(dead).collect()
}

fn dead(webhook: &ServiceWebhook) -> Option<ObjectFinding> {
    let ServiceWebhook {
        kind,
        configuration,
        name,
        service,
        ..
    } = webhook;
    let state = match webhook.backing {
        Backing::NoService => "is gone",
        Backing::NoEndpoints => "has no ready endpoints",
        Backing::Endpoints(_) | Backing::Unknown => return None,
    };
    let effect = match webhook.fails_closed {
        true => "It fails closed, so every request that it matches is refused.",
        false => "It fails open, so requests pass it unchecked.",
    };
    let evidence = format!("Its Service {service} {state}. {effect}");
    let fix = format!(
        "bring its server back, or: kubectl delete {} {}",
        kind.to_lowercase(),
        shell_word(configuration)
    );
    let finding = Finding::new(
        Certainty::Probable,
        Location::at("webhooks"),
        name,
        evidence,
        fix,
    );
    let metadata = Metadata {
        name: configuration.clone(),
        ..Metadata::default()
    };
    Some(ObjectFinding {
        is_hurting: webhook.fails_closed,
        ..ObjectFinding::new(kind, &metadata, finding)
    })
}
