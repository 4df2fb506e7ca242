use std::cell::LazyCell;

use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::launch::{Origin, is_shell};
use crate::analysis::scope::Scope;
use crate::analysis::variables::{is_variable_name, references};
use crate::budget;
use crate::evidence::lookup::Lookup;
use crate::k8s::kind::Kind;
use crate::text::{distance, nearest_first};

pub const RULE: Rule = Rule {
    name: "unexpanded-variable",
    outcome: "would get a variable's name for its value",
    advisory: true,
    manual: "\
A variable reference will reach the program as written.

The kubelet fills in only `$(NAME)`, and only from `env`, `envFrom` and service links: never from the
image's ENV, and in an `env` value only from the entries above it. `$NAME` and `${NAME}` need a shell.
It warns, because some programs expand such text themselves.",
    example: example!("unexpanded-variable"),
    check: Check::Container(check),
};

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let (spec, launch) = (container.spec, &container.launch);
    let commands = spec
        .command
        .iter()
        .enumerate()
        .map(|(index, text)| (Origin::Command(index), text.as_str()));
    let args = spec
        .args
        .iter()
        .enumerate()
        .map(|(index, text)| (Origin::Args(index), text.as_str()));
    let values = spec
        .env
        .iter()
        .enumerate()
        .map(|(index, variable)| (Origin::Env(index), variable.value.as_str()));
    let may_reach_shell = LazyCell::new(|| {
        launch.argv.iter().any(|word| is_shell(word))
            || (!launch.program_known && spec.args.first().is_some_and(|first| first == "-c"))
    });
    for (origin, text) in commands
        .chain(args)
        .chain(values)
        .filter(|(_, text)| text.contains('$'))
        .take(256)
    {
        let site = Site {
            scope,
            container,
            origin,
        };
        let is_script = *may_reach_shell || text.contains('\n') || text.starts_with("exec ");
        let first_fault = references(text)
            .take(32)
            .find_map(|name| site.undefined(name, is_script));
        report.add(|| {
            first_fault.or_else(|| {
                shell_references(text)
                    .take(32)
                    .filter(|_| !is_script)
                    .find_map(|(name, written)| site.needs_shell(name, written))
            })
        });
    }
}

struct Site<'a> {
    scope: &'a Scope<'a>,
    container: &'a ContainerContext<'a>,
    origin: Origin,
}

impl Site<'_> {
    fn undefined(&self, name: &str, is_script: bool) -> Option<Finding> {
        let Self {
            scope,
            container,
            origin,
        } = self;
        budget::spend(container.spec.env.len());
        let env = &container.spec.env;
        let (visible, later) = env.split_at(if let Origin::Env(index) = origin {
            *index
        } else {
            env.len()
        });
        if visible.iter().any(|variable| variable.name == name) {
            return None;
        }
        let is_lower_case_name = !is_script
            && !matches!(origin, Origin::Env(_))
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let is_defined_later = later.iter().skip(1).any(|variable| variable.name == name);
        if !(is_variable_name(name) || is_defined_later || (is_lower_case_name && name.len() > 1))
            || scope.injected.variable(name)
            || (scope.workload.appends_variable(name) && !matches!(origin, Origin::Env(_)))
            || !container.env_from.sets(name).is_absent()
            || self.is_service_link(name)
        {
            return None;
        }
        let nearest = nearest_first(name, visible.iter().map(|variable| variable.name.as_str()))
            .into_iter()
            .next();
        let fix = match nearest.filter(|nearest| distance(nearest, name) <= 2) {
            _ if is_defined_later => format!("move {name} above this entry."),
            _ if is_script => {
                format!("define {name} in env, or write ${{{name}}} for the shell to expand.")
            }
            Some(nearest) => format!("write $({nearest}), or define {name} in env."),
            None => {
                format!("define {name} in env. If the text is meant as it is, write $$({name}).")
            }
        };
        let evidence = match is_defined_later {
            true => format!(
                "{name} is defined further down, and a value sees only the entries above it."
            ),
            false => format!(
                "Neither env nor envFrom defines {name}, and the image's ENV is not used here, so it stays as written."
            ),
        };
        Some(Finding::new(
            Certainty::Probable,
            container.location(origin),
            format!("$({name})"),
            evidence,
            fix,
        ))
    }

    fn is_service_link(&self, name: &str) -> bool {
        let long_form = name.rsplit_once("_SERVICE_").or(name
            .rsplit_once("_PORT_")
            .filter(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit())));
        let Some(service) = long_form
            .map(|(service, _)| service)
            .or(name.strip_suffix("_PORT"))
        else {
            return false;
        };
        let found = || {
            self.scope
                .cluster
                .find(&Kind::Service, &service.to_lowercase().replace('_', "-"))
        };
        // `HTTP_PORT` is far more often a forgotten variable than a link to a Service that we cannot see.
        let is_linked = || match found() {
            Lookup::Present(_) => true,
            Lookup::Unknown => long_form.is_some(),
            Lookup::Absent => false,
        };
        service == "KUBERNETES"
            || (self.scope.pod.enable_service_links != Some(false) && is_linked())
    }

    fn needs_shell(&self, name: &str, written: &str) -> Option<Finding> {
        let container = self.container;
        let is_defined = container.launch.environment.defines(name);
        // Passwords and templates hold dollar signs too, so a value counts only if it names a real variable.
        if matches!(self.origin, Origin::Env(_)) && !is_defined {
            return None;
        }
        let is_own_name =
            matches!(self.origin, Origin::Env(index) if container.spec.env[index].name == name);
        let fix = match is_defined {
            _ if is_own_name => format!(
                "write out the whole value: the image's {name} cannot be extended from here."
            ),
            true => format!("write $({name})."),
            false => format!(
                "define {name} in env and write $({name}), or run the command through sh -c."
            ),
        };
        let evidence =
            "No shell reads this, and the kubelet expands only $(NAME), so it stays as written.";
        Some(Finding::new(
            Certainty::Probable,
            container.location(self.origin),
            written,
            evidence,
            fix,
        ))
    }
}

/// Each `$NAME` and `${NAME}`: the name, and the text as written.
fn shell_references(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.bytes()
        .enumerate()
        .filter(|(at, byte)| *byte == b'$' && !text[..*at].ends_with(['$', '\\']))
        .filter_map(|(at, _)| {
            let is_braced = text[at + 1..].starts_with('{');
            let start = at + 1 + usize::from(is_braced);
            let end = text[start..]
                .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .map_or(text.len(), |length| start + length);
            let closing = if is_braced {
                text[end..]
                    .bytes()
                    .take(128)
                    .position(|byte| byte == b'}')?
                    + 1
            } else {
                0
            };
            is_variable_name(&text[start..end])
                .then(|| (&text[start..end], &text[at..end + closing]))
        })
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect};

    #[test]
    fn references_that_stay_as_written() {
        expect(
            &super::RULE,
            Evidence::Cluster,
            &[
                (Warn("$(HOSTNAME)"), "args: [--name=$(HOSTNAME)]"),
                (
                    Warn("write $(PORT)"),
                    "args: [--port=$(PROT)], env: [{name: PORT, value: '1'}]",
                ),
                (
                    Warn("move BB"),
                    "env: [{name: AA, value: $(BB)}, {name: BB, value: b}]",
                ),
                (
                    Warn("whole value"),
                    "env: [{name: PATH, value: '$PATH:/x'}]",
                ),
                (Warn("$HOME"), "args: [--dir=$HOME/x]"),
                (
                    Warn("$(PORT)"),
                    "args: [$(PORT)], envFrom: [{configMapRef: {name: c}}], given: [{configmap: c, keys: [HOST]}]",
                ),
                (
                    Silent,
                    "args: [$(PORT)], envFrom: [{configMapRef: {name: later}}]",
                ),
                (
                    Silent,
                    "args: [$$(PORT), $(KUBERNETES_SERVICE_HOST), '^a$', $1, '${env:x}'], env: [{name: P, value: a$BCD}]",
                ),
                (
                    Silent,
                    "args: [$(MY_DB_SERVICE_HOST)], given: [{apiVersion: v1, kind: Service, metadata: {name: my-db}}]",
                ),
                (
                    Silent,
                    "kind: Job, completionMode: Indexed, args: [--shard=$(JOB_COMPLETION_INDEX)]",
                ),
                (
                    Warn("in env"),
                    "kind: Job, completionMode: Indexed, env: [{name: AA, value: $(JOB_COMPLETION_INDEX)}]",
                ),
                (Silent, "command: [sh, -c, 'run $(hostname) $PORT']"),
            ],
        );
    }
}
