use std::collections::BTreeSet;

use foldhash::HashMap;

use super::finding::{Edit, Finding, Patch};
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::files::view::TextSource;
use crate::analysis::launch::Origin;
use crate::analysis::program::settings::Setting;
use crate::analysis::scope::Scope;
use crate::analysis::variables::{Piece, pieces};
use crate::budget;
use crate::evidence::facts::ValueFlaw;
use crate::evidence::lookup::Lookup;
use crate::k8s::location::Location;
use crate::k8s::node::Node;
use crate::k8s::objects::Service;
use crate::k8s::selector::ARCHITECTURE_LABEL;
use crate::text::{number_with_exponent, shorten};

pub const RULE: Rule = Rule {
    name: "bad-variable",
    outcome: "would never start",
    advisory: false,
    manual: "\
A variable or argument has a value that cannot work, or that was hardly meant.

A NUL byte, or more than 128 KiB in one value, keeps the container from starting, which denies; the
length does so only on amd64. These warn: a Secret's
one-line value that ends in a line break; a whole number that Helm printed with an exponent, also in a ConfigMap;
a size in Kubernetes' units where a runtime has its own, such as `GOMEMLIMIT=256Mi`; and a Service link such as
`REDIS_PORT=tcp://…` where the container or its scripts seem to expect a number. No part of a Secret's value is shown.
Under `patch` it sets `enableServiceLinks: false` for the last, if the Pod names no other link.",
    example: example!("bad-variable"),
    check: Check::Container(check),
};

const MAX_BYTES: usize = 128 << 10;

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let (spec, launch) = (container.spec, &container.launch);
    let last_of: HashMap<&str, usize> = spec
        .env
        .iter()
        .enumerate()
        .map(|(index, variable)| (variable.name.as_str(), index))
        .collect();
    for (index, kind, reference) in container
        .spec
        .env_keys()
        .filter(|(index, ..)| last_of[spec.env[*index].name.as_str()] == *index)
    {
        let Lookup::Present(keys) = scope.cluster.keys(&kind, &reference.name) else {
            continue;
        };
        if let Ok(at) = keys
            .flaws
            .binary_search_by(|(key, _)| (**key).cmp(&reference.key))
        {
            let location = container.location(format_args!("env[{index}].valueFrom"));
            report.add(|| {
                stored(
                    scope,
                    container,
                    keys.flaws[at].1,
                    location,
                    &spec.env[index].name,
                    format!("key {} of {kind} {:?}", reference.key, reference.name),
                )
            });
        }
    }
    for (index, prefix, kind, reference) in container.spec.env_sources() {
        let Lookup::Present(keys) = scope.cluster.keys(&kind, &reference.name) else {
            continue;
        };
        for (key, flaw) in &keys.flaws {
            let name = format!("{prefix}{key}");
            report.add(|| {
                let mut finding = stored(
                    scope,
                    container,
                    *flaw,
                    container.location(format_args!("envFrom[{index}]")),
                    &name,
                    format!("key {key} of {kind} {:?}", reference.name),
                );
                // A later source may replace it, and older kubelets leave out a name that is not an identifier.
                if index + 1 < spec.env_from.len() || name.contains(['.', '-']) {
                    finding.certainty = if *flaw == ValueFlaw::LineBreak {
                        Certainty::Faint
                    } else {
                        Certainty::Probable
                    };
                }
                Some(finding).filter(|_| !last_of.contains_key(name.as_str()))
            });
        }
    }
    let variables = spec
        .env
        .iter()
        .enumerate()
        .filter(|(index, variable)| last_of[variable.name.as_str()] == *index);
    let values = variables.map(|(index, variable)| (Origin::Env(index), &variable.value));
    for (origin, text) in values
        .chain(launch.origins.iter().copied().zip(&launch.argv))
        .filter(|_| !scope.is_windows)
    {
        report.add(|| written(scope, container, origin, text));
    }
    report.add(|| too_long_when_expanded(scope, container));
    let is_suspect = |setting: &&Setting| {
        setting.value.text.contains("e+") && setting.value.is_from(TextSource::ConfigMap)
    };
    for setting @ Setting { value, .. } in container.usage.configured.iter().filter(is_suspect) {
        report.add(|| {
            with_exponent(
                container.location(value.origin),
                &setting.text(),
                &value.text,
                &value.whereabouts(),
            )
        });
    }
    if scope.pod.enable_service_links != Some(false) {
        expected_ports(container)
            .for_each(|name| report.add(|| replaced_by_link(scope, container, &name)));
    }
}

/// The limit is 32 pages, which are larger than 4 KiB on some other architectures.
fn has_small_pages(scope: &Scope, container: &ContainerContext) -> bool {
    let is_other = |node: &Node| node.label(ARCHITECTURE_LABEL) != Some("amd64");
    container
        .image
        .as_ref()
        .is_some_and(|image| image.architecture == "amd64")
        || scope.cluster.any(is_other).is_absent()
}

/// The kernel's limit is on `NAME=value` and the NUL after it.
fn too_long_when_expanded(scope: &Scope, container: &ContainerContext) -> Option<Finding> {
    let mut least_sizes: HashMap<&str, (usize, usize, bool)> = HashMap::default();
    let stored: HashMap<usize, _> = container
        .spec
        .env_keys()
        .map(|(index, kind, reference)| (index, (kind, reference)))
        .collect();
    for (index, variable) in container.spec.env.iter().enumerate() {
        let (mut size, mut is_stored) = (0usize, false);
        if let Some((kind, reference)) = stored.get(&index)
            && let Lookup::Present(keys) = scope.cluster.keys(kind, &reference.name)
        {
            size = keys
                .large
                .iter()
                .find(|(key, _)| **key == reference.key)
                .map_or(0, |(_, size)| *size);
            is_stored = true;
        }
        // A value that is too long by itself has its own finding.
        let is_told = size.max(variable.value.len()) >= MAX_BYTES;
        for piece in pieces(&variable.value) {
            let (_, added, is_from_object) = match piece {
                Piece::Text(text) => (0, text.len(), false),
                Piece::Reference(name) => least_sizes.get(name).copied().unwrap_or_default(),
            };
            (size, is_stored) = (size.saturating_add(added), is_stored || is_from_object);
        }
        least_sizes.insert(
            &variable.name,
            (index, if is_told { 0 } else { size }, is_stored),
        );
    }
    let too_long = least_sizes
        .into_iter()
        .filter(|(name, (_, size, _))| size.saturating_add(name.len() + 2) > MAX_BYTES);
    let (name, (index, _, is_stored)) = too_long.min_by_key(|(_, (index, ..))| *index)?;
    let certainty = match has_small_pages(scope, container) && !scope.is_windows {
        true if is_stored => Certainty::Contradicted,
        is_sure => Certainty::doomed_if(is_sure),
    };
    let evidence = "With its name, and with its references filled in, it is longer than the 128 KiB that a variable can hold.";
    Some(Finding::new(
        certainty,
        container.location(Origin::Env(index)),
        name,
        evidence,
        "put it in a file, and mount that.",
    ))
}

fn stored(
    scope: &Scope,
    container: &ContainerContext,
    flaw: ValueFlaw,
    location: Location,
    name: &str,
    source: String,
) -> Finding {
    let (certainty, fault, fix) = match flaw {
        ValueFlaw::Nul => (
            Certainty::Contradicted,
            "has a NUL byte, which no variable can hold",
            "mount it as a file, or store it encoded.",
        ),
        ValueFlaw::TooLong => (
            if has_small_pages(scope, container) {
                Certainty::Contradicted
            } else {
                Certainty::Probable
            },
            "is longer than the 128 KiB that a variable can hold",
            "mount it as a file.",
        ),
        ValueFlaw::Exponent => (
            Certainty::Probable,
            "is a whole number with an exponent, as Helm prints it, and a program that wants a whole number refuses it",
            "quote it in the values, or pipe it through int64.",
        ),
        ValueFlaw::LineBreak => (
            Certainty::Probable,
            "ends in a line break, which becomes part of the variable",
            "store it without: use printf or echo -n before base64.",
        ),
    };
    Finding::new(
        certainty,
        location,
        name,
        format!("The {source} {fault}."),
        fix,
    )
}

fn written(
    scope: &Scope,
    container: &ContainerContext,
    origin: Origin,
    text: &str,
) -> Option<Finding> {
    if text.contains('\0') || text.len() >= MAX_BYTES {
        let evidence = "It has a NUL byte or is longer than 128 KiB, so the kernel cannot pass it to a program.";
        let certainty =
            Certainty::doomed_if(text.contains('\0') || has_small_pages(scope, container));
        return Some(Finding::new(
            certainty,
            container.location(origin),
            shorten(text, 40),
            evidence,
            "put it in a file, and mount that.",
        ));
    }
    let pair = match origin {
        Origin::Env(index) => Some([&container.spec.env[index].name, "=", text].concat()),
        _ => None,
    };
    let mut words = text
        .split_ascii_whitespace()
        .chain(pair.as_deref())
        .take(64);
    if let Some((word, bad)) =
        words.find_map(|word| Some((word, scope.settings.programs.bad_value(word)?)))
    {
        return Some(Finding::new(
            Certainty::Probable,
            container.location(origin),
            word,
            &bad.reason,
            &bad.fix,
        ));
    }
    // Helm prints an exponent with its sign, as in `1e+06`.
    text.contains('+').then_some(())?;
    // In a line of options, the number follows `=`, or a flag such as `-Xmx`.
    let options = text
        .split_ascii_whitespace()
        .filter(|word| word.starts_with('-') || word.contains('='));
    let value = |word: &'_ str| {
        word.rsplit('=').next().map(|value| {
            value
                .trim_start_matches(|c: char| c == '-' || c.is_ascii_alphabetic())
                .to_owned()
        })
    };
    let words = [text]
        .into_iter()
        .chain(options)
        .filter(|word| word.contains("e+"));
    words
        .take(64)
        .find_map(|word| with_exponent(container.location(origin), word, &value(word)?, ""))
}

fn with_exponent(
    location: Location,
    subject: &str,
    value: &str,
    whereabouts: &str,
) -> Option<Finding> {
    let number = number_with_exponent(value)?;
    let evidence = format!(
        "That is the float {number:.1}, as Helm prints a large number, and a program that wants a whole number refuses it.{whereabouts}"
    );
    let fix = format!("write {number}: quote it in the values, or pipe it through int64.");
    Some(Finding::new(
        Certainty::Probable,
        location,
        subject,
        evidence,
        fix,
    ))
}

/// The variables named `X_PORT` that the container seems to read, and does not set.
fn expected_ports(container: &ContainerContext) -> impl Iterator<Item = String> {
    let has_own_port = |stem: &str| {
        container
            .spec
            .env
            .iter()
            .inspect(|_| budget::spend(1))
            .any(|variable| variable.name.ends_with("_PORT") && variable.name.starts_with(stem))
    };
    let beside_host = container
        .spec
        .env
        .iter()
        .filter(|variable| !variable.value.contains(':'))
        .filter_map(|variable| {
            Some(format!(
                "{}_PORT",
                variable
                    .name
                    .strip_suffix("_HOST")
                    .filter(|stem| !stem.ends_with("_SERVICE") && !has_own_port(stem))?
            ))
        });
    let of_image = container
        .config()
        .into_iter()
        .flat_map(|config| &config.env)
        .filter_map(|pair| Some(pair.split_once('=')?.0.to_owned()));
    let of_table = container
        .usage
        .server
        .iter()
        .flat_map(|program| &program.listens)
        .flat_map(|rule| &rule.settings);
    // A flag overrides the variable.
    let of_table = of_table
        .filter_map(|name| name.strip_prefix('$'))
        .filter(|_| container.usage.named_listener().is_none());
    let read = container.run.variables_read.iter().cloned();
    let names: BTreeSet<String> = beside_host
        .chain(of_image)
        .chain(of_table.map(str::to_owned))
        .chain(read)
        .collect();
    names.into_iter().filter(|name| {
        name.ends_with("_PORT")
            && !container.launch.environment.defines(name)
            && container.env_from.sets(name).is_absent()
    })
}

fn replaced_by_link(scope: &Scope, container: &ContainerContext, name: &str) -> Option<Finding> {
    let service = name.strip_suffix("_PORT")?.to_lowercase().replace('_', "-");
    scope
        .cluster
        .get::<Service>(&service)
        .present()
        .filter(|found| {
            found.cluster_ip != "None" && found.r#type != "ExternalName" && service != "kubernetes"
        })?;
    let evidence = format!(
        "Service {service:?} sets it to an address such as tcp://10.0.0.1:80, and the container seems to expect a number there."
    );
    let edit = Edit::Set {
        field: scope.location("enableServiceLinks").field,
        value: false.into(),
    };
    let uses_links = ["_SERVICE_HOST", "_SERVICE_PORT", "_TCP"]
        .iter()
        .any(|end| scope.workload.json.contains(end));
    let finding = Finding::new(
        Certainty::Probable,
        container.location("env"),
        name,
        evidence,
        format!("set {name} in env, or set enableServiceLinks: false on the Pod."),
    );
    Some(finding.outcome("would crash-loop").patch(
        (!uses_links).then(|| Patch::new("set enableServiceLinks to false".to_owned(), vec![edit])),
    ))
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn faults_and_their_working_twins() {
        expect_with(
            &super::RULE,
            Evidence::Cluster,
            "",
            &[
                (
                    Deny("NUL"),
                    r#"env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: a}}}], given: [{secret: s, data: {a: "a\0b"}}]"#,
                ),
                (Warn("MiB"), "env: [{name: GOMEMLIMIT, value: 256Mi}]"),
                (
                    Warn("-Xmx1Gi"),
                    "env: [{name: JAVA_OPTS, value: -server -Xmx1Gi}]",
                ),
                (
                    Silent,
                    "env: [{name: GOMEMLIMIT, value: 256MiB}, {name: JAVA_OPTS, value: -Xmx1g}]",
                ),
                (
                    Warn("line break"),
                    r#"env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: a}}}], given: [{secret: s, data: {a: "a\n"}}]"#,
                ),
                (
                    Silent,
                    r#"env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: a}}}], given: [{secret: s, data: {a: "a\nb\n"}}]"#,
                ),
                (Warn("write 1048576"), "args: [--size=1.048576e+06]"),
                (
                    Warn("write 268435456"),
                    "env: [{name: OPTS, value: -Xms64m -Xmx2.68435456e+08}]",
                ),
                (
                    Warn("exponent"),
                    "envFrom: [{configMapRef: {name: c}}], given: [{configmap: c, data: {A: '1e+06'}}]",
                ),
                (Silent, "args: ['up > 1e+06']"),
                (Silent, "args: [--rate=1e-06, --commit=4e07123]"),
                (
                    Warn("REDIS_PORT"),
                    "env: [{name: REDIS_HOST, value: redis}], given: [{apiVersion: v1, kind: Service, metadata: {name: redis}, spec: {ports: [{port: 1}]}}]",
                ),
                (
                    Warn("REDIS_PORT"),
                    r#"command: [sh, -c, "cat >/a <<E\nport ${REDIS_PORT:-1}\nE\napp"], given: [{apiVersion: v1, kind: Service, metadata: {name: redis}, spec: {ports: [{port: 1}]}}]"#,
                ),
                (
                    Warn("REDIS_PORT"),
                    "command: [sh, -c, 'app ${REDIS_PORT:-1}'], given: [{apiVersion: v1, kind: Service, metadata: {name: redis}, spec: {ports: [{port: 1}]}}]",
                ),
                (
                    Silent,
                    "env: [{name: REDIS_HOST, value: redis}], enableServiceLinks: false, given: [{apiVersion: v1, kind: Service, metadata: {name: redis}, spec: {ports: [{port: 1}]}}]",
                ),
            ],
        );
    }

    #[test]
    fn a_variable_may_be_too_long_only_once_it_is_expanded() {
        let doubled = |bytes: usize| {
            format!(
                "env: [{{name: A, value: {}}}, {{name: B, value: $(A)$(A)}}]",
                "a".repeat(bytes)
            )
        };
        crate::testing::expect(
            &super::RULE,
            Evidence::Spec,
            &[
                (Warn("128 KiB"), &doubled(70_000)),
                (Silent, &doubled(60_000)),
            ],
        );
    }
}
