use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::ContainerContext;
use crate::analysis::launch::Origin;
use crate::analysis::scope::Scope;
use crate::k8s::quantity::{MEBIBYTE, Quantity};

pub const RULE: Rule = Rule {
    name: "heap-over-limit",
    outcome: "would be OOM-killed",
    advisory: true,
    manual: "\
A runtime is allowed a heap larger than its container's memory limit.

It reads the JVM's `-Xmx`, `-Xms` and `-XX:MaxHeapSize`, Node's `--max-old-space-size` and Go's
`GOMEMLIMIT`. Such a container runs until its heap grows, and is then killed before it collects garbage.",
    example: example!("heap-over-limit"),
    check: Check::Container(check),
};

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let Some(limit) = scope
        .memory_limit(container)
        .filter(|limit| limit.units() >= MEBIBYTE)
    else {
        return;
    };
    let launch = &container.launch;
    let variables = container
        .spec
        .env
        .iter()
        .enumerate()
        .filter_map(|(index, variable)| {
            Some((
                Origin::Env(index),
                variable.name.as_str(),
                launch.environment.value(&variable.name)?,
            ))
        });
    let arguments = launch
        .origins
        .iter()
        .zip(&launch.argv)
        .map(|(origin, word)| (*origin, "", word.as_str()));
    let settings = variables.chain(arguments).flat_map(|(origin, name, text)| {
        text.split([' ', '\n', '\t', '"', '\''])
            .filter_map(move |word| Some((origin, name, word, heap_bytes(name, word)?)))
    });
    // The last one wins, and the command line beats a variable.
    if let Some((origin, name, word, _)) = settings
        .filter(|(_, _, word, bytes)| !word.starts_with("-Xms") || *bytes > limit.units())
        .last()
        .filter(|found| found.3 > limit.units())
    {
        let subject = if name == "GOMEMLIMIT" {
            format!("{name}={word}")
        } else {
            word.to_owned()
        };
        let evidence = format!(
            "That heap is larger than the memory limit of {limit}, so the container is killed when it grows."
        );
        let fix = format!(
            "lower it to about {} MiB, three quarters of the limit, or raise the limit.",
            limit.units() / MEBIBYTE * 3 / 4
        );
        report.add(|| {
            Finding::new(
                Certainty::Flawed,
                container.location(origin),
                subject,
                evidence,
                fix,
            )
        });
    }
}

fn heap_bytes(variable: &str, word: &str) -> Option<i128> {
    let amount = if variable == "GOMEMLIMIT" {
        word.trim_end_matches('B').to_owned()
    } else if let Some(size) = ["--max-old-space-size=", "--max_old_space_size="]
        .iter()
        .find_map(|flag| word.strip_prefix(flag))
    {
        format!("{size}Mi")
    } else {
        let size = ["-Xmx", "-Xms", "-XX:MaxHeapSize="]
            .iter()
            .find_map(|flag| word.strip_prefix(flag))?;
        if size.ends_with(char::is_alphabetic) {
            format!("{}i", size.to_uppercase())
        } else {
            size.to_owned()
        }
    };
    Some(Quantity::parse(&amount)?.units())
}

#[cfg(test)]
mod tests {
    use crate::testing::Expect::*;
    use crate::testing::{Evidence, expect_with};

    #[test]
    fn runtimes() {
        expect_with(
            &super::RULE,
            Evidence::Spec,
            "resources: {limits: {memory: 512Mi}}",
            &[
                (
                    Warn("384 MiB"),
                    "command: [sh, -c, 'exec java -Xmx1G -Xms64m -jar a.jar']",
                ),
                (
                    Warn("max-old-space"),
                    "env: [{name: NODE_OPTIONS, value: --max-old-space-size=4096}]",
                ),
                (
                    Warn("GOMEMLIMIT=1GiB"),
                    "env: [{name: GOMEMLIMIT, value: 1GiB}]",
                ),
                (
                    Silent,
                    "env: [{name: JAVA_OPTS, value: -Xmx2g}], args: [-Xmx512m]",
                ),
            ],
        );
    }
}
