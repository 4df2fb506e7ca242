use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::listening::{main_port, mentions};
use crate::analysis::scope::Scope;
use crate::k8s::location::Location;
use crate::k8s::pod::{Hook, IntOrString};
use crate::text::{list, nearest_first};

pub const RULE: Rule = Rule {
    name: "probe-port",
    outcome: "would never become ready",
    advisory: false,
    manual: "\
A probe or hook names a port that its container does not declare, or dials one that it does not serve.

Port names resolve only within the same container. With an unknown name a readiness or startup probe
never passes, which denies, and a liveness probe never runs, which warns. A port number need not be
declared; it gets a warning only if a flag or variable such as `--port` says that the program listens elsewhere.",
    example: example!("probe-port"),
    check: Check::Container(check),
};

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let mut last_sound = None;
    for (hook, handler) in container.spec.handlers() {
        let Some((kind, endpoint)) = handler.endpoint() else { continue };
        let location = || container.location(format_args!("{}.{kind}.port", hook.field()));
        let number = match &endpoint.port {
            Some(IntOrString::Int(number)) => *number,
            Some(IntOrString::String(name)) => match container.spec.ports.iter().find(|port| port.name == *name) {
                Some(port) => port.container_port,
                None => {
                    report.add(|| unknown_name(scope, container, hook, name, location()));
                    continue;
                }
            },
            None => continue,
        };
        // A container's probes mostly dial one port.
        if !endpoint.host.is_empty() || last_sound == Some(number) {
            continue;
        }
        let elsewhere = listens_elsewhere(scope, container, number);
        last_sound = elsewhere.is_none().then_some(number);
        if let Some((listening, setting)) = elsewhere {
            let evidence = format!(
                "{setting} makes the program listen on {listening}, and nothing says that it listens on {number} too."
            );
            let finding = Finding::new(
                Certainty::Probable,
                location(),
                number.to_string(),
                evidence,
                format!("probe port {listening}, or change the setting."),
            );
            report.add(|| finding.about(format!("{} {number}", hook.field())));
        }
    }
}

fn unknown_name(scope: &Scope, container: &ContainerContext, hook: Hook, name: &str, location: Location) -> Finding {
    let (certainty, effect) = scope.broken_hook(container, hook);
    let declared =
        nearest_first(name, container.spec.ports.iter().map(|port| port.name.as_str()).filter(|name| !name.is_empty()));
    let evidence = format!("The container has no port of that name, so {effect}. Named ports: {}.", list(declared));
    let fix = format!("use one of those or a number, or give the name {name} to one of this container's ports.");
    Finding::new(certainty, location, name, evidence, fix).about(format!("{} {name}", hook.field()))
}

fn listens_elsewhere(scope: &Scope, container: &ContainerContext, probed: i64) -> Option<(i64, String)> {
    let declares =
        |subject: &ContainerContext, number| subject.spec.ports.iter().any(|port| port.container_port == number);
    if scope.containers.iter().any(|other| mentions(other, probed) || (!other.is(container) && declares(other, probed)))
    {
        return None;
    }
    // With both declared, the program has a second port that needs no setting.
    let is_for_metrics = |number| {
        let mut names = container.spec.ports.iter().filter(|port| port.container_port == number).map(|port| &port.name);
        names.any(|name| name.contains("metric") || name.contains("monitor"))
    };
    main_port(container).filter(|(listening, _)| {
        !(declares(container, *listening) && declares(container, probed) || is_for_metrics(*listening))
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect};

    #[test]
    fn names_and_numbers() {
        expect(
            &super::RULE,
            Evidence::Spec,
            &[
                (
                    Deny("startupProbe.tcpSocket"),
                    "startupProbe: {tcpSocket: {port: web}}, containers: [{name: b, image: b, ports: [{name: web, containerPort: 1}]}]",
                ),
                (Deny("killed"), "lifecycle: {postStart: {httpGet: {port: web}}}"),
                (Warn("never passes"), "kind: Job, readinessProbe: {httpGet: {port: web}}"),
                (
                    Warn("listen on 9090"),
                    "args: [--listen, ':9090'], ports: [{name: h, containerPort: 80}], readinessProbe: {httpGet: {port: h}}",
                ),
                (Warn("PORT=9090"), "env: [{name: PORT, value: '9090'}], livenessProbe: {grpc: {port: 80}}"),
                (Silent, "args: [--port=9090, --health-addr=:8081], livenessProbe: {httpGet: {port: 8081}}"),
                (Silent, "args: [--metrics-port=9090, '--server=db:5432'], livenessProbe: {httpGet: {port: 8081}}"),
            ],
        );
    }
}
