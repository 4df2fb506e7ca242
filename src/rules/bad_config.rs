use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::container::ContainerContext;
use crate::analysis::program::config::ConfigFault;
use crate::analysis::scope::Scope;

pub const RULE: Rule = Rule {
    name: "bad-config",
    outcome: "would crash-loop",
    advisory: false,
    manual: "\
A mounted configuration file that the container reads does not parse.

It checks YAML, JSON, TOML and XML, by the file's name or as the program table says, and nginx's own format. It denies
only for a program whose entry in the table is proved, and otherwise warns. A file that only a script or an init
container reads, and one that looks like a template, is left alone. Of a Secret it gives only the line's number.",
    example: example!("bad-config"),
    check: Check::Container(check),
};

fn check(_: &Scope, container: &ContainerContext, report: &mut Report) {
    for ConfigFault {
        fault,
        subject,
        origin,
        certainty,
    } in &container.usage.config_faults
    {
        report.add(|| {
            let reason = if fault.reason.is_empty() {
                String::new()
            } else {
                format!(": {}", fault.reason)
            };
            let evidence = format!(
                "It is not valid {} at line {}{reason}.",
                fault.format, fault.line
            );
            let fix = if subject.starts_with('-') {
                "write the value without the quotes that a shell would remove."
            } else {
                "correct that line."
            };
            Finding::new(
                *certainty,
                container.location(origin),
                subject,
                evidence,
                fix,
            )
        });
    }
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
            "volumeMounts: [{name: c, mountPath: /c}], volumes: [{name: c, configMap: {name: c}}]",
            &[
                (
                    Warn("YAML at line 2"),
                    r#"args: [--config=/c/a.yaml], given: [{configmap: c, data: {a.yaml: "a: 1\n b: 2"}}]"#,
                ),
                (
                    Warn("XML at line 1"),
                    r#"args: [--config=/c/a.xml], given: [{configmap: c, data: {a.xml: "<a>b & c</a>"}}]"#,
                ),
                (
                    Silent,
                    r#"args: [--config=/c/a.xml], given: [{configmap: c, data: {a.xml: "<a>b &amp; c</a>"}}]"#,
                ),
                (
                    Warn("TOML"),
                    r#"args: [--config=/c/a.toml], given: [{configmap: c, data: {a.toml: "a"}}]"#,
                ),
                (
                    Deny("YAML"),
                    r#"command: [prometheus, --config.file=/c/a], given: [{configmap: c, data: {a: "a: 1\n b: 2"}}]"#,
                ),
                (
                    Deny("semicolon"),
                    r#"command: [nginx, -c, /c/a], given: [{configmap: c, data: {a: "http { a }"}}]"#,
                ),
                (
                    Silent,
                    r#"args: [--config=/c/a.yaml], given: [{configmap: c, data: {a.yaml: "{{ if .A }}\na: 1"}}]"#,
                ),
                (
                    Silent,
                    r#"command: [cat, /c/a.yaml], given: [{configmap: c, data: {a.yaml: "a: 1\n b: 2"}}]"#,
                ),
                (
                    Silent,
                    r#"args: [--config=/c/a.json], given: [{configmap: c, data: {a.json: "// c\n{}"}}]"#,
                ),
            ],
        );
    }
}
