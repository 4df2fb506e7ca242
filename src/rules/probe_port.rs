use super::finding::{Edit, Finding, Patch};
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::{ContainerContext, ContainerKind};
use crate::analysis::program::listeners::{Listener, is_loopback};
use crate::analysis::program::table::Source;
use crate::analysis::scope::Scope;
use crate::k8s::location::Location;
use crate::k8s::pod::{Endpoint, Hook};
use crate::text::{list, nearest_first};

pub const RULE: Rule = Rule {
    name: "probe-port",
    outcome: "would never become ready",
    advisory: false,
    manual: "\
A probe or hook names a port that its container does not declare, or cannot reach the program there.

Port names resolve only within the same container. With an unknown name a readiness or startup probe never passes,
which denies, and a liveness probe never runs, which warns. A hook with `tcpSocket` always fails.

The port, address and protocol of a probe are compared with where the program listens. The program table tells that from
flags, configuration and defaults. For other programs a flag or key such as `port` does, or else the image's own EXPOSE, if
nothing that the container is given names the probed port. A mismatch warns. It denies if a proved entry's flag binds the
loopback address only. Under `patch` it sets the probe's port, if the program has just one.",
    example: example!("probe-port"),
    check: Check::Container(check),
};

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let (mut dials, mut told) = (Vec::new(), Vec::new());
    for (hook, handler) in container.spec.handlers() {
        let Some((kind, endpoint)) = handler.endpoint() else {
            continue;
        };
        match (&endpoint.port, container.spec.port_number(endpoint)) {
            _ if kind == "tcpSocket" && matches!(hook, Hook::PostStart | Hook::PreStop) => {
                report.add(|| socket_hook(scope, container, hook))
            }
            (_, Some(port)) => dials.push(Dial {
                hook,
                kind,
                endpoint,
                port,
            }),
            (Some(name), None) => report.add(|| {
                unknown_name(
                    scope,
                    container,
                    hook,
                    &name.to_string(),
                    port_location(container, hook, kind),
                )
            }),
            (None, None) => {}
        }
    }
    let is_first_of_its_like = |(index, dial): &(usize, &Dial)| {
        dials[..*index]
            .iter()
            .all(|earlier| (earlier.kind, earlier.endpoint) != (dial.kind, dial.endpoint))
    };
    for (_, dial) in dials.iter().enumerate().filter(is_first_of_its_like) {
        let alike: Vec<_> = dials
            .iter()
            .filter(|other| other.port == dial.port)
            .collect();
        let site = Probed {
            scope,
            container,
            dial,
            alike: &alike,
        };
        // One cause gets one finding, however many probes share it.
        if let Some(finding) = site.unreachable().filter(|_| !told.contains(&dial.port)) {
            told.push(dial.port);
            report.add(|| finding.about(format!("{} {}", dial.hook.field(), dial.port)));
        }
    }
}

/// A connection that the kubelet makes.
struct Dial<'a> {
    hook: Hook,
    kind: &'static str,
    endpoint: &'a Endpoint,
    port: i64,
}

fn port_location(container: &ContainerContext, hook: Hook, kind: &str) -> Location {
    container.location(format_args!("{}.{kind}.port", hook.field()))
}

fn socket_hook(scope: &Scope, container: &ContainerContext, hook: Hook) -> Finding {
    let (certainty, effect) = scope.broken_hook(container, hook);
    let evidence = format!(
        "The API server takes tcpSocket in a hook, but the kubelet cannot run it, so {effect}."
    );
    Finding::new(
        certainty,
        container.location(hook.field()),
        "tcpSocket",
        evidence,
        "use httpGet, exec or sleep.",
    )
    .about(format!("{} tcpSocket", hook.field()))
    .outcome("would crash-loop")
}

fn unknown_name(
    scope: &Scope,
    container: &ContainerContext,
    hook: Hook,
    name: &str,
    location: Location,
) -> Finding {
    let (certainty, effect) = scope.broken_hook(container, hook);
    let declared = nearest_first(
        name,
        container
            .spec
            .ports
            .iter()
            .map(|port| port.name.as_str())
            .filter(|name| !name.is_empty()),
    );
    let evidence = format!(
        "The container has no port of that name, so {effect}. Named ports: {}.",
        list(declared)
    );
    let fix = format!(
        "use one of those or a number, or give the name {name} to one of this container's ports."
    );
    Finding::new(certainty, location, name, evidence, fix).about(format!("{} {name}", hook.field()))
}

struct Probed<'a> {
    scope: &'a Scope<'a>,
    container: &'a ContainerContext<'a>,
    dial: &'a Dial<'a>,
    /// All that dial the same port.
    alike: &'a [&'a Dial<'a>],
}

impl Probed<'_> {
    fn finding(&self, certainty: Certainty, evidence: String, fix: String) -> Finding {
        Finding::new(
            certainty,
            port_location(self.container, self.dial.hook, self.dial.kind),
            self.dial.port.to_string(),
            evidence,
            fix,
        )
    }

    fn unreachable(&self) -> Option<Finding> {
        let Self {
            scope,
            container,
            dial,
            ..
        } = self;
        let host = &dial.endpoint.host;
        if !host.is_empty() {
            let evidence = format!(
                "Its host, {host}, is the node's own address to the kubelet, and not the Pod's."
            );
            return (is_loopback(host) && !scope.pod.host_network).then(|| {
                self.finding(
                    Certainty::Probable,
                    evidence,
                    "drop host from the probe.".to_owned(),
                )
            });
        }
        let listeners = &container.usage.listeners;
        let there: Vec<_> = listeners
            .iter()
            .filter(|listener| listener.port == dial.port)
            .collect();
        let others = || {
            scope
                .containers
                .iter()
                .filter(|other| !other.is(container) && other.kind != ContainerKind::Init)
        };
        let finding = match there[..] {
            [] => self.listens_elsewhere(listeners, container.usage.knows_all_listeners()),
            [first, ..] if there.iter().all(|listener| listener.loopback.is_some()) => {
                if scope.probes_from_inside(dial.hook) {
                    return None;
                }
                let is_sure = first.source.is_certain()
                    && others().next().is_none()
                    && !scope.pod.host_network
                    && container.run.main()?.moment.certainty().denies();
                let evidence = format!(
                    "{} makes the program listen on {} only, and the kubelet dials the Pod's address.",
                    first.cause,
                    first.loopback.as_ref()?
                );
                let certainty = if is_sure { scope.broken_hook(container, dial.hook).0 } else { Certainty::Probable };
                Some(self.finding(certainty, evidence, "make it listen on 0.0.0.0, or use an exec probe.".to_owned()))
            }
            [only] => self.wrong_scheme(only),
            _ => None,
        }
        .or_else(|| self.wrong_protocol(!there.is_empty()))?;
        let may_serve_it = |other: &ContainerContext| {
            other.mentions_port(dial.port) || other.declares_port(dial.port)
        };
        let has_own_port = container
            .presumed_program(&scope.settings.programs)
            .is_some_and(|program| program.other_ports.contains(&dial.port));
        let is_guess = !finding.certainty.denies();
        (!has_own_port && !others().any(may_serve_it)).then_some(Finding {
            is_guess,
            ..finding
        })
    }

    fn listens_elsewhere(&self, listeners: &[Listener], are_all: bool) -> Option<Finding> {
        let (container, probed) = (self.container, self.dial.port);
        let Listener {
            port,
            cause,
            source,
            ..
        } = listeners.first()?;
        let mut names = container
            .spec
            .ports
            .iter()
            .filter(|declared| declared.container_port == *port)
            .map(|declared| &declared.name);
        // With both declared, the program has a second port that needs no setting.
        let has_second = container.declares_port(*port) && container.declares_port(probed)
            || names.any(|name| name.contains("metric") || name.contains("monitor"));
        if !are_all && (has_second || container.mentions_port(probed)) {
            return None;
        }
        // Probes that agree on a port beside the declared one have mostly been given a built-in health port.
        let is_faint = !are_all && self.alike.len() > 1 && container.declares_port(*port);
        let evidence = match source {
            Source::Layout => {
                format!("The image exposes port {port}, and the probe asks for {probed}.")
            }
            _ => {
                format!(
                    "{cause} makes the program listen on {port}, and nothing says that it listens on {probed} too."
                )
            }
        };
        let is_plain = are_all
            && listeners
                .iter()
                .all(|listener| listener.port == *port && listener.loopback.is_none());
        let edits = self
            .alike
            .iter()
            .map(|dial| Edit::Set {
                field: port_location(container, dial.hook, dial.kind).field,
                value: (*port).into(),
            })
            .collect();
        let patch = is_plain.then(|| {
            Patch::new(
                format!(
                    "set the probes of container {:?} to port {port}",
                    container.spec.name
                ),
                edits,
            )
        });
        let certainty = if is_faint {
            Certainty::Faint
        } else {
            Certainty::Probable
        };
        Some(
            self.finding(
                certainty,
                evidence,
                format!("probe port {port}, or change the setting."),
            )
            .patch(patch),
        )
    }

    /// `is_served`: a setting says that the program listens there.
    fn wrong_protocol(&self, is_served: bool) -> Option<Finding> {
        let Self {
            container, dial, ..
        } = self;
        let protocol = container.usage.protocol.as_ref()?;
        let is_exposed = container
            .config()
            .is_some_and(|config| config.exposes(dial.port, "tcp"));
        if dial.kind != "httpGet" || !(is_served || is_exposed) {
            return None;
        }
        let evidence = format!("The program speaks the {protocol} protocol there, and not HTTP.");
        Some(self.finding(
            Certainty::Probable,
            evidence,
            "use a tcpSocket or exec probe.".to_owned(),
        ))
    }

    fn wrong_scheme(&self, listener: &Listener) -> Option<Finding> {
        let is_tls = listener.tls?;
        if self.dial.kind != "httpGet" || is_tls == (self.dial.endpoint.scheme == "HTTPS") {
            return None;
        }
        let (evidence, scheme) = match (is_tls, listener.source.is_inferred()) {
            (false, true) => (
                "The probe uses HTTPS, and nothing gives the program a certificate.".to_owned(),
                "HTTP",
            ),
            (false, false) => (
                format!(
                    "With {}, the program speaks plain HTTP there, and the probe uses HTTPS.",
                    listener.cause
                ),
                "HTTP",
            ),
            (true, _) => (
                format!(
                    "With {}, the program speaks TLS there, and the probe uses HTTP.",
                    listener.cause
                ),
                "HTTPS",
            ),
        };
        Some(self.finding(
            Certainty::Probable,
            evidence,
            format!("set scheme: {scheme} on the probe."),
        ))
    }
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
                (
                    Deny("killed"),
                    "lifecycle: {postStart: {httpGet: {port: web}}}",
                ),
                (
                    Warn("never passes"),
                    "kind: Job, readinessProbe: {httpGet: {port: web}}",
                ),
                (
                    Warn("listen on 9090"),
                    "args: [--listen, ':9090'], ports: [{name: h, containerPort: 80}], readinessProbe: {httpGet: {port: h}}",
                ),
                (
                    Warn("PORT=9090"),
                    "env: [{name: PORT, value: '9090'}], livenessProbe: {grpc: {port: 80}}",
                ),
                (
                    Warn("the Redis protocol"),
                    "command: [redis-server], readinessProbe: {httpGet: {port: 6379}}",
                ),
                (
                    Silent,
                    "command: [redis-server], readinessProbe: {tcpSocket: {port: 6379}}",
                ),
                (
                    Silent,
                    "args: [--port=9090, --health-addr=:8081], livenessProbe: {httpGet: {port: 8081}}",
                ),
                (
                    Silent,
                    "args: [--metrics-port=9090, '--server=db:5432'], livenessProbe: {httpGet: {port: 8081}}",
                ),
            ],
        );
    }
}
