//! Makes up a table entry from a program's settings and its image. It leaves out what a real entry says.

mod clues;
mod files;
mod ports;
mod startup;

use self::clues::usual_syntax;
pub use self::clues::{Clues, usual_settings};
use super::settings::Setting;
use super::table::Program;
use crate::paths;

pub fn entry(clues: &Clues) -> Program {
    let name = paths::base_name(clues.execution.process.name()).to_owned();
    let mut entry = Program {
        executables: Vec::from_iter((!name.is_empty()).then(|| name.clone())),
        name,
        syntax: usual_syntax(),
        paths: files::of_command_line(clues),
        ..Program::default()
    };
    entry.paths.extend(files::mounted_configuration(clues));
    let invocation = clues.invocation(&entry);
    let keys: Vec<Setting> = invocation.configured().take(512).cloned().collect();
    entry.paths.extend(files::of_keys(clues, &keys));
    if clues.is_main {
        let settings = [clues.settings, &keys].concat();
        entry
            .paths
            .extend(files::state_directories(clues, &entry.paths));
        entry.listens = ports::of_settings(clues, &settings);
        entry.background = startup::background(clues, &keys);
    }
    entry
}

#[cfg(test)]
mod tests {
    use crate::testing::{Evidence, decisions};

    #[test]
    fn an_unknown_server_is_held_to_its_configuration_and_its_image() {
        let mounted = |text: &str| {
            format!(
                "volumeMounts: [{{name: c, mountPath: /etc/server}}], volumes: [{{name: c, configMap: {{name: c}}}}], \
                given: [{{configmap: c, data: {{server.conf: {text:?}}}}}]"
            )
        };
        let read_only = "securityContext: {readOnlyRootFilesystem: true}";
        let volume = "volumeMounts: [{name: d, mountPath: /d}], volumes: [{name: d}]";
        let probed = |text: &str| mounted(text) + ", readinessProbe: {tcpSocket: {port: 8080}}";
        let at_9000 = "readinessProbe: {httpGet: {port: 9000}}";
        let cases = [
            ("", "readinessProbe: {httpGet: {port: 8080}}".to_owned()),
            (
                "probe-port",
                format!("{at_9000}, env: [{{name: ADMIN_BIND, value: '127.0.0.1:9000'}}]"),
            ),
            (
                "",
                format!("{at_9000}, env: [{{name: ADMIN_BIND, value: ':9000'}}]"),
            ),
            ("read-only-write", read_only.to_owned()),
            (
                "",
                format!("{read_only}, {volume}, env: [{{name: A, value: /d/a}}]"),
            ),
            ("", format!("{read_only}, kind: Job")),
            (
                "no-permission",
                "securityContext: {runAsUser: 7}".to_owned(),
            ),
            ("unmounted-path", mounted("include \"/etc/server/a.key\";")),
            (
                "",
                mounted("// include /etc/server/a.key;\n/*\ninclude /etc/server/b.key;\n*/"),
            ),
            ("", mounted("include_try /etc/server/local.conf")),
            ("unmounted-path", mounted("ssl_key = /etc/tls/a.pem")),
            ("bad-variable", mounted("max_bytes = 1.048576e+06")),
            ("probe-port", probed("pool.listen: 127.0.0.1:8080")),
            (
                "",
                probed("pool.listen: 127.0.0.1:8080")
                    + ", args: [--foreground, -b, '0.0.0.0:8080']",
            ),
            ("", probed("advertise_address: 127.0.0.1:8080")),
            ("", probed("db_host = localhost\nport = 8080")),
            ("exits-at-once", "args: [--verbose]".to_owned()),
            ("", "args: [-f, --verbose]".to_owned()),
        ];
        expect(
            "image: public.test/app:packaged, ports: [{containerPort: 8080}]",
            &cases,
        );
    }

    #[test]
    fn an_unknown_server_is_held_to_what_its_image_declares() {
        let probe = |probe: &str, more: &str| format!("readinessProbe: {{{probe}}}, {more}");
        let at_8080 = |more: &str| probe("httpGet: {port: 8080}", more);
        let at_7000 = |more: &str| probe("httpGet: {port: 7000}", more);
        let mounted = |text: &str| {
            format!(
                "volumeMounts: [{{name: c, mountPath: /c}}], volumes: [{{name: c, configMap: {{name: c}}}}], \
                given: [{{configmap: c, data: {{a: {text:?}}}}}]"
            )
        };
        let cases = [
            ("", at_7000("")),
            ("probe-port", at_8080("")),
            ("", at_8080("env: [{name: A, value: '8080'}]")),
            (
                "",
                at_8080(
                    "envFrom: [{secretRef: {name: s}}], given: [{secret: s, keys: [HTTP_PORT]}]",
                ),
            ),
            ("", at_8080(&mounted("serve 8080"))),
            ("probe-port", at_8080(&mounted("serve 8081"))),
            (
                "",
                probe("httpGet: {port: 10254}", "ports: [{containerPort: 7000}]"),
            ),
            ("probe-port", at_7000("args: [-n, --listen, ':7500']")),
            ("probe-port", at_7000("args: [-n, --bind, 127.0.0.1]")),
            (
                "",
                at_7000("args: [-n, --metrics-bind, 127.0.0.1, --db-port=5432]"),
            ),
            (
                "probe-port",
                probe("httpGet: {port: 7000, scheme: HTTPS}", ""),
            ),
            (
                "",
                probe(
                    "httpGet: {port: 7000, scheme: HTTPS}",
                    "args: [-n, --self-signed-cert]",
                ),
            ),
            ("exits-at-once", at_7000("args: [-C, conf/server.rb]")),
            ("joined-arguments", at_7000("args: [sh, -c, run, -n]")),
            ("", at_7000("args: [-n, --route-prefix=/server]")),
            ("", at_8080("args: [-n, --entrypoints.web.address=:8000]")),
            (
                "",
                at_7000("securityContext: {readOnlyRootFilesystem: true}"),
            ),
            ("", at_7000("args: [-n, -secure=false, -cert=/tls/tls.crt]")),
            (
                "",
                at_8080(
                    "envFrom: [{configMapRef: {name: c}}], given: [{configmap: c, data: {A: ':8080'}}]",
                ),
            ),
        ];
        expect("image: public.test/app:exposed", &cases);
    }

    /// Each case has the rules that it should set off. None may deny.
    fn expect(common: &str, cases: &[(&str, String)]) {
        let mut wrong = Vec::new();
        for (expected, case) in cases {
            let found = decisions(
                &format!("{common}, {}", case.trim_end_matches([' ', ','])),
                Evidence::Image,
                "",
            );
            let rules =
                Vec::from_iter(found.iter().map(|decision| &*decision.found.rule)).join(" ");
            if rules != *expected
                || found
                    .iter()
                    .any(|decision| decision.found.finding.certainty.denies())
            {
                wrong.push(format!("{case}: wanted {expected:?}, got {rules:?}"));
            }
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}
