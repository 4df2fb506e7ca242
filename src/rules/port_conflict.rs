use foldhash::HashMap;

use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::{ContainerContext, ContainerKind};
use crate::analysis::program::listeners::Listener;
use crate::analysis::scope::Scope;

pub const RULE: Rule = Rule {
    name: "port-conflict",
    outcome: "would crash-loop",
    advisory: true,
    manual: "\
Two containers of a Pod use the same port.

They share one network, so the second to start cannot listen. It goes by `ports` and by flags such as
`--port`. It warns, because a declared port may be one that nothing listens on.",
    example: example!("port-conflict"),
    check: Check::Pod(check),
};

fn check(scope: &Scope, report: &mut Report) {
    if scope.containers.len() < 2 {
        return;
    }
    let mut users: HashMap<(i64, &str), &ContainerContext> = HashMap::default();
    for container in scope
        .containers
        .iter()
        .filter(|container| container.kind != ContainerKind::Init)
    {
        let declared = container
            .spec
            .ports
            .iter()
            .enumerate()
            .map(|(index, port)| {
                (
                    (port.container_port, port.protocol()),
                    format!("ports[{index}]"),
                )
            });
        let set = container
            .usage
            .named_listener()
            .map(|&Listener { port, .. }| {
                (
                    (port, "TCP"),
                    if container.spec.args.is_empty() {
                        "env"
                    } else {
                        "args"
                    }
                    .to_owned(),
                )
            });
        for ((port, protocol), field) in declared.chain(set) {
            let first = users.entry((port, protocol)).or_insert(container);
            if !first.is(container) {
                let evidence = format!(
                    "Container {:?} uses that port too, and only one of them can listen on it.",
                    first.spec.name
                );
                report.add(|| {
                    Finding::new(
                        Certainty::Probable,
                        container.location(field),
                        format!("{port}/{protocol}"),
                        evidence,
                        "give one of them another port.",
                    )
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn only_containers_that_run_together_on_one_protocol() {
        expect_with(
            &super::RULE,
            Evidence::Spec,
            "ports: [{containerPort: 53}]",
            &[
                (
                    Warn("53/TCP"),
                    "initContainers: [{name: b, image: b, restartPolicy: Always, args: [--port=53]}]",
                ),
                (
                    Silent,
                    "initContainers: [{name: b, image: b, ports: [{containerPort: 53}]}]",
                ),
                (
                    Silent,
                    "containers: [{name: b, image: b, ports: [{containerPort: 53, protocol: UDP}]}]",
                ),
            ],
        );
    }
}
